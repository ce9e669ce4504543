"""Files are stored, and compared, by their digests alone."""

import hashlib
from collections.abc import Iterator
from typing import Any

from .files import File
from .schemas import Schema, schema_types, subschemas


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
