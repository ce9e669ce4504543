"""A URL that a reply gave. It is followed only to the service itself, or to hosts that it lists."""

import asyncio
import ipaddress
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any, Unpack

import httpx

from ..environment import environment
from ..errors import ToolError
from ..functions.outgoing import text_to_send
from ..scalars import brief
from ..string_types import unredacted
from .connections import origin_of, resolve_link
from .retries import holds_secret
from .services import Request, RequestOptions, Service


def linked(service: Service, method: str, link: Any, **options: Unpack[RequestOptions]) -> Request:
    """Make a request to a whole URL, or to a reference that is relative to the service."""
    home = httpx.URL(f"{service.url()}/")
    if not isinstance(link, str) or not link.strip():
        raise ToolError(f"The URL to call is {'missing' if link is None else brief(link)}.")
    try:
        url = resolve_link(home, text_to_send(unredacted(link)).strip())
    except (httpx.InvalidURL, ValueError):
        raise ToolError(f"{brief(link)} is not a valid URL.") from None
    guard = _Guard(service)
    guard.is_wildcard(url)
    if origin_of(url) != origin_of(home):
        service = replace(service, headers={}, security=(), idempotency_key=None)
        options["service_headers"] = {}
        # A server may repeat our key in its links.
        pairs = [pair for pair in url.query.decode().split("&") if not holds_secret(pair)]
        url = url.copy_with(query="&".join(pairs).encode() or None)
        if holds_secret(url.raw_path.decode()):
            raise ToolError(f"The URL on {url.host} holds a credential, so it was not called.")
    return Request(service, method, "", options, str(url), guard.check)


@dataclass(frozen=True)
class _Guard:
    service: Service

    def is_wildcard(self, url: httpx.URL) -> bool:
        """Tell whether only a wildcard name allows the URL. Raises if nothing does."""
        if url.scheme not in ("http", "https") or url.userinfo:
            raise ToolError("Only an http:// or https:// URL with no login in it is followed.")
        if origin_of(url) == origin_of(httpx.URL(self.service.url())):
            return False
        names = [name for name, port in map(_split, self.service.hosts) if _fits(url, name, port)]
        if not names:
            raise ToolError(
                f"The URL is on {url.netloc.decode()}, which is neither `{self.service.name}`"
                " nor among its `hosts`, so it was not called."
            )
        return all("*" in name for name in names)

    async def check(self, request: httpx.Request) -> None:
        if not self.is_wildcard(request.url) or environment().network.transport is not None:
            return
        host = request.url.raw_host.decode()
        # Behind a proxy, the name may be one that only the proxy can look up.
        with suppress(OSError):
            for *_, address in await asyncio.get_running_loop().getaddrinfo(host, None):
                _require_public(host, str(address[0]))
        is_direct = False

        async def watch(event: str, facts: Mapping[str, Any]) -> None:
            # A second look-up may give another address, so the one connected to is checked too.
            nonlocal is_direct
            if event.endswith("connect_tcp.started"):
                is_direct = facts["host"] == host
            elif event.endswith("connect_tcp.complete") and is_direct:
                stream = facts["return_value"]
                try:
                    _require_public(host, stream.get_extra_info("server_addr")[0])
                except ToolError:
                    await stream.aclose()
                    raise

        request.extensions["toolc_watch"] = watch


def _split(pattern: str) -> tuple[str, str]:
    name, colon, port = pattern.lower().rpartition(":")
    return (
        (name.strip("[]"), port) if colon and "]" not in port else (pattern.lower().strip("[]"), "")
    )


def _fits(url: httpx.URL, name: str, port: str) -> bool:
    own_port = url.port or (443 if url.scheme == "https" else 80)
    is_port = port in ("*", str(own_port)) or (not port and url.port is None)
    return is_port and fnmatchcase(url.raw_host.decode().rstrip("."), name)


def _require_public(host: str, address: str) -> None:
    parsed = ipaddress.ip_address(address)
    if not (getattr(parsed, "ipv4_mapped", None) or parsed).is_global:
        raise ToolError(
            f"{host} has a private address, which a wildcard in `hosts` does not allow."
        )
