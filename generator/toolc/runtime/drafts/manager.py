"""`drafts`: list, approve, reject and resume. No tool leads here, so a model cannot approve."""

import re
from collections.abc import Collection, Iterable, Mapping

from ..context import context_digest, host_context, scope_set, supplied_context
from ..environment import environment
from ..errors import ToolError
from ..execution import Package, in_review_result
from ..results import Result
from ..store.database import open_store
from ..threads import run_sync
from ..tool import Tool
from .approval import Approval, not_open
from .records import OPEN_STATUSES, Draft, DraftStore, Viewer, event_line

_MAX_REASON_CHARS = 2000
# These differ between people, or between one person's visits. Any other value may be a tenant.
_PERSONAL = re.compile(
    r"(?i)(user_?)?(e_?mail|phone|(first_|last_|full_|display_)?name|login|locale|lang(uage)?"
    r"|time_?zone|roles?)|employee(_id)?|(user|session|conversation|thread)_id"
)


class Drafts:
    """A user sees their own drafts, and those that their `scopes` let them review.

    Inside `context(user_id=...)`, `user` defaults to that user. With no user and no context, the
    caller is trusted with every draft, but is no reviewer.
    """

    def __init__(self, package: Package, tools: Mapping[str, Tool]) -> None:
        self.store = DraftStore(package.name)
        self._writes = package.writes
        self._tools = tools

    async def pending(self, user: object = None, scopes: Iterable[str] = ()) -> list[Draft]:
        """Return the drafts that wait for their owner or for a reviewer."""
        viewer = _viewer(user, scopes)
        return _visible(await self.store.find(viewer, statuses=OPEN_STATUSES), viewer)

    async def history(self, user: object = None, scopes: Iterable[str] = ()) -> list[Draft]:
        """Return every draft that is still kept, whatever became of it."""
        viewer = _viewer(user, scopes)
        return _visible(await self.store.find(viewer), viewer)

    async def get(self, id: str, user: object = None, scopes: Iterable[str] = ()) -> Draft | None:
        viewer = _viewer(user, scopes)
        return next(iter(_visible(await self.store.find(viewer, id=str(id)), viewer)), None)

    async def matching(
        self, prefix: str, user: object = None, limit: int = 10, scopes: Iterable[str] = ()
    ) -> list[Draft]:
        viewer = _viewer(user, scopes)
        return _visible(await self.store.find(viewer, prefix=prefix, limit=limit), viewer)

    async def page(
        self,
        user: object = None,
        scopes: Iterable[str] = (),
        *,
        statuses: Collection[str] = (),
        search: str = "",
        before: Draft | None = None,
        size: int = 50,
    ) -> list[Draft]:
        """Return the newest drafts that are older than `before` and hold each word of `search`."""
        viewer, found = _viewer(user, scopes), list[Draft]()
        while len(found) < size:
            batch = await self.store.find(
                viewer, statuses=statuses, containing=search, before=before, limit=4 * size
            )
            found += [draft for draft in _visible(batch, viewer) if _mentions(draft, search)]
            if len(batch) < 4 * size:
                break
            before = batch[-1]
        return found[:size]

    def close(self) -> None:
        """Close the store's connections. A later use opens them again."""
        open_store().close()

    async def approve(
        self, id: str | None, user: object = None, scopes: Iterable[str] = ()
    ) -> Result:
        """Run the draft's tool again from the top, and make its writes if they are unchanged.

        If the draft needs a review, its owner's approval only passes it on to a reviewer.
        """
        viewer = _viewer(user, scopes)
        try:
            draft = await self._found(id, viewer, OPEN_STATUSES)
            if draft.status == "in review" and not may_review(draft, viewer):
                return in_review_result(draft.id, draft.preview, draft.review_scopes)
            return await self._carry_out(draft, viewer)
        except ToolError as error:
            return Result(str(error), is_error=True)

    async def resume(
        self, id: str | None, user: object = None, scopes: Iterable[str] = ()
    ) -> Result:
        """Continue a partly done draft. The writes that are done are not sent again."""
        viewer = _viewer(user, scopes)
        try:
            draft = await self._partly_done(id, viewer, "resume")
            return await self._carry_out(draft, viewer)
        except ToolError as error:
            return Result(str(error), is_error=True)

    async def reject(
        self,
        id: str | None,
        user: object = None,
        scopes: Iterable[str] = (),
        reason: str | None = None,
    ) -> Result:
        viewer = _viewer(user, scopes)
        try:
            reason = _checked_reason(reason)
            is_moved = False
            while not is_moved:
                draft = await self._found(id, viewer, OPEN_STATUSES)
                is_own = draft.status == "in review" and viewer.user == draft.owner
                event = event_line("withdrawn" if is_own else "rejected", viewer.user, reason)
                is_moved = await self.store.move(
                    draft, "rejected", viewer.user, event, outcome=reason
                )
        except ToolError as error:
            return Result(str(error), is_error=True)
        self._writes.decided(draft.id, draft.owner)
        return Result("The draft was rejected, so nothing was done.")

    async def dismiss(
        self,
        id: str | None,
        user: object = None,
        scopes: Iterable[str] = (),
        reason: str | None = None,
    ) -> Result:
        """Close a partly done draft that has been dealt with in another way."""
        viewer = _viewer(user, scopes)
        try:
            draft = await self._partly_done(id, viewer, "dismiss")
            event = event_line("dismissed", viewer.user, _checked_reason(reason))
            if not await self.store.move(draft, "dismissed", viewer.user, event, journal=None):
                raise not_open(await self.store.get(draft.id))
        except ToolError as error:
            return Result(str(error), is_error=True)
        return Result("The draft was dismissed. The writes that were done stay as they are.")

    async def _found(self, id: str | None, viewer: Viewer, statuses: Collection[str]) -> Draft:
        draft = await self.get(str(id), *viewer)
        if draft is None:
            is_anyone = viewer.user is None and not host_context()
            raise ToolError(f"There is no such draft{'' if is_anyone else ' for this user'}.")
        if draft.status not in statuses:
            raise not_open(draft)
        return draft

    async def _partly_done(self, id: str | None, viewer: Viewer, action: str) -> Draft:
        draft = await self._found(id, viewer, ["partly done"])
        if draft.review_scopes and not may_review(draft, viewer):
            raise ToolError(f"This draft needed a review, so only a reviewer can {action} it.")
        return draft

    async def _carry_out(self, draft: Draft, viewer: Viewer) -> Result:
        if environment().variable("TOOLC_DRAFT_WRITES") == "only":
            raise ToolError("No draft is carried out during an evaluation.")
        tool = self._tools.get(draft.tool)
        if tool is None or draft.revision != tool.runnable.revision:
            text = f"The tool {draft.tool} has changed since this draft, so nothing was done."
            if draft.status in OPEN_STATUSES:
                event = event_line("refused", viewer.user)
                await self.store.move(draft, "refused", viewer.user, event, outcome=text)
            raise ToolError(text)
        approval = Approval(tool.runnable, self.store, draft, viewer)
        result = await approval.carry_out()
        if approval.call.gate.count("done") and not result.is_error:
            self._writes.decided(draft.id, draft.owner)
        return result

    def pending_sync(self, user: object = None, scopes: Iterable[str] = ()) -> list[Draft]:
        return run_sync(self.pending(user, scopes))

    def approve_sync(
        self, id: str | None, user: object = None, scopes: Iterable[str] = ()
    ) -> Result:
        return run_sync(self.approve(id, user, scopes))

    def resume_sync(
        self, id: str | None, user: object = None, scopes: Iterable[str] = ()
    ) -> Result:
        return run_sync(self.resume(id, user, scopes))

    def reject_sync(
        self,
        id: str | None,
        user: object = None,
        scopes: Iterable[str] = (),
        reason: str | None = None,
    ) -> Result:
        return run_sync(self.reject(id, user, scopes, reason))


