"""A person's decision on a draft. No tool leads here, so a model cannot approve."""

from collections.abc import Mapping
from typing import Any

from .background import run_sync
from .calls import LOG
from .draft_store import Draft, DraftStore
from .errors import RuleError, StoreError, ToolError
from .execution import Execution, Result, Runnable, digest
from .tools import Tool

_UNKNOWN = "outcome unknown"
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

    async def approve(self, id: str | None, user: object = None) -> Result:
        """Run the draft's tool again from the top, and let its write through if it is unchanged."""
        try:
            draft = await _still_pending(self._store, id, _user_text(user))
            tool = self._tools.get(draft.tool)
            if tool is None or tool.runnable.revision != draft.revision:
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
        self._store = store
        self._draft = draft
        self._user = user
        self._claimed = False

    def needs_approval(self) -> bool:
        return True

    def context_value(self, name: str) -> Any:
        return self._draft.context.get(name)

    async def at_first_write(self, write: str) -> None:
        if (self.preview(), digest(write)) != (self._draft.preview, self._draft.write):
            raise RuleError(
                "Things have changed since the preview, so nothing was done. Ask again."
            )
        # The claim records the worst case, which stays true if the process dies from here on.
        await _decide(self._store, self._draft, _UNKNOWN, self._user)
        self._claimed = True
        await self.count()

    async def carry_out(self) -> Result:
        result = await self.run(self._draft.arguments)
        call, id = self.call, self._draft.id
        try:
            if self._claimed and call.gate is not None:
                # A budget stopped it before the write, so it can be approved again later.
                await self._store.settle(id, "pending", None)
            elif self._claimed:
                done = call.writes_done or not result.is_error
                status = _UNKNOWN if call.writes_in_doubt else "done" if done else "failed"
                await self._store.settle(id, status, result.text)
            elif self.outcome != "error":
                await self._store.decide(id, "refused", self._user, result.text)
        except StoreError:
            LOG.error("The outcome of draft %s could not be recorded", id)
        return result
