"""What the documents of Kubernetes, Docker and their like mean, beyond what they say."""

import pytest

from documents import body, one, write
from support import call

JSON_PATCH, MERGE_PATCH = "application/json-patch+json", "application/merge-patch+json"
REMOVAL = [{"op": "remove", "path": "/a"}]


def patching(schema, *types):
    return {"requestBody": {"required": True, "content": {t: {"schema": schema} for t in types}}}


@pytest.mark.parametrize(
    ("kind", "offered", "value", "sent"),
    [
        (
            "object",
            [JSON_PATCH, "application/apply-patch+yaml", MERGE_PATCH],
            {"a": 1},
            MERGE_PATCH,
        ),
        ("array", [MERGE_PATCH, JSON_PATCH], REMOVAL, JSON_PATCH),
        ("object", [JSON_PATCH], REMOVAL, JSON_PATCH),
    ],
)
def test_a_patch_is_sent_as_the_kind_that_it_is(project, server, kind, offered, value, sent):
    call(one(project, patching({"type": kind}, *offered), method="patch"), "op", {"body": value})
    assert (server.seen[0].headers["content-type"], server.seen[0].json) == (sent, value)


@pytest.mark.parametrize(
    "port",
    [
        {"type": "string", "format": "int-or-string"},
        {"x-kubernetes-int-or-string": True, "anyOf": [{"type": "integer"}, {"type": "string"}]},
    ],
)
def test_an_int_or_string_is_sent_as_whichever_it_is(project, server, port):
    package = one(project, body({"properties": {"port": port}}))
    for value in (8080, "web", 1.5):
        call(package, "op", {"port": value})
    assert [seen.json["port"] for seen in server.seen] == [8080, "web"]


def test_a_write_s_documented_304_is_no_failure(project, server):
    responses = {"204": {"description": "Started."}, "304": {"description": "Running already."}}
    paths = {
        "/start": {"post": {"operationId": "start", "responses": responses}},
        "/stop": {"post": {"operationId": "stop"}},
    }
    spec = """
    services: {api: {openapi: doc.yaml, operations: all}}
    tools:
      ensure: {request: {service: api, operation: start}, result: Running.}
    """
    write(project, paths, spec=spec)
    package = project.build()
    server.script({"status": 304})
    for name, text in {"start": "HTTP 304 Not Modified.", "ensure": "Running."}.items():
        result = package.drafts.approve_sync(call(package, name).draft_id)
        assert (result.text, result.is_error) == (text, False)
    assert package.drafts.approve_sync(call(package, "stop").draft_id).is_error
