"""Connections, and the pool that all of a process's event loops share.

psycopg_pool serves one driver of three. Its async pool belongs to one event loop, and its other one
holds a thread for each waiting caller. Both report a refused login only as a timeout.
"""

import asyncio
import os
import threading
from abc import ABC, abstractmethod
from collections import OrderedDict
from concurrent.futures import Future

from .rows import SqlRows
from .statements import SqlQuery

# With a database for each user, those that were used longest ago are closed.
_MAX_POOLS = 32


class SqlRefusal(Exception):
    """The database said no, and the transaction has been rolled back."""


class DeadConnection(ConnectionError):
    """A connection was found closed or silent before any statement was sent on it."""


class SqlConnection(ABC):
    """Its methods raise `SqlRefusal`, `TimeoutError`, or `ConnectionError` if it is lost."""

    # False while a transaction is open or an answer is unread.
    is_clean = True
    # True once a write may last although it has not been committed.
    may_have_written = False
    # Set before it is used again: it is dead if it takes more seconds to begin a transaction.
    patience: float | None = None

    @abstractmethod
    async def run(self, query: SqlQuery) -> list[SqlRows]:
        """Run a read from start to end, or a write up to its commit."""

    @abstractmethod
    async def commit(self) -> None: ...

    @abstractmethod
    def discard(self) -> Future[None]:
        """Begin to stop whatever the server is doing for it, and to close it."""


class SqlPool:
    def __init__(self, size: int) -> None:
        self._free = size
        self._idle: list[SqlConnection] = []
        self._waiting: OrderedDict[asyncio.Future[None], None] = OrderedDict()
        self._lock = threading.Lock()

    async def enter(self) -> SqlConnection | None:
        """Wait for a turn, and return an open connection if there is one."""
        with self._lock:
            if self._free:
                self._free -= 1
                return self._idle.pop() if self._idle else None
            turn = asyncio.get_running_loop().create_future()
            self._waiting[turn] = None
        try:
            await turn
        except BaseException:
            with self._lock:
                has_turn = self._waiting.pop(turn, True)
            if has_turn:
                self.leave(None)
            raise
        with self._lock:
            return self._idle.pop() if self._idle else None

    def leave(self, connection: SqlConnection | None) -> None:
        """Give up a turn, with the connection if it can be used again."""
        with self._lock:
            if connection:
                self._idle.append(connection)
            while self._waiting:
                if _handed_to(self._waiting.popitem(last=False)[0]):
                    return
            self._free += 1

    def close_idle(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        for connection in idle:
            connection.discard()


def _handed_to(turn: asyncio.Future[None]) -> bool:
    """A waiter that has just been cancelled passes the turn on itself."""

    def wake() -> None:
        if not turn.done():
            turn.set_result(None)

    try:
        if turn.get_loop() is asyncio.get_running_loop():
            wake()
        else:
            turn.get_loop().call_soon_threadsafe(wake)
    except RuntimeError:
        # Its loop has been closed.
        return False
    return True


_POOLS: dict[tuple[int, str, str], SqlPool] = {}
_POOLS_LOCK = threading.Lock()


def pool_for(service: str, address: str, size: int) -> SqlPool:
    # A forked process must leave its parent's connections alone.
    key = (os.getpid(), service, address)
    with _POOLS_LOCK:
        pool = _POOLS[key] = _POOLS.pop(key) if key in _POOLS else SqlPool(size)
        if len(_POOLS) > _MAX_POOLS:
            own = [other for other in _POOLS if other[0] == key[0]]
            if len(own) > _MAX_POOLS:
                _POOLS.pop(own[0]).close_idle()
    return pool
