"""The commands of docs/production.md: two MCP replicas and the inbox, on one PostgreSQL."""

import asyncio
import base64
import json
import os
import re
import shlex
import socket
import string
import subprocess
import sys
import time
from contextlib import ExitStack, suppress

import httpx2
import itsdangerous
import pytest
from check_mcp import YES, text_of
from harness import statuses
from verifying import issuer, signed_in  # noqa: F401

# ruff: noqa: F811

KEY = "k" * 32
ORDER = {"item": "Lamp", "refundable": 500, "id": "R-1"}


def wait_for(holds):
    deadline = time.monotonic() + 60
    while True:
        with suppress(httpx2.TransportError):
            if holds():
                return
        assert time.monotonic() < deadline
        time.sleep(0.05)


class Service:
    def __init__(self, command, stack):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.url, self._stack = f"http://127.0.0.1:{port}", stack
        words = shlex.split(string.Template(command).substitute(os.environ))
        # The last of an option counts, so these keep the server on loopback.
        self._command = [sys.executable, *words[1:], "--host", "127.0.0.1", "--port", str(port)]
        self._command += ["--allow-host", "127.0.0.1"] if "--http" in words else []
        self.start()

    def start(self):
        self.process = self._stack.enter_context(subprocess.Popen(self._command))
        self._stack.callback(self.process.kill)

    def status(self, path):
        return httpx2.get(self.url + path).status_code

    async def restart_during(self, write, shop):
        """Stop the server while the service is still working on the write."""
        shop.open.clear()
        before, running = len(shop.paths), asyncio.create_task(write)
        await asyncio.to_thread(wait_for, lambda: len(shop.paths) > before)
        self.process.terminate()
        await asyncio.to_thread(wait_for, lambda: self.status("/readyz") == 503)
        assert self.status("/healthz") == 200
        shop.open.set()
        result = await running
        assert await asyncio.to_thread(self.process.wait, 60) == 0
        self.start()
        await asyncio.to_thread(wait_for, lambda: self.status("/readyz") == 200)
        return result


@pytest.fixture
def services(issuer, shop, monkeypatch):
    issuer.audience, shop.answer = "https://tools.example.com/mcp", ORDER
    variables = {
        "TOOLC_STORE": os.environ["SHARED_STORE"],
        "TOOLC_MCP_STATE_KEY": KEY,
        "TOOLC_APPROVALS_KEY": KEY,
        "TOOLC_APPROVALS_URL": "http://127.0.0.1",
        "ISSUER": issuer.issuer,
        "BILLING_TOKEN": "tok-7c1e90d2b4",
        **dict.fromkeys(("BILLING_BASE_URL", "CHAT_BASE_URL"), shop.url),
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    mcp, inbox = os.environ["RECIPE"].splitlines()
    with ExitStack() as stack:
        running = [Service(command, stack) for command in (mcp, mcp, inbox)]
        for service in running:
            wait_for(lambda service=service: service.status("/readyz") == 200)
        yield running


def session_of(user):
    """The sign-in itself is tested in a browser. This is the cookie that it leaves."""
    session = {"person": [user, ["finance"], {}, user], "since": time.time(), "csrf": "c"}
    signer = itsdangerous.TimestampSigner(f"{KEY} refunds OpenIdConnect")
    return {"toolc_approvals": signer.sign(base64.b64encode(json.dumps(session).encode())).decode()}


async def test_a_restart_during_a_write_loses_nothing(services, issuer, shop):
    first, second, inbox = services
    token = issuer.token("ana")

    async def refund(replica, amount, state=None):
        answer = {"input_responses": {"confirm": YES}, "request_state": state} if state else {}
        args = {"number": 7, "amount": amount, "reason": "Broken."}
        async with signed_in(f"{replica.url}/mcp", token, elicitation_callback=print) as client:
            # A client that has not listed the tools does so after the call, to check its result.
            await client.list_tools()
            call = client.session.call_tool
            return await call("refund_order", args, allow_input_required=True, **answer)

    asked = await refund(first, 20)
    done = await second.restart_during(refund(second, 20, asked.request_state), shop)
    assert text_of(done).startswith("Refunded 20.00 EUR.")

    asked = await refund(second, 80)
    assert "A reviewer (finance)" in text_of(await refund(first, 80, asked.request_state))
    async with httpx2.AsyncClient(base_url=inbox.url, cookies=session_of("fay")) as browser:
        page = re.search(r"/drafts/[\w-]+", (await browser.get("/")).text)[0]
        form = {"csrf": "c", "seen": "in review 0", "action": "approve"}
        await inbox.restart_during(browser.post(page, data=form), shop)
        assert "Refunded 80.00 EUR." in (await browser.get(page)).text
    assert await statuses() == ["done", "done"]
    assert shop.paths.count("/refunds") == 2
    assert "toolc_calls_total" in httpx2.get(f"{first.url}/metrics").text
