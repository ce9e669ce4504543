"""Parse a response, and redact the call's secrets from it."""

import codecs
import io
import json
import re
import zlib
from collections.abc import Collection, Mapping
from contextlib import suppress
from email.message import Message
from email.utils import collapse_rfc2231_value
from functools import cached_property
from typing import Any
from urllib.parse import unquote

import httpx

from ..call import current_call
from ..errors import ToolError
from ..files import File
from ..functions.outgoing import UNDECODED
from ..layout import lay_out
from ..redaction import REDACTED
from ..scalars import load_json, shorten
from ..string_types import BodyText, Untyped, structured
from ..threads import LIGHT_DATA, computed
from .base64_fields import decoded_field
from .xml_data import declared_encoding, read_xml

_EXPLANATION_CHARS = 500
_GZIP_MARK = b"\x1f\x8b"
_NEXT_MEMBER = re.compile(rb"\0*+(?=\x1f(\x8b|\Z))")
_INFLATED_AT_ONCE = 4096
# Other words in `Content-Encoding`, such as `utf-8`, are a server's slips and change nothing.
_UNREAD_CODINGS = ("br", "zstd", "compress", "x-compress", "bzip2", "xz", "dcb", "dcz")
_ERROR_WRAPPERS = frozenset(("error", "message", "detail"))
_BINARY_TYPES = re.compile(r"(image|audio|video|font)/(?!svg)|application/(pdf|g?zip)")
_TEXT_TYPES = re.compile(r"^$|^text/|json|xml|yaml|script|urlencoded|charset=")


# `surrogateescape` does the same, but only for charsets that extend ASCII.
_MARK = "toolc-mark-undecoded"
codecs.register_error(_MARK, lambda error: ("\udcff", getattr(error, "end", 0)))


class MalformedReply(ToolError):
    """The body is not what its label or the spec says."""


class Reply:
    def __init__(self, response: httpx.Response, body: bytes, url: httpx.URL) -> None:
        self.status = response.status_code
        self.ok = 200 <= self.status < 300
        self.headers = response.headers
        self.body = body
        self.url = url
        response.default_encoding = declared_encoding(body) or json.detect_encoding(body)
        self._own_charset = response.encoding
        # How the spec says to read it.
        self.format: str | None = None
        self.charset: str | None = None
        self.lists: Collection[str] = ()
        self.base64_fields: Collection[str] = ()
        self.csv_settings: Mapping[str, Any] = {}

    def stored(self) -> list[Any]:
        """Return it as data for a draft's journal, without cookies or secrets."""
        redact = current_call().secrets.redact_text
        headers = [
            [name, redact(value)]
            for name, value in self.headers.items()
            if name not in ("set-cookie", "content-encoding")
        ]
        body = redact(self.body.decode(errors="surrogateescape")).encode(errors="surrogateescape")
        return [self.status, headers, File("", body), redact(str(self.url))]

    @classmethod
    def restored(cls, stored: list[Any]) -> "Reply":
        status, headers, body, url = stored
        current_call().secrets.has_redacted |= REDACTED.encode() in body.content
        pairs = [(name.encode(), value.encode()) for name, value in headers]
        return cls(httpx.Response(status, headers=pairs), body.content, httpx.URL(url))

    @cached_property
    def content_type(self) -> str:
        return str(self.headers.get("content-type", "")).lower()

    @cached_property
    def text(self) -> str | None:
        """The body as text, or None if it is binary."""
        text = self._raw_text
        return text and current_call().secrets.redact(text)

    @cached_property
    def data(self) -> Any:
        text, secrets = self._raw_text, current_call().secrets
        if text is None:
            return File(
                secrets.redact_text(self._file_name()),
                self.body,
                secrets.redact_text(self.content_type),
            )
        if not text.strip():
            return None
        data = None
        try:
            data = self._parsed(text, self.kind if self.kind != "text" else self._apparent_kind)
        except ValueError as error:
            if self.kind != "text" and self.ok:
                raise MalformedReply(
                    f"The reply is not valid {self.kind.upper()}: {error}. If it is meant to be"
                    " text, the spec needs `reply: {format: text}`."
                ) from None
        else:
            data = secrets.redact(data) if secrets.may_be_in(text) else data
            for path in self.base64_fields if self.ok else ():
                data = decoded_field(data, path)
            has_label = self.content_type and "octet-stream" not in self.content_type
            if self.kind != "text" or not (data is None or has_label):
                return data
        return BodyText.of(self.text or "", self.content_type, data)

    @property
    def status_line(self) -> str:
        return f"HTTP {self.status} {httpx.codes.get_reason_phrase(self.status)}".rstrip()

    def explanation(self) -> str:
        """The server's own account of an error, briefly."""
        with suppress(ToolError):
            if isinstance(data := structured(self.data), dict | list):
                if isinstance(data, dict):
                    data = {k: v for k, v in data.items() if v not in (None, "", [], {})}
                # `{"error": {"message": "..."}}` says no more than its one text.
                while isinstance(data, dict) and len(data) == 1 and {*data} <= _ERROR_WRAPPERS:
                    [data] = data.values()
                return lay_out(data, _EXPLANATION_CHARS) if data else ""
        return shorten(page_text((self.text or "")[:50_000]), _EXPLANATION_CHARS)

    @cached_property
    def kind(self) -> str:
        """What the body is, by the spec or by its label."""
        if self.format and self.format != "file":
            return self.format
        label = self.content_type.partition(";")[0].strip()
        if "csv" in label or "tab-separated" in label:
            return "csv"
        if label.endswith(("ndjson", "jsonl", "jsonlines")):
            return "ndjson"
        if label.endswith(("/json", "+json", "-json")) or "json-1" in label:
            return "json"
        return "xml" if label.endswith(("/xml", "+xml")) and "html" not in label else "text"

    @property
    def _apparent_kind(self) -> str:
        """What a body that is labelled as text may hold, for a spec that reads fields from it."""
        start = "" if self.format else (self._raw_text or "")[:200].lstrip()
        if start[:1] in ("{", "["):
            return "json"
        is_page = re.search("(?i)<(!doctype )?html", start)
        return "xml" if start.startswith("<?xml") and not is_page else "text"

    def _parsed(self, text: str, kind: str) -> Any:
        if kind == "xml":
            # XML names its own encoding, which holds unless the server's label names one too.
            is_labelled = (
                self.charset or "charset=" in self.content_type or declared_encoding(self.body)
            )
            return read_xml(text if is_labelled else self.body, self.lists)
        if kind == "ndjson":
            return [load_json(line) for line in text.split("\n") if line.strip()]
        if kind == "csv":
            return read_csv_reply(text, self.csv_settings)
        return load_json(text) if kind == "json" else None

    def _file_name(self) -> str:
        header = Message()
        header["content-disposition"] = self.headers.get("content-disposition", "")[:2000]
        # With both `filename` and `filename*`, the latter is the real name, and is listed last.
        name = dict(header.get_params([], "content-disposition")).get("filename", "")
        path = collapse_rfc2231_value(name).strip() or unquote(
            self.url.raw_path.decode().partition("?")[0]
        )
        return re.split(r"[/\\]", path)[-1]

    @cached_property
    def _raw_text(self) -> str | None:
        if (self.format == "file" and self.ok) or _BINARY_TYPES.match(self.content_type):
            return None
        # The start is enough to tell most files, which are then never decoded whole.
        start = self._decoded(self.body[:8192])
        if "\0" in start[:1024]:
            return None
        is_text = (
            self.format or self.charset or not self.ok or _TEXT_TYPES.search(self.content_type)
        )
        if not is_text and (start.startswith("%PDF-") or UNDECODED.search(start[:-3])):
            return None
        text = self._decoded(self.body)
        return text if is_text or not UNDECODED.search(text) else None

    def _decoded(self, body: bytes) -> str:
        return body.decode(self.charset or str(self._own_charset), _MARK).removeprefix("\ufeff")


