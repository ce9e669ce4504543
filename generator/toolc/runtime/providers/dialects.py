"""Fits a schema to what each provider accepts.

What a provider cannot take is said in words, and is still enforced when the tool is called.
"""

import re
from collections.abc import Iterable
from typing import Any

from ..scalars import dump_json, shorten
from ..schemas import Schema, map_subschemas, reference_name, schema_types, subschemas
from ..validation.constraints import in_words, json_type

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
# Types that refer to each other multiply when they are written out.
_INLINED_MOST = 500
_FORM_CHARS = 4000
_ALL_FORMS_CHARS = 30_000
_FORM_DEFINITIONS = 20
_AS_TEXT = ", written as text."
_ARRAY_AS_TEXT = f"A JSON array{_AS_TEXT}"
_ANNOTATIONS = ("description", "default", "examples", "deprecated", "title")


def portable_schema(schema: Schema) -> tuple[Schema, str]:
    """Take from the root what providers refuse there, and return that part as a sentence."""
    rules = [_sentence(key, value) for key, value in schema.items() if key not in _ROOT_KEYWORDS]
    kept = {key: value for key, value in schema.items() if key in _ROOT_KEYWORDS}
    return _with_items(kept), " ".join(filter(None, rules))


def gemini_schema(schema: Schema) -> Schema:
    schema = map_subschemas(_with_enum(schema), gemini_schema)
    if "oneOf" in schema and "anyOf" not in schema:
        schema["anyOf"] = schema.pop("oneOf")
    kept = {key: value for key, value in schema.items() if key in _GEMINI_KEYWORDS}
    if "patternProperties" in schema:
        # Left on its own, this would forbid the keys that the patterns allow.
        kept.pop("additionalProperties", None)
    if "enum" in kept:
        kept.setdefault("type", _one_or_many(_types_of(schema)))
        # Gemini lists only strings and numbers. The type still says that null is allowed.
        values = [value for value in kept.pop("enum") if value is not None]
        if values and all(json_type(value) in ("string", "number") for value in values):
            kept["enum"] = values
    kept = _described(kept, [_sentence(k, v) for k, v in schema.items() if k not in kept])
    if "$ref" in kept and len(kept) > 1:
        # A reference may have nothing beside it.
        kept["anyOf"] = [{"$ref": kept.pop("$ref")}]
    return kept


def strict_schema(schema: Schema, for_openai: bool) -> Schema:
    return _StrictDialect(schema, for_openai).root()


def _with_items(schema: Schema) -> Schema:
    """OpenAI refuses an array without `items`, strict or not."""
    schema = map_subschemas(schema, _with_items)
    if "array" in schema_types(schema):
        schema.setdefault("items", {})
    return schema


def _types_of(schema: Schema) -> list[str]:
    """Return the types that a value can really have, which an enum may narrow."""
    if "enum" not in schema:
        return schema_types(schema)
    listed = list(dict.fromkeys(map(json_type, schema["enum"])))
    types = [name for name in schema_types(schema) if name.replace("integer", "number") in listed]
    return types or listed


def _one_or_many(types: list[str]) -> str | list[str]:
    return types[0] if len(types) == 1 else types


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
    if keyword == "not" and value == {}:
        return "Must be left out."
    if keyword == "enum":
        return f"Must be one of {', '.join(map(dump_json, value))}."
    if keyword in ("anyOf", "oneOf") and all(
        isinstance(branch, dict) and branch.keys() == {"required"} for branch in value
    ):
        choices = "; ".join(" and ".join(branch["required"]) for branch in value)
        return f"Give {'at least' if keyword == 'anyOf' else 'exactly'} one of: {choices}."
    if value is False or keyword in ("deprecated", "readOnly", "writeOnly", "title"):
        return "Deprecated." if keyword == "deprecated" and value else ""
    return f"Must {in_words(keyword, value) or f'fit {shorten(dump_json({keyword: value}), 500)}'}."


