"""What stands for a file where its bytes may not go, and files that come as text."""

import base64
import mimetypes
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote_to_bytes

from .errors import ToolError
from .files import File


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


def file_from_text(text: str) -> File:
    """Take text for the file that it spells out, or that it holds as a `data:` URL."""
    head, comma, data = text.partition(",")
    if not (head.startswith("data:") and comma and len(head) < 200 and " " not in head):
        return File("", text.encode())
    if not head.endswith(";base64"):
        return File("", unquote_to_bytes(data), head[5:])
    try:
        return File("", base64.b64decode("".join(data.split()), validate=True), head[5:-7])
    except ValueError:
        raise ToolError("The file's `data:` URL does not hold valid base64.") from None
