"""Keyword search for every question of a project, without scoring every tool for each."""

from collections.abc import Iterable

from toolc.ir import Tool
from toolc.runtime.search.keywords import SearchIndex, search_terms

# A sum taken in another order can differ in its last digits.
_ROUNDING = 1e-9


class Router:
    def __init__(self, tools: Iterable[Tool]) -> None:
        self._index = SearchIndex((tool.name, tool.description, tool.questions) for tool in tools)
        self._most = {term: max(gains.values()) for term, gains in self._index.gains.items()}

    def first(self, question: str, limit: int) -> list[str]:
        """Return just what `SearchIndex.rank` does."""
        return self._index.rank(question, limit, self.contenders(question, limit))

    def contenders(self, question: str, limit: int) -> dict[int, float]:
        """Score the tools of each word, rarest first, until the other words could not catch up."""
        gains = self._index.gains
        words = {term: gains[term] for term in search_terms(question) if term in gains}
        within_reach = sum(self._most[term] for term in words)
        scores: dict[int, float] = {}
        for term in sorted(words, key=lambda term: len(words[term])):
            if sum(score > within_reach + _ROUNDING for score in scores.values()) >= limit:
                break
            for position in [position for position in words[term] if position not in scores]:
                scores[position] = 0
                # `sum` rounds in another way than the search, which would reorder ties.
                for word in words.values():
                    scores[position] += word.get(position, 0)
            within_reach -= self._most[term]
        return scores
