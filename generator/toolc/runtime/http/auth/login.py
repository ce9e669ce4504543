"""Requests that sign in, and give a token or cookies."""

import math
import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import httpx

from ...call import current_call
from ...errors import ToolError
from ...functions.values import as_number, as_text
from ...redaction import REDACTED
from ...scalars import shorten
from ...string_types import Headers, unredacted
from ..auth_scheme import AuthChain
from ..connections import origin_of
from ..responses import Reply
from ..retries import Message
from ..services import Request, Service
from .cookies import CookieStore
from .jwt import reissuing
from .sessions import Renewable, SignedIn, end_after

# `response`, `cookies`, and what earlier requests have named.
_Seen = dict[str, Any]
# A shorter cookie is a setting, such as a language, and no session.
_SESSION_COOKIE_CHARS = 8


@dataclass(frozen=True)
class LoginRequest:
    make: Callable[[Service, _Seen], Request]
    name: str = "response"
    meta: str | None = None
    success: Callable[[_Seen], object] | None = None


@dataclass
class _Held:
    cookies: CookieStore = field(default_factory=CookieStore)
    # The paths of the form, to which a server leads those who are not signed in.
    forms: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Login(Renewable):
    requests: Sequence[LoginRequest]
    token: Callable[[_Seen], Any] | None = None
    expires_in: Callable[[_Seen], Any] | None = None
    sends_cookies: bool = False
    # Gives the bearer token that the requests themselves are sent with.
    bearer: Callable[[], Awaitable[str]] | None = None

    async def sign_in(self, chain: AuthChain) -> SignedIn:
        held, seen, is_at_form = _Held(), _Seen(cookies={}), True
        for step in self.requests:
            request = step.make(chain.service, seen)
            message, delivery = request.message(), chain.delivery.aside(_service_headers(request))
            message.jars = (held.cookies,)
            if request.guard:
                delivery.guard = request.guard
                delivery.home = origin_of(httpx.URL(chain.service.url()))
            if self.bearer:
                assertion = await self.bearer()
                message.headers["authorization"] = f"Bearer {assertion}"
                message.signer = reissuing(assertion, self.bearer)
            reply = await delivery.deliver(message)
            is_read = message.method == "GET"
            if is_at_form:
                held.forms.add(reply.url.path if is_read else httpx.URL(message.url).path)
            is_at_form &= is_read
            # The page that a form leads on to need not exist for the sign-in to have worked.
            if not (reply.ok or (delivery.hops and not is_read and reply.status == 404)):
                raise self.failure(chain, reply)
            seen |= {
                "response": reply.data,
                step.name: reply.data,
                "cookies": held.cookies.values(),
            }
            if step.meta:
                seen[step.meta] = {
                    "status": reply.status,
                    "headers": Headers(reply.headers.items()),
                }
            if step.success and not self._read("success", step.success, seen, chain):
                # The error quotes the reply, which may hold a token all the same.
                with suppress(ToolError):
                    current_call().secrets.add(_token_text(self.token and self.token(seen)))
                raise self.failure(chain, reply)
        held.cookies.is_closed = True
        held.forms.discard("/")
        return self._session_of(seen, held, chain)

    def _session_of(self, seen: _Seen, held: _Held, chain: AuthChain) -> SignedIn:
        session = SignedIn(held=held)
        if token := self.token:
            session.token = self._read("token", lambda s: _token_text(token(s)), seen, chain)
        if not (session.token if self.token else seen["cookies"]):
            what = "token" if self.token else "cookie"
            said = f"The sign-in to `{chain.service.name}` gave no {what}.{self.advice()}"
            if self.token and (names := _field_names(seen.get("response"))):
                said += f" Or fix `token`: the reply has {shorten(', '.join(names), 200)}."
            raise ToolError(said)
        if lasts := self.expires_in:
            session.ends = self._read("expires_in", lambda s: _end(lasts(s)), seen, chain)
        return session

    def _read(self, key: str, read: Callable[[_Seen], Any], seen: _Seen, chain: AuthChain) -> Any:
        try:
            return read(seen)
        except ToolError:
            # The error may quote the reply, and so a token that is not yet known to be one.
            name = chain.service.name
            raise ToolError(
                f"`{key}` cannot be read from the reply to the sign-in to `{name}`.{self.advice()}"
            ) from None

    def present(self, session: SignedIn, message: Message) -> None:
        if self.token:
            self.put(session.token, message)
        if self.sends_cookies and session.held:
            message.jars += (session.held.cookies,)
            _hide_cookies(session.held)

    def is_refused(self, session: SignedIn, reply: Reply, chain: AuthChain) -> bool:
        if self.sends_cookies and session.held:
            _hide_cookies(session.held)
            if chain.delivery.hops and reply.url.path in session.held.forms:
                # The answer is the form's, and says nothing of what became of a write.
                if chain.delivery.write.outcome == "done":
                    chain.delivery.write.outcome = "unknown"
                return True
        return super().is_refused(session, reply, chain)

    def last_word(self, reply: Reply, chain: AuthChain) -> Reply:
        if reply.ok and self.sends_cookies and chain.delivery.hops:
            name = chain.service.name
            raise ToolError(f"`{name}` answered with its form to sign in with.{self.advice()}")
        return super().last_word(reply, chain)


def _service_headers(request: Request) -> set[str]:
    """These go to every path of the service anyway, and a gateway may ask for them."""
    shared = [*request.service.headers, *request.options.get("service_headers", ())]
    own = request.options.get("headers", ())
    return {name.lower() for name in shared} - {name.lower() for name in own}


def _token_text(value: Any) -> str:
    text = "" if value is None else as_text(unredacted(value), "token")
    if REDACTED in text:
        raise ToolError("The token was cut from text that held a credential.")
    return text


def _field_names(reply: Any) -> list[str]:
    """A key that is no plain name may be the token itself."""
    keys = reply if isinstance(reply, dict) else ()
    return [key for key in keys if re.fullmatch(r"[a-z]{1,12}([_A-Z][a-z]{1,12}){0,3}", key)]


def _end(seconds: Any) -> float:
    return math.inf if seconds is None else end_after(float(as_number(seconds, "expires_in")))


def _hide_cookies(held: _Held) -> None:
    for value in held.cookies.values().values():
        if len(value) >= _SESSION_COOKIE_CHARS:
            current_call().secrets.add(value)
