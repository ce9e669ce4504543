"""An operation's request body, as inputs."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from itertools import count
from typing import Any

from toolc.diagnostics import Problem
from toolc.ir import Schema
from toolc.loader import Node
from toolc.openapi.all_of import ANNOTATIONS, KEYWORD_GROUPS
from toolc.openapi.expansion import writable
from toolc.openapi.input_types import BodyKind, Input, Inputs, with_prose
from toolc.openapi.keywords import Warn
from toolc.openapi.schemas import Schemas
from toolc.openapi.versions import FORM, Body
from toolc.runtime.schemas import map_subschemas, subschemas
from toolc.runtime.validation.patterns import matcher

# The arguments themselves hold these.
_IN_THE_ARGUMENTS = ("type", "properties", "required", "additionalProperties", "patternProperties")
_IN_PLACE = ("not", "if", "then", "else", "allOf", "anyOf")


class _NotRestated(Exception):
    pass


class BodyRules:
    """`names` has the argument for each key that is exposed, and `fixed` the keys of `with`."""

    def __init__(self, found: Inputs, names: Mapping[Any, str], fixed: set[Any]) -> None:
        self._found = found
        self._names = names
        self._fixed = fixed
        self.rules: Schema = {}
        # The keywords that cannot be said of the arguments.
        self.left_out: list[str] = []
        body = found.body_schema
        if any(entry.key is None for entry in found.inputs) or not (names or fixed):
            return
        for keyword in body:
            group = next((keys for keys in KEYWORD_GROUPS if keyword in keys), (keyword,))
            if keyword == group[0] and not self._holds_already(keyword):
                try:
                    self.rules |= self._restated({key: body[key] for key in group if key in body})
                except _NotRestated:
                    self.left_out.append(keyword)

    def _holds_already(self, keyword: str) -> bool:
        body, found = self._found.body_schema, self._found
        keys = {*self._names, *self._fixed}
        if keyword == "minProperties":
            # A body without keys is not sent, unless it is required.
            has_one = bool(found.choices) or not found.body_required
            return bool(body[keyword] <= max(len(body.get("required", ())), has_one))
        if keyword == "maxProperties":
            is_open = any(entry.is_extra and entry.key in keys for entry in found.inputs)
            return bool(body[keyword] >= len(keys)) and not is_open
        if keyword == "anyOf" and found.multipart_keys:
            return True
        if keyword == "anyOf" and any(keys.issuperset(choice) for choice in found.choices):
            return all(b.keys() - ANNOTATIONS <= {"type", "required"} for b in body[keyword])
        return keyword in _IN_THE_ARGUMENTS or keyword in ANNOTATIONS or keyword == "format"

    def _restated(self, rule: Schema) -> Schema:
        if any("$ref" in part for part in subschemas(rule)):
            raise _NotRestated
        restated: Schema = {}
        for keyword, value in rule.items():
            if keyword in _IN_PLACE:
                restated |= map_subschemas({keyword: value}, self._restated)
            elif keyword == "required":
                restated[keyword] = self._needed(value)
            elif keyword == "properties":
                restated[keyword] = {self._name(key): child for key, child in value.items()}
            elif keyword == "dependentRequired":
                restated[keyword] = {self._name(k): self._needed(v) for k, v in value.items()}
            elif keyword == "dependentSchemas":
                restated[keyword] = {self._name(k): self._restated(v) for k, v in value.items()}
            elif keyword == "type" or keyword in ANNOTATIONS:
                restated[keyword] = value
            else:
                # It would judge the other arguments too.
                raise _NotRestated
        return restated

    def _needed(self, keys: list[str]) -> list[str]:
        return [self._name(key) for key in keys if key not in self._fixed]

    def _name(self, key: str) -> str:
        if key in self._names:
            return self._names[key]
        is_taken = any(
            entry.name == key and (entry.place, entry.key) != ("body", key)
            for entry in self._found.inputs
        )
        if is_taken or key in self._fixed:
            raise _NotRestated
        return key


_FILE_ADVICE = "The file's content: text, or a `data:` URL in base64. Not a path."
_MAYBE_FILE_ADVICE = "To send a file, give its content as a `data:` URL in base64. Not a path."
_BINARY_LABEL = re.compile(r"(image|audio|video|font)/|application/(octet-stream|pdf|g?zip)")
_TEXT: Schema = {"type": ["string"]}


def _forms(schema: Schema, schemas: Schemas) -> list[Schema]:
    schema = writable(schemas, schemas.resolve(schema))
    return [schema, *map(schemas.resolve, schema.get("anyOf", ()))]


def is_file(schema: Schema, label: str, schemas: Schemas) -> bool:
    """`label` is the content type that the document gives the part."""
    forms = _forms(schema, schemas)
    items = [item for form in forms if "items" in form for item in _forms(form["items"], schemas)]
    is_labelled = bool(label) and not re.search("json|xml|^text/plain", label)
    content = (items if "items" in forms[0] else forms)[0]
    is_bare_text = content.get("type") == ["string"] and "format" not in content
    return (
        any(form.get("format") == "binary" for form in [*forms, *items])
        or (is_labelled and "type" not in content)
        or (is_bare_text and bool(_BINARY_LABEL.match(label)))
    )


def holds_file(schema: Schema, schemas: Schemas) -> bool:
    """Tell whether a part is an object, or a list of them, with a file among its own fields."""
    forms = _forms(schema, schemas)
    forms += [item for form in forms if "items" in form for item in _forms(form["items"], schemas)]
    fields = [child for form in forms for child in form.get("properties", {}).values()]
    return any(is_file(child, "", schemas) for child in fields)


def _instead_of_file(schema: Schema, schemas: Schemas) -> list[Schema]:
    """Return the branches that a union offers beside its file, such as a URL or an id."""
    branches = _forms(schema, schemas)[1:]
    others = [branch for branch in branches if not is_file(branch, "", schemas)]
    return [form for form in others if "type" in form] if others != branches else []


def plain_text_pattern(schema: Schema, schemas: Schemas) -> str | None:
    """Match the texts that are no file's content, if the part need not be a file at all."""
    others = _instead_of_file(schema, schemas)
    formats = {form.get("format") for form in others if "string" in form["type"]}
    if formats - {"uri", "url"}:
        return "(?!data:)"
    return r"\w+://\S+$" if formats else "(?!)" if others else None


