"""Runs an MCP server over stdio or Streamable HTTP."""

import argparse
import asyncio
import hmac
import os
import signal
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from ..common import MCP_REQUIREMENT, framework
from ..serving import (
    HealthRoutes,
    add_server_options,
    bracketed,
    checked_url,
    drain,
    finish_writes,
    is_loopback_name,
    listen,
    serve_http,
    start_server,
)

_TOKEN_VARIABLE = "TOOLC_MCP_TOKEN"
_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")


def http_app(
    server: Any,
    *,
    token: str | None = None,
    allowed_hosts: Iterable[str] = (),
    allowed_origins: Iterable[str] = (),
    issuer: str | None = None,
    url: str | None = None,
    audience: str | None = None,
    jwks_url: str | None = None,
    scopes_claim: str | None = None,
) -> Any:
    """Return an ASGI app that serves `server` at /mcp.

    It answers to loopback names and to `allowed_hosts`. Any name beyond loopback needs `token`
    (by default TOOLC_MCP_TOKEN), which clients send as a bearer token, or else `issuer`.

    With `issuer`, each user sends a JWT of their own. `url` is where clients reach /mcp, and is
    the tokens' audience unless `audience` is given. The keys are at `jwks_url`, by default the
    one in the issuer's metadata. `scopes_claim` names a claim, such as `roles`, that holds the
    user's scopes.
    """
    token = token or os.environ.get(_TOKEN_VARIABLE, "").strip()
    hosts, origins = list(allowed_hosts), list(allowed_origins)
    users = getattr(server, "toolc_users", None)
    if issuer is not None:
        if token:
            raise ValueError(f"With an issuer there is no shared token: unset {_TOKEN_VARIABLE}.")
        if not url:
            raise ValueError("With an issuer, give the URL that clients reach /mcp by (--url).")
        if users is None:
            raise ValueError("With an issuer, the server must come from `create_server`.")
        checked_url(issuer, "The issuer")
        keys = checked_url(jwks_url, "The keys' URL") if jwks_url else ""
        hosts.append(bracketed(str(urlsplit(checked_url(url, "The server's URL")).hostname)))
        from .tokens import verifying_app

        # Drafts belong to `user_id`, so it must differ between users even if no tool reads it.
        users.claims.setdefault("user_id", "sub")
        users.scopes_claim = scopes_claim
        security = _transport_security(hosts, origins)
        return verifying_app(server, users, security, issuer, url, audience or url, keys)
    if url or audience or jwks_url or scopes_claim:
        raise ValueError("--url, --audience, --jwks-url and --scopes-claim need --issuer.")
    if users and users.are_expected:
        raise ValueError("The specs have a `claim` or `scopes`, so over HTTP they need --issuer.")
    if not token and not all(map(is_loopback_name, [*hosts, *origins])):
        raise ValueError(
            f"Beyond loopback the server needs a token: set {_TOKEN_VARIABLE}, or give --issuer."
        )
    app = server.streamable_http_app(transport_security=_transport_security(hosts, origins))
    return _behind_token(app, token) if token else app


def _transport_security(hosts: list[str], origins: list[str]) -> Any:
    local = [f"{name}{port}" for name in _LOOPBACK_NAMES for port in ("", ":*")]
    # Left to itself, the SDK drops both checks for any address but loopback.
    settings = framework("mcp.server.transport_security", MCP_REQUIREMENT)
    return settings.TransportSecuritySettings(
        allowed_hosts=[*local, *hosts, *(f"{name}:*" for name in hosts)],
        allowed_origins=[*(f"http://{name}" for name in local), *origins],
    )


