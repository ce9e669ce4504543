"""Functions on dates and times. A time is a string in RFC 3339."""

import difflib
import functools
import re
import zoneinfo
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from datetime import date as Date
from decimal import Decimal
from typing import Annotated, Any

from ..call import charge, current_call
from ..drafts.journal import journal_entry
from ..drafts.snapshots import kept
from ..environment import environment
from ..errors import ToolError
from ..gate import Intent
from ..scalars import Number, brief, is_number, read_number, scalar_text
from .comparisons import TIME_TEXT
from .registry import Takes, Written, expression_function
from .values import as_number, wrong_value


@functools.cache
def _zone_names() -> frozenset[str]:
    # `localtime` would make a result depend on the machine.
    return frozenset(zoneinfo.available_timezones() - {"localtime"})


def zone_named(name: str) -> tzinfo:
    if name == "UTC":
        return UTC
    if name in _zone_names():
        return zoneinfo.ZoneInfo(name)
    if not _zone_names():
        raise ToolError("This system has no time zones. Install them with `pip install tzdata`.")
    cities = {zone.rpartition("/")[2].lower(): zone for zone in sorted(_zone_names(), reverse=True)}
    near = difflib.get_close_matches(name[-40:].rpartition("/")[2].lower(), cities, 1, 0.75)
    hint = f"Did you mean `{cities[near[0]]}`?" if near else "Use a name such as `Europe/Paris`."
    raise ToolError(f"There is no time zone {brief(name)}. {hint}")


_DIRECTIVE = re.compile(r"%[-:_^#]?[0-9]{0,2}[EO]?.?", re.DOTALL)
_SHORTHANDS = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S"}
_PLAIN = {f"%{letter}" for letter in "aAbBdfGHIjmMpSuUVwWyYzZ%"}
_UNPADDED = {f"%-{letter}" for letter in "dHIjmMS"}
_READ_AS = {"%e": "%d", "%:z": "%z", **{name: name.replace("-", "") for name in _UNPADDED}}
_WRITERS: dict[str, Callable[[datetime], str]] = {
    "%Y": lambda moment: f"{moment.year:04}",
    "%e": lambda moment: f"{moment.day:2}",
    "%:z": lambda moment: moment.isoformat(timespec="seconds")[19:],
    "%s": lambda moment: str(int(moment.replace(microsecond=0).timestamp())),
}


def _spelt_out(pattern: str) -> str:
    return _DIRECTIVE.sub(lambda found: _SHORTHANDS.get(found[0], found[0]), pattern)


def check_time_format(pattern: str) -> None:
    directives = _DIRECTIVE.findall(_spelt_out(pattern))
    for directive in directives or [""]:
        if directive not in _PLAIN and directive not in _READ_AS and directive not in _WRITERS:
            fault = f"has the unknown part `{directive}`" if directive else "has no `%` part"
            raise ToolError(f"The time format {fault}. Write one such as `%Y-%m-%d %H:%M:%S`.")


def reading_format(pattern: str) -> str:
    """Return the format as `strptime` takes it."""
    check_time_format(pattern)
    pattern = _DIRECTIVE.sub(lambda found: _READ_AS.get(found[0], found[0]), _spelt_out(pattern))
    directives = [found for found in _DIRECTIVE.findall(pattern) if found != "%%"]
    if "%s" in directives:
        raise ToolError("Unix seconds are read without a format.")
    if "%Z" in directives:
        raise ToolError(
            "`%Z` cannot be read, as such names are ambiguous. Use `%z`, or write `GMT`."
        )
    if len(set(directives)) < len(directives):
        raise ToolError("A format for reading a time can have each `%` part only once.")
    return pattern


def _read_time(text: str, format: str) -> datetime:
    pattern, text = reading_format(format), text[:200]
    directives = _DIRECTIVE.findall(pattern)
    if not {"%Y", "%y", "%G"}.intersection(directives):
        # Python 3.15 refuses a day without a year, and earlier versions take this one.
        pattern, text = f"{pattern}|%Y", f"{text}|1900"
    readings = [text]
    if "%f" in directives:
        # `strptime` stops at microseconds, so up to three more digits are dropped.
        ends = [digits.end() for digits in re.finditer(r"\d{7,}", text)]
        readings += [text[: end - extra] + text[end:] for end in ends for extra in (1, 2, 3)]
    for reading in readings:
        with suppress(ValueError):
            return datetime.strptime(reading, pattern)
    raise ValueError(text)


def shows_clock(pattern: str) -> bool:
    return any(found[-1] in "HIMSfpTszZ" for found in _DIRECTIVE.findall(pattern))


