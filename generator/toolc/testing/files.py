"""Files in a spec's tests: those that a test gives, those that it expects, and recorded ones."""

import base64
import codecs
import hashlib
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from email.parser import BytesParser
from email.policy import HTTP
from typing import Any

import httpx

from toolc.loader import Node
from toolc.runtime.files import File
from toolc.runtime.scalars import dump_json, scalar_text, shorten

_MOST_RECORDED_BYTES = 20_000
_MOST_SCRIPTED_BYTES = 100_000_000
_CONTENTS = ("text", "base64", "size")
_XML_ENCODING = re.compile(r"""<\?xml [^>]*\bencoding *= *["']([\w.-]+)""")


def scripted_bytes(written: Mapping[str, Any], charset: str = "utf-8") -> bytes:
    """Raises ValueError, with a message."""
    if len(written.keys() & {*_CONTENTS}) > 1:
        raise ValueError("a body is given in more than one way")
    if "size" in written:
        if type(size := written["size"]) is not int or not 0 <= size <= _MOST_SCRIPTED_BYTES:
            raise ValueError(f"`size` must be a whole number, at most {_MOST_SCRIPTED_BYTES:,}")
        return bytes(size)
    if "base64" not in written:
        return scalar_text(written.get("text", "")).encode(charset, "replace")
    try:
        return base64.b64decode("".join(str(written["base64"]).split()), validate=True)
    except ValueError:
        raise ValueError("this is not valid base64") from None


def scripted_json(value: Any, charset: str) -> bytes:
    """What the charset cannot hold is written as JSON's escapes."""

    def spelt(found: re.Match[str]) -> str:
        is_held = found[0].encode(charset, "ignore").decode(charset, "ignore") == found[0]
        return found[0] if is_held else json.dumps(found[0])[1:-1]

    return re.sub(r"[^\0-\x7f]", spelt, dump_json(value)).encode(charset)


def declared_charset(text: str) -> str | None:
    """Return the encoding that an XML document names, if Python has it."""
    with suppress(LookupError):
        return (found := _XML_ENCODING.match(text)) and codecs.lookup(found[1]).name
    return None


def with_files(value: Any, file_class: Any) -> Any:
    """Make each `{$file: name, ...}` a file of the package that is tested."""
    if isinstance(value, list):
        return [with_files(item, file_class) for item in value]
    if not isinstance(value, dict):
        return value
    if "$file" not in value:
        return {key: with_files(item, file_class) for key, item in value.items()}
    if unknown := sorted(value.keys() - {"$file", "content_type", *_CONTENTS}):
        raise ValueError(f"a `$file` has no `{unknown[0]}`")
    return file_class(
        str(value["$file"]), scripted_bytes(value), str(value.get("content_type", ""))
    )


def unreadable_files(test: Node) -> Iterator[tuple[Node, str, str]]:
    for node in (*test["replies"], test["args"], test["context"], test["steps"]):
        try:
            if node.path[-2] == "replies":
                scripted_bytes(node.value)
            else:
                with_files(node.value, File)
        except ValueError as error:
            yield node, f"{error}.", "A file's bytes are one of `text`, `base64` and `size`."


def compared_files(wanted: Node, files: Sequence[Any]) -> tuple[str, str]:
    """Return what is expected and what came, as texts that are equal if the two are."""
    expected = [_expected(node.value) for node in wanted]
    asked = [*expected, *[{"name": ""}] * len(files)]
    found = [
        _facts(f.name, f.content_type, f.content, keys)
        for f, keys in zip(files, asked, strict=False)
    ]
    return "\n".join(map(_line, expected)), "\n".join(map(_line, found))


def compared_upload(key: str, wanted: Node, request: httpx.Request) -> tuple[str, str]:
    """Compare a request's `file` or `multipart`."""
    label = request.headers.get("content-type", "")
    if key == "file":
        expected = _expected(wanted.value)
        return _line(expected), _line(_facts(None, label, request.content, expected))
    parts = {
        name: [_expected(each.value) for each in list(node) or [node]]
        for name, node in wanted.items()
    }
    lines = [f"{name}: {_line(each)}" for name in sorted(parts) for each in parts[name]]
    message = BytesParser(policy=HTTP).parsebytes(
        f"Content-Type: {label}\r\n\r\n".encode() + request.content
    )
    sent: list[tuple[str, str]] = []
    for part in message.iter_parts():
        name = str(part.get_param("name", header="content-disposition"))
        keys = parts[name].pop(0) if parts.get(name) else {"size": 0}
        content: Any = part.get_payload(decode=True) or b""
        sent.append(
            (name, _line(_facts(part.get_filename(), part.get_content_type(), content, keys)))
        )
    sent.sort(key=lambda pair: pair[0])
    return "\n".join(lines), "\n".join(f"{name}: {line}" for name, line in sent)


def _expected(value: Any) -> dict[str, Any]:
    facts = dict(value) if isinstance(value, dict) else {"text": scalar_text(value)}
    return facts | ({"base64": "".join(facts["base64"].split())} if "base64" in facts else {})


def _facts(name: str | None, label: str, content: bytes, keys: Mapping[str, Any]) -> dict[str, Any]:
    facts = {
        "name": name,
        "content_type": label if ";" in keys.get("content_type", "") else label.partition(";")[0],
        "size": len(content),
        "sha256": hashlib.sha256(content).hexdigest(),
        "text": content.decode(errors="replace") if "text" in keys else "",
        "base64": base64.b64encode(content).decode() if "base64" in keys else "",
    }
    return {key: facts[key] for key in keys}


def _line(facts: Mapping[str, Any]) -> str:
    def shown(text: str) -> str:
        # Long contents are cut, and still differ wherever the whole of them does.
        digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
        return text if len(text) <= 300 else f"{shorten(text, 300)} (#{digest})"

    return ", ".join(f"{key} {shown(dump_json(value))}" for key, value in facts.items())


def recorded_bytes(content: bytes, redact_text: Callable[[str], str] = str) -> dict[str, Any]:
    """Write bytes for a test. Zeros stand in for many of them, and for any that hold a secret."""
    if len(content) <= _MOST_RECORDED_BYTES:
        text = content.decode(errors="replace")
        if redact_text(text) == text:
            return {"base64": base64.b64encode(content).decode()}
    return {"size": len(content)}


def recorded_file(value: Any) -> Any:
    """Write a context value, which may be a file or a list of them."""
    if isinstance(value, list):
        return [recorded_file(item) for item in value]
    if isinstance(value, str):
        return value
    return {
        "$file": value.name,
        "content_type": value.content_type,
        **recorded_bytes(value.content),
    }
