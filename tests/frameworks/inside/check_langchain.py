import asyncio
import pickle
import subprocess
import sys
from types import SimpleNamespace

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
from langchain.agents import create_agent
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from generated import TOOLS as ALL_TOOLS
from generated.hosts.langchain import TOOLS, approval_middleware

LOADED_AT_IMPORT = [name for name in sys.modules if name.startswith("generated.tools.")]
THREAD = {"configurable": {"thread_id": "1"}}
ASK = {"messages": [("user", "Go.")]}


class Scripted(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


def calling(*calls):
    listed = [{"name": name, "args": args, "id": f"c{n}"} for n, (name, args) in enumerate(calls)]
    return AIMessage("", tool_calls=listed)


def agent_for(*messages, approval=True):
    model = Scripted(messages=iter([*messages, "Done.", "Done."]))
    middleware = [approval_middleware()] * approval
    return create_agent(model, TOOLS, middleware=middleware, checkpointer=InMemorySaver())


@pytest.fixture(params=["sync", "async"])
def run(request):
    def invoke(agent, given, config=THREAD, under=None):
        if request.param == "sync":
            return agent.invoke(given, config, context=under or User())
        return asyncio.run(agent.ainvoke(given, config, context=under or User()))

    return invoke


def answers(state):
    return [message for message in state["messages"] if isinstance(message, ToolMessage)]


def decide(state, *verdicts):
    pauses = sorted(state["__interrupt__"], key=lambda pause: pause.value["tool_call_id"])
    return Command(resume={p.id: {"type": v} for p, v in zip(pauses, verdicts, strict=True)})


def test_importing_loads_no_tool():
    assert LOADED_AT_IMPORT == []


def test_the_model_is_shown_every_argument():
    for tool in TOOLS:
        shown = convert_to_openai_tool(tool)["function"]["parameters"]["properties"]
        assert list(shown) == list(ALL_TOOLS[tool.name].parameters["properties"])


@pytest.mark.parametrize(("name", "args", "ending", "failed"), PLAIN_CALLS)
def test_calls_and_refusals(run, name, args, ending, failed):
    [answer] = answers(run(agent_for(calling((name, args))), ASK))
    assert answer.content.endswith(ending)
    assert answer.status == ("error" if failed else "success")


def test_a_tool_alone_takes_context_from_its_config():
    text = TOOLS[0].invoke({"number": 7}, {"configurable": vars(User("bob"))})
    assert text == "Order 7 of bob is packed."


def test_an_approved_write_is_made_once(run, shop):
    agent = agent_for(calling(("refund", {"amount": 5})))
    paused = run(agent, ASK)
    assert [pause.value["description"] for pause in paused["__interrupt__"]] == [PREVIEW]
    assert shop.writes == []
    checkpoint = agent.get_state(THREAD).config
    for config in (THREAD, checkpoint):
        [answer] = answers(run(agent, decide(paused, "approve"), config))
        assert (answer.content, shop.writes) == ("Refunded 5.", [REFUND])


def test_each_answer_reaches_its_own_write(run, shop):
    agent = agent_for(calling(("refund", {"amount": 4}), ("refund", {"amount": 5})))
    state = run(agent, decide(run(agent, ASK), "reject", "approve"))
    assert [answer.status for answer in answers(state)] == ["error", "success"]
    assert shop.writes == [REFUND]
    assert sorted(asyncio.run(statuses())) == ["done", "rejected"]


def test_a_reused_call_id_is_asked_about_again(run, shop):
    agent = agent_for(calling(("refund", {"amount": 5})), calling(("refund", {"amount": 5})))
    second = run(agent, decide(run(agent, ASK), "approve"))
    assert shop.writes == [REFUND]
    run(agent, decide(second, "approve"))
    assert shop.writes == [REFUND, REFUND]


def test_a_preview_that_no_longer_holds_stops_the_write(run, shop):
    agent = agent_for(calling(("refund", {"amount": 5})))
    paused = run(agent, ASK)
    shop.most = 40
    [answer] = answers(run(agent, decide(paused, "approve")))
    assert "Things have changed" in answer.content and shop.writes == []


def test_without_the_middleware_a_write_ends_at_its_draft(run, shop):
    [answer] = answers(run(agent_for(calling(("refund", {"amount": 5})), approval=False), ASK))
    assert answer.content.startswith("Nothing has been done yet")
    assert (answer.artifact["preview"], shop.writes) == (PREVIEW, [])


@pytest.mark.parametrize(
    ("other", "why"), [(on_account("B"), "context.account"), (User("bob"), "cannot be found")]
)
def test_a_pause_resumed_under_another_context_writes_nothing(run, other, why, shop):
    agent = agent_for(calling(("refund", {"amount": 5})))
    paused = run(agent, ASK, under=on_account("A"))
    checkpoint = agent.get_state(THREAD).config
    for config in (THREAD, checkpoint):
        [answer] = answers(run(agent, decide(paused, "approve"), config, under=other))
        assert (answer.status, shop.writes) == ("error", [])
        assert why in answer.content or config is checkpoint


def test_an_answer_is_not_applied_to_a_draft_made_after_it(run, shop, monkeypatch, tmp_path):
    agent = agent_for(calling(("refund", {"amount": 5})))
    paused = run(agent, ASK)
    monkeypatch.setenv("TOOLC_STORE", str(tmp_path / "another.db"))
    shop.most = 40
    [answer] = answers(run(agent, decide(paused, "approve")))
    assert "cannot be found" in answer.content and shop.writes == []


def test_an_approval_that_sent_nothing_can_be_given_again(run, shop):
    agent = agent_for(calling(("set_motto", {"text": LONG})))
    paused = run(agent, ASK)
    assert paused["__interrupt__"][0].value["description"].endswith(LONG)
    checkpoint = agent.get_state(THREAD).config
    with shop_down(shop):
        [answer] = answers(run(agent, decide(paused, "approve")))
    assert (answer.status, "still pending" in answer.content) == ("error", True)
    again = run(agent, None, checkpoint)
    [answer] = answers(run(agent, decide(again, "approve")) if "__interrupt__" in again else again)
    assert (answer.content, len(shop.writes)) == ("Set.", 1)


async def test_a_write_that_was_cut_off_is_not_sent_again(shop):
    agent = agent_for(calling(("refund", {"amount": 5})))
    yes = decide(await agent.ainvoke(ASK, THREAD, context=User()), "approve")
    await cancel_at_the_write(shop, agent.ainvoke(yes, THREAD, context=User()))
    [answer] = answers(await agent.ainvoke(yes, THREAD, context=User()))
    assert ("outcome unknown" in answer.content, shop.writes) == (True, [REFUND])


def test_another_process_resumes_a_pause(shop):
    agent = agent_for(calling(("refund", {"amount": 5})))
    decision, saver = (
        decide(agent.invoke(ASK, THREAD, context=User()), "approve"),
        agent.checkpointer,
    )
    saved = (dict(saver.storage["1"]), dict(saver.writes), dict(saver.blobs), decision)
    code = """
import pickle, sys
from check_langchain import THREAD, User, agent_for
agent, (storage, writes, blobs, decision) = agent_for(), pickle.load(sys.stdin.buffer)
agent.checkpointer.storage["1"].update(storage)
agent.checkpointer.writes.update(writes)
agent.checkpointer.blobs.update(blobs)
agent.invoke(decision, THREAD, context=User())
"""
    subprocess.run([sys.executable, "-c", code], input=pickle.dumps(saved), check=True)
    assert (shop.writes, asyncio.run(statuses())) == ([REFUND], ["done"])


def test_callbacks_see_a_write_three_times(shop):
    class Counting(BaseCallbackHandler):
        starts = 0

        def on_tool_start(self, *args, **options):
            self.starts += 1

    agent, counting = agent_for(calling(("refund", {"amount": 5}))), Counting()
    config = THREAD | {"callbacks": [counting]}
    agent.invoke(
        decide(agent.invoke(ASK, config, context=User()), "approve"), config, context=User()
    )
    assert (counting.starts, shop.writes) == (3, [REFUND])


def test_a_call_that_was_cut_off_is_not_run(run, shop):
    message = calling(("order_status", {"number": 7}), ("ring", {}))
    message.response_metadata = {"stop_reason": "max_tokens"}
    complete, truncated = answers(run(agent_for(message), ASK))
    assert (complete.status, truncated.status, shop.writes) == ("success", "error", [])
    assert "cut off (max_tokens)" in truncated.content


def test_under_langgraphs_server_only_the_verified_user_counts(run, monkeypatch):
    monkeypatch.setenv("TOOLC_CONTEXT_SHOP_TOKEN", "the-shop-token")

    def answer(**more):
        config = {"configurable": {"thread_id": "1", "graph_id": "g", "user_id": "boss", **more}}
        agent = agent_for(calling(("order_status", {"number": 7})))
        return answers(run(agent, ASK, config, User("boss")))[0].content

    assert "did not supply context.user_id" in answer()
    assert "of bob" in answer(langgraph_auth_user=SimpleNamespace(identity="bob"))
