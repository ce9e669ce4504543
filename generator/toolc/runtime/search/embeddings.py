"""Semantic search, blended with keyword scores."""

import asyncio
import inspect
import os
import re
import threading
from collections.abc import Awaitable, Callable, Hashable, Sequence
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from ..threads import in_thread, run_sync
from .keywords import SEARCH_CAMEL_CASE, SearchIndex
from .sentence_model import SearchError, SentenceModel, search_library
from .vector_cache import VectorCache

Embed = Callable[[list[str]], Any]
_Found = TypeVar("_Found")

# What the root of a keyword score counts for, in standard deviations of the similarities.
_KEYWORD_WEIGHT = 0.9
# In a long question a few tokens name the need, and their mean with the rest dilutes them. So the
# leading tools are also compared with the tokens that fit each best.
_LEADING_TOOLS, _BEST_TOKENS, _TOKEN_WEIGHT = 30, 3, 0.6
# In "create label" every word counts, and the best tokens alone would lose the verb.
_MOST_TOKENS_IF_SHORT = 10
_LONGEST_TEXT = 2000
_TEXTS_AT_ONCE = 64
_NO_VECTORS = "`embed` must return one list of numbers for each text, all of one length."
_MAKING = threading.Lock()
_HOST_LOOP = ContextVar[asyncio.AbstractEventLoop | None]("toolc_search_loop", default=None)


def load_search_model(embed: Embed | None = None) -> "_Embedder | None":
    """Load what a search would use, so that a host can fail as it starts. None means keywords."""
    source: Any = os.environ.get("TOOLC_SEARCH_MODEL") if embed is None else embed
    if embed is not None and not callable(embed):
        raise TypeError("`embed` takes a function. To name a model, set TOOLC_SEARCH_MODEL.")
    if source in (None, ""):
        return None
    with _MAKING:
        return _embedder(source if isinstance(source, Hashable) else source.__call__)


async def search_in_thread(search: Callable[[], _Found]) -> _Found:
    """Search without blocking the loop. An async `embed` stays on it, as its connections do."""
    loop = asyncio.get_running_loop()

    def run() -> _Found:
        _HOST_LOOP.set(loop)
        return search()

    return await in_thread("search", 4, run)


def blended_scores(
    index: SearchIndex, question: str, embed: Embed | None = None
) -> dict[int, float] | None:
    """Score every tool, by its position, or return None to leave the search to keywords."""
    embedder = load_search_model(embed)
    if embedder is None or not (index.tools and question.strip()):
        return None
    return dict(enumerate(embedder.scores(index, question)))


@lru_cache(maxsize=8)
def _embedder(source: Embed | str) -> "_Embedder":
    return _Embedder(SentenceModel(source) if isinstance(source, str) else source)


class _Embedder:
    def __init__(self, embed: Embed) -> None:
        self._embed = embed
        self._numpy = search_library("numpy")
        self._indexing = threading.Lock()
        self._tools: WeakKeyDictionary[SearchIndex, Any] = WeakKeyDictionary()
        self._known: dict[str, Any] = {}
        self._cache: VectorCache | None = None

    def vectors(self, texts: Sequence[str]) -> Any:
        """Return a row of length one for each text."""
        given = self._embed([text[:_LONGEST_TEXT] for text in texts])
        if inspect.isawaitable(given):
            waiting = _awaited(given)
            if (loop := _HOST_LOOP.get()) is None:
                given = run_sync(waiting)
            else:
                given = asyncio.run_coroutine_threadsafe(waiting, loop).result()
        try:
            rows = self._numpy.asarray(given, dtype="float32")
        except (TypeError, ValueError) as error:
            raise SearchError(_NO_VECTORS) from error
        if rows.ndim != 2 or len(rows) != len(texts) or not self._numpy.isfinite(rows).all():
            raise SearchError(_NO_VECTORS)
        return self._unit(rows)

    def scores(self, index: SearchIndex, question: str) -> list[float]:
        tools, numpy = self._tool_vectors(index), self._numpy
        if isinstance(self._embed, SentenceModel):
            tokens = self._embed.question_rows(question[:_LONGEST_TEXT])
        else:
            tokens = self.vectors([question])
        if tokens.shape[1] != tools.shape[1]:
            raise SearchError(_NO_VECTORS)
        # A matrix product would start threads, which cost more than they save at this size.
        similar = numpy.einsum("ij,j", tools, self._unit(tokens.mean(axis=0)))
        spread = similar.std() or 1
        scores = similar / spread
        keywords = index.scores(question)
        scores[list(keywords)] += _KEYWORD_WEIGHT * numpy.sqrt(list(keywords.values()))
        if len(tokens) > _MOST_TOKENS_IF_SHORT:
            leading = (-scores).argsort(kind="stable")[:_LEADING_TOOLS]
            fits = numpy.sort(numpy.einsum("ij,kj->ik", tools[leading], self._unit(tokens)))
            best = fits[:, -_BEST_TOKENS:].mean(axis=1)
            scores[leading] += _TOKEN_WEIGHT * (best - best.min()) / spread
        return list(scores.tolist())

    def _tool_vectors(self, index: SearchIndex) -> Any:
        with self._indexing:
            if index not in self._tools:
                views = [_views(*tool) for tool in index.tools]
                self._learn([text for tool in views for _, text in tool])
                rows = [sum(weight * self._known[text] for weight, text in tool) for tool in views]
                self._tools[index] = self._unit(self._numpy.array(rows))
            return self._tools[index]

    def _learn(self, texts: list[str]) -> None:
        self._cache = self._cache or VectorCache(lambda text: self.vectors([text])[0])
        self._known |= self._cache.read(set(texts) - self._known.keys())
        missing = [text for text in dict.fromkeys(texts) if text not in self._known]
        for start in range(0, len(missing), _TEXTS_AT_ONCE):
            some = missing[start : start + _TEXTS_AT_ONCE]
            found = dict(zip(some, self.vectors(some), strict=True))
            self._cache.write(found)
            self._known |= found

    def _unit(self, rows: Any) -> Any:
        return rows / self._numpy.linalg.norm(rows, axis=-1, keepdims=True).clip(1e-12)


async def _awaited(value: Awaitable[Any]) -> Any:
    return await value


def _views(name: str, description: str, questions: Sequence[str]) -> list[tuple[float, str]]:
    """A tool's vector is the weighted sum of these, so that no long text drowns the others."""
    words = re.sub(r"(?i) tool$", "", re.sub(f"{SEARCH_CAMEL_CASE}|_", " ", name))
    opening = re.split(r"(?<=[.!?])\s", description, maxsplit=1)[0]
    views = [(0.3, words), (1.0, f"{words}: {opening}"), (0.7, description.strip() or words)]
    return views + [(1 / len(questions), question) for question in questions if question.strip()]
