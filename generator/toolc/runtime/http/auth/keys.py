"""Credentials that are sent as they are: API keys, bearer tokens and Basic."""

import base64
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from ...call import current_call
from ...errors import ToolError
from ...scalars import scalar_text
from ...secrets import Secret
from ..auth_scheme import AuthChain, Scheme, TemplatedScheme
from ..parameters import COOKIE_CHARACTERS, header_value
from ..responses import Reply
from ..retries import Message


@dataclass(frozen=True, kw_only=True)
class KeyPlace:
    """Where a key or a token goes. With no place named, that is `Authorization`."""

    header: str = "Authorization"
    query: str | None = None
    cookie: str | None = None
    prefix: str = ""

    def put(self, key: str, message: Message) -> None:
        key = self.prefix + key
        if self.cookie:
            message.cookies.append(f"{self.cookie}={quote(key, safe=COOKIE_CHARACTERS + '%')}")
        elif self.query:
            # A link to the next page may carry the key already.
            name = f"{quote(self.query, safe='')}="
            message.query = [pair for pair in message.query if not pair.startswith(name)]
            message.query.append(name + quote(key, safe=""))
        else:
            message.headers[self.header.lower()] = header_value(self.header, key) or ""


@dataclass(frozen=True)
class ApiKey(KeyPlace, Scheme):
    secret: Secret

    def secrets(self) -> Sequence[Secret]:
        return [self.secret]

    async def send(self, message: Message, chain: AuthChain) -> Reply:
        key = self.secret.read()
        if not (self.cookie or self.query or (key.isascii() and key.isprintable())):
            raise ToolError(f"The key in {self.secret} has a character that no header can hold.")
        self.put(key, message)
        return await chain.send_next(message)


@dataclass(frozen=True, kw_only=True)
class Bearer(ApiKey):
    prefix: str = "Bearer "


@dataclass(frozen=True)
class Password(TemplatedScheme):
    """A username and a password. Without `password`, the first value is `user:password`."""

    username: Secret | Callable[[], Any]
    password: Secret | Callable[[], Any] | None = None

    def secrets(self) -> Sequence[Secret]:
        parts = (self.username, self.password)
        return [*(part for part in parts if isinstance(part, Secret)), *self.reads]

    def login(self) -> tuple[str, str]:
        if self.password is None:
            user, _, password = _value(self.username).partition(":")
        elif isinstance(self.username, Secret) and isinstance(self.password, Secret):
            # Beside a secret password, the name is usually a word that results need.
            user, password = self.username.find(), self.password.read()
        else:
            user, password = _value(self.username), _value(self.password)
        current_call().secrets.add_login(user, password)
        return user, password


def _value(part: Secret | Callable[[], Any]) -> str:
    return part.read() if isinstance(part, Secret) else scalar_text(part())


@dataclass(frozen=True)
class Basic(Password):
    async def send(self, message: Message, chain: AuthChain) -> Reply:
        user, password = self.login()
        if ":" in user:
            name = chain.service.name
            raise ToolError(f"The username for `{name}` has a colon, which HTTP Basic cannot send.")
        message.headers["authorization"] = basic_header(user, password)
        return await chain.send_next(message)


def basic_header(user: str, password: str) -> str:
    current_call().secrets.add(f"{user}:{password}")
    return f"Basic {base64.b64encode(f'{user}:{password}'.encode()).decode()}"
