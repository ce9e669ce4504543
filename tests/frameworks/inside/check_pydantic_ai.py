import subprocess
import sys
from dataclasses import replace
from datetime import UTC, datetime

import pytest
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
from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, ToolApproved
from pydantic_ai.messages import ModelMessagesTypeAdapter, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from generated.hosts.pydantic_ai import TOOLS

LOADED_AT_IMPORT = [name for name in sys.modules if name.startswith("generated.tools.")]


def agent_for(name, args):
    def model(messages, info):
        last = messages[-1].parts[-1]
        asked = last.part_kind == "user-prompt"
        return ModelResponse([ToolCallPart(name, args, "c0") if asked else TextPart("Done.")])

    return Agent(FunctionModel(model), tools=TOOLS, output_type=[str, DeferredToolRequests])


def answer_in(result):
    return result.all_messages()[-2].parts[0]


async def resume(agent, paused, verdict, under=None):
    history = ModelMessagesTypeAdapter.validate_json(paused.all_messages_json())
    decided = DeferredToolResults(approvals={"c0": verdict})
    deps = under or User()
    return await agent.run(message_history=history, deferred_tool_results=decided, deps=deps)


@pytest.fixture
def refunder():
    return agent_for("refund", {"amount": 5})


def test_importing_loads_no_tool():
    assert LOADED_AT_IMPORT == []


@pytest.mark.parametrize(("name", "args", "ending", "failed"), PLAIN_CALLS)
async def test_calls_and_refusals(name, args, ending, failed):
    answer = answer_in(await agent_for(name, args).run("Go.", deps=User()))
    assert answer.content.endswith(ending)
    assert answer.outcome == ("failed" if failed else "success")


@pytest.mark.parametrize("args", ["[1]", "null", '"text"', "{"])
async def test_arguments_that_are_no_object_do_not_end_the_run(args):
    result = await agent_for("order_status", args).run("Go.", deps=User())
    assert result.output == "Done."


async def test_an_approved_write_is_made_once(refunder, shop):
    paused = await refunder.run("Go.", deps=vars(User()))
    assert (paused.output.metadata["c0"]["preview"], shop.writes) == (PREVIEW, [])
    for _ in range(2):
        answer = answer_in(await resume(refunder, paused, True))
        assert (answer.content, shop.writes) == ("Refunded 5.", [REFUND])


async def test_a_rejected_write_is_not_made(refunder, shop):
    result = await resume(refunder, await refunder.run("Go.", deps=User()), False)
    assert (answer_in(result).outcome, shop.writes) == ("denied", [])
    assert await statuses() == ["pending"]


async def test_a_reused_call_id_is_asked_about_again(refunder, shop):
    history = []
    for count in (1, 2):
        paused = await refunder.run("Go.", message_history=history, deps=User())
        history = (await resume(refunder, paused, True)).all_messages()
        assert shop.writes == [REFUND] * count


async def test_the_approver_may_change_the_arguments(refunder, shop):
    paused = await refunder.run("Go.", deps=User())
    for _ in range(2):
        await resume(refunder, paused, ToolApproved(override_args={"amount": 3}))
    assert (shop.writes, await statuses()) == ([REFUND | {"amount": 3}], ["rejected", "done"])


async def test_changed_arguments_still_meet_the_rules(refunder, shop):
    paused = await refunder.run("Go.", deps=User())
    result = await resume(refunder, paused, ToolApproved(override_args={"amount": 99}))
    assert (answer_in(result).content, shop.writes) == ("At most 50 can be refunded.", [])


async def test_a_preview_that_no_longer_holds_stops_the_write(refunder, shop):
    paused = await refunder.run("Go.", deps=User())
    shop.most = 40
    answer = answer_in(await resume(refunder, paused, True))
    assert "Things have changed" in answer.content and shop.writes == []


async def test_an_old_pause_does_not_reach_a_later_draft(refunder, shop):
    old = await refunder.run("Go.", deps=User())
    history = (await resume(refunder, old, True)).all_messages()
    await resume(refunder, await refunder.run("Go.", message_history=history, deps=User()), False)
    assert answer_in(await resume(refunder, old, True)).content == "Refunded 5."
    assert shop.writes == [REFUND]


