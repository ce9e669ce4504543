"""Runs a test in a watched build, and notes where the call went and what failed in it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from decimal import Overflow
from functools import cached_property
from typing import Any

from toolc.expressions.instrumentation import Site
from toolc.ir import Tool
from toolc.loader import Node
from toolc.pipeline.build import Checked
from toolc.pipeline.importer import runtime_module, scratch_folder
from toolc.runtime.call import MAX_WORK
from toolc.runtime.scalars import MAX_DIGITS
from toolc.testing.databases import scripted_outcome
from toolc.testing.runner import Observer, SpecTest, Verdict, close_store, run_tests

Reply = dict[str, Any]
# A test's `args`, `context`, `steps` and `now`. In place of `replies` it has `answers`, which
# lists them by the step that gets them, so that they still fit when a change skips a step.
Case = dict[str, Any]
# Given a step's site and, for SQL, its query, it makes a reply if it can.
Supply = Callable[[int, Any], Reply | None]

_NO_FAULTS = (ImportError, Overflow, OverflowError)
_DIGITS = f"{MAX_DIGITS} digits"
GIVEN_KEYS = ("args", "context", "memory", "settings", "today", "now", "steps")


@dataclass(frozen=True)
class Failure:
    """`site` is an expression, or the latest step if toolc itself failed."""

    site: int | None
    message: str
    is_crash: bool = False


@dataclass
class Bench:
    package: Any
    checked: Checked
    sites: list[Site]
    _store: str | None = None

    @contextmanager
    def sharing_store(self, tool: Tool) -> Iterator[None]:
        """Give a tool's runs one store, which is quicker, unless it would count them together."""
        project = self.checked.project
        called = {tool.name, *(effect.target for effect in tool.effects if effect.kind == "call")}
        budgets = [other.limits for other in project.all_tools if other.name in called]
        budgets += [service.limits for service in project.services if service.name in tool.services]
        with scratch_folder() as folder:
            self._store = None if any(budgets) else str(folder / "store.db")
            try:
                yield
            finally:
                close_store(self.package, str(folder / "store.db"))
                self._store = None

    def current_call(self) -> Any:
        """Return the whole call, also from inside a tool that it calls."""
        return self._execution.get().call

    @cached_property
    def _execution(self) -> Any:
        return runtime_module(self.package, "execution").CURRENT_EXECUTION

    @cached_property
    def sites_of(self) -> dict[object, list[tuple[int, Site]]]:
        """The sites that are written in each tool, with their numbers."""
        found = defaultdict[object, list[tuple[int, Site]]](list)
        for number, site in enumerate(self.sites):
            if site.node.path[:1] == ("tools",):
                found[site.node.path[1]].append((number, site))
        return found

    def node(self, test: dict[str, Any]) -> Node:
        """Hold a test that is written nowhere."""
        nodes = [*self.checked.specs.sections["tools"].values()] or [self.sites[0].node]
        return nodes[0].holding(test)

    def run(self, tool: str, test: dict[str, Any], run: "Run") -> "Run":
        return self.run_written(SpecTest(tool, "probe", self.node(test)), run)

    def run_written(self, test: SpecTest, run: "Run") -> "Run":
        run.store = self._store
        [run.verdict] = run_tests(self.package, self.checked, [test], run)
        return run

    def try_case(self, tool: str, case: Case, supply: Supply = lambda *_: None) -> "CaseRun":
        run = CaseRun(self, case=case, supply=supply)
        self.run(tool, _given(case) | {"approve": True}, run)
        return run


