"""`toolc test`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from toolc.cli.common import live_package, specs_argument

if TYPE_CHECKING:
    from toolc.commands.spec_tests import Verdict


@click.command("test")
@specs_argument
@click.option(
    "-k", "--filter", "wanted", metavar="TEXT", help="Only tests whose tool or name holds this."
)
@click.option(
    "--junit", type=click.Path(dir_okay=False, path_type=Path), help="Write a JUnit XML report."
)
def command(specs: Path | None, wanted: str | None, junit: Path | None) -> None:
    """Run the specs' tests, with scripted replies in place of the services.

    A Python step really runs, unless the test gives its value under `steps`.
    """
    from toolc.cli.reports import echo, report
    from toolc.commands.spec_tests import find_tests, run_tests

    with live_package(specs, for_tests=True) as (package, checked):
        tests = [
            test for test in find_tests(checked) if (wanted or "").lower() in test.title.lower()
        ]
        if not tests:
            missing = f"No test matches `{wanted}`." if wanted else "The specs have no `tests`."
            raise click.ClickException(f"{missing} `toolc call --record` writes one.")
        verdicts = list(run_tests(package, checked, tests))
    report([failure for verdict in verdicts for failure in verdict.failures], err=False)
    for verdict in verdicts:
        for function in dict.fromkeys(verdict.real_writes):
            echo(
                f"{verdict.test.title}: the Python step `{function}` writes, and it ran for real."
                " To keep it from running, give its value under the test's `steps`.",
                err=True,
            )
    failed = sum(bool(verdict.failures) for verdict in verdicts)
    if junit:
        _write_junit(junit, verdicts, failed)
    click.echo(f"{len(verdicts) - failed} passed, {failed} failed")
    if failed:
        raise click.exceptions.Exit(1)


def _write_junit(path: Path, verdicts: list["Verdict"], failed: int) -> None:
    from xml.etree import ElementTree

    from toolc.cli.reports import printable, render

    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root, "testsuite", name="toolc", tests=str(len(verdicts)), failures=str(failed)
    )
    for verdict in verdicts:
        test = verdict.test
        case = ElementTree.SubElement(
            suite,
            "testcase",
            classname=test.tool,
            name=printable(test.name),
            time=f"{verdict.seconds:.3f}",
        )
        if verdict.failures:
            failure = ElementTree.SubElement(
                case, "failure", message=printable(verdict.failures[0].message)
            )
            failure.text = click.unstyle("\n".join(map(render, verdict.failures)))
    path.parent.mkdir(parents=True, exist_ok=True)
    ElementTree.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)
