"""Values in a format that a template gives, joined, or amid the text of a request."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from ..call.state import charge
from ..data.errors import ToolError
from ..data.exact import dump_json, is_number
from ..data.files import File
from ..data.marked import unblanked
from .showing import show
from .values import as_integer, as_number, as_text, printed, wrong_value

_NOT_FINITE = re.compile(r"(?i)[-+]?(nan|inf|infinity)")


def show_as(value: Any, spec: str, name: str = "") -> str:
    """Format a value for a reader, to whom a measurement such as `NaN` is no mistake."""
    if isinstance(value, str | Decimal) and _NOT_FINITE.fullmatch(str(value)):
        padding = re.match(r"(.?[<>^])?[-+ ]?0?([0-9]*)", spec)
        if padding and not spec.endswith("s"):
            return format(str(value), f"{padding[1] or ''}{padding[2]}")
    return formatted(value, spec, name)


def formatted(value: Any, spec: str, name: str = "") -> str:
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
