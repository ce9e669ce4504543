"""Read text files, and save edits with the same encoding and line endings."""

import codecs
import difflib
import json
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from toolc.diagnostics import Place, Problem, Span

MAX_FILE_BYTES = 64 * 2**20
# Whoever sets this learns which files a build depends on, missing ones included.
BEFORE_READING: ContextVar[Callable[[Path], object]] = ContextVar("before_reading")
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


@dataclass(frozen=True)
class TextFile:
    path: Path
    text: str
    encoding: str = "utf-8"
    newline: str = "\n"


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
    if encoding is None or data.startswith(_BYTE_ORDER_MARKS):
        encoding = json.detect_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        shown = _line_feeds(data.decode(encoding, "replace"))
        start = shown.index("\ufffd")
        name = encoding.upper().removesuffix("-SIG")
        raise UnknownEncoding(
            "encoding",
            f"This file is not valid {name} (byte 0x{error.object[error.start]:02X}).",
            Span(path, shown, start, start + 1),
            "It was probably saved in a legacy encoding. Save it as UTF-8.",
        ) from None
    return TextFile(path, _line_feeds(text), encoding, "\r\n" if "\r\n" in text else "\n")


def _line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def observing_reads(observe: Callable[[Path], object]) -> Iterator[None]:
    """Tell `observe` of each file that the block is about to read."""
    outer = BEFORE_READING.get(None)

    def tell_all(path: Path) -> None:
        observe(path)
        if outer:
            outer(path)

    token = BEFORE_READING.set(tell_all)
    try:
        yield
    finally:
        BEFORE_READING.reset(token)


LINE = re.compile(r"[^\r\n]*(?:\r?\n|\r)|[^\r\n]+")


def edited_bytes(file: TextFile, edited: str) -> bytes:
    """Keep the lines that stay as they were saved, since a file may mix its line endings."""
    text = file.path.read_bytes().decode(file.encoding)
    saved, new, lines = LINE.findall(text), LINE.findall(edited), list[str]()
    matcher = difflib.SequenceMatcher(None, LINE.findall(file.text), new)
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        added = (line.replace("\n", file.newline) for line in new[new_start:new_end])
        lines += saved[start:end] if kind == "equal" else added
    return "".join(lines).encode(file.encoding)


def replace_file(path: Path, data: bytes) -> None:
    """Swap the file whole, so that a full disk cannot leave half of it."""
    target = path.resolve()
    # A swap would get past a file's own permissions, so they are tried first.
    target.open("r+b").close()
    with tempfile.TemporaryDirectory(prefix=".toolc-", dir=target.parent) as folder:
        staged = Path(folder, "edited")
        staged.write_bytes(data)
        shutil.copymode(target, staged)
        staged.replace(target)
