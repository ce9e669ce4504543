"""A result's files in each framework's and provider's own form, and an attachment on its way in."""

import base64

import anthropic
import check_langchain
import openai
import pytest
from agents import Runner
from check_openai_agents import agent_for as openai_agent
from check_pydantic_ai import agent_for as pydantic_agent
from check_pydantic_ai import answer_in, resume
from check_sdks import fits
from google import genai
from langchain_core.messages import convert_to_openai_messages
from langgraph.types import Command
from pydantic_ai.messages import ModelMessagesTypeAdapter

from generated import TOOLS, File

PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)
PNG, PDF = base64.b64decode(PIXEL), b"%PDF-1"
PNG_URL, PDF_URL = f"data:image/png;base64,{PIXEL}", "data:application/pdf;base64,JVBERi0x"
ALL = [("plot.png", PNG), ("report.pdf", PDF), ("rows.csv", b"a,b")]
KEPT = "Plotted.\n[Given to the application, and not shown here: rows.csv (text/csv, 3 bytes).]"
LOST = "Plotted.\n[Could not be passed on: rows.csv (text/csv, 3 bytes).]"
CALLS = {
    "anthropic": {"type": "tool_use", "id": "1", "name": "plot", "input": {}},
    "openai-responses": {"type": "function_call", "call_id": "1", "name": "plot"},
    "openai-chat": {"id": "1", "function": {"name": "plot"}},
    "gemini": {"name": "plot"},
}


def kept(records):
    return [(file["name"], base64.b64decode(file["base64"])) for file in records["files"]]


def test_langchain():
    agent = check_langchain.agent_for(check_langchain.calling(("plot", {})))
    agent.invoke(check_langchain.ASK, check_langchain.THREAD)
    [answer] = check_langchain.answers(agent.get_state(check_langchain.THREAD).values)
    text, image, document = convert_to_openai_messages(answer)["content"]
    assert (text["text"], image["image_url"]["url"], kept(answer.artifact)) == (KEPT, PNG_URL, ALL)
    assert document["file"] == {"file_data": PDF_URL, "filename": "report.pdf"}


def test_langchain_approves_an_attachment(shop):
    agent = check_langchain.agent_for(check_langchain.calling(("send", {})))
    under = {"upload": File("a.png", PNG)}
    agent.invoke(check_langchain.ASK, check_langchain.THREAD, context=under)
    state = agent.invoke(Command(resume={"type": "approve"}), check_langchain.THREAD, context=under)
    assert kept(check_langchain.answers(state)[0].artifact) == [("a.png", PNG)]
    assert shop.writes == [{"content": PIXEL}]


async def test_pydantic_ai():
    result = await pydantic_agent("plot", {}).run("Go.")
    answer = ModelMessagesTypeAdapter.validate_json(result.all_messages_json())[-2].parts[0]
    text, *files = answer.content
    assert [(f.media_type, f.data) for f in files] == [("image/png", PNG), ("application/pdf", PDF)]
    assert (text, kept(answer.metadata)) == (KEPT, ALL)


@pytest.mark.parametrize(("again", "writes"), [(PNG, 1), (PDF, 0)])
async def test_pydantic_ai_approves_only_the_same_attachment(shop, again, writes):
    agent = pydantic_agent("send", {})
    paused = await agent.run("Go.", deps={"upload": File("a.png", PNG)})
    answer = answer_in(await resume(agent, paused, True, {"upload": File("a.png", again)}))
    assert (len(shop.writes), answer.outcome == "success") == (writes, bool(writes))


async def test_openai_agents():
    result = await Runner.run(openai_agent(("plot", {})), "Go.")
    [item] = [item for item in result.new_items if item.type == "tool_call_output_item"]
    assert item.raw_item["output"] == [
        {"type": "input_text", "text": KEPT},
        {"type": "input_image", "image_url": PNG_URL},
        {"type": "input_file", "file_data": PDF_URL, "filename": "report.pdf"},
    ]
    assert kept(item.custom_data) == ALL
    assert PNG_URL in result.to_state().to_string()


async def test_anthropic():
    [message] = await TOOLS.respond("anthropic", [CALLS["anthropic"]])
    text, *files = message["content"][0]["content"]
    assert (text["text"], [file["type"] for file in files]) == (LOST, ["image", "document"])
    assert fits(anthropic.types.ImageBlockParam, files[0])
    assert fits(anthropic.types.DocumentBlockParam, files[1])


async def test_openai_responses():
    [item] = await TOOLS.respond("openai-responses", [CALLS["openai-responses"]])
    assert fits(openai.types.responses.response_input_param.FunctionCallOutput, item)
    assert [part["type"] for part in item["output"]] == ["input_text", "input_image", "input_file"]


async def test_gemini():
    [message] = await TOOLS.respond("gemini", [CALLS["gemini"]])
    answer = genai.types.Content.model_validate(message).parts[0].function_response
    assert [part.inline_data.data for part in answer.parts] == [PNG, PDF]
    assert answer.response == {"output": LOST}


async def test_openai_chat_takes_no_file_but_the_application_does():
    taken = []
    [message] = await TOOLS.respond("openai-chat", [CALLS["openai-chat"]], on_file=taken.append)
    assert [(file.name, file.content) for file in taken] == ALL
    assert "not shown here: plot.png (image/png, 67 bytes), report.pdf" in message["content"]


async def test_a_model_that_reads_only_text_is_shown_none(monkeypatch):
    monkeypatch.setenv("TOOLC_MODEL_FILES", "0")
    [item] = await TOOLS.respond("openai-responses", [CALLS["openai-responses"]])
    assert item["output"].startswith("Plotted.\n[Could not be passed on: plot.png")
