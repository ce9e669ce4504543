"""What docs/hosts.md promises of `respond`, and its table of what each provider is sent."""

import asyncio
import json
import threading
from base64 import b64decode

import botocore.session
import botocore.validate
import pytest

from toolc.runtime.providers.definitions import tool_definition

SPEC = """
services: {api: {}}
tools:
  read: {description: Read it., args: {n: {type: integer}}, request: {service: api, get: "/{n}"}, result: Read}
  write: {description: Write it., confirm: false, request: {service: api, post: /w}, result: Written}
"""
PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)
TEXT, INTEGER = {"type": "string"}, {"type": "integer"}
LIST = {"type": "array", "items": TEXT}


def respond(package, *calls):
    uses = [
        {"type": "tool_use", "id": str(n), "name": name, "input": args}
        for n, (name, args) in enumerate(calls)
    ]
    [message] = asyncio.run(package.TOOLS.respond("anthropic", uses))
    return [block["content"] for block in message["content"]]


def test_reads_run_at_once(project, server):
    both = threading.Barrier(2, timeout=20)

    def reply(_):
        both.wait()
        return {"json": {}}

    server.script(reply)
    assert respond(project.build(SPEC), ("read", {"n": 1}), ("read", {"n": 2})) == ["Read"] * 2


@pytest.mark.parametrize("strict", [False, True])
def test_a_round_with_bedrock_fits_its_own_model_of_converse(project, strict):
    drawing = (
        f'  draw: {{description: Draw it., result: {{file: "data:image/png;base64,{PIXEL}"}}}}\n'
    )
    tools = project.build(SPEC + drawing).TOOLS
    calls = [("read", {"n": 1}), ("read", {"n": "x"}), ("draw", {})]
    uses = [
        {"toolUse": {"toolUseId": f"u{n}", "name": c[0], "input": c[1]}}
        for n, c in enumerate(calls)
    ]
    message = {"role": "assistant", "content": [{"text": "On it."}, *uses]}
    answers = asyncio.run(tools.respond("bedrock", {"output": {"message": message}}, strict=strict))
    request = {
        "modelId": "m",
        "messages": [message, *answers],
        "toolConfig": {"tools": tools.definitions("bedrock", strict)},
    }
    converse = (
        botocore.session.get_session()
        .get_service_model("bedrock-runtime")
        .operation_model("Converse")
    )
    botocore.validate.validate_parameters(request, converse.input_shape)
    read, refused, drawn = (block["toolResult"] for block in answers[0]["content"])
    assert (read, refused["status"]) == (
        {"toolUseId": "u0", "content": [{"text": "Read"}]},
        "error",
    )
    assert drawn["content"][1] == {
        "image": {"format": "png", "source": {"bytes": b64decode(PIXEL)}}
    }


def test_a_provider_s_own_search_is_not_answered(project):
    tools = project.build(SPEC).TOOLS
    search = {"type": "server_tool_use", "id": "s", "name": "tool_search_tool_bm25", "input": {}}
    use = {"type": "tool_use", "id": "u", "name": "read", "input": {"n": 1}}
    [message] = asyncio.run(tools.respond("anthropic", {"content": [search, use]}))
    assert [block["tool_use_id"] for block in message["content"]] == ["u"]
    search = {"type": "tool_search_call", "call_id": None, "arguments": {"paths": ["read"]}}
    use = {"type": "function_call", "call_id": "u", "name": "read", "arguments": '{"n": 1}'}
    [answer] = asyncio.run(tools.respond("openai-responses", {"output": [search, use]}))
    assert answer["output"] == "Read"
    assert tools.definitions("anthropic", search=True, loaded="*") == tools.definitions("anthropic")
    with pytest.raises(ValueError, match="Only anthropic and openai-responses"):
        tools.definitions("gemini", search=True)


EXAMPLES = """
tools:
  tag:
    description: Tag it.
    args: {n: {type: number}, tags: {type: object, additionalProperties: {type: string}, optional: true}}
    result: "{n} {tags}"
    tests:
      - {args: {n: 1.5}, example: true}
      - {args: {n: 2, tags: {a: b}}, example: true}
      - {args: {n: 3}}
"""


