"""Fits a schema to what each provider accepts.

What a provider cannot take is said in words, and is still enforced when the tool is called.
"""

import re
from typing import Any

from .constraints import in_words, json_type
from .exact import dump_json, shorten
from .schemas import Schema, map_subschemas, reference_name, schema_types, subschemas

_ROOT_KEYWORDS = ("type", "properties", "required", "additionalProperties", "$defs")
_STRUCTURE_KEYWORDS = frozenset((*_ROOT_KEYWORDS, "items", "anyOf", "oneOf", "enum", "description"))
_OPENAI_KEYWORDS = frozenset(
    (
        "minimum",
        "maximum",
        "exclusiveMinimum",
        "exclusiveMaximum",
        "multipleOf",
        "minItems",
        "maxItems",
    )
)
_GEMINI_KEYWORDS = _STRUCTURE_KEYWORDS | {"$ref", "prefixItems", "default", "pattern"}
_GEMINI_KEYWORDS |= {"minimum", "maximum", "minItems", "maxItems", "minLength", "maxLength"}
_STRICT_FORMATS = (
    "date-time",
    "date",
    "time",
    "duration",
    "email",
    "hostname",
    "ipv4",
    "ipv6",
    "uuid",
)
# OpenAI's limits on one strict schema.
_STRICT_LEVELS = 10
_STRICT_PROPERTIES = 5000
_STRICT_ENUM_VALUES = 1000
_STRICT_CHARS = 120_000
_STRICT_LONG_ENUM = (250, 15_000)


def portable_schema(schema: Schema, plain_root: bool) -> tuple[Schema, str]:
    """Take from the root what providers refuse there, and return that part as a sentence."""
    kept = (*_ROOT_KEYWORDS, *(() if plain_root else ("dependentRequired",)))
    rules = " ".join(_sentence(key, value) for key, value in schema.items() if key not in kept)
    return {key: value for key, value in schema.items() if key in kept}, rules


def gemini_schema(schema: Schema) -> Schema:
    schema = map_subschemas(_with_enum(schema), gemini_schema)
    if "oneOf" in schema and "anyOf" not in schema:
        schema["anyOf"] = schema.pop("oneOf")
    kept = {key: value for key, value in schema.items() if key in _GEMINI_KEYWORDS}
    return _described(kept, [_sentence(k, v) for k, v in schema.items() if k not in kept])


def strict_schema(schema: Schema, for_openai: bool) -> Schema:
    return _StrictDialect(schema, for_openai).root()


def _with_enum(schema: Schema) -> Schema:
    if "const" not in schema:
        return schema
    return {**{k: v for k, v in schema.items() if k != "const"}, "enum": [schema["const"]]}


def _described(schema: Schema, sentences: list[str]) -> Schema:
    text = " ".join(filter(None, sentences))
    if not text:
        return schema
    first = schema.get("description", "")
    first += "." if first and first[-1].isalnum() else ""
    return {**schema, "description": f"{first} {text}".lstrip()}


def _sentence(keyword: str, value: Any) -> str:
    if keyword in ("default", "format", "examples"):
        return f"{keyword.capitalize()}: {value if keyword == 'format' else dump_json(value)}."
    if keyword == "dependentRequired":
        triggers: dict[str, list[str]] = {}
        for name, needed in value.items():
            for other in needed:
                triggers.setdefault(other, []).append(name)
        return " ".join(
            f"With {' or '.join(by)}, {name} is required." for name, by in triggers.items()
        )
    if keyword in ("anyOf", "oneOf") and all(branch.keys() == {"required"} for branch in value):
        choices = "; ".join(" and ".join(branch["required"]) for branch in value)
        return f"Give {'at least' if keyword == 'anyOf' else 'exactly'} one of: {choices}."
    if value is False or keyword in ("deprecated", "writeOnly"):
        return "Deprecated." if keyword == "deprecated" and value else ""
    return f"Must {in_words(keyword, value) or f'fit {shorten(dump_json({keyword: value}), 500)}'}."


