"""The keys that steps share: `if`, `as`, `each` and `freeze`."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

from toolc.compiler.steps.approval import (
    Actions,
    Preview,
    write_coverage,
    write_preview,
    write_unconditional_reviews,
)
from toolc.compiler.steps.registry import Action
from toolc.expressions.dataflow import Flow, Part, need_code
from toolc.ir import Block, Effect, Step
from toolc.printer import Code, Symbol, Text, call, list_of
from toolc.runtime.truncation import ALL, SHOWN, Need


def write_function(out: Block, wish: str, parameters: Code, body: Callable[[], Code]) -> str:
    """Write a coroutine inside the handler. `body` writes its statements and gives its value."""
    name = out.fresh(wish)
    out.blank()
    with out.block(f"async def {name}(", parameters, ") -> ", Symbol("Any")):
        out.add("return ", body())
    out.blank()
    return name


@dataclass(frozen=True)
class Guarded(Step):
    condition: Code
    step: Step
    variables: tuple[str, ...]

    def children(self) -> Iterable[Step]:
        return [self.step]

    def effects(self) -> Iterable[Effect]:
        return ()

    def write(self, out: Block) -> None:
        for variable in filter(out.is_read, self.variables):
            out.assign(variable, "None", untyped=True)
        with out.block("if ", self.condition):
            self.step.write(out)
        if isinstance(self.step, Acting) and self.step.is_last_write:
            with out.block("else"):
                out.add(call("no_more_writes"))


@dataclass(frozen=True)
class Acting(Step):
    action: Action
    variable: str
    # What a test calls the step when it gives its value.
    label: str
    context: tuple[str, ...]
    terms: tuple[str, ...]
    sends: str
    items: Code | None
    bounds: Mapping[str, Code | None]
    # Names the step in a draft, if its value is stored there.
    frozen_as: str | None
    preview: Preview | None
    # The calls that say whether the user and a reviewer must approve.
    conditions: tuple[Code, ...]
    actions: Actions
    name: str
    flow: Flow
    part: Part
    # Its number in a build that is watched.
    site: int | None = None

    @property
    def writes(self) -> bool:
        return any(effect.writes for effect in self.action.effects())

    def children(self) -> Iterable[Step]:
        return ()

    def effects(self) -> Iterable[Effect]:
        for number, effect in enumerate(self.action.effects()):
            context = tuple(sorted({*effect.context, *self.context}))
            # The first is the step's own. A called tool's effects follow it.
            sends = effect.sends if number else self.sends
            if context != effect.context or self.terms or sends != effect.sends:
                terms = (*self.terms, *effect.terms)
                effect = replace(effect, context=context, terms=terms, sends=sends)
            yield effect

    @property
    def is_last_write(self) -> bool:
        return self.writes and self.part is self.flow.writes[-1]

    def write(self, out: Block) -> None:
        with self._as_step(out):
            self._write_value(out)

    def write_as_result(self, out: Block, fields: Code | None) -> None:
        """Write the step, and return its outcome as the text of a tool that has no `result`."""
        with self._as_step(out):
            out.add("return ", self._result(out, fields))

    def _as_step(self, out: Block) -> AbstractContextManager[None]:
        if self.preview:
            write_preview(out, self.preview, self.flow)
        for condition in self.conditions:
            out.add(condition)
        if self.writes:
            write_unconditional_reviews(out, self.part, self.flow, self.actions)
            write_coverage(out, self.part, self.flow, repeats=self.items is not None)
        is_last_write = "True" if self.is_last_write else None
        return out.block("with ", call("step", Text(self.name), is_last_write=is_last_write))

    def _write_value(self, out: Block) -> None:
        if not out.has_stand_in(self.label):
            self._write_action(out)
            return
        for variable in (self.variable, *self.action.extras()):
            out.assign(variable, "None", untyped=True)
        with out.block("if ", call("has_stand_in", Text(self.label))):
            writes = "True" if self.writes else None
            out.assign(self.variable, ("await ", call("stand_in", Text(self.label), writes=writes)))
        with out.block("else"):
            self._write_action(out)

    def _result(self, out: Block, fields: Code | None) -> Code:
        is_live = not (self.frozen_as or out.has_stand_in(self.label))
        if is_live and (tallied := self.action.tallied(out)):
            counting, summary = tallied
            out.add(replace(self, action=counting)._awaited(out))
            return self._watched(summary)
        is_plain = is_live and not (self.items or self.action.extras())
        if is_plain and (text := self.action.as_result(out, fields)):
            return self._watched(text)
        self._write_value(out)
        return ("await ", call("show_result", self.variable, fields=fields))

    def _watched(self, value: Code) -> Code:
        return value if self.site is None else call(call("watched_step", str(self.site)), value)

    def _write_action(self, out: Block) -> None:
        extras = list(self.action.extras())
        if not self.frozen_as:
            value, targets = self._watched(self._awaited(out)), []
        else:

            def read() -> Code:
                return list_of([self._awaited(out), *extras]) if extras else self._awaited(out)

            function = write_function(out, f"read_{self.variable}", "", read)
            stored = ("await ", call("frozen", Text(self.frozen_as), function, *self._inputs()))
            value, targets = self._watched(stored), extras
        if targets:
            out.add(", ".join([self.variable, *targets]), " = ", value)
        elif out.is_read(self.variable):
            out.assign(self.variable, value)
        else:
            out.add(value)

    def _inputs(self) -> list[Code]:
        """Return a function for each value that the step reads."""
        codes: list[Code] = []
        for found in self.part.evaluations:
            others = [it.code for it in found.references if it.source is not self.part]
            is_whole = found.code is not None and len(others) == len(found.references)
            codes += [found.code] if found.code and is_whole else others
        return [("lambda: ", code) for code in dict.fromkeys(codes)]

    def _awaited(self, out: Block) -> Code:
        for variable, first in self.action.extras().items():
            out.assign(variable, first)
        need = self.part.need
        if not any(need) and (self.frozen_as or out.is_read(self.variable)):
            need = SHOWN
        if self.items is None:
            return ("await ", self.action.start(out, need))
        bounds = {**self.bounds, "writes": "True" if self.writes else None}
        bounds["need"] = need_code(need)
        # What is read of each item's own value is not tracked, so it is taken to be all.
        if need.required:
            need = Need(required=ALL)
        elif any(need) and self.flow.is_read(self.part):
            need = Need(computed=ALL)
        if together := self.action.for_all(out, self.items, bounds, need):
            return ("await ", together)
        if self.action.extras():
            # Items that overlapped would see one another's.
            bounds["concurrency"] = "1"
        item, wish = ("item: ", Symbol("Any")), f"{self.variable}_for"
        function = write_function(out, wish, item, lambda: ("await ", self.action.start(out, need)))
        return ("await ", call("for_each", self.items, function, **bounds))
