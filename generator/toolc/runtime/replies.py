"""What a server answered, read as it is rather than as it is labelled."""

import codecs
import io
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any

import httpx

from .calls import current_call
from .errors import ToolError
from .exact import load_json, read_number, shorten
from .functions import strip_tags
from .layout import lay_out
from .texts import show_data
from .xml_data import read_xml

_EXPLANATION_CHARS = 500
_ERROR_WRAPPERS = frozenset(("error", "message", "detail"))
_REPLY_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_BINARY_TYPES = re.compile(r"(image|audio|video|font)/(?!svg)|application/(pdf|g?zip)")


class Reply:
    def __init__(self, response: httpx.Response, body: bytes, url: httpx.URL) -> None:
        self.status = response.status_code
        self.ok = 200 <= self.status < 300
        self.headers = response.headers
        self.body = body
        self.url = url
        # How the spec says to read it.
        self.format: str | None = None
        self.lists: Collection[str] = ()

    @cached_property
    def content_type(self) -> str:
        return str(self.headers.get("content-type", "")).lower()

    @cached_property
    def text(self) -> str | None:
        """The body as text, or None if it is binary."""
        text, call = self._decode(), current_call()
        if text and call.secrets and call.scrub(text) != text:
            call.secret_echoed = True
        return text

    @cached_property
    def data(self) -> Any:
        if self.text is None:
            return f"Binary data ({self.content_type or 'no type'}, {len(self.body):,} bytes)."
        if not self.text.strip():
            return None
        kind = self.kind
        try:
            if kind == "json":
                return load_json(self.text)
            if kind == "xml":
                return read_xml(self.text, self.lists)
            if kind == "csv":
                return _read_csv(self.text)
        except ValueError as error:
            if self.format and self.ok:
                raise ToolError(f"The reply is not valid {kind.upper()}: {error}.") from None
        return self.text

    @property
    def status_line(self) -> str:
        return f"HTTP {self.status} {httpx.codes.get_reason_phrase(self.status)}".rstrip()

    def explanation(self) -> str:
        """The server's own account of an error, briefly."""
        scrubbed = current_call().scrubbed
        with suppress(ToolError):
            if isinstance(data := scrubbed(self.data), dict | list):
                # `{"error": {"message": "..."}}` says no more than its one text.
                while isinstance(data, dict) and len(data) == 1 and {*data} <= _ERROR_WRAPPERS:
                    [data] = data.values()
                return lay_out(data, _EXPLANATION_CHARS) if data else ""
        return shorten(_page_text(scrubbed(self.text or "")[:50_000]), _EXPLANATION_CHARS)

    @cached_property
    def kind(self) -> str:
        if self.format:
            return self.format
        start = (self.text or "")[:200].lstrip()
        if start[:1] in ("{", "["):
            return "json"
        if start.startswith("<") and "html" not in start.lower():
            return "xml" if "xml" in self.content_type or start.startswith("<?xml") else "text"
        if "csv" in self.content_type or "tab-separated" in self.content_type:
            return "csv"
        return "json" if "json" in self.content_type else "text"

    def _decode(self) -> str | None:
        marked = next((name for mark, name in _REPLY_MARKS if self.body.startswith(mark)), None)
        declared = re.search(r"charset=[\"']?([\w-]+)", self.content_type)
        if not declared and self.body.startswith(b"<"):
            head = self.body[:1024].decode("latin-1")
            declared = re.search(r"(?:encoding|charset)=[\"']?([\w-]+)", head)
        charset = marked or (declared[1].lower() if declared else "")
        if not charset.startswith(("utf-16", "utf-32")):
            if b"\0" in self.body[:1024] or _BINARY_TYPES.match(self.content_type):
                return None
            # Text in a legacy charset is almost never valid UTF-8, whereas labels are often wrong.
            if not marked and not charset.startswith("iso-2022"):
                with suppress(UnicodeDecodeError):
                    return self.body.decode()
        with suppress(LookupError, ValueError):
            return self.body.decode(charset or "cp1252", "replace")
        return self.body.decode("cp1252", "replace")


def show_reply(reply: Reply, fields: Iterable[str] = ()) -> str:
    """Lay out a reply for a tool that has no `result`."""
    if reply.data is None:
        return f"Done ({reply.status_line}, no content)."
    if not fields and reply.kind == "csv" and reply.text:
        return show_data(reply.text)
    if isinstance(reply.data, str) and "html" in reply.content_type and not reply.format:
        return show_data(_page_text(reply.data))
    return show_data(reply.data, fields)


def _page_text(page: str) -> str:
    return strip_tags(re.sub(r"(?is)<(script|style)\b.*?(</\1>|$)", "", page))


def _read_csv(text: str) -> list[dict[str, Any]]:
    import csv

    delimiter = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    try:
        names, *rows = filter(None, csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
    except csv.Error as error:
        raise ValueError(str(error)) from None
    return [dict(zip(names, map(_csv_cell, row), strict=False)) for row in rows]


def _csv_cell(cell: str) -> Any:
    # Only a number that prints as it was written is taken for one, so codes keep their zeros.
    if re.fullmatch(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]{1,30})?", cell):
        return read_number(cell)
    return cell or None
