"""The functions of expressions that search text with a pattern."""

import re
from typing import Annotated

from ..call.state import charge
from ..data.errors import ToolError
from ..data.patterns import match_finder, matcher
from .declaring import Takes, TextOrNull, expression_function
from .showing import show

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


_Pattern = Annotated[str, Takes("a pattern", check=_check_pattern, only_literal=True)]


@expression_function("matches", steps=2, heavy=True)
def has_match(text: TextOrNull, pattern: _Pattern) -> bool:
    return text is not None and matcher(pattern)(show(text), charge)


@expression_function("find", steps=5, chars=30, heavy=True)
def first_match(text: TextOrNull, pattern: _Pattern) -> str | None:
    found = None if text is None else next(match_finder(pattern)(show(text), charge), None)
    return found.value if found else None


@expression_function("find_all", steps=5, chars=30, heavy=True)
def all_matches(text: TextOrNull, pattern: _Pattern) -> list[str]:
    values = []
    for found in () if text is None else match_finder(pattern)(show(text), charge):
        values.append(found.value or "")
        charge(1 + len(values[-1]) // 100)
    return values


def _filled(replacement: WithGroups, groups: list[str | None]) -> str:
    known = {"$": "$", **{str(number): group or "" for number, group in enumerate(groups, 1)}}
    return _GROUP_NUMBER.sub(lambda mark: known.get(mark[1], mark[0]), replacement)


@expression_function("replace_pattern", steps=5, chars=30, heavy=True)
def replace_matches(text: TextOrNull, pattern: _Pattern, by: str) -> TextOrNull:
    if text is None:
        return None
    whole, parts, done = show(text), [], 0
    for found in match_finder(pattern)(whole, charge):
        replacement = _filled(by, found.groups) if isinstance(by, WithGroups) else by
        charge(1 + len(replacement) // 10)
        parts += [whole[done : found.start], replacement]
        done = found.end
    return "".join(parts) + whole[done:]
