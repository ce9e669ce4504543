"""The code that puts an operation's inputs into their styles, and into a body."""

import re
from collections.abc import Sequence
from typing import Any

from toolc.expressions import ANY, Value, present_fields
from toolc.ir import Schema
from toolc.openapi import Document, Input, Inputs
from toolc.printer import Code, Text, call, dict_of, literal

_XML_LEVELS = 6

Given = Sequence[tuple[Input, Value]]


def _kinds(entry: Input, document: Document) -> set[str]:
    """Return the JSON types that an input may have, and `record` for a list of objects."""
    resolve = document.schemas.resolve
    schema = resolve(entry.schema)
    forms = [resolve(branch) for branch in schema.get("anyOf", ())] or [schema]
    kinds = {kind for form in forms for kind in form.get("type", ("object", "array"))}
    items = [resolve(form.get("items", {})) for form in forms if "array" in form.get("type", ())]
    nested = any({"object", "array"} & {*item.get("type", ["object"])} for item in items)
    return kinds | ({"record"} if nested else set())


def styled(entry: Input, value: Value, document: Document) -> Code:
    style, kinds = entry.style, _kinds(entry, document)
    if style and style.within:
        value = Value(call("joined_within", value.code, literal(list(style.within))), value.shape)
        kinds = {"array"}
    if style is None or not style.name:
        # With no style, a form's field that is not plain text goes as JSON.
        if style and "json" in style.content_type:
            return call("json_text", value.code)
        return (
            call("Styled", value.code, Text("json"), explode="True")
            if kinds & {"object", "record"}
            else value.code
        )
    if style.content_type:
        return call("json_text", value.code) if "json" in style.content_type else value.code
    is_plain = not kinds & {"object", "array"}
    is_default = (style.name, style.explode) == ("simple", False) or (
        style.name == "form" and style.explode and not kinds & {"object", "record"}
    )
    if (is_plain or is_default) and not style.allow_reserved and style.name != "cookie":
        return value.code
    explode, reserved = ("True" if flag else None for flag in (style.explode, style.allow_reserved))
    return call("Styled", value.code, Text(style.name), explode=explode, allow_reserved=reserved)


def body_options(found: Inputs, given: Given, document: Document) -> dict[str, Code | None]:
    """Return the keywords of the run-time request that hold the body."""
    kind = found.body_kind
    if kind is None or not (given or found.body_required):
        return {}
    code = _body_code(kind, found, given, document)
    is_usual = found.content_type in ("application/json", "multipart/form-data") or (
        kind == "form" and not re.search(r'(?i)charset=(?!"?utf-?8)', found.content_type)
    )
    label: Code | None = None if is_usual else Text(found.content_type)
    if uploads := _uploads(found, given):
        return {
            kind: ("None if ", uploads, " else ", code),
            "multipart": (
                _body_code("multipart", found, given, document),
                " if ",
                uploads,
                " else None",
            ),
            "content_type": label
            and (Text("multipart/form-data"), " if ", uploads, " else ", label),
        }
    return {
        kind if kind in ("json", "form", "multipart") else "content": code,
        "content_type": label,
    }


def _uploads(found: Inputs, given: Given) -> Code | None:
    """Return the test of whether the body has to go as multipart."""
    if found.multipart_keys and given and given[0][0].key is None:
        return call("has_any_field", given[0][1].code, literal(list(found.multipart_keys)))
    values = {str(e.key): value.code for e, value in given if e.key in found.multipart_keys}
    return call("present", dict_of(values.items())) if values else None


def _body_code(kind: str, found: Inputs, given: Given, document: Document) -> Code:
    if given and given[0][0].key is None:
        entry, value = given[0]
        code = (
            value.sent_as or value.code if kind == "json" else _shaped(kind, entry, value, document)
        )
    else:
        named = [(entry, value) for entry, value in given if not entry.is_extra]
        fields = {
            str(e.key): _field(kind, e, value, document, Text(str(e.key))) for e, value in named
        }
        code = present_fields(fields)
        if not found.body_required and all(value.shape.nullable for _, value in named):
            code = call(
                "unless_empty", dict_of((k, v.sent_as or v.code) for k, v in fields.items())
            )
        for entry, value in (pair for pair in given if pair[0].is_extra):
            whole = document.schemas.resolve(found.body_reference)
            declared = [e.key for e in found.inputs if not e.is_extra]
            declared = [*dict.fromkeys([*declared, *whole.get("properties", ())])]
            extra = _shaped(kind, entry, value, document)
            code = call("with_extra_fields", code, extra, literal(declared))
    if kind == "xml":
        return call("write_xml", code, literal(_xml_shape(found.body_schema, document, 0)))
    if kind == "lines":
        return call(
            "json_lines", code, *([Text("\x1e")] if "json-seq" in found.content_type else [])
        )
    return call("file_bytes", code) if kind == "binary" else code


def _shaped(kind: str, entry: Input, value: Value, document: Document) -> Code:
    """Encode the fields of an object whose keys are known only once it is given."""
    item, rules = Value("value", ANY), dict[str | None, Code | None]()
    for field in entry.fields:
        code = _field(kind, field, item, document, "name").code
        rules[field.key] = None if code == item.code else ("lambda name, value: ", code)
    if not any(rules.values()):
        return value.code
    others = rules.pop(None, None)
    named = [(str(key), rule or "None") for key, rule in rules.items() if rule or others]
    return call("shaped_fields", value.code, dict_of(named), others=others)


def _field(kind: str, entry: Input, value: Value, document: Document, name: Code) -> Value:
    style = entry.style
    if kind not in ("form", "multipart"):
        return value
    content_type = style.content_type if style and "*" not in style.content_type else ""
    if kind == "multipart" and (entry.is_file or content_type):
        code = call(
            "Part",
            value.code,
            filename=name if entry.is_file else None,
            content_type=Text(content_type) if content_type else None,
            is_default="True" if entry.is_file else None,
            plain_text=Text(entry.plain_text) if entry.plain_text else None,
        )
    elif kind == "multipart" and not (style and style.name):
        return value
    else:
        code = styled(entry, value, document)
    return value if code is value.code else Value(code, value.shape)


def _xml_shape(schema: Schema, document: Document, level: int) -> dict[str, Any]:
    schema = document.schemas.resolve(schema)
    hints = schema.get("xml", {})
    shape: dict[str, Any] = {
        k: hints[k] for k in ("name", "prefix", "namespace") if isinstance(hints.get(k), str)
    }
    node_type = hints.get("nodeType")
    flags = {
        "attribute": hints.get("attribute") is True or node_type == "attribute",
        "wrapped": "items" in schema
        and (hints.get("wrapped") is True or node_type == "element" or not level),
        "text": node_type in ("text", "cdata"),
    }
    shape |= {name: True for name, is_set in flags.items() if is_set}
    if not level and "title" in schema:
        shape.setdefault("name", schema["title"])
    if level < _XML_LEVELS:
        children = {
            n: _xml_shape(c, document, level + 1) for n, c in schema.get("properties", {}).items()
        }
        inside = {"properties": {name: child for name, child in children.items() if child}}
        inside["items"] = (
            _xml_shape(schema["items"], document, level + 1) if "items" in schema else {}
        )
        shape |= {key: value for key, value in inside.items() if value}
    return shape