class _StrictDialect:
    def __init__(self, root: Schema, for_openai: bool) -> None:
        self._root = root
        self._for_openai = for_openai
        self._definitions: dict[str, Schema] = {}
        self._expanding: list[str] = []
        self._properties = self._enum_values = self._chars = 0
        self._expansions = self._form_chars = 0

    def root(self) -> Schema:
        schema = self._object(self._root, 1)
        return {**schema, "$defs": self._definitions} if self._definitions else schema

    def _convert(self, schema: Schema | bool, level: int) -> Schema:
        schema = _with_enum(schema) if isinstance(schema, dict) else {}
        if "$ref" in schema:
            return self._reference(schema, level)
        types = _types_of(schema)
        branches = schema.get("anyOf") or schema.get("oneOf")
        shaping = schema.keys() & {"properties", "items", "enum"}
        if branches and not shaping:
            inherited = {"type": schema["type"]} if "type" in schema else {}
            options = [inherited | b if isinstance(b, dict) else b for b in branches]
            return self._with_keywords(self._union(options, level), schema)
        if len(types) > 1 and (not self._for_openai or {"object", "array"} & {*types}):
            options = [_only_type(schema, name) for name in types]
            notes = {k: v for k, v in schema.items() if k not in _TYPED_KEYWORDS}
            return self._with_keywords(self._union(options, level), notes)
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
            converted = {"type": _one_or_many(types)}
        if (
            "enum" in schema
            and self._can_spell(schema["enum"])
            and self._has_room_for(schema["enum"])
        ):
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
        return (
            (others is False or (others is None and bool(names)))
            and "patternProperties" not in schema
            and self._can_spell(names)
            and names.keys() >= self._keys_named(schema, set())
            and self._properties + len(names) <= _STRICT_PROPERTIES
            and self._chars + sum(map(len, names)) <= _STRICT_CHARS * 0.9
        )

    def _keys_named(self, schema: Any, seen: set[str]) -> set[str]:
        """Return the keys that an object's schema speaks of, in its branches too."""
        if not isinstance(schema, dict):
            return set()
        parts = [*schema.get("anyOf", ()), *schema.get("oneOf", ()), *schema.get("allOf", ())]
        parts += [schema.get("then"), schema.get("else")]
        parts += schema.get("dependentSchemas", {}).values()
        if "$ref" in schema and reference_name(schema) not in seen:
            seen.add(reference_name(schema))
            parts.append(self._root["$defs"][reference_name(schema)])
        keys = {*schema.get("properties", ()), *schema.get("required", ())}
        return keys.union(*(self._keys_named(part, seen) for part in parts))

    def _object(self, schema: Schema, level: int) -> Schema:
        given, required = schema.get("properties", {}), schema.get("required", [])
        self._properties += len(given)
        self._chars += sum(map(len, given))
        properties = {n: self._convert(c, level) for n, c in given.items() if not _is_never(c)}
        optional = _or_null if self._for_openai else _without_null
        properties = {n: c if n in required else optional(c) for n, c in properties.items()}
        required = [name for name in properties if self._for_openai or name in required]
        closed = {"required": required, "additionalProperties": False}
        return {"type": "object", "properties": properties, **closed}

    def _union(self, branches: list[Any], level: int) -> Schema:
        options: list[Schema] = []
        for branch in branches:
            converted = {} if branch is False else self._convert(branch, level)
            options += converted["anyOf"] if converted.keys() == {"anyOf"} else [converted]
        options = [option for at, option in enumerate(options) if option not in ({}, *options[:at])]
        strings = [o.get("description", "") for o in options if "string" in schema_types(o)]
        if not all(_AS_TEXT in description for description in strings):
            # Beside a plain string, an array written as text would be taken for that string.
            options = [o for o in options if _ARRAY_AS_TEXT not in o.get("description", "")]
        return {"anyOf": options}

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
        # Anthropic allows no recursion, so a type is written out until it meets itself. From
        # there on, its objects and arrays travel as text.
        if self._expanding.count(name) > 1:
            return self._as_text(target | beside)
        self._expansions += 1
        if name in self._expanding or self._properties + self._expansions > _INLINED_MOST:
            level = _STRICT_LEVELS
        self._expanding.append(name)
        converted = self._convert(target | beside, level)
        self._expanding.pop()
        return converted

    def _as_text(self, schema: Schema) -> Schema:
        form = {k: v for k, v in schema.items() if k not in _ANNOTATIONS}
        kind = form.get("type") if form.get("type") in ("object", "array") else "value"
        sentence = f"A JSON {kind}{_AS_TEXT}"
        says_more = any(k != "type" and v is not True and v != {} for k, v in form.items())
        if says_more and self._form_chars < _ALL_FORMS_CHARS:
            fits = shorten(dump_json(form | self._definitions_for(form)), _FORM_CHARS)
            sentence += f" It must fit {fits}"
            self._form_chars += len(fits)
        notes = {k: v for k, v in schema.items() if k in _ANNOTATIONS and k != "default"}
        default = _sentence("default", schema["default"]) if "default" in schema else ""
        return _described(self._with_keywords({"type": "string"}, notes), [default, sentence])

    def _definitions_for(self, form: Schema) -> Schema:
        """Collect what a schema refers to, so that it can be read on its own."""
        found: dict[str, Schema] = {}
        waiting = [form]
        while waiting and len(found) < _FORM_DEFINITIONS:
            for name in [reference_name(s) for s in subschemas(waiting.pop(0)) if "$ref" in s]:
                if name not in found:
                    found[name] = self._root["$defs"][name]
                    waiting.append(found[name])
        return {"$defs": found} if found else {}

    def _can_spell(self, literals: Iterable[Any]) -> bool:
        """OpenAI refuses the whole request for a key or an enum value that JSON has to escape."""
        strings = [literal for literal in literals if isinstance(literal, str)]
        return not (self._for_openai and re.search(r'["\\\x00-\x1f]', "".join(strings)))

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
            elif keyword == "propertyNames" and "properties" in converted:
                # A closed object lists its keys.
                continue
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
_TYPED_KEYWORDS = frozenset(keyword for group in _KEYWORD_TYPES.values() for keyword in group)


