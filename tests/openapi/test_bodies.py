"""Uploads, forms and other bodies in the shapes that vendors' documents give them."""

import email.policy

import pytest

from documents import STRING, body, one, ref, warnings, write
from support import call

BINARY = {"type": "string", "format": "binary"}
PICTURE = "data:image/png;base64,UE5H"
MULTIPART = "multipart/form-data"


def record(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def either(as_json, as_multipart):
    content = {"application/json": {"schema": as_json}, MULTIPART: {"schema": as_multipart}}
    return {"requestBody": {"required": True, "content": content}}


def parts(seen):
    head = f"Content-Type: {seen.headers['content-type']}\r\n\r\n".encode()
    message = email.message_from_bytes(head + seen.body, policy=email.policy.HTTP)
    return [
        (
            part.get_param("name", header="content-disposition"),
            part.get_filename(),
            part.get_content_type(),
            part.get_payload(decode=True),
        )
        for part in message.iter_parts()
    ]


def test_only_a_call_with_a_file_goes_as_multipart(project, server):
    shared = record("title", title=STRING, cover=BINARY | {"nullable": True})
    package = one(project, either(shared, shared))
    call(package, "op", {"title": "Maps", "cover": None})
    call(package, "op", {"title": "Maps", "cover": PICTURE})
    assert server.seen[0].json == {"title": "Maps", "cover": None}
    assert parts(server.seen[1]) == [
        ("title", None, "text/plain", b"Maps"),
        ("cover", "cover.png", "image/png", b"PNG"),
    ]


def test_either_form_s_required_keys_are_enough(project, server):
    package = one(project, either(record("url", url=STRING), record("scan", scan=BINARY)))
    assert call(package, "op", {}).is_error
    call(package, "op", {"url": "u"})
    call(package, "op", {"scan": PICTURE})
    assert (server.seen[0].json, parts(server.seen[1])[0][3]) == ({"url": "u"}, b"PNG")


def test_json_that_carries_the_file_itself_is_kept(project, server):
    encoded = {"type": "string", "format": "byte"}
    call(one(project, either(record(scan=encoded), record(scan=BINARY))), "op", {"scan": "UE5H"})
    assert server.seen[0].json == {"scan": "UE5H"}


def test_a_union_offered_both_ways(project, server):
    union = {"anyOf": [record(text=STRING), record(poll=STRING)]}
    attached = record(**{"files[0]": {"type": "string", "contentEncoding": "binary"}})
    package = one(project, either(union, {"allOf": [union, attached]}))
    call(package, "op", {"body": {"text": "hi"}})
    call(package, "op", {"body": {"text": "hi", "files[0]": PICTURE}})
    assert server.seen[0].json == {"text": "hi"}
    assert parts(server.seen[1])[1] == ("files[0]", "files[0].png", "image/png", b"PNG")


@pytest.mark.parametrize(
    ("other", "value", "name", "sent"),
    [
        (STRING, "id-7", None, b"id-7"),
        (STRING | {"format": "uri"}, "https://a.example/b", None, b"https://a.example/b"),
        (STRING | {"format": "uri"}, "words", "photo", b"words"),
        (record(id=STRING), {"id": "7"}, None, b'{"id":"7"}'),
        ({"type": "null"}, "words", "photo", b"words"),
    ],
)
def test_a_part_that_is_a_file_or_something_else(project, server, other, value, name, sent):
    package = one(project, body(record(photo={"oneOf": [BINARY, other]}), MULTIPART))
    call(package, "op", {"photo": PICTURE})
    call(package, "op", {"photo": value})
    found = [(part[1], part[3]) for seen in server.seen for part in parts(seen)]
    assert found == [("photo.png", b"PNG"), (name, sent)]


def test_text_that_is_labelled_as_a_picture_is_a_file_unless_it_is_base64(project, server):
    fields = record(raw=STRING, coded=STRING | {"contentEncoding": "base64"})
    encoding = {name: {"contentType": "image/png"} for name in ("raw", "coded")}
    package = one(project, body(fields, MULTIPART, encoding=encoding))
    call(package, "op", {"raw": PICTURE, "coded": "UE5H"})
    found = [(part[1], part[3]) for part in parts(server.seen[0])]
    assert found == [("raw.png", b"PNG"), (None, b"UE5H")]


def test_a_union_s_parts_have_their_files_and_types(project, server):
    union = {"oneOf": [ref("Scans"), record("page", page=STRING)]}
    scans = record("scans", scans={"anyOf": [BINARY, {"type": "array", "items": BINARY}]})
    operation = body(union, MULTIPART, encoding={"page": {"contentType": "text/html"}})
    package = one(project, operation, components={"schemas": {"Scans": scans}})
    call(package, "op", {"body": {"scans": [PICTURE, "words"]}})
    call(package, "op", {"body": {"page": "<p>"}})
    assert [part[3] for part in parts(server.seen[0])] == [b"PNG", b"words"]
    assert parts(server.seen[1]) == [("page", None, "text/html", b"<p>")]
    assert "`data:` URL" in str(package.TOOLS["op"].parameters)


@pytest.mark.parametrize(
    ("declared", "args"),
    [({}, {"body": {"a": PICTURE}}), (record(note=STRING), {"extra_fields": {"a": PICTURE}})],
)
def test_a_map_of_files(project, server, declared, args):
    call(one(project, body({**declared, "additionalProperties": BINARY}, MULTIPART)), "op", args)
    assert parts(server.seen[0]) == [("a", "a.png", "image/png", b"PNG")]


def test_extra_fields_are_checked_and_cannot_stand_for_declared_ones(project, server):
    schema = record(owner=STRING, id={"readOnly": True}) | {"additionalProperties": STRING}
    spec = """
    services: {api: {openapi: doc.yaml, confirm: false}}
    tools: {t: {description: Tag it., request: {service: api, operation: op, with: {owner: us}}}}
    """
    write(project, {"/x": {"post": {"operationId": "op", **body(schema)}}}, spec=spec)
    package = project.build()
    for refused in ({"size": []}, {"owner": "them"}, {"id": "7"}):
        assert call(package, "t", {"extra_fields": refused}).is_error
    call(package, "t", {"extra_fields": {"size": "L"}})
    assert [seen.json for seen in server.seen] == [{"owner": "us", "size": "L"}]


def test_a_file_that_cannot_be_a_part_of_its_own_is_reported(project):
    form = record(photos={"type": "array", "items": record(image=BINARY)})
    one(project, {"requestBody": {"content": {MULTIPART: {"schema": form}}}})
    [said] = warnings(project, "sloppy-document")
    assert "A file inside the part `photos` goes as text" in said


def test_a_read_only_key_is_refused_at_any_depth(project, server):
    line = record("id", "sku", id={"type": "integer", "readOnly": True}, sku=STRING)
    package = one(project, body(record(lines={"type": "array", "items": line})))
    refusal = call(package, "op", {"lines": [{"id": 1, "sku": "a"}]}).text
    assert 'lines[0].id: its name must not be "id"' in refusal
    assert not call(package, "op", {"lines": [{"sku": "a", "other": 1}]}).is_error
    assert '"id"' not in str(package.TOOLS["op"].definition("anthropic", strict=True))


@pytest.mark.parametrize(
    ("label", "schema", "args", "sent"),
    [
        ("text/csv; charset=windows-1251", STRING, {"body": "да"}, b"\xe4\xe0"),
        ("application/json; charset=koi8-r", record(a=STRING), {"a": "д"}, b'{"a":"\xc4"}'),
        (
            "application/x-www-form-urlencoded; charset=latin1",
            record(a=STRING),
            {"a": "é &"},
            b"a=%E9%20%26",
        ),
    ],
)
def test_a_body_is_sent_in_its_declared_charset(project, server, label, schema, args, sent):
    package = one(project, body(schema, label))
    call(package, "op", args)
    assert "cannot be sent as" in call(package, "op", dict.fromkeys(args, "日")).text
    assert [(seen.headers["content-type"], seen.body) for seen in server.seen] == [(label, sent)]


@pytest.mark.parametrize(("label", "mark"), [("x-ndjson", b""), ("json-seq", b"\x1e")])
def test_an_item_schema_makes_a_checked_list(project, server, label, mark):
    content = {f"application/{label}": {"itemSchema": record("n", n=STRING)}}
    package = one(project, {"requestBody": {"content": content}}, version="3.2.0")
    assert call(package, "op", {"body": [{}]}).is_error
    call(package, "op", {"body": [{"n": "a"}, {"n": "b"}]})
    assert server.seen[0].body == b'%s{"n":"a"}\n%s{"n":"b"}\n' % (mark, mark)
