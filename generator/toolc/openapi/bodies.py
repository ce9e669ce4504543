"""An operation's body, as inputs."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from itertools import count

from toolc.core.diagnostics import Problem
from toolc.ir import Schema
from toolc.openapi.expansion import writable
from toolc.openapi.file_parts import as_file, holds_file, is_file, plain_text_pattern, with_files
from toolc.openapi.input_types import BodyKind, Input, Inputs, with_prose
from toolc.openapi.keywords import Warn
from toolc.openapi.schemas import Schemas
from toolc.openapi.versions import FORM, Body
from toolc.runtime.validation.patterns import matcher

_EXTRA_FIELDS = "extra_fields"
_EXTRA_ADVICE = "Further fields of the body, under names of your choice."


def body_inputs(body: Body, schemas: Schemas, warn: Warn) -> Inputs:
    usual = _body_inputs(body, schemas, warn)
    if body.as_multipart:
        # A fault in the other form is no reason to lose this one.
        with suppress(Problem):
            return _with_upload(usual, _body_inputs(body.as_multipart, schemas, warn), schemas)
    return usual


def _body_kind(content_type: str, schema: Schema) -> BodyKind:
    name = content_type.lower().partition(";")[0].strip()
    is_binary = schema.get("format") == "binary"
    is_text = schema.get("type") == ["string"]
    if re.search(r"[/+]json$", name) or (name in ("*/*", "application/*") and not is_binary):
        return "json"
    if re.search(r"[/-](ndjson|jsonl|jsonlines|json-seq)$", name) and "items" in schema:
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
    whole = Inputs([], kind, content_type, body.required, schema, body.schema, reference)
    if kind in ("text", "binary"):
        is_scalar = schema.get("type") in (["string"], ["integer"], ["number"], ["boolean"])
        text = schema if is_scalar else {"type": ["string"]}
        if kind == "binary" and ("properties" in schema or "items" in schema):
            # Structured data under an unusual label, such as `application/x-amz-json-1.1`.
            whole = replace(whole, body_kind="json") if "json" in content_type else whole
        if whole.body_kind != "json":
            text = with_prose(text, body.node)
            text = as_file(text, body.schema, schemas, warn) if kind == "binary" else text
            return replace(
                whole, inputs=[Input("body", None, "body", text, body.required, body.node)]
            )
    choices = [branch.get("required") for branch in schema.get("anyOf", ())]
    is_closed = schema.get("type") == ["object"] and schema.get("additionalProperties") is False
    is_closed &= "patternProperties" not in schema
    if not ("properties" in schema or is_closed) or not all(choices):
        entry = Input("body", None, "body", reference, body.required, body.node)
        entry = _as_form(entry, kind, body, schemas, warn)
        described = with_prose(entry.schema, body.node) | {"readOnly": False}
        return replace(whole, inputs=[replace(entry, schema=described)])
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
        takes_file = kind == "multipart" and is_file(child, label, schemas)
        node = body.schema["properties"][key] if key in body.schema["properties"] else body.node
        if kind == "multipart" and not takes_file and holds_file(child, schemas):
            warn(node, f"a file inside the part `{key}` goes as text, and not as a part of its own")
        plain = plain_text_pattern(child, schemas) if takes_file else None
        child = as_file(child, node, schemas, warn) if takes_file else child
        needed, style = body.required and key in required, body.styles.get(key)
        inputs.append(
            Input(key, key, "body", child, needed, node, style, takes_file, plain_text=plain)
        )
    if kind != "xml" and (others or "patternProperties" in schema):
        rules_of_keys = ("additionalProperties", "patternProperties")
        extra = {keyword: schema[keyword] for keyword in rules_of_keys if keyword in schema}
        key = next(name for n in count() if (name := _EXTRA_FIELDS + "_" * n) not in properties)
        entry = Input(key, key, "body", {"type": ["object"], **extra}, False, body.node)
        entry = _as_form(entry, kind, body, schemas, warn)
        described = entry.schema | {"description": _EXTRA_ADVICE}
        inputs.append(replace(entry, schema=described, is_extra=True))
    if not choices and not required and schema.get("minProperties"):
        choices = [[entry.key] for entry in inputs]
    return replace(
        whole,
        inputs=inputs,
        required_together=() if body.required else tuple(k for k in required if k in properties),
        choices=tuple(map(tuple, choices)) if body.required else (),
    )


def _as_form(entry: Input, kind: BodyKind, body: Body, schemas: Schemas, warn: Warn) -> Input:
    """Find the fields of a union or a map, and have its files given as any file is."""
    if kind not in ("form", "multipart"):
        return entry
    fields: dict[str | None, Input] = {}

    def visit(key: str | None, child: Schema) -> Schema:
        style = body.styles.get(key) if key else None
        label = style.content_type if style else ""
        takes_file = kind == "multipart" and is_file(child, label, schemas)
        if takes_file or key not in fields:
            found = Input(key or "", key, "body", child, False, body.node, style, takes_file)
            fields[key] = replace(found, plain_text=plain_text_pattern(child, schemas))
        return as_file(child, body.schema, schemas, warn) if takes_file else child

    schema = with_files(entry.schema, visit, schemas)
    has_files = any(found.is_file for found in fields.values())
    for key, style in body.styles.items():
        fields.setdefault(key, Input(key, key, "body", {}, False, body.node, style))
    return replace(entry, schema=schema if has_files else entry.schema, fields=(*fields.values(),))


def _with_upload(usual: Inputs, upload: Inputs, schemas: Schemas) -> Inputs:
    """Join a body's usual form with the multipart one, if only that can carry its files."""
    own, theirs = ({entry.key: entry for entry in found.inputs} for found in (usual, upload))
    parts = [part for entry in upload.inputs for part in (entry, *entry.fields)]
    files = [
        part.key
        for part in parts
        if part.is_file
        and not (part.key in own and schemas.resolve(own[part.key].schema).get("format") == "byte")
    ]
    if not files or usual.body_kind not in ("json", "form"):
        return usual
    if None in own or None in theirs or None in files:
        if None in own and None in theirs and None not in files:
            return replace(usual, inputs=upload.inputs, multipart_keys=tuple(map(str, files)))
        # A list, say, cannot be told as a form, so the spec must choose with `body_type`.
        return usual if usual.body_schema.get("type") == ["array"] else upload
    added = {k: e for k, e in theirs.items() if k in files or not (k in own or e.is_extra)}
    for key in added.keys() & own.keys():
        # Null removes the file, which only JSON can say.
        if usual.body_kind == "json" and schemas.resolve(own[key].schema).get("nullable"):
            added[key] = replace(added[key], schema=added[key].schema | {"nullable": True})
    needs = [[str(k) for k, entry in form.items() if entry.required] for form in (own, theirs)]
    choices = [
        tuple(dict.fromkeys([*needed, *choice]))
        for needed, form in zip(needs, (usual, upload), strict=True)
        for choice in form.choices or [()]
    ]
    always = set(choices[0]).intersection(*choices)
    rest = dict.fromkeys(tuple(key for key in keys if key not in always) for keys in choices)
    styles = {key: entry.style for key, entry in theirs.items()}
    inputs = [
        replace(entry, required=key in always, style=entry.style or styles.get(key))
        for key, entry in (own | added).items()
    ]
    together = tuple(key for key in usual.required_together if key in upload.required_together)
    return replace(
        usual,
        inputs=inputs,
        required_together=together,
        choices=tuple(rest) if all(rest) else (),
        multipart_keys=tuple(map(str, added)),
    )