def may_review(draft: Draft, viewer: Viewer) -> bool:
    involved = {draft.owner, *(event.user for event in draft.events if event.action == "confirmed")}
    askers = set[str]()
    if draft.owner is None:
        # The host or a tool may have named the person who asks by any other value.
        values = (*draft.context.values(), *draft.memory.values())
        askers.update(draft.session.values(), map(context_digest, values))
    is_involved = viewer.user in involved or context_digest(viewer.user) in askers
    is_second_person = bool(viewer.user) and not is_involved
    return (
        is_second_person and bool(draft.review_scopes) and viewer.scopes >= {*draft.review_scopes}
    )


def _checked_reason(reason: str | None) -> str | None:
    reason = (reason or "").strip()
    if len(reason) > _MAX_REASON_CHARS:
        raise ToolError(f"A reason may have {_MAX_REASON_CHARS:,} characters.")
    return reason or None


def _viewer(user: object, scopes: Iterable[str]) -> Viewer:
    user = host_context().get("user_id") if user is None else user
    return Viewer(None if user is None else str(user), scope_set(scopes))


def _visible(drafts: list[Draft], viewer: Viewer) -> list[Draft]:
    """Leave out the drafts that were made in another context than the caller's.

    Any context value may name a user or a tenant, so each that both sides have must be the same.
    """
    # A value that is supplied as null, such as a missing tenant, matches no other.
    supplied = {
        name: "none" if supplied_context(name) is None else context_digest(supplied_context(name))
        for name in host_context()
    }
    is_anonymous = viewer.user is None and "user_id" in supplied

    def is_visible(draft: Draft) -> bool:
        if is_anonymous and draft.owner is not None:
            return False
        made_in = {name: context_digest(value) for name, value in draft.context.items()}
        made_in |= draft.session
        if viewer.user is not None:
            # The store has matched the user, who may well be in another conversation by now.
            made_in = {k: v for k, v in made_in.items() if not _PERSONAL.fullmatch(k)}
        return all(
            supplied[name] == then for name, then in made_in.items() if then and supplied.get(name)
        )

    return [draft for draft in drafts if is_visible(draft)]


def _mentions(draft: Draft, search: str) -> bool:
    people = [event.user for event in draft.events]
    parts = [draft.id, draft.tool, draft.owner, draft.preview, draft.outcome, draft.status, *people]
    text = " ".join(filter(None, parts)).casefold()
    return all(word in text for word in search.casefold().split())
