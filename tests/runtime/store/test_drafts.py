"""What becomes of a draft."""

import asyncio
import os
import socket
import threading

import pytest

from stores import (
    BILL,
    SPEC,
    sql,
    start,
    status,
)
from support import call


@pytest.mark.slow
def test_six_processes_racing_on_25_drafts_make_25_writes(project, server, store):
    package = project.build(SPEC)
    ids = [call(package, "order", {"n": n}).draft_id for n in range(25)]
    children = start(f"print(sum(not drafts.approve_sync(id).is_error for id in {ids}))", 6)
    assert sum(int(child.communicate()[0]) for child in children) == 25
    assert sorted((seen.json["n"], seen.headers["x-once"]) for seen in server.seen) == list(
        enumerate(ids)
    )


@pytest.mark.slow
def test_a_kill_during_a_write_never_leads_to_a_second(project, server, store):
    package, arrived, killed = project.build(SPEC), threading.Event(), threading.Event()
    id = call(package, "order", {"n": 1}).draft_id
    server.script(lambda handler: (arrived.set(), killed.wait(30), None)[-1])
    [child] = start(f"drafts.approve_sync({id!r})")
    assert arrived.wait(30)
    child.kill(), child.communicate(), killed.set()
    draft = asyncio.run(package.drafts.get(id))
    assert (draft.status, draft.outcome) == ("outcome unknown", None)
    assert "outcome unknown" in package.drafts.approve_sync(id).text
    assert (len(server.seen), package.drafts.pending_sync()) == (1, [])


def test_a_draft_belongs_to_its_user_and_keeps_no_secret(project, server, store):
    package = project.build(SPEC)
    with package.context(user_id="ann", token="first-secret"):
        result = call(package, "order", {"n": 1, "note": "a\0\n  n: 2"})
    assert result.text.startswith("Nothing has been done yet")
    assert result.preview == 'Run order with\n  n: 1\n  note:\n  > "a\\u0000"\n  >   n: 2'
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
        in project.build(SPEC.replace("post: /orders", "put: /orders"))
        .drafts.approve_sync(second)
        .text
    )
    assert len(server.seen) == 1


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
    server.script({"json": {"data": {"go": True}}})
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


@pytest.mark.parametrize(("setting", "seconds"), [("", 900), ("expires: 60", 60)])
def test_a_draft_lasts_as_long_as_its_tool_says(project, setting, seconds):
    package = project.build(SPEC.replace("result: Ordered", f"{setting}\n    result: Ordered"))
    draft = asyncio.run(package.drafts.get(call(package, "order", {"n": 1}).draft_id))
    assert round((draft.expires - draft.created).total_seconds()) == seconds


def test_an_outcome_is_kept_for_30_days_after_expiry(project, store):
    package = project.build(SPEC)
    id = call(package, "order", {"n": 1}).draft_id
    package.drafts.approve_sync(id)
    sql(store, "UPDATE toolc_drafts SET expires = expires - 30 * 86400")
    call(package, "order", {"n": 2})
    assert status(package, id) == "done"


@pytest.mark.parametrize("place", ["api: {", "act: {"])
def test_confirm_false_executes_at_once(project, server, place):
    spec = "services: {api: {timeout: 9}}\ntools: {act: {description: Do it., request: {service: api, post: /}}}"
    result = call(project.build(spec.replace(place, f"{place}confirm: false, ")), "act")
    assert (result.draft_id, len(server.seen), os.path.exists("store.db")) == (None, 1, False)


def test_a_rejected_draft_cannot_be_approved(project, server, store):
    package = project.build(SPEC)
    id = call(package, "order", {"n": 1}).draft_id
    assert not package.drafts.reject_sync(id).is_error
    assert "was rejected" in package.drafts.approve_sync(id).text
    assert (status(package, id), server.seen) == ("rejected", [])


