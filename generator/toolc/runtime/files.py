"""Files: the value type, its labels and digests, and data URLs."""

import base64
import hashlib
import mimetypes
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote_to_bytes

from .errors import ToolError
from .schemas import Schema, schema_types, subschemas

# Windows cannot create a file with one of these names, whatever its extension.
WINDOWS_DEVICES = frozenset(
    ["aux", "con", "nul", "prn", *(f"{port}{n}" for port in ("com", "lpt") for n in range(10))]
)


@dataclass(frozen=True)
class File:
    name: str
    content: bytes
    content_type: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.content, bytes):
            raise TypeError(f"A file's content is bytes, not {type(self.content).__name__}.")
        # Hosts and servers save a file under its name, so that can never be a path.
        visible = "".join(filter(str.isprintable, self.name))
        name = re.sub(r'[/\\:*?"<>|]', "_", visible)[-200:].strip(". ")
        object.__setattr__(self, "name", name or "file")

    def __repr__(self) -> str:
        # The bytes stay out of logs, and their hash tells files apart for `unique`.
        return f"<File {self.name!r}, {self.size:,} bytes, {hash(self):x}>"

    def __str__(self) -> str:
        return f"Binary data ({self.content_type or 'no type'}, {self.size:,} bytes)."

    @property
    def size(self) -> int:
        return len(self.content)

    def fields(self) -> dict[str, str | int]:
        """Return all of it that an expression or `Result.data` may hold."""
        return {"name": self.name, "content_type": self.content_type, "size": self.size}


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


def file_digest(file: File) -> dict[str, Any]:
    return {**file.fields(), "sha256": hashlib.sha256(file.content).hexdigest()}


def takes_files(schema: Schema) -> bool:
    return any("file" in schema_types(part) for part in subschemas(schema))


def digests_in(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict) and value.keys() == {"name", "content_type", "size", "sha256"}:
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from digests_in(item)
