"""A user's name and password, as RFC 7617 sends them."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass

from ...call.secrets import Secret
from ...call.state import current_call
from ..exchange import Message
from ..replies import Reply
from .scheme import Passage, Scheme


@dataclass(frozen=True)
class Basic(Scheme):
    secret: Secret

    def secrets(self) -> Sequence[Secret]:
        return [self.secret]

    async def send(self, message: Message, passage: Passage) -> Reply:
        user, _, password = self.secret.read().partition(":")
        current_call().secrets.hide_login(user, password)
        message.headers["authorization"] = basic_header(user, password)
        return await passage.onward(message)


def basic_header(user: str, password: str) -> str:
    current_call().secrets.hide(f"{user}:{password}")
    return f"Basic {base64.b64encode(f'{user}:{password}'.encode()).decode()}"
