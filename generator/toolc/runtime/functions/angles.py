"""Trigonometry in radians. It is worked out in decimals, so every system gives the same digits."""

import decimal
import functools
from decimal import Decimal

from ..data.exact import Number
from .declaring import Written, expression_function
from .powers import approximated
from .values import wrong_value


def _arc_tangent(x: Decimal) -> Decimal:
    # The series is quick only near 0, so the angle is halved first.
    for _ in range(4):
        x /= 1 + (1 + x * x).sqrt()
    total, power, divisor = Decimal(0), x, 1
    while total != (total := total + power / divisor):
        power, divisor = -power * x * x, divisor + 2
    return 16 * total


@functools.lru_cache(maxsize=16)
def _pi_to(digits: int) -> Decimal:
    with decimal.localcontext(prec=digits + 5):
        return 4 * _arc_tangent(Decimal(1))


def _pi() -> Decimal:
    return _pi_to(decimal.getcontext().prec)


def _sine(x: Decimal, quarter_turns: int = 0) -> Decimal:
    # Taking whole half turns away cancels as many digits as the angle has.
    with decimal.localcontext() as wide:
        wide.prec += len(x.as_tuple().digits) + max(x.adjusted(), 0)
        x += quarter_turns * _pi() / 2
        half_turns = round(x / _pi())
        x = (x - half_turns * _pi()) * (-1 if half_turns % 2 else 1)
    total, term, order = Decimal(0), x, 1
    while total != (total := total + term):
        term, order = -term * x * x / ((order + 1) * (order + 2)), order + 2
    return total


def _angle(y: Decimal, x: Decimal) -> Decimal:
    if not x:
        return y.compare(0) * _pi() / 2
    return _arc_tangent(y / x) + (0 if x > 0 else -_pi() if y < 0 else _pi())


def _other_side(side: Decimal) -> Decimal:
    return ((1 - side) * (1 + side)).sqrt()


def _ratio(number: Number, name: str) -> Number:
    if not -1 <= number <= 1:
        raise wrong_value(number, name, "a number from -1 to 1")
    return number


@expression_function("pi")
def circle_ratio() -> Number:
    return approximated("pi", _pi)


@expression_function("radians")
def to_radians(degrees: Number) -> Number:
    return approximated("radians", lambda x: x * _pi() / 180, degrees)


@expression_function("degrees")
def to_degrees(radians: Number) -> Number:
    return approximated("degrees", lambda x: x * 180 / _pi(), radians)


@expression_function("sin")
def sine_of(angle: Number) -> Number:
    return approximated("sin", _sine, angle)


@expression_function("cos")
def cosine_of(angle: Number) -> Number:
    return approximated("cos", lambda x: _sine(x, 1), angle)


@expression_function("tan")
def tangent_of(angle: Number) -> Number:
    return approximated("tan", lambda x: _sine(x) / _sine(x, 1), angle)


@expression_function("asin")
def arc_sine_of(number: Number, name: Written) -> Number:
    return approximated("asin", lambda x: _angle(x, _other_side(x)), _ratio(number, name))


@expression_function("acos")
def arc_cosine_of(number: Number, name: Written) -> Number:
    return approximated("acos", lambda x: _angle(_other_side(x), x), _ratio(number, name))


@expression_function("atan")
def arc_tangent_of(number: Number) -> Number:
    return approximated("atan", _arc_tangent, number)


@expression_function("atan2")
def angle_of_point(y: Number, x: Number) -> Number:
    return approximated("atan2", _angle, y, x)
