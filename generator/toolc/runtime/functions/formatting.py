"""Values in a format that a template gives, joined, or amid the text of a request."""

import re
import string
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from ..call.state import charge
from ..data.errors import ToolError
from ..data.escaping import JsonText, Verbatim, composed, joined
from ..data.exact import dump_json, is_number, read_number
from ..data.files import File
from ..data.marked import BrokenRules, unblanked
from .showing import whole_text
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
        text = format(as_integer(value, name), spec)
        return JsonText(text) if spec == "d" else text
    if spec.endswith("s") or not (is_number(value) or re.search(r"[fe%]$|,|^[-+ 0]", spec)):
        return format(as_text(value, name), spec)
    number, spec = Decimal(as_number(value, name)), spec if spec[-1] in "fe%" else f"{spec}f"
    text = format(number, spec)
    rounds_to_zero = not re.search("[1-9]", text)
    text = format(number.copy_abs(), spec) if rounds_to_zero else text
    return text if read_number(text) is None else JsonText(text)


def request_text(value: Any, name: str) -> str:
    """Print a value amid the text of a request, where a missing one must not go unnoticed."""
    if value is None:
        raise ToolError(f"`{name}` is missing, so the request cannot be made.")
    value = unblanked(value)
    return JsonText(dump_json(value)) if isinstance(value, dict | list | File) else printed(value)


def compose(template: str, *values: str) -> str:
    """Fill each `{}` of a template, and remember which parts are values, to escape them later."""
    charge((len(template) + sum(map(len, values))) // 100)
    parts, remaining = list[str](), iter(values)
    for literal, field, _, _ in string.Formatter().parse(template):
        if literal and parts and isinstance(parts[-1], Verbatim):
            parts[-1] = Verbatim(parts[-1] + literal)
        elif literal:
            parts.append(Verbatim(literal))
        if field is not None:
            parts.append(next(remaining))
    return composed(parts)


def join_items(
    items: Iterable[Any], separator: str = ", ", needed: str = "", is_written: bool = True
) -> str:
    """Join items. In a request each is needed, and `needed` names their list for an error."""
    parts = [as_text(it, f"an item of {needed}") if needed else whole_text(it) for it in items]
    charge(len(parts) * len(separator) // 100)
    if is_written:
        return joined(separator, parts)
    return composed([part for item in parts for part in (separator, item)][1:])


def broken_rules(header: str, messages: list[str]) -> str:
    return BrokenRules("\n".join([header, *(f"- {message}" for message in messages)]))
