"""Values that the host supplies, which the model can neither see nor set."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from .environment import environment
from .files import map_files
from .models import plain
from .scalars import dump_json, scalar_text

_HOST_CONTEXT: ContextVar[Mapping[str, Any]] = ContextVar("toolc_context")


@contextmanager
def context(**values: Any) -> Iterator[None]:
    """Supply values that the model can neither see nor set, to the calls inside the block."""
    token = _HOST_CONTEXT.set({**host_context(), **values})
    try:
        yield
    finally:
        _HOST_CONTEXT.reset(token)


def host_context() -> Mapping[str, Any]:
    return _HOST_CONTEXT.get({})


def context_variable(name: str) -> str:
    """Name the variable that supplies a context value where no code can, as on a command line."""
    return f"TOOLC_CONTEXT_{name.upper()}"


def supplied_context(name: str) -> Any:
    value = host_context().get(name)
    return environment().variable(context_variable(name)) if value is None else value


def context_digest(value: Any) -> str:
    """Digest a context value, however a host spells it. A null or a file gives nothing."""
    value, files = plain(value), list[object]()
    map_files(value, files.append)
    if value is None or files:
        return ""
    text = dump_json(value) if isinstance(value, dict | list) else scalar_text(value)
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]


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


def scope_set(scopes: Iterable[str]) -> frozenset[str]:
    """Read a user's scopes, which may be one string with spaces between them."""
    return frozenset(scopes.split() if isinstance(scopes, str) else scopes)


def claims_of(declared: Mapping[str, Mapping[str, Any]]) -> dict[str, str]:
    """Map each context value that names a `claim` to that claim."""
    return {name: schema["claim"] for name, schema in declared.items() if "claim" in schema}
