import asyncio
import json
import os
import subprocess
import sys
import sysconfig
import time
from contextlib import asynccontextmanager, contextmanager

import httpx2
import pytest
from harness import ECHO, LONG, PLAIN_CALLS, PREVIEW, REFUND, User, on_account, shop_down, statuses
from issuer import running_issuer
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import ElicitResult, ErrorData
from verifying import serving, signed_in

from generated import drafts
from generated.hosts.mcp import TOOLS, create_server, http_app
from generated.runtime.hosts.mcp import run_command

LOADED_AT_IMPORT = [name for name in sys.modules if name.startswith("generated.tools.")]
REVISIONS = {"legacy": "2025-11-25", "auto": "2026-07-28"}
AS_ANN = ["-c", "user_id=ann", "-c", "shop_token=the-shop-token"]
MODULE = [sys.executable, "-m", "generated.hosts.mcp", *AS_ANN]
YES = ElicitResult(action="accept", content={"confirm": True})
FIVE = {"amount": 5}


class Person:
    def __init__(self, *answers):
        self.answers, self.asked = list(answers), []

    async def __call__(self, context, params):
        self.asked.append(params.message)
        return self.answers.pop(0)


def server_for(user="ann", **options):
    return create_server(context=lambda ctx: vars(User(user)), **options)


def text_of(result):
    return result.content[0].text


@contextmanager
def over_http(*options, **variables):
    command, env = [*MODULE, "--http", "--port", "0", *options], os.environ | variables
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = process.stderr.readline().split()[-1]
            assert url.startswith("http://127.0.0.1:")
            yield url
        finally:
            process.terminate()


def over_stdio(command):
    return StdioServerParameters(command=command[0], args=command[1:], env=dict(os.environ))


async def use_everything(target, mode, shop):
    person = Person(ElicitResult(action="decline"), YES)
    shop.writes.clear()
    async with Client(target, mode=mode, elicitation_callback=person) as client:
        assert client.protocol_version == REVISIONS[mode]
        listed = (await client.list_tools()).tools
        assert listed == TOOLS
        assert [tool.annotations.read_only_hint for tool in listed] == [
            True,
            False,
            True,
            False,
            False,
        ]
        for name, args, ending, failed in PLAIN_CALLS:
            result = await client.call_tool(name, args)
            assert text_of(result).endswith(ending) and result.is_error == failed
        with pytest.raises(MCPError, match="Unknown tool"):
            await client.call_tool("approve", {})
        assert "rejected" in text_of(await client.call_tool("refund", FIVE))
        assert shop.writes == []
        assert text_of(await client.call_tool("refund", FIVE)) == "Refunded 5."
    assert (person.asked, shop.writes) == ([PREVIEW] * 2, [REFUND])


@asynccontextmanager
async def sender(server):
    """Send single rounds of a call on 2026-07-28, as a client with its own ideas might."""
    async with Client(server, elicitation_callback=Person()) as client:

        async def send(args=FIVE, state=None, answer=YES, name="refund"):
            return await client.session.call_tool(
                name,
                args,
                input_responses=answer and {"confirm": answer},
                request_state=state,
                allow_input_required=True,
            )

        yield send


def test_importing_loads_no_tool():
    assert LOADED_AT_IMPORT == []


@pytest.mark.parametrize("mode", REVISIONS)
async def test_stdio(mode, shop):
    await use_everything(over_stdio(MODULE), mode, shop)


def test_after_sigterm_stdio_finishes_its_write_and_takes_no_other(shop):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(MODULE, text=True, **pipes) as process:

        def send(method, params, **id):
            message = {"jsonrpc": "2.0", "method": method, "params": params, **id}
            print(json.dumps(message), file=process.stdin, flush=True)

        client = {"capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
        send("initialize", {"protocolVersion": REVISIONS["legacy"], **client}, id=1)
        process.stdout.readline()
        send("notifications/initialized", {})
        shop.open.clear()
        send("tools/call", {"name": "ring"}, id=2)
        while not shop.writes and process.poll() is None:
            time.sleep(0.01)
        process.terminate()
        assert any("Waiting for 1 running" in line for line in process.stderr)
        send("tools/call", {"name": "ring"}, id=3)
        assert "shutting down" in process.stdout.readline()
        shop.open.set()
        assert "Rung." in process.stdout.readline()
        assert (process.wait(60), len(shop.writes)) == (0, 1)


async def test_http(shop):
    with over_http() as url:
        for mode in REVISIONS:
            await use_everything(url, mode, shop)
        assert httpx2.post(url, json={}, headers={"Host": "other.example"}).status_code == 421
        assert httpx2.post(url, json={}, headers={"Origin": "http://a.example"}).status_code == 403


async def test_http_under_a_public_name(shop):
    allowed = ("--allow-host", "tools.example", "--allow-origin", "https://app.example")
    good = {"Authorization": "Bearer s3cret", "Host": "tools.example", "Origin": allowed[-1]}
    with over_http(*allowed, TOOLC_MCP_TOKEN="s3cret") as url:
        async with httpx2.AsyncClient(headers=good) as http:
            await use_everything(streamable_http_client(url, http_client=http), "auto", shop)
        for change, status in [
            ({"Authorization": ""}, 401),
            ({"Authorization": "Bearer wrong"}, 401),
            ({"Host": "other.example"}, 421),
            ({"Origin": "https://other.example"}, 403),
        ]:
            assert httpx2.post(url, json={}, headers=good | change).status_code == status


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--http --host 0.0.0.0", "--allow-host"),
        ("--http --allow-host tools.example", "TOOLC_MCP_TOKEN"),
        ("--http --allow-origin https://app.example", "TOOLC_MCP_TOKEN"),
        ("--port 0", "need --http"),
        ("--only nothing", "No tool matches"),
        ("-c user_id", "name=value"),
    ],
)
def test_unsafe_or_faulty_options_start_nothing(options, complaint, capsys, monkeypatch):
    monkeypatch.setattr("socket.create_server", lambda *_, **__: pytest.fail("It listened."))
    with pytest.raises(SystemExit, match="2"):
        run_command(create_server, options.split(), "serve")
    assert complaint in capsys.readouterr().err.splitlines()[-1]


