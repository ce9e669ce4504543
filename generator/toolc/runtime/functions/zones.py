"""Time zones by name."""

import datetime
import difflib
import functools
import zoneinfo

from ..data.errors import ToolError
from ..data.exact import brief


@functools.cache
def _zone_names() -> frozenset[str]:
    # `localtime` would make a result depend on the machine.
    return frozenset(zoneinfo.available_timezones() - {"localtime"})


def zone_named(name: str) -> datetime.tzinfo:
    if name == "UTC":
        return datetime.UTC
    if name in _zone_names():
        return zoneinfo.ZoneInfo(name)
    if not _zone_names():
        raise ToolError("This system has no time zones. Install them with `pip install tzdata`.")
    cities = {zone.rpartition("/")[2].lower(): zone for zone in sorted(_zone_names(), reverse=True)}
    near = difflib.get_close_matches(name[-40:].rpartition("/")[2].lower(), cities, 1, 0.75)
    hint = f"Did you mean `{cities[near[0]]}`?" if near else "Use a name such as `Europe/Paris`."
    raise ToolError(f"There is no time zone {brief(name)}. {hint}")
