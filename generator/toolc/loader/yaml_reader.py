"""YAML 1.2 with positions, built from PyYAML's events.

PyYAML's own composer recurses in C and its resolvers follow YAML 1.1, so neither is used. A key
is always the text that was written.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from toolc.diagnostics import Diagnostic, Problem, Span
from toolc.loader import yaml_hints as hint
from toolc.loader.node import MAX_DEPTH, Key, Node, Source
from toolc.loader.yaml_scalars import plain_scalar

MAX_ALIASED_VALUES = 1_000_000
# All of a spec is validated, whereas most of a document is never read.
MAX_ALIASED_IN_A_SPEC = 200_000
# An alias costs nothing until its text is written out, once for each use.
MAX_ALIASED_CHARACTERS = 32_000_000
MAX_VALUES = 2_000_000

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# Text pasted from a web page has non-breaking spaces where YAML needs real ones.
_LAYOUT_SPACES = re.compile(
    r"^[ \u00a0\u202f-]+|(?<=[:,{])[ \u00a0\u202f]+|(?<![\u00a0\u202f])[\u00a0\u202f]++$", re.M
)

Position = tuple[int, int, int, int]


def parse_yaml(path: Path, text: str, hints: list[Diagnostic] | None) -> Node:
    spaced = text
    if "\u00a0" in text or "\u202f" in text:
        spaced = _LAYOUT_SPACES.sub(lambda gap: re.sub("[\u00a0\u202f]", " ", gap[0]), text)
    if hints is None:
        # A document's prose often holds these from a wrong decoding, and cannot be fixed by us.
        spaced = re.sub("[\x80-\x84\x86-\x9f]", "\ufffd", spaced)
    builder = _Builder(Span(path, text), hints)
    try:
        if _has_too_many_values(spaced):
            raise _too_many_values(Span(path, text))
        for event in yaml.parse(spaced, _LOADER):
            builder.take(event)
    except yaml.YAMLError as error:
        raise hint.syntax_problem(error, Span(path, text)) from None
    return Node(builder.root, Source(path, text, builder))


def _has_too_many_values(text: str) -> bool:
    """Count a text that may be past the limit, which is far quicker than building it."""
    if sum(map(text.count, ",:\n")) < MAX_VALUES:
        return False
    count = depth = 0
    # The builder says what else is wrong, at its place.
    with suppress(yaml.YAMLError):
        for event in yaml.parse(text, _LOADER):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            count += isinstance(event, yaml.NodeEvent)
            if count > MAX_VALUES or depth > MAX_DEPTH:
                break
    return count > MAX_VALUES


def _too_many_values(file: Span) -> Problem:
    message = f"This file holds more than {MAX_VALUES:,} keys and values."
    return Problem("too-large", message, file, "Convert it to JSON, or split it.")


class _Anchored(NamedTuple):
    value: Any
    size: int
    characters: int
    depth: int


@dataclass(slots=True)
class _Open:
    """A mapping or list whose end has not been read yet."""

    value: Any
    start: int
    flow: bool
    anchor: str | None
    size_before: int
    characters_before: int
    positions: dict[Key, Position] = field(default_factory=dict)
    key: tuple[str, int, int] | None = None
    depth: int = 1


class _Builder:
    def __init__(self, file: Span, hints: list[Diagnostic] | None) -> None:
        self.root: Any = None
        self._file = file
        self._hints = hints
        self._open: list[_Open] = []
        self._positions: dict[int, dict[Key, Position]] = {}
        self._anchors: dict[str, _Anchored] = {}
        self._size = self._aliased = 0
        self._characters = self._aliased_characters = 0

    def locate(self, path: tuple[Key, ...]) -> Position:
        value, position = self.root, (0, 1, 0, 1)
        for key in path:
            found = self._positions.get(id(value), {}).get(key)
            if found is None:
                break
            value, position = value[key], found
        return position

    def take(self, event: Any) -> None:
        kind, start, end = type(event), event.start_mark.index, event.end_mark.index
        if kind is yaml.ScalarEvent:
            self._scalar(event, start, end)
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            self._check_depth(1, start)
            value: Any = {} if kind is yaml.MappingStartEvent else []
            before = self._size, self._characters
            self._open.append(_Open(value, start, event.flow_style, event.anchor, *before))
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            done = self._open.pop()
            self._positions[id(done.value)] = done.positions
            if done.anchor:
                size = self._size - done.size_before
                characters = self._characters - done.characters_before
                self._anchors[done.anchor] = _Anchored(done.value, size, characters, done.depth)
            self._add(done.value, done.start, end, done.depth)
        elif kind is yaml.AliasEvent:
            self._alias(event.anchor, start, end)

    def _scalar(self, event: Any, start: int, end: int) -> None:
        parent = self._open[-1] if self._open else None
        is_key = parent is not None and parent.key is None and isinstance(parent.value, dict)
        plain = not event.style and not (event.tag or "").endswith(":str")
        value = plain_scalar(event.value) if plain and not is_key else event.value
        self._characters += len(event.value)
        if event.anchor:
            self._anchors[event.anchor] = _Anchored(value, 1, len(event.value), 0)
        if self._hints is not None and plain:
            if not is_key:
                self._hints += hint.in_value(self._file, start, end)
            elif parent and parent.flow:
                self._hints += hint.in_flow_key(self._file, start, end, is_first=not parent.value)
        self._add(value, start, end, 0)

    def _alias(self, name: str, start: int, end: int) -> None:
        span = self._file.within(start, end)
        if name not in self._anchors:
            message = f"`*{name}` refers to no anchor that ends above it."
            raise Problem("syntax", message, span, "If this is text, put it in quotes.")
        value, size, characters, depth = self._anchors[name]
        self._characters += characters
        self._aliased_characters += characters
        if self._aliased_characters > MAX_ALIASED_CHARACTERS:
            message = f"Aliases expand to more than {MAX_ALIASED_CHARACTERS:,} characters."
            raise Problem("too-large", message, span, "Shorten the text, or use it less often.")
        self._size += size
        self._aliased += size
        most = MAX_ALIASED_VALUES if self._hints is None else MAX_ALIASED_IN_A_SPEC
        if self._aliased > most:
            message = f"Aliases expand to more than {most:,} values."
            raise Problem("too-large", message, span)
        self._check_depth(depth, start)
        self._add(value, start, end, depth)

    def _check_depth(self, depth: int, start: int) -> None:
        if len(self._open) + depth > MAX_DEPTH:
            raise hint.too_deep(self._file.within(start, start + 1))

    def _add(self, value: Any, start: int, end: int, depth: int) -> None:
        self._size += 1
        if self._size > MAX_VALUES:
            raise _too_many_values(self._file)
        if not self._open:
            if self.root is None:
                self.root = value
            elif value is not None:
                message, span = "A second YAML document begins here.", self._file.within(start, end)
                raise Problem("syntax", message, span, "Remove the `---`, or use two files.")
            return
        parent = self._open[-1]
        if depth >= parent.depth:
            parent.depth = depth + 1
        if isinstance(parent.value, list):
            parent.positions[len(parent.value)] = (start, end, start, end)
            parent.value.append(value)
        elif parent.key is None:
            if depth:
                raise hint.mapping_as_key(self._file.within(start, end))
            parent.key = (str(value), start, end)
        else:
            key, key_start, key_end = parent.key
            parent.key = None
            self._set(parent, key, value, (key_start, key_end, start, end))

    def _set(self, parent: _Open, key: str, value: Any, position: Position) -> None:
        merged = value if isinstance(value, list) else [value]
        if key == "<<" and all(isinstance(part, dict) for part in merged):
            for part in merged:
                for name in part:
                    if name not in parent.value:
                        parent.value[name] = part[name]
                        parent.positions[name] = self._positions[id(part)][name]
            return
        earlier = parent.positions.get(key)
        # A merged key lies before this mapping, and may be overridden.
        if self._hints is not None and earlier and earlier[0] >= parent.start:
            first, again = self._file.within(*earlier[:2]), self._file.within(*position[:2])
            self._hints.append(hint.repeated_key(key, first, again))
        parent.value[key] = value
        parent.positions[key] = position
