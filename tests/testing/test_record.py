"""`toolc call --record` writes a test that passes, and keeps only what the tool reads."""

import json
import textwrap
import time

import pytest
import yaml

SERVICE = {"base_url": "http://127.0.0.1:1", "retry": {"attempts": 1}}
STEPS = """
import pathlib, random
def note():
    with pathlib.Path("ran").open("a") as file:
        file.write("x")
    return {"id": 7}
def roll():
    return random.random()
"""


@pytest.fixture
def record(project, server, monkeypatch):
    def record(tool, *options):
        tools = {"t": {"description": "Do it.", **yaml.safe_load(tool)}}
        spec = yaml.safe_dump({"services": {"s": SERVICE}, "tools": tools}, sort_keys=False)
        path = project.write("specs/a.yaml", spec)
        project.write("specs/steps.py", STEPS)
        monkeypatch.setenv("S_BASE_URL", server.url)
        said, asked = project.toolc("call", "t", "--record", *options), len(server.seen)
        tests = yaml.safe_load(path.read_text())["tools"]["t"].get("tests")
        assert tests, said.output
        assert (project.toolc("test").stdout, len(server.seen)) == ("1 passed, 0 failed\n", asked)
        return tests[0]

    return record


def test_only_what_the_tool_reads_is_kept(record, server):
    def page(number, link):
        user = {"login": f"u{number}", "avatar": "x" * 40}
        items = [{"n": number, "open": True, "user": user, "body": "..."}, {"n": 0, "open": False}]
        text = json.dumps({"items": items, "next": link, "took": 3}).replace("/", "\\/")
        return {"text": text}

    server.script(page(1, f"{server.url}/a?p=2"), page(2, None))
    test = record("""
        request: {service: s, get: /a, paginate: {items: page.items, next: page.next}}
        result: {each: "[i for i in response if i.open]", line: "{item.n} {item.user.login}"}
    """)
    items = [[{"n": n, "open": True, "user": {"login": f"u{n}"}}] for n in (1, 2)]
    assert test["replies"] == [
        {"json": {"items": items[0], "next": "http://service.test/a?p=2"}},
        {"json": {"items": items[1], "next": None}},
    ]


def test_what_only_a_later_request_reads_is_kept(record, server):
    server.script({"json": {"id": 5, "other": 6}}, {"json": {"ok": True}})
    test = record("""
        steps:
          - {request: {service: s, get: /a}, as: a}
          - request: {service: s, get: /b, query: {id: "{a.id}"}}
        result: Done.
    """)
    assert test["replies"] == [{"json": {"id": 5}}, {}]


def test_elements_that_are_not_read_are_left_out(record, server):
    text = "<feed>\n <about><by>Ada</by></about>\n <entry><title>A</title><id/></entry>\n</feed>"
    server.script({"text": text, "content_type": "text/xml"})
    test = record('{request: {service: s, get: /a}, result: "{response.feed.entry.title}"}')
    assert test["replies"][0]["text"] == "<feed><entry><title>A</title></entry></feed>"


def test_a_tool_that_ends_in_an_unindented_list_gets_its_test(record):
    assert record("steps: [{request: {service: s, get: /a}}]")["result"] == "ok: true"


def test_a_poll_that_runs_out_of_time(record, server):
    server.script(lambda _: time.sleep(0.3) or {"json": {"done": False}})
    test = record(
        "request: {service: s, get: /a, poll: {until: response.done, every: 0.1, timeout: 0.5}}"
    )
    assert test["error"] and "still running" in test["result"]


@pytest.mark.slow
def test_random_ids_and_the_clock(record, server):
    server.script(lambda handler: time.sleep(1.1) or {"json": {"echo": handler.path[5:]}})
    test = record("""
        request: {service: s, get: /a, query: {u: "{uuid()}"}}
        result: "{response.echo} {uuid()} {uuid()[:8]} {now()}"
    """)
    ids = [f"00000000-0000-4000-8000-00000000000{n}" for n in (1, 2)]
    assert test["result"] == f"{ids[0]} {ids[1]} 00000000 {test['now'].replace('+00:00', 'Z')}"


