"""`toolc lint`."""

from pathlib import Path

import click

from toolc.cli.common import format_option, locate, progress_bar, specs_argument
from toolc.diagnostics import counted, did_you_mean

_FIX_ROUNDS = 5


@click.command("lint")
@specs_argument
@click.option(
    "--fix", is_flag=True, help="Apply the mechanical fixes, keeping comments and layout."
)
@click.option(
    "--all", "every", is_flag=True, help="List each finding on operations selected in bulk."
)
@click.option("--explain", metavar="RULE", help="Say what a rule checks, and why.")
@format_option
def command(specs: Path | None, fix: bool, every: bool, explain: str | None, format: str) -> None:
    """Check specs and lint their wording.

    SPECS is a spec, a folder of specs, an OpenAPI document, or a JSON list of tool definitions in
    OpenAI's, Anthropic's or MCP's shape. Exits with 1 on a warning or an error.
    """
    from toolc import lint
    from toolc.cli.reports import echo, report, tally
    from toolc.pipeline.build import check_for_lint, in_order, summarised

    if explain is not None:
        if explain not in lint.RULES:
            hint = did_you_mean(explain, lint.RULES) or f" The rules: {', '.join(lint.RULES)}."
            raise click.UsageError(f"There is no rule `{explain}`.{hint}")
        click.echo(lint.explain(explain))
        return
    path, settings = locate(specs)
    fixed = 0
    with progress_bar() as progress:
        checked = check_for_lint(path, settings, progress)
        # One fix can uncover the next, as in "This tool lists".
        for _ in range(_FIX_ROUNDS * fix):
            if not (count := lint.apply_fixes(checked.diagnostics)):
                break
            fixed, checked = fixed + count, check_for_lint(path, settings, progress)
    found = in_order(checked.diagnostics if every else summarised(checked.diagnostics))
    report(found, format, err=False)
    summary = (
        f"Checked {counted(len(checked.project.tools), 'tool')}: {tally(found) or 'no findings'}."
    )
    fixable = sum(diagnostic.fix is not None for diagnostic in found)
    summary += f" Fixed {fixed}." if fixed else f" `--fix` fixes {fixable}." if fixable else ""
    echo(summary, err=True)
    if any(diagnostic.severity != "info" for diagnostic in found):
        raise click.exceptions.Exit(1)
