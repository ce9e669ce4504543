"""A pytest plugin for the checks: a shop on loopback, and an empty store for each check."""

import asyncio
import inspect
import json
import socket
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from generated import drafts

ECHO = {
    "config": "a",
    "run_manager": "b",
    "runtime": "c",
    "self": "d",
    "ctx": "e",
    "labels": {"a": "f"},
}
PREVIEW = "Refund 5 of at most 50?"
REFUND = {"amount": 5, "user": "ann"}
LONG = "word " * 9000 + "end"
# Calls that need no approval, and how each one's result ends.
PLAIN_CALLS = [
    ("order_status", {"number": 7}, "Order 7 of ann is packed.", False),
    ("echo", ECHO, "abcdef", False),
    ("order_status", {"number": 0}, "must be at least 1, not 0", True),
    ("refund", {"amount": 99}, "At most 50 can be refunded.", True),
]


@dataclass
class User:
    user_id: str = "ann"
    shop_token: str = "the-shop-token"


class _Shop(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.reads += 1
        self._send({"status": "packed", "most": self.server.most} | self.server.answer)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])) or "null")
        if self.path.startswith("/model"):
            self.server.prompts.append(body)
            return self._send(self.server.replies.pop(0))
        self.server.paths.append(self.path)
        self.server.writes.append(body)
        self.server.open.wait(60)
        return self._send(self.server.answer)

    do_PUT = do_POST

    def _send(self, data):
        self.server.headers.append(dict(self.headers))
        body = json.dumps(data).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture(autouse=True)
def shop(monkeypatch, tmp_path):
    """Records `writes`, holding each until `open` is set. Under /model it plays `replies`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Shop) as server:
        vars(server).update(most=50, reads=0, writes=[], paths=[], prompts=[], replies=[])
        server.headers, server.answer = [], {}
        server.url, server.open = f"http://127.0.0.1:{server.server_port}", threading.Event()
        server.open.set()
        monkeypatch.setenv("API_BASE_URL", server.url)
        monkeypatch.setenv("TOOLC_STORE", str(tmp_path / "store.db"))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def pytest_pyfunc_call(pyfuncitem):
    function = pyfuncitem.obj
    if not inspect.iscoroutinefunction(function):
        return None
    names = inspect.signature(function).parameters
    asyncio.run(function(**{name: pyfuncitem.funcargs[name] for name in names}))
    return True


async def statuses():
    return [draft.status for draft in await drafts.history()]


def on_account(name):
    return vars(User()) | {"account": name}


@contextmanager
def shop_down(shop):
    """Refuse connections at the shop's own address, which a draft's write is bound to."""
    shop.shutdown()
    shop.socket.close()
    shop.socket = socket.socket()
    shop.server_bind()
    try:
        yield
    finally:
        shop.server_activate()
        threading.Thread(target=shop.serve_forever, args=(0.01,), daemon=True).start()


async def cancel_at_the_write(shop, running):
    shop.open.clear()
    task = asyncio.ensure_future(running)
    while not shop.writes and not task.done():
        await asyncio.sleep(0.01)
    task.cancel()
    await asyncio.wait([task])
    shop.open.set()
