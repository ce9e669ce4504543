"""Bytes to text, and back in the way that the file was saved."""

import json
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from toolc.core.diagnostics import Place, Problem, Span

MAX_FILE_BYTES = 64 * 2**20
# Whoever sets this learns which files a build depends on, missing ones included.
BEFORE_READING: ContextVar[Callable[[Path], object]] = ContextVar("before_reading")

# To write a file back, its byte order has to be named.
_MARKED = {
    "\ufeff".encode(name): name
    for name in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
}


@dataclass(frozen=True)
class TextFile:
    path: Path
    text: str
    encoding: str = "utf-8"
    mark: bytes = b""
    newline: str = "\n"

    def encode(self, text: str) -> bytes:
        """Encode an edited `text` the way that this file was saved."""
        return self.mark + text.replace("\n", self.newline).encode(self.encoding)


class UnknownEncoding(Problem):
    """The file is not UTF-8 and does not say what it is."""


def read_text(path: Path, named_at: Place | None = None, encoding: str | None = None) -> TextFile:
    """Read a file. If it cannot be opened, the error points at `named_at`."""
    if observe := BEFORE_READING.get(None):
        observe(path)
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        raise Problem(
            "unreadable-file",
            f"Cannot read `{path}`: {getattr(error, 'strerror', None) or error}.",
            named_at or Span(path),
            "A path is relative to the file that names it." if named_at else "",
        ) from None
    if len(data) > MAX_FILE_BYTES:
        message = f"`{path.name}` is larger than {MAX_FILE_BYTES >> 20} MB."
        raise Problem("too-large", message, named_at or Span(path), "Split it into several files.")
    return decode(path, data, encoding)


def decode(path: Path, data: bytes, encoding: str | None = None) -> TextFile:
    """Decode by the rule that JSON and YAML share. A byte-order mark overrules `encoding`."""
    declared = json.detect_encoding(data)
    mark = data[: len("".encode(declared))]
    encoding = _MARKED.get(mark) or encoding or declared
    data = data[len(mark) :]
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        start = len(_line_feeds(data[: error.start].decode(encoding, "replace")))
        raise UnknownEncoding(
            "encoding",
            f"This file is not valid {encoding.upper()} (byte 0x{data[error.start]:02X}).",
            Span(path, _line_feeds(data.decode(encoding, "replace")), start, start + 1),
            "It was probably saved in a legacy encoding. Save it as UTF-8.",
        ) from None
    newline = "\r\n" if "\r\n" in text else "\n" if "\n" in text or "\r" not in text else "\r"
    # DOS tools end a file with Ctrl-Z, and a file saved twice can begin with two marks.
    return TextFile(
        path, _line_feeds(text).lstrip("\ufeff").rstrip("\x1a"), encoding, mark, newline
    )


def _line_feeds(text: str) -> str:
    if "\r" not in text:
        return text
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
