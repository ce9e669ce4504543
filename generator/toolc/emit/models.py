"""A tool's argument models.

The schema check is the gate, and a model is the typed view of what has passed it. So a model is
never stricter than its schema, and has no type that would let pydantic change a value.
"""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from toolc.core.code import (
    Code,
    Group,
    Symbol,
    Text,
    call,
    dict_of,
    flat,
    list_of,
    literal,
    symbols,
)
from toolc.core.naming import class_name, field_names
from toolc.emit.field_types import NESTED, FieldTypes
from toolc.emit.source import Source
from toolc.ir import Schema, Tool
from toolc.runtime.data.constraints import json_type
from toolc.runtime.data.exact import is_number
from toolc.runtime.data.schemas import reference_name, schema_types

_LONGEST_LITERAL = 100
_BOUNDS = {
    "string": ("minLength", "maxLength"),
    "array": ("minItems", "maxItems"),
    **dict.fromkeys(
        ("integer", "number"), ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
    ),
}


@dataclass
class _Field:
    key: str
    attribute: str
    schema: Schema
    required: bool
    form: str
    nested: list[str]
    nullable: bool

    @property
    def appearance(self) -> object:
        """All that decides how it is written, unless it has a default or a nested model."""
        description = self.schema.get("description")
        return self.key, self.attribute, self.required, self.form, self.nullable, description


@dataclass
class _Model:
    name: str
    base: str
    fields: list[_Field] = field(default_factory=list)


class Models:
    def __init__(self, tool: Tool) -> None:
        self._definitions = tool.definitions
        self._models: list[_Model] = []
        self._by_schema: dict[str, str] = {}
        self._following: set[str] = set()
        self.name = class_name(f"{tool.name}_args", ())
        self._names = {self.name}
        properties = {argument.name: argument.schema for argument in tool.arguments}
        required = [argument.name for argument in tool.arguments if argument.required]
        self._add(_Model(self.name, "Args"), properties, required)

    @property
    def forms(self) -> Iterator[str]:
        return (entry.form for model in self._models for entry in model.fields)

    def write(self, source: Source, types: FieldTypes, written: dict[object, Source]) -> None:
        """`written` keeps fields for later tools, since operations share most of theirs."""
        defined, unfinished = set[str](), False
        # The models that can be made as soon as they are defined.
        ready: dict[str, _Model] = {}
        for model in self._models:
            source.blank(2)
            with source.block(f"class {model.name}(", Symbol(model.base), ")"):
                for entry in model.fields:
                    forward = not defined.issuperset(entry.nested)
                    unfinished |= forward
                    if entry.nested or "default" in entry.schema:
                        _write_field(source, entry, types, forward, ready)
                        continue
                    if entry.appearance not in written:
                        written[entry.appearance] = Source(source.indent)
                        _write_field(written[entry.appearance], entry, types, forward, ready)
                    source.extend(written[entry.appearance])
                if not model.fields:
                    source.add("pass")
            defined.add(model.name)
            if all(name in ready for entry in model.fields for name in entry.nested):
                ready[model.name] = model
        if unfinished:
            source.blank(2)
            for model in self._models:
                source.add(f"{model.name}.model_rebuild()")

    def _add(self, model: _Model, properties: dict[str, Any], required: Collection[str]) -> None:
        attributes = field_names(properties)
        for key, schema in properties.items():
            nested: list[str] = []
            forms = self._forms(schema, key, nested)
            values = [form for form in forms if form != {"type": "null"}] or [{}]
            form = values[0] | _bounds(schema, values[0]) if len(values) == 1 else {"anyOf": values}
            nullable = {"type": "null"} in forms
            entry = _Field(
                key, attributes[key], schema, key in required, json.dumps(form), nested, nullable
            )
            model.fields.append(entry)
        self._models.append(model)

    def _model_for(self, schema: Schema, hint: str) -> str:
        key = repr((schema["properties"], schema.get("required")))
        if key not in self._by_schema:
            name = self._by_schema[key] = class_name(schema.get("title", hint), self._names)
            self._names.add(name)
            following, self._following = self._following, set()
            self._add(_Model(name, "Record"), schema["properties"], schema.get("required", ()))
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

    def _forms(self, schema: Any, hint: str, nested: list[str]) -> list[Schema]:
        following = set(self._following)
        by_type: dict[str, list[Schema]] = {}
        for branch in self._branches(schema):
            by_type.setdefault(branch.get("type", ""), []).append(branch)
        is_mixed = "number" in by_type and len(by_type.keys() - {"null"}) > 1
        if is_mixed or by_type.keys() >= {"integer", "boolean"}:
            # Without a plain `int`, pydantic could take 1 for true, or true for 1.
            by_type = {**by_type, "integer": [{}]}
        forms = (
            [{}] if "" in by_type else [self._form(k, v, hint, nested) for k, v in by_type.items()]
        )
        self._following = following
        return forms

    def _form(self, kind: str, branches: list[Schema], hint: str, nested: list[str]) -> Schema:
        form: Schema = {"type": kind}
        only = branches[0] if len(branches) == 1 else {}
        if kind in ("string", "integer") and all("enum" in b or "const" in b for b in branches):
            given = [value for b in branches for value in b.get("enum", [b.get("const")])]
            fitting = [v for v in given if isinstance(v, str if kind == "string" else int)]
            is_whole = len(fitting) == sum(value is not None for value in given)
            is_plain = all(
                not isinstance(value, bool) and _is_plain_text(value) for value in fitting
            )
            if is_whole and is_plain and 0 < len(fitting) <= _LONGEST_LITERAL:
                form["enum"] = list(dict.fromkeys(fitting))
        elif kind == "array" and "items" in only and "prefixItems" not in only:
            form["items"] = _union(self._forms(only["items"], f"{hint}_item", nested))
        elif kind == "object" and only.get("properties"):
            nested.append(self._model_for(only, hint))
            return {"$ref": f"#/$defs/{NESTED}{len(nested) - 1}"}
        elif kind == "object" and "patternProperties" not in only:
            values = _union(self._forms(only.get("additionalProperties"), f"{hint}_value", nested))
            form |= {"additionalProperties": values} if values else {}
        return form


