"""The patterns that need the `regex` package. A package holds this module only if it has one."""

import functools
import re
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from .errors import ToolError
from .exact import shorten
from .pattern_syntax import translate_pattern
from .patterns import (
    LONG_MATCH_STEPS,
    SlowPattern,
    Spend,
    ignore_steps,
    linear_matcher,
    needs_regex,
    steps_since,
)

# For one search. The first try is short enough for the event loop.
_QUICK_SECONDS, _MOST_SECONDS = 0.02, 0.8


class PatternMatch(NamedTuple):
    start: int
    end: int
    # The first group if the pattern has one, which is None if it took no part; else the match.
    value: str | None
    groups: list[str | None]


class Backtracker:
    """Raises ValueError for a bad pattern."""

    def __init__(self, pattern: str) -> None:
        # This refuses a property that pydantic-core does not know.
        needs_regex(pattern)
        self._pattern = pattern
        self._translation = translate_pattern(pattern, for_regex=True)
        try:
            self._compiled = _compiled(self._translation.text)
        except ImportError:
            message = f"The pattern {shorten(pattern, 100)} needs a module: pip install regex."
            raise ToolError(message) from None

    def test(self, text: str, spend: Spend = ignore_steps) -> bool:
        return next(self.matches(text, spend), None) is not None

    def matches(self, text: str, spend: Spend = ignore_steps) -> Iterator[PatternMatch]:
        """Yield successive matches, as JavaScript's `matchAll` does."""
        compiled, position = self._compiled_for(text, spend), 0
        while position <= len(text) and (found := self._search(compiled, text, position, spend)):
            groups = list(found.groups())
            value = groups[0] if groups else found[0]
            yield PatternMatch(found.start(), found.end(), value, groups)
            position = max(found.end(), found.start() + 1)

    def _search(self, compiled: Any, text: str, position: int, spend: Spend) -> Any:
        started = time.thread_time()
        try:
            # Letting other threads run would cost each of many short searches a wait for its turn.
            found = compiled.search(text, position, concurrent=False, timeout=_QUICK_SECONDS)
        except TimeoutError:
            spend(LONG_MATCH_STEPS)
            try:
                found = compiled.search(text, position, concurrent=True, timeout=_MOST_SECONDS)
            except (TimeoutError, MemoryError):
                raise SlowPattern(self._pattern, text) from None
        spend(steps_since(started))
        return found

    def _compiled_for(self, text: str, spend: Spend) -> Any:
        """Make each class hold just those characters of the text that it holds for pydantic-core.

        The two engines have different versions of Unicode, and different rules for letter case.
        """
        if not self._translation.unicode_classes:
            return self._compiled
        characters, listed = set(text), {}
        for written in self._translation.unicode_classes:
            spend(len(characters))
            holds, regex_holds = linear_matcher(written), _compiled(written).match
            if holds and any(holds(char) != bool(regex_holds(char)) for char in characters):
                members = "".join(
                    f"\\U{ord(char):08x}" for char in sorted(filter(holds, characters))
                )
                listed[written] = f"[{members}]" if members else "(?:(?!))"
                spend(len(members))
        if not listed:
            return self._compiled
        # One pass, as a class without case holds the text of the same class with it.
        classes = re.compile("|".join(map(re.escape, listed)))
        return _compiled(classes.sub(lambda found: listed[found[0]], self._translation.text))


@functools.lru_cache(maxsize=1024)
def backtracker(pattern: str) -> Backtracker:
    return Backtracker(pattern)


def regex_pattern(pattern: str) -> str:
    """Marks a pattern in generated code that needs `regex`, and fails if that is missing."""
    backtracker(pattern)
    return pattern


@functools.lru_cache(maxsize=256)
def _compiled(translated: str) -> Any:
    import regex

    try:
        return regex.compile(translated, regex.VERSION0, cache_pattern=False)
    except regex.error as error:
        raise ValueError(str(error).partition(" at position")[0]) from None
