"""The operators that compare. Numbers sent as text are numbers, and times are instants."""

import datetime
import operator
import re
from collections.abc import Callable
from typing import Any

from ..call import charge
from ..scalars import is_number, read_number, scalar_text
from ..string_types import boolean_of, stands_for_list, structured
from .values import (
    are_words,
    as_number,
    as_text,
    charge_whole,
    key_for,
    listed_items,
    may_be_list,
    text_or_list,
)

_ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
# RFC 3339, of which servers often leave out the seconds, the offset or the offset's colon.
TIME_TEXT = re.compile(
    r"(?P<minute>\d{4}-\d\d-\d\d[T ](?:[01]\d|2[0-3]):\d\d)"
    r"(?::(?P<second>[0-5]\d|60)(?:\.(?P<fraction>\d{1,30}))?)?"
    r"(?P<offset>Z|[+-]\d\d(?::?[0-5]\d)?)?",
    re.ASCII | re.IGNORECASE,
)


def instant_key(value: Any) -> str | None:
    """Rewrite a time so that its order as text is its order in time. Anything else gives None."""
    if not (isinstance(value, str) and (parts := TIME_TEXT.fullmatch(value))):
        return None
    try:
        minute = datetime.datetime.fromisoformat(parts["minute"] + (parts["offset"] or "Z").upper())
        in_utc = minute.astimezone(datetime.UTC).isoformat()[:16]
    except (ValueError, OverflowError):
        return None
    return f"{in_utc}:{parts['second'] or '00'}.{(parts['fraction'] or '').rstrip('0')}"


def _comparable(left: str, right: str) -> tuple[str, str]:
    charge(min(len(left), len(right)) // 100)
    if (first := instant_key(left)) and (second := instant_key(right)):
        charge(2)
        return first, second
    return left, right


def same_text(left: Any, right: Any) -> bool:
    """Compare where one side is declared as text. "7" then equals 7, but "007" does not."""
    if isinstance(left, str) and isinstance(right, str):
        return equals(left, right)
    if any(side is None or isinstance(side, dict | list) for side in (left, right)):
        return left is right
    return scalar_text(left) == scalar_text(right)


def equals(left: Any, right: Any) -> bool:
    if isinstance(left, str) and isinstance(right, str):
        left, right = _comparable(left, right)
    elif isinstance(left, str) and isinstance(right, bool):
        left = boolean_of(left)
    elif isinstance(right, str) and isinstance(left, bool):
        right = boolean_of(right)
    elif isinstance(left, str) and is_number(right):
        left = read_number(left)
    elif isinstance(right, str) and is_number(left):
        right = read_number(right)
    elif isinstance(left, list | dict) and isinstance(right, list | dict):
        charge_whole(min(left, right, key=len))
    return bool(left == right)


def compare_texts(left: Any, sign: str, right: Any) -> bool:
    return _ORDERINGS[sign](*_comparable(left, right))


def compare(left: Any, sign: str, right: Any, left_name: str, right_name: str) -> bool:
    if are_words(left, right):
        return compare_texts(left, sign, right)
    return _ORDERINGS[sign](as_number(left, left_name), as_number(right, right_name))


def is_in(item: Any, container: Any, name: str, same: Callable[[Any, Any], bool] = equals) -> bool:
    """`same` is what `==` would compare the item and an element with."""
    if isinstance(container, str) and not stands_for_list(container):
        charge_whole(item)
        found = item is not None and scalar_text(item) in as_text(container, name)
        if may_be_list(container):
            as_list = [container] if structured(container) is container else structured(container)
            if found != is_in(item, as_list, name, same):
                raise text_or_list(container, name)
        return found
    if isinstance(container, dict):
        charge_whole(item)
        return item is not None and key_for(item, container) in container
    items = listed_items(container, name)
    if instant := instant_key(item):
        charge(2 * len(items))
        return instant in map(instant_key, items)
    charge(len(items) * (1 + charge_whole(item)) // 20)
    if item in items:
        return True
    # Only text and what is not text can be equal without Python finding them so.
    others = [other for other in items if isinstance(other, str) != isinstance(item, str)]
    charge(len(others) // 2)
    return any(same(item, other) for other in others)


def as_ordered(value: Any, name: str) -> Any:
    return value if instant_key(value) else as_number(value, name)
