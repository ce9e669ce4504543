"""What a derived tool puts on the wire."""

import pytest

from documents import LIST, OBJECT, SPEC, STRING, body, one, write
from support import Server, call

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