def as_file(schema: Schema, node: Node, schemas: Schemas, warn: Warn) -> Schema:
    others = _instead_of_file(schema, schemas)
    schema, *branches = _forms(schema, schemas)
    for part in (schema, schema.get("items", {})):
        for keyword in sorted(part.keys() & {"minLength", "maxLength", "pattern", "enum", "not"}):
            warn(node, f"a file may come as a `data:` URL, so its `{keyword}` is not enforced")
    shapes: list[Schema] = []
    for form in branches or [schema]:
        counts: Schema = {
            key: form[key] for key in ("minItems", "maxItems", "uniqueItems") if key in form
        }
        shape = {"type": ["array"], "items": _TEXT, **counts} if "items" in form else _TEXT
        shape = form if form in others and form["type"] != ["string"] else shape
        if shape not in shapes:
            shapes.append(shape)
    advice = _MAYBE_FILE_ADVICE if others else _FILE_ADVICE
    description = f"{schema.get('description', '')} {advice}".lstrip()
    return ({"anyOf": shapes} if shapes[1:] else shapes[0]) | {"description": description}


def with_files(
    schema: Schema, visit: Callable[[str | None, Schema], Schema], schemas: Schemas
) -> Schema:
    """Pass each field of an object, or of a union's branches, through `visit`.

    The key is None for a schema that stands for any other key.
    """

    def visited(form: Schema) -> Schema:
        form = dict(form)
        if "properties" in form:
            form["properties"] = {k: visit(k, child) for k, child in form["properties"].items()}
        if "patternProperties" in form:
            rules = form["patternProperties"].items()
            form["patternProperties"] = {pattern: visit(None, child) for pattern, child in rules}
        if isinstance(form.get("additionalProperties"), dict):
            form["additionalProperties"] = visit(None, form["additionalProperties"])
        return form

    schema, *branches = _forms(schema, schemas)
    return visited(schema) | ({"anyOf": [*map(visited, branches)]} if branches else {})


_JSON_PATCH: Schema = {
    "type": ["array"],
    "items": {
        "type": ["object"],
        "properties": {
            "op": {**_TEXT, "enum": ["add", "remove", "replace", "move", "copy", "test"]},
            "path": _TEXT,
            "from": _TEXT,
            "value": {},
        },
        "required": ["op", "path"],
    },
}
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


def _is_any_object(schema: Schema) -> bool:
    return schema.get("type") == ["object"] and schema.keys() - ANNOTATIONS == {"type"}


def _body_inputs(body: Body, schemas: Schemas, warn: Warn) -> Inputs:
    reference = schemas.clean(body.schema)
    if "json-patch" in body.content_type.lower() and _is_any_object(schemas.resolve(reference)):
        # Kubernetes describes every kind of patch as an object, and this kind is a list.
        reference = _JSON_PATCH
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
