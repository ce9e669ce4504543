"""A run's results as they are saved, and how they differ from an earlier run's."""

from collections import Counter
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from toolc.commands.evaluation.scoring import Verdict
from toolc.core.diagnostics import Problem
from toolc.core.sources import read_text
from toolc.runtime.data.exact import load_json

Measured = Literal["model", "agent", "retrieval"]


class Called(BaseModel):
    tool: str
    arguments: str | None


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
    confusions: list[Confusion]
    change: Difference | None = None
    questions: list[Outcome]


def make_run(
    verdicts: list[Verdict], measured: Measured, subject: str | None, top: int | None, skipped: int
) -> Run:
    outcomes = [_outcome(verdict) for verdict in verdicts]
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


def _outcome(verdict: Verdict) -> Outcome:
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
        calls=[Called(tool=call.tool, arguments=call.arguments) for call in attempt.calls],
        answer=attempt.answer,
    )
