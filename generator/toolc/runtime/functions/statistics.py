"""The functions of expressions that sum up a list of numbers. Too few numbers give null."""

from collections.abc import Iterable
from typing import Any

from ..call.state import charge
from ..data.exact import Number
from .declaring import Written, expression_function
from .powers import approximated
from .quotients import quotient_of
from .values import as_number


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
