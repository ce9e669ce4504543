"""`toolc call --record` writes a test that passes, and keeps only what the tool reads."""

import json
import time

import pytest
import yaml

SERVICE = {"base_url": "http://127.0.0.1:1", "retry": {"attempts": 1}}
STEPS = """
import pathlib, random
def note():
    with pathlib.Path("ran").open("a") as file:
        file.write("x")
    return {"id": 7}
def roll():
    return random.random()
"""


@pytest.fixture
def record(project, server, monkeypatch):
    def record(tool, *options):
        tools = {"t": {"description": "Do it.", **yaml.safe_load(tool)}}
        spec = yaml.safe_dump({"services": {"s": SERVICE}, "tools": tools}, sort_keys=False)
        path = project.write("specs/a.yaml", spec)
        project.write("specs/steps.py", STEPS)
        monkeypatch.setenv("S_BASE_URL", server.url)
        said, asked = project.toolc("call", "t", "--record", *options), len(server.seen)
        tests = yaml.safe_load(path.read_text())["tools"]["t"].get("tests")
        assert tests, said.output
        assert (project.toolc("test").stdout, len(server.seen)) == ("1 passed, 0 failed\n", asked)
        return tests[0]

    return record


def test_only_what_the_tool_reads_is_kept(record, server):
    def page(number, link):
        user = {"login": f"u{number}", "avatar": "x" * 40}
        items = [{"n": number, "open": True, "user": user, "body": "..."}, {"n": 0, "open": False}]
        text = json.dumps({"items": items, "next": link, "took": 3}).replace("/", "\\/")
        return {"text": text}

    server.script(page(1, f"{server.url}/a?p=2"), page(2, None))
    test = record("""
        request: {service: s, get: /a, paginate: {items: page.items, next: page.next}}
        result: {each: "[i for i in response if i.open]", line: "{item.n} {item.user.login}"}
    """)
    items = [[{"n": n, "open": True, "user": {"login": f"u{n}"}}] for n in (1, 2)]
    assert test["replies"] == [
        {"json": {"items": items[0], "next": "http://service.test/a?p=2"}},
        {"json": {"items": items[1]}},
    ]


def test_what_only_a_later_request_reads_is_kept(record, server):
    server.script({"json": {"id": 5, "other": 6}}, {"json": {"ok": True}})
    test = record("""
        steps:
          - {request: {service: s, get: /a}, as: a}
          - request: {service: s, get: /b, query: {id: "{a.id}"}}
        result: Done.
    """)
    assert test["replies"] == [{"json": {"id": 5}}, {}]


def test_elements_that_are_not_read_are_left_out(record, server):
    text = "<feed>\n <about><by>Ada</by></about>\n <entry><title>A</title><id/></entry>\n</feed>"
    server.script({"text": text, "content_type": "text/xml"})
    test = record('{request: {service: s, get: /a}, result: "{response.feed.entry.title}"}')
    assert test["replies"][0]["text"] == "<feed><entry><title>A</title></entry></feed>"


def test_a_tool_that_ends_in_an_unindented_list_gets_its_test(record):
    assert record("steps: [{request: {service: s, get: /a}}]")["result"] == "ok: true"


def test_a_poll_that_runs_out_of_time(record, server):
    server.script(lambda _: time.sleep(0.3) or {"json": {"done": False}})
    test = record(
        "request: {service: s, get: /a, poll: {until: response.done, every: 0.1, timeout: 0.5}}"
    )
    assert test["error"] and "still running" in test["result"]


def test_random_ids_and_the_clock(record, server):
    server.script(lambda handler: time.sleep(1.1) or {"json": {"echo": handler.path[5:]}})
    test = record("""
        request: {service: s, get: /a, query: {u: "{uuid()}"}}
        result: "{response.echo} {uuid()} {uuid()[:8]} {now()}"
    """)
    ids = [f"00000000-0000-4000-8000-00000000000{n}" for n in (1, 2)]
    assert test["result"] == f"{ids[0]} {ids[1]} 00000000 {test['now'].replace('+00:00', 'Z')}"


def test_headers_of_the_transfer_and_cookies(record, server):
    server.script({"json": [1], "headers": {"set-cookie": "sid=abcdef123456; Path=/", "x-a": "b"}})
    test = record("""
        request: {service: s, get: /a, meta: m}
        result: "{m.headers['content-length']} {m.headers['Set-Cookie']}"
    """)
    assert test["replies"] == [
        {"headers": {"content-length": "3", "set-cookie": "sid=cookie-1; Path=/"}}
    ]


def test_a_python_step_that_writes_is_not_run_again(record, project):
    test = record(
        '{steps: [{python: "steps.py:note", effect: write, as: n}], result: "{n.id}"}', "--approve"
    )
    assert (test["steps"], (project.folder / "ran").read_text()) == ({"n": {"id": 7}}, "x")


def test_a_python_step_that_does_not_repeat_is_given_its_value(record):
    test = record('{steps: [{python: "steps.py:roll", as: n}], result: "{n}"}')
    assert float(test["result"]) == test["steps"]["n"]


def test_nothing_is_saved_that_would_fail(project, server, monkeypatch):
    monkeypatch.setenv("S_BASE_URL", server.url)
    tool = {"description": "Do it.", "request": {"service": "s", "get": "/a"}}
    spec = yaml.safe_dump({"services": {"s": SERVICE}, "tools": {"t": tool}})
    path = project.write("specs/a.yaml", spec)
    server.script(lambda _: None)
    done = project.toolc("call", "t", "--record")
    assert (done.exit_code, path.read_text()) == (1, spec) and "Nothing was recorded" in done.stderr
