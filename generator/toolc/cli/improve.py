"""`toolc improve`."""

import sys
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING

import click

from toolc.cli.common import specs_argument
from toolc.cli.model_options import (
    model_options,
    open_endpoint,
    progress,
    project_with_questions,
    questions_option,
    run_with,
)
from toolc.diagnostics import counted, did_you_mean

if TYPE_CHECKING:
    from toolc.evaluation.improve.rounds import Improver
    from toolc.loader import Node
    from toolc.pipeline.build import Checked


@click.command("improve")
@specs_argument
@click.option("--model", required=True, metavar="NAME", help="The model that will use the tools.")
@click.option("--writer", metavar="NAME", help="The model that drafts. [default: --model]")
@questions_option
@click.option("--only", multiple=True, metavar="PATTERN", help="Reword only these tools (with *).")
@click.option(
    "--rounds",
    type=click.IntRange(1, 10),
    default=2,
    metavar="N",
    help="How often a tool may get a new draft. [default: 2]",
)
@click.option("--apply", is_flag=True, help="Write the changes into the specs.")
@model_options
def command(
    specs: Path | None,
    model: str,
    writer: str | None,
    questions: Path | None,
    only: tuple[str, ...],
    rounds: int,
    apply: bool,
    base_url: str | None,
    top: int | None,
    jobs: int,
    timeout: float | None,
    no_cache: bool,
) -> None:
    """Have a model draft missing wording, and reword tools that get confused.

    A draft is kept only if the linter accepts it and questions that the writer was not shown
    support it: more of them pass, or most pass and no fewer than before. The result is printed as
    a diff. No tool is run.

    \b
    toolc improve --model NAME > wording.diff
    toolc improve --model NAME --apply
    """
    from toolc.cli.reports import echo, printable

    endpoints = [
        open_endpoint(name, base_url, no_cache, timeout) for name in (model, writer or model)
    ]
    from toolc.evaluation.improve.edits import patches
    from toolc.evaluation.improve.rounds import Improver, NothingToJudgeBy

    checked, settings, suite = project_with_questions(specs, questions)
    nodes, (chooser, drafter) = _written_tools(checked, only), endpoints
    improver = Improver(
        checked.project, settings, nodes, suite, chooser, drafter, top, jobs, progress
    )
    try:
        run_with(endpoints, improver.run(rounds))
    except NothingToJudgeBy as error:
        raise click.ClickException(printable(str(error))) from None
    changes = patches(improver.kept, nodes)
    for patch in changes:
        if sys.stdout.isatty():
            echo(patch.diff().replace("\r\n", "\n").removesuffix("\n"))
        else:
            # As bytes, so that no system translates the line endings that `git apply` must match.
            click.echo(patch.diff().encode(), nl=False)
    echo("\n".join(_report(improver)), err=True)
    for patch in changes if apply else ():
        patch.apply()
    if not changes:
        echo("There is nothing to change.", err=True)
    elif apply:
        echo(f"Wrote {counted(len(changes), 'file')}.", err=True)
    else:
        echo("No file was changed. Check that the new words are true, then add --apply.", err=True)


def _written_tools(checked: "Checked", only: tuple[str, ...]) -> dict[str, "Node"]:
    from toolc.cli.reports import printable

    written = checked.specs.sound("tools")
    # Faraday keeps its own wording for a tool that is overridden.
    names = [tool.name for tool in checked.project.tools if tool.overrides != "faraday"]
    for pattern in only:
        if not any(fnmatchcase(name, pattern) for name in names):
            hint = did_you_mean(pattern, names)
            raise click.UsageError(printable(f"--only `{pattern}` matches no tool.{hint}"))
    names = [name for name in names if not only or any(fnmatchcase(name, p) for p in only)]
    nodes = {name: written[name] for name in names if name in written}
    advice = "`toolc import` gives an operation an entry under `tools`."
    if not nodes:
        raise click.UsageError(f"No tool here is written in a spec. {advice}")
    if bulk := len(names) - len(nodes):
        click.echo(f"Left alone, as selected in bulk: {counted(bulk, 'tool')}. {advice}", err=True)
    return nodes


def _report(improver: "Improver") -> Iterator[str]:
    from toolc.lint.sizes import tokens

    for name, notes in improver.notes.items():
        yield from (f"{name}: {note}" for note in dict.fromkeys(notes))
    parts = {"your": slice(improver.given), "the model's": slice(improver.given, None)}
    for whose, part in parts.items():
        if total := len(improver.first[part]):
            before, after = (
                sum(verdict.passed for verdict in run[part])
                for run in (improver.first, improver.last)
            )
            yield f"Of {whose} {counted(total, 'question')}, {before} -> {after} passed."
    if unanswered := sum(verdict.attempt.error is not None for verdict in improver.first):
        yield f"Not judged by, for want of a usable reply: {counted(unanswered, 'question')}."
    before, after = (
        sum(tokens([tool.name, tool.description, tool.parameters]) for tool in project.tools)
        for project in (improver.original, improver.project)
    )
    yield f"The definitions take about {before:,} -> {after:,} tokens."
