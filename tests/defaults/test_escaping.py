"""Interpolation escapes for its context."""

import csv
import io
import json
import random
from http.cookies import SimpleCookie
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest

from support import call

ARGS = "args: {v: {type: string}}\n"
PIECES = [*"<>&\"'\\/?#=;,% \n\t.é{}", "]]>", "</a>", "../", "&amp;", "%2F", "data:", "a", "b"]


def body(media_type, text):
    headers = f"headers: {{Content-Type: {media_type}}}, " if media_type else ""
    return f"request: {{service: api, post: /t, {headers}text: {json.dumps(text)}}}"


def xml_text(seen):
    [only] = ElementTree.fromstring(seen.body)
    return only.get("k") or only.text


def only_cell(seen):
    [_, (_, cell, _)] = csv.reader(io.StringIO(seen.body.decode(), newline=""))
    return cell


# For each place: a request, and how its receiver reads the value back.
PLACES = {
    "xml": (body("application/xml", "<o><a>{v}</a></o>"), xml_text),
    "attribute": (body("text/xml", "<o><a k='{v}'/></o>"), xml_text),
    "cdata": (body("text/xml", "<o><a><![CDATA[{v}]]></a></o>"), xml_text),
    "unlabelled": (body("", "<o><a>{v}</a></o>"), xml_text),
    "added": (body("text/xml", "{'<o><a>' + v + '</a></o>'}"), xml_text),
    "joined": (body("text/xml", "<o>{join(['<a>' + x + '</a>' for x in [v]], '')}</o>"), xml_text),
    "trimmed": (body("text/xml", "{trim(' <o><a>' + v + '</a></o> ')}"), xml_text),
    "line_break": ('request: {service: api, post: /t, json: {h: "Hi<br>{v}"}}', lambda seen: ElementTree.fromstring(f"<a>{seen.json['h'][6:]}</a>").text),
    "url_start": ('request: {service: api, get: {url: "{v}/x"}}', lambda seen: seen.path.count("/") == 2 and unquote(seen.path[1:-2])),
    "url_lower": ("""request: {service: api, get: {url: "{lower('Docs/' + v)}"}}""", lambda seen: seen.path.count("/") == 2 and unquote(seen.path[6:]).replace("%2f", "%2F")),
    "url_suffix": ("""request: {service: api, get: "/{url_encode(v) + '.md'}"}""", lambda seen: unquote(seen.path[1:-3])),
    "json": (body("application/json", '{{"a": "{v}"}}'), lambda seen: seen.json["a"]),
    "json_bare": (body("application/json", '{{"a": {v}}}'), lambda seen: seen.json["a"]),
    "json_text": (body("application/json", '{{"a": {json_text(v)}}}'), lambda seen: seen.json["a"]),
    "form": (body("application/x-www-form-urlencoded", "a={v}&b=1"), lambda seen: dict(seen.form)["a"]),
    "csv": (body("text/csv", "a,b,c\n1,{v},3\n"), only_cell),
    "csv_quoted": (body("text/csv", 'a,b,c\n1,"{v}",3\n'), only_cell),
    "csv_joined": (body("text/csv", "a,b,c\n{join([join([1, v, 3], ',')], '\n')}"), only_cell),
    "html_field": ('request: {service: api, post: /t, json: {h: "<p><a>{v}</a></p>"}}', lambda seen: ElementTree.fromstring(seen.json["h"])[0].text),
    "json_query": ("""request: {service: api, get: /t, query: {f: '{{"a":"{v}"}}'}}""", lambda seen: json.loads(seen.query[0][1])["a"]),
    "url_path": ('request: {service: api, get: {url: "docs/{v}/x"}}', lambda seen: unquote(seen.path.removeprefix("/docs/").removesuffix("/x")) if seen.path.count("/") == 3 else None),
    "url_query": ("""request: {service: api, get: {url: "{'docs?q=' + v + '&own=1'}"}}""", lambda seen: seen.query[1] == ("own", "1") and seen.query[0][1]),
    "url_encoded": ('request: {service: api, get: "/{url_encode(v)}", query: {q: "{url_encode(v)}"}}', lambda seen: unquote(seen.path[1:]) == seen.query[0][1] and seen.query[0][1]),
}  # fmt: skip


