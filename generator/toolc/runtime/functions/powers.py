"""Roots, powers and logarithms: exact where they end, and otherwise as precise as a quotient."""

import decimal
from collections.abc import Callable
from decimal import Decimal

from ..call.state import charge
from ..data.errors import ToolError
from ..data.exact import MAX_DIGITS, Number, brief, in_range
from .declaring import Written, expression_function
from .quotients import QUOTIENT_DIGITS, Quotient, exact_value, quotient_of
from .values import wrong_value

_SPARE_DIGITS = 20
_TRAPS = [decimal.Overflow, decimal.Underflow, decimal.InvalidOperation, decimal.DivisionByZero]


def approximated(function: str, compute: Callable[..., Decimal], *numbers: Number) -> Number:
    """Work a value out with digits to spare, and round it to 28 past its whole part."""

    def attempt(digits: int) -> Decimal:
        size = digits + _SPARE_DIGITS + max((len(str(n)) for n in numbers), default=0)
        charge(size * size // 150)
        with decimal.localcontext(decimal.Context(digits + _SPARE_DIGITS, traps=_TRAPS)):
            return compute(*(_in_full(number, size) for number in numbers))

    try:
        value = attempt(QUOTIENT_DIGITS + 5)
    except (decimal.Overflow, decimal.Underflow):
        value = Decimal("Infinity")
    if not value.is_finite() or (value and not in_range(value)):
        given = ", ".join(map(brief, numbers))
        raise ToolError(f"`{function}({given})` does not fit in {MAX_DIGITS} digits.")
    digits = QUOTIENT_DIGITS + max(value.adjusted() + 1, 0)
    value = attempt(digits) if digits > QUOTIENT_DIGITS + 5 else value
    value = decimal.Context(digits, decimal.ROUND_HALF_UP).normalize(value)
    return int(value) if value == value.to_integral_value() else value


def _in_full(number: Number, digits: int) -> Decimal:
    if isinstance(number, Quotient):
        return decimal.Context(digits).divide(*number.exact.as_integer_ratio())
    return Decimal(number)


@expression_function("sqrt")
def square_root(number: Number, name: Written) -> Number:
    if number < 0:
        raise wrong_value(number, name, "a number that is not negative")
    return approximated("sqrt", Decimal.sqrt, number)


@expression_function("pow", steps=5)
def power_of(base: Number, name: Written, exponent: Number) -> Number:
    exact, is_whole = exact_value(base), exponent == int(exponent)
    if base == 0 and exponent < 0:
        raise ToolError(f"Cannot raise `{name}`, which is 0, to a negative power.")
    if base < 0 and not is_whole:
        raise ToolError(f"Cannot raise `{name}`, which is negative, to a fractional power.")
    bits = max(abs(exact.numerator), exact.denominator).bit_length()
    if is_whole and bits * abs(int(exponent)) <= 3 * MAX_DIGITS:
        top, bottom = (exact ** int(exponent)).as_integer_ratio()
        return top if bottom == 1 else quotient_of(top, bottom)
    return approximated("pow", lambda x, y: x**y if y else Decimal(1), base, exponent)


@expression_function("exp")
def exponential_of(number: Number) -> Number:
    return approximated("exp", Decimal.exp, number)


@expression_function("log")
def logarithm_of(number: Number, name: Written, base: Number | None = None) -> Number:
    if number <= 0:
        raise wrong_value(number, name, "a number above 0")
    if base is None:
        return approximated("log", Decimal.ln, number)
    if base <= 0 or base == 1:
        raise wrong_value(base, "base", "a number above 0 other than 1")
    return approximated("log", lambda x, y: x.ln() / y.ln(), number, base)
