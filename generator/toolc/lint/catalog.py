"""Indexes over all of a project's tools, for rules that compare one tool with the others."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from toolc.ir import Argument, Schema, TableUse, Tool
from toolc.lint.english.text import is_placeholder, name_words, singular, split_words, word_set
from toolc.lint.english.verbs import VERBS
from toolc.lint.sizes import Budgets, text_tokens
from toolc.runtime.search.keywords import SearchIndex, search_terms

_NEUTRAL = word_set("""
    a an the this tool given specified specific particular please for of about its their our your
    all existing
""")
_SYNONYMS = {
    **dict.fromkeys(("fetch", "retrieve", "return", "obtain", "read", "show"), "get"),
    **dict.fromkeys(("find", "lookup", "query"), "search"),
    **dict.fromkeys(("modify", "edit", "change"), "update"),
    **dict.fromkeys(("information", "info", "data"), "details"),
    "compute": "calculate",
    **dict.fromkeys(("remove", "erase"), "delete"),
}


def find_twins(tools: Sequence[Tool]) -> dict[int, Tool]:
    """Map the position of each tool to an earlier one whose description says the same."""
    first: dict[tuple[str, ...], Tool] = {}
    twins = {}
    for position, tool in enumerate(tools):
        if is_placeholder(tool.summary):
            continue
        earlier = first.setdefault(_gist(tool.description), tool)
        if earlier.name != tool.name:
            twins[position] = earlier
    return twins


def _gist(description: str) -> tuple[str, ...]:
    # Word order and plurals are kept, so "miles to feet" differs from "feet to miles".
    words = [
        word
        for word in split_words(description.lower().replace("'s ", " "))
        if word not in _NEUTRAL
    ]
    if words:
        words[0] = singular(words[0])
    return tuple(map(_SYNONYMS.get, words, words))


# Maps (service, table), then a context value, to the tools that always filter by it.
# A table that only upserts use has no entry.
TableScopes = dict[tuple[str | None, str], dict[str, list[str]]]


def find_table_scopes(tools: Sequence[Tool]) -> TableScopes:
    uses: dict[tuple[str | None, str], dict[str, list[TableUse]]] = {}
    for tool in tools:
        for effect in tool.effects:
            for use in effect.tables:
                users = uses.setdefault((effect.service, use.name), {})
                # Skip upserts, or a few unsafe ones could outnumber the tools that filter.
                if not use.upsert:
                    users.setdefault(tool.name, []).append(use)
    scopes = TableScopes()
    for table, users in uses.items():
        if users:
            scopes[table] = {}
        for name in sorted({name for own in users.values() for u in own for name in u.filtered_by}):
            keeping = [
                tool for tool, own in users.items() if all(name in u.narrowed_by for u in own)
            ]
            if 2 * len(keeping) >= len(users):
                scopes[table][name] = keeping
    return scopes


_ID_WORDS = ("id", "uuid", "guid")


class Identifiers:
    """The ids that results show or drop, each named by its noun: `order` for `order_id`."""

    def __init__(self, tools: Sequence[Tool]) -> None:
        self.shown: set[str] = set()
        self.dropped_by: dict[str, Tool] = {}
        # Only a tool that shows a part of its reply can drop an id.
        for tool in tools if any(tool.shown for tool in tools) else ():
            # The model cannot learn an id from a tool that requires it.
            given = {noun for _, noun in required_ids(tool)}
            own = set(_nouns(tool.name))
            if tool.shown is None:
                self.shown |= {*own, *_nouns(tool.summary)} - given
                continue
            shown = _identified(tool.shown.paths, own)
            # A path may end in a whole object, which includes its id.
            shown |= {singular(path.rpartition(".")[2].lower()) for path in tool.shown.paths}
            self.shown |= shown - given
            dropped = _identified(tool.shown.dropped, own) if tool.shown.dropped else _subject(tool)
            for noun in dropped - given:
                self.dropped_by.setdefault(noun, tool)


def required_ids(tool: Tool) -> Iterator[tuple[Argument, str]]:
    for argument in tool.arguments:
        if argument.required and argument.schema.keys().isdisjoint(("enum", "const")):
            for noun in _identified([argument.name], _subject(tool)):
                yield argument, noun


def _identified(paths: Sequence[str], owners: set[str]) -> set[str]:
    """Return the nouns whose ids these are. A bare `id` belongs to `owners`."""
    nouns: set[str] = set()
    for path in paths:
        *before, last = _nouns(path) or [""]
        if last in _ID_WORDS:
            # In `items.id` and `data.id`, the first word is only a wrapper.
            is_bare = not before or before[-1] in ("item", "data", "result", "value", "node")
            nouns |= owners if is_bare else {before[-1]}
    return nouns


def _subject(tool: Tool) -> set[str]:
    """Return the noun that a tool's name is about: `order` in `list_open_orders_by_date`."""
    words = _nouns(tool.name)
    end = next((at for at, word in enumerate(words) if word in ("by", "for", "of", "in")), None)
    nouns = words[:end][1:] if words and words[0] in VERBS else words[:end][:1]
    return set(nouns[-1:])


