"""What every adapter does alike: it names the conversation, honours scopes and passes no review."""

import json
import sys
import uuid

import pytest
from agents import Agent, RunConfig, Runner, set_trace_processors, set_tracing_disabled, trace
from agents.testing import ScriptedModel, assistant_message, function_call
from check_langchain import Scripted, calling
from check_mcp import YES, Person, over_stdio, text_of
from harness import statuses
from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from mcp import Client, MCPError
from mcp.client.stdio import stdio_client
from pydantic_ai import Agent as PydanticAgent
from pydantic_ai import DeferredToolRequests, DeferredToolResults
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from verifying import issuer, serving, signed_in, url  # noqa: F401

from generated import TOOLS, context, drafts
from generated.hosts import langchain, openai_agents, pydantic_ai

# ruff: noqa: F811

ANN = {"user_id": "ann"}


async def in_langchain(name, args, conversation, scopes=()):
    agent = create_agent(
        Scripted(messages=iter([calling((name, args)), "Done."])),
        langchain.tools_for(scopes),
        middleware=[langchain.approval_middleware()],
        checkpointer=InMemorySaver(),
    )
    thread, asked = {"configurable": {"thread_id": conversation}}, 0
    state = await agent.ainvoke({"messages": [("user", "Go.")]}, thread, context=ANN)
    for pause in state.get("__interrupt__", ()):
        resume, asked = Command(resume={pause.id: {"type": "approve"}}), 1
        state = await agent.ainvoke(resume, thread, context=ANN)
    return state["messages"][-2].content, asked


async def in_pydantic_ai(name, args, conversation, scopes=()):
    def model(messages, info):
        return ModelResponse([TextPart("Done.") if messages[1:] else ToolCallPart(name, args)])

    tools, outputs = pydantic_ai.tools_for(scopes), [str, DeferredToolRequests]
    agent, asked = PydanticAgent(FunctionModel(model), tools=tools, output_type=outputs), 0
    result = await agent.run("Go.", deps=ANN, conversation_id=conversation)
    if isinstance(result.output, DeferredToolRequests):
        yes, asked = DeferredToolResults(approvals=dict.fromkeys(result.output.metadata, True)), 1
        history = result.all_messages()
        result = await agent.run(message_history=history, deferred_tool_results=yes, deps=ANN)
    return result.all_messages()[-2].parts[0].content, asked


async def in_openai_agents(name, args, conversation, scopes=(), times=1, config=None):
    calls = [
        [function_call(name, json.dumps(args), call_id=str(uuid.uuid4()))] for _ in range(times)
    ]
    model = ScriptedModel([*calls, [assistant_message("Done.")]])
    agent = Agent(name="shop", model=model, tools=openai_agents.tools_for(scopes))
    values, asked = ANN | {"conversation_id": conversation}, 0
    result = await Runner.run(agent, "Go.", context=values, run_config=config)
    for pause in result.interruptions:
        state, asked = result.to_state(), 1
        state.approve(pause, always_approve=True)
        result = await Runner.run(agent, state, run_config=config)
    return [it.output for it in result.new_items if it.type == "tool_call_output_item"][-1], asked


async def in_a_loop(name, args, conversation, scopes=()):
    call, asked = {"type": "tool_use", "id": "c0", "name": name, "input": args}, []
    with context(**ANN, conversation_id=conversation):
        [answer] = await TOOLS.offered(scopes=scopes).respond(
            "anthropic", [call], on_draft=lambda draft: asked.append(draft) or True
        )
    return answer["content"][0]["content"], len(asked)


@pytest.fixture(params=["langchain", "pydantic_ai", "openai_agents", "a_loop", "mcp"])
def call(request):
    """Makes one call and says yes if asked. It returns the result, and how often it was asked."""
    if request.param != "mcp":
        return globals()[f"in_{request.param}"]
    issuer, url = request.getfixturevalue("issuer"), request.getfixturevalue("url")

    async def in_mcp(name, args, conversation, scopes=()):
        token, person = issuer.token("ann", " ".join(scopes)), Person(YES)
        header = {"X-Conversation-Id": conversation}
        async with signed_in(url, token, header, elicitation_callback=person) as client:
            return text_of(await client.call_tool(name, args)), len(person.asked)

    return in_mcp


