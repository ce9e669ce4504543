"""References and schemas: what is shown and what is enforced."""

import json

import pytest

from documents import OBJECT, STRING, body, one, ref, warnings, write
from support import call


def test_a_choice_of_required_properties_keeps_them_arguments(project):
    package = one(project, body({**OBJECT, "anyOf": [{"required": ["r"]}, {"required": ["g"]}]}))
    assert [call(package, "op", args).is_error for args in ({}, {"g": 1})] == [True, False]


@pytest.mark.parametrize("listed", [True, False], ids=["oneOf", "inheritance"])
def test_a_discriminator_chooses_the_schema(project, server, listed):
    pet = {
        "properties": {"kind": STRING},
        "required": ["kind"],
        "discriminator": {"propertyName": "kind", "mapping": {"cat": "Cat"}},
    }
    schemas = {
        "Pet": pet | ({"oneOf": [ref("Cat"), ref("Dog")]} if listed else {}),
        "Cat": {
            "allOf": [
                ref("Pet"),
                {"properties": {"lives": {"type": "integer"}, "friend": ref("Pet")}},
            ]
        },
        "Dog": {"allOf": [ref("Pet"), {"required": ["bark"], "properties": {"bark": STRING}}]},
    }
    package = one(project, body(ref("Pet")), components={"schemas": schemas})
    good = {"kind": "cat", "lives": 9, "friend": {"kind": "Dog", "bark": "woof"}}
    assert not call(package, "op", {"body": good}).is_error
    for bad in (
        {"kind": "cat", "lives": "many"},
        {"kind": "Dog"},
        {"kind": "fish"},
        {"kind": "cat", "friend": {"kind": "Dog"}},
    ):
        assert call(package, "op", {"body": bad}).is_error
    assert [seen.json for seen in server.seen] == [good]


def test_both_spellings_of_bounds_and_null(project):
    properties = {
        "old": {"type": "number", "minimum": 0, "exclusiveMinimum": True, "nullable": True},
        "new": {"type": ["number", "null"], "exclusiveMinimum": 0},
        "wrapped": {"allOf": [ref("Kind")], "nullable": True},
        "small": {"type": "integer", "format": "int32"},
    }
    package = one(
        project, body({"properties": properties}), components={"schemas": {"Kind": {"enum": ["a"]}}}
    )
    shown = package.TOOLS["op"].parameters["properties"]
    assert shown["old"] == shown["new"] == {"type": ["number", "null"], "exclusiveMinimum": 0}
    assert shown["wrapped"] == {"type": ["string", "null"], "enum": ["a", None]}
    assert call(package, "op", {"small": 2**31}).is_error


def test_sloppy_schemas_work_with_a_warning_each(project, server):
    properties = {
        "a": {"type": "integer", "default": "many"},
        "b": {**STRING, "required": True, "pattern": "(["},
        "c": {
            "type": "string",
            "enum": [1, True],
            "customTypePath": "os.system",
            "x-python-type": "os.system",
        },
    }
    package = one(project, body({"properties": properties}), "/x/{id}")
    found = json.loads(project.toolc("lint", "--all", "--format", "json").stdout)
    assert (
        sum(
            finding["rule"] == "sloppy-document" and "specs/doc.yaml:" in finding["help"]
            for finding in found
        )
        == 4
    )
    assert package.TOOLS["op"].parameters["required"] == ["id", "b"]
    call(package, "op", {"id": "7", "b": "x", "c": "true"})
    assert (server.seen[0].path, server.seen[0].json) == ("/x/7", {"b": "x", "c": "true"})
    assert "os." not in (project.folder / "generated/tools/op.py").read_text()


def test_an_operation_that_cannot_be_compiled_is_skipped_alone(project, server):
    paths = {
        "/ok": {"get": {}},
        "/missing": {"post": body(ref("Nope"))},
        "/remote": {"post": body({"$ref": f"{server.url}/schema.json"})},
        "/loop": {"get": {"parameters": [{"$ref": "#/x-loop"}]}},
    }
    write(project, paths, **{"x-loop": {"$ref": "#/x-loop"}})
    assert list(project.build().TOOLS) == ["get_ok"]
    assert [message.split("`")[1] for message in warnings(project, "skipped-operation")] == [
        "POST /missing",
        "POST /remote",
        "GET /loop",
    ]
    assert server.seen == []


