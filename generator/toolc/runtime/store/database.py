"""Runs transactions on a pool of threads, which outlive any caller and any event loop."""

import asyncio
import atexit
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import nullcontext, suppress
from contextvars import copy_context
from dataclasses import dataclass, field
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

from ..call import LOG
from ..environment import environment
from ..errors import StoreError, ToolError
from .connection import POSTGRES, SILENCE_SECONDS, Connection, is_busy

_Outcome = TypeVar("_Outcome")

POOL_SIZE = 10
PATIENCE_SECONDS = 15
CLOSING_SECONDS = 3
# A child forked during a SQLite transaction would believe for ever that the file is locked. So a
# fork stops new ones from beginning, and waits for the one that is running.
_IN_SQLITE, _FORKING = threading.Lock(), threading.Lock()
for _lock in (_IN_SQLITE, _FORKING) if hasattr(os, "register_at_fork") else ():
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


def _between_forks() -> "threading.Lock":
    with _FORKING:
        return _IN_SQLITE


class _NotBegun(Exception):
    """Nothing has run, and another connection may well work."""


@dataclass(eq=False, repr=False)
class _Job(Generic[_Outcome]):
    work: Callable[[Connection], _Outcome]
    writes: bool
    fact: str
    answer: Future[_Outcome] = field(default_factory=Future)


class Database:
    def __init__(self, address: str) -> None:
        self._address, self._owner = address, os.getpid()
        self._is_postgres = bool(POSTGRES.search(address))
        self._jobs: set[_Job[Any]] = set()
        self._ready: SimpleQueue[_Job[Any] | None] = SimpleQueue()
        self._postponed: list[_Job[Any]] = []
        self._idle: list[Connection] = []
        self._in_use: set[Connection] = set()
        self._threads: list[threading.Thread] = []
        self._changed, self._closing = threading.Condition(), threading.Event()
        atexit.register(self.close)

    async def transact(
        self, work: Callable[[Connection], _Outcome], *, writes: bool = True, fact: str = ""
    ) -> _Outcome:
        """Work that records a `fact` is tried until it is stored, even if its caller has left."""
        answer = self.submit(work, writes=writes, fact=fact)
        try:
            async with asyncio.timeout(SILENCE_SECONDS if fact else PATIENCE_SECONDS):
                return await asyncio.wrap_future(answer)
        except ToolError:
            raise
        except Exception as error:
            LOG.error("The store cannot be used: %s", str(error) or "it is locked or too slow")
            message = "The store of drafts and budgets cannot be reached; see the host's log."
            raise StoreError(message) from None

    def submit(
        self, work: Callable[[Connection], _Outcome], *, writes: bool = True, fact: str = ""
    ) -> Future[_Outcome]:
        """Begin a transaction without waiting for it."""
        if os.getpid() != self._owner:
            raise StoreError("This call began in another process.")
        # The work reads the caller's clock, which a test may have replaced.
        caller = copy_context()
        job = _Job(lambda connection: caller.run(work, connection), writes, fact)
        with self._changed:
            self._jobs.add(job)
            self._ready.put(job)
            while len(self._threads) <= min(len(self._jobs), POOL_SIZE if self._is_postgres else 1):
                target = self._serve if self._threads else self._watch
                self._threads.append(threading.Thread(None, target, "toolc-store", daemon=True))
                self._threads[-1].start()
        return job.answer

    def close(self) -> None:
        """Wait briefly for what is not yet stored, and let go. A later use opens it again."""
        if os.getpid() != self._owner:
            return
        with self._changed:
            if self._changed.wait_for(lambda: not self._jobs, CLOSING_SECONDS):
                self._closing.set()
                for _ in self._threads[1:]:
                    self._ready.put(None)
                while self._threads:
                    self._threads.pop().join()
                self._closing.clear()
            for fact in filter(None, [job.fact for job in self._jobs]):
                LOG.error("The store was closed before it could record that %s", fact)
        self._close_idle()

    def _watch(self) -> None:
        while not self._closing.wait(0.2):
            for connection in self._in_use.copy():
                connection.abort_if_silent()
            for _ in range(len(self._postponed)):
                self._ready.put(self._postponed.pop(0))

    def _serve(self) -> None:
        while job := self._ready.get():
            try:
                if job.fact or not job.answer.cancelled():
                    with nullcontext() if self._is_postgres else _between_forks():
                        self._attempt(job)
            except Exception as error:
                if not (is_passing := is_busy(error) or isinstance(error, _NotBegun)):
                    with suppress(InvalidStateError):
                        job.answer.set_exception(error)
                # It waits without a thread, so that a locked row cannot take up the whole pool.
                if is_passing or job.fact:
                    self._postponed.append(job)
                    continue
            with self._changed:
                self._jobs.remove(job)
                self._changed.notify_all()

    def _connect(self) -> tuple[Connection, bool]:
        with suppress(IndexError):
            return self._idle.pop(), True
        try:
            return Connection(self._address), False
        except ConnectionError:
            # A server that allows no more connections still serves those that it has.
            if self._idle or self._in_use:
                raise _NotBegun from None
            raise

    def _attempt(self, job: _Job[Any]) -> None:
        connection, may_be_stale = self._connect()
        self._in_use.add(connection)
        try:
            connection.begin(job.writes)
            may_be_stale = False
            outcome = job.work(connection)
            connection.end(commit=bool(job.fact) or not job.answer.cancelled())
        finally:
            is_sound = connection.reset()
            self._in_use.remove(connection)
            if is_sound:
                self._idle.append(connection)
            else:
                # Whatever broke this one, such as a failover, has probably broken the others.
                self._close_idle()
                if may_be_stale:
                    raise _NotBegun
        with suppress(InvalidStateError):
            job.answer.set_result(outcome)

    def _close_idle(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()


_DATABASES: dict[tuple[int, str], Database] = {}


def store_address() -> str:
    return environment().variable("TOOLC_STORE") or str(_state_folder() / "toolc" / "store.db")


def open_store(address: str | None = None) -> Database:
    address = address or store_address()
    # A forked process has neither its parent's threads nor a right to its connections.
    key = (os.getpid(), address)
    return _DATABASES.get(key) or _DATABASES.setdefault(key, Database(address))


def _state_folder() -> Path:
    if folder := os.environ.get("XDG_STATE_HOME") or os.environ.get("LOCALAPPDATA"):
        return Path(folder)
    return Path("~/Library/Application Support" if sys.platform == "darwin" else "~/.local/state")
