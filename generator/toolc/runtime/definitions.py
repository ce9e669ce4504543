"""A tool's definition in each provider's shape."""

import copy
from collections.abc import Mapping
from typing import Any

from .dialects import gemini_schema, portable_schema, strict_schema

PROVIDERS = ("openai-chat", "openai-responses", "anthropic", "gemini", "mcp")


def tool_definition(
    name: str, entry: Mapping[str, Any], provider: str, strict: bool
) -> dict[str, Any]:
    if provider not in PROVIDERS:
        raise ValueError(f"Unknown provider {provider!r}. Use one of: {', '.join(PROVIDERS)}.")
    schema, rules = portable_schema(
        copy.deepcopy(entry["parameters"]), strict or provider == "gemini"
    )
    named = {"name": name, "description": f"{entry['description']} {rules}".rstrip()}
    if provider == "mcp":
        return {**named, "inputSchema": schema, "annotations": _mcp_annotations(entry)}
    if provider == "gemini":
        return {**named, "parametersJsonSchema": gemini_schema(schema)}
    if strict:
        schema = strict_schema(schema, for_openai=provider != "anthropic")
    if provider == "anthropic":
        return {**named, "input_schema": schema, **({"strict": True} if strict else {})}
    # Left unsaid, the Responses API tries strict mode and makes every argument required.
    function = {**named, "parameters": schema, "strict": strict}
    return {
        "type": "function",
        **({"function": function} if provider == "openai-chat" else function),
    }


def _mcp_annotations(entry: Mapping[str, Any]) -> dict[str, bool]:
    hints = {"readOnlyHint": "writes" not in entry}
    if methods := set(entry.get("writes", ())):
        # A POST can cancel or delete as well as add, so no write is called harmless.
        hints |= {"destructiveHint": True, "idempotentHint": methods <= {"PUT", "DELETE"}}
    return hints | {"openWorldHint": bool(entry.get("servers") or entry.get("python"))}
