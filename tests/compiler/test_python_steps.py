"""What a Python step has beyond its own file: services, neighbours and installed packages."""

import asyncio
import gzip
import json
import logging
import textwrap
import threading
from decimal import Decimal

import pytest

from support import Server, call
from toolc.loader.text_files import BEFORE_READING
from toolc.pipeline.importer import imported

KEY = "key-0123456789"
SPEC = """
name: lab
context: {user_id: {type: string, default: ada}}
services:
  api:
    auth: {api_key: {env: API_KEY, query: key}}
    headers: {Accept: application/x-own, X-User: "{context.user_id}"}
    %s
tools:
  t:
    description: Do it.
    steps: [{python: "code.py:f", services: [api], effect: %s, as: out}]
    result: "{out}"
"""
PLAIN = """
name: lab
services: {api: {}}
tools:
  t: {description: Do it., steps: [{python: "main.py:f", effect: %s, as: out}], result: "{out}"}
  other: {description: Do another., result: fine}
"""


@pytest.fixture(params=["sync", "async"])
def lend(request, project, monkeypatch):
    """Builds a step from the body of an async function, which is also tried as a sync one."""
    monkeypatch.setenv("API_KEY", KEY)

    def build(body, effect="read", service=""):
        code = f"import httpx\nasync def f(api):\n{textwrap.indent(textwrap.dedent(body), '    ')}"
        if request.param == "sync":
            code = code.replace("async ", "").replace("await ", "").replace("AsyncClient", "Client")
        project.write("specs/code.py", code)
        return project.build(SPEC % (service, effect))

    return build


def approved(package):
    draft = call(package, "t").draft_id
    return package.drafts.approve_sync(draft), asyncio.run(package.drafts.get(draft)).status


def test_a_client_has_the_address_credentials_and_retries(lend, project, server, monkeypatch):
    monkeypatch.setenv("API_BASE_URL", f"{server.url}/v1")
    packed = {"bytes": gzip.compress(b'{"n": 7}'), "headers": {"Content-Encoding": "gzip"}}
    server.script({"status": 503}, packed)
    package = lend("""
        assert isinstance(api, httpx.AsyncClient)
        return (await api.get("/a", params={"q": "x y"})).json()["n"]""")
    assert call(package, "t").text == "7"
    assert [seen.target for seen in server.seen] == [f"/v1/a?q=x+y&key={KEY}"] * 2
    assert {"accept": "application/x-own", "x-user": "ada"}.items() <= server.seen[
        0
    ].headers.items()


def test_an_error_status_is_returned_and_raised_as_in_httpx(lend, server):
    server.script({"status": 404, "json": {"message": "No such thing"}})
    assert call(lend("return (await api.get('/a')).status_code"), "t").text == "404"
    result = call(lend("(await api.get('/a')).raise_for_status()"), "t")
    assert result.text == "`api` answered HTTP 404 Not Found: No such thing"


def test_a_failed_connection_is_httpx_s_error_and_a_clear_one(lend, server):
    server.script(lambda handler: None)
    once = "retry: {attempts: 1}"
    caught = "try: await api.get('/a')\nexcept httpx.TransportError: return 'caught'"
    assert call(lend(caught, service=once), "t").text == "caught"
    result = call(lend("await api.get('/a')", service=once), "t")
    assert result.text.startswith("The connection to `api` failed")


def test_another_origin_is_refused_even_after_a_redirect(lend, server):
    with Server() as other:
        server.script({"status": 302, "headers": {"Location": other.url}})
        for target in (other.url, "/a"):
            assert "was not called" in call(lend(f"await api.get('{target}')"), "t").text
        assert other.seen == []


def test_a_reading_step_sends_a_post_only_if_it_is_marked(lend, server):
    assert "`effect: write`" in call(lend("await api.post('/a')"), "t").text
    assert server.seen == []
    package = lend("""
        from decimal import Decimal
        await api.post("/a", json={"n": Decimal("0.10")}, extensions={"effect": "read"})""")
    assert not call(package, "t").is_error
    assert server.seen[0].json == {"n": Decimal("0.10")}
    assert server.seen[0].headers["content-type"] == "application/json"


