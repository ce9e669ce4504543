"""Reading and combining values in compiled expressions.

`name` is the expression as it is written in the spec, so that an error can say which it was.
"""

import decimal
import math
import operator
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

from .calls import charge
from .errors import ToolError
from .exact import MAX_DIGITS, brief, in_range, is_number, read_number
from .layout import scalar_text
from .xml_data import XmlRecord, XmlText

_QUOTIENT_DIGITS = 28
_ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def wrong_value(value: Any, name: str, wanted: str) -> ToolError:
    found = "missing" if value is None else brief(value)
    return ToolError(f"`{name}` is {found}, but {wanted} is needed.")


def get(value: Any, *keys: Any) -> Any:
    """Follow keys and indexes. What is absent reads as null, and so does a field of null."""
    for key in keys:
        if value is None or key is None:
            return None
        if isinstance(value, XmlRecord | XmlText) and is_number(key):
            value = [value]
        if isinstance(value, dict):
            value = value.get(key if isinstance(key, str) else scalar_text(key))
        elif isinstance(value, XmlText):
            value = value.attributes.get(key)
        elif isinstance(value, list | str) and is_number(key):
            within = -len(value) <= key < len(value) and key == int(key)
            value = value[int(key)] if within else None
        else:
            raise ToolError(f"Cannot read {brief(key)} from {brief(value)}, which has no fields.")
    return value


def sliced(value: Any, name: str, start: int | None, stop: int | None, step: int = 1) -> Any:
    if value is None:
        return None
    if step == 0:
        raise ToolError(f"`{name}` cannot be sliced with a step of 0.")
    part = (value if isinstance(value, str) else _listed(value, name))[start:stop:step]
    charge(len(part) // 100)
    return part


def as_number(value: Any, name: str) -> Any:
    number: Any = read_number(value) if isinstance(value, str) else value
    if not is_number(number):
        raise wrong_value(value, name, "a number")
    if not in_range(number):
        raise wrong_value(value, name, f"a number of under {MAX_DIGITS} digits")
    return number


def as_integer(value: Any, name: str) -> int:
    number = as_number(value, name)
    if number != int(number):
        raise wrong_value(value, name, "a whole number")
    return int(number)


def as_text(value: Any, name: str) -> str:
    if value is None or isinstance(value, dict | list):
        raise wrong_value(value, name, "text")
    text = scalar_text(value)
    charge(len(text) // 100)
    return text


def as_list(value: Any, name: str) -> list[Any]:
    """Return what a loop goes through: a list's items, a mapping's keys, nothing for null."""
    items = _listed(value, name)
    charge(len(items))
    return items


def _listed(value: Any, name: str) -> list[Any]:
    if isinstance(value, list):
        return value
    if isinstance(value, XmlRecord | XmlText):
        return [value]
    if value is None or isinstance(value, dict):
        return list(value or ())
    raise wrong_value(value, name, "a list")


def as_items(value: Any, name: str) -> list[Any]:
    """Return the items of a result or a page, where an object in a list's place is a mistake."""
    if isinstance(value, dict) and not isinstance(value, XmlRecord):
        raise wrong_value(value, name, "a list")
    return _listed(value, name)


def add(left: Any, right: Any, left_name: str, right_name: str) -> Any:
    if isinstance(left, list) and isinstance(right, list):
        charge(len(left) + len(right))
        return left + right
    if isinstance(left, str) and isinstance(right, str):
        return as_text(left, left_name) + as_text(right, right_name)
    return as_number(left, left_name) + as_number(right, right_name)


def divide(left: Any, right: Any, name: str = "") -> Decimal:
    """Divide exactly where the quotient ends, and to 28 digits past its whole part otherwise."""
    _check_divisor(right, name)
    with decimal.localcontext() as exact:
        exact.clear_flags()
        exact.prec = len(str(left)) + 4 * len(str(right)) + _QUOTIENT_DIGITS
        quotient = Decimal(left) / Decimal(right)
        if not exact.flags[decimal.Inexact]:
            return quotient
        exact.prec = _QUOTIENT_DIGITS + max(quotient.adjusted() + 1, 0)
        return Decimal(left) / Decimal(right)


def floor_divide(left: Any, right: Any, name: str = "") -> int:
    # A decimal's own `//` rounds towards zero, and an integer's rounds down.
    _check_divisor(right, name)
    return math.floor(Fraction(left) / Fraction(right))


def remainder(left: Any, right: Any, name: str = "") -> Any:
    return left - right * floor_divide(left, right, name)


def _check_divisor(divisor: Any, name: str) -> None:
    if divisor == 0:
        raise ToolError(f"Cannot divide by `{name}`, which is 0.")


def compare(left: Any, sign: str, right: Any, left_name: str, right_name: str) -> bool:
    if isinstance(left, str) and isinstance(right, str):
        return _ORDERINGS[sign](left, right)
    return _ORDERINGS[sign](as_number(left, left_name), as_number(right, right_name))


def is_in(item: Any, container: Any, name: str) -> bool:
    if isinstance(container, dict):
        return item is not None and scalar_text(item) in container
    if isinstance(container, str):
        return item is not None and scalar_text(item) in as_text(container, name)
    items = _listed(container, name)
    charge(len(items) // 20)
    return item in items
