import sys

import pytest
from harness import PLAIN_CALLS, PREVIEW, REFUND, User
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


async def resume(agent, paused, verdict):
    history = ModelMessagesTypeAdapter.validate_json(paused.all_messages_json())
    decided = DeferredToolResults(approvals={"c0": verdict})
    return await agent.run(message_history=history, deferred_tool_results=decided, deps=User())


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


async def test_a_reused_call_id_is_asked_about_again(refunder, shop):
    history = []
    for count in (1, 2):
        paused = await refunder.run("Go.", message_history=history, deps=User())
        history = (await resume(refunder, paused, True)).all_messages()
        assert shop.writes == [REFUND] * count


async def test_the_approver_may_change_the_arguments(refunder, shop):
    paused = await refunder.run("Go.", deps=User())
    await resume(refunder, paused, ToolApproved(override_args={"amount": 3}))
    assert shop.writes == [REFUND | {"amount": 3}]


async def test_a_preview_that_no_longer_holds_stops_the_write(refunder, shop):
    paused = await refunder.run("Go.", deps=User())
    shop.most = 40
    answer = answer_in(await resume(refunder, paused, True))
    assert "Things have changed" in answer.content and shop.writes == []
