from decimal import Decimal

import pydantic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import call
from toolc.runtime.validation.arguments import check_value

SPEC = """
types:
  Tree: {type: object, required: [name], properties: {name: {type: string}, kids: {type: array, items: {type: Tree}}}}
services: {api: {confirm: false}}
tools:
  save:
    description: Save it.
    args:
      amount: {type: number, optional: true}
      count: {type: integer, default: 2, minimum: 1}
      flag: {type: boolean, optional: true}
      either: {type: [boolean, number, string], optional: true}
      note: {type: [string, "null"], optional: true}
      tags: {type: array, items: {enum: [a, b]}, uniqueItems: true, optional: true}
      when: {type: string, format: date-time, optional: true}
      tree: {type: Tree, optional: true}
      box: {type: object, optional: true, properties: {a-b: {type: integer}, size: {type: number, default: 1.5}}}
    request:
      service: api
      post: /
      json: {amount: "{amount}", count: "{count}", flag: "{flag}", either: "{either}", note: "{note}",
             tags: "{tags}", when: "{when}", tree: "{tree}", box: "{box}"}
"""


@pytest.mark.parametrize(
    ("args", "body"),
    [
        ('{"amount": 0.1234567890123456789012345678901234567890}', '{"amount":0.1234567890123456789012345678901234567890,"count":2}'),
        ({"amount": 1e-7, "count": 3.0}, '{"amount":0.0000001,"count":3}'),
        ({"count": "4", "flag": "true", "tags": '["a"]'}, '{"count":4,"flag":true,"tags":["a"]}'),
        ({"count": None, "flag": None, "note": None}, '{"count":2,"note":null}'),
        ({"flag": "True", "note": -7, "either": "True"}, '{"count":2,"flag":true,"either":"True","note":"-7"}'),
        ({"tree": {"name": 1, "kids": [{"name": 2}]}}, '{"count":2,"tree":{"name":"1","kids":[{"name":"2"}]}}'),
        ({"either": 1}, '{"count":2,"either":1}'),
        ({"either": "1"}, '{"count":2,"either":"1"}'),
        ({"box": {"a_b": 1}}, '{"count":2,"box":{"size":1.5,"a_b":1}}'),
        ({"tree": {"name": "a", "kids": [{"name": "b", "kids": None}]}}, '{"count":2,"tree":{"name":"a","kids":[{"name":"b"}]}}'),
    ],
)  # fmt: skip
def test_values_reach_the_wire_as_given(project, server, args, body):
    assert not call(project.build(SPEC), "save", args).is_error
    assert server.seen[0].body.decode() == body


@pytest.mark.parametrize("value", [1.10, 7.0, True, 2**53])
def test_a_number_that_may_have_lost_digits_is_no_string(value):
    assert check_value(value, {"type": "string"})[1]


def test_a_value_that_fits_one_branch_is_not_converted_for_another():
    by_name, by_id = (
        {"type": "object", "properties": {"k": {"type": t}}} for t in ("string", "integer")
    )
    schema = {"properties": {"a": {"anyOf": [by_name, by_id]}, "b": {"type": "string"}}}
    assert check_value({"a": {"k": 5}, "b": 5}, schema) == ({"a": {"k": 5}, "b": "5"}, [])
    assert check_value(3, {"type": ["integer", "string"], "minimum": 5})[1]


def test_under_a_strict_definition_null_never_clears(project, server):
    call(project.build(SPEC), "save", {"note": None}, strict=True)
    assert server.seen[0].json == {"count": 2}


def test_a_refusal_names_each_fault(project, server):
    args = {
        "cuont": 1,
        "count": True,
        "tags": ["a", "A"],
        "when": "today",
        "tree": {"name": "a", "kids": [{}]},
    }
    assert call(project.build(SPEC), "save", args).text.splitlines()[1:] == [
        '- cuont: unknown argument; did you mean "count"?',
        "- count: must be an integer, not true",
        '- tags[1]: must be one of "a", "b", not "A"; did you mean "a"?',
        '- when: must be a date and time with its zone, such as 2031-03-04T09:30:00Z, not "today"',
        "- tree.kids[0].name: is required (a string)",
    ]
    assert server.seen == []


def test_the_model_enforces_the_whole_schema(project):
    model = project.build(SPEC).TOOLS["save"].args_model
    assert model.model_validate({"amount": "1.10"}).amount == Decimal("1.10")
    with pytest.raises(pydantic.ValidationError, match="not repeat an item"):
        model.model_validate({"tags": ["a", "a"]})


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["name", "kids", "a-b", "size"]), inner, max_size=3)
    ),
    max_leaves=8,
)


@pytest.mark.slow
def test_a_call_never_raises(project):
    tool = project.build(SPEC).TOOLS["save"]
    names = st.sampled_from([*tool.parameters["properties"]]) | st.text()

    @settings(max_examples=300, derandomize=True, deadline=None, database=None)
    @given(
        st.dictionaries(names, JSON, max_size=3) | JSON | st.binary() | st.just(object()),
        st.booleans(),
    )
    def check(args, strict):
        result = tool.call_sync(args, strict=strict)
        assert "unexpectedly" not in result.text
        assert result.text.encode()

    check()
    for args in (
        "[" * 100_000,
        {"note": "x" * 3_000_000},
        {"note": "\ud800"},
        '{"count": ' + "9" * 5000 + "}",
    ):
        assert tool.call_sync(args).is_error
