"""A list in a result: one entry for each item, stopping at a whole entry when room runs out."""

from collections.abc import Iterator
from typing import Any

from ..call.state import current_call
from ..data.scalars import cut_text


class Listing:
    """Loop over it, and `add` the lines of each item."""

    def __init__(
        self,
        items: list[Any],
        *,
        header: str | None = None,
        footer: str | None = None,
        limit: int | None = None,
    ) -> None:
        self.items = items
        self.header = header
        self.footer = footer
        self._limit = None if limit is None else max(limit, 0)
        self._entries: list[str] = []
        self._lines: list[str] = []
        self._shown = 0

    def __iter__(self) -> Iterator[Any]:
        call = current_call()
        around = [self.header or "", self.footer or "", *call.notes]
        room = call.max_chars - sum(len(text) + 1 for text in around if text) - 30
        for item in self.items[: self._limit]:
            self._lines = []
            yield item
            entry = "\n".join(self._lines)
            if len(entry) >= room and self._entries:
                return
            self._shown += 1
            if entry:
                self._entries.append(cut_text(entry, max(room, 40)))
                room -= len(entry) + 1

    def add(self, line: str) -> None:
        self._lines.append(line)

    def add_list(self, text: str) -> None:
        """Add the text of a list inside this one. An empty one takes no line."""
        self._lines += [text] * bool(text)

    def text(self) -> str:
        """Return the list, or nothing if it has no entries."""
        left = len(self.items) - self._shown
        entries = [*self._entries, *[f"… and {left:,} more"] * bool(left)]
        lines = [self.header, *entries, self.footer] if entries else []
        return "\n".join(line for line in lines if line is not None)
