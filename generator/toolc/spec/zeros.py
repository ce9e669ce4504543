"""Unquoted numbers with a leading zero, which are a number only where a schema says so."""

from collections.abc import Iterator, Mapping
from typing import Any

from toolc.core.diagnostics import Diagnostic
from toolc.core.sources import Node, Padded

_NUMERIC_KEYS = frozenset(
    [
        "attempts",
        "cache",
        "concurrency",
        "every",
        "exclusiveMaximum",
        "exclusiveMinimum",
        "expires",
        "header_row",
        "limit",
        "maxContains",
        "maxItems",
        "maxLength",
        "maxProperties",
        "max_chars",
        "max_items",
        "max_pages",
        "max_reply_bytes",
        "maximum",
        "minContains",
        "minItems",
        "minLength",
        "minProperties",
        "minimum",
        "multipleOf",
        "per_day",
        "per_hour",
        "per_minute",
        "per_second",
        "start",
        "status",
        "timeout",
        "version",
    ]
)
# Under these keys are the user's own data, whose keys mean nothing to toolc.
_DATA_KEYS = ("query", "json", "form", "multipart", "headers", "variables", "with", "let", "data")


def settle_zeros(root: Node, types: Mapping[str, Any]) -> Iterator[Diagnostic]:
    """Turn those that are numbers into numbers, in place, and report the others."""

    def resolved(schema: Any) -> dict[str, Any]:
        for _ in range(len(types) + 1):
            if isinstance(schema, dict) and str(schema.get("type")) in types:
                schema = types[schema["type"]]
        return schema if isinstance(schema, dict) else {}

    def visit(node: Node, schema: dict[str, Any] | None) -> Iterator[Diagnostic]:
        """`schema` describes `node` when it is data, and is None in the spec's own structure."""
        for child in [child for _, child in node.items()] or node:
            key = child.path[-1]
            if schema is not None:
                inside = resolved(schema.get("properties")).get(str(key), schema.get("items"))
                described: dict[str, Any] | None = resolved(inside)
            else:
                described = _described(node, key, root)
                described = described and resolved(described)
            if not isinstance(child.value, Padded):
                yield from visit(child, described)
            elif {"integer", "number"} & {*str((described or {}).get("type")).split("'")}:
                node.value[key] = child.value.number
            else:
                help = f'Write "{child.value}" for text, or {child.value.number} for a number.'
                message = f"`{child.value}` has a leading zero: is it a number or a code?"
                yield Diagnostic("yaml-slip", message, child, help)

    return visit(root, None)


def _described(parent: Node, key: str | int, root: Node) -> dict[str, Any] | None:
    path = parent.path
    names_things = path[-1:] in (("args",), ("properties",)) or len(path) == 1
    if path == ("tables",):
        return None if "csv" in parent[key] else {}
    if names_things:
        return None
    if path[-2:-1] == ("tests",) and key in ("args", "context"):
        return {"properties": (root["tools"][path[1]] if key == "args" else root).get(str(key))}
    if key in ("default", "const"):
        return dict(parent.value)
    if key in ("enum", "examples"):
        return {"items": parent.value}
    if key in _NUMERIC_KEYS:
        return {"type": "number"}
    return {} if key in _DATA_KEYS else None
