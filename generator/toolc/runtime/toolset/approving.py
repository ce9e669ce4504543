"""Runs an approved draft. Only a package with a tool that writes holds this."""

import json
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from ..call.computing import computed
from ..call.context import supplied_context
from ..call.gate import Fate, Intent
from ..call.previews import LATER_VALUE, quoted
from ..data.arguments import plain
from ..data.errors import RuleError, StoreError, ToolError
from ..data.exact import shorten
from ..data.file_digests import digests_in, file_digest, takes_files
from ..data.file_forms import map_files
from ..store.claims import Claim
from ..store.drafts import Draft, DraftStore
from .approval import still_pending
from .drafting import fingerprint, preview_of
from .execution import Execution, Runnable
from .results import Result

# The first fate that any of its writes has met gives a draft its status.
_STATUSES: tuple[tuple[Fate, str], ...] = (
    ("unknown", "outcome unknown"),
    ("done", "done"),
    ("refused", "failed"),
)


class Approval(Execution):
    def __init__(self, tool: Runnable, store: DraftStore, draft: Draft, user: str | None) -> None:
        super().__init__(tool)
        self.call.draft_id = draft.id
        self.call.kept = dict(draft.kept)
        self._store = store
        self._draft = draft
        self._user = user
        self._claim: Claim | None = None

    def needs_approval(self) -> bool:
        return True

    def context_value(self, name: str) -> Any:
        stored = self._draft.context.get(name)
        has_files = takes_files(self.tool.package.context[name]) and any(digests_in(stored))
        return _supplied_again(name, stored) if has_files else stored

    async def at_first_write(self, write: Intent) -> None:
        if changes := _changes(self._draft, await computed(preview_of, self), fingerprint(write)):
            raise RuleError(
                f"Things have changed since the preview, so nothing was done. {changes} Ask again."
            )
        # The claim records the worst case, which stays true if the process dies from here on.
        self._claim = Claim(self._draft.id, self._user)
        while not await self._claim.take():
            await still_pending(self._store, self._draft.id, self._user)
        await self.count()

    async def carry_out(self) -> Result:
        text = None
        try:
            result = await self.run(self._draft.arguments)
            text = result.text
        finally:
            if self._claim is not None:
                await self._claim.settle(self._status(), text)
        if self._claim is None and self.outcome != "error":
            if self.tool.handler().may_skip and not result.is_error:
                # What it says may be what it would say after the write.
                text = (
                    "Things have changed since the preview, so nothing was done: no write is due."
                )
                result = Result(
                    f"{text} The tool's own words now are: {result.text}", is_error=True
                )
            with suppress(StoreError):
                await self._store.decide(self._draft.id, "refused", self._user, text)
        elif self.call.gate.count("unsent") and self._status() == "pending":
            return replace(result, text=f"{text} Nothing was sent, so the draft is still pending.")
        return result

    def _status(self) -> str:
        gate = self.call.gate
        changed_nothing = gate.count("done") == gate.idle_writes and not gate.count("unknown")
        if gate.idle_writes and changed_nothing and self.broke_rules:
            return "refused"
        return next((name for fate, name in _STATUSES if self.call.gate.count(fate)), "pending")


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
        raise RuleError(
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
        was, now = (quoted(shorten("…" * bool(start) + line[start:], 240)) for line in (was, now))
        return f"It said {was}, and would now say {now}."
    (whole, _, parts), (new_whole, _, new_parts) = draft.write.partition(" "), write.partition(" ")
    before, after = json.loads(parts or "{}"), json.loads(new_parts)
    if not any(name.startswith("address of") for name in before) and after.keys() - before.keys():
        return "The draft was made by an earlier toolc, which did not record all that it covers."
    names = [name for name in before | after if before.get(name) != after.get(name)]
    own = [name for name in names if not name.startswith(LATER_VALUE)]
    if own or whole != new_whole:
        return f"The write's {' and '.join(own) or 'content'} would be different."
    later = [name.removeprefix(LATER_VALUE) for name in names]
    return f"A later write depends on {' and '.join(later)}, which has changed." if later else ""
