"""Drafts and budgets. Every test that takes `store` runs on SQLite and on PostgreSQL."""

import asyncio
import importlib
import os
import sqlite3
import stat
import subprocess
import sys
import threading
import time
import uuid
from contextlib import closing

import pytest

from support import call

SPEC = """
name: shop
context: {user_id: {type: string}, token: {type: string}}
services:
  api: {idempotency_key: X-Once, retry: {attempts: 1}, auth: {bearer: {context: token}, optional: true}}
tools:
  order:
    description: Order it.
    args: {n: {type: integer}, note: {type: string, default: ""}}
    request: {service: api, post: /orders, json: {n: "{n}", note: "{note}"}}
    result: Ordered {n}.
  pay:
    description: Pay it.
    confirm: Pay {bill.total} EUR
    limits: {per_day: 1}
    steps:
      - {request: {service: api, get: /bill}, as: bill}
      - request: {service: api, post: /pay, json: {to: "{bill.account}"}}
  ping: {description: Ping it., limits: {per_day: 100}, request: {service: api, get: /ping}}
  free: {description: Ping it., request: {service: api, get: /ping}}
"""
BILL = {"json": {"total": 5, "account": "A"}}


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request, project, monkeypatch):
    if request.param == "sqlite":
        yield os.environ["TOOLC_STORE"]
        return
    url = os.environ.get("TOOLC_TEST_POSTGRES") or pytest.skip(
        "TOOLC_TEST_POSTGRES names no server"
    )
    import psycopg

    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        monkeypatch.setenv("TOOLC_STORE", f"{url.rpartition('/')[0]}/{name}")
        yield os.environ["TOOLC_STORE"]
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


def sql(store, statement):
    if "://" in store:
        connection = importlib.import_module("psycopg").connect(store, autocommit=True)
    else:
        connection = sqlite3.connect(store, isolation_level=None)
    with closing(connection):
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


def status(package, id):
    return asyncio.run(package.drafts.get(id)).status


