"""The parts of a multipart body that are files, and how a model gives them."""

import re
from collections.abc import Callable

from toolc.core.sources import Node
from toolc.ir import Schema
from toolc.openapi.expansion import writable
from toolc.openapi.keywords import Warn
from toolc.openapi.schemas import Schemas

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
        shapes += [shape] * (shape not in shapes)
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