def written_time(moment: datetime, pattern: str) -> str:
    def part(found: re.Match[str]) -> str:
        if found[0] in _UNPADDED:
            return str(int(moment.strftime(_READ_AS[found[0]])))
        return _WRITERS[found[0]](moment) if found[0] in _WRITERS else moment.strftime(found[0])

    return _DIRECTIVE.sub(part, _spelt_out(pattern))


_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_COMPACT_DATE = re.compile(r"(19|2[01])\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])", re.ASCII)
# A year, a month, or a date with or without its clock time.
_COMPACT_TIME = re.compile(
    r"(19|2[01])\d\d((0[1-9]|1[0-2])((0[1-9]|[12]\d|3[01])(\d{4}|\d{6})?)?)?", re.ASCII
)
_BEYOND = "This time is beyond the calendar, which has the years 1 to 9999."


class _ZonedTime(str):
    """A time that remembers its zone, whose offset may be another on another day."""

    moment: datetime


def _time_text(moment: datetime, zone: tzinfo | None = None) -> _ZonedTime:
    try:
        # By way of UTC, a clock time that a change of offset skipped becomes one that exists.
        in_utc = moment.astimezone(UTC)
        moment = in_utc.astimezone(zone or moment.tzinfo)
    except OverflowError:
        raise ToolError(_BEYOND) from None
    # RFC 3339 has no seconds in an offset, as zones had before they were standardised.
    offset = moment.utcoffset() or timedelta()
    written = (in_utc if offset.seconds % 60 else moment).isoformat()
    text = _ZonedTime(re.sub(r"(\.\d*?)0+(?=[-+])", r"\1", written).replace("+00:00", "Z"))
    text.moment = moment
    return text


def _elapsed(seconds: Number) -> timedelta:
    return round(seconds * 1_000_000) * _MICROSECOND


def _seconds(elapsed: timedelta) -> Number:
    microseconds = elapsed // _MICROSECOND
    return Decimal(microseconds) / 1_000_000 if elapsed.microseconds else microseconds // 1_000_000


def unix_time(value: Any, name: str) -> Any:
    """Return seconds, unless the digits are more likely a date, as 20310304 is."""
    seconds = as_number(value, name)
    digits = scalar_text(value).strip()
    if _COMPACT_TIME.fullmatch(digits) and (isinstance(value, str) or len(digits) >= 8):
        raise ToolError(
            f"`{name}` is {digits}, which may be a date or Unix seconds. The spec should read it"
            " with a format, as in `time(value, format='%Y%m%d')`."
        )
    return seconds


def _moment(value: Any, name: str, zone: tzinfo = UTC) -> datetime:
    if isinstance(value, _ZonedTime):
        return value.moment
    charge(2)
    try:
        if isinstance(value, str) and _COMPACT_DATE.fullmatch(value):
            moment = datetime.strptime(value, "%Y%m%d")
        elif is_number(value) or (isinstance(value, str) and read_number(value) is not None):
            return _EPOCH + _elapsed(unix_time(value, name))
        elif parts := TIME_TEXT.fullmatch(value):
            moment = datetime.fromisoformat(parts["minute"] + (parts["offset"] or "").upper())
            fraction = (parts["fraction"] or "").ljust(6, "0")[:6]
            moment += timedelta(seconds=int(parts["second"] or 0), microseconds=int(fraction))
        else:
            moment = datetime.strptime(value[:11], "%Y-%m-%d")
    except (ValueError, TypeError, OverflowError):
        raise wrong_value(value, name, "a time (2031-03-04T09:30:00Z, or Unix seconds)") from None
    return moment.replace(tzinfo=moment.tzinfo or zone)


def as_time(value: Any, name: str) -> _ZonedTime:
    moment = _moment(value, name)
    time = _ZonedTime(value)
    time.moment = moment
    return time


def check_time(literal: Any) -> None:
    try:
        as_time(literal, "")
    except ToolError:
        raise ToolError(
            f"{brief(literal)} is no time. Write one as 2031-03-04T09:30:00Z."
        ) from None


_Time = Annotated[_ZonedTime, Takes("a time", as_time, check_time)]
_Zone = Annotated[str, Takes("a time zone", check=zone_named)]
_ReadingFormat = Annotated[str, Takes("a time format", check=reading_format)]


@expression_function("now")
def time_now() -> _Time:
    stored = kept(
        "now", lambda: str(_time_text(_EPOCH + _elapsed(int(environment().now())))), once=True
    )
    return as_time(stored, "now()")