async def read_reply(response: httpx.Response, url: httpx.URL, cap: int) -> Reply:
    # Unlike a bytearray, this hands its bytes over without a copy.
    received = io.BytesIO()
    try:
        assert isinstance(response.stream, httpx.AsyncByteStream)
        async for chunk in response.stream:
            received.write(chunk)
            _check_size(received.tell(), cap)
    finally:
        await response.aclose()
    body, call = received.getvalue(), current_call()
    call.is_heavy |= len(body) > LIGHT_DATA
    for coding in reversed(response.headers.get("content-encoding", "").lower().split(",")):
        if body and coding.strip() in ("gzip", "x-gzip", "deflate"):
            body = await computed(_inflate, body, cap)
            call.is_heavy |= len(body) > LIGHT_DATA
        elif body and coding.strip() in _UNREAD_CODINGS:
            raise ToolError(
                f"The reply (HTTP {response.status_code}) is compressed with {coding.strip()},"
                " which cannot be read. Only gzip and deflate can."
            )
    return Reply(response, body, url)


def _check_size(size: int, cap: int) -> None:
    if size > cap:
        raise ToolError(f"The reply is larger than {cap:,} bytes; ask for less.")


def _inflate(data: bytes, cap: int) -> bytes:
    # `deflate` is sent both with and without zlib's header.
    has_header = data.startswith(_GZIP_MARK) or (
        data[0] & 15 == 8 and int.from_bytes(data[:2]) % 31 == 0
    )
    inflated, at = io.BytesIO(), 0
    with suppress(zlib.error):
        while at < len(data):
            inflater = zlib.decompressobj(zlib.MAX_WBITS | 32 if has_header else -zlib.MAX_WBITS)
            while not inflater.eof and (piece := data[at : at + _INFLATED_AT_ONCE]):
                inflated.write(inflater.decompress(piece, cap + 1))
                _check_size(inflated.tell(), cap)
                at += len(piece) - len(inflater.unused_data)
            # A gzip reply may be several members, with zeros between them.
            if member := _NEXT_MEMBER.match(data, at):
                at = member.end()
            elif inflater.eof:
                return inflated.getvalue()
    raise ToolError("The reply is damaged or cut off.")


def page_text(page: str) -> str:
    # Most replies are JSON, so the other parsers load on first use.
    from ..functions.html_text import plain_text

    return plain_text(page)


def read_csv_reply(text: str, settings: Mapping[str, Any]) -> list[dict[str, Any]]:
    from ..csv_reader import CsvError, CsvSettings, parse_csv

    try:
        return parse_csv(text, CsvSettings(**settings), Untyped).rows()
    except CsvError as error:
        advice = f" The spec needs a setting such as `reply: {{{error.setting}}}`."
        message = f"The CSV reply cannot be read at line {error.line}. {error}"
        raise ToolError(message + advice if error.setting else message) from None
