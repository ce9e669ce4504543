"""The environment: the clock, randomness, variables and transports, as one replaceable object."""

import asyncio
import os
import random
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import httpx

_Path = str | os.PathLike[str] | None


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    transport: "httpx.AsyncBaseTransport | None" = None
    proxy: str | None = None
    ca_file: _Path = None
    client_cert: _Path = None
    client_key: _Path = None


class Environment:
    """The real environment. Spec tests and recordings put a subclass in its place."""

    network = Network()
    # False where there is no service that would hand out a token.
    signs_in = True
    # With one, steps that could overlap run in the order in which they are written.
    max_branches = 100
    # Values for steps that are not to be run, by the names that the spec gives them.
    stand_ins: Mapping[str, Any] = {}
    # Given a SQL query, it returns a connection in place of the service's own.
    database: Callable[[Any], Any] | None = None

    def now(self) -> float:
        return time.time()

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    def random(self) -> float:
        return random.random()

    def uuid(self) -> str:
        return str(uuid.uuid4())

    def variable(self, name: str) -> str | None:
        return os.environ.get(name)

    def secret(self, find: Callable[[], str]) -> str:
        return find()

    def watch(self, kind: str, subject: Any) -> Callable[[Any], None]:
        """Hear that a step begins. What is returned hears its outcome, if it gets one."""
        return lambda outcome: None


_REAL = Environment()
_ENVIRONMENT: ContextVar[Environment] = ContextVar("toolc_environment", default=_REAL)


def environment() -> Environment:
    return _ENVIRONMENT.get()


@contextmanager
def using_environment(other: Environment) -> Iterator[None]:
    token = _ENVIRONMENT.set(other)
    try:
        yield
    finally:
        _ENVIRONMENT.reset(token)


def configure(
    *,
    transport: "httpx.AsyncBaseTransport | None" = None,
    proxy: str | None = None,
    ca_file: _Path = None,
    client_cert: _Path = None,
    client_key: _Path = None,
) -> None:
    """Say how this package's tools reach the network. Each call replaces the one before."""
    _REAL.network = Network(transport, proxy, ca_file, client_cert, client_key)
