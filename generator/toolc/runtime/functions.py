"""The functions that expressions may call, where Python's own would not do."""

import datetime
import decimal
import html
import re
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from decimal import Decimal
from typing import Any

from .calls import charge, current_call
from .errors import ToolError
from .exact import MAX_DIGITS, brief, is_number, read_number, shorten
from .texts import show
from .values import as_number, get, wrong_value
from .xml_data import stands_for_list

# A spec's test sets this, so that its expected result holds on every day.
FIXED_TODAY: ContextVar[str | None] = ContextVar("toolc_today", default=None)

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def length_of(value: Any, name: str) -> int:
    if value is not None and not isinstance(value, str | list | dict):
        raise wrong_value(value, name, "a list or text")
    return 1 if stands_for_list(value) else len(value or ())


def first_of(items: Iterable[Any]) -> Any:
    return next(iter(items), None)


def last_of(items: Iterable[Any]) -> Any:
    return first_of(reversed(list(items)))


def sum_of(items: Iterable[Any], name: str) -> Any:
    # True counts as one, so that `sum(x > 1 for x in items)` counts.
    return sum(x if isinstance(x, bool) else as_number(x, f"an item of {name}") for x in items)


def sort_items(items: Iterable[Any], name: str, by: str = "", reverse: bool = False) -> list[Any]:
    """Sort by the items themselves or by a dotted field. Nulls come last either way."""
    keyed = [(get(item, *by.split(".")) if by else item, item) for item in items]
    known = [pair for pair in keyed if pair[0] is not None]
    words = [pair for pair in known if isinstance(pair[0], str) and read_number(pair[0]) is None]
    numbers = [
        (as_number(key, by or f"an item of {name}"), item)
        for key, item in known
        if not isinstance(key, str) or read_number(key) is not None
    ]
    # Words follow numbers, so that "on request" is never the lowest or the highest price.
    groups = (
        sorted(group, key=lambda pair: pair[0], reverse=reverse) for group in (numbers, words)
    )
    return [item for group in groups for _, item in group] + [i for key, i in keyed if key is None]


def min_of(items: Iterable[Any], name: str = "", by: str = "") -> Any:
    return first_of(sort_items(items, name, by))


def max_of(items: Iterable[Any], name: str = "", by: str = "") -> Any:
    return first_of(sort_items(items, name, by, reverse=True))


def unique_items(items: Iterable[Any]) -> list[Any]:
    seen: dict[Any, Any] = {}
    for item in items:
        seen.setdefault(item if is_number(item) else (repr(item),), item)
    return list(seen.values())


def pluck_field(items: Iterable[Any], path: str) -> list[Any]:
    return [get(item, *path.split(".")) for item in items]


def entries_of(record: Any, name: str) -> list[Any]:
    if record is not None and not isinstance(record, dict):
        raise wrong_value(record, name, "an object")
    charge(len(record or ()))
    return [{"key": key, "value": value} for key, value in (record or {}).items()]


def first_known(*values: Any) -> Any:
    return first_of(value for value in values if value is not None)


def round_half_up(number: Any, places: int = 0) -> Any:
    if abs(places) > MAX_DIGITS:
        raise ToolError(f"Cannot round to {brief(places)} places.")
    rounded = Decimal(number).quantize(Decimal(1).scaleb(-places), decimal.ROUND_HALF_UP)
    return rounded if places > 0 else int(rounded)


def to_number(value: Any, name: str) -> Any:
    return None if value is None else as_number(value, name)


def is_numeric(value: Any) -> bool:
    return read_number(value) is not None if isinstance(value, str) else is_number(value)


def _changed_text(value: Any, change: Callable[[str], str]) -> Any:
    # Null stays null, so that it can still print as `n/a`.
    return None if value is None else change(show(value))


def to_text(value: Any) -> Any:
    return _changed_text(value, str)


def lower_text(value: Any) -> Any:
    return _changed_text(value, str.lower)


def upper_text(value: Any) -> Any:
    return _changed_text(value, str.upper)


def trim_text(value: Any) -> Any:
    return _changed_text(value, str.strip)


def truncate_text(value: Any, limit: int) -> Any:
    return _changed_text(value, lambda text: shorten(current_call().scrubbed(text), max(limit, 1)))


def split_text(text: str, separator: str = "") -> list[str]:
    charge(text.count(separator or " "))
    return text.split(separator or None)


def replace_text(value: Any, old: str, new: str) -> Any:
    charge(show(value).count(old) * (len(new) + 1) // 10)
    return _changed_text(value, lambda text: text.replace(old, new) if old else text)


def untagged_text(value: Any) -> Any:
    return _changed_text(value, strip_tags)


def strip_tags(text: str) -> str:
    text = re.sub(r"(?i)<(br|/p|/div|/li|/h\d|/title|/t[dhr])\b[^<>]*>", " ", text)
    # Without its mark, 10<sup>6</sup> would read as 106. In `a<b and c>d` there is no tag.
    text = re.sub(r"(?i)<sup>", "^", text)
    text = re.sub(r"</?[A-Za-z][\w:-]*(\s*/?|\s[^<>=]*=[^<>]*)>|<[!?][^<>]*>", "", text)
    return " ".join(html.unescape(text).split())


def date_today() -> str:
    return FIXED_TODAY.get() or datetime.datetime.now(datetime.UTC).date().isoformat()


def _read_date(value: Any, name: str, pattern: str = "") -> datetime.date:
    try:
        if pattern:
            return datetime.datetime.strptime(str(value)[:200], pattern).date()
        if is_number(value):
            seconds = int(as_number(value, name))
            return datetime.datetime.fromtimestamp(seconds, datetime.UTC).date()
        return datetime.date.fromisoformat(re.split("[T ]", value[:30])[0])
    except (ValueError, TypeError, KeyError, OverflowError, OSError, re.error):
        raise wrong_value(value, name, f"a date ({pattern or 'YYYY-MM-DD'})") from None


def to_date(value: Any, name: str, pattern: str = "") -> str:
    return _read_date(value, name, pattern).isoformat()


def date_plus_days(date: str, days: int) -> str:
    try:
        return (datetime.date.fromisoformat(date) + datetime.timedelta(days)).isoformat()
    except OverflowError:
        raise ToolError(f"{date} plus {brief(days)} days is beyond the calendar.") from None


def date_difference(start: str, end: str) -> int:
    return (datetime.date.fromisoformat(end) - datetime.date.fromisoformat(start)).days


def date_weekday(date: str) -> str:
    return _WEEKDAYS[datetime.date.fromisoformat(date).weekday()]


def date_formatted(date: str, pattern: str) -> str:
    return datetime.date.fromisoformat(date).strftime(pattern)
