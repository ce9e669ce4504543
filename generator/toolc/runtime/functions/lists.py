"""Functions on lists and objects.

Generated code has counted each list's length before it gets here.
"""

from collections.abc import Iterable
from typing import Any

from ..call import charge
from ..errors import ToolError
from ..scalars import ARITHMETIC, in_range, is_number, read_number, scalar_text
from ..string_types import stands_for_list, structured
from .comparisons import instant_key
from .registry import Written, expression_function
from .values import as_number, charge_whole, get, may_be_list, text_or_list, wrong_value


@expression_function("len", chars=None)
def length_of(value: Any, name: Written) -> int:
    if value is not None and not isinstance(value, str | list | dict):
        raise wrong_value(value, name, "a list or text")
    if may_be_list(value):
        raise text_or_list(value, name)
    return 0 if value is None else 1 if stands_for_list(value) else len(value)


@expression_function("first")
def first_of(items: Iterable[Any]) -> Any:
    return next(iter(items), None)


@expression_function("last")
def last_of(items: list[Any]) -> Any:
    return items[-1] if items else None


@expression_function("sum")
def sum_of(numbers: Iterable[Any], name: Written) -> Any:
    # True counts as one, so that `sum(x > 1 for x in items)` counts.
    return sum(x if isinstance(x, bool) else as_number(x, f"an item of {name}") for x in numbers)


@expression_function("sorted")
def sort_items(items: list[Any], name: Written, by: str = "", *, reverse: bool = False) -> Any:
    """Sort by the items themselves or by a dotted field. Nulls come last either way."""
    numbers, words, nulls = [], [], []
    for key, item in zip(pluck_field(items, by) if by else items, items, strict=True):
        if key is None:
            nulls.append(item)
        elif isinstance(key, str) and read_number(key) is None:
            instant = instant_key(key)
            charge(3 if instant else 1 + len(key) // 100)
            words.append((instant or key, item))
        else:
            charge(1)
            numbers.append((as_number(key, by or f"an item of {name}"), item))
    # Words follow numbers, so that "on request" is never the lowest or the highest price.
    groups = (
        sorted(group, key=lambda pair: pair[0], reverse=reverse) for group in (numbers, words)
    )
    return [item for group in groups for _, item in group] + nulls


@expression_function("min")
def min_of(items: Iterable[Any], name: Written = "", *, by: str = "") -> Any:
    return first_of(sort_items(list(items), name, by))


@expression_function("max")
def max_of(items: Iterable[Any], name: Written = "", *, by: str = "") -> Any:
    return first_of(sort_items(list(items), name, by, reverse=True))


def identity_of(item: Any) -> str:
    """Return what equal items share. It is text, as numbers can be chosen to have one hash."""
    charge_whole(item)
    if not is_number(item):
        return instant_key(item) or repr(item)
    return str(ARITHMETIC.normalize(item or 0)) if in_range(item) else str(item)


@expression_function("unique")
def unique_items(items: list[Any]) -> Any:
    charge(len(items))
    seen: dict[str, Any] = {}
    for item in items:
        seen.setdefault(identity_of(item), item)
    return list(seen.values())


@expression_function("pluck")
def pluck_field(items: list[Any], field: str) -> Any:
    keys = field.split(".")
    charge(len(items) * len(keys) // 2)
    return [get(item, *keys) for item in items]


def as_record(record: Any, name: str) -> dict[str, Any]:
    record = structured(record)
    if record is not None and not isinstance(record, dict):
        raise wrong_value(record, name, "an object")
    charge(len(record or ()))
    return record or {}


@expression_function("entries")
def entries_of(record: dict[str, Any]) -> Any:
    return [{"key": key, "value": value} for key, value in record.items()]


def entry_pairs(entries: list[Any]) -> list[list[Any]]:
    return [[get(entry, "key"), get(entry, "value")] for entry in entries]


@expression_function("default", chars=None)
def first_known(value: Any, fallback: Any) -> Any:
    return fallback if value is None else value


@expression_function("range")
def number_range(start: int, stop: int | None = None, step: int = 1) -> list[int]:
    if step == 0:
        raise ToolError("A range cannot have a step of 0.")
    start, stop = (0, start) if stop is None else (start, stop)
    size = max(-((start - stop) // step), 0)
    charge(size * (1 + len(str(max(abs(start), abs(stop)))) // 20))
    return list(range(start, stop, step))


@expression_function("zip")
def zipped_items(first: list[Any], second: list[Any], *others: list[Any]) -> Any:
    return [list(row) for row in zip(first, second, *others, strict=False)]


@expression_function("enumerate")
def numbered_items(items: list[Any], start: int = 0) -> Any:
    charge(len(items) * (len(str(start)) // 20))
    return [[number, item] for number, item in enumerate(items, start)]


@expression_function("flatten")
def flattened_items(lists: list[Any]) -> Any:
    parts = [part if isinstance(part, list) else [part] for part in lists if part is not None]
    charge(sum(map(len, parts)))
    return [item for part in parts for item in part]


@expression_function("reversed")
def reversed_items(items: list[Any]) -> Any:
    return items[::-1]


@expression_function("group_by")
def grouped_items(items: list[Any], name: Written, by: str) -> Any:
    charge(len(items))
    names: dict[str, str] = {}
    groups: dict[str, list[Any]] = {}
    for key, item in zip(pluck_field(items, by), items, strict=True):
        if isinstance(key, dict | list):
            raise wrong_value(key, f"{by} of an item of {name}", "a number or text")
        # Equal keys may be spelt differently, as 1 and 1.0 are. The first names their group.
        group = names.setdefault(identity_of(key), scalar_text(key))
        groups.setdefault(group, []).append(item)
    return groups


@expression_function("merge")
def merged_records(first: dict[str, Any], *others: dict[str, Any]) -> Any:
    return {key: value for record in (first, *others) for key, value in record.items()}


@expression_function("without_nulls")
def known_fields(record: dict[str, Any]) -> Any:
    return {key: value for key, value in record.items() if value is not None}
