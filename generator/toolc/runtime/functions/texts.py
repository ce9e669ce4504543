"""The functions of expressions that work on text."""

import html
import re
from collections.abc import Callable
from typing import Any

from ..call.state import charge
from ..data.exact import shorten
from .showing import show


def _changed_text(value: Any, change: Callable[[str], str]) -> Any:
    # Null stays null, so that it can still print as `n/a`.
    return None if value is None else change(show(value))


def to_text(value: Any) -> Any:
    return _changed_text(value, str)


def lower_text(value: Any) -> Any:
    return _changed_text(value, str.lower)


def upper_text(value: Any) -> Any:
    return _changed_text(value, str.upper)


def trim_text(value: Any) -> Any:
    return _changed_text(value, str.strip)


def truncate_text(value: Any, limit: int) -> Any:
    return _changed_text(value, lambda text: shorten(text, max(limit, 1)))


def split_text(text: str, separator: str = "") -> list[str]:
    charge(text.count(separator or " "))
    return text.split(separator or None)


def replace_text(value: Any, old: str, new: str) -> Any:
    charge(show(value).count(old) * (len(new) + 1) // 10)
    return _changed_text(value, lambda text: text.replace(old, new) if old else text)


def untagged_text(value: Any) -> Any:
    return _changed_text(value, strip_tags)


def strip_tags(text: str) -> str:
    text = re.sub(r"(?i)<(br|/p|/div|/li|/h\d|/title|/t[dhr])\b[^<>]*>", " ", text)
    # Without its mark, 10<sup>6</sup> would read as 106. In `a<b and c>d` there is no tag.
    text = re.sub(r"(?i)<sup>", "^", text)
    text = re.sub(r"</?[A-Za-z][\w:-]*(\s*/?|\s[^<>=]*=[^<>]*)>|<[!?][^<>]*>", "", text)
    return " ".join(html.unescape(text).split())
