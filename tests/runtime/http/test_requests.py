"""The request path against servers that are slow, broken or merely busy."""

import asyncio
import gzip
import logging
import socket
import ssl
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import trustme

from support import Server, call


def spec(service=""):
    return f"""
    services:
      api: {{confirm: false, {service}}}
    tools:
      read: {{description: Read it., request: {{service: api, get: /x}}}}
      write: {{description: Write it., request: {{service: api, post: /x, json: {{a: 1}}}}, result: "{{response.id + 1}}"}}
    """


def hang_up(handler):
    return None


def raw(head, chunks):
    def reply(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\n" + head + b"\r\n\r\n")
        for chunk in chunks():
            handler.wfile.write(chunk)

    return reply


def drip():
    for _ in range(100):
        time.sleep(0.1)
        yield b"x"


MISBEHAVIOUR = {
    "slow drip": (lambda: raw(b"Content-Length: 1000", drip), "did not answer within 2 s"),
    "endless": (
        lambda: raw(b"Connection: close", lambda: [b"x" * 2**20] * 4000),
        "larger than 10,000,000 bytes",
    ),
    "cut off": (lambda: raw(b"Content-Length: 1000", lambda: [b"x"]), "connection to `api` failed"),
    "cut-off gzip": (
        lambda: {"bytes": gzip.compress(b"x" * 999)[:-9], "headers": {"Content-Encoding": "gzip"}},
        "cut off",
    ),
    "compressed twice": (
        lambda: {
            "bytes": gzip.compress(gzip.compress(bytes(300_000_000), 1)),
            "headers": {"Content-Encoding": "gzip, gzip"},
        },
        "larger than 10,000,000 bytes",
    ),
}
# tracemalloc sees the bytes that Python and zlib allocate, whatever the parent process holds.
MEASURE = """
import tracemalloc
from generated import TOOLS
tracemalloc.start()
result = TOOLS["read"].call_sync()
print(tracemalloc.get_traced_memory()[1] >> 20, result.is_error, result.text)
"""


@pytest.mark.slow
@pytest.mark.parametrize("name", MISBEHAVIOUR)
def test_a_misbehaving_server_gives_a_short_error_in_little_memory(project, server, name):
    reply, words = MISBEHAVIOUR[name]
    project.build(spec("timeout: 2" if name == "slow drip" else ""))
    server.script(reply())
    megabytes, failed, text = subprocess.check_output(
        [sys.executable, "-c", MEASURE], text=True
    ).split(" ", 2)
    assert (failed, words in text, len(text) < 200) == ("True", True, True), text
    assert int(megabytes) < 150


@pytest.mark.slow
def test_a_thousand_calls_at_once_all_succeed(project, server):
    tool = project.build(spec("timeout: 120")).TOOLS["read"]

    async def many():
        return await asyncio.gather(*(tool.call() for _ in range(1000)))

    assert {result.text for result in asyncio.run(many())} == {"ok: true"}
    assert len(server.seen) == 1000


def test_many_threads_and_successive_loops(project):
    package = project.build(spec())

    async def from_inside_a_loop():
        return package.TOOLS["read"].call_sync()

    ways = [
        package.TOOLS["read"].call_sync,
        lambda: call(package, "read"),
        lambda: asyncio.run(from_inside_a_loop()),
    ]
    with ThreadPoolExecutor(12) as pool:
        assert {result.text for result in pool.map(lambda way: way(), ways * 20)} == {"ok: true"}


def test_calls_share_a_connection_but_no_cookie(project, server):
    ports = set()
    server.script(
        lambda handler: (
            ports.add(handler.client_address) or {"json": {}, "headers": {"Set-Cookie": "s=1"}}
        )
    )
    tool = project.build(spec()).TOOLS["read"]
    tool.call_sync(), tool.call_sync()
    assert len(ports) == 1
    assert "cookie" not in server.seen[1].headers


@pytest.mark.parametrize("headers", [{}, {"Connection": "close"}])
def test_a_connection_that_the_server_closed_is_not_written_to(project, server, headers):
    package, closed = project.build(spec()), threading.Event()

    def hang_up_afterwards(handler):
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        handler.wfile.write(f"HTTP/1.1 200 OK\r\n{head}Content-Length: 2\r\n\r\n{{}}".encode())
        handler.connection.shutdown(socket.SHUT_RDWR)
        closed.set()

    async def run():
        await package.TOOLS["read"].call()
        await asyncio.to_thread(closed.wait, 60)
        return await package.TOOLS["write"].call()

    server.script(hang_up_afterwards, {"json": {"id": 1}})
    assert (asyncio.run(run()).text, len(server.seen)) == ("2", 2)


def test_cancellation_is_the_one_thing_that_is_raised(project, server):
    server.script(raw(b"Content-Length: 1000", drip))
    tool = project.build(spec()).TOOLS["read"]
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(tool.call(), 0.1))


