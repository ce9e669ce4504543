"""Which proxy a request goes through."""

import ipaddress
import ssl
import urllib.request

import httpx

from ..data.errors import ToolError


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
