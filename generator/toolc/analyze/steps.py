"""A tool's steps, in order, each seeing the names of those before it."""

import keyword
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace

from toolc.analyze.operations import Binding, operation_request
from toolc.analyze.python_steps import read_python_step
from toolc.analyze.requests import find_service, paginated, with_common_keys, written_request
from toolc.analyze.results import read_result
from toolc.analyze.schemas import SchemaReader
from toolc.analyze.workspace import Workspace
from toolc.core.code import Group
from toolc.core.diagnostics import Place, Problem
from toolc.core.sources import Node
from toolc.expressions import ANY, Scope, Shape, Value
from toolc.expressions.compiler import CONSTANTS
from toolc.expressions.scope import Binds
from toolc.expressions.shapes import list_shape, record_shape
from toolc.ir import (
    Each,
    Fetch,
    Let,
    Preview,
    PythonCall,
    Request,
    Require,
    RequireAll,
    Return,
    Step,
    step_writes,
)

_GRAPHQL_REPLY = replace(
    record_shape(dict.fromkeys(("data", "errors", "extensions"), ANY)), trusted=False, nullable=True
)


@dataclass(frozen=True)
class Curated:
    binding: Binding
    fixed: Mapping[str, Node]


class StepReader:
    def __init__(self, workspace: Workspace, scope: Scope, preview: Node | None) -> None:
        self.scope = scope
        self.steps: list[Step] = []
        # The outcome of the latest request or function, which is the result by default.
        self.latest: Value | None = None
        self._workspace = workspace
        self._templates = workspace.templates
        self._preview = preview
        self._bound: dict[str, Place] = {}

    def read(self, node: Node, curated: Curated | None) -> None:
        if "let" in node:
            for name, expression in node["let"].items():
                self._let(name, expression)
        elif "require" in node:
            self.steps.append(self._rule(node))
            self._assume_present(node.text("require").strip())
        elif "require_all" in node:
            header = self._templates.text(node["header"], self.scope) if "header" in node else None
            self.steps.append(RequireAll(tuple(map(self._rule, node["require_all"])), header))
        elif "if" in node:
            condition = self._templates.expression(node["if"], self.scope).code
            self.steps.append(
                Return(condition, read_result(self._workspace, node["result"], self.scope))
            )
        else:
            self._action(node, curated)

    def finished(self) -> tuple[Step, ...]:
        """Return the steps, without the names that nothing reads."""
        steps = []
        for step in self.steps:
            if (
                isinstance(step, Let | Fetch | PythonCall)
                and ("", str(step.name)) not in self.scope.used
            ):
                step = (
                    replace(step, name=f"_{step.name}")
                    if isinstance(step, Let)
                    else replace(step, name=None)
                )
            steps.append(step)
        return tuple(steps)

    def _let(self, name: str, node: Node) -> None:
        value = self._templates.expression(node, self.scope)
        loose = isinstance(value.code, Group) or value.code == "None" or value.binds < Binds.NOT
        self.steps.append(Let(self._bind(name, value.shape, node.key), value.code, loose))

    def _rule(self, node: Node) -> Require:
        test = self._templates.expression(node["require"], self.scope)
        return Require(test.negated(), self._templates.text(node["else"], self.scope))

    def _assume_present(self, name: str) -> None:
        if value := self.scope.names.get(name):
            present = replace(value, shape=replace(value.shape, nullable=not value.shape.trusted))
            self.scope = replace(self.scope, names={**self.scope.names, name: present})

    def _action(self, node: Node, curated: Curated | None) -> None:
        step: Fetch | PythonCall | None = None
        shape = ANY
        with self._workspace.reporting(), self._reads() as sent:
            if "python" in node:
                step = read_python_step(self._workspace, node, self.scope)
            else:
                step, shape = self._fetch(node, curated)
        if step and step_writes(step) and self._preview:
            with self._reads() as shown:
                text = self._templates.text(self._preview, self.scope, "preview_value")
            # An earlier step's name may stand for an argument, as a title does for an id.
            is_indirect = any(not space for space, _ in shown)
            omitted = [name for space, name in sent - shown if space == "args" and not is_indirect]
            self.steps.append(Preview(text, tuple(sorted(omitted))))
            self._preview = None
        # A step with no name gets one that no spec can write, in case it is the result.
        name = node.text("as") or f"outcome {len(self.steps) + 1}"
        variable = self._bind(name, shape, node["as"] if "as" in node else None)
        self.latest = self.scope.names[name]
        if "as" not in node:
            self.scope = replace(
                self.scope, names={k: v for k, v in self.scope.names.items() if k != name}
            )
        self.steps += [replace(step, name=variable)] if step else []

    @contextmanager
    def _reads(self) -> Iterator[set[tuple[str, str]]]:
        """Collect what the code that is compiled inside the block reads."""
        outer, self.scope = self.scope, replace(self.scope, used=set())
        try:
            yield self.scope.used
        finally:
            outer.used.update(self.scope.used)
            self.scope = outer

    def _fetch(self, step: Node, curated: Curated | None) -> tuple[Fetch, Shape]:
        node, scope, each = step["request"], self.scope, None
        if "each" in step:
            items = self._templates.items(step["each"], scope)
            each = Each(items.code, step.get("max_items"), step.get("concurrency"))
            scope = scope.binding("item", items.shape.item, "item")
        for key in ("max_items", "concurrency"):
            if key in step and not each:
                raise Problem("invalid-spec", f"`{key}` goes with `each`.", step[key].key)
        request, shape = self._request(node, scope, curated)
        request = with_common_keys(self._workspace, request, node, scope)
        if "schema" in node["reply"]:
            reader = SchemaReader(self._workspace)
            shape = reader.shape(reader.read(node["reply"]["schema"]), trusted=False)
        if "paginate" in node:
            if each:
                raise Problem(
                    "invalid-spec", "`paginate` cannot go with `each`.", node["paginate"].key
                )
            request, shape = paginated(self._workspace, request, node["paginate"], scope, shape)
        return Fetch(None, request, each), list_shape(shape) if each else shape

    def _request(self, node: Node, scope: Scope, curated: Curated | None) -> tuple[Request, Shape]:
        if curated is None:
            entry = find_service(self._workspace, node)
            return written_request(
                self._workspace, entry, node, scope
            ), _GRAPHQL_REPLY if "graphql" in node else ANY
        binding = curated.binding
        values = {entry.name: scope.read("args", entry.name) for entry in binding.exposed}
        values |= {
            name: self._templates.data(value, scope) for name, value in curated.fixed.items()
        }
        for found in binding.found.inputs:
            if found.name in curated.fixed and "{" in str(curated.fixed[found.name].value):
                binding.check_type(found, values[found.name].shape, curated.fixed[found.name])
        is_data = node["reply"].get("format", "json") == "json"
        return operation_request(binding, values), binding.reply_shape if is_data else ANY

    def _bind(self, name: str, shape: Shape, place: Place | None) -> str:
        if place is not None:
            self._check_name(name, place)
            self._bound[name] = place
        self.scope = self.scope.binding(name, shape)
        return self.scope.variable(name)

    def _check_name(self, name: str, place: Place) -> None:
        error = self._workspace.error
        if not name.isidentifier() or name.startswith("_") or keyword.iskeyword(name):
            error(
                "invalid-name",
                f"`{name}` cannot be a name.",
                place,
                "Use letters, digits and `_`, and no Python keyword.",
            )
        elif name in self.scope.spaces or name in CONSTANTS:
            error(
                "invalid-name",
                f"`{name}` is a word of the language.",
                place,
                "Choose another name.",
            )
        elif name in self._bound:
            message = f"`{name}` is already bound, on line {self._bound[name].span.line}."
            error("repeated-name", message, place, "A name is bound once. Choose another.")
        elif name in self.scope.spaces["args"] and name != "response":
            error(
                "repeated-name", f"`{name}` is already an argument.", place, "Choose another name."
            )
