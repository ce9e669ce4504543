import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolc.lint import lint
from toolc.lint.tool_lists import is_tool_list, read_tool_list
from toolc.loader import parse
from toolc.settings import Settings

WORDING = {"name": "get_order", "description": "Get an order."}
SCHEMA = {"type": "object", "properties": {"id": {"type": "string"}, "x": True}, "required": ["id"]}


def node(value):
    return parse(Path("tools.json"), json.dumps(value, indent=1))


@pytest.mark.parametrize(
    "entry",
    [
        {"type": "function", "function": WORDING | {"parameters": SCHEMA}},
        WORDING | {"type": "function", "parameters": SCHEMA},
        WORDING | {"input_schema": SCHEMA},
        WORDING | {"inputSchema": SCHEMA},
    ],
)
def test_every_shape_gives_the_same_tool(entry):
    for whole in ([entry], {"tools": [entry]}, {"jsonrpc": "2.0", "result": {"tools": [entry]}}):
        assert is_tool_list(node(whole))
        project, problems = read_tool_list(node(whole))
        [tool] = project.tools
        assert (tool.name, tool.description, problems) == ("get_order", "Get an order.", [])
        assert [(a.name, a.required) for a in tool.arguments] == [("id", True), ("x", False)]
        assert tool.origin.imported


@pytest.mark.parametrize("value", [{"tools": {"a": {}}}, {"openapi": "3.1.0"}, {}])
def test_specs_and_documents_are_not_tool_lists(value):
    assert not is_tool_list(node(value))


def test_a_providers_own_tool_is_passed_over():
    project, problems = read_tool_list(
        node([{"type": "web_search"}, {"type": "bash_1", "name": "b"}])
    )
    assert (project.tools, problems) == ((), [])


def test_malformed_entries_are_reported_and_the_rest_is_read():
    broken = {"properties": {"a": {"anyOf": 3}}, "required": ["b"]}
    project, problems = read_tool_list(node([7, {"name": 1}, WORDING | {"parameters": broken}]))
    assert [(problem.rule, problem.severity) for problem in problems] == [
        *[("invalid-tool", "error")] * 2,
        *[("sloppy-document", "warning")] * 2,
    ]
    assert project.tools[0].parameters["properties"] == {"a": {}}


def test_a_repeated_name_is_reported_at_the_second():
    project, _ = read_tool_list(node([WORDING, WORDING]))
    [found] = lint(project, Settings(lint={"select": ["repeated-name"]}))
    assert found.place.span.line == 7


KEYWORDS = "type description enum default properties items anyOf allOf $ref $defs required const"
WORDS = ["string", "integer", "#/$defs/type", "One of a, b. Defaults to 1."]
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text() | st.sampled_from(WORDS),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(KEYWORDS.split()), inner),
    max_leaves=12,
)


@settings(deadline=None, database=None, derandomize=True)
@given(st.text() | ANY_JSON, ANY_JSON)
@pytest.mark.slow
def test_arbitrary_json_gives_findings_that_can_be_placed(description, schema):
    entries = [
        {"name": "a", "description": description, "parameters": schema},
        {"name": "b", "parameters": {"properties": {"timeout": schema}}},
    ]
    project, problems = read_tool_list(node(entries))
    assert [tool.parameters["type"] for tool in project.tools] == ["object", "object"]
    assert all(each.place.span.line > 1 for each in problems + lint(project, Settings()))
