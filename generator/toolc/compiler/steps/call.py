"""`call`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from toolc.compiler.schemas import SchemaReader
from toolc.compiler.steps.reader import CALLED_CONTEXT, StepReader
from toolc.compiler.steps.registry import Action, step
from toolc.compiler.syntax import free_mapping, of
from toolc.compiler.workspace import Workspace
from toolc.diagnostics import did_you_mean, listed
from toolc.expressions import Shape, Value, present_fields
from toolc.expressions.dataflow import Flow, Part, need_code
from toolc.expressions.shapes import FILE, list_shape
from toolc.ir import Block, Effect, Review, Tool
from toolc.loader import Node
from toolc.printer import Code, Symbol, Text, call
from toolc.runtime.truncation import Need

_KEYS = {
    "call": of("string", "The name of another tool of this project."),
    "with": free_mapping("Its arguments."),
    "files": of("string", "A name for the list of the files that its result gives."),
}


@step("call", _KEYS)
@dataclass
class Call(Action):
    """Runs another tool, and holds its `data`, or its text if it has none."""

    tool: Tool
    arguments: Code
    shape: Shape
    files: str | None
    flow: Flow
    part: Part | None

    @classmethod
    def read(cls, node: Node, reader: StepReader) -> Self:
        scope, files = reader.scope, None
        if "files" in node:
            files = reader.bind(node.value["files"], list_shape(FILE), node["files"], set())
            reader.scope.used.add(("", files))
        tool, shape = reader.workspace.find_tool(node["call"])
        given = reader.templates.arguments(node["with"], scope, tool.sent_whole)
        check_arguments(reader.workspace, tool, given, node)
        # They are frozen with the caller's draft, and are a part of its cache's key.
        reader.scope.used.update(inputs_of(tool))
        return cls(tool, present_fields(given), shape, files, scope.flow, scope.part)

    def effects(self) -> Iterable[Effect]:
        yield Effect("call", "call", self.tool.name, self.tool.writes, asks=self.tool.confirm)
        yield from self.tool.effects

    def extras(self) -> Mapping[str, Code]:
        return {self.files: ("list[", Symbol("Any"), "]()")} if self.files else {}

    @property
    def is_opaque(self) -> bool:
        return True

    @property
    def reads_to_write(self) -> bool:
        return self.tool.reads_to_write

    @property
    def reviews(self) -> Sequence[Review]:
        return self.tool.reviews

    def start(self, out: Block, need: Need) -> Code:
        # Data that is null must not be taken for the lack of any.
        data_only = "True" if self.shape.nullable and not self.tool.ends_early else None
        is_checked = self.tool.writes and self.part and self.flow.is_checked(self.part)
        return call(
            "call_tool",
            Text(self.tool.name),
            self.arguments,
            data_only=data_only,
            files=self.files,
            need=need_code(need),
            checked_by_rule="True" if is_checked else None,
        )


def inputs_of(tool: Tool) -> Iterator[tuple[str, str]]:
    """Yield what a called tool reads that its caller has to load."""
    yield from ((CALLED_CONTEXT, name) for name in tool.context)
    yield from (("settings", name) for name in tool.settings)
    yield from (("memory", name) for name in tool.memory)


def check_arguments(workspace: Workspace, tool: Tool, given: dict[str, Value], node: Node) -> None:
    arguments = {argument.name: argument for argument in tool.arguments}
    schemas = SchemaReader(workspace)
    schemas.definitions = dict(tool.definitions)
    for name, written in node["with"].items():
        if name not in arguments:
            message = f"`{tool.name}` has no argument `{name}`.{did_you_mean(name, arguments)}"
            workspace.error(
                "wrong-call", message, written.key, f"Its arguments: {listed(arguments)}."
            )
            return
        wanted, found = schemas.shape(arguments[name].schema), given[name].shape
        kinds = {wanted.kind, found.kind} - {"any", "null"}
        if written.value is not None and "{" not in repr(written.value).lstrip("{"):
            with workspace.reporting():
                schemas.check(written, arguments[name].schema)
        # A call fixes one plain value into another, as it does for a model.
        elif found.trusted and len(kinds) == 2 and kinds & {"list", "record", "file"}:
            message = f"`{tool.name}` takes {wanted.words} for `{name}`, not {found.words}."
            workspace.error("wrong-type", message, written)
    if missing := [name for name, a in arguments.items() if a.required and name not in given]:
        message = f"`{tool.name}` needs {listed(missing)}."
        workspace.error("wrong-call", message, node["call"], "Give each a value under `with`.")
