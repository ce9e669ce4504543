"""`toolc drafts`."""

from collections.abc import Coroutine
from pathlib import Path
from typing import Any

import click

from toolc.cli.common import built_package, host_module, named_values, package_option
from toolc.cli.files import context_files, file_option, prepare_folder, save_files, save_option

_user_option = click.option("--user", help="Act as this user: the draft's owner, or a reviewer.")
_scope_option = click.option(
    "--scope", "scopes", multiple=True, metavar="NAME", help="A scope that the reviewer holds."
)
_context_option = click.option(
    "-c", "--context", multiple=True, metavar="NAME=VALUE", help="A context value that is a secret."
)
_Scopes = tuple[str, ...]


@click.group("drafts", invoke_without_command=True)
@click.pass_context
def command(ctx: click.Context) -> None:
    """List, show, approve, reject and resume writes that wait for a person.

    The store is the one named by TOOLC_STORE. The beginning of a draft's id is enough.
    """
    if ctx.invoked_subcommand is None:
        ctx.invoke(list_drafts)


@command.command("list")
@package_option
@_user_option
@_scope_option
@click.option("--all", "every", is_flag=True, help="Include those that are decided or expired.")
def list_drafts(package: Path | None, user: str | None, scopes: _Scopes, every: bool) -> None:
    """List the drafts that wait for their owner or for a reviewer."""
    from toolc.cli.reports import echo

    with built_package(package) as generated:
        find = generated.drafts.history if every else generated.drafts.pending
        drafts = _run(generated, find(user, scopes))
    for draft in drafts:
        preview = " ".join(draft.preview.split())
        preview = preview if len(preview) <= 70 else f"{preview[:69]}…"
        made = f"{draft.created:%Y-%m-%d %H:%M}"
        echo(f"{draft.id[:8]}  {made}  {draft.status:9}  {draft.owner or '-'}  {preview}")
    if not drafts:
        click.echo("No drafts." if every else "No pending drafts.")


@command.command("show")
@click.argument("id")
@package_option
@_user_option
@_scope_option
def show(id: str, package: Path | None, user: str | None, scopes: _Scopes) -> None:
    """Show a draft in full."""
    from toolc.cli.reports import echo
    from toolc.runtime.scalars import dump_json

    with built_package(package) as generated:
        draft = _find(generated, id, user, scopes)
    trail = [
        " ".join(filter(None, [f"{at:%Y-%m-%d %H:%M:%S}", action, by and f"by {by}", reason]))
        for at, action, by, reason in draft.events
    ]
    facts = {
        "id": draft.id,
        "tool": draft.tool,
        "status": draft.status,
        "owner": draft.owner,
        "created": f"{draft.created:%Y-%m-%d %H:%M:%S} UTC",
        "expires": f"{draft.expires:%Y-%m-%d %H:%M:%S} UTC",
        "decided": draft.decided and f"{draft.decided:%Y-%m-%d %H:%M:%S} UTC",
        "by": draft.decided_by,
        "arguments": dump_json(draft.arguments),
        "context": draft.context and dump_json(draft.context),
        "preview": draft.preview,
        "review": ", ".join(draft.review_scopes),
        "writes": "\n".join(f"{write.status}: {write.step}" for write in draft.writes),
        "trail": "\n".join(trail),
        "outcome": draft.outcome,
    }
    for name, value in facts.items():
        if value:
            echo(f"{name:10} {value}".replace("\n", "\n" + " " * 11))


def _carrying_out(name: str, help: str) -> None:
    @command.command(name, help=help)
    @click.argument("id")
    @package_option
    @_user_option
    @_scope_option
    @_context_option
    @file_option
    @save_option
    def carry_out(
        id: str,
        package: Path | None,
        user: str | None,
        scopes: _Scopes,
        context: tuple[str, ...],
        files: tuple[str, ...],
        save: Path | None,
    ) -> None:
        prepare_folder(save)
        with (
            built_package(package) as generated,
            generated.context(**named_values(context) | context_files(generated, files)),
        ):
            draft = _find(generated, id, user, scopes)
            result = _decide(generated, getattr(generated.drafts, name)(draft.id, user, scopes))
            save_files(result.files, save)
        if result.in_review and draft.status == "in review":
            raise click.ClickException(
                "It needs --user and --scope of someone other than its owner."
            )


