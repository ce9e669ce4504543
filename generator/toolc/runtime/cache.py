"""The result cache of tools that only read. Concurrent calls share one run."""

import asyncio
import copy
import hashlib
import threading
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import cast

from .call import current_call
from .context import subject_token, supplied_context
from .environment import Environment, environment
from .errors import LimitError, RuleError, StillRunning, ToolError
from .files import file_digest, map_files
from .handler import Dependency
from .models import Args, plain
from .redaction import Redactor
from .results import Output
from .scalars import dump_json
from .threads import computed, note_size


class WriteLog:
    def __init__(self) -> None:
        # Part of each cached result's key, so that no result outlives a write.
        self.count = 0
        # When each user's open drafts expire. Another process may carry them out at any time.
        self._drafts: dict[str, dict[str, float]] = {}

    def wrote(self) -> None:
        self.count += 1

    def drafted(self, id: str, owner: str | None, seconds: float) -> None:
        now = environment().now()
        for user, drafts in list(self._drafts.items()):
            if max(drafts.values(), default=0) < now:
                self._drafts.pop(user, None)
        self.count += 1
        self._drafts.setdefault(str(owner), {})[id] = now + seconds

    def decided(self, id: str, owner: str | None) -> None:
        self._drafts.get(str(owner), {}).pop(id, None)

    def has_open_draft(self) -> bool:
        drafts = self._drafts.get(str(supplied_context("user_id")), {})
        return max(list(drafts.values()), default=0) > environment().now()


_MAX_ENTRIES = 1000
_MAX_CHARS = 10_000_000


@dataclass(frozen=True)
class _Run:
    outcome: Output | ToolError
    notes: list[str]
    # A call that is given the outcome has not read the secrets that it must keep out of its result.
    secrets: Redactor


@dataclass
class _Entry:
    # Holds None if the run was cut off, and then the next in line tries.
    run: Future[_Run | None] = field(default_factory=Future)
    ends: float = float("inf")
    size: int = 0


def _size(output: Output) -> int:
    """Count characters, and the bytes of each file once."""
    held = {id(file.content): file.size for file in output.files}
    data = map_files(plain(output.data), lambda file: held.setdefault(id(file.content), file.size))
    return len(output.text) + len(dump_json(data)) + sum(held.values())


def _like(error: ToolError) -> ToolError:
    """Copy an error, since each call may add to its words."""
    kind = next(k for k in (RuleError, LimitError, StillRunning, ToolError) if isinstance(error, k))
    copied = kind(str(error))
    vars(copied).update(
        step=error.step, service=error.service, status=error.status, cause=error.cause
    )
    return copied


class ResultCache:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._entries: dict[tuple[Environment, bytes], _Entry] = {}
        self._lock = threading.Lock()

    async def output(
        self,
        args: Args,
        services: Sequence[Dependency],
        writes: int,
        run: Callable[[], Awaitable[Output]],
    ) -> Output:
        """`writes` counts the package's writes so far, any of which may have changed the result."""
        call = current_call()
        # Verified users share nothing, whether or not the tool reads who they are.
        user = plain(supplied_context("user_id")) if subject_token() else None
        inputs = [plain(args), call.context, user, call.settings, call.memory, call.remembered]
        given = await computed(map_files, inputs, file_digest)
        facts = dump_json([*given, [s.identity() for s in services], writes, call.purpose])
        key = (environment(), hashlib.sha256(facts.encode(errors="surrogatepass")).digest())
        while True:
            with self._lock:
                entry, fresh = self._entries.pop(key, None), _Entry()
                # It goes to the end either way, so that the least used are the first to go.
                entry = self._entries[key] = (
                    entry if entry and environment().now() < entry.ends else fresh
                )
            if entry is fresh:
                return await self._fill(key, entry, run)
            if found := await asyncio.shield(asyncio.wrap_future(entry.run)):
                call.secrets.adopt(found.secrets)
                if isinstance(found.outcome, ToolError):
                    raise _like(found.outcome)
                call.notes.extend(found.notes)
                note_size([found.outcome.text, found.outcome.data, found.outcome.files])
                return await computed(copy.deepcopy, found.outcome)

    async def _fill(
        self, key: tuple[Environment, bytes], entry: _Entry, run: Callable[[], Awaitable[Output]]
    ) -> Output:
        call, outcome = current_call(), cast(Output | ToolError | None, None)
        try:
            output = await run()
            entry.size = await computed(_size, output)
            outcome = await computed(copy.deepcopy, output)
            entry.ends = environment().now() + self._seconds
            return output
        except ToolError as error:
            # Those who wait for this run share its failure. Nobody after them does.
            outcome = _like(error)
            raise
        finally:
            with self._lock:
                # One that is too large to keep does not push the others out.
                is_kept = isinstance(outcome, Output) and entry.size <= _MAX_CHARS
                if not is_kept and self._entries.get(key) is entry:
                    del self._entries[key]
                size = sum(other.size for other in self._entries.values())
                while size > _MAX_CHARS or len(self._entries) > _MAX_ENTRIES:
                    size -= self._entries.pop(next(iter(self._entries))).size
            entry.run.set_result(_Run(outcome, [*call.notes], call.secrets) if outcome else None)
