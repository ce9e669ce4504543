"""The catalog: all that is known of each tool without loading its code.

It is JSON, which loads many times faster than the same data written as Python. It stays inside a
module, so that any way of packaging the output takes it along.
"""

import json
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from toolc.core.code import escape_unsafe
from toolc.ir import Project, PythonCall, Tool

# Down to each argument, every entry has a line of its own.
_LEVELS_SPREAD = 5


def catalog_json(project: Project, modules: Mapping[str, str], revisions: Mapping[str, str]) -> str:
    servers = {
        service.name: service.base_url or f"${service.variable}" for service in project.services
    }
    catalog = {
        "name": project.name or "default",
        "context": dict(project.context),
        "tools": {
            t.name: _entry(t, servers, modules[t.name], revisions.get(t.name))
            for t in project.tools
        },
    }
    return escape_unsafe(_spread(catalog, 0))


def _entry(
    tool: Tool, servers: Mapping[str, str], module: str, revision: str | None
) -> dict[str, Any]:
    functions = [step for step in tool.steps if isinstance(step, PythonCall)]
    writes = [request.method for request in tool.requests if request.writes]
    writes += ["python" for step in functions if step.writes]
    entry = {
        "questions": list(tool.questions),
        "module": module if module != tool.name else None,
        "context": list(tool.context),
        "servers": sorted({r.base_url or servers[r.service] for r in tool.requests}),
        "python": bool(functions),
        "writes": sorted(set(writes)),
        "confirm": tool.confirm,
        "revision": revision,
        "overrides": tool.overrides,
    }
    shown = {"description": tool.description, "parameters": tool.parameters}
    return shown | {key: value for key, value in entry.items() if value}


def _number(value: Decimal) -> int | float:
    return int(value) if value == int(value) and abs(value) < 10**20 else float(value)


_compact = json.JSONEncoder(ensure_ascii=False, default=_number).encode


def _spread(value: Any, level: int) -> str:
    if not (isinstance(value, dict) and value and level < _LEVELS_SPREAD):
        return _compact(value)
    indent = "  " * level
    lines = [
        f"{indent}  {_compact(key)}: {_spread(item, level + 1)}" for key, item in value.items()
    ]
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
