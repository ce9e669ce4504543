"""OAuth 2, with tokens that callers share."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ...call.secrets import Secret
from ...call.state import current_call
from ...call.world import world
from ...data.errors import ToolError
from ...data.exact import load_json
from ..bodies import encode_body
from ..connections import shared_client
from ..exchange import Delivery, Message
from ..styles import header_value
from .basic import basic_header
from .scheme import Scheme

_TOKEN_MARGIN_SECONDS = 30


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
            if world().now() >= good_until:
                token, good_until = self._tokens[key] = await self._new_token(*key, delivery)
        current_call().secrets.hide(token)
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
        if not world().signs_in:
            return "test-token", 0.0
        form = {"grant_type": "client_credentials", "scope": " ".join(self.scopes) or None}
        message = Message("POST", url)
        if self.client_auth == "basic":
            message.headers["authorization"] = basic_header(client_id, secret)
        else:
            form |= {"client_id": client_id, "client_secret": secret}
        message.body, message.headers["content-type"] = encode_body(
            "form", {**form, **self.params}, None
        )
        reply = await delivery.deliver(message)
        if not reply.ok:
            raise ToolError(
                f"No access token was given ({reply.status_line}): {reply.explanation()}"
            )
        try:
            grant = load_json(reply.body.decode("utf-8-sig"))
            token, seconds = str(grant["access_token"]), float(grant.get("expires_in") or 3600)
        except (ValueError, TypeError, KeyError):
            raise ToolError("The token service's reply holds no access token.") from None
        return token, world().now() + max(seconds - _TOKEN_MARGIN_SECONDS, seconds / 2)
