"""The parts of a multipart body that are files, and how a model gives them."""

import re
from collections.abc import Callable

from toolc.core.sources import Node
from toolc.ir import Schema
from toolc.openapi.expansion import writable
from toolc.openapi.keywords import Warn
from toolc.openapi.schemas import Schemas

_FILE_ADVICE = "The file's content: text, or a `data:` URL in base64. Not a path."
_TEXT: Schema = {"type": ["string"]}


def _forms(schema: Schema, schemas: Schemas) -> list[Schema]:
    schema = writable(schemas, schemas.resolve(schema))
    return [schema, *map(schemas.resolve, schema.get("anyOf", ()))]


def is_file(schema: Schema, label: str, schemas: Schemas) -> bool:
    """`label` is the content type that the document gives the part."""
    forms = _forms(schema, schemas)
    items = [item for form in forms if "items" in form for item in _forms(form["items"], schemas)]
    is_labelled = bool(label) and not re.search("json|xml|^text/plain", label)
    return any(form.get("format") == "binary" for form in [*forms, *items]) or (
        is_labelled and "type" not in (items if "items" in forms[0] else forms)[0]
    )


def as_file(schema: Schema, node: Node, schemas: Schemas, warn: Warn) -> Schema:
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
        shapes += [shape] * (shape not in shapes)
    description = f"{schema.get('description', '')} {_FILE_ADVICE}".lstrip()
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
