"""Trigonometry in radians, to the 15 digits that a float holds."""

import math
from collections.abc import Callable
from decimal import Decimal

from ..data.exact import Number
from .declaring import Written, expression_function
from .powers import approximated
from .values import wrong_value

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
