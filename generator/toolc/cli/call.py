"""`toolc call`."""

import os
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from toolc.cli.common import find_tool, live_package, named_values, specs_option
from toolc.cli.files import context_files, file_option, prepare_folder, save_files, save_option

if TYPE_CHECKING:
    from toolc.testing.probe.runner import Bench
    from toolc.testing.record import RealCall, Recorder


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
    help="Add the call to the tool's tests, with what it read of its replies and without secrets.",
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
    name=null is null, unless the argument takes only text.

    \b
    toolc call fx_convert from_currency=USD to_currency=EUR amount=10
    toolc call fx_convert '{"from_currency": "USD", "to_currency": "EUR"}'
    """
    from toolc.cli.reports import echo
    from toolc.expressions.instrumentation import Watches
    from toolc.pipeline.importer import runtime_module
    from toolc.testing.probe.runner import Bench
    from toolc.testing.record import RealCall, recording
    from toolc.testing.redaction import SecretArguments
    from toolc.testing.trace import tracing

    is_json = len(arguments) == 1 and (arguments[0] == "-" or arguments[0].lstrip().startswith("{"))
    given = (
        (sys.stdin.read() if arguments[0] == "-" else arguments[0])
        if is_json
        else named_values(arguments)
    )
    values = named_values(context)
    # One command's memory lasts to the next, so that a conversation can be tried step by step.
    conversation = os.environ.get("TOOLC_CONTEXT_CONVERSATION_ID", "toolc call")
    prepare_folder(save)
    watches = Watches()
    with live_package(specs, record, watches if trace or record else None) as (package, checked):
        values |= context_files(package, files)
        with package.context(**{"conversation_id": conversation, **values}), ExitStack() as stack:
            found = find_tool(package, tool)
            given = _with_nulls(given, found.parameters) if isinstance(given, dict) else given
            supplied = runtime_module(package, "context").supplied_context
            declared = {name: (supplied(name), s) for name, s in checked.project.context.items()}
            watching = package, watches.sites, SecretArguments(given, found.parameters, declared)
            recorder = stack.enter_context(recording(*watching)) if record else None
            if trace:
                stack.enter_context(tracing(*watching, partial(echo, err=True)))
            result = first = found.call_sync(given)
            if approve and first.needs_confirmation:
                echo(f"Approving: {first.preview}", err=True)
                result = package.drafts.approve_sync(first.draft_id)
        echo(result.text)
        save_files(result.files, save)
        if result.in_review:
            click.echo("A reviewer can approve it in `toolc drafts serve`.", err=True)
        elif result.draft_id:
            click.echo(f"To carry it out: toolc drafts approve {result.draft_id}", err=True)
        if recorder:
            [compiled] = [found for found in checked.project.all_tools if found.name == tool]
            call = RealCall(compiled, given, values, first, result)
            _record(Bench(package, checked, watches.sites), call, recorder)
    if result.is_error:
        raise click.exceptions.Exit(1)


def _with_nulls(given: dict[str, Any], parameters: dict[str, Any]) -> dict[str, Any]:
    """Read `name=null` as null, unless the argument takes text and no null."""
    from toolc.runtime.validation.arguments import check_value

    def is_null(name: str) -> bool:
        schema = {**parameters["properties"].get(name, {}), "$defs": parameters.get("$defs", {})}
        takes_null, takes_text = (not check_value(v, schema)[1] for v in (None, "null"))
        return takes_null or not takes_text

    return {
        name: None if text == "null" and is_null(name) else text for name, text in given.items()
    }


def _record(bench: "Bench", call: "RealCall", recorder: "Recorder") -> None:
    from toolc.cli.reports import echo, printable
    from toolc.loader.yaml_writer import to_yaml
    from toolc.testing.record import recorded_test, save_test
    from toolc.testing.replay import NotRepeatable

    try:
        with bench.sharing_store(call.tool):
            test, notes = recorded_test(bench, call, recorder)
    except NotRepeatable as reason:
        message = f"Nothing was recorded, because the test would fail: {reason}"
        raise click.ClickException(printable(message)) from None
    for note in notes:
        echo(note, err=True)
    node = bench.checked.specs.sections["tools"].get(call.tool.name)
    if node and save_test(node, test):
        echo(f"Added a test to {node.source.file}. Look it over for personal data.", err=True)
    else:
        click.echo("This test could not be added to a spec by itself, so here it is:", err=True)
        echo(to_yaml({"tests": [test]}))
