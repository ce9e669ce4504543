"""JSON Schema's ECMA-262 patterns, matched in bounded time.

pydantic's engine takes linear time, so it answers whenever it can. What it lacks (look-around,
back-references, large counts, the places of matches) is done in counted steps.
"""

import functools
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from pydantic_core import SchemaError, SchemaValidator

from .errors import ArgumentError, ToolError
from .exact import brief, shorten
from .matching import PatternProgram, Spend

_Ranges = list[tuple[int, int]]

# The steps that one text may take: some for any text, more for each character, and the most.
_BASE_STEPS, _STEPS_PER_CHAR, _MOST_STEPS = 100_000, 10, 3_000_000
# pydantic's engine cannot be interrupted. At worst it takes the pattern's size times the text's.
_MOST_UNINTERRUPTED = 20_000_000
# It writes a Unicode property out for each count, and is slow to find that it has no room.
_MOST_WITH_PROPERTIES = 200
_LAST_POINT = 0x10FFFF
_CLASS_ESCAPES = {
    "d": "09",
    "w": "09AZ__az",
    "s": "\t\r  \xa0\xa0\u1680\u1680\u2000\u200a\u2028\u2029\u202f\u202f\u205f\u205f\u3000\u3000",
}
# Documents written from Java code use its POSIX names.
_POSIX_CLASSES = {
    "ASCII": "\x00\x7f",
    "Alnum": "09AZaz",
    "Alpha": "AZaz",
    "Blank": "\t\t  ",
    "Cntrl": "\x00\x1f\x7f\x7f",
    "Digit": "09",
    "Graph": "!~",
    "Lower": "az",
    "Print": " ~",
    "Punct": "!/:@[`{~",
    "Space": "\t\r  ",
    "Upper": "AZ",
    "XDigit": "09AFaf",
}
_CONTROL_ESCAPES = {"t": "\t", "n": "\n", "v": "\v", "f": "\f", "r": "\r", "0": "\0", "b": "\b"}
_PATTERN_ESCAPE = (
    r"\\[pP]\{[^}]*\}|\\[ux]\{[0-9a-fA-F]{1,6}\}|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w"
    r"|\\u[0-9a-fA-F]{4}|\\x[0-9a-fA-F]{2}|\\c[A-Za-z]|\\k<\w+>|\\."
)
_PATTERN_TOKEN = re.compile(
    rf"{_PATTERN_ESCAPE}|\[(?:\\.|[^\\\]])*\]|\(\?<\w+>|\(\?(?:[:=!]|<[=!]|[a-z]+[):])"
    r"|\{[0-9]+(?:,[0-9]*)?\}|.",
    re.DOTALL,
)
_CLASS_TOKEN = re.compile(rf"{_PATTERN_ESCAPE}|.", re.DOTALL)


class PatternMatch(NamedTuple):
    start: int
    end: int
    # The first group if the pattern has one, which is None if it took no part; else the match.
    value: str | None
    groups: list[str | None]


