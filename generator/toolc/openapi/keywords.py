"""The keywords of one schema that hold no other schema, checked and put into one spelling.

A cleaned schema has `type` as a list without null, and `nullable` beside it.
"""

from collections.abc import Callable
from decimal import Decimal
from typing import Any

from toolc.diagnostics import Place
from toolc.ir import SERVER_DEFAULT, Schema
from toolc.loader import Node, Padded
from toolc.loader.yaml_scalars import plain_scalar
from toolc.openapi.prose import ARGUMENT_CHARS, plain_prose
from toolc.runtime.errors import ArgumentError
from toolc.runtime.scalars import brief, dump_json, is_number, read_number
from toolc.runtime.validation.arguments import check_value
from toolc.runtime.validation.constraints import INTEGER_FORMATS, comparable, json_type
from toolc.runtime.validation.patterns import matcher

Warn = Callable[[Place, str], None]

_TYPES = ("string", "integer", "number", "boolean", "array", "object")
_TYPE_HINTS = {
    **dict.fromkeys(("int", "long", "int32", "int64"), "integer"),
    **dict.fromkeys(("float", "double", "decimal"), "number"),
    **dict.fromkeys(("str", "text", "date", "datetime", "date-time", "uuid"), "string"),
    "bool": "boolean",
    "list": "array",
    "dict": "object",
    "map": "object",
    **{name: name for name in _TYPES},
}
BOUNDS = {
    "string": ("minLength", "maxLength"),
    "array": ("minItems", "maxItems"),
    "object": ("minProperties", "maxProperties"),
    "number": ("minimum", "maximum"),
}
_FORMATS_THAT_SAY_NOTHING = ("float", "double", "string", "text", "integer", "number")


def annotations(node: Node) -> Schema:
    """Read what may stand beside a `$ref` in any version."""
    raw, schema = node.value, dict[str, Any]()
    if description := plain_prose(node.text("description"), ARGUMENT_CHARS):
        schema["description"] = description
    if raw.get("nullable") is True or raw.get("x-nullable") is True:
        schema["nullable"] = True
    for flag in ("readOnly", "writeOnly", "deprecated"):
        if raw.get(flag) is True:
            schema[flag] = True
    if isinstance(raw.get("xml"), dict):
        schema["xml"] = raw["xml"]
    return schema


def own_keywords(node: Node, warn: Warn) -> Schema:
    schema = _types(node, warn)
    if node.text("format") == "int-or-string" or node.get("x-kubernetes-int-or-string") is True:
        schema["type"] = ["integer", "string"]
    else:
        _format(node, schema)
    schema |= annotations(node)
    _values(node, schema, warn)
    types = schema.get("type") or _TYPES
    for kind, (lowest, highest) in BOUNDS.items():
        if kind in types or (kind == "number" and "integer" in types):
            _bounds(node, schema, lowest, highest, warn)
    if "string" in types and "pattern" in node:
        _pattern(node["pattern"], schema, warn)
    if "array" in types and node.get("uniqueItems") is True:
        schema["uniqueItems"] = True
    if node.get("default") is not None:
        _default(node["default"], schema, warn)
    return schema


def _types(node: Node, warn: Warn) -> Schema:
    given, schema = node.value.get("type", []), dict[str, Any]()
    types = []
    for name in given if isinstance(given, list) else [given]:
        if name in (None, "null"):
            schema["nullable"] = True
        elif name == "file":
            types.append("string")
            schema["format"] = "binary"
        elif str(name).lower() in _TYPE_HINTS:
            types.append(_TYPE_HINTS[str(name).lower()])
        else:
            warn(node["type"], f"{brief(name)} is not a type, so any value is accepted")
            return {}
    if not types and not schema:
        if node.value.keys() & {"properties", "additionalProperties"}:
            types = ["object"]
        elif "items" in node or "prefixItems" in node:
            types = ["array"]
        else:
            return {}
    return {"type": list(dict.fromkeys(types)), **schema}


def _format(node: Node, schema: Schema) -> None:
    name, types = node.text("format"), schema.get("type", ())
    if "contentMediaType" in node and "contentEncoding" not in node and types in ((), ["string"]):
        is_file = not node.text("contentMediaType").endswith(("json", "xml"))
        name = name or ("binary" if is_file else "")
    name = name or {"base64": "byte", "binary": "binary"}.get(node.text("contentEncoding"), "")
    if name in INTEGER_FORMATS:
        # Google's documents mark numbers sent as text this way, which is worth telling.
        name = name if {"integer", "string"} & {*types} else ""
    elif types and "string" not in types and name != "unix-time":
        name = ""
    if name and name not in _FORMATS_THAT_SAY_NOTHING and len(name) <= 40:
        schema["format"] = name


