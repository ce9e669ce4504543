"""A package's tools as a mapping, loaded lazily from its catalog.

The catalog is JSON whose last part is `tools`, and in which only a tool's name is indented by four.
"""

import json
import os
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

from .cache import WriteLog
from .context import claims_of, scope_set
from .drafts.manager import Drafts
from .execution import Package
from .handler import Handler
from .readiness import MissingRequirement, missing_requirements
from .results import Result
from .threads import run_sync
from .tool import Tool


class Toolset(Mapping[str, Tool]):
    # The tools that only other tools call. No selection of the tools has them.
    hidden: Mapping[str, Tool] = {}

    def __init__(self, name: str, tools: Mapping[str, Tool], drafts: Drafts) -> None:
        self.name = name
        self.drafts = drafts
        self._tools = tools

    def __getitem__(self, name: str) -> Tool:
        return self._tools[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tools)

    def __len__(self) -> int:
        return len(self._tools)

    def __repr__(self) -> str:
        return f"<Toolset {self.name} with {len(self)} tools>"

    def select(self, only: Iterable[str] | None = None, exclude: Iterable[str] = ()) -> "Toolset":
        """Return some of the tools, chosen by name or by a pattern such as `desk_*`."""
        kept = (set(self) if only is None else self._matching(only)) - self._matching(exclude)
        return Toolset(self.name, {name: self[name] for name in self if name in kept}, self.drafts)

    def offered(self, *, scopes: Iterable[str] | None = None) -> "Toolset":
        """Leave out the tools in TOOLC_EXCLUDE, and any that needs other scopes (TOOLC_SCOPES)."""
        held = scope_set(os.environ.get("TOOLC_SCOPES", "") if scopes is None else scopes)
        # The variable serves every package in the process, so it may name another's tools.
        patterns = os.environ.get("TOOLC_EXCLUDE", "").replace(",", " ").split()
        excluded = [p for p in patterns if any(fnmatchcase(n, p) for n in self)]
        return self.select([n for n in self if held.issuperset(self[n].scopes)], excluded)

    def search(self, question: str, limit: int = 5, *, embed: Any = None) -> list[Tool]:
        """Return the tools that best fit a question, best first. `embed` gives texts' vectors."""
        from .search.embeddings import blended_scores

        scores = blended_scores(self._index, question, embed)
        return [self[name] for name in self._index.rank(question, limit, scores)]

    def definitions(
        self,
        provider: str,
        strict: bool = False,
        *,
        search: bool = False,
        loaded: Iterable[str] = (),
    ) -> list[dict[str, Any]]:
        """With `search`, the provider defers each tool but the `loaded` until it is found."""
        from .providers.definitions import for_one_request, with_tool_search

        listed = for_one_request([tool.definition(provider, strict) for tool in self.values()])
        return with_tool_search(listed, provider, self._matching(loaded)) if search else listed

    async def respond(
        self,
        provider: str,
        reply: Any,
        *,
        strict: bool = False,
        on_draft: Callable[[Result], Any] | None = None,
        on_file: Callable[[Any], Any] | None = None,
    ) -> list[dict[str, Any]]:
        """Run the tool calls in a model's reply, and return the messages that answer them.

        `on_draft`, sync or async, gets each result that waits for a person. It returns True to
        approve the draft, False to reject it, or None to leave it for later. `on_file` gets files.
        """
        from .providers.tool_calls import answer_tool_calls

        return await answer_tool_calls(
            self, self.drafts, provider, reply, strict, on_draft, on_file
        )

    @property
    def claims(self) -> dict[str, str]:
        """The claim behind each context value that names one."""
        return claims_of(next((tool.runnable.package.context for tool in self.values()), {}))

    async def check(self) -> list[MissingRequirement]:
        """Say what this environment lacks to run the tools. No request is sent to a service."""
        every = {**self.hidden, **self}
        reviews = (tool.runnable.handler().review for tool in every.values() if tool.review_scopes)
        notifying = {review.notify for review in reviews if review and review.notify}
        names = [*self, *sorted(notifying.intersection(self.hidden))]
        return await missing_requirements(every[name] for name in names)

    def check_sync(self) -> list[MissingRequirement]:
        return run_sync(self.check())

    @cached_property
    def _index(self) -> Any:
        from .search.keywords import SearchIndex

        return SearchIndex((tool.name, tool.description, tool.questions) for tool in self.values())

    def _matching(self, patterns: Iterable[str]) -> set[str]:
        names: set[str] = set()
        for pattern in [patterns] if isinstance(patterns, str) else patterns:
            matches = [pattern] if pattern in self else [n for n in self if fnmatchcase(n, pattern)]
            if not matches:
                raise ValueError(f"No tool matches {pattern!r}.")
            names.update(matches)
        return names


def load_toolset(catalog: str, load: Callable[[str], Handler]) -> Toolset:
    """Make the tools from a package's catalog. `load` gets the code of one, given its module."""
    package: Package
    tools = CatalogTools(catalog, lambda name, entry: Tool(name, entry, package))
    listed = tools.heading
    package = Package(
        listed["name"],
        listed["context"],
        load,
        lambda name: every[name].runnable,
        WriteLog(),
        listed.get("read_context", ()),
        listed.get("settings", {}),
        listed.get("memory", {}),
    )
    hidden = {name: Tool(name, entry, package) for name, entry in listed.get("hidden", {}).items()}
    every: Mapping[str, Tool] = ChainMap(hidden, tools)  # type: ignore[arg-type]
    toolset = Toolset(package.name, tools, Drafts(package, every))
    toolset.hidden = hidden
    return toolset


_TOOLS = '\n  "tools": '
_DECODER = json.JSONDecoder()


class CatalogTools(Mapping[str, Tool]):
    def __init__(self, catalog: str, make: Callable[[str, Any], Tool]) -> None:
        self._text, self._start, self._make = catalog, catalog.index(_TOOLS), make
        self._made: dict[str, Tool] = {}
        self.heading: dict[str, Any] = json.loads(f"{catalog[: self._start]}{_TOOLS}0}}")

    def __getitem__(self, name: str) -> Tool:
        if name not in self._made:
            self._made.setdefault(name, self._make(name, self._entry(name)))
        return self._made[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    @cached_property
    def _entries(self) -> dict[str, Any]:
        return dict(_DECODER.raw_decode(self._text, self._start + len(_TOOLS))[0])

    def _entry(self, name: str) -> Any:
        # Each search goes through the text, so beyond a few it is quicker to read it all.
        if len(self._made) < 8 and "_entries" not in vars(self) and isinstance(name, str):
            mark = f"\n    {json.dumps(name)}: "
            if (at := self._text.find(mark, self._start)) > 0:
                return _DECODER.raw_decode(self._text, at + len(mark))[0]
        return self._entries[name]
