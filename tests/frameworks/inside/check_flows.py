"""Tools that poll, call, read in parallel and have data: over MCP, and in each framework."""

import asyncio
import base64
import json
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from check_mcp import MODULE, REVISIONS, YES, Person, over_http, over_stdio, sender, text_of
from mcp import Client, MCPError
from mcp.types import ElicitResult

from generated import TOOLS
from generated.hosts.mcp import create_server

OFFERED = ["stock", "recount", "relay", "attach", "halves"]
NORTH = {"hall": "north"}
COUNTED = {"count": 1.1, "_text": "Counted 1.1."}
STOCK = {"total": 2.2, "halls": ["north", "south"], "_text": "2.2 in stock."}


class _Halls(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.looks[self.path] += 1
        is_done = self.server.looks[self.path] % 3 == 0 and self.server.may_finish
        job = json.dumps({"state": "done" if is_done else "running", "count": 1.1})
        body = (self.server.anything if self.path == "/anything" else job).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.do_GET()

    def log_message(self, *args):
        pass


@pytest.fixture(autouse=True)
def halls(shop, monkeypatch):
    """Each job is done at every third look."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Halls) as server:
        server.looks, server.may_finish = Counter(), True
        monkeypatch.setenv("API_BASE_URL", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


class Progress(list):
    async def __call__(self, progress, total, message):
        self.append(progress)
        assert message.startswith("Waiting for `api`")


async def use_the_workflows(target, mode):
    async with Client(target, mode=mode, elicitation_callback=Person(YES)) as client:
        listed = {tool.name: tool.output_schema for tool in (await client.list_tools()).tools}
        assert list(listed) == OFFERED
        assert listed["stock"]["properties"]["total"] == {"type": "number"}
        result = await client.call_tool("stock", {}, progress_callback=(heard := Progress()))
        assert (text_of(result), result.structured_content) == ("2.2 in stock.", STOCK)
        assert heard == [1, 2, 3, 4]
        result = await client.call_tool("recount", NORTH, progress_callback=(heard := Progress()))
        assert (result.structured_content, heard) == (COUNTED, [1, 2])
        assert (await client.call_tool("stock", {})).structured_content == STOCK
        with pytest.raises(MCPError, match="Unknown tool"):
            await client.call_tool("wait_for", {"job": "north"})


@pytest.mark.parametrize("mode", REVISIONS)
async def test_progress_and_data_over_stdio(mode):
    await use_the_workflows(over_stdio(MODULE), mode)


async def test_progress_and_data_over_http():
    with over_http() as url:
        for mode in REVISIONS:
            await use_the_workflows(url, mode)


async def test_search_gives_data_and_no_hidden_tool():
    async with Client(create_server(search=True)) as client:
        found = await client.call_tool("search_tools", {"query": "wait for job, stock"})
        assert "outputSchema" in text_of(found) and "wait_for" not in text_of(found)
        refused = await client.call_tool("call_tool", {"name": "wait_fo"})
        assert refused.is_error and "wait_for" not in text_of(refused)
        assert (await client.call_tool("call_tool", {"name": "wait_for"})).is_error
        assert (await client.call_tool("call_tool", {"name": "stock"})).structured_content == STOCK


@pytest.mark.parametrize("mode", REVISIONS)
async def test_a_result_without_data_passes_a_validating_client(mode):
    no = Person(ElicitResult(action="decline"))
    for person, hall, words in [
        (None, "none", "nothing to count"),
        (None, "north", "must confirm"),
        (no, "north", "rejected"),
    ]:
        async with Client(create_server(), mode=mode, elicitation_callback=person) as client:
            result = await client.call_tool("recount", {"hall": hall})
            failed = await client.call_tool("recount", {"hall": "roof"})
        assert words in text_of(result) and result.structured_content == {"_text": text_of(result)}
        assert (failed.is_error, failed.structured_content) == (True, None)


async def test_a_repeated_approval_has_the_stored_text(halls):
    async with sender(create_server()) as send:
        state = (await send(NORTH, name="recount")).request_state
        results = [await send(NORTH, state, answer, "recount") for answer in (YES, YES, None)]
    stored = {"_text": "Counted 1.1."}
    assert [result.structured_content for result in results] == [COUNTED, stored, stored]
    assert halls.looks["/jobs"] == 1


async def test_a_resent_approval_hears_the_progress_of_the_first(halls):
    halls.may_finish = False
    async with Client(create_server(), elicitation_callback=Person()) as client:
        asked = await client.session.call_tool("recount", NORTH, allow_input_required=True)
        answer = {"input_responses": {"confirm": YES}, "request_state": asked.request_state}
        calls = []
        for heard in (Progress(), Progress()):
            call = client.session.call_tool("recount", NORTH, progress_callback=heard, **answer)
            calls.append(asyncio.create_task(call))
            while not heard and not calls[-1].done():
                await asyncio.sleep(0.01)
            calls[0].cancel()
        halls.may_finish = True
        assert ((await calls[1]).structured_content, heard[0]) == (COUNTED, 1)


async def test_any_reply_crosses_the_wire(halls):
    deep = "[" * 220 + "]" * 220
    replies = {
        '{"a": 0.1, "b": null, "_text": 2.0}': {"a": 0.1, "b": None, "_text": 2},
        "[1, 12345678901234567890123]": {"result": [1, 12345678901234567890123]},
        "[NaN, -Infinity, 1e999999, 1e350]": {"result": ["NaN", "-Infinity", "1E+999999", 10**350]},
        "false": {"result": False},
        "0": {"result": 0},
        "{}": {},
        "null": {"_text": "Relayed."},
    }
    async with Client(over_stdio(MODULE), mode="legacy") as client:
        for halls.anything, expected in replies.items():
            found = (await client.call_tool("relay", {})).structured_content
            assert found == {"_text": "Relayed."} | expected
        halls.anything = '"half \\ud83d"'
        found = (await client.call_tool("relay", {})).structured_content
        assert (found["result"], "could not be read" in found["_text"]) == ("half \ufffd", True)
        halls.anything = deep
        nested = (await client.call_tool("relay", {})).structured_content["result"]
        assert json.dumps(nested).replace('"', "") == deep
        halved = await client.call_tool("halves", {"numbers": [1, 4]})
        assert halved.structured_content == {"result": [0.5, 2]}


async def test_data_that_breaks_its_schema_still_gives_the_text(monkeypatch, caplog):
    monkeypatch.setitem(TOOLS["halves"].output_schema, "items", {"type": "string"})
    async with Client(create_server()) as client:
        result = await client.call_tool("halves", {"numbers": [1]})
    assert result.structured_content == {"_text": text_of(result)}
    assert "does not fit its schema" in caplog.text


@pytest.mark.parametrize("mode", REVISIONS)
async def test_a_file_that_is_no_real_image_is_audio_or_a_resource(mode, halls):
    halls.anything, sent = "\0é", base64.b64encode("\0é".encode()).decode()
    async with Client(over_stdio(MODULE), mode=mode) as client:

        async def attach(kind):
            result = await client.call_tool("attach", {"type": kind})
            assert result.structured_content["file"]["size"] == 3
            assert len(result.content) == 2 and sent not in text_of(result)
            return result.content[1]

        audio = await attach("audio/wav")
        assert (audio.type, audio.mime_type, audio.data) == ("audio", "audio/wav", sent)
        for kind in ("image/png", "image/svg+xml", "text/csv; charset=utf-8", "application/pdf"):
            found = (await attach(kind)).resource
            assert (found.mime_type, found.blob) == (kind, sent)
            assert found.uri == "toolc://files/plan%20%231.bin"


def test_langchain():
    from check_langchain import ASK, THREAD, agent_for, answers, calling

    state = agent_for(calling(("stock", {}))).invoke(ASK, THREAD)
    assert [answer.content for answer in answers(state)] == ["2.2 in stock."]


async def test_pydantic_ai():
    from check_pydantic_ai import agent_for, answer_in

    assert answer_in(await agent_for("stock", {}).run("Go.")).content == "2.2 in stock."


async def test_openai_agents():
    from agents import Runner
    from check_openai_agents import agent_for, answers

    assert answers(await Runner.run(agent_for(("stock", {})), "Go.")) == ["2.2 in stock."]


@pytest.mark.parametrize("host", ["langchain", "pydantic_ai", "openai_agents"])
def test_no_framework_lists_a_hidden_tool(host):
    tools = __import__(f"generated.hosts.{host}", fromlist=["TOOLS"]).TOOLS
    assert [tool.name for tool in tools] == OFFERED
