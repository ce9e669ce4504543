"""Functions on numbers: rounding, powers, trigonometry and statistics."""

import decimal
import math
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import Any

from ..call import charge
from ..errors import ToolError
from ..scalars import MAX_DIGITS, Number, brief, in_range, is_number, read_number
from .arithmetic import QUOTIENT_DIGITS, Quotient, exact_value, quotient_of
from .registry import Written, expression_function
from .values import as_number, charge_digits, wrong_value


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


_PI = Decimal("3.14159265358979323846264338327950288419716939937511")
# Beyond this, the digits of pi above no longer tell where in its turn an angle lies.
_LARGEST_ANGLE = 10**30


def _as_number(value: float | str) -> Number:
    number = Decimal(str(value)).normalize()
    return int(number) if number == int(number) else number


def _rounded(value: float | Decimal) -> Number:
    """Drop a float's noise, so that `sin(radians(30))` is 0.5.

    An angle in radians is not rounded, or `degrees(asin(1))` would miss 90.
    """
    return _as_number(f"{value:.15g}")


def _of_angle(function: Callable[[float], float], angle: Number, name: str) -> Number:
    if abs(Decimal(angle)) > _LARGEST_ANGLE:
        raise wrong_value(angle, name, "an angle from -1e30 to 1e30")
    # A float would lose the last digits of a large angle, which are the ones that count.
    return _rounded(function(float(Decimal(angle).remainder_near(2 * _PI))))


def _of_ratio(function: Callable[[float], float], number: Number, name: str) -> Number:
    if not -1 <= number <= 1:
        raise wrong_value(number, name, "a number from -1 to 1")
    return _as_number(function(float(number)))


@expression_function("pi")
def circle_ratio() -> Number:
    return approximated("pi", lambda: _PI)


@expression_function("radians")
def to_radians(degrees: Number) -> Number:
    return approximated("radians", lambda x: x * _PI / 180, degrees)


@expression_function("degrees", steps=5)
def to_degrees(radians: Number) -> Number:
    return _rounded(Decimal(radians) * 180 / _PI)


@expression_function("sin", steps=5)
def sine_of(angle: Number, name: Written) -> Number:
    return _of_angle(math.sin, angle, name)


@expression_function("cos", steps=5)
def cosine_of(angle: Number, name: Written) -> Number:
    return _of_angle(math.cos, angle, name)


@expression_function("tan", steps=5)
def tangent_of(angle: Number, name: Written) -> Number:
    return _of_angle(math.tan, angle, name)


@expression_function("asin", steps=5)
def arc_sine_of(number: Number, name: Written) -> Number:
    return _of_ratio(math.asin, number, name)


@expression_function("acos", steps=5)
def arc_cosine_of(number: Number, name: Written) -> Number:
    return _of_ratio(math.acos, number, name)


@expression_function("atan", steps=5)
def arc_tangent_of(number: Number) -> Number:
    return _as_number(math.atan(float(Decimal(number))))


@expression_function("atan2", steps=5)
def angle_of_point(y: Number, x: Number) -> Number:
    # Either may be too large or too small for a float, and only their ratio counts.
    scale = max(abs(Decimal(y)), abs(Decimal(x))) or Decimal(1)
    return _as_number(math.atan2(float((y or 0) / scale), float((x or 0) / scale)))


def _numbers(items: Iterable[Any], name: str) -> list[Number]:
    numbers = [as_number(item, f"an item of {name}") for item in items]
    charge(len(numbers))
    return numbers


@expression_function("mean")
def mean_of(numbers: Iterable[Any], name: Written) -> Number | None:
    known = _numbers(numbers, name)
    return quotient_of(sum(known), len(known)) if known else None


@expression_function("median")
def median_of(numbers: Iterable[Any], name: Written) -> Number | None:
    known = sorted(_numbers(numbers, name))
    middle, is_odd = divmod(len(known), 2)
    if not known:
        return None
    return known[middle] if is_odd else quotient_of(known[middle - 1] + known[middle], 2)


@expression_function("stdev")
def deviation_of(numbers: Iterable[Any], name: Written) -> Number | None:
    known = _numbers(numbers, name)
    if (size := len(known)) < 2:
        return None
    total = sum(known)
    # Each is `size` times a distance from the mean, which needs no division and so is exact.
    squares = sum((gap := size * number - total) * gap for number in known)
    return approximated("stdev", lambda x: (x / (size - 1)).sqrt() / size, squares)
