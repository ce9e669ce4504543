"""The functions of expressions that work on dates."""

import datetime
import re
from typing import Annotated, Any

from ..call.state import charge
from ..call.world import world
from ..data.errors import ToolError
from ..data.exact import brief, is_number
from .declaring import Takes, Written, expression_function
from .time_formats import shows_clock, written_time
from .times import as_time, unix_time
from .values import wrong_value

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


@expression_function("date", steps=2)
def to_date(value: Any, name: Written, pattern: str = "") -> str:
    try:
        if pattern and not isinstance(value, dict | list):
            charge(10 + len(pattern))
            return datetime.datetime.strptime(str(value)[:200], pattern).date().isoformat()
        if is_number(value):
            seconds = int(unix_time(value, name))
            return datetime.datetime.fromtimestamp(seconds, datetime.UTC).date().isoformat()
        return datetime.date.fromisoformat(re.split("[Tt ]", value[:30])[0]).isoformat()
    except (ValueError, TypeError, KeyError, OverflowError, OSError, re.error):
        raise wrong_value(value, name, f"a date ({pattern or 'YYYY-MM-DD'})") from None


_Date = Annotated[str, Takes("a date", to_date)]


@expression_function("today")
def date_today() -> _Date:
    return datetime.datetime.fromtimestamp(world().now(), datetime.UTC).date().isoformat()


@expression_function("add_days")
def date_plus_days(date: _Date, days: int) -> _Date:
    try:
        return (datetime.date.fromisoformat(date) + datetime.timedelta(days)).isoformat()
    except OverflowError:
        raise ToolError(f"{date} plus {brief(days)} days is beyond the calendar.") from None


@expression_function("days_between")
def date_difference(start: _Date, end: _Date) -> int:
    return (datetime.date.fromisoformat(end) - datetime.date.fromisoformat(start)).days


@expression_function("weekday")
def date_weekday(date: _Date) -> str:
    return _WEEKDAYS[datetime.date.fromisoformat(date).weekday()]


@expression_function("format_date", steps=3, chars=2)
def date_formatted(
    date: Any, name: Written, pattern: Annotated[str, Takes("a pattern", only_literal=True)]
) -> str:
    day = datetime.date.fromisoformat(to_date(date, name))
    if shows_clock(pattern) and (is_number(date) or len(date) > len("YYYY-MM-DD")):
        return written_time(as_time(date, name).moment, pattern)
    return day.strftime(pattern)