def test_references_cross_files_that_are_not_taken_for_specs(project, server):
    project.write(
        "specs/parts/a b.yaml", "a/b~c: {type: object, properties: {n: {$ref: '../number.yaml'}}}"
    )
    project.write("specs/number.yaml", "{type: integer, maximum: 5}")
    package = one(project, body({"$ref": "parts/a%20b.yaml#/a~1b~0c"}))
    assert [call(package, "op", {"n": n}).is_error for n in (5, 6)] == [False, True]


def test_references_that_multiply_stay_small(project):
    schemas = {
        f"S{n}": {"properties": {key: ref(f"S{n + 1}") for key in "abcdefgh"}} for n in range(40)
    }
    schemas |= {"S40": STRING, "Loop": {"anyOf": [ref("Loop"), STRING]}, "Alias": ref("Alias")}
    arguments = {"deep": ref("S0"), "loop": ref("Loop"), "alias": ref("Alias")}
    package = one(project, body({"properties": arguments}), components={"schemas": schemas})
    assert len(json.dumps(package.TOOLS["op"].parameters)) < 10_000
    assert len(warnings(project, "schema-cut")) == 1
    assert not call(package, "op", {"deep": {"a": {"b": {"c": {"d": {}}}}}, "loop": "x"}).is_error


def test_recursion_through_all_of_keeps_every_field_in_any_order(project):
    schemas = {
        "Base": {
            "properties": {
                "n": {"type": "integer"},
                "kid": {"type": "object", "allOf": [ref("Kid")]},
            }
        },
        "Kid": {
            "allOf": [
                ref("Base"),
                {"properties": {"k": {"items": {"allOf": [ref("Kid"), {"description": "More."}]}}}},
            ]
        },
    }
    write(
        project,
        {"/base": {"post": body(ref("Base"))}, "/kid": {"post": body(ref("Kid"))}},
        components={"schemas": schemas},
    )
    package = project.build()
    assert list(package.TOOLS["post_kid"].parameters["properties"]) == ["n", "kid", "k"]
    assert [call(package, "post_base", {"kid": {"k": [{"n": n}]}}).is_error for n in (1, "x")] == [
        False,
        True,
    ]


TAGGED = {"oneOf": [ref("Alias"), ref("Two")], "discriminator": {"propertyName": "v"}}
COMPONENTS = {
    "Real": {"properties": {"v": STRING}},
    "Alias": ref("Real"),
    "Two": {"properties": {"v": {"type": "integer", "enum": [2]}}},
    "Meta": {"readOnly": True, "properties": {"id": STRING}},
}


def only(schema):
    return {"properties": {"a": schema}}


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        (only({"oneOf": [{"type": "integer", "enum": [0, 1]}, {"type": "boolean"}]}), {"a": True}, {"a": 2}),
        (only(TAGGED), {"a": {"v": "Alias"}}, {"a": {"v": "Real"}}),
        (only(TAGGED), {"a": {"v": 2}}, {"a": {"v": 3}}),
        (only({"nullable": True}), {"a": None}, {"b": 1}),
        (only({"allOf": [ref("Meta"), OBJECT]}), {"a": {"r": 1}}, {"a": {"r": "x"}}),
        ({**OBJECT, "minProperties": 1}, {"g": 1}, {}),
        ({**OBJECT, "dependentRequired": {"r": ["g"]}}, {"g": 1}, {"r": 1}),
        ({**OBJECT, "not": {"required": ["r", "g"]}}, {"g": 1}, {"r": 1, "g": 1}),
        ({"allOf": [OBJECT, *({"if": {"required": [a]}, "then": {"properties": {a: {"minimum": 1}}}} for a in "rg")]}, {"r": 1}, {"r": 0}),
    ],
)  # fmt: skip
def test_what_a_schema_allows_is_sent_unchanged_and_nothing_else(
    project, server, schema, good, bad
):
    package = one(project, body(schema), components={"schemas": COMPONENTS})
    assert [call(package, "op", args).is_error for args in (good, bad)] == [False, True]
    assert [seen.body.decode() for seen in server.seen] == [json.dumps(good, separators=(",", ":"))]