@pytest.mark.parametrize(
    ("replies", "status", "words"),
    [
        ([{"json": {"ok": True}}], "done", "200"),
        ([{"status": 422}], "failed", "422"),
        ([{"status": 503}], "outcome unknown", "Outcome unknown"),
        ([{"json": {"ok": False}}], "failed", "`api` refused"),
        ([{"json": {"ok": True}}, lambda handler: None], "outcome unknown", "The write was done"),
    ],
)
def test_each_write_keeps_its_fate(lend, server, replies, status, words):
    server.script(*replies)
    body = "return [(await api.post('/a', content=b'x')).status_code for _ in range(%d)]"
    result, found = approved(lend(body % len(replies), "write", "success: response.ok"))
    assert (found, len(server.seen)) == (status, len(replies))
    assert words in result.text


def test_a_client_serves_a_function_s_own_threads_and_tasks(project, built, server, monkeypatch):
    monkeypatch.setenv("API_KEY", KEY)
    server.script(lambda handler: {"json": handler.seen.path})
    for code in (
        """
        from concurrent.futures import ThreadPoolExecutor
        def f(api):
            with ThreadPoolExecutor() as pool:
                return [reply.json() for reply in pool.map(api.get, "abc")]
        """,
        """
        import asyncio
        async def f(api):
            async with api:
                return [reply.json() for reply in await asyncio.gather(*map(api.get, "abc"))]
        """,
    ):
        project.write("specs/code.py", code)
        assert call(built(SPEC % ("", "read")), "t").text == "/a, /b, /c"


def test_a_client_that_outlives_its_step_sends_nothing(project, server, monkeypatch):
    monkeypatch.setenv("API_KEY", KEY)
    project.write(
        "specs/code.py", "kept = []\ndef f(api):\n    kept.append(api)\n    kept[0].get('/')"
    )
    package = project.build(SPEC % ("", "read"))
    assert not call(package, "t").is_error
    assert "The step has ended" in call(package, "t").text
    assert len(server.seen) == 1


def test_a_cancelled_call_sends_nothing_more(lend, server):
    arrived, release = threading.Event(), threading.Event()
    server.script(lambda handler: (arrived.set(), release.wait(10), {})[-1])
    package = lend("await api.post('/first')\nawait api.post('/second')", "write")
    draft = call(package, "t").draft_id

    async def cancel():
        task = asyncio.create_task(package.drafts.approve(draft))
        await asyncio.to_thread(arrived.wait, 10)
        task.cancel()
        await asyncio.wait([task])
        release.set()
        return (await package.drafts.get(draft)).status

    assert asyncio.run(cancel()) == "outcome unknown"
    assert [seen.path for seen in server.seen] == ["/first"]


def test_the_log_holds_no_key(lend, server, caplog):
    server.script({"json": {"next": f"/a?key={KEY}"}})
    package = lend("await api.get((await api.get('/a')).json()['next'])")
    with caplog.at_level(logging.DEBUG):
        call(package, "t")
    assert (caplog.text.count("HTTP Request: GET"), KEY in caplog.text) == (2, False)


def test_the_service_is_checked_counted_and_listed(lend, project, server, monkeypatch):
    package = lend("await api.get('/a')", service="limits: {per_day: 1}")
    assert [call(package, "t").is_error for _ in range(2)] == [False, True]
    monkeypatch.delenv("API_KEY")
    assert "API_KEY" in call(lend("return 1", "write"), "t").text
    project.write("specs/code.py", "def f(): ...")
    project.write("specs/spec.yaml", (SPEC % ("", "write")).replace("services: [api], ", ""))
    assert "code.py:f with api" in project.toolc("breaking", "--against", "generated").output


def test_a_recording_answers_the_client_in_a_test(lend, project, server):
    server.script({"json": {"n": 7}, "headers": {"X-Total": "3"}})
    lend("reply = await api.get('/a')\nreturn [reply.json()['n'], reply.headers['x-total']]")
    assert "7, 3" in project.toolc("call", "t", "--record").output
    assert (project.toolc("test").output, len(server.seen)) == ("1 passed, 0 failed\n", 1)


