"""A tool's schema, reduced to what datamodel-code-generator may see.

A model is never stricter than its schema, and has no type that would let pydantic change a value.
So formats stay strings, and a union of several objects is a `dict`.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple, Self

from toolc.ir import Schema, Tool
from toolc.names import class_name, field_names
from toolc.runtime.schemas import reference_name, schema_types, subschemas
from toolc.runtime.validation.patterns import linear_matcher

# Holds the number of a schema's other keywords, which the library passes on unread.
REST = "x-rest"
_LONGEST_LITERAL = 100
_NUMBER_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_BOUNDS = {
    "string": ("minLength", "maxLength"),
    "array": ("minItems", "maxItems"),
    "integer": _NUMBER_BOUNDS,
    "number": _NUMBER_BOUNDS,
}
_OTHER_KEYWORDS = {
    "string": ("pattern",),
    "array": ("uniqueItems", "contains", "minContains", "maxContains"),
    "object": ("minProperties", "maxProperties", "propertyNames"),
}
# pydantic reads such a pattern as JSON Schema does, or lets more through.
_PORTABLE_PATTERN = re.compile(
    r"(?:[\w ^$.|*+?)/:@#,=-]|\((?!\?)|\(\?:|\\[dw.+*?()/-]|\{\d{1,2}(?:,\d{0,2})?\}"
    r"|\[(?:[a-z]-[a-z]|[A-Z]-[A-Z]|\d-\d|[\w .:/@+])+-?\])*",
    re.ASCII,
)
_SURROGATE = re.compile("[\ud800-\udfff]")


class ModelSpec(NamedTuple):
    """All that a tool's models depend on."""

    name: str
    properties: dict[str, Schema]
    required: list[str]
    definitions: Mapping[str, Schema]

    @classmethod
    def of(cls, tool: Tool, name: str) -> Self:
        properties = {argument.name: argument.schema for argument in tool.arguments}
        required = [argument.name for argument in tool.arguments if argument.required]
        return cls(name, properties, required, tool.definitions)


class Field(NamedTuple):
    key: str
    attribute: str
    schema: Schema
    required: bool
    nullable: bool
    # What the library is given.
    form: Schema


@dataclass
class Model:
    # Its name for the library, which writes the models of many tools at once.
    key: str
    name: str
    base: str
    fields: list[Field] = field(default_factory=list)

    @property
    def schema(self) -> Schema:
        """Every field is given as required, because the printer adds defaults and aliases."""
        properties = {f"field_{at}": it.form for at, it in enumerate(self.fields)}
        return {"type": "object", "properties": properties, "required": list(properties)}


