"""JSON, parsed at C speed. Positions are found only when a diagnostic asks for one."""

import json
import re
from pathlib import Path

from toolc.diagnostics import Problem, Span
from toolc.loader.node import MAX_DEPTH, Key, Node, Source
from toolc.loader.yaml_hints import too_deep
from toolc.loader.yaml_scalars import fraction, whole_number

MAX_CONTAINERS = 5_000_000

_CONTAINERS = (dict, list)
_GAP = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder(strict=False, parse_int=str)
_STRING_OR_SPACE = re.compile(r'("(?:[^"\\]|\\.)*+"?)|[\u00a0\u202f]')

Position = tuple[int, int, int, int]


def parse_json(path: Path, text: str) -> Node:
    if text.count("{") + text.count("[") > MAX_CONTAINERS:
        message = f"This file holds more than {MAX_CONTAINERS:,} objects and lists."
        raise Problem("too-large", message, Span(path, text), "Split it into several files.")
    try:
        value = json.loads(
            text, strict=False, parse_float=fraction, parse_int=whole_number, parse_constant=str
        )
    except json.JSONDecodeError as error:
        if text[error.pos : error.pos + 1] in ("\u00a0", "\u202f"):
            return parse_json(path, _STRING_OR_SPACE.sub(lambda match: match[1] or " ", text))
        span = Span(path, text, error.pos, error.pos + 1)
        raise Problem(
            "syntax", f"Invalid JSON: {error.msg}.", span, _hint(text, error.pos)
        ) from None
    except RecursionError:
        raise too_deep(Span(path, text)) from None
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, _CONTAINERS)
        ]
    if level:
        raise too_deep(Span(path, text))
    return Node(value, Source(path, text, _Locator(text)))


def _hint(text: str, at: int) -> str:
    char = text[at : at + 1]
    if not char:
        return "The file ends too early. Was it cut off?"
    if char in "/#":
        return "JSON has no comments."
    if char in "'\u201c\u201d\u2018\u2019":
        return 'JSON text goes in straight double quotes: "like this".'
    return "JSON allows no comma after the last entry." if char in ",]}" else ""


class _Locator:
    def __init__(self, text: str) -> None:
        self._text = text
        self._children: dict[int, dict[Key, Position]] = {}

    def locate(self, path: tuple[Key, ...]) -> Position:
        start = self._skip(0)
        position = (start, start + 1, start, start + 1)
        for key in path:
            start = position[2]
            if start not in self._children:
                self._children[start] = self._scan(start)
            if key not in self._children[start]:
                break
            position = self._children[start][key]
        return position

    def _scan(self, start: int) -> dict[Key, Position]:
        text, children = self._text, dict[Key, Position]()
        if text[start] not in "[{":
            return children
        at = self._skip(start + 1)
        while text[at] not in "]}":
            key: Key = len(children)
            key_start, key_end = at, at + 1
            if text[start] == "{":
                key, key_end = _DECODER.raw_decode(text, at)
                at = self._skip(key_end)
            _, end = _DECODER.raw_decode(text, at)
            children[key] = (key_start, key_end, at, end)
            at = self._skip(end)
        return children

    def _skip(self, at: int) -> int:
        gap = _GAP.match(self._text, at)
        return gap.end() if gap else at