def start(code, count=1):
    """Start processes that begin together, once each has loaded the package."""
    code = f"from generated import *\nprint(flush=True)\ninput()\n{code}"
    children = [
        subprocess.Popen(
            [sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        for _ in range(count)
    ]
    for child in children:
        child.stdout.readline()
    for child in children:
        child.stdin.write("\n"), child.stdin.flush()
    return children


def test_six_processes_racing_on_25_drafts_make_25_writes(project, server, store):
    package = project.build(SPEC)
    ids = [call(package, "order", {"n": n}).draft_id for n in range(25)]
    children = start(f"print(sum(not drafts.approve_sync(id).is_error for id in {ids}))", 6)
    assert sum(int(child.communicate()[0]) for child in children) == 25
    assert sorted((seen.json["n"], seen.headers["x-once"]) for seen in server.seen) == list(
        enumerate(ids)
    )


def test_four_processes_against_a_budget_of_100_make_100_calls(project, server, store):
    project.build(SPEC)
    clock = "import time; real = time.time; noon = 43200 - real() % 86400; time.time = lambda: real() + noon\n"
    children = start(
        clock + "print(sum(not TOOLS['ping'].call_sync().is_error for _ in range(40)))", 4
    )
    assert sum(int(child.communicate()[0]) for child in children) == len(server.seen) == 100


def test_a_kill_during_a_write_never_leads_to_a_second(project, server, store):
    package, arrived, killed = project.build(SPEC), threading.Event(), threading.Event()
    id = call(package, "order", {"n": 1}).draft_id
    server.script(lambda handler: (arrived.set(), killed.wait(30), None)[-1])
    [child] = start(f"drafts.approve_sync({id!r})")
    assert arrived.wait(30)
    child.kill(), child.communicate(), killed.set()
    assert status(package, id) == "outcome unknown"
    assert "outcome unknown" in package.drafts.approve_sync(id).text
    assert (len(server.seen), package.drafts.pending_sync()) == (1, [])


def test_a_draft_belongs_to_its_user_and_keeps_no_secret(project, server, store):
    package = project.build(SPEC)
    with package.context(user_id="ann", token="first-secret"):
        result = call(package, "order", {"n": 1, "note": "a\0\n  n: 2"})
    assert result.text.startswith("Nothing has been done yet")
    assert result.preview == 'Run order with\n  n: 1\n  note: "a\\u0000\\n  n: 2"'
    assert "first-secret" not in repr(sql(store, "SELECT * FROM toolc_drafts"))
    assert package.drafts.approve_sync(result.draft_id, user="bob").is_error
    assert package.drafts.reject_sync(result.draft_id, user="bob").is_error
    assert [len(package.drafts.pending_sync(user)) for user in ("bob", "ann", None)] == [0, 1, 1]
    with package.context(token="second-secret"):
        assert package.drafts.approve_sync(result.draft_id, user="ann").text == "Ordered 1."
    assert [seen.headers["authorization"] for seen in server.seen] == ["Bearer second-secret"]
    [kept] = asyncio.run(package.drafts.history())
    assert (kept.status, kept.outcome, kept.decided_by) == ("done", "Ordered 1.", "ann")


@pytest.mark.parametrize("change", [{"total": 6}, {"account": "B"}], ids=["preview", "body"])
def test_approval_refuses_what_would_now_differ(project, server, store, change):
    package = project.build(SPEC)
    server.script(BILL, {"json": BILL["json"] | change})
    id = call(package, "pay").draft_id
    assert "changed since the preview" in package.drafts.approve_sync(id).text
    assert ({seen.method for seen in server.seen}, status(package, id)) == ({"GET"}, "refused")


def test_a_passing_fault_or_a_spent_budget_leaves_the_draft_open(project, server, store):
    package = project.build(SPEC)
    server.script(BILL, BILL, {"status": 503}, BILL)
    first, second = call(package, "pay").draft_id, call(package, "pay").draft_id
    assert package.drafts.approve_sync(first).is_error
    assert not package.drafts.approve_sync(first).is_error
    assert "Try again in" in package.drafts.approve_sync(second).text
    assert (status(package, first), status(package, second)) == ("done", "pending")


@pytest.mark.parametrize(
    ("reply", "expected"), [({"status": 422}, "failed"), ({"status": 504}, "outcome unknown")]
)
def test_a_failed_write_is_recorded_and_not_run_again(project, server, store, reply, expected):
    package = project.build(SPEC)
    server.script(reply)
    id = call(package, "order", {"n": 1}).draft_id
    package.drafts.approve_sync(id), package.drafts.approve_sync(id)
    assert (status(package, id), len(server.seen)) == (expected, 1)


def test_drafts_expire_and_are_pruned(project, server, store):
    package = project.build(SPEC)
    id = call(package, "order", {"n": 1}).draft_id
    sql(store, "UPDATE toolc_drafts SET expires = expires - 901")
    assert "expired" in package.drafts.approve_sync(id).text
    sql(store, "UPDATE toolc_drafts SET expires = expires - 31 * 86400")
    call(package, "order", {"n": 2})
    assert ([draft.arguments for draft in asyncio.run(package.drafts.history())], server.seen) == (
        [{"n": 2}],
        [],
    )


def test_a_draft_is_refused_once_its_own_tool_has_changed(project, server, store):
    package = project.build(SPEC)
    first, second = (call(package, "order", {"n": n}).draft_id for n in (1, 2))
    assert (
        not project.build(SPEC.replace("per_day: 100", "per_day: 5"))
        .drafts.approve_sync(first)
        .is_error
    )
    assert (
        "has changed"
        in project.build(SPEC.replace("Ordered", "Got")).drafts.approve_sync(second).text
    )
    assert len(server.seen) == 1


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


def test_a_refusal_by_one_budget_spends_no_other(project, server, store):
    package = project.build(
        """
        name: a
        services: {api: {limits: {per_day: 3}}}
        tools:
          rare: {description: Do it., limits: {per_day: 1}, steps: [{request: {service: api, get: /}}, {request: {service: api, get: /}}]}
          usual: {description: Do it., request: {service: api, get: /}}
        """
    )
    failed = [call(package, name).is_error for name in ("rare", "rare", "usual", "usual", "usual")]
    assert failed == [False, True, False, False, True]


def test_a_short_wait_is_waited(project, server, store):
    seconds = []
    server.script(lambda handler: seconds.append(int(time.time())) or {"json": 1})
    package = project.build(SPEC.replace("per_day: 100", "per_second: 1"))
    assert [call(package, "ping").is_error for _ in range(3)] == [False] * 3
    assert seconds[2] > seconds[0]


@pytest.mark.parametrize("store", ["postgresql"], indirect=True)
def test_a_dropped_connection_to_the_store_is_made_again(project, store):
    package = project.build(SPEC)
    assert not call(package, "ping").is_error
    others = "datname = current_database() AND pid <> pg_backend_pid()"
    assert sql(
        store, f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}"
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


def test_writes_for_each_item_and_python_writes_are_drafted_too(project, server):
    project.write("specs/code.py", "def touch(name):\n    open(name, 'w').close()\n")
    package = project.build(
        """
        services: {api: {}}
        tools:
          close: {description: Close them., steps: [{each: "[1, 2]", request: {service: api, delete: "/{item}"}}]}
          touch: {description: Touch it., steps: [{python: "code.py:touch", with: {name: made}, effect: write}], result: Done.}
          mutate: {description: Do it., request: {service: api, graphql: "# query\\nmutation { go }"}}
        """
    )
    ids = [call(package, name).draft_id for name in package.TOOLS]
    assert (server.seen, os.path.exists("made")) == ([], False)
    assert [package.drafts.approve_sync(id).is_error for id in ids] == [False] * 3
    assert (len(server.seen), os.path.exists("made")) == (3, True)
    assert "unnamed-project" in {
        warning["rule"] for warning in project.findings(severity="warning")
    }


def test_the_drafts_command(project, server):
    package = project.build(SPEC)
    with package.context(user_id="ann"):
        first, second = (
            call(package, "order", {"n": n, "note": "\u202e"}).draft_id for n in (1, 2)
        )
    assert [line.split()[0] for line in project.toolc("drafts").stdout.splitlines()] == [
        first[:8],
        second[:8],
    ]
    assert 'note: "\\u202e"' in project.toolc("drafts", "show", first[:8]).stdout
    assert project.toolc("drafts", "approve", first, "--user", "bob").exit_code == 1
    assert project.toolc("drafts", "approve", first[:8]).stdout == "Ordered 1.\n"
    assert project.toolc("drafts", "reject", second).exit_code == 0
    assert [
        line.split()[3] for line in project.toolc("drafts", "list", "--all").stdout.splitlines()
    ] == ["done", "rejected"]
    assert len(server.seen) == 1


def test_a_writing_tool_that_ends_early_is_counted(project):
    package = project.build(
        """
        services: {api: {limits: {per_day: 1}}}
        tools:
          t: {description: Do it., steps: [{if: true, result: Not needed.}, {request: {service: api, post: /}}]}
        """
    )
    assert [call(package, "t").is_error for _ in range(2)] == [False, True]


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
