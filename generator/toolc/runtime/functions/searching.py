"""The functions of expressions that search text with a pattern."""

import re
from typing import Annotated, Any

from ..call.state import charge
from ..data.errors import ToolError
from ..data.optional import optional_module
from ..data.patterns import matcher, needs_regex
from .declaring import Takes, TextOrNull, expression_function
from .showing import whole_text

_GROUP_NUMBER = re.compile(r"\$([1-9$])")


class WithGroups(str):
    """A replacement that the spec writes out. Only there does `$1` stand for a group."""


def _check_pattern(pattern: str) -> None:
    if re.search("[\0-\b]", pattern):
        raise ToolError(r"In plain quotes, `\b` and `\1` are control characters. Write r'...'.")
    try:
        matcher(pattern)
    except ValueError as error:
        raise ToolError(f"This is no pattern: {error}.") from None


def _matches(pattern: str, text: str) -> Any:
    return optional_module("data.backtracking").backtracker(pattern).matches(text, charge)


def _regex_marker(pattern: str) -> str | None:
    return "regex_pattern" if needs_regex(pattern) else None


_TAKES_PATTERN = Takes("a pattern", check=_check_pattern, only_literal=True)
_Pattern = Annotated[str, _TAKES_PATTERN._replace(marker=_regex_marker)]
# Only `regex` tells where a match is.
_LocatedPattern = Annotated[str, _TAKES_PATTERN._replace(marker=lambda pattern: "regex_pattern")]


@expression_function("matches", steps=2, heavy=True)
def has_match(text: TextOrNull, pattern: _Pattern) -> bool:
    return text is not None and matcher(pattern)(whole_text(text), charge)


@expression_function("find", steps=5, chars=30, heavy=True)
def first_match(text: TextOrNull, pattern: _LocatedPattern) -> str | None:
    found = None if text is None else next(_matches(pattern, whole_text(text)), None)
    return found.value if found else None


@expression_function("find_all", steps=5, chars=30, heavy=True)
def all_matches(text: TextOrNull, pattern: _LocatedPattern) -> list[str]:
    values = []
    for found in () if text is None else _matches(pattern, whole_text(text)):
        values.append(found.value or "")
        charge(1 + len(values[-1]) // 100)
    return values


def _filled(replacement: WithGroups, groups: list[str | None]) -> str:
    known = {"$": "$", **{str(number): group or "" for number, group in enumerate(groups, 1)}}
    return _GROUP_NUMBER.sub(lambda mark: known.get(mark[1], mark[0]), replacement)


@expression_function("replace_pattern", steps=5, chars=30, heavy=True)
def replace_matches(text: TextOrNull, pattern: _LocatedPattern, by: str) -> TextOrNull:
    if text is None:
        return None
    whole, parts, done = whole_text(text), [], 0
    for found in _matches(pattern, whole):
        replacement = _filled(by, found.groups) if isinstance(by, WithGroups) else by
        charge(1 + len(replacement) // 10)
        parts += [whole[done : found.start], replacement]
        done = found.end
    return "".join(parts) + whole[done:]