def test_headers_of_the_transfer_and_cookies(record, server):
    server.script({"json": [1], "headers": {"set-cookie": "sid=abcdef123456; Path=/", "x-a": "b"}})
    test = record("""
        request: {service: s, get: /a, meta: m}
        result: "{m.headers['content-length']} {m.headers['Set-Cookie']}"
    """)
    assert test["replies"] == [
        {"headers": {"content-length": "3", "set-cookie": "sid=cookie-1; Path=/"}}
    ]


def test_a_python_step_that_writes_is_not_run_again(record, project):
    test = record(
        '{steps: [{python: "steps.py:note", effect: write, as: n}], result: "{n.id}"}', "--approve"
    )
    assert (test["steps"], (project.folder / "ran").read_text()) == ({"n": {"id": 7}}, "x")


def test_a_python_step_that_does_not_repeat_is_given_its_value(record):
    test = record('{steps: [{python: "steps.py:roll", as: n}], result: "{n}"}')
    assert float(test["result"]) == test["steps"]["n"]


@pytest.mark.parametrize(
    ("reply", "result"),
    [
        ({"text": "name,password\nada,hunter2\n", "content_type": "text/csv"}, "response[0].password"),
        ({"json": {"password": 483921}}, "response.password + 0"),
        ({"json": {"token": {"value": "hunter2-hunter2"}}}, "response.token.value"),
        ({"json": [{"name": "DB_PASSWORD", "value": "hunter2"}]}, "response[0].value"),
        ({"text": '{"password": "a hunter2 b",', "content_type": "text/plain"}, "response"),
        ({"text": "<a><secret>a hunter2</secret></a>", "content_type": "text/xml"}, "response.a.secret"),
        ({"text": '<a><n:secret is="plain">a hunter2</n:secret></a>', "content_type": "text/xml"}, "response.a.secret"),
        ({"text": "<a><secret><![CDATA[<hunter2>]]></secret></a>", "content_type": "text/xml"}, "response.a.secret"),
        ({"text": "<a><secret>a &amp; hunter2</secret></a>", "content_type": "text/xml"}, "response.a.secret"),
        ({"text": "<a password='a hunter2'/>", "content_type": "text/xml"}, "response.a.password"),
        ({"text": "<a><set key='db.password'>hunter2</set></a>", "content_type": "text/xml"}, "response.a.set"),
        ({"text": "# Users\nname,password\nada,hunter2\n", "content_type": "text/csv"}, "response[0].password"),
        ({"text": "name,password\nada,hunter2,x\n", "content_type": "text/csv"}, "'none'"),
        ({"text": "user.name,user.password\nada,hunter2\n", "content_type": "text/csv"}, "response"),
        ({"text": "name,Admin User Password\nada,hunter2\n", "content_type": "text/csv"}, "response"),
        ({"text": 'name,password\nada,"a""hunter2"\n', "content_type": "text/csv"}, "response[0].password"),
        ({"json": {"password": "hunter2", "hint": "try hunter2 first"}}, "response.hint"),
        ({"json": {"dsn": "postgres://ada:hunter2@db/x"}}, "response.dsn"),
        ({"text": "<a xmlns:v-1='v'><v-1:Password>hunter2</v-1:Password></a>", "content_type": "text/xml"}, "response.a.Password"),
        ({"text": f"<{'long.' * 9}password>hunter2</{'long.' * 9}password>", "content_type": "text/xml"}, "response"),
        ({"text": '<p name="password" type="text">hunter2</p>', "content_type": "text/xml"}, "response.p"),
        ({"text": "<p><name>db.password</name><value>hunter2</value></p>", "content_type": "text/xml"}, "response.p.value"),
        ({"json": {"dsn": "smtp://ada@a.test:p@hunter2@mail:587"}}, "response.dsn"),
        ({"json": {"dsn": "db://ada:a%40hunter2@db", "same": "a@hunter2"}}, "response"),
        ({"json": {"session": -4839210000}}, "response.session + 0"),
        ({"json": {"use_token": "hunter2-hunter2"}}, "response.use_token"),
    ],
)  # fmt: skip
def test_a_credential_is_blanked_in_whatever_form_it_comes(record, server, reply, result):
    server.script(reply)
    test = record(f'{{request: {{service: s, get: /a}}, result: "{{{result}}}"}}')
    assert "hunter2" not in str(test) and "483921" not in str(test)


