"""Reads a package's catalog no further than it is used, so that many tools cost nothing at start.

The catalog is JSON whose last part is `tools`, and in which only a tool's name is indented by four.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any

from .tools import Tool

_TOOLS = '\n  "tools": '
_DECODER = json.JSONDecoder()


class CatalogTools(Mapping[str, Tool]):
    def __init__(self, catalog: str, make: Callable[[str, Any], Tool]) -> None:
        self._text, self._start, self._make = catalog, catalog.index(_TOOLS), make
        self._made: dict[str, Tool] = {}
        self.heading: dict[str, Any] = json.loads(f"{catalog[: self._start]}{_TOOLS}0}}")

    def __getitem__(self, name: str) -> Tool:
        if name not in self._made:
            self._made.setdefault(name, self._make(name, self._entry(name)))
        return self._made[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    @cached_property
    def _entries(self) -> dict[str, Any]:
        return dict(_DECODER.raw_decode(self._text, self._start + len(_TOOLS))[0])

    def _entry(self, name: str) -> Any:
        # Each search goes through the text, so beyond a few it is quicker to read it all.
        if len(self._made) < 8 and "_entries" not in vars(self) and isinstance(name, str):
            mark = f"\n    {json.dumps(name)}: "
            if (at := self._text.find(mark, self._start)) > 0:
                return _DECODER.raw_decode(self._text, at + len(mark))[0]
        return self._entries[name]
