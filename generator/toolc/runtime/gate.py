"""The gate that every write passes, and the record of each write's outcome."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Literal, NamedTuple

WriteOutcome = Literal["unsent", "unknown", "done", "refused"]


CURRENT_STEP = ContextVar("toolc_step", default="")


class Intent(NamedTuple):
    """What a write is about to do. The same write always gives the same texts."""

    whole: str
    # By the words that name each to a person, who is told which has changed.
    parts: Mapping[str, str]


@dataclass(eq=False, repr=False)
class Write:
    """Whoever makes the write keeps `outcome` true at every await, as the call may end at any."""

    number: int
    outcome: WriteOutcome = "unsent"
    step: str = ""
    # True for a Python step whose own requests are the writes.
    has_inner_writes: bool = False
    # True for a statement that counted no row, where a rule checks that. The count alone proves
    # nothing, as a trigger may have acted.
    is_declined: bool = False


class Stop(BaseException):
    """Ends a call at the gate. It is no `Exception`, so that no step takes it for a failure."""


class Gate:
    def __init__(self) -> None:
        self.allows_writes = False
        # Awaited before the first write. It raises to keep the gate shut for the whole call.
        self.check: Callable[[Intent], Awaitable[None]] | None = None
        self.refusal: BaseException | None = None
        # What an approval covers beyond the first write: the lists that are being gone through,
        # and by name, the services' addresses and the values that later writes will send.
        self.lists: list[str] = []
        self.covered: dict[str, str] = {}
        # How many of the writes that are done counted no row. A trigger may have acted.
        self.idle_writes = 0
        self.writes: list[Write] = []
        # Holds a marker for each running tool or loop that has writes still to make.
        self.unfinished: set[object] = set()
        self._lock = asyncio.Lock()

    async def admit(self, intent: Callable[[], Intent]) -> None:
        async with self._lock:
            if self.refusal is not None:
                raise self.refusal
            if self.check is not None:
                try:
                    write = intent()
                    parts = {**write.parts, "list": repr(self.lists), **self.covered}
                    await self.check(Intent(write.whole, parts))
                except BaseException as refusal:
                    self.refusal = refusal
                    raise
                self.check = None

    def begin(self) -> Write:
        if not self.allows_writes or self.check is not None:
            raise RuntimeError("A write was begun that was not declared, or not admitted.")
        self.writes.append(Write(len(self.writes) + 1, step=CURRENT_STEP.get()))
        return self.writes[-1]

    def count(self, outcome: WriteOutcome) -> int:
        return sum(write.outcome == outcome for write in self.writes)


READ_METHODS = frozenset(("GET", "HEAD", "OPTIONS", "TRACE", "QUERY"))