def run_command(create_server: Callable[..., Any], argv: Sequence[str] | None, prog: str) -> None:
    parser = _parser(prog)
    options = parser.parse_args(argv)
    try:
        server = _server_for(create_server, options)
        app = _app_for(server, options)
    except ValueError as error:
        parser.error(str(error))
    users = server.toolc_users
    start_server(users.tools.offered() if app is None else users.tools, options.log_level)
    with suppress(KeyboardInterrupt):
        if app is None:
            if withheld := users.tools.keys() - users.tools.offered():
                names = ", ".join(sorted(withheld))
                print(f"Not offered without their scopes in TOOLC_SCOPES: {names}", file=sys.stderr)
            asyncio.run(_serve_stdio(server))
            return
        host = options.host or "127.0.0.1"
        listener = listen(host, 8000 if options.port is None else options.port)
        url = f"http://{bracketed(host)}:{listener.getsockname()[1]}/mcp"
        print(f"Serving MCP at {url}", file=sys.stderr, flush=True)
        serve_http(HealthRoutes(app, users.tools, options.metrics), listener)


def _parser(prog: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog, description="Serve the tools over MCP.")

    def repeatable(*flags: str, metavar: str, help: str) -> None:
        parser.add_argument(*flags, action="append", default=[], metavar=metavar, help=help)

    parser.add_argument("--search", action="store_true", help="offer only search and call")
    repeatable("--only", metavar="PATTERN", help="offer only these tools")
    repeatable("--exclude", metavar="PATTERN", help="leave these tools out")
    repeatable("-c", "--context", metavar="NAME=VALUE", help="a context value")
    parser.add_argument("--http", action="store_true", help="speak Streamable HTTP, not stdio")
    add_server_options(parser, 8000)
    repeatable("--allow-host", metavar="NAME", help="a name that clients reach the server by")
    repeatable("--allow-origin", metavar="URL", help="a web origin that may call the server")
    parser.add_argument("--issuer", metavar="URL", help="verify each user's JWT from this issuer")
    parser.add_argument("--url", help="where clients reach /mcp")
    parser.add_argument("--audience", metavar="TEXT", help="the tokens' audience (--url)")
    parser.add_argument("--jwks-url", metavar="URL", help="the issuer's keys (from its metadata)")
    parser.add_argument("--scopes-claim", metavar="NAME", help="the claim with a user's scopes")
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
    keys = ("issuer", "url", "audience", "jwks_url", "scopes_claim")
    identity = {key: vars(options)[key] for key in keys}
    if not options.http:
        if any(value is not None for value in identity.values()):
            raise ValueError("--issuer and the options that go with it need --http.")
        if options.metrics:
            raise ValueError("--metrics needs --http.")
        if host or options.port is not None or names or options.allow_origin:
            raise ValueError("--host, --port, --allow-host and --allow-origin need --http.")
        return None
    if not 0 <= (options.port or 0) <= 65535:
        raise ValueError("--port must be from 0 to 65535.")
    if host in ("0.0.0.0", "::") and not (names or options.url):
        raise ValueError(f"With --host {host}, name this server with --allow-host.")
    own = [bracketed(host)] if host else []
    app = http_app(
        server, allowed_hosts=[*own, *names], allowed_origins=options.allow_origin, **identity
    )
    for name in (pair.partition("=")[0] for pair in options.context):
        if name in server.toolc_users.claims:
            raise ValueError(f"`{name}` comes from each user's token, so -c cannot set it.")
    return app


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
    async def stop() -> None:
        server.toolc_draining.set()
        await drain()
        await asyncio.to_thread(server.toolc_users.tools.drafts.close)
        # The thread that reads standard input cannot be stopped, and would keep the process alive.
        os._exit(0)

    stopping = []
    with suppress(NotImplementedError):
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGTERM, lambda: stopping.append(loop.create_task(stop())))
    async with framework("mcp.server.stdio", MCP_REQUIREMENT).stdio_server() as streams:
        try:
            await server.run(*streams, server.create_initialization_options())
            await finish_writes()
        finally:
            # What a step printed is still buffered, and would reach the client once the SDK has
            # given standard output back.
            sys.stdout.flush()
