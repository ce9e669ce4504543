import copy
import json
from pathlib import Path

import pytest

TEXT = {"type": "string"}
ORDER = {
    "type": "object",
    "required": ["total"],
    "properties": {
        "total": {"type": "number"},
        "note": TEXT,
        "state": {"type": "string", "enum": ["open", "paid"]},
        "buyer": {"type": "object", "properties": {"name": TEXT, "city": TEXT}},
        "seller": {"type": "object", "properties": {"name": TEXT}},
    },
}
CARD = {"type": "object", "properties": {"last": TEXT, "kind": {"enum": ["visa", "amex"]}}}
REFUND = {
    "type": "object",
    "properties": {"reason": {"enum": ["late", "lost"]}, "memo": TEXT, "card": CARD},
}


def operation(name, **more):
    reply = {"description": "OK", "content": {"application/json": {"schema": ORDER}}}
    return {"operationId": name, "responses": {"200": reply}, **more}


DOCUMENT = {
    "openapi": "3.1.0",
    "info": {"title": "Shop", "version": "1"},
    "servers": [{"url": "https://shop.example.com"}],
    "paths": {
        "/order": {
            "get": operation(
                "getOrder",
                parameters=[
                    {"name": "id", "in": "query", "schema": TEXT},
                    {"name": "debug", "in": "query", "schema": TEXT},
                ],
            ),
            "post": operation(
                "refund", requestBody={"content": {"application/json": {"schema": REFUND}}}
            ),
            "delete": operation("unused"),
        }
    },
}
SPEC = """
services: {shop: {openapi: shop.json, openapi_url: "URL/shop.json"}}
tools:
  get_order:
    description: Get an order.
    request: {service: shop, operation: getOrder, expose: [id]}
    result: "{response.buyer.name} owes {response.total} {response.state == 'open'}"
  refund:
    description: Refund an order.
    args: {why: {enum: [late, lost]}, last: {type: string, maxLength: 4}}
    request:
      service: shop
      operation: refund
      expose: []
      with: {reason: "{why}", card: {last: "{last}", kind: visa}}
"""
REPLY = "get responses 200 content application/json schema"
BODY = "post requestBody content application/json schema"


def update(project, server, place, value):
    project.write("specs/shop.json", json.dumps(DOCUMENT))
    project.write("specs/spec.yaml", SPEC.replace("URL", server.url))
    document = json.loads(json.dumps(DOCUMENT))
    owner, (*keys, last) = document["paths"]["/order"], place.split()
    for key in keys:
        owner = owner[int(key) if isinstance(owner, list) else key]
    if value is None:
        del owner[int(last) if isinstance(owner, list) else last]
    else:
        owner[last] = copy.deepcopy(value)
    server.script({"json": document})
    done = project.toolc("import", "--update")
    assert json.loads(Path("specs/shop.json").read_text()) == document
    return done


@pytest.mark.parametrize(
    ("place", "value", "said"),
    [
        ("get", None, "no operation `getOrder`"),
        ("get deprecated", True, "now deprecated"),
        ("get parameters 0", None, "no input `id`"),
        ("get parameters 0 in", "header", "id is sent differently"),
        ("get parameters 0 schema", {"type": "integer"}, "get_order: id"),
        ("get parameters 1 required", True, "requires `debug`"),
        ("get servers", [{"url": "https://new.example.com"}], "another server"),
        (f"{REPLY} properties buyer properties name", None, "buyer.name is no longer"),
        (f"{REPLY} properties total", TEXT, "response.total has another type"),
        (f"{REPLY} required", [], "may now be missing"),
        (f"{BODY} properties reason enum", ["late"], "does not take `lost`"),
        (f"{REPLY} properties total nullable", True, "may now be missing or null"),
        (f"{REPLY} properties state enum", ["due", "paid"], "no longer has these values"),
        (f"{BODY} properties card properties kind enum", ["amex"], "card.kind no longer takes"),
        (f"{BODY} properties card properties last maxLength", 3, "refund: card.last"),
        (f"{BODY} properties card required", ["year"], "card.year is now required"),
    ],
)
def test_a_change_that_touches_a_spec_is_reported(project, server, place, value, said):
    done = update(project, server, place, value)
    assert done.exit_code == 1 and said in done.output, done.output


@pytest.mark.parametrize(
    ("place", "value"),
    [
        ("delete", None),
        ("get summary", "Other words."),
        ("get parameters 1", None),
        ("get parameters 0 description", "Other words."),
        (f"{REPLY} properties note", None),
        (f"{REPLY} properties seller properties name", {"type": "integer"}),
        (f"{REPLY} properties buyer properties city", None),
        (f"{BODY} properties memo", None),
        (f"{BODY} properties reason enum", ["late", "lost", "broken"]),
        (f"{REPLY} properties state enum", ["open", "settled"]),
        (f"{BODY} properties card properties last maxLength", 19),
    ],
)
def test_any_other_change_is_not(project, server, place, value):
    done = update(project, server, place, value)
    assert done.exit_code == 0 and "No change touches" in done.output, done.output


def test_a_failed_download_changes_nothing(project, server):
    update(project, server, "delete", None)
    before = Path("specs/shop.json").read_bytes()
    server.script({"json": {"error": "gone"}})
    assert "not an OpenAPI" in project.toolc("import", "--update").output
    assert Path("specs/shop.json").read_bytes() == before
