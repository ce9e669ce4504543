"""Approving and rejecting drafts. No tool leads here, so a model cannot approve."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from ..context import context_digest, host_context, supplied_context
from ..environment import environment
from ..errors import RuleError, StoreError, ToolError
from ..execution import Execution, Package, Runnable, fingerprint, preview_of
from ..files import digests_in, file_digest, map_files, takes_files
from ..gate import Intent, WriteOutcome
from ..models import plain
from ..results import Result
from ..scalars import shorten
from ..store.database import open_store
from ..threads import computed, run_sync
from ..tool import Tool
from .previews import LATER_VALUE, quoted
from .records import Claim, Draft, DraftStore

_WHY_NOT_PENDING = {
    "expired": "has expired, so nothing was done",
    "rejected": "was rejected, so nothing was done",
    "refused": "was no longer valid when it was approved, so nothing was done",
    "done": "was already carried out, and is not run again",
    "failed": "was already tried and failed, and is not run again",
    "outcome unknown": "was already approved (outcome unknown: it is running or was cut off)"
    " and is not run again",
}


class Drafts:
    """With `user`, or inside `context(...)`, only that user's drafts exist.

    With neither, the caller is trusted.
    """

    def __init__(self, package: Package, tools: Mapping[str, Tool]) -> None:
        self._store = DraftStore(package.name)
        self._writes = package.writes
        self._tools = tools

    async def pending(self, user: object = None) -> list[Draft]:
        return _visible(await self._store.find(owner=_user_text(user), pending=True), user)

    async def history(self, user: object = None) -> list[Draft]:
        """Return every draft that is still kept, whatever became of it."""
        return _visible(await self._store.find(owner=_user_text(user)), user)

    async def get(self, id: str, user: object = None) -> Draft | None:
        found = await self._store.find(id=str(id), owner=_user_text(user))
        return next(iter(_visible(found, user)), None)

    async def matching(self, prefix: str, user: object = None, limit: int = 10) -> list[Draft]:
        return _visible(await self._store.matching(prefix, _user_text(user), limit), user)

    def close(self) -> None:
        """Close the store's connections. A later use opens them again."""
        open_store().close()

    async def approve(self, id: str | None, user: object = None) -> Result:
        """Run the draft's tool again from the top, and let its write through if it is unchanged."""
        if environment().variable("TOOLC_DRAFT_WRITES") == "only":
            return Result("No draft is carried out during an evaluation.", is_error=True)
        try:
            draft = await self._own_pending(id, user)
            tool = self._tools.get(draft.tool)
            if tool is None or draft.revision != tool.runnable.revision:
                text = f"The tool {draft.tool} has changed since this draft, so nothing was done."
                await self._store.decide(draft.id, "refused", _user_text(user), text)
                return Result(text, is_error=True)
        except ToolError as error:
            return Result(str(error), is_error=True)
        approval = Approval(tool.runnable, self._store, draft, _user_text(user))
        result = await approval.carry_out()
        if approval.call.gate.count("done"):
            self._writes.decided(draft.id, draft.owner)
        return result

    async def reject(self, id: str | None, user: object = None) -> Result:
        try:
            draft = await self._own_pending(id, user)
            await _decide(self._store, draft, "rejected", _user_text(user))
            self._writes.decided(draft.id, draft.owner)
        except ToolError as error:
            return Result(str(error), is_error=True)
        return Result("The draft was rejected, so nothing was done.")

    async def _own_pending(self, id: str | None, user: object) -> Draft:
        draft = await self.get(str(id), user)
        if draft is None:
            is_anyone = user is None and not host_context()
            raise ToolError(f"There is no such draft{'' if is_anyone else ' for this user'}.")
        return _pending(draft)

    def pending_sync(self, user: object = None) -> list[Draft]:
        return run_sync(self.pending(user))

    def approve_sync(self, id: str | None, user: object = None) -> Result:
        return run_sync(self.approve(id, user))

    def reject_sync(self, id: str | None, user: object = None) -> Result:
        return run_sync(self.reject(id, user))


def _user_text(user: object) -> str | None:
    user = host_context().get("user_id") if user is None else user
    return None if user is None else str(user)


def _visible(drafts: list[Draft], user: object) -> list[Draft]:
    """Leave out the drafts that were made in another context than the caller's.

    Any context value may name a user or a tenant. A caller who names `user` has said whose
    drafts it means.
    """
    supplied = {name: context_digest(value) for name, value in host_context().items()}

    def is_visible(draft: Draft) -> bool:
        made_in = {name: context_digest(value) for name, value in draft.context.items()}
        pairs = ((supplied.get(name), digest) for name, digest in (made_in | draft.session).items())
        return all(now == then for now, then in pairs if now and then)

    return [draft for draft in drafts if user is not None or is_visible(draft)]


def _pending(draft: Draft) -> Draft:
    if draft.status != "pending":
        raise ToolError(f"This draft {_WHY_NOT_PENDING[draft.status]}.")
    return draft


async def still_pending(store: DraftStore, id: str | None, user: str | None) -> Draft:
    found = await store.find(id=str(id), owner=user)
    if not found:
        raise ToolError(f"There is no such draft{'' if user is None else ' for this user'}.")
    return _pending(found[0])


async def _decide(store: DraftStore, draft: Draft, status: str, user: str | None) -> None:
    while not await store.decide(draft.id, status, user):
        await still_pending(store, draft.id, user)


# The first outcome that any of its writes has met gives a draft its status.
_STATUSES: tuple[tuple[WriteOutcome, str], ...] = (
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
        return next(
            (name for outcome, name in _STATUSES if self.call.gate.count(outcome)), "pending"
        )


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
        was, now = (
            quoted(shorten(("…" if start else "") + line[start:], 240)) for line in (was, now)
        )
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
