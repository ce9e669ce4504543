"""Sign-in to the inbox: by OpenID Connect, by the team's own function, or by a local link."""

import hmac
import inspect
import os
import time
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

from ...call import LOG
from ..common import framework, scopes_in
from ..serving import checked_url

# What toolc's `approvals` extra installs. A generated package needs no toolc.
REQUIREMENT = "starlette uvicorn jinja2 authlib itsdangerous"
CLIENT_SECRET_VARIABLE = "TOOLC_APPROVALS_CLIENT_SECRET"
# A session holds a person's roles, so this is how long a role that was taken away still counts.
SESSION_SECONDS = 3600
# These differ between any two people, so they cannot name a tenant that both belong to.
_PERSONAL_CLAIMS = frozenset(
    "sub oid upn email name given_name family_name preferred_username phone_number locale".split()
)


class Person(NamedTuple):
    # As `context.user_id` would name them.
    user: str
    scopes: Collection[str] = ()
    # Values such as a tenant. A draft that was made under another is hidden from them.
    context: Mapping[str, Any] = {}
    name: str = ""


class SignInError(Exception):
    """Its message is shown to the person."""


class SignIn:
    """Base class. Subclasses differ in how a person proves who they are."""

    # True if whoever signs in may see every draft, as the operator of the store does.
    is_operator = False
    has_session = True

    async def person(self, request: Any) -> Person | None:
        stored = request.session.get("person")
        is_current = stored and time.time() - request.session["since"] < SESSION_SECONDS
        return Person(*stored) if is_current else None

    async def start(self, request: Any) -> Any:
        """Return the response that sends a stranger to sign in."""
        raise SignInError("You are not signed in.")

    async def finish(self, request: Any) -> Person:
        raise SignInError("You are not signed in.")


class IdentityFunction(SignIn):
    has_session = False

    def __init__(self, identify: Callable[[Any], Any]) -> None:
        self._identify = identify

    async def person(self, request: Any) -> Person | None:
        found = self._identify(request)
        found = await found if inspect.isawaitable(found) else found
        if found is not None and not isinstance(found, tuple):
            raise TypeError("`identify` must return a Person, or None for a stranger.")
        return Person(*found) if found and found[0] else None


class LocalLink(SignIn):
    is_operator = True

    def __init__(self, token: str, person: Person) -> None:
        self._token, self._person = token, person

    async def start(self, request: Any) -> Any:
        raise SignInError("Open the link that the server printed when it started.")

    async def finish(self, request: Any) -> Person:
        given = request.query_params.get("token", "")
        if not hmac.compare_digest(given.encode(), self._token.encode()):
            await self.start(request)
        return self._person


class OpenIdConnect(SignIn):
    def __init__(
        self,
        issuer: str,
        client_id: str,
        url: str,
        user_claim: str | None,
        scopes_claim: str,
        claims: Mapping[str, str],
        review_scopes: Collection[str],
    ) -> None:
        self._user_claim = user_claim or claims.get("user_id", "sub")
        self._shared_claims = {
            name: claim
            for name, claim in claims.items()
            if name != "user_id" and claim not in _PERSONAL_CLAIMS
        }
        self._scopes_claim, self._review_scopes = scopes_claim, review_scopes
        self._callback = f"{checked_url(url, 'The URL of the inbox').rstrip('/')}/sign-in"
        issuer = checked_url(issuer, "The issuer").rstrip("/")
        scope = (
            "openid profile email groups" if scopes_claim == "groups" else "openid profile email"
        )

        oauth = framework("authlib.integrations.starlette_client", REQUIREMENT).OAuth()
        self._client = oauth.register(
            "issuer",
            client_id=client_id,
            client_secret=os.environ.get(CLIENT_SECRET_VARIABLE),
            server_metadata_url=f"{issuer}/.well-known/openid-configuration",
            client_kwargs={"scope": scope, "code_challenge_method": "S256"},
        )

    async def start(self, request: Any) -> Any:
        try:
            return await self._client.authorize_redirect(request, self._callback)
        except Exception as error:
            LOG.error("The issuer cannot be reached: %.300r", error)
            raise SignInError("The sign-in service cannot be reached. Try again shortly.") from None

    async def finish(self, request: Any) -> Person:
        try:
            token = await self._client.authorize_access_token(request)
            claims = dict(token["userinfo"])
            wanted = [self._user_claim, self._scopes_claim, *self._shared_claims.values()]
            # Some issuers keep the ID token small, and give the rest only when asked.
            if any(
                claim not in claims and claim.partition(".")[0] not in claims for claim in wanted
            ):
                claims = await self._with_userinfo(token, claims)
        except Exception as error:
            LOG.warning("A sign-in failed: %.300r", error)
            raise SignInError("The sign-in did not succeed.") from None
        for claim in (self._user_claim, *self._shared_claims.values()):
            if claims.get(claim) in (None, ""):
                raise SignInError(f"Your account has no `{claim}`. Ask your administrator.")
        return Person(
            str(claims[self._user_claim]),
            # A cookie has little room, and a person may be in hundreds of groups.
            [
                scope
                for scope in scopes_in(claims, self._scopes_claim)
                if scope in self._review_scopes
            ],
            {name: claims[claim] for name, claim in self._shared_claims.items()},
            str(claims.get("name") or claims.get("preferred_username") or ""),
        )

    async def _with_userinfo(self, token: Any, claims: dict[str, Any]) -> dict[str, Any]:
        if "userinfo_endpoint" not in await self._client.load_server_metadata():
            return claims
        more = await self._client.userinfo(token=token)
        return {**more, **claims} if more.get("sub") == claims["sub"] else claims
