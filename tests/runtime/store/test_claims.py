"""An approval that meets a slow or absent store, or that is given up."""

import asyncio
import threading

import pytest

from stores import (
    SPEC,
    eventually,
    hang_up,
    holding,
    postgres_only,
    shorten,
    sql,
    start,
)
from support import call
from toolc.pipeline.importer import runtime_module

pytestmark = postgres_only


@pytest.fixture
def drafted(project, relay):
    package = project.build(SPEC)
    return package, call(package, "order", {"n": 1}).draft_id


def stored(store):
    return sql(store, "SELECT status, outcome, decided_by FROM toolc_drafts")[0]


PENDING = ("pending", "null", "null")


def hold_back_commit(relay):
    """Keep the first claim's COMMIT from the server. Return its link, and a way to send it on."""
    held, go = [], threading.Event()

    def meddle(link, data):
        if b"outcome unknown" in link.last and b"COMMIT" in data and not held:
            held.append(link)
            go.wait(30)

    relay.meddle = meddle
    return held, go


def test_a_claim_that_waits_for_a_lock_too_long_is_dropped(server, store, drafted):
    package, id = drafted
    shorten(package, "database", PATIENCE_SECONDS=1)
    with holding(store, "BEGIN", "LOCK toolc_drafts IN SHARE MODE"):
        assert "cannot be reached" in package.drafts.approve_sync(id).text
    package.drafts.close()
    assert (stored(store), server.seen) == (PENDING, [])


@pytest.mark.parametrize("way", ["timeout", "cut", "cancel", "cancel always", "end of loop"])
def test_a_claim_that_commits_after_its_caller_left_is_undone(server, store, relay, drafted, way):
    package, id = drafted
    patience = 1 if way == "timeout" else 15
    shorten(package, "database", PATIENCE_SECONDS=patience, SILENCE_SECONDS=0.3)
    held, go = hold_back_commit(relay)

    async def give_up():
        approval = asyncio.create_task(package.drafts.approve(id))
        await asyncio.to_thread(eventually, lambda: held)
        if way == "cut":
            hang_up(held[0].client)
        if way == "cancel":
            approval.cancel()
        while way == "cancel always" and approval.cancel():
            await asyncio.sleep(0)
        if way != "end of loop":
            await asyncio.wait([approval])

    asyncio.run(give_up())
    go.set()
    eventually(lambda: b"COMMIT" in held[0].last)
    package.drafts.close()
    # This waits for the claim's transaction, should it still be open.
    sql(store, "UPDATE toolc_drafts SET tool = tool")
    assert (stored(store), server.seen) == (PENDING, [])
    assert package.drafts.approve_sync(id).text == "Ordered 1."


def test_a_lost_claim_does_not_release_the_next_one(
    project, server, store, relay, drafted, monkeypatch
):
    first, id = drafted
    relay.meddle = lambda link, data: b"outcome unknown" in link.last and relay.go_down()
    assert "cannot be reached" in first.drafts.approve_sync(id).text
    database = runtime_module(first, "store.database").open_store()

    def let_the_first_settle(handler):
        relay.meddle, relay.is_down = lambda link, data: False, False
        database.close()
        meanwhile.append(stored(store)[0])
        return {"json": {}}

    meanwhile = []
    server.script(let_the_first_settle)
    monkeypatch.setenv("TOOLC_STORE", store)
    assert project.build(SPEC).drafts.approve_sync(id).text == "Ordered 1."
    assert (meanwhile, stored(store)[0]) == (["outcome unknown"], "done")


def test_an_outcome_is_stored_when_the_database_is_back(server, store, relay, drafted, caplog):
    package, id = drafted
    server.script(lambda handler: relay.go_down() or {"json": {}})
    assert asyncio.run(package.drafts.approve(id)).text == "Ordered 1."
    assert (stored(store)[0], f"{id} is done" in caplog.text) == ("outcome unknown", True)
    relay.is_down = False
    eventually(lambda: stored(store)[:2] == ("done", '"Ordered 1."'))


@pytest.mark.parametrize("comes_back", [True, False])
def test_a_process_tries_to_store_an_outcome_before_it_exits(
    server, store, relay, drafted, capfd, comes_back
):
    _, id = drafted
    server.script(lambda handler: relay.go_down() or {"json": {}})
    [child] = start(f"print(drafts.approve_sync({id!r}).text, flush=True)")
    assert child.stdout.readline() == "Ordered 1.\n"
    relay.is_down = not comes_back
    child.communicate(timeout=30)
    assert stored(store)[0] == ("done" if comes_back else "outcome unknown")
    assert (
        f"before it could record that draft {id} is done" in capfd.readouterr().err
    ) != comes_back
