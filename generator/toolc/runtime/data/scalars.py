"""Single values as text."""

from typing import Any

from .exact import is_number, number_text, shorten


def scalar_text(value: Any) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if value is None:
        return "null"
    return number_text(value) if is_number(value) else str(value)


def cut_text(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    notice = f"… [cut: {len(text):,} characters in all]"
    return text[: limit - len(notice)] + notice if limit > len(notice) else shorten(text, limit)
