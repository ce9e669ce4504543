"""Nothing that a server said is lost, and the model gets what it needs to go on."""

import gzip
import ssl
import sys
import time
from datetime import UTC, datetime, timedelta

import pytest
import trustme

from documents import STRING, one
from support import Server, call


def reading(request="", tool="", service=""):
    return f"""
    services: {{api: {{{service}}}}}
    tools:
      t: {{description: Read it., request: {{service: api, get: /x, {request}}}, {tool}}}
    """


def coded(data, coding):
    return {"bytes": data, "content_type": "text/plain", "headers": {"Content-Encoding": coding}}


def test_every_gzip_member_is_read_or_the_call_fails(project, server):
    package, members = project.build(reading()), b"".join(map(gzip.compress, [b"a", b"", b"bc"]))
    members += bytes(8) + gzip.compress(b"d")
    server.script(coded(members + b"\n", "gzip"), coded(members[:-5], "gzip"), coded(b"\x0b", "br"))
    assert call(package, "t").text == "abcd"
    assert "damaged" in call(package, "t").text
    assert "compressed with br" in call(package, "t").text


def test_a_scroll_keeps_its_cursor_until_a_page_is_empty(project, server):
    package = project.build(reading("paginate: {param: s, next: page.s, items: page.r}"))
    server.script(*({"json": {"s": "same", "r": rows}} for rows in ([1], [2], [3], [])))
    assert (call(package, "t").text, len(server.seen)) == ("[1, 2, 3]", 4)


@pytest.mark.parametrize(
    ("paging", "status", "fails"),
    [
        ("by: page", 404, False),
        ("by: offset", 416, False),
        ("by: page", 403, True),
        ("by: page, next: len(page) > 0", 404, True),
    ],
)
def test_a_page_that_was_only_guessed_at_may_be_missing(project, server, paging, status, fails):
    package = project.build(reading(f"paginate: {{param: p, {paging}}}"))
    server.script({"json": [1]}, {"status": status})
    result = call(package, "t")
    assert (result.is_error, result.text == "[1]") == (fails, not fails)
    assert call(package, "t").is_error


def test_a_refused_page_past_the_last_loses_nothing(project, server):
    server.script({"json": [1]}, {"status": 400})
    text = call(project.build(reading("paginate: {by: page, param: p}")), "t").text
    assert text == "[1]\n[There may be more: the next page gave HTTP 400 Bad Request.]"


NOTHING_NEW = "\n[There may be more: the next page held nothing new.]"


@pytest.mark.parametrize(
    ("paging", "pages", "text"),
    [
        ("by: page", [[1, 2], [3]], "id: [1, 2, 3]"),
        ("by: offset", [[1, 2]], f"id: [1, 2]{NOTHING_NEW}"),
        ("next: page.next", [[1, 2]], f"id: [1, 2]{NOTHING_NEW}"),
        ("by: page, next: page.next", [[1, 2], []], f"id: [1, 2]{NOTHING_NEW}"),
    ],
)
def test_a_page_that_does_not_move_on_is_taken_once(project, server, paging, pages, text):
    package = project.build(reading(f"paginate: {{param: p, items: page.r, {paging}}}"))
    server.script(*({"json": {"r": [{"id": id} for id in ids], "next": "c"}} for ids in pages))
    assert call(package, "t").text == text


def test_paging_starts_where_the_body_says(project, server):
    server.script({"json": []})
    paging = "json: {p: 3}, effect: read, paginate: {by: page, param: p, in: json}"
    call(project.build(reading(paging).replace("get:", "post:")), "t")
    assert server.seen[0].json == {"p": 3}


def test_skipping_pages_is_bounded_and_done_once(project, server):
    paging = 'paginate: {by: page, param: p, skip: "{skip}", max_pages: 2}'
    args = "args: {skip: {type: integer, optional: true}}"
    package = project.build(reading(paging, args))
    server.script({"json": [1, 2]}, {"json": [3, 4]})
    text = call(package, "t", {"skip": 3}).text
    assert (text[:4], "no further than the first 4" in text) == ("[4]\n", True)
    assert call(package, "t").text.startswith("[3, 4, 3, 4]")
    listing = "result: {each: response, line: x, continue: skip}"
    [error] = project.findings(reading(paging, f"{args}, {listing}"))
    assert "skipped twice" in error["message"]


def test_a_quoted_link_parameter_is_only_text(project, server):
    link = '</a>; title="rel=next, <b>", </c>; title="x <d> y"; rel="next"'
    server.script({"json": [1], "headers": {"Link": link}}, {"json": [2]})
    assert call(project.build(reading("paginate: {by: link}")), "t").text == "[1, 2]"
    assert server.seen[1].path == "/c"


def test_where_to_go_on_is_told_without_a_document(project, server, monkeypatch):
    monkeypatch.setenv("KEY", "open-sesame-42")
    package = project.build(reading(service="auth: {api_key: {env: KEY, query: k}}"))
    server.script(
        {"status": 201, "headers": {"Location": "/things/7"}},
        {"json": list(range(9000)), "headers": {"Link": "</x?p=2&k=open-sesame-42>; rel=next"}},
    )
    assert call(package, "t").text.endswith("no content).\n[Location header: /things/7]")
    text = call(package, "t").text
    assert ("</x?p=2&k=" in text, "sesame" in text, text[-9:]) == (True, False, "rel=next]")


