"""The JSON Schema keywords that judge one value, and how each is put into words."""

from collections.abc import Callable, Iterator
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from fractions import Fraction
from typing import Any

from .exact import dump_json, is_number, shorten
from .files import File
from .optional import optional_module
from .schemas import Schema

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
    if is_number(value := _exactly(value)):
        # Numbers can be chosen to share one hash, which makes a set of them slow. Texts cannot.
        return (Decimal, str(_UNROUNDED.normalize(value or 0)))
    return value


def _exactly(value: Any) -> Any:
    return Decimal(repr(value)) if isinstance(value, float) else value


def _is_multiple(value: Any, step: Any) -> bool:
    return (Fraction(value) / Fraction(step)).denominator == 1


def _all_different(items: list[Any], wanted: bool) -> bool:
    return not wanted or len(set(map(comparable, items))) == len(items)


# Each keyword: the type that it applies to, its test, and what it asks for.
_CONSTRAINTS: dict[str, tuple[str, Callable[[Any, Any], bool], str]] = {
    "minimum": ("number", lambda value, bound: value >= bound, "be at least {}"),
    "maximum": ("number", lambda value, bound: value <= bound, "be at most {}"),
    "exclusiveMinimum": ("number", lambda value, bound: value > bound, "be greater than {}"),
    "exclusiveMaximum": ("number", lambda value, bound: value < bound, "be less than {}"),
    "multipleOf": ("number", _is_multiple, "be a multiple of {}"),
    "minLength": ("string", lambda text, n: len(text) >= n, "have at least {} characters"),
    "maxLength": ("string", lambda text, n: len(text) <= n, "have at most {} characters"),
    "minItems": ("array", lambda items, n: len(items) >= n, "have at least {} items"),
    "maxItems": ("array", lambda items, n: len(items) <= n, "have at most {} items"),
    "uniqueItems": ("array", _all_different, "not repeat an item"),
    "minProperties": ("object", lambda keys, n: len(keys) >= n, "have at least {} keys"),
    "maxProperties": ("object", lambda keys, n: len(keys) <= n, "have at most {} keys"),
}


def in_words(keyword: str, value: Any) -> str | None:
    """Complete the sentence "It must ...", for the keywords that have a plain wording."""
    if keyword in ("enum", "const"):
        return f"be {allowed_values(value if keyword == 'enum' else [value])}"
    if keyword == "pattern":
        return f"match the pattern {value}"
    if keyword not in _CONSTRAINTS:
        return None
    bound = value if isinstance(value, str) else dump_json(_exactly(value))
    words = _CONSTRAINTS[keyword][2].format(bound)
    return words.removesuffix("s") if bound == "1" else words


def allowed_values(values: list[Any]) -> str:
    text = ", ".join(shorten(dump_json(value), 100) for value in values[:_VALUES_LISTED])
    if len(values) > _VALUES_LISTED:
        text += f" and {len(values) - _VALUES_LISTED} more"
    return text if len(values) == 1 else f"one of {text}"


def unmet(value: Any, schema: Schema, matches: Callable[[str], bool]) -> Iterator[str]:
    """Yield what `value` must do and does not."""
    kind = json_type(value)
    for keyword, bound in schema.items():
        rule = _CONSTRAINTS.get(keyword)
        mismatch = keyword == "pattern" and kind == "string" and not matches(bound)
        if mismatch or (rule and rule[0] == kind and not rule[1](value, _exactly(bound))):
            yield str(in_words(keyword, bound))
    name = schema.get("format")
    if name and (wanted := optional_module("data.formats").format_wanted(name, value)):
        yield f"be {wanted}"
