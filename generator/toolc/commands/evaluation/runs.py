"""A run's results as they are saved, and how they differ from an earlier run's."""

from collections import Counter
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from toolc.commands.evaluation.scoring import Verdict
from toolc.core.diagnostics import Problem
from toolc.core.sources import read_text
from toolc.runtime.scalars import load_json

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
