"""A keyword that limits a value is enforced, or named in a warning."""

import pytest

from documents import STRING, body, one, ref, warnings, write
from support import call

CARD = {"properties": {"card": STRING, "cvv": STRING}}
NEEDS_CVV = {"required": ["cvv"]}
HALF, WHOLE = {"card": "1"}, {"card": "1", "cvv": "2"}
EITHER = [{"properties": {key: {"type": "integer"}}} for key in "ab"]
OBJECT_RULES = [
    ({"dependentSchemas": {"card": NEEDS_CVV}}, WHOLE, HALF),
    ({"dependencies": {"card": ["cvv"]}}, WHOLE, HALF),
    ({"dependencies": {"card": NEEDS_CVV}}, WHOLE, HALF),
    ({"properties": {"card": STRING, "cvv": False}}, HALF, WHOLE),
    ({"properties": {"card": STRING, "cvv": {"not": {}}}}, HALF, WHOLE),
    ({"not": NEEDS_CVV}, HALF, WHOLE),
    ({"if": NEEDS_CVV, "then": False}, HALF, WHOLE),
    ({"if": True, "then": NEEDS_CVV}, WHOLE, HALF),
    ({"anyOf": [{"required": ["card"], "not": NEEDS_CVV}, {"required": ["x"]}]}, HALF, WHOLE),
    ({"patternProperties": {"^c": {"maxLength": 1}}}, HALF, {"card": "12"}),
    ({"unevaluatedProperties": {"type": "integer"}}, HALF, {"other": "x"}),
    ({"allOf": [{"dependentRequired": {"card": [key]}} for key in ("cvv", "card")]}, WHOLE, HALF),
]


def verdicts(package, tool, *calls):
    return [not call(package, tool, args).is_error for args in calls]


@pytest.mark.parametrize(("rule", "good", "bad"), OBJECT_RULES)
def test_a_rule_holds_inside_a_body_and_at_its_top(project, rule, good, bad):
    schema = CARD | rule
    query = {"parameters": [{"name": "card", "in": "query", "schema": STRING}]}
    operations = {
        "inside": body({"properties": {"v": schema}}),
        "top": body(schema),
        "optional": body(schema, required=False),
        "renamed": body(schema) | query,
    }
    write(project, {f"/{n}": {"post": {"operationId": n, **o}} for n, o in operations.items()})
    package = project.build()
    assert verdicts(package, "inside", {"v": good}, {"v": bad}) == [True, False]
    assert verdicts(package, "top", good, bad) == [True, False]
    assert verdicts(package, "optional", {}, good, bad) == [True, True, False]
    renamed = [{k.replace("card", "body_card"): v for k, v in a.items()} for a in (good, bad)]
    assert verdicts(package, "renamed", *renamed) == [True, False]
    assert warnings(project, "sloppy-document") == []


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"items": [STRING], "additionalItems": False}, ["a"], ["a", "b"]),
        ({"prefixItems": [STRING], "unevaluatedItems": False}, ["a"], ["a", "b"]),
        ({"anyOf": EITHER, "unevaluatedProperties": False}, {"a": 1, "b": 1}, {"a": 1, "c": 1}),
        (
            {"allOf": [{"anyOf": EITHER, "unevaluatedProperties": False}, {"required": ["a"]}]},
            {"a": 1, "b": 1},
            {"a": 1, "c": 1},
        ),
        (
            CARD | {"if": NEEDS_CVV, "then": EITHER[0], "unevaluatedProperties": False},
            WHOLE | {"a": 1},
            HALF | {"a": 1},
        ),
        (
            {"allOf": [CARD], "unevaluatedProperties": {"type": "integer"}},
            HALF | {"a": 1},
            {"a": "x"},
        ),
        (
            {"type": "array", "contains": STRING, "unevaluatedItems": {"const": 1}},
            ["a", 1],
            ["a", 2],
        ),
        ({"type": "object", "propertyNames": False}, {}, {"a": 1}),
        ({"type": "integer", "allOf": [{"multipleOf": 2}, {"multipleOf": 3}]}, 6, 3),
        ({"allOf": [{"contains": {"const": n}} for n in (1, 2)]}, [1, 2], [2]),
        ({"allOf": [{"additionalProperties": r} for r in (STRING, True)]}, {"a": ""}, {"a": []}),
    ],
)
def test_a_rule_on_a_value_holds(project, schema, good, bad):
    package = one(project, body({"properties": {"v": schema}}))
    assert verdicts(package, "op", {"v": good}, {"v": bad}) == [True, False]


@pytest.mark.parametrize(
    ("keyword", "rule"),
    [
        ("unevaluatedProperties", {"anyOf": [NEEDS_CVV], "unevaluatedProperties": False}),
        ("$dynamicRef", {"$dynamicRef": "#node"}),
        ("dependentSchemas", {"dependentSchemas": {"cvv": ref("Other")}}),
        ("not", {"not": {"unheardOf": 1}}),
        ("not", {"not": {"properties": {"card": {"pattern": "("}}}}),
        ("maxProperties", {"maxProperties": 1}),
        ("propertyNames", {"propertyNames": {"maxLength": 3}}),
    ],
)
def test_a_rule_that_is_not_enforced_is_named(project, keyword, rule):
    package = one(project, body(CARD | rule), components={"schemas": {"Other": NEEDS_CVV}})
    assert verdicts(package, "op", WHOLE) == [True]
    assert any(f"`{keyword}`" in message for message in warnings(project, "sloppy-document"))


CURATED = """
services:
  api: {openapi: doc.yaml, confirm: false}
tools:
  op:
    description: Send it.
"""


def test_args_add_to_an_operations_rule(project):
    schema = {"properties": {"n": {"type": "integer", "multipleOf": 2}}}
    spec = CURATED + "    args: {n: {multipleOf: 3}}\n    request: {service: api, operation: op}\n"
    package = one(project, body(schema), spec=spec)
    assert verdicts(package, "op", {"n": 6}, {"n": 3}, {"n": 2}) == [True, False, False]


def test_a_rule_on_a_fixed_key_is_named(project):
    spec = CURATED + "    request: {service: api, operation: op, with: {card: '1'}}\n"
    one(project, body(CARD | {"dependentRequired": {"card": ["cvv"]}}), spec=spec)
    assert "`dependentRequired`" in warnings(project, "sloppy-document")[0]


def test_two_operations_keep_their_rules_or_name_them(project):
    steps = "    steps: [{request: {service: api, operation: a}}, {request: {service: api, operation: b}}]\n"
    longer = {"properties": {"card": {"maxLength": 3}, "cvv": STRING}}
    bodies = {"a": CARD | {"not": NEEDS_CVV}, "b": longer | {"not": {"required": ["card"]}}}
    paths = {f"/{n}": {"post": {"operationId": n, **body(s)}} for n, s in bodies.items()}
    write(project, paths, spec=CURATED + steps + "    result: ok\n")
    assert verdicts(project.build(), "op", {}, HALF, {"cvv": "1"}) == [True, False, False]
    assert "`maxLength`" in warnings(project, "schema-cut")[0]
