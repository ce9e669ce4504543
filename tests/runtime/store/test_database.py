"""The store's address, its format and its connections."""

import asyncio
import importlib
import os
import socket
import stat
import threading
import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from stores import (
    SPEC,
    direct,
    eventually,
    holding,
    postgres_only,
    shorten,
    sql,
    start,
    status,
)
from support import call

OTHERS = "datname = current_database() AND pid <> pg_backend_pid()"


def test_two_projects_in_one_store_do_not_mix(project, store):
    id = call(project.build(SPEC), "order", {"n": 1}).draft_id
    other = project.build(SPEC.replace("name: shop", "name: other"))
    assert (other.drafts.pending_sync(), other.drafts.approve_sync(id).text) == (
        [],
        "There is no such draft.",
    )


def test_a_store_is_migrated_forwards_and_never_backwards(project, store, monkeypatch):
    old = project.build(SPEC)
    id = call(old, "order", {"n": 1}).draft_id
    new = project.build(SPEC)
    module = importlib.import_module(f"{new.__name__}.runtime.store.connection")
    monkeypatch.setattr(
        module, "MIGRATIONS", (*module.MIGRATIONS, ("ALTER TABLE toolc_drafts ADD more TEXT",))
    )
    assert [draft.id for draft in new.drafts.pending_sync()] == [id]
    assert sql(store, "SELECT more FROM toolc_drafts") == [(None,)]
    assert "newer toolc" in call(project.build(SPEC), "order", {"n": 1}).text


@postgres_only
def test_a_dropped_connection_to_the_store_is_made_again(project, store):
    package = project.build(SPEC)
    assert not call(package, "ping").is_error
    assert sql(
        store, f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {OTHERS}"
    )
    assert not call(package, "ping").is_error


@pytest.mark.parametrize(
    "address", ["/dev/null/store.db", "postgresql://me:hunter2@127.0.0.1:1/db"]
)
def test_when_the_store_is_down_only_its_users_refuse(
    project, server, monkeypatch, caplog, address
):
    monkeypatch.setenv("TOOLC_STORE", address)
    package = project.build(SPEC)
    results = [call(package, "order", {"n": 1}), call(package, "ping"), call(package, "free")]
    assert ([result.is_error for result in results], len(server.seen)) == ([True, True, False], 1)
    assert "hunter2" not in caplog.text + results[0].text


def test_the_default_store_is_private_and_made_on_first_need(project, monkeypatch):
    monkeypatch.delenv("TOOLC_STORE")
    monkeypatch.setenv("XDG_STATE_HOME", str(project.folder / "state"))
    package, path = project.build(SPEC), project.folder / "state/toolc/store.db"
    call(package, "free")
    assert not path.parent.exists()
    call(package, "ping")
    assert [stat.S_IMODE(p.stat().st_mode) for p in (path, path.parent)] == [0o600, 0o700]


# What version 1 wrote. Every later version must open it whole, so this text never changes.
VERSION_1 = """
CREATE TABLE toolc_schema (version INTEGER NOT NULL);
INSERT INTO toolc_schema VALUES (1);
CREATE TABLE toolc_drafts (
    id TEXT PRIMARY KEY, project TEXT NOT NULL, tool TEXT NOT NULL, owner TEXT NOT NULL,
    status TEXT NOT NULL, content TEXT NOT NULL, outcome TEXT NOT NULL,
    created DOUBLE PRECISION NOT NULL, expires DOUBLE PRECISION NOT NULL,
    decided DOUBLE PRECISION, decided_by TEXT NOT NULL);
CREATE TABLE toolc_counters (
    project TEXT NOT NULL, name TEXT NOT NULL, ends BIGINT NOT NULL, used BIGINT NOT NULL,
    PRIMARY KEY (project, name, ends));
INSERT INTO toolc_drafts VALUES ('d-1', 'shop', 'order', '"ann"', 'done',
    '{"preview":"Order 1","arguments":{"n":1},"context":{"user_id":"ann"},"revision":"r","write":"w"}',
    '"Ordered 1."', 1900000000, 1900000900, 1900000060, '"ann"');
INSERT INTO toolc_counters VALUES ('shop', '["tool ping", "day", null]', MIDNIGHT, 100)
"""


