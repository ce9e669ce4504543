"""The providers' own SDKs, talking to a scripted model on loopback."""

import copy
import json
import re

import anthropic
import openai
import pytest
from agents.strict_schema import ensure_strict_json_schema
from google import genai
from harness import REFUND, User
from pydantic import TypeAdapter
from pydantic_ai.profiles.openai import OpenAIJsonSchemaTransformer

from generated import TOOLS, context

CALLS = [
    ("order_status", {"number": 7}),
    ("order_status", {}),
    ("refund", {"amount": 5, "note": None}),
]
GO = {"role": "user", "content": "Go."}


def fits(kind, value):
    """Tell whether an SDK's type takes a value, and knows every key in it."""
    adapter = TypeAdapter(kind)
    return adapter.dump_python(adapter.validate_python(value), mode="json") == value


async def respond(provider, reply):
    with context(**vars(User())):
        return await TOOLS.respond(provider, reply, strict=True, on_draft=lambda draft: True)


def assert_answered(texts):
    assert texts[::2] == ["Order 7 of ann is packed.", "Refunded 5."]
    assert "number: is required" in texts[1]


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize(
    ("provider", "kind"),
    [
        ("openai-chat", openai.types.chat.ChatCompletionFunctionToolParam),
        ("openai-responses", openai.types.responses.FunctionToolParam),
        ("anthropic", anthropic.types.ToolParam),
    ],
)
def test_definitions_fit_the_sdks_types(provider, kind, strict):
    for definition in TOOLS.definitions(provider, strict):
        assert fits(kind, definition)


@pytest.mark.parametrize(
    ("provider", "searcher", "kind"),
    [
        ("anthropic", anthropic.types.ToolSearchToolBm25_20251119Param, anthropic.types.ToolParam),
        (
            "openai-responses",
            openai.types.responses.ToolSearchToolParam,
            openai.types.responses.FunctionToolParam,
        ),
    ],
)
def test_deferred_definitions_fit_the_sdks_types(provider, searcher, kind):
    search, *tools = TOOLS.definitions(provider, search=True, loaded=["order_*"])
    assert fits(searcher, search) and all(fits(kind, tool) for tool in tools)
    assert [tool["name"] for tool in tools if not tool.get("defer_loading")] == ["order_status"]


def test_openai_converters_find_nothing_to_change():
    for definition in TOOLS.definitions("openai-responses", strict=True):
        schema = definition["parameters"]
        assert ensure_strict_json_schema(copy.deepcopy(schema)) == schema
        judge = OpenAIJsonSchemaTransformer(copy.deepcopy(schema))
        assert judge.walk() == schema and judge.is_strict_compatible


def test_anthropics_converter_takes_the_strict_schemas():
    for definition in TOOLS.definitions("anthropic", strict=True):
        schema = definition["input_schema"]
        converted = anthropic.transform_schema(copy.deepcopy(schema))
        assert converted["properties"].keys() == schema["properties"].keys()
        # It moves each keyword that it does not pass on into the description.
        moved = set(re.findall(r"\{(\w+): ", json.dumps(converted)))
        assert moved <= {"default", "type"}


async def test_openai_chat(shop):
    calls = [
        {
            "id": f"c{n}",
            "type": "function",
            "function": {"name": name, "arguments": json.dumps(args)},
        }
        for n, (name, args) in enumerate(CALLS)
    ]
    shop.replies = [{"choices": [{"message": {"role": "assistant", "tool_calls": calls}}]}]
    client = openai.OpenAI(base_url=f"{shop.url}/model", api_key="none")
    tools = TOOLS.definitions("openai-chat", strict=True)
    reply = client.chat.completions.create(model="m", messages=[GO], tools=tools)
    messages = await respond("openai-chat", reply)
    assert fits(list[openai.types.chat.ChatCompletionToolMessageParam], messages)
    assert [message["tool_call_id"] for message in messages] == ["c0", "c1", "c2"]
    assert_answered([message["content"] for message in messages])
    assert (shop.prompts[0]["tools"], shop.writes) == (tools, [REFUND])


async def test_openai_responses(shop):
    calls = [
        {
            "type": "function_call",
            "id": "x",
            "call_id": f"c{n}",
            "name": name,
            "arguments": json.dumps(args),
        }
        for n, (name, args) in enumerate(CALLS)
    ]
    shop.replies = [{"output": [{"type": "reasoning", "id": "r", "summary": []}, *calls]}]
    client = openai.OpenAI(base_url=f"{shop.url}/model", api_key="none")
    tools = TOOLS.definitions("openai-responses", strict=True)
    reply = client.responses.create(model="m", input=[GO], tools=tools)
    items = await respond("openai-responses", reply)
    assert fits(list[openai.types.responses.response_input_param.FunctionCallOutput], items)
    assert [item["call_id"] for item in items] == ["c0", "c1", "c2"]
    assert_answered([item["output"] for item in items])
    assert (shop.prompts[0]["tools"], shop.writes) == (tools, [REFUND])


async def test_anthropic(shop):
    calls = [
        {"type": "tool_use", "id": f"c{n}", "name": name, "input": args}
        for n, (name, args) in enumerate(CALLS)
    ]
    shop.replies = [{"role": "assistant", "content": [{"type": "text", "text": "Hm."}, *calls]}]
    client = anthropic.Anthropic(base_url=f"{shop.url}/model", api_key="none")
    tools = TOOLS.definitions("anthropic", strict=True)
    reply = client.messages.create(model="m", max_tokens=9, messages=[GO], tools=tools)
    [message] = await respond("anthropic", reply)
    blocks = message["content"]
    assert fits(list[anthropic.types.ToolResultBlockParam], blocks)
    assert [block["is_error"] for block in blocks] == [False, True, False]
    assert_answered([block["content"] for block in blocks])
    assert (shop.prompts[0]["tools"], shop.writes) == (tools, [REFUND])


async def test_gemini(shop):
    parts = [
        {"functionCall": {"id": f"c{n}", "name": name, "args": args}}
        for n, (name, args) in enumerate(CALLS)
    ]
    shop.replies = [
        {"candidates": [{"content": {"role": "model", "parts": said}}]}
        for said in (parts, [{"text": "Done."}])
    ]
    options = {"base_url": f"{shop.url}/model"}
    client = genai.Client(vertexai=False, api_key="none", http_options=options)
    config = {"tools": [{"function_declarations": TOOLS.definitions("gemini")}]}
    contents = [{"role": "user", "parts": [{"text": "Go."}]}]
    for _ in range(2):
        reply = client.models.generate_content(model="m", contents=contents, config=config)
        contents += [reply.candidates[0].content, *await respond("gemini", reply)]
    sent = [part["functionResponse"] for part in shop.prompts[1]["contents"][-1]["parts"]]
    assert [(one["id"], *one["response"]) for one in sent] == [
        ("c0", "output"),
        ("c1", "error"),
        ("c2", "output"),
    ]
    assert_answered([text for one in sent for text in one["response"].values()])
    assert len(shop.prompts[0]["tools"][0]["functionDeclarations"]) == len(TOOLS)
    # Gemini has no strict mode, so its null was meant.
    assert shop.writes == [REFUND | {"note": None}]