_carrying_out("approve", "Carry a draft out. The tool's variables and secrets must be set here.")
_carrying_out("resume", "Continue a partly done draft. No write that is done is sent again.")


@command.command("reject")
@click.argument("id")
@package_option
@_user_option
@_scope_option
@click.option("--reason", help="Why. It is kept with the draft.")
def reject(
    id: str, package: Path | None, user: str | None, scopes: _Scopes, reason: str | None
) -> None:
    """Drop a draft."""
    with built_package(package) as generated:
        draft = _find(generated, id, user, scopes)
        _decide(generated, generated.drafts.reject(draft.id, user, scopes, reason))


@command.command("dismiss")
@click.argument("id")
@package_option
@_user_option
@_scope_option
@click.option("--reason", help="Why. It is kept with the draft.")
def dismiss(
    id: str, package: Path | None, user: str | None, scopes: _Scopes, reason: str | None
) -> None:
    """Close a partly done draft, so that nobody resumes it."""
    with built_package(package) as generated:
        draft = _find(generated, id, user, scopes)
        _decide(generated, generated.drafts.dismiss(draft.id, user, scopes, reason))


@command.command("serve", context_settings={"ignore_unknown_options": True})
@package_option
@click.argument("server_options", nargs=-1, type=click.UNPROCESSED)
def serve(package: Path | None, server_options: tuple[str, ...]) -> None:
    """Serve the approval inbox.

    On loopback it prints a link that signs you in. It takes the options of
    `python -m generated.hosts.approvals`:

    \b
    --host ADDRESS       Listen there. Beyond loopback it needs --issuer.
    --port PORT          [default: 8001]
    --user NAME          Who you are, without an issuer. [default: your login]
    --issuer URL         Sign people in by OpenID Connect.
    --client-id ID       The inbox's client at the issuer.
    --url URL            Where people reach it. [default: TOOLC_APPROVALS_URL]
    --user-claim NAME    The claim that names a user. [default: sub]
    --scopes-claim NAME  The claim that holds their scopes. [default: roles]
    --metrics            Serve Prometheus metrics at /metrics.
    --log-level LEVEL    debug, info, warning or error. [default: info]
    """
    from toolc.pipeline.importer import runtime_module

    with built_package(package) as generated:
        host_module(generated, "approvals")
        approvals = runtime_module(generated, "hosts.approvals")
        approvals.run_command(
            approvals.Inbox(generated.TOOLS), server_options, "toolc drafts serve"
        )


def _run(generated: Any, work: Coroutine[Any, Any, Any]) -> Any:
    import asyncio

    try:
        return asyncio.run(work)
    except generated.ToolError as error:
        raise click.ClickException(str(error)) from None


def _find(generated: Any, id: str, user: str | None, scopes: _Scopes) -> Any:
    drafts, found = generated.drafts, []
    if draft := _run(generated, drafts.get(id, user, scopes)):
        return draft
    if id:
        found = _run(generated, drafts.matching(id, user, scopes=scopes))
    if len(found) != 1:
        problem = "Several drafts begin with" if found else "There is no draft"
        whose = (
            f" that {user} owns, or may review with the given --scope" if user and not found else ""
        )
        name = generated.TOOLS.name
        raise click.ClickException(f"{problem} {id!r} in the project {name!r}{whose}.")
    return found[0]


def _decide(generated: Any, decision: Coroutine[Any, Any, Any]) -> Any:
    from toolc.cli.reports import echo

    result = _run(generated, decision)
    echo(result.text)
    if result.is_error:
        raise click.exceptions.Exit(1)
    return result
