import json

import pytest
import yaml

from support import Server, call
from toolc.openapi.prose import operation_prose

SPEC = "services:\n  api: {openapi: doc.yaml, operations: all, confirm: false}\n"
STRING, LIST = {"type": "string"}, {"type": "array", "items": {"type": "string"}}
OBJECT = {"type": "object", "properties": {"r": {"type": "integer"}, "g": {"type": "integer"}}}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def write(project, paths, version="3.1.0", spec=SPEC, **more):
    head = {"swagger": version} if version == "2.0" else {"openapi": version}
    project.write(
        "specs/doc.yaml", yaml.safe_dump({**head, "paths": paths, **more}, sort_keys=False)
    )
    project.write("specs/spec.yaml", spec)


def one(project, operation, path="/x", method="post", **more):
    """Build a document of one operation, whose tool is `op`."""
    write(project, {path: {method: {"operationId": "op", **operation}}}, **more)
    return project.build()


def body(schema, content_type="application/json", required=True, **media):
    return {
        "requestBody": {
            "required": required,
            "content": {content_type: {"schema": schema, **media}},
        }
    }


def warnings(project, rule):
    return [
        found["message"] for found in project.findings(severity="warning") if found["rule"] == rule
    ]


# The table of the OpenAPI specification, for a list and for an object.
STYLES = [
    ("path", "simple", False, "/a,b%2Cc", "/r,1,g,2"),
    ("path", "simple", True, "/a,b%2Cc", "/r=1,g=2"),
    ("path", "label", False, "/.a,b%2Cc", "/.r,1,g,2"),
    ("path", "label", True, "/.a.b%2Cc", "/.r=1.g=2"),
    ("path", "matrix", False, "/;c=a,b%2Cc", "/;c=r,1,g,2"),
    ("path", "matrix", True, "/;c=a;c=b%2Cc", "/;r=1;g=2"),
    ("query", "form", False, "/?c=a,b%2Cc", "/?c=r,1,g,2"),
    ("query", "form", True, "/?c=a&c=b%2Cc", "/?r=1&g=2"),
    ("query", "spaceDelimited", False, "/?c=a%20b%2Cc", "/?c=r%201%20g%202"),
    ("query", "pipeDelimited", False, "/?c=a%7Cb%2Cc", "/?c=r%7C1%7Cg%7C2"),
    ("query", "deepObject", True, "/?c%5B0%5D=a&c%5B1%5D=b%2Cc", "/?c%5Br%5D=1&c%5Bg%5D=2"),
    ("header", "simple", False, "a,b,c", "r,1,g,2"),
    ("header", "simple", True, "a,b,c", "r=1,g=2"),
    ("cookie", "form", False, "c=a,b%2Cc", "c=r,1,g,2"),
    ("cookie", "form", True, "c=a; c=b%2Cc", "r=1; g=2"),
]


@pytest.mark.parametrize(("place", "style", "explode", "as_list", "as_object"), STYLES)
def test_styles(project, server, place, style, explode, as_list, as_object):
    parameter = {
        "name": "c",
        "in": place,
        "style": style,
        "explode": explode,
        "schema": {"anyOf": [LIST, OBJECT]},
    }
    package = one(project, {"parameters": [parameter]}, "/{c}" if place == "path" else "/")
    for value in (["a", "b,c"], {"r": 1, "g": 2}):
        call(package, "op", {"c": value})
    header = {"header": "c", "cookie": "cookie"}.get(place)
    assert [seen.headers[header] if header else seen.target for seen in server.seen] == [
        as_list,
        as_object,
    ]


def test_content_reserved_and_whole_query_parameters(project, server):
    as_json = {"name": "f", "in": "query", "content": {"application/json": {"schema": OBJECT}}}
    reserved = {"name": "u", "in": "query", "allowReserved": True, "schema": STRING}
    whole = {
        "name": "q",
        "in": "querystring",
        "content": {"application/x-www-form-urlencoded": {"schema": OBJECT}},
    }
    paths = {
        "/a": {"query": {"parameters": [as_json, reserved]}},
        "/b": {"additionalOperations": {"COPY": {"parameters": [whole]}}},
    }
    write(project, paths, "3.2.0")
    package = project.build()
    call(package, "query_a", {"f": {"r": 1}, "u": "a/b&c#d"})
    call(package, "copy_b", {"q": {"r": 1, "g": 2}})
    assert [(seen.method, seen.target) for seen in server.seen] == [
        ("QUERY", "/a?f=%7B%22r%22%3A1%7D&u=a/b%26c%23d"),
        ("COPY", "/b?r=1&g=2"),
    ]
    assert (package.TOOLS["query_a"].writes, package.TOOLS["copy_b"].writes) == (False, True)


