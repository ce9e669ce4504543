"""What the MCP server and the approval inbox share: logging, health routes and shutdown."""

import argparse
import asyncio
import ipaddress
import logging
import re
import signal
import socket
import sys
import time
from typing import Any
from urllib.parse import urlsplit

from ..call import LOG
from ..execution import RUNNING_WRITERS
from ..monitoring import enable_prometheus
from ..toolset import Toolset
from .common import framework

SHUTDOWN_SECONDS = 30
# Anybody may ask for readiness, so one answer serves for this long.
_READY_SECONDS = 2


def add_server_options(parser: argparse.ArgumentParser, port: int) -> None:
    parser.add_argument("--host", help="the address to listen on (127.0.0.1)")
    parser.add_argument("--port", type=int, help=f"the port to listen on ({port})")
    parser.add_argument("--metrics", action="store_true", help="serve Prometheus's /metrics")
    levels = ("debug", "info", "warning", "error")
    parser.add_argument("--log-level", choices=levels, default="info", help="what is logged (info)")


def start_server(tools: Toolset, log_level: str) -> None:
    """Log to standard error, and say at once what the tools lack here."""
    if not LOG.hasHandlers():
        handler = logging.StreamHandler()
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        LOG.addHandler(handler)
    LOG.setLevel(log_level.upper())
    for missing in tools.check_sync():
        more = f" and {len(missing.tools) - 5:,} more" if len(missing.tools) > 5 else ""
        LOG.error("%s It affects: %s%s", missing.message, ", ".join(missing.tools[:5]), more)


def is_loopback_name(host_or_origin: str) -> bool:
    name = host_or_origin.lower()
    if name != "::1":
        name = re.sub(r"^https?://|:(\d+|\*)$", "", name).strip("[]")
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"


def checked_url(url: str, name: str) -> str:
    parts = urlsplit(url)
    is_local = parts.scheme == "http" and is_loopback_name(parts.netloc)
    if not (parts.hostname and (parts.scheme == "https" or is_local)):
        raise ValueError(f"{name} must be an https URL, or http on loopback.")
    return url


def bracketed(address: str) -> str:
    return f"[{address}]" if ":" in address else address


class HealthRoutes:
    """ASGI middleware that adds /healthz, /readyz and /metrics, which need no sign-in."""

    def __init__(self, app: Any, tools: Toolset, metrics: bool = False) -> None:
        self.is_draining = False
        self._app, self._tools = app, tools
        self._checked, self._is_ready = float("-inf"), False
        self._responses = framework("starlette.responses", "starlette")
        self._metrics = None
        if metrics:
            self._metrics = framework("prometheus_client", "prometheus-client").make_asgi_app()
            enable_prometheus()

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        path = scope.get("path", "").removeprefix(scope.get("root_path", ""))
        app = self._app
        if scope["type"] != "http":
            pass
        elif path == "/healthz":
            app = self._responses.PlainTextResponse("ok")
        elif path == "/metrics" and self._metrics:
            app = self._metrics
        elif self.is_draining:
            app = self._responses.PlainTextResponse("shutting down", 503, {"Retry-After": "1"})
        elif path == "/readyz":
            answer = ("ready", 200) if await self._ready() else ("not ready: see the log", 503)
            app = self._responses.PlainTextResponse(*answer)
        await app(scope, receive, send)

    async def _ready(self) -> bool:
        if time.monotonic() - self._checked > _READY_SECONDS:
            self._checked = time.monotonic()
            self._is_ready = not await self._tools.check()
        return self._is_ready


def listen(host: str, port: int) -> socket.socket:
    """Bind before serving, so that the port is known even when the system chooses it."""
    if not 0 <= port <= 65535:
        sys.exit("--port must be from 0 to 65535.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        sys.exit(f"Cannot listen on {bracketed(host)}:{port}: {error.strerror}")


async def finish_writes(seconds: float = SHUTDOWN_SECONDS) -> None:
    """Wait for the calls that may write."""
    give_up = time.monotonic() + seconds
    if RUNNING_WRITERS:
        LOG.info("Waiting for %d running calls that write", len(RUNNING_WRITERS))
    while RUNNING_WRITERS and time.monotonic() < give_up:
        await asyncio.sleep(0.05)


async def drain() -> None:
    """Finish the writes, and give the last results time to be sent."""
    give_up = time.monotonic() + SHUTDOWN_SECONDS
    while True:
        await finish_writes(give_up - time.monotonic())
        await asyncio.sleep(0.5)
        # A call that was waiting for the user's answer may have begun to write meanwhile.
        if not RUNNING_WRITERS or time.monotonic() >= give_up:
            return


def serve_http(app: HealthRoutes, listener: socket.socket) -> None:
    uvicorn = framework("uvicorn", "uvicorn")

    class Server(uvicorn.Server):  # type: ignore[misc, name-defined]
        stop_signal: int | None = None

        def handle_exit(self, number: int, frame: Any) -> None:
            # uvicorn would end open streams at once, and their writes with them.
            if app.is_draining and number == signal.SIGINT:
                super().handle_exit(number, frame)
            app.is_draining, self.stop_signal = True, number

        async def on_tick(self, counter: int) -> bool:
            if self.stop_signal is not None and not self.should_exit:
                await drain()
                super().handle_exit(self.stop_signal, None)
            return bool(await super().on_tick(counter))

    # uvicorn raises the signal again when it has stopped, which must not skip the store's `atexit`.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    options = {"log_level": "warning", "ws": "none", "timeout_graceful_shutdown": 5}
    Server(uvicorn.Config(app, **options)).run([listener])
