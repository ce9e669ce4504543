"""What the tests share: a recording server on loopback, and building specs in a scratch folder."""

import asyncio
import json
import textwrap
import threading
from contextlib import ExitStack
from dataclasses import dataclass
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl

from click.testing import CliRunner

from toolc.cli import main
from toolc.pipeline.importer import imported

ROOT = Path(__file__).resolve().parent.parent


@dataclass
class Seen:
    method: str
    target: str
    headers: dict
    body: bytes

    @property
    def path(self):
        return self.target.partition("?")[0]

    @property
    def query(self):
        return parse_qsl(self.target.partition("?")[2], keep_blank_values=True)

    @property
    def json(self):
        return json.loads(self.body, parse_float=Decimal)

    @property
    def form(self):
        return parse_qsl(self.body.decode(), keep_blank_values=True)


class Server(ThreadingHTTPServer):
    """Records requests in `seen`, and answers with the scripted replies. The last one repeats.

    A reply is `{status, headers, json | text | bytes, content_type}`, or a function that is given
    the handler and may return such a mapping.
    """

    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.lock = threading.Lock()
        self.script()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def script(self, *replies):
        self.seen, self.replies = [], list(replies) or [{"json": {"ok": True}}]

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients hang up on purpose in some tests."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __getattr__(self, name):
        if name.startswith("do_"):
            return self._answer
        raise AttributeError(name)

    def _answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.seen = Seen(self.command, self.path, headers, body)
        with self.server.lock:
            replies = self.server.replies
            reply = replies[min(len(self.server.seen), len(replies) - 1)]
            self.server.seen.append(self.seen)
        reply = reply(self) if callable(reply) else reply
        if reply is None:
            self.close_connection = True
            return
        text = json.dumps(reply["json"]) if "json" in reply else reply.get("text", "")
        data = reply.get("bytes", text.encode())
        self.send_response(reply.get("status", 200))
        self.send_header("Content-Type", reply.get("content_type", "application/json"))
        self.send_header("Content-Length", str(len(data)))
        for name, value in reply.get("headers", {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *args):
        pass


class Workspace(ExitStack):
    """A project in the working folder, driven through the command line."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(
            text if isinstance(text, bytes) else textwrap.dedent(text).lstrip("\n").encode()
        )
        return path

    def toolc(self, *args, **options):
        return CliRunner().invoke(
            main, [str(arg) for arg in args], catch_exceptions=False, **options
        )

    def build(self, spec=None, *options):
        """Build a spec, and return the imported package."""
        if spec is not None:
            self.write("specs/spec.yaml", spec)
        done = self.toolc("build", *options)
        assert done.exit_code == 0, done.output
        return self.enter_context(imported(self.folder / "generated"))

    def findings(self, spec=None, severity="error"):
        if spec is not None:
            self.write("specs/spec.yaml", spec)
        found = json.loads(self.toolc("build", "--format", "json").stdout)
        return [finding for finding in found if finding["severity"] == severity]


def call(package, tool, args=None, **options):
    return asyncio.run(package.TOOLS[tool].call(args, **options))
