"""Runs an MCP server over stdio or Streamable HTTP."""

import argparse
import asyncio
import hmac
import ipaddress
import os
import re
import socket
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

from .adapting import framework

MCP_REQUIREMENT = "mcp>=2.4"
_TOKEN_VARIABLE = "TOOLC_MCP_TOKEN"
_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")


def http_app(
    server: Any,
    *,
    token: str | None = None,
    allowed_hosts: Iterable[str] = (),
    allowed_origins: Iterable[str] = (),
) -> Any:
    """Return an ASGI app that serves `server` at /mcp.

    It answers to loopback names and to `allowed_hosts`. Any name beyond loopback needs `token`
    (by default TOOLC_MCP_TOKEN), which clients send as a bearer token.
    """
    token = token or os.environ.get(_TOKEN_VARIABLE, "").strip()
    hosts, origins = list(allowed_hosts), list(allowed_origins)
    if not token and not all(map(_is_loopback, [*hosts, *origins])):
        raise ValueError(f"Beyond loopback the server needs a token: set {_TOKEN_VARIABLE}.")
    local = [f"{name}{port}" for name in _LOOPBACK_NAMES for port in ("", ":*")]
    # Left to itself, the SDK drops both checks for any address but loopback.
    settings = framework("mcp.server.transport_security", MCP_REQUIREMENT)
    security = settings.TransportSecuritySettings(
        allowed_hosts=[*local, *hosts, *(f"{name}:*" for name in hosts)],
        allowed_origins=[*(f"http://{name}" for name in local), *origins],
    )
    app = server.streamable_http_app(transport_security=security)
    return _behind_token(app, token) if token else app


def run_command(create_server: Callable[..., Any], argv: Sequence[str] | None, prog: str) -> None:
    parser = _parser(prog)
    options = parser.parse_args(argv)
    try:
        server = _server_for(create_server, options)
        app = _app_for(server, options)
    except ValueError as error:
        parser.error(str(error))
    with suppress(KeyboardInterrupt):
        if app is None:
            asyncio.run(_serve_stdio(server))
        else:
            port = 8000 if options.port is None else options.port
            _serve_http(app, options.host or "127.0.0.1", port)


def _parser(prog: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog, description="Serve the tools over MCP.")

    def repeatable(*flags: str, metavar: str, help: str) -> None:
        parser.add_argument(*flags, action="append", default=[], metavar=metavar, help=help)

    parser.add_argument("--search", action="store_true", help="offer only search and call")
    repeatable("--only", metavar="PATTERN", help="offer only these tools")
    repeatable("--exclude", metavar="PATTERN", help="leave these tools out")
    repeatable("-c", "--context", metavar="NAME=VALUE", help="a context value")
    parser.add_argument("--http", action="store_true", help="speak Streamable HTTP, not stdio")
    parser.add_argument("--host", help="the address to listen on (127.0.0.1)")
    parser.add_argument("--port", type=int, help="the port to listen on (8000)")
    repeatable("--allow-host", metavar="NAME", help="a name that clients reach the server by")
    repeatable("--allow-origin", metavar="URL", help="a web origin that may call the server")
    return parser


def _server_for(create_server: Callable[..., Any], options: argparse.Namespace) -> Any:
    if faulty := [pair for pair in options.context if "=" not in pair]:
        raise ValueError(f"`{faulty[0]}` is not of the form name=value.")
    values = dict(pair.split("=", 1) for pair in options.context)
    return create_server(
        only=options.only or None,
        exclude=options.exclude,
        search=options.search,
        context=lambda _: values,
    )


def _app_for(server: Any, options: argparse.Namespace) -> Any:
    host, names = options.host, options.allow_host
    if not options.http:
        if host or options.port is not None or names or options.allow_origin:
            raise ValueError("--host, --port, --allow-host and --allow-origin need --http.")
        return None
    if not 0 <= (options.port or 0) <= 65535:
        raise ValueError("--port must be from 0 to 65535.")
    if host in ("0.0.0.0", "::") and not names:
        raise ValueError(f"With --host {host}, name this server with --allow-host.")
    own = [_bracketed(host)] if host else []
    return http_app(server, allowed_hosts=[*own, *names], allowed_origins=options.allow_origin)


def _bracketed(address: str) -> str:
    return f"[{address}]" if ":" in address else address


def _is_loopback(host_or_origin: str) -> bool:
    name = re.sub(r"^https?://|:(\d+|\*)$", "", host_or_origin.lower()).strip("[]")
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"


def _behind_token(app: Any, token: str) -> Any:
    # The SDK's own check is part of OAuth, and would send clients off to look for an issuer.
    responses = framework("starlette.responses", MCP_REQUIREMENT)
    refusal = responses.PlainTextResponse("Unauthorized", 401, {"WWW-Authenticate": "Bearer"})

    async def guarded(scope: Any, receive: Any, send: Any) -> None:
        scheme, _, given = dict(scope.get("headers", ())).get(b"authorization", b"").partition(b" ")
        known = scheme.lower() == b"bearer" and hmac.compare_digest(given, token.encode())
        await (app if known or scope["type"] == "lifespan" else refusal)(scope, receive, send)

    return guarded


async def _serve_stdio(server: Any) -> None:
    async with framework("mcp.server.stdio", MCP_REQUIREMENT).stdio_server() as streams:
        try:
            await server.run(*streams, server.create_initialization_options())
        finally:
            # What a step printed is still buffered, and would reach the client once the SDK has
            # given standard output back.
            sys.stdout.flush()


def _serve_http(app: Any, host: str, port: int) -> None:
    uvicorn = framework("uvicorn", MCP_REQUIREMENT)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        # Binding here makes the port known, even when the system chooses it.
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        sys.exit(f"Cannot listen on {_bracketed(host)}:{port}: {error.strerror}")
    url = f"http://{_bracketed(host)}:{listener.getsockname()[1]}/mcp"
    print(f"Serving MCP at {url}", file=sys.stderr, flush=True)
    config = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=30)
    uvicorn.Server(config).run([listener])
