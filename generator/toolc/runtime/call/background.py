"""Threads: for synchronous code that waits for a coroutine, and for coroutines that need one."""

import asyncio
import contextvars
import os
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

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
