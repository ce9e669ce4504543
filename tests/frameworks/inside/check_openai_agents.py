import asyncio
import json
import os
import sqlite3
import subprocess
import sys
from dataclasses import replace

import pytest
from agents import Agent, Runner, RunState, ToolGuardrailFunctionOutput, tool_input_guardrail
from agents.testing import ScriptedModel, assistant_message, function_call
from harness import (
    LONG,
    PLAIN_CALLS,
    PREVIEW,
    REFUND,
    User,
    cancel_at_the_write,
    on_account,
    shop_down,
    statuses,
)

from generated import context
from generated.hosts.openai_agents import TOOLS, draft_for

LOADED_AT_IMPORT = [name for name in sys.modules if name.startswith("generated.tools.")]
ANN = vars(User())


def agent_for(*calls):
    steps = [
        [function_call(name, json.dumps(args), call_id=f"c{n}")]
        for n, (name, args) in enumerate(calls)
    ]
    model = ScriptedModel([*steps, *([assistant_message("Done.")] for _ in range(3))])
    return Agent(name="shop", model=model, tools=TOOLS)


def answers(result):
    return [item.output for item in result.new_items if item.type == "tool_call_output_item"]


async def resume(agent, paused, verdict, under=None, **options):
    saved = paused.to_state().to_string()
    state = await RunState.from_string(agent, saved, context_override=under)
    getattr(state, verdict)(state.get_interruptions()[0], **options)
    return await Runner.run(agent, state)


@pytest.fixture
def refunder():
    return agent_for(("refund", {"amount": 5}))


def test_importing_loads_no_tool():
    assert LOADED_AT_IMPORT == []


@pytest.mark.parametrize(("name", "args", "ending", "failed"), PLAIN_CALLS)
async def test_calls_and_refusals(shop, name, args, ending, failed):
    [answer] = answers(await Runner.run(agent_for((name, args)), "Go.", context=User()))
    assert answer.endswith(ending)
    assert shop.reads <= 1


async def test_an_approved_write_is_made_once(refunder, shop):
    paused = await Runner.run(refunder, "Go.", context=ANN)
    draft = await draft_for(paused.interruptions[0], ANN)
    assert (draft.preview, shop.writes) == (PREVIEW, [])
    for _ in range(3):
        result = await resume(refunder, paused, "approve")
        assert (answers(result), shop.writes) == (["Refunded 5."], [REFUND])


async def test_a_rejected_write_is_not_made(refunder, shop):
    result = await resume(refunder, await Runner.run(refunder, "Go.", context=ANN), "reject")
    assert (result.final_output, shop.writes) == ("Done.", [])


async def test_a_reused_call_id_is_asked_about_again(shop):
    for count in (1, 2):
        agent = agent_for(("refund", {"amount": 5}))
        await resume(agent, await Runner.run(agent, "Go.", context=ANN), "approve")
        assert shop.writes == [REFUND] * count


async def test_approval_in_advance_covers_later_calls(shop):
    agent = agent_for(("refund", {"amount": 5}), ("refund", {"amount": 6}))
    await resume(agent, await Runner.run(agent, "Go.", context=ANN), "approve", always_approve=True)
    assert [write["amount"] for write in shop.writes] == [5, 6]


async def test_a_preview_that_no_longer_holds_stops_the_write(refunder, shop):
    paused = await Runner.run(refunder, "Go.", context=ANN)
    shop.most = 40
    [answer] = answers(await resume(refunder, paused, "approve"))
    assert "Things have changed" in answer and shop.writes == []


async def pause(under=ANN, call=("refund", {"amount": 5})):
    """Start a conversation. Every one of them uses the call id c0."""
    agent = agent_for(call)
    return agent, await Runner.run(agent, "Go.", context=under)


async def test_like_calls_under_two_contexts_keep_their_own_drafts(shop):
    first, second = await asyncio.gather(pause(on_account("A")), pause(on_account("B")))
    for (agent, paused), name in ((second, "B"), (first, "A")):
        draft = await draft_for(paused.interruptions[0], on_account(name))
        assert draft.context["account"] == name
        await resume(agent, paused, "approve")
    assert shop.paths == ["/accounts/B/refunds", "/accounts/A/refunds"]


@pytest.mark.parametrize(
    ("other", "why"), [(on_account("B"), "context.account"), (vars(User("bob")), "cannot be found")]
)
async def test_a_pause_resumed_under_another_context_writes_nothing(other, why, shop):
    [answer] = answers(await resume(*await pause(on_account("A")), "approve", under=other))
    assert (why in answer, shop.writes, await statuses()) == (True, [], ["pending"])


async def test_a_value_left_out_on_resuming_is_the_drafts(shop):
    await resume(*await pause(on_account("A")), "approve", under=ANN)
    assert shop.paths == ["/accounts/A/refunds"]


async def test_an_old_pause_does_not_reach_a_later_draft(shop):
    old = await pause()
    await resume(*old, "approve")
    await resume(*await pause(), "reject")
    assert answers(await resume(*old, "approve")) == ["Refunded 5."]
    assert (shop.writes, await statuses()) == ([REFUND], ["done", "pending"])


