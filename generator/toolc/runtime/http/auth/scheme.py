"""What every way of signing in does."""

from collections.abc import Sequence

from ...call.secrets import Secret
from ..exchange import Delivery, Message


class Scheme:
    def secrets(self) -> Sequence[Secret]:
        raise NotImplementedError

    def identity(self) -> list[str]:
        """Say as whom it signs in."""
        return [secret.find() for secret in self.secrets()]

    async def sign(self, message: Message, base_url: str, delivery: Delivery) -> None:
        raise NotImplementedError

    def discard(self, refused: Message) -> bool:
        """Forget a credential that was refused, and tell whether a new one can be had."""
        return False