def test_a_flag_is_no_credential(record, server):
    server.script({"json": {"has_password": "set", "secret": "no"}})
    result = "{'Set' if response.has_password == 'set' else 'None'}, no {response.secret}"
    test = record(f'{{request: {{service: s, get: /a}}, result: "{result}"}}')
    assert test["result"] == "Set, no no"


@pytest.mark.parametrize("short", [4839, "h4x"])
def test_a_short_credential_is_blanked_though_its_name_is_not_kept(record, server, short):
    server.script({"json": {"name": "password", "value": short}})
    test = record('{request: {service: s, get: /a}, result: "is {response.value}"}')
    assert str(short) not in str(test)


@pytest.mark.parametrize(
    "advice",
    [
        "Enter your password\nat http://a.test:80/@me",
        "Hi, I forgot my password\nThanks, Ada Lovelace",
        "http://[::1]:80#a@b and has_password=2024-03-01",
        "https://a.test:8443?to=ada@a.test or http://a.test:3000,ops@a.test",
        '<session id="1">Opening keynote</session><button name="reset_password">Send it</button>',
    ],
)
def test_what_only_resembles_a_credential_is_kept(record, server, advice):
    server.script({"json": {"year": 2024, "password": 2024, "advice": advice}})
    test = record('{request: {service: s, get: /a}, result: "{response.year} {response.advice}"}')
    assert test["result"] == f"2024 {advice}"


def test_a_short_password_is_blanked_inside_other_text(record, server):
    server.script({"json": {"password": "Xk3p9", "login": "ada / Xk3p9"}})
    test = record('{request: {service: s, get: /a}, result: "{response.login}"}')
    assert test["result"] == "ada / blanked-1"


def test_a_password_that_is_a_word_is_blanked_only_in_its_address(record, server):
    server.script({"json": {"url": "postgres://postgres:postgres@db/app", "kind": "postgres"}})
    test = record('{request: {service: s, get: /a}, result: "{response.url} {response.kind}"}')
    assert test["result"] == "postgres://postgres:blanked@db/app postgres"


def test_it_says_when_stand_ins_change_more_than_themselves(project):
    tool = '{description: Do it., args: {password: {type: string}}, result: "{upper(password)}"}'
    project.write(
        "specs/a.yaml",
        f"tools:\n  t:\n{textwrap.indent(yaml.safe_dump(yaml.safe_load(tool)), '    ')}",
    )
    assert "so read the test" in project.toolc("call", "t", "password=hunter2", "--record").output


def test_a_stand_in_is_as_long_as_it_must_be(record):
    tool = '{args: {password: {type: string, minLength: 12}}, result: "{len(password)}"}'
    assert record(tool, "password=correct-horse")["args"] == {"password": "blanked-1xxxx"}


def test_nothing_is_saved_if_blanking_changes_the_way_that_the_call_goes(record, server):
    server.script({"json": {"password": "changeme"}})
    result = "{'Weak' if response.password == 'changeme' else 'Fine'}"
    with pytest.raises(AssertionError, match="goes another way without its credentials"):
        record(f'{{request: {{service: s, get: /a}}, result: "{result}"}}')


