"""`toolc build`."""

import gc
import shlex
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from toolc.cli.common import format_option, locate, progress_bar, specs_argument
from toolc.diagnostics import Diagnostic, Problem, Span, counted, has_errors

if TYPE_CHECKING:
    from toolc.cache import Cache
    from toolc.diagnostics import Progress
    from toolc.pipeline.build import Checked
    from toolc.pipeline.last_build import LastBuild
    from toolc.pipeline.output import Change
    from toolc.settings import Settings

_DIFF_LINES = 200


@click.command("build")
@specs_argument
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    help="The package's folder. [default: generated]",
)
@click.option(
    "--single-file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write one module, not a package.",
)
@click.option(
    "--check", is_flag=True, help="Write nothing; show a diff and fail if the output is stale."
)
@click.option("--strict", is_flag=True, help="Let warnings stop the build too.")
@click.option("--watch", is_flag=True, help="Build again whenever a file changes.")
@format_option
def command(
    specs: Path | None,
    output: Path | None,
    single_file: Path | None,
    check: bool,
    strict: bool,
    watch: bool,
    format: str,
) -> None:
    """Check, lint and generate.

    SPECS is a spec, a folder of specs, or an OpenAPI document whose operations all become tools.
    Defaults come from [tool.toolc] in pyproject.toml.
    """
    if output and single_file:
        raise click.UsageError("Give --output or --single-file, not both.")
    build = _Build(specs, output, single_file, check, strict, format, remembers=not watch)
    if watch:
        _watch(build)
    elif not build.run():
        raise click.exceptions.Exit(1)


@dataclass
class _Build:
    specs: Path | None
    output: Path | None
    single_file: Path | None
    check: bool
    strict: bool
    format: str
    # Watching learns its files from a build that really reads them.
    remembers: bool = True

    def run(self) -> bool:
        from toolc.cache import Cache
        from toolc.loader.parse import collector_paused
        from toolc.loader.text_files import observing_reads
        from toolc.pipeline.last_build import LastBuild

        path, settings = locate(self.specs)
        target = self.single_file or self.output or settings.output
        request = (self.specs, target, bool(self.single_file), self.strict, self.format)
        trees = [path, *filter(None, [settings.templates])]
        # The paths in an annotation depend on more than the files.
        is_plain = self.remembers and self.format in ("text", "json")
        with Cache() as cache:
            last = LastBuild(cache, (request, settings.file.text), trees, target)
            if said := is_plain and last.report():
                self._say(said["findings"], f"{target} is up to date with {said['summary']}.")
                return True
            with observing_reads(last.note_input), collector_paused():
                return self._build(path, settings, target, cache, last)

    def _build(
        self, path: Path, settings: "Settings", target: Path, cache: "Cache", last: "LastBuild"
    ) -> bool:
        from toolc.cli.reports import echo, formatted, tally
        from toolc.codegen import requirements, with_handlers
        from toolc.pipeline import build as stages

        changes: list[Change] | None = None
        files: dict[Path, str] = {}
        with progress_bar() as progress:
            folder = target.parent if self.single_file else target
            checked = stages.check(path, settings, folder, progress, cache=cache)
            found = stages.in_order(stages.summarised(checked.diagnostics))
            if checked.ok and not (self.strict and any(d.severity == "warning" for d in found)):
                checked = replace(checked, project=with_handlers(checked.project))
                try:
                    files, changes = self._generate(checked, settings, target, progress)
                except Problem as problem:
                    found.append(problem.diagnostic)
        if self.check and changes:
            message = f"The output is stale: {counted(len(changes), 'file')} would change."
            found.append(Diagnostic("stale-output", message, Span(target), "Run `toolc build`."))
            lines = [line for change in changes for line in change.diff()]
            more = (
                [f"… and {len(lines) - _DIFF_LINES:,} more lines"]
                if len(lines) > _DIFF_LINES
                else []
            )
            echo("\n".join([*lines[:_DIFF_LINES], *more, ""]), err=self.format != "text")
        tools, counts = (
            counted(len(checked.project.tools), "tool"),
            (f" ({tally(found)})" if found else ""),
        )
        needed = requirements(checked.project)
        if needed and changes is not None:
            counts += f". Where they run, they need `pip install {shlex.join(needed)}`"
        if changes is None:
            outcome = "Nothing was written"
        elif not changes:
            outcome = f"{target} is up to date with {tools}"
        else:
            outcome = f"{target} is stale" if self.check else f"Built {tools} into {target}"
        findings = formatted(found, self.format)
        self._say(findings, f"{outcome}{counts}.")
        if went_well := changes is not None and not has_errors(found):
            last.save(files, {"findings": findings, "summary": tools + counts})
        return went_well

    def _say(self, findings: str, outcome: str) -> None:
        from toolc.cli.reports import echo

        click.echo(findings, err=self.format == "text", nl=False)
        echo(outcome, err=True)

    def _generate(
        self, checked: "Checked", settings: "Settings", target: Path, progress: "Progress"
    ) -> tuple[dict[Path, str], list["Change"]]:
        from toolc.pipeline import build as stages
        from toolc.pipeline import output

        if self.single_file:
            text = stages.generate_single_file(checked.project, settings, progress)
            write_file = output.file_changes if self.check else output.write_file
            return {target: text}, write_file(text, target)
        files = stages.generate(checked.project, settings, progress)
        changes = (output.package_changes if self.check else output.write_package)(files, target)
        return {target / name: text for name, text in files.items()}, changes


def _watch(build: _Build) -> None:
    from toolc.cli.reports import report
    from toolc.pipeline.watch import changes_to_inputs

    for _ in changes_to_inputs(*locate(build.specs)):
        try:
            build.run()
        except Problem as problem:
            report([problem.diagnostic], build.format)
        # A build ages its garbage, which Python would then leave alone.
        gc.collect()
        click.echo("Watching for changes. Ctrl-C stops.", err=True)
