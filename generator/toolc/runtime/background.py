"""Lets synchronous code wait for a coroutine, from any thread, even one with a running loop."""

import asyncio
import os
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

_Returned = TypeVar("_Returned")

# One loop for each process keeps connections open between calls.
_BACKGROUND_LOOPS: dict[int, asyncio.AbstractEventLoop] = {}
_BACKGROUND_LOCK = threading.Lock()


def run_sync(coroutine: Coroutine[Any, Any, _Returned]) -> _Returned:
    with _BACKGROUND_LOCK:
        loop = _BACKGROUND_LOOPS.get(os.getpid())
        if loop is None:
            loop = _BACKGROUND_LOOPS[os.getpid()] = asyncio.new_event_loop()
            threading.Thread(target=loop.run_forever, name="toolc", daemon=True).start()
    future = asyncio.run_coroutine_threadsafe(coroutine, loop)
    try:
        return future.result()
    finally:
        future.cancel()