def test_a_nested_form_is_bracketed_and_an_unstyled_object_is_json(project, server):
    schema = {
        "properties": {
            "metadata": {"type": "object"},
            "items": {"type": "array", "items": OBJECT},
            "plain": OBJECT,
        }
    }
    deep = {"style": "deepObject", "explode": True}
    package = one(
        project,
        body(
            schema, "application/x-www-form-urlencoded", encoding={"metadata": deep, "items": deep}
        ),
    )
    call(package, "op", {"metadata": {"k": "v"}, "items": [{"r": 1}, {"g": 2}], "plain": {"r": 1}})
    assert server.seen[0].form == [
        ("metadata[k]", "v"),
        ("items[0][r]", "1"),
        ("items[1][g]", "2"),
        ("plain", '{"r":1}'),
    ]


def test_swagger_forms_files_and_collections(project, server):
    parameters = [
        {"name": "ids", "in": "query", "type": "array", "items": {"type": "integer"}},
        {
            "name": "tags",
            "in": "query",
            "type": "array",
            "items": STRING,
            "collectionFormat": "multi",
        },
        {"name": "photo", "in": "formData", "type": "file", "required": True},
    ]
    package = one(project, {"parameters": parameters}, version="2.0")
    call(package, "op", {"ids": [1, 2], "tags": ["a", "b"], "photo": "/etc/hostname"})
    assert server.seen[0].target == "/x?ids=1,2&tags=a&tags=b"
    assert (
        b'filename="photo"\r\nContent-Type: application/octet-stream\r\n\r\n/etc/hostname\r\n'
        in server.seen[0].body
    )


def test_xml_binary_and_vendor_bodies(project, server):
    tags = {**LIST, "xml": {"wrapped": True}, "items": {**STRING, "xml": {"name": "tag"}}}
    pet = {
        "xml": {"name": "pet"},
        "properties": {"id": {**STRING, "xml": {"attribute": True}}, "tags": tags},
    }
    paths = {
        "/xml": {"put": body(pet, "application/xml")},
        "/raw": {"put": body({**STRING, "format": "binary"}, "image/png")},
        "/patch": {"put": body(OBJECT, "application/merge-patch+json")},
    }
    write(project, paths)
    package = project.build()
    call(package, "put_xml", {"id": 'a"', "tags": ["<b>"]})
    call(package, "put_raw", {"body": "data:;base64,AAE="})
    call(package, "put_patch", {"r": 1})
    assert [(seen.headers["content-type"], seen.body) for seen in server.seen] == [
        ("application/xml", b'<pet id="a&quot;"><tags><tag>&lt;b&gt;</tag></tags></pet>'),
        ("image/png", b"\0\1"),
        ("application/merge-patch+json", b'{"r":1}'),
    ]


def test_an_optional_body_is_sent_whole_or_not_at_all(project, server):
    package = one(project, body({**OBJECT, "required": ["r"]}, required=False))
    assert "r: is required once g is given" in call(package, "op", {"g": 1}).text
    call(package, "op", {})
    call(package, "op", {"r": 0})
    assert [seen.body for seen in server.seen] == [b"", b'{"r":0}']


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
            finding["rule"] == "sloppy-document" and finding["file"] == "specs/doc.yaml"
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


def test_names_are_stable_and_kept_apart(project):
    long = "x" * 70
    times = [{"name": name, "in": "query", "schema": STRING} for name in ("time<", "time>", "time")]
    paths = {
        "/a/{b}": {"get": {"parameters": times}},
        "/c": {"get": {"operationId": f"{long}1"}, "put": {"operationId": "2faListIDs"}},
    }
    write(project, paths)
    before = project.build().TOOLS
    assert list(before["get_a_by_b"].parameters["properties"]) == [
        "b",
        "time_lt",
        "time_gt",
        "time",
    ]
    assert "op_2fa_list_ids" in before
    write(project, {"/0": {"get": {"operationId": f"{long}0"}}, **paths})
    after = project.build().TOOLS
    assert set(before) < set(after)
    assert max(map(len, after)) == 64


