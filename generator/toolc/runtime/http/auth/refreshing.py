"""The refresh-token grant. A service may replace the token at each use, and forget the old one."""

import asyncio
import os
import shutil
import sqlite3
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass
from pathlib import Path

from ...call.secrets import Secret
from ...call.state import current_call
from ...data.errors import StoreError, ToolError
from ...store.tokens import TokenLease
from .oauth2 import OAuth2
from .scheme import Passage
from .sessions import SignedIn, credential_digest

_WAIT_SECONDS = 0.02


@dataclass(frozen=True, kw_only=True)
class Refreshing(OAuth2):
    refresh_token: Secret
    # An answer that is not waited for may hold the only token that still works.
    grace = 30

    def secrets(self) -> Sequence[Secret]:
        return [*super().secrets(), self.refresh_token]

    def identity(self) -> list[str]:
        *others, token, context = super().identity()
        return [*others, context, self._first_of(token)]

    async def sign_in(self, passage: Passage) -> SignedIn:
        async with self._locked() as ledger:
            while True:
                configured = self.refresh_token.read()
                with closing(TokenLease(configured)) as lease:
                    used = await self._newest(configured, lease, passage)
                    # The process that had the lease before may have written the file.
                    if self.refresh_token.read() != configured:
                        continue
                    current_call().secrets.hide(used)
                    grant = {"grant_type": "refresh_token", "refresh_token": used}
                    answer = await self.granted(grant, passage)
                    token = str(answer.get("refresh_token") or used)
                    if token != used and not self._write_back(token, configured, ledger):
                        await lease.replace(token)
                    return self.session_of(answer)

    async def _newest(self, configured: str, lease: TokenLease, passage: Passage) -> str:
        """Return the token to spend, once it is certain that a new one could be kept."""
        try:
            return await lease.acquire(passage.service.timeout + self.grace)
        except StoreError:
            if (file := self._file()) and _written(file, self.refresh_token.read()):
                return configured
        raise ToolError(
            f"The refresh token from {self.refresh_token} was not used, because a new one could not"
            " be kept. Set TOOLC_STORE to a store that can be written; see the host's log."
        )

    def _file(self) -> Path | None:
        file = self.refresh_token.file
        return Path(file).expanduser().resolve() if file else None

    def _ledger(self, mode: str) -> sqlite3.Connection | None:
        """Open the file beside the token's that is its lock, and says which token it came from."""
        with suppress(sqlite3.Error):
            if file := self._file():
                address = f"{file.with_name(f'.{file.name}.toolc').as_uri()}?mode={mode}"
                return sqlite3.connect(address, uri=True, timeout=0.1, isolation_level=None)
        return None

    def _first_of(self, token: str) -> str:
        """Name a token and all that replace it, or processes would renew in turns for ever."""
        digest = credential_digest(token)
        if ledger := self._ledger("ro"):
            with closing(ledger), suppress(sqlite3.Error):
                for [first] in ledger.execute("SELECT first FROM line WHERE last = ?", [digest]):
                    return str(first)
        return digest

    @asynccontextmanager
    async def _locked(self) -> AsyncIterator[sqlite3.Connection | None]:
        # SQLite's is the standard library's only lock that works on every system.
        if not (ledger := self._ledger("rwc")):
            yield None
            return
        with closing(ledger):
            ledger.execute("PRAGMA busy_timeout = 0")
            while not _has_lock(ledger):
                await asyncio.sleep(_WAIT_SECONDS)
            yield ledger

    def _write_back(self, token: str, configured: str, ledger: sqlite3.Connection | None) -> bool:
        first = self._first_of(configured)
        if not ((file := self._file()) and _written(file, token)):
            return False
        if ledger:
            with suppress(sqlite3.Error):
                ledger.execute("PRAGMA busy_timeout = 100")
                ledger.execute("CREATE TABLE IF NOT EXISTS line (first TEXT, last TEXT)")
                ledger.execute("DELETE FROM line")
                ledger.execute("INSERT INTO line VALUES (?, ?)", [first, credential_digest(token)])
                ledger.execute("COMMIT")
        return True


def _has_lock(ledger: sqlite3.Connection) -> bool:
    try:
        ledger.execute("BEGIN IMMEDIATE")
    except sqlite3.Error as error:
        # A ledger that cannot be written at all is no reason not to sign in.
        return error.sqlite_errorcode != sqlite3.SQLITE_BUSY
    return True


def _written(file: Path, token: str) -> bool:
    with suppress(OSError), tempfile.TemporaryDirectory(dir=file.parent) as folder:
        with open(staged := Path(folder, "token"), "w", encoding="utf-8") as out:
            shutil.copymode(file, staged)
            print(token, file=out, flush=True)
            os.fsync(out.fileno())
        staged.replace(file)
        return True
    # A file that is mounted by itself cannot be replaced, only written.
    with suppress(OSError):
        file.write_text(f"{token}\n", "utf-8")
        return True
    return False
