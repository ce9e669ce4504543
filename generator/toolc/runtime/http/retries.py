"""Retries and redirects for one request, tracking whether a write was sent."""

import asyncio
import datetime
import functools
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from email.utils import parsedate_to_datetime
from typing import Protocol
from urllib.parse import unquote_plus

import httpx

from ..call import LOG, current_call
from ..environment import environment
from ..errors import ToolError
from ..gate import Write, WriteOutcome
from ..scalars import shorten
from .body_stream import Body, body_of, body_parts, request_with
from .connections import Origin, origin_of, resolve_link, shared_client
from .responses import Reply

_RETRIED_STATUSES = (429, 502, 503, 504)
_REDIRECTS = (301, 302, 303, 307, 308)
_FIRST_BACKOFF_SECONDS = 0.25
_MAX_REDIRECTS = 5
_FRAMING_HEADERS = ("content-length", "transfer-encoding")
_DEFAULT_HEADERS = {
    "accept": "application/json, */*;q=0.8",
    "accept-encoding": "gzip, deflate",
    "user-agent": "toolc",
}


class Jar(Protocol):
    def add_to(self, request: httpx.Request) -> None: ...
    def take_from(self, reply: Reply) -> None: ...


Send = Callable[[httpx.Request], Awaitable[Reply]]
Signer = Callable[[httpx.Request, Send], Awaitable[Reply]]


@dataclass(eq=False, repr=False)
class Message:
    """A request as it goes on the wire. Header names are in lower case."""

    method: str
    url: str
    query: list[str] = field(default_factory=list)
    headers: dict[str, str] = field(default_factory=dict)
    cookies: list[str] = field(default_factory=list)
    body: Body | None = None
    # Where cookies are kept. They go only to the service itself.
    jars: tuple[Jar, ...] = ()
    # For a signature that holds only once. It sends each retry, and each redirect in the service.
    signer: Signer | None = None

    @classmethod
    def of(cls, request: httpx.Request) -> "Message":
        url, _, query = str(request.url).partition("?")
        headers = {
            name: value
            for name, value in request.headers.items()
            if name not in _FRAMING_HEADERS and value != _DEFAULT_HEADERS.get(name)
        }
        pairs = query.split("&") if query else []
        return cls(request.method, url, pairs, headers, body=body_of(request) or None)

    def copy(self) -> "Message":
        return replace(self, query=[*self.query], headers={**self.headers}, cookies=[*self.cookies])

    def to_httpx(self) -> httpx.Request:
        headers = _DEFAULT_HEADERS | self.headers
        if self.cookies:
            headers["cookie"] = "; ".join(filter(None, [headers.get("cookie"), *self.cookies]))
        url = f"{self.url}?{'&'.join(self.query)}" if self.query else self.url
        try:
            return request_with(self.body, self.method, url, headers)
        except httpx.InvalidURL as error:
            raise ToolError(f"The request's URL is not valid: {error}") from None


@dataclass(eq=False, repr=False)
class Delivery:
    """How one request may be tried, and how far it has got."""

    attempts: int
    max_bytes: int
    # On the event loop's clock.
    deadline: float
    # False for a write that the server could not tell from its repetition.
    repeatable: bool = True
    # A read has one too, which nobody looks at.
    write: Write = field(default_factory=lambda: Write(0))
    # Whether an attempt ended with no clear answer, which a later refusal does not clear up.
    doubted: bool = False
    # False where a refusal may come inside a successful reply, so that the body must be read.
    status_decides: bool = True
    guard: Callable[[httpx.Request], Awaitable[None]] | None = None
    # The origin that is shown the client certificate, if it is not the first request's.
    home: Origin | None = None
    # The redirects so far.
    hops: list[int] = field(default_factory=list)
    # Set for a sign-in: the only headers that follow a redirect to another path.
    shared_headers: Collection[str] | None = None

    @property
    def may_go_again(self) -> bool:
        return self.repeatable or self.write.outcome == "refused"

    def aside(self, shared_headers: Collection[str] = ()) -> "Delivery":
        """Return the delivery of a sign-in that this one needs, within the same deadline."""
        return Delivery(self.attempts, self.max_bytes, self.deadline, shared_headers=shared_headers)

    def refuse(self) -> None:
        """Record that the server turned the write down, whatever its status said."""
        self.write.outcome = "unknown" if self.doubted or 302 in self.hops else "refused"

    async def deliver(self, message: Message) -> Reply:
        """Send, and again while that is safe and there is time. Raises `httpx.TransportError`."""
        request, self.hops = message.to_httpx(), []
        home = self.home or origin_of(request.url)
        while True:
            if self.guard:
                await self.guard(request)
            reply = await self._retried(request, message, origin_of(request.url) == home)
            if reply.status not in _REDIRECTS or "location" not in reply.headers:
                return reply
            self.hops.append(reply.status)
            if len(self.hops) > _MAX_REDIRECTS:
                raise ToolError(f"The service redirected more than {_MAX_REDIRECTS} times.")
            request = _redirected(request, reply, self.shared_headers)

    async def _retried(self, request: httpx.Request, message: Message, is_home: bool) -> Reply:
        attempt = 0
        while True:
            attempt += 1
            pause = _FIRST_BACKOFF_SECONDS * 2 ** (attempt - 1) * (1 + environment().random()) / 2
            progress = _Attempt(self)
            send = functools.partial(self._exchange, message.jars, progress, is_home)
            try:
                if message.signer and is_home:
                    reply = await message.signer(request, send)
                else:
                    reply = await send(request)
            except httpx.TransportError as error:
                if not self._may_retry(attempt, pause, progress.was_sent):
                    raise
                reason = type(error).__name__
            else:
                if reply.status not in _RETRIED_STATUSES:
                    return reply
                pause = max(pause, retry_after(reply.headers) or 0)
                if not self._may_retry(attempt, pause):
                    return reply
                reason = reply.status_line
            self.doubted |= self.write.outcome == "unknown"
            LOG.info("Retrying %s in %.1f s after %s", request.url.host, pause, reason)
            await environment().sleep(pause)

    async def _exchange(
        self, jars: tuple[Jar, ...], progress: "_Attempt", is_home: bool, request: httpx.Request
    ) -> Reply:
        jars = jars if is_home else ()
        for jar in jars:
            jar.add_to(request)
        client = await shared_client()
        reply = await client.exchange(request, self.max_bytes, progress, is_home)
        for jar in jars:
            jar.take_from(reply)
        return reply

    def _may_retry(self, attempt: int, pause: float, was_sent: bool = True) -> bool:
        in_time = asyncio.get_running_loop().time() + pause < self.deadline
        return attempt < self.attempts and in_time and (self.repeatable or not was_sent)

    def outcome_after(self, status: int, content_type: str) -> WriteOutcome:
        is_page = "html" in content_type
        if 200 <= status < 300:
            # A page at the end of a redirect is as likely to be a form to sign in with.
            return "done" if self.status_decides and not (self.hops and is_page) else "unknown"
        if 303 in self.hops and not is_page and status not in (401, 403, *_REDIRECTS):
            # By 303 a server says that it has acted, and where the result may be read.
            return "done"
        may_have_acted = status in (302, 303) or {302, 303} & {*self.hops}
        if self.doubted or may_have_acted or (status >= 500 and status != 501):
            return "unknown"
        return "refused"