@functools.lru_cache(maxsize=1024)
def matcher(pattern: str) -> Callable[..., bool]:
    """Return a test for whether a text holds a match. Raises ValueError for a bad pattern.

    The test raises ToolError for a text that takes too many steps. To count the steps of many
    texts together, give it a second argument: a function that is also told of them, and may raise.
    """
    program, translated = _program(pattern), "".join(_translate(pattern, for_python=False))
    is_too_large = program.size > _MOST_WITH_PROPERTIES and "\\p{" in translated.lower()
    linear = None if is_too_large else _linear(translated)

    def test(text: str, spend: Spend | None = None) -> bool:
        spend = _allowance(pattern, text, spend)
        if linear and program.size * len(text) <= _MOST_UNINTERRUPTED:
            spend(min(program.size, len(text)) * len(text) // 200)
            return linear(text)
        return any(program.search(text, spend))

    return test


def match_finder(pattern: str) -> Callable[..., Iterator[PatternMatch]]:
    """Return a function that yields a text's successive matches, as JavaScript's `matchAll` does.

    It takes every pattern that `matcher` takes, and is bounded in the same way.
    """
    program = _program(pattern)

    def each(text: str, spend: Spend | None = None) -> Iterator[PatternMatch]:
        for start, end, groups in program.search(text, _allowance(pattern, text, spend)):
            yield PatternMatch(start, end, groups[0] if groups else text[start:end], groups)

    return each


def argument_matches(pattern: str, text: str, spend: Spend) -> bool:
    try:
        return matcher(pattern)(text, spend)
    except ArgumentError:
        raise
    except ToolError as error:
        raise ArgumentError(f"{brief(text)} cannot be checked. {error}") from None


def _allowance(pattern: str, text: str, shared: Spend | None) -> Spend:
    left = min(_BASE_STEPS + _STEPS_PER_CHAR * len(text), _MOST_STEPS)

    def spend(steps: int) -> None:
        nonlocal left
        left -= steps
        if shared:
            shared(steps)
        if left < 0:
            raise ToolError(
                f"The pattern {shorten(pattern, 100)} takes too many steps on a text of"
                f" {len(text):,} characters."
            )

    return spend


@functools.lru_cache(maxsize=1024)
def _program(pattern: str) -> PatternProgram:
    try:
        return PatternProgram(_translate(pattern, for_python=True), re.ASCII * pattern.isascii())
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _linear(translated: str) -> Callable[[str], bool] | None:
    try:
        return SchemaValidator({"type": "str", "pattern": translated}).isinstance_python
    except SchemaError:
        return None


def _translate(pattern: str, for_python: bool) -> list[str]:
    end = r"\Z" if for_python else r"\z"
    fixed = {"$": end, r"\z": end, r"\Z": end, r"\A": r"\A"}
    fixed["."] = "." if "(?s" in pattern else r"[^\n\r\u2028\u2029]"
    for boundary in (r"\b", r"\B"):
        fixed[boundary] = boundary if for_python else f"(?-u:{boundary})"
    parts = []
    for token in _PATTERN_TOKEN.findall(pattern):
        if token in fixed:
            parts.append(fixed[token])
        elif token in ("[", "\\"):
            raise ValueError(f"`{token}` is left open")
        elif token[0] == "[":
            parts.append(_translate_class(token[1:-1], for_python))
        elif named := re.fullmatch(r"\(\?<(\w+)>|\\k<(\w+)>", token):
            parts.append(f"(?P<{named[1]}>" if named[1] else f"(?P={named[2]})")
        elif re.fullmatch(r"[()|*+?^]|\(\?.+|\{.+\}|\\[1-9]", token):
            parts.append(token)
        else:
            parts.append(_translate_class(token, for_python))
    return parts


def _translate_class(body: str, for_python: bool) -> str:
    negated = body.startswith("^")
    tokens, members = _CLASS_TOKEN.findall(body[negated:]), []
    while tokens:
        member = _class_member(tokens.pop(0), for_python)
        # Beside a class such as `\w`, a hyphen stands for itself.
        if isinstance(member, int) and len(tokens) > 1 and tokens[0] == "-":
            last = _class_member(tokens[1], for_python)
            if isinstance(last, int):
                if last < member:
                    raise ValueError("a range runs backwards")
                member, tokens = _range_text([(member, last)]), tokens[2:]
        members.append(_range_text([(member, member)]) if isinstance(member, int) else member)
    if not any(members):
        negated, members = not negated, [_range_text([(0, _LAST_POINT)])]
    return f"[{'^' * negated}{''.join(members)}]"


def _class_member(token: str, for_python: bool) -> int | str:
    """Return a code point, or the ranges of a class as text."""
    if len(token) == 1:
        return ord(token)
    letter, rest = token[1], token[2:].strip("{}")
    if letter.lower() in _CLASS_ESCAPES:
        return _range_text(_bounds(_CLASS_ESCAPES[letter.lower()]), letter.isupper())
    if letter in "pP" and rest in _POSIX_CLASSES:
        return _range_text(_bounds(_POSIX_CLASSES[rest]), letter == "P")
    if letter in "pP" and rest:
        return _range_text(_category(rest), letter == "P") if for_python else token
    if letter in "ux" and rest:
        if "\\" in rest:
            return ord(bytes.fromhex(rest.replace("\\u", "")).decode("utf-16-be"))
        return min(int(rest, 16), _LAST_POINT)
    if letter == "c" and rest:
        return ord(rest) % 32
    return ord(_CONTROL_ESCAPES.get(letter, letter))


def _bounds(pairs: str) -> _Ranges:
    return [(ord(first), ord(last)) for first, last in zip(pairs[::2], pairs[1::2], strict=True)]


@functools.cache
def _category(name: str) -> _Ranges:
    if not (has := _linear(f"\\p{{{name}}}")):
        raise ValueError(f"the Unicode property `{name}` is unknown")
    blocks = ("".join(map(chr, range(first, first + 256))) for first in range(0, 0x32400, 256))
    marks = b"".join(bytes(map(has, block)) if has(block) else bytes(256) for block in blocks)
    return [(run.start(), run.end() - 1) for run in re.finditer(b"\x01+", marks)]


def _range_text(ranges: _Ranges, inverted: bool = False) -> str:
    if inverted:
        starts = [0, *(last + 1 for _, last in ranges)]
        ends = [*(first - 1 for first, _ in ranges), _LAST_POINT]
        ranges = list(zip(starts, ends, strict=True))
    # Text holds no surrogates, and pydantic's engine refuses to name one.
    halves = [part for a, b in ranges for part in ((a, min(b, 0xD7FF)), (max(a, 0xE000), b))]
    return "".join(f"\\U{first:08x}-\\U{last:08x}" for first, last in halves if first <= last)
