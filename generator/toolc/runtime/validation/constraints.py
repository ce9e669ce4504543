"""How JSON values compare, which formats are enforced, and how a constraint is worded."""

import datetime
import ipaddress
import re
from collections.abc import Callable
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from typing import Any

from ..files import File
from ..scalars import dump_json, is_number, shorten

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


INTEGER_FORMATS = {
    **{f"int{bits}": (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": (0, 2**bits - 1) for bits in (8, 16, 32, 64)},
}

_CLOCK = r"([01]\d|2[0-3]):[0-5]\d:([0-5]\d|60)(\.\d+)?"
_UTC_OFFSET = r"([Zz]|[+-]([01]\d|2[0-3]):[0-5]\d)"


def _shaped(pattern: str) -> Callable[[str], object]:
    return lambda text: re.fullmatch(pattern, text, re.ASCII)


def _is_date(text: str) -> object:
    return _shaped(r"\d{4}-\d\d-\d\d")(text) and datetime.date.fromisoformat(text)


def _is_date_time(text: str) -> object:
    return _is_date(text[:10]) and _shaped(f"[Tt ]{_CLOCK}{_UTC_OFFSET}")(text[10:])


_TEXT_FORMATS: dict[str, tuple[Callable[[str], object], str]] = {
    "date": (_is_date, "a date such as 2031-03-04"),
    "date-time": (_is_date_time, "a date and time with its zone, such as 2031-03-04T09:30:00Z"),
    "time": (_shaped(f"{_CLOCK}{_UTC_OFFSET}?"), "a time such as 09:30:00"),
    "email": (_shaped(r"[^@\s]+@[^@\s]+"), "an e-mail address"),
    "uri": (_shaped(r"[A-Za-z][A-Za-z0-9+.-]*:\S*"), "a URL such as https://example.com/page"),
    "uuid": (_shaped(r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"), "a UUID"),
    "ipv4": (ipaddress.IPv4Address, "an IPv4 address"),
    "ipv6": (ipaddress.IPv6Address, "an IPv6 address"),
}


def format_wanted(name: str, value: Any) -> str | None:
    """Describe the format if `value` is not in it."""
    if is_number(value) and name in INTEGER_FORMATS:
        lowest, highest = INTEGER_FORMATS[name]
        return None if lowest <= value <= highest else f"from {lowest} to {highest}"
    if not isinstance(value, str) or name not in _TEXT_FORMATS:
        return None
    test, wanted = _TEXT_FORMATS[name]
    try:
        return None if test(value) else wanted
    except ValueError:
        return wanted