@pytest.mark.parametrize(
    ("text", "label", "reply", "result"),
    [
        ("café", "text/plain", "{charset: latin1}", "response"),
        ('{"a": "café"}', "application/json", "{charset: latin1}", "response.a"),
        ("café", "text/plain; charset=latin1", "{}", "response"),
        ('<?xml version="1.0" encoding="ISO-8859-1"?><a>café</a>', "text/xml", "{}", "response.a"),
    ],
)
def test_a_reply_in_another_charset_keeps_its_text(record, server, text, label, reply, result):
    server.script({"bytes": text.encode("latin1"), "content_type": label})
    test = record(f'{{request: {{service: s, get: /a, reply: {reply}}}, result: "{{{result}}}"}}')
    assert test["result"] == "café"


@pytest.mark.parametrize(
    "reply", ["{charset: cp1251}", "{charset: latin1}", "{charset: shift_jis}"]
)
def test_json_keeps_what_its_charset_cannot_hold(record, server, reply):
    server.script({"text": json.dumps({"a": "René Иван ¥ 😀"})})
    test = record(f'{{request: {{service: s, get: /a, reply: {reply}}}, result: "{{response.a}}"}}')
    assert test["result"] == "René Иван ¥ 😀"


def test_half_of_a_surrogate_pair_in_a_reply(record, server):
    server.script({"text": '{"a": 1, "cut": "\\ud83d"}'})
    assert record('{request: {service: s, get: /a}, result: "{response.a}"}')["result"] == "1"


def test_a_secret_that_comes_back_as_a_number(record, server, monkeypatch):
    monkeypatch.setenv("PIN", "12345678")
    monkeypatch.setitem(SERVICE, "auth", {"bearer": {"env": "PIN"}})
    server.script({"json": {"pin": 12345678, "name": "Ada"}})
    test = record('{request: {service: s, get: /a}, result: "{response.name} {response.pin}"}')
    assert test["result"] == "Ada [secret]"


def test_a_next_page_outside_the_base_path(record, server, monkeypatch):
    first = {"json": [1], "headers": {"link": f'<{server.url}/v10/a?p=2>; rel="next"'}}
    server.script(first, {"json": [2]})
    monkeypatch.setattr(server, "url", f"{server.url}/v1")
    test = record("request: {service: s, get: /a, paginate: {}}")
    assert test["replies"][0]["headers"] == {"link": '<http://service.test/v10/a?p=2>; rel="next"'}


def test_a_recording_shows_the_probe_no_missing_field(record, server, project):
    server.script({"json": [{"price": n, "seller": "x"} for n in (3, 4, 5)]})
    test = record(
        '{request: {service: s, get: /a}, result: "{response[0].price:.2f} of {len(response)}"}'
    )
    assert test["replies"] == [{"json": [{"price": 3}, {"price": 4}, {"price": 5}]}]
    assert "`[0].price`" not in project.toolc("test", "--probe").output


def test_a_result_that_ends_in_a_blank_line(record, server):
    server.script({"json": "a\n\n"})
    assert record('{request: {service: s, get: /a}, result: "{response}"}')["result"] == "a\n\n"


@pytest.mark.parametrize("ending", ["\n\n", "    tests: []\n"])
def test_the_rest_of_the_file_stays_as_it_was(project, ending):
    start = b"# Ours.\r\ntools:\n  t:\n    description: Do it.\n    result: x\n"
    path = project.write("specs/a.yaml", start + ending.encode())
    path.chmod(0o600)
    project.toolc("call", "t", "--record")
    added = b"    tests:\r\n      - {result: x}\r\n" + b"\n\n" * (not ending.strip())
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (start + added, 0o600)


def test_nothing_is_saved_that_would_fail(project, server, monkeypatch):
    monkeypatch.setenv("S_BASE_URL", server.url)
    tool = {"description": "Do it.", "request": {"service": "s", "get": "/a"}}
    spec = yaml.safe_dump({"services": {"s": SERVICE}, "tools": {"t": tool}})
    path = project.write("specs/a.yaml", spec)
    server.script(lambda _: None)
    done = project.toolc("call", "t", "--record")
    assert (done.exit_code, path.read_text()) == (1, spec) and "Nothing was recorded" in done.stderr
