"""The functions of expressions that work on dates."""

import datetime
import re
from typing import Any

from ..call.world import world
from ..data.errors import ToolError
from ..data.exact import brief, is_number
from .values import as_number, wrong_value

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def date_today() -> str:
    return datetime.datetime.fromtimestamp(world().now(), datetime.UTC).date().isoformat()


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
