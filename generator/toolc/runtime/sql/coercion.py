"""Coerces a bound value to the type of the column that it is compared with or stored in."""

import datetime
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ..scalars import brief, in_range, is_number, number_text, read_number
from .pool import SqlRefusal
from .statements import Bound, ColumnPath, SqlType

_TYPES = {
    "integer": r"(tiny|small|medium|big)?int(eger|[248])?|(small|big)?serial[248]?|year|bit",
    "number": r"numeric|decimal|dec|fixed|real|double|float[48]?",
    "boolean": r"bool(ean)?",
    "datetime": r"datetime",
    # In MySQL this is an instant, written in the session's zone.
    "timestamp": r"timestamp(tz)?",
    "date": r"date",
    "time": r"time",
    "text": r"n?(var|bp)?char(acter)?|national|(tiny|medium|long|ci)?(text|blob)|(var)?binary|clob"
    r"|enum|set",
}
NUMERIC_TYPES = ("integer", "number", "boolean")
TIME_TYPES = ("datetime", "timestamp", "date", "time")
# A clock time and then what can only be a zone, such as `09:30 CET`.
_ZONE_SUFFIX = re.compile(r"(?i)\d:\d\d(\.\d+)? *([-+]\d|(?!(am|pm|bc|ad) *$)[a-z])")


class LiveColumn(NamedTuple):
    """A column as the database itself describes it."""

    name: str
    type: str
    default: str | None = None
    # False for one that an `insert` with no list of columns leaves out.
    is_positional: bool = True


class LiveSchema:
    """Asks for the columns of each table once."""

    def __init__(self, columns_of: Callable[[str, str], Sequence[LiveColumn]]) -> None:
        self._columns_of = columns_of
        self._tables: dict[tuple[str, str], Sequence[LiveColumn]] = {}

    def column(self, paths: Sequence[ColumnPath]) -> LiveColumn | None:
        for schema, table, wanted in paths:
            # A table that was missing may since have been made.
            if not self._tables.get((schema, table)):
                self._tables[schema, table] = self._columns_of(schema, table)
            columns = self._tables[schema, table]
            if isinstance(wanted, int):
                found = [column for column in columns if column.is_positional][wanted:]
            else:
                found = [column for column in columns if column.name.lower() == wanted.lower()]
            if found:
                return found[0]
        return None

    def type(self, known: SqlType) -> str:
        if isinstance(known, str):
            return known
        column = self.column(known)
        return sql_type(column.type) if column else ""


def sql_type(declared: str) -> str:
    """Return the key of `_TYPES` for a type as DDL writes it, or "" for any other."""
    for name, form in _TYPES.items():
        if re.match(rf"(?i)(?:{form})\b", declared):
            return name
    return ""


def coerced(bound: Bound, type: str) -> Any:
    """Raises `SqlRefusal` for a value that the column's type cannot hold."""
    value = bound.value
    if type == "text" and (is_number(value) or isinstance(value, bool)):
        return number_text(int(value) if isinstance(value, bool) else value)
    if type in NUMERIC_TYPES and value is not None and not isinstance(value, bytes | bool):
        number = read_number(value) if isinstance(value, str) else value
        if number is None or not (is_number(number) and in_range(number)):
            raise SqlRefusal(f"`{bound.name}` must be a number, and is {brief(value)}")
        if type == "integer" and bound.is_stored and number != int(number):
            raise SqlRefusal(f"`{bound.name}` must be a whole number, and is {brief(value)}")
        return number
    if type in TIME_TYPES and isinstance(value, str):
        # A date is compared as its midnight, so the time of day still counts there.
        return utc_text(value, "datetime" if type == "date" and not bound.is_stored else type)
    return value


def parsed_time(text: str) -> datetime.datetime | None:
    """Read a date with a time of day, in any form of ISO 8601."""
    if len(text) > 10 and text[:4].isdigit():
        with suppress(ValueError):
            return datetime.datetime.fromisoformat(text.upper())
    return None


def utc_text(text: str, type: str) -> str:
    """Write a time in UTC and with no zone, as a `datetime`, a `date` or a `time`."""
    is_clock = type == "time" and text[2:3] == ":"
    moment = parsed_time(f"2000-01-02T{text}" if is_clock else text)
    if moment is None:
        if _ZONE_SUFFIX.search(text):
            raise SqlRefusal(f"{brief(text)} must be written as 2031-03-04T09:30:00+01:00 is")
        return text
    if moment.tzinfo:
        try:
            moment = moment.astimezone(datetime.UTC).replace(tzinfo=None)
        except OverflowError:
            raise SqlRefusal(f"{brief(text)} is beyond the calendar in UTC") from None
    if type == "date":
        return moment.date().isoformat()
    return moment.time().isoformat() if type == "time" else moment.isoformat(" ")
