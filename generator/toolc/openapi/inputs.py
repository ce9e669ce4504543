"""What an operation takes, as the arguments of a tool."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Literal

from toolc.core.sources import Node
from toolc.ir import Schema
from toolc.openapi.expansion import writable
from toolc.openapi.keywords import Warn
from toolc.openapi.operations import MAX_NAME, Operation
from toolc.openapi.prose import ARGUMENT_CHARS, plain_prose
from toolc.openapi.schemas import Schemas
from toolc.openapi.versions import FORM, Body, Parameter, Style
from toolc.runtime.data.patterns import matcher

BodyKind = Literal["json", "lines", "form", "multipart", "xml", "text", "binary"]

HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_PLACES = ("path", "query", "querystring", "header", "cookie", "body")
# The client sets these itself.
_OWN_HEADERS = (
    "accept",
    "accept-encoding",
    "content-type",
    "content-length",
    "host",
    "authorization",
)
_SIGN_WORDS = {
    "<=": "lte",
    ">=": "gte",
    "!=": "ne",
    "<": "lt",
    ">": "gt",
    "[]": "list",
    "$": "dollar",
    "@": "at",
    "!": "not",
    "~": "like",
    "+": "plus",
    "*": "star",
}
_FILE_ADVICE = "The file's content: text, or a `data:` URL in base64. Not a path."


@dataclass(frozen=True)
class Input:
    # As the model writes it, and as it goes on the wire. The whole body has no key.
    name: str
    key: str | None
    place: str
    schema: Schema
    required: bool
    node: Node
    style: Style | None = None
    is_file: bool = False


@dataclass(frozen=True)
class Inputs:
    inputs: list[Input]
    body_kind: BodyKind | None = None
    content_type: str = ""
    body_required: bool = False
    body_schema: Schema = field(default_factory=dict)
    body_node: Node | None = None
    # Of an optional body: the keys that are required once any is given.
    required_together: tuple[str, ...] = ()
    # Sets of keys, one of which must be given.
    choices: tuple[tuple[str, ...], ...] = ()


def find_inputs(
    operation: Operation,
    parameters: list[Parameter],
    body: Body | None,
    schemas: Schemas,
    warn: Warn,
) -> Inputs:
    in_path = dict.fromkeys(re.findall(r"\{([^{}]+)\}", operation.path.partition("#")[0]))
    # A path may be written with its query, whose placeholders are then ordinary parameters.
    in_query = [
        p.name
        for p in parameters
        if p.place == "query" and f"{p.name}={{{p.name}}}" in operation.path
    ]
    in_path = {name: None for name in in_path if name not in in_query}
    inputs = []
    for parameter in parameters:
        if parameter.place == "path" and parameter.name not in in_path:
            warn(
                parameter.node,
                f"the path has no `{{{parameter.name}}}`, so the parameter is ignored",
            )
        elif parameter.place == "header" and not HEADER_NAME.fullmatch(parameter.name):
            warn(parameter.node, f"`{parameter.name}` cannot be a header's name, so it is ignored")
        elif parameter.place != "header" or parameter.name.lower() not in _OWN_HEADERS:
            inputs.append(_parameter_input(parameter, schemas))
    for name in in_path:
        if not any(found.place == "path" and found.key == name for found in inputs):
            warn(
                operation.node, f"the path's `{{{name}}}` is not declared, so it is taken for text"
            )
            style = Style("simple", explode=False)
            inputs.append(
                Input(name, name, "path", {"type": ["string"]}, True, operation.node, style)
            )
    found = _body_inputs(body, schemas, warn) if body else Inputs([])
    ordered = sorted([*inputs, *found.inputs], key=lambda entry: _PLACES.index(entry.place))
    return replace(found, inputs=_named(ordered))


def _described(schema: Schema, node: Node) -> Schema:
    description = plain_prose(node.text("description"), ARGUMENT_CHARS)
    return schema | ({"description": description} if description else {})


def _parameter_input(parameter: Parameter, schemas: Schemas) -> Input:
    schema = schemas.clean(parameter.schema)
    resolved = writable(schemas, schemas.resolve(schema))
    # Outside a body there is no way to send null, so it always means that the input is left out.
    if resolved.get("nullable") or schema.get("nullable"):
        schema = {**resolved, "nullable": False}
        if "anyOf" in schema:
            schema["anyOf"] = [schemas.resolve(b) | {"nullable": False} for b in schema["anyOf"]]
    schema = _described(schema, parameter.node) | {"readOnly": False}
    if parameter.node.get("deprecated") is True:
        schema["deprecated"] = True
    name, node = parameter.name, parameter.node
    return Input(name, name, parameter.place, schema, parameter.required, node, parameter.style)


def _body_kind(content_type: str, schema: Schema) -> BodyKind:
    name = content_type.lower().partition(";")[0].strip()
    is_file = schema.get("format") == "binary"
    is_text = schema.get("type") == ["string"]
    if re.search(r"[/+]json$", name) or (name in ("*/*", "application/*") and not is_file):
        return "json"
    if re.search(r"[/-](ndjson|jsonl|jsonlines)$", name) and "items" in schema:
        return "lines"
    if name == FORM and not is_text:
        return "form"
    if name.startswith("multipart/") and not is_text:
        return "multipart"
    if name.endswith("xml") and ("properties" in schema or "items" in schema):
        return "xml"
    return "text" if name.startswith("text/") or name.endswith(("xml", FORM)) else "binary"


def _body_inputs(body: Body, schemas: Schemas, warn: Warn) -> Inputs:
    reference = schemas.clean(body.schema)
    schema = writable(schemas, schemas.resolve(reference))
    kind = _body_kind(body.content_type, schema)
    content_type = body.content_type
    if "*" in content_type or not re.fullmatch(r"[!-~]+/[ -~]+", content_type):
        content_type = "application/json" if kind == "json" else "application/octet-stream"
    whole = Inputs([], kind, content_type, body.required, schema, body.schema)
    if kind in ("text", "binary"):
        is_scalar = schema.get("type") in (["string"], ["integer"], ["number"], ["boolean"])
        text = schema if is_scalar else {"type": ["string"]}
        if kind == "binary" and ("properties" in schema or "items" in schema):
            # Structured data under an unusual label, such as `application/x-amz-json-1.1`.
            whole = replace(whole, body_kind="json") if "json" in content_type else whole
        if whole.body_kind != "json":
            text = _described(text, body.node)
            text = _as_file(text, body.schema, warn) if kind == "binary" else text
            return replace(
                whole, inputs=[Input("body", None, "body", text, body.required, body.node)]
            )
    choices = [branch.get("required") for branch in schema.get("anyOf", ())]
    is_closed = schema.get("type") == ["object"] and schema.get("additionalProperties") is False
    is_closed &= "patternProperties" not in schema
    if not ("properties" in schema or is_closed) or not all(choices):
        described = _described(reference, body.node) | {"readOnly": False}
        return replace(
            whole, inputs=[Input("body", None, "body", described, body.required, body.node)]
        )
    required = schema.get("required", [])
    properties = dict(schema.get("properties", {}))
    others = schema.get("additionalProperties")
    if not is_closed:
        properties |= {name: {} for name in required if name not in properties}
    inputs = []
    for key, child in properties.items():
        rules = [r for p, r in schema.get("patternProperties", {}).items() if matcher(p)(key)]
        if not rules and key not in schema.get("properties", ()) and isinstance(others, dict):
            rules = [others]
        child = reduce(schemas.combine, rules, child)
        if child.get("not") == {} and key not in required:
            continue
        label = body.styles[key].content_type if key in body.styles else ""
        is_file = kind == "multipart" and _is_file(schemas.resolve(child), label, schemas)
        node = body.schema["properties"][key] if key in body.schema["properties"] else body.node
        child = _as_file(schemas.resolve(child), node, warn) if is_file else child
        needed = body.required and key in required
        inputs.append(Input(key, key, "body", child, needed, node, body.styles.get(key), is_file))
    if not choices and not required and schema.get("minProperties"):
        choices = [[key] for key in properties]
    return replace(
        whole,
        inputs=inputs,
        required_together=() if body.required else tuple(k for k in required if k in properties),
        choices=tuple(map(tuple, choices)) if body.required else (),
    )


def _is_file(schema: Schema, label: str, schemas: Schemas) -> bool:
    item = schemas.resolve(schema.get("items", schema))
    is_labelled = bool(label) and not re.search("json|xml|^text/plain", label)
    forms = [item, *map(schemas.resolve, item.get("anyOf", ()))]
    return any(form.get("format") == "binary" for form in forms) or (
        is_labelled and "type" not in item
    )


def _as_file(schema: Schema, node: Node, warn: Warn) -> Schema:
    for part in (schema, schema.get("items", {})):
        for keyword in sorted(part.keys() & {"minLength", "maxLength", "pattern", "enum", "not"}):
            warn(node, f"a file may come as a `data:` URL, so its `{keyword}` is not enforced")
    kept = ("minItems", "maxItems", "uniqueItems")
    counts: Schema = {key: schema[key] for key in kept if key in schema}
    shape: Schema = (
        {"type": ["array"], "items": {"type": ["string"]}, **counts}
        if "items" in schema
        else {"type": ["string"]}
    )
    return shape | {"description": f"{schema.get('description', '')} {_FILE_ADVICE}".lstrip()}


def _portable(name: str, spell_signs: bool = False) -> str:
    if re.fullmatch(rf"[A-Za-z0-9_.-]{{1,{MAX_NAME}}}", name):
        return name
    for sign, word in _SIGN_WORDS.items() if spell_signs else ():
        name = name.replace(sign, f" {word} ")
    cleaned = re.sub(r"[^A-Za-z0-9_.-]+", "_", name).strip("_")
    if not cleaned:
        # A name in another script is spelt by its letters' Unicode names, to stay recognisable.
        cleaned = "".join(unicodedata.name(char, "x").split()[-1][:1] for char in name).lower()
        cleaned = re.sub(r"[^a-z0-9]+", "", cleaned)
    return (cleaned or "value")[-MAX_NAME:]


def _named(inputs: list[Input]) -> list[Input]:
    spellings = Counter(_portable(name) for name in {entry.name for entry in inputs})
    wanted = [_portable(entry.name, spellings[_portable(entry.name)] > 1) for entry in inputs]
    # A name that needs no change is never taken away by one that does.
    owners: dict[str, int] = {}
    for index in sorted(range(len(inputs)), key=lambda i: wanted[i] != inputs[i].name):
        owners.setdefault(wanted[index], index)
    named = []
    for index, (entry, name) in enumerate(zip(inputs, wanted, strict=True)):
        if owners[name] != index:
            same_place = inputs[owners[name]].place == entry.place
            base = name if same_place else f"{entry.place}_{name}"[:MAX_NAME]
            name, number = base, 1
            while name in owners:
                number += 1
                name = f"{base[: MAX_NAME - 4]}_{number}"
            owners[name] = index
        named.append(replace(entry, name=name))
    return named
