"""Carry out an approved or resumed draft, and record what became of it."""

import json
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from ..context import supplied_context
from ..environment import environment
from ..errors import ChangedError, StoreError, ToolError
from ..execution import (
    DEFAULT_REVIEW_SECONDS,
    Drafted,
    Execution,
    Runnable,
    fingerprint,
    in_review_result,
    preview_of,
)
from ..files import digests_in, file_digest, map_files, takes_files
from ..gate import Intent, Write
from ..models import plain
from ..results import Result
from ..scalars import dump_json, shorten
from ..threads import computed
from .journal import Journal
from .previews import LATER_VALUE, quoted
from .records import Claim, Draft, DraftStore, DraftWrite, Viewer, event_line

_WHY_NOT_OPEN = {
    "pending": "has not been approved yet",
    "in review": "waits for a reviewer",
    "expired": "has expired, so nothing was done",
    "rejected": "was rejected, so nothing was done",
    "refused": "was no longer valid when it was approved, so nothing was done",
    "done": "was already carried out, and is not run again",
    "partly done": "was already approved and is partly done. It can be resumed",
    "dismissed": "was partly done, and has been dismissed",
    "failed": "was already tried and failed, and is not run again",
    "outcome unknown": "was already approved (outcome unknown: it is running or was cut off)"
    " and is not run again",
}
_WRITE_STATUSES = {"done": "done", "unknown": "outcome unknown"}
_MAX_JOURNAL_CHARS = 20_000_000
_MAX_ATTEMPTS = 100


def not_open(draft: Draft | None) -> ToolError:
    reason = _WHY_NOT_OPEN[draft.status] if draft else "no longer exists"
    return ToolError(f"This draft {reason}.").logged_as("the draft was already decided")


class Approval(Execution):
    def __init__(self, tool: Runnable, store: DraftStore, draft: Draft, viewer: Viewer) -> None:
        super().__init__(tool)
        self.call.draft_id = draft.id
        self.call.kept = dict(draft.kept)
        self.call.journal = Journal({}, draft.runs)
        self.user = draft.owner
        self._store = store
        self._draft = draft
        self._viewer = viewer
        self._claim: Claim | None = None
        self._attempts = 0

    def needs_approval(self) -> bool:
        return True

    def context_value(self, name: str) -> Any:
        stored = self._draft.context.get(name)
        has_files = takes_files(self.tool.package.context[name]) and any(digests_in(stored))
        return _supplied_again(name, stored) if has_files else stored

    async def load_memory(self) -> None:
        self.conversation, self.call.memory = self._draft.conversation, dict(self._draft.memory)

    async def at_first_write(self, write: Intent) -> None:
        draft, user = self._draft, self._viewer.user
        changes = _changes(draft, await computed(preview_of, self), fingerprint(write))
        if changes := changes or self._changed_approvers():
            raise ChangedError(
                f"Things have changed since the preview, so nothing was done. {changes} Ask again."
            )
        if draft.status == "pending" and self.review_scopes():
            raise Drafted(await self._send_to_review())
        # The claim records the worst case, which stays true if the process dies from here on.
        action = {"pending": "confirmed", "in review": "approved"}.get(draft.status, "resumed")
        self._claim = Claim(draft, user, action)
        while not await self._claim.take():
            await self._check_still_open()

        await self.count()

    def _changed_approvers(self) -> str:
        draft = self._draft
        if draft.status == "pending":
            return ""
        if not set(self.review_scopes()) <= set(draft.review_scopes):
            return "It now needs another review."
        was_confirmed = any(event.action == "confirmed" for event in draft.events)
        if self.tool.confirm and self.call.wants_confirmation and not was_confirmed:
            return "It now needs the user's confirmation."
        return ""

    async def _send_to_review(self) -> Result:
        draft, user, scopes = self._draft, self._viewer.user, self.review_scopes()
        events = event_line("confirmed", user) + event_line("sent to review")
        columns: dict[str, Any] = {"review_scopes": scopes}
        if self.tool.handler().expires is None:
            columns["expires"] = environment().now() + DEFAULT_REVIEW_SECONDS
            self.tool.package.writes.drafted(draft.id, draft.owner, DEFAULT_REVIEW_SECONDS)
        while not await self._store.move(draft, "in review", user, events, **columns):
            current = await self._store.get(draft.id)
            if current and current.status == "in review":
                break
            await self._check_still_open()
        else:
            await self.notify(draft.id, draft.preview)
        return in_review_result(draft.id, draft.preview, scopes)

    async def _check_still_open(self) -> None:
        draft = await self._store.get(self._draft.id)
        if draft is None or (draft.status, draft.runs) != (self._draft.status, self._draft.runs):
            raise not_open(draft)
        # Another caller has claimed it, and has let it go again.
        self._attempts += 1
        if self._attempts > _MAX_ATTEMPTS:
            raise ToolError("Others are acting on this draft just now, so nothing was done.")

    async def carry_out(self) -> Result:
        draft, result = self._draft, None
        if draft.status == "partly done":
            await self._load_journal()
        try:
            result = await self.run(draft.arguments)
        finally:
            if self._claim is not None:
                await self._settle(self._claim, result)
        if self._claim is not None:
            if self._status() is None and self.call.gate.count("unsent"):
                text = f"{result.text} Nothing was sent, so the draft is still {draft.status}."
                return replace(result, text=text)
            return result
        if self.outcome in ("error", "draft") or draft.status == "partly done":
            return result
        return await self._refused(result)

    async def _load_journal(self) -> None:
        stored = await self._store.journal(self._draft.id)
        if stored is None:
            raise ToolError("This draft's replies were too large to keep, so it cannot be resumed.")
        self.call.kept = stored["kept"]
        self.call.journal = Journal(stored["entries"], self._draft.runs)

    async def _refused(self, result: Result) -> Result:
        """End a draft whose tool no longer reached its write."""
        if self.tool.handler().may_skip and not result.is_error:
            # What it says may be what it would say after the write.
            text = "Things have changed since the preview, so nothing was done: no write is due."
            result = Result(f"{text} The tool's own words now are: {result.text}", is_error=True)
        user, report = self._viewer.user, {"user_text": result.user_text}
        with suppress(StoreError):
            event = event_line("refused", user)
            await self._store.move(
                self._draft, "refused", user, event, outcome=result.text, report=report
            )
        return result

    async def _settle(self, claim: Claim, result: Result | None) -> None:
        status = self._status()
        if status is None:
            await claim.release()
            return
        declined = self._declined() if status == "partly done" else []
        writes = [
            DraftWrite(it.step, _WRITE_STATUSES.get("" if it in declined else it.outcome, "failed"))
            for it in self.call.gate.writes
            if not it.has_inner_writes
        ]
        await claim.settle(
            status,
            outcome=result and result.text,
            report={"writes": writes, "user_text": result and result.user_text},
            journal=self._journal() if status == "partly done" else None,
        )

    def _journal(self) -> dict[str, Any] | None:
        assert self.call.journal is not None
        stored = {"kept": self.call.kept, "entries": self.call.journal.stored(self._declined())}
        return stored if len(dump_json(stored)) <= _MAX_JOURNAL_CHARS else None

    def _declined(self) -> list[Write]:
        """Return the last step's writes that had no effect, if a rule then ended the call."""
        own = [write for write in self.call.gate.writes if not write.has_inner_writes]
        if not (own and self.broke_rules):
            return []
        last = (write for write in own if write.step == own[-1].step)
        return [write for write in last if write.outcome == "refused" or write.is_declined]

    def _status(self) -> str | None:
        """Return the draft's new status, or None if this run has sent nothing."""
        gate = self.call.gate
        done = gate.count("done")
        if gate.count("unknown"):
            return "outcome unknown"
        is_unfinished = gate.unfinished or self._declined()
        if self._draft.status == "partly done" and is_unfinished:
            # A resume that got no further than the last run leaves that run's record in place.
            entries = self.call.journal.entries if self.call.journal else ()
            has_sent = any(entry.write and entry.earlier is None for entry in entries)
            return "partly done" if has_sent else None
        if done and done == gate.idle_writes and self.broke_rules:
            return "refused"
        if done:
            return "partly done" if is_unfinished else "done"
        return "failed" if gate.count("refused") else None


