"""The functions of expressions that work on numbers."""

import decimal
from decimal import Decimal
from typing import Any

from ..data.errors import ToolError
from ..data.exact import MAX_DIGITS, brief, is_number, read_number
from .values import as_number


def round_half_up(number: Any, places: int = 0) -> Any:
    if abs(places) > MAX_DIGITS:
        raise ToolError(f"Cannot round to {brief(places)} places.")
    rounded = Decimal(number).quantize(Decimal(1).scaleb(-places), decimal.ROUND_HALF_UP)
    return rounded if places > 0 else int(rounded)


def to_number(value: Any, name: str) -> Any:
    return None if value is None else as_number(value, name)


def is_numeric(value: Any) -> bool:
    return read_number(value) is not None if isinstance(value, str) else is_number(value)