CANCEL = """
context: {user_id: {type: string}}
services: {api: {auth: {bearer: {env: API_KEY}}}}
tools:
  cancel:
    description: Cancel it.
    steps:
      - {request: {service: api, get: /order}, as: order}
      - {require: order.open, else: It is closed.}
      - request: {service: api, post: "/{context.user_id}/{order.id}", query: {v: "{order.v}"}}
      - request: {service: api, get: /receipt}
"""
ORDER = {"open": True, "id": 1, "v": 1}


@pytest.fixture
def drafted(project, server, monkeypatch):
    monkeypatch.setenv("API_KEY", "a-long-secret")
    package = project.build(CANCEL)
    server.script({"json": ORDER})
    with package.context(user_id="ann"):
        return package, call(package, "cancel").draft_id


@pytest.mark.parametrize(
    ("change", "said"), [({"open": False}, "closed"), ({"id": 2}, "address"), ({"v": 2}, "query")]
)
def test_approval_checks_rules_and_the_url_afresh(server, drafted, change, said):
    package, id = drafted
    server.script({"json": ORDER | change})
    assert said in package.drafts.approve_sync(id).text
    assert (status(package, id), len(server.seen)) == ("refused", 1)


def test_approval_uses_the_context_of_the_draft(server, drafted):
    package, id = drafted
    with package.context(user_id="bob"):
        assert package.drafts.approve_sync(id).text == "There is no such draft for this user."
    package.drafts.approve_sync(id)
    assert [seen.path for seen in server.seen if seen.method == "POST"] == ["/ann/1"]


def test_a_missing_secret_leaves_the_draft_pending(drafted, monkeypatch):
    package, id = drafted
    monkeypatch.delenv("API_KEY")
    assert "API_KEY" in package.drafts.approve_sync(id).text
    assert status(package, id) == "pending"


def test_a_failure_after_the_write_leaves_the_draft_done(server, drafted):
    package, id = drafted
    server.script({"json": ORDER}, {"json": {}}, {"status": 404})
    result = package.drafts.approve_sync(id)
    assert (result.is_error, "done" in result.text, status(package, id)) == (True, True, "done")


def test_the_command_reads_only_the_draft_that_it_is_asked_for(project, store):
    package = project.build(SPEC)
    for n, id in enumerate(["ab-1", "ab-2", "c"]):
        made = call(package, "order", {"n": n}).draft_id
        sql(store, f"UPDATE toolc_drafts SET id = '{id}x' WHERE id = '{made}'")
    sql(store, "UPDATE toolc_drafts SET content = 'unreadable' WHERE id = 'cx'")
    assert "n: 1" in project.toolc("drafts", "show", "ab-2").stdout
    assert project.toolc("drafts", "reject", "ab-1x").exit_code == 0
    assert "Several drafts begin with" in project.toolc("drafts", "show", "ab").output
    for id in ("a_", "%", "AB", "\udcff", ""):
        assert "There is no draft" in project.toolc("drafts", "show", id).output
    assert "There is no draft" in project.toolc("drafts", "show", "ab-2", "--user", "bob").output


def test_approval_refuses_a_write_whose_method_would_now_differ(project, server):
    package = project.build(
        """
        services: {api: {}}
        tools:
          close:
            description: Close it.
            steps:
              - {request: {service: api, get: /order}, as: order}
              - {each: order.open, request: {service: api, post: /order}}
              - {each: order.paid, request: {service: api, delete: /order}}
        """
    )
    server.script({"json": {"open": [1], "paid": []}}, {"json": {"open": [], "paid": [1]}})
    id = call(package, "close").draft_id
    assert "method would be different" in package.drafts.approve_sync(id).text
    assert (status(package, id), len(server.seen)) == ("refused", 2)


def test_a_write_that_was_never_sent_leaves_the_draft_pending(project, monkeypatch):
    package = project.build(SPEC)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("API_BASE_URL", f"http://127.0.0.1:{closed.getsockname()[1]}")
        id = call(package, "order", {"n": 1}).draft_id
        assert "still pending" in package.drafts.approve_sync(id).text
    [draft] = package.drafts.pending_sync()
    assert (draft.id, draft.decided, draft.outcome) == (id, None, None)
