"""Base class for auth schemes."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from ..call import from_context
from ..scalars import dump_json
from ..secrets import Secret
from .responses import Reply
from .retries import Delivery, Message

if TYPE_CHECKING:
    from .services import Service


class AuthChain(NamedTuple):
    """The rest of a request's way to its service."""

    service: "Service"
    delivery: Delivery
    # It never repeats a write that may have been made, and gives the earlier reply instead.
    send_next: Callable[[Message], Awaitable[Reply]]


class Scheme:
    # True for one that signs the whole request, and so comes after those that add to it.
    is_last = False

    def secrets(self) -> Sequence[Secret]:
        return ()

    def identity(self) -> list[str]:
        """Say as whom it signs in."""
        return [secret.find() for secret in self.secrets()]

    async def send(self, message: Message, chain: AuthChain) -> Reply:
        """Sign the message, which is this scheme's own copy, and pass it on."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class TemplatedScheme(Scheme):
    # The secrets and context values that its templates read.
    reads: Sequence[Secret] = ()
    context: Sequence[str] = ()

    def secrets(self) -> Sequence[Secret]:
        return self.reads

    def identity(self) -> list[str]:
        return [*super().identity(), dump_json([from_context(name) for name in self.context])]
