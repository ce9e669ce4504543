"""Reading and combining values in compiled expressions.

`name` is the expression as it is written in the spec, so that an error can say which it was.
"""

import math
import operator
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from ..call.state import charge
from ..data.errors import ToolError
from ..data.exact import MAX_DIGITS, brief, in_range, is_number, read_number
from ..data.layout import scalar_text
from ..data.marked import XmlRecord, XmlText, stands_for_list
from ..data.quotients import exact_value, quotient_of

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
            value = value.get(key if isinstance(key, str) else _key_for(key, value))
        elif isinstance(value, XmlText):
            value = value.attributes.get(key)
        elif isinstance(value, list | str) and is_number(key):
            within = -len(value) <= key < len(value) and key == int(key)
            value = value[int(key)] if within else None
        else:
            raise ToolError(f"Cannot read {brief(key)} from {brief(value)}, which has no fields.")
    return value


def _key_for(key: Any, record: dict[str, Any]) -> str:
    """Keys are text, and a number finds the one that equals it however that is spelt."""
    text = scalar_text(key)
    if text in record or not is_number(key):
        return text
    charge(len(record) // 2)
    return next((name for name in record if read_number(name) == key), text)


def sliced(value: Any, name: str, start: int | None, stop: int | None, step: int = 1) -> Any:
    if value is None:
        return None
    if step == 0:
        raise ToolError(f"`{name}` cannot be sliced with a step of 0.")
    is_text = isinstance(value, str) and not stands_for_list(value)
    part = (value if is_text else _listed(value, name))[start:stop:step]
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


def _are_words(*values: Any) -> bool:
    """Tell whether these are texts to be taken as such, and not numbers sent as text."""
    are_texts = all(isinstance(value, str) for value in values)
    return are_texts and any(read_number(value) is None for value in values)


def equals(left: Any, right: Any) -> bool:
    if isinstance(left, str) and is_number(right):
        left = read_number(left)
    elif isinstance(right, str) and is_number(left):
        right = read_number(right)
    elif isinstance(left, str | list | dict):
        charge(len(left) // 20)
    return bool(left == right)


def add(left: Any, right: Any, left_name: str, right_name: str) -> Any:
    if isinstance(left, list) and isinstance(right, list):
        charge(len(left) + len(right))
        return left + right
    if _are_words(left, right):
        return as_text(left, left_name) + as_text(right, right_name)
    if type(left) is type(right) is str:
        raise ToolError(
            f"`{left_name}` and `{right_name}` are texts that hold numbers, so it is not clear"
            " whether to add or join them. The spec needs `number()` or `join()` here."
        )
    return as_number(left, left_name) + as_number(right, right_name)


def divide(left: Any, right: Any, name: str = "") -> Decimal:
    _check_divisor(right, name)
    charge(10)
    return quotient_of(left, right)


def floor_divide(left: Any, right: Any, name: str = "") -> int:
    # A decimal's own `//` rounds towards zero, and an integer's rounds down.
    _check_divisor(right, name)
    return math.floor(exact_value(left) / exact_value(right))


def remainder(left: Any, right: Any, name: str = "") -> Any:
    return left - right * floor_divide(left, right, name)


def _check_divisor(divisor: Any, name: str) -> None:
    if divisor == 0:
        raise ToolError(f"Cannot divide by `{name}`, which is 0.")


def compare(left: Any, sign: str, right: Any, left_name: str, right_name: str) -> bool:
    if _are_words(left, right):
        return _ORDERINGS[sign](left, right)
    return _ORDERINGS[sign](as_number(left, left_name), as_number(right, right_name))


def is_in(item: Any, container: Any, name: str) -> bool:
    if isinstance(container, dict):
        return item is not None and _key_for(item, container) in container
    if isinstance(container, str) and not stands_for_list(container):
        return item is not None and scalar_text(item) in as_text(container, name)
    items = _listed(container, name)
    charge(len(items) // 20)
    return item in items
