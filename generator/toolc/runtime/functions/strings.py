"""Functions on strings, with and without patterns."""

import difflib
import re
from collections.abc import Callable
from typing import Annotated, Any

from ..call import MAX_WORK, charge
from ..errors import ToolError
from ..escaping import Composed, Verbatim, composed
from ..scalars import shorten
from ..string_types import Untyped
from ..validation.patterns import backtracker, matcher, needs_regex
from .display import whole_text
from .registry import Takes, TextOrNull, Written, expression_function
from .values import as_text


def changed_text(value: Any, change: Callable[[str], str]) -> Any:
    return None if value is None else change(whole_text(value))


def _changed_letters(value: Any, change: Callable[[str], str]) -> Any:
    """Change a string's case, and keep what is known of it and of each of its parts."""
    if isinstance(value, Composed):
        return composed(_changed_letters(part, change) for part in value.parts)
    text = changed_text(value, change)
    return _of_same_kind(text, value)


def _trimmed(value: Any, strip: Callable[[str], str], end: int) -> Any:
    if not isinstance(value, Composed):
        return _of_same_kind(changed_text(value, strip), value)
    parts = list(value.parts)
    while parts and not strip(parts[end]):
        del parts[end]
    if parts:
        parts[end] = _trimmed(parts[end], strip, end)
    return composed(parts)


def _of_same_kind(text: Any, source: Any) -> Any:
    kind = next((kind for kind in (Untyped, Verbatim) if isinstance(source, kind)), None)
    return kind(text) if kind else text


@expression_function("text", chars=None)
def to_text(value: Any) -> Any:
    text = changed_text(value, lambda whole: whole)
    return str(text) if isinstance(text, Untyped) else text


@expression_function("lower", chars=None)
def lower_text(text: TextOrNull) -> TextOrNull:
    return _changed_letters(text, str.lower)


@expression_function("upper", chars=None)
def upper_text(text: TextOrNull) -> TextOrNull:
    return _changed_letters(text, str.upper)


@expression_function("trim", chars=None)
def trim_text(text: TextOrNull) -> TextOrNull:
    return _trimmed(_trimmed(text, str.lstrip, 0), str.rstrip, -1)


@expression_function("truncate", chars=None)
def truncate_text(text: TextOrNull, length: int) -> TextOrNull:
    return changed_text(text, lambda whole: shorten(whole, max(length, 1)))


@expression_function("starts_with")
def text_starts_with(text: str, start: str) -> bool:
    return text.startswith(start)


@expression_function("ends_with")
def text_ends_with(text: str, end: str) -> bool:
    return text.endswith(end)


@expression_function("closest", steps=5)
def closest_text(text: str, choices: list[Any], name: Written) -> str | None:
    """Return the choice that is most like `text`, whatever its case, or None if none is close."""
    spellings = {as_text(it, f"an item of {name}").casefold(): it for it in reversed(choices)}
    charge(sum(len(text) * len(spelling) for spelling in spellings) // 50)
    found = difflib.get_close_matches(text.casefold(), spellings, n=1)
    return str(spellings[found[0]]) if found else None


@expression_function("split")
def split_text(text: str, separator: str = "") -> list[str]:
    parts = text.split(separator or None, MAX_WORK)
    charge(len(parts))
    return parts


@expression_function("replace")
def replace_text(text: TextOrNull, old: str, new: str) -> TextOrNull:
    charge(whole_text(text).count(old) * (len(new) + 1) // 10)
    return changed_text(text, lambda whole: whole.replace(old, new) if old else whole)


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
    return backtracker(pattern).matches(text, charge)


def _regex_marker(pattern: str) -> str | None:
    return "regex_pattern" if needs_regex(pattern) else None


_TAKES_PATTERN = Takes("a pattern", check=_check_pattern, only_literal=True)
_Pattern = Annotated[str, _TAKES_PATTERN._replace(marker=_regex_marker)]
# Only `regex` tells where a match is.
_LocatedPattern = Annotated[str, _TAKES_PATTERN._replace(marker=lambda pattern: "regex_pattern")]


@expression_function("matches", steps=2)
def has_match(text: TextOrNull, pattern: _Pattern) -> bool:
    return text is not None and matcher(pattern)(whole_text(text), charge)


@expression_function("find", steps=5, chars=30)
def first_match(text: TextOrNull, pattern: _LocatedPattern) -> str | None:
    found = None if text is None else next(_matches(pattern, whole_text(text)), None)
    return found.value if found else None


@expression_function("find_all", steps=5, chars=30)
def all_matches(text: TextOrNull, pattern: _LocatedPattern) -> list[str]:
    values = []
    for found in () if text is None else _matches(pattern, whole_text(text)):
        values.append(found.value or "")
        charge(1 + len(values[-1]) // 100)
    return values


def _filled(replacement: WithGroups, groups: list[str | None]) -> str:
    known = {"$": "$", **{str(number): group or "" for number, group in enumerate(groups, 1)}}
    return _GROUP_NUMBER.sub(lambda mark: known.get(mark[1], mark[0]), replacement)


@expression_function("replace_pattern", steps=5, chars=30)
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