def _is_plain_text(value: Any) -> bool:
    return not isinstance(value, str) or not re.search("[\ud800-\udfff]", value)


def _union(forms: list[Schema]) -> Schema:
    return forms[0] if len(forms) == 1 else {"anyOf": forms}


def _bounds(schema: Schema, form: Schema) -> Schema:
    """Return the bounds that come through the generator's floats unchanged."""
    found = {key: schema[key] for key in _BOUNDS.get(form.get("type", ""), ()) if key in schema}
    if "enum" in form:
        return {}
    return {
        key: int(number) if number == int(number) else float(number)
        for key, number in found.items()
        if abs(number) < 2**31
        and Decimal(repr(float(number))) == number
        and (form["type"] == "number" or number == int(number))
    }


def _typed(value: Any, form: Schema, nested: list[str], ready: dict[str, _Model]) -> Code | None:
    """Write a default as a value of its field's type, or return None if pydantic must make it."""
    options = form.get("anyOf", [form])
    kinds = [option.get("type", "object" if option else None) for option in options]
    if is_number(value) and "integer" in kinds and value == int(value) and "number" not in kinds:
        return repr(int(value))
    if type(value) is int and "number" in kinds and "integer" not in kinds:
        return call("Decimal", repr(value))
    if not isinstance(value, dict | list) or json_type(value) not in kinds:
        return literal(value)
    form = options[kinds.index(json_type(value))]
    if isinstance(value, list):
        items = [_typed(item, form.get("items", {}), nested, ready) for item in value]
        return None if None in items else list_of(filter(None, items))
    if "$ref" in form:
        return _instance(value, nested[int(form["$ref"].rpartition(NESTED)[2])], ready)
    inside = form.get("additionalProperties", {})
    entries = {key: _typed(item, inside, nested, ready) for key, item in value.items()}
    return None if None in entries.values() else dict_of((k, v) for k, v in entries.items() if v)


def _instance(value: dict[str, Any], name: str, ready: dict[str, _Model]) -> Code | None:
    if name not in ready:
        return None
    fields = {entry.key: entry for entry in ready[name].fields if entry.key == entry.attribute}
    if not fields.keys() >= value.keys():
        return None
    given = {
        key: _typed(item, json.loads(fields[key].form), fields[key].nested, ready)
        for key, item in value.items()
    }
    keywords = tuple((f"{key}=", code) for key, code in given.items() if code)
    return (name, Group("(", keywords, ")")) if len(keywords) == len(given) else None


def _write_field(
    source: Source, entry: _Field, types: FieldTypes, forward: bool, ready: dict[str, _Model]
) -> None:
    annotation = types.annotation(entry.form, entry.nested)
    options: dict[str, Code | None] = {
        "alias": Text(entry.key) if entry.key != entry.attribute else None
    }
    default: Code | None = None if entry.required else "None"
    if "default" in entry.schema and not entry.required:
        value = entry.schema["default"]
        typed = _typed(value, json.loads(entry.form), entry.nested, ready)
        default = typed or literal(value)
        options["validate_default"] = None if typed else "True"
    if (entry.nullable or default == "None") and entry.form != "{}":
        annotation = (annotation, " | None")
    options |= types.bounds(entry.form)
    options["description"] = Text(text) if (text := entry.schema.get("description")) else None
    if forward:
        source.symbols.update(symbols(annotation))
        annotation = Text(flat(annotation, "'"))
    if any(options.values()):
        default = call("Field", default=default, **options)
    source.add(f"{entry.attribute}: ", annotation, *([" = ", default] if default else []))
