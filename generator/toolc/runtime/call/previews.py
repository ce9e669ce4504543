"""What a person is shown before a write. No value can pass for the preview's own words."""

import json
import re
from collections.abc import Iterable
from typing import Any

from ..data.exact import dump_json
from ..data.file_forms import file_label, map_files
from ..data.scalars import scalar_text
from .state import current_call

# What breaks a line, moves the cursor, turns the direction of text or cannot be seen.
_DECEPTIVE = re.compile(
    "[\x00-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u180e\u200b\u200e\u200f\u2028-\u202e"
    "\u2060-\u206f\u2800\u3164\ud800-\udfff\ufeff\uffa0\ufff9-\ufffb\U000e0000-\U000e0fff]"
    # These belong inside words and emoji. After a space they only make a wider blank.
    '|(?<![^\\s"])[\u17b4\u17b5\u180b-\u180f\u200c\u200d\ufe00-\ufe0f\U0001d159]+'
)
# A run of spaces makes a new line wherever text is wrapped.
_NEEDS_QUOTES = re.compile(r'^["\s]|\s$|\s{3}')


def set_preview(text: str) -> None:
    # A tool that is called by another writes under its caller's preview.
    if not current_call().depth:
        current_call().preview = text


def quoted(value: Any) -> str:
    """Write JSON on one line, with every character visible."""
    text = dump_json(map_files(value, file_label))
    text = _DECEPTIVE.sub(lambda found: json.dumps(found[0])[1:-1], text)
    text = re.sub(r"\s{9,}", lambda run: "".join(f"\\u{ord(c):04x}" for c in run[0]), text)
    return text.replace("\x7f", "\\u007f")


def preview_value(value: Any) -> str:
    """Print a value whole. Text stands as it is, unless it could deceive."""
    value = map_files(value, file_label)
    if isinstance(value, list):
        if any(isinstance(item, dict | list) for item in value):
            return "".join(f"\n  - {quoted(item)}" for item in value)
        return ", ".join(quoted(v) if "," in str(v) else preview_value(v) for v in value)
    if isinstance(value, dict):
        return quoted(value)
    text = "n/a" if value is None else scalar_text(value)
    return quoted(text) if _DECEPTIVE.search(text) or _NEEDS_QUOTES.search(text) else text


def preview_formatted(text: str) -> str:
    """Print what a format such as `>10` gave, whose padding is the author's."""
    return text.replace(text.strip(" "), preview_value(text.strip(" ")), 1)


def preview_items(items: Iterable[Any], separator: str) -> str:
    mark = separator.strip() or separator
    return separator.join(quoted(v) if mark and mark in str(v) else preview_value(v) for v in items)
