"""Keyword search (BM25)."""

import heapq
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

_SEARCH_STOP_TEXT = """
    a about after all also am an and any are as at be been being but by can could did do does for
    from had has have he her here him his how i if in into is it its just let like may me might more
    most much must my no not of on or other our out over please s shall she should so some such t
    than that the their them then there these they this those to too up us very was we were what
    when where which while who whom why will with would you your d ll m re ve
    ask asks give help know need needs provide tell tool use want wants
    able again already always another anything around assist available because both during each
    either else even ever every few going hello hey hi however interested kindly looking many myself
    now only own particular possible really regarding related same several something specific
    specifically still sure thank thanks thing think through using various via way well whether yet
"""
_SEARCH_STOP_WORDS = frozenset(_SEARCH_STOP_TEXT.split())
# What a tool is not for would attract exactly the questions that it should not get.
_SEARCH_EXCLUSION = (
    r"(?s:Do NOT use when .*)"
    r"|(?i:\b(?:do not|don't|never) (?:use|call)\b|\bnot (?:intended |suitable )?for\b)"
    r"(?:[^.\n]|\.(?=\S))*"
)
_SEARCH_UNSPACED = r"\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# Indic vowel signs are not word characters to `re`.
_SEARCH_WORD = (
    rf"([{_SEARCH_UNSPACED}]+)|((?:[^\W_{_SEARCH_UNSPACED}]|[\u0900-\u0963\u0970-\u0dff])+)"
)
SEARCH_CAMEL_CASE = r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})"
_SEARCH_SATURATION = 1.2
_SEARCH_LENGTH_BIAS = 0.5
_SEARCH_NAME_BONUS = 0.6
_SEARCH_PREFIX_LENGTH = 4
_SEARCH_PREFIX_WEIGHT = 0.3


class SearchIndex:
    """Takes each tool's name, the description that the model is shown, and example questions."""

    def __init__(self, tools: Iterable[tuple[str, str, Sequence[str]]]) -> None:
        self.tools = [(n, re.sub(_SEARCH_EXCLUSION, " ", text), asks) for n, text, asks in tools]
        self._named: dict[str, list[int]] = {}
        self.gains: dict[str, dict[int, float]] = {}
        texts = [search_terms(" ".join([name, text, *asks])) for name, text, asks in self.tools]
        mean = sum(map(len, texts)) / len(texts) if any(texts) else 1
        spread = Counter(term for terms in texts for term in set(terms))
        for position, ((name, _, _), terms) in enumerate(zip(self.tools, texts, strict=True)):
            self._named.setdefault(re.sub(r"[\W_]", "", name.casefold()), []).append(position)
            damping = _SEARCH_SATURATION * (1 + _SEARCH_LENGTH_BIAS * (len(terms) / mean - 1))
            in_name = set(search_terms(name))
            # A name's words share one bonus, so the name with the fewest other words wins.
            bonus = _SEARCH_NAME_BONUS / max(sum(term[-1] != "*" for term in in_name), 1)
            for term, count in Counter(terms).items():
                gain = math.log((len(texts) + 1) / (spread[term] + 0.5))
                gain *= count / (count + damping) + bonus * (term in in_name)
                gain *= _SEARCH_PREFIX_WEIGHT if term.endswith("*") else 1
                self.gains.setdefault(term, {})[position] = gain

    def rank(self, question: str, limit: int, scores: dict[int, float] | None = None) -> list[str]:
        """Return up to `limit` names: any that the question is, and then the best by `scores`."""
        scores = self.scores(question) if scores is None else scores
        best = heapq.nsmallest(limit, scores, key=lambda position: (-scores[position], position))
        named = self._named.get(re.sub(r"[\W_]", "", question.casefold()), ())
        names = [self.tools[position][0] for position in dict.fromkeys([*named, *best])]
        return sorted(names, key=lambda name: name != question)[: max(limit, 0)]

    def scores(self, question: str) -> dict[int, float]:
        """Score each tool that shares a word with the question, by its position."""
        scores: dict[int, float] = {}
        for term in dict.fromkeys(search_terms(question)):
            for position, gain in self.gains.get(term, {}).items():
                scores[position] = scores.get(position, 0) + gain
        return scores


def search_terms(text: str) -> list[str]:
    text = re.sub(SEARCH_CAMEL_CASE, " ", unicodedata.normalize("NFKC", text)).casefold()
    terms = []
    for unspaced, word in re.findall(_SEARCH_WORD, text):
        if unspaced:
            # Without spaces to go by, pairs of characters stand in for words.
            terms += [unspaced[at : at + 2] for at in range(max(len(unspaced) - 1, 1))]
        elif word not in _SEARCH_STOP_WORDS:
            terms += _search_forms(word)
    return terms


@lru_cache(maxsize=20_000)
def _search_forms(word: str) -> list[str]:
    """Return a word's stem, and its beginning, which matches related words in any language."""
    if not word.isascii():
        word = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFD", word))
    stem = _search_stem(word)
    if not stem.isalpha() or len(stem) < _SEARCH_PREFIX_LENGTH:
        return [stem]
    return [stem, f"{stem[:_SEARCH_PREFIX_LENGTH]}*"]


def _search_stem(word: str) -> str:
    if not word.isascii():
        # Russian endings are vowels, which one consonant may follow or part.
        vowel = r"[\u0430\u0435\u0438\u043e\u0443\u044b\u044c\u044d-\u044f]"
        return re.sub(rf"(?<=...){vowel}{{1,2}}(?:[\u0432\u043c\u0445]{vowel}?)?$", "", word)
    # Taken for a plural, it would match every tool that creates something new.
    if word == "news":
        return word
    word = re.sub(r"(?<=..[^su])s$", "", word)
    bare = re.sub(r"(?:ing|(?<!e)ed)$", "", word)
    if len(bare) > 2 and re.search("[aeiouy]", bare) and bare != word:
        word = re.sub(r"([^aeioulsz])\1$", r"\1", bare)
    return re.sub(r"(?<=...)e$", "", re.sub(r"(?<=..)(?:ie|y)$", "i", word))