def _only_type(schema: Schema, name: str) -> Schema:
    kind = "number" if name == "integer" else name
    narrowed = {key: schema[key] for key in _KEYWORD_TYPES.get(kind, ()) if key in schema}
    if "enum" in schema and name != "null":
        narrowed["enum"] = [value for value in schema["enum"] if json_type(value) == kind]
    return {"type": name, **narrowed}


def _is_never(schema: Schema | bool) -> bool:
    return schema.get("not") == {} if isinstance(schema, dict) else not schema


def _admits_null(schema: Schema) -> bool:
    return "null" in schema_types(schema) or any(map(_admits_null, schema.get("anyOf", ())))


def _without_null(schema: Schema) -> Schema:
    """In a strict call an optional null means omitted, so it is not offered as a value."""
    options = [_without_null(o) for o in schema.get("anyOf", ()) if o.get("type") != "null"]
    if not (options and _admits_null(schema)):
        return schema
    outer = {key: value for key, value in schema.items() if key != "anyOf"}
    if len(options) > 1:
        return {**outer, "anyOf": options}
    return _described(options[0] | outer, ([options[0].get("description", "")] if outer else []))


def _or_null(schema: Schema) -> Schema:
    types = schema_types(schema)
    if _admits_null(schema):
        # Its own description may well say that null clears it.
        return _described(schema, ["Here null only leaves it out."])
    if "anyOf" in schema:
        return {**schema, "anyOf": [*schema["anyOf"], {"type": "null"}]}
    if types and not {"object", "array"} & {*types}:
        values = {"enum": [*schema["enum"], None]} if "enum" in schema else {}
        return {**schema, "type": [*types, "null"], **values}
    inner = {key: value for key, value in schema.items() if key != "description"}
    outer = {key: value for key, value in schema.items() if key == "description"}
    return {"anyOf": [inner, {"type": "null"}], **outer}