def test_an_app_beyond_loopback_needs_a_token():
    with pytest.raises(ValueError, match="needs a token"):
        http_app(create_server(), allowed_hosts=["localhost.example"])


def test_toolc_serve_prints_nothing_but_protocol():
    start = f"import sys; sys.path.append({sysconfig.get_path('purelib')!r}); import toolc.cli as c; c.main()"
    command = [
        os.environ["PYTHON_WITH_TOOLC"],
        "-c",
        start,
        "serve",
        "--search",
        "-s",
        "specs",
        *AS_ANN,
    ]
    hello = {
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": "t", "version": "1"},
    }
    echo = {"name": "call_tool", "arguments": {"name": "echo", "arguments": ECHO}}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as process:
        for id, (method, params) in enumerate([("initialize", hello), ("tools/call", echo)]):
            request = {"jsonrpc": "2.0", "id": id, "method": method, "params": params}
            print(json.dumps(request), file=process.stdin, flush=True)
            reply = json.loads(process.stdout.readline())
        assert reply["result"]["content"][0]["text"] == "abcdef"
        assert (process.communicate()[0], process.returncode) == ("", 0)


@pytest.mark.parametrize("mode", REVISIONS)
async def test_a_client_that_cannot_ask_gets_the_draft(mode, shop):
    async with Client(server_for(), mode=mode) as client:
        result = await client.call_tool("refund", FIVE)
    [draft] = await drafts.pending("ann")
    assert draft.id in text_of(result) and not result.is_error and shop.writes == []


async def test_a_question_that_fails_leaves_the_draft():
    person = Person(ErrorData(code=-32600, message="No screen."))
    async with Client(server_for(), mode="legacy", elicitation_callback=person) as client:
        assert "Nothing has been done yet" in text_of(await client.call_tool("refund", FIVE))
    assert await statuses() == ["pending"]


@pytest.mark.parametrize("mode", REVISIONS)
@pytest.mark.parametrize(
    ("action", "content"), [("cancel", None), ("accept", {}), ("accept", {"confirm": False})]
)
async def test_only_a_plain_yes_approves(mode, action, content, shop):
    person = Person(ElicitResult(action=action, content=content))
    async with Client(server_for(), mode=mode, elicitation_callback=person) as client:
        await client.call_tool("refund", FIVE)
    assert (await statuses(), shop.writes) == (["rejected"], [])


async def test_a_resent_approval_gets_the_first_ones_result(shop):
    async with sender(server_for()) as send:
        state = (await send()).request_state
        shop.open.clear()
        cut_off = asyncio.create_task(send(state=state))
        while not shop.writes:
            await asyncio.sleep(0.01)
        cut_off.cancel()
        await asyncio.wait([cut_off])
        shop.open.set()
        for _ in range(2):
            assert text_of(await send(state=state)) == "Refunded 5."
    assert (await statuses(), shop.writes) == (["done"], [REFUND])


async def test_state_serves_only_its_own_call_and_user(shop, monkeypatch):
    monkeypatch.setenv("TOOLC_MCP_STATE_KEY", "k" * 32)
    async with sender(server_for()) as ann, sender(server_for("bob")) as bob:
        state = (await ann()).request_state
        [draft] = await drafts.pending()
        for send, args, given in [
            (ann, FIVE, draft.id),
            (ann, {"amount": 6}, state),
            (bob, FIVE, state),
        ]:
            with pytest.raises(MCPError, match="requestState"):
                await send(args, given)
    assert shop.writes == []
    async with sender(server_for()) as replica:
        assert text_of(await replica(state=state)) == "Refunded 5."


