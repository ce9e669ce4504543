"""What is known during one call: the host's context, the secrets in use, the writes so far."""

import base64
import functools
import html
import logging
import re
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from .errors import ToolError

LOG = logging.getLogger("toolc")
DEFAULT_MAX_CHARS = 8000
MAX_WORK = 1_000_000
# A shorter secret also turns up by chance, so it is hidden only as a whole word.
_DISTINCT_SECRET = 8

_HOST_CONTEXT: ContextVar[Mapping[str, Any]] = ContextVar("toolc_context")


@contextmanager
def context(**values: Any) -> Iterator[None]:
    """Supply values that the model can neither see nor set, to the calls inside the block."""
    token = _HOST_CONTEXT.set({**host_context(), **values})
    try:
        yield
    finally:
        _HOST_CONTEXT.reset(token)


def host_context() -> Mapping[str, Any]:
    return _HOST_CONTEXT.get({})


@dataclass
class Call:
    max_chars: int = DEFAULT_MAX_CHARS
    context: dict[str, Any] = field(default_factory=dict)
    preview: str | None = None
    # Awaited once, with a description of the first write, before that write is made.
    gate: Callable[[str], Awaitable[None]] | None = None
    draft_id: str | None = None
    writes_begun: int = 0
    writes_done: int = 0
    writes_in_doubt: int = 0
    notes: list[str] = field(default_factory=list)
    secrets: set[str] = field(default_factory=set)
    secret_echoed: bool = False
    work: int = 0

    async def before_write(self, description: str) -> None:
        if self.gate is not None:
            await self.gate(description)
            self.gate = None

    def hide(self, secret: str) -> None:
        """Keep `secret` out of results and logs."""
        if secret:
            self.secrets.add(secret)

    def scrub(self, text: str) -> str:
        for secret in sorted(self.secrets, key=len, reverse=True):
            text = _spellings(secret).sub("[secret]", text)
        return text

    def scrubbed(self, value: Any) -> Any:
        """Copy data that is about to be cut for showing, since a cut could split a secret."""
        if not self.secret_echoed:
            return value
        if isinstance(value, dict):
            return {self.scrub(key): self.scrubbed(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.scrubbed(item) for item in value]
        return self.scrub(value) if isinstance(value, str) else value


@functools.lru_cache(maxsize=256)
def _spellings(secret: str) -> re.Pattern[str]:
    """Match a secret however a server escapes it: for a URL, for JSON, for HTML or in base64."""

    def spelt(char: str) -> str:
        if char.isascii() and char.isalnum():
            return char
        in_url = "".join(f"%(?:25)?{byte:02x}" for byte in char.encode(errors="replace"))
        in_html = f"&#0*{ord(char)};|&#x0*{ord(char):x};|{re.escape(html.escape(char))}"
        as_itself = "[ +]" if char == " " else rf"\\?{re.escape(char)}"
        return rf"(?i:{in_url}|\\u{ord(char):04x}|{in_html}|{as_itself})"

    pattern = "".join(map(spelt, secret))
    if len(secret) < _DISTINCT_SECRET:
        pattern = rf"(?<!\w){pattern}(?!\w)"
    encoded = base64.b64encode(secret.encode(errors="replace")).decode()
    return re.compile(f"{pattern}|{re.escape(encoded)}")


CURRENT_CALL: ContextVar[Call] = ContextVar("toolc_call")


def current_call() -> Call:
    call = CURRENT_CALL.get(None)
    if call is None:
        raise RuntimeError("A handler runs only through `TOOLS[name].call(...)`.")
    return call


def from_context(name: str) -> Any:
    return current_call().context.get(name)


def set_preview(text: str) -> None:
    current_call().preview = text


def charge(steps: int) -> None:
    """Count an expression's work, so that no argument or reply can make it take long."""
    call = current_call()
    call.work += steps
    if call.work > MAX_WORK:
        raise ToolError(f"There is too much data to work through (over {MAX_WORK:,} steps).")