def test_documented_headers_are_shown_but_for_plumbing_and_credentials(project, server):
    names = ("ETag", "X-Next-Page-Token", "X-RateLimit-Limit", "Set-Cookie", "X-Subject-Token")
    documented = {"200": {"headers": {name: {"schema": STRING} for name in names}}}
    server.script({"json": {"a": 1}, "headers": dict.fromkeys([*names, "X-Other"], "v")})
    text = call(one(project, {"responses": documented}), "op").text
    assert text == "a: 1\n[ETag header: v]\n[X-Next-Page-Token header: v]"


def test_not_modified_answers_a_conditional_read(project, server):
    server.script({"status": 304})
    result = call(project.build(reading("headers: {If-Modified-Since: x}")), "t")
    assert (result.text, result.is_error) == ("HTTP 304 Not Modified.", False)
    assert not call(one(project, {"responses": {"304": {}}}, method="get"), "op").is_error


def test_a_cut_reply_keeps_its_cursor_and_links_whole(project, server):
    cursor, link = "c" * 1500, f"https://a.example/?$filter=a eq 1&after={'d' * 900}"
    rows = [{"id": n, "hash": "h" * 400} for n in range(300)]
    server.script({"json": {"rows": rows, "page": {"next": cursor}, "links": [{"href": link}]}})
    text = call(project.build(reading()), "t").text
    assert (cursor in text, link in text, "h" * 400 in text) == (True, True, False)


def test_an_empty_answer_still_says_where(project, server):
    server.script({"status": 204, "headers": {"Location": "/things/7"}})
    assert call(project.build(reading()), "t").text.endswith("[Location header: /things/7]")


def test_fields_that_the_reply_lacks_do_not_pass_for_an_empty_one(project, server):
    server.script({"json": {"ok": False, "error": "x"}})
    text = call(project.build(reading(tool="fields: [id]")), "t").text
    assert text == "The reply has none of this tool's `fields`. Its own are: ok, error"


def test_a_plain_text_file_is_shown_as_it_is(project, server):
    server.script({"text": '{ "a":  [1e3] }', "content_type": "text/plain"})
    assert call(project.build(reading()), "t").text == '{ "a":  [1e3] }'
    assert call(project.build(reading(tool="fields: [a]")), "t").text == "a: [1000]"


def test_what_is_no_finite_number_is_shown_but_never_sent(project, server):
    server.script({"text": '[0.5, NaN, "-Inf"]'})
    listing = 'result: {each: response, line: "{item:>6.1%}"}'
    assert call(project.build(reading(tool=listing)), "t").text == " 50.0%\n   NaN\n  -Inf"
    sending = reading('query: {n: "{n:.1f}"}', "args: {n: {}}")
    assert call(project.build(sending), "t", {"n": "NaN"}).is_error


@pytest.mark.parametrize("service", ["auth: {bearer: {env: KEY}}", "headers: {K: {env: KEY}}"])
def test_a_key_that_no_header_can_hold_is_named(project, monkeypatch, service):
    monkeypatch.setenv("KEY", "pasted\u200bkey")
    text = call(project.build(reading(service=service)), "t").text
    assert ("variable KEY" in text, "pasted" in text) == (True, False)


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="The zone cannot be changed here.")
def test_a_date_without_a_zone_to_retry_after_is_in_utc(project, server, monkeypatch):
    package = project.build(reading())
    later = (datetime.now(UTC) + timedelta(seconds=3650)).ctime()
    server.script({"status": 429, "headers": {"Retry-After": later}})
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        text = call(package, "t").text
    time.tzset()
    assert "try again in 36" in text


def test_a_redirect_at_home_keeps_its_key_and_is_retried(project, server, monkeypatch):
    monkeypatch.setenv("KEY", "open-sesame-42")
    server.script({"status": 302, "headers": {"Location": "/y"}}, {"status": 503}, {"json": 1})
    package = project.build(reading(service="auth: {api_key: {env: KEY, query: k}}"))
    assert call(package, "t").text == "1"
    assert [seen.target for seen in server.seen[1:]] == ["/y?k=open-sesame-42"] * 2


def test_a_secure_proxy_may_have_a_private_authority(project):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path("ca.pem")
    package = project.build(reading())
    with Server(tls) as proxy:
        package.configure(proxy=proxy.url, ca_file="ca.pem")
        assert (call(package, "t").text, len(proxy.seen)) == ("ok: true", 1)


def test_a_range_needs_no_proxy_and_socks_needs_its_module(project, server, monkeypatch):
    package = project.build(reading())
    monkeypatch.setitem(sys.modules, "socksio", None)
    monkeypatch.setenv("ALL_PROXY", server.url.replace("http", "socks5"))
    monkeypatch.setenv("NO_PROXY", "example.com, 10.0.0.0/8")
    assert "httpx[socks]" in call(package, "t").text
    monkeypatch.setenv("NO_PROXY", "example.com, 127.0.0.0/8")
    assert call(package, "t").text == "ok: true"
