"""The token of the user who is asking, which only a token exchange reads."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_TOKEN: ContextVar[str | None] = ContextVar("toolc_subject_token", default=None)


def subject_token() -> str | None:
    return _TOKEN.get()


@contextmanager
def acting_as(token: str | None) -> Iterator[None]:
    """Make the calls within on behalf of the user whose token this is."""
    mark = _TOKEN.set(token)
    try:
        yield
    finally:
        _TOKEN.reset(mark)
