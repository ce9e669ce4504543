"""Works out what each tool lacks, and which tools it must be told apart from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from toolc.commands.evaluation.questions import NO_TOOL
from toolc.commands.evaluation.scoring import Verdict
from toolc.commands.improving.drafting import Brief
from toolc.commands.improving.wording import GAPS, UNDESCRIBED, findings
from toolc.core.settings import Settings
from toolc.ir import Project
from toolc.runtime.search.keywords import SearchIndex

_NEIGHBOURS = 3


class Briefs:
    def __init__(self, project: Project, settings: Settings, verdicts: Sequence[Verdict]) -> None:
        self._tools = {tool.name: tool for tool in project.tools}
        self._index = SearchIndex((tool.name, tool.description, ()) for tool in project.tools)
        self._findings = findings(project, settings)
        self._confused = Counter[tuple[str, str]]()
        for verdict in verdicts:
            expected, chosen = verdict.question.tool, verdict.chosen
            if expected and chosen and expected != chosen:
                self._confused[expected, chosen] += 1

    def for_questions(self, name: str) -> Brief:
        tool = self._tools[name]
        rivals = [n for pair, _ in self._confused.most_common() if name in pair for n in pair]
        alike = self._index.rank(f"{name} {tool.summary}", _NEIGHBOURS + 1)
        others = [n for n in dict.fromkeys([*rivals, *alike]) if n != name and n in self._tools]
        return Brief(tool, [self._tools[other] for other in others[:_NEIGHBOURS]])

    def for_wording(self, name: str, rejected: dict[str, list[tuple[str, str]]]) -> Brief:
        """Only the linter knows whether a part is missing, since prose may already say it."""
        brief, confusions = self.for_questions(name), self._confusions(name)
        found = [finding for finding in self._findings if finding.tool == name]
        missing = [key for key, rule in GAPS.items() if any(f.rule == rule for f in found)]
        undescribed = " ".join(f.message for f in found if f.rule == UNDESCRIBED)
        arguments = [a.name for a in brief.tool.arguments if f"`{a.name}`" in undescribed]
        texts = ["description", *GAPS] if confusions else missing
        return replace(
            brief,
            parts=[*texts, "arguments"] if arguments else texts,
            arguments=arguments,
            confusions=confusions,
            rejected=rejected,
        )

    def _confusions(self, name: str) -> list[str]:
        def said(tool: str) -> str:
            return "no tool" if tool == NO_TOOL else tool

        return [
            f"The assistant chose {said(chosen)} where {said(expected)} was right."
            for (expected, chosen), _ in self._confused.most_common()
            # A name that the model made up may hold words of the question.
            if name in (expected, chosen) and (chosen in self._tools or chosen == NO_TOOL)
        ][: 2 * _NEIGHBOURS]
