"""An MCP server that verifies the loopback issuer's tokens, and its clients."""

import socket
import threading
from contextlib import asynccontextmanager, contextmanager

import httpx2
import pytest
import uvicorn
from issuer import running_issuer
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from generated.hosts.mcp import create_server, http_app

HELLO = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": "t", "version": "1"},
    },
}


@pytest.fixture
def issuer(monkeypatch):
    monkeypatch.setattr("generated.runtime.hosts.mcp.tokens._PAUSE_SECONDS", 0)
    with running_issuer() as running:
        yield running


@pytest.fixture
def url(issuer):
    with serving(issuer) as address:
        yield address


@contextmanager
def serving(authority, server=None, **options):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = authority.audience = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        app = http_app(
            server or create_server(), **{"issuer": authority.issuer, "url": url} | options
        )
        web = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
        thread = threading.Thread(target=web.run, args=([listener],))
        thread.start()
        try:
            yield url
        finally:
            web.should_exit = True
            thread.join()


@asynccontextmanager
async def signed_in(url, token, headers=None, **options):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"} | (headers or {})) as http,
        Client(streamable_http_client(url, http_client=http), **options) as client,
    ):
        yield client


def send(url, token, message=HELLO, session=None, method="POST"):
    headers = {"Authorization": f"Bearer {token}", "Accept": "application/json, text/event-stream"}
    headers |= {"Mcp-Session-Id": session} if session else {}
    return httpx2.request(method, url, json=message, headers=headers, timeout=60)
