"""Drafts in the store. Every change of status is one conditional update."""

import datetime
import json
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ..call import LOG
from ..environment import environment
from ..errors import StoreError
from ..scalars import dump_json, load_json
from ..store.connection import Connection
from ..store.database import open_store

AUDIT_DAYS = 30
_DRAFT_COLUMNS = "id, tool, owner, status, content, outcome, created, expires, decided, decided_by"
# The first release fails on content that it does not know, so `kept` travels in the context.
_KEPT = "toolc:kept"
# A claimed draft has this, and the claim's own id, in place of its outcome.
CLAIMED = "Not yet recorded by claim "


@dataclass(frozen=True)
class Draft:
    """A write that waits for a person, or what became of it.

    `status` is pending, expired, rejected, refused (no longer valid when approved), done, failed
    or "outcome unknown".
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
    # Digests of the tool's code and of the first write, to tell whether either has changed.
    revision: str
    write: str
    # What `freeze`, `now()` and `uuid()` gave when it was made.
    kept: dict[str, Any] = field(default_factory=dict)
    # For a draft with no owner: digests of the context that it was made in.
    session: dict[str, str] = field(default_factory=dict)


def _draft_from(row: Any) -> Draft:
    id, tool, owner, status, content, outcome, created, expires, decided, decided_by = row
    known = {k: v for k, v in load_json(content).items() if k in Draft.__dataclass_fields__}
    known.setdefault("kept", known["context"].pop(_KEPT, {}))
    return Draft(
        id=id,
        tool=tool,
        owner=json.loads(owner),
        status="expired" if status == "pending" and expires <= environment().now() else status,
        outcome=None if outcome.startswith(f'"{CLAIMED}') else json.loads(outcome),
        created=datetime.datetime.fromtimestamp(created, datetime.UTC),
        expires=datetime.datetime.fromtimestamp(expires, datetime.UTC),
        decided=decided and datetime.datetime.fromtimestamp(decided, datetime.UTC),
        decided_by=json.loads(decided_by),
        **known,
    )


class DraftStore:
    """Outside text is stored as JSON, because PostgreSQL's text cannot hold every character."""

    def __init__(self, project: str) -> None:
        self._project = project

    async def add(
        self, tool: str, owner: str | None, seconds: float, id: str | None = None, **content: Any
    ) -> str:
        id, now = id or str(uuid.uuid4()), environment().now()
        if kept := content.pop("kept", None):
            content["context"] = {**content["context"], _KEPT: kept}
        # A frozen value may hold lone surrogates, which only an escape can store.
        text = dump_json(content).encode(errors="backslashreplace").decode()
        row = (id, self._project, tool, json.dumps(owner), text, now, now + seconds)

        def insert(connection: Connection) -> None:
            connection.prune("toolc_drafts", "expires", now - AUDIT_DAYS * 86400)
            connection.execute(
                "INSERT INTO toolc_drafts (id, project, tool, owner, content, created, expires,"
                " status, outcome, decided_by)"
                " VALUES (?, ?, ?, ?, ?, ?, ?, 'pending', 'null', 'null')",
                *row,
            )

        await open_store().transact(insert)
        return id

    async def find(
        self, *, id: str | None = None, owner: str | None = None, pending: bool = False
    ) -> list[Draft]:
        tests: dict[str, Any] = {} if id is None else {"id = ?": _as_id(id)}
        if pending:
            tests["status = 'pending' AND expires > ?"] = environment().now()
        return await self._select(tests, owner)

    async def matching(self, prefix: str, owner: str | None, limit: int) -> list[Draft]:
        tests = {f"substr(id, 1, {len(prefix)}) = ?": _as_id(prefix)}
        return await self._select(tests, owner, f"LIMIT {limit:d}")

    async def decide(
        self, id: str, status: str, user: str | None, outcome: str | None = None
    ) -> bool:
        """Move a draft out of pending. Of any number of callers, one is told that it did."""
        return await open_store().transact(decision(id, status, user, outcome))

    async def _select(self, tests: dict[str, Any], owner: str | None, end: str = "") -> list[Draft]:
        tests["project = ?"] = self._project
        if owner is not None:
            tests["owner = ?"] = json.dumps(owner)
        where = " AND ".join(tests)
        sql = f"SELECT {_DRAFT_COLUMNS} FROM toolc_drafts WHERE {where} ORDER BY created {end}"
        rows = await open_store().transact(
            lambda connection: connection.execute(sql, *tests.values()).fetchall(), writes=False
        )
        return [_draft_from(row) for row in rows]


def _as_id(text: str) -> str:
    return text if text.isascii() and text.isprintable() else ""


def decision(
    id: str, status: str, user: str | None, outcome: str | None
) -> Callable[[Connection], bool]:
    sql = """UPDATE toolc_drafts SET status = ?, decided_by = ?, outcome = ?, decided = ?
        WHERE id = ? AND status = 'pending' AND expires > ?"""
    values, now = (status, json.dumps(user), json.dumps(outcome)), environment().now
    return lambda connection: bool(connection.execute(sql, *values, now(), id, now()).rowcount)


class Claim:
    """One caller's right to carry a draft out."""

    def __init__(self, id: str, user: str | None) -> None:
        self._database, self._id, self._mark = open_store(), id, f"{CLAIMED}{uuid.uuid4()}"
        self._decide = decision(id, "outcome unknown", user, self._mark)
        self._may_hold = self._is_settled = False

    async def take(self) -> bool:
        """Mark the draft "outcome unknown". Of any number of callers, one is told that it did."""

        def mark(connection: Connection) -> bool:
            self._may_hold |= (taken := self._decide(connection))
            # Each side sets its flag before it reads the other's, so one of them undoes the claim.
            if self._is_settled:
                connection.end(commit=False)
            return taken

        return await self._database.transact(mark)

    async def settle(self, status: str, outcome: str | None) -> None:
        """Record how it ended, or give it back as "pending". It follows every `take`."""
        undo = ", decided = NULL, decided_by = 'null'" if status == "pending" else ""
        sql = f"UPDATE toolc_drafts SET status = ?, outcome = ?{undo} WHERE id = ? AND outcome = ?"
        values = (status, json.dumps(None if undo else outcome), self._id, json.dumps(self._mark))

        def record(connection: Connection) -> None:
            if undo:
                # This waits for the row, which the claim holds if its COMMIT is still on its way.
                connection.execute("UPDATE toolc_drafts SET tool = tool WHERE id = ?", self._id)
            connection.execute(sql, *values)

        self._is_settled = True
        if self._may_hold:
            try:
                await self._database.transact(record, fact=f"draft {self._id} is {status}")
            except StoreError:
                LOG.error("Draft %s is %s, which will be stored when it can be", self._id, status)
