"""`queryable`: the arguments with which a model filters, counts and searches a result."""

from collections.abc import Collection, Mapping, Sequence

from toolc.compiler.steps import StepReader
from toolc.compiler.steps.result import check_fields
from toolc.compiler.truncation_hints import is_paging_argument
from toolc.diagnostics import Problem
from toolc.expressions import ANY, Shape
from toolc.ir import Argument, Queryable, Schema, Tool
from toolc.loader import Node
from toolc.runtime.query.records import RECORD_NAMES

_CONDITION = {
    "type": "object",
    "properties": {
        "field": {"type": "string"},
        "op": {"enum": ["=", "!=", "<", ">", "<=", ">=", "contains", "lacks"]},
        "value": {"type": ["string", "number", "boolean", "null"]},
    },
    "required": ["field", "op", "value"],
    "additionalProperties": False,
}
# Every tool that has these pays for their words in each request to the model.
ARGUMENTS: dict[str, Schema] = {
    "select": {"type": "array", "items": {"type": "string"}, "description": "Fields to show"},
    "where": {"type": "array", "items": _CONDITION, "description": "Filter."},
    "count_by": {"type": "string", "description": "Count by this field."},
    "find": {"type": "string", "description": "Search the result."},
    "offset": {"type": "integer", "description": "First character; negative: from the end."},
}
_TEXT_ARGUMENTS = ("find", "offset")
_NAMED_CHARS, _FEW_FIELDS = 80, 6


def read_queryable(reader: StepReader, node: Node, tool: Tool) -> Queryable | None:
    """Add the arguments that the tool can use."""
    written = node["queryable"]
    if not written.value:
        return None
    if tool.writes:
        message = "`queryable` is for a tool that only reads, as each query runs the tool again."
        raise Problem("invalid-spec", message, written.key)
    listed = written["fields"] if isinstance(written.value, dict) else written
    is_listed = isinstance(listed.value, list)
    has_layout = reader.latest is not None and not node.value.keys() & {"result", "data"}
    shape = reader.latest.shape if reader.latest and has_layout else Shape("text")
    if is_listed and not has_layout:
        message = "Fields can be queried only in a tool with no `result` and no `data`."
        help = "Use `fields` in place of `result`, or write `queryable: true` to search the text."
        raise Problem("invalid-spec", message, listed, help)
    if shape.has_files and is_listed:
        raise Problem("invalid-spec", "A file has no fields to query.", listed, "Write `true`.")
    check_fields(reader.workspace, listed, shape)
    shown = tuple(node.get("fields", ()))
    fields = tuple(dict.fromkeys((*shown, *listed.value))) if is_listed else None
    holder = _list_holder(shape, fields)
    keys: Collection[str] = ARGUMENTS
    if not _may_hold_records(shape, node) and not is_listed:
        keys = _TEXT_ARGUMENTS
    elif shape.kind == "record" and holder is None:
        keys = ("select", *_TEXT_ARGUMENTS)
    names, own = _names(reader, written, keys), list(reader.arguments.by_name.values())
    for key, name in names.items():
        schema = ARGUMENTS[key]
        if key == "select":
            known = fields or _field_names(shape, holder) or shown
            # The model cannot learn from a result what it might have asked for in the first call.
            hidden = [path for path in known if path not in shown]
            known = [*hidden[:2], *known] if len(shown) > _FEW_FIELDS else known
            schema = schema | {"description": f"{schema['description']}{_named(known, holder)}."}
        reader.arguments.by_name[name] = Argument(name, schema, False, written.key)
    is_paginated = any("paginate" in step["request"] for step in (node, *node["steps"]))
    is_paged = any(map(is_paging_argument, own))
    return Queryable(names, fields, is_paged and not is_paginated and "where" in names)


def _names(reader: StepReader, written: Node, keys: Collection[str]) -> Mapping[str, str]:
    names: dict[str, str] = {}
    for key in keys:
        name = written["rename"].get(key, key)
        if name in reader.arguments.by_name or name in names.values():
            fields = "fields: [...], " if isinstance(written.value, list) else ""
            help = f"Write `queryable: {{{fields}rename: {{{key}: result_{key}}}}}`."
            message = f"`queryable` adds an argument `{name}`, which the tool has already."
            raise Problem("repeated-name", message, written.key, help)
        names[key] = name
    return names


def _may_hold_records(shape: Shape, tool: Node) -> bool:
    steps = [tool, *tool["steps"]]
    last = next((step["request"] for step in reversed(steps) if "request" in step), None)
    if last is not None and last["reply"].get("format") == "text":
        return False
    return (shape.item if shape.kind == "list" else shape).kind in ("any", "record")


def _list_holder(shape: Shape, fields: Sequence[str] | None) -> str | None:
    """Name the list that a reply such as `{items, total}` is about."""
    if shape.kind != "record":
        return None
    inner = {name: get() for name, get in shape.fields.items()}
    is_named = not RECORD_NAMES.isdisjoint(inner)
    for name, it in list(inner.items()):
        if it.kind == "record" and not is_named:
            inner |= {f"{name}.{key}": get() for key, get in it.fields.items()}
    lists = [
        n for n, it in inner.items() if it.kind == "list" and it.item.kind in ("any", "record")
    ]
    if not is_named and len(lists) == 1:
        return lists[0]
    paths = fields or ()
    return next(
        (n for n in lists if 2 * sum(f"{p}.".startswith(f"{n}.") for p in paths) > len(paths)), None
    )


def _field_names(shape: Shape, holder: str | None) -> list[str]:
    for name in holder.split(".") if holder else ():
        shape = shape.fields[name]() if name in shape.fields else ANY
    return list((shape.item if shape.kind == "list" else shape).fields)


def _named(fields: Sequence[str], holder: str | None) -> str:
    """Name as many fields as are cheap to show. A result or an error names the rest."""
    tops = [path.removeprefix(f"{holder}.").partition(".")[0] for path in fields]
    names = list(dict.fromkeys(tops))
    count = len(names)
    while len(", ".join(names[:count])) > _NAMED_CHARS:
        count -= 1
    return f": {', '.join(names[:count])}{' etc' if count < len(names) else ''}" if count else ""
