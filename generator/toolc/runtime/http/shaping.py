"""Values that an OpenAPI operation sends in a shape other than that of its arguments."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from ..data.arguments import plain
from ..data.errors import ArgumentError
from ..data.exact import brief, dump_json
from .styles import wire_text

FieldRule = Callable[[str, Any], Any]


def shaped_fields(
    body: Any, rules: Mapping[str, FieldRule | None], others: FieldRule | None = None
) -> Any:
    """Give each field of a form, whose keys the model chose, its own type or style."""
    fields = plain(body)
    if not isinstance(fields, dict):
        return fields
    return {
        name: rule(name, value) if (rule := rules.get(name, others)) else value
        for name, value in fields.items()
    }


def has_any_field(body: Any, names: Collection[str]) -> bool:
    fields = plain(body)
    return isinstance(fields, dict) and any(fields.get(name) is not None for name in names)


def with_extra_fields(
    fields: Mapping[str, Any] | None, extra: Any, declared: Collection[str]
) -> Mapping[str, Any] | None:
    """A declared key has a check of its own, and may be fixed or hidden, so it is no extra one."""
    for name in extra or ():
        if name in declared:
            raise ArgumentError(f"{brief(name)} cannot be given as an extra field.")
    return {**(fields or {}), **extra} if extra else fields


def joined_within(items: Any, delimiters: Sequence[str]) -> Any:
    """Turn each list inside a list into text, with one delimiter for each level."""
    if not isinstance(items, list) or not delimiters:
        return items
    return [
        delimiters[0].join(map(wire_text, joined_within(item, delimiters[1:])))
        if isinstance(item, list)
        else item
        for item in items
    ]


def json_lines(items: Any, mark: str = "") -> str | None:
    return None if items is None else "".join(f"{mark}{dump_json(it)}\n" for it in plain(items))
