"""Exact numbers, JSON that preserves them, and single values as strings."""

import decimal
import json
import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from .errors import ToolError
from .files import File

Number = int | Decimal

# Within these bounds sums and products are exact, and no number is slow to print.
MAX_DIGITS = 400
ARITHMETIC = decimal.Context(
    prec=5 * MAX_DIGITS, Emax=2 * MAX_DIGITS, Emin=-2 * MAX_DIGITS, rounding=decimal.ROUND_HALF_UP
)

_INTEGER_BOUND: int = 10**MAX_DIGITS
_NUMERIC_TEXT = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,9})?")


def is_number(value: object) -> bool:
    return isinstance(value, (int, Decimal)) and not isinstance(value, bool)


def in_range(number: Number) -> bool:
    if isinstance(number, int):
        return abs(number) < _INTEGER_BOUND
    if not number.is_finite() or abs(number.adjusted()) >= MAX_DIGITS:
        return False
    return len(number.as_tuple().digits) <= 2 * MAX_DIGITS


def read_number(text: str) -> Number | None:
    if len(text) > MAX_DIGITS or not _NUMERIC_TEXT.fullmatch(text := text.strip()):
        return None
    return int(text) if text.lstrip("+-").isdigit() else Decimal(text)


def number_text(number: Number) -> str:
    if isinstance(number, int) or not in_range(number):
        return str(number)
    return format(number if number else number.copy_abs(), "f")


def _read_fraction(text: str) -> Decimal | str:
    try:
        return Decimal(text)
    except ArithmeticError:
        return text


_JSON_ENCODER = json.JSONEncoder(ensure_ascii=False)
_JSON_DECODER = json.JSONDecoder(parse_float=_read_fraction, parse_constant=Decimal, strict=False)


def stored_json(value: Any) -> str:
    """Write JSON for the store, where only an escape can hold a lone surrogate."""
    return dump_json(value).encode(errors="backslashreplace").decode()


def load_json(text: str) -> Any:
    """Parse JSON with fractions as decimals. Raises ValueError."""
    try:
        return _JSON_DECODER.decode(text)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def dump_json(value: Any) -> str:
    """Write compact JSON with every digit, which `json.dumps` cannot do for a decimal."""
    if isinstance(value, str):
        return _JSON_ENCODER.encode(value)
    if isinstance(value, Decimal):
        return number_text(value)
    if isinstance(value, Mapping):
        entries = (f"{dump_json(str(key))}:{dump_json(item)}" for key, item in value.items())
        return f"{{{','.join(entries)}}}"
    if isinstance(value, list | tuple):
        return f"[{','.join(map(dump_json, value))}]"
    if isinstance(value, File):
        raise ToolError(f"The file {value.name} cannot be sent as text. See `base64()`.")
    return _JSON_ENCODER.encode(value)


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: max(limit - 1, 0)]}…"


def brief(value: Any) -> str:
    """Name a value in an error message."""
    if isinstance(value, Mapping):
        return "an object"
    if isinstance(value, list | File):
        return "a list" if isinstance(value, list) else "a file"
    return shorten(dump_json(value[:80] if isinstance(value, str) else value), 60)


def scalar_text(value: Any) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if value is None:
        return "null"
    return number_text(value) if is_number(value) else str(value)


def truncated(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    notice = f"… [truncated: {len(text):,} characters in all]"
    return text[: limit - len(notice)] + notice if limit > len(notice) else shorten(text, limit)
