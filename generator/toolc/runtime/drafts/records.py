"""Drafts in the store. Every change of status is one conditional update."""

import datetime
import json
import re
import uuid
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..call import LOG
from ..environment import environment
from ..errors import StoreError
from ..scalars import load_json, stored_json
from ..store.connection import Connection
from ..store.database import open_store

AUDIT_DAYS = 30
OPEN_STATUSES = ("pending", "in review")
_COLUMNS = """id, tool, owner, status, content, outcome, created, expires, decided, decided_by,
    review_scopes, events, runs, report"""
# A claimed draft has this, and the claim's own id, in place of its outcome.
_CLAIMED = "Not yet recorded by claim "


class DraftEvent(NamedTuple):
    """One line of a draft's audit trail."""

    time: datetime.datetime
    # confirmed, sent to review, approved, rejected, withdrawn, resumed, "not sent", or a status.
    action: str
    user: str | None
    reason: str | None


class DraftWrite(NamedTuple):
    step: str
    # done, failed or "outcome unknown".
    status: str


@dataclass(frozen=True)
class Draft:
    """A write that waits for a person, or what became of it.

    `status` is pending, "in review", expired, rejected, refused (no longer valid when approved),
    done, "partly done", dismissed (partly done, and closed), failed or "outcome unknown".
    """

    id: str
    tool: str
    owner: str | None
    status: str
    preview: str
    arguments: dict[str, Any]
    context: dict[str, Any]
    outcome: str | None
    created: datetime.datetime
    expires: datetime.datetime
    decided: datetime.datetime | None
    decided_by: str | None
    # Digests of the tool's effects and of the first write, to tell whether either has changed.
    revision: str
    write: str
    # What a reviewer must hold. It is empty until the draft enters review.
    review_scopes: tuple[str, ...] = ()
    events: tuple[DraftEvent, ...] = ()
    writes: tuple[DraftWrite, ...] = ()
    # The part of `outcome` that the spec's author wrote, which an end user may be shown.
    user_text: str | None = None
    # How often it has been approved or resumed.
    runs: int = 0
    # What `freeze`, `now()` and `uuid()` gave when it was made.
    kept: dict[str, Any] = field(default_factory=dict)
    # Digests of the context that it was made in.
    session: dict[str, str] = field(default_factory=dict)
    memory: dict[str, Any] = field(default_factory=dict)
    conversation: str = ""


class Viewer(NamedTuple):
    """Whose drafts are meant: a user's own, and those that these scopes may review."""

    user: str | None
    scopes: frozenset[str] = frozenset()


def _time(seconds: float) -> datetime.datetime:
    return datetime.datetime.fromtimestamp(seconds, datetime.UTC)


def event_line(action: str, user: str | None = None, reason: str | None = None) -> str:
    return json.dumps([environment().now(), action, user, reason]) + "\n"


def _draft_from(row: Any) -> Draft:
    id, tool, owner, status, content, outcome, created, expires, decided, decided_by = row[:10]
    scopes, events, runs, report = row[10:]
    report = json.loads(report)
    return Draft(
        id=id,
        tool=tool,
        owner=json.loads(owner),
        status="expired" if status in OPEN_STATUSES and expires <= environment().now() else status,
        outcome=None if outcome.startswith(f'"{_CLAIMED}') else json.loads(outcome),
        created=_time(created),
        expires=_time(expires),
        decided=decided and _time(decided),
        decided_by=json.loads(decided_by),
        review_scopes=tuple(json.loads(scopes)),
        events=tuple(
            DraftEvent(_time(at), *rest) for at, *rest in map(json.loads, events.splitlines())
        ),
        writes=tuple(DraftWrite(*write) for write in report.get("writes", ())),
        user_text=report.get("user_text"),
        runs=runs,
        **load_json(content),
    )


