"""What a budget allows."""

import math
from typing import NamedTuple

WINDOW_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400}


class Limits(NamedTuple):
    per_second: int | None = None
    per_minute: int | None = None
    per_hour: int | None = None
    per_day: int | None = None
    # The context value that each budget belongs to.
    per: str | None = None


def duration_text(seconds: float) -> str:
    unit = "hour" if seconds >= 7200 else "minute" if seconds >= 120 else "second"
    count = math.ceil(seconds / WINDOW_SECONDS[unit])
    return f"{count} {unit}{'' if count == 1 else 's'}"