def test_a_test_may_be_an_example_where_the_provider_takes_them(project):
    tool = project.build(EXAMPLES).TOOLS["tag"]
    examples = json.loads(json.dumps(tool.definition("anthropic")))["input_examples"]
    assert examples == [{"n": 1.5}, {"n": 2, "tags": {"a": "b"}}]
    assert tool.definition("anthropic", strict=True)["input_examples"] == [{"n": 1.5}]
    assert "input_examples" not in tool.definition("openai-responses")
    assert project.toolc("test").exit_code == 0
    [error] = project.findings(EXAMPLES.replace("n: 1.5", "n: many"))
    assert "An example must have valid arguments (n: must be a number" in error["message"]


@pytest.mark.parametrize("literal", ['13"', "\n", "\\", "\t"])
def test_openai_s_strict_schema_has_no_literal_that_needs_escaping(literal):
    box = {"type": "object", "properties": {literal: TEXT}}
    parts = {"size": {"enum": [literal, "a"]}, "one": {"const": literal}, "box": box}
    entry = {"description": "", "parameters": {"type": "object", "properties": parts}}
    shown = tool_definition("t", entry, "openai-responses", True)["parameters"]["properties"]
    for schema in shown.values():
        assert schema.keys() == {"type", "description"}
        assert json.dumps(literal) in schema["description"]


def test_only_a_reply_that_has_no_calls_ends_the_loop(project, server):
    tools = project.build(SPEC).TOOLS
    use = {"type": "tool_use", "id": "1", "name": "write", "input": {}}
    for provider, reply, complaint in [
        ("openai-chat", {"role": "assistant", "content": [use]}, "form of anthropic"),
        ("gemini", [use], "form of anthropic"),
        ("openai-chat", {"tool_calls": [{"name": "write", "type": "tool_call"}]}, "no reply"),
        ("anthropic", '{"content": []}', "This str is no reply"),
        ("bedrock", {"stream": object()}, "no reply"),
        ("openai-chat", {"choices": [{"delta": {"tool_calls": [{"index": 0}]}}]}, "no reply"),
        ("openai-chat", {"choices": [{"message": {"function_call": {"name": "w"}}}]}, "no reply"),
        ("anthropic", {"type": "content_block_start", "content_block": use}, "no reply"),
        ("anthropic", {"type": "error", "error": {"type": "overloaded_error"}}, "overloaded"),
    ]:
        with pytest.raises(ValueError, match=complaint):
            asyncio.run(tools.respond(provider, reply))
    for provider, reply in [
        ("openai-chat", None),
        ("openai-chat", {"choices": [{"message": {"content": "Hi."}}]}),
        ("openai-responses", [{"type": "mcp_call", "name": "theirs"}]),
        ("gemini", {"promptFeedback": {}}),
        ("bedrock", [{"text": "Hi."}]),
        ("bedrock", [{"reasoningContent": {}}]),
    ]:
        assert asyncio.run(tools.respond(provider, reply)) == []
    assert server.seen == []


def test_with_a_write_each_call_waits_for_the_one_before(project, server):
    overtaken = threading.Event()

    def first(_):
        return {"status": 400 if overtaken.wait(0.3) else 200, "json": {}}

    server.script(first, lambda _: overtaken.set() or {"json": {}})
    calls = [("read", {"n": 1}), ("write", {}), ("read", {"n": 2})]
    assert respond(project.build(SPEC), *calls) == ["Read", "Written", "Read"]
    assert [seen.path for seen in server.seen] == ["/1", "/w", "/2"]