def time_of_check() -> _Time:
    """`now()` in a rule. An approval checks against its own time, and not that of the preview."""
    if not current_call().journal:
        return time_now()
    # A resume reuses the time only for the rules that came before a write that is done.
    entry = journal_entry("time", None, lambda: Intent("", {}))
    now = str(_time_text(_EPOCH + _elapsed(int(environment().now()))))
    entry.record(now if entry.earlier is None else entry.replay())
    return as_time(entry.value, "now()")


@expression_function("time", steps=5)
def to_time(
    value: Any,
    name: Written,
    format: _ReadingFormat = "",
    zone: _Zone = "",
) -> _Time:
    place = zone_named(zone) if zone else None
    if not format:
        return _time_text(_moment(value, name, place or UTC), place)
    charge(20 + len(format))
    try:
        text = scalar_text(value) if is_number(value) else value
        moment = _read_time(text, format)
    except (ValueError, TypeError, KeyError):
        raise wrong_value(value, name, f"a time ({format})") from None
    return _time_text(moment.replace(tzinfo=moment.tzinfo or place or UTC), place)


@expression_function("in_zone", steps=5)
def time_in_zone(time: _Time, zone: _Zone) -> _Time:
    return _time_text(time.moment, zone_named(zone))


@expression_function("add_time", steps=5)
def time_plus(
    time: _Time, *, days: int = 0, hours: Number = 0, minutes: Number = 0, seconds: Number = 0
) -> _Time:
    try:
        # Adding no days would forget which of a repeated hour's two turns this is.
        moved = (time.moment + timedelta(days) if days else time.moment).astimezone(UTC)
        moved += _elapsed(hours * 3600 + minutes * 60 + seconds)
    except OverflowError:
        raise ToolError(_BEYOND) from None
    return _time_text(moved, time.moment.tzinfo)


@expression_function("seconds_between", steps=2)
def time_difference(start: _Time, end: _Time) -> Number:
    # Python subtracts two times of one zone by their clocks.
    return _seconds((end.moment - _EPOCH) - (start.moment - _EPOCH))


@expression_function("unix")
def unix_seconds(time: _Time) -> int:
    return (time.moment - _EPOCH) // timedelta(seconds=1)


@expression_function("format_time", steps=3, chars=1)
def time_formatted(
    time: _Time, format: Annotated[str, Takes("a time format", check=check_time_format)]
) -> str:
    check_time_format(format)
    return written_time(time.moment, format)


_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


@expression_function("date", steps=2)
def to_date(value: Any, name: Written, pattern: _ReadingFormat = "") -> str:
    try:
        if pattern and not isinstance(value, dict | list):
            charge(10 + len(pattern))
            return _read_time(str(value), pattern).date().isoformat()
        if is_number(value):
            seconds = int(unix_time(value, name))
            return datetime.fromtimestamp(seconds, UTC).date().isoformat()
        return Date.fromisoformat(re.split("[Tt ]", value[:30])[0]).isoformat()
    except (ValueError, TypeError, KeyError, OverflowError, OSError):
        raise wrong_value(value, name, f"a date ({pattern or 'YYYY-MM-DD'})") from None


_Date = Annotated[str, Takes("a date", to_date)]


@expression_function("today")
def date_today() -> _Date:
    today = datetime.fromtimestamp(environment().now(), UTC).date().isoformat()
    # A draft that is resumed on a later day goes on with the day of its approval.
    return str(kept("today", lambda: today, once=True)) if current_call().journal else today


@expression_function("add_days")
def date_plus_days(date: _Date, days: int) -> _Date:
    try:
        return (Date.fromisoformat(date) + timedelta(days)).isoformat()
    except OverflowError:
        raise ToolError(f"{date} plus {brief(days)} days is beyond the calendar.") from None


@expression_function("days_between")
def date_difference(start: _Date, end: _Date) -> int:
    return (Date.fromisoformat(end) - Date.fromisoformat(start)).days


@expression_function("weekday")
def date_weekday(date: _Date) -> str:
    return _WEEKDAYS[Date.fromisoformat(date).weekday()]


@expression_function("format_date", steps=3, chars=2)
def date_formatted(
    date: Any,
    name: Written,
    pattern: Annotated[str, Takes("a pattern", check=check_time_format, only_literal=True)],
) -> str:
    day = datetime.fromisoformat(to_date(date, name)).replace(tzinfo=UTC)
    if shows_clock(pattern) and (is_number(date) or len(date) > len("YYYY-MM-DD")):
        return written_time(as_time(date, name).moment, pattern)
    return written_time(day, pattern)