class _Attempt:
    """Hears how far one exchange has got."""

    def __init__(self, delivery: Delivery) -> None:
        self._delivery = delivery
        self._before = delivery.write.outcome
        self.matters = bool(delivery.write.number) or not delivery.repeatable
        self.was_sent = False

    def sent(self, whether: bool) -> None:
        self.was_sent = whether
        self._delivery.write.outcome = "unknown" if whether else self._before

    def answered(self, response: httpx.Response) -> None:
        content_type = response.headers.get("content-type", "").lower()
        self._delivery.write.outcome = self._delivery.outcome_after(
            response.status_code, content_type
        )


def retry_after(headers: Mapping[str, str]) -> float | None:
    text = headers.get("retry-after", "").strip()
    try:
        if text.replace(".", "", 1).isdigit():
            return float(text[:12])
        moment = parsedate_to_datetime(text)
        return max(
            moment.replace(tzinfo=moment.tzinfo or datetime.UTC).timestamp() - environment().now(),
            0,
        )
    except (ValueError, OverflowError):
        return None


def _redirected(
    request: httpx.Request, reply: Reply, shared_headers: Collection[str] | None
) -> httpx.Request:
    try:
        url = resolve_link(request.url, reply.headers["location"])
    except (httpx.InvalidURL, ValueError):
        raise ToolError("The service redirected to an invalid URL.") from None
    method, body, headers = request.method, body_of(request), dict(request.headers)
    if (reply.status == 303 and method != "HEAD") or (reply.status, method) == (302, "POST"):
        method, body = "GET", b""
        headers.pop("content-type", None)
    pairs = list(filter(None, url.query.decode().split("&")))
    if origin_of(url) == origin_of(request.url):
        ours = list(filter(holds_secret, request.url.query.decode().split("&")))
        has_moved = url.path.rstrip("/") != request.url.path.rstrip("/")
        if has_moved and shared_headers is not None:
            if body or method not in ("GET", "HEAD"):
                raise _credential_not_sent("sign-in", url)
            kept = {*_DEFAULT_HEADERS, *shared_headers}
            headers = {name: value for name, value in headers.items() if name in kept}
            pairs = [pair for pair in pairs if pair not in ours]
        elif has_moved and _body_holds_secret(body):
            raise _credential_not_sent("request", url)
        else:
            # A key in the query is ours to repeat, as one in a header is.
            named = {pair.partition("=")[0] for pair in pairs}
            pairs += [pair for pair in ours if pair.partition("=")[0] not in named]
    elif body or method not in ("GET", "HEAD") or url.scheme not in ("http", "https"):
        raise ToolError(f"The service redirected to {url.host}, where the request may not go.")
    elif holds_secret(url.path):
        raise ToolError(f"The service redirected to {url.host}, with a credential in the path.")
    else:
        headers, pairs = _DEFAULT_HEADERS.copy(), [p for p in pairs if not holds_secret(p)]
    for name in ("host", "content-length"):
        headers.pop(name, None)
    url = url.copy_with(query="&".join(pairs).encode() or None)
    return request_with(body or None, method, url, headers)


def _body_holds_secret(body: Body) -> bool:
    text = b"".join(body_parts(body)).decode(errors="replace")
    return current_call().secrets.redact_text(text, strict=True) != text


def _credential_not_sent(what: str, url: httpx.URL) -> ToolError:
    return ToolError(
        f"The service redirected the {what} to {shorten(url.path, 200)}. It holds a credential, so"
        " it was not sent there. If the address has moved, change it in the spec."
    )


def holds_secret(pair: str) -> bool:
    secrets, text = current_call().secrets, unquote_plus(pair)
    # Sending a secret elsewhere is worse than leaving out a word that only looks like it.
    return secrets.redact_text(text, strict=True) != text
