"""Refresh tokens that have replaced a configured one which cannot be overwritten."""

import asyncio
import hashlib
import os
import time
from contextlib import suppress

from ..environment import environment
from ..errors import StoreError
from .connection import Connection
from .database import open_store

TOKEN_STORE_VARIABLE = "TOOLC_TOKEN_STORE"
_ACQUIRE = """INSERT INTO toolc_tokens VALUES (?, '', ?, ?) ON CONFLICT (id)
    DO UPDATE SET holder = excluded.holder, held_until = excluded.held_until
    WHERE toolc_tokens.held_until < ?"""
_WAIT_SECONDS = 0.05
_NONCE_BYTES = 16


class TokenLease:
    """The right to spend a token, which one process has at a time.

    The store never holds the configured token, and holds its replacement encrypted with it.
    """

    def __init__(self, configured: str) -> None:
        self._key = configured.encode(errors="surrogatepass")
        self._id = hashlib.sha256(b"toolc token id:" + self._key).hexdigest()
        self._holder = os.urandom(16).hex()
        self._is_replaced = False
        self._store = open_store(environment().variable(TOKEN_STORE_VARIABLE))

    async def acquire(self, seconds: float) -> str:
        """Wait for the lease, and return the token that now works. It raises `StoreError`."""

        def work(connection: Connection) -> str | None:
            now = time.time()
            if not connection.execute(
                _ACQUIRE, self._id, self._holder, now + seconds, now
            ).rowcount:
                return None
            found = connection.execute("SELECT newest FROM toolc_tokens WHERE id = ?", self._id)
            return str(found.fetchone()[0])

        while (newest := await self._store.transact(work)) is None:
            await asyncio.sleep(_WAIT_SECONDS)
        data = bytes.fromhex(newest)
        token = self._crypt(data[:_NONCE_BYTES], data[_NONCE_BYTES:]) or self._key
        return token.decode(errors="surrogatepass")

    async def replace(self, token: str) -> None:
        """Store the new token, and give up the lease."""
        self._is_replaced, nonce = True, os.urandom(_NONCE_BYTES)
        newest = (nonce + self._crypt(nonce, token.encode(errors="surrogatepass"))).hex()
        update = "UPDATE toolc_tokens SET newest = ?, holder = '', held_until = 0 WHERE id = ?"
        # The store goes on trying, and the lease keeps others from the spent token meanwhile.
        with suppress(StoreError):
            await self._store.transact(
                lambda connection: connection.execute(update, newest, self._id).rowcount,
                fact="a refresh token was replaced",
            )

    def close(self) -> None:
        """Give up the lease without waiting, as the caller's event loop may have been closed."""
        if self._is_replaced:
            return

        def work(connection: Connection) -> None:
            mine = "WHERE id = ? AND holder = ?"
            for sql in (
                f"DELETE FROM toolc_tokens {mine} AND newest = ''",
                f"UPDATE toolc_tokens SET held_until = 0 {mine}",
            ):
                connection.execute(sql, self._id, self._holder)

        self._store.submit(work)

    def _crypt(self, nonce: bytes, data: bytes) -> bytes:
        # The standard library has no cipher, so SHAKE gives the key stream.
        stream = hashlib.shake_256(b"toolc token key:" + nonce + self._key).digest(len(data))
        return bytes(a ^ b for a, b in zip(data, stream, strict=True))
