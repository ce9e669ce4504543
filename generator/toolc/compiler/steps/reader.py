"""Reads a tool's steps in order, each seeing the names of those before it."""

import keyword
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from toolc.compiler.arguments import Arguments
from toolc.compiler.requests import METHODS
from toolc.compiler.steps.approval import Preview
from toolc.compiler.steps.modifiers import Acting, Guarded
from toolc.compiler.steps.registry import Action, kind_of
from toolc.compiler.syntax import term
from toolc.compiler.workspace import Workspace
from toolc.diagnostics import Place, Problem
from toolc.expressions import ANY, Scope, Shape, Templates, Value
from toolc.expressions.compiler import CONSTANTS
from toolc.expressions.dataflow import Part, Role
from toolc.expressions.instrumentation import Site
from toolc.expressions.shapes import list_shape
from toolc.expressions.usage import RULE, Usage
from toolc.ir import Step
from toolc.loader import Node
from toolc.openapi import Operation
from toolc.printer import Code, given
from toolc.runtime.scalars import dump_json, shorten

Reads = set[tuple[str, str]]
# The space of a context value that only a called tool reads.
CALLED_CONTEXT = "called context"
_SENT_KEYS = ("query", "headers", "json", "form", "multipart", "text", "file", "variables", "with")


@dataclass
class StepReader:
    workspace: Workspace
    arguments: Arguments
    # The tool's `confirm`, until a write that is sure to run has shown it.
    preview: Node | None = None
    # Its `confirm.when` and `review.when`, until a write that is sure to run has checked them.
    # Each is paired with a function that wraps its code in the runtime's call.
    conditions: list[tuple[Callable[[Code], Code], Node | None]] = field(default_factory=list)
    scope: Scope = field(default_factory=lambda: Scope({}))
    # What a kind has found in `declare` and needs again in `read`, by the step's path.
    declared: dict[object, Any] = field(default_factory=dict)
    # The outcome of the latest action, which is the result by default.
    latest: Value | None = None
    previews: list[Preview] = field(default_factory=list)
    # Each step that acts, with its place in the spec.
    actions: dict[Part, tuple[Node, Action]] = field(default_factory=dict)
    # Set by a step that can end the call with a normal result, and so with no `data`.
    ends_early: bool = False
    early_data: list[tuple[Node, Shape]] = field(default_factory=list)
    # The arguments that continue a list of the result, each with the place that says so.
    continuing: dict[str, Node] = field(default_factory=dict)
    # The OpenAPI operations that its requests go through.
    operations: list[Operation] = field(default_factory=list)
    # The context values that each variable depends on.
    variables: dict[str, set[str]] = field(default_factory=dict)
    _is_looping: bool = False
    _places: dict[str, Place] = field(default_factory=dict)
    # The conditions around the step that is being read, and what they read.
    terms: tuple[str, ...] = ()
    guard_reads: Reads = field(default_factory=set)
    condition: Code | None = None
    _guards: tuple[Part, ...] = ()

    @property
    def templates(self) -> Templates:
        return self.workspace.templates

    def declare(self, node: Node) -> None:
        if kind := kind_of(node):
            kind.made_by.declare(node, self)

    def read(self, node: Node) -> Step | None:
        """Return the step, or None if it has an error that has been reported."""
        if "if" not in node:
            return self._unguarded(node)
        with self.reading() as reads, self.compiling("rule") as guard:
            condition = self.templates.expression(node["if"], self.scope, RULE).code
        before, known, outer = self.scope.names, len(self.variables), (self.terms, self.guard_reads)
        self.terms, self.guard_reads = (*self.terms, term(node, "if")), self.guard_reads | reads
        self._guards, self.condition = (*self._guards, guard), condition
        step = self._unguarded(node)
        self.condition = None
        self._guards = self._guards[:-1]
        self.terms, self.guard_reads = outer
        # The step may not have run, so its names may be null and nothing that it required is sure.
        names = {
            name: before[name] if name in before else replace(value, shape=value.shape.or_null())
            for name, value in self.scope.names.items()
        }
        self.scope = replace(self.scope, names=names)
        return step and Guarded(condition, step, tuple(self.variables)[known:])

    def bind(
        self, name: str, shape: Shape, place: Place | None, reads: Reads, is_value: bool = True
    ) -> str:
        """Give a value a name, and return its variable. With no `place`, no spec can read it.

        `is_value` is false for a fact about a step, such as a status, which reads none of its rows.
        """
        bound, source = self.scope.binding(name, shape, taken=self.variables), self.scope.part
        if source and not is_value:
            source = self.scope.flow.add_fact(source)
        bound = bound.with_name(name, replace(bound.names[name], source=source))
        if place is not None:
            if name == "item" and self._is_looping:
                raise Problem("repeated-name", "`item` is taken by `each`.", place)
            self._check_name(name, place)
            self._places[name], self.scope = place, bound
        self.variables[bound.variable(name)] = self.context_of(reads)
        return bound.variable(name)

    def context_of(self, reads: Reads) -> set[str]:
        direct = {name for space, name in reads if space in ("context", CALLED_CONTEXT)}
        return direct.union(*(self.variables.get(name, ()) for space, name in reads if not space))

    @contextmanager
    def reading(self) -> Iterator[Reads]:
        """Collect what the code that is compiled inside the block reads."""
        outer, reads = self.scope.used, Reads()
        self.scope = replace(self.scope, used=reads)
        try:
            yield reads
        finally:
            outer.update(reads)
            self.scope = replace(self.scope, used=outer)

    @contextmanager
    def compiling(self, role: Role) -> Iterator[Part]:
        """Make the expressions inside the block those of a new part of the tool."""
        outer, part = self.scope.part, self.scope.flow.add(role, self._guards)
        self.scope = replace(self.scope, part=part)
        try:
            yield part
        finally:
            self.scope = replace(self.scope, part=outer)

    def _unguarded(self, node: Node) -> Step | None:
        kind = kind_of(node)
        assert kind is not None
        if issubclass(kind.made_by, Action):
            with self.compiling("read") as part:
                return self._acting(
                    node, kind.made_by, node.text("as") or node.text(kind.key), part
                )
        with self.workspace.reporting():
            return kind.made_by.read(node, self)
        return None

    def _acting(self, node: Node, kind: type[Action], label: str, part: Part) -> Step | None:
        action, items, preview, before = None, None, None, self.scope.names
        with self.reading() as reads, self.workspace.reporting():
            with self._for_each_item(node) as items:
                action = kind.read(node, self)
            if node.get("freeze") and any(effect.writes for effect in action.effects()):
                raise Problem("invalid-spec", "Only a read can be frozen.", node["freeze"].key)
        if action:
            self.actions[part], part.is_opaque = (node, action), action.is_opaque
            terms = (term for effect in action.effects() for term in effect.terms)
            part.is_loop = items is not None and isinstance(node.value["each"], str)
            part.checks_items = items is not None or any(it.startswith("each ") for it in terms)
            if any(effect.writes for effect in action.effects()):
                part.role = "write"
            elif not any(effect.service for effect in action.effects()):
                part.role = "value"
        if self.preview and part.role == "write":
            preview = self._preview(self.preview, replace(self.scope, names=before))
        conditions = (
            self._conditions(replace(self.scope, names=before)) if part.role == "write" else ()
        )
        shape = ANY if action is None else list_shape(action.shape) if items else action.shape
        name = node.text("as") or f"outcome {len(self.variables) + 1}"
        variable = self.bind(name, shape, node["as"] if "as" in node else None, reads)
        self.latest = Value(variable, shape, source=part)
        bounds = {key: given(node.get(key)) for key in ("max_items", "concurrency")}
        if items and part.role == "write":
            bounds["fields"] = given(_item_fields(node))
        # Each effect of a called tool knows for itself which of that tool's context it depends on.
        own = {read for read in reads | self.guard_reads if read[0] != CALLED_CONTEXT}
        if action is None:
            return None
        watches = self.workspace.watches
        return Acting(
            action=action,
            variable=variable,
            label=label,
            context=tuple(self.context_of(own)),
            terms=(*self.terms, *([term(node, "each")] if items else [])),
            sends=_sends(node),
            items=items,
            bounds=bounds,
            frozen_as=".".join(map(str, node.path[1:])) if node.get("freeze") else None,
            preview=preview,
            conditions=conditions,
            actions=self.actions,
            name=_step_name(node, action),
            flow=self.scope.flow,
            part=part,
            site=watches.number(Site("step", node, label, 0, action.replies)) if watches else None,
        )

    @contextmanager
    def _for_each_item(self, node: Node) -> Iterator[Code | None]:
        if "each" not in node:
            for key in ("max_items", "concurrency"):
                if key in node:
                    raise Problem("invalid-spec", f"`{key}` goes with `each`.", node[key].key)
            yield None
            return
        items, outer = self.templates.items(node["each"], self.scope), self.scope.names.get("item")
        self.scope = self.scope.binding_item("item", items.shape.item, items, "item")
        self._is_looping = True
        try:
            yield items.code
        finally:
            self._is_looping = False
            names = {name: value for name, value in self.scope.names.items() if name != "item"}
            self.scope = replace(self.scope, names=names | ({"item": outer} if outer else {}))

    def _preview(self, node: Node, scope: Scope) -> Preview:
        part = scope.flow.add("preview")
        text = self.templates.text(node, replace(scope, part=part), "preview_value")
        self.preview = node if self.terms else None
        # A preview words a choice in its own way, as in `'Replace' if force else 'Create'`.
        choices = {
            name
            for name, value in scope.spaces["args"].items()
            if value.shape.kind == "boolean" or len(value.shape.values or ()) in (1, 2)
        }
        shown = {
            found.source
            for found in part.references()
            if isinstance(found.source, str) and (found.is_printed or found.source in choices)
        }
        self.previews.append(Preview(text, part, frozenset(shown)))
        return self.previews[-1]

    def _conditions(self, scope: Scope) -> tuple[Code, ...]:
        calls = []
        for make_call, node in self.conditions:
            test: Code = "True"
            if node is not None:
                # A missing value must count as true, so it fails here as it would in a rule.
                usage = Usage(
                    items=1, passes_if=False, in_rule=True, is_two_way=True, is_tested=True
                )
                seen = replace(scope, part=scope.flow.add("preview"))
                test = self.templates.expression(node, seen, usage).code
            calls.append(make_call(("lambda: ", test)))
        if not self.terms:
            self.conditions = []
        return tuple(calls)

    def _check_name(self, name: str, place: Place) -> None:
        error, other = self.workspace.error, "Choose another name."
        if not name.isidentifier() or name.startswith("_") or keyword.iskeyword(name):
            help = "Use letters, digits and `_`, and no Python keyword."
            error("invalid-name", f"`{name}` cannot be a name.", place, help)
        elif name in self.scope.spaces or name in CONSTANTS:
            error("invalid-name", f"`{name}` is a word of the language.", place, other)
        elif name in self._places:
            message = f"`{name}` is already bound, on line {self._places[name].span.line}."
            error("repeated-name", message, place, "A name is bound once. Choose another.")
        elif name in self.scope.spaces["args"] and name != "response":
            error("repeated-name", f"`{name}` is already an argument.", place, other)


