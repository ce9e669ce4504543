"""The places in specs that a build for a probe or a trace reports on while it runs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from toolc.diagnostics import Span
from toolc.ir import Schema
from toolc.loader import Node
from toolc.printer import Code, call


@dataclass(frozen=True)
class RowFacts:
    """What a statement and its tables say of the rows that it gives."""

    nullable: Sequence[str] = ()
    fewest: int = 0
    most: int | None = None
    # For a total: what its columns hold when no row matches.
    without_rows: Mapping[str, int | None] = field(default_factory=dict)
    # Totals of a column that may be null are empty together, even when rows match.
    adds_up: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Replies:
    """What a step's service is documented to answer."""

    # Of its successes.
    schemas: Sequence[Schema]
    resolve: Callable[[Schema], Schema]
    statuses: Sequence[str] = ()
    rows: RowFacts = field(default_factory=RowFacts)


@dataclass(frozen=True)
class Site:
    # A `choice` is the condition of `a if c else b`, and a `text` is a whole template.
    role: Literal["expression", "choice", "text", "step"]
    node: Node
    # An expression as it is written, or what a test calls a step.
    text: str = ""
    offset: int = 0
    replies: Callable[[], Replies | None] = field(default=lambda: None, compare=False)

    @property
    def span(self) -> Span:
        if self.role in ("text", "step"):
            return self.node.key
        return self.node.within(self.offset, self.offset + len(self.text))

    @property
    def key(self) -> str:
        """The key that it is written under, or `let` or `errors` for an entry of those."""
        owner, key = ("", "", *self.node.path)[-2:]
        return str(owner if owner in ("let", "errors") else key)

    @property
    def is_python(self) -> bool:
        return self.role == "step" and "python" in self.node

    @property
    def is_condition(self) -> bool:
        is_whole = self.role == "expression" and self.text == self.node.value
        return self.role == "choice" or (
            is_whole and self.key in ("if", "require", "until", "success")
        )


class Watches:
    """Generated code names each site by its position in `sites`."""

    def __init__(self) -> None:
        self.sites: list[Site] = []
        self._numbers: dict[Site, int] = {}
        self._nodes: dict[object, Node] = {}

    def number(self, site: Site) -> int:
        # What a service says is compiled into each of its requests, and is one site all the same.
        node = self._nodes.setdefault((site.node.source, site.node.path, site.text), site.node)
        if (site := replace(site, node=node)) not in self._numbers:
            self._numbers[site] = len(self.sites)
            self.sites.append(site)
        return self._numbers[site]

    def wrapped(self, site: Site, code: Code) -> Code:
        return call("watched", str(self.number(site)), ("lambda: ", code))
