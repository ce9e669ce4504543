"""What is known of the rows that a query gives."""

from typing import Any

from toolc.commands.probing.running import Reply
from toolc.expressions.watches import RowFacts
from toolc.ir import Schema

_COLUMNS: dict[str, Schema] = {
    "integer": {"type": "integer"},
    "number": {"type": "integer"},
    "boolean": {"type": "boolean"},
    "time": {"type": "string", "format": "date-time"},
    "list": {"type": "array"},
    "json": {"type": "object"},
}


def row_schema(query: Any) -> Schema:
    properties = {name: _COLUMNS.get(kind, {}) for name, kind in query.columns.items()}
    return {"type": "object", "properties": properties, "required": list(query.columns)}


def rows_schema(query: Any, facts: RowFacts) -> Schema:
    """Say how many rows may come, and which of their columns may be null or zero."""
    columns: Schema = {name: {"type": "integer"} for name in facts.without_rows}
    columns |= {name: {"nullable": True} for name in facts.nullable}
    return {
        "type": "array",
        "minItems": facts.fewest,
        "maxItems": min(facts.most or query.max_rows, query.max_rows),
        "items": {"properties": columns, "required": [*columns]},
    }


def made_possible(reply: Reply, query: Any, facts: RowFacts) -> Reply:
    """Given a reply whose rows were changed, change what a database would change with them."""
    rows = reply["rows"]
    emptied = [n for n, empty in facts.without_rows.items() if rows and rows[0].get(n, 1) == empty]
    if columns := {facts.adds_up.get(name) for name in emptied}:
        empty = {
            name: value
            for name, value in facts.without_rows.items()
            if None in columns or facts.adds_up.get(name) in columns
        }
        reply = reply | {"rows": [{**rows[0], **empty}]}
    if "count" in reply and len(query.statements) == 1:
        reply = reply | {"count": len(rows)}
    return reply
