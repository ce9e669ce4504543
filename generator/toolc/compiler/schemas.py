"""The schemas that people write, with `types` filled in."""

from typing import Any

from toolc.compiler.workspace import AlreadyReported, Workspace
from toolc.diagnostics import Place, Problem, did_you_mean, listed
from toolc.expressions import Shape, shape_of_schema
from toolc.ir import Schema
from toolc.loader import Node
from toolc.runtime.errors import ArgumentError
from toolc.runtime.schemas import SUBSCHEMA_KEYWORDS, reference_name, schema_types
from toolc.runtime.validation.arguments import check_value
from toolc.runtime.validation.constraints import json_type
from toolc.runtime.validation.patterns import matcher

MAX_WRITTEN_SCHEMAS = 20_000
MAX_WRITTEN_CHARACTERS = 32_000_000
_JSON_TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")
_PYTHON_TYPES = {
    "str": "string",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
    "list": "array",
    "dict": "object",
    "text": "string",
    "decimal": "number",
}
_APPLIES_TO = {
    "string": ("minLength", "maxLength", "pattern"),
    "number": ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    "array": ("items", "prefixItems", "minItems", "maxItems", "uniqueItems"),
    "object": ("properties", "required", "additionalProperties"),
}
_GOES_INSIDE = (
    "properties",
    "items",
    "prefixItems",
    "additionalProperties",
    "patternProperties",
    "contains",
)


