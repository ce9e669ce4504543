"""A draft's status says what the server really got."""

import asyncio
import socket
import threading

import pytest

from support import call
from toolc.pipeline.importer import imported

SPEC = """
name: fates
services: {{api: {{timeout: 0.5, retry: {{attempts: 1}}, {service}}}}}
tools:
  write: {{description: Change it., request: {{service: api, {method}: /a, json: {{n: 1}}}}, result: Changed.}}
"""
PAGE = {"text": "<html>Sign in</html>", "content_type": "text/html"}


def moved(status):
    return {"status": status, "headers": {"Location": "/b"}}


def drafted(project, method="post", service=""):
    package = project.build(SPEC.format(method=method, service=service))
    return package, call(package, "write").draft_id


def status_of(package, id):
    return asyncio.run(package.drafts.get(id)).status


def test_each_answer_gives_its_status(project, server):
    package, _ = drafted(project)
    expected = {201: "done", 400: "failed", 429: "failed", 501: "failed"}
    expected |= dict.fromkeys((500, 502, 503, 504, 524), "outcome unknown")
    for code, status in expected.items():
        server.script({"status": code})
        result = package.drafts.approve_sync(id := call(package, "write").draft_id)
        assert (code, status_of(package, id), len(server.seen)) == (code, status, 1)
        assert ("check before a retry" in result.text) == (status == "outcome unknown")


@pytest.mark.parametrize(
    ("method", "replies", "second", "status"),
    [
        ("delete", [moved(302), {}], "DELETE", "done"),
        ("put", [moved(302), {}], "PUT", "done"),
        ("patch", [moved(301), {"status": 422}], "PATCH", "failed"),
        ("delete", [moved(302), {"status": 405}], "DELETE", "outcome unknown"),
        ("delete", [moved(303), {}], "GET", "done"),
        ("post", [moved(302), {}], "GET", "done"),
        ("post", [moved(302), PAGE], "GET", "outcome unknown"),
        ("post", [moved(303), PAGE], "GET", "outcome unknown"),
        ("post", [moved(307), PAGE], "POST", "outcome unknown"),
        ("post", [moved(303), {"status": 404}], "GET", "done"),
    ],
)
def test_a_redirected_write(project, server, method, replies, second, status):
    package, id = drafted(project, method)
    server.script(*replies)
    result = package.drafts.approve_sync(id)
    assert [seen.method for seen in server.seen] == [method.upper(), second]
    assert server.seen[1].body == (b"" if second == "GET" else b'{"n":1}')
    assert status_of(package, id) == status
    assert (result.text == "Changed.") == (replies[1] == {})


def test_a_refusal_does_not_clear_up_an_earlier_doubt(project, server):
    package = project.build(
        SPEC.format(method="post", service="idempotency_key: Key").replace("attempts: 1", "attempts: 2").replace("0.5", "5")
    )  # fmt: skip
    server.script({"status": 503}, {"status": 409})
    package.drafts.approve_sync(id := call(package, "write").draft_id)
    assert (status_of(package, id), len(server.seen)) == ("outcome unknown", 2)


@pytest.mark.parametrize("fault", ["refused", "silent TLS"])
def test_a_write_that_never_left_can_be_approved_again(project, server, monkeypatch, fault):
    package = project.build(SPEC.format(method="post", service=""))
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        if fault == "silent TLS":
            listener.listen()
        monkeypatch.setenv("API_BASE_URL", f"https://127.0.0.1:{listener.getsockname()[1]}")
        result = package.drafts.approve_sync(id := call(package, "write").draft_id)
    assert result.is_error and "still pending" in result.text and "unknown" not in result.text
    assert status_of(package, id) == "pending"


def test_a_cancelled_approval_is_reported_and_true(project, server):
    package = project.build(SPEC.format(method="post", service="").replace("0.5", "30"))
    arrived, release, events = threading.Event(), threading.Event(), []
    server.script(lambda _: (arrived.set(), release.wait(), {})[-1])
    id = call(package, "write").draft_id
    package.on_call(events.append)

    async def cancel_it():
        task = asyncio.create_task(package.drafts.approve(id))
        await asyncio.to_thread(arrived.wait)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(cancel_it())
    release.set()
    assert [(event.outcome, event.draft_id) for event in events] == [("cancelled", id)]
    assert status_of(package, id) == "outcome unknown"


def test_a_write_that_no_effect_declares_is_not_sent(project, server):
    project.build(SPEC.format(method="get", service=""))
    handler = project.folder / "generated/tools/write.py"
    handler.write_text(handler.read_text().replace('"GET"', '"DELETE"'))
    with imported(project.folder / "generated") as package:
        assert call(package, "write").is_error
    assert server.seen == []


def test_writes_for_a_list_wait_for_one_approval_of_all(project, server):
    package = project.build("""
        name: fates
        services: {api: {}}
        tools:
          close: {hidden: true, args: {id: {type: integer}}, request: {service: api, delete: "/t/{id}"}}
          close_all:
            description: Close them all.
            steps:
              - {request: {service: api, get: /t}, as: ids}
              - {each: ids, call: close, with: {id: "{item}"}, concurrency: 5}
            result: Closed.
    """)
    server.script({"json": [1, 2, 3]})
    ids = [call(package, "close_all").draft_id for _ in range(2)]
    assert {seen.method for seen in server.seen} == {"GET"}
    server.script({"json": [1, 2, 4]})
    assert "list would be different" in package.drafts.approve_sync(ids[0]).text
    server.script({"json": [1, 2, 3]})
    assert package.drafts.approve_sync(ids[1]).text == "Closed."
    assert sorted(seen.path for seen in server.seen[1:]) == ["/t/1", "/t/2", "/t/3"]


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ({"data": {"pay": {"id": 1}}}, "done"),
        ({"data": {"pay": None}, "errors": [{"message": "No.", "path": ["pay"]}]}, "failed"),
        ({"data": None, "errors": [{"message": "No.", "path": ["pay", "id"]}]}, "outcome unknown"),
        ({"message": "Please sign in."}, "outcome unknown"),
    ],
)
def test_a_mutation_is_judged_by_its_body(project, server, reply, status):
    package = project.build("""
        services: {api: {}}
        tools: {pay: {description: Pay it., request: {service: api, graphql: "mutation {pay {id}}"}}}
    """)
    server.script({"json": reply})
    package.drafts.approve_sync(id := call(package, "pay").draft_id)
    assert status_of(package, id) == status
