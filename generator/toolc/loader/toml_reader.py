"""TOML, whose parser gives no positions. A value is found by looking for its keys in order."""

import re
import tomllib
from pathlib import Path
from typing import Any

from toolc.diagnostics import Problem, Span
from toolc.loader.node import MAX_DEPTH, Key, Node, Source
from toolc.loader.yaml_hints import too_deep

_PART = r"""(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')"""
# The parser's time and memory grow with the square of a dotted key's length.
_LONG_KEY = rf"(?m)(?:^[ \t\[]*+|[{{,][ \t]*+)(?:{_PART}[ \t]*+\.[ \t]*+){{{MAX_DEPTH}}}"
_COMMENT_OR_TEXT = r"""("(?:[^"\\\n]|\\.)*+"?|'[^'\n]*+'?)|#.*"""


def parse_toml(path: Path, text: str) -> Node:
    file = Span(path, text)
    if long_key := re.search(_LONG_KEY, text):
        raise too_deep(file.within(*long_key.span()))
    try:
        value = tomllib.loads(text)
    except RecursionError:
        raise too_deep(file) from None
    except ValueError as error:
        at = re.search(r"line (\d+)", str(error))
        place = file.whole_line(int(at[1]) if at else text.rstrip().count("\n") + 1)
        raise Problem("settings", f"Invalid TOML: {error}.", place, _hint(place)) from None
    return Node(value, Source(path, text, _Locator(value, text)))


def _hint(place: Span) -> str:
    if place.source_line.lstrip().startswith("```"):
        return "This is a Markdown code fence. Remove it, and the one at the end."
    if re.search("[\u201c\u201d\u2018\u2019]", place.source_line):
        return 'Use straight quotes: "like this".'
    if "\u00a0" in place.source_line:
        return "This line holds a non-breaking space. Type a plain one."
    return "In double quotes, write `/` or `\\\\` for `\\`." if "\\" in place.source_line else ""


class _Locator:
    def __init__(self, root: Any, text: str) -> None:
        self._root, self._text = root, text

    def locate(self, path: tuple[Key, ...]) -> tuple[int, int, int, int]:
        """Give a key's place for its value too, and for an item its text or else its list's key."""
        text = re.sub(_COMMENT_OR_TEXT, lambda part: part[1] or " " * len(part[0]), self._text)
        value, start, end = self._root, 0, 0
        for key in path:
            if isinstance(key, str):
                value = value.get(key) if isinstance(value, dict) else None
                pattern = rf"""(?<![\w-]){re.escape(key)}(?=["']?[ \t]*[=.\]])"""
            else:
                value = value[key] if isinstance(value, list) else None
                pattern = rf"""(?<=["']){re.escape(str(value))}(?=["'])"""
            found = re.compile(pattern).search(text, end)
            if not found:
                break
            start, end = found.span()
        return start, max(end, start + 1), start, max(end, start + 1)
