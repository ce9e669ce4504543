"""A JWT that is signed here, and is sent as it is or traded for a token."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import httpx

from ...call import current_call
from ...environment import environment
from ...errors import ToolError
from ...models import plain
from ...scalars import dump_json, load_json
from ...secrets import Secret
from ...threads import in_thread
from ..auth_scheme import AuthChain
from ..body_stream import body_parts
from ..responses import Reply
from ..retries import Message, Send, Signer
from .oauth2 import OAuth2
from .sessions import Renewable, SignedIn, end_after

# A server whose clock is behind would refuse a token from its future.
_CLOCK_DRIFT_SECONDS = 30


@dataclass(frozen=True)
class Assertion:
    key: Secret
    claims: Callable[[], Mapping[str, Any]] = dict
    headers: Callable[[], Mapping[str, Any]] = dict
    algorithm: str = "RS256"
    seconds: int = 540

    @property
    def backdating(self) -> int:
        return min(_CLOCK_DRIFT_SECONDS, self.seconds // 4)

    async def signed(self, audience: str | None = None) -> str:
        # Loading the library and checking a key both take too long for the event loop.
        token = await in_thread("signing", 2, lambda: self._signed(audience))
        current_call().secrets.add(token)
        return token

    def _signed(self, audience: str | None) -> str:
        try:
            import jwt
        except ImportError:
            raise ToolError("Signing in with `jwt` needs the package `pyjwt[crypto]`.") from None
        key, issued = self.key.read(), int(environment().now()) - self.backdating
        claims = {"aud": audience, "iat": issued, "exp": issued + self.seconds}
        own_claims, headers = plain(self.claims()), plain(self.headers())
        try:
            if key.startswith("{") and not self.algorithm.startswith("HS"):
                # The file of a Google service account names the account and its key too.
                account = load_json(key)
                key, claims["iss"] = account["private_key"], account["client_email"]
                headers.setdefault("kid", account["private_key_id"])
            given = {name: it for name, it in (claims | own_claims).items() if it is not None}
            return jwt.PyJWS().encode(dump_json(given).encode(), key, self.algorithm, headers)
        except NotImplementedError:
            raise ToolError(f"{self.algorithm} needs the package `pyjwt[crypto]`.") from None
        except (ValueError, TypeError, LookupError, AttributeError, jwt.PyJWTError):
            raise ToolError(f"There is no key for {self.algorithm} in {self.key}.") from None


def reissuing(assertion: str, issue: Callable[[], Awaitable[str]]) -> Signer:
    """Put a new assertion in a request that is sent again, as a server takes each `jti` once."""
    is_spent = False

    async def signer(request: httpx.Request, send: Send) -> Reply:
        nonlocal is_spent
        if is_spent:
            message, new = Message.of(request), await issue()
            message.headers = {k: v.replace(assertion, new) for k, v in message.headers.items()}
            body = b"".join(body_parts(message.body))
            message.body = body.replace(assertion.encode(), new.encode()) or None
            request = message.to_httpx()
        is_spent = True
        return await send(request)

    return signer


@dataclass(frozen=True)
class JwtBearer(Renewable):
    assertion: Assertion

    async def sign_in(self, chain: AuthChain) -> SignedIn:
        seconds_left = self.assertion.seconds - self.assertion.backdating
        return SignedIn(await self.assertion.signed(), end_after(seconds_left))


@dataclass(frozen=True, kw_only=True)
class JwtGrant(OAuth2):
    """RFC 7523."""

    assertion: Assertion

    async def sign_in(self, chain: AuthChain) -> SignedIn:
        issue = partial(self.assertion.signed, self.url(chain))
        assertion = await issue()
        grant = {
            "grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer",
            "assertion": assertion,
        }
        return self.session_of(await self.granted(grant, chain, reissuing(assertion, issue)))
