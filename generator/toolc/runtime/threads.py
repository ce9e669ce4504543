"""Threads: run a coroutine from synchronous code, and keep heavy work off the event loop."""

import asyncio
import contextvars
import os
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from .call import current_call
from .files import File

_Returned = TypeVar("_Returned")

# These loops last, which keeps connections open between calls. Code that runs on one, such as a
# hook, would wait for itself there, so it gets the next.
_LOOPS: dict[int, asyncio.AbstractEventLoop] = {}
_POOLS: dict[str, ThreadPoolExecutor] = {}
_DEPTH = contextvars.ContextVar("toolc_depth", default=0)

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_LOOPS.clear)
    os.register_at_fork(after_in_child=_POOLS.clear)


def run_sync(coroutine: Coroutine[Any, Any, _Returned]) -> _Returned:
    depth, caller = _DEPTH.get(), contextvars.copy_context()
    if depth not in _LOOPS:
        fresh = asyncio.new_event_loop()
        if _LOOPS.setdefault(depth, fresh) is fresh:
            threading.Thread(target=fresh.run_forever, name="toolc", daemon=True).start()
        else:
            fresh.close()
    caller.run(_DEPTH.set, depth + 1)
    future = caller.run(asyncio.run_coroutine_threadsafe, coroutine, _LOOPS[depth])
    try:
        return future.result()
    finally:
        future.cancel()


async def in_thread(pool: str, size: int, work: Callable[[], _Returned]) -> _Returned:
    """Use a pool of our own, since the loop's default one also looks up host names."""
    threads = _POOLS.get(pool) or _POOLS.setdefault(pool, ThreadPoolExecutor(size, f"toolc-{pool}"))
    return await asyncio.wrap_future(threads.submit(contextvars.copy_context().run, work))


_Value = TypeVar("_Value")
# Data of about this many characters is worked through in a few milliseconds.
LIGHT_DATA = 20_000


async def computed(function: Callable[..., _Value], *arguments: Any) -> _Value:
    """Call a function, in a thread if the call has large data."""
    if not current_call().is_heavy:
        return function(*arguments)
    return await asyncio.to_thread(function, *arguments)


def note_size(value: Any) -> None:
    """Mark the call as heavy if data that comes into it is large. This looks at little of it."""
    room, waiting = LIGHT_DATA, [value]
    while waiting and room > 0:
        item = waiting.pop()
        if isinstance(item, (str, bytes, File)):
            room -= item.size if isinstance(item, File) else len(item)
        elif isinstance(item, (dict, list, tuple)):
            room -= 20 * len(item)
            if room > 0:
                waiting += [*item, *item.values()] if isinstance(item, dict) else item
    current_call().is_heavy |= room <= 0
