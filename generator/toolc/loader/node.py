"""A cursor over parsed data that can say where each value is written."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any, Protocol

from toolc.diagnostics import Span

Key = str | int
MAX_DEPTH = 128


class Padded(str):
    """An unquoted number with a leading zero. Only a schema can tell whether it is a number."""

    @property
    def number(self) -> int | Decimal:
        return Decimal(self) if "." in self else int(self)


class Locator(Protocol):
    def locate(self, path: tuple[Key, ...]) -> tuple[int, int, int, int]:
        """Return where the key and the value start and end, as far along `path` as exists."""


class NoPositions:
    def locate(self, path: tuple[Key, ...]) -> tuple[int, int, int, int]:
        return 0, 0, 0, 0


@dataclass(frozen=True, eq=False)
class KeySpan(Span):
    """The place of a node's key. It is pickled as that node, and so follows it through edits."""

    node: "Node | None" = field(default=None, repr=False)

    def __reduce__(self) -> Any:
        return getattr, (self.node, "key")


@dataclass(frozen=True, eq=False)
class Source:
    file: Path
    text: str
    locator: Locator
    # For data that was edited after it was read: where the value at a path is written.
    origin: "Callable[[tuple[Key, ...]], Node] | None" = None


class Node:
    """A value and its path in a source. Stepping to a missing key gives a node holding None."""

    __slots__ = ("path", "source", "value")

    def __init__(self, value: Any, source: Source, path: tuple[Key, ...] = ()) -> None:
        self.value = value
        self.source = source
        self.path = path

    def __getitem__(self, key: Key) -> "Node":
        value = None
        if isinstance(self.value, dict):
            value = self.value.get(key)
        elif isinstance(self.value, list) and isinstance(key, int) and key < len(self.value):
            value = self.value[key]
        return Node(value, self.source, (*self.path, key))

    def __contains__(self, key: str) -> bool:
        return isinstance(self.value, dict) and key in self.value

    def __iter__(self) -> Iterator["Node"]:
        if isinstance(self.value, list):
            yield from (self[index] for index in range(len(self.value)))

    def items(self) -> list[tuple[str, "Node"]]:
        return [(key, self[key]) for key in self.value] if isinstance(self.value, dict) else []

    def get(self, key: str, default: Any = None) -> Any:
        value = self.value.get(key) if isinstance(self.value, dict) else None
        return default if value is None else value

    def text(self, key: str) -> str:
        """Return the text under `key`, or nothing if something else is there."""
        value = self.get(key)
        return str(value) if isinstance(value, str) else ""

    def holding(self, value: Any) -> "Node":
        return Node(value, self.source, self.path)

    def beside(self, name: str) -> Path:
        """Resolve a path that is written in this node's file."""
        return self.source.file.parent / name.replace("\\", "/")

    @property
    def written(self) -> "Node":
        """This value in the file that it came from, which may be an overlay."""
        return self.source.origin(self.path) if self.source.origin else self

    @property
    def key(self) -> Span:
        if self.source.origin:
            return self.written.key
        start, end, _, _ = self.source.locator.locate(self.path)
        return KeySpan(self.source.file, self.source.text, start, end, self)

    @property
    def span(self) -> Span:
        """Point at the value, or at its key if the value is a block that starts further down."""
        if self.source.origin:
            return self.written.span
        key_start, key_end, start, end = self.source.locator.locate(self.path)
        below = "\n" in self.source.text[key_end:start]
        if start == end or (below and not isinstance(self.value, str)):
            start, end = key_start, key_end
        return Span(self.source.file, self.source.text, start, end)

    def within(self, start: int, end: int) -> Span:
        whole = self.span
        if not isinstance(self.value, str) or not self.value:
            return whole
        offsets = _offsets(self.value[:end], whole.text[whole.start : whole.end])
        if not offsets:
            return whole
        return whole.within(offsets[min(start, len(offsets) - 1)], offsets[-1] + 1)


def _offsets(value: str, written: str) -> list[int]:
    """Find each character of a string in its written form, past quotes, escapes and folding."""
    style = written[:1]
    at = written.find("\n") + 1 if style in ("|", ">") else int(style in ("'", '"'))
    offsets = []
    for char in value:
        while at < len(written):
            here, width = written[at], 1
            escaped = style == '"' and here == "\\"
            if escaped:
                width = {"x": 4, "u": 6, "U": 10}.get(written[at + 1 : at + 2], 2)
                width += 6 if width == 6 and ord(char) > 0xFFFF else 0
            at += width
            if escaped and written[at - 1 : at] == "\n":
                continue
            if escaped or here == char or (here.isspace() and char.isspace()):
                offsets.append(at - width)
                break
    return offsets
