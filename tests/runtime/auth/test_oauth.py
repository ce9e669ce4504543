"""OAuth's grants, against Authlib's server."""

import asyncio
import base64
import json
import logging
import subprocess
import sys

import jwt
import pytest

from support import call
from toolc.evaluation.isolation import writes_drafted
from toolc.pipeline.importer import runtime_module

CLIENT = "token_url: /token, client_id: {env: ID}, client_secret: {env: SECRET}"


def spec(auth, more=""):
    return f"""
name: demo
services: {{api: {{base_url: "https://api.example.com", auth: {{{auth}}}}}}}
tools:
  me: {{description: Say who., request: {{service: api, get: /me}}}}
  write: {{description: Write., request: {{service: api, post: /me}}}}
{more}"""


@pytest.fixture(autouse=True)
def client(issuer, monkeypatch):
    issuer.register("shop", "shop-secret")
    monkeypatch.setenv("ID", "shop")
    monkeypatch.setenv("SECRET", "shop-secret")


def together(package, count=10):
    async def many():
        return await asyncio.gather(*(package.TOOLS["me"].call() for _ in range(count)))

    return {result.text for result in asyncio.run(many())}


@pytest.mark.parametrize("name, secret", [("urn:shop", "plain-secret"), ("shop", "ab+c%41/d e==")])
def test_a_conforming_server_gets_credentials_encoded(project, issuer, monkeypatch, name, secret):
    issuer.register(name, secret)
    monkeypatch.setenv("ID", name), monkeypatch.setenv("SECRET", secret)
    package = project.build(spec(f"oauth2: {{{CLIENT}}}"))
    assert call(package, "me").text == "the client"
    issuer.access.clear(), issuer.asked.clear()
    assert call(package, "me").text == "the client"
    assert len(issuer.asked) == 1


def test_a_server_that_wants_them_raw_gets_them_so(project, server, monkeypatch):
    monkeypatch.setenv("API_BASE_URL", server.url), monkeypatch.setenv("SECRET", "ab+cd/ef==")
    server.script({"json": {"access_token": "token-one"}}, {"json": "in"})
    assert call(project.build(spec(f"oauth2: {{{CLIENT}}}")), "me").text == "in"
    assert base64.b64decode(server.seen[0].headers["authorization"][6:]) == b"shop:ab+cd/ef=="


def test_a_refusal_is_short_and_is_asked_for_once(project, issuer, monkeypatch):
    monkeypatch.setenv("SECRET", "wrong-secret")
    [text] = together(project.build(spec(f"oauth2: {{{CLIENT}}}")))
    assert text.startswith(
        "`api` refused the sign-in (HTTP 401 Unauthorized): error: invalid_client; "
    )
    assert text.endswith("Check the environment variable ID and the environment variable SECRET.")
    assert len(issuer.asked) == 1


def test_params_are_templates_and_keep_tokens_apart(project, issuer, monkeypatch):
    monkeypatch.setenv("PIN", "pin-12345")
    params = """params: {org: "{context.org}", pin: "{secrets.pin}", claims: '{"a": {"b": 1}}'}"""
    more = "context: {org: {type: string}}\nsecrets: {pin: {env: PIN}}"
    package = project.build(spec(f"oauth2: {{{CLIENT}, {params}}}", more))
    for org in ("north", "south", "north"):
        with package.context(org=org):
            assert call(package, "me").text == "the client"
    assert [(form["org"], form["pin"], form["claims"]) for form in issuer.asked] == [
        (org, "pin-12345", '{"a": {"b": 1}}') for org in ("north", "south")
    ]


REFRESH = spec(f"oauth2: {{{CLIENT}, refresh_token: {{file: mail.token}}}}")


@pytest.fixture
def token_file(project, issuer):
    issuer.refresh["first-refresh-token"] = "ada"
    file = project.write("specs/mail.token", "first-refresh-token\n")
    file.chmod(0o600)
    return file


def test_a_rotated_token_is_written_back(project, issuer, token_file):
    package = project.build(REFRESH)
    assert together(package) == together(package) == {"ada"}
    assert len(issuer.asked) == 1
    assert [token_file.read_text().strip()] == [*issuer.refresh]
    assert token_file.stat().st_mode & 0o777 == 0o600
    issuer.access.clear()
    assert call(package, "me").text == "ada"


@pytest.mark.slow
def test_processes_share_the_file_and_do_not_renew_in_turns(project, issuer, token_file):
    package = project.build(REFRESH)
    assert call(package, "me").text == "ada"
    code = "from generated import TOOLS; tool = TOOLS['me']; tool.args_model; input(); print(tool.call_sync())"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    others = [subprocess.Popen([sys.executable, "-c", code], **pipes) for _ in range(3)]
    for other in others:
        print(file=other.stdin, flush=True)
    assert [other.communicate()[0] for other in others] == ["ada\n"] * 3
    assert call(package, "me").text == "ada"
    assert len(issuer.asked) == 4


def test_another_account_s_token_in_the_file_ends_the_session(project, issuer, token_file):
    package = project.build(REFRESH)
    assert call(package, "me").text == "ada"
    issuer.refresh["bob-s-refresh-token"] = "bob"
    token_file.write_text("bob-s-refresh-token")
    assert call(package, "me").text == "bob"


@pytest.fixture
def token_variable(project, issuer, monkeypatch):
    issuer.refresh["first-refresh-token"] = "ada"
    monkeypatch.setenv("REFRESH", "first-refresh-token")
    return project.build(REFRESH.replace("file: mail.token", "env: REFRESH"))


