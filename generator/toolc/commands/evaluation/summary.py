"""A run as a person reads it."""

from collections.abc import Iterator

from toolc.commands.evaluation.runs import Run
from toolc.core.diagnostics import counted
from toolc.runtime.scalars import shorten

_CONFUSIONS_SHOWN = 15


def summary(run: Run) -> str:
    parts = ["\n".join(part(run)) for part in (_failures, _confusions, _change, _totals)]
    return "\n\n".join(filter(None, parts))


def _failures(run: Run) -> Iterator[str]:
    for outcome in run.questions:
        if not outcome.passed:
            times = f" (passed {outcome.passes} of {run.repeat} times)" * (run.repeat > 1)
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
