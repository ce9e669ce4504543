"""A digest of what a tool's author wrote. A draft is refused once it has changed.

Nothing that the compiler works out goes in, so that a newer toolc gives the same digest.
"""

import hashlib
import json
import re
from collections.abc import Iterable
from typing import Any

from toolc.compiler.workspace import Workspace
from toolc.ir import Tool
from toolc.loader import Node
from toolc.openapi import Operation
from toolc.runtime.scalars import dump_json

_VERSION = 2
# These say nothing of what a call does.
_TOOL_ASIDES = ("tests", "questions", "lint")
_SERVICE_ASIDES = ("openapi", "overlays", "operations")
_ENCODER = json.JSONEncoder(
    ensure_ascii=False,
    sort_keys=True,
    separators=(",", ":"),
    default=lambda fraction: {"fraction": dump_json(fraction)},
)


def revision(
    workspace: Workspace,
    tool: Tool,
    node: Node | None,
    operations: Iterable[Operation],
    tables: Iterable[str],
) -> str:
    sections = workspace.specs.sections
    written = _without(node, _TOOL_ASIDES) if node else {}
    context = {name: sections["context"][name].value for name in tool.context}
    called = [effect.target for effect in tool.effects if effect.kind == "call"]
    services = {effect.service for effect in tool.effects if effect.service}
    secrets = [secret for effect in tool.effects for secret in effect.secrets]
    for name in services:
        schemes = workspace.services[name].service.schemes.values()
        secrets += [secret for scheme in schemes for secret in scheme.secrets if secret.constant]
    facts = {
        "tool": written,
        "context": context,
        "types": _types(sections["types"], [written, context]),
        "services": {
            name: _without(sections["services"][name], _SERVICE_ASIDES) for name in services
        },
        "operations": [[op.route, _without(op.node, ("responses",))] for op in operations],
        "tables": {name: workspace.table_digest(name) for name in tables},
        "sources": sorted({text for effect in tool.effects for text in effect.sources}),
        "secrets": sorted({*map(str, secrets)}),
        "calls": {name: workspace.revisions[name]() for name in called},
    }
    # A part that a later version adds changes the digest only of tools that have it.
    text = _ENCODER.encode({name: part for name, part in facts.items() if part})
    return f"{_VERSION}:{hashlib.sha256(text.encode(errors='surrogatepass')).hexdigest()[:16]}"


def _without(node: Node, keys: Iterable[str]) -> dict[str, Any]:
    return {key: child.value for key, child in node.items() if key not in keys}


def _types(known: dict[str, Node], users: list[Any]) -> dict[str, Any]:
    """Return the named types that these mention, and those that the types mention."""
    found: dict[str, Any] = {}
    while users and known:
        for name in (known.keys() - found.keys()) & {
            *re.findall(r'"(\w+)"', dump_json(users.pop()))
        }:
            found[name] = known[name].value
            users.append(found[name])
    return found
