"""How JSON values compare, and how a constraint on one is put into words."""

from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from typing import Any

from .exact import dump_json, is_number, shorten
from .files import File

_VALUES_LISTED = 50
_UNROUNDED = Context(MAX_PREC, Emin=MIN_EMIN, Emax=MAX_EMAX)


def json_type(value: Any) -> str:
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, str):
        return "string"
    if isinstance(value, list | dict):
        return "array" if isinstance(value, list) else "object"
    return "file" if isinstance(value, File) else "number"


def comparable(value: Any) -> Any:
    """Make a hashable that is equal just when JSON values are: 1 is 1.0, but is not true."""
    if isinstance(value, dict):
        return frozenset((key, comparable(item)) for key, item in value.items())
    if isinstance(value, list):
        return tuple(map(comparable, value))
    if is_number(value := exactly(value)):
        # Numbers can be chosen to share one hash, which makes a set of them slow. Texts cannot.
        return (Decimal, str(_UNROUNDED.normalize(value or 0)))
    return value


def exactly(value: Any) -> Any:
    return Decimal(repr(value)) if isinstance(value, float) else value


_WORDS = {
    "minimum": "be at least {}",
    "maximum": "be at most {}",
    "exclusiveMinimum": "be greater than {}",
    "exclusiveMaximum": "be less than {}",
    "multipleOf": "be a multiple of {}",
    "minLength": "have at least {} characters",
    "maxLength": "have at most {} characters",
    "minItems": "have at least {} items",
    "maxItems": "have at most {} items",
    "uniqueItems": "not repeat an item",
    "minProperties": "have at least {} keys",
    "maxProperties": "have at most {} keys",
}


def in_words(keyword: str, value: Any) -> str | None:
    """Complete the sentence "It must ...", for the keywords that have a plain wording."""
    if keyword in ("enum", "const"):
        return f"be {allowed_values(value if keyword == 'enum' else [value])}"
    if keyword == "pattern":
        return f"match the pattern {value}"
    if keyword not in _WORDS:
        return None
    bound = value if isinstance(value, str) else dump_json(exactly(value))
    words = _WORDS[keyword].format(bound)
    return words.removesuffix("s") if bound == "1" else words


def allowed_values(values: list[Any]) -> str:
    text = ", ".join(shorten(dump_json(value), 100) for value in values[:_VALUES_LISTED])
    if len(values) > _VALUES_LISTED:
        text += f" and {len(values) - _VALUES_LISTED} more"
    return text if len(values) == 1 else f"one of {text}"
