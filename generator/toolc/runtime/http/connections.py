"""The HTTP client that all tools share, one for each event loop, and its proxies.

It drives httpx's transports directly. `httpx.AsyncClient` would add only what must not happen
here: a cookie jar shared by all users, and a log line with the URL and any key in it.
"""

import asyncio
import functools
import ipaddress
import logging
import os
import ssl
import time
import urllib.request
from collections.abc import AsyncGenerator, Mapping
from typing import Any, NamedTuple, Protocol

import httpx

from ..call import CURRENT_CALL
from ..environment import Network, environment
from ..errors import ToolError
from .responses import Reply, read_reply


def proxy_for(url: httpx.URL) -> str | None:
    proxies = urllib.request.getproxies()
    if urllib.request.proxy_bypass(url.netloc.decode()) or any(
        _is_within(url.host, entry) for entry in proxies.get("no", "").split(",")
    ):
        return None
    return proxies.get(url.scheme) or proxies.get("all")


def _is_within(host: str, network: str) -> bool:
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(network.strip(" []"), False)
    except ValueError:
        return False


def proxied_transport(
    address: str, tls: ssl.SSLContext, proxy_tls: ssl.SSLContext | None
) -> httpx.AsyncHTTPTransport:
    try:
        url = address if "://" in address else f"http://{address}"
        return httpx.AsyncHTTPTransport(verify=tls, proxy=httpx.Proxy(url, ssl_context=proxy_tls))
    except ImportError:
        raise ToolError("A SOCKS proxy needs a module: `pip install 'httpx[socks]'`.") from None
    except (ValueError, httpx.InvalidURL):
        # The address may hold a password, so it is not repeated.
        raise ToolError("The proxy's address must be an http, https or socks5 URL.") from None


MAX_CONNECTIONS = 100
_IDLE_SECONDS = 30
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)

Origin = tuple[str, str, int | None]


class Progress(Protocol):
    # False for a read, which can be sent again however far it got.
    matters: bool

    def sent(self, whether: bool) -> None: ...
    def answered(self, response: httpx.Response) -> None: ...


def origin_of(url: httpx.URL) -> Origin:
    return url.scheme, url.host, url.port


def resolve_link(base: httpx.URL, link: str) -> httpx.URL:
    """Behind a proxy that ends TLS, a server writes its own address with `http`."""
    url = base.join(link)
    is_own_host = url.host == base.host and url.port in (None, base.port or 443)
    if is_own_host and (base.scheme, url.scheme) == ("https", "http"):
        return url.copy_with(scheme="https", port=base.port)
    return url


@functools.lru_cache(maxsize=8)
def _tls_context(network: Network, secure: bool, identified: bool) -> ssl.SSLContext:
    if not secure:
        # Loading the certificates is most of a client's cost, and plain HTTP needs none.
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    tls = httpx.create_ssl_context()
    try:
        if ca_file := network.ca_file or os.environ.get("TOOLC_CA_FILE"):
            tls.load_verify_locations(ca_file)
        if identified and (cert := network.client_cert or os.environ.get("TOOLC_CLIENT_CERT")):
            tls.load_cert_chain(cert, network.client_key or os.environ.get("TOOLC_CLIENT_KEY"))
    except OSError as error:
        raise ToolError(f"A TLS certificate or key cannot be loaded: {error}.") from None
    return tls


def _open_lane(network: Network, url: httpx.URL, identified: bool) -> httpx.AsyncHTTPTransport:
    tls = _tls_context(network, url.scheme == "https", identified)
    if not (address := network.proxy or proxy_for(url)):
        return httpx.AsyncHTTPTransport(verify=tls)
    is_secure = address.lower().startswith("https://")
    return proxied_transport(
        address, tls, _tls_context(network, True, False) if is_secure else None
    )


class _Lanes(NamedTuple):
    """Transports of one connection each, as httpx's pool slows down with every one it holds."""

    slots: asyncio.Semaphore
    idle: list[tuple[float, httpx.AsyncHTTPTransport]]


