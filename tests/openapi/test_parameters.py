"""Parameters in the less usual forms that documents give them."""

import pytest

from documents import SPEC, STRING, one, write
from support import call


def taking(**parameter):
    return {"parameters": [{"name": "p", **parameter}]}


@pytest.mark.parametrize("placeholder", ["{+p}", "{p+}", "{p=shelves/*}", "{*p}"])
def test_a_path_value_may_span_segments_but_not_climb(project, server, placeholder):
    package = one(project, taking(**{"in": "path"}, schema=STRING), f"/v1/{placeholder}:undo")
    assert call(package, "op", {"p": "a/../b"}).is_error
    call(package, "op", {"p": "shelves/a b?"})
    assert [seen.target for seen in server.seen] == ["/v1/shelves/a%20b%3F:undo"]


@pytest.mark.parametrize(("explode", "query"), [(True, "b=x"), (False, "p=b,x")])
def test_a_null_member_is_left_out(project, server, explode, query):
    schema = {"type": "object", "additionalProperties": {"type": ["string", "null"]}}
    package = one(project, taking(**{"in": "query"}, explode=explode, schema=schema))
    call(package, "op", {"p": {"a": None, "b": "x"}})
    assert server.seen[0].target == f"/x?{query}"


def test_each_level_of_a_list_has_its_own_delimiter(project, server):
    inner = {"type": "array", "collectionFormat": "pipes", "items": {"type": "integer"}}
    parameter = taking(**{"in": "query"}, type="array", collectionFormat="multi", items=inner)
    call(one(project, parameter, version="2.0"), "op", {"p": [[1, 2], [3]]})
    assert server.seen[0].query == [("p", "1|2"), ("p", "3")]


def test_the_cookie_style_escapes_only_what_would_end_the_value(project, server):
    package = one(project, taking(**{"in": "cookie"}, style="cookie", schema=STRING))
    call(package, "op", {"p": "5%,a%2Fb;c"})
    assert server.seen[0].headers["cookie"] == "p=5%,a%2Fb%3Bc"


def test_text_that_looks_like_another_type_keeps_its_spelling(project):
    project.write(
        "specs/doc.yaml",
        """
        openapi: 3.0.3
        paths:
          /x:
            get:
              operationId: op
              parameters: [{name: p, in: query, schema: {type: string, enum: [2E5, 0x1F, True, +1]}}]
        """,
    )
    schema = project.build(SPEC).TOOLS["op"].parameters["properties"]["p"]
    assert schema["enum"] == ["2E5", "0x1F", "True", "+1"]


def test_a_documented_type_is_preferred_and_not_demanded(project, server):
    call(one(project, {"responses": {"200": {"content": {"text/csv": {}}}}}), "op")
    assert server.seen[0].headers["accept"] == "text/csv, */*;q=0.8"


def test_each_reference_to_a_parameter_keeps_its_own_description(project):
    shared = {"name": "id", "in": "query", "description": "An id.", "schema": {"type": "string"}}
    reference, texts = {"$ref": "#/components/parameters/Id"}, ["A user.", "An order.", None]
    paths = {
        f"/{n}": {"get": {"operationId": f"op{n}", "parameters": [reference | ({"description": text} if text else {})]}}
        for n, text in enumerate(texts)
    }  # fmt: skip
    write(project, paths, components={"parameters": {"Id": shared}})
    said = [
        tool.parameters["properties"]["id"]["description"]
        for tool in project.build().TOOLS.values()
    ]
    assert said == ["A user.", "An order.", "An id."]


def test_a_null_inside_a_deep_object_is_left_out(project, server):
    parameter = taking(**{"in": "query"}, style="deepObject", schema={"type": "object"})
    call(one(project, parameter), "op", {"p": {"a": None, "b": {"c": None, "d": ""}}})
    assert server.seen[0].query == [("p[b][d]", "")]


def test_an_azure_resource_id_keeps_its_slashes_but_cannot_climb(project, server):
    parameter = taking(**{"in": "path", "x-ms-skip-url-encoding": True}, schema=STRING)
    package = one(project, parameter, "/{p}/locks")
    for value in ("/plans/a b", "plans/a b", "/plans/../x", "//x"):
        call(package, "op", {"p": value})
    assert [seen.target for seen in server.seen] == ["/plans/a%20b/locks"] * 2


def test_a_postgrest_filter_is_not_held_to_its_column_s_type(project, server):
    column = {"name": "id", "in": "query", "type": "integer", "description": "The key."}
    operation = {"parameters": [{"$ref": "#/parameters/rowFilter.vans.id"}]}
    package = one(project, operation, version="2.0", parameters={"rowFilter.vans.id": column})
    call(package, "op", {"id": "in.(1,2)"})
    assert server.seen[0].query == [("id", "in.(1,2)")]
    described = package.TOOLS["op"].parameters["properties"]["id"]["description"]
    assert described.startswith("The key. An operator and a value")
