"""`toolc test`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from toolc.cli.common import live_package, progress_bar, specs_argument
from toolc.diagnostics import counted

if TYPE_CHECKING:
    from toolc.expressions.instrumentation import Watches
    from toolc.pipeline.build import Checked
    from toolc.testing.probe.project import Report
    from toolc.testing.runner import SpecTest, Verdict


@click.command("test")
@specs_argument
@click.option(
    "-k", "--filter", "wanted", metavar="TEXT", help="Only tests whose tool or name holds this."
)
@click.option(
    "--junit", type=click.Path(dir_okay=False, path_type=Path), help="Write a JUnit XML report."
)
@click.option(
    "--probe",
    is_flag=True,
    help="Also try the tools on arguments and replies that no test has, and list the branches that"
    " no test takes.",
)
def command(specs: Path | None, wanted: str | None, junit: Path | None, probe: bool) -> None:
    """Run the specs' tests, with scripted replies in place of the services.

    A Python step that reads really runs, unless the test gives its value under `steps`. One that
    writes never runs, so the test must give its value.
    """
    from toolc.cli.reports import report
    from toolc.expressions.instrumentation import Watches
    from toolc.testing.runner import find_tests, run_tests

    watches, probed = Watches() if probe else None, None
    with live_package(specs, for_tests=True, watches=watches) as (package, checked):
        tests = [
            test for test in find_tests(checked) if (wanted or "").lower() in test.title.lower()
        ]
        if watches:
            probed = _probe(package, checked, watches, wanted or "", tests)
        elif not tests:
            missing = f"No test matches `{wanted}`." if wanted else "The specs have no `tests`."
            raise click.ClickException(f"{missing} `toolc call --record` writes one.")
        verdicts = probed.verdicts if probed else list(run_tests(package, checked, tests))
    report([failure for verdict in verdicts for failure in verdict.failures], err=False)
    failed = sum(bool(verdict.failures) for verdict in verdicts)
    if junit:
        _write_junit(junit, [*verdicts, *(probed.as_verdicts() if probed else ())])
    if probed:
        _show(probed)
    click.echo(f"{len(verdicts) - failed} passed, {failed} failed")
    if failed or (probed and probed.findings):
        raise click.exceptions.Exit(1)


def _probe(
    package: Any, checked: "Checked", watches: "Watches", wanted: str, tests: list["SpecTest"]
) -> "Report":
    from toolc.testing.probe.project import probe
    from toolc.testing.probe.runner import Bench

    tested = {test.tool for test in tests}
    tools = [t for t in checked.project.all_tools if wanted.lower() in t.name or t.name in tested]
    if not tools:
        missing = f"No tool or test matches `{wanted}`." if wanted else "The specs have no tools."
        raise click.ClickException(missing)
    with progress_bar() as progress:
        return probe(Bench(package, checked, watches.sites), tools, progress)


def _show(probed: "Report") -> None:
    from toolc.cli.reports import echo, report
    from toolc.lint.sizes import tokens

    report([*probed.untaken, *probed.findings], err=False)
    width = max(len(tool.tool) for tool in probed.tools)
    for tool in probed.tools:
        largest = (
            f", largest result {counted(tokens(tool.largest), 'token')}" if tool.largest else ""
        )
        outcome = "skipped" if tool.is_skipped else f"{counted(tool.calls, 'call')}{largest}"
        echo(f"{tool.tool:{width}}  {outcome}")
        for gap in tool.gaps:
            echo(f"{'':{width}}  {'' if tool.is_skipped else 'in part: '}{gap}")
    skipped = sum(tool.is_skipped for tool in probed.tools)
    click.echo(
        f"Probed {counted(len(probed.tools) - skipped, 'tool')}"
        f"{f' and skipped {skipped:,}' if skipped else ''}:"
        f" {counted(len(probed.findings), 'fault')}."
        f" Branches that tests take: {probed.branches - len(probed.untaken):,}"
        f" of {probed.branches:,}."
    )


def _write_junit(path: Path, verdicts: list["Verdict"]) -> None:
    from xml.etree import ElementTree

    from toolc.cli.reports import printable, render

    failed = sum(bool(verdict.failures) for verdict in verdicts)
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
