"""`secrets`: they reach the service, and nothing else."""

import base64
import hashlib
import hmac

import pytest

from support import Server, call

PASSWORD = "correct horse+battery"
HEAD = """
name: demo
secrets: {password: {env: PASSWORD}}
services: {api: {base_url: "https://api.example.com"}}
tools:
"""


def tool(body, name="run"):
    return f"  {name}: {{description: Do it., {body}}}\n"


@pytest.fixture(autouse=True)
def password(monkeypatch):
    monkeypatch.setenv("PASSWORD", PASSWORD)


def test_a_secret_goes_wherever_a_request_has_a_template(project, server):
    package = project.build(
        HEAD
        + tool("""confirm: false, request: {service: api, post: "/bot{secrets.password}/send",
            query: {key: "{secrets.password}"}, headers: {X-Key: "Key {base64(secrets.password)}"},
            json: {login: {password: "{secrets.password}"}}}""")
    )
    assert not call(package, "run").is_error
    [seen] = server.seen
    assert seen.path == "/botcorrect%20horse%2Bbattery/send"
    assert seen.query == [("key", PASSWORD)]
    assert seen.headers["x-key"] == f"Key {base64.b64encode(PASSWORD.encode()).decode()}"
    assert seen.json == {"login": {"password": PASSWORD}}


@pytest.mark.parametrize(
    "body",
    [
        'result: "{upper(secrets.password)}"',
        "result: \"{secrets['password']}\"",
        'result: ok, data: {it: "{secrets.password}"}',
        'request: {service: api, get: /a, errors: {404: "{secrets.password}"}}',
        "request: {service: api, get: /a, success: response.key == secrets.password}",
        "request: {service: api, get: /a, poll: {until: response.key == secrets.password}}",
        "request: {service: api, get: /a, paginate: {items: page.rows, next: secrets.password}}",
        'request: {service: api, post: /a}, confirm: "Use {secrets.password}"',
        "steps: [{let: {it: secrets.password}}], result: ok",
        "steps: [{require: len(secrets.password) > 3, else: No.}], result: ok",
        "steps: [{request: {service: api, get: /a}, if: secrets.password}], result: ok",
        """steps: [{request: {service: api, get: /a}, each: "split(secrets.password, ',')"}]""",
        'steps: [{call: echo, with: {it: "{secrets.password}"}}]',
        'request: {service: api, get: /a, query: {pin: "{secrets.password:d}"}}',
    ],
)
def test_anywhere_else_it_is_one_error(project, body):
    project.write("specs/echo.py", "def echo(it): return it")
    echo = tool('args: {it: {type: string}}, result: "{it}"', "echo")
    [finding] = project.findings(HEAD + echo + tool(body))
    assert finding["rule"] == "not-allowed" and "secret" in finding["message"]


@pytest.mark.parametrize("head", ["tools:\n", HEAD])
def test_an_argument_may_be_called_secrets(project, head):
    package = project.build(head + tool('args: {secrets: {type: object}}, result: "{secrets.n}"'))
    assert call(package, "run", {"secrets": {"n": 3}}).text == "3"


def test_what_is_computed_from_it_is_blanked_and_its_neighbours_are_not(project, server):
    server.script(lambda handler: {"json": handler.seen.json})
    body = "{without_nulls({'part': secrets.password[2:12], 'sum': sha256(secrets.password), 'name': name})}"
    package = project.build(
        HEAD
        + tool(f"""args: {{name: {{type: string}}}}, confirm: false,
            request: {{service: api, post: /a, json: "{body}"}},
            result: "{{response.part[:9]}} {{response.sum[:9]}} {{response.name}}" """)
    )
    assert call(package, "run", {"name": "Ada Lovelace"}).text == "[secret] [secret] Ada Lovelace"
    assert server.seen[0].json["part"] == PASSWORD[2:12]


def test_an_error_does_not_quote_it(project, server):
    package = project.build(
        HEAD
        + tool('request: {service: api, get: /a, query: {n: "{number(secrets.password[1:])}"}}')
    )
    assert call(package, "run").text == (
        "`number(secrets.password[1:])` cannot be worked out. The reason may quote a secret, and is not given."
    )


