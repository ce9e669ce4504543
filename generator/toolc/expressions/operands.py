"""Operands: convert a value to the type that its use needs, and read its fields."""

import ast
from dataclasses import dataclass, replace

from toolc.diagnostics import Problem, did_you_mean, listed
from toolc.expressions.parser import Source
from toolc.expressions.scope import Binds, Value
from toolc.expressions.shapes import ANY, INTEGER, NUMBER, TEXT, Shape, list_shape
from toolc.expressions.usage import Usage
from toolc.printer import Code, Text, call

# Functions that hand back a value that already existed.
_PICKERS = ("first", "last", "min", "max", "default")


@dataclass(frozen=True)
class Operand:
    value: Value
    node: ast.expr
    source: Source

    @property
    def shape(self) -> Shape:
        return self.value.shape

    @property
    def code(self) -> Code:
        return self.value.code

    @property
    def written(self) -> str:
        text = " ".join(self.source.written(self.node).split())
        return text if len(text) <= 60 else f"{text[:59]}…"

    @property
    def name(self) -> Code:
        """How a runtime error refers to it."""
        return Text(self.written)

    @property
    def constant(self) -> object:
        if not isinstance(self.node, ast.Constant):
            return None
        return (
            self.source.string(self.node) if isinstance(self.node.value, str) else self.node.value
        )

    @property
    def is_text(self) -> bool:
        """Whether it is text for certain, unless it is null."""
        return self.shape.kind == "text" and self.shape.trusted

    def mistake(self, wanted: str, help: str = "") -> Problem:
        message = f"`{self.written}` is {self.shape.words}, but {wanted} is needed."
        return self.source.problem(self.node, "wrong-type", message, help)

    def number(self) -> Value:
        if self.shape.surely("integer", "number"):
            return self.value
        # Servers often send amounts as text.
        if self.is_text:
            help = f"For digits write `number({self.written})`; for dates see `days_between`."
            raise self.mistake("a number", help)
        if self.shape.kind in ("null", "boolean", "list", "record", "file"):
            raise self.mistake("a number")
        is_integer = self.shape.kind == "integer" and self.shape.trusted
        return Value(call("as_number", self.code, self.name), INTEGER if is_integer else NUMBER)

    def integer(self) -> Code:
        if self.number().shape.kind == "integer" and self.shape.surely("integer"):
            return self.code
        return call("as_integer", self.code, self.name)

    def refuse_files(self) -> None:
        if self.shape.has_files:
            help = "Send it as `file` or in `multipart`. As text, there is `base64(...)`."
            found = "a file" if self.shape.kind == "file" else "a list of files"
            message = f"`{self.written}` is {found}, but text is needed."
            raise self.source.problem(self.node, "wrong-type", message, help)

    def text(self) -> Value:
        self.refuse_files()
        if self.shape.kind in ("null", "list", "record"):
            raise self.mistake("text")
        if self.shape.surely("text"):
            return self.value
        return Value(call("as_text", self.code, self.name), TEXT)

    def text_or_list(self) -> Code:
        """Return it for a use that takes both. A schema tells which a lone XML element is."""
        if self.shape.kind == "text" and not self.shape.trusted:
            return call("typed", self.code, Text("text"), self.name)
        return self.code

    def record(self) -> Code:
        """Return an object to go through. Null gives an empty one."""
        if self.shape.kind not in ("any", "record"):
            raise self.mistake("an object")
        if isinstance(self.node, ast.Dict):
            return self.code
        return call("as_record", self.code, self.name)

    def items(self, reader: str = "as_list") -> Value:
        """Return a list to go through. A mapping gives its keys."""
        if self.shape.kind not in ("any", "list", "record"):
            raise self.mistake("a list")
        if self.shape.kind == "record" and reader == "as_items":
            fields = [name for name, get in self.shape.fields.items() if get().kind == "list"]
            help = f"Did you mean `{self.written}.{fields[0]}`?" if fields else ""
            raise self.mistake("a list", help or "`entries()` lists an object's keys and values.")
        # These have counted their work while they were made.
        is_fresh = isinstance(self.node, ast.GeneratorExp | ast.ListComp | ast.List | ast.Call)
        if (
            is_fresh
            and self.shape.surely("list")
            and self.written.partition("(")[0] not in _PICKERS
        ):
            return self.value
        item = TEXT if self.shape.kind == "record" and self.shape.trusted else ANY
        item = self.shape.item if self.shape.kind == "list" else item
        return Value(call(reader, self.code, self.name), list_shape(item))


def field_shape(shape: Shape, name: str, owner: str) -> Shape:
    """Return the shape of a field. Raises ValueError, with a message and help, if there is none."""
    if shape.kind not in ("any", "null", "record", "file"):
        help = "Use `[0]`, `first()`, `pluck()` or `len()`." if shape.kind == "list" else ""
        raise ValueError(f"`{owner}` is {shape.words}, so it has no field `{name}`.", help)
    if name in shape.fields:
        found = shape.fields[name]()
        return found.or_null() if shape.nullable else found
    if shape.closed:
        message = f"`{owner}` has no field `{name}`.{did_you_mean(name, shape.fields)}"
        raise ValueError(message, f"Its fields: {listed(shape.fields, 20)}.")
    return shape.item.or_null()


def read_field(owner: Operand, key: Code, shape: Shape, usage: Usage, written: str) -> Value:
    """Read one key: plainly where it is sure to be there, and otherwise through a function."""
    if owner.shape.surely("record") and not shape.nullable:
        return Value((owner.value.at_least(Binds.ATOM), "[", key, "]"), shape, key=key)
    shape, name = shape.or_null(), key.value if isinstance(key, Text) else None
    is_checked = not (
        usage.may_be_missing or owner.value.from_arguments or _is_declared(owner.node)
    )
    required, code = owner.shape.required, owner.code
    is_required = not owner.shape.trusted and name in (required or ())
    # A schema that lists the required fields says that the others may be absent.
    is_optional = required is not None and name in owner.shape.fields and not is_required
    is_tested = is_checked and usage.is_tested and not is_optional
    if is_tested and not isinstance(owner.node, ast.Attribute | ast.Subscript):
        code = call("tested_value", code, owner.name)
    if is_checked and is_required:
        return Value(call("required_field", code, key, *required_type(shape)), shape, key=key)
    if is_tested:
        value = Value(call("tested_field", code, key, Text(written)), shape, key=key)
    else:
        chain = (*(owner.value.chain or (code,)), key)
        value = Value(call("get", *chain), shape, chain=chain, key=key)
    if is_checked and name and not shape.trusted and shape.kind in ("boolean", "list"):
        # XML cannot mark either type, and text that says `false` must not count as true.
        return replace(value, code=call("typed", value.code, Text(shape.kind), key), chain=())
    return value


def required_type(shape: Shape) -> list[Code]:
    """Return the arguments with which `required_field` checks a field's type."""
    if shape.kind in ("any", "null", "file"):
        return []
    return [Text(shape.kind), *([("nullable=", "True")] if shape.admits_null else [])]


def _is_declared(node: ast.expr) -> bool:
    """Tell whether a value is one that the spec declares, and so no part of a reply."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return isinstance(node, ast.Name) and node.id in ("tables", "settings", "memory")
