"""What `toolc import` writes, tried against a server."""

import json
from pathlib import Path

import pytest
import yaml

from documents import STRING, body, ref, write
from support import call
from toolc.compiler.queryable import ARGUMENTS

INTEGER, BOOLEAN = {"type": "integer"}, {"type": "boolean"}


def record(**properties):
    return {"type": "object", "properties": properties}


ROWS = {"type": "array", "items": record(id=INTEGER)}


def given(name, schema=STRING, place="query", **more):
    return {"name": name, "in": place, "schema": schema, **more}


def get(id, reply=ROWS, *parameters, headers=None, label="application/json", **more):
    success = {"content": {label: {"schema": reply}}, "headers": headers or {}}
    keys = {"operationId": id, "parameters": list(parameters), "responses": {"200": success}}
    return {"get": keys | more}


def run_import(project, paths, *words, **more):
    project.write("doc.json", json.dumps({"openapi": "3.1.0", "paths": paths, **more}))
    done = project.toolc("import", "doc.json", "--name", "api", *(words or ["--all"]))
    assert done.exit_code == 0, done.output
    return yaml.safe_load(Path("specs/api.yaml").read_text()), done.stdout


def rows(*ids):
    return [{"id": id} for id in ids]


PAGINGS = {
    "pages from one": (
        get("op", ROWS, given("page", INTEGER), given("per_page", INTEGER | {"maximum": 40})),
        [rows(1, 2), rows(3), []],
        ["per_page=40&page=1", "per_page=40&page=2", "per_page=40&page=3"],
    ),
    "pages from zero": (
        get(
            "op",
            record(content=ROWS, last=BOOLEAN),
            given("page", INTEGER, description="Zero-based."),
        ),
        [{"content": rows(1, 2), "last": False}, {"content": rows(3), "last": True}],
        ["page=0", "page=1"],
    ),
    "an offset from one": (
        get("op", record(Resources=ROWS), given("startIndex", INTEGER | {"default": 1})),
        [{"Resources": rows(1, 2)}, {"Resources": rows(3)}, {}],
        ["startIndex=1", "startIndex=3", "startIndex=4"],
    ),
    "a cursor": (
        get("op", record(lamps=ROWS, errors=ROWS, meta=record(next_cursor=STRING)), given("cursor")),
        [{"lamps": rows(1, 2), "meta": {"next_cursor": "c"}}, {"lamps": rows(3)}],
        ["", "cursor=c"],
    ),
    "the last id": (
        get("op", record(data=ROWS, has_more=BOOLEAN), given("starting_after"), given("ending_before")),
        [{"data": rows(1, 2), "has_more": True}, {"data": rows(3), "has_more": False}],
        ["", "starting_after=2"],
    ),
    "a link in the reply": (
        get("op", record(value=ROWS, **{"@odata.nextLink": STRING}), given("$skip", INTEGER)),
        [{"value": rows(1, 2), "@odata.nextLink": "/x?k=v"}, {"value": rows(3)}],
        ["", "k=v"],
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", PAGINGS)
def test_a_list_is_followed_to_its_end(project, server, name):
    item, pages, queries = PAGINGS[name]
    run_import(project, {"/x": item})
    package = project.build()
    server.script(*({"json": page} for page in pages))
    assert call(package, "op", {}).text == "id: [1, 2, 3]"
    assert [seen.target.partition("?")[2] for seen in server.seen] == queries
    assert [*package.TOOLS["op"].parameters["properties"]][:3] == ["limit", "skip", "select"]


@pytest.mark.parametrize("by", ["page", "offset"])
def test_a_cut_list_can_be_continued_to_its_end(project, server, by):
    def page(handler):
        at = int(dict(handler.seen.query)[by])
        return {"json": rows(*range(25)[2 * at - 2 if by == "page" else at :][:2])}

    run_import(project, {"/x": get("op", ROWS, given(by, INTEGER))})
    package = project.build()
    server.script(page)
    first = call(package, "op", {"limit": 21}).text
    assert first.startswith(f"id: {[*range(21)]}\n")
    assert first.endswith("go on with `skip`, or filter all of them with `where`.]")
    assert call(package, "op", {"skip": 21}).text == "id: [21, 22, 23, 24]"


def test_a_link_header_is_followed_and_a_cut_is_said(project, server):
    run_import(project, {"/x": get("op", ROWS, given("page", INTEGER), headers={"Link": {}})})
    server.script({"json": rows(1, 2), "headers": {"Link": '</x?page=2>; rel="next"'}})
    assert "There are more than the 2" in call(project.build(), "op", {"limit": 2}).text


@pytest.mark.parametrize(
    "item",
    [
        get("op", ROWS, given("start", INTEGER, description="The index's start time.")),
        get("op", ROWS, given("cursor")),
        get("op", record(lamps=ROWS, bulbs=ROWS), given("page", INTEGER)),
        get("op", record(id=STRING, name=STRING, parts=ROWS), given("page", INTEGER)),
        get("op", record(data=ROWS, next=STRING), given("cursor")),
        {"post": get("op", ROWS, given("page", INTEGER))["get"]},
        get("op", ROWS, given("start_at", STRING | {"format": "date-time"})),
        get("op", record(id=STRING, name=STRING, parts=ROWS), given("q"), headers={"Link": {}}),
        get("op", record(lamp=record(id=STRING, name=STRING), notes=ROWS), given("page", INTEGER)),
        get("op", record(images=ROWS, tracks=record(items=ROWS, next_url=STRING)), given("q")),
    ],
)
def test_in_doubt_paging_is_left_to_the_model(project, item):
    request = run_import(project, {"/x": item})[0]["tools"]["op"]["request"]
    assert ("paginate" in request, len(request["expose"])) == (False, 1)


def test_a_large_reply_gets_fields_and_keeps_what_is_beside_its_list(project, server):
    person = record(login=STRING, id=INTEGER, bio=STRING, avatar_url=STRING)
    links = {f"link{number}_url": STRING for number in range(25)}
    issue = record(**links, body=STRING, user=person, title=STRING, id=INTEGER)
    listing = record(total=INTEGER, issues={"type": "array", "items": issue})
    paths = {"/a": get("one", issue), "/b": get("many", listing), "/c": get("small", person)}
    assert "fields" not in run_import(project, paths)[0]["tools"]["small"]
    package = project.build()
    sent = {"id": 1, "link1_url": "u", "title": "T", "body": "B", "user": {"login": "a", "id": 2}}
    server.script({"json": sent}, {"json": {"total": 9, "issues": [sent]}})
    assert call(package, "one").text.startswith("id: 1\ntitle: T\nbody: B\nuser:\n  login: a\n[Not")
    listed = call(package, "many").text
    assert ("total: 9" in listed, "title: T" in listed, "link1" in listed) == (True, True, False)


WIDE = record(**{f"part{number}": STRING for number in range(30)}, name=STRING, id=INTEGER)


def test_a_wrapped_record_keeps_its_own_fields(project):
    pair = get("pair", record(lamp=WIDE, bulb=WIDE))
    spec, _ = run_import(project, {"/x": get("op", record(ok=BOOLEAN, lamp=WIDE)), "/y": pair})
    assert "fields" not in spec["tools"]["pair"]
    assert spec["tools"]["op"]["fields"][:3] == ["lamp.id", "lamp.name", "lamp.part0"]
    assert "ok" in spec["tools"]["op"]["fields"]


def test_fields_do_not_hide_a_cursor_that_the_document_forgot(project, server):
    listing = record(data={"type": "array", "items": WIDE})
    run_import(project, {"/x": get("op", listing, given("cursor"))})
    server.script({"json": {"data": rows(1), "next": "abc"}})
    assert "next: abc" in call(project.build(), "op").text


def test_a_value_that_is_a_name_or_a_record_is_shown_by_its_name(project, server):
    more = dict.fromkeys(("colour", "url", "note", "group", "icon"), STRING)
    label = {"oneOf": [STRING, record(id=INTEGER, name=STRING, **more)]}
    links = {f"link{number}_url": STRING for number in range(25)}
    issue = record(**links, id=INTEGER, labels={"type": "array", "items": label})
    run_import(project, {"/x": get("op", issue)})
    server.script({"json": {"id": 1, "labels": ["bug", {"name": "lamp", "colour": "red"}]}})
    text = call(project.build(), "op").text
    assert text.startswith("id: 1\nlabels:\n  - bug\n  - name: lamp\n[Not shown")


def test_a_download_is_given_as_a_file(project, server):
    run_import(project, {"/x": get("op", STRING, label="application/pdf")})
    server.script({"bytes": b"%PDF-\xff", "content_type": "application/pdf"})
    assert call(project.build(), "op").files[0].content == b"%PDF-\xff"


def in_shop(id, *more):
    version = given("api-version", {"enum": ["{v2}"]}, required=True)
    return get(id, ROWS, version, *(given(name, place="path") for name in ("shop", "id", *more)))


SHOP = {"/{shop}/lamps/{id}": in_shop("lamp"), "/{shop}/lamps/{id}/parts": in_shop("parts")}


def test_shared_inputs_are_fixed_but_not_the_record_itself(project, server):
    said = run_import(project, SHOP)[1]
    assert "The host is to supply `shop` as context" in said
    assert "names no way to sign in" in said
    more = {**SHOP, "/{shop}/bulbs/{id}": in_shop("bulb")}
    run_import(project, more, "bulb")
    package = project.build()
    for tool in ("lamp", "parts", "bulb"):
        assert package.TOOLS[tool].parameters["properties"].keys() - ARGUMENTS.keys() == {"id"}
    with package.context(shop="north"):
        call(package, "bulb", {"id": "7"})
    assert (server.seen[0].path, server.seen[0].query) == (
        "/north/bulbs/7",
        [("api-version", "{v2}")],
    )


def test_what_the_tools_are_about_stays_an_argument(project):
    symbol = given("symbol", place="path")
    paths = {f"/stocks/{{symbol}}/{name}": get(name, ROWS, symbol) for name in ("quotes", "news")}
    assert "with" not in run_import(project, paths)[0]["services"]["api"]


def test_options_give_a_shared_value_or_leave_it_to_the_model(project, server):
    spec, _ = run_import(project, SHOP, "--all", "--with", "shop=007", "--expose", "api-version")
    assert "context" not in spec
    call(project.build(), "lamp", {"id": "7", "api-version": "{v2}"})
    assert server.seen[0].path == "/007/lamps/7"
    again = project.toolc("import", "doc.json", "--all", "--with", "shop=south")
    assert "for a new service" in again.stderr
    assert "new service" in project.toolc("import", "doc.json", "--all", "--expose", "shop").stderr
    typo = project.toolc("import", "doc.json", "--all", "-s", "other", "--with", "shp=south")
    assert ("Did you mean `shop`?" in typo.stderr, Path("other").exists()) == (True, False)


def test_a_text_that_tools_share_is_written_and_reported_once(project):
    edit = {"post": {"operationId": "edit", **body(record(title=STRING, colour=STRING))}}
    paths = {
        "/lamps": {**get("find", ROWS, given("title"), given("colour")), **edit},
        "/rooms": get("rooms", ROWS, given("title"), given("colour"), given("lit", description="On.")),
    }  # fmt: skip
    spec, said = run_import(project, paths)
    assert ([*spec["types"]], "3 blank descriptions" in said) == (["LampTitle", "Colour"], True)
    found = [f for f in project.findings(severity="warning") if f["rule"] == "undescribed-argument"]
    assert [f["message"].partition(":")[0] for f in found] == [
        "`find`, `edit`",
        "`find`, `edit`, `rooms`",
        "`rooms`",
    ]
    assert project.build().TOOLS["find"].parameters["properties"]["title"] == STRING
    spec["types"]["Colour"]["description"] = "A CSS colour."
    project.write("specs/api.yaml", yaml.safe_dump(spec))
    for tool in ("find", "edit", "rooms"):
        assert "A CSS colour." in project.toolc("show", tool).stdout


def test_nothing_is_added_unless_all_can_be(project):
    before = "name: x\ntools: {t: {description: Do it., result: x}}\n"
    spec = project.write("spec.yaml", before)
    project.write("doc.json", json.dumps({"openapi": "3.1.0", "paths": SHOP}))
    assert "Add this yourself" in project.toolc("import", "doc.json", "--all", "-s", spec).stderr
    assert spec.read_text() == before


SCHEMES = {
    "Token": {"type": "apiKey", "in": "query", "name": "token"},
    "Sudo": {"type": "apiKey", "in": "header", "name": "Sudo"},
    "Basic": {"type": "http", "scheme": "basic"},
    "Header": {
        "type": "apiKey",
        "in": "header",
        "name": "Authorization",
        "description": 'Needs the prefix "Key".',
    },
}
SECURED = {"components": {"securitySchemes": SCHEMES}, "security": [{name: []} for name in SCHEMES]}


def test_the_safest_scheme_is_chosen_and_its_one_variable_named(project, server, monkeypatch):
    assert "To sign in, set API_TOKEN.\n" in run_import(project, {"/x": get("op")}, **SECURED)[1]
    monkeypatch.setenv("API_TOKEN", "a-secret-value")
    call(project.build(), "op")
    [seen] = server.seen
    assert (seen.target, seen.headers["authorization"]) == ("/x", "Key a-secret-value")


def test_operations_with_no_scheme_in_common_keep_their_own(project):
    paths = {f"/{name}": get(name, security=[{name: []}]) for name in ("Token", "Basic")}
    spec, said = run_import(project, paths, **SECURED)
    assert "auth" not in spec["services"]["api"]
    assert "set API_BASIC and API_TOKEN." in said


def test_a_key_that_is_declared_as_a_parameter_becomes_a_secret(project, server, monkeypatch):
    keys = given("X-Api-Key", place="header", required=True), given("authToken", required=True)
    said = run_import(project, {"/x": get("op", ROWS, *keys)})[1]
    assert "set API_AUTH_TOKEN and API_API_KEY." in said
    monkeypatch.setenv("API_API_KEY", "the-first-secret")
    monkeypatch.setenv("API_AUTH_TOKEN", "the-other-secret")
    call(project.build(), "op")
    [seen] = server.seen
    assert seen.headers["x-api-key"] == "the-first-secret"
    assert seen.query == [("authToken", "the-other-secret")]


def test_a_key_that_only_some_operations_require_is_not_the_model_s(project):
    paths = {
        "/a": get("a", ROWS, given("token", description="Authentication token.")),
        "/b": get("b", ROWS, given("token", place="header", required=True)),
    }
    spec, said = run_import(project, paths)
    assert [tool["request"].get("expose", []) for tool in spec["tools"].values()] == [[], []]
    assert "set API_TOKEN." in said


def test_an_optional_key_is_sent_if_it_is_set(project, server, monkeypatch):
    run_import(project, {"/x": get("op", ROWS, given("X-Api-Key", place="header"))})
    package = project.build()
    call(package, "op")
    monkeypatch.setenv("API_API_KEY", "an-optional-secret")
    call(package, "op")
    assert [seen.headers.get("x-api-key") for seen in server.seen] == [None, "an-optional-secret"]


def test_in_bulk_a_key_in_the_query_is_the_last_resort(project, server, monkeypatch):
    write(project, {"/x": get("op")}, **SECURED)
    package = project.build()
    monkeypatch.setenv("API_TOKEN", "in-the-query")
    call(package, "op")
    monkeypatch.setenv("API_HEADER", "in-a-header")
    call(package, "op")
    assert [seen.target for seen in server.seen] == ["/x?token=in-the-query", "/x"]


@pytest.mark.parametrize(
    "spec",
    [
        "services: {api: {openapi: doc.yaml, operations: all}}",
        "services: {api: {openapi: doc.yaml}}\ntools: {op: {request: {service: api, operation: op}}}",
    ],
)
def test_findings_point_into_the_spec_and_name_the_tool(project, spec):
    write(project, {"/x": get("op", ROWS, given("n", INTEGER | {"default": "x"}))}, spec=spec)
    found = project.findings(severity="warning")
    assert {"undescribed-argument", "sloppy-document"} <= {f["rule"] for f in found}
    assert {(f["file"], "`op`" in f["message"]) for f in found} == {("specs/spec.yaml", True)}


def test_clutter_does_not_reach_the_model(project, server):
    text = "Which ones.\n\n* `open` - open\n* `in_work` - In work\n* `x` - Given up"
    write(project, {"/x": get("op", ROWS, given("state", description=text))})
    package = project.build()
    shown = package.TOOLS["op"].parameters["properties"]["state"]["description"]
    assert shown == "Which ones. `x`: Given up."
    server.script({"status": 404, "json": {"errors": None, "message": "No such lamp", "url": ""}})
    said = call(package, "op").text
    assert ("No such lamp" in said, "errors" in said, "url" in said) == (True, False, False)


def test_a_huge_definition_is_reported_with_what_to_expose(project):
    huge = record(
        **{f"field_{n}": STRING | {"description": "Long words. " * 20} for n in range(50)}
    )
    sent = record(model=STRING, tools={"type": "array", "items": ref("Huge")}, extra=ref("Huge"))
    paths = {"/x": {"post": {"operationId": "op", **body(sent)}}}
    said = run_import(project, paths, components={"schemas": {"Huge": huge}})[1]
    [found] = [f for f in project.findings(severity="warning") if f["rule"] == "tool-token-budget"]
    for text in (said, found["help"]):
        assert ("in tokens: `tools` (3," in text, "`expose: [model]`" in text) == (True, True)


def test_a_huge_enum_that_many_operations_share_is_refused(project):
    codes = {"enum": [f"code-{number:05}" * 5 for number in range(10_000)]}
    paths = {f"/x{n}": get(f"op{n}", ROWS, given("code", ref("Code"))) for n in range(100)}
    document = {"openapi": "3.1.0", "paths": paths, "components": {"schemas": {"Code": codes}}}
    project.write("specs/doc.json", json.dumps(document))
    [found] = project.findings("services: {api: {openapi: doc.json, operations: all}}")
    assert "the `enum` of `Code` has 540,000 characters" in found["message"]
    assert found["file"] == "specs/spec.yaml"


def test_fields_leave_out_secrets_in_a_reply_of_any_size(project, server):
    card = record(number=STRING, brand=STRING)
    word = {"type": "string", "format": "password"}
    user = record(id=INTEGER, privateKey=STRING, public_key=STRING, word=word, card=card)
    large = record(id=INTEGER, password=STRING, **{f"f{n}": STRING for n in range(30)})
    listed = record(
        total=INTEGER, secrets={"type": "array", "items": record(name=STRING, value=STRING)}
    )
    paths = {
        "/user": get("user", user),
        "/users": get("users", {"type": "array", "items": user}, given("page", INTEGER)),
        "/large": get("large", large),
        "/secrets": get("vault", listed),
        "/token": get("token", record(access_token=STRING)),
    }
    tools = run_import(project, paths)[0]["tools"]
    assert tools["user"]["fields"] == tools["users"]["fields"] == ["id", "public_key", "card.brand"]
    assert tools["large"]["fields"] == ["id", *(f"f{n}" for n in range(23))]
    assert tools["vault"]["fields"] == ["total", "secrets.name"]
    server.script({"json": {"access_token": "tok-123456789"}})
    assert "tok-1" not in call(project.build(), "token").text


def test_secrets_are_left_out_however_the_document_nests_them(project, server):
    forms = [record(login=record(name=STRING, password=STRING)), record(url=STRING)]
    reply = record(
        id=INTEGER,
        join_tokens=record(worker=STRING),
        target={"oneOf": forms},
        key=STRING | {"description": "The whole key, with its secret."},
    )
    run_import(project, {"/x": get("op", reply)})
    hidden = {"join_tokens": {"worker": "PRIVATE"}, "key": "PRIVATE"}
    server.script({"json": {"id": 1, "target": {"login": {"password": "PRIVATE"}}, **hidden}})
    assert "PRIVATE" not in (text := call(project.build(), "op").text) and "id: 1" in text


def test_a_required_field_that_the_document_calls_nullable_may_be_null(project, server):
    reply = record(note=STRING | {"nullable": True}) | {"required": ["note"]}
    run_import(project, {"/x": get("op", reply)})
    spec = next(project.folder.glob("specs/*.yaml"))
    spec.write_text(spec.read_text() + '    result: "Note: {response.note}"\n')
    server.script({"json": {"note": None}})
    assert call(project.build(), "op").text == "Note: n/a"


def test_base64_is_used_for_a_field_and_never_for_a_whole_body(project, server):
    content = STRING | {"format": "byte"}

    def post(name, media_type, schema):
        body = {"required": True, "content": {media_type: {"schema": schema}}}
        return {"post": {"operationId": name, "requestBody": body, "responses": {}}}

    paths = {
        "/a": post("field", "application/json", record(content=content)),
        "/b": post("whole", "text/plain", content),
    }
    run_import(project, paths)
    package = project.build()
    for tool, name in (("field", "content"), ("whole", "body")):
        package.drafts.approve_sync(call(package, tool, {name: "hi"}).draft_id)
    assert [seen.body for seen in server.seen] == [b'{"content":"aGk="}', b"hi"]


def test_fastapi_names_downloads_and_kubernetes_lists(project):
    picture = {"image/jpeg": {"schema": STRING | {"format": "binary"}}}
    status = record(readyReplicas=INTEGER, **{f"n{at}": INTEGER for at in range(12)})
    fleet = record(kind=STRING, metadata=record(name=STRING), status=status)
    paths = {
        "/fleets/all": get("list_fleets_fleets_all_get", {"type": "array", "items": fleet}),
        "/cover": {"get": {"operationId": "cover", "responses": {"default": {"content": picture}}}},
    }
    tools = run_import(project, paths)[0]["tools"]
    assert tools["list_fleets"]["fields"][:2] == ["metadata.name", "status.readyReplicas"]
    assert tools["cover"]["request"]["reply"] == {"format": "file"}
