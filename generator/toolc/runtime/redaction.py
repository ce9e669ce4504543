"""Redaction of a call's secrets from everything that it reads and returns."""

import base64
import functools
import html
import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import unquote

from .string_types import Redacted, XmlText

REDACTED = "[secret]"
_PART = 100_000
# Default passwords, and what services ask for in place of one. They are ordinary data too.
_WELL_KNOWN = frozenset(
    """admin administrator anonymous api api_key api_token apikey changeme default demo dev elastic
    example grafana guest key local minioadmin mongo mysql neo4j none null oracle pass password
    postgres postgresql public rabbitmq redis root secret sqlite system test token true false unused
    user x-oauth-basic""".split()
)
_LABEL = r"(?:pass(?:word|wd|code|phrase)?|pwd|secret|token|key|pin|credentials?|authorization)"
# What comes before a value that is said to be a credential: `password: `, `key=` or `://user:`.
_LABELLED = rf"(?i:{_LABEL}(?:\W{{1,5}}is)?\W{{1,5}}|bearer |://[^\s/:@]*:)"
_CREDENTIAL_KEY = re.compile(rf"(?i){_LABEL}$")


@functools.lru_cache(maxsize=256)
def is_weak(secret: str) -> bool:
    """Tell whether a secret could turn up in data by chance, as a word or a small number can."""
    if len(secret) <= 4 or secret.lower() in _WELL_KNOWN:
        return True
    if secret.isdigit():
        return len(secret) < 8
    is_word = re.fullmatch("[A-Z]?[a-z]{4,11}|[A-Z]{5,12}", secret)
    return bool(is_word) and not re.search("(?i)[^aeiouy]{4}|q[^u]", secret)


class Redactor:
    """A secret is redacted wherever it appears. A weak one is redacted only where it must be meant:
    after a label such as `password`, as a whole value, or in a server's refusal.
    """

    def __init__(self) -> None:
        self._secrets: list[str] = []
        # Whether a secret has been taken out of something that the call read.
        self.has_redacted = False

    def __bool__(self) -> bool:
        return bool(self._secrets)

    def add(self, secret: str) -> None:
        if secret and secret not in self._secrets:
            self._secrets = sorted([*self._secrets, secret], key=len, reverse=True)

    def add_login(self, user: str, password: str) -> None:
        """Some services take their key as the user's name, with a filler for the password."""
        self.add(password)
        is_name = re.fullmatch(r"[A-Za-z]+([._-][A-Za-z]+)*\d{0,2}", user)
        is_filler = len(password) <= 1 or password.lower() in _WELL_KNOWN
        is_key = len(user) >= 20 or len(password) <= 1 or (is_filler and not is_name)
        if is_key and "@" not in user:
            self.add(user)

    def adopt(self, other: "Redactor") -> None:
        self.has_redacted |= other.has_redacted
        for secret in other._secrets:
            self.add(secret)

    def redact_text(self, text: str, strict: bool = False) -> str:
        """With `strict`, a weak secret is redacted wherever it stands as a whole word."""
        for secret in self._suspects(text):
            is_common = len(secret) <= 2 or secret.lower() in _WELL_KNOWN
            pieces = list(_between(_pattern(secret, strict and not is_common), secret, text))
            text = REDACTED.join(pieces) if pieces[1:] else text
        return text

    def may_be_in(self, text: str) -> bool:
        return bool(self._suspects(text))

    def is_secret(self, value: str, name: str = "") -> bool:
        """Tell whether a whole value is a secret. `name` is that of its field or parameter."""
        if value not in self._secrets:
            return False
        is_common = len(value) <= (5 if value.isdigit() else 3) or value.lower() in _WELL_KNOWN
        return not is_common or bool(_CREDENTIAL_KEY.search(name))

    def redact(self, value: Any, name: str = "") -> Any:
        """Copy data that comes in, before any expression can cut or change a secret in it."""
        if not self._secrets:
            return value
        if isinstance(value, dict):
            entries = ((self._key(key), self.redact(it, key)) for key, it in value.items())
            return type(value)(entries)
        if isinstance(value, list):
            return [self.redact(item, name) for item in value]
        written = str(value)
        text = REDACTED if self.is_secret(written, name) else self.redact_text(written)
        self.has_redacted |= text != written
        if isinstance(value, XmlText):
            return value.changed(text, self.redact(value.attributes))
        return value if text == written else Redacted(text, value)

    def _key(self, key: str) -> str:
        text = self.redact_text(key)
        self.has_redacted |= text != key
        return key if text == key else Redacted(text, key)

    def _suspects(self, text: str) -> list[str]:
        """Search quickly for what no spelling changes, since a pattern is slow on a long text."""
        lowered = text.lower() if self._secrets else ""
        return [it for it in self._secrets if any(mark in lowered for mark in _marks(it))]


