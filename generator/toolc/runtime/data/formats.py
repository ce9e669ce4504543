"""The `format` names that are enforced. Values are checked, and never rewritten."""

import datetime
import ipaddress
import re
from collections.abc import Callable
from typing import Any

from .exact import is_number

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
