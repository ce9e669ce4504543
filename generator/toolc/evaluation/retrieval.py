"""Ranks tools as `TOOLS.search` does, without letting a question find itself."""

from collections.abc import Mapping
from typing import Any

from toolc.evaluation.questions import NO_TOOL, Question
from toolc.evaluation.scoring import Attempt, Call, Verdict
from toolc.runtime.search.embeddings import blended_scores
from toolc.runtime.search.keywords import SearchIndex


class Ranking:
    def __init__(self, tools: Mapping[str, Any]) -> None:
        self._full = SearchIndex((t.name, t.description, t.questions) for t in tools.values())
        # Taking out only the one question would handicap its tool against all the others.
        self._bare = SearchIndex((t.name, t.description, ()) for t in tools.values())
        self._indexed = {_words(text) for tool in tools.values() for text in tool.questions}

    def first(self, question: Question, limit: int) -> list[str]:
        index = self._bare if _words(question.ask) in self._indexed else self._full
        return index.rank(question.ask, limit, blended_scores(index, question.ask))

    def judge(self, question: Question, limit: int) -> Verdict:
        names = self.first(question, limit)
        problems = []
        if question.tool not in names:
            problems.append(f"expected {question.tool}, ranked {', '.join(names) or 'nothing'}")
        problems += [f"{name} is forbidden" for name in question.forbidden if name in names[:1]]
        return Verdict(question, Attempt([Call(name) for name in names]), problems)


def can_be_ranked(question: Question) -> bool:
    """Retrieval cannot decide to call nothing, so a question has to name its tool."""
    return question.tool not in (None, NO_TOOL)


def _words(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
