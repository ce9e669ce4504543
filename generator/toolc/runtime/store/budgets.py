"""Budgets, counted in the store so that they hold across processes."""

import json
import math
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..environment import environment
from ..errors import LimitError
from .connection import Connection
from .database import open_store

WINDOW_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400}


class Limits(NamedTuple):
    per_second: int | None = None
    per_minute: int | None = None
    per_hour: int | None = None
    per_day: int | None = None
    # The context values that each budget belongs to.
    per: Sequence[str] = ()


def duration_text(seconds: float) -> str:
    unit = "hour" if seconds >= 7200 else "minute" if seconds >= 120 else "second"
    count = math.ceil(seconds / WINDOW_SECONDS[unit])
    return f"{count} {unit}{'' if count == 1 else 's'}"


# A count past its limit would be NULL, which fails the statement and so counts against no budget.
_COUNT = """INSERT INTO toolc_counters (project, name, ends, used) VALUES {rows}
    ON CONFLICT (project, name, ends) DO UPDATE SET used = CASE {cases} END"""

_CASE = """WHEN excluded.name = ? AND toolc_counters.used <= ?
    THEN toolc_counters.used + excluded.used """

_USED = "SELECT name, used FROM toolc_counters WHERE project = ? AND ({rows})"

# An ended window is kept for a while, since replicas' clocks differ.
_COUNTER_GRACE_SECONDS = 600


class _Spent(LimitError):
    def __init__(self, message: str, ends: int) -> None:
        super().__init__(message)
        self.ends = ends


async def spend(
    project: str,
    budgets: Sequence[tuple[str, Limits]],
    values: Mapping[str, Any],
    patience: float,
) -> None:
    """Count each holder's uses against every budget or none, waiting `patience` seconds at most."""
    now, store = environment().now, open_store()
    give_up = now() + patience
    while True:
        try:
            return await store.transact(lambda db: _count(db, project, budgets, values, now()))
        except _Spent as spent:
            if spent.ends > give_up:
                raise
            await environment().sleep(spent.ends - now())


def _count(
    db: Connection,
    project: str,
    budgets: Sequence[tuple[str, Limits]],
    values: Mapping[str, Any],
    now: float,
) -> None:
    counters = []
    # Rows are always locked in the same order, so two processes cannot deadlock.
    for holder, uses in sorted(Counter(holder for holder, _ in budgets).items()):
        limits = dict(budgets)[holder]
        for window, seconds in WINDOW_SECONDS.items():
            if (most := getattr(limits, f"per_{window}")) is not None:
                owners: list[str | None] = [str(values.get(key)) for key in limits.per]
                name = json.dumps([holder, window, *(owners or [None])])
                whose = f" for this {' and '.join(limits.per)}" if limits.per else ""
                text = f"{most:,} per {window} on the {holder}{whose}"
                counters.append(
                    (name, (int(now) // seconds + 1) * seconds, most - uses, text, uses)
                )
    if not counters:
        return
    sql = _USED.format(rows=" OR ".join(["name = ? AND ends = ?"] * len(counters)))
    used = dict(db.execute(sql, project, *(v for c in counters for v in c[:2])).fetchall())
    if spent := [
        (ends, text) for name, ends, room, text, _ in counters if used.get(name, 0) > room
    ]:
        ends, limit = max(spent)
        when = f"{duration_text(ends - now)}, at {time.strftime('%H:%M:%S', time.gmtime(ends))}"
        raise _Spent(f"The limit of {limit} is reached. Try again in {when} UTC.", ends)
    if len(used) < len(counters):
        db.prune("toolc_counters", "ends", now - _COUNTER_GRACE_SECONDS)
    db.commit_with(
        _COUNT.format(
            rows=", ".join(["(?, ?, ?, ?)"] * len(counters)), cases=_CASE * len(counters)
        ),
        *(value for name, ends, *_, uses in counters for value in (project, name, ends, uses)),
        *(value for name, _, room, *_ in counters for value in (name, room)),
    )