async def test_a_denied_draft_is_not_taken_for_a_call_under_another_context(refunder, shop):
    denied = await resume(refunder, await refunder.run("Go.", deps=on_account("A")), False)
    paused = await refunder.run("Go.", message_history=denied.all_messages(), deps=on_account("B"))
    await resume(refunder, paused, True, on_account("B"))
    assert shop.paths == ["/accounts/B/refunds"]


@pytest.mark.parametrize("verdict", [True, ToolApproved(override_args={"amount": 3})])
async def test_a_pause_resumed_under_another_context_writes_nothing(refunder, verdict, shop):
    paused = await refunder.run("Go.", deps=on_account("A"))
    answer = answer_in(await resume(refunder, paused, verdict, on_account("B")))
    assert "context.account" in answer.content
    again = await resume(refunder, paused, verdict, User("bob"))
    assert (again.output.metadata["c0"]["preview"][:6], shop.writes) == ("Refund", [])


async def test_a_history_that_a_chat_ui_rebuilt_resumes(refunder, shop):
    paused = await refunder.run("Go.", deps=User())
    history = [replace(m, run_id=None, timestamp=datetime.now(UTC)) for m in paused.all_messages()]
    decided = DeferredToolResults(approvals={"c0": True})
    await refunder.run(message_history=history, deferred_tool_results=decided, deps=User())
    assert shop.writes == [REFUND]


async def test_an_approval_that_sent_nothing_can_be_given_again(shop):
    agent = agent_for("set_motto", {"text": LONG})
    paused = await agent.run("Go.", deps=User())
    assert paused.output.metadata["c0"]["preview"].endswith(LONG)
    with shop_down(shop):
        answer = answer_in(await resume(agent, paused, True))
    assert (answer.outcome, "still pending" in answer.content) == ("failed", True)
    assert (answer_in(await resume(agent, paused, True)).content, len(shop.writes)) == ("Set.", 1)


async def test_a_write_that_was_cut_off_is_not_sent_again(refunder, shop):
    paused = await refunder.run("Go.", deps=User())
    await cancel_at_the_write(shop, resume(refunder, paused, True))
    assert answer_in(await resume(refunder, paused, True)).outcome == "failed"
    assert (shop.writes, await statuses()) == ([REFUND], ["outcome unknown"])


async def test_another_process_resumes_a_pause(refunder, shop):
    paused = await refunder.run("Go.", deps=User())
    code = """
import sys
from check_pydantic_ai import DeferredToolResults, ModelMessagesTypeAdapter, User, agent_for
history = ModelMessagesTypeAdapter.validate_json(sys.stdin.read())
decided = DeferredToolResults(approvals={"c0": True})
agent_for("refund", {}).run_sync(message_history=history, deferred_tool_results=decided, deps=User())
"""
    subprocess.run([sys.executable, "-c", code], input=paused.all_messages_json(), check=True)
    assert (shop.writes, await statuses()) == ([REFUND], ["done"])


async def test_errors_use_none_of_the_tools_retries():
    def model(messages, info):
        call = ToolCallPart("order_status", {"number": 0})
        return ModelResponse([call if len(messages) < 10 else TextPart("Done.")])

    agent = Agent(FunctionModel(model), tools=TOOLS, retries=1)
    assert (await agent.run("Go.", deps=User())).output == "Done."


async def test_a_fraction_keeps_the_digits_of_a_float():
    paused = await agent_for("refund", '{"amount": 0.10000000000000000001}').run("Go.", deps=User())
    assert paused.output.metadata["c0"]["preview"] == "Refund 0.1 of at most 50?"


@pytest.mark.parametrize("reason", ["length", "content_filter"])
async def test_a_call_that_was_cut_off_is_not_run(shop, reason):
    replies = [
        ModelResponse([ToolCallPart("ring", {}, "c0")], finish_reason=reason),
        ModelResponse([TextPart("Done.")]),
    ]
    agent = Agent(FunctionModel(lambda messages, info: replies.pop(0)), tools=TOOLS)
    assert "was not run" in answer_in(await agent.run("Go.", deps=User())).content
    assert shop.writes == []
