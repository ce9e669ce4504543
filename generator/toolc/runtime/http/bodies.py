"""Request bodies. The same values always give the same bytes, which approval relies on."""

import base64
import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, unquote_to_bytes

from ..data.arguments import plain
from ..data.errors import ToolError
from ..data.exact import dump_json
from .styles import Styled, encode_pairs, header_value, wire_text


@dataclass(frozen=True)
class Part:
    """A part of a multipart body. With a file name it is a file, given as text or a `data:` URL."""

    content: Any
    filename: str | None = None
    content_type: str | None = None


def unless_empty(fields: Mapping[str, Any]) -> Mapping[str, Any] | None:
    """Return the given fields of an optional body, or None so that no body is sent."""

    def is_given(value: Any) -> bool:
        if isinstance(value, Styled | Part):
            value = value.value if isinstance(value, Styled) else value.content
        return value is not None

    return {name: value for name, value in fields.items() if is_given(value)} or None


def json_lines(items: Any) -> str | None:
    return None if items is None else "".join(f"{dump_json(item)}\n" for item in plain(items))


def file_bytes(content: Any) -> bytes | None:
    if content is None:
        return None
    text = wire_text(plain(content))
    head, comma, data = text.partition(",")
    if not (head.startswith("data:") and comma and len(head) < 200 and " " not in head):
        return text.encode()
    if not head.endswith(";base64"):
        return unquote_to_bytes(data)
    try:
        return base64.b64decode("".join(data.split()), validate=True)
    except ValueError:
        raise ToolError("The file's `data:` URL does not hold valid base64.") from None


def encode_body(kind: str, value: Any, content_type: str | None) -> tuple[bytes, str]:
    """Return the bytes and their content type."""
    if kind == "json":
        return dump_json(plain(value)).encode(), content_type or "application/json"
    if kind == "content":
        data = value if isinstance(value, bytes) else wire_text(plain(value)).encode()
        return data, content_type or "text/plain; charset=utf-8"
    fields = value if isinstance(value, Mapping) else plain(value)
    if not isinstance(fields, Mapping):
        raise ToolError(f"A {kind} body must be an object.")
    if kind == "form":
        return "&".join(encode_pairs(fields)).encode(), "application/x-www-form-urlencoded"
    parts = [part for name, given in fields.items() for part in _multipart_parts(name, given)]
    boundary = hashlib.sha256(b"".join(parts)).hexdigest()[:40]
    body = b"".join(b"--%b\r\n%b\r\n" % (boundary.encode(), part) for part in parts)
    content_type = f"{content_type or 'multipart/form-data'}; boundary={boundary}"
    return body + f"--{boundary}--\r\n".encode(), content_type


def _multipart_parts(name: str, given: Any) -> Iterator[bytes]:
    if isinstance(given, Styled):
        for pair in encode_pairs({name: given}):
            yield from _multipart_parts(*map(unquote, pair.split("=", 1)))
        return
    part = given if isinstance(given, Part) else Part(given)
    if part.content is None:
        return
    value, is_json = plain(part.content), "json" in (part.content_type or "")
    for item in value if isinstance(value, list) and not is_json else [value]:
        head = f"Content-Disposition: form-data; name={_part_name(name)}"
        content_type, data = part.content_type, wire_text(item).encode()
        if part.filename is not None:
            head += f"; filename={_part_name(str(part.filename))}"
            data = file_bytes(item) or b""
            if isinstance(item, str) and data != item.encode():
                content_type = item[5:].split(",")[0].removesuffix(";base64") or content_type
            content_type = content_type or "application/octet-stream"
        elif is_json or isinstance(item, dict | list):
            content_type, data = content_type or "application/json", dump_json(item).encode()
        if content_type:
            head += f"\r\nContent-Type: {header_value('Content-Type', content_type)}"
        yield f"{head}\r\n\r\n".encode() + data


def _part_name(name: str) -> str:
    escapes = {'"': "%22", "\r": "%0D", "\n": "%0A", "\\": "%5C"}
    return f'"{name.translate(str.maketrans(escapes))}"'
