"""`toolc check`."""

from pathlib import Path

import click

from toolc.cli.common import built_package, package_option
from toolc.diagnostics import counted, listed


@click.command("check")
@package_option
def command(package: Path | None) -> None:
    """Say whether this environment can run the tools.

    It lists each missing secret, setting, driver and store, and the tools that need it. No request
    is sent to a service.
    """
    from toolc.cli.reports import echo

    with built_package(package) as generated:
        missing, offered = generated.TOOLS.check_sync(), set(generated.TOOLS)
        generated.drafts.close()
    for requirement in missing:
        echo(f"{requirement.message}\n  Needed by {listed(requirement.tools, 8)}.")
    affected = {name for requirement in missing for name in requirement.tools}
    total = len(offered | affected)
    click.echo(f"{total - len(affected):,} of {counted(total, 'tool')} can run here.")
    if missing:
        raise click.exceptions.Exit(1)
