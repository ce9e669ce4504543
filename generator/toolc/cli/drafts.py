"""`toolc drafts`."""

from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from toolc.cli.common import EXISTING, live_package, named_values
from toolc.cli.files import context_files, file_option, prepare_folder, save_files, save_option

_package_option = click.option(
    "-p",
    "--package",
    type=EXISTING,
    help="The generated package or single file. [default: generated]",
)
_user_option = click.option("--user", help="Act as this user, who must own the draft.")


@click.group("drafts", invoke_without_command=True)
@click.pass_context
def command(ctx: click.Context) -> None:
    """List, show, approve and reject writes that wait for a person.

    The store is the one named by TOOLC_STORE. The beginning of a draft's id is enough.
    """
    if ctx.invoked_subcommand is None:
        ctx.invoke(list_drafts)


@command.command("list")
@_package_option
@_user_option
@click.option("--all", "every", is_flag=True, help="Include those that are decided or expired.")
def list_drafts(package: Path | None, user: str | None, every: bool) -> None:
    """List the pending drafts."""
    from toolc.cli.reports import echo

    with _opened(package) as generated:
        drafts = _run(
            generated, (generated.drafts.history if every else generated.drafts.pending)(user)
        )
    for draft in drafts:
        preview = " ".join(draft.preview.split())
        preview = preview if len(preview) <= 70 else f"{preview[:69]}…"
        made = f"{draft.created:%Y-%m-%d %H:%M}"
        echo(f"{draft.id[:8]}  {made}  {draft.status:9}  {draft.owner or '-'}  {preview}")
    if not drafts:
        click.echo("No drafts." if every else "No pending drafts.")


@command.command("show")
@click.argument("id")
@_package_option
@_user_option
def show(id: str, package: Path | None, user: str | None) -> None:
    """Show a draft in full."""
    from toolc.cli.reports import echo
    from toolc.runtime.scalars import dump_json

    with _opened(package) as generated:
        draft = _find(generated, id, user)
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
        "outcome": draft.outcome,
    }
    for name, value in facts.items():
        if value:
            echo(f"{name:10} {value}".replace("\n", "\n" + " " * 11))


@command.command("approve")
@click.argument("id")
@_package_option
@_user_option
@click.option(
    "-c", "--context", multiple=True, metavar="NAME=VALUE", help="A context value that is a secret."
)
@file_option
@save_option
def approve(
    id: str,
    package: Path | None,
    user: str | None,
    context: tuple[str, ...],
    files: tuple[str, ...],
    save: Path | None,
) -> None:
    """Carry a draft out. The tool's variables and secrets must be set here."""
    prepare_folder(save)
    with (
        _opened(package) as generated,
        generated.context(**named_values(context) | context_files(generated, files)),
    ):
        result = _decide(generated, generated.drafts.approve, id, user)
        save_files(result.files, save)


@command.command("reject")
@click.argument("id")
@_package_option
@_user_option
def reject(id: str, package: Path | None, user: str | None) -> None:
    """Drop a draft."""
    with _opened(package) as generated:
        _decide(generated, generated.drafts.reject, id, user)


@contextmanager
def _opened(package: Path | None) -> Iterator[Any]:
    """Open the code that hosts run, or failing that the specs."""
    from toolc.pipeline.importer import imported
    from toolc.settings import load_settings

    path = package or load_settings().output
    if (path / "catalog.py").exists() or (path.is_file() and path.suffix == ".py"):
        with imported(path) as generated:
            yield generated
    else:
        with live_package(package) as (generated, _):
            yield generated


def _run(generated: Any, work: Coroutine[Any, Any, Any]) -> Any:
    import asyncio

    try:
        return asyncio.run(work)
    except generated.ToolError as error:
        raise click.ClickException(str(error)) from None


def _find(generated: Any, id: str, user: str | None) -> Any:
    drafts, found = generated.drafts, []
    if draft := _run(generated, drafts.get(id, user)):
        return draft
    if id:
        found = _run(generated, drafts.matching(id, user))
    if len(found) != 1:
        problem = "Several drafts begin with" if found else "There is no draft"
        raise click.ClickException(f"{problem} {id!r} in the project {generated.TOOLS.name!r}.")
    return found[0]


def _decide(
    generated: Any, decide: Callable[..., Coroutine[Any, Any, Any]], id: str, user: str | None
) -> Any:
    from toolc.cli.reports import echo

    result = _run(generated, decide(_find(generated, id, user).id, user))
    echo(result.text)
    if result.is_error:
        raise click.exceptions.Exit(1)
    return result
