"""The one module that calls datamodel-code-generator, which writes each field's type and bounds.

It is given allow-listed keywords only, because some others become imports in its output. Fields
repeat a great deal between tools, so each distinct one is written once, and remembered.
"""

import ast
import json
from collections.abc import Iterable
from decimal import Decimal
from typing import Any, Protocol

from toolc.core.code import Code, Group, Symbol, literal

# Stands for the field's nested model, whose name differs from tool to tool.
NESTED = "Nested"
_BATCH = 200
_TYPE_NAMES: dict[str, Code] = {
    **{name: name for name in ("bool", "dict", "int", "list", "str")},
    "Any": Symbol("Any"),
    "Literal": Symbol("Literal"),
    "float": Symbol("Decimal"),
}
_BOUND_NAMES = ("gt", "ge", "lt", "le", "min_length", "max_length")


class Cache(Protocol):
    def get(self, form: str, /) -> str | None: ...

    def update(self, fresh: dict[str, str], /) -> None: ...


class FieldTypes:
    """A form is the JSON text of a field's schema. `cache` keeps what was written for each."""

    def __init__(self, forms: Iterable[str], cache: Cache) -> None:
        self._general = {form: _without_choices(form) for form in dict.fromkeys(forms)}
        written = {general: cache.get(general) for general, _ in self._general.values()}
        missing = [form for form, text in written.items() if text is None]
        for start in range(0, len(missing), _BATCH):
            batch = missing[start : start + _BATCH]
            fresh = dict(zip(batch, _generate(batch), strict=True))
            cache.update(fresh)
            written |= fresh
        self._fields: dict[str, Any] = {
            form: ast.parse(text or "").body[0] for form, text in written.items()
        }

    def annotation(self, form: str, nested: list[str]) -> Code:
        general, choices = self._general[form]
        return _annotation(self._fields[general].annotation, nested, choices)

    def bounds(self, form: str) -> dict[str, Code]:
        keywords = getattr(self._fields[self._general[form][0]].value, "keywords", ())
        return {k.arg: _bound(ast.literal_eval(k.value)) for k in keywords if k.arg in _BOUND_NAMES}


def _without_choices(form: str) -> tuple[str, list[list[Any]]]:
    """Put a number in place of each enum's values, which are all that most forms differ in."""
    choices: list[list[Any]] = []

    def numbered(schema: dict[str, Any]) -> dict[str, Any]:
        if "enum" not in schema:
            return schema
        choices.append(schema["enum"])
        return {"type": "integer", "enum": [len(choices) - 1]}

    return json.dumps(json.loads(form, object_hook=numbered)), choices


def _generate(forms: list[str]) -> list[str]:
    from datamodel_code_generator import DataModelType, InputFileType, generate

    fields = {f"f{index}": json.loads(form) for index, form in enumerate(forms)}
    models: dict[str, Any] = {
        "Fields": {"type": "object", "properties": fields, "required": [*fields]}
    }
    for number in range(max(form.count(NESTED) for form in forms)):
        models[f"{NESTED}{number}"] = {"type": "object", "properties": {"x": {"type": "string"}}}
    options: dict[str, Any] = {
        "input_file_type": InputFileType.JsonSchema,
        "output_model_type": DataModelType.PydanticV2BaseModel,
        "target_python_version": "3.11",
        "enum_field_as_literal": "all",
        "field_constraints": True,
        "use_standard_collections": True,
        "use_union_operator": True,
        "skip_root_model": True,
        "allow_remote_refs": False,
        "formatters": [],
    }
    module = ast.parse(str(generate({"$defs": models}, **options)))
    [model] = [node for node in module.body if getattr(node, "name", "") == "Fields"]
    assert isinstance(model, ast.ClassDef)
    return [ast.unparse(node) for node in model.body if isinstance(node, ast.AnnAssign)]


def _annotation(node: ast.expr, nested: list[str], choices: list[list[Any]]) -> Code:
    def inner(part: ast.expr) -> Code:
        return _annotation(part, nested, choices)

    def subscripted(name: ast.expr, inside: tuple[Code, ...]) -> Code:
        return (inner(name), Group("[", inside, "]", "," if len(inside) > 1 else ""))

    match node:
        case ast.BinOp(op=ast.BitOr()):
            return (inner(node.left), " | ", inner(node.right))
        case ast.Subscript(ast.Name("Literal"), ast.Constant(int(number))):
            return subscripted(node.value, tuple(map(literal, choices[number])))
        case ast.Subscript():
            items = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
            return subscripted(node.value, tuple(map(inner, items)))
        case ast.Name(id=name) if name.startswith(NESTED) and name[len(NESTED) :].isdigit():
            return nested[int(name[len(NESTED) :])]
        case ast.Name(id=name):
            return _TYPE_NAMES.get(name, Symbol("Any"))
    return literal(ast.literal_eval(node))


def _bound(number: float) -> Code:
    return literal(int(number) if number == int(number) else Decimal(repr(number)))