def without_address(message: str, address: str, harmless: Iterable[str] = ()) -> str:
    """In a malformed address any word may be part of the password."""
    words = {*re.findall(r"\w+", f"{address} {unquote(address)}")} - {*harmless}
    return " ".join("…" if words & {*re.findall(r"\w+", w)} else w for w in message.split())


def without_arguments(trace: str, arguments: Any) -> str:
    """Redact a call's arguments from the messages in a traceback. Its frames hold only code."""
    waiting, texts = [arguments], set[str]()
    for value in waiting:
        if isinstance(value, dict | list):
            waiting += value.values() if isinstance(value, dict) else value
        elif value is not None and not isinstance(value, bool):
            texts.update((repr(str(value))[1:-1], *map(str.strip, str(value).splitlines())))
    quoted = sorted((text for text in texts if text and text in trace), key=len, reverse=True)
    if not quoted:
        return trace
    frame = r'^  File ".*\n(?:    .*\n)*'
    pattern = rf"({frame})|(?<!\w)(?:{'|'.join(map(re.escape, quoted))})(?!\w)"
    return re.sub(pattern, lambda found: found[1] or "[argument]", trace, flags=re.MULTILINE)


def _between(pattern: re.Pattern[str], secret: str, text: str) -> Iterator[str]:
    """Split at a secret, a part at a time, as no other thread runs during a search."""
    done = 0
    for start in range(0, len(text), _PART):
        for found in pattern.finditer(text, max(start, done), start + _PART + 30 * len(secret)):
            yield text[done : found.start("secret")]
            done = found.end()
    yield text[done:]


def _in_base64(secret: str) -> str:
    return base64.b64encode(secret.encode(errors="replace")).decode()


@functools.lru_cache(maxsize=256)
def _marks(secret: str) -> tuple[str, str]:
    return max(re.findall("[A-Za-z0-9]*", secret), key=len).lower(), _in_base64(secret).lower()


@functools.lru_cache(maxsize=256)
def _pattern(secret: str, is_anywhere: bool) -> re.Pattern[str]:
    """Match a secret however a server escapes it: for a URL, for JSON, for HTML or in base64."""

    def spelt(char: str) -> str:
        if char.isascii() and char.isalnum():
            return char
        in_url = "".join(f"%(?:25)?{byte:02x}" for byte in char.encode(errors="replace"))
        in_html = f"&#0*{ord(char)};|&#x0*{ord(char):x};|{re.escape(html.escape(char))}"
        as_itself = "[ +]" if char == " " else rf"\\?{re.escape(char)}"
        return rf"(?i:{in_url}|\\u{ord(char):04x}|{in_html}|{as_itself})"

    spellings, encoded = "".join(map(spelt, secret)), re.escape(_in_base64(secret))
    if not is_weak(secret):
        return re.compile(f"(?P<secret>(?i:{spellings})|{encoded})")
    before = "" if is_anywhere else _LABELLED
    return re.compile(rf"{before}(?<![^\W_])(?P<secret>{spellings})(?![^\W_])")
