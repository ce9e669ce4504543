"""Makes a value fit its use: refused now if it cannot, guarded at run time if it may not."""

import ast
from dataclasses import dataclass

from toolc.core.code import Code, Text, call
from toolc.core.diagnostics import Problem, did_you_mean, listed
from toolc.expressions.parsing import Source
from toolc.expressions.scope import Value
from toolc.expressions.shapes import ANY, INTEGER, NUMBER, TEXT, Shape, list_shape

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
        """How a run-time error refers to it."""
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
        help = "Use `[0]`, `first()`, `pluck()` or `len()`." * (shape.kind == "list")
        raise ValueError(f"`{owner}` is {shape.words}, so it has no field `{name}`.", help)
    if name in shape.fields:
        found = shape.fields[name]()
        return found.or_null() if shape.nullable else found
    if shape.closed:
        message = f"`{owner}` has no field `{name}`.{did_you_mean(name, shape.fields)}"
        raise ValueError(message, f"Its fields: {listed(shape.fields, 20)}.")
    return shape.item.or_null()
