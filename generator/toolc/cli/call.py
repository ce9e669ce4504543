"""`toolc call`."""

import sys
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from toolc.cli.common import find_tool, live_package, named_values, specs_option
from toolc.cli.files import context_files, file_option, prepare_folder, save_files, save_option

if TYPE_CHECKING:
    from toolc.pipeline.stages import Checked


@click.command("call")
@click.argument("tool")
@click.argument("arguments", nargs=-1)
@specs_option
@click.option(
    "-c", "--context", multiple=True, metavar="NAME=VALUE", help="A context value. Repeatable."
)
@click.option("--approve", is_flag=True, help="If the call makes a draft, approve it at once.")
@click.option(
    "--record",
    is_flag=True,
    help="Add the call and its replies to the tool's tests, without secrets.",
)
@click.option(
    "--trace",
    is_flag=True,
    help="Show each step's requests, statuses, time and value, without secrets.",
)
@file_option
@save_option
def command(
    tool: str,
    arguments: tuple[str, ...],
    specs: Path | None,
    context: tuple[str, ...],
    approve: bool,
    record: bool,
    trace: bool,
    files: tuple[str, ...],
    save: Path | None,
) -> None:
    """Try a tool, as the specs are now. Its requests are real.

    ARGUMENTS are name=value pairs, one JSON object, or - to read that from standard input.

    \b
    toolc call fx_convert from_currency=USD to_currency=EUR amount=10
    toolc call fx_convert '{"from_currency": "USD", "to_currency": "EUR"}'
    """
    from toolc.cli.reports import echo
    from toolc.commands.recording import recording
    from toolc.commands.tracing import tracing
    from toolc.expressions.watches import Watches

    is_json = len(arguments) == 1 and (arguments[0] == "-" or arguments[0].lstrip().startswith("{"))
    given = (
        (sys.stdin.read() if arguments[0] == "-" else arguments[0])
        if is_json
        else named_values(arguments)
    )
    values, started = named_values(context), datetime.now(UTC)
    prepare_folder(save)
    watches = Watches()
    with live_package(specs, watches=watches if trace else None) as (package, checked):
        values |= context_files(package, files)
        with package.context(**values), ExitStack() as stack:
            replies = stack.enter_context(recording(package)) if record else []
            if trace:
                stack.enter_context(tracing(package, watches.sites, partial(echo, err=True)))
            result = first = find_tool(package, tool).call_sync(given)
            if approve and first.draft_id:
                echo(f"Approving: {first.preview}", err=True)
                result = package.drafts.approve_sync(first.draft_id)
        echo(result.text)
        save_files(result.files, save)
        if result.draft_id:
            click.echo(f"To carry it out: toolc drafts approve {result.draft_id}", err=True)
        if record:
            _record(checked, tool, given, values, replies, first, result, started)
    if result.is_error:
        raise click.exceptions.Exit(1)


def _record(
    checked: "Checked",
    tool: str,
    given: Any,
    context: dict[str, Any],
    replies: list[dict[str, Any]],
    first: Any,
    result: Any,
    started: datetime,
) -> None:
    from toolc.cli.reports import echo
    from toolc.commands.recording import recorded_test, save_test
    from toolc.commands.redacting import redacted
    from toolc.commands.spec_writing import to_yaml

    if {} in replies:
        raise click.ClickException("Nothing was recorded, because a request got no reply.")
    [compiled] = [found for found in checked.project.all_tools if found.name == tool]
    test, notes = redacted(recorded_test(compiled, given, context, replies, first, result, started))
    for note in notes:
        echo(note, err=True)
    node = checked.specs.sections["tools"].get(tool)
    if node and save_test(node, test):
        echo(f"Added a test to {node.source.file}. Look it over for personal data.", err=True)
    else:
        click.echo("This test could not be added to a spec by itself, so here it is:", err=True)
        echo(to_yaml({"tests": [test]}))