def _item_fields(step: Node) -> list[str]:
    """Name the fields of `item` that a step reads, or none if it may read any."""
    texts = dump_json({key: value for key, value in step.value.items() if key != "each"})
    # JSON writes a line break as `\n`, which would run into the word after it.
    fields = re.findall(r"\bitem\b(?:\.(\w+))?", re.sub(r"\\[nrt]", " ", texts))
    return sorted(set(fields)) if all(fields) and ".sql" not in texts.lower() else []


def _step_name(node: Node, action: Action) -> str:
    """Name a step for logs and drafts: by its `as`, or else by what it does."""
    if "as" in node and node.path[-2:-1] in (("steps",), ("parallel",)):
        return node.text("as")
    effect = next(iter(action.effects()))
    return shorten(f"{effect.verb} {effect.target}".strip(), 60)


def _sends(step: Node) -> str:
    owner = step["request"] if "request" in step else step
    values = {key: owner.value[key] for key in _SENT_KEYS if key in owner}
    target = next((owner.text(key) for key in METHODS if key in owner), "")
    if "?" in target:
        values["path"] = target
    return dump_json(_in_order(values)) if values else ""


def _in_order(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _in_order(value[key]) for key in sorted(value)}
    return [_in_order(item) for item in value] if isinstance(value, list) else value
