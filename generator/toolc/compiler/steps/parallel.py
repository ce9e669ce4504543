"""`parallel`."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from toolc.compiler.steps.modifiers import write_function
from toolc.compiler.steps.reader import StepReader
from toolc.compiler.steps.registry import KINDS, Action, Statement, kind_of, step
from toolc.compiler.syntax import of
from toolc.diagnostics import listed
from toolc.ir import Block, Effect, Step, walk
from toolc.loader import Node
from toolc.printer import Code, call, dict_of

_READS = of("array", "The reads.", items={"$ref": "#/$defs/step"}, minItems=1, maxItems=100)


@step("parallel", {"parallel": _READS})
@dataclass(frozen=True)
class Parallel(Statement):
    """Reads that run at the same time, and cannot see one another."""

    # Each with the variables that it sets, of which the last holds its value.
    branches: list[tuple[Step, list[str]]]
    # What a failure calls each.
    names: list[str]

    @classmethod
    def declare(cls, node: Node, reader: StepReader) -> None:
        for child in node["parallel"]:
            reader.declare(child)

    @classmethod
    def read(cls, node: Node, reader: StepReader) -> Self:
        before, after, branches = reader.scope.names, dict(reader.scope.names), []
        for child in node["parallel"]:
            kind, known = kind_of(child), len(reader.variables)
            reader.scope = replace(reader.scope, names=before)
            branch = reader.read(child)
            after |= reader.scope.names
            if kind and not issubclass(kind.made_by, Action):
                acting = [key for key in sorted(KINDS) if issubclass(KINDS[key].made_by, Action)]
                message = f"`parallel` takes {listed(acting)}, and not `{kind.key}`."
                reader.workspace.error("invalid-spec", message, child[kind.key].key, "Move it out.")
            elif kind and branch and any(e.writes for s in walk([branch]) for e in s.effects()):
                message = "This step writes, and `parallel` takes only reads."
                help = "Move it out. If it changes nothing, say `effect: read`."
                reader.workspace.error("invalid-spec", message, child[kind.key].key, help)
            elif branch:
                branches.append((branch, list(reader.variables)[known:]))
        # No one of them is the latest, so the tool must say what its result is.
        reader.scope, reader.latest = replace(reader.scope, names=after), None
        names = [
            f"`{child.value['as']}`" if "as" in child else f"Read {number}"
            for number, child in enumerate(node["parallel"], 1)
        ]
        return cls(branches, names)

    def children(self) -> Iterable[Step]:
        return [branch for branch, _ in self.branches]

    def effects(self) -> Iterable[Effect]:
        return ()

    def write(self, out: Block) -> None:
        def body(branch: Step, variables: list[str]) -> Code:
            branch.write(out)
            return ", ".join(variables) or "None"

        functions, targets = [], []
        for branch, variables in self.branches:
            read = list(filter(out.is_read, variables))
            wish = f"read_{variables[-1]}"
            functions.append(write_function(out, wish, "", partial(body, branch, read)))
            targets.append(f"({', '.join(read)})" if read[1:] else read[0] if read else "_")
        out.add(
            f"[{', '.join(targets)}] = await ",
            call("together", dict_of(zip(self.names, functions, strict=True))),
        )
