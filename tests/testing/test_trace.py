"""`toolc call --trace`."""

import re
import sqlite3
import time

import pytest

SPEC = """
secrets: {bot: {env: BOT}}
services:
  shop: {base_url: "http://127.0.0.1:1", auth: {api_key: {env: KEY, query: k}}, retry: {attempts: 1}}
  db: {database: {env: DB}, dialect: sqlite}
tools:
  price:
    hidden: true
    args: {sku: {type: string}}
    request: {service: shop, get: "/p/{sku}", query: {full: true}}
    data: "{response.price}"
  total:
    description: Add up prices.
    steps:
      - parallel:
          - {call: price, with: {sku: slow}, as: a}
          - {call: price, with: {sku: quick}, as: b}
      - let: {both: a + b}
      - require: both < 10
        else: Too dear.
    result: "{both}"
  post:
    description: Post a note.
    steps:
      - request: {service: shop, post: "/{secrets.bot}/n", json: {text: hi, proof: "{upper(secrets.bot)}"}}
        as: made
      - let: {token: made.pass}
    result: Posted.
  users: {description: List users., request: {service: shop, get: /users}}
  count:
    description: Count.
    args: {least: {type: integer}}
    steps: [{sql: "select 2 as n where 2 > :least", service: db, as: rows}]
"""


@pytest.fixture
def trace(project, server, monkeypatch):
    project.write("specs/a.yaml", SPEC)
    sqlite3.connect(project.folder / "a.db").close()
    variables = {"KEY": "key-0123456789", "BOT": "bot:abcdefghij", "DB": project.folder / "a.db"}
    for name, value in {**variables, "SHOP_BASE_URL": server.url}.items():
        monkeypatch.setenv(name, str(value))
    return lambda *args: re.sub(
        r"[\d,]+ ms", "… ms", project.toolc("call", *args, "--trace").stderr
    )


def test_steps_that_overlap_each_keep_their_own_requests(trace, server):
    def answer(handler):
        time.sleep(0.1 * ("slow" in handler.path))
        return {"json": {"price": 1 if "slow" in handler.path else 2}}

    server.script(answer)
    assert trace("total").splitlines() == [
        "a.yaml:15 call price as a -> … ms",
        "  a.yaml:6 request as response -> … ms",
        "    shop: GET /p/slow?full=true -> HTTP 200 OK, 12 bytes, … ms",
        '    = {"price":1}',
        "  = 1",
        "a.yaml:16 call price as b -> … ms",
        "  a.yaml:6 request as response -> … ms",
        "    shop: GET /p/quick?full=true -> HTTP 200 OK, 12 bytes, … ms",
        '    = {"price":2}',
        "  = 2",
        "a.yaml:17 let both = 3",
        "a.yaml:18 require both < 10 -> true",
    ]


def test_it_shows_where_a_call_failed(trace, server):
    server.script({"json": {}})
    assert "a.yaml:17 a + b -> failed\n" in trace("total")
    server.script({"status": 404, "text": "no\x1b[2J such"})
    shown = trace("price", "sku=x")
    assert "HTTP 404 Not Found" in shown and "-> stopped" in shown and "\x1b" not in shown


def test_it_shows_no_secret(trace, server):
    # The key straddles the place where the line is cut.
    echoed = {
        "pass": "s3ss10n-abcdef",
        "seen": "bot:abcdefghij",
        "pad": "x" * 335 + "key-0123456789",
    }
    server.script({"json": echoed})
    shown = trace("post", "--approve")
    assert "On approval:" in shown and 'sent {"text":"hi","proof":"[secret]"}' in shown
    assert "POST /[secret]/n" in shown
    assert not re.search("(?i)abcdefghij|key-0|s3ss10n", shown)


@pytest.mark.parametrize("status", [200, 400])
def test_it_shows_no_password_of_a_reply_that_is_the_result(trace, server, status):
    server.script(
        {"status": status, "json": [{"name": n, "password": f"{n} hunter2"} for n in "ab"]}
    )
    shown = trace("users")
    assert '{"name":"a","password":"blanked-1"}' in shown and "hunter2" not in shown


def test_it_shows_no_password_that_an_attribute_names(trace, server):
    server.script({"text": '<a><set name="password">hunter2</set></a>', "content_type": "text/xml"})
    assert '{"a":{"set":"blanked-1"}}' in trace("users")


def test_no_stand_in_passes_for_a_real_number(trace, server):
    server.script({"json": {"password": 483921, "session": -4839210000}})
    assert '{"password":"blanked-1","session":"blanked-2"}' in trace("users")


@pytest.mark.parametrize("status", [200, 404])
def test_it_leaves_the_result_as_it_is(project, server, status):
    request = "{service: s, get: /a, allow: [404]}"
    project.write("specs/a.yaml", f"""
        services: {{s: {{base_url: "{server.url}"}}}}
        tools: {{t: {{description: Get it., request: {request}, result: "{{response}}"}}}}
    """)  # fmt: skip
    server.script({"status": status, "bytes": b"caf\xe9", "content_type": "text/plain"})
    plain, traced = (project.toolc("call", "t", *more).stdout for more in ([], ["--trace"]))
    assert (traced, "reply.charset" in traced) == (plain, status == 200)


def test_it_shows_a_statement_with_its_values(trace):
    assert trace("count", "least=1").splitlines()[1:3] == [
        "  db: select 2 as n where 2 > :least -> 1 row, … ms",
        '    with {"least":1}',
    ]
