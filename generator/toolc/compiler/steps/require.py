"""`require` and `require_all`: business rules."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from toolc.compiler.steps.reader import StepReader
from toolc.compiler.steps.registry import Statement, step
from toolc.compiler.syntax import mapping, of, one_line, ref
from toolc.expressions.usage import RULE
from toolc.ir import Block, Effect, Step
from toolc.loader import Node
from toolc.printer import Code, Text, call

_RULE = {
    "require": ref("expression", "What must hold."),
    "else": ref("template", "What the model is told when it does not."),
}
_RULES = {
    "require_all": of("array", "The rules.", items=mapping("A rule.", _RULE, _RULE), minItems=1),
    "header": ref("template", "Above the list of failures."),
}


@step("require", _RULE, required=["else"])
@dataclass(frozen=True)
class Require(Statement):
    """A business rule. When it is false, the call ends with an error."""

    failed: Code
    message: Code
    rule: Effect

    @classmethod
    def read(cls, node: Node, reader: StepReader) -> Self:
        rule, name = cls.checked(node, reader), node.text("require").strip()
        if value := reader.scope.names.get(name):
            present = replace(value, shape=replace(value.shape, nullable=not value.shape.trusted))
            reader.scope = replace(reader.scope, names={**reader.scope.names, name: present})
        return rule

    @classmethod
    def checked(cls, node: Node, reader: StepReader) -> Self:
        with reader.reading() as reads, reader.compiling("rule"):
            test = reader.templates.expression(node["require"], reader.scope, RULE)
        written, context = one_line(node.value["require"]), reader.context_of(reads)
        rule = Effect(
            "require", "require", written, False, context=tuple(sorted(context)), terms=reader.terms
        )
        return cls(test.negated(), reader.templates.text(node["else"], reader.scope), rule)

    def children(self) -> Iterable[Step]:
        return ()

    def effects(self) -> Iterable[Effect]:
        return [self.rule]

    def write(self, out: Block) -> None:
        with out.block("if ", self.failed):
            out.add("raise ", call("RuleError", self.message))


@step("require_all", _RULES)
@dataclass(frozen=True)
class RequireAll(Statement):
    """Rules that are all checked. If any fails, the call ends with a list of the failures."""

    rules: tuple[Require, ...]
    header: Code

    @classmethod
    def read(cls, node: Node, reader: StepReader) -> Self:
        reader.ends_early = True
        header = node["header"] if "header" in node else None
        return cls(
            tuple(Require.checked(rule, reader) for rule in node["require_all"]),
            reader.templates.text(header, reader.scope) if header else Text("Not allowed:"),
        )

    def children(self) -> Iterable[Step]:
        return self.rules

    def effects(self) -> Iterable[Effect]:
        return ()

    def write(self, out: Block) -> None:
        out.add("broken = list[str]()")
        for rule in self.rules:
            with out.block("if ", rule.failed):
                out.add(call(("broken.append",), rule.message))
        with out.block("if broken"):
            out.add("return ", call("broken_rules", self.header, "broken"))
