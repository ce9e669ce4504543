"""Verify an issuer's JWTs, for the MCP SDK's bearer authentication."""

import asyncio
import os
import time
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import httpx

from ...call import LOG
from ..common import MCP_REQUIREMENT, framework
from ..serving import checked_url
from .scope_challenge import ScopeChallenge
from .users import Unidentified, Users

_jwt = framework("jwt", "pyjwt[crypto]>=2.10")
_provider = framework("mcp.server.auth.provider", MCP_REQUIREMENT)
_routes = framework("mcp.server.auth.routes", MCP_REQUIREMENT)
_middleware = framework("starlette.middleware", MCP_REQUIREMENT)
_settings = framework("mcp.server.auth.settings", MCP_REQUIREMENT)
_responses = framework("starlette.responses", MCP_REQUIREMENT)

# A key that the issuer withdraws is dropped at the next refresh.
_REFRESH_SECONDS = 300
# How long the last keys serve while the issuer cannot be reached.
_KEEP_SECONDS = 3600
# Anybody can send a token that names an unknown key, so fetches are this far apart.
_PAUSE_SECONDS = 2
# For an issuer whose clock is ahead. The SDK checks the expiry again, with no such allowance.
_SKEW_SECONDS = 60
_RSA_ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512"]


class _NoKeys(Exception):
    pass


def verifying_app(
    server: Any, users: Users, security: Any, issuer: str, url: str, audience: str, jwks_url: str
) -> Any:
    auth = _settings.AuthSettings(
        issuer_url=issuer,
        resource_server_url=url,
        scopes_supported=None if users.scopes_claim else sorted(users.scopes) or None,
        # The verifier checks the audience, which need not be a URL.
        validate_token_resource=False,
    )
    verifier = _Verifier(users, issuer, audience, _Keys(issuer, jwks_url))
    app = server.streamable_http_app(
        transport_security=security, auth=auth, token_verifier=verifier
    )
    # A client can ask its user for an OAuth scope, but not for a role in another claim.
    if not users.scopes_claim:
        metadata = str(_routes.build_resource_metadata_url(auth.resource_server_url))
        # The last in the list runs after the SDK has verified the token.
        app.user_middleware.append(_middleware.Middleware(ScopeChallenge, users, metadata))
    app.add_middleware(_unavailable_without_keys)
    return app


def _unavailable_without_keys(app: Any) -> Any:
    # A 401 would make clients throw good tokens away.
    refusal = _responses.PlainTextResponse("The issuer's keys cannot be fetched.", 503)

    async def guarded(scope: Any, receive: Any, send: Any) -> None:
        try:
            await app(scope, receive, send)
        except _NoKeys:
            await refusal(scope, receive, send)

    return guarded


class _Verifier:
    def __init__(self, users: Users, issuer: str, audience: str, keys: "_Keys") -> None:
        self._users, self._issuer, self._audience, self._keys = users, issuer, audience, keys

    async def verify_token(self, token: str) -> Any:
        try:
            claims = await self._claims(token)
            self._users.claimed(claims)
            scopes = claims.get("scope", claims.get("scp")) or []
            return _provider.AccessToken(
                token=token,
                client_id=claims.get("client_id", claims.get("azp", "")),
                scopes=scopes.split() if isinstance(scopes, str) else scopes,
                expires_at=int(claims["exp"]),
                subject=claims["sub"],
                claims=claims,
            )
        except (_jwt.PyJWTError, Unidentified) as error:
            LOG.warning("A token was refused: %.200r", str(error))
        except (ValueError, TypeError):
            LOG.warning("A token was refused: one of its claims has the wrong type")
        return None

    async def _claims(self, token: str) -> dict[str, Any]:
        key = await self._keys.find(_jwt.get_unverified_header(token).get("kid"))
        claims: dict[str, Any] = _jwt.decode(
            token,
            key.public,
            # The issuer's key says how tokens may be signed, never the token.
            algorithms=key.algorithms,
            issuer=self._issuer,
            audience=self._audience,
            leeway=_SKEW_SECONDS,
            options={"require": ["exp", "sub"]},
        )
        if not claims["sub"]:
            raise Unidentified("The token has no `sub` claim.")
        return claims


class _Key(NamedTuple):
    id: str | None
    public: Any
    algorithms: list[str]


def _signing_key(jwk: dict[str, Any]) -> _Key | None:
    try:
        key = _jwt.PyJWK(jwk)
    except _jwt.PyJWTError:
        return None
    # A symmetric key that is published would let anybody sign.
    if key.key_type == "oct" or key.public_key_use not in (None, "sig"):
        return None
    # `alg` is optional. A curve implies one algorithm, but an RSA key serves several.
    is_open = key.key_type == "RSA" and not jwk.get("alg")
    return _Key(key.key_id, key.key, _RSA_ALGORITHMS if is_open else [key.algorithm_name])


class _Keys:
    """The issuer's public keys. One fetch at a time serves all, and a known key never waits."""

    def __init__(self, issuer: str, url: str) -> None:
        self._issuer, self._url = issuer, url
        self._keys: dict[str | None, Any] = {}
        self._fetched = self._tried = float("-inf")
        self._fetching: asyncio.Task[bool] | None = None

    async def find(self, id: str | None) -> Any:
        age = time.monotonic() - self._fetched
        must_wait = id not in self._keys or age > _KEEP_SECONDS
        if must_wait or age > _REFRESH_SECONDS:
            if self._fetching is None or self._fetching.done():
                self._fetching = asyncio.create_task(self._refresh())
            if must_wait and not await asyncio.shield(self._fetching):
                raise _NoKeys
        if id not in self._keys:
            raise Unidentified("The issuer has no key with the token's `kid`.")
        return self._keys[id]

    async def _refresh(self) -> bool:
        await asyncio.sleep(max(self._tried + _PAUSE_SECONDS - time.monotonic(), 0))
        try:
            self._keys, self._fetched = await asyncio.to_thread(self._fetch), time.monotonic()
        except Exception as error:
            LOG.error("The keys of %s cannot be fetched: %.300r", self._issuer, error)
            return False
        finally:
            self._tried = time.monotonic()
        return True

    def _fetch(self) -> dict[str | None, Any]:
        tls = httpx.create_ssl_context()
        if ca_file := os.environ.get("TOOLC_CA_FILE"):
            tls.load_verify_locations(ca_file)
        with httpx.Client(verify=tls, timeout=10) as client:
            published = client.get(self._url or self._discover(client)).raise_for_status().json()
        keys = [key for jwk in published["keys"] if (key := _signing_key(jwk))]
        if not keys:
            raise ValueError("It publishes no public key for signatures.")
        return {key.id: key for key in keys} | ({None: keys[0]} if len(keys) == 1 else {})

    def _discover(self, client: httpx.Client) -> str:
        issuer = self._issuer.removesuffix("/")
        parts = urlsplit(issuer)
        oauth = parts._replace(path=f"/.well-known/oauth-authorization-server{parts.path}").geturl()
        reply = client.get(f"{issuer}/.well-known/openid-configuration")
        metadata = (reply if reply.is_success else client.get(oauth)).raise_for_status().json()
        if metadata["issuer"] != self._issuer:
            raise ValueError(f"It calls itself {metadata['issuer']}, which --issuer must equal.")
        return checked_url(metadata["jwks_uri"], "Its jwks_uri")
