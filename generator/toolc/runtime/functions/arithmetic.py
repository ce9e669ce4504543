"""Arithmetic operators, where Python's own would be inexact or unbounded."""

import decimal
import math
import operator
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

from ..call import CURRENT_CALL, charge
from ..errors import ToolError
from ..scalars import ARITHMETIC
from .values import are_words, as_number, as_text, charge_digits

QUOTIENT_DIGITS = 28
# Adding many unlike quotients makes their exact sum ever dearer, so past this it is let go.
_MAX_EXACT_BITS = 1000


def exact_value(number: Any) -> Fraction:
    return number.exact if isinstance(number, Quotient) else Fraction(number)


def _exact_operator(combine: Callable[[Fraction, Fraction], Fraction]) -> Any:
    def apply(self: Any, other: Any = 0) -> Decimal:
        return quotient_of(*combine(self.exact, exact_value(other)).as_integer_ratio())

    return apply


class Quotient(Decimal):
    """A quotient that does not end. It reads as a decimal, and calculates as a fraction."""

    exact: Fraction

    __add__ = __radd__ = _exact_operator(operator.add)
    __mul__ = __rmul__ = _exact_operator(operator.mul)
    __sub__ = _exact_operator(operator.sub)
    __rsub__ = _exact_operator(lambda own, other: other - own)
    __neg__ = _exact_operator(lambda own, _: -own)
    __abs__ = _exact_operator(lambda own, _: abs(own))


def quotient_of(left: Any, right: Any) -> Decimal:
    exact = exact_value(left) / exact_value(right)
    if isinstance(left, Quotient) or isinstance(right, Quotient):
        left, right = exact.as_integer_ratio()
    with decimal.localcontext() as precision:
        precision.clear_flags()
        precision.prec = len(str(left)) + 4 * len(str(right)) + QUOTIENT_DIGITS
        # A quotient may outlive its call, in a result's data.
        if CURRENT_CALL.get(None):
            charge(5 + precision.prec // 20)
        ending = Decimal(left) / Decimal(right)
        if not precision.flags[decimal.Inexact]:
            return ending
        precision.prec = QUOTIENT_DIGITS + max(ending.adjusted() + 1, 0)
        rounded = Decimal(left) / Decimal(right)
    if exact.denominator.bit_length() > _MAX_EXACT_BITS:
        return rounded
    quotient = Quotient(rounded)
    quotient.exact = exact
    return quotient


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
