"""Which addresses an MCP server can trust without TLS or a token."""

import ipaddress
import re
from urllib.parse import urlsplit


def is_loopback_name(host_or_origin: str) -> bool:
    name = re.sub(r"^https?://|:(\d+|\*)$", "", host_or_origin.lower()).strip("[]")
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"


def checked_url(url: str, name: str) -> str:
    parts = urlsplit(url)
    is_local = parts.scheme == "http" and is_loopback_name(parts.netloc)
    if not (parts.hostname and (parts.scheme == "https" or is_local)):
        raise ValueError(f"{name} must be an https URL, or http on loopback.")
    return url