def _values(node: Node, schema: Schema, warn: Warn) -> None:
    given = [node.value["const"]] if "const" in node else node.get("enum")
    if not isinstance(given, list) or not given:
        if given is not None:
            warn(node["enum"], "`enum` lists no values, so it is ignored")
        return
    types = schema.get("type", [])
    if None in given:
        schema["nullable"] = True
    members = [node["const"]] if "const" in node else node["enum"]
    values = [_as_written(member, types) for member in members if member.value is not None]
    if types == ["array"] and not any(isinstance(value, list) for value in values):
        return
    fitting = [value for value in values if not types or is_of(value, types)]
    if len(fitting) < len(values):
        warn(node["enum"], "these values are not of the schema's type, so those are ignored")
    if fitting:
        schema["enum"] = list({comparable(value): value for value in fitting}.values())
        kinds = ["integer" if type(value) is int else json_type(value) for value in fitting]
        schema.setdefault("type", list(dict.fromkeys(kinds)))
    elif not values:
        schema["type"] = []


def is_of(value: Any, types: list[str]) -> bool:
    return json_type(value) in types or ("integer" in types and type(value) is int)


def as_type(value: Any, types: list[str]) -> Any:
    """Read a value as its author meant it, such as `enum: [1, 2]` under `type: string`."""
    if isinstance(value, Padded):
        return value.number if types and "string" not in types else str(value)
    if not types or is_of(value, types) or isinstance(value, dict | list):
        return value
    if "string" in types:
        return dump_json(value)
    if "boolean" in types and str(value).lower() in ("true", "false"):
        return str(value).lower() == "true"
    number = read_number(value) if isinstance(value, str) else value
    if isinstance(number, Decimal) and number == int(number) and "integer" in types:
        return int(number)
    return value if number is None else number


def _as_written(node: Node, types: list[str]) -> Any:
    """Where text is meant, `1e3` and `True` are that text, and not `1000` and `true`."""
    value = as_type(node.value, types)
    is_plain_json = node.source.file.suffix == ".json" and isinstance(node.value, int)
    if isinstance(value, str) and not isinstance(node.value, str) and not is_plain_json:
        span = node.span
        text = span.text[span.start : span.end]
        return text if plain_scalar(text) == node.value else value
    return value


def _number(node: Node) -> Any:
    value = as_type(node.value, ["number"])
    return value if is_number(value) else None


def _bounds(node: Node, schema: Schema, lowest: str, highest: str, warn: Warn) -> None:
    raw = node.value
    found = {
        key: n for key in (lowest, highest) if key in raw and (n := _number(node[key])) is not None
    }
    for key in (lowest, highest):
        if raw.get(key) is not None and key not in found:
            warn(node[key], f"`{key}` is not a number, so it is ignored")
    if len(found) == 2 and found[lowest] > found[highest]:
        warn(node[lowest], f"`{lowest}` is above `{highest}`, so both are ignored")
        return
    if lowest != "minimum":
        schema |= {key: int(n) for key, n in found.items() if n > 0 or (n == 0 and key == highest)}
        return
    for key, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if raw.get(exclusive) is True and key in found:
            found[exclusive] = found.pop(key)
        elif exclusive in raw and (number := _number(node[exclusive])) is not None:
            found[exclusive] = number
    if "multipleOf" in raw and (_number(node["multipleOf"]) or 0) > 0:
        found["multipleOf"] = _number(node["multipleOf"])
    elif raw.get("multipleOf") is not None:
        warn(node["multipleOf"], "`multipleOf` is not a positive number, so it is ignored")
    schema |= found


def _pattern(node: Node, schema: Schema, warn: Warn) -> None:
    pattern = str(node.value or "")
    body, _, flags = pattern[1:].rpartition("/")
    if (
        pattern.startswith("/")
        and flags in ("", "g", "u")
        and (body[:1] == "^" or body[-1:] == "$")
    ):
        warn(node, "the pattern is written between slashes, which are ignored")
        pattern = body
    try:
        if pattern.startswith("/^"):
            raise ValueError("it is written with flags")
        matcher(pattern)
    except ValueError as error:
        warn(node, f"the pattern does not compile ({error}), so it is not enforced")
    else:
        schema |= {"pattern": pattern} if pattern else {}


def _default(node: Node, schema: Schema, warn: Warn) -> None:
    value = _as_written(node, schema.get("type", []))
    try:
        fits = not check_value(value, schema, coerce=False)[1]
    except ArgumentError:
        fits = False
    if not fits:
        warn(node, f"the default {brief(node.value)} does not fit its schema, so it is not shown")
        return
    if value != node.value and not isinstance(node.value, Padded):
        warn(
            node,
            f"the default {brief(node.value)} has the wrong type, and is read as {brief(value)}",
        )
    if len(dump_json(value)) <= 200:
        schema[SERVER_DEFAULT] = value
