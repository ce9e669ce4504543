"""The `%` formats of times, limited to those that work alike on every system."""

import datetime
import re
from collections.abc import Callable

from ..data.errors import ToolError

_DIRECTIVE = re.compile(r"%[-:_^#]?[0-9]{0,2}[EO]?.?", re.DOTALL)
_SHORTHANDS = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S"}
_PLAIN = {f"%{letter}" for letter in "aAbBdfGHIjmMpSuUVwWyYzZ%"}
_UNPADDED = {f"%-{letter}" for letter in "dHIjmMS"}
_READ_AS = {"%e": "%d", "%:z": "%z", **{name: name.replace("-", "") for name in _UNPADDED}}
_WRITERS: dict[str, Callable[[datetime.datetime], str]] = {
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


def shows_clock(pattern: str) -> bool:
    return any(found[-1] in "HIklMSfpPrRTXcszZ" for found in _DIRECTIVE.findall(pattern))


def written_time(moment: datetime.datetime, pattern: str) -> str:
    def part(found: re.Match[str]) -> str:
        if found[0] in _UNPADDED:
            return str(int(moment.strftime(_READ_AS[found[0]])))
        return _WRITERS[found[0]](moment) if found[0] in _WRITERS else moment.strftime(found[0])

    return _DIRECTIVE.sub(part, _spelt_out(pattern))