class _StrictDialect:
    def __init__(self, root: Schema, for_openai: bool) -> None:
        self._root = root
        self._for_openai = for_openai
        self._definitions: dict[str, Schema] = {}
        self._expanding: list[str] = []
        self._properties = self._enum_values = self._chars = 0

    def root(self) -> Schema:
        schema = self._object(self._root, 1)
        return {**schema, "$defs": self._definitions} if self._definitions else schema

    def _convert(self, schema: Schema | bool, level: int) -> Schema:
        schema = _with_enum(schema) if isinstance(schema, dict) else {}
        if "$ref" in schema:
            return self._reference(schema, level)
        types = schema_types(schema) or list(dict.fromkeys(map(json_type, schema.get("enum", ()))))
        branches = schema.get("anyOf") or schema.get("oneOf")
        shaping = schema.keys() & {"properties", "items", "enum"}
        if branches and not shaping:
            inherited = {"type": schema["type"]} if "type" in schema else {}
            options = [inherited | b if isinstance(b, dict) else b for b in branches]
            return self._with_keywords(self._union(options, level), schema)
        if len(types) > 1 and (not self._for_openai or {"object", "array"} & {*types}):
            options = [_only_type(schema, name) for name in types]
            return _described(self._union(options, level), [schema.get("description", "")])
        if not self._is_expressible(schema, types, level):
            return self._as_text(schema)
        if types == ["object"]:
            converted = self._object(schema, level + 1)
        elif types == ["array"]:
            converted = {
                "type": "array",
                "items": self._convert(schema.get("items", {}), level + 1),
            }
        else:
            converted = {"type": types[0] if len(types) == 1 else types}
        if "enum" in schema and self._has_room_for(schema["enum"]):
            converted["enum"] = schema["enum"]
        left_out = [k for k in ("enum", "anyOf", "oneOf") if k in schema and k not in converted]
        sentences = [_sentence(key, schema[key]) for key in left_out]
        return _described(self._with_keywords(converted, schema), sentences)

    def _is_expressible(self, schema: Schema, types: list[str], level: int) -> bool:
        if not types or "prefixItems" in schema or "allOf" in schema:
            return bool(types) and not {"object", "array"} & {*types}
        if types not in (["object"], ["array"]):
            return True
        if level >= _STRICT_LEVELS or "enum" in schema:
            return False
        if types == ["array"]:
            return True
        names, others = schema.get("properties", {}), schema.get("additionalProperties")
        branches = [*schema.get("anyOf", ()), *schema.get("oneOf", ())]
        return (
            (others is False or (others is None and bool(names)))
            and "patternProperties" not in schema
            and names.keys() >= {*schema.get("required", ())}
            and all(
                b is True or (b and b.get("properties", {}).keys() <= names.keys())
                for b in branches
            )
            and self._properties + len(names) <= _STRICT_PROPERTIES
            and self._chars + sum(map(len, names)) <= _STRICT_CHARS * 0.9
        )

    def _object(self, schema: Schema, level: int) -> Schema:
        given, required = schema.get("properties", {}), schema.get("required", [])
        self._properties += len(given)
        self._chars += sum(map(len, given))
        properties = {name: self._convert(child, level) for name, child in given.items()}
        if self._for_openai:
            properties = {n: c if n in required else _or_null(c) for n, c in properties.items()}
            required = list(properties)
        closed = {"required": required, "additionalProperties": False}
        return {"type": "object", "properties": properties, **closed}

    def _union(self, branches: list[Any], level: int) -> Schema:
        options = [self._convert(branch, level) for branch in branches if branch is not False]
        return {"anyOf": [option for option in options if option.get("enum") != []]}

    def _reference(self, schema: Schema, level: int) -> Schema:
        name = reference_name(schema)
        target = self._root["$defs"][name]
        beside = {key: value for key, value in schema.items() if key != "$ref"}
        if self._for_openai:
            if name not in self._definitions:
                self._definitions[name] = {}
                self._definitions[name] = self._convert(target, level)
            # A reference may have nothing beside it.
            reference = {"$ref": schema["$ref"]}
            return self._with_keywords({"anyOf": [reference]}, beside) if beside else reference
        # Anthropic allows no recursion, so a type is written out until it meets itself.
        if name in self._expanding or self._properties > _STRICT_PROPERTIES // 10:
            sentence = f"A {name} value, written as JSON text."
            return _described(self._with_keywords({"type": "string"}, beside), [sentence])
        self._expanding.append(name)
        converted = self._convert(target | beside, level)
        self._expanding.pop()
        return converted

    def _as_text(self, schema: Schema) -> Schema:
        form = {k: v for k, v in schema.items() if k not in ("description", "default")}
        if form.keys() <= {"type", "additionalProperties"} and len(list(subschemas(form))) == 1:
            sentence = f"A JSON {form.get('type', 'value')}, written as text."
        else:
            sentence = f"JSON, written as text, that fits {shorten(dump_json(form), 4000)}"
        text = {"type": "string"} | {k: v for k, v in schema.items() if k == "description"}
        return _described(text, [sentence])

    def _has_room_for(self, values: list[Any]) -> bool:
        chars = sum(len(str(value)) for value in values)
        most_values, most_chars = _STRICT_LONG_ENUM
        if (
            self._enum_values + len(values) + 1 > _STRICT_ENUM_VALUES
            or self._chars + chars > _STRICT_CHARS * 0.9
            or (len(values) >= most_values and chars > most_chars)
        ):
            return False
        self._enum_values += len(values) + 1
        self._chars += chars
        return True

    def _with_keywords(self, converted: Schema, schema: Schema) -> Schema:
        sentences = []
        for keyword, value in schema.items():
            if keyword == "description" or ("type" in converted and self._takes(keyword, value)):
                converted[keyword] = value
            elif keyword not in _STRUCTURE_KEYWORDS:
                sentences.append(_sentence(keyword, value))
        return _described(converted, sentences)

    def _takes(self, keyword: str, value: Any) -> bool:
        if keyword == "format":
            return value in _STRICT_FORMATS or (value == "uri" and not self._for_openai)
        if keyword == "pattern":
            return not re.search(r"\(\?(?!:)|\\[1-9kbBpP]", value)
        if self._for_openai:
            return keyword in _OPENAI_KEYWORDS
        return keyword == "default" or (keyword == "minItems" and value <= 1)