async def test_an_old_pause_does_not_reach_a_draft_that_took_its_cleared_id(shop):
    old = await pause()
    with sqlite3.connect(os.environ["TOOLC_STORE"]) as store:
        store.execute("DELETE FROM toolc_drafts")
    await pause()
    [answer] = answers(await resume(*old, "approve"))
    assert "cannot be found" in answer and shop.writes == []


async def test_a_pause_cannot_write_what_a_later_preview_replaced(shop):
    old = await pause()
    shop.most = 40
    await pause()
    shop.most = 50
    assert (await draft_for(old[1].interruptions[0], ANN)).preview != PREVIEW
    await resume(*old, "approve")
    assert shop.writes == []


async def test_each_conversation_approved_in_advance_makes_its_own_writes(shop):
    for _ in range(2):
        agent = agent_for(("refund", {"amount": 5}), ("refund", {"amount": 6}))
        paused = await Runner.run(agent, "Go.", context=ANN)
        await resume(agent, paused, "approve", always_approve=True)
    assert [write["amount"] for write in shop.writes] == [5, 6, 5, 6]


async def test_another_process_resumes_a_pause(shop):
    _, paused = await pause()
    code = """
import asyncio, sys
from check_openai_agents import Runner, RunState, agent_for
async def main(agent):
    state = await RunState.from_string(agent, sys.stdin.read())
    state.approve(state.get_interruptions()[0])
    await Runner.run(agent, state)
asyncio.run(main(agent_for()))
"""
    saved = paused.to_state().to_string()
    subprocess.run([sys.executable, "-c", code], input=saved, text=True, check=True)
    assert shop.writes == [REFUND]


async def test_a_streamed_run_pauses_and_the_model_sees_no_note(shop):
    agent = agent_for(("refund", {"amount": 5}))
    paused = Runner.run_streamed(agent, "Go.", context=ANN)
    async for _ in paused.stream_events():
        pass
    state = paused.to_state()
    [only] = paused.interruptions
    state.approve(only)
    result = await Runner.run(agent, state)
    assert (shop.writes, "toolc" in json.dumps(result.to_input_list())) == ([REFUND], False)


async def test_an_agent_that_is_a_tool_pauses_its_caller(shop):
    outer = agent_for(("clerk", {"input": "Go."}))
    inner = [[function_call("refund", '{"amount": 5}', call_id="i0")], [assistant_message("Ok.")]]
    clerk = Agent(name="clerk", model=ScriptedModel(inner), tools=TOOLS)
    outer.tools = [clerk.as_tool("clerk", "Refunds.")]
    paused = await Runner.run(outer, "Go.", context=ANN)
    assert (await draft_for(paused.interruptions[0], ANN)).preview == PREVIEW
    await resume(outer, paused, "approve")
    assert shop.writes == [REFUND]


async def test_an_approval_that_sent_nothing_can_be_given_again(shop):
    paused = await pause(call=("set_motto", {"text": LONG}))
    assert (await draft_for(paused[1].interruptions[0], ANN)).preview.endswith(LONG)
    with shop_down(shop):
        [answer] = answers(await resume(*paused, "approve"))
    assert "still pending" in answer
    assert (answers(await resume(*paused, "approve")), len(shop.writes)) == (["Set."], 1)


async def test_a_write_that_was_cut_off_is_not_sent_again(shop):
    paused = await pause()
    await cancel_at_the_write(shop, resume(*paused, "approve"))
    await resume(*paused, "approve")
    assert (shop.writes, await statuses()) == ([REFUND], ["outcome unknown"])


async def test_an_expired_draft_is_refused(shop):
    paused = await pause()
    with sqlite3.connect(os.environ["TOOLC_STORE"]) as store:
        store.execute("UPDATE toolc_drafts SET expires = created")
    [answer] = answers(await resume(*paused, "approve"))
    assert "has expired" in answer and shop.writes == []


async def test_the_runs_context_wins_over_the_callers():
    with context(user_id="bob"):
        _, result = await pause(call=("order_status", {"number": 7}))
    assert answers(result) == ["Order 7 of ann is packed."]


async def test_only_a_call_of_these_tools_has_a_draft(shop):
    agent, paused = await pause(call=("refund", [5]))
    assert await draft_for(paused.interruptions[0], ANN) is None
    assert await draft_for(replace(paused.interruptions[0], tool_name="other"), ANN) is None
    await resume(agent, paused, "approve")
    assert shop.writes == []


async def test_the_steps_before_a_write_run_before_its_guardrails(refunder, shop):
    reads_by_then = []

    @tool_input_guardrail
    def guard(data):
        reads_by_then.append(shop.reads)
        return ToolGuardrailFunctionOutput.reject_content("No.")

    refunder.tools = [replace(tool, tool_input_guardrails=[guard]) for tool in TOOLS]
    result = await resume(refunder, await Runner.run(refunder, "Go.", context=ANN), "approve")
    assert (answers(result), shop.writes, reads_by_then[0] > 0) == (["No."], [], True)


async def test_a_call_that_is_marked_incomplete_is_not_run(shop):
    call = function_call("ring", "{}", call_id="c0").model_copy(update={"status": "incomplete"})
    model = ScriptedModel([[call], [assistant_message("Done.")]])
    result = await Runner.run(Agent(name="shop", model=model, tools=TOOLS), "Go.", context=ANN)
    assert ("was not run" in answers(result)[0], shop.writes) == (True, [])
