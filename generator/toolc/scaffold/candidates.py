"""Compile the chosen operations as they stand, to learn what each would offer a model."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from toolc.compiler.project import analyze
from toolc.compiler.workspace import Specs
from toolc.diagnostics import Diagnostic, Problem
from toolc.ir import Tool
from toolc.loader import Node, read
from toolc.openapi import Document, Input, Operation
from toolc.openapi.overlays import overlaid


@dataclass(frozen=True)
class Candidate:
    operation: Operation
    # None if the operation cannot be compiled.
    tool: Tool | None

    def inputs(self, document: Document) -> list[Input]:
        """Return the inputs that the service leaves to the model."""
        names = {argument.name for argument in self.tool.arguments} if self.tool else set()
        return [i for i in document.inputs(self.operation, set()).inputs if i.name in names]


def overlaid_document(root: Node, overlays: Iterable[Path], found: list[Diagnostic]) -> Document:
    files = [read(path) for path in overlays]
    return Document(overlaid(root, files, found) if files else root)


def candidates(
    document: Document,
    operations: list[Operation],
    found: list[Diagnostic],
    service: Node | None = None,
    project: Specs | None = None,
) -> list[Candidate]:
    """Compile `operations` for a service, which may read what its `project` declares."""
    if not operations:
        return []
    root = document.root
    specs = Specs(documents={Path(os.path.realpath(root.source.file)): root})
    if project:
        specs.sections |= {name: project.sound(name) for name in ("types", "tables", "context")}
    service = service or root.holding({})
    kept = {key: child.value for key, child in service.items() if key != "overlays"}
    is_all = len(operations) == len(document.operations)
    choice = "all" if is_all else [operation.name for operation in operations]
    path = os.path.abspath(root.source.file)
    specs.sections["services"]["api"] = service.holding(
        kept | {"openapi": path, "operations": choice}
    )
    compiled, diagnostics = analyze(specs, Path(), lambda *_: None)
    for error in diagnostics:
        # The service's `with` need not fit the operations that are added now.
        if error.severity == "error" and error.rule != "operation-mismatch":
            raise Problem(error.rule, error.message, error.place, error.help)
    found += [diagnostic for diagnostic in diagnostics if diagnostic.rule == "skipped-operation"]
    tools = {tool.name: tool for tool in compiled.tools}
    return [Candidate(operation, tools.get(operation.name)) for operation in operations]
