"""A connection whose driver blocks, and so is used only from threads."""

import asyncio
import socket
import threading
from abc import abstractmethod
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import TypeVar

from ..threads import in_thread
from .pool import DeadConnection, SqlConnection, SqlRefusal
from .rows import SqlRows
from .statements import SqlQuery

_Value = TypeVar("_Value")
_THREADS = 128
# How long an interrupted statement has to end and to be rolled back.
_STOPPING_SECONDS = 2


class ThreadedConnection(SqlConnection):
    def __init__(self, link: socket.socket | None = None) -> None:
        """`link` is a duplicate of the driver's socket, by which a silent server is given up."""
        self._link = link
        self._in_use = threading.Lock()
        self._has_begun = False
        self.is_discarded = False

    @abstractmethod
    def begin(self, query: SqlQuery) -> None: ...

    @abstractmethod
    def execute(self, query: SqlQuery, position: int) -> SqlRows: ...

    @abstractmethod
    def end(self, commit: bool) -> None:
        """End the transaction, and clear all that it has left on the session."""

    @abstractmethod
    def interrupt(self) -> None:
        """Stop the statement that another thread is waiting for."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def translated(self, error: Exception) -> Exception: ...

    async def run(self, query: SqlQuery) -> list[SqlRows]:
        def work() -> list[SqlRows]:
            self.begin(query)
            self._has_begun = True
            found = []
            for position in range(len(query.statements)):
                if self.is_discarded:
                    raise TimeoutError
                found.append(self.execute(query, position))
            if not query.writes:
                self.end(commit=False)
            return found

        self._has_begun, watch = False, None
        if self.patience and self._link:
            watch = asyncio.get_running_loop().call_later(self.patience, self._hang_up_if_silent)
        try:
            found = await self._in_thread(work)
        except ConnectionError as error:
            if self._has_begun:
                raise
            raise DeadConnection(*error.args) from None
        finally:
            if watch:
                watch.cancel()
        self.is_clean &= not query.writes
        return found

    async def commit(self) -> None:
        await self._in_thread(lambda: self.end(commit=True))

    def discard(self) -> Future[None]:
        def stop() -> None:
            if self._in_use.locked():
                with suppress(Exception):
                    self.interrupt()
            if not self._in_use.acquire(timeout=_STOPPING_SECONDS):
                self._hang_up()
                self._in_use.acquire()
            with suppress(Exception):
                self.close()
            if self._link:
                self._link.close()
            self._in_use.release()
            closed.set_result(None)

        self.is_discarded = True
        closed: Future[None] = Future()
        closed.set_running_or_notify_cancel()
        threading.Thread(target=stop, name="toolc-sql-closing").start()
        return closed

    def _hang_up_if_silent(self) -> None:
        if not self._has_begun:
            self._hang_up()

    def _hang_up(self) -> None:
        if self._link:
            with suppress(OSError):
                self._link.shutdown(socket.SHUT_RDWR)

    async def _in_thread(self, work: Callable[[], _Value]) -> _Value:
        def guarded() -> _Value | SqlRefusal:
            with self._in_use:
                try:
                    return work()
                except Exception as error:
                    fault = self.translated(error)
                if isinstance(fault, SqlRefusal | TimeoutError):
                    try:
                        self.end(commit=False)
                    except Exception:
                        self.is_discarded = True
                if not isinstance(fault, SqlRefusal):
                    raise fault
                return fault

        self.is_clean = False
        outcome = await in_thread("sql", _THREADS, guarded)
        self.is_clean = not self.is_discarded
        if isinstance(outcome, SqlRefusal):
            raise outcome
        return outcome
