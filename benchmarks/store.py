"""What more callers get from a far PostgreSQL: `bash .ci/postgres python -m benchmarks.store`."""

import asyncio
import os
import statistics
import tempfile
import time
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx

from benchmarks.scaling import SERVICE, build
from toolc.pipeline.importer import imported

ROUND_TRIP_SECONDS = 0.010
SPEC = """
context: {user_id: {type: string}}
tools:
  own: {description: Get it., limits: {per_day: 1000000, per: context.user_id}, result: ok}
  shared: {description: Get it., limits: {per_hour: 1000000, per_day: 1000000}, result: ok}
  write: {description: Make it., request: {service: api, post: /}}
"""


async def start_relay(port: int) -> asyncio.Server:
    """Pass everything on, half a round trip late in each direction."""

    async def pump(source: asyncio.StreamReader, target: asyncio.StreamWriter) -> None:
        with closing(target), suppress(OSError):
            while data := await source.read(65536):
                await asyncio.sleep(ROUND_TRIP_SECONDS / 2)
                target.write(data)

    async def link(client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
        server, to_server = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(pump(client, to_server), pump(server, to_client))

    return await asyncio.start_server(link, "127.0.0.1", 0)


async def rate(job: Callable[[str], Awaitable[None]], callers: int, each: int = 15) -> float:
    async def work(user: str) -> None:
        for _ in range(each):
            await job(user)

    started = time.perf_counter()
    await asyncio.gather(*(work(f"user {n}") for n in range(callers)))
    return callers * each / (time.perf_counter() - started)


async def measure(package: Any, url: str) -> None:
    port = urlsplit(url).port or 5432
    relay = await start_relay(port)
    os.environ["TOOLC_STORE"] = url.replace(f":{port}/", f":{relay.sockets[0].getsockname()[1]}/")
    package.configure(transport=httpx.MockTransport(lambda _: httpx.Response(200, text="ok")))
    for tool, title in [
        ("own", "A budget for each user"),
        ("shared", "Two budgets that all share"),
        ("write", "A draft, made and approved"),
    ]:

        async def job(user: str, tool: str = tool) -> None:
            with package.context(user_id=user):
                result = await package.TOOLS[tool].call({})
            if result.draft_id:
                result = await package.drafts.approve(result.draft_id)
            if result.is_error:
                raise SystemExit(result.text)

        await rate(job, 16, each=1)
        one, many = [statistics.median([await rate(job, n) for _ in range(3)]) for n in (1, 16)]
        print(f"{title}: {one:.1f} a second by one caller, {many:.0f} by 16 ({many / one:.1f} x)")
    package.drafts.close()
    await asyncio.sleep(0.1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        build(Path(folder), SERVICE + SPEC)
        with imported(Path(folder, "out")) as generated:
            asyncio.run(measure(generated, os.environ["TOOLC_TEST_POSTGRES"]))
