"""A digest of the parts of a spec that decide a tool's effects. A change refuses its drafts.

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

_VERSION = 3
# None of these changes what is written. Those that limit a call are applied as they are now.
_TOOL_ASIDES = (
    *("description", "use_when", "avoid_when", "questions", "tests", "lint", "hidden", "overrides"),
    *("expires", "limits", "cache", "max_chars"),
)
_RESULT_KEYS = ("result", "fields", "data")
_STEP_ASIDES = ("else", "header", "timeout", "concurrency")
_SERVICE_ASIDES = (
    *("openapi", "openapi_url", "overlays", "operations", "errors", "limits", "schema"),
    *("timeout", "retry", "max_reply_bytes", "connections"),
)
_PROSE_KEYS = ("description", "summary", "title", "example", "examples", "externalDocs", "tags")
# The keys of these are names, and those of the others are data.
_NAMED_KEYS = ("properties", "patternProperties", "$defs", "content")
_DATA_KEYS = ("default", "enum", "const")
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
    with_result: bool = False,
) -> str:
    sections = workspace.specs.sections
    written = _effective(node, with_result) if node else {}
    context = {name: _without_prose(sections["context"][name].value) for name in tool.context}
    called = [effect.target for effect in tool.effects if effect.kind == "call"]
    # What a called tool returns matters only if its caller may send it.
    steps = [it for step in (node["steps"] if node else ()) for it in (step, *step["parallel"])]
    unread = {it.text("call") for it in steps} - {
        it.text("call") for it in steps if with_result or "as" in it or "files" in it
    }
    direct = {it.text("call") for it in steps}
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
        "operations": [
            [op.route, _without_prose(_without(op.node, ("responses",)))] for op in operations
        ],
        "tables": {name: workspace.table_digest(name) for name in tables},
        "sources": sorted({text for effect in tool.effects for text in effect.sources}),
        "secrets": sorted({*map(str, secrets)}),
        "calls": {
            name: workspace.revisions[name](name not in unread) for name in called if name in direct
        },
    }
    # A part that a later version adds changes the digest only of tools that have it.
    text = _ENCODER.encode({name: part for name, part in facts.items() if part})
    return f"{_VERSION}:{hashlib.sha256(text.encode(errors='surrogatepass')).hexdigest()[:16]}"


def _effective(tool: Node, with_result: bool) -> dict[str, Any]:
    written = _without(tool, (*_TOOL_ASIDES, *(() if with_result else _RESULT_KEYS)))
    if "args" in tool:
        written["args"] = {name: _without_prose(it.value) for name, it in tool["args"].items()}
    if "review" in tool:
        written["review"] = _without(tool["review"], ("notify",))
    if "steps" in tool:
        written["steps"] = [_effective_step(step, with_result) for step in tool["steps"]]
    return written | ({"request": _effective_request(tool["request"])} if "request" in tool else {})


def _effective_step(step: Node, with_result: bool) -> dict[str, Any]:
    written = _without(step, _STEP_ASIDES)
    for key in ("parallel", "require_all"):
        if key in step:
            written[key] = [_effective_step(inner, with_result) for inner in step[key]]
    if "request" in step:
        written["request"] = _effective_request(step["request"])
    if "result" in step and not with_result:
        written |= {"result": "", "data": ""}
    return written


def _effective_request(request: Node) -> dict[str, Any]:
    written = _without(request, ("errors",))
    return written | ({"poll": request["poll"].get("until")} if "poll" in request else {})


def _without_prose(schema: Any, has_names: bool = False) -> Any:
    if isinstance(schema, list):
        return [_without_prose(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if has_names:
        return {name: _without_prose(child) for name, child in schema.items()}
    return {
        key: child if key in _DATA_KEYS else _without_prose(child, key in _NAMED_KEYS)
        for key, child in schema.items()
        if key not in _PROSE_KEYS
    }


def _without(node: Node, keys: Iterable[str]) -> dict[str, Any]:
    return {key: child.value for key, child in node.items() if key not in keys}


def _types(known: dict[str, Node], users: list[Any]) -> dict[str, Any]:
    """Return the named types that these mention, and those that the types mention."""
    found: dict[str, Any] = {}
    while users and known:
        for name in (known.keys() - found.keys()) & {
            *re.findall(r'"(\w+)"', dump_json(users.pop()))
        }:
            found[name] = _without_prose(known[name].value)
            users.append(found[name])
    return found
