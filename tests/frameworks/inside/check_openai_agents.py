import json
import sys

import pytest
from agents import Agent, Runner, RunState
from agents.testing import ScriptedModel, assistant_message, function_call
from harness import PLAIN_CALLS, PREVIEW, REFUND, User

from generated.hosts.openai_agents import TOOLS, draft_for

LOADED_AT_IMPORT = [name for name in sys.modules if name.startswith("generated.tools.")]
ANN = vars(User())


def agent_for(*calls):
    steps = [
        [function_call(name, json.dumps(args), call_id=f"c{n}")]
        for n, (name, args) in enumerate(calls)
    ]
    model = ScriptedModel([*steps, *([assistant_message("Done.")] for _ in range(2))])
    return Agent(name="shop", model=model, tools=TOOLS)


def answers(result):
    return [item.output for item in result.new_items if item.type == "tool_call_output_item"]


async def resume(agent, paused, verdict, **options):
    state = await RunState.from_string(agent, paused.to_state().to_string())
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
    for _ in range(2):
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
