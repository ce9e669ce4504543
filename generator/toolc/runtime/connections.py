"""The HTTP client that all tools share, one for each event loop.

It drives httpx's transports directly. `httpx.AsyncClient` would add only what must not happen
here: a cookie jar shared by all users, and a log line with the URL and any key in it.
"""

import asyncio
import dataclasses
import functools
import logging
import os
import ssl
import time
import urllib.request
import zlib
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Any

import httpx

from .calls import CURRENT_CALL
from .errors import ToolError
from .replies import Reply

MAX_CONNECTIONS = 100
_IDLE_SECONDS = 30

Origin = tuple[str, str, int | None]


@dataclass(frozen=True)
class _Network:
    transport: httpx.AsyncBaseTransport | None = None
    proxy: str | None = None
    ca_file: str | None = None
    client_cert: str | None = None
    client_key: str | None = None


_network = _Network()


def configure(
    *,
    transport: httpx.AsyncBaseTransport | None = None,
    proxy: str | None = None,
    ca_file: str | os.PathLike[str] | None = None,
    client_cert: str | os.PathLike[str] | None = None,
    client_key: str | os.PathLike[str] | None = None,
) -> None:
    """Say how this package's tools reach the network. Each call replaces the one before."""
    global _network
    paths = [os.fspath(path) if path else None for path in (ca_file, client_cert, client_key)]
    _network = _Network(transport, proxy, *paths)
    _tls_context.cache_clear()


def origin_of(url: httpx.URL) -> Origin:
    return url.scheme, url.host, url.port


@functools.cache
def _tls_context(secure: bool) -> ssl.SSLContext:
    if not secure:
        # Loading the certificates is most of a client's cost, and plain HTTP needs none.
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    tls = httpx.create_ssl_context()
    try:
        if ca_file := _network.ca_file or os.environ.get("TOOLC_CA_FILE"):
            tls.load_verify_locations(ca_file)
        if cert := _network.client_cert or os.environ.get("TOOLC_CLIENT_CERT"):
            tls.load_cert_chain(cert, _network.client_key or os.environ.get("TOOLC_CLIENT_KEY"))
    except OSError as error:
        raise ToolError(f"A TLS certificate or key cannot be loaded: {error}.") from None
    return tls


def _open_lane(url: httpx.URL) -> httpx.AsyncHTTPTransport:
    proxy = _network.proxy
    if not proxy and not urllib.request.proxy_bypass(url.netloc.decode()):
        proxies = urllib.request.getproxies()
        proxy = proxies.get(url.scheme) or proxies.get("all")
    if proxy and "://" not in proxy:
        proxy = f"http://{proxy}"
    return httpx.AsyncHTTPTransport(verify=_tls_context(url.scheme == "https"), proxy=proxy)


@dataclass
class _Lanes:
    """Transports of one connection each, as httpx's pool slows down with every one it holds."""

    slots: asyncio.Semaphore
    idle: list[tuple[float, httpx.AsyncHTTPTransport]] = dataclasses.field(default_factory=list)


class Client:
    def __init__(self) -> None:
        self.locks: dict[Any, asyncio.Lock] = {}
        self._network = _network
        self._lanes: dict[Origin, _Lanes] = {}
        self._swept = time.monotonic()
        self.lifetime = self._live()

    async def exchange(self, request: httpx.Request, max_bytes: int) -> Reply:
        if _network.transport is not None:
            return await _exchange(_network.transport, request, max_bytes)
        now = time.monotonic()
        if self._network is not _network or now - self._swept > _IDLE_SECONDS:
            changed, self._network, self._swept = self._network is not _network, _network, now
            await self._close_idle(now if changed else now - _IDLE_SECONDS)
        origin = origin_of(request.url)
        if origin not in self._lanes:
            self._lanes[origin] = _Lanes(asyncio.Semaphore(MAX_CONNECTIONS))
        lanes = self._lanes[origin]
        async with lanes.slots:
            lane = lanes.idle.pop()[1] if lanes.idle else _open_lane(request.url)
            try:
                return await _exchange(lane, request, max_bytes)
            finally:
                lanes.idle.append((time.monotonic(), lane))

    async def _close_idle(self, since: float) -> None:
        for lanes in list(self._lanes.values()):
            while lanes.idle and lanes.idle[0][0] <= since:
                await lanes.idle.pop(0)[1].aclose()

    async def _live(self) -> AsyncGenerator[None, None]:
        # A loop closes its unfinished generators as it ends, and offers no other such hook.
        try:
            yield
        finally:
            _CLIENTS.pop(asyncio.get_running_loop(), None)
            await self._close_idle(time.monotonic())


_CLIENTS: dict[asyncio.AbstractEventLoop, Client] = {}


async def shared_client() -> Client:
    loop = asyncio.get_running_loop()
    if loop not in _CLIENTS:
        for closed in [other for other in list(_CLIENTS) if other.is_closed()]:
            _CLIENTS.pop(closed, None)
        _CLIENTS[loop] = Client()
        await anext(_CLIENTS[loop].lifetime)
    return _CLIENTS[loop]


class UnreadableReply(ToolError):
    """The status arrived, so the request's fate is known, but the body cannot be had."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(f"The reply {reason}.")
        self.status = status


async def _exchange(transport: httpx.AsyncBaseTransport, request: httpx.Request, cap: int) -> Reply:
    response = await transport.handle_async_request(request)
    too_large = f"is larger than {cap:,} bytes; ask for less"
    received = bytearray()
    try:
        assert isinstance(response.stream, httpx.AsyncByteStream)
        async for chunk in response.stream:
            received += chunk
            if len(received) > cap:
                raise UnreadableReply(response.status_code, too_large)
    finally:
        await response.aclose()
    body = bytes(received)
    for coding in reversed(response.headers.get("content-encoding", "").lower().split(",")):
        if body and coding.strip() in ("gzip", "x-gzip", "deflate"):
            try:
                body = _inflate(body, cap + 1)
            except zlib.error:
                raise UnreadableReply(response.status_code, "is damaged or cut off") from None
            if len(body) > cap:
                raise UnreadableReply(response.status_code, too_large)
    return Reply(response, body, request.url)


def _inflate(data: bytes, most: int) -> bytes:
    # `deflate` is sent both with and without zlib's header.
    has_header = data[:2] == b"\x1f\x8b" or (
        data[0] & 15 == 8 and int.from_bytes(data[:2]) % 31 == 0
    )
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32 if has_header else -zlib.MAX_WBITS)
    inflated = inflater.decompress(data, most)
    if len(inflated) < most and not inflater.eof:
        raise zlib.error
    return inflated


def _scrub_log(record: logging.LogRecord) -> bool:
    if call := CURRENT_CALL.get(None):
        record.msg, record.args = call.scrub(record.getMessage()), ()
    return True


# These log a reply's headers, where a server may repeat a key.
for _logger in ("httpcore.http11", "httpcore.proxy", "httpx"):
    logging.getLogger(_logger).addFilter(_scrub_log)
