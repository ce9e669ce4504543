"""A tool's argument models, which datamodel-code-generator writes.

The library gets a schema of allow-listed keywords, because some others become imports in its
output. Its classes are printed again by our printer, so that they are escaped and laid out like the
rest of the file.
"""

import ast
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from toolc.codegen.model_schemas import REST, Field, Model, ModelSchemas, ModelSpec
from toolc.ir import Schema
from toolc.printer import (
    Code,
    Group,
    Source,
    Symbol,
    Text,
    call,
    dict_of,
    flat,
    list_of,
    literal,
    symbols,
)
from toolc.runtime.scalars import is_number
from toolc.runtime.validation.constraints import json_type

__all__ = ["ModelSpec", "write_models"]

# The library slows down with the size of a document.
_TOOLS_AT_ONCE = 50
_NAMES: dict[str, Code] = {
    **{name: name for name in ("bool", "dict", "int", "list", "str")},
    **{name: Symbol(name) for name in ("Annotated", "Any", "Literal")},
    "float": Symbol("Decimal"),
}


def write_models(specs: Sequence[ModelSpec]) -> list[Source]:
    sources = []
    for start in range(0, len(specs), _TOOLS_AT_ONCE):
        batch = specs[start : start + _TOOLS_AT_ONCE]
        tools = [ModelSchemas(spec, prefix=f"Tool{n}Model") for n, spec in enumerate(batch)]
        written = _generate({m.key: m.schema for tool in tools for m in tool.models})
        sources += [_Printer(tool, written).source() for tool in tools]
    return sources


def _generate(schemas: dict[str, Schema]) -> dict[str, ast.stmt]:
    """Return each class and type alias that the library writes, by its name."""
    from datamodel_code_generator import DataModelType, InputFileType, generate

    options: dict[str, Any] = {
        "input_file_type": InputFileType.JsonSchema,
        "output_model_type": DataModelType.PydanticV2BaseModel,
        "target_python_version": "3.11",
        "enum_field_as_literal": "all",
        "field_constraints": True,
        "field_extra_keys": {REST},
        "use_standard_collections": True,
        "use_union_operator": True,
        "skip_root_model": True,
        "allow_remote_refs": False,
        "formatters": [],
    }
    statements: dict[str, ast.stmt] = {}
    for statement in ast.parse(str(generate({"$defs": schemas}, **options))).body:
        match statement:
            case ast.ClassDef(name) | ast.Assign([ast.Name(name)]):
                statements[name] = statement
    return statements


def _fields(model: ast.stmt) -> list[ast.AnnAssign]:
    return [line for line in getattr(model, "body", ()) if isinstance(line, ast.AnnAssign)]


