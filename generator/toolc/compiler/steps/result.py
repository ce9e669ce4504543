"""What a tool tells the model: at its end, or early in a step with `if` and `result`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

from toolc.compiler.steps.modifiers import Acting, Guarded
from toolc.compiler.steps.reader import StepReader
from toolc.compiler.steps.registry import Statement, step
from toolc.compiler.steps.sections import (
    DEFINITIONS,
    Attachment,
    Line,
    Section,
    has_text,
    read_sections,
    write_sections,
)
from toolc.compiler.syntax import ref
from toolc.compiler.workspace import Workspace
from toolc.diagnostics import Problem
from toolc.expressions import Shape, Value
from toolc.expressions.dataflow import Part
from toolc.expressions.operands import field_shape
from toolc.ir import Block, Effect, Step
from toolc.loader import Node
from toolc.printer import Code, Text, call, given
from toolc.runtime.truncation import ALL, SHOWN, Need

_SKIPPED = "Finished. The last step was not needed, as its condition does not hold."
_KEYS = {
    "result": ref("result", "The result when the condition holds."),
    "if": ref("expression", "The condition."),
    "data": {"description": "Its structured output, in a tool that has `data`."},
}


@step("result", _KEYS, required=["if"], shared=DEFINITIONS)
@dataclass(frozen=True)
class Return(Statement):
    """Ends early with a normal result."""

    sections: tuple[Section, ...] = ()
    data: Value | None = None
    # With no sections, what is laid out as text: a step that runs first, or a value.
    shown: Acting | Code | None = None
    fields: tuple[str, ...] = ()

    @classmethod
    def read(cls, node: Node, reader: StepReader) -> Self:
        found = cls._written(node, reader)
        reader.ends_early |= found.data is None
        reader.early_data += [(node["data"], found.data.shape)] if found.data else []
        return found

    @classmethod
    def of_tool(cls, node: Node, reader: StepReader, steps: list[Step]) -> Self:
        """Read how a tool ends. If that takes its last step in, the step leaves `steps`."""
        if "result" in node or "data" in node:
            if "fields" in node:
                message = "`fields` is for a tool with no `result` and no `data`."
                reader.workspace.error("invalid-spec", message, node["fields"].key)
            return cls._written(node, reader)
        if reader.latest is None:
            message = f"`{node.path[-1]}` needs a `result`, as it has no one reply to show."
            help = 'For example `result: "Total: {total} EUR"`.'
            raise Problem("missing-key", message, node.key, help)
        check_fields(reader.workspace, node["fields"], reader.latest.shape)
        reader.scope.used.add(("", str(reader.latest.code)))
        if isinstance(part := reader.latest.source, Part):
            part.need = Need(required=ALL) if reader.latest.shape.has_files else SHOWN
        if reader.latest.shape.has_files:
            return cls(_handed_on(reader, reader.latest, bool(node.get("queryable"))))
        last = steps[-1] if steps else None
        shown: Acting | Code = reader.latest.code
        fields = tuple(node.get("fields", ()))

        for at, earlier in enumerate(steps[:-1] if node.get("queryable") else ()):
            # Rules follow the step that is shown, so it must not filter its own list.
            if isinstance(earlier, Acting) and earlier.part is part:
                steps[at] = replace(earlier, action=earlier.action.queried(filters=False))

        def final(step: Acting) -> Acting:
            if not node.get("queryable"):
                return step
            return replace(step, action=step.action.queried(filters=step.items is None))

        if isinstance(last, Guarded) and isinstance(last.step, Acting):
            steps[-1] = Guarded(last.condition, cls(shown=final(last.step), fields=fields), ())
            return cls((Line(Text(_SKIPPED), None),))
        if isinstance(last, Acting):
            shown = final(last)
            steps.pop()
        return cls(shown=shown, fields=fields)

    @classmethod
    def _written(cls, node: Node, reader: StepReader) -> Self:
        data = reader.templates.data(node["data"], reader.scope, "data") if "data" in node else None
        return cls(read_sections(reader, node["result"]) if "result" in node else (), data)

    def children(self) -> Iterable[Step]:
        return [self.shown] if isinstance(self.shown, Acting) else []

    def effects(self) -> Iterable[Effect]:
        return ()

    def write(self, out: Block) -> None:
        data = self.data.code if self.data else None
        text: Code = Text("")
        files = None
        if isinstance(self.shown, Acting):
            self.shown.write_as_result(out, given(self.fields))
            return
        if self.sections:
            text, files = write_sections(out, self.sections)
        if data and not has_text(self.sections):
            out.assign(variable := out.fresh("data"), data, untyped=True)
            data, text = variable, ("await ", call("show_result", call("plain", variable)))
        elif self.shown:
            text = ("await ", call("show_result", self.shown, fields=given(self.fields)))
        out.add("return ", call("Output", text, data=data, files=files) if data or files else text)


def _handed_on(reader: StepReader, reply: Value, is_queryable: bool) -> tuple[Section, ...]:
    """Make the result of a tool that has none, and whose last step gives files."""
    shown = "show_content" if is_queryable and reply.shape.kind == "file" else "show"
    line, name = Line(call(shown, reply.code), None), Text("the reply")
    if reply.shape.kind == "file":
        condition = reply.code if reply.shape.nullable else None
        return line, Attachment(call("attached_file", reply.code, name), condition)
    reader.scope.used.add(("", "item"))
    loop = ("item", call(("filter",), "None", (reply.code, " or []")))
    return line, Attachment(call("attached_file", "item", name), None, loop)


def result_templates(node: Node) -> Iterator[str]:
    if isinstance(node.value, str):
        yield node.value
    if "file" in node:
        return
    texts = [
        child for key, child in node.items() if key not in ("each", "if", "limit", "as", "continue")
    ]
    for child in texts or node:
        yield from result_templates(child)


def check_fields(workspace: Workspace, fields: Node, reply: Shape) -> None:
    for node in fields:
        shape, owner = reply, "the reply"
        try:
            for name in [node.value] if node.value in reply.fields else node.value.split("."):
                for _ in range(8):
                    shape = shape.item if shape.kind == "list" else shape
                shape, owner = field_shape(shape, name, owner), name
        except ValueError as error:
            message = error.args[0].replace("`the reply`", "The reply")
            workspace.error("unknown-field", message, node, error.args[1])
