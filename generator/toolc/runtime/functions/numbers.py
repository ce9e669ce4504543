"""The functions of expressions that read and round numbers."""

import decimal
import math
from decimal import Decimal
from typing import Any

from ..data.errors import ToolError
from ..data.exact import MAX_DIGITS, Number, brief, is_number, read_number
from .declaring import Written, expression_function
from .values import as_number, charge_digits


@expression_function("round")
def round_half_up(number: Number, places: int = 0) -> Any:
    if abs(places) > MAX_DIGITS:
        raise ToolError(f"Cannot round to {brief(places)} places.")
    rounded = Decimal(number).quantize(Decimal(1).scaleb(-places), decimal.ROUND_HALF_UP)
    charge_digits(rounded)
    return rounded if places > 0 else int(rounded)


@expression_function("ceil")
def round_up(number: Number) -> int:
    charge_digits(number)
    return math.ceil(number)


@expression_function("floor")
def round_down(number: Number) -> int:
    charge_digits(number)
    return math.floor(number)


@expression_function("number")
def to_number(value: Any, name: Written) -> Any:
    return None if value is None else as_number(value, name)


@expression_function("is_number", chars=None)
def is_numeric(value: Any) -> bool:
    return read_number(value) is not None if isinstance(value, str) else is_number(value)
