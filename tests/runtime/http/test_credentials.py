"""A service's keys and tokens: where they come from, and that only the service sees them."""

import asyncio
import logging
import threading

import pytest

from runtime.http.test_requests import spec
from support import Server, call

KEYS = "auth: [{api_key: {env: KEY, header: X-Key}}, {api_key: {env: KEY, query: key}}], headers: {X-Team: a}"


def test_a_redirect_keeps_credentials_and_bodies_to_their_origin(project, server, monkeypatch):
    monkeypatch.setenv("KEY", "key-12345678")
    package = project.build(spec(KEYS))
    server.script({"status": 307, "headers": {"Location": "/y"}}, {"json": {"id": 1}})
    assert call(package, "write").text == "2"
    assert (server.seen[1].json, server.seen[1].headers["x-key"]) == ({"a": 1}, "key-12345678")
    with Server() as other:
        server.script(
            {"status": 307, "headers": {"Location": f"{other.url}/y?key=key-12345678&keep=1"}}
        )
        assert call(package, "write").is_error
        assert other.seen == []
        assert not call(package, "read").is_error
        assert other.seen[0].target == "/y?keep=1"
        assert other.seen[0].headers.keys().isdisjoint({"x-key", "x-team"})
    server.script({"status": 302, "headers": {"Location": "/x"}})
    assert "redirected more than 5 times" in call(package, "read").text


def test_a_secret_appears_in_no_result_log_or_file(project, server, monkeypatch, caplog):
    secret = "s3cr/et+key=99"
    monkeypatch.setenv("KEY", secret)
    package = project.build(spec(KEYS))
    server.script(
        lambda h: {
            "status": 400,
            "json": {"url": h.path, "pad": "x" * 440 + secret},
            "headers": {"X-Echo": secret},
        }
    )
    with caplog.at_level(logging.DEBUG):
        text = call(package, "read").text
    assert "[secret]" in text
    assert "X-Echo" in caplog.text
    written = "".join(path.read_text() for path in (project.folder / "generated").rglob("*.py"))
    assert "s3cr" not in text + caplog.text + written


def test_secrets_come_from_files_and_context_at_call_time(project, server, monkeypatch):
    package = project.build(
        spec("auth: {bearer: {file: token.txt}}, headers: {X-User: {context: mine}}")
    )
    assert "the file token.txt" in call(package, "read").text
    project.write("specs/token.txt", "from-file\n")
    monkeypatch.chdir("/")
    assert "context.mine" in call(package, "read").text
    with package.context(mine="from-context"):
        call(package, "read")
    [seen] = server.seen
    assert (seen.headers["authorization"], seen.headers["x-user"]) == (
        "Bearer from-file",
        "from-context",
    )


def test_a_missing_secret_stops_a_tool_before_its_first_step(project, server):
    package = project.build(
        """
        services: {api: {}, later: {base_url: "http://127.0.0.1:1", auth: {basic: {env: LATER_LOGIN}}}}
        tools:
          t: {description: Do it., steps: [{request: {service: api, get: /}}, {request: {service: later, get: /}}]}
        """
    )
    assert "LATER_LOGIN" in call(package, "t").text
    assert server.seen == []


def test_concurrent_callers_share_one_token_and_one_renewal(project, server, monkeypatch):
    monkeypatch.setenv("ID", "shop"), monkeypatch.setenv("SECRET", "secret-1234")
    issued, lock = [], threading.Lock()

    def reply(handler):
        with lock:
            if handler.path == "/token":
                issued.append(handler.seen.form)
                return {"json": {"access_token": f"token-{len(issued)}"}}
        return (
            {"json": "in"}
            if handler.headers["Authorization"] == "Bearer token-2"
            else {"status": 401}
        )

    server.script(reply)
    auth = "auth: {oauth2: {token_url: /token, client_id: {env: ID}, client_secret: {env: SECRET}, client_auth: body}}"
    tool = project.build(spec(auth)).TOOLS["read"]

    async def many():
        return await asyncio.gather(*(tool.call() for _ in range(20)))

    assert {result.text for result in asyncio.run(many())} == {"in"}
    assert (
        issued
        == [
            [
                ("grant_type", "client_credentials"),
                ("client_id", "shop"),
                ("client_secret", "secret-1234"),
            ]
        ]
        * 2
    )


@pytest.mark.parametrize(
    "echo", ["ab\\u002Bcd\\/ef&123==", "ab%2bcd%2fef%26123%3d%3d", "ab%2Bcd/ef&amp;123=="]
)
def test_a_secret_is_blanked_in_any_spelling(project, server, monkeypatch, echo):
    monkeypatch.setenv("KEY", "ab+cd/ef&123==")
    server.script({"text": f'{{"seen": "{echo}"}}'})
    assert call(project.build(spec(KEYS)), "read").text == "seen: [secret]"


def test_blanking_a_secret_does_not_change_data_that_is_sent_on(project, server, monkeypatch):
    monkeypatch.setenv("TENANT", "acme-corp")
    server.script({"json": {"slug": "acme-corp-7"}})
    package = project.build(
        """
        services: {api: {headers: {X-Tenant: {env: TENANT}}}}
        tools:
          t: {description: Get it., steps: [{request: {service: api, get: /}, as: a}, {request: {service: api, get: "/{a.slug}"}}]}
        """
    )
    assert (call(package, "t").text, server.seen[1].path) == ("slug: [secret]-7", "/acme-corp-7")