class DraftStore:
    """Outside text is stored as JSON, because PostgreSQL's text cannot hold every character."""

    def __init__(self, project: str) -> None:
        self._project = project

    async def add(
        self,
        id: str,
        tool: str,
        owner: str | None,
        seconds: float,
        review_scopes: Sequence[str],
        **content: Any,
    ) -> None:
        """With `review_scopes`, the draft begins in review."""
        now = environment().now()
        status, events = "pending", ""
        if review_scopes:
            status, events = "in review", event_line("sent to review")
        row = (id, self._project, tool, json.dumps(owner), stored_json(content), now, now + seconds)

        def insert(connection: Connection) -> None:
            connection.prune("toolc_drafts", "expires", now - AUDIT_DAYS * 86400)
            connection.execute(
                "INSERT INTO toolc_drafts (id, project, tool, owner, content, created, expires,"
                " status, review_scopes, events, outcome, decided_by)"
                " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'null', 'null')",
                *row,
                *(status, json.dumps(review_scopes), events),
            )

        await open_store().transact(insert)

    async def get(self, id: str) -> Draft | None:
        return next(iter(await self.find(Viewer(None), id=id)), None)

    async def find(
        self,
        viewer: Viewer,
        *,
        id: str | None = None,
        prefix: str | None = None,
        statuses: Collection[str] = (),
        containing: str = "",
        before: Draft | None = None,
        limit: int | None = None,
    ) -> list[Draft]:
        """Return drafts oldest first, or with `limit` newest first.

        `containing` only narrows the search. The caller has to look for that text itself.
        """
        tests: dict[str, Sequence[Any]] = {"project = ?": [self._project]}
        if id is not None:
            tests["id = ?"] = [_as_id(id)]
        if prefix is not None:
            tests[f"substr(id, 1, {len(prefix)}) = ?"] = [_as_id(prefix)]
        if statuses:
            tests[f"status IN ({_marks(statuses)})"] = list(statuses)
            tests["(expires > ? OR status NOT IN (?, ?))"] = [environment().now(), *OPEN_STATUSES]
        if word := max(re.findall("[a-z0-9]*", containing.lower()), key=len):
            text = "id || tool || owner || status || content || outcome || events"
            tests[f"lower({text}) LIKE ?"] = [f"%{word}%"]
        if before is not None:
            tests["(created, id) < (SELECT created, id FROM toolc_drafts WHERE id = ?)"] = [
                before.id
            ]
        order = "created, id" if limit is None else f"created DESC, id DESC LIMIT {limit:d}"

        def select(connection: Connection) -> Any:
            every = {**tests, **self._viewer_test(connection, viewer)}
            sql = (
                f"SELECT {_COLUMNS} FROM toolc_drafts WHERE {' AND '.join(every)} ORDER BY {order}"
            )
            return connection.execute(sql, *(v for some in every.values() for v in some)).fetchall()

        return [_draft_from(row) for row in await open_store().transact(select, writes=False)]

    def _viewer_test(self, connection: Connection, viewer: Viewer) -> dict[str, list[str]]:
        if viewer.user is None:
            return {}
        reviewable = []
        if viewer.scopes:
            sql = "SELECT DISTINCT review_scopes FROM toolc_drafts WHERE project = ?"
            for [text] in connection.execute(sql, self._project).fetchall():
                if (needed := set(json.loads(text))) and needed <= viewer.scopes:
                    reviewable.append(text)
        if not reviewable:
            return {"owner = ?": [json.dumps(viewer.user)]}
        test = f"(owner = ? OR review_scopes IN ({_marks(reviewable)}))"
        return {test: [json.dumps(viewer.user), *reviewable]}

    async def journal(self, id: str) -> Any:
        def select(connection: Connection) -> Any:
            return connection.execute(
                "SELECT journal FROM toolc_drafts WHERE id = ?", id
            ).fetchall()

        rows = await open_store().transact(select, writes=False)
        return load_json(rows[0][0]) if rows else None

    async def move(
        self, draft: Draft, status: str, user: str | None, events: str, **columns: Any
    ) -> bool:
        """Change the status that `draft` was read with. Of any number of callers, one succeeds."""
        return await open_store().transact(
            lambda connection: _move(connection, draft, status, user, events, columns)
        )


def _marks(values: Collection[Any]) -> str:
    return ", ".join("?" for _ in values)


def _as_id(text: str) -> str:
    return text if text.isascii() and text.isprintable() else ""


def _assignments(columns: Mapping[str, Any]) -> tuple[str, list[Any]]:
    numbers = ("expires", "decided", "runs")
    values = [value if name in numbers else stored_json(value) for name, value in columns.items()]
    return "".join(f", {name} = ?" for name in columns), values


def _move(
    connection: Connection,
    draft: Draft,
    status: str,
    user: str | None,
    events: str,
    columns: Mapping[str, Any],
) -> bool:
    now = environment().now()
    names, values = _assignments({"decided": now, "decided_by": user, **columns})
    # `runs` keeps a resume from acting on a journal that another resume has since added to.
    sql = f"""UPDATE toolc_drafts SET status = ?, events = events || ?{names}
        WHERE id = ? AND status = ? AND runs = ? AND expires > ?"""
    not_before = now if draft.status in OPEN_STATUSES else 0
    found = (draft.id, draft.status, draft.runs, not_before)
    return bool(connection.execute(sql, status, events, *values, *found).rowcount)


class Claim:
    """One caller's right to carry a draft out."""

    def __init__(self, draft: Draft, user: str | None, action: str) -> None:
        self._database, self._mark = open_store(), f"{_CLAIMED}{uuid.uuid4()}"
        self._draft, self._user, self._action = draft, user, action
        self._may_hold = self._is_settled = False

    async def take(self) -> bool:
        """Mark the draft "outcome unknown". Of any number of callers, one is told that it did."""

        def mark(connection: Connection) -> bool:
            event, columns = event_line(self._action, self._user), {"outcome": self._mark}
            taken = _move(connection, self._draft, "outcome unknown", self._user, event, columns)
            self._may_hold |= taken
            # Each side sets its flag before it reads the other's, so one of them undoes the claim.
            if self._is_settled:
                connection.end(commit=False)
            return taken

        return await self._database.transact(mark)

    async def settle(self, status: str, **columns: Any) -> None:
        """Record how the run ended. Either this or `release` follows every `take`."""
        await self._record(status, event_line(status), {**columns, "runs": self._draft.runs + 1})

    async def release(self) -> None:
        """Put the draft back as it was, because nothing was sent."""
        draft = self._draft
        decided = draft.decided and draft.decided.timestamp()
        columns = {"outcome": draft.outcome, "decided": decided, "decided_by": draft.decided_by}
        await self._record(draft.status, event_line("not sent"), columns)

    async def _record(self, status: str, event: str, columns: Mapping[str, Any]) -> None:
        id, (names, values) = self._draft.id, _assignments(columns)
        sql = f"""UPDATE toolc_drafts SET status = ?, events = events || ?{names}
            WHERE id = ? AND outcome = ?"""

        def record(connection: Connection) -> None:
            if "runs" not in columns:
                # This waits for the row, which the claim holds if its COMMIT is still on its way.
                connection.execute("UPDATE toolc_drafts SET tool = tool WHERE id = ?", id)
            connection.execute(sql, status, event, *values, id, stored_json(self._mark))

        self._is_settled = True
        if self._may_hold:
            try:
                await self._database.transact(record, fact=f"draft {id} is {status}")
            except StoreError:
                LOG.error("Draft %s is %s, which will be stored when it can be", id, status)
