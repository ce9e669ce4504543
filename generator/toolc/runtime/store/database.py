"""The database that drafts and budgets live in: a SQLite file, or PostgreSQL."""

import asyncio
import atexit
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from ..call.state import LOG
from ..call.world import world
from ..data.errors import StoreError, ToolError

_Outcome = TypeVar("_Outcome")

_STORE_WAIT_SECONDS = 10
# Entry N takes a store from version N to N + 1. Entries are only ever added.
MIGRATIONS = (
    (
        """CREATE TABLE toolc_drafts (
            id TEXT PRIMARY KEY, project TEXT NOT NULL, tool TEXT NOT NULL, owner TEXT NOT NULL,
            status TEXT NOT NULL, content TEXT NOT NULL, outcome TEXT NOT NULL,
            created DOUBLE PRECISION NOT NULL, expires DOUBLE PRECISION NOT NULL,
            decided DOUBLE PRECISION, decided_by TEXT NOT NULL)""",
        "CREATE INDEX toolc_drafts_by_owner ON toolc_drafts (project, owner, status)",
        "CREATE INDEX toolc_drafts_by_age ON toolc_drafts (expires)",
        """CREATE TABLE toolc_counters (
            project TEXT NOT NULL, name TEXT NOT NULL, ends BIGINT NOT NULL, used BIGINT NOT NULL,
            PRIMARY KEY (project, name, ends))""",
        "CREATE INDEX toolc_counters_by_age ON toolc_counters (ends)",
    ),
)


class Database:
    """One connection, used by one thread of its own so that the event loop never waits."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._is_postgres = address.startswith(("postgresql://", "postgres://"))
        self._connection: Any = None
        self._thread = ThreadPoolExecutor(1, "toolc-store")
        # By then the thread has ended. A forked child must not close its parent's connection.
        owner = os.getpid()
        atexit.register(lambda: os.getpid() == owner and self._disconnect())

    def execute(self, sql: str, *values: Any) -> Any:
        return self._connection.execute(
            sql.replace("?", "%s") if self._is_postgres else sql, values
        )

    async def transact(self, work: Callable[["Database"], _Outcome]) -> _Outcome:
        try:
            async with asyncio.timeout(2 * _STORE_WAIT_SECONDS):
                return await asyncio.wrap_future(self._thread.submit(self._transact, work))
        except ToolError:
            raise
        except Exception as error:
            LOG.error("The store cannot be used: %s", self._without_password(repr(error)))
            message = "The store of drafts and budgets cannot be reached; see the host's log."
            raise StoreError(message) from None

    def _without_password(self, text: str) -> str:
        password = self._address.rpartition("@")[0].partition("://")[2].partition(":")[2]
        return text.replace(password, "[secret]") if password else text

    def _transact(self, work: Callable[["Database"], _Outcome]) -> _Outcome:
        try:
            self._begin()
        except Exception:
            # The server may have dropped an idle connection. Nothing has run, so try a new one.
            was_connected = self._disconnect()
            if not was_connected:
                raise
            self._begin()
        try:
            outcome = work(self)
            self.execute("COMMIT")
        except ToolError:
            self.execute("ROLLBACK")
            raise
        except Exception:
            self._disconnect()
            raise
        return outcome

    def _begin(self) -> None:
        begin = "BEGIN" if self._is_postgres else "BEGIN IMMEDIATE"
        if self._connection is None:
            self._connection = self._open_postgres() if self._is_postgres else self._open_sqlite()
            try:
                self.execute(begin)
                self._migrate()
                self.execute("COMMIT")
            except Exception:
                self._disconnect()
                raise
        self.execute(begin)

    def _disconnect(self) -> bool:
        connection, self._connection = self._connection, None
        with suppress(Exception):
            connection.close()
        return connection is not None

    def _open_postgres(self) -> Any:
        try:
            import psycopg  # type: ignore[import-not-found, unused-ignore]
        except ImportError:
            raise StoreError("A PostgreSQL store needs `pip install 'psycopg[binary]'`.") from None
        # Without prepared statements, a pooler such as PgBouncer may stand in between.
        return psycopg.connect(
            self._address, autocommit=True, connect_timeout=5, prepare_threshold=None
        )

    def _open_sqlite(self) -> Any:
        import sqlite3

        if "://" in self._address:
            raise StoreError("TOOLC_STORE must be a file's path or a postgresql:// URL.")
        path = Path(self._address).expanduser()
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileExistsError):
            path.touch(mode=0o600, exist_ok=False)
        return sqlite3.connect(
            path, timeout=_STORE_WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )

    def _migrate(self) -> None:
        if self._is_postgres:
            # Replicas that start together would otherwise race to create the tables.
            self.execute("SELECT pg_advisory_xact_lock(hashtext('toolc_schema'))")
            exists = self.execute("SELECT to_regclass('toolc_schema')").fetchone()[0]
        else:
            exists = self.execute("PRAGMA table_info(toolc_schema)").fetchall()
        if not exists:
            self.execute("CREATE TABLE toolc_schema (version INTEGER NOT NULL)")
            self.execute("INSERT INTO toolc_schema VALUES (0)")
        [[version]] = self.execute("SELECT version FROM toolc_schema").fetchall()
        if version > len(MIGRATIONS):
            raise StoreError(f"The store has version {version}. Rebuild with a newer toolc.")
        for number, statements in enumerate(MIGRATIONS[version:], version + 1):
            for statement in statements:
                self.execute(statement)
            self.execute("UPDATE toolc_schema SET version = ?", number)


_DATABASES: dict[tuple[int, str], Database] = {}
_DATABASES_LOCK = threading.Lock()


def open_store() -> Database:
    address = world().variable("TOOLC_STORE") or str(_state_folder() / "toolc" / "store.db")
    # A forked process has neither its parent's thread nor a right to its connection.
    key = (os.getpid(), address)
    with _DATABASES_LOCK:
        if key not in _DATABASES:
            _DATABASES[key] = Database(address)
        return _DATABASES[key]


def _state_folder() -> Path:
    if folder := os.environ.get("XDG_STATE_HOME") or os.environ.get("LOCALAPPDATA"):
        return Path(folder)
    return Path("~/Library/Application Support" if sys.platform == "darwin" else "~/.local/state")
