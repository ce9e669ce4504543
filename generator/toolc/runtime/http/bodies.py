"""Request bodies. The same values always give the same bytes, which approval relies on."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from mimetypes import guess_extension
from typing import Any
from urllib.parse import quote, unquote

from ..errors import ArgumentError, ToolError
from ..escaping import Composed, escaped, file_from_text
from ..files import File, file_type, media_type_of
from ..functions.attachments import as_file
from ..functions.outgoing import text_to_send
from ..models import plain
from ..scalars import brief, dump_json
from ..string_types import structured
from .body_stream import Body, Pieces, body_digest, joined_body
from .parameters import Styled, encode_pairs, header_value, wire_text

# Characters beyond ASCII, as a form spells them in UTF-8.
_ESCAPED = re.compile("(%[89A-F][0-9A-F])+")


@dataclass(frozen=True, eq=False, repr=False)
class Part:
    """A part of a multipart body. With a file name, text is a file too."""

    content: Any
    filename: str | None = None
    content_type: str | None = None
    # True for an operation's file input. That name and type then give way to a file's own, and
    # text may be a `data:` URL, as the input's description says.
    is_default: bool = False
    # If it need not be a file: the texts that go as ordinary fields, as other values then do.
    plain_text: str | None = None


def unless_empty(fields: Mapping[str, Any]) -> Mapping[str, Any] | None:
    """Return the given fields of an optional body, or None so that no body is sent."""

    def is_given(value: Any) -> bool:
        if isinstance(value, Styled | Part):
            value = value.value if isinstance(value, Styled) else value.content
        return value is not None

    return {name: value for name, value in fields.items() if is_given(value)} or None


def file_bytes(content: Any) -> bytes | None:
    """Return the content of an operation's binary body."""
    return None if content is None else _file_of(plain(content), "", may_be_url=True).content


def _file_of(value: Any, media_type: str, may_be_url: bool) -> File:
    if isinstance(value, File):
        return value
    return file_from_text(wire_text(value), media_type, may_be_url)


def encode_body(
    kind: str, value: Any, content_type: str | None, header: str = ""
) -> tuple[Body, str]:
    """Return the bytes and their content type. `header` is the spec's own `Content-Type`."""
    if kind == "json":
        text = text_to_send(dump_json(plain(structured(value))))
        return _encoded(text, content_type), content_type or "application/json"
    if kind == "file":
        file = as_file(value, header)
        return joined_body([file.content]), _label(content_type or file_type(file))
    if kind == "content":
        label = header or content_type or ""
        if not isinstance(value, bytes):
            value = _encoded(escaped(wire_text(plain(value)), label), label)
        return joined_body([value]), content_type or "text/plain; charset=utf-8"
    fields = value if isinstance(value, Mapping) else plain(value)
    if not isinstance(fields, Mapping):
        raise ToolError(f"A {kind} body must be an object.")
    if kind == "form":
        text = "&".join(encode_pairs(fields))
        if content_type:
            text = _ESCAPED.sub(lambda run: quote(_encoded(unquote(run[0]), content_type)), text)
        return text.encode(), content_type or "application/x-www-form-urlencoded"
    parts = [part for name, given in fields.items() for part in _multipart_parts(name, given)]
    boundary = body_digest(Pieces([piece for part in parts for piece in part]))[:40]
    mark = f"--{boundary}".encode()
    pieces = [piece for head, data in parts for piece in (mark + b"\r\n" + head, data, b"\r\n")]
    content_type = f"{content_type or 'multipart/form-data'}; boundary={boundary}"
    return joined_body([*pieces, mark + b"--\r\n"]), content_type


