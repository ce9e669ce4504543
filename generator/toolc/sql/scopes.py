"""The tables that a part of a statement can see, and what is found while they are looked up."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from sqlglot import exp

from toolc.core.diagnostics import Severity
from toolc.sql.tables import Table


@dataclass(frozen=True)
class Remark:
    """A diagnostic, at characters `start` to `end` of the statement."""

    rule: str
    message: str
    start: int
    end: int
    help: str = ""
    severity: Severity = "error"


@dataclass(eq=False)
class Source:
    """A table under the name that it has in a query."""

    alias: str
    table: Table
    # Columns that it shares with an earlier source, through `using` or `natural`.
    merged: set[str] = field(default_factory=set)
    # `excluded` and its like are reached only by name.
    is_hidden: bool = False


@dataclass(eq=False)
class Scope:
    parent: "Scope | None" = None
    sources: list[Source] = field(default_factory=list)
    common_tables: dict[str, Table] = field(default_factory=dict)
    # The query's own columns, while a clause that may name them is being read.
    outputs: Table | None = None
    # Whether a name that two sources have is known to be refused here.
    is_strict: bool = True

    def chain(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent


@dataclass(frozen=True)
class Assignment:
    """A value that a statement stores in a column."""

    source: Source
    # A position, if an `insert` lists no columns and the schema does not give them.
    column: str | int
    value: exp.Expr
    # What stands before the `=` of an update. An inserted value has none.
    target: exp.Expr | None = None


def bounds(node: exp.Expr) -> tuple[int, int]:
    """Return where a name is written, or else the first thing in the node that knows its place."""
    placed = next((inner.meta for inner in node.walk() if "start" in inner.meta), None)
    return (placed["start"], placed["end"] + 1) if placed else (0, 1)
