"""What is known of the rows that a query gives."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from toolc.ir import Schema

_COLUMNS: dict[str, Schema] = {
    "number": {"type": "integer"},
    "boolean": {"type": "boolean"},
    "time": {"type": "string", "format": "date-time"},
    "list": {"type": "array"},
    "json": {"type": "object"},
}
_AGGREGATE = re.compile(r"(?i)\b(?:count|sum|avg|min|max|total|exists|\w+_agg|group_concat) *\(")


def row_schema(columns: Mapping[str, str]) -> Schema:
    properties = {name: _COLUMNS.get(kind, {}) for name, kind in columns.items()}
    return {"type": "object", "properties": properties, "required": list(columns)}


def rows_schema(query: Any, nullable: Sequence[str]) -> Schema:
    """Say how many rows may come, and which of their columns may be null."""
    text = " ".join(" ".join(p for p in query.statements[-1] if isinstance(p, str)).split())
    words = set(text.lower().split())
    is_total = bool(_AGGREGATE.search(text)) and not words & {"group", "over"}
    is_insert = "insert" in words and not words & {"select", "nothing", "ignore"}
    row = {"properties": {name: {"nullable": True} for name in nullable}, "required": [*nullable]}
    if not (is_total or is_insert or ("select" in words and "from" not in words)):
        return {"type": "array", "maxItems": query.max_rows, "items": row}
    return {"type": "array", "minItems": 1, "maxItems": 1, "items": row}
