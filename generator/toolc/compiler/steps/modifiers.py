"""The keys that steps share: `if`, `as`, `each` and `freeze`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

from toolc.compiler.steps.approval import Preview, write_coverage, write_preview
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


@dataclass(frozen=True)
class Acting(Step):
    action: Action
    variable: str
    # What a test calls the step when it gives its value.
    label: str
    context: tuple[str, ...]
    terms: tuple[str, ...]
    items: Code | None
    bounds: Mapping[str, Code | None]
    # Names the step in a draft, if its value is stored there.
    frozen_as: str | None
    preview: Preview | None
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
        for effect in self.action.effects():
            context = tuple(sorted({*effect.context, *self.context}))
            is_same = context == effect.context and not self.terms
            terms = (*self.terms, *effect.terms)
            yield effect if is_same else replace(effect, context=context, terms=terms)

    def write(self, out: Block) -> None:
        self._write_preview(out)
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

    def as_result(self, out: Block, fields: Code | None) -> Code:
        """Write the step, and return its outcome as the text of a tool that has no `result`."""
        if not (self.frozen_as or out.has_stand_in(self.label)) and (
            tallied := self.action.tallied(out)
        ):
            counting, summary = tallied
            self._write_preview(out)
            out.add(replace(self, action=counting)._awaited(out))
            return self._watched(summary)
        if not (
            self.items or self.frozen_as or self.action.extras() or out.has_stand_in(self.label)
        ):
            self._write_preview(out)
            if text := self.action.as_result(out, fields):
                return self._watched(text)
            self._write_action(out)
        else:
            self.write(out)
        return ("await ", call("show_result", self.variable, fields=fields))

    def _watched(self, value: Code) -> Code:
        return value if self.site is None else call(call("watched_step", str(self.site)), value)

    def _write_preview(self, out: Block) -> None:
        if self.preview:
            write_preview(out, self.preview, self.flow)
        if self.writes:
            write_coverage(out, self.part, self.flow, repeats=self.items is not None)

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
