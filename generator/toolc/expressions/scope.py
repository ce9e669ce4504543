"""The names that an expression can see."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Literal

from toolc.core.code import Code
from toolc.core.naming import local_name
from toolc.core.sources import Node
from toolc.expressions.parsing import Source
from toolc.expressions.shapes import ANY, Shape
from toolc.expressions.watches import Site, Watches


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
        return Value(self.watches.wrapped(site, value.code), value.shape, sent_as=value.sent_as)

    def binding(
        self, name: str, shape: Shape, code: str | None = None, taken: Iterable[str] = ()
    ) -> "Scope":
        """Return a scope in which `name` is a new local variable, or stands for `code`."""
        taken = [*taken, *(str(value.code) for key, value in self.names.items() if key != name)]
        value = Value(code or local_name(name, taken), shape)
        return replace(self, names={**self.names, name: value})

    def variable(self, name: str) -> str:
        return str(self.names[name].code)

    def read(self, space: str, name: str) -> Value:
        if space:
            self.used.add((space, name))
            return self.spaces[space][name]
        self.used.add(("", self.variable(name)))
        return self.names[name]
