"""A tool's code, with what must hold before it runs."""

from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from ..call.state import DEFAULT_MAX_CHARS
from ..data.arguments import Args
from ..store.limits import Limits


class Dependency(Protocol):
    """A service of any kind."""

    @property
    def name(self) -> str: ...
    @property
    def timeout(self) -> float: ...
    @property
    def limits(self) -> Limits | None: ...
    def check_ready(self) -> None: ...


@dataclass
class Handler:
    """Decorates the function that does a tool's work."""

    args_model: type[Args]
    services: Sequence[Dependency] = ()
    context: Sequence[str] = ()
    limits: Limits | None = None
    expires: int = 900
    max_chars: int = DEFAULT_MAX_CHARS
    # Whether it goes through lists, which can be slow however little data comes in.
    loops: bool = False

    def __call__(self, function: Callable[[Any], Coroutine[Any, Any, str]]) -> "Handler":
        self.run = function
        return self
