"""What is known about a value before the tool runs."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cache, partial
from typing import Any, Literal

from toolc.ir import Schema
from toolc.runtime.schemas import schema_types

Kind = Literal["any", "null", "boolean", "integer", "number", "text", "list", "record", "file"]
# Schemas can be recursive and very large, so inner shapes are worked out on demand.
Lazy = Callable[[], "Shape"]

_KINDS: dict[str, Kind] = {
    "string": "text",
    "array": "list",
    "object": "record",
    "integer": "integer",
    "number": "number",
    "boolean": "boolean",
    "file": "file",
}
_WORDS = {
    "null": "null",
    "boolean": "true or false",
    "integer": "a number",
    "number": "a number",
    "text": "text",
    "list": "a list",
    "record": "an object",
    "file": "a file",
}


@dataclass(frozen=True)
class Shape:
    kind: Kind
    nullable: bool = False
    # False for what a server sends, which may be anything whatever its schema says.
    trusted: bool = True
    # A list's items, or the values of a record under keys beyond `fields`.
    inner: Lazy | None = None
    fields: Mapping[str, Lazy] = field(default_factory=dict)
    # True when a field beyond `fields` is a mistake.
    closed: bool = False
    values: tuple[Any, ...] | None = None
    # The fields that its schema requires. None if the schema does not say which those are.
    required: frozenset[str] | None = None
    # Whether its schema allows null, where `nullable` also covers a value that may be absent.
    admits_null: bool = False
    # True for an item of a list whose None stands for an omitted argument.
    is_omittable: bool = False
    # True for text that may be a filled template, whose values are not yet escaped.
    is_composed: bool = False

    @property
    def item(self) -> "Shape":
        return self.inner() if self.inner else ANY

    @property
    def words(self) -> str:
        return _WORDS.get(self.kind, "a value")

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("integer", "number")

    @property
    def has_files(self) -> bool:
        """Whether it is known to be a file, or a list of them."""
        return (self.item if self.kind == "list" and self.trusted else self).kind == "file"

    def surely(self, *kinds: Kind) -> bool:
        return self.kind in kinds and self.trusted and not self.nullable

    def or_null(self) -> "Shape":
        return replace(self, nullable=True)


ANY = Shape("any", nullable=True, trusted=False)
NULL = Shape("null", nullable=True, admits_null=True)
BOOLEAN, INTEGER, NUMBER, TEXT = Shape("boolean"), Shape("integer"), Shape("number"), Shape("text")
COMPOSED = Shape("text", is_composed=True)
_FILE_FIELDS = {"name": lambda: TEXT, "content_type": lambda: TEXT, "size": lambda: INTEGER}
FILE = Shape("file", fields=_FILE_FIELDS, closed=True)


def list_shape(item: Shape) -> Shape:
    return Shape("list", inner=lambda: item)


def record_shape(fields: Mapping[str, Shape]) -> Shape:
    return Shape("record", fields={k: partial(either, [v]) for k, v in fields.items()}, closed=True)


def either(given: Iterable[Shape]) -> Shape:
    """Return the shape of a value that has any one of these."""
    given = list(given)
    shapes = [shape for shape in given if shape.kind != "null"]
    flags: dict[str, Any] = {
        name: any(getattr(shape, name) for shape in given)
        for name in ("nullable", "admits_null", "is_omittable", "is_composed")
    }
    if len(shapes) <= 1:
        return replace(shapes[0], **flags) if shapes else NULL if given else ANY
    kinds = {shape.kind for shape in shapes}
    if len(kinds) > 1 and kinds != {"integer", "number"}:
        return replace(ANY, **flags).or_null()
    required = [shape.required for shape in shapes if shape.required is not None]
    names = dict.fromkeys(name for shape in shapes for name in shape.fields)
    inners = [shape for shape in shapes if shape.inner]
    values = [shape.values for shape in shapes]
    return Shape(
        kind="number" if len(kinds) > 1 else kinds.pop(),
        **flags,
        required=frozenset.intersection(*required) if len(required) == len(shapes) else None,
        trusted=all(shape.trusted for shape in shapes),
        inner=cache(lambda: either(shape.item for shape in shapes)) if inners else None,
        fields={name: cache(partial(_field_of_either, shapes, name)) for name in names},
        closed=all(shape.closed for shape in shapes),
        values=None if None in values else tuple(v for some in values for v in some or ()),
    )


def _field_of_either(shapes: list[Shape], name: str) -> Shape:
    return either(
        shape.fields[name]() if name in shape.fields else NULL if shape.closed else ANY
        for shape in shapes
    )


def shape_of_value(value: Any) -> Shape:
    if isinstance(value, dict):
        fields = {key: partial(shape_of_value, item) for key, item in value.items()}
        return Shape("record", fields=fields, closed=True)
    if isinstance(value, list):
        return Shape("list", inner=cache(lambda: either(map(shape_of_value, value))))
    if isinstance(value, bool):
        return BOOLEAN
    if isinstance(value, int | Decimal):
        return INTEGER if isinstance(value, int) else NUMBER
    return NULL if value is None else TEXT


def shape_of_schema(schema: Any, resolve: Callable[[Schema], Schema], trusted: bool) -> Shape:
    """`resolve` follows a schema's reference, if it has one."""
    if not isinstance(schema, dict):
        return ANY
    schema = resolve(schema)
    types = schema_types(schema)
    nullable = not trusted or "null" in types
    branches = schema.get("anyOf") or schema.get("oneOf")
    if branches and "properties" not in schema:
        # The model's types do not follow a union closely, so its value is checked as it is used.
        return either(shape_of_schema(branch, resolve, False) for branch in branches)
    kinds = [_KINDS[name] for name in types if name != "null"]
    if len(kinds) != 1:
        return NULL if types == ["null"] else ANY

    if kinds == ["file"]:
        return replace(FILE, nullable=nullable)

    def inner(child: Any, optional: bool = False) -> Shape:
        shape = shape_of_schema(child, resolve, trusted)
        has_default = isinstance(child, dict) and child.get("default") is not None
        return shape.or_null() if optional and not has_default else shape

    required, others = schema.get("required", ()), schema.get("additionalProperties")
    properties = schema.get("properties", {})
    is_open = others not in (None, False) or schema.keys() & {"patternProperties", "allOf"}
    others = None if "patternProperties" in schema else others
    items = None if "prefixItems" in schema else schema.get("items")
    return Shape(
        kinds[0],
        nullable,
        trusted,
        inner=partial(inner, items if kinds == ["list"] else others),
        fields={k: partial(inner, child, k not in required) for k, child in properties.items()},
        closed=bool(properties) and not is_open,
        values=tuple(schema["enum"]) if trusted and "enum" in schema else None,
        required=frozenset(required) if "required" in schema else None,
        admits_null="null" in types or schema.get("nullable") is True,
    )
