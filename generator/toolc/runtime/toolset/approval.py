"""A person's decision on a draft. No tool leads here, so a model cannot approve."""

from collections.abc import Mapping

from ..call.background import run_sync
from ..call.context import context_digest, host_context
from ..call.world import world
from ..data.errors import ToolError
from ..data.optional import optional_module
from ..store.database import open_store
from ..store.drafts import Draft, DraftStore
from .execution import Package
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
        if world().variable("TOOLC_DRAFT_WRITES") == "only":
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
        approving = optional_module("toolset.approving")
        approval = approving.Approval(tool.runnable, self._store, draft, _user_text(user))
        result: Result = await approval.carry_out()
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
