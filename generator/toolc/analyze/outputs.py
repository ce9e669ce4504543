"""The JSON Schema of a tool's `data`. It promises only what no reply can make untrue."""

from toolc.expressions import Shape
from toolc.ir import Schema

_TYPES = {
    "text": "string",
    "list": "array",
    "record": "object",
    "file": "object",
    "integer": "number",
}
_MAX_DEPTH = 6


def output_schema(shape: Shape, depth: int = 0) -> Schema:
    if not shape.trusted or shape.kind == "any" or depth == _MAX_DEPTH:
        return {}
    kind = _TYPES.get(shape.kind, shape.kind)
    schema: Schema = {"type": [kind, "null"] if shape.nullable and kind != "null" else kind}
    if shape.kind == "list" and (items := output_schema(shape.item, depth + 1)):
        schema["items"] = items
    if shape.fields:
        fields = {name: field() for name, field in shape.fields.items()}
        schema["properties"] = {name: output_schema(f, depth + 1) for name, f in fields.items()}
    return schema
