"""Budgets, counted in the store so that they hold across processes."""

import asyncio
import json
import math
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..data.errors import LimitError
from .database import Database, open_store

_WINDOW_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400}
_COUNT_ONE = """
    INSERT INTO toolc_counters (project, name, ends, used) VALUES (?, ?, ?, 1)
    ON CONFLICT (project, name, ends) DO UPDATE SET used = toolc_counters.used + 1
    WHERE toolc_counters.used < ?"""
# An ended window is kept for a while, since replicas' clocks differ.
_COUNTER_GRACE_SECONDS = 600


@dataclass(frozen=True)
class Limits:
    per_second: int | None = None
    per_minute: int | None = None
    per_hour: int | None = None
    per_day: int | None = None
    # The context value that each budget belongs to.
    per: str | None = None


class _Spent(LimitError):
    def __init__(self, message: str, ends: int) -> None:
        super().__init__(message)
        self.ends = ends


_counters_pruned: dict[Database, float] = {}


async def spend(
    project: str, budgets: Mapping[str, Limits], values: Mapping[str, Any], patience: float
) -> None:
    """Count one execution against every budget or none, waiting `patience` seconds at most."""
    give_up, store = time.time() + patience, open_store()
    if time.time() - _counters_pruned.get(store, 0) > _COUNTER_GRACE_SECONDS:
        old = _counters_pruned[store] = time.time()
        sql = "DELETE FROM toolc_counters WHERE ends < ?"
        await store.transact(lambda db: db.execute(sql, old - _COUNTER_GRACE_SECONDS).rowcount)
    while True:
        try:
            return await store.transact(lambda database: _count(database, project, budgets, values))
        except _Spent as spent:
            if spent.ends > give_up:
                raise
            await asyncio.sleep(spent.ends - time.time())


def _count(
    database: Database, project: str, budgets: Mapping[str, Limits], values: Mapping[str, Any]
) -> None:
    now, refusals = time.time(), []
    # Rows are always locked in the same order, so two processes cannot deadlock.
    for holder, limits in sorted(budgets.items()):
        for window, seconds in _WINDOW_SECONDS.items():
            most = getattr(limits, f"per_{window}")
            if most is None:
                continue
            name = json.dumps([holder, window, limits.per and str(values.get(limits.per))])
            ends = (int(now) // seconds + 1) * seconds
            if not database.execute(_COUNT_ONE, project, name, ends, most).rowcount:
                whose = f" for this {limits.per}" if limits.per else ""
                refusals.append((ends, f"{most:,} per {window} on the {holder}{whose}"))
    if refusals:
        ends, limit = max(refusals)
        when = (
            f"in {duration_text(ends - now)}, at {time.strftime('%H:%M:%S', time.gmtime(ends))} UTC"
        )
        raise _Spent(f"The limit of {limit} is reached. Try again {when}.", ends)


def duration_text(seconds: float) -> str:
    unit = "hour" if seconds >= 7200 else "minute" if seconds >= 120 else "second"
    count = math.ceil(seconds / _WINDOW_SECONDS[unit])
    return f"{count} {unit}{'' if count == 1 else 's'}"
