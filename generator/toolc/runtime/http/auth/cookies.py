"""Cookies that a service sets, kept for one call or for one session."""

import re
from collections.abc import MutableMapping
from weakref import WeakKeyDictionary

import httpx

from ...call import current_call
from ...gate import Gate
from ..auth_scheme import AuthChain, Scheme
from ..responses import Reply
from ..retries import Message

_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")


class CookieStore:
    def __init__(self) -> None:
        self._cookies = httpx.Cookies()
        self._names: set[str] = set()
        # A session is shared between calls, so it takes no new cookie from any one of them.
        self.is_closed = False

    def values(self) -> dict[str, str]:
        return {cookie.name: cookie.value or "" for cookie in self._cookies.jar}

    def add_to(self, request: httpx.Request) -> None:
        url = request.url
        if url.host in _LOOPBACK_HOSTS:
            # Browsers send `Secure` cookies to these without TLS too.
            url = url.copy_with(scheme="https")
        self._cookies.set_cookie_header(ours := httpx.Request("GET", url))
        given = request.headers.pop("cookie", "").split("; ")
        others = [pair for pair in given if pair.partition("=")[0] not in self._names]
        if pairs := "; ".join(filter(None, [*others, ours.headers.get("cookie")])):
            request.headers["cookie"] = pairs

    def take_from(self, reply: Reply) -> None:
        lines = [
            (name, _without_own_domain(line, reply.url))
            for name, line in reply.headers.raw
            if name.lower() == b"set-cookie"
            and (not self.is_closed or line.partition(b"=")[0].decode("latin-1") in self._names)
        ]
        asked = httpx.Request("GET", reply.url)
        self._cookies.extract_cookies(httpx.Response(200, headers=lines, request=asked))
        self._names.update(self.values())


def _without_own_domain(line: bytes, url: httpx.URL) -> bytes:
    """`http.cookiejar` never sends a cookie whose `Domain` is a host with no dot."""
    if "." in url.host:
        return line
    return re.sub(rb"(?i);\s*domain\s*=\s*\.?%b\s*(?=;|$)" % re.escape(url.raw_host), b"", line)


class CallCookies(Scheme):
    def __init__(self) -> None:
        # A call's gate lives as long as the call does.
        self._stores: MutableMapping[Gate, CookieStore] = WeakKeyDictionary()

    async def send(self, message: Message, chain: AuthChain) -> Reply:
        message.jars += (self._stores.setdefault(current_call().gate, CookieStore()),)
        return await chain.send_next(message)
