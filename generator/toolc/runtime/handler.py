"""The decorator that describes a generated tool's function."""

from collections.abc import Awaitable, Callable, Coroutine, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from .call import DEFAULT_MAX_CHARS
from .drafts.review import Review
from .models import Args
from .query.queryable import Queryable
from .results import Output
from .store.budgets import Limits


class Dependency(Protocol):
    """A service of any kind."""

    @property
    def name(self) -> str: ...
    @property
    def timeout(self) -> float: ...
    @property
    def limits(self) -> Limits | None: ...
    def readiness_checks(self) -> Sequence[Callable[[], object]]:
        """Each raises `ToolError` if something is missing here. None of them sends anything."""

    def target(self) -> str:
        """Say where it is, without the login. A draft is carried out only there."""

    def identity(self) -> list[str]:
        """Say where it is, and as whom it is called."""


class Cache(Protocol):
    async def output(
        self,
        args: Args,
        services: Sequence[Dependency],
        writes: int,
        run: Callable[[], Awaitable[Output]],
    ) -> Output: ...


@dataclass(eq=False, repr=False)
class Handler:
    """Decorates the function that does a tool's work."""

    args_model: type[Args]
    services: Sequence[Dependency] = ()
    context: Sequence[str] = ()
    limits: Limits | None = None
    expires: int | None = None
    review: Review | None = None
    # The values of the conversation's memory that it reads or sets.
    memory: Sequence[str] = ()
    # False if its result is a reply as it came, and not text that the spec's author wrote.
    has_result: bool = True
    max_chars: int = DEFAULT_MAX_CHARS
    # What a truncated result says of how to get the rest.
    advice: str = ""
    # Whether it can run to its end and skip its writes.
    may_skip: bool = False
    cache: Cache | None = None
    queryable: Queryable | None = None

    def __call__(self, function: Callable[[Any], Coroutine[Any, Any, str | Output]]) -> "Handler":
        self._function = function
        return self

    async def output(self, args: Args) -> Output:
        async def run() -> Output:
            returned = await self._function(args)
            return Output(returned) if isinstance(returned, str) else returned

        return await (self.queryable.output(args, run) if self.queryable else run())
