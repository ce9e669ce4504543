"""SQLite, through the standard library."""

import os
import re
import sqlite3
from contextlib import closing
from decimal import Decimal
from pathlib import Path
from typing import Any

from ..scalars import dump_json
from .databases import SqlDatabase
from .pool import SqlRefusal
from .rows import SqlRows
from .statements import Bound, SqlQuery, sql_text
from .threaded import ThreadedConnection


class SqliteDatabase(SqlDatabase):
    driver = ("sqlite3", "a Python that has sqlite3")
    in_nothing = ("in ()", "not in ()")

    def connect(self, address: str, timeout: float) -> "SqliteConnection":
        try:
            return SqliteConnection(Path(re.sub("^sqlite:///", "", address)).expanduser())
        except (sqlite3.Error, OSError, ValueError):
            raise ConnectionError("its file does not exist, or cannot be opened") from None


class SqliteConnection(ThreadedConnection):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path.absolute()
        self._file = os.stat(self._path)
        self._open()

    def _open(self) -> None:
        # In this mode a mistyped path is an error, and not a new, empty database.
        self._driver = sqlite3.connect(
            f"{self._path.as_uri()}?mode=rw",
            uri=True,
            isolation_level=None,
            check_same_thread=False,
        )
        self._driver.text_factory = lambda data: data.decode(errors="replace")
        self._driver.execute("pragma foreign_keys = on")
        # Unlike an interrupt, this also stops a statement that had not yet begun.
        self._driver.set_progress_handler(lambda: self.is_discarded, 100_000)

    async def wake(self, seconds: float, writes: bool) -> None:
        # A read that finds its file replaced can simply be run again.
        if writes:
            await self.ping()

    def check(self) -> None:
        if not (self._path.exists() and os.path.samestat(self._file, os.stat(self._path))):
            raise ConnectionError("its file was replaced")

    def start_afresh(self) -> None:
        # Nothing else clears `last_insert_rowid()`.
        self.check()
        self._driver.close()
        self._open()

    def begin(self, query: SqlQuery) -> None:
        self.check()
        # It gives up on a lock just before the call does, which can then say why.
        self._driver.execute(f"pragma busy_timeout = {int(query.timeout * 900)}")
        self._driver.execute(f"pragma query_only = {not query.writes}")
        self._driver.execute("begin immediate" if query.writes else "begin")

    def execute(self, parts: list[str | Bound], query: SqlQuery) -> SqlRows:
        values = [sqlite_value(part.value) for part in parts if isinstance(part, Bound)]
        found, before = SqlRows(query), self._driver.total_changes
        with closing(self._driver.execute(sql_text(parts, lambda _: "?"), values)) as cursor:
            if cursor.description:
                found.names = [column[0] for column in cursor.description]
            for row in cursor:
                found.add(row)
                if found.has_more and not query.writes:
                    break
        if self._driver.total_changes != before:
            # The driver's own count misses a write that begins with `with`.
            [[found.changed]] = self._driver.execute("select changes()")
        return found

    def end(self, commit: bool) -> None:
        (self._driver.commit if commit else self._driver.rollback)()

    def interrupt(self) -> None:
        self._driver.interrupt()

    def close(self) -> None:
        self._driver.close()

    def translated(self, error: Exception) -> Exception:
        is_refusal = isinstance(error, sqlite3.Error | OverflowError | UnicodeError)
        return SqlRefusal(error) if is_refusal else error


def sqlite_value(value: Any) -> Any:
    if isinstance(value, Decimal):
        # As text it would sort after every number. A whole number may need more digits than this.
        return int(value) if 2**53 <= abs(value) < 2**63 and value == int(value) else float(value)
    return dump_json(value) if isinstance(value, dict | list) else value
