"""One connection to the store: a SQLite file, or PostgreSQL."""

import math
import re
import socket
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import StoreError
from ..redaction import without_address
from .migrations import MIGRATIONS

SILENCE_SECONDS = 5
_LIBPQ_KEYS = "host hostaddr port dbname user password service".split()
POSTGRES = re.compile(rf"^postgres(ql)?://|^(?!.*://)(.*[ ;])?({'|'.join(_LIBPQ_KEYS)}) *=", re.I)
# These end with the transaction, so a pooler such as PgBouncer may stand in between.
_BEGIN_POSTGRES = f"""BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = 100;
    SET LOCAL idle_in_transaction_session_timeout = '{SILENCE_SECONDS}s'"""


class Connection:
    def __init__(self, address: str) -> None:
        self._is_postgres = bool(POSTGRES.search(address))
        self._driver = _open_postgres(address) if self._is_postgres else _open_sqlite(address)
        if self._is_postgres:
            self._socket = socket.socket(fileno=socket.dup(self._driver.fileno()))
        self._asked = math.inf
        self._is_migrated = False

    def begin(self, writes: bool) -> None:
        if not self._is_migrated:
            self._migrate()
        self._begin(writes)

    def execute(self, sql: str, *values: Any) -> Any:
        self._asked = time.monotonic()
        return self._driver.execute(sql.replace("?", "%s") if self._is_postgres else sql, values)

    def commit_with(self, sql: str, *values: Any) -> None:
        """Send the last statement with its COMMIT, so that no lock is held over a round trip."""
        if self._is_postgres:
            import psycopg  # type: ignore[import-not-found, unused-ignore]

            sql = psycopg.ClientCursor(self._driver).mogrify(sql.replace("?", "%s"), values)
            self._driver.execute(f"{sql}; COMMIT")
        else:
            self.execute(sql, *values)

    def prune(self, table: str, column: str, before: float) -> None:
        row, skip = ("ctid", "FOR UPDATE SKIP LOCKED") if self._is_postgres else ("rowid", "")
        old = f"SELECT {row} FROM {table} WHERE {column} < ? ORDER BY {column} LIMIT 500 {skip}"
        self.execute(f"DELETE FROM {table} WHERE {row} IN ({old})", int(before))

    def end(self, commit: bool) -> None:
        (self._driver.commit if commit else self._driver.rollback)()

    def reset(self) -> bool:
        """Roll back whatever is open. If that fails, close and return False."""
        try:
            self.end(commit=False)
        except Exception:
            self.close()
            return False
        return True

    def abort_if_silent(self) -> None:
        """Wake the thread that waits for an answer. It is called from another."""
        if self._is_postgres and time.monotonic() - self._asked > SILENCE_SECONDS:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._driver.close()
        if self._is_postgres:
            self._socket.close()

    def _begin(self, writes: bool) -> None:
        self.execute(
            _BEGIN_POSTGRES if self._is_postgres else "BEGIN" + (" IMMEDIATE" if writes else "")
        )

    def _version(self) -> int:
        [[version]] = self.execute("SELECT coalesce(max(version), 0) FROM toolc_schema").fetchall()
        if version > len(MIGRATIONS):
            raise StoreError(f"The store has version {version}. Rebuild with a newer toolc.")
        return int(version)

    def _migrate(self) -> None:
        self._begin(writes=False)
        if self._is_postgres:
            exists = self.execute("SELECT to_regclass('toolc_schema')").fetchone()[0]
        else:
            exists = self.execute("PRAGMA table_info(toolc_schema)").fetchall()
        if not exists or self._version() < len(MIGRATIONS):
            self.end(commit=False)
            self._begin(writes=True)
            if self._is_postgres:
                # Replicas that start together would otherwise race to create the tables.
                self.execute("SELECT pg_advisory_xact_lock(hashtext('toolc_schema'))")
            self.execute("CREATE TABLE IF NOT EXISTS toolc_schema (version INTEGER NOT NULL)")
            for statements in MIGRATIONS[self._version() :]:
                for statement in statements:
                    if isinstance(statement, str):
                        self.execute(statement)
                    else:
                        statement(self)
            self.execute("DELETE FROM toolc_schema")
            self.execute("INSERT INTO toolc_schema VALUES (?)", len(MIGRATIONS))
        self.end(commit=True)
        self._is_migrated = True


def is_busy(error: Exception) -> bool:
    """Whether a transaction met a lock, or lost a race for a budget, and so did nothing."""
    code = getattr(error, "sqlstate", None) or getattr(error, "sqlite_errorname", None)
    return code in ("55P03", "23502", "SQLITE_BUSY")


def _open_postgres(address: str) -> Any:
    try:
        import psycopg  # type: ignore[import-not-found, unused-ignore]
    except ImportError:
        raise StoreError("A PostgreSQL store needs `pip install 'psycopg[binary]'`.") from None
    try:
        return psycopg.connect(address, autocommit=True, connect_timeout=5, prepare_threshold=None)
    except Exception as error:
        raise ConnectionError(without_address(str(error), address, _LIBPQ_KEYS)) from None


def _open_sqlite(address: str) -> Any:
    import sqlite3

    if re.search(r"://|^postgres(ql)?:|^[^/\\]*:[^/\\]*@|password *=", address, re.I):
        raise StoreError("TOOLC_STORE must be a path, a postgresql:// URL or a libpq string.")
    path = Path(address).expanduser()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with suppress(FileExistsError):
        path.touch(mode=0o600, exist_ok=False)
    return sqlite3.connect(path, timeout=0.1, isolation_level=None, check_same_thread=False)
