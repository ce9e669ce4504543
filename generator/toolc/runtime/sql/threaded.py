"""A connection whose driver blocks, and so is used only from threads."""

import threading
from abc import abstractmethod
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from ..threads import in_thread
from .pool import SqlConnection, SqlRefusal
from .rows import SqlRows
from .statements import Bound, SqlQuery

_Value = TypeVar("_Value")
_THREADS = 128


class ThreadedConnection(SqlConnection):
    def __init__(self) -> None:
        self._in_use = threading.Lock()
        self.is_discarded = False

    @abstractmethod
    def check(self) -> None: ...

    @abstractmethod
    def start_afresh(self) -> None: ...

    @abstractmethod
    def begin(self, query: SqlQuery) -> None: ...

    @abstractmethod
    def execute(self, parts: list[str | Bound], query: SqlQuery) -> SqlRows: ...

    @abstractmethod
    def end(self, commit: bool) -> None: ...

    @abstractmethod
    def interrupt(self) -> None:
        """Stop the statement that another thread is waiting for."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def translated(self, error: Exception) -> Exception: ...

    async def ping(self) -> None:
        await self._in_thread(self.check)

    async def reset(self) -> None:
        await self._in_thread(self.start_afresh)

    async def run(self, query: SqlQuery) -> list[SqlRows]:
        def work() -> list[SqlRows]:
            self.begin(query)
            found = [self.execute(s, query) for s in query.statements if not self.is_discarded]
            if not query.writes:
                self.end(commit=False)
            return found

        found = await self._in_thread(work)
        self.is_clean &= not query.writes
        return found

    async def commit(self) -> None:
        await self._in_thread(lambda: self.end(commit=True))

    def discard(self) -> None:
        def stop() -> None:
            if self._in_use.locked():
                with suppress(Exception):
                    self.interrupt()
            with self._in_use, suppress(Exception):
                self.close()

        self.is_discarded = True
        threading.Thread(target=stop, name="toolc-sql-closing").start()

    async def _in_thread(self, work: Callable[[], _Value]) -> _Value:
        def guarded() -> _Value | SqlRefusal:
            with self._in_use:
                try:
                    return work()
                except Exception as error:
                    fault = self.translated(error)
                if not isinstance(fault, SqlRefusal):
                    raise fault
                try:
                    self.end(commit=False)
                except Exception:
                    self.is_discarded = True
                return fault

        self.is_clean = False
        outcome = await in_thread("sql", _THREADS, guarded)
        self.is_clean = not self.is_discarded
        if isinstance(outcome, SqlRefusal):
            raise outcome
        return outcome
