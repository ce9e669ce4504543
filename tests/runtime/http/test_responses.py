import gzip
import zlib

import pytest

from support import call
from toolc.runtime.layout import lay_out

SPEC = "services: {api: {}}\ntools:\n  t: {description: Get it., request: {service: api, get: /}}\n"


UNDECODED = (
    "[Some characters could not be read, and show as \ufffd. The spec needs `reply.charset`.]"
)


@pytest.mark.parametrize(
    ("reply", "text"),
    [
        ({"json": {"a": 1.10, "b": {"c": [1, "x, y"], "d": None}, "e": "two\nlines"}}, 'a: 1.1\nb:\n  c: [1, "x, y"]\n  d: null\ne: |\n  two\n  lines'),
        ({"json": [{"id": 1, "by": {"name": "a|b"}}, {"id": 2, "by": None}]}, "id | by.name\n1 | a\\|b\n2 |"),
        ({"json": [{"a": 1}, {"b": 2}, 3]}, "- a: 1\n- b: 2\n- 3"),
        ({"json": []}, "[]"),
        ({"status": 204}, "Done (HTTP 204 No Content, no content)."),
        ({"text": '{"a": 12345678901234567890.10}', "content_type": "text/html"}, "a: 12345678901234567890.10"),
        ({"text": "not JSON"}, "not JSON\n[This reply is labelled as JSON, but is not valid.]"),
        ({"text": "<html><style>p{}</style><p>Hi &amp; bye</p></html>", "content_type": "text/html"}, "Hi & bye"),
        ({"bytes": "Привет".encode("cp1251"), "content_type": "text/plain; charset=windows-1251"}, "Привет"),
        ({"bytes": "café".encode("latin-1"), "content_type": "text/plain; charset=iso-8859-1"}, "café"),
        ({"bytes": "café".encode(), "content_type": "text/plain; charset=nonsense"}, "café"),
        ({"bytes": '{"a": "é"}'.encode("utf-8-sig"), "content_type": "application/json; charset=utf-8"}, "a: é"),
        ({"bytes": '<?xml version="1.0" encoding="ISO-8859-1"?><a>é</a>'.encode("latin-1"), "content_type": "text/xml"}, "a: é"),
        ({"bytes": '{"a": "é"}'.encode("utf-16")}, "a: é"),
        ({"bytes": b"\x89PNG\r\n\x1a\n\0\0", "content_type": "image/png"}, "Binary data (image/png, 10 bytes)."),
        ({"text": '{"a": "\\ud800"}'}, f"a: \ufffd\n{UNDECODED}"),
        ({"bytes": gzip.compress(b"ab") * 2, "headers": {"Content-Encoding": "gzip"}, "content_type": "text/plain"}, "abab"),
        ({"bytes": gzip.compress(b"packed"), "headers": {"Content-Encoding": "gzip"}, "content_type": "text/plain"}, "packed"),
        ({"bytes": zlib.compress(b"packed")[2:-4], "headers": {"Content-Encoding": "deflate"}, "content_type": "text/plain"}, "packed"),
        ({"status": 422, "json": {"message": "too late"}}, "`api` answered HTTP 422 Unprocessable Entity: too late"),
        ({"status": 500, "text": "<html><h1>Oops</h1></html>", "content_type": "text/html"}, "`api` answered HTTP 500 Internal Server Error: Oops"),
    ],
)  # fmt: skip
def test_a_reply_with_no_result_is_readable(project, server, reply, text):
    server.script(reply)
    assert call(project.build(SPEC), "t").text == text


def test_a_long_reply_keeps_its_outline(project, server):
    rows = [{"id": n, "body": "word " * 400} for n in range(3000)]
    server.script({"json": {"rows": rows, "next": "page-2"}})
    text = call(project.build(SPEC), "t").text
    assert 7000 < len(text) <= 8000
    assert "more items (3,000 in all)" in text
    assert "(2,000 characters)" in text
    assert "next: page-2" in text


def test_fields_pick_what_to_keep(project, server):
    server.script(
        {"json": [{"id": n, "user": {"login": "a", "url": "u"}, "body": "b"} for n in (1, 2)]}
    )
    package = project.build(SPEC.replace("request:", "fields: [id, user.login], request:"))
    assert call(package, "t").text == "id | user.login\n1 | a\n2 | a"


def nested(depth):
    return {f"key{n}": nested(depth - 1) for n in range(8)} if depth else "leaf"


@pytest.mark.parametrize("limit", [20, 100, 1000, 8000])
@pytest.mark.parametrize(
    "value",
    [
        nested(5),
        {"text": "x" * 50_000},
        list(range(50_000)),
        {str(n): n for n in range(50_000)},
        [[["y" * 90] * 30] * 30] * 30,
        "z" * 9000,
    ],
    ids=["deep", "long text", "long list", "wide", "lists", "text"],
)
def test_any_shape_is_cut_to_fit_and_says_so(value, limit):
    text = lay_out(value, limit)
    assert 0 < len(text) <= limit
    assert "…" in text
