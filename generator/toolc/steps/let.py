"""`let`."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from toolc.core.code import Group
from toolc.core.sources import Node
from toolc.expressions import Value
from toolc.expressions.scope import Binds
from toolc.ir import Block, Effect, Step
from toolc.reading.syntax import of
from toolc.steps.kinds import Statement, step
from toolc.steps.reader import StepReader

_NAMES = of(
    "object",
    "Each name's expression. It can read the names before it.",
    additionalProperties={"type": ["string", "number", "boolean", "null"]},
)


@step("let", {"let": _NAMES})
@dataclass(frozen=True)
class Let(Statement):
    """Names values."""

    values: dict[str, Value]

    @classmethod
    def read(cls, node: Node, reader: StepReader) -> Self:
        values = {}
        for name, expression in node["let"].items():
            with reader.reading() as reads:
                value = reader.templates.expression(expression, reader.scope)
            values[reader.bind(name, value.shape, expression.key, reads)] = value
        return cls(values)

    def children(self) -> Iterable[Step]:
        return ()

    def effects(self) -> Iterable[Effect]:
        return ()

    def write(self, out: Block) -> None:
        for variable, value in self.values.items():
            loose = isinstance(value.code, Group) or value.code == "None" or value.binds < Binds.NOT
            out.assign(variable if out.is_read(variable) else f"_{variable}", value.code, loose)
