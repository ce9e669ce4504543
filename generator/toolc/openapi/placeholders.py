"""The placeholders of an operation's path."""

import re
from collections.abc import Collection

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
# How RFC 6570, API Gateway, gRPC gateways and routers spell a value that keeps its slashes.
_SPANNING = re.compile(r"(?:\+|\*{1,2})(.+)|(.+?)(?:\+|=.*(?:/|\*\*).*|:\.[*+]|:path)")


def placeholder_name(text: str, declared: Collection[str | None]) -> str:
    spanning = None if text in declared else _SPANNING.fullmatch(text)
    return spanning[1] or spanning[2] if spanning else text


def spans_segments(text: str) -> bool:
    return bool(_SPANNING.fullmatch(text))
