"""`toolc breaking`."""

import os
from pathlib import Path

import click

from toolc.cli.common import locate, specs_argument


@click.command("breaking")
@specs_argument
@click.option(
    "--against",
    required=True,
    metavar="REF_OR_PATH",
    help="A git ref, a generated package or single file, or specs.",
)
@click.option(
    "--format",
    type=click.Choice(["text", "markdown", "json"]),
    default="text",
    help="How changes are printed.",
)
def command(specs: Path | None, against: str, format: str) -> None:
    """List what changed for callers since an earlier build.

    The exit status is 1 if a call that worked may now fail, or a tool may now do more.

    \b
    toolc breaking --against origin/main
    toolc breaking --against ../released/generated --format markdown
    """
    from toolc.breaking import report as formats
    from toolc.breaking.catalogs import BrokenSpecs, NoCatalog, catalog_at, catalog_in_git
    from toolc.breaking.report import count_breaking
    from toolc.breaking.tools import compare
    from toolc.cli.reports import printable, report
    from toolc.pipeline.build import in_order, summarised

    path, settings = locate(specs)
    try:
        new = catalog_at(path, settings, prefer_built=False)
        if os.path.exists(against):
            old = catalog_at(Path(against), settings)
        else:
            # The committed output says nothing about specs other than the project's own.
            other = None if path.resolve() == settings.specs.resolve() else path
            old = catalog_in_git(against, other, settings)
    except NoCatalog as error:
        raise click.UsageError(printable(str(error))) from None
    except BrokenSpecs as broken:
        report(in_order(summarised(broken.diagnostics)))
        raise click.ClickException("Specs with errors cannot be compared.") from None
    changes = compare(old, new)
    layout = {"text": formats.as_text, "markdown": formats.as_markdown, "json": formats.as_json}
    click.echo(layout[format](changes))
    if count_breaking(changes):
        raise click.exceptions.Exit(1)
