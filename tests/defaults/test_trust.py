"""Trust is granted, never assumed: a credential reaches only the place that the spec names."""

import base64
import itertools
import json
import random
import string
from urllib.parse import unquote_plus

import pytest

from support import call

CLIENT = "token_url: /in, client_id: {env: ID}, client_secret: {context: pw}"
PASSWORD = '{password: "{secrets.pw}"}'
SIGN_INS = {
    "json": f"login: {{post: /in, json: {PASSWORD}, token: response.access_token}}",
    "form": f"login: {{put: /in, form: {PASSWORD}, token: response.access_token}}",
    "query": f"login: {{get: /in, query: {PASSWORD}, token: response.access_token}}",
    "header": f"login: {{post: /in, headers: {PASSWORD}, token: response.access_token}}",
    "basic": f"oauth2: {{{CLIENT}}}",
    "body": f"oauth2: {{{CLIENT}, client_auth: body}}",
    "refresh": "oauth2: {token_url: /in, refresh_token: {context: pw}}",
    "exchange": "token_exchange: {token_url: /in, subject_token: {context: pw}}",
}
SERVICES = "".join(
    f"  {name}: {{headers: {{X-Gate: open}}, auth: {{{auth}}}}}\n"
    for name, auth in SIGN_INS.items()
)
TOOLS = "".join(
    f"  {name}: {{description: Get it., request: {{service: {name}, get: /data}}}}\n"
    for name in SIGN_INS
)
SPEC = f"""
secrets: {{pw: {{context: pw}}}}
services:
  api: {{}}
{SERVICES}tools:
{TOOLS}  own: {{description: Check it., request: {{service: api, post: /in, json: {PASSWORD}, effect: read}}}}
"""


def all_text(seen):
    basic = seen.headers.get("authorization", "").partition("Basic ")[2]
    return f"{unquote_plus(seen.target)} {seen.headers} {seen.body} {base64.b64decode(basic)}"


@pytest.mark.slow
def test_no_chain_of_redirects_takes_a_credential_to_another_path(project, server, monkeypatch):
    monkeypatch.setenv("ID", "client")
    for name in SIGN_INS:
        monkeypatch.setenv(f"{name.upper()}_BASE_URL", server.url)
    package, pick = project.build(SPEC), random.Random(1)

    def redirect(status, path, keeps_query):
        def reply(handler):
            query = handler.seen.target.partition("?")[2] if keeps_query else ""
            return {"status": status, "headers": {"Location": f"{path}?{query}"}}

        return reply

    for tool, number in itertools.product([*SIGN_INS, "own"], range(25)):
        password = f"horse-{tool}-{number}-battery"
        hops = [
            (pick.choice([301, 302, 303, 307, 308]), pick.choice(["/in/", "/in/x", "/guestbook"]))
            for _ in range(pick.randint(1, 3))
        ]
        replies = [redirect(*hop, keeps_query=pick.random() < 0.5) for hop in hops]
        server.script(*replies, {"json": {"access_token": "token-12345678"}})
        with package.context(pw=password):
            result = call(package, tool)
        reached = {seen.path for seen in server.seen if password in all_text(seen)}
        assert {"/in"} <= reached <= {"/in", "/in/"}, (tool, hops)
        if hops[0][0] == 303 or all(path == "/in/" for _, path in hops):
            assert not result.is_error, (tool, hops)
        else:
            assert not result.is_error or "not sent there" in result.text
        if SIGN_INS.get(tool, "").startswith("login"):
            assert all(seen.headers["x-gate"] == "open" for seen in server.seen)


MARKED = """
context: {badge: {type: string, format: password}}
services: {api: {}}
tools:
  t:
    description: Check it.
    args:
      word: {type: string, format: password}
      login: {type: object, properties: {name: {type: string}, phrase: {type: string, writeOnly: true}}}
    steps:
      - let: {loud: upper(word)}
      - let: {basic: "base64(login.name + ':' + loud)"}
      - request:
          service: api
          post: "/a/x{word}x"
          query: {q: "{login.phrase}", b: "{context.badge}"}
          form: {w: "{word}", basic: "{basic}"}
          effect: read
"""
CODES = "pin cvv otp passcode card_pin verificationCode recovery_code mfa_code".split()


@pytest.mark.parametrize("seed", range(4))
def test_a_recording_and_a_trace_keep_no_secret_wherever_it_travels(project, server, seed):
    pick = random.Random(seed)
    cores = ["".join(pick.choices(string.ascii_lowercase, k=7)) for _ in range(3)]
    word, phrase, badge = (core + "".join(pick.sample(' &+"<%é=', 3)) + "z" for core in cores)
    codes = {name: str(pick.randint(10**5, 10**6)) for name in pick.sample(CODES, 4)}
    reply = {**codes, "note": "Paid by 4242 4242 4242 4242.", "token_count": 123456789012}
    server.script(lambda h: {"json": {**reply, "echo": [h.seen.target, h.seen.body.decode()]}})
    spec = project.write("specs/spec.yaml", MARKED)
    given = json.dumps({"word": word, "login": {"name": "ada", "phrase": phrase}})
    done = project.toolc("call", "t", given, "-c", f"badge={badge}", "--record", "--trace")
    assert project.toolc("test").stdout == "1 passed, 0 failed\n", done.output
    basic = base64.b64encode(f"ada:{word.upper()}".encode()).decode()[6:14]
    for kept in (spec.read_text("utf-8"), done.stderr):
        secrets = [*cores, basic.lower(), *codes.values(), "4242"]
        assert [secret for secret in secrets if secret in kept.lower()] == []
        assert "123456789012" in kept
