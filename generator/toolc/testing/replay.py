"""Makes sure that a recorded test passes, and takes from it what the tool does not read."""

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from toolc.testing.databases import is_sql_reply
from toolc.testing.probe.runner import Bench, Reply, Run
from toolc.testing.probe.samples import words_of
from toolc.testing.probe.shrinker import shrunk
from toolc.testing.redaction import redacted

Test = dict[str, Any]

_TAG = re.compile(r"(<!\[CDATA\[.*?\]\]>|<!--.*?-->|<[^<>]*>)", re.DOTALL)
_MOST_DEPTH = 100


class NotRepeatable(Exception):
    """Says why the test would fail."""


def expected(result: Any, preview: str | None) -> Test:
    return {
        "draft": preview,
        "error": result.is_error,
        "result": None if result.draft_id else result.text,
        "data": result.data,
        "files": [file.fields() for file in result.files],
    }


def finished_test(
    bench: Bench, tool: str, test: Test, secrets: Collection[str]
) -> tuple[Test, list[str]]:
    """Return the test to save, and what to tell its author."""
    settled, run = _settled(bench, tool, test)
    notes = (
        (["A test has its own addresses, clock and ids, so it expects another text than came now."])
        if (any(settled.get(key) != test.get(key) for key in ("draft", "result", "data")))
        else []
    )
    if run.failure:
        notes.append("The test expects an expression to fail. If that is a fault, remove the test.")
    whole = settled
    if run.functions:
        # Nobody knows what a function does, and so it is not run hundreds of times.
        if "replies" in settled:
            notes.append("The replies are kept whole, as a Python step runs.")
    elif "replies" in settled:
        settled = _lean(bench, tool, settled, run)
    safe, warnings = _without_credentials(bench, tool, settled, whole, run, secrets)
    return safe, [*notes, *warnings]


def _without_credentials(
    bench: Bench, tool: str, test: Test, whole: Test, real: Run, secrets: Collection[str]
) -> tuple[Test, list[str]]:
    for keeps_length in (False, True):
        safe, notes = redacted(test, whole, secrets, keeps_length)
        if safe == test:
            return test, notes
        with suppress(NotRepeatable):
            settled, run = _settled(bench, tool, safe)
            if run.branches == real.branches:
                note = "The stand-ins change the result in other places too, so read the test."
                return settled, notes + ([note] if settled != safe else [])
    raise NotRepeatable(f"the call goes another way without its credentials. {notes[0]}")


@dataclass
class _Replay(Run):
    """A test's waits take no time, so a poll may look more often than it really did."""

    last: Reply | None = None
    left: int = 0
    asked: int = 0

    def more_replies(self, asking: Any, is_sql: bool = False) -> list[Reply]:
        super().more_replies(asking, is_sql)
        self.asked += not is_sql
        is_poll = self._step is not None and "poll" in self.bench.sites[self._step].node["request"]
        return [self.last] if is_poll and self.last is not None and self.asked > self.left else []


def _settled(bench: Bench, tool: str, test: Test) -> tuple[Test, Run]:
    replies = test.get("replies", [])
    answers = [reply for reply in replies if not is_sql_reply(bench.node(reply))]
    run = _Replay(bench, last=answers[-1] if answers else None, left=len(answers))
    bench.run(tool, test, run)
    extra = run.asked - len(answers)
    if not (run.verdict.failures or extra):
        return test, run
    # A poll that ran out of time ended the call, so its replies are the last ones.
    replies = replies[:extra] if extra < 0 else replies + answers[-1:] * extra
    if run.result is not None and run.result.is_error == bool(test.get("error")):
        again = test | {"replies": replies} | expected(run.result, run.verdict.preview)
        again = {key: value for key, value in again.items() if value}
        if again.keys() == test.keys():
            test = again
    check = bench.run(tool, test, _Replay(bench))
    for failure in check.verdict.failures:
        raise NotRepeatable(f"{failure.message.split(': ', 2)[-1]} {failure.help}".strip())
    return test, check


def _lean(bench: Bench, tool: str, test: Test, whole: Run) -> Test:
    def with_replies(replies: list[Reply]) -> Test:
        return test | {"replies": [_with_text(reply, _joined) for reply in replies]}

    def holds(replies: list[Reply]) -> bool:
        if ["rows" in reply for reply in replies] != ["rows" in r for r in test["replies"]]:
            return False
        run = bench.run(tool, with_replies(replies), _Replay(bench))
        is_alike = (run.sent, run.branches) == (whole.sent, whole.branches)
        return is_alike and not run.verdict.failures

    likely = words_of(bench.sites[site].text for site in whole.reached)
    likely |= {"json", "rows", "text", "status", "headers", *map(str.lower, likely)}
    replies = [_with_text(reply, _pieces) for reply in test["replies"]]
    # A probe would take a key that only some records have for one that may be missing.
    return with_replies(shrunk(replies, holds, likely, alike=True))


def _with_text(reply: Reply, change: Callable[[Any], Any]) -> Reply:
    return reply | {"text": change(reply["text"])} if "text" in reply else reply


def _pieces(text: str) -> list[Any]:
    """Cut markup into its elements, and other text into lines, so that each can be left out."""
    if not text.lstrip().startswith("<"):
        return text.splitlines(keepends=True)
    open_elements: list[list[Any]] = [[]]
    for piece in filter(None, _TAG.split(text)):
        if re.fullmatch(r"(?s)<[^/!?].*(?<!/)>", piece) and len(open_elements) < _MOST_DEPTH:
            open_elements[-1].append(element := list[Any]())
            open_elements.append(element)
        open_elements[-1].append(piece)
        if piece.startswith("</") and open_elements[1:]:
            open_elements.pop()
    return open_elements[0]


def _joined(pieces: Any) -> str:
    return pieces if isinstance(pieces, str) else "".join(map(_joined, pieces))