class _Printer:
    """Prints the models of one tool."""

    def __init__(self, tool: ModelSchemas, written: dict[str, ast.stmt]) -> None:
        self._tool = tool
        self._written = written
        self._models = {model.key: model for model in tool.models}
        # The models that can be made as soon as they are defined.
        self._ready: set[str] = set()
        self._mentioned: set[str] = set()

    def source(self) -> Source:
        source, defined, has_forward = Source(), set[str](), False
        for model in self._tool.models:
            source.blank(2)
            is_ready = True
            with source.block(f"class {model.name}(", Symbol(model.base), ")"):
                lines = _fields(self._written[model.key]) if model.fields else []
                for field, line in zip(model.fields, lines, strict=True):
                    self._mentioned = set()
                    annotation, default = self._field(field, line)
                    is_ready &= self._mentioned <= self._ready
                    if not self._mentioned <= defined:
                        has_forward = True
                        source.symbols.update(symbols(annotation))
                        annotation = Text(flat(annotation, "'"))
                    source.add(f"{field.attribute}: ", annotation, *default)
                if not model.fields:
                    source.add("pass")
            defined.add(model.key)
            if is_ready:
                self._ready.add(model.key)
        if has_forward:
            source.blank(2)
            for model in self._tool.models:
                source.add(f"{model.name}.model_rebuild()")
        return source

    def _field(self, field: Field, line: ast.AnnAssign) -> tuple[Code, list[Code]]:
        """Return a field's annotation, and what follows that on its line."""
        options, rest = self._options(line.value)
        annotation = _annotated(self._type(line.annotation), rest)
        default: Code | None = None if field.required else "None"
        if "default" in field.schema and not field.required:
            # The library would take a decimal through a float.
            typed = self._default(field.schema["default"], field.form)
            default = typed or literal(field.schema["default"])
            if not typed:
                options["validate_default"] = "True"
        if (field.nullable or default == "None") and field.form.keys() - {"description", REST}:
            annotation = (annotation, " | None")
        if field.key != field.attribute:
            options = {"alias": Text(field.key), **options}
        value = call("Field", default=default, **options) if options else default
        return annotation, [" = ", value] if value else []

    def _options(self, field: ast.expr | None) -> tuple[dict[str, Code], list[Code]]:
        """Return the keywords of a `Field(...)`, and the annotation for what those cannot say."""
        given = {k.arg: ast.literal_eval(k.value) for k in getattr(field, "keywords", ())}
        rest: list[Code] = []
        if extra := given.pop("json_schema_extra", None):
            keywords = self._tool.rests[extra[REST]]
            rest.append(call("Constraints", literal(keywords)))
        ordered = sorted(given, key=lambda name: name == "description")
        return {name: literal(_exact(given[name])) for name in ordered}, rest

    def _type(self, node: ast.expr) -> Code:
        match node:
            case ast.BinOp(left, ast.BitOr(), right):
                return (self._type(left), " | ", self._type(right))
            case ast.Subscript(ast.Name("Annotated"), ast.Tuple([inner, field])):
                return self._constrained(inner, field)
            case ast.Subscript(owner, inside):
                items = tuple(
                    map(self._type, inside.elts if isinstance(inside, ast.Tuple) else [inside])
                )
                return (self._type(owner), Group("[", items, "]", "," if items[1:] else ""))
            case ast.Name(name) if name in self._models:
                self._mentioned.add(name)
                return self._models[name].name
            case ast.Name(name) if name in _NAMES:
                return _NAMES[name]
            case ast.Name(name):
                return self._inlined(self._written[name])
        return literal(ast.literal_eval(node))

    def _inlined(self, helper: ast.stmt) -> Code:
        """The library wraps a constrained item in a type of its own, which a value must not get."""
        match helper:
            case ast.Assign(_, ast.Call(_, [_, aliased])):
                return self._type(aliased)
        [root] = _fields(helper)
        return self._constrained(root.annotation, root.value)

    def _constrained(self, inner: ast.expr, field: ast.expr | None) -> Code:
        options, rest = self._options(field)
        options.pop("description", None)
        return _annotated(self._type(inner), [call("Field", **options), *rest] if options else rest)

    def _default(self, value: Any, form: Schema) -> Code | None:
        """Write a default as a value of its field's type. With None, pydantic has to make it."""
        options = form.get("anyOf", [form])
        kinds = [option.get("type", "object" if "$ref" in option else None) for option in options]
        if (
            is_number(value)
            and "integer" in kinds
            and value == int(value)
            and "number" not in kinds
        ):
            return repr(int(value))
        if type(value) is int and "number" in kinds and "integer" not in kinds:
            return call("Decimal", repr(value))
        if not isinstance(value, dict | list) or json_type(value) not in kinds:
            return literal(value)
        form = options[kinds.index(json_type(value))]
        if isinstance(value, list):
            items = [self._default(item, form.get("items", {})) for item in value]
            return None if None in items else list_of(filter(None, items))
        if "$ref" in form:
            return self._instance(value, self._models[form["$ref"].rpartition("/")[2]])
        inside = form.get("additionalProperties", {})
        entries = {key: self._default(item, inside) for key, item in value.items()}
        return (
            None if None in entries.values() else dict_of((k, v) for k, v in entries.items() if v)
        )

    def _instance(self, value: dict[str, Any], model: Model) -> Code | None:
        fields = {field.key: field for field in model.fields if field.key == field.attribute}
        if model.key not in self._ready or not fields.keys() >= value.keys():
            return None
        given = {key: self._default(item, fields[key].form) for key, item in value.items()}
        keywords = tuple((f"{key}=", code) for key, code in given.items() if code)
        return (model.name, Group("(", keywords, ")")) if len(keywords) == len(given) else None


def _annotated(annotation: Code, metadata: list[Code]) -> Code:
    return (
        (Symbol("Annotated"), Group("[", (annotation, *metadata), "]")) if metadata else annotation
    )


def _exact(value: Any) -> Any:
    if isinstance(value, float):
        return int(value) if value == int(value) else Decimal(repr(value))
    return value