def _nouns(text: str) -> list[str]:
    return [singular(word) for word in name_words(text)]


# A sum taken in another order can differ in its last digits.
_ROUNDING = 1e-9


class Router:
    """Keyword search that skips the tools which cannot rank first."""

    def __init__(self, tools: Iterable[Tool]) -> None:
        self._index = SearchIndex((tool.name, tool.description, tool.questions) for tool in tools)
        self._most = {term: max(gains.values()) for term, gains in self._index.gains.items()}

    def first(self, question: str, limit: int) -> list[str]:
        """Return the same names as `SearchIndex.rank`."""
        return self._index.rank(question, limit, self.contenders(question, limit))

    def contenders(self, question: str, limit: int) -> dict[int, float]:
        """Score tools word by word, rarest first, until no other tool can reach the top."""
        gains = self._index.gains
        words = {term: gains[term] for term in search_terms(question) if term in gains}
        within_reach = sum(self._most[term] for term in words)
        scores: dict[int, float] = {}
        for term in sorted(words, key=lambda term: len(words[term])):
            if sum(score > within_reach + _ROUNDING for score in scores.values()) >= limit:
                break
            for position in [position for position in words[term] if position not in scores]:
                scores[position] = 0
                # `sum` rounds differently from the search, which would reorder ties.
                for word in words.values():
                    scores[position] += word.get(position, 0)
            within_reach -= self._most[term]
        return scores


class Catalog:
    """All the tools that are linted. Each index is built on first use."""

    def __init__(self, tools: Sequence[Tool], budgets: Budgets, hidden: Sequence[str]) -> None:
        self.tools = tools
        self.budgets = budgets
        # Tools that exist but are not linted, because they have errors or a host words them.
        self.hidden = hidden
        self._texts: dict[int, str] = {}
        self._encode = json.JSONEncoder(
            ensure_ascii=False, check_circular=False, separators=(",", ":"), default=str
        ).encode

    @cached_property
    def positions(self) -> dict[str, int]:
        """The position of the first tool with each name."""
        return {tool.name: at for at, tool in reversed(list(enumerate(self.tools)))}

    @cached_property
    def first_words(self) -> Counter[str]:
        return Counter(tool.name.partition("_")[0] for tool in self.tools)

    @cached_property
    def argument_names(self) -> set[str]:
        return {argument.name for tool in self.tools for argument in tool.arguments}

    @cached_property
    def twins(self) -> dict[int, Tool]:
        return find_twins(self.tools)

    @cached_property
    def table_scopes(self) -> TableScopes:
        return find_table_scopes(self.tools)

    @cached_property
    def identifiers(self) -> Identifiers:
        return Identifiers(self.tools)

    @cached_property
    def router(self) -> Router:
        return Router(self.tools)

    @cached_property
    def tokens(self) -> list[int]:
        return [text_tokens(self._text_of(tool)) for tool in self.tools]

    def as_json(self, schema: Schema) -> str:
        # Cached by identity, because the tools of one document share their large schemas.
        if id(schema) not in self._texts:
            self._texts[id(schema)] = self._encode(schema)
        return self._texts[id(schema)]

    def _text_of(self, tool: Tool) -> str:
        schemas = [*(argument.schema for argument in tool.arguments), *tool.definitions.values()]
        names = "".join(argument.name for argument in tool.arguments)
        return "".join([tool.name, tool.description, names, *map(self.as_json, schemas)])
