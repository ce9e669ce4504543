"""Read a JSON list of tool definitions in OpenAI's, Anthropic's or MCP's format."""

from typing import Any

from toolc.diagnostics import Diagnostic
from toolc.ir import Argument, Origin, Project, Schema, Tool
from toolc.loader import Node
from toolc.runtime.schemas import HOLDS_LIST, HOLDS_NAMED, HOLDS_ONE

_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema")
_SCHEMA_MAPS = (*HOLDS_NAMED, "definitions")
_KINDS: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys(HOLDS_ONE, (dict, bool)),
    **dict.fromkeys((*HOLDS_LIST, "enum", "required"), list),
    **dict.fromkeys(_SCHEMA_MAPS, dict),
    **dict.fromkeys(("description", "$ref"), str),
    "type": (str, list),
}


def is_tool_list(node: Node) -> bool:
    """Return whether the tools are in a list. In a spec, they are in a mapping."""
    return isinstance(_entries(node).value, list)


def read_tool_list(node: Node) -> tuple[Project, list[Diagnostic]]:
    reader = _Reader()
    tools = [tool for entry in _entries(node) if (tool := reader.tool(entry))]
    return Project(tools=tuple(tools)), reader.diagnostics


def _entries(node: Node) -> Node:
    if "jsonrpc" in node:
        node = node["result"]
    return node["tools"] if isinstance(node.value, dict) else node


class _Reader:
    def __init__(self) -> None:
        self.diagnostics: list[Diagnostic] = []
        self._name = ""

    def tool(self, entry: Node) -> Tool | None:
        if isinstance(entry.get("function"), dict):
            entry = entry["function"]
        elif _is_built_in(entry):
            return None
        self._name = entry.text("name")
        if not self._name:
            message = "This is not a tool definition: it has no `name` that is text."
            help = "Write each tool in the shape that OpenAI, Anthropic or MCP gives it."
            self.diagnostics.append(Diagnostic("invalid-tool", message, entry, help))
            return None
        if not isinstance(entry.get("description", ""), str):
            self._warn(entry["description"], "`description` is not text, so it was left out.")
        node = entry[next((key for key in _SCHEMA_KEYS if key in entry), "parameters")]
        schema = self._parameters(node)
        required = schema.get("required", [])
        properties = schema.get("properties", {})
        described = entry["description" if "description" in entry else "name"]
        return Tool(
            self._name,
            entry.text("description"),
            Origin(entry["name"], described, imported=True),
            arguments=tuple(
                Argument(name, _as_object(child), name in required, node["properties"][name])
                for name, child in properties.items()
            ),
            definitions={
                name: _as_object(child)
                for name, child in (schema.get("definitions", {}) | schema.get("$defs", {})).items()
            },
        )

    def _parameters(self, node: Node) -> Schema:
        schema = {} if node.value is None else _as_object(self._schema(node))
        if schema.get("type", "object") != "object":
            self._warn(node["type"], "Providers need the arguments to have `type: object`.")
        if "properties" in schema:
            for name in node["required"]:
                if not isinstance(name.value, str) or name.value not in schema["properties"]:
                    self._warn(name, f"`{name.value}` is required, but is not in `properties`.")
        return schema

    def _schema(self, node: Node) -> Schema | bool:
        """Copy a schema, dropping keywords of the wrong type so that it can be walked."""
        if isinstance(node.value, bool):
            return node.value
        if not isinstance(node.value, dict):
            self._warn(node, "This is not a JSON Schema, so it was read as allowing anything.")
            return {}
        schema: Schema = {}
        for key, child in node.items():
            if key == "items" and isinstance(child.value, list):
                # Drafts before 2020-12 wrote a tuple this way.
                key = "prefixItems"
            if not isinstance(child.value, _KINDS.get(key, object)):
                self._warn(child, f"`{key}` has the wrong kind of value, so it was left out.")
            else:
                schema[key] = self._keyword(key, child)
        return schema

    def _keyword(self, key: str, node: Node) -> Any:
        if key in HOLDS_ONE:
            return self._schema(node)
        if key in HOLDS_LIST:
            return [self._schema(member) for member in node]
        if key in _SCHEMA_MAPS:
            return {name: self._schema(member) for name, member in node.items()}
        if key == "$ref":
            return node.value.replace("#/definitions/", "#/$defs/", 1)
        return node.value

    def _warn(self, node: Node, message: str) -> None:
        self.diagnostics.append(
            Diagnostic("sloppy-document", message, node, severity="warning", tool=self._name)
        )


def _is_built_in(entry: Node) -> bool:
    """Recognise a provider's own tool, such as `{"type": "web_search"}`, which has no wording."""
    has_wording = any(key in entry for key in ("description", *_SCHEMA_KEYS))
    return entry.text("type") not in ("", "function", "custom") and not has_wording


def _as_object(schema: Schema | bool) -> Schema:
    return schema if isinstance(schema, dict) else {}
