"""How values are printed in results."""

from collections.abc import Iterable
from typing import Any

from ..call.state import UNLIMITED_CHARS, advise_on_cut, charge, room_left
from ..data.exact import shorten
from ..data.layout import CUT_NOTICE, lay_out, pick_fields
from ..data.marked import structured
from .values import charge_whole, printed

MISSING = "n/a"


def show(value: Any) -> str:
    if value is None:
        return MISSING
    if isinstance(value, list) and not any(isinstance(item, dict | list) for item in value):
        charge(len(value))
        return ", ".join(map(show, value))
    is_data = isinstance(value, (dict, list))
    text = show_data(value) if is_data else printed(value)
    charge(len(text) // 100)
    if is_data:
        # Laying data out is dearer than copying text, and cutting it to fit takes many attempts.
        charge(len(text) // 10 + (10_000 if text.endswith(CUT_NOTICE) else 0))
    return text


def whole_text(value: Any) -> str:
    """Print a value as `show` does, but never truncated, for an expression to work on."""
    if not isinstance(value, dict | list):
        return show(value)
    if isinstance(value, list) and not any(isinstance(item, dict | list) for item in value):
        return show(value)
    charge_whole(value)
    text = lay_out(value, UNLIMITED_CHARS)
    charge(len(text) // 10)
    return text


def show_inline(value: Any) -> str:
    """Print on one line, so that a value cannot pass for further items of a list."""
    return " ".join(filter(None, map(str.strip, show(value).splitlines())))


def show_data(value: Any, fields: Iterable[str] = (), reserved: int = 0) -> str:
    if value is None:
        return MISSING
    if fields:
        whole = structured(value)
        value = pick_fields(whole, fields)
        records, picked = (it if isinstance(it, list) else [it] for it in (whole, value))
        if records and records[0] and all(record == {} for record in picked):
            keys = shorten(", ".join(records[0]), 200)
            return f"The reply has none of this tool's `fields`. Its own are: {keys}"
    text = lay_out(value, max(room_left() - reserved, 1))
    is_cut = len(text) < len(value) if isinstance(value, str) else text.endswith(CUT_NOTICE)
    return lay_out(value, max(room_left() - reserved, 1)) if is_cut and advise_on_cut() else text