@pytest.mark.slow
def test_a_value_reads_back_as_itself_from_any_place(build, server):
    others = "".join(
        f"{name}:\n  description: Do it.\n  {ARGS}  {request}\n"
        for name, (request, _) in PLACES.items()
    )
    package, rng = build("result: Unused.", others), random.Random(3)
    for name, (_, read_back) in PLACES.items():
        for _ in range(25):
            value = "x" + "".join(rng.choices(PIECES, k=rng.randint(1, 5)))
            server.script()
            result = call(package, name, {"v": value})
            assert not result.is_error, (name, value, result.text)
            assert read_back(server.seen[0]) == value, (name, server.seen[0])


def test_a_value_adds_no_cookie(build, server):
    package = build(
        ARGS + 'request: {service: api, get: /t, headers: {Cookie: "lang={v}; role=user"}}'
    )
    call(package, "t", {"v": "de; role=admin"})
    cookies = SimpleCookie(server.seen[0].headers["cookie"])
    assert {k: unquote(c.value) for k, c in cookies.items()} == {"lang": "de; role=admin", "role": "user"}  # fmt: skip


@pytest.mark.parametrize(
    ("request_", "value"),
    [
        ('request: {service: api, get: {url: "docs/{v}"}}', ".."),
        ('request: {service: api, get: {url: "http://{v}.example.com/"}}', "127.0.0.1/"),
        ("""request: {service: api, get: /t, query: {q: "owner = 'me' and name = '{v}'"}}""", "x' or 'a' = 'a"),
        ("""request: {service: api, get: /t, query: {q: "id eq guid'{v}'"}}""", "x' or true"),
        ('request: {service: api, get: {url: "{v}/profile"}}', "http://127.0.0.1/admin#"),
        (body("text/html", "<script>go('{v}')</script>"), "'); steal('"),
        (body("text/html", '<a href="{v}">x</a>'), "javascript:steal()"),
        (body("text/html", "{v}<p>More</p>"), "<p>A page</p>"),
        (body("application/yaml", "name: {v}"), "a\nrole: admin"),
    ],
)  # fmt: skip
def test_a_value_that_cannot_be_escaped_is_refused(build, server, request_, value):
    assert (call(build(ARGS + request_), "t", {"v": value}).is_error, server.seen) == (True, [])


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        ("<o>{v:raw}</o>", "<o><b/></o>"),
        ("{v}", "<b/>"),
        ("<o>{'<urgent/>' if v else ''}</o>", "<o><urgent/></o>"),
        ("<o>{html_escape(v)}</o>", "<o>&lt;b/&gt;</o>"),
        ("<o>{v + ' & co'}</o>", "<o>&lt;b/&gt; &amp; co</o>"),
    ],
)
def test_the_authors_own_markup_stays(build, server, text, sent):
    call(build(ARGS + body("text/xml", text)), "t", {"v": "<b/>"})
    assert server.seen[0].body.decode() == sent


def test_numbers_stay_numbers_in_json(build, server):
    text = '{{"n": {n}, "price": {n:.2f}, "all": [{join([n, n], ",")}], "on": {n > 1}}}'
    call(build("args: {n: {type: integer}}\n" + body("application/json", text)), "t", {"n": 7})
    assert server.seen[0].body == b'{"n": 7, "price": 7.00, "all": [7,7], "on": true}'


@pytest.mark.parametrize(
    "content", ['"a,b\\n{v},-1\\n"', "\"{csv([{'a': v, 'b': -1}])}\"", '"a,b\\n{rows}"']
)
def test_a_csv_file_takes_no_formula(build, content):
    package = build(
        f'{ARGS}steps: [{{call: rows, with: {{v: "{{v}}"}}, as: rows}}]\n'
        f"result: [{{file: {content}, name: a.csv}}]",
        'rows: {hidden: true, args: {v: {type: string}}, result: {each: "[v]", line: "{item},-1"}}',
    )
    [file] = call(package, "t", {"v": "=1+1,x"}).files
    assert list(csv.reader(io.StringIO(file.content.decode()))) == [["a", "b"], ["'=1+1,x", "-1"]]


def test_text_is_a_data_url_only_where_the_spec_says_so(build):
    sections = (
        '{file: "{v}"}, {file: "{from_data_url(v)}"}, {file: "data:text/plain;base64,{v[-4:]}"}'
    )
    files = call(
        build(f"{ARGS}result: [{sections}]"), "t", {"v": "data:text/plain;base64,aGk="}
    ).files
    assert [file.content for file in files] == [b"data:text/plain;base64,aGk=", b"hi", b"hi"]
