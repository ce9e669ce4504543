"""A person's decision on a draft. No tool leads here, so a model cannot approve."""

from collections.abc import Mapping

from ..call.background import run_sync
from ..call.world import world
from ..data.errors import ToolError
from ..data.optional import optional_module
from ..store.database import open_store
from ..store.drafts import Draft, DraftStore
from .results import Result
from .tools import Tool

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
        if world().variable("TOOLC_DRAFT_WRITES") == "only":
            return Result("No draft is carried out during an evaluation.", is_error=True)
        try:
            draft = await still_pending(self._store, id, _user_text(user))
            tool = self._tools.get(draft.tool)
            if tool is None or not _is_same_tool(draft.revision, tool.runnable.revision):
                text = f"The tool {draft.tool} has changed since this draft, so nothing was done."
                await self._store.decide(draft.id, "refused", _user_text(user), text)
                return Result(text, is_error=True)
        except ToolError as error:
            return Result(str(error), is_error=True)
        approving = optional_module("toolset.approving")
        approval = approving.Approval(tool.runnable, self._store, draft, _user_text(user))
        result: Result = await approval.carry_out()
        return result

    async def reject(self, id: str | None, user: object = None) -> Result:
        try:
            draft = await still_pending(self._store, id, _user_text(user))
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


async def still_pending(store: DraftStore, id: str | None, user: str | None) -> Draft:
    found = await store.find(id=str(id), owner=user)
    if not found:
        raise ToolError(f"There is no such draft{'' if user is None else ' for this user'}.")
    if found[0].status != "pending":
        raise ToolError(f"This draft {_WHY_NOT_PENDING[found[0].status]}.")
    return found[0]


async def _decide(store: DraftStore, draft: Draft, status: str, user: str | None) -> None:
    while not await store.decide(draft.id, status, user):
        await still_pending(store, draft.id, user)