@dataclass
class Run(Observer):
    """A run of a test as it is written."""

    bench: Bench
    written: list[Reply] = field(default_factory=list)
    verdict: Verdict = field(init=False)
    # Each site that gave a value, and whether that was true.
    taken: set[tuple[int, bool]] = field(default_factory=set)
    failure: Failure | None = None
    answers: dict[int, list[Reply]] = field(default_factory=dict)
    # What was sent to services, and the Python functions that were called.
    sent: list[object] = field(default_factory=list)
    functions: list[str] = field(default_factory=list)
    _step: int | None = None
    _call: Any = None
    _turns: Counter[int] = field(default_factory=Counter)

    @property
    def branches(self) -> frozenset[tuple[int, bool]]:
        return frozenset(pair for pair in self.taken if self.bench.sites[pair[0]].is_condition)

    @property
    def result(self) -> Any:
        return self.verdict.result

    @property
    def reached(self) -> set[int]:
        return {site for site, _ in self.taken}

    def watch(self, kind: str, subject: Any) -> Callable[[Any], None]:
        if kind == "value":
            self.taken.add((subject[0], bool(subject[1])))
        elif kind == "step":
            self._step = subject
        elif kind == "failure":
            self._failed(*subject)
        elif kind == "crash" and not (self.failure or isinstance(subject, _NO_FAULTS)):
            self.failure = Failure(self._step, f"{type(subject).__name__}: {subject}", True)
        elif kind == "python":
            self.functions.append(subject[0])
        elif kind == "sql":
            self.sent.append(repr(subject.statements))
            return lambda outcome: self._note(scripted_outcome(outcome, subject.writes))
        return super().watch(kind, subject)

    def more_replies(self, asking: Any, is_sql: bool = False) -> list[Reply]:
        if not is_sql:
            self.sent.append((asking.method, str(asking.url), _body(asking)))
            if self.written:
                self._note(self.written.pop(0))
        return []

    def _failed(self, site: int, error: Exception) -> None:
        # An `errors` template that fails gives way to the status, and a limit is no fault.
        if self.failure or self.bench.sites[site].key == "errors":
            return
        is_too_large = isinstance(error, _NO_FAULTS) or _DIGITS in str(error)
        if self.bench.current_call().work <= MAX_WORK and not is_too_large:
            is_worded = isinstance(error, self.bench.package.ToolError)
            self.failure = Failure(site, str(error) if is_worded else f"{type(error).__name__}.")

    def _turn(self) -> tuple[int, int]:
        """Count the running step's replies. An approval runs the tool again from its start."""
        assert self._step is not None
        if (call := self.bench.current_call()) is not self._call:
            self._call, self._turns = call, Counter()
        self._turns[self._step] += 1
        return self._step, self._turns[self._step] - 1

    def _note(self, reply: Reply) -> None:
        step, turn = self._turn()
        self.answers[step] = [*self.answers.get(step, [])[:turn], reply]


class _KeptFromRunning(Exception):
    pass


@dataclass
class CaseRun(Run):
    """A run whose replies are handed out as they are asked for. A step's last one repeats."""

    case: Case = field(default_factory=dict)
    supply: Supply = lambda *_: None
    replies: list[Reply] = field(default_factory=list)
    # The step and the turn that each of those went to.
    asked: list[tuple[int, int]] = field(default_factory=list)
    queries: dict[int, Any] = field(default_factory=dict)
    # The step at which it could not go on.
    stuck_at: int | None = None

    def watch(self, kind: str, subject: Any) -> Callable[[Any], None]:
        if kind == "python":
            self.stuck_at = self._step
            raise _KeptFromRunning
        if kind == "sql" or (kind == "crash" and self.stuck_at is not None):
            return lambda outcome: None
        return super().watch(kind, subject)

    def more_replies(self, asking: Any, is_sql: bool = False) -> list[Reply]:
        step, turn = self._turn()
        if is_sql:
            self.queries[step] = asking
        if step not in self.answers:
            given = self.case.get("answers", {}).get(step)
            made = None if given else self.supply(step, asking if is_sql else None)
            if not (given := given if made is None else [made]):
                self.stuck_at = step
                return []
            self.answers[step] = given
        reply = self.answers[step][min(turn, len(self.answers[step]) - 1)]
        self.asked.append((step, turn))
        # In a test, a reply with nothing in it would be taken for one over HTTP.
        self.replies.append(reply or ({"rows": []} if is_sql else {}))
        return self.replies[-1:]

    @property
    def completed(self) -> Case:
        """Its case, with the answers that were asked for and no others."""
        return self.case | {"answers": self.answers}

    def as_test(self) -> dict[str, Any]:
        test = _given(self.case) | {
            "approve": self.verdict.preview is not None,
            "replies": self.replies,
        }
        return {key: value for key, value in test.items() if value}


def _given(case: Case) -> dict[str, Any]:
    return {key: case[key] for key in GIVEN_KEYS if key in case}


def _body(request: Any) -> bytes:
    # The boundary of a form with files is random.
    boundary = request.headers.get("content-type", "").partition("boundary=")[2]
    return bytes(request.content.replace(boundary.encode(), b""))
