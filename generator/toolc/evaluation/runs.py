"""A run's results: saved, compared with an earlier run, and summarised."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from toolc.diagnostics import Problem, counted
from toolc.evaluation.scoring import Verdict
from toolc.loader import read_text
from toolc.runtime.scalars import load_json, shorten

Measured = Literal["model", "agent", "retrieval"]


class Called(BaseModel):
    tool: str
    arguments: str | None
    outcome: str | None = None


class Outcome(BaseModel):
    id: str
    ask: str
    place: str
    expected: str | None
    chosen: str | None
    passed: bool
    # True when the question failed for want of a usable reply.
    error: bool
    problems: list[str]
    calls: list[Called]
    answer: str | None
    # How many of the run's `repeat` times it passed. The rest describes the first that failed.
    passes: int | None = None
    prompt_tokens: int | None = None


class Confusion(BaseModel):
    expected: str
    chosen: str
    count: int


class Difference(BaseModel):
    """Covers the questions that both runs asked, so that a new question cannot move it."""

    shared: int
    passed_before: int
    passed_now: int
    fixed: list[str]
    broken: list[str]


class Run(BaseModel):
    version: Literal[1]
    measured: Measured
    # The model or the agent.
    subject: str | None
    top: int | None
    accuracy: float
    passed: int
    total: int
    skipped: int
    repeat: int = 1
    confusions: list[Confusion]
    change: Difference | None = None
    questions: list[Outcome]


def make_run(
    verdicts: list[Verdict], measured: Measured, subject: str | None, top: int | None, skipped: int
) -> Run:
    """A question that has several verdicts passes only if all of them do."""
    by_question: dict[str, list[Verdict]] = {}
    for verdict in verdicts:
        by_question.setdefault(verdict.question.id, []).append(verdict)
    outcomes = [_outcome(repeated) for repeated in by_question.values()]
    passed = sum(outcome.passed for outcome in outcomes)
    pairs = Counter((o.expected, o.chosen) for o in outcomes)
    return Run(
        version=1,
        measured=measured,
        subject=subject,
        top=top,
        accuracy=passed / len(outcomes),
        passed=passed,
        total=len(outcomes),
        skipped=skipped,
        repeat=len(verdicts) // len(outcomes),
        confusions=[
            Confusion(expected=expected, chosen=chosen, count=count)
            for (expected, chosen), count in pairs.most_common()
            if expected and chosen and expected != chosen
        ],
        questions=outcomes,
    )


def load_run(path: Path) -> Run | None:
    try:
        return Run.model_validate(load_json(read_text(path).text))
    except (ValueError, Problem):
        return None


def difference(before: Run, now: Run) -> Difference:
    passed = {outcome.id: outcome.passed for outcome in before.questions}
    shared = [outcome for outcome in now.questions if outcome.id in passed]
    return Difference(
        shared=len(shared),
        passed_before=sum(passed[outcome.id] for outcome in shared),
        passed_now=sum(outcome.passed for outcome in shared),
        fixed=[o.ask for o in shared if o.passed and not passed[o.id]],
        broken=[o.ask for o in shared if passed[o.id] and not o.passed],
    )


def _outcome(repeated: list[Verdict]) -> Outcome:
    verdict = min(repeated, key=lambda verdict: verdict.passed)
    question, attempt, span = verdict.question, verdict.attempt, verdict.question.place.span
    return Outcome(
        id=question.id,
        ask=question.ask,
        place=f"{span.file.as_posix()}:{span.line}:{span.column}",
        expected=question.tool,
        chosen=verdict.chosen,
        passed=verdict.passed,
        error=attempt.error is not None,
        problems=verdict.problems,
        calls=[
            Called(tool=c.tool, arguments=c.arguments, outcome=c.outcome) for c in attempt.calls
        ],
        answer=attempt.answer,
        passes=sum(verdict.passed for verdict in repeated),
        prompt_tokens=attempt.prompt_tokens,
    )


_CONFUSIONS_SHOWN = 15


def summary(run: Run) -> str:
    parts = ["\n".join(part(run)) for part in (_failures, _confusions, _change, _totals)]
    return "\n\n".join(filter(None, parts))


def _failures(run: Run) -> Iterator[str]:
    for outcome in run.questions:
        if not outcome.passed:
            times = f" (passed {outcome.passes} of {run.repeat} times)" if run.repeat > 1 else ""
            yield f"{outcome.place}: {_line(outcome.ask)}{times}"
            yield from (f"    {_line(problem, 500)}" for problem in outcome.problems)


def _confusions(run: Run) -> Iterator[str]:
    if run.confusions:
        yield "Confused (expected -> chosen):"
    for pair in run.confusions[:_CONFUSIONS_SHOWN]:
        yield f"  {pair.count:>3}  {pair.expected} -> {_line(pair.chosen)}"
    if rest := run.confusions[_CONFUSIONS_SHOWN:]:
        yield f"  and {counted(len(rest), 'more pair')}; --format json lists them."


def _change(run: Run) -> Iterator[str]:
    if change := run.change:
        yield (
            f"Since the saved run: {change.passed_before} -> {change.passed_now} passed,"
            f" of the {counted(change.shared, 'question')} in both."
        )
        yield from (f"  broken: {_line(ask)}" for ask in change.broken)
        yield from (f"  fixed:  {_line(ask)}" for ask in change.fixed)


def _totals(run: Run) -> Iterator[str]:
    score = f"{run.passed} of {counted(run.total, 'question')} ({run.accuracy:.1%})"
    if run.measured == "retrieval":
        place = "first" if run.top == 1 else f"in its first {run.top}"
        yield f"Retrieval put the expected tool {place} for {score}."
        yield "This measured search, not a model. Arguments and answers were not checked."
        if run.skipped:
            yield f"Left out, as no tool is expected: {counted(run.skipped, 'question')}."
        return
    yield f"{run.subject} passed {score}."
    if run.repeat > 1:
        unsteady = sum(bool(outcome.passes) and not outcome.passed for outcome in run.questions)
        yield f"Each had to pass {run.repeat} times. Passed only some of them: {unsteady}."
    if named := [outcome for outcome in run.questions if outcome.expected]:
        right = sum(outcome.chosen == outcome.expected for outcome in named)
        yield f"The choice of tool was right in {right} of {len(named)}."
    if errors := sum(outcome.error for outcome in run.questions):
        yield f"Counted as failed for want of a usable reply: {counted(errors, 'question')}."


def _line(text: str, limit: int = 160) -> str:
    return shorten(" ".join(text.split()), limit)