@pytest.mark.parametrize(
    ("code", "step", "words"),
    [
        ("def f(api): ...", "services: [apu]", "Did you mean `api`?"),
        ("def f(): ...", "services: [api]", "no parameter `api`"),
        ("def f(api): ...", "services: [api], with: {api: 1}", "given twice"),
        ("import calendar\ndef f(): ...", "", "could mean the standard library's"),
        ("import broken\ndef f(): ...", "", "Invalid Python"),
        ("import broken.part\ndef f(): ...", "", "no module `broken.part`"),
        ("from .lib import gone\ndef f(): ...", "", "no file `lib.py`"),
        ("import toolc.cli\ndef f(): ...", "", "runs without toolc"),
    ],
)
def test_a_mistake_is_one_error(project, code, step, words):
    for name, text in {"main": code, "calendar": "", "broken": "def ("}.items():
        project.write(f"specs/{name}.py", text)
    spec = (PLAIN % "read").replace("effect: read", step or "effect: read")
    [error] = project.findings(spec)
    assert words in error["message"]


@pytest.fixture(params=["package", "single file"])
def built(request, project):
    def build(spec):
        if request.param == "package":
            return project.build(spec)
        project.write("specs/spec.yaml", spec)
        assert project.toolc("build", "--single-file", "alone.py").exit_code == 0
        return project.enter_context(imported(project.folder / "alone.py"))

    return build


NEIGHBOURS = {
    "main.py": """
        # -*- coding: latin-1 -*-
        é = 1; import os, helpers, helpers as same
        from helpers import (
            ONE,  # a comment
        ); from . import helpers as again
        from .lib import helpers as deep
        NAME = "é"

        def f():
            from .lib.helpers import fail
            try:
                fail()
            except helpers.ToolError as error:
                return [helpers is same is again, ONE, deep.TWO, helpers.name(), str(error)]
    """,
    "helpers.py": "import main\nfrom toolc import ToolError\nONE = 1\ndef name(): return main.NAME",
    "lib/helpers.py": "from ..helpers import *\nTWO = ONE + 1\ndef fail(): raise ToolError('no')",
}


def test_neighbours_travel_with_a_step(project, built):
    for name, text in NEIGHBOURS.items():
        project.write(f"specs/{name}", text)
    package = built(PLAIN % "read")
    (project.folder / "specs").rename(project.folder / "gone")
    assert call(package, "t").text == "true, 1, 2, é, no"


def test_a_step_makes_a_file_with_the_package_s_own_class(project, built):
    code = "from toolc import File, ToolError as No\ndef f(): return File(name='a.bin', content_type='x/y', content=b'12')"
    project.write("specs/main.py", code)
    package = built((PLAIN % "read").replace('"{out}"', '[{file: "{out}"}]'))
    assert [file.content for file in call(package, "t").files] == [b"12"]


def test_neighbours_are_inputs_of_the_build_and_of_a_draft(project):
    for name, text in NEIGHBOURS.items():
        project.write(f"specs/{name}", text)
    read = set()
    token = BEFORE_READING.set(read.add)
    draft = call(project.build(PLAIN % "write"), "t").draft_id
    BEFORE_READING.reset(token)
    assert {(project.folder / "specs" / n).resolve() for n in NEIGHBOURS} <= {
        path.resolve() for path in read
    }
    project.write("specs/lib/helpers.py", NEIGHBOURS["lib/helpers.py"].replace("+ 1", "+ 2"))
    assert "has changed" in project.build().drafts.approve_sync(draft).text


def test_a_package_that_lacks_a_part_is_named(project):
    project.write("specs/main.py", "from json import absent\ndef f(): ...")
    result = call(project.build(PLAIN % "read"), "t")
    assert result.text == "t cannot import what it needs from `json`."


def test_a_missing_dependency_is_one_line_before_any_write(project, built, server, caplog):
    project.write("specs/main.py", "import helpers\ndef f(): ...")
    project.write("specs/helpers.py", "import absent_package.part")
    first = "confirm: false, steps: [{request: {service: api, post: /}}, "
    package = built((PLAIN % "read").replace("steps: [", first))
    result = call(package, "t")
    assert result.text == "t needs the module `absent_package`, which is not installed."
    assert (result.is_error, server.seen, caplog.text) == (True, [], "")
    assert call(package, "other").text == "fine"
    # Hosts ask every tool for its model before any is called.
    assert json.dumps(package.TOOLS["t"].args_model.model_json_schema())
