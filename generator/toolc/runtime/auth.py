"""Secrets, and the schemes that put them into a request."""

import asyncio
import base64
import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from .bodies import encode_body
from .calls import current_call, host_context
from .connections import shared_client
from .errors import ToolError
from .exact import load_json
from .exchange import Delivery, Message
from .styles import COOKIE_CHARACTERS, header_value

_TOKEN_MARGIN_SECONDS = 30


def context_variable(name: str) -> str:
    """Name the variable that supplies a context value where no code can, as on a command line."""
    return f"TOOLC_CONTEXT_{name.upper()}"


def supplied_context(name: str) -> Any:
    value = host_context().get(name)
    return os.environ.get(context_variable(name)) if value is None else value


@dataclass(frozen=True)
class Secret:
    """Where a secret is kept. It is read afresh for each call."""

    env: str | None = None
    file: str | Path | None = None
    context: str | None = None

    def __str__(self) -> str:
        if self.env:
            return f"the environment variable {self.env}"
        return f"the file {Path(self.file).name}" if self.file else f"context.{self.context}"

    def find(self) -> str:
        """Return the secret, or nothing if it is not set."""
        value = ""
        if self.env:
            value = os.environ.get(self.env, "")
        elif self.context:
            value = str(supplied_context(self.context) or "")
        elif self.file:
            with suppress(OSError, ValueError):
                value = Path(self.file).expanduser().read_text("utf-8-sig")
        return value.strip()

    def read(self) -> str:
        if value := self.find():
            current_call().hide(value)
            return value
        raise ToolError(f"A credential is missing: set {self}.")


class Scheme:
    def secrets(self) -> Sequence[Secret]:
        raise NotImplementedError

    async def sign(self, message: Message, base_url: str, delivery: Delivery) -> None:
        raise NotImplementedError

    def discard(self, refused: Message) -> bool:
        """Forget a credential that was refused, and tell whether a new one can be had."""
        return False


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


@dataclass(frozen=True)
class Basic(Scheme):
    secret: Secret

    def secrets(self) -> Sequence[Secret]:
        return [self.secret]

    async def sign(self, message: Message, base_url: str, delivery: Delivery) -> None:
        user, _, password = self.secret.read().partition(":")
        # Some services take their key as the user's name, with no password.
        current_call().hide(password or user)
        message.headers["authorization"] = _basic_header(user, password)


def _basic_header(user: str, password: str) -> str:
    current_call().hide(f"{user}:{password}")
    return f"Basic {base64.b64encode(f'{user}:{password}'.encode()).decode()}"


@dataclass(frozen=True)
class OAuth2(Scheme):
    """The client-credentials grant."""

    token_url: str
    client_id: Secret
    client_secret: Secret
    scopes: Sequence[str] = ()
    client_auth: str = "basic"
    params: Mapping[str, str] = field(default_factory=dict)
    _tokens: dict[tuple[str, ...], tuple[str, float]] = field(default_factory=dict, repr=False)

    def secrets(self) -> Sequence[Secret]:
        return [self.client_id, self.client_secret]

    async def sign(self, message: Message, base_url: str, delivery: Delivery) -> None:
        url = self.token_url
        if "://" not in url:
            url = f"{base_url}/{url.lstrip('/')}"
        # The client's id is not hidden: it is no secret, and is often a word that results need.
        key = (url, self.client_id.find(), self.client_secret.read())
        async with (await shared_client()).locks.setdefault((id(self), key), asyncio.Lock()):
            token, good_until = self._tokens.get(key, ("", 0.0))
            if time.monotonic() >= good_until:
                token, good_until = self._tokens[key] = await self._new_token(*key, delivery)
        current_call().hide(token)
        message.headers["authorization"] = header_value("Authorization", f"Bearer {token}") or ""

    def discard(self, refused: Message) -> bool:
        # A token that another caller has already renewed stays.
        for key, (token, _) in list(self._tokens.items()):
            if refused.headers.get("authorization") == f"Bearer {token}":
                self._tokens.pop(key, None)
        return True

    async def _new_token(
        self, url: str, client_id: str, secret: str, delivery: Delivery
    ) -> tuple[str, float]:
        form = {"grant_type": "client_credentials", "scope": " ".join(self.scopes) or None}
        message = Message("POST", url)
        if self.client_auth == "basic":
            message.headers["authorization"] = _basic_header(client_id, secret)
        else:
            form |= {"client_id": client_id, "client_secret": secret}
        message.body, message.headers["content-type"] = encode_body(
            "form", {**form, **self.params}, None
        )
        reply = await replace(delivery, repeatable=True).deliver(message)
        if not reply.ok:
            raise ToolError(
                f"No access token was given ({reply.status_line}): {reply.explanation()}"
            )
        try:
            grant = load_json(reply.body.decode("utf-8-sig"))
            token, seconds = str(grant["access_token"]), float(grant.get("expires_in") or 3600)
        except (ValueError, TypeError, KeyError):
            raise ToolError("The token service's reply holds no access token.") from None
        return token, time.monotonic() + max(seconds - _TOKEN_MARGIN_SECONDS, seconds / 2)
