"""A person's decision on a draft. No tool leads here, so a model cannot approve."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from ..call.background import run_sync
from ..call.computing import computed
from ..call.gate import Fate, Intent
from ..call.previews import quoted
from ..data.errors import RuleError, StoreError, ToolError
from ..data.exact import shorten
from ..store.database import open_store
from ..store.drafts import Claim, Draft, DraftStore
from .execution import Execution, Runnable, fingerprint
from .results import Result
from .tools import Tool

_UNKNOWN = "outcome unknown"
# The first fate that any of its writes has met gives a draft its status.
_STATUSES: tuple[tuple[Fate, str], ...] = (
    ("unknown", _UNKNOWN),
    ("done", "done"),
    ("refused", "failed"),
)
_WHY_NOT_PENDING = {
    "expired": "has expired, so nothing was done",
    "rejected": "was rejected, so nothing was done",
    "refused": "was no longer valid when it was approved, so nothing was done",
    "done": "was already carried out, and is not run again",
    "failed": "was already tried and failed, and is not run again",
    _UNKNOWN: "was already approved (outcome unknown: it is running or was cut off)"
    " and is not run again",
}


class Drafts:
    """With `user`, only that user's drafts exist. Without it, the caller is trusted."""

    def __init__(self, project: str, tools: Mapping[str, Tool]) -> None:
        self._store = DraftStore(project)
        self._tools = tools

    async def pending(self, user: object = None) -> list[Draft]:
        return await self._store.find(owner=_user_text(user), pending=True)

    async def history(self, user: object = None) -> list[Draft]:
        """Return every draft that is still kept, whatever became of it."""
        return await self._store.find(owner=_user_text(user))

    async def get(self, id: str, user: object = None) -> Draft | None:
        return next(iter(await self._store.find(id=str(id), owner=_user_text(user))), None)

    async def matching(self, prefix: str, user: object = None, limit: int = 10) -> list[Draft]:
        return await self._store.matching(prefix, _user_text(user), limit)

    def close(self) -> None:
        """Close the store's connections. A later use opens them again."""
        open_store().close()

    async def approve(self, id: str | None, user: object = None) -> Result:
        """Run the draft's tool again from the top, and let its write through if it is unchanged."""
        try:
            draft = await _still_pending(self._store, id, _user_text(user))
            tool = self._tools.get(draft.tool)
            if tool is None or not _is_same_tool(draft.revision, tool.runnable.revision):
                text = f"The tool {draft.tool} has changed since this draft, so nothing was done."
                await self._store.decide(draft.id, "refused", _user_text(user), text)
                return Result(text, is_error=True)
        except ToolError as error:
            return Result(str(error), is_error=True)
        return await _Approval(tool.runnable, self._store, draft, _user_text(user)).carry_out()

    async def reject(self, id: str | None, user: object = None) -> Result:
        try:
            draft = await _still_pending(self._store, id, _user_text(user))
            await _decide(self._store, draft, "rejected", _user_text(user))
        except ToolError as error:
            return Result(str(error), is_error=True)
        return Result("The draft was rejected, so nothing was done.")

    def pending_sync(self, user: object = None) -> list[Draft]:
        return run_sync(self.pending(user))

    def approve_sync(self, id: str | None, user: object = None) -> Result:
        return run_sync(self.approve(id, user))

    def reject_sync(self, id: str | None, user: object = None) -> Result:
        return run_sync(self.reject(id, user))


def _is_same_tool(drafted: str, current: str) -> bool:
    # A revision with no version in front digests the compiler's own workings, and so says nothing
    # after an upgrade. The preview and the first write must still be the same.
    return drafted == current or (":" in current and ":" not in drafted)


def _user_text(user: object) -> str | None:
    return None if user is None else str(user)


async def _still_pending(store: DraftStore, id: str | None, user: str | None) -> Draft:
    found = await store.find(id=str(id), owner=user)
    if not found:
        raise ToolError(f"There is no such draft{'' if user is None else ' for this user'}.")
    if found[0].status != "pending":
        raise ToolError(f"This draft {_WHY_NOT_PENDING[found[0].status]}.")
    return found[0]


async def _decide(store: DraftStore, draft: Draft, status: str, user: str | None) -> None:
    while not await store.decide(draft.id, status, user):
        await _still_pending(store, draft.id, user)


class _Approval(Execution):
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
        return self._draft.context.get(name)

    async def at_first_write(self, write: Intent) -> None:
        if changes := _changes(self._draft, await computed(self.preview), fingerprint(write)):
            raise RuleError(
                f"Things have changed since the preview, so nothing was done. {changes} Ask again."
            )
        # The claim records the worst case, which stays true if the process dies from here on.
        self._claim = self._store.claim(self._draft.id, self._user)
        while not await self._claim.take():
            await _still_pending(self._store, self._draft.id, self._user)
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
            with suppress(StoreError):
                await self._store.decide(self._draft.id, "refused", self._user, text)
        elif self.call.gate.count("unsent") and self._status() == "pending":
            return replace(result, text=f"{text} Nothing was sent, so the draft is still pending.")
        return result

    def _status(self) -> str:
        return next((name for fate, name in _STATUSES if self.call.gate.count(fate)), "pending")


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
    # A draft of the first version has only the digest of the whole.
    names = [k for k, v in json.loads(parts or "{}").items() if json.loads(new_parts).get(k) != v]
    if names or whole != new_whole:
        return f"The write's {' and '.join(names) or 'content'} would be different."
    return ""
