"""The functions of expressions that make lists and objects, or arrange them anew."""

from typing import Any

from ..call.state import charge
from ..data.errors import ToolError
from ..data.scalars import scalar_text
from .declaring import Written, expression_function
from .lists import identity_of, pluck_field
from .values import wrong_value


@expression_function("range", heavy=True)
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


@expression_function("flatten", heavy=True)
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


@expression_function("merge", heavy=True)
def merged_records(first: dict[str, Any], *others: dict[str, Any]) -> Any:
    return {key: value for record in (first, *others) for key, value in record.items()}


@expression_function("without_nulls", heavy=True)
def known_fields(record: dict[str, Any]) -> Any:
    return {key: value for key, value in record.items() if value is not None}
