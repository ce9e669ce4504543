"""A tool's code, with what must hold before it runs."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from .arguments import Args
from .calls import DEFAULT_MAX_CHARS
from .limits import Limits
from .services import Service


@dataclass
class Handler:
    """Decorates the function that does a tool's work."""

    args_model: type[Args]
    services: Sequence[Service] = ()
    context: Sequence[str] = ()
    limits: Limits | None = None
    expires: int = 900
    max_chars: int = DEFAULT_MAX_CHARS

    def __call__(self, function: Callable[[Any], Awaitable[str]]) -> "Handler":
        self.run = function
        return self
