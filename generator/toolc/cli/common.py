"""What several commands share: options, finding the specs, progress, and a runnable package."""

import importlib
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from toolc.diagnostics import Progress, did_you_mean

if TYPE_CHECKING:
    from toolc.expressions.instrumentation import Watches
    from toolc.pipeline.build import Checked
    from toolc.settings import Settings

_QUIET_SECONDS = 1.5


def _remember_format(ctx: click.Context, _: click.Parameter, value: str) -> str:
    ctx.meta["format"] = value
    return value


EXISTING = click.Path(exists=True, path_type=Path)
specs_argument = click.argument("specs", required=False, type=EXISTING)
specs_option = click.option(
    "-s", "--specs", type=EXISTING, help="A spec, a folder of specs or a document. [default: specs]"
)
format_option = click.option(
    "--format",
    type=click.Choice(["text", "json", "sarif", "github"]),
    default="text",
    callback=_remember_format,
    help="How findings are printed.",
)


package_option = click.option(
    "-p",
    "--package",
    type=EXISTING,
    help="The generated package or single file. [default: generated]",
)


def locate(specs: Path | None) -> tuple[Path, "Settings"]:
    from toolc.settings import load_settings

    settings = load_settings()
    if specs is None and not settings.specs.exists():
        raise click.UsageError(
            f"There is no `{settings.specs}` here. Name the specs, or run `toolc init`."
        )
    return specs or settings.specs, settings


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Show progress on a terminal, once the work has proved to be long."""
    started, bars, tasks = time.monotonic(), list[Any](), dict[str, Any]()
    with ExitStack() as stack:

        def advance(stage: str, done: int, total: int) -> None:
            if done % 20 or time.monotonic() - started < _QUIET_SECONDS or not sys.stderr.isatty():
                return
            if not bars:
                from rich import console, progress

                bar = progress.Progress(console=console.Console(stderr=True), transient=True)
                bars.append(stack.enter_context(bar))
            if stage not in tasks:
                tasks[stage] = bars[0].add_task(stage, total=total)
            bars[0].update(tasks[stage], completed=done, total=total)

        yield advance


def checked_or_exit(
    path: Path, settings: "Settings", output: Path, watches: "Watches | None" = None
) -> "Checked":
    """Check the specs for a command that only needs them to be free of errors."""
    from toolc.cli.reports import report
    from toolc.pipeline.build import check, in_order, summarised

    with progress_bar() as progress:
        checked = check(path, settings, output, progress, watches)
    if not checked.ok:
        report(in_order(summarised([d for d in checked.diagnostics if d.severity == "error"])))
        raise click.exceptions.Exit(1)
    return checked


@contextmanager
def live_package(
    specs: Path | None, for_tests: bool = False, watches: "Watches | None" = None
) -> Iterator[tuple[Any, "Checked"]]:
    """Build the specs as they are now into a scratch folder, and import the result."""
    from toolc.pipeline.build import generate
    from toolc.pipeline.importer import imported, scratch_folder, write_plainly
    from toolc.testing.runner import with_stand_ins

    path, settings = locate(specs)
    with scratch_folder() as folder:
        checked = checked_or_exit(path, settings, folder, watches)
        # A recording gives the value of a Python step that its replay is not to run.
        functions = [site.text for site in (watches.sites if watches else ()) if site.is_python]
        project = with_stand_ins(checked, functions) if for_tests else checked.project
        write_plainly(generate(project, settings), folder)
        with imported(folder) as package:
            yield package, checked


@contextmanager
def built_package(package: Path | None) -> Iterator[Any]:
    """Open the code that hosts run, or failing that the specs."""
    from toolc.pipeline.importer import imported
    from toolc.settings import load_settings

    path = package or load_settings().output
    if (path / "catalog.py").exists() and not (path / "runtime" / "api.py").exists():
        raise click.ClickException(f"An older toolc built `{path}`. Run `toolc build` first.")
    if (path / "catalog.py").exists() or (path.is_file() and path.suffix == ".py"):
        with imported(path) as generated:
            yield generated
    else:
        with live_package(package) as (generated, _):
            yield generated


def host_module(package: Any, name: str) -> Any:
    if not Path(package.__file__).with_name("hosts").joinpath(f"{name}.py").exists():
        raise click.ClickException(f"This package has no `{name}` host. Add it to `hosts`.")
    try:
        return importlib.import_module(f"{package.__name__}.hosts.{name}")
    except ImportError as error:
        raise click.ClickException(str(error)) from None


def find_tool(package: Any, name: str) -> Any:
    if name in package.TOOLS.hidden:
        return package.TOOLS.hidden[name]
    if name not in package.TOOLS:
        hint = did_you_mean(name, package.TOOLS) or " `toolc show` lists them."
        raise click.UsageError(f"There is no tool `{name}`.{hint}")
    return package.TOOLS[name]


def named_values(pairs: tuple[str, ...]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise click.UsageError(f"`{pair}` is not of the form name=value.")
    return dict(pair.split("=", 1) for pair in pairs)
