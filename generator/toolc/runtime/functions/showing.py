"""How values are printed in results."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from ..call.state import charge, current_call
from ..data.errors import ToolError
from ..data.exact import dump_json, is_number
from ..data.files import File
from ..data.layout import CUT_NOTICE, lay_out, pick_fields
from ..data.marked import unblanked
from .values import as_integer, as_number, as_text, printed, wrong_value

_MISSING = "n/a"


def show(value: Any) -> str:
    if value is None:
        return _MISSING
    if isinstance(value, list) and not any(isinstance(item, dict | list) for item in value):
        charge(len(value))
        return ", ".join(map(show, value))
    text = show_data(value) if isinstance(value, dict | list) else printed(value)
    charge(len(text) // 100)
    if isinstance(value, dict | list):
        # Laying data out is dearer than copying text, and cutting it to fit takes many attempts.
        charge(len(text) // 10 + (10_000 if text.endswith(CUT_NOTICE) else 0))
    return text


def show_inline(value: Any) -> str:
    """Print on one line, so that a value cannot pass for further items of a list."""
    return " ".join(filter(None, map(str.strip, show(value).splitlines())))


def show_data(value: Any, fields: Iterable[str] = ()) -> str:
    call = current_call()
    if value is None:
        return _MISSING
    room = call.max_chars - sum(len(note) + 1 for note in call.notes)
    return lay_out(pick_fields(value, fields) if fields else value, max(room, 1))


def show_as(value: Any, spec: str, name: str = "") -> str:
    """Apply a format such as `.2f` or `>10`. The call's decimal context rounds half up."""
    if value is None:
        raise wrong_value(value, name, "a number" if spec[-1] in "fde%," else "a value")
    if spec.endswith("d"):
        return format(as_integer(value, name), spec)
    if spec.endswith("s") or not (is_number(value) or re.search(r"[fe%]$|,|^[-+ 0]", spec)):
        return format(as_text(value, name), spec)
    number, spec = Decimal(as_number(value, name)), spec if spec[-1] in "fe%" else f"{spec}f"
    text = format(number, spec)
    rounds_to_zero = not re.search("[1-9]", text)
    return format(number.copy_abs(), spec) if rounds_to_zero else text


def request_text(value: Any, name: str) -> str:
    """Print a value amid the text of a request, where a missing one must not go unnoticed."""
    if value is None:
        raise ToolError(f"`{name}` is missing, so the request cannot be made.")
    value = unblanked(value)
    return dump_json(value) if isinstance(value, dict | list | File) else printed(value)


def join_items(items: Iterable[Any], separator: str = ", ", needed: str = "") -> str:
    """Join items. In a request each is needed, and `needed` names their list for an error."""
    parts = [as_text(item, f"an item of {needed}") if needed else show(item) for item in items]
    charge(len(parts) * len(separator) // 100)
    return separator.join(parts)


def broken_rules(header: str, messages: list[str]) -> str:
    return "\n".join([header, *(f"- {message}" for message in messages)])
