"""A point read against the bare pooled driver: `bash .ci/postgres python -m benchmarks.sql`."""

import asyncio
import os
import resource
import statistics
import tempfile
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import psycopg
from psycopg_pool import AsyncConnectionPool

from benchmarks.scaling import build
from toolc.pipeline.importer import imported

SCHEMA = "create table toolc_bench (id integer primary key, name text, price numeric(9, 2))"
ROWS = "insert into toolc_bench select n, 'Item ' || n, n / 7.0 from generate_series(1, 10000) n"
SPEC = """
name: bench
services:
  db: {database: {env: TOOLC_TEST_POSTGRES}, dialect: postgresql}
tools:
  point:
    description: Get it.
    args: {id: {type: integer}}
    steps:
      - {sql: "select id, name, price from toolc_bench where id = :id", service: db, as: rows}
    result: "{rows[0].name}: {rows[0].price}"
  flood:
    description: List them.
    steps: [{sql: select * from toolc_bench_large, service: db}]
"""
CALLS, ROUNDS = 300, 31
Job = Callable[[int], Awaitable[str]]


async def cost(job: Job, callers: int) -> tuple[float, float]:
    """Return the microseconds of a call by the wall clock, and of this process's CPU."""

    async def work() -> None:
        for number in range(1, CALLS // callers + 1):
            assert (await job(number)).startswith(f"Item {number}: ")

    wall, cpu = time.perf_counter(), time.process_time()
    await asyncio.gather(*(work() for _ in range(callers)))
    return (time.perf_counter() - wall) * 1e6 / CALLS, (time.process_time() - cpu) * 1e6 / CALLS


def bare(pool: Any) -> Job:
    async def read(number: int) -> str:
        async with pool.connection() as connection:
            statement = "select id, name, price from toolc_bench where id = %s"
            [(_, name, price)] = await (await connection.execute(statement, [number])).fetchall()
        return f"{name}: {price}"

    return read


async def measure(package: Any, url: str) -> None:
    async def tool(number: int) -> str:
        return str(await package.TOOLS["point"].call({"id": number}))

    async with (
        AsyncConnectionPool(url, min_size=10) as usual,
        AsyncConnectionPool(url, min_size=10, kwargs={"autocommit": True}) as unguarded,
    ):
        jobs = {"psycopg_pool": bare(usual), "with autocommit": bare(unguarded), "toolc": tool}
        for callers in (1, 50):
            rounds = [[await cost(job, callers) for job in jobs.values()] for _ in range(ROUNDS)]
            for at, name in enumerate(jobs):
                wall, cpu = (statistics.median(r[at][n] for r in rounds) for n in (0, 1))
                print(f"{callers:2} at once, {name:16} {wall:5.0f} us, {cpu:5.0f} us of CPU")
    before, started = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.perf_counter()
    assert "there are more" in (await package.TOOLS["flood"].call()).text
    grown = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024
    print(f"100 of ten million rows: {time.perf_counter() - started:.3f} s, {grown:.0f} MB more")


def main() -> None:
    url = os.environ["TOOLC_TEST_POSTGRES"]
    with psycopg.connect(url, autocommit=True) as admin, tempfile.TemporaryDirectory() as folder:
        admin.execute(f"{SCHEMA}; {ROWS}; analyze toolc_bench")
        admin.execute(
            "create unlogged table toolc_bench_large as select generate_series(1, 1e7::int)"
        )
        try:
            build(Path(folder), SPEC)
            with imported(Path(folder, "out")) as package:
                asyncio.run(measure(package, url))
        finally:
            admin.execute("drop table toolc_bench, toolc_bench_large")


if __name__ == "__main__":
    main()
