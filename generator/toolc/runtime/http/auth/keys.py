"""A key that is sent as it is, in a header, the query or a cookie."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote

from ...call.secrets import Secret
from ..exchange import Delivery, Message
from ..styles import COOKIE_CHARACTERS, header_value
from .scheme import Scheme


@dataclass(frozen=True)
class ApiKey(Scheme):
    secret: Secret
    header: str | None = None
    query: str | None = None
    cookie: str | None = None
    prefix: str = ""

    def secrets(self) -> Sequence[Secret]:
        return [self.secret]

    async def sign(self, message: Message, base_url: str, delivery: Delivery) -> None:
        key = self.prefix + self.secret.read()
        if self.header:
            message.headers[self.header.lower()] = header_value(self.header, key) or ""
        elif self.cookie:
            message.cookies.append(f"{self.cookie}={quote(key, safe=COOKIE_CHARACTERS + '%')}")
        elif self.query:
            # A link to the next page may carry the key already.
            name = f"{quote(self.query, safe='')}="
            message.query = [pair for pair in message.query if not pair.startswith(name)]
            message.query.append(name + quote(key, safe=""))


@dataclass(frozen=True)
class Bearer(ApiKey):
    header: str | None = "Authorization"
    prefix: str = "Bearer "
