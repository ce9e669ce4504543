"""What stands for a file where its bytes may not go, and files that come as text."""

import base64
import mimetypes
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote_to_bytes

from .errors import ToolError
from .escaping import Composed, Verbatim, escaped
from .files import File

_DATA_URL = re.compile(r"data:([\w.+-]+/[\w.+-]+(?:;[\w-]+=[^;,]{1,99})*|(?=;))(;base64)?,")


def media_type_of(name: str, content_type: str | None) -> str:
    return file_type(File(name, b"", content_type or ""))


def file_type(file: File) -> str:
    guessed, packing = (None, None) if file.content_type else mimetypes.guess_type(file.name)
    return file.content_type or (None if packing else guessed) or "application/octet-stream"


def file_label(file: File) -> str:
    return f"{file.name} ({file_type(file)}, {file.size:,} bytes)"


def map_files(value: Any, change: Callable[[File], Any]) -> Any:
    if isinstance(value, dict):
        return {key: map_files(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_files(item, change) for item in value]
    return change(value) if isinstance(value, File) else value


def file_from_data_url(text: str) -> File | None:
    if not (head := _DATA_URL.match(text)):
        return None
    data = text[head.end() :]
    if not head[2]:
        return File("", unquote_to_bytes(data), head[1])
    try:
        return File("", base64.b64decode("".join(data.split()), validate=True), head[1])
    except ValueError:
        raise ToolError("The file's `data:` URL does not hold valid base64.") from None


def file_from_text(text: str, media_type: str = "", may_be_url: bool = False) -> File:
    """Make a file of text. It is a `data:` URL only if the spec or a schema says that it may be."""
    written = text.parts[0] if isinstance(text, Composed) and text.parts else ""
    is_written_as_url = isinstance(written, Verbatim) and written.startswith("data:")
    if (may_be_url or is_written_as_url) and (file := file_from_data_url(text)):
        return file
    return File("", escaped(text, media_type, is_file=True).encode())
