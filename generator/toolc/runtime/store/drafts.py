"""Drafts as they are stored. Every change of status is one conditional update."""

import datetime
import json
import time
import uuid
from dataclasses import dataclass, field
from typing import Any

from ..call.state import LOG
from ..data.errors import StoreError
from ..data.exact import dump_json, load_json
from .database import Database, open_store

AUDIT_DAYS = 30
_DRAFT_COLUMNS = "id, tool, owner, status, content, outcome, created, expires, decided, decided_by"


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


def _draft_from(row: Any) -> Draft:
    id, tool, owner, status, content, outcome, created, expires, decided, decided_by = row
    return Draft(
        id=id,
        tool=tool,
        owner=json.loads(owner),
        status="expired" if status == "pending" and expires <= time.time() else status,
        outcome=json.loads(outcome),
        created=datetime.datetime.fromtimestamp(created, datetime.UTC),
        expires=datetime.datetime.fromtimestamp(expires, datetime.UTC),
        decided=decided and datetime.datetime.fromtimestamp(decided, datetime.UTC),
        decided_by=json.loads(decided_by),
        **load_json(content),
    )


class DraftStore:
    """Outside text is stored as JSON, because PostgreSQL's text cannot hold every character."""

    def __init__(self, project: str) -> None:
        self._project = project

    async def add(
        self, tool: str, owner: str | None, seconds: float, id: str | None = None, **content: Any
    ) -> str:
        id, now = id or str(uuid.uuid4()), time.time()
        row = (id, self._project, tool, json.dumps(owner), dump_json(content), now, now + seconds)

        def insert(database: Database) -> None:
            database.execute("DELETE FROM toolc_drafts WHERE expires < ?", now - AUDIT_DAYS * 86400)
            database.execute(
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
        tests: dict[str, Any] = {"project = ?": self._project}
        if id is not None:
            tests["id = ?"] = id if id.isascii() and id.isprintable() else ""
        if owner is not None:
            tests["owner = ?"] = json.dumps(owner)
        if pending:
            tests["status = 'pending' AND expires > ?"] = time.time()
        where = " AND ".join(tests)
        sql = f"SELECT {_DRAFT_COLUMNS} FROM toolc_drafts WHERE {where} ORDER BY created"
        rows = await open_store().transact(lambda db: db.execute(sql, *tests.values()).fetchall())
        return [_draft_from(row) for row in rows]

    async def decide(
        self, id: str, status: str, user: str | None, outcome: str | None = None
    ) -> bool:
        """Move a draft out of pending. Of any number of callers, one is told that it did."""
        return await self._update(
            "status = ?, decided = ?, decided_by = ?, outcome = ?"
            " WHERE id = ? AND status = 'pending' AND expires > ?",
            *(status, time.time(), json.dumps(user), json.dumps(outcome), id, time.time()),
        )

    def claim(self, id: str, user: str | None) -> "Claim":
        return Claim(self, id, user)

    async def _update(self, clause: str, *values: Any) -> bool:
        sql = f"UPDATE toolc_drafts SET {clause}"
        return await open_store().transact(lambda db: bool(db.execute(sql, *values).rowcount))


class Claim:
    """One caller's right to carry a draft out."""

    def __init__(self, store: DraftStore, id: str, user: str | None) -> None:
        self._store = store
        self._id = id
        self._user = user
        self._taken = False

    async def take(self) -> bool:
        """Mark the draft "outcome unknown". Of any number of callers, one is told that it did."""
        self._taken = await self._store.decide(self._id, "outcome unknown", self._user)
        return self._taken

    async def settle(self, status: str, outcome: str | None) -> None:
        """Record how it ended, or give it back as "pending". It follows every `take`."""
        if self._taken:
            outcome = None if status == "pending" else outcome
            try:
                await self._store._update(
                    "status = ?, outcome = ? WHERE id = ?", status, json.dumps(outcome), self._id
                )
            except StoreError:
                LOG.error("The outcome of draft %s could not be recorded", self._id)
