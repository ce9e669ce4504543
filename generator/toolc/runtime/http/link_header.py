"""The `Link` header."""

import re

from .replies import Reply

_QUOTED = r'"(?:\\.|[^"\\])*+"'
_LINK = re.compile(rf'<([^<>]*)>((?:{_QUOTED}|[^<"])*+)')
_PARAMETER = re.compile(rf";\s*([\w*-]+)\s*=\s*({_QUOTED}|[^\s;,]*)")


def next_link(reply: Reply) -> str | None:
    for url, parameters in _LINK.findall(reply.headers.get("link", "")):
        for name, value in _PARAMETER.findall(parameters):
            if name.lower() == "rel" and "next" in value.strip('"').lower().split():
                return str(url)
    return None