async def test_memory_lasts_for_one_conversation_and_reaches_a_write(call, shop):
    await call("identify", {"name": "Cy"}, "one")
    assert [await call("whom", {}, id) for id in ("one", "two")] == [("Cy", 0), ("nobody", 0)]
    assert (await call("credit", {}, "one"), shop.writes) == (("Credited.", 1), [{"to": "Cy"}])


@pytest.mark.parametrize(("amount", "questions"), [(5, 1), (500, 0)])
async def test_the_users_yes_passes_no_review(call, shop, amount, questions):
    text, asked = await call("refund", {"amount": amount}, "one", ["finance"])
    assert ("A reviewer (finance)" in text, asked) == (True, questions)
    assert (await statuses(), shop.writes) == (["in review"], [])
    [draft] = await drafts.pending("fay", ["finance"])
    assert (await drafts.approve(draft.id, "fay", ["finance"])).text == "Refunded."


async def test_a_traces_group_is_a_conversation(request, shop):
    set_trace_processors([])
    set_tracing_disabled(False)
    request.addfinalizer(lambda: set_tracing_disabled(True))
    with trace("shop", group_id="one"):
        await in_openai_agents("identify", {"name": "Cy"}, None)
    await in_openai_agents("credit", {}, None, config=RunConfig(group_id="one"))
    assert shop.writes == [{"to": "Cy"}]


async def test_approval_in_advance_passes_no_review(shop):
    await in_openai_agents("refund", {"amount": 5}, "one", times=2)
    assert (await statuses(), shop.writes) == (["in review"] * 2, [])


async def test_scopes_give_a_conversation_its_tools(call):
    assert await call("payslip", {}, "one", ["payroll"]) == ("Paid.", 0)


@pytest.mark.parametrize("host", [langchain, pydantic_ai, openai_agents])
def test_a_tool_is_left_out_without_its_scopes(host):
    assert "payslip" not in [tool.name for tool in [*host.TOOLS, *host.tools_for(["other"])]]


async def test_an_mcp_session_is_a_conversation(issuer, url):
    async with signed_in(url, issuer.token(), mode="legacy") as client:
        await client.call_tool("identify", {"name": "Cy"})
        assert text_of(await client.call_tool("whom", {})) == "Cy"
    async with signed_in(url, issuer.token(), mode="legacy") as client:
        assert text_of(await client.call_tool("whom", {})) == "nobody"
    # The revision 2026-07-28 has no sessions.
    async with signed_in(url, issuer.token()) as client:
        assert "conversation_id" in text_of(await client.call_tool("whom", {}))


async def test_over_stdio_the_process_is_a_conversation():
    async with Client(over_stdio([sys.executable, "-m", "generated.hosts.mcp"])) as client:
        await client.call_tool("identify", {"name": "Cy"})
        assert text_of(await client.call_tool("whom", {})) == "Cy"


@pytest.mark.parametrize(("level", "is_logged"), [("info", True), ("warning", False)])
async def test_the_log_level(level, is_logged, tmp_path):
    command = [sys.executable, "-m", "generated.hosts.mcp", "--log-level", level]
    with (tmp_path / "log").open("w") as log:
        async with Client(stdio_client(over_stdio(command), log)) as client:
            await client.call_tool("whom", {})
    assert ("whom" in (tmp_path / "log").read_text()) is is_logged


async def test_scopes_can_come_from_another_claim(issuer):
    with serving(issuer, scopes_claim="realm_access.roles") as url:
        token = issuer.token(realm_access={"roles": ["payroll"]})
        async with signed_in(url, token) as client:
            assert text_of(await client.call_tool("payslip", {})) == "Paid."
        async with signed_in(url, issuer.token(scope="payroll")) as client:
            assert "payslip" not in [tool.name for tool in (await client.list_tools()).tools]
            with pytest.raises(MCPError, match="Unknown tool"):
                await client.call_tool("payslip", {})
