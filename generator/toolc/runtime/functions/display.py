"""Print values and lists in results and templates."""

import re
import string
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import Any

from ..call import UNLIMITED_CHARS, add_truncation_hint, charge, current_call, room_left
from ..errors import ToolError
from ..escaping import JsonText, Verbatim, composed, joined
from ..files import File
from ..layout import TRUNCATION_NOTICE, displayed_number, lacks_items, lay_out, pick_fields
from ..scalars import dump_json, is_number, read_number, shorten, truncated
from ..string_types import BrokenRules, structured, unredacted
from ..threads import computed
from ..truncation import incomplete
from .values import as_integer, as_number, as_text, charge_whole, printed, wrong_value

MISSING = "n/a"


def show(value: Any) -> str:
    if value is None:
        return MISSING
    if isinstance(value, list) and not any(isinstance(item, dict | list) for item in value):
        charge(len(value))
        return ", ".join(map(show, value))
    if isinstance(value, Decimal):
        return displayed_number(value) or printed(value)
    is_data = isinstance(value, (dict, list))
    text = show_data(value) if is_data else printed(value)
    charge(len(text) // 100)
    if is_data:
        # Laying data out is dearer than copying text, and truncating it takes many attempts.
        charge(len(text) // 10 + (10_000 if text.endswith(TRUNCATION_NOTICE) else 0))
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


async def show_result(value: Any, fields: Sequence[str] = ()) -> str:
    """Lay out a value as a tool's whole result."""
    return await computed(show_data, value, fields)


def show_data(value: Any, fields: Sequence[str] = (), reserved: int = 0) -> str:
    if value is None:
        return MISSING
    query = current_call().query
    whole = structured(value) if fields or (query and query.picks) else value
    picked = pick_fields(whole, fields) if fields else whole
    records, kept = (it if isinstance(it, list) else [it] for it in (whole, picked))
    shows_nothing = fields and records and records[0] and all(record == {} for record in kept)
    if shows_nothing and not (query and query.chooses):
        keys = shorten(", ".join(records[0]), 200)
        return f"The reply has none of this tool's `fields`. Its own are: {keys}"
    if query:
        return query.text(whole, fields)
    text = lay_out(picked, max(room_left() - reserved, 1), fields)
    if lacks_items(text) and add_truncation_hint():
        return lay_out(picked, max(room_left() - reserved, 1), fields)
    return text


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
    value = unredacted(value)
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


class Listing:
    """Loop over it, and `add` the lines of each item."""

    def __init__(
        self,
        items: list[Any],
        *,
        header: str | None = None,
        footer: str | None = None,
        limit: int | None = None,
        skip: int | None = None,
        argument: str = "",
    ) -> None:
        """`skip` is the value of the `argument` that continues the list, if it has one."""
        self.items = items
        self.header = header
        self.footer = footer
        self._limit = None if limit is None else max(limit, 0)
        self._skip, self._argument = max(skip or 0, 0), argument
        # One for each item that is shown, which may be empty.
        self._entries: list[str] = []
        self._lines: list[str] = []

    def __iter__(self) -> Iterator[Any]:
        around = [self.header, self.footer, self._ending(len(self.items), len(self.items))]
        room = room_left() - sum(len(text) + 1 for text in around if text) - 12
        for item in self.items[self._skip :][: self._limit]:
            self._lines = []
            yield item
            entry = joined("\n", self._lines)
            if len(entry) >= room and any(self._entries):
                self._make_room(0 if self._argument else add_truncation_hint() - room)
                return
            self._entries.append(truncated(entry, max(room, 40)))
            room -= len(entry) + bool(entry)

    def _make_room(self, needed: int) -> None:
        while needed > 0 and len(self._entries) > 1:
            needed -= len(self._entries.pop())

    def _ending(self, left: int, passed: int) -> str:
        how = f" (call again with {self._argument}={passed})" if self._argument else ""
        return f"… and {left:,} more{how}"

    def add(self, line: str) -> None:
        self._lines.append(line)

    def add_list(self, text: str) -> None:
        """Add the text of a list inside this one. An empty one takes no line."""
        if text:
            self._lines.append(text)

    def text(self) -> str:
        """Return the list, or nothing if it has no entries."""
        if self._skip >= len(self.items) > 0 and current_call().notes:
            return f"`{self._argument}` reaches only the first {len(self.items):,}."
        if self._skip >= len(self.items) > 0:
            return f"There are only {len(self.items):,}, so none is left after {self._skip:,}."
        passed = self._skip + len(self._entries)
        entries = [*filter(None, self._entries)]
        if passed < len(self.items):
            call = current_call()
            if call.purpose == "required" and call.max_chars == UNLIMITED_CHARS:
                raise incomplete(f"the result's `limit` is {self._limit}")
            entries.append(self._ending(len(self.items) - passed, passed))
        lines = [self.header, *entries, self.footer] if entries else []
        return joined("\n", [line for line in lines if line is not None])
