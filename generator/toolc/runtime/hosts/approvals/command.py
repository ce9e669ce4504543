"""The command that serves the inbox."""

import argparse
import getpass
import secrets
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ..serving import (
    HealthRoutes,
    add_server_options,
    bracketed,
    is_loopback_name,
    listen,
    serve_http,
    start_server,
)
from .app import Inbox
from .sign_in import LocalLink, Person

_DEFAULT_PORT = 8001


def run_command(inbox: Inbox, argv: Sequence[str] | None, prog: str) -> None:
    parser = _parser(prog)
    options = parser.parse_args(argv)
    host, path = options.host or "127.0.0.1", "/"
    try:
        if options.issuer:
            app = _with_issuer(inbox, options)
        elif not is_loopback_name(host):
            raise ValueError("Beyond loopback the inbox needs a sign-in: give --issuer.")
        elif options.client_id or options.url or options.user_claim:
            raise ValueError("--client-id, --url and --user-claim need --issuer.")
        else:
            token, person = secrets.token_urlsafe(), Person(options.user or getpass.getuser())
            sign_in = LocalLink(token, person._replace(scopes=inbox.review_scopes))
            app, path = inbox.app_for(sign_in, ""), f"/sign-in?token={token}"
    except ValueError as error:
        parser.error(str(error))
    start_server(inbox.tools, options.log_level)
    listener = listen(host, _DEFAULT_PORT if options.port is None else options.port)
    url = f"http://{bracketed(host)}:{listener.getsockname()[1]}{path}"
    print(f"Open the approval inbox at {url}", file=sys.stderr, flush=True)
    with suppress(KeyboardInterrupt):
        serve_http(HealthRoutes(app, inbox.tools, options.metrics), listener)


def _with_issuer(inbox: Inbox, options: argparse.Namespace) -> Any:
    if options.user:
        raise ValueError("With --issuer each person signs in, so --user has no effect.")
    return inbox.create_app(
        issuer=options.issuer,
        client_id=options.client_id,
        url=options.url,
        user_claim=options.user_claim,
        scopes_claim=options.scopes_claim,
    )


def _parser(prog: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog, description="Serve the approval inbox.")
    add_server_options(parser, _DEFAULT_PORT)
    parser.add_argument("--user", help="who you are, when there is no issuer (your login name)")
    parser.add_argument("--issuer", metavar="URL", help="sign people in by OpenID Connect")
    parser.add_argument("--client-id", metavar="ID", help="the inbox's client at the issuer")
    parser.add_argument("--url", help="where people reach the inbox (TOOLC_APPROVALS_URL)")
    parser.add_argument("--user-claim", metavar="NAME", help="the claim that names a user (sub)")
    parser.add_argument(
        "--scopes-claim",
        metavar="NAME",
        default="roles",
        help="the claim with their scopes (roles)",
    )
    return parser
