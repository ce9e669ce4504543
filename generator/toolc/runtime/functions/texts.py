"""The functions of expressions that work on text."""

from collections.abc import Callable
from typing import Any

from ..call.state import MAX_WORK, charge
from ..data.exact import shorten
from ..data.marked import Untyped
from .declaring import TextOrNull, expression_function
from .showing import whole_text


def changed_text(value: Any, change: Callable[[str], str]) -> Any:
    return None if value is None else change(whole_text(value))


@expression_function("text", chars=None)
def to_text(value: Any) -> Any:
    text = changed_text(value, lambda whole: whole)
    return str(text) if isinstance(text, Untyped) else text


@expression_function("lower", chars=None)
def lower_text(text: TextOrNull) -> TextOrNull:
    return changed_text(text, str.lower)


@expression_function("upper", chars=None)
def upper_text(text: TextOrNull) -> TextOrNull:
    return changed_text(text, str.upper)


@expression_function("trim", chars=None)
def trim_text(text: TextOrNull) -> TextOrNull:
    return changed_text(text, str.strip)


@expression_function("truncate", chars=None)
def truncate_text(text: TextOrNull, length: int) -> TextOrNull:
    return changed_text(text, lambda whole: shorten(whole, max(length, 1)))


@expression_function("starts_with")
def text_starts_with(text: str, start: str) -> bool:
    return text.startswith(start)


@expression_function("ends_with")
def text_ends_with(text: str, end: str) -> bool:
    return text.endswith(end)


@expression_function("split", heavy=True)
def split_text(text: str, separator: str = "") -> list[str]:
    parts = text.split(separator or None, MAX_WORK)
    charge(len(parts))
    return parts


@expression_function("replace", heavy=True)
def replace_text(text: TextOrNull, old: str, new: str) -> TextOrNull:
    charge(whole_text(text).count(old) * (len(new) + 1) // 10)
    return changed_text(text, lambda whole: whole.replace(old, new) if old else whole)
