"""Tells a host that a call is still waiting for something."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from .state import LOG

_LISTENER: ContextVar[Callable[[str], Awaitable[object]]] = ContextVar("toolc_progress")


@contextmanager
def hearing_progress(listener: Callable[[str], Awaitable[object]]) -> Iterator[None]:
    token = _LISTENER.set(listener)
    try:
        yield
    finally:
        _LISTENER.reset(token)


async def report_progress(message: str) -> None:
    try:
        if listener := _LISTENER.get(None):
            await listener(message)
    except Exception:
        LOG.exception("The host could not be told of a call's progress")
