"""A JWT that is signed here, and is sent as it is or traded for a token."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ...call import current_call
from ...environment import environment
from ...errors import ToolError
from ...models import plain
from ...scalars import dump_json, load_json
from ...secrets import Secret
from ...threads import in_thread
from ..auth_scheme import AuthChain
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
        key, now = self.key.read(), int(environment().now())
        claims = {"aud": audience, "iat": now - _CLOCK_DRIFT_SECONDS, "exp": now + self.seconds}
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


@dataclass(frozen=True)
class JwtBearer(Renewable):
    assertion: Assertion

    async def sign_in(self, chain: AuthChain) -> SignedIn:
        return SignedIn(await self.assertion.signed(), end_after(self.assertion.seconds))


@dataclass(frozen=True, kw_only=True)
class JwtGrant(OAuth2):
    """RFC 7523."""

    assertion: Assertion

    async def sign_in(self, chain: AuthChain) -> SignedIn:
        grant = {
            "grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer",
            "assertion": await self.assertion.signed(self.url(chain)),
        }
        return self.session_of(await self.granted(grant, chain))