def _multipart_parts(name: str, given: Any) -> Iterator[tuple[bytes, bytes]]:
    if isinstance(given, Styled):
        for pair in encode_pairs({name: given}):
            yield from _multipart_parts(*map(unquote, pair.split("=", 1)))
        return
    part = given if isinstance(given, Part) else Part(given)
    if part.content is None:
        return
    value, is_json = plain(part.content), "json" in (part.content_type or "")
    for item in value if isinstance(value, list) and not is_json else [value]:
        head, content_type = (
            f"Content-Disposition: form-data; name={_part_name(name)}",
            part.content_type,
        )
        filename = part.filename
        if part.plain_text and (
            re.match(part.plain_text, item) if isinstance(item, str) else not isinstance(item, File)
        ):
            yield from _multipart_parts(name, Part(item))
            continue
        if isinstance(item, File):
            filename = item.name if filename is None or part.is_default else filename
            data = item.content
            content_type = (
                (item.content_type if part.is_default else None) or content_type or file_type(item)
            )
        elif filename is not None:
            if isinstance(item, dict) and item is not value:
                raise ToolError(f"The part `{name}` is rows, not a file. See `reply.format: file`.")
            file = _file_of(item, media_type_of(str(filename), content_type), part.is_default)
            data, content_type = file.content, file.content_type or content_type or file_type(file)
        elif (is_json and not isinstance(item, Composed)) or isinstance(item, dict | list):
            content_type = content_type or "application/json"
            data = text_to_send(dump_json(item)).encode()
        else:
            data = _encoded(escaped(wire_text(item), content_type or ""), content_type)
        if part.is_default and "." not in str(filename) and "octet" not in str(content_type):
            # Servers choose how to read an upload by the ending of its name.
            filename = f"{filename}{guess_extension(str(content_type).partition(';')[0]) or ''}"
        if filename is not None:
            head += f"; filename={_part_name(wire_text(filename))}"
        if content_type:
            head += f"\r\nContent-Type: {_label(content_type)}"
        yield f"{head}\r\n\r\n".encode(), data


def _encoded(text: str, content_type: str | None) -> bytes:
    charset = re.search(r'(?i)charset="?([\w.:-]+)', content_type or "")
    try:
        return text.encode(charset[1] if charset else "utf-8")
    except UnicodeEncodeError as error:
        character = brief(text[error.start])
        raise ToolError(f"{character} cannot be sent as {content_type}.") from None
    except LookupError:
        raise ToolError(f"The charset of {content_type} is not known.") from None


def _label(content_type: str) -> str:
    return str(header_value("Content-Type", content_type))


def _part_name(name: str) -> str:
    escapes = {'"': "%22", "\r": "%0D", "\n": "%0A", "\\": "%5C"}
    return f'"{name.translate(str.maketrans(escapes))}"'


FieldRule = Callable[[str, Any], Any]


def shaped_fields(
    body: Any, rules: Mapping[str, FieldRule | None], others: FieldRule | None = None
) -> Any:
    """Give each field of a form, whose keys the model chose, its own type or style."""
    fields = plain(body)
    if not isinstance(fields, dict):
        return fields
    return {
        name: rule(name, value) if (rule := rules.get(name, others)) else value
        for name, value in fields.items()
    }


def has_any_field(body: Any, names: Collection[str]) -> bool:
    fields = plain(body)
    return isinstance(fields, dict) and any(fields.get(name) is not None for name in names)


def with_extra_fields(
    fields: Mapping[str, Any] | None, extra: Any, declared: Collection[str]
) -> Mapping[str, Any] | None:
    """A declared key has a check of its own, and may be fixed or hidden, so it is no extra one."""
    for name in extra or ():
        if name in declared:
            raise ArgumentError(f"{brief(name)} cannot be given as an extra field.")
    return {**(fields or {}), **extra} if extra else fields


def joined_within(items: Any, delimiters: Sequence[str]) -> Any:
    """Turn each list inside a list into text, with one delimiter for each level."""
    if not isinstance(items, list) or not delimiters:
        return items
    return [
        delimiters[0].join(map(wire_text, joined_within(item, delimiters[1:])))
        if isinstance(item, list)
        else item
        for item in items
    ]


def json_lines(items: Any, mark: str = "") -> str | None:
    return None if items is None else "".join(f"{mark}{dump_json(it)}\n" for it in plain(items))