SIGNED = HEAD + tool("""confirm: Pay., steps: [{request: {service: api, get: /quote}, as: quote},
    {request: {service: api, post: "/pay/{secrets.password}", query: {key: "{secrets.password}"},
      headers: {X-Sum: "{hmac_sha256(secrets.password, text(quote.sum))}"},
      json: {password: "{secrets.password}", id: "{uuid()}"}}}]""")


def test_a_draft_holds_nothing_of_it_and_outlives_its_rotation(project, server, monkeypatch):
    package = project.build(SIGNED.replace(', id: "{uuid()}"', ""))
    server.script({"json": {"sum": 5, "at": 1}})
    first = call(package, "run")
    monkeypatch.setenv("PASSWORD", "rotated-password")
    second = call(package, "run")
    digests = {draft.write for draft in package.drafts.pending_sync()}
    assert len(digests) == 1 and first.draft_id != second.draft_id
    server.script({"json": {"sum": 5, "at": 2}})
    assert not package.drafts.approve_sync(first.draft_id).is_error
    sent = server.seen[-1]
    assert (sent.path, sent.json) == ("/pay/rotated-password", {"password": "rotated-password"})
    assert sent.headers["x-sum"] == hmac.new(b"rotated-password", b"5", hashlib.sha256).hexdigest()
    assert not any(b"horse" in file.read_bytes() for file in project.folder.glob("store.db*"))


def test_a_draft_covers_what_is_mixed_with_it(project, server):
    package = project.build(SIGNED)
    server.script({"json": {"sum": 5}})
    kept, changed = call(package, "run"), call(package, "run")
    assert not package.drafts.approve_sync(kept.draft_id).is_error
    server.script({"json": {"sum": 500}})
    assert "headers would be different" in package.drafts.approve_sync(changed.draft_id).text


def test_a_missing_one_is_named_before_the_first_request(project, server, monkeypatch):
    outer = tool("steps: [{request: {service: api, get: /first}}, {call: run}]", "outer")
    package = project.build(SIGNED + outer)
    monkeypatch.delenv("PASSWORD")
    assert call(package, "outer").text == (
        "A credential is missing: set the environment variable PASSWORD."
    )
    assert server.seen == []


def test_the_cache_is_kept_apart_by_it(project, server):
    server.script({"json": "Ada's"}, {"json": "Bob's"})
    package = project.build(
        HEAD.replace("env: PASSWORD", "context: key")
        + tool('cache: 60, request: {service: api, get: /a, query: {k: "{secrets.password}"}}')
    )

    def text(key):
        with package.context(key=key):
            return call(package, "run").text

    assert [text("key-1"), text("key-2"), text("key-1")] == ["Ada's", "Bob's", "Ada's"]


def test_it_never_follows_a_url_to_another_server(project, server):
    head = HEAD.replace(
        '.com"}', """.com", hosts: ["127.0.0.1:*"], headers: {X-Key: "K {secrets.password}"}}"""
    )
    steps = """steps: [{request: {service: api, get: /a}, as: a}, {request: {service: api, get: {url: "{a.url}"}%s}}]"""
    package = project.build(
        head + tool(steps % ', query: {k: "{secrets.password}"}') + tool(steps % "", "plain")
    )
    with Server() as other:
        server.script({"json": {"url": f"{other.url}/b"}})
        assert "holds a secret" in call(package, "run").text
        assert other.seen == []
        assert not call(package, "plain").is_error
        assert "x-key" not in other.seen[0].headers
    assert server.seen[0].headers["x-key"] == f"K {PASSWORD}"


def test_a_relative_file_is_found_from_the_spec(project, server):
    project.write("specs/key.txt", "from-a-file\n")
    package = project.build(
        HEAD.replace("env: PASSWORD", "file: key.txt")
        + tool('request: {service: api, get: /a, query: {k: "{secrets.password}"}}')
    )
    call(package, "run")
    assert server.seen[0].query == [("k", "from-a-file")]


