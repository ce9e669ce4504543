"""Trust is granted, never assumed: a credential reaches only the place that the spec names."""

import base64
import itertools
import random
from urllib.parse import unquote_plus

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
