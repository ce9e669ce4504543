"""`let`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

from toolc.compiler.steps.reader import StepReader
from toolc.compiler.steps.registry import Statement, step
from toolc.compiler.syntax import of
from toolc.expressions import Scope, Templates, Value
from toolc.expressions.compiler import as_literal
from toolc.expressions.dataflow import Flow
from toolc.expressions.omission import none_if_missing
from toolc.expressions.scope import Binds
from toolc.expressions.usage import PASSED_ON, Usage
from toolc.ir import Block, Effect, Step
from toolc.loader import Node
from toolc.printer import Code, Group, symbols

_NAMES = of(
    "object",
    "Each name's expression. It can read the names before it.",
    additionalProperties={"type": ["string", "number", "boolean", "null"]},
)


_CONVERSIONS = frozenset(("as_number", "as_integer", "as_text", "as_bytes", "as_time", "to_date"))


@step("let", {"let": _NAMES})
@dataclass(frozen=True)
class Let(Statement):
    """Names values."""

    values: dict[str, Value]

    @classmethod
    def read(cls, node: Node, reader: StepReader) -> Self:
        values = {}
        for name, expression in node["let"].items():
            with reader.reading() as reads, reader.compiling("value"):
                scope = reader.scope
                value = _compiled(reader.templates, expression, scope, PASSED_ON)
                variable = reader.bind(name, value.shape, expression.key, reads)
            values[variable] = value
            named = replace(
                reader.scope.names[name],
                for_usage=_for_usage(expression, scope, variable, reader.condition),
                from_arguments=value.from_arguments,
                omitted=value.omitted,
                null=value.null,
            )
            reader.scope = reader.scope.with_name(name, named)
        return cls(values)

    def children(self) -> Iterable[Step]:
        return ()

    def effects(self) -> Iterable[Effect]:
        return ()

    def write(self, out: Block) -> None:
        for variable, value in self.values.items():
            loose = isinstance(value.code, Group) or value.code == "None" or value.binds < Binds.NOT
            out.assign(variable if out.is_read(variable) else f"_{variable}", value.code, loose)


def _compiled(templates: Templates, node: Node, scope: Scope, usage: Usage) -> Value:
    value = as_literal(templates.expression(node, scope, usage, in_template=True))
    # An object has left its own omitted entries out already.
    fails_on_null = value.shape.kind != "record" and _CONVERSIONS & {*symbols(value.code)}
    return none_if_missing(value) if fails_on_null else value


def _for_usage(
    node: Node, scope: Scope, variable: str, condition: Code | None
) -> Callable[[Usage], Value]:
    # Its findings and what it reads have been recorded once already.
    apart = replace(scope, part=None, flow=Flow(), watches=None)
    plain = cache(lambda: _compiled(Templates([]), node, apart, PASSED_ON).code)

    @cache
    def compile_for(usage: Usage) -> Value:
        checked = _compiled(Templates([]), node, apart, usage)
        if checked.code == plain():
            return Value(variable)
        if condition is None:
            return checked
        return Value(("(", checked.at_least(Binds.OR), " if (", condition, ") else None)"))

    return compile_for
