import asyncio
from contextlib import closing

from stores import sql
from toolc.runtime.store.connection import MIGRATIONS
from toolc.runtime.store.database import open_store
from toolc.runtime.store.tokens import TokenLease


async def rotate(configured):
    with closing(TokenLease(configured)) as lease:
        used = await lease.acquire(60)
        await lease.replace(f"{used}+")
        return used


def test_each_token_is_spent_once_and_older_code_can_still_use_the_store(store):
    async def together():
        return await asyncio.gather(*map(rotate, ["a", "a", "b", "a"]))

    assert sorted(asyncio.run(together())) == ["a", "a+", "a++", "b"]
    open_store().close()
    assert sql(store, "SELECT version FROM toolc_schema") == [(len(MIGRATIONS),)]


def test_the_lease_of_a_process_that_died_runs_out(store):
    asyncio.run(TokenLease("a").acquire(0))
    assert asyncio.run(rotate("a")) == "a"
    open_store().close()
