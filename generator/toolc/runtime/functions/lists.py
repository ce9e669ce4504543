"""The functions of expressions that work on lists and objects."""

from collections.abc import Iterable
from typing import Any

from ..call.state import charge
from ..data.exact import is_number, read_number
from ..data.marked import stands_for_list
from .values import as_number, get, wrong_value


def length_of(value: Any, name: str) -> int:
    if value is not None and not isinstance(value, str | list | dict):
        raise wrong_value(value, name, "a list or text")
    return 1 if stands_for_list(value) else len(value or ())


def first_of(items: Iterable[Any]) -> Any:
    return next(iter(items), None)


def last_of(items: Iterable[Any]) -> Any:
    return first_of(reversed(list(items)))


def sum_of(items: Iterable[Any], name: str) -> Any:
    # True counts as one, so that `sum(x > 1 for x in items)` counts.
    return sum(x if isinstance(x, bool) else as_number(x, f"an item of {name}") for x in items)


def sort_items(items: Iterable[Any], name: str, by: str = "", reverse: bool = False) -> list[Any]:
    """Sort by the items themselves or by a dotted field. Nulls come last either way."""
    keyed = [(get(item, *by.split(".")) if by else item, item) for item in items]
    known = [pair for pair in keyed if pair[0] is not None]
    words = [pair for pair in known if isinstance(pair[0], str) and read_number(pair[0]) is None]
    numbers = [
        (as_number(key, by or f"an item of {name}"), item)
        for key, item in known
        if not isinstance(key, str) or read_number(key) is not None
    ]
    # Words follow numbers, so that "on request" is never the lowest or the highest price.
    groups = (
        sorted(group, key=lambda pair: pair[0], reverse=reverse) for group in (numbers, words)
    )
    return [item for group in groups for _, item in group] + [i for key, i in keyed if key is None]


def min_of(items: Iterable[Any], name: str = "", by: str = "") -> Any:
    return first_of(sort_items(items, name, by))


def max_of(items: Iterable[Any], name: str = "", by: str = "") -> Any:
    return first_of(sort_items(items, name, by, reverse=True))


def unique_items(items: Iterable[Any]) -> list[Any]:
    seen: dict[Any, Any] = {}
    for item in items:
        seen.setdefault(item if is_number(item) else (repr(item),), item)
    return list(seen.values())


def pluck_field(items: Iterable[Any], path: str) -> list[Any]:
    return [get(item, *path.split(".")) for item in items]


def entries_of(record: Any, name: str) -> list[Any]:
    if record is not None and not isinstance(record, dict):
        raise wrong_value(record, name, "an object")
    charge(len(record or ()))
    return [{"key": key, "value": value} for key, value in (record or {}).items()]


def first_known(*values: Any) -> Any:
    return first_of(value for value in values if value is not None)
