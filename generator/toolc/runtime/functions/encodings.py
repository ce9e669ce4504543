"""The functions of expressions that encode, decode and hash. Text is taken in UTF-8."""

import base64
import hashlib
import hmac
import html
from typing import Annotated, Any
from urllib.parse import quote, unquote

from ..call import charge, current_call
from ..drafts.snapshots import kept
from ..environment import environment
from ..errors import ToolError
from ..escaping import JsonText, MarkupText, UrlEncoded, csv_cell, escaped
from ..files import File, file_from_data_url
from ..redaction import REDACTED
from ..scalars import dump_json, load_json
from ..string_types import BodyText
from .attachments import without_secrets
from .outgoing import text_to_send
from .registry import Takes, Written, expression_function
from .values import as_text, charge_whole, get, listed_items, wrong_value


def as_bytes(value: Any, name: str) -> bytes:
    if isinstance(value, File):
        charge(value.size // 1000)
        return without_secrets(value).content
    text = text_to_send(as_text(value, name))
    # Once it is encoded, a request could no longer tell that it would send the placeholder.
    if current_call().secrets.has_redacted and REDACTED in text:
        raise ToolError(
            f"`{name}` cannot be encoded: it has {REDACTED} where a reply held a credential."
        )
    # A template that is encoded is as good as sent.
    return escaped(text).encode()


_Bytes = Annotated[bytes, Takes("text or a file", as_bytes)]


@expression_function("base64")
def to_base64(data: _Bytes) -> str:
    return base64.b64encode(data).decode()


@expression_function("base64_url")
def to_base64_url(data: _Bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def _decoded(text: str, name: str, last_digits: bytes) -> str:
    # Servers break long texts into lines, and often leave the padding out.
    digits = "".join(text.split()).rstrip("=")
    try:
        data = base64.b64decode(digits + "=" * (-len(digits) % 4), last_digits, validate=True)
        # A secret that came encoded amid other text can only now be recognised.
        return str(current_call().secrets.redact(data.decode()))
    except ValueError:
        raise wrong_value(text, name, "UTF-8 text in base64") from None


@expression_function("from_base64")
def text_from_base64(text: str, name: Written) -> str:
    return _decoded(text, name, b"+/")


@expression_function("from_base64_url")
def text_from_base64_url(text: str, name: Written) -> str:
    return _decoded(text, name, b"-_")


@expression_function("sha256")
def sha256_digest(data: _Bytes) -> str:
    return hashlib.sha256(data).hexdigest()


@expression_function("hmac_sha256", steps=2)
def hmac_sha256_digest(key: _Bytes, data: _Bytes) -> str:
    return hmac.new(key, data, "sha256").hexdigest()


@expression_function("url_encode", steps=2)
def url_encoded(data: _Bytes) -> str:
    charge(len(data) // 20)
    return UrlEncoded(quote(data, safe=""))


@expression_function("url_decode", steps=2, chars=20)
def url_decoded(text: str, name: Written) -> str:
    try:
        return str(current_call().secrets.redact(unquote(text, errors="strict")))
    except UnicodeError:
        raise wrong_value(text, name, "percent-encoded UTF-8") from None


@expression_function("html_escape")
def html_escaped(text: str) -> str:
    return MarkupText(html.escape(text))


@expression_function("csv")
def csv_text(rows: list[Any], name: Written) -> str:
    """Write a list of objects under a header, or a list of lists as it is."""
    if all(isinstance(row, dict) for row in rows):
        header = list(dict.fromkeys(key for row in rows for key in row))
        charge(len(rows) * len(header))
        table = [header, *([get(row, key) for key in header] for row in rows)] if rows else []
    else:
        table = [listed_items(row, f"a row of {name}") for row in rows]

    def cell(value: Any) -> str:
        charge(1)
        if value is None:
            return ""
        is_data = isinstance(value, dict | list)
        return csv_cell(dump_json(value) if is_data else as_text(value, name))

    return BodyText.of("".join(",".join(map(cell, row)) + "\r\n" for row in table), "text/csv")


@expression_function("from_data_url")
def decoded_data_url(url: str, name: Written) -> File:
    if (file := file_from_data_url(url)) is None:
        raise wrong_value(url, name, "a `data:` URL")
    return file


@expression_function("json_text")
def to_json_text(value: Any) -> str:
    charge(3 * charge_whole(value))
    return JsonText(dump_json(value))


@expression_function("parse_json", steps=2, chars=20)
def parsed_json(text: str, name: Written) -> Any:
    try:
        return load_json(text)
    except ValueError:
        raise wrong_value(text, name, "JSON") from None


@expression_function("uuid", steps=10)
def random_uuid() -> str:
    return str(kept("uuid", environment().uuid))
