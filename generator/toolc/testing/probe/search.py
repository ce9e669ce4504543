"""Probes one tool: from calls that work, through each change to them, to those that fail."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from toolc.expressions.instrumentation import RowFacts, Site
from toolc.ir import Schema, Tool
from toolc.runtime.scalars import shorten
from toolc.runtime.schemas import reference_name
from toolc.testing.probe.generator import NOW, Guess, Maker
from toolc.testing.probe.mutations import Change, Varier, applied, body_changes, status_changes
from toolc.testing.probe.runner import Bench, Case, CaseRun, Failure, Reply
from toolc.testing.probe.samples import (
    Knowledge,
    made_possible,
    row_schema,
    rows_schema,
    spec_texts,
    words_of,
)
from toolc.testing.probe.shrinker import Path, parts, replaced

MOST_CALLS = 400
_MOST_GUESSES = 20
_TAKEN_APART = re.compile(
    r"\b(?:split|find|find_all|parse_json)\(([^,)]*)|(?<=[\w\])])\[([^\]]*)\]"
)


@dataclass(frozen=True)
class Fault:
    tool: str
    failure: Failure
    case: Case
    # What makes `case` fail, unless it fails as it is.
    change: Change | None


@dataclass
class Probed:
    tool: str
    calls: int = 0
    largest: str = ""
    faults: dict[object, Fault] = field(default_factory=dict)
    # Why some or all of it could not be tried.
    gaps: dict[str, None] = field(default_factory=dict)
    is_skipped: bool = True


class Explorer:
    def __init__(self, bench: Bench, knowledge: Knowledge, tool: Tool) -> None:
        self._bench, self._knowledge, self._tool = bench, knowledge, tool
        texts = spec_texts(bench, tool)
        self._spec, self._words = " ".join(texts), words_of(texts)
        self._arguments = Maker(self._resolve, self._words | {a.name for a in tool.arguments})
        self._arguments.is_for_arguments = True
        self._found = Probed(tool.name)
        self._taken: set[tuple[int, bool]] = set()
        self._answered: set[int] = set()
        self._reached: set[int] = set()
        self._refusal = ""
        self._waiting = list[CaseRun]()

    def explore(self) -> Probed:
        written = self._knowledge.cases[self._tool.name]
        for case in written:
            self._try({"args": {}, "context": {}} | case)
        # Tests leave out fields that a schema has, so a call is made from the schemas too.
        fullest = max(written, key=lambda case: len(case["answers"]), default=None)
        if fullest is None:
            self._try(self._made_case(self._arguments))
            if not self._waiting:
                # Some arguments may not go together.
                self._found.gaps.clear()
                self._try(self._made_case(Maker(self._resolve, is_for_arguments=True)))
        elif any(self._schema(step) for step in fullest["answers"]):
            kept = {k: v for k, v in fullest["answers"].items() if not self._schema(k)}
            self._try({"args": {}, "context": {}} | fullest | {"answers": kept})
        tried: dict[object, set[object]] = {}
        while self._waiting:
            self._waiting.sort(key=lambda run: len(run.reached))
            base = self._waiting.pop()
            course = self._course(base)
            for change in self._changes(base):
                # The same change is worth another try only where the call computes something else.
                if (key := (change.path, change.words)) in tried and course <= tried[key]:
                    continue
                if self._found.calls >= MOST_CALLS:
                    self._found.gaps[f"it has more to try than {MOST_CALLS} calls"] = None
                    return self._found
                tried.setdefault(key, set()).update(course)
                self._try(applied(base.completed, change), base, change)
        if self._refusal and not (self._found.largest or self._found.faults):
            self._found.gaps[f"every call ended in an error, such as: {self._refusal}"] = None
        if not (self._found.gaps or self._found.faults) and (missed := self._never_reached()):
            text = shorten(" ".join(missed.text.split()), 60)
            self._found.gaps[f"no call got as far as `{text}`, on line {missed.span.line}"] = None
        return self._found

    def _never_reached(self) -> Site | None:
        """Return the first of the tool's own expressions that no call worked out."""
        for number, site in self._bench.sites_of[self._tool.name]:
            # The text of a refusal is on no way to a result.
            is_aside = {"errors", "else"} & {*site.node.path[2:]}
            if site.role == "expression" and number not in self._reached and not is_aside:
                return site
        return None

    def _course(self, run: CaseRun) -> set[object]:
        """Return the expressions, choices and steps that a call went through."""
        roles = {pair: self._bench.sites[pair[0]].role for pair in run.taken}
        choices = {pair for pair, role in roles.items() if role == "choice"}
        return {
            *(p[0] for p, role in roles.items() if role == "expression"),
            *choices,
            *run.answers,
        }

    def _made_case(self, maker: Maker) -> Case:
        schemas = self._bench.checked.project.context
        context = {name: self._arguments.make(schemas[name], name) for name in self._tool.context}
        case = {"args": maker.make(self._tool.parameters), "context": context}
        return case | {"now": NOW, "answers": {}}

    def _try(self, case: Case, base: CaseRun | None = None, change: Change | None = None) -> None:
        run, found = self._run(case), self._found
        self._reached |= run.reached
        if run.stuck_at is not None:
            found.gaps[self._why_stuck(run.stuck_at)] = None
        if run.result is None or (run.stuck_at is not None and not run.answers):
            return
        if run.failure:
            found.is_skipped = False
            if self._is_fault(run, run.failure, base, change):
                self._keep(run, run.failure, base, change)
            elif base is None:
                found.gaps[f"no reply could be made that it reads. {run.failure.message}"] = None
            return
        if run.result.text.startswith("Invalid arguments") and not run.taken:
            if base is None and not self._knowledge.cases[found.tool]:
                said = shorten(" ".join(run.result.text.split()), 200)
                found.gaps[f"no arguments could be made for it, so it needs a test. {said}"] = None
            return
        found.is_skipped = False
        if run.result.is_error:
            self._refusal = self._refusal or shorten(" ".join(run.result.text.split()), 200)
        else:
            found.largest = max(found.largest, run.result.text, key=len)
        is_new = not (self._taken >= run.branches and self._answered >= {*run.answers})
        if base is None or (is_new and not (change and change.is_long)):
            self._taken.update(run.branches)
            self._answered.update(run.answers)
            self._waiting.append(run)

    def _keep(
        self, run: CaseRun, failure: Failure, base: CaseRun | None, change: Change | None
    ) -> None:
        way = (failure.site, re.sub(r'"[^"]*"|\d+', "", failure.message))
        case = run.completed
        if base and change:
            # The replies that only the changed call asked for belong to the case as well.
            case = base.completed | {"answers": run.answers | base.answers}
            if self._bench.try_case(self._tool.name, applied(case, change)).failure != failure:
                case, change = run.completed, None
        self._found.faults.setdefault(way, Fault(self._tool.name, failure, case, change))

    def _run(self, case: Case) -> CaseRun:
        """Run a case. Where the tool cannot read a text that was made up, another is tried."""
        for _ in range(_MOST_GUESSES):
            self._found.calls += 1
            run = self._bench.try_case(self._tool.name, case, self._supply)
            case, blamed = run.completed, _blamed_guesses(run)
            if not blamed or not all(guess.next() for _, guess in blamed):
                break
            for path, guess in blamed:
                case = replaced(case, path, guess.next())
        return run

    def _is_fault(
        self, run: CaseRun, failure: Failure, base: CaseRun | None, change: Change | None
    ) -> bool:
        """Tell a fault of the tool's from a lack in the replies that the probe gave it."""
        if failure.is_crash or failure.site is None:
            return True
        if _blamed_guesses(run):
            return False
        if not (run.answers or run.case.get("steps")):
            return True
        expression = self._knowledge.behind(failure.site, run)
        has_worked = base is not None and failure.site in base.reached
        if not has_worked and _takes_apart_a_guess(expression, run):
            return False
        # A real reply would have had the key that other arguments ask for.
        if self._knowledge.computes_key(expression) and not (
            has_worked and change and change.path[0] != "args"
        ):
            return False
        if has_worked or (change and change.path[0] == "answers" and not change.path[2:]):
            return True
        seen = [base and base.completed, run.completed]
        return not self._knowledge.reads_unknown(expression, seen, self._tool, run)

    def _changes(self, base: CaseRun) -> Iterator[Change]:
        case, deciding = base.completed, self._knowledge.deciding_words(base)
        reached = "\n".join(self._bench.sites[site].text for site in sorted(base.reached))
        varier = Varier(self._arguments, self._knowledge, self._spec, deciding, reached)

        def varier_for(path: Path) -> tuple[Varier, Schema | None]:
            step = path[1] if path[0] == "answers" else None
            of_step = replace(varier, maker=self._maker(step))
            if step in base.queries:
                return of_step, rows_schema(base.queries[step], self._row_facts(step))
            return of_step, None if step is None else self._schema(step)

        for change in body_changes(case, varier_for):
            is_of_rows = change.path[0] == "answers" and change.path[1] in base.queries
            yield self._as_a_database_would(change, base) if is_of_rows else change
        yield from status_changes(case, self._bench.sites)
        yield from varier.changes(("args",), case["args"], self._tool.parameters)
        schemas = self._bench.checked.project.context
        optional = {n: schemas[n] for n in case["context"] if "default" in schemas.get(n, ())}
        yield from varier.changes(("context",), case["context"], {"properties": optional})

    def _as_a_database_would(self, change: Change, base: CaseRun) -> Change:
        _, step, turn, *inside = change.path
        old = base.answers[step][turn]
        new = replaced(old, tuple(inside), change.new)
        possible = made_possible(new, base.queries[step], self._row_facts(step))
        is_whole = possible == new or change.is_long
        return change if is_whole else Change(change.path[:3], old, possible, change.words)

    def _row_facts(self, step: int) -> RowFacts:
        replies = self._bench.sites[step].replies()
        return replies.rows if replies else RowFacts()

    def _supply(self, step: int, query: Any) -> Reply | None:
        if schema := self._schema(step):
            return {"json": self._maker(step).make(schema)}
        if step in self._knowledge.replies:
            return self._knowledge.replies[step]
        if query is not None:
            row = self._maker(step).make(row_schema(query))
            rows = [row] * max(self._row_facts(step).fewest, 1)
            return {"rows": rows} if row else {"rows": [], "count": 1}
        # With no body, what it does before and after the request is tried all the same.
        return None if self._is_read(step) else {}

    def _is_read(self, step: int) -> bool:
        node = self._bench.sites[step].node
        if node.get("request", {}).keys() & {"paginate", "poll", "success", "graphql"}:
            return True
        # Under `steps`, the name occurs once where it is bound.
        uses = re.findall(rf"\b{re.escape(node.text('as'))}\b", self._spec) if "as" in node else []
        return len(uses) > (node.path[:-2] != ())

    def _schema(self, step: int) -> Schema | None:
        site = self._bench.sites[step]
        replies = site.replies()
        is_json = site.node["request"]["reply"].get("format", "json") == "json"
        return (
            {"anyOf": [*replies.schemas]} if is_json and replies and any(replies.schemas) else None
        )

    def _maker(self, step: int | None) -> Maker:
        replies = None if step is None else self._bench.sites[step].replies()
        texts = {} if step is None else self._knowledge.texts[step]
        return Maker(replies.resolve if replies else dict, self._words, texts)

    def _resolve(self, schema: Schema) -> Schema:
        return (
            self._tool.definitions.get(reference_name(schema), {}) if "$ref" in schema else schema
        )

    def _why_stuck(self, step: int) -> str:
        site = self._bench.sites[step]
        if site.is_python:
            return f"no test gives the value of the Python step `{site.text}` under `steps`"
        name = f"`{site.text}`" if site.text else f"the request on line {site.span.line}"
        return f"{name} has no `reply.schema`, and no test gives it a reply"


def _takes_apart_a_guess(expression: str, run: CaseRun) -> bool:
    """Tell whether a reply's made-up text is split, searched or looked up, and so may be why."""
    names = {path[-1] for path, part in parts(run.answers) if isinstance(part, Guess)}
    return any(
        name in names for found in _TAKEN_APART.findall(expression) for name in words_of(found)
    )


def _blamed_guesses(run: CaseRun) -> list[tuple[Path, Guess]]:
    if not run.failure:
        return []
    said = run.failure.message.lower()
    guesses = [(path, part) for path, part in parts(run.completed) if isinstance(part, Guess)]
    # An expression may have cut the text before it failed on it.
    whole = [(path, guess) for path, guess in guesses if f'"{guess.lower()}"' in said]
    named = [(path, guess) for path, guess in whole if str(path[-1]).lower() in said]
    return named or whole or [pair for pair in guesses if f'"{pair[1].lower()[:4]}' in said]