def test_a_read_is_retried_after_a_dropped_connection(project, server):
    server.script(hang_up, {"json": "back"})
    assert call(project.build(spec()), "read").text == "back"


def test_a_write_that_may_have_arrived_is_not_repeated(project, server):
    server.script(hang_up, {"json": {"id": 1}})
    result = call(project.build(spec()), "write")
    assert result.text.startswith("Outcome unknown")
    assert len(server.seen) == 1


def test_a_write_that_was_never_sent_is_retried(project, monkeypatch, caplog):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("API_BASE_URL", f"http://127.0.0.1:{closed.getsockname()[1]}")
        with caplog.at_level(logging.INFO, "toolc"):
            result = call(project.build(spec()), "write")
    assert result.text.startswith("The connection to `api` failed")
    assert caplog.text.count("Retrying") == 2


def test_a_write_with_an_idempotency_key_is_retried_under_the_same_key(project, server):
    server.script(hang_up, {"status": 503}, {"json": {"id": 1}})
    assert call(project.build(spec("idempotency_key: X-Once")), "write").text == "2"
    assert [seen.headers["x-once"] for seen in server.seen] == [
        server.seen[0].headers["x-once"]
    ] * 3


def test_a_write_that_succeeded_says_so_when_the_formatting_fails(project, server):
    assert call(project.build(spec()), "write").text.startswith(
        "The write was done and must not be repeated"
    )


def test_a_proxy_from_the_environment_or_from_code(project, server, monkeypatch):
    package = project.build(spec())
    with Server() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        call(package, "read")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        call(package, "read")
        package.configure(proxy=proxy.url)
        call(package, "read")
        assert ([seen.target for seen in proxy.seen], len(server.seen)) == (
            [f"{server.url}/x"] * 2,
            1,
        )


def test_a_private_authority_and_a_client_certificate(project, monkeypatch):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.configure_trust(tls)
    tls.verify_mode = ssl.CERT_REQUIRED
    authority.cert_pem.write_to_path("ca.pem")
    authority.issue_cert("client").private_key_and_cert_chain_pem.write_to_path("client.pem")
    package = project.build(spec("retry: {attempts: 1}"))
    with Server(tls) as secure:
        monkeypatch.setenv("API_BASE_URL", secure.url)
        assert "CERTIFICATE_VERIFY_FAILED" in call(package, "read").text
        package.configure(ca_file="ca.pem")
        assert "connection to `api` failed" in call(package, "read").text
        package.configure(ca_file="ca.pem", client_cert="client.pem")
        assert call(package, "read").text == "ok: true"


def test_an_injected_transport(project, server):
    package = project.build(spec())
    package.configure(
        transport=httpx.MockTransport(lambda request: httpx.Response(200, json=request.url.path))
    )
    assert (call(package, "read").text, server.seen) == ("/x", [])


@pytest.mark.parametrize(
    ("service", "replies", "begins", "methods"),
    [
        (
            "",
            [{"status": 303, "headers": {"Location": "/y"}}, {"status": 404}],
            "The write was done",
            ["POST", "GET"],
        ),
        (
            "",
            [{"status": 301, "headers": {"Location": "/x/"}}, {"json": {"id": 1}}],
            "2",
            ["POST", "POST"],
        ),
        (
            "idempotency_key: K",
            [{"status": 504}, {"status": 409}],
            "Outcome unknown",
            ["POST", "POST"],
        ),
        (
            "auth: {oauth2: {token_url: /token, client_id: {env: ID}, client_secret: {env: ID}}}",
            [
                {"json": {"access_token": "token-1"}},
                {"status": 303, "headers": {"Location": "/y"}},
                {"status": 401},
            ],
            "Outcome unknown",
            ["POST", "POST", "GET"],
        ),
    ],
    ids=["see other", "moved", "doubt stays", "no second write for a late 401"],
)
def test_a_writes_fate_is_told_from_the_write_itself(
    project, server, monkeypatch, service, replies, begins, methods
):
    monkeypatch.setenv("ID", "client-1234")
    server.script(*replies)
    assert call(project.build(spec(service)), "write").text.startswith(begins)
    assert [seen.method for seen in server.seen] == methods