@pytest.mark.parametrize(
    ("base", "keyword", "value", "kept_by"),
    [
        (INTEGER, "minimum", 2, "openai-responses gemini"),
        (INTEGER, "exclusiveMinimum", 2, "openai-responses"),
        (TEXT, "maxLength", 7, "gemini"),
        (TEXT, "pattern", "^a+$", "openai-responses anthropic gemini"),
        (TEXT, "pattern", "^(?!a)", "gemini"),
        (TEXT, "format", "email", "openai-responses anthropic"),
        (TEXT, "format", "uri", "anthropic"),
        (LIST, "minItems", 1, "openai-responses anthropic gemini"),
        (LIST, "minItems", 2, "openai-responses gemini"),
        (LIST, "maxItems", 3, "openai-responses gemini"),
        (TEXT, "default", "tea", "anthropic gemini"),
        (TEXT, "enum", [f"v{n}" for n in range(1001)], "gemini"),
    ],
)
@pytest.mark.parametrize("provider", ["openai-responses", "anthropic", "gemini"])
def test_a_constraint_is_kept_or_put_in_words(provider, base, keyword, value, kept_by):
    root = {"type": "object", "properties": {"x": base | {keyword: value}}, "required": ["x"]}
    entry = {"description": "Do it.", "parameters": root | {"additionalProperties": False}}
    definition = tool_definition("act", entry, provider, True)
    schema = next(part for part in definition.values() if isinstance(part, dict))
    shown = schema["properties"]["x"]
    if provider in kept_by.split():
        assert shown[keyword] == value
    else:
        assert keyword not in shown
        assert str(value[0] if keyword == "enum" else value) in shown["description"]


def two_writes(provider, reason):
    """Return a whole reply with two calls, which ended for this reason."""
    ids, call = ["a", "b"], {"name": "write"}
    if provider == "openai-chat":
        calls = [{"id": id, "function": call | {"arguments": "{}"}} for id in ids]
        return {"choices": [{"finish_reason": reason, "message": {"tool_calls": calls}}]}
    if provider == "openai-responses":
        calls = [call | {"type": "function_call", "call_id": id, "arguments": "{}"} for id in ids]
        status, _, detail = reason.partition(":")
        output = [{"type": "web_search_call", "status": "failed"}, *calls]
        return {"status": status, "incomplete_details": {"reason": detail}, "output": output}
    if provider == "anthropic":
        calls = [call | {"type": "tool_use", "id": id, "input": {}} for id in ids]
        return {"type": "message", "stop_reason": reason, "content": calls}
    if provider == "gemini":
        calls = [{"functionCall": call | {"id": id, "args": {}}} for id in ids]
        return {"candidates": [{"finishReason": reason, "content": {"parts": calls}}]}
    calls = [{"toolUse": call | {"toolUseId": id, "input": {}}} for id in ids]
    return {"stopReason": reason, "output": {"message": {"content": calls}}}


# The reasons after which both calls run, only the first, and neither.
REASONS = {
    "openai-chat": ("tool_calls stop", "length", "content_filter error"),
    "openai-responses": ("completed", "incomplete incomplete:max_output_tokens", "failed cancelled incomplete:content_filter"),
    "anthropic": ("tool_use pause_turn", "max_tokens model_context_window_exceeded server_timeout", "refusal schema_enforcement_failed"),
    "gemini": ("STOP", "MAX_TOKENS", "SAFETY MALFORMED_FUNCTION_CALL UNEXPECTED_TOOL_CALL A_NEW_REASON"),
    "bedrock": ("tool_use end_turn", "max_tokens", "malformed_tool_use guardrail_intervened content_filtered"),
}  # fmt: skip


def test_a_call_that_was_cut_off_or_refused_is_answered_and_not_run(project, server):
    tools = project.build(SPEC).TOOLS
    for provider, groups in REASONS.items():
        for skipped, reasons in enumerate(groups):
            for reason in reasons.split():
                server.script()
                answers = str(asyncio.run(tools.respond(provider, two_writes(provider, reason))))
                assert (len(server.seen), answers.count("not run")) == (2 - skipped, skipped), (
                    reason
                )


def test_a_call_that_says_it_is_incomplete_is_not_run(project, server):
    tools, call = project.build(SPEC).TOOLS, {"name": "write", "arguments": "", "args": {}}
    for provider, marks in [
        ("openai-responses", {"type": "function_call", "call_id": "a", "status": "incomplete"}),
        ("gemini", {"willContinue": True}),
    ]:
        assert "cut off" in str(asyncio.run(tools.respond(provider, [call | marks])))
    assert server.seen == []