def test_servers(project, server, monkeypatch):
    monkeypatch.delenv("API_BASE_URL")
    port = {
        "url": "http://127.0.0.1:{port}/{version}",
        "variables": {"port": {"default": "1"}, "version": {"default": "v1"}},
    }
    with Server() as uploads:
        paths = {"/a": {"get": {}}, "/b": {"get": {"servers": [{"url": uploads.url}]}}}
        write(
            project,
            paths,
            spec=SPEC.replace(
                "confirm", f"server_variables: {{port: {server.server_port}}}, confirm"
            ),
            servers=[port],
        )
        package = project.build()
        call(package, "get_a"), call(package, "get_b")
        assert ([seen.path for seen in server.seen], [seen.path for seen in uploads.seen]) == (
            ["/v1/a"],
            ["/b"],
        )
    write(project, paths, servers=[{"url": "/v1"}])
    assert "set API_BASE_URL" in call(project.build(), "get_a").text


def test_credentials_are_no_arguments_and_can_be_moved(project, server, monkeypatch):
    more = {
        "security": [{"key": []}],
        "components": {"securitySchemes": {"key": {"type": "apiKey", "in": "query", "name": "k"}}},
    }
    operation = {"parameters": [{"name": "k", "in": "query", "required": True, "schema": STRING}]}
    package = one(project, operation, **more)
    assert package.TOOLS["op"].parameters["properties"] == {}
    assert "API_KEY" in call(package, "op").text
    monkeypatch.setenv("MINE", "mine-1234")
    call(
        one(
            project,
            operation,
            spec=SPEC.replace("confirm", "auth: {schemes: {key: {env: MINE}}}, confirm"),
            **more,
        ),
        "op",
    )
    assert server.seen[0].query == [("k", "mine-1234")]


def test_a_bare_document_drafts_every_write_under_its_own_name(project, server, monkeypatch):
    project.write(
        "openapi.yaml",
        "openapi: 3.0.0\ninfo: {title: Lamp API}\npaths: {/x: {delete: {summary: <p>Drop <b>it</b>.</p>}}}",
    )
    monkeypatch.setenv("LAMP_BASE_URL", server.url)
    package = project.build(None, "openapi.yaml")
    assert package.TOOLS["delete_x"].description == "Drop it."
    assert call(package, "delete_x").draft_id
    assert server.seen == []


SHOP = {
    "/orders": {
        "get": {
            "operationId": "listOrders",
            "tags": ["orders"],
            "parameters": [
                {"name": "shop", "in": "query", "required": True, "schema": STRING},
                {"name": "state", "in": "query", "schema": {"enum": ["open", "sent", "lost"]}},
                {"name": "size", "in": "query", "schema": {"type": "integer", "maximum": 100}},
            ],
            "responses": {
                "200": {
                    "content": {"application/json": {"schema": {"type": "array", "items": OBJECT}}}
                }
            },
        },
        "post": {"operationId": "addOrder", "tags": ["orders"]},
    },
    "/admin/users": {"get": {"operationId": "listUsers", "tags": ["admin"]}},
}


@pytest.mark.parametrize(
    ("operations", "names"),
    [
        ("{tags: [orders], methods: [get]}", ["list_orders"]),
        ("{exclude: {paths: [/admin/*]}, prefix: shop}", ["shop_list_orders", "shop_add_order"]),
        ("{tags: [admin], include: [POST /orders]}", ["add_order", "list_users"]),
        ("[list*]", ["list_orders", "list_users"]),
    ],
)
def test_selection(project, operations, names):
    write(project, SHOP, spec=SPEC.replace("all", operations))
    assert list(project.build().TOOLS) == names


def curated(request, more=""):
    return f"services: {{api: {{openapi: doc.yaml}}}}\ntools:\n  t: {{description: List them., request: {{service: api, {request}}}, {more}}}\n"


def test_args_reword_and_narrow(project, server):
    args = "args: {state: {enum: [open, sent], default: open, description: Which.}, town: {type: string}}"
    write(
        project,
        SHOP,
        spec=curated("operation: GET /orders, with: {shop: 'in {town}'}, expose: [state]", args),
    )
    package = project.build()
    assert call(package, "t", {"town": "Ely", "state": "lost"}).is_error
    call(package, "t", {"town": "Ely"})
    assert [seen.query for seen in server.seen] == [[("shop", "in Ely"), ("state", "open")]]


