"""The right to carry a draft out, which one caller gets."""

import json
import uuid

from ..call.state import LOG
from ..data.errors import StoreError
from .connection import Connection
from .database import open_store
from .drafts import CLAIMED, decision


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
