"""The `remember` step."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from toolc.compiler.steps.reader import StepReader
from toolc.compiler.steps.registry import Statement, step
from toolc.compiler.syntax import of, term
from toolc.diagnostics import Problem, did_you_mean, listed
from toolc.ir import Block, Effect, Step
from toolc.loader import Node
from toolc.printer import Code, call, dict_of

_VALUES = of(
    "object",
    "An expression for each name under `memory`.",
    additionalProperties={"type": ["string", "number", "boolean", "null"]},
    minProperties=1,
)


@step("remember", {"remember": _VALUES})
@dataclass(frozen=True)
class Remember(Statement):
    """Sets values of the conversation's memory. They are saved if the call succeeds."""

    values: dict[str, Code]
    effect: Effect

    @classmethod
    def read(cls, node: Node, reader: StepReader) -> Self:
        declared, values = reader.scope.spaces.get("memory", {}), {}
        for name, expression in node["remember"].items():
            if name not in declared:
                message = f"There is no memory value `{name}`.{did_you_mean(name, declared)}"
                help = f"Declared under `memory`, at the top of a spec: {listed(declared)}."
                raise Problem("unknown-name", message, expression.key, help)
            with reader.compiling("input"):
                value = reader.templates.expression(expression, reader.scope)
            wanted = reader.scope.read("memory", name).shape
            kinds = {wanted.kind, value.shape.kind} - {"any", "null"}
            if value.shape.has_files or (len(kinds) == 2 and kinds & {"list", "record"}):
                message = f"`memory.{name}` is {wanted.words}, but this is {value.shape.words}."
                raise Problem("wrong-type", message, expression)
            values[name] = value.code
        written = ", ".join(term(node["remember"], name) for name in values)
        return cls(values, Effect("remember", "remember", written, False, terms=reader.terms))

    def children(self) -> Iterable[Step]:
        return ()

    def effects(self) -> Iterable[Effect]:
        return [self.effect]

    def write(self, out: Block) -> None:
        out.add(call("remember", dict_of(self.values.items())))