class SchemaReader:
    """Reads the schemas of one tool. Recursive types end up in `definitions`."""

    def __init__(self, workspace: Workspace) -> None:
        self.definitions: dict[str, Schema] = {}
        self._workspace = workspace
        self._types = workspace.specs.sections["types"]
        # The types being read, each with the nesting depth at which it began.
        self._open: dict[str, int] = {}
        self._depth = self._count = self._characters = 0
        self._values: list[tuple[Node, Schema]] = []

    def read(self, node: Node) -> Schema:
        schema = self._read(node)
        values, self._values = self._values, []
        for value, its_schema in values:
            self.check(value, its_schema)
        return schema

    def check(self, value: Node, schema: Schema) -> None:
        """Report a value in a spec that its schema would refuse."""
        try:
            faults = check_value(value.value, {**schema, "$defs": self.definitions}, coerce=False)[
                1
            ]
        except ArgumentError as error:
            faults = [("", str(error))]
        for path, reason in faults[:1]:
            label = next(key for key in reversed(value.path) if isinstance(key, str))
            message = f"`{label}{'.' if path[:1].isalpha() else ''}{path}` {reason}"
            self._workspace.error(
                "wrong-value", message + ("." if reason[-1] not in ".?" else ""), value
            )

    def shape(self, schema: Schema, trusted: bool = True) -> Shape:
        return shape_of_schema(schema, self.resolve, trusted)

    def admits_null(self, schema: Schema) -> bool:
        if (types := schema_types(schema)) and "null" not in types:
            return False
        declared = schema.keys() & {"type", "enum", "anyOf", "oneOf", "$ref"}
        return bool(declared) and not check_value(None, {**schema, "$defs": self.definitions})[1]

    def resolve(self, schema: Schema) -> Schema:
        return self.definitions[reference_name(schema)] if "$ref" in schema else schema

    def _read(self, node: Node) -> Schema:
        self._count += 1
        self._characters += _own_characters(node)
        is_large = self._count > MAX_WRITTEN_SCHEMAS or self._characters > MAX_WRITTEN_CHARACTERS
        if is_large or self._depth + len(self._open) > 60:
            raise Problem(
                "too-large", "With its `types` written out, this schema is too large.", node
            )
        schema = {key: self._keyword(key, child) for key, child in node.items()}
        if "optional" in schema and self._depth:
            help = (
                "Inside an object, a property is optional unless the object's `required` lists it."
            )
            self._workspace.error(
                "invalid-spec", "`optional` is for arguments only.", node["optional"].key, help
            )
        if "claim" in schema and node.path[:-1] != ("context",):
            help = "Declare the value under `context`, and read it as `context.NAME`."
            self._workspace.error(
                "invalid-spec", "`claim` is for context values only.", node["claim"].key, help
            )
        nullable = schema.pop("nullable", False)
        schema.pop("optional", None)
        if schema.get("description") == "":
            del schema["description"]
        schema = self._typed(node, schema)
        if nullable and not self.admits_null({k: schema[k] for k in schema.keys() & {"type"}}):
            schema = _or_null(schema)
        self._check_keywords(node, schema)
        if schema.get("default", 0) is None:
            del schema["default"]
        elif "default" in node:
            self._values.append((node["default"], schema))
        if "type" in node:
            bare = {key: schema[key] for key in schema.keys() & {"type"}}
            self._values += [(value, bare) for value in node["enum"] if value.value is not None]
        return schema

    def _keyword(self, key: str, node: Node) -> Any:
        if key not in SUBSCHEMA_KEYWORDS or isinstance(node.value, bool):
            return node.value.strip() if key == "description" else node.value
        self._depth += key in _GOES_INSIDE
        try:
            if isinstance(node.value, list):
                return [self._read(child) for child in node]
            if key in ("properties", "patternProperties", "dependentSchemas"):
                return {name: self._read(child) for name, child in node.items()}
            return self._read(node)
        finally:
            self._depth -= key in _GOES_INSIDE

    def _typed(self, node: Node, schema: Schema) -> Schema:
        entries = list(node["type"]) or ([node["type"]] if "type" in node else [])
        names = [entry.value or "null" for entry in entries]
        if all(name in _JSON_TYPES for name in names):
            names = list(dict.fromkeys(names or _implied_types(schema)))
            return (
                {"type": names[0] if len(names) == 1 else names} | _without(schema, "type")
                if names
                else schema
            )
        forms = [
            {"type": name} if name in _JSON_TYPES else self._named(entry)
            for name, entry in zip(names, entries, strict=True)
        ]
        return (forms[0] if len(forms) == 1 else {"anyOf": forms}) | _without(schema, "type")

    def _named(self, node: Node) -> Schema:
        name = node.value
        if name == "file" and name not in self._types:
            return self._file(node)
        if name not in self._types:
            hint = did_you_mean(_PYTHON_TYPES.get(name, name), [*_JSON_TYPES, *self._types])
            help = f"A type is one of {listed(_JSON_TYPES)}, or is named under `types`."
            if name in ("date", "datetime", "date-time"):
                help = "Write `{type: string, format: date}`, or `format: date-time`."
            raise Problem("unknown-name", f"Unknown type `{name}`.{hint}", node, help)
        if ("types", name) in self._workspace.specs.broken:
            raise AlreadyReported
        if self._open.get(name) == self._depth:
            raise Problem("invalid-spec", f"The type `{name}` is defined as itself.", node)
        if name in self._open:
            self.definitions.setdefault(name, {})
        elif name not in self.definitions:
            self._open[name] = self._depth
            try:
                schema = {"title": name, **self._read(self._types[name])}
            finally:
                del self._open[name]
            if name not in self.definitions:
                return schema
            self.definitions[name] = schema
        return {"$ref": f"#/$defs/{name}"}

    def _file(self, node: Node) -> Schema:
        section, owner, *inside = node.path
        tool = self._workspace.specs.sections["tools"].get(str(owner))
        is_hidden = section == "tools" and inside[0] == "args" and tool and tool.get("hidden")
        if section != "context" and not is_hidden:
            message = "Only a `context` value, or an argument of a `hidden` tool, can be a file."
            help = "A model cannot give one. The host supplies a user's attachment in `context`."
            raise Problem("invalid-spec", message, node, help)
        return {"type": "file"}

    def _check_keywords(self, node: Node, schema: Schema) -> None:
        error = self._workspace.error
        types = ["number" if name == "integer" else name for name in schema_types(schema)]
        for kind, keywords in _APPLIES_TO.items():
            for keyword in keywords:
                if types and kind not in types and keyword in node:
                    message = f"`{keyword}` has no effect, because the type is not `{kind}`."
                    error("invalid-spec", message, node[keyword].key)
        for lowest, highest in (
            ("minimum", "maximum"),
            ("minLength", "maxLength"),
            ("minItems", "maxItems"),
        ):
            if lowest in schema and highest in schema and schema[lowest] > schema[highest]:
                error(
                    "invalid-spec",
                    f"`{lowest}` is above `{highest}`, so no value fits.",
                    node[lowest],
                )
        patterns: dict[str, Place] = {
            k: child.key for k, child in node["patternProperties"].items()
        }
        patterns |= {node.value["pattern"]: node["pattern"]} if "pattern" in node else {}
        for pattern, place in patterns.items():
            try:
                matcher(pattern)
            except ValueError as reason:
                raise Problem(
                    "invalid-spec", f"The pattern does not compile: {reason}.", place
                ) from None
        for name in node["required"] if "properties" in node else ():
            if name.value not in schema["properties"]:
                hint = did_you_mean(name.value, schema["properties"])
                error("unknown-name", f"`{name.value}` is not among the properties.{hint}", name)


def _without(schema: Schema, keyword: str) -> Schema:
    return {key: value for key, value in schema.items() if key != keyword}


def _implied_types(schema: Schema) -> list[str]:
    values = [schema["const"]] if "const" in schema else schema.get("enum", ())
    kinds = ["integer" if type(value) is int else json_type(value) for value in values]
    if "number" in kinds:
        kinds = [kind for kind in kinds if kind != "integer"]
    return (
        kinds
        or (["object"] if "properties" in schema else [])
        or (["array"] if "items" in schema else [])
    )


def _or_null(schema: Schema) -> Schema:
    if "type" in schema:
        values = {"enum": [*schema["enum"], None]} if "enum" in schema else {}
        return schema | {"type": [*schema_types(schema), "null"]} | values
    outside: Schema = {key: schema[key] for key in ("description", "default") if key in schema}
    inside = {key: value for key, value in schema.items() if key not in outside}
    return {"anyOf": [inside, {"type": "null"}], **outside}


def _own_characters(node: Node) -> int:
    """Measure a schema's text, without that of the schemas inside it."""
    plain = [v for k, v in node.items() if k not in SUBSCHEMA_KEYWORDS]
    return sum(len(str(v.value)) for v in plain) + sum(map(len, node.get("properties", ())))