@pytest.mark.slow
def test_from_a_variable_it_is_shared_through_the_store(project, issuer, token_variable):
    assert call(token_variable, "me").text == "ada"
    command = [sys.executable, "-c", "from generated import TOOLS; print(TOOLS['me'].call_sync())"]
    others = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(3)]
    assert [other.communicate()[0] for other in others] == ["ada\n"] * 3
    issuer.access.clear()
    assert call(token_variable, "me").text == "ada"
    store = project.folder / "store.db"
    assert store.stat().st_mode & 0o777 == 0o600
    for token in ["first-refresh-token", *issuer.refresh]:
        assert token.encode() not in store.read_bytes()
        assert token.encode().hex().encode() not in store.read_bytes()


def test_it_is_not_spent_when_a_new_one_could_not_be_kept(issuer, token_variable, monkeypatch):
    monkeypatch.setenv("TOOLC_STORE", "specs/spec.yaml/store.db")
    assert "Set TOOLC_STORE" in call(token_variable, "me").text
    assert issuer.asked == []


def test_a_writable_file_needs_no_store(project, issuer, token_file, monkeypatch):
    monkeypatch.setenv("TOOLC_STORE", "specs/spec.yaml/store.db")
    assert call(project.build(REFRESH), "me").text == "ada"
    assert [token_file.read_text().strip()] == [*issuer.refresh]


def test_a_token_that_an_evaluation_replaces_outlives_its_scratch_store(issuer, token_variable):
    with writes_drafted():
        assert call(token_variable, "me").text == "ada"
    issuer.access.clear()
    assert call(token_variable, "me").text == "ada"


def test_a_refusal_gives_up_the_turn(issuer, token_variable):
    user = issuer.refresh.pop("first-refresh-token")
    assert "invalid_grant" in call(token_variable, "me").text
    issuer.refresh["first-refresh-token"] = user
    assert call(token_variable, "me").text == "ada"


def test_a_service_account_s_key_file_is_traded_for_a_token(project, issuer, keys):
    issuer.register("robot@example.com", public_key=keys[1])
    account = {"client_email": "robot@example.com", "private_key": keys[0], "private_key_id": "k1"}
    project.write("specs/account.key", json.dumps(account))
    auth = "jwt: {key: {file: account.key}, token_url: /token, claims: {sub: ada, scope: mail}}"
    assert together(project.build(spec(auth))) == {"ada"}
    [form] = issuer.asked
    assert jwt.get_unverified_header(form["assertion"])["kid"] == "k1"


def test_a_key_that_is_none_is_named(project, monkeypatch):
    monkeypatch.setenv("KEY", "{not a key")
    assert call(project.build(spec("jwt: {key: {env: KEY}}")), "me").text == (
        "There is no key for RS256 in the environment variable KEY."
    )


EXCHANGE = spec(f"token_exchange: {{{CLIENT}, audience: crm, scopes: [read]}}")


def test_each_user_s_token_is_exchanged_and_goes_nowhere_else(project, issuer, caplog):
    caplog.set_level(logging.DEBUG)
    issuer.users = {"own-token-of-ada": "ada", "own-token-of-bob": "bob"}
    package = project.build(EXCHANGE.replace("Say who.,", "Say who., cache: 60,"))
    acting_as = runtime_module(package, "context").acting_as

    async def ask(name):
        with acting_as(f"own-token-of-{name}"):
            return (await package.TOOLS["me"].call()).text

    async def both():
        return await asyncio.gather(*map(ask, ["ada", "bob"] * 5))

    assert asyncio.run(both()) == ["ada", "bob"] * 5
    assert [(form["audience"], form["scope"]) for form in issuer.asked] == [("crm", "read")] * 2
    with acting_as("own-token-of-bob"):
        assert package.drafts.approve_sync(call(package, "write").draft_id).text == "bob"
    stored = b"".join(file.read_bytes() for file in project.folder.glob("store.db*"))
    logged = [r.getMessage() for r in caplog.records if not r.name.startswith("authlib")]
    assert "own-token" not in repr([issuer.called, stored, logged])


def test_with_no_user_nothing_is_sent(project, issuer):
    assert "the asking user's token" in call(project.build(EXCHANGE), "me").text
    assert issuer.asked == issuer.called == []


def test_another_host_gives_the_token_as_context(project, issuer):
    issuer.users = {"own-token-of-ada": "ada"}
    package = project.build(EXCHANGE.replace("audience: crm", "subject_token: {context: token}"))
    with package.context(token="own-token-of-ada"):
        assert call(package, "me").text == "ada"


def test_a_user_s_own_token_is_not_sent_on_if_it_comes_back(project, server, monkeypatch):
    monkeypatch.setenv("API_BASE_URL", server.url)
    server.script({"json": {"access_token": "own-token-of-ada"}})
    package = project.build(EXCHANGE.replace("audience: crm", "subject_token: {context: token}"))
    with package.context(token="own-token-of-ada"):
        assert call(package, "me").is_error
    assert [seen.path for seen in server.seen] == ["/token"]


def test_a_placeholder_in_the_token_url_is_an_error(project):
    [finding] = project.findings(EXCHANGE.replace("/token", '"/{context.org}/token"'))
    assert finding["message"] == "`token_url` can hold no placeholder but `{settings.name}`."


def test_a_file_that_cannot_be_written_leaves_the_token_in_the_store(
    project, issuer, token_file, monkeypatch
):
    package = project.build(REFRESH)
    assert package.TOOLS["me"].args_model
    # Permissions would not stop a test that runs as root.
    monkeypatch.setattr(runtime_module(package, "http.auth.oauth2"), "_written", lambda *_: False)
    for _ in range(2):
        assert call(package, "me").text == "ada"
        issuer.access.clear()
    assert token_file.read_text() == "first-refresh-token\n"
