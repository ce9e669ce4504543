import asyncio
import json

import pytest
from jsonschema import Draft202012Validator

from support import call
from toolc.pipeline.importer import imported
from toolc.runtime.errors import ArgumentError
from toolc.runtime.providers.definitions import PROVIDERS, for_one_request, tool_definition
from toolc.runtime.schemas import subschemas
from toolc.runtime.validation.arguments import checked_arguments

TEXT, INTEGER, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}
NODE = {"$ref": "#/$defs/Node"}
ANY_JSON = {"$ref": "#/$defs/Json"}
DEFS = {
    "Node": {
        "type": "object",
        "properties": {"name": TEXT, "kids": {"type": "array", "items": NODE}},
        "required": ["name"],
    },
    "Json": {"anyOf": [TEXT, INTEGER, {"type": "array", "items": ANY_JSON}]},
    "Extra": {"properties": {"b": INTEGER}},
}
SCALAR_KEYWORDS = {"type", "enum", "description", "format", "pattern"}
SHARED_KEYWORDS = SCALAR_KEYWORDS | {"properties", "required", "additionalProperties", "items"}
STRICT_KEYWORDS = {
    "openai-responses": SHARED_KEYWORDS
    | {"anyOf", "$ref", "$defs", "minItems", "maxItems", "multipleOf"}
    | {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"},
    "anthropic": SHARED_KEYWORDS | {"anyOf", "default", "minItems"},
}


def record(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def parameters(schema, required=True):
    root = record(["x"] * required, x=schema) | {"additionalProperties": False}
    return root | ({"$defs": DEFS} if "$ref" in json.dumps(schema) else {})


def define(schema, provider, strict=False, **entry):
    entry = {"description": "Do it.", "parameters": schema, **entry}
    return tool_definition("act", entry, provider, strict)


def strict_form(schema, provider):
    """Return the strict schema, having checked it against the provider's rules."""
    definition = define(schema, provider, strict=True)
    shown = definition.get("parameters") or definition["input_schema"]
    Draft202012Validator.check_schema(shown)
    for part in subschemas(shown):
        assert part.keys() <= STRICT_KEYWORDS[provider]
        assert len(part.keys() & {"type", "anyOf", "$ref"}) == 1
        assert "$ref" not in part or len(part) == 1
        assert part.get("type") != "array" or part["items"]
        if part.get("type") == "object":
            assert part["additionalProperties"] is False
            assert provider == "anthropic" or part["required"] == list(part["properties"])
    return shown


def received(schema, provider, sent):
    """Return what the handler gets when the model sends what the strict definition allows."""
    Draft202012Validator(strict_form(schema, provider)).validate(sent)
    return checked_arguments(json.dumps(sent), schema, strict=True)


def nested(levels, innermost, wrap):
    for _ in range(levels):
        innermost = wrap(innermost)
    return innermost


def test_each_provider_gets_its_own_shape():
    schema = parameters(TEXT)
    named = {"name": "act", "description": "Do it."}
    function = {**named, "parameters": schema, "strict": False}
    hints = {"readOnlyHint": True, "openWorldHint": False}
    assert {provider: define(schema, provider) for provider in PROVIDERS} == {
        "openai-chat": {"type": "function", "function": function},
        "openai-responses": {"type": "function", **function},
        "anthropic": {**named, "input_schema": schema},
        "gemini": {**named, "parametersJsonSchema": schema},
        "bedrock": {"toolSpec": {**named, "inputSchema": {"json": schema}}},
        "mcp": {**named, "inputSchema": schema, "annotations": hints},
    }


def test_an_unknown_provider_is_told_the_known_ones():
    with pytest.raises(ValueError, match="openai-chat, openai-responses"):
        define(parameters(TEXT), "openai")


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize("strict", [False, True])
def test_a_definition_shares_nothing_with_the_tool(provider, strict):
    schema = parameters({"enum": ["a"]})
    definition = define(schema, provider, strict)
    definition = definition.get("function") or definition.get("toolSpec", definition)
    shown = next(value for value in definition.values() if isinstance(value, dict))
    shown = shown.get("json", shown)
    shown["properties"]["x"]["enum"].append("b")
    assert schema == parameters({"enum": ["a"]})


@pytest.mark.parametrize("provider", PROVIDERS)
def test_rules_at_the_root_become_words(provider):
    rules = {"oneOf": [{"required": ["a"]}, {"required": ["b"]}], "dependentRequired": {"a": ["c"]}}
    shown = json.dumps(define(record(a=TEXT, b=TEXT, c=TEXT) | rules, provider))
    assert "Do it. Give exactly one of: a; b. With a, c is required." in shown
    assert "oneOf" not in shown and "dependentRequired" not in shown


def test_an_array_always_has_items():
    shown = define(parameters({"type": "array"}), "openai-responses")["parameters"]
    assert shown["properties"]["x"] == {"type": "array", "items": {}}


@pytest.mark.parametrize(
    ("writes", "idempotent"), [(["PUT", "DELETE"], True), (["POST"], False), (["python"], False)]
)
def test_mcp_annotations_follow_the_effect(writes, idempotent):
    assert define(parameters(TEXT), "mcp", writes=writes, servers=["x"])["annotations"] == {
        "readOnlyHint": False,
        "destructiveHint": True,
        "idempotentHint": idempotent,
        "openWorldHint": True,
    }


@pytest.mark.parametrize(
    ("schema", "shown"),
    [
        ({"const": "a"}, {"enum": ["a"], "type": "string"}),
        ({"const": True}, {"type": "boolean", "description": "Must be one of true."}),
        ({"enum": ["a", None]}, {"type": ["string", "null"], "enum": ["a"]}),
        ({"oneOf": [TEXT, INTEGER]}, {"anyOf": [TEXT, INTEGER]}),
        (INTEGER | {"exclusiveMinimum": 0}, INTEGER | {"description": "Must be greater than 0."}),
        (NODE | {"description": "A tree."}, {"anyOf": [NODE], "description": "A tree."}),
        (
            {"type": "object", "patternProperties": {"^a": {}}, "additionalProperties": False},
            {"type": "object", "description": 'Must fit {"patternProperties":{"^a":{}}}.'},
        ),
    ],
)
def test_gemini_gets_only_its_own_keywords(schema, shown):
    assert define(parameters(schema), "gemini")["parametersJsonSchema"]["properties"]["x"] == shown


@pytest.mark.parametrize("provider", STRICT_KEYWORDS)
@pytest.mark.parametrize(
    ("schema", "sent", "meant"),
    [
        ({}, '{"a": ["1"]}', {"a": ["1"]}),
        ({}, '"12"', "12"),
        ({"description": "Anything."}, "12", 12),
        ({"type": "array"}, ["1", '"1"'], [1, "1"]),
        ({"type": "object"}, '{"a": null}', {"a": None}),
        ({"type": ["object", "null"]}, None, None),
        ({"type": ["object", "string"]}, '{"a": 1}', {"a": 1}),
        ({"type": "object", "additionalProperties": {"type": "array"}}, '{"a": ["1"]}', {"a": ["1"]}),
        (record(a={}) | {"additionalProperties": True}, '{"a": "1", "b": "2"}', {"a": "1", "b": "2"}),
        (record(a=TEXT) | {"anyOf": [{"$ref": "#/$defs/Extra"}]}, '{"b": 1}', {"b": 1}),
        ({"type": "array", "prefixItems": [INTEGER, {}]}, '[1, "2"]', [1, "2"]),
        ({"enum": [{"a": 1}, "b"]}, '{"a": 1}', {"a": 1}),
        ({"const": False}, False, False),
        ({"anyOf": [TEXT, {"type": "array", "items": TEXT}]}, ["12"], ["12"]),
        ({"anyOf": [TEXT, {"type": "array", "items": TEXT}]}, '["12"]', '["12"]'),
        ({"oneOf": [record(["a"], a=TEXT), record(["b"], b={})]}, {"b": '"1"'}, {"b": "1"}),
        ({"type": "array", "items": TEXT, "anyOf": [{"minItems": 1}, True]}, ["12"], ["12"]),
        (record(["a"], a=TEXT) | {"anyOf": [{"properties": {"a": {"minLength": 1}}}]}, {"a": "1"}, {"a": "1"}),
        (ANY_JSON, ["1", 1], ["1", 1]),
        (
            nested(12, TEXT, lambda inner: record(["a"], a=inner)),
            nested(9, '{"a": {"a": {"a": "1"}}}', lambda inner: {"a": inner}),
            nested(12, "1", lambda inner: {"a": inner}),
        ),
    ],
)  # fmt: skip
def test_what_a_strict_definition_asks_for_arrives_as_meant(provider, schema, sent, meant):
    assert received(parameters(schema), provider, {"x": sent}) == {"x": meant}


@pytest.mark.parametrize(
    "schema",
    [
        TEXT,
        {},
        NODE,
        {"const": 1},
        {"type": ["string", "null"]},
        {"type": ["string", "null"], "enum": ["a"]},
        {"type": ["object", "null"], "properties": {"a": TEXT}},
        {"anyOf": [TEXT, INTEGER]},
    ],
)
def test_an_optional_argument_can_be_left_out(schema):
    optional = parameters(schema, required=False)
    assert received(optional, "openai-responses", {"x": None}) == {}
    assert received(optional, "anthropic", {}) == {}
    assert not Draft202012Validator(strict_form(optional, "anthropic")).is_valid({"x": None})


def test_nulls_are_dropped_at_every_depth():
    item = record(["id"], id=INTEGER, note={"type": ["string", "null"]})
    schema = parameters(
        {"anyOf": [record(other=TEXT), record(rows={"type": "array", "items": item})]}
    )
    sent = {"x": {"rows": [{"id": 1, "note": None}]}}
    assert received(schema, "openai-responses", sent) == {"x": {"rows": [{"id": 1}]}}


def test_a_faulty_branch_does_not_pass_as_the_extras_of_an_open_one():
    short = record(code=TEXT | {"maxLength": 1}, note={"type": ["string", "null"]})
    schema = parameters({"anyOf": [short, record(other=TEXT)]})
    with pytest.raises(ArgumentError, match="at most 1 character"):
        received(schema, "openai-responses", {"x": {"code": "long", "note": None}})


def test_openai_keeps_recursion_and_anthropic_gets_it_as_text():
    schema, meant = parameters(NODE), {"x": {"name": "a", "kids": [{"name": "b"}]}}
    for_openai = {"x": {"name": "a", "kids": [{"name": "b", "kids": None}]}}
    assert received(schema, "openai-responses", for_openai) == meant
    assert received(schema, "anthropic", {"x": {"name": "a", "kids": ['{"name": "b"}']}}) == meant


def test_text_that_refers_to_a_type_spells_it_out():
    schema = parameters({"type": "object", "additionalProperties": NODE})
    words = strict_form(schema, "openai-responses")["properties"]["x"]["description"]
    assert json.loads(words.partition("It must fit ")[2])["$defs"] == {"Node": DEFS["Node"]}


def test_an_array_is_not_offered_as_text_beside_a_string():
    pair = {"type": "array", "prefixItems": [INTEGER, INTEGER]}
    shown = strict_form(parameters({"anyOf": [TEXT, pair]}), "openai-responses")
    assert shown["properties"]["x"] == {"anyOf": [TEXT]}


def test_types_that_all_refer_to_each_other_stay_small():
    references = {f"p{n}": {"$ref": f"#/$defs/T{n}"} for n in range(12)}
    schema = record(**references) | {"$defs": {f"T{n}": record(**references) for n in range(12)}}
    assert len(json.dumps(strict_form(schema, "anthropic"))) < 200_000


@pytest.mark.parametrize(
    "values", [[f"v{n}" for n in range(1200)], [f"{n:070}" for n in range(260)]]
)
def test_an_enum_that_is_too_large_is_listed_in_words_and_enforced(values):
    schema = parameters(TEXT | {"enum": values})
    shown = strict_form(schema, "openai-responses")["properties"]["x"]
    assert "enum" not in shown and values[-1] in shown["description"]
    assert received(schema, "openai-responses", {"x": values[-1]}) == {"x": values[-1]}
    with pytest.raises(ArgumentError, match="must be one of"):
        received(schema, "openai-responses", {"x": "other"})


@pytest.mark.parametrize(
    ("provider", "schema", "sent", "words"),
    [
        ("openai-responses", TEXT | {"maxLength": 2}, "abc", "have at most 2 characters"),
        ("openai-responses", TEXT | {"pattern": "^(?!a)"}, "a", "match the pattern ^(?!a)"),
        ("anthropic", INTEGER | {"minimum": 2}, 1, "be at least 2"),
        ("anthropic", {"type": ["integer", "null"], "not": {"const": 1}}, 1, '{"const":1}'),
        ("anthropic", {"type": "array", "items": TEXT, "minItems": 2}, [], "have at least 2 items"),
    ],
)
def test_a_constraint_that_cannot_be_sent_is_said_and_enforced(provider, schema, sent, words):
    assert words in strict_form(parameters(schema), provider)["properties"]["x"]["description"]
    with pytest.raises(ArgumentError) as refusal:
        received(parameters(schema), provider, {"x": sent})
    assert words in str(refusal.value)


@pytest.mark.parametrize(
    ("schema", "strict_ones"),
    [
        (record(), 20),
        (record(**dict.fromkeys("abcde", TEXT)), 4),
        (record("ab", a={"anyOf": [TEXT, NULL]}, b={"type": ["integer", "null"]}), 8),
        (record(**{f"a{n}": TEXT for n in range(25)}), 0),
    ],
)
def test_anthropic_gets_no_more_strict_tools_than_it_has_room_for(schema, strict_ones):
    shown = for_one_request([define(schema, "anthropic", strict=True) for _ in range(30)])
    assert ["strict" in one for one in shown] == [n < strict_ones for n in range(30)]
    assert shown[0]["input_schema"] == shown[-1]["input_schema"]


NOTES = """
services:
  api: {base_url: "http://127.0.0.1:9"}
tools:
  read_note:
    description: Read a note.
    args:
      id: {type: integer}
    request: {service: api, get: "/notes/{id}"}
    result: "Note {id}"
  edit_note:
    description: Edit a note.
    args:
      title: {type: [string, "null"], optional: true}
      owner: {type: [string, "null"], optional: true}
      labels: {type: object, optional: true}
    request:
      service: api
      patch: /notes/1
      json: {title: "{title}", owner: "{owner}", labels: "{labels}"}
    result: Edited.
"""


def test_a_strict_patch_clears_nothing(project, server):
    package = project.build(NOTES)
    sent = {"title": "New", "owner": None, "labels": '{"a": "1"}'}
    for strict in (True, False):
        package.drafts.approve_sync(call(package, "edit_note", sent, strict=strict).draft_id)
    assert [seen.json for seen in server.seen] == [
        {"title": "New", "labels": {"a": "1"}},
        {"title": "New", "owner": None, "labels": {"a": "1"}},
    ]


def tool_use(id, name, /, **arguments):
    return {"type": "tool_use", "id": id, "name": name, "input": arguments}


def test_respond_answers_every_call_in_order(project):
    calls = [
        tool_use("a", "read_note", id=1),
        tool_use("b", "read_notes"),
        tool_use("c", "read_note"),
    ]
    reply = {"content": [{"type": "text", "text": "One moment."}, *calls]}
    [message] = asyncio.run(project.build(NOTES).TOOLS.respond("anthropic", reply))
    assert [(b["tool_use_id"], b["is_error"], b["content"][:53]) for b in message["content"]] == [
        ("a", False, "Note 1"),
        ("b", True, 'There is no tool "read_notes". Did you mean read_note'),
        ("c", True, "Invalid arguments, so nothing was done:\n- id: is requ"),
    ]


def test_respond_takes_gemini_as_rest_json_and_only_its_first_candidate(project, server):
    parts = [{"functionCall": {"name": "read_note", "args": {"id": 1.0}}}]
    reply = {"candidates": [{"content": {"parts": parts}}] * 2}
    answer = {"functionResponse": {"name": "read_note", "response": {"output": "Note 1"}}}
    tools = project.build(NOTES).TOOLS
    assert asyncio.run(tools.respond("gemini", reply)) == [{"role": "user", "parts": [answer]}]
    assert asyncio.run(tools.respond("anthropic", {"content": "Hello."})) == []
    with pytest.raises(ValueError, match="Unknown provider"):
        asyncio.run(tools.respond("mcp", reply))


@pytest.mark.parametrize(
    ("verdict", "status", "text"),
    [
        (True, "done", "Edited."),
        (False, "rejected", "The draft was rejected"),
        (None, "pending", "Nothing has been done yet"),
        ("no", "pending", "Nothing has been done yet"),
    ],
)
def test_on_draft_decides_with_a_bool_alone(project, server, verdict, status, text):
    package, shown = project.build(NOTES), []

    async def decide(result):
        shown.append(result.draft_id)
        return verdict

    calls = [tool_use("a", "edit_note", title="New")]
    [message] = asyncio.run(package.TOOLS.respond("anthropic", calls, on_draft=decide))
    assert message["content"][0]["content"].startswith(text)
    assert [(d.id, d.status) for d in asyncio.run(package.drafts.history())] == [(*shown, status)]
    assert len(server.seen) == (verdict is True)


def test_a_single_file_responds_too(project):
    project.write("specs/spec.yaml", NOTES)
    assert project.toolc("build", "--single-file", "one.py").exit_code == 0
    function = {"name": "read_note", "arguments": '{"id": 2}'}
    with imported(project.folder / "one.py") as module:
        messages = asyncio.run(
            module.TOOLS.respond("openai-chat", {"id": "a", "function": function})
        )
    assert messages == [{"role": "tool", "tool_call_id": "a", "content": "Note 2"}]