def _supplied_again(name: str, stored: Any) -> Any:
    """A draft holds only the digests of a context value's files."""
    digests, value = list(digests_in(stored)), plain(supplied_context(name))
    if value is None:
        raise ToolError(
            f"This draft needs the file {digests[0]['name']} again, as context.{name}."
            " Nothing was done, and the draft is still pending."
        )
    if (supplied := map_files(value, file_digest)) != stored:
        same = list(digests_in(supplied))
        other = next((digest for digest in digests if digest not in same), digests[0])
        raise ChangedError(
            f"context.{name} is no longer the file {other['name']} that this draft was made with,"
            " so nothing was done. Ask again."
        )
    return value


def _changes(draft: Draft, preview: str, write: str) -> str:
    """Say how a write differs from the one that a person was shown."""
    if preview != draft.preview:
        lines = zip_longest(draft.preview.split("\n"), preview.split("\n"), fillvalue="")
        was, now = next((pair for pair in lines if pair[0] != pair[1]), ("", ""))
        shared = next((at for at, char in enumerate(was) if char != now[at : at + 1]), len(was))
        start = max(shared - 80, 0)
        was, now = (
            quoted(shorten(("…" if start else "") + line[start:], 240)) for line in (was, now)
        )
        return f"It said {was}, and would now say {now}."
    (whole, _, parts), (new_whole, _, new_parts) = draft.write.partition(" "), write.partition(" ")
    before, after = json.loads(parts or "{}"), json.loads(new_parts)

    names = [name for name in before | after if before.get(name) != after.get(name)]
    if settings := [name for name in names if name.startswith("setting ")]:
        return f"The {settings[0]} has changed."
    own = [name for name in names if not name.startswith(LATER_VALUE)]
    if own or whole != new_whole:
        return f"The write's {' and '.join(own) or 'content'} would be different."
    later = [name.removeprefix(LATER_VALUE) for name in names]
    return f"A later write depends on {' and '.join(later)}, which has changed." if later else ""