_KEYWORD_TYPES = {
    "string": ("minLength", "maxLength", "pattern", "format"),
    "number": ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    "array": ("items", "prefixItems", "minItems", "maxItems", "uniqueItems", "contains"),
    "object": (
        *("properties", "required", "additionalProperties", "patternProperties", "propertyNames"),
        *("minProperties", "maxProperties", "dependentRequired", "anyOf", "oneOf", "allOf"),
    ),
}


def _only_type(schema: Schema, name: str) -> Schema:
    kind = "number" if name == "integer" else name
    narrowed = {key: schema[key] for key in _KEYWORD_TYPES.get(kind, ()) if key in schema}
    if "enum" in schema and name != "null":
        narrowed["enum"] = [value for value in schema["enum"] if json_type(value) == kind]
    return {"type": name, **narrowed}


def _or_null(schema: Schema) -> Schema:
    types = schema_types(schema)
    if "null" in types or {"type": "null"} in schema.get("anyOf", ()):
        return schema
    if "anyOf" in schema:
        return {**schema, "anyOf": [*schema["anyOf"], {"type": "null"}]}
    if types and not {"object", "array"} & {*types}:
        values = {"enum": [*schema["enum"], None]} if "enum" in schema else {}
        return {**schema, "type": [*types, "null"], **values}
    inner = {key: value for key, value in schema.items() if key != "description"}
    outer = {key: value for key, value in schema.items() if key == "description"}
    return {"anyOf": [inner, {"type": "null"}], **outer}