class ModelSchemas:
    def __init__(self, spec: ModelSpec, prefix: str) -> None:
        # Each comes after those that it holds, unless they hold it in turn.
        self.models: list[Model] = []
        self.rests: list[Schema] = []
        self._definitions = spec.definitions
        self._prefix = prefix
        self._by_schema: dict[str, Model] = {}
        self._following: set[str] = set()
        self._names = {spec.name}
        self._add(Model(f"{prefix}0", spec.name, "Args"), spec.properties, spec.required)

    def _add(self, model: Model, properties: dict[str, Any], required: Collection[str]) -> None:
        attributes = field_names(properties)
        for key, schema in properties.items():
            forms = self._forms(schema, key)
            form = _union([form for form in forms if form != {"type": "null"}] or [{}])
            if description := isinstance(schema, dict) and schema.get("description"):
                form = {**form, "description": _SURROGATE.sub("?", description)}
            nullable, schema = {"type": "null"} in forms, schema if isinstance(schema, dict) else {}
            model.fields.append(
                Field(key, attributes[key], schema, key in required, nullable, form)
            )
        self.models.append(model)

    def _model_for(self, schema: Schema, hint: str) -> Model:
        is_closed = (
            schema.get("additionalProperties") is False and "patternProperties" not in schema
        )
        key = repr((schema["properties"], schema.get("required"), is_closed))
        if key not in self._by_schema:
            name = class_name(schema.get("title", hint), self._names)
            base = "ClosedRecord" if is_closed else "Record"
            model = self._by_schema[key] = Model(f"{self._prefix}{len(self._names)}", name, base)
            self._names.add(name)
            following, self._following = self._following, set()
            self._add(model, schema["properties"], schema.get("required", ()))
            self._following = following
        return self._by_schema[key]

    def _branches(self, schema: Any) -> list[Schema]:
        """Flatten references, unions and lists of types into schemas of one type each."""
        if not isinstance(schema, dict):
            return [{}]
        if "$ref" in schema:
            name = reference_name(schema)
            if name in self._following:
                return [{}]
            self._following.add(name)
            return self._branches(self._definitions[name])
        if types := schema_types(schema):
            return [{} if name == "file" else schema | {"type": name} for name in types]
        options = schema.get("anyOf") or schema.get("oneOf") or [None]
        return [branch for option in options for branch in self._branches(option)]

    def _forms(self, schema: Any, hint: str) -> list[Schema]:
        following = set(self._following)
        by_type: dict[str, list[Schema]] = {}
        for branch in self._branches(schema):
            by_type.setdefault(branch.get("type", ""), []).append(branch)
        is_mixed = "number" in by_type and len(by_type.keys() - {"null"}) > 1
        if is_mixed or by_type.keys() >= {"integer", "boolean"}:
            # Without a plain `int`, pydantic could take 1 for true, or true for 1.
            by_type = {**by_type, "integer": [{}]}
        forms = [{}] if "" in by_type else [self._form(k, v, hint) for k, v in by_type.items()]
        self._following = following
        return forms

    def _form(self, kind: str, branches: list[Schema], hint: str) -> Schema:
        form: Schema = {"type": kind}
        only = branches[0] if len(branches) == 1 else {}
        if kind == "null":
            return form
        if choices := _choices(kind, branches):
            return form | {"enum": choices}
        if kind == "object" and only.get("properties"):
            return {"$ref": f"#/$defs/{self._model_for(only, hint).key}"}
        if kind == "array" and "items" in only and "prefixItems" not in only:
            form["items"] = _union(self._forms(only["items"], f"{hint}_item"))
        elif kind == "object" and "patternProperties" not in only:
            values = _union(self._forms(only.get("additionalProperties"), f"{hint}_value"))
            form |= {"additionalProperties": values} if values else {}
        return form | self._constraints(kind, only)

    def _constraints(self, kind: str, schema: Schema) -> Schema:
        native: Schema = {}
        for keyword in _BOUNDS.get(kind, ()):
            number = schema.get(keyword)
            if number is not None and _survives_float(number, kind):
                native[keyword] = int(number) if number == int(number) else float(number)
        if kind == "string" and _is_portable(schema.get("pattern", "\0")):
            native["pattern"] = schema["pattern"]
        keywords = (
            *_BOUNDS.get(kind, ()),
            *_OTHER_KEYWORDS.get(kind, ()),
            "format",
            "enum",
            "const",
            "not",
        )
        rest = {key: schema[key] for key in keywords if key in schema and key not in native}
        rest = {k: v for k, v in rest.items() if not any("$ref" in it for it in subschemas({k: v}))}
        if rest:
            native[REST] = len(self.rests)
            self.rests.append(rest)
        return native


def _choices(kind: str, branches: list[Schema]) -> list[Any]:
    """Return the values of a `Literal`, or none if these schemas do not make one."""
    if kind not in ("string", "integer") or not all(b.keys() & {"enum", "const"} for b in branches):
        return []
    given = [v for b in branches for v in b.get("enum", [b.get("const")]) if v is not None]
    wanted = str if kind == "string" else int
    is_plain = all(type(v) is wanted and not _SURROGATE.search(str(v)) for v in given)
    return list(dict.fromkeys(given)) if is_plain and len(given) <= _LONGEST_LITERAL else []


def _is_portable(pattern: str) -> bool:
    return bool(_PORTABLE_PATTERN.fullmatch(pattern) and linear_matcher(pattern))


def _survives_float(number: Any, kind: str) -> bool:
    is_exact = abs(number) < 2**31 and Decimal(repr(float(number))) == number
    return is_exact and (kind == "number" or number == int(number))


def _union(forms: list[Schema]) -> Schema:
    return forms[0] if len(forms) == 1 else {"anyOf": forms}
