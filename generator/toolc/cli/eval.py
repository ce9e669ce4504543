"""`toolc eval`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from toolc.cli.common import checked_or_exit, locate, specs_argument
from toolc.core.diagnostics import counted, has_errors

if TYPE_CHECKING:
    from toolc.commands.evaluation.questions import Suite
    from toolc.commands.evaluation.runs import Measured, Run
    from toolc.commands.evaluation.scoring import Attempt

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command("eval")
@specs_argument
@click.option("--questions", type=_FILE, help="A file of questions, beside the tools' own.")
@click.option("--model", metavar="NAME", help="Ask this model.")
@click.option("--agent", metavar="FILE:FUNCTION", help="Ask a function that runs your own agent.")
@click.option("--offline", is_flag=True, help="Ask no model, and measure retrieval.")
@click.option("--base-url", metavar="URL", help="The model's endpoint. [default: OPENAI_BASE_URL]")
@click.option(
    "--top",
    type=click.IntRange(min=1),
    metavar="N",
    help="Offer only the N tools that search ranks first. [default: all; offline: 1]",
)
@click.option(
    "-j", "--jobs", type=click.IntRange(min=1), default=4, metavar="N", help="Requests at a time."
)
@click.option("--no-cache", is_flag=True, help="Ask again, even where a reply is remembered.")
@click.option(
    "--min-accuracy",
    type=click.FloatRange(0, 1),
    default=1.0,
    metavar="SHARE",
    help="Fail if a smaller share of questions passes. [default: 1]",
)
@click.option(
    "--save", type=click.Path(dir_okay=False, path_type=Path), help="Write the run as JSON."
)
@click.option("--against", type=_FILE, help="Show the change since this saved run.")
@click.option(
    "--format", type=click.Choice(["text", "json"]), default="text", help="How the run is printed."
)
def command(
    specs: Path | None,
    questions: Path | None,
    min_accuracy: float,
    save: Path | None,
    against: Path | None,
    format: str,
    **options: Any,
) -> None:
    """Ask golden questions, and see which tools get chosen.

    No tool is run, except for a question with `answer_contains`, or by an agent. Even then,
    writes stay drafts. The endpoint's key is read from OPENAI_API_KEY.

    \b
    toolc eval --offline
    toolc eval --model NAME --base-url http://localhost:8080/v1 --save run.json
    """
    import json

    from toolc.cli.reports import echo
    from toolc.commands.evaluation.runs import difference
    from toolc.commands.evaluation.summary import summary

    asker = _Asker(**options)
    before = _earlier_run(against, asker.measured) if against else None
    with _project(specs, questions) as (package, suite):
        run = asker.run(package, suite)
    run.change = difference(before, run) if before else None
    as_json = json.dumps(run.model_dump(), indent=2)
    echo(as_json if format == "json" else summary(run))
    if save:
        save.parent.mkdir(parents=True, exist_ok=True)
        save.write_text(f"{as_json}\n", "utf-8")
    if not run.accuracy >= min_accuracy:
        raise click.exceptions.Exit(1)


@dataclass
class _Asker:
    model: str | None
    agent: str | None
    offline: bool
    base_url: str | None
    top: int | None
    jobs: int
    no_cache: bool

    def __post_init__(self) -> None:
        if sum(map(bool, (self.model, self.agent, self.offline))) != 1:
            raise click.UsageError("Give one of --model NAME, --agent FILE:FUNCTION and --offline.")
        if self.base_url and not self.model:
            raise click.UsageError("--base-url goes with --model.")
        if self.top and self.agent:
            raise click.UsageError("An agent chooses its own tools, so --top cannot apply.")

    @property
    def measured(self) -> "Measured":
        return "model" if self.model else "agent" if self.agent else "retrieval"

    def run(self, package: Any, suite: "Suite") -> "Run":
        from toolc.commands.evaluation.retrieval import Ranking, can_be_ranked
        from toolc.commands.evaluation.runs import make_run
        from toolc.commands.evaluation.scoring import judge

        asked = [q for q in suite.questions if can_be_ranked(q) or not self.offline]
        if not asked:
            raise click.ClickException(
                f"There are no questions{' that expect a tool' * bool(suite.questions)}."
                " Add `questions` to a tool, or name a file with --questions."
            )
        if self.offline:
            ranking, top = Ranking(package.TOOLS), self.top or 1
            verdicts = [ranking.judge(question, top) for question in asked]
            return make_run(verdicts, "retrieval", None, top, len(suite.questions) - len(asked))
        attempts = self._ask_agent(suite) if self.agent else self._ask_model(package, suite)
        verdicts = [judge(*pair, package.TOOLS) for pair in zip(asked, attempts, strict=True)]
        return make_run(verdicts, self.measured, self.model or self.agent, self.top, 0)

    def _ask_agent(self, suite: "Suite") -> list["Attempt"]:
        from toolc.cli.reports import printable
        from toolc.commands.evaluation.agent import NoAgent, ask_agent

        if any(question.args for question in suite.questions):
            click.echo("An agent's arguments cannot be seen, so `args` is not checked.", err=True)
        try:
            with _progress(len(suite.questions)) as advance:
                return ask_agent(str(self.agent), suite.questions, advance)
        except NoAgent as error:
            raise click.BadParameter(printable(str(error)), param_hint="--agent") from None

    def _ask_model(self, package: Any, suite: "Suite") -> list["Attempt"]:
        import asyncio

        from toolc.cli.reports import printable
        from toolc.commands.evaluation.isolation import writes_drafted

        try:
            from toolc.commands.evaluation.conversation import Conversations
            from toolc.commands.evaluation.endpoint import Endpoint, Unusable
        except ImportError:
            raise click.UsageError(
                "--model needs the OpenAI client, which is toolc's `eval` extra. Run"
                " `pip install 'openai>=2'` where toolc is installed, or use --offline."
            ) from None
        try:
            endpoint = Endpoint(str(self.model), self.base_url, not self.no_cache)
        except Unusable as error:
            raise click.UsageError(printable(str(error))) from None
        if whole := sum(bool(question.answer_contains) for question in suite.questions):
            note = "Reads are real, and writes stay drafts."
            click.echo(f"Tools will run for {counted(whole, 'question')}. {note}", err=True)
        conversations = Conversations(package, endpoint, suite.system, self.top)
        try:
            with writes_drafted(), _progress(len(suite.questions)) as advance:
                attempts = asyncio.run(conversations.ask_all(suite.questions, self.jobs, advance))
        except Unusable as error:
            raise click.ClickException(printable(f"The run was stopped: {error}")) from None
        if endpoint.cached:
            total = endpoint.cached + endpoint.asked
            click.echo(f"{endpoint.cached} of {total} replies came from the cache.", err=True)
        return attempts


def _earlier_run(path: Path, measured: "Measured") -> "Run":
    from toolc.commands.evaluation.runs import load_run

    run = load_run(path)
    if run is None:
        raise click.UsageError(f"`{path}` is not a run that this version of toolc saved.")
    if (run.measured == "retrieval") != (measured == "retrieval"):
        raise click.UsageError("Only an offline run can be compared with an offline run.")
    return run


@contextmanager
def _project(specs: Path | None, file: Path | None) -> Iterator[tuple[Any, "Suite"]]:
    from toolc.cli.reports import report
    from toolc.commands.evaluation.questions import SettingsWithQuestions, load_suite
    from toolc.pipeline.importing import imported, scratch_folder, write_plainly
    from toolc.pipeline.stages import generate, in_order

    path, settings = locate(specs)
    with scratch_folder() as folder:
        both = SettingsWithQuestions(**vars(settings), given=file)
        project = checked_or_exit(path, both, folder).project
        named_at = None if file else settings.place("questions")
        suite = load_suite(project, file or settings.questions, named_at)
        report(in_order(suite.diagnostics))
        if has_errors(suite.diagnostics):
            raise click.exceptions.Exit(1)
        write_plainly(generate(project, settings), folder)
        with imported(folder) as package:
            yield package, suite


@contextmanager
def _progress(total: int) -> Iterator[Callable[[], None]]:
    hidden = not sys.stderr.isatty()
    bar = click.progressbar(
        length=total, label="Asking", show_pos=True, file=sys.stderr, hidden=hidden
    )
    with bar:
        yield lambda: bar.update(1)
