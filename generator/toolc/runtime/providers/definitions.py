"""A tool's definition in each provider's shape."""

import copy
from collections.abc import Collection, Mapping
from typing import Any

from ..schemas import schema_types, subschemas
from ..validation.arguments import check_value
from .dialects import gemini_schema, portable_schema, strict_schema

PROVIDERS = ("openai-chat", "openai-responses", "anthropic", "gemini", "bedrock", "mcp")
# What Anthropic takes in one request: strict tools, their optional parameters and their unions.
_ANTHROPIC_ROOM = (20, 24, 16)
_SEARCH_TOOLS = {
    "anthropic": {"type": "tool_search_tool_bm25_20251119", "name": "tool_search_tool_bm25"},
    "openai-responses": {"type": "tool_search"},
}


def tool_definition(
    name: str, entry: Mapping[str, Any], provider: str, strict: bool
) -> dict[str, Any]:
    if provider not in PROVIDERS:
        raise ValueError(f"Unknown provider {provider!r}. Use one of: {', '.join(PROVIDERS)}.")
    schema, rules = portable_schema(copy.deepcopy(entry["parameters"]))
    named = {"name": name, "description": f"{entry['description']} {rules}".rstrip()}
    if provider == "mcp":
        output = {"outputSchema": _mcp_output(entry["output"])} if "output" in entry else {}
        return {**named, "inputSchema": schema, **output, "annotations": _mcp_annotations(entry)}
    if provider == "gemini":
        return {**named, "parametersJsonSchema": gemini_schema(schema)}
    if strict:
        schema = strict_schema(schema, for_openai=provider.startswith("openai"))
    mark = {"strict": True} if strict else {}
    if provider == "anthropic":
        # Anthropic refuses an example that does not fit, as one may not under a strict schema.
        examples = [
            e for e in entry.get("examples", ()) if not check_value(e, schema, coerce=False)[1]
        ]
        shown = {"input_examples": copy.deepcopy(examples)} if examples else {}
        return for_one_request([{**named, "input_schema": schema, **shown, **mark}])[0]
    if provider == "bedrock":
        spec = {**named, "inputSchema": {"json": schema}, **mark}
        return for_one_request([{"toolSpec": spec}])[0]
    # Left unsaid, the Responses API tries strict mode and makes every argument required.
    function = {**named, "parameters": schema, "strict": strict}
    return {
        "type": "function",
        **({"function": function} if provider == "openai-chat" else function),
    }


def for_one_request(definitions: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Take `strict` off the definitions for which Anthropic has no room, as it would refuse all.

    They keep their strict schema, so every call is still made with `strict=True`.
    """
    room = list(_ANTHROPIC_ROOM)
    for definition in (outer.get("toolSpec", outer) for outer in definitions):
        schema = definition.get("input_schema") or definition.get("inputSchema", {}).get("json")
        if not (definition.get("strict") and schema):
            continue
        parts = list(subschemas(schema))
        optional = sum(len(p["properties"]) - len(p["required"]) for p in parts if "required" in p)
        needs = (1, optional, sum("anyOf" in part for part in parts))
        left = [free - needed for free, needed in zip(room, needs, strict=True)]
        if min(left) < 0:
            del definition["strict"]
        else:
            room = left
    return definitions


def with_tool_search(
    definitions: list[dict[str, Any]], provider: str, loaded: Collection[str]
) -> list[dict[str, Any]]:
    """Defer all but the `loaded` tools, and add the provider's own tool that searches for them."""
    if provider not in _SEARCH_TOOLS:
        raise ValueError(
            f"Only {' and '.join(_SEARCH_TOOLS)} search for tools themselves."
            f" For {provider}, narrow the set with `select` or `search`."
        )
    deferred = [definition for definition in definitions if definition["name"] not in loaded]
    for definition in deferred:
        definition["defer_loading"] = True
    # OpenAI refuses a search tool that has nothing to find.
    return [dict(_SEARCH_TOOLS[provider]), *definitions] if deferred else definitions


def _mcp_output(data: dict[str, Any]) -> dict[str, Any]:
    """MCP takes only an object. Other data goes under `result`, and `_text` stands for none."""
    fields = data.get("properties", {}) if "object" in schema_types(data) else {"result": data}
    return {"type": "object", "properties": {**copy.deepcopy(fields), "_text": {}} if data else {}}


def _mcp_annotations(entry: Mapping[str, Any]) -> dict[str, bool]:
    hints = {"readOnlyHint": "writes" not in entry}
    if methods := set(entry.get("writes", ())):
        # A POST can cancel or delete as well as add, so no write is called harmless.
        hints |= {"destructiveHint": True, "idempotentHint": methods <= {"PUT", "DELETE"}}
    return hints | {"openWorldHint": bool(entry.get("servers") or entry.get("python"))}