@pytest.mark.parametrize(
    ("request_keys", "more", "words"),
    [
        ("operation: listOrder", "", "Did you mean `listOrders`?"),
        (
            "operation: listOrders, with: {shop: a, stat: open}",
            "",
            "has no input `stat`. Did you mean `state`?",
        ),
        ("operation: listOrders, expose: [state]", "", "requires `shop`"),
        ("operation: listOrders, with: {state: gone}", "", 'must be one of "open"'),
        ("operation: listOrders", "args: {state: {enum: [gone]}}", 'must be one of "open"'),
        ("operation: listOrders", "args: {size: {maximum: 500}}", "own `maximum` is 100"),
        ("operation: listOrders", "args: {sise: {description: Many.}}", "exposes no input `sise`"),
        ("operation: listOrders", "fields: [r, b]", "no field `b`"),
        ("operation: listOrders", "result: '{response.r}'", "is a list, so it has no field `r`"),
    ],
)
def test_what_no_longer_fits_the_document_is_named(project, request_keys, more, words):
    write(project, SHOP, spec=curated(request_keys, more))
    [error] = project.findings()
    assert (error["file"], words in error["message"]) == ("specs/spec.yaml", True), error


def test_findings_in_bulk_are_summarised(project):
    write(project, {f"/{n}": {"get": {"summary": f"Get thing number {n}."}} for n in range(50)})
    [message] = warnings(project, "when-to-use")
    assert message.startswith("50 findings in 50 operations")


@pytest.mark.parametrize(
    ("summary", "description", "shown"),
    [
        (
            "List lamps",
            "Lists the **lamps** in a [room](https://a/b_(c)).",
            "Lists the lamps in a room.",
        ),
        (
            "Dim a lamp",
            "<p>Takes a <code>List&lt;int&gt;</code>.</p><p>For more information, see our guide.</p>",
            "Dim a lamp. Takes a List<int>.",
        ),
        (
            "",
            "Creates a token that requires OAuth. Access tokens need the `lamp` scope. It lasts a day.",
            "Creates a token that requires OAuth. It lasts a day.",
        ),
        (
            "",
            "Gets it. " + "A long sentence follows it. " * 50,
            "Gets it." + " A long sentence follows it." * 21,
        ),
    ],
)
def test_descriptions_lose_markup_and_boilerplate(summary, description, shown):
    assert operation_prose(summary, description) == shown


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


@pytest.mark.parametrize(
    ("content", "value", "content_type", "sent"),
    [
        ({"audio/*": {}}, "data:;base64,AAE=", "application/octet-stream", b"\0\1"),
        ({"application/json-patch+json": {"schema": LIST}, "application/json": {"schema": LIST}}, ["a"], "application/json", b'["a"]'),
        ({"application/x-ndjson": {"schema": LIST}}, ["a", "b"], "application/x-ndjson", b'"a"\n"b"\n'),
        ({"text/plain": {"schema": {"type": "integer"}}}, 3, "text/plain", b"3"),
        ({"application/json": "nonsense"}, 1, "application/json", b"1"),
        ({"application/json": {"schema": {"type": "object", "patternProperties": {"^a": STRING}, "additionalProperties": False}}}, {"a": "b"}, "application/json", b'{"a":"b"}'),
    ],
)  # fmt: skip
def test_whole_bodies(project, server, content, value, content_type, sent):
    call(one(project, {"requestBody": {"content": content}}), "op", {"body": value})
    assert (server.seen[0].headers["content-type"], server.seen[0].body) == (content_type, sent)


def test_a_query_written_in_the_path(project, server):
    term = {"name": "term", "in": "query", "schema": STRING}
    call(
        one(project, {"parameters": [term]}, "/x?k=1&k=2&q=id:{id}&term={term}#Tag"),
        "op",
        {"id": "7", "term": "a"},
    )
    assert server.seen[0].query == [("k", "1"), ("k", "2"), ("q", "id:7"), ("term", "a")]


def test_a_fixed_placeholder_must_have_the_type_of_its_property(project):
    paths = {"/x": {"post": body(OBJECT)}}
    write(
        project,
        paths,
        spec=curated("operation: POST /x, with: {r: '{a}'}", "args: {a: {type: string}}"),
    )
    assert [error["message"] for error in project.findings()] == [
        "The operation takes a number for `r`, not text."
    ]