@pytest.mark.parametrize("mode", REVISIONS)
async def test_search_and_call(mode, shop):
    server = server_for(search=True, exclude=["echo"])
    async with Client(server, mode=mode, elicitation_callback=Person(YES)) as client:
        assert [tool.name for tool in (await client.list_tools()).tools] == [
            "search_tools",
            "call_tool",
        ]
        assert (await client.list_tools()).tools[1].annotations.destructive_hint
        found = await client.call_tool("search_tools", {"query": "refund my order", "limit": 1})
        assert json.loads(text_of(found))["inputSchema"] == TOOLS[1].input_schema
        done = await client.call_tool("call_tool", {"name": "refund", "arguments": FIVE})
        assert (text_of(done), shop.writes) == ("Refunded 5.", [REFUND])
        for name, args in [
            ("call_tool", {"name": "echo", "arguments": ECHO}),
            ("search_tools", {}),
        ]:
            assert (await client.call_tool(name, args)).is_error


async def test_a_retry_without_an_answer_is_asked_again(shop):
    async with sender(server_for()) as send:
        again = await send(state=(await send()).request_state, answer=None)
        assert again.input_requests["confirm"].params.message == PREVIEW
        assert await statuses() == ["pending"]
        for answer in (YES, None):
            assert text_of(await send(state=again.request_state, answer=answer)) == "Refunded 5."
    assert shop.writes == [REFUND]


async def test_a_call_resent_from_the_start_makes_a_new_draft(shop):
    async with sender(server_for()) as send:
        await send(state=(await send()).request_state)
        assert (await send()).input_requests
    assert (await statuses(), shop.writes) == (["done", "pending"], [REFUND])


async def test_an_answer_under_another_context_writes_nothing(shop):
    values = on_account("A")
    async with sender(create_server(context=lambda ctx: values)) as send:
        state = (await send()).request_state
        values["account"] = "B"
        assert "context.account" in text_of(await send(state=state))
    assert shop.writes == []


async def test_an_approval_that_sent_nothing_can_be_given_again(shop):
    call = {"name": "set_motto", "args": {"text": "Hi"}}
    async with sender(server_for()) as send:
        state = (await send(**call)).request_state
        with shop_down(shop):
            result = await send(state=state, **call)
        assert result.is_error and "still pending" in text_of(result)
        assert (text_of(await send(state=state, **call)), len(shop.writes)) == ("Set.", 1)


@pytest.mark.parametrize("mode", REVISIONS)
async def test_the_form_has_the_whole_preview_and_no_live_markup(mode):
    person, link = Person(YES, YES), "[home](http://a.example) ```"
    async with Client(server_for(), mode=mode, elicitation_callback=person) as client:
        for text in (LONG, link):
            await client.call_tool("set_motto", {"text": text})
    assert person.asked == [f"Set the motto to {LONG}", f"````\nSet the motto to {link}\n````"]


def test_a_short_state_key_is_refused(monkeypatch):
    monkeypatch.setenv("TOOLC_MCP_STATE_KEY", "k" * 31)
    with pytest.raises(ValueError, match="at least 32"):
        create_server()


async def test_a_proxys_header_can_name_the_user():
    server = create_server(context=lambda ctx: vars(User(ctx.request.headers["x-verified-user"])))
    app = http_app(server, token="s3cret", allowed_hosts=["tools.example"])
    headers = {"Authorization": "Bearer s3cret", "Host": "tools.example", "x-verified-user": "bob"}
    http = httpx2.AsyncClient(transport=httpx2.ASGITransport(app), headers=headers)
    transport = streamable_http_client("http://127.0.0.1/mcp", http_client=http)
    async with server.session_manager.run(), http, Client(transport) as client:
        result = await client.call_tool("order_status", {"number": 7})
    assert text_of(result) == "Order 7 of bob is packed."


async def test_with_an_issuer_the_user_is_the_tokens_subject_though_no_claim_is_named():
    with running_issuer() as issuer, serving(issuer, server_for("ann")) as url:
        async with signed_in(url, issuer.token("bob")) as client:
            await client.call_tool("set_motto", {"text": "Hi"})
            result = await client.call_tool("order_status", {"number": 7})
    assert text_of(result) == "Order 7 of bob is packed."
    assert [draft.owner for draft in await drafts.pending()] == ["bob"]


async def test_a_write_without_confirmation_runs_each_time_unless_all_must_ask(shop, monkeypatch):
    async with sender(server_for()) as send:
        assert [text_of(await send({}, name="ring")) for _ in range(2)] == ["Rung."] * 2
        monkeypatch.setenv("TOOLC_DRAFT_WRITES", "1")
        assert (await send({}, name="ring")).input_requests
    assert len(shop.writes) == 2


def test_a_long_list_comes_in_pages(monkeypatch):
    monkeypatch.setattr("generated.runtime.hosts.mcp.server._PAGE_TOOLS", 2)

    async def scene():
        async with Client(server_for()) as client:
            pages = [await client.list_tools()]
            while cursor := pages[-1].next_cursor:
                pages.append(await client.list_tools(cursor=cursor))
            with pytest.raises(MCPError):
                await client.list_tools(cursor="gone")
        return [page.tools for page in pages]

    assert asyncio.run(scene()) == [TOOLS[at : at + 2] for at in range(0, len(TOOLS), 2)]
