"""What every auth scheme that has a token does: where it sends it, and when it gets a new one."""

import jwt
import pytest

from support import call

CLIENT = "token_url: /token, client_id: {env: ID}, client_secret: {env: KEY}"
JWT = 'key: {env: KEY}, algorithm: HS256, claims: {jti: "{uuid()}"}'
LOGIN = "post: /token, token: response.access_token"
SCHEMES = {
    "oauth2": f"oauth2: {{{CLIENT}, MORE}}",
    "exchange": f"token_exchange: {{{CLIENT}, subject_token: {{env: ID}}, MORE}}",
    "grant": f"jwt: {{{JWT}, token_url: /token, MORE}}",
    "jwt": f"jwt: {{{JWT}, MORE}}",
    "jwt login": f"jwt: {{{JWT}, login: {{{LOGIN}, MORE}}}}",
    "login": f"login: {{{LOGIN}, MORE}}",
}


def build(project, scheme, more):
    auth = SCHEMES[scheme].replace("MORE", more)
    return project.build(f"""
services: {{api: {{base_url: "https://api.example.com", auth: {{{auth}}}}}}}
tools:
  read: {{description: Read., request: {{service: api, get: /me}}}}
  csv: {{description: Read., request: {{service: api, get: /me, reply: {{format: csv}}}}, result: "{{response[0].a}}"}}
  write: {{description: Write., confirm: false, request: {{service: api, post: /me}}}}
""")


@pytest.fixture(autouse=True)
def credentials(monkeypatch):
    monkeypatch.setenv("ID", "the-id-of-this-test")
    monkeypatch.setenv("KEY", "a-key-that-is-long-enough-for-HS256")


def answering(server, *replies):
    """Issue a new token each time, and give the API's replies in order. Returns its requests."""
    asked = []

    def answer(handler):
        if handler.path == "/token":
            return {"json": {"access_token": f"token-number-{len(server.seen)}"}}
        asked.append(handler.seen)
        return replies[min(len(asked), len(replies)) - 1]

    server.script(answer)
    return asked


def claims(token):
    return jwt.decode(token.removeprefix("Bearer "), options={"verify_signature": False})


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_token_is_renewed_on_a_status_and_sent_where_the_spec_says(project, server, scheme):
    asked = answering(server, {"status": 403}, {"json": "in"})
    package = build(project, scheme, 'renew_on: [403], header: X-Token, prefix: "Key "')
    assert call(package, "write").text == "in"
    first, second = (seen.headers["x-token"] for seen in asked)
    assert first != second and second.startswith("Key ")
    assert "authorization" not in asked[0].headers


@pytest.mark.parametrize("scheme", ["oauth2", "login"])
def test_a_rule_finds_a_dead_token_in_a_successful_response(project, server, scheme):
    package = build(project, scheme, 'renew_on: "status == 400 or response.error.code == 99"')
    dead = {"json": {"error": {"code": 99}}}
    for refusal in (dead, {"status": 400, "text": "Expired.", "content_type": "text/plain"}):
        asked = answering(server, refusal, {"json": "in"})
        assert (call(package, "write").text, len(asked)) == ("in", 2)
    asked = answering(server, dead)
    result = call(package, "write")
    assert result.is_error and "code: 99" in result.text and len(asked) == 2
    asked = answering(server, {"text": "a,b\nx,y\n", "content_type": "text/plain"})
    assert (call(package, "csv").text, len(asked)) == ("x", 1)


@pytest.mark.parametrize("first", [{"status": 500}, {"status": 303, "headers": {"Location": "/n"}}])
def test_a_rule_does_not_repeat_a_write_that_may_have_been_made(project, server, first):
    asked = answering(server, first, {"json": {"code": 99}})
    package = build(project, "oauth2", 'renew_on: "status == 500 or response.code == 99"')
    assert call(package, "write").is_error
    assert [seen.method for seen in asked].count("POST") == 1


@pytest.mark.parametrize("seconds", [20, 3600])
def test_a_jwt_lives_exactly_as_long_as_the_spec_says(project, server, seconds):
    call(build(project, "jwt", f"expires_in: {seconds}"), "read")
    token = server.seen[0].headers["authorization"].removeprefix("Bearer ")
    found = jwt.decode(token, "a-key-that-is-long-enough-for-HS256", ["HS256"])
    assert found["exp"] - found["iat"] == seconds


@pytest.mark.parametrize("scheme", ["grant", "jwt login"])
def test_a_retried_assertion_is_a_new_one(project, server, scheme):
    server.script({"status": 503}, {"json": {"access_token": "token-number-1"}}, {"json": "in"})
    assert call(build(project, scheme, "renew_on: [401]"), "read").text == "in"
    sent = [dict(s.form).get("assertion") or s.headers["authorization"] for s in server.seen[:2]]
    assert claims(sent[0])["jti"] != claims(sent[1])["jti"]


@pytest.mark.parametrize(
    ("attributes", "is_sent"),
    [("Domain=localhost", True), ("domain=.LocalHost; Secure", True), ("Domain=other", False)],
)
def test_a_cookie_goes_back_to_a_host_with_no_dot(
    project, server, monkeypatch, attributes, is_sent
):
    monkeypatch.setenv("API_BASE_URL", server.url.replace("127.0.0.1", "localhost"))
    cookie = {"Set-Cookie": f"sid=the-session; {attributes}; Path=/"}
    server.script({"json": {"access_token": "token-number-1"}, "headers": cookie})
    call(build(project, "login", "cookies: true"), "read")
    assert (server.seen[1].headers.get("cookie") == "sid=the-session") is is_sent
