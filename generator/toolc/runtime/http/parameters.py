"""OpenAPI's parameter styles: values in paths, queries, headers, cookies and forms."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote

from ..errors import ToolError
from ..escaping import Composed, UrlEncoded
from ..files import File
from ..functions.outgoing import text_to_send
from ..models import plain, present
from ..scalars import brief, dump_json, scalar_text
from ..string_types import unredacted

_DELIMITERS = {"spaceDelimited": "%20", "pipeDelimited": "%7C", "tabDelimited": "%09"}
# Reserved characters that cannot end a query value or change its meaning.
_HARMLESS_RESERVED = ":/?@!$'()*,;=[]%"
_LONE_PERCENT = re.compile("%(?![0-9A-Fa-f]{2})")
COOKIE_CHARACTERS = "!#$&'()*+/:<=>?@[]^`{|}"


@dataclass(frozen=True, eq=False, repr=False)
class Styled:
    """A value with its own style. The default repeats a list's key and brackets an object's."""

    value: Any
    style: str = "form"
    explode: bool = False
    allow_reserved: bool = False


def json_text(value: Any) -> str | None:
    return None if value is None else dump_json(plain(value))


def wire_text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, dict | list | File):
        return text_to_send(dump_json(value))
    return text_to_send(value if isinstance(value, str) else scalar_text(value))


def segment(
    value: Any, name: str, style: str = "simple", explode: bool = False, key: str = ""
) -> str:
    """Encode a value so that it stays within its own part of the path."""
    if value is None:
        raise ToolError(f"`{name}` is missing, so the request cannot be made.")
    value = unredacted(plain(value))
    parts = _style_parts(value, explode, "")
    if style == "matrix":
        key = quote(key or name, safe="")
        if not (explode and isinstance(value, dict)):
            parts = [f"{key}={part}" for part in (parts if explode else [",".join(parts)])]
        text = "".join(f";{part.removesuffix('=')}" for part in parts)
    elif style == "label":
        text = "." + ("." if explode else ",").join(parts)
    else:
        text = _DELIMITERS.get(style, ",").join(parts)
    if text in ("", ".", ".."):
        raise ToolError(f"`{name}` cannot be {brief(text)}, because it is part of the URL's path.")
    return text


def segments(value: Any, name: str, rooted: bool = False) -> str:
    """Encode a value that has slashes of its own, and stays below its place in the path."""
    if value is None or isinstance(value, dict | list):
        raise ToolError(f"`{name}` must be text, as it is part of the URL's path.")
    text = unquote(value) if isinstance(value, UrlEncoded) else wire_text(unredacted(value))
    parts = (text.removeprefix("/") if rooted else text).split("/")
    # Some servers take a backslash for a slash.
    if {"", ".", ".."} & {piece for part in parts for piece in part.split("\\")}:
        raise ToolError(f"`{name}` is a path, so no part of it can be empty, `.` or `..`.")
    return "/".join(quote(part, safe="") for part in parts)


def encode_pairs(fields: Mapping[str, Any], safe: str = "") -> list[str]:
    """Encode a query, a form or cookies as `key=value` texts. A field that is None is left out."""
    pairs = []
    for name, given in fields.items():
        rule = given if isinstance(given, Styled) else Styled(given, "", explode=True)
        if rule.value is not None and rule.style == "querystring":
            pairs.append(quote(wire_text(plain(rule.value)), safe=""))
        elif rule.value is not None:
            keep = _HARMLESS_RESERVED if rule.allow_reserved else safe
            keep = f'{safe}%,"\\' if rule.style == "cookie" else keep
            for key, text in _style_pairs(name, plain(rule.value), rule, keep):
                escaped = text if rule.style == "cookie" else _LONE_PERCENT.sub("%25", text)
                pairs.append(f"{quote(key, safe=safe.replace('=', ''))}={escaped}")
    return pairs


def header_value(name: str, given: Any) -> str | None:
    rule = given if isinstance(given, Styled) else Styled(given)
    if rule.value is None:
        return None
    delimiter = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}
    text = delimiter.get(rule.style, ",").join(_style_parts(plain(rule.value), rule.explode, None))
    if text[:1] in ("{", "["):
        # JSON has its own way to spell what a header cannot hold.
        text = re.sub(r"[^\x00-\x7f]+", lambda found: json.dumps(found[0])[1:-1], text)
    if re.search(r"[^\t -~]", text):
        raise ToolError(f"The {name} header can hold only ASCII text on one line.")
    return text.strip()


def _style_parts(value: Any, explode: bool, safe: str | None) -> list[str]:
    def text(item: Any) -> str:
        if safe is not None and isinstance(item, Composed):
            return "".join(map(text, item.parts))
        if safe is None or isinstance(item, UrlEncoded):
            return wire_text(item)
        return quote(wire_text(item), safe=safe)

    if isinstance(value, dict):
        value = present(value)
        if explode:
            return [f"{text(key)}={text(item)}" for key, item in value.items()]
        return [text(part) for entry in value.items() for part in entry]
    return [text(item) for item in (value if isinstance(value, list) else [value])]


def _style_pairs(name: str, value: Any, rule: Styled, safe: str) -> Iterator[tuple[str, str]]:
    nested = isinstance(value, dict) or (
        isinstance(value, list) and any(isinstance(item, dict | list) for item in value)
    )
    if rule.style == "deepObject" or (nested and not rule.style):
        yield from (
            (key, quote(wire_text(item), safe=safe)) for key, item in _brackets(name, value)
        )
    elif rule.style == "json" and isinstance(value, dict):
        yield name, quote(wire_text(value), safe=safe)
    elif rule.explode and isinstance(value, dict):
        for key, item in present(value).items():
            yield from _style_pairs(key, item, Styled(item, "", explode=True), safe)
    elif rule.explode:
        yield from ((name, part) for part in _style_parts(value, True, safe))
    elif parts := _style_parts(value, False, safe):
        yield name, _DELIMITERS.get(rule.style, ",").join(parts)


def _brackets(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if not isinstance(value, dict | list):
        yield name, value
        return
    for key, item in present(value).items() if isinstance(value, dict) else enumerate(value):
        yield from _brackets(f"{name}[{key}]", item)
