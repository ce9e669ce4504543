"""Limits the long values, such as a huge `enum`, that a document's tools repeat between them."""

from typing import Any

from toolc.core.diagnostics import Place, Problem
from toolc.ir import SERVER_DEFAULT, Schema
from toolc.runtime.schemas import subschemas

MAX_CHARACTERS = 16_000_000
_LONG = 10_000
_KEYWORDS = frozenset(("enum", "const", "pattern", "examples", SERVER_DEFAULT))


class TooMuchRepeated(Problem):
    """No further operation of the document can be taken."""


class LongValues:
    def __init__(self) -> None:
        self._total = 0
        # Tools share the very objects. Each is kept, so that no other takes its identity.
        self._lengths: dict[int, tuple[Any, int]] = {}

    def count(self, schema: Schema, at: Place) -> None:
        for part in subschemas(schema):
            for keyword in sorted(part.keys() & _KEYWORDS):
                length = self._length(part[keyword])
                self._total += length if length > _LONG else 0
                if length > _LONG and self._total > MAX_CHARACTERS:
                    raise _refusal(keyword, part.get("title"), length, at)

    def _length(self, value: Any) -> int:
        if id(value) in self._lengths:
            return self._lengths[id(value)][1]
        length = len(str(value))
        if length > _LONG:
            self._lengths[id(value)] = value, length
        return length


def _refusal(keyword: str, title: str | None, length: int, at: Place) -> Problem:
    name = "default" if keyword == SERVER_DEFAULT else keyword
    message = (
        f"the `{name}` of {f'`{title}`' if title else 'an input'} has {length:,} characters, and"
        f" the tools would repeat over {MAX_CHARACTERS:,} characters of such values"
    )
    help = f"Remove the `{name}` with an overlay, fix the input under `with`, or select less."
    return TooMuchRepeated("too-large", message, at, help)
