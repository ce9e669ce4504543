"""Checks on strings that are about to be sent."""

import re

from ..call import CURRENT_CALL
from ..errors import ToolError
from ..escaping import escape_for_cookies, escape_for_url

# Bytes that a charset cannot decode are kept as lone surrogates, which no real text has.
UNDECODED = re.compile("[\ud800-\udfff]")


def text_to_send(text: str) -> str:
    if not text.isascii() and UNDECODED.search(text):
        raise undecoded_text("A value")
    call = CURRENT_CALL.get(None)
    if call and call.described:
        lowered = text.lower()
        if "binary data (" in lowered and any(words in lowered for words in call.described):
            raise ToolError("A file's description would be sent in its place. Pass on the file.")
    return text


def escaped_url(template: str) -> str:
    """Check first, because nothing would recognise such text once it is percent-encoded."""
    return template and escape_for_url(text_to_send(template))


def escaped_cookies(template: str) -> str:
    return template and escape_for_cookies(text_to_send(template))


def undecoded_text(name: str) -> ToolError:
    return ToolError(
        f"{name} has characters that could not be decoded, so it cannot be used."
        " The request that read it needs `reply.charset`."
    )
