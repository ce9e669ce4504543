"""Which tokens the MCP server takes, and how it keeps up with the issuer's keys."""

import asyncio
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qsl, urlsplit

import httpx2
import jwt
import pytest
from check_mcp import text_of
from issuer import CALLBACK, TEAM, running_issuer
from joserfc.jwk import RSAKey
from mcp import Client
from mcp.client.auth import OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientInformationFull, OAuthClientMetadata
from verifying import issuer, send, serving, url  # noqa: F401
from werkzeug.serving import make_ssl_devcert

from generated.hosts.mcp import create_server
from generated.runtime.hosts.mcp import run_command
from generated.runtime.hosts.mcp import tokens as mcp_tokens

# ruff: noqa: F811


class Browser:
    """What the SDK's OAuth client needs of a person, and of a place for its tokens."""

    tokens = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return OAuthClientInformationFull(
            client_id="chat", redirect_uris=[CALLBACK], token_endpoint_auth_method="none"
        )

    async def visit(self, address):
        self.answer = dict(parse_qsl(urlsplit(httpx2.get(address).headers["location"]).query))

    async def come_back(self):
        return AuthorizationCodeResult(**self.answer)


async def test_a_client_that_knows_only_the_url_signs_in(issuer):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url, browser = f"http://127.0.0.1:{port}/mcp", Browser()
    options = ["--http", "--port", str(port), "--issuer", issuer.issuer, "--url", url]
    command = [sys.executable, "-m", "generated.hosts.mcp", *options]
    about = OAuthClientMetadata(redirect_uris=[CALLBACK], token_endpoint_auth_method="none")
    auth = OAuthClientProvider(url, about, browser, browser.visit, browser.come_back)
    with subprocess.Popen(command, env=os.environ, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any(url in line for line in process.stderr)
            async with (
                httpx2.AsyncClient(auth=auth, timeout=60) as http,
                Client(streamable_http_client(url, http_client=http)) as client,
            ):
                assert text_of(await client.call_tool("whoami", {})) == "ann of sales"
                assert "refund" in [tool.name for tool in (await client.list_tools()).tools]
        finally:
            process.terminate()
    assert browser.tokens.scope == "shop:pay shop:write"


def test_only_a_whole_and_current_token_of_this_issuer_for_this_server(issuer, url, caplog):
    good = issuer.token()
    claims, header = jwt.decode(good, options={"verify_signature": False}), good.split(".")[0]
    named = {"kid": issuer.key.kid}
    refused = {
        "no token": "x",
        "expired": issuer.token(seconds=-2),
        "no expiry": issuer.token(exp=None),
        "not yet valid": issuer.token(nbf=int(time.time()) + 600),
        "another audience": issuer.token(aud="chat"),
        "another issuer": issuer.token(iss=f"{issuer.issuer}/other"),
        "no user": issuer.token(sub=""),
        "no team": issuer.token(**{TEAM: None}),
        "odd scopes": issuer.token(scp=5),
        "unsigned": jwt.encode(claims, None, "none", named),
        "shared secret": jwt.encode(claims, "k" * 32, "HS256", named),
        "altered": ".".join([header, issuer.token("bob").split(".")[1], good.split(".")[2]]),
    }
    issuer.rotate(publish=False)
    refused["unknown key"] = issuer.token()
    for reason, token in refused.items():
        reply = send(url, token)
        assert reply.status_code == 401, reason
        assert "/.well-known/oauth-protected-resource/mcp" in reply.headers["www-authenticate"]
    assert send(url, good).status_code == 200
    assert f"no `{TEAM}` claim" in caplog.text and header not in caplog.text


@pytest.mark.parametrize(("stated", "status"), [(None, 200), ("PS384", 200), ("RS256", 401)])
def test_a_key_is_held_to_an_algorithm_only_if_it_states_one(issuer, url, stated, status):
    claims = jwt.decode(issuer.token(), options={"verify_signature": False})
    issuer.published[0] = RSAKey.import_key(
        issuer.key.as_dict() | ({"alg": stated} if stated else {})
    )
    token = jwt.encode(claims, issuer.key.as_pem(private=True), "PS384", {"kid": issuer.key.kid})
    assert send(url, token).status_code == status


def test_an_audience_and_keys_can_be_named(issuer):
    issuer.metadata_kinds.clear()
    with serving(issuer, audience="api://tools", jwks_url=f"{issuer.issuer}/keys") as url:
        assert send(url, issuer.token()).status_code == 401
        assert send(url, issuer.token(aud=["other", "api://tools"])).status_code == 200


def test_an_issuer_may_have_only_oauth_metadata(issuer, url):
    issuer.metadata_kinds[:] = ["oauth-authorization-server"]
    assert send(url, issuer.token()).status_code == 200


def test_an_issuer_may_have_a_private_certificate(tmp_path, monkeypatch):
    files = make_ssl_devcert(str(tmp_path / "issuer"), "localhost")
    with running_issuer(files) as private, serving(private) as url:
        assert send(url, private.token()).status_code == 503
        monkeypatch.setenv("TOOLC_CA_FILE", files[0])
        assert send(url, private.token()).status_code == 200


def test_an_issuer_under_another_name_is_explained(issuer, caplog):
    with serving(issuer, issuer=f"{issuer.issuer}/") as url:
        assert send(url, issuer.token()).status_code == 503
    assert f"It calls itself {issuer.issuer}," in caplog.text


def test_a_new_key_is_fetched_and_a_withdrawn_one_dropped(issuer, url, monkeypatch):
    old = issuer.token()
    assert ([send(url, old).status_code for _ in range(2)], issuer.fetches) == ([200] * 2, 1)
    issuer.rotate()
    assert [send(url, token).status_code for token in (issuer.token(), old)] == [200, 200]
    del issuer.published[0]
    monkeypatch.setattr(mcp_tokens, "_REFRESH_SECONDS", 0)
    assert any(send(url, old).status_code == 401 for _ in range(200))


def test_a_slow_issuer_holds_up_only_those_who_need_its_new_key(issuer, url):
    old = issuer.token()
    send(url, old)
    issuer.rotate()
    issuer.open.clear()
    with ThreadPoolExecutor() as pool:
        waiting = [pool.submit(send, url, issuer.token()) for _ in range(3)]
        while issuer.fetches < 2:
            time.sleep(0.01)
        assert send(url, old).status_code == 200
        assert issuer.fetches == 2 and not any(reply.done() for reply in waiting)
        issuer.open.set()
        assert [reply.result().status_code for reply in waiting] == [200] * 3


def test_keys_outlast_an_outage_for_a_while(issuer, url, monkeypatch):
    token = issuer.token()
    monkeypatch.setattr(mcp_tokens, "_REFRESH_SECONDS", 0)
    for issuer.is_down, status in [(True, 503), (False, 200), (True, 200), (True, 200)]:
        assert send(url, token).status_code == status
    monkeypatch.setattr(mcp_tokens, "_KEEP_SECONDS", 0)
    assert send(url, token).status_code == 503


async def test_unknown_keys_cannot_flood_the_issuer(issuer, monkeypatch):
    monkeypatch.setattr(mcp_tokens, "_PAUSE_SECONDS", 3600)
    keys = mcp_tokens._Keys(issuer.issuer, "")
    await keys.find(issuer.key.kid)
    asking = [asyncio.create_task(keys.find(str(number))) for number in range(20)]
    done, _ = await asyncio.wait(asking, timeout=0.2)
    assert (done, issuer.fetches) == (set(), 1)


NAMED = "--http --issuer https://id.example --url https://tools.example/mcp"


@pytest.mark.parametrize(
    ("options", "token", "complaint"),
    [
        ("--http", "", "need --issuer"),
        ("--http -c user_id=ann", "s3cret", "need --issuer"),
        (NAMED, "s3cret", "unset TOOLC_MCP_TOKEN"),
        (f"{NAMED} -c team=sales", "", "-c cannot set it"),
        (f"{NAMED} --jwks-url http://id.example/keys", "", "must be an https URL"),
        (NAMED.replace("https://id", "http://id"), "", "must be an https URL"),
        (NAMED.replace("--http ", ""), "", "need --http"),
        ("--http --issuer https://id.example", "", "--url"),
        ("--http --audience tools", "", "need --issuer"),
    ],
)
def test_a_faulty_setup_starts_nothing(options, token, complaint, capsys, monkeypatch):
    monkeypatch.setenv("TOOLC_MCP_TOKEN", token)
    monkeypatch.setattr("socket.create_server", lambda *_, **__: pytest.fail("It listened."))
    with pytest.raises(SystemExit, match="2"):
        run_command(create_server, options.split(), "serve")
    assert complaint in capsys.readouterr().err.splitlines()[-1]
