"""Division that loses nothing, so that `price / 12 * 6` is exactly half the price."""

import decimal
import operator
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

from ..call.state import CURRENT_CALL, charge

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