def test_a_variable_in_a_body_is_an_error(project):
    spec = HEAD + tool("request: {service: api, post: /a, json: {a: {env: PW}, b: {env: prod}}}")
    found = [finding["message"] for finding in project.findings(spec)]
    assert found == ["Here `env` reads nothing, so this very object would be sent."]


def test_breaking_sees_another_secret(project):
    project.write("old/spec.yaml", SIGNED)
    project.write("specs/spec.yaml", SIGNED.replace("env: PASSWORD", "env: ADMIN"))
    done = project.toolc("breaking", "--against", "old")
    assert done.exit_code == 1 and "other secrets" in done.output and "env ADMIN" in done.output


def test_a_recording_holds_no_credential_and_still_passes(project, server):
    token, jwt, unnamed = "session-token-77", "eyJhbGc.eyJzdWIi.c2ln", "Zq81xKpL0vN5tR7wYc3BdF6h"
    spec = project.write(
        "specs/spec.yaml",
        f"""context: {{pin_password: {{type: string}}}}{HEAD}  run:
    description: Do it.
    steps:
      - request: {{service: api, post: /in, effect: read, json: ["{{secrets.password}}", "{{context.pin_password}}"]}}
        as: session
      - {{request: {{service: api, get: /me, headers: {{X-Key: "{{session.accessToken}}"}}}}, as: me}}
    result: "{{session.accessToken}} {{session.token}} {{session.id}} {{session.key}} {{me}}"
""",
    )
    session = {"accessToken": token, "token": "USDT", "id": jwt, "key": unnamed, "echo": PASSWORD}
    form = {"text": '<input name="csrf_token" value="form-token-1">', "content_type": "text/html"}
    server.script({"json": session}, form)
    done = project.toolc("call", "run", "-c", "pin_password=hunter2", "--record")
    recorded = spec.read_text()
    assert [it for it in (PASSWORD, "hunter2", token, jwt, "form-token-1") if it in recorded] == []
    assert (
        "USDT" in recorded
        and "Warning: replies[0].json.key, result may hold a secret" in done.stderr
    )
    assert project.toolc("test").output == "1 passed, 0 failed\n"


def test_a_secret_named_like_a_keyword_is_concealed_too(project, server):
    server.script(lambda handler: {"json": handler.seen.query[0][1]})
    request = 'request: {service: api, get: /a, query: {k: "{secrets.pass[1:]}"}}'
    package = project.build(HEAD.replace("password:", "pass:") + tool(request))
    assert call(package, "run").text == "[secret]"


def test_a_whole_url_may_be_one(project, server, monkeypatch):
    package = project.build(
        HEAD + tool('request: {service: api, post: {url: "{secrets.password}"}}')
    )
    monkeypatch.setenv("PASSWORD", f"{server.url}/hooks/abc")
    assert not package.drafts.approve_sync(call(package, "run").draft_id).is_error
    assert server.seen[0].path == "/hooks/abc"
    monkeypatch.setenv("PASSWORD", "http://127.0.0.1:1/hooks/abc")
    assert "127" not in call(package, "run").text


@pytest.mark.parametrize(
    "step",
    [
        "request: {service: api, post: /a, form: \"{merge({'a': 1}, {'k': secrets.password})}\"}",
        'request: {service: api, post: /a, multipart: {f: {content: "{secrets.password}", filename: k}}}',
        'request: {service: api, post: /a, file: "{secrets.password}"}',
        'request: {service: api, post: /a, text: "key={secrets.password}"}',
        'request: {service: api, graphql: "mutation($k: ID) {a(k: $k)}", variables: {k: "{secrets.password}"}}',
        'request: {service: api, post: "/a/{item}", json: ["{secrets.password}"]}, each: "[1, 2]"',
    ],
)
def test_no_kind_of_body_brings_it_into_a_draft(project, server, monkeypatch, step):
    server.script({"json": {"data": {"a": 1}}})
    package = project.build(HEAD + tool(f"steps: [{{{step}}}]"))
    draft = call(package, "run").draft_id
    monkeypatch.setenv("PASSWORD", "rotated-password")
    assert not package.drafts.approve_sync(draft).is_error
    assert b"rotated-password" in server.seen[-1].body
