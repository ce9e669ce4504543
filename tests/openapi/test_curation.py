"""Selecting, fixing and rewording operations."""

import pytest

from documents import OBJECT, SPEC, STRING, body, warnings, write
from support import call
from toolc.openapi.prose import operation_prose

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


SHARED_INPUTS = """
openapi: 3.1.0
info: {title: T, version: "1"}
paths:
  /{org}/notes:
    post:
      operationId: add_note
      summary: Add a note.
      parameters: [{name: org, in: path, required: true, schema: {type: string}}]
      requestBody:
        required: true
        content:
          application/json: {schema: &note {type: object, properties: {text: {type: string}}}}
          application/x-www-form-urlencoded: {schema: *note}
"""


def test_a_service_fixes_an_input_and_a_request_chooses_its_body_type(project, server):
    project.write("specs/api.yaml", SHARED_INPUTS)
    spec = """
        context: {org: {type: string, default: acme}}
        services: {api: {openapi: api.yaml, operations: all, confirm: false, with: {org: "{context.org}"}}}
        tools:
          as_form: {request: {service: api, operation: add_note, body_type: application/x-www-form-urlencoded}}
    """
    package = project.build(spec)
    for name in ("add_note", "as_form"):
        assert list(package.TOOLS[name].parameters["properties"]) == ["text"]
        package.TOOLS[name].call_sync({"text": "hi"})
    sent = [(seen.path, seen.body) for seen in server.seen]
    assert sent == [("/acme/notes", b'{"text":"hi"}'), ("/acme/notes", b"text=hi")]
    [error] = project.findings(spec.replace("with: {org", "with: {ogr"))
    assert "has an input `ogr`" in error["message"]
    [error] = project.findings(spec.replace("x-www-form-urlencoded", "xml"))
    assert "application/json" in error["help"]
