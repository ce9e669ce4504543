"""Files that a spec names: for a request's body, and for the host."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..call import charge, current_call
from ..errors import ToolError
from ..escaping import file_from_text
from ..files import File, file_label, file_type, media_type_of
from ..scalars import brief
from ..string_types import Redacted, unredacted
from .display import show
from .outgoing import text_to_send
from .values import as_text, wrong_value

_SEARCHED_AT_ONCE, _LONGEST_SECRET = 262_144, 16_384


def file_or_text(value: Any, written: str) -> File | str:
    if value is None or isinstance(value, dict | list):
        hint = " For a reply as it came, its request needs `reply: {format: file}`."
        raise ToolError(f"{wrong_value(value, written, 'a file or text')}{hint if value else ''}")
    return value if isinstance(value, File) else text_to_send(as_text(unredacted(value), written))


def as_file(value: File | str, media_type: str) -> File:
    return value if isinstance(value, File) else file_from_text(value, media_type)


def attached_file(value: Any, written: str, name: str = "", content_type: str = "") -> File:
    """Make a file fit to leave the call."""
    charge(100 + (value.size // 1000 if isinstance(value, File) else 0))
    redact_text = current_call().secrets.redact_text
    value = file_or_text(str(value) if isinstance(value, Redacted) else value, written)
    file = as_file(value, media_type_of(name, content_type))
    if isinstance(value, str) and not file.content_type:
        file = replace(file, content=redact_text(file.content.decode(errors="replace")).encode())
    file = File(
        redact_text(name or file.name), file.content, redact_text(content_type or file.content_type)
    )
    label = file_type(file)
    if not (label.isascii() and label.isprintable() and "/" in label):
        if content_type:
            raise ToolError(f"{brief(label)} is no content type, such as image/png.")
        label = "application/octet-stream"
    if isinstance(value, str) and not file.content_type:
        label = "text/plain" if label == "application/octet-stream" else label
    return without_secrets(replace(file, content_type=label))


def without_secrets(file: File) -> File:
    """Refuse a file that repeats a credential, as redacting that would damage the file."""
    secrets = current_call().secrets
    for at in range(0, file.size, _SEARCHED_AT_ONCE):
        part = file.content[at : at + _SEARCHED_AT_ONCE + _LONGEST_SECRET]
        # The first look is for letters and digits alone, which Latin-1 gives much faster.
        text = part.decode(errors="replace") if secrets.may_be_in(part.decode("latin-1")) else ""
        if secrets.redact(text) != text:
            raise ToolError(f"The file {file.name} holds a credential, so it is not passed on.")
    return file


def show_files(files: Iterable[File]) -> str:
    """Word a result that has nothing but files."""
    return "\n".join(f"File: {file_label(file)}" for file in files) or "No files."


def show_content(file: File | None) -> str:
    """Print a file that is text, for a model to read and search. Any other is only described."""
    with suppress(UnicodeError):
        if file and b"\0" not in file.content:
            return file.content.decode()
    return show(file)
