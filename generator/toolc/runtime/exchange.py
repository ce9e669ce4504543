"""Gets one request answered: retries and redirects, within a deadline."""

import asyncio
import random
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from email.utils import parsedate_to_datetime
from urllib.parse import unquote_plus

import httpx

from .calls import LOG, current_call
from .connections import origin_of, shared_client
from .errors import ToolError
from .replies import Reply

_RETRIED_STATUSES = (429, 502, 503, 504)
# A gateway gives these without knowing what the server behind it did.
_INCONCLUSIVE_STATUSES = (502, 504)
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)
_FIRST_BACKOFF_SECONDS = 0.25
_MAX_REDIRECTS = 5
_SEE_OTHER = (302, 303)
_DEFAULT_HEADERS = {
    "accept": "application/json, */*;q=0.8",
    "accept-encoding": "gzip, deflate",
    "user-agent": "toolc",
}


@dataclass
class Message:
    """A request as it goes on the wire. Header names are in lower case."""

    method: str
    url: str
    query: list[str] = field(default_factory=list)
    headers: dict[str, str] = field(default_factory=dict)
    cookies: list[str] = field(default_factory=list)
    body: bytes | None = None

    def copy(self) -> "Message":
        return replace(self, query=[*self.query], headers={**self.headers}, cookies=[*self.cookies])

    def to_httpx(self) -> httpx.Request:
        headers = _DEFAULT_HEADERS | self.headers
        if self.cookies:
            headers["cookie"] = "; ".join(filter(None, [headers.get("cookie"), *self.cookies]))
        url = f"{self.url}?{'&'.join(self.query)}" if self.query else self.url
        try:
            return httpx.Request(self.method, url, headers=headers, content=self.body)
        except httpx.InvalidURL as error:
            raise ToolError(f"The request's URL is not valid: {error}") from None


@dataclass
class Delivery:
    attempts: int
    max_bytes: int
    # On the event loop's clock.
    deadline: float
    # False for a write that the server could not tell from its repetition.
    repeatable: bool = True
    # Whether the server may have seen the request.
    sent: bool = False
    # Whether an attempt ended with no clear answer, which a later refusal does not clear up.
    doubted: bool = False
    # Whether the server took the request and pointed elsewhere for its result.
    accepted: bool = False

    async def deliver(self, message: Message) -> Reply:
        """Send, and again while that is safe and there is time. Raises `httpx.TransportError`."""
        request, attempt = message.to_httpx(), 0
        while True:
            attempt += 1
            pause = _FIRST_BACKOFF_SECONDS * 2 ** (attempt - 1) * random.uniform(0.5, 1)
            was_sent, self.sent = self.sent, True
            try:
                reply = await (await shared_client()).exchange(request, self.max_bytes)
            except httpx.TransportError as error:
                self.sent = was_sent or not isinstance(error, _NEVER_SENT)
                self.doubted |= not isinstance(error, _NEVER_SENT)
                if not self._may_retry(attempt, pause):
                    raise
                reason = type(error).__name__
            else:
                if reply.status not in _RETRIED_STATUSES:
                    return await self._follow_redirects(request, reply)
                self.doubted |= reply.status in _INCONCLUSIVE_STATUSES
                pause = max(pause, retry_after(reply.headers) or 0)
                if not self._may_retry(attempt, pause):
                    return reply
                reason = reply.status_line
            LOG.info("Retrying %s in %.1f s after %s", request.url.host, pause, reason)
            await asyncio.sleep(pause)

    def _may_retry(self, attempt: int, pause: float) -> bool:
        in_time = asyncio.get_running_loop().time() + pause < self.deadline
        return attempt < self.attempts and in_time and (self.repeatable or not self.sent)

    async def _follow_redirects(self, request: httpx.Request, reply: Reply) -> Reply:
        for _ in range(_MAX_REDIRECTS + 1):
            if reply.status not in (301, 302, 303, 307, 308) or "location" not in reply.headers:
                return reply
            self.accepted |= reply.status in _SEE_OTHER
            request = _redirected(request, reply)
            reply = await (await shared_client()).exchange(request, self.max_bytes)
        raise ToolError(f"The service redirected more than {_MAX_REDIRECTS} times.")


def retry_after(headers: Mapping[str, str]) -> float | None:
    text = headers.get("retry-after", "").strip()
    try:
        if text.replace(".", "", 1).isdigit():
            return float(text[:12])
        return max(parsedate_to_datetime(text).timestamp() - time.time(), 0)
    except (ValueError, OverflowError):
        return None


def _redirected(request: httpx.Request, reply: Reply) -> httpx.Request:
    try:
        url = request.url.join(reply.headers["location"])
    except (httpx.InvalidURL, ValueError):
        raise ToolError("The service redirected to an invalid URL.") from None
    method, body, headers = request.method, request.content, dict(request.headers)
    if method != "HEAD" and reply.status in _SEE_OTHER:
        method, body = "GET", b""
        headers.pop("content-type", None)
    if origin_of(url) != origin_of(request.url):
        if body or method not in ("GET", "HEAD") or url.scheme not in ("http", "https"):
            raise ToolError(f"The service redirected to {url.host}, where the request may not go.")
        scrub, headers = current_call().scrub, _DEFAULT_HEADERS.copy()
        pairs = url.query.decode().split("&")
        kept = [pair for pair in pairs if scrub(unquote_plus(pair)) == unquote_plus(pair)]
        url = url.copy_with(query="&".join(kept).encode() or None)
    for name in ("host", "content-length"):
        headers.pop(name, None)
    return httpx.Request(method, url, headers=headers, content=body or None)
