"""`toolc serve`."""

import dataclasses
from pathlib import Path

import click

from toolc.cli.common import checked_or_exit, host_module, locate, specs_option


@click.command("serve", context_settings={"ignore_unknown_options": True})
@specs_option
@click.argument("server_options", nargs=-1, type=click.UNPROCESSED)
def command(specs: Path | None, server_options: tuple[str, ...]) -> None:
    """Serve the tools over MCP, as the specs are now.

    It speaks stdio, and takes the options of `python -m generated.hosts.mcp`:

    \b
    --search                  Offer only search_tools and call_tool.
    --only PATTERN            Offer only these tools. Repeatable.
    --exclude PATTERN         Leave these tools out. Repeatable.
    -c, --context NAME=VALUE  A context value. Repeatable.
    --http                    Speak Streamable HTTP.
    --host ADDRESS            Listen there. [default: 127.0.0.1]
    --port PORT               [default: 8000]
    --allow-host NAME         A name that clients reach the server by.
    --allow-origin URL        A web origin that may call the server.
    --issuer URL              Verify each user's JWT from this issuer.
    --url URL                 Where clients reach /mcp. Needed with --issuer.
    --audience TEXT           The tokens' audience. [default: --url]
    --jwks-url URL            The issuer's keys. [default: from its metadata]
    --scopes-claim NAME       The claim that holds a user's scopes. [default: scope]
    --metrics                 Serve Prometheus metrics at /metrics.
    --log-level LEVEL         debug, info, warning or error. [default: info]

    Beyond loopback, HTTP needs --issuer, or a shared token in TOOLC_MCP_TOKEN.
    """
    from toolc.pipeline.build import generate
    from toolc.pipeline.importer import imported, runtime_module, scratch_folder, write_plainly

    path, settings = locate(specs)
    with scratch_folder() as folder:
        checked = checked_or_exit(path, settings, folder)
        # The project's own `hosts` may leave this one out.
        settings = dataclasses.replace(settings, hosts=("mcp",))
        write_plainly(generate(checked.project, settings), folder)
        with imported(folder) as package:
            host = host_module(package, "mcp")
            run_command = runtime_module(package, "hosts.mcp").run_command
            run_command(host.create_server, server_options, "toolc serve")
