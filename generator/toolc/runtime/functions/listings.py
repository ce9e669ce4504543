"""A list in a result: one entry for each item, stopping at a whole entry when room runs out."""

from collections.abc import Iterator
from typing import Any

from ..call.state import UNLIMITED_CHARS, advise_on_cut, current_call, room_left
from ..call.truncation import incomplete
from ..data.escaping import joined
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
        skip: int | None = None,
        argument: str = "",
    ) -> None:
        """`skip` is the value of the `argument` that continues the list, if it has one."""
        self.items = items
        self.header = header
        self.footer = footer
        self._limit = None if limit is None else max(limit, 0)
        self._skip, self._argument = max(skip or 0, 0), argument
        # One for each item that is shown, which may be empty.
        self._entries: list[str] = []
        self._lines: list[str] = []

    def __iter__(self) -> Iterator[Any]:
        around = [self.header, self.footer, self._ending(len(self.items), len(self.items))]
        room = room_left() - sum(len(text) + 1 for text in around if text) - 12
        for item in self.items[self._skip :][: self._limit]:
            self._lines = []
            yield item
            entry = joined("\n", self._lines)
            if len(entry) >= room and any(self._entries):
                self._make_room(0 if self._argument else advise_on_cut() - room)
                return
            self._entries.append(cut_text(entry, max(room, 40)))
            room -= len(entry) + bool(entry)

    def _make_room(self, needed: int) -> None:
        while needed > 0 and len(self._entries) > 1:
            needed -= len(self._entries.pop())

    def _ending(self, left: int, passed: int) -> str:
        how = f" (call again with {self._argument}={passed})" if self._argument else ""
        return f"… and {left:,} more{how}"

    def add(self, line: str) -> None:
        self._lines.append(line)

    def add_list(self, text: str) -> None:
        """Add the text of a list inside this one. An empty one takes no line."""
        self._lines += [text] * bool(text)

    def text(self) -> str:
        """Return the list, or nothing if it has no entries."""
        if self._skip >= len(self.items) > 0:
            return f"There are only {len(self.items):,}, so none is left after {self._skip:,}."
        passed = self._skip + len(self._entries)
        entries = [*filter(None, self._entries)]
        if passed < len(self.items):
            call = current_call()
            if call.purpose == "required" and call.max_chars == UNLIMITED_CHARS:
                raise incomplete(f"the result's `limit` is {self._limit}")
            entries.append(self._ending(len(self.items) - passed, passed))
        lines = [self.header, *entries, self.footer] if entries else []
        return joined("\n", [line for line in lines if line is not None])
