"""`toolc eval`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from toolc.cli.common import specs_argument
from toolc.cli.model_options import (
    finite,
    model_options,
    open_endpoint,
    progress,
    project_with_questions,
    questions_option,
    run_with,
)
from toolc.diagnostics import counted, did_you_mean

if TYPE_CHECKING:
    from toolc.evaluation.questions import Question, Suite
    from toolc.evaluation.runs import Measured, Run
    from toolc.evaluation.scoring import Attempt

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command("eval")
@specs_argument
@questions_option
@click.option("--model", metavar="NAME", help="Ask this model.")
@click.option("--agent", metavar="FILE:FUNCTION", help="Ask a function that runs your own agent.")
@click.option("--offline", is_flag=True, help="Ask no model, and measure retrieval.")
@model_options
@click.option(
    "--only",
    multiple=True,
    metavar="PATTERN",
    help="Ask only about tools of this name (with *), or questions with these words.",
)
@click.option(
    "--repeat",
    type=click.IntRange(1, 1000),
    default=1,
    metavar="N",
    help="Ask each question N times. It must pass every time.",
)
@click.option(
    "--temperature",
    type=click.FloatRange(0, 2),
    callback=finite,
    metavar="T",
    help="Sample replies. [default: 0]",
)
@click.option(
    "--min-accuracy",
    type=click.FloatRange(0, 1),
    callback=finite,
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
    from toolc.evaluation.isolation import built
    from toolc.evaluation.runs import difference, summary

    asker = _Asker(**options)
    before = _earlier_run(against, asker.measured) if against else None
    checked, settings, suite = project_with_questions(specs, questions)
    with built(checked.project, settings) as package:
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
    timeout: float | None
    only: tuple[str, ...]
    repeat: int
    temperature: float | None

    def __post_init__(self) -> None:
        if sum(map(bool, (self.model, self.agent, self.offline))) != 1:
            raise click.UsageError("Give one of --model NAME, --agent FILE:FUNCTION and --offline.")
        if self.base_url and not self.model:
            raise click.UsageError("--base-url goes with --model.")
        if self.temperature is not None and not self.model:
            raise click.UsageError("--temperature goes with --model.")
        if self.offline and (self.timeout or self.repeat > 1):
            raise click.UsageError("--offline asks no one, so --timeout and --repeat cannot apply.")
        if self.top and self.agent:
            raise click.UsageError("An agent chooses its own tools, so --top cannot apply.")

    @property
    def measured(self) -> "Measured":
        return "model" if self.model else "agent" if self.agent else "retrieval"

    def run(self, package: Any, suite: "Suite") -> "Run":
        from toolc.evaluation.retrieval import Ranking, can_be_ranked
        from toolc.evaluation.runs import make_run
        from toolc.evaluation.scoring import judge

        chosen = self._chosen(suite.questions, list(package.TOOLS))
        asked = [q for q in chosen if can_be_ranked(q) or not self.offline]
        if not asked:
            raise click.ClickException(
                f"There are no questions{' that expect a tool' if suite.questions else ''}."
                " Add `questions` to a tool, or name a file with --questions."
            )
        if self.offline or self.top:
            _load_search_model()
        if self.offline:
            ranking, top = Ranking(package.TOOLS), self.top or 1
            verdicts = [ranking.judge(question, top) for question in asked]
            return make_run(verdicts, "retrieval", None, top, len(chosen) - len(asked))
        asked *= self.repeat
        attempts = (
            self._ask_agent(asked) if self.agent else self._ask_model(package, asked, suite.system)
        )
        verdicts = [judge(*pair, package.TOOLS) for pair in zip(asked, attempts, strict=True)]
        return make_run(verdicts, self.measured, self.model or self.agent, self.top, 0)

    def _chosen(self, questions: list["Question"], tools: list[str]) -> list["Question"]:
        from toolc.cli.reports import printable
        from toolc.evaluation.questions import chosen_by

        wanted = set()
        for pattern in self.only:
            if not (found := chosen_by(pattern, questions, tools)):
                hint = "" if pattern in tools else did_you_mean(pattern, tools)
                raise click.UsageError(printable(f"--only `{pattern}` matches no question.{hint}"))
            wanted |= {question.id for question in found}
        return [question for question in questions if question.id in wanted or not self.only]

    def _ask_agent(self, questions: list["Question"]) -> list["Attempt"]:
        from toolc.cli.reports import printable
        from toolc.evaluation.agent import NoAgent, ask_agent

        try:
            with progress("Asking", len(questions)) as advance:
                return ask_agent(str(self.agent), questions, self.timeout, advance)
        except NoAgent as error:
            raise click.BadParameter(printable(str(error)), param_hint="--agent") from None

    def _ask_model(self, package: Any, questions: list["Question"], system: str) -> list["Attempt"]:
        from toolc.evaluation.isolation import writes_drafted

        endpoint = open_endpoint(
            str(self.model), self.base_url, self.no_cache, self.timeout, self.temperature or 0
        )
        from toolc.evaluation.conversation import Conversations

        if whole := len({question.id for question in questions if question.answer_contains}):
            note = "Reads are real, and writes stay drafts."
            click.echo(f"Tools will run for {counted(whole, 'question')}. {note}", err=True)
        conversations = Conversations(package, endpoint, system, self.top)

        async def ask() -> list["Attempt"]:
            with writes_drafted(), progress("Asking", len(questions)) as advance:
                return await conversations.ask_all(questions, self.jobs, advance)

        return run_with([endpoint], ask())


def _earlier_run(path: Path, measured: "Measured") -> "Run":
    from toolc.evaluation.runs import load_run

    run = load_run(path)
    if run is None:
        raise click.UsageError(f"`{path}` is not a run that this version of toolc saved.")
    if (run.measured == "retrieval") != (measured == "retrieval"):
        raise click.UsageError("Only an offline run can be compared with an offline run.")
    return run


def _load_search_model() -> None:
    from toolc.runtime.search.embeddings import load_search_model
    from toolc.runtime.search.sentence_model import SearchError

    try:
        load_search_model()
    except SearchError as error:
        raise click.ClickException(str(error)) from None
