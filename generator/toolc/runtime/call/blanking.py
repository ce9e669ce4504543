"""Keeps the secrets that a call uses out of all that it reads and says."""

import base64
import functools
import html
import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import unquote

from ..data.marked import Blanked, XmlText

BLANK = "[secret]"
# A shorter secret also turns up by chance, so it is hidden only as a whole word in a result.
_DISTINCT_SECRET = 8
_PART = 100_000


class Blanker:
    def __init__(self) -> None:
        self._secrets: list[str] = []
        # Whether a secret has been taken out of something that the call read.
        self.has_blanked = False

    def __bool__(self) -> bool:
        return bool(self._secrets)

    def hide(self, secret: str) -> None:
        if secret and secret not in self._secrets:
            self._secrets = sorted([*self._secrets, secret], key=len, reverse=True)

    def adopt(self, other: "Blanker") -> None:
        self.has_blanked |= other.has_blanked
        for secret in other._secrets:
            self.hide(secret)

    def scrub(self, text: str, shortest: int = 0) -> str:
        for secret in self._suspects(text, shortest):
            text = BLANK.join(_between(secret, text))
        return text

    def may_be_in(self, text: str) -> bool:
        return bool(self._suspects(text, _DISTINCT_SECRET))

    def blanked(self, value: Any) -> Any:
        """Copy data that comes in, before any expression can cut or change a secret in it."""
        if not self._secrets:
            return value
        if isinstance(value, dict):
            return type(value)((self.blanked(k), self.blanked(v)) for k, v in value.items())
        if isinstance(value, list):
            return [self.blanked(item) for item in value]
        text = self.scrub(written := str(value), _DISTINCT_SECRET)
        self.has_blanked |= text != written
        if isinstance(value, XmlText):
            return value.changed(text, self.blanked(value.attributes))
        return value if text == written else Blanked(text, value)

    def _suspects(self, text: str, shortest: int) -> list[str]:
        """Search quickly for what no spelling changes, since a pattern is slow on a long text."""
        if not self._secrets:
            return []
        secrets = [secret for secret in self._secrets if len(secret) >= shortest]
        lowered = text.lower() if secrets else ""
        return [secret for secret in secrets if any(mark in lowered for mark in _marks(secret))]


def without_address(message: str, address: str, harmless: Iterable[str] = ()) -> str:
    """In a malformed address any word may be part of the password."""
    words = {*re.findall(r"\w+", f"{address} {unquote(address)}")} - {*harmless}
    return " ".join("…" if words & {*re.findall(r"\w+", w)} else w for w in message.split())


def _between(secret: str, text: str) -> Iterator[str]:
    """Split at a secret, a part at a time, as no other thread runs during a search."""
    done, pattern = 0, _spellings(secret)
    for start in range(0, len(text), _PART):
        for found in pattern.finditer(text, max(start, done), start + _PART + 30 * len(secret)):
            yield text[done : found.start()]
            done = found.end()
    yield text[done:]


def _in_base64(secret: str) -> str:
    return base64.b64encode(secret.encode(errors="replace")).decode()


@functools.lru_cache(maxsize=256)
def _marks(secret: str) -> tuple[str, str]:
    return max(re.findall("[A-Za-z0-9]*", secret), key=len).lower(), _in_base64(secret).lower()


@functools.lru_cache(maxsize=256)
def _spellings(secret: str) -> re.Pattern[str]:
    """Match a secret however a server escapes it: for a URL, for JSON, for HTML or in base64."""

    def spelt(char: str) -> str:
        if char.isascii() and char.isalnum():
            return char
        in_url = "".join(f"%(?:25)?{byte:02x}" for byte in char.encode(errors="replace"))
        in_html = f"&#0*{ord(char)};|&#x0*{ord(char):x};|{re.escape(html.escape(char))}"
        as_itself = "[ +]" if char == " " else rf"\\?{re.escape(char)}"
        return rf"(?:{in_url}|\\u{ord(char):04x}|{in_html}|{as_itself})"

    pattern = "".join(map(spelt, secret))
    if len(secret) < _DISTINCT_SECRET:
        pattern = rf"(?<!\w){pattern}(?!\w)"
    return re.compile(f"(?i:{pattern})|{re.escape(_in_base64(secret))}")
