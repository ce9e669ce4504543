"""The names that an expression can see."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Literal

from toolc.expressions.dataflow import Evaluation, Flow, Part, Reference
from toolc.expressions.instrumentation import Site, Watches
from toolc.expressions.parser import Source
from toolc.expressions.shapes import ANY, Shape
from toolc.expressions.usage import Usage
from toolc.loader import Node
from toolc.names import local_name
from toolc.printer import Code


class Binds(IntEnum):
    """How tightly a piece of code holds together, in Python's order."""

    CONDITIONAL = 0
    OR = 1
    AND = 2
    NOT = 3
    COMPARISON = 4
    SUM = 5
    PRODUCT = 6
    SIGN = 7
    ATOM = 8


@dataclass(frozen=True)
class Value:
    code: Code
    shape: Shape = ANY
    binds: Binds = Binds.ATOM
    # For an argument whose null is a value to send: code that tells that null from absence.
    sent_as: Code | None = None
    # The value and keys of a `get(...)` call, so that a chain of fields becomes one call.
    chain: tuple[Code, ...] = ()
    # Where there is a plainer way to say `not (...)`.
    opposite: Code | None = None
    # The key, if it is a field or an item of another value.
    key: Code | None = None
    # For a name: the part of the tool that gives its value, or the name of its argument.
    source: Part | str | None = None
    # For a name under `let`: compiles its expression again for a rule that reads it.
    for_usage: Callable[[Usage], "Value"] | None = field(default=None, compare=False)
    # See `omission.py`.
    from_arguments: bool = False
    omitted: "Value | None" = None
    null: "Value | None" = None

    def at_least(self, binds: int) -> Code:
        return self.code if self.binds >= binds else ("(", self.code, ")")

    def negated(self) -> Code:
        return self.opposite or ("not ", self.at_least(Binds.ATOM))


@dataclass(frozen=True)
class Scope:
    # `args`, `context` and `tables`, and `secrets` where a spec declares any.
    spaces: Mapping[str, Mapping[str, Value]]
    names: Mapping[str, Value] = field(default_factory=dict)
    # Context values that are secrets, which no template may read.
    secrets: frozenset[str] = frozenset()
    # Whether a value here is sent as text, which a file cannot be.
    sends_text: bool = False
    # Shared by all scopes of a tool. A name's space is "" and its key is its Python name.
    used: set[tuple[str, str]] = field(default_factory=set)
    # True in what a request sends, which is the only place for `secrets`.
    sends: bool = False
    # Set only in a build for a probe or a trace.
    watches: Watches | None = None
    flow: Flow = field(default_factory=Flow)
    # The part of the tool that is being compiled. With None, the values are only displayed.
    part: Part | None = None
    # True if another tool may send this one's text, whose values must then be escaped.
    composes_text: bool = False

    def watched(
        self,
        value: Value,
        source: Source,
        role: Literal["expression", "choice", "text"] = "expression",
    ) -> Value:
        """Make code report its value or its failure, if this build is watched."""
        if self.watches is None or not isinstance(source.place, Node):
            return value
        site = Site(role, source.place, source.text, source.offset)
        code = self.watches.wrapped(site, value.code)
        return replace(value, code=code, binds=Binds.ATOM, chain=(), opposite=None)

    def binding(
        self, name: str, shape: Shape, code: str | None = None, taken: Iterable[str] = ()
    ) -> "Scope":
        """Return a scope in which `name` is a new local variable, or stands for `code`."""
        taken = [*taken, *(str(value.code) for key, value in self.names.items() if key != name)]
        value = Value(code or local_name(name, taken), shape)
        return replace(self, names={**self.names, name: value})

    def binding_item(
        self, name: str, shape: Shape, items: Value, code: str | None = None
    ) -> "Scope":
        """Return a scope in which `name` is an item of `items`, and hides no other variable."""
        bound = self.binding(name, shape, code, [str(value.code) for value in self.names.values()])
        item = replace(bound.names[name], from_arguments=items.from_arguments)
        if shape.is_omittable:
            item = replace(item, omitted=Value((item.code, " is None"), binds=Binds.COMPARISON))
        return bound.with_name(name, item)

    def with_name(self, name: str, value: Value) -> "Scope":
        return replace(self, names={**self.names, name: value})

    def variable(self, name: str) -> str:
        return str(self.names[name].code)

    def read_whole(self, space: str, name: str) -> Value:
        """Read a name that a step uses without an expression, and record that in `flow`."""
        value = self.read(space, name)
        if value.source is not None and self.part is not None:
            reference = Reference(value.source, name, value.code, None, is_printed=False)
            self.part.evaluations.append(Evaluation(name, value.code, [reference]))
        return value

    def read(self, space: str, name: str) -> Value:
        if space:
            self.used.add((space, name))
            return self.spaces[space][name]
        self.used.add(("", self.variable(name)))
        return self.names[name]
