"""The rounds of `toolc improve`: draft, lint, ask, and keep or drop."""

from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

from toolc.evaluation.conversation import Conversations, several_at_a_time
from toolc.evaluation.endpoint import Endpoint, NoReply
from toolc.evaluation.improve.edits import Uneditable, edited_text
from toolc.evaluation.improve.prompts import Brief, Briefs
from toolc.evaluation.improve.proposals import (
    PARTS,
    QUESTIONS_PER_TOOL,
    draft_questions,
    draft_wording,
)
from toolc.evaluation.improve.scoring import compare, losers
from toolc.evaluation.improve.wording import Wording, findings, length, objections, reworded
from toolc.evaluation.isolation import built
from toolc.evaluation.questions import NO_TOOL, Question, Suite
from toolc.evaluation.scoring import Verdict, judge
from toolc.ir import Project
from toolc.loader import Node
from toolc.settings import Settings

Progress = Callable[[str, int], AbstractContextManager[Callable[[], None]]]


class NothingToJudgeBy(Exception):
    pass


@dataclass
class Improver:
    original: Project
    settings: Settings
    # The tools to work on, each with its place in a spec.
    nodes: Mapping[str, Node]
    suite: Suite
    chooser: Endpoint
    writer: Endpoint
    top: int | None
    jobs: int
    progress: Progress

    def __post_init__(self) -> None:
        self.kept: dict[str, Wording] = {}
        # By tool, what became of its drafts.
        self.notes: dict[str, list[str]] = {name: [] for name in self.nodes}
        self.first: list[Verdict] = []
        self.last: list[Verdict] = []
        # No tool is run, so a question is judged by its call alone.
        self._questions = [
            replace(question, answer_contains=())
            for question in self.suite.questions
            if question.tool or question.forbidden
        ]
        self.given = len(self._questions)
        self._rejected: dict[str, dict[str, list[tuple[str, str]]]] = {n: {} for n in self.nodes}

    @property
    def project(self) -> Project:
        return reworded(self.original, self.kept)

    async def run(self, rounds: int) -> None:
        await self._add_questions()
        self.first = self.last = await self._ask(self.original, "Asking, as it is worded now")
        if all(verdict.attempt.error for verdict in self.first):
            reason = self.first[0].attempt.error if self.first else "the model wrote none"
            raise NothingToJudgeBy(f"There is no answered question to judge by: {reason}.")
        for _ in range(rounds):
            briefs = Briefs(self.project, self.settings, self.last)
            wanted = [briefs.for_wording(name, self._rejected[name]) for name in self.nodes]
            pending = {brief.tool.name: brief for brief in wanted if brief.parts}
            if pending:
                await self._try(await self._clean_drafts(pending), pending)
        self._keep_questions()

    async def _add_questions(self) -> None:
        """They are written from the wording as it stands, so that none is fitted to a draft."""
        briefs = Briefs(self.original, self.settings, [])
        counts = Counter(question.tool for question in self._questions)
        names = [name for name in self.nodes if counts[name] < QUESTIONS_PER_TOOL]

        async def write(name: str) -> list[str]:
            try:
                return await draft_questions(self.writer, briefs.for_questions(name))
            except NoReply as error:
                self.notes[name].append(f"no questions were written: {error}")
                return []
            finally:
                advance()

        with self.progress("Writing questions", len(names)) as advance:
            written = await several_at_a_time(write, names, self.jobs)
        # A question that was written for two tools has no right answer.
        times = Counter(question.ask.casefold() for question in self._questions)
        times.update(ask for asks in written for ask in {ask.casefold() for ask in asks})
        self._questions += [
            Question(ask, self.nodes[name].key, name)
            for name, asks in zip(names, written, strict=True)
            for ask in dict.fromkeys(asks)
            if times[ask.casefold()] == 1
        ]

    async def _ask(self, project: Project, label: str) -> list[Verdict]:
        questions = self._questions
        with built(project, self.settings) as package, self.progress(label, len(questions)) as tick:
            conversations = Conversations(package, self.chooser, self.suite.system, self.top)
            attempts = await conversations.ask_all(questions, self.jobs, tick)
            return [judge(*pair, package.TOOLS) for pair in zip(questions, attempts, strict=True)]

    async def _clean_drafts(self, briefs: Mapping[str, Brief]) -> dict[str, Wording]:
        """Each part is written and linted alone, so that a poor one does not cost the others."""
        drafts: dict[str, Wording] = {}
        for part in PARTS:
            waiting = [brief for brief in briefs.values() if part in brief.parts]
            for last_try in (False, True):
                faults = await self._draft(part, waiting, drafts) if waiting else {}
                waiting = [brief for brief in waiting if brief.tool.name in faults]
                for brief in waiting:
                    name = brief.tool.name
                    brief.reject(faults[name], part)
                    if last_try:
                        self.notes[name].append(f"dropped {part}: {faults[name]}")
        return {
            name: drafts[name]
            for name in briefs
            if drafts.get(name, Wording()) != Wording() and self._can_write(name, drafts[name])
        }

    async def _draft(
        self, part: str, briefs: list[Brief], drafts: dict[str, Wording]
    ) -> dict[str, str]:
        """Add the part to `drafts` where it is clean, and say what is wrong with the others."""

        async def write(brief: Brief) -> Wording:
            try:
                return await draft_wording(self.writer, brief, part)
            except NoReply as error:
                faults[brief.tool.name] = f"{error}."
                return Wording()
            finally:
                advance()

        faults: dict[str, str] = {}
        with self.progress(f"Drafting {part}", len(briefs)) as advance:
            written = await several_at_a_time(write, briefs, self.jobs)
        added = {
            brief.tool.name: wording
            for brief, wording in zip(briefs, written, strict=True)
            if wording != Wording()
        }
        faults |= self._drop_unclean(added, reworded(self.project, drafts))
        for name, wording in added.items():
            drafts[name] = drafts.get(name, Wording()) | wording
        return faults

    def _drop_unclean(self, drafts: dict[str, Wording], project: Project) -> dict[str, str]:
        """Taking one draft away can make another the twin of an old description, so look again."""
        faults = {}
        while drafts and (found := objections(project, drafts, self.settings)):
            for name, said in found.items():
                faults[name] = f"the linter says: {' '.join(dict.fromkeys(said))}"
                del drafts[name]
        return faults

    def _can_write(self, name: str, draft: Wording) -> bool:
        node = self.nodes[name]
        try:
            edited_text(node, node.source.text, self.kept.get(name, Wording()) | draft)
        except Uneditable as error:
            self.notes[name].append(f"dropped: {error}")
            return False
        return True

    async def _try(self, drafts: dict[str, Wording], briefs: Mapping[str, Brief]) -> None:
        """Drafts are tried together, so what is kept has been measured exactly as it will stand."""
        while drafts:
            trial = reworded(self.project, drafts)
            verdicts = await self._ask(trial, f"Asking, with {len(drafts)} reworded")
            comparison = compare(self.last, verdicts)
            dropped = losers(comparison, drafts, self._winning_ties(trial))
            if not dropped:
                for name, draft in drafts.items():
                    self.kept[name] = self.kept.get(name, Wording()) | draft
                    self._rejected[name].clear()
                    parts = dict.fromkeys(path[0] for path, _ in draft.entries())
                    self.notes[name].append(f"kept {', '.join(parts)}: {comparison.score(name)}")
                self.last = verdicts
                return
            drafts = {name: draft for name, draft in drafts.items() if name not in dropped}
            for name, reason in (dropped | self._drop_unclean(drafts, self.project)).items():
                self.notes[name].append(f"dropped: {reason}")
                briefs[name].reject(f"{reason}.")

    def _winning_ties(self, trial: Project) -> set[str]:
        """Of two wordings that do as well, the cleaner wins, and then the shorter."""

        def costs(project: Project) -> dict[str, tuple[int, int]]:
            found = Counter(finding.tool for finding in findings(project, self.settings))
            return {tool.name: (found[tool.name], length(tool)) for tool in project.tools}

        now = costs(self.project)
        return {name for name, cost in costs(trial).items() if cost < now[name]}

    def _keep_questions(self) -> None:
        """A question that fails may be the one at fault, so only those that pass are offered."""
        passing: dict[str, list[str]] = {}
        for verdict in self.last[self.given :]:
            if verdict.passed:
                passing.setdefault(verdict.question.tool or NO_TOOL, []).append(
                    verdict.question.ask
                )
        for tool in self.original.tools:
            draft = Wording(questions=tuple(passing.get(tool.name, ())))
            if draft.questions and not tool.questions and self._can_write(tool.name, draft):
                self.kept[tool.name] = self.kept.get(tool.name, Wording()) | draft
                self.notes[tool.name].append(f"kept questions: {len(draft.questions)} that pass")
