"""The operators that calculate, where Python's own would be inexact or unbounded."""

import math
from decimal import Decimal
from typing import Any

from ..call.state import charge
from ..data.errors import ToolError
from ..data.exact import ARITHMETIC
from .quotients import exact_value, quotient_of
from .values import are_words, as_number, as_text, charge_digits

_PRODUCT_BOUND = 10**ARITHMETIC.prec


def add(left: Any, right: Any, left_name: str, right_name: str) -> Any:
    if isinstance(left, list) and isinstance(right, list):
        charge(len(left) + len(right))
        return left + right
    if are_words(left, right):
        return as_text(left, left_name) + as_text(right, right_name)
    if type(left) is type(right) is str:
        raise ToolError(
            f"`{left_name}` and `{right_name}` are texts that hold numbers, so it is not clear"
            " whether to add or join them. The spec needs `number()` or `join()` here."
        )
    return as_number(left, left_name) + as_number(right, right_name)


def multiply(left: Any, right: Any) -> Any:
    """Multiply two results, whose digits could otherwise double with every step."""
    product = left * right
    if isinstance(product, int) and abs(product) >= _PRODUCT_BOUND:
        raise OverflowError
    charge_digits(product)
    return product


def divide(left: Any, right: Any, name: str = "") -> Decimal:
    _check_divisor(right, name)
    return quotient_of(left, right)


def floor_divide(left: Any, right: Any, name: str = "") -> int:
    # A decimal's own `//` rounds towards zero, and an integer's rounds down.
    _check_divisor(right, name)
    charge(2)
    charge_digits(left, right)
    return math.floor(exact_value(left) / exact_value(right))


def remainder(left: Any, right: Any, name: str = "") -> Any:
    return left - right * floor_divide(left, right, name)


def _check_divisor(divisor: Any, name: str) -> None:
    if divisor == 0:
        raise ToolError(f"Cannot divide by `{name}`, which is 0.")