class Client:
    def __init__(self) -> None:
        self._lanes: dict[tuple[Network, Origin, bool], _Lanes] = {}
        self._closing: set[asyncio.Task[None]] = set()
        self._swept = time.monotonic()
        self.lifetime = self._live()

    async def exchange(
        self, request: httpx.Request, max_bytes: int, progress: Progress, identified: bool
    ) -> Reply:
        """Only an `identified` request presents the client certificate."""
        network = environment().network
        if network.transport is not None:
            return await _exchange(network.transport, request, max_bytes, progress)
        if time.monotonic() - self._swept > _IDLE_SECONDS:
            self._swept = time.monotonic()
            self._close_idle(self._swept - _IDLE_SECONDS)
        key = (network, origin_of(request.url), identified)
        if key not in self._lanes:
            self._lanes[key] = _Lanes(asyncio.Semaphore(MAX_CONNECTIONS), [])
        lanes = self._lanes[key]
        async with lanes.slots:
            lane = (
                lanes.idle.pop()[1] if lanes.idle else _open_lane(network, request.url, identified)
            )
            try:
                reply = await _exchange(lane, request, max_bytes, progress)
            except BaseException:
                # An exchange that is cut off can leave its connection in the pool, in use for ever.
                self._close(lane)
                raise
            lanes.idle.append((time.monotonic(), lane))
            return reply

    def _close(self, lane: httpx.AsyncHTTPTransport) -> None:
        self._closing.add(task := asyncio.ensure_future(lane.aclose()))
        task.add_done_callback(self._closing.discard)

    def _close_idle(self, since: float) -> None:
        for lanes in self._lanes.values():
            while lanes.idle and lanes.idle[0][0] <= since:
                self._close(lanes.idle.pop(0)[1])

    async def _live(self) -> AsyncGenerator[None, None]:
        # A loop closes its unfinished generators as it ends, and offers no other such hook.
        try:
            yield
        finally:
            _CLIENTS.pop(asyncio.get_running_loop(), None)
            self._close_idle(time.monotonic())
            await asyncio.gather(*self._closing, return_exceptions=True)


_CLIENTS: dict[asyncio.AbstractEventLoop, Client] = {}


async def shared_client() -> Client:
    loop = asyncio.get_running_loop()
    if loop not in _CLIENTS:
        for closed in [other for other in list(_CLIENTS) if other.is_closed()]:
            _CLIENTS.pop(closed, None)
        _CLIENTS[loop] = Client()
        await anext(_CLIENTS[loop].lifetime)
    return _CLIENTS[loop]


async def _exchange(
    transport: httpx.AsyncBaseTransport, request: httpx.Request, cap: int, progress: Progress
) -> Reply:
    was_sent = False

    async def trace(event: str, facts: Mapping[str, Any]) -> None:
        nonlocal was_sent
        if watch := request.extensions.get("toolc_watch"):
            await watch(event, facts)
        if event.endswith(("connect_tcp.started", "send_request_headers.started")):
            # A proxy is first sent a request of its own, for a tunnel.
            was_sent |= "request" in facts and facts["request"].method != b"CONNECT"
            progress.sent(was_sent)

    if progress.matters or "toolc_watch" in request.extensions:
        request.extensions["trace"] = trace
    # A transport that is not httpx's own may say nothing of how far it has got.
    progress.sent(type(transport) is not httpx.AsyncHTTPTransport)
    try:
        response = await transport.handle_async_request(request)
    except _NEVER_SENT:
        progress.sent(was_sent)
        raise
    progress.sent(True)
    progress.answered(response)
    return await read_reply(response, request.url, cap)


def redact_log(record: logging.LogRecord) -> bool:
    if call := CURRENT_CALL.get(None):
        record.msg, record.args = call.secrets.redact_text(record.getMessage()), ()
    return True


# These log a reply's headers, where a server may repeat a key.
for _logger in ("httpcore.http11", "httpcore.proxy", "httpx"):
    logging.getLogger(_logger).addFilter(redact_log)
