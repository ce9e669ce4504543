"""What `eval` and `improve` share: the questions, the endpoint, and progress."""

import math
import sys
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from toolc.cli.common import checked_or_exit, locate
from toolc.diagnostics import counted, has_errors

if TYPE_CHECKING:
    from toolc.evaluation.endpoint import Endpoint
    from toolc.evaluation.questions import Suite
    from toolc.pipeline.build import Checked
    from toolc.settings import Settings

_Result = TypeVar("_Result")
_SECONDS_BETWEEN_LINES = 10

questions_option = click.option(
    "--questions",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A file of questions, beside the tools' own.",
)


def finite(_: click.Context, __: click.Parameter, number: float | None) -> float | None:
    """A range lets `nan` through."""
    if number is not None and not math.isfinite(number):
        raise click.BadParameter("Give a finite number.")
    return number


def model_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.option(
            "--base-url", metavar="URL", help="The model's endpoint. [default: OPENAI_BASE_URL]"
        ),
        click.option(
            "--top",
            type=click.IntRange(min=1),
            metavar="N",
            help="Offer only the N tools that search ranks first. [default: all]",
        ),
        click.option(
            "-j",
            "--jobs",
            type=click.IntRange(min=1),
            default=4,
            metavar="N",
            help="Requests at a time.",
        ),
        click.option(
            "--timeout",
            type=click.FloatRange(0, min_open=True),
            callback=finite,
            metavar="SECONDS",
            help="Wait this long for a reply, and do not ask again. [default for a model: 300]",
        ),
        click.option(
            "--no-cache", is_flag=True, help="Ask again, even where a reply is remembered."
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def project_with_questions(
    specs: Path | None, file: Path | None
) -> tuple["Checked", "Settings", "Suite"]:
    from toolc.cli.reports import report
    from toolc.evaluation.questions import SettingsWithQuestions, load_suite
    from toolc.pipeline.build import in_order
    from toolc.pipeline.importer import scratch_folder

    path, settings = locate(specs)
    with scratch_folder() as folder:
        checked = checked_or_exit(path, SettingsWithQuestions(**vars(settings), given=file), folder)
    named_at = None if file else settings.place("questions")
    suite = load_suite(checked.project, file or settings.questions, named_at)
    report(in_order(suite.diagnostics))
    if has_errors(suite.diagnostics):
        raise click.exceptions.Exit(1)
    return checked, settings, suite


def open_endpoint(
    model: str, base_url: str | None, no_cache: bool, timeout: float | None, temperature: float = 0
) -> "Endpoint":
    from toolc.cli.reports import printable

    try:
        from toolc.evaluation.endpoint import Endpoint, Unusable
    except ImportError:
        raise click.UsageError(
            "--model needs the OpenAI client, which is toolc's `eval` extra. Run"
            " `pip install 'openai>=2'` where toolc is installed."
        ) from None
    try:
        return Endpoint(model, base_url, not no_cache, timeout, temperature)
    except Unusable as error:
        raise click.UsageError(printable(str(error))) from None


def run_with(endpoints: list["Endpoint"], work: Coroutine[Any, Any, _Result]) -> _Result:
    """Do work that uses these endpoints, close them, and say how the replies were come by."""
    import asyncio

    from toolc.cli.reports import printable
    from toolc.evaluation.endpoint import Unusable

    async def run() -> _Result:
        try:
            return await work
        finally:
            for endpoint in endpoints:
                await endpoint.close()

    try:
        result = asyncio.run(run())
    except Unusable as error:
        raise click.ClickException(printable(f"The run was stopped: {error}")) from None
    if cached := sum(endpoint.cached for endpoint in endpoints):
        total = cached + sum(endpoint.asked for endpoint in endpoints)
        click.echo(f"{cached} of {total} replies came from the cache.", err=True)
    if retried := sum(endpoint.retried for endpoint in endpoints):
        click.echo(f"Refused or lost, and sent again: {counted(retried, 'request')}.", err=True)
    return result


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[], None]]:
    """Show a bar on a terminal. A log gets a line at each tenth, and more if the work is slow."""
    if sys.stderr.isatty():
        with click.progressbar(length=total, label=label, show_pos=True, file=sys.stderr) as bar:
            yield lambda: bar.update(1)
        return
    done, started, shown = 0, time.monotonic(), time.monotonic()

    def advance() -> None:
        nonlocal done, shown
        done, now = done + 1, time.monotonic()
        if done * 10 // total > (done - 1) * 10 // total or now - shown >= _SECONDS_BETWEEN_LINES:
            shown = now
            click.echo(f"{label}: {done}/{total} after {now - started:.0f} s", err=True)

    yield advance
