"""JSON Schema's ECMA-262 patterns, matched in bounded time.

pydantic-core's engine takes linear time, so it answers whenever it can. What it lacks
(look-around, back-references, large counts, the places of matches) is in `backtracking.py`.
"""

import functools
import re
import time
from collections.abc import Callable

from pydantic_core import SchemaError, SchemaValidator

from .errors import ArgumentError, ToolError
from .exact import brief, shorten
from .optional import optional_module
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
        test: Callable[..., bool] = optional_module("data.backtracking").backtracker(pattern).test
        return test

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
