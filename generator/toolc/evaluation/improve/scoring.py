"""Decides which drafts stay, from how the same questions went before and after them."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from toolc.evaluation.scoring import Verdict


@dataclass(frozen=True)
class Comparison:
    """For each tool, over the questions that expect it or on which it was called."""

    asked: Counter[str]
    before: Counter[str]
    after: Counter[str]
    # Over all questions.
    gain: int

    def score(self, name: str) -> str:
        return f"{self.before[name]} -> {self.after[name]} of {self.asked[name]} passed"


def compare(before: Sequence[Verdict], after: Sequence[Verdict]) -> Comparison:
    asked, passed_before, passed_after, gain = Counter[str](), Counter[str](), Counter[str](), 0
    for old, new in zip(before, after, strict=True):
        # An outage in the first run must not count in a draft's favour.
        if old.attempt.error:
            continue
        gain += new.passed - old.passed
        calls = [*old.attempt.calls, *new.attempt.calls]
        for name in filter(None, {old.question.tool, *(call.tool for call in calls)}):
            asked[name] += 1
            passed_before[name] += old.passed
            passed_after[name] += new.passed
    return Comparison(asked, passed_before, passed_after, gain)


def losers(
    comparison: Comparison, drafted: Collection[str], wins_ties: Collection[str]
) -> dict[str, str]:
    """Give the drafts that must go, each with its reason."""
    found = {}
    for name in drafted:
        change = comparison.after[name] - comparison.before[name]
        if not comparison.asked[name]:
            found[name] = "no question could check it"
        elif change < 0:
            found[name] = f"it did worse: {comparison.score(name)}"
        elif change == 0 and 2 * comparison.after[name] <= comparison.asked[name]:
            # Questions that fail either way would not show that the draft misleads.
            found[name] = f"it did no better, and too few questions pass: {comparison.score(name)}"
        elif change == 0 and name not in wins_ties:
            found[name] = f"it did no better, and is no shorter: {comparison.score(name)}"
    if found or comparison.gain >= 0:
        return found
    # The loss is on other tools' questions, so those with nothing to show for it go first.
    idle = [name for name in drafted if comparison.after[name] == comparison.before[name]]
    return dict.fromkeys(idle or drafted, "questions about other tools did worse")
