"""Confirm drafts in Vedana's chat, and report what a reviewer has decided."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from ...drafts.records import OPEN_STATUSES, Draft
from ...errors import StoreError
from ...files import File
from ...providers.files import Room, for_model, handed_over
from ...results import Result
from ...toolset import Toolset
from ..common import context_refusal, own_draft
from .messages import can_show, say, show
from .wording import Wording

_DRAFTS_SHOWN = "toolc.drafts_shown"
_REVIEW_REPORTED = "toolc.review_reported"
_RECENT_MESSAGES = 20


async def text_with_files(result: Result, on_file: Callable[[File], Any] | None) -> str:
    """Vedana's model and its chats take only text."""
    return for_model(await handed_over(result, on_file), bool(on_file), Room(types=()))[0]


@dataclass
class Confirmation:
    """One turn's dealings with drafts. Its methods run inside the thread's context."""

    ctx: Any
    tools: Toolset
    wording: Wording
    on_file: Callable[[File], Any] | None

    async def ask(self, ids: list[str]) -> None:
        """Show the drafts that the model has just made."""
        distinct: dict[str, Draft] = {}
        for id in ids:
            draft = await own_draft(self.tools.drafts, id)
            if draft is None or draft.status not in OPEN_STATUSES:
                continue
            # A model that repeats a call must not get it done twice for one "yes".
            call = json.dumps([draft.tool, draft.arguments], sort_keys=True, default=repr)
            if distinct.setdefault(call, draft) is not draft:
                await self.tools.drafts.reject(id)
        shown: dict[str, str] = {}
        for draft in distinct.values():
            preview = self.wording.preview(draft)
            if draft.status == "in review":
                self._report(draft, self.wording.in_review)
            elif can_show(self.ctx, [*shown.values(), preview]):
                shown[draft.id] = preview
            else:
                say(self.ctx, self.wording.too_long.replace("{id}", draft.id))
        if shown:
            show(self.ctx, list(shown.values()), self.wording.question)
            self._record(list(shown))

    async def answer(self) -> bool:
        """Act on the user's reply to a preview, and tell whether it was an answer to one."""
        ids, replies = self._waiting()
        if not ids or not replies:
            return False
        if all(reply in self.wording.yes for reply in replies):
            # A passing fault leaves a draft open, so "yes" can be said again.
            self._record([id for id in ids if await self._approve(id) == "pending"])
            return True
        # Any other message drops the draft, so that a later "yes" cannot be taken for its answer.
        kept = [id for id in ids if (await self.tools.drafts.reject(id)).is_error]
        self._record([])
        if replies[-1] not in self.wording.no:
            return False
        text = self.wording.cancelled
        with suppress(StoreError):
            if kept and (draft := await own_draft(self.tools.drafts, kept[0])):
                text = text if draft.status == "pending" else self.wording.outcome(draft)
        say(self.ctx, text)
        return True

    async def report_reviews(self) -> None:
        """Tell the user of each decision that has been made since their last message."""
        told: dict[str, set[str]] = {}
        for event in self._events(_REVIEW_REPORTED, [*self.ctx.events, *self.ctx.outgoing_events]):
            told.setdefault(event.event_data["id"], set()).add(event.event_data["status"])
        for id, statuses in told.items():
            if statuses - {"in review", "partly done"}:
                continue
            with suppress(StoreError):
                draft = await self.tools.drafts.store.get(id)
                is_running = draft and draft.status == "outcome unknown" and draft.outcome is None
                if draft and draft.status not in {*statuses, "dismissed"} and not is_running:
                    opening = f"{self.wording.approved} " if draft.runs else ""
                    self._report(draft, opening + self.wording.outcome(draft))

    async def _approve(self, id: str) -> str | None:
        """Return the draft's status afterwards."""
        drafts = self.tools.drafts
        try:
            draft = await own_draft(drafts, id)
        except StoreError:
            say(self.ctx, self.wording.try_again)
            return "pending"
        # The user may have lost the scope of the tool since.
        if (
            not draft
            or draft.tool not in self.tools
            or context_refusal(self.tools[draft.tool], draft)
        ):
            say(self.ctx, self.wording.changed)
            return None
        result, draft = await drafts.approve(id), replace(draft, status="outcome unknown")
        with suppress(StoreError):
            draft = await own_draft(drafts, id) or draft
        text = self.wording.outcome(draft)
        if not (result.is_error or result.in_review):
            text = result.user_text or self.wording.done
        say(self.ctx, await text_with_files(replace(result, text=text), self.on_file))
        if draft.status == "in review":
            self._mark_reported(draft)
        return draft.status

    def _report(self, draft: Draft, text: str) -> None:
        preview = self.wording.preview(draft)
        show(self.ctx, [preview] if can_show(self.ctx, [preview]) else [], text)
        self._mark_reported(draft)

    def _mark_reported(self, draft: Draft) -> None:
        record = {"tools": self._identity, "id": draft.id, "status": draft.status}
        self.ctx.send_event(_REVIEW_REPORTED, record)

    def _record(self, ids: list[str]) -> None:
        # Vedana orders events by a clock that may tick once a second, so order is kept here.
        earlier = [str(event.event_id) for event in self._said_by_user()[-_RECENT_MESSAGES:]]
        number = len(self._events(_DRAFTS_SHOWN, self.ctx.events))
        record = {"tools": self._identity, "number": number, "ids": ids, "earlier": earlier}
        self.ctx.send_event(_DRAFTS_SHOWN, record)

    def _events(self, kind: str, events: list[Any]) -> list[Any]:
        found = [event for event in events if event.event_type == kind]
        return [event for event in found if event.event_data.get("tools") == self._identity]

    def _waiting(self) -> tuple[list[str], list[str]]:
        """Return the drafts that this thread was last asked about, and its user's replies since."""
        records = self._events(_DRAFTS_SHOWN, self.ctx.events)
        if not records or self._events(_DRAFTS_SHOWN, self.ctx.outgoing_events):
            return [], []
        shown = max(records, key=lambda event: event.event_data["number"])
        replies = [
            " ".join(re.sub(r"[.,!\"]", " ", str(event.event_data.get("content")).lower()).split())
            for event in self._said_by_user()
            if event.created_at >= shown.created_at
            and str(event.event_id) not in shown.event_data["earlier"]
        ]
        return shown.event_data["ids"], replies

    def _said_by_user(self) -> list[Any]:
        messages = [event for event in self.ctx.events if event.event_type.startswith("comm.")]
        return [event for event in messages if event.event_data.get("role") == "user"]

    @property
    def _identity(self) -> list[str]:
        return [self.tools.name, str(__package__)]