def test_a_store_of_version_1_opens_whole(project, store):
    for statement in VERSION_1.replace(
        "MIDNIGHT", str((int(time.time()) // 86400 + 1) * 86400)
    ).split(";"):
        sql(store, statement)
    package = project.build(SPEC)
    draft = asyncio.run(package.drafts.get("d-1", user="ann"))
    assert (draft.status, draft.arguments, draft.preview, draft.outcome) == (
        "done",
        {"n": 1},
        "Order 1",
        "Ordered 1.",
    )
    assert "limit of 100 per day" in call(package, "ping").text


@postgres_only
def test_a_libpq_string_names_postgresql(project, store, monkeypatch):
    url = urlsplit(store)
    words = f"dbname={url.path[1:]} host={url.hostname} port = {url.port} user={url.username}"
    monkeypatch.setenv("TOOLC_STORE", f"sslmode=prefer {words} password={url.password}")
    id = call(project.build(SPEC), "order", {"n": 1}).draft_id
    assert sql(store, "SELECT id FROM toolc_drafts") == [(id,)]


@pytest.mark.parametrize(
    "address",
    [
        "user=me password=hunter2",
        "user=me password=open hunter2",
        "user=me password='hunter2",
        "Server=db;Password=hunter2",
        "postgresql://me:hunter2%zz@127.0.0.1/db",
        "postgresql://me:hunter2 x@127.0.0.1/db",
        "postgresql://me:x@%68unter2@127.0.0.1/db",
        "postgresql://me:hunter2/x@127.0.0.1/db",
        "postgresql://me:hunter2@[::1/db",
        "postgresql://127.0.0.1/db?password=x&hunter2",
        "postgresql:/me:hunter2@127.0.0.1/db",
        "POSTGRESQL://me:hunter2@127.0.0.1/db",
        "postgresql+psycopg://me:hunter2@127.0.0.1/db",
        " postgresql://me:hunter2@127.0.0.1/db",
        "me:hunter2@127.0.0.1/db",
    ],
)
def test_an_address_with_a_password_is_neither_logged_nor_a_file(
    project, monkeypatch, caplog, address
):
    package, before = project.build(SPEC), set(os.listdir())
    # Whatever libpq makes of the address, it goes to a port of ours where nobody listens.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("PGHOSTADDR", "127.0.0.1")
        monkeypatch.setenv("PGPORT", str(closed.getsockname()[1]))
        monkeypatch.setenv("TOOLC_STORE", address)
        result = call(package, "ping")
    assert "TOOLC_STORE must be" in result.text or "The store cannot be used: " in caplog.text
    assert ("unter2" in caplog.text + result.text, set(os.listdir())) == (False, before)


@pytest.mark.parametrize("path", ["env=prod/store.db", "my files/a@b.db", "hosts/user=ann.db"])
def test_an_odd_path_is_still_a_path(project, monkeypatch, path):
    monkeypatch.setenv("TOOLC_STORE", path)
    assert not call(project.build(SPEC), "ping").is_error
    assert os.path.exists(path)


def test_a_file_that_is_no_database_is_named_as_the_cause(project, caplog):
    project.write("store.db", "These are my notes, and no database at all.")
    package = project.build(SPEC)
    assert [call(package, "ping").is_error for _ in range(2)] == [True, True]
    assert caplog.text.count("not a database") == 2


@postgres_only
@pytest.mark.parametrize("level", ["repeatable read", "serializable"])
def test_the_default_isolation_level_does_not_matter(project, server, store, level):
    name = urlsplit(store).path[1:]
    sql(store, f"ALTER DATABASE {name} SET default_transaction_isolation = '{level}'")
    project.build(SPEC)
    children = start("print(sum(TOOLS['ping'].call_sync().is_error for _ in range(30)))", 3)
    assert [child.communicate()[0] for child in children] == ["0\n"] * 3


def test_reading_takes_no_write_lock(project, store):
    id = call(project.build(SPEC), "order", {"n": 1}).draft_id
    fresh = project.build(SPEC)
    with holding(store, "BEGIN", "UPDATE toolc_drafts SET tool = tool", "DELETE FROM toolc_schema"):
        assert status(fresh, id) == "pending"


@postgres_only
def test_a_locked_row_holds_up_only_its_own_user(project, store):
    package = project.build(SPEC.replace("per_day: 100", "per_day: 100, per: context.user_id"))

    async def ask(user, tool, args):
        with package.context(user_id=user):
            return await package.TOOLS[tool].call(args)

    async def scene():
        await ask("ann", "ping", {}), await ask("ann", "order", {"n": 1})
        sql(store, "UPDATE toolc_drafts SET expires = 0")
        locks = [f"SELECT * FROM toolc_{table} FOR UPDATE" for table in ("counters", "drafts")]
        with holding(store, "BEGIN", *locks):
            anns = [asyncio.create_task(ask("ann", "ping", {})) for _ in range(30)]
            await asyncio.sleep(0.1)
            bobs = [await ask("bob", "ping", {}), await ask("bob", "order", {"n": 2})]
            assert not any(task.done() for task in anns)
        return bobs + await asyncio.gather(*anns)

    assert [result.text for result in asyncio.run(scene()) if result.is_error] == []
    assert sql(store, "SELECT max(used) FROM toolc_counters") == [(31,)]
    assert 1 < sql(store, f"SELECT count(*) FROM pg_stat_activity WHERE {OTHERS}")[0][0] <= 11


@postgres_only
def test_a_database_that_takes_one_connection_serves_many_callers(project, store, monkeypatch):
    name = urlsplit(store).path[1:]
    sql(store, f"ALTER DATABASE {name} CONNECTION LIMIT 1")
    monkeypatch.setenv("TOOLC_STORE", direct(store))
    package = project.build(SPEC)
    call(package, "ping")

    async def crowd():
        return await asyncio.gather(*(package.TOOLS["ping"].call({}) for _ in range(12)))

    assert [result.text for result in asyncio.run(crowd()) if result.is_error] == []
    package.drafts.close()


@postgres_only
def test_a_connection_that_goes_silent_is_replaced(project, relay):
    package = project.build(SPEC)
    shorten(package, "connection", SILENCE_SECONDS=1)
    call(package, "ping")
    relay.meddle = lambda link, data: link is relay.links[0]
    assert (call(package, "ping").is_error, len(relay.links)) == (False, 2)


@postgres_only
def test_a_count_holds_no_lock_over_a_round_trip(project, relay):
    package, sent = project.build(SPEC), []
    call(package, "ping")
    relay.meddle = lambda link, data: sent.append(data)
    call(package, "ping")
    assert [(b"INSERT" in data, b"COMMIT\0" in data) for data in sent[1:]] == [
        (False, False),
        (True, True),
    ]


FORK = """
import os, threading, warnings
warnings.simplefilter("ignore")
ask, failures, busy = TOOLS["ping"].call_sync, [], True
def keep_busy():
    while busy:
        failures.append(ask().is_error)
ask()
threads = [threading.Thread(target=keep_busy) for _ in range(3)]
for thread in threads:
    thread.start()
for _ in range(8):
    if not (pid := os.fork()):
        failed = ask().is_error
        drafts.close()
        os._exit(failed)
    failures.append(code := os.waitpid(pid, 0)[1])
    if code:
        break
busy = False
for thread in threads:
    thread.join()
print(sum(failures), len(failures) + 1)
"""


@pytest.mark.slow
def test_a_process_may_fork_while_it_uses_the_store(project, store):
    project.build("tools: {ping: {description: Ping it., limits: {per_day: 1000000}, result: ok}}")
    failures, calls = map(int, start(FORK)[0].communicate()[0].split())
    assert (failures, sql(store, "SELECT sum(used) FROM toolc_counters")) == (0, [(calls,)])


def in_use():
    files = [os.path.realpath(path) for path in Path("/proc/self/fd").glob("*")]
    threads = [thread for thread in threading.enumerate() if thread.name == "toolc-store"]
    return {*threads, *(file for file in files if ".db" in file)}


def test_closing_lets_go_of_everything_until_the_next_use(project, store, monkeypatch):
    if "://" in store:
        # A pooler would keep its own connection to the server.
        monkeypatch.setenv("TOOLC_STORE", direct(store))
    package, before = project.build(SPEC), in_use()
    id = call(package, "order", {"n": 1}).draft_id
    assert in_use() - before
    package.drafts.close()
    assert not in_use() - before
    if "://" in store:
        eventually(lambda: not sql(store, f"SELECT 1 FROM pg_stat_activity WHERE {OTHERS}"))
    assert status(package, id) == "pending"


def test_spec_tests_leave_no_store_open(project):
    tests = ", ".join(["{result: ok}"] * 20)
    project.build(
        f"tools: {{t: {{description: Do it., limits: {{per_day: 1}}, result: ok, tests: [{tests}]}}}}"
    )
    before = in_use()
    assert project.toolc("test").exit_code == 0
    assert not in_use() - before
