"""A transport of one connection."""

import ssl
from typing import Any

import httpx

# httpx's own, which is shorter than most servers keep a connection.
_KEEP_ALIVE_SECONDS = 5


def direct_transport(tls: ssl.SSLContext) -> httpx.AsyncHTTPTransport:
    """It is httpx's own class, so whatever instruments or mocks that still sees each request."""
    transport = httpx.AsyncHTTPTransport(verify=tls)
    # A lane has one request at a time, and a pool's queue would be a quarter of its cost. Were
    # httpx to rename this attribute, it would merely go on using its pool.
    vars(transport)["_pool"] = _OneConnection(tls)
    return transport


class _OneConnection:
    def __init__(self, tls: ssl.SSLContext) -> None:
        self._tls = tls
        self._open: Any = None

    async def handle_async_request(self, request: Any) -> Any:
        if self._open is None or not self._open.is_available() or self._open.has_expired():
            import httpcore

            await self.aclose()
            self._open = httpcore.AsyncHTTPConnection(
                request.url.origin, ssl_context=self._tls, keepalive_expiry=_KEEP_ALIVE_SECONDS
            )
        return await self._open.handle_async_request(request)

    async def aclose(self) -> None:
        if self._open is not None:
            await self._open.aclose()
