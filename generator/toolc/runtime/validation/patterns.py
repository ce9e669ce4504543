"""JSON Schema's ECMA-262 patterns, matched in bounded time.

pydantic-core's engine takes linear time, so it answers whenever it can. What it lacks
(look-around, back-references, large counts, the places of matches) needs the `regex` package.
"""

import functools
import re
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from pydantic_core import SchemaError, SchemaValidator

from ..errors import ArgumentError, ToolError
from ..scalars import brief, shorten
from .pattern_syntax import Translation, translate_pattern

# Is told of work, in steps of about a microsecond, and may raise to end it.
Spend = Callable[[int], None]

# More than a check may spend on the event loop. Spent before a long match, it moves to a thread.
LONG_MATCH_STEPS = 40_000
# pydantic-core cannot be interrupted. At worst it takes the pattern's size times the text's.
_LARGEST_LINEAR = 20_000
_MOST_UNINTERRUPTED = _LARGEST_LINEAR**2
_WORST_CASE_PER_STEP = 200
# It writes a Unicode property out for each count, and is slow to find that it has no room.
_MOST_WITH_PROPERTIES = 200


class SlowPattern(ToolError):
    def __init__(self, pattern: str, text: str) -> None:
        super().__init__(
            f"The pattern {shorten(pattern, 100)} takes too long on a text of"
            f" {len(text):,} characters."
        )


def ignore_steps(steps: int) -> None:
    """For a match that is bounded only by its own limit."""


@functools.lru_cache(maxsize=1024)
def matcher(pattern: str) -> Callable[..., bool]:
    """Return a test for whether a text holds a match. Raises ValueError for a bad pattern.

    The test raises `SlowPattern` for a text that takes too long. To count the work on many texts
    together, give it a `Spend` as a second argument.
    """
    translation, linear = _linear(pattern)
    if linear is None:
        return backtracker(pattern).test

    def linear_test(text: str, spend: Spend = ignore_steps) -> bool:
        worst_case = min(translation.size, len(text)) * len(text)
        if worst_case > _MOST_UNINTERRUPTED:
            raise SlowPattern(pattern, text)
        steps = worst_case // _WORST_CASE_PER_STEP
        spend(min(steps, LONG_MATCH_STEPS))
        if steps <= LONG_MATCH_STEPS:
            return linear(text)
        started = time.thread_time()
        found = linear(text)
        spend(steps_since(started))
        return found

    return linear_test


def needs_regex(pattern: str) -> bool:
    return _linear(pattern)[1] is None


def argument_matches(pattern: str, text: str, spend: Spend) -> bool:
    try:
        return matcher(pattern)(text, spend)
    except SlowPattern as error:
        raise ArgumentError(f"{brief(text)} cannot be checked. {error}") from None


def steps_since(thread_time: float) -> int:
    return int((time.thread_time() - thread_time) * 1_000_000)


@functools.lru_cache(maxsize=1024)
def _linear(pattern: str) -> tuple[Translation, Callable[[str], bool] | None]:
    translation = translate_pattern(pattern, for_regex=False)
    properties = re.findall(r"\\[pP]\{[^}]*\}", " ".join(sorted(translation.unicode_classes)))
    for token in properties:
        if linear_matcher(token) is None:
            raise ValueError(f"the Unicode property `{token[3:-1]}` is unknown")
    # pydantic-core misses some matches after it has tried `\B` inside a character's bytes.
    if r"\B" in translation.text:
        return translation, None
    if translation.size > (_MOST_WITH_PROPERTIES if properties else _LARGEST_LINEAR):
        return translation, None
    return translation, linear_matcher(translation.text)


@functools.lru_cache(maxsize=1024)
def linear_matcher(translated: str) -> Callable[[str], bool] | None:
    try:
        return SchemaValidator({"type": "str", "pattern": translated}).isinstance_python
    except SchemaError:
        return None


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
    import regex  # type: ignore[import-untyped, unused-ignore]

    try:
        return regex.compile(translated, regex.VERSION0, cache_pattern=False)
    except regex.error as error:
        raise ValueError(str(error).partition(" at position")[0]) from None
