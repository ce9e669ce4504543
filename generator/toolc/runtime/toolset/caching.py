"""Repeats a reading tool's last good result. Calls that overlap share one run."""

import asyncio
import copy
import hashlib
import threading
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field

from ..call.computing import computed, weigh
from ..call.context import supplied_context
from ..call.identity import subject_token
from ..call.state import current_call
from ..call.world import World, world
from ..data.arguments import Args, plain
from ..data.exact import dump_json
from ..data.file_digests import file_digest
from ..data.file_forms import map_files
from .handlers import Dependency
from .results import Output, scrubbed

_MAX_ENTRIES = 1000
_MAX_CHARS = 10_000_000


@dataclass
class _Entry:
    # Holds None if the run failed, and then the next in line tries.
    outcome: Future[tuple[Output, list[str]] | None] = field(default_factory=Future)
    ends: float = float("inf")
    size: int = 0


def _size(output: Output) -> int:
    """Count characters, and the bytes of each file once."""
    held = {id(file.content): file.size for file in output.files}
    data = map_files(output.data, lambda file: held.setdefault(id(file.content), file.size))
    return len(output.text) + len(dump_json(data)) + sum(held.values())


class ResultCache:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._entries: dict[tuple[World, bytes], _Entry] = {}
        self._lock = threading.Lock()

    async def output(
        self, args: Args, services: Sequence[Dependency], run: Callable[[], Awaitable[Output]]
    ) -> Output:
        call = current_call()
        # Verified users share nothing, whether or not the tool reads who they are.
        user = plain(supplied_context("user_id")) if subject_token() else None
        given = await computed(map_files, [plain(args), call.context, user], file_digest)
        facts = dump_json([*given, [s.identity() for s in services]])
        key = (world(), hashlib.sha256(facts.encode(errors="surrogatepass")).digest())
        while True:
            with self._lock:
                entry, fresh = self._entries.pop(key, None), _Entry()
                # It goes to the end either way, so that the least used are the first to go.
                entry = self._entries[key] = (
                    entry if entry and world().now() < entry.ends else fresh
                )
            if entry is fresh:
                return await self._fill(key, entry, run)
            if found := await asyncio.shield(asyncio.wrap_future(entry.outcome)):
                call.notes += found[1]
                weigh([found[0].data, found[0].files])
                return await computed(copy.deepcopy, found[0])

    async def _fill(
        self, key: tuple[World, bytes], entry: _Entry, run: Callable[[], Awaitable[Output]]
    ) -> Output:
        call, kept = current_call(), None
        earlier_notes = len(call.notes)
        try:
            output = await run()
            # A call that gets it from here has not read the secrets, and could not blank them.
            safe = await computed(scrubbed, output, call, True)
            entry.size = await computed(_size, safe)
            entry.ends, kept = world().now() + self._seconds, (safe, call.notes[earlier_notes:])
            return output
        finally:
            with self._lock:
                # One that is too large to keep does not push the others out.
                if (kept is None or entry.size > _MAX_CHARS) and self._entries.get(key) is entry:
                    del self._entries[key]
                size = sum(other.size for other in self._entries.values())
                while size > _MAX_CHARS or len(self._entries) > _MAX_ENTRIES:
                    size -= self._entries.pop(next(iter(self._entries))).size
            entry.outcome.set_result(kept)
