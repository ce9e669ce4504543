"""Ranks a document's security schemes by how safely they carry a secret."""

import re
from collections.abc import Mapping

from toolc.loader import Node

# Documents list these among their schemes, though they only modify a sign-in.
_NO_CREDENTIAL = re.compile(r"(?i)sudo|impersonat|(?<![a-z])t?otp(?![a-z])|2fa")
_SAYS_PREFIX = re.compile(
    r"""(?ix) (?:prefix(?:ed)?|prepended|preceded)\ (?:with\ |by\ )?(?:the\ word\ )?
        ["'`]([a-z][\w-]*)\ ?["'`]
    | \b(bearer|token|api-?key|key|jwt)\ [<{\[$]"""
)


def is_last_resort(scheme: Node) -> bool:
    """A URL ends up in logs, so a key in the query is used only if nothing else is set."""
    key = scheme["api_key"]
    return "query" in key or bool(_NO_CREDENTIAL.search(key.text("header")))


def risk(names: tuple[str, ...], schemes: Mapping[str, Node]) -> tuple[int, int]:
    """Rank schemes that are sent together. The safest have the lowest."""
    return max(_risk(schemes[name]) for name in names), len(names)


def _risk(scheme: Node) -> int:
    key = scheme["api_key"]
    if _NO_CREDENTIAL.search(key.text("header") + key.text("query")):
        return 4
    if "query" in key:
        return 3
    if "cookie" in key:
        return 2
    # A token can be limited and withdrawn, which a password cannot.
    return 1 if "basic" in scheme or "digest" in scheme else 0


def stated_prefix(declared: Node) -> str:
    """Find the word that a scheme's description asks for before a key in `Authorization`."""
    if (
        declared.text("type").lower() != "apikey"
        or declared.text("name").lower() != "authorization"
    ):
        return ""
    said = _SAYS_PREFIX.search(declared.text("description")[:2000])
    return f"{said[1] or said[2]} " if said else ""
