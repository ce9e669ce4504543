"""Two users of one MCP server, each with a token of their own."""

import asyncio
import json
import sys

import httpx2
import pytest
from check_mcp import FIVE, REVISIONS, YES, Person, over_stdio, text_of
from harness import REFUND, statuses
from mcp import Client, MCPError
from verifying import HELLO, issuer, send, serving, signed_in, url  # noqa: F401

from generated import drafts, on_call
from generated.hosts.mcp import create_server
from generated.runtime.context import subject_token

# ruff: noqa: F811

BOTH = "shop:write shop:pay"
OPEN_TO_ALL = ["whoami", "my_orders", "news", "inbox", "draw"]
WHOAMI = {"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "whoami"}}


async def names(client):
    return [tool.name for tool in (await client.list_tools()).tools]


async def refund(client, state=None, name="refund", args=FIVE):
    answer = {"input_responses": {"confirm": YES}, "request_state": state} if state else {}
    return await client.session.call_tool(name, args, allow_input_required=True, **answer)


@pytest.mark.parametrize("mode", REVISIONS)
async def test_nothing_overrides_a_claim(mode, issuer, monkeypatch):
    monkeypatch.setenv("TOOLC_CONTEXT_USER_ID", "bob")
    bob = {"user_id": "bob", "team": "board"}
    with serving(issuer, create_server(context=lambda ctx: dict(ctx.request.headers))) as url:
        async with signed_in(url, issuer.token("ann"), bob, mode=mode) as client:
            assert text_of(await client.call_tool("whoami", {}, meta=bob)) == "ann of sales"
            assert (await client.call_tool("whoami", bob)).is_error


@pytest.mark.parametrize("mode", REVISIONS)
async def test_data_caches_and_budgets_are_each_users_own(mode, issuer, url, shop):
    async with (
        signed_in(url, issuer.token("ann"), mode=mode) as ann,
        signed_in(url, issuer.token("bob"), mode=mode) as bob,
    ):
        orders = await asyncio.gather(*(c.call_tool("my_orders", {}) for c in [ann, bob] * 5))
        assert list(map(text_of, orders)) == ["Orders of ann.", "Orders of bob."] * 5
        draws = [(await client.call_tool("draw", {})).is_error for client in (ann, ann, bob)]
        assert draws == [False, True, False]
    reads = shop.reads
    for user, more in [(f"cy-{mode}", 1), (f"cy-{mode}", 1), (f"di-{mode}", 2)]:
        async with signed_in(url, issuer.token(user), mode=mode) as client:
            await client.call_tool("news", {})
        assert shop.reads == reads + more


async def test_a_draft_is_approved_only_by_its_user_while_they_hold_its_scopes(issuer, url, shop):
    def client(user, scope):
        return signed_in(url, issuer.token(user, scope), elicitation_callback=Person())

    async with client("ann", BOTH) as ann, client("bob", BOTH) as bob:
        state, own = [(await refund(user)).request_state for user in (ann, bob)]
        [draft] = await drafts.pending("ann")
        for user, given in [(bob, state), (bob, draft.id), (ann, own)]:
            with pytest.raises(MCPError, match="requestState"):
                await refund(user, given)
    async with client("ann", "shop:write") as demoted:
        with pytest.raises(MCPError):
            await refund(demoted, state)
    assert (await statuses(), shop.writes) == (["pending"] * 2, [])
    async with client("ann", BOTH) as renewed, client("bob", BOTH) as bob:
        assert text_of(await refund(renewed, state)) == "Refunded 5."
        with pytest.raises(MCPError, match="requestState"):
            await refund(bob, state)
    assert shop.writes == [REFUND]


def test_a_session_is_its_users_alone_and_follows_their_latest_token(issuer, url):
    ann, bob = issuer.token("ann", BOTH), issuer.token("bob", BOTH)
    session = send(url, ann).headers["mcp-session-id"]
    for method in ("POST", "GET", "DELETE"):
        assert send(url, bob, WHOAMI, session, method).status_code == 404
    assert "ann of sales" in send(url, ann, WHOAMI, session).text
    listing = {"jsonrpc": "2.0", "id": 3, "method": "tools/list"}
    assert "refund" in send(url, ann, listing, session).text
    assert "refund" not in send(url, issuer.token("ann"), listing, session).text


@pytest.mark.parametrize("expired", [False, True])
async def test_an_answer_in_a_session_needs_the_calls_token_to_be_valid(
    expired, issuer, url, shop, monkeypatch
):
    async def person(context, params):
        later = type("Clock", (), {"time": lambda: float("inf") if expired else 0})
        monkeypatch.setattr("generated.runtime.hosts.mcp.server.time", later)
        return YES

    token = issuer.token("ann", BOTH)
    async with signed_in(url, token, mode="legacy", elicitation_callback=person) as client:
        result = await client.call_tool("refund", FIVE)
    assert ("sign-in expired" in text_of(result), shop.writes) == (
        expired,
        [REFUND] * (not expired),
    )


def assert_challenged(url, token, params):
    session = send(url, token).headers["mcp-session-id"]
    reply = send(url, token, WHOAMI | {"params": params}, session)
    metadata = url.replace("/mcp", "/.well-known/oauth-protected-resource/mcp")
    assert (reply.status_code, reply.headers["www-authenticate"]) == (
        403,
        f'Bearer error="insufficient_scope", scope="shop:pay shop:write", resource_metadata="{metadata}"',
    )
    assert "Unknown tool" in send(url, token, WHOAMI | {"params": {"name": "pay"}}, session).text
    assert send(url, token, [params], session).status_code == 400


async def test_a_tool_needs_its_own_scopes_and_those_of_the_tools_that_it_calls(issuer, url):
    for scope in ("", "shop:write", "shop:pay", "shop"):
        async with signed_in(url, issuer.token(scope=scope)) as client:
            assert await names(client) == OPEN_TO_ALL
        assert_challenged(url, issuer.token(scope=scope), {"name": "refund", "arguments": FIVE})
    for token in (issuer.token(scope=BOTH), issuer.token(scp=BOTH.split())):
        async with signed_in(url, token) as client:
            assert await names(client) == [*OPEN_TO_ALL, "refund"]


async def test_search_knows_only_the_users_tools(issuer):
    wanted = {"name": "refund", "arguments": FIVE}
    with serving(issuer, create_server(search=True)) as url:
        for scope in (BOTH, ""):
            async with signed_in(url, issuer.token(scope=scope)) as client:
                found = await client.call_tool("search_tools", {"query": "refund an order"})
                hint = await client.call_tool("call_tool", {"name": "refnd"})
                if scope:
                    assert not (await client.call_tool("call_tool", wanted)).is_error
            assert ["refund" in text_of(found), "refund" in text_of(hint)] == [bool(scope)] * 2
        assert_challenged(url, issuer.token(), {"name": "call_tool", "arguments": wanted})


async def test_the_token_is_held_for_an_exchange_and_goes_nowhere(issuer, url, shop, tmp_path):
    token, held = issuer.token("ann", BOTH), []
    on_call(lambda event: held.append(subject_token()))
    async with signed_in(url, token, elicitation_callback=Person(YES)) as client:
        await client.call_tool("refund", FIVE)
    assert (held, shop.writes) == ([token] * 2, [REFUND])
    assert token not in str(shop.headers)
    assert not any(token.encode() in file.read_bytes() for file in tmp_path.glob("store.db*"))


@pytest.mark.parametrize("mode", REVISIONS)
async def test_a_service_is_called_as_the_user_who_asks(mode, issuer, url, monkeypatch):
    for name, value in {"BASE_URL": issuer.issuer, "ID": "tools", "SECRET": "s3cret"}.items():
        monkeypatch.setenv(f"MAIL_{name}", value)
    async with (
        signed_in(url, issuer.token("ann"), mode=mode) as ann,
        signed_in(url, issuer.token("bob"), mode=mode) as bob,
    ):
        mail = await asyncio.gather(*(c.call_tool("inbox", {}) for c in [ann, bob] * 3))
    assert list(map(text_of, mail)) == ["Mail of ann.", "Mail of bob."] * 3


async def test_an_app_without_a_verifier_serves_nothing():
    server = create_server(context=lambda ctx: {"user_id": "ann", "team": "sales"})
    app = httpx2.ASGITransport(server.streamable_http_app(json_response=True))
    async with server.session_manager.run(), httpx2.AsyncClient(transport=app) as http:
        url = "http://127.0.0.1:9/mcp"
        session = (await http.post(url, json=HELLO)).headers["mcp-session-id"]
        reply = await http.post(url, json=WHOAMI, headers={"Mcp-Session-Id": session})
    assert "verifies nobody" in json.loads(reply.text)["error"]["message"]


async def test_on_stdio_whoever_starts_the_server_says_who_it_is_for(monkeypatch):
    command = [sys.executable, "-m", "generated.hosts.mcp", "-c", "user_id=ann"]
    async with Client(over_stdio(command)) as client:
        assert await names(client) == OPEN_TO_ALL
        assert "did not supply context.team" in text_of(await client.call_tool("whoami", {}))
    monkeypatch.setenv("TOOLC_SCOPES", BOTH)
    async with Client(over_stdio([*command, "-c", "team=sales"])) as client:
        assert await names(client) == [*OPEN_TO_ALL, "refund"]
        assert text_of(await client.call_tool("whoami", {})) == "ann of sales"


def test_another_host_leaves_out_a_tool_with_scopes():
    from generated.hosts.pydantic_ai import TOOLS

    assert [tool.name for tool in TOOLS] == OPEN_TO_ALL
