"""Look up tables and columns in the scopes of a statement."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from sqlglot import exp

from toolc.diagnostics import Severity, did_you_mean, listed, nearest
from toolc.sql.tables import USUAL_SCHEMAS, Catalog, Column, Table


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


_SYSTEM_SCHEMAS = ("information_schema", "mysql", "performance_schema", "sys")
_SYSTEM_TABLES = {
    "sqlite": r"(sqlite|pragma)_\w+|dbstat",
    "postgresql": r"pg_\w+|spatial_ref_sys|geo(metry|graphy)_columns|current_\w+|\w+_seq",
    "mysql": r"dual|seq_\d+_to_\w+",
}
# Columns that no DDL declares, and words of the dialect that the parser takes for columns.
_BUILT_IN = {
    "sqlite": "rowid oid _rowid_".split(),
    "postgresql": """ctid xmin xmax cmin cmax tableoid user current_user session_user system_user
        current_role current_schema current_catalog localtime localtimestamp default
        nfc nfd nfkc nfkd""".split(),
    "mysql": """_rowid row_start row_end default
        current_user current_role localtime localtimestamp utc_date utc_time
        utc_timestamp""".split(),
}


class Names:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.remarks: list[Remark] = []
        # The source of each column that has been found, by the identity of its node.
        self.homes: dict[int, Source] = {}
        # Likewise the column itself, and the real tables that it may be in.
        self.found: dict[int, Column] = {}
        self.bases: dict[int, list[tuple[str, str]]] = {}

    def spelt(self, node: exp.Expr | None) -> str:
        return self.catalog.spelt(node.name, bool(node.args.get("quoted"))) if node else ""

    def key(self, node: exp.Expr | None) -> str:
        return self.catalog.key(self.spelt(node))

    def report(
        self, node: exp.Expr, message: str, help: str = "", severity: Severity = "error"
    ) -> None:
        rule = "unknown-name" if severity == "error" else "unchecked-sql"
        self.remarks.append(Remark(rule, message, *bounds(node), help, severity))

    def table(self, node: exp.Table) -> Table | None:
        catalog, name, schema = self.catalog, self.spelt(node.this), self.spelt(node.args.get("db"))
        if found := catalog.find(name, schema):
            is_alike = all(t.all_columns == found.all_columns for t in catalog.namesakes(name))
            if schema or is_alike or found.schema in USUAL_SCHEMAS:
                return found
            message = f"Several schemas have a table `{name}`, so its columns are not checked."
            self.report(node.this, message, f"Write `{found.schema}.{name}`.", "warning")
            return Table(found.name, is_open=True)
        is_system = re.fullmatch(_SYSTEM_TABLES[catalog.dialect], name.lower())
        if name in catalog.sequences:
            return None
        tables = catalog.tables
        if is_system or schema.lower() in _SYSTEM_SCHEMAS or (catalog.is_open and not tables):
            return None
        known = [table.name for table in tables]
        schemas = {*USUAL_SCHEMAS, *(catalog.key(table.schema) for table in tables)}
        message = f"The schema has no table `{'.'.join(filter(None, (schema, name)))}`."
        is_sure = not catalog.is_open and catalog.key(schema) in schemas
        hint, help = self._hint(name, known), f"Its tables: {listed(known, 20)}."
        self.report(node.this, message + hint, help, "error" if is_sure else "warning")
        return None

    def column_of(self, table: Table, identifier: exp.Expr) -> Column | None:
        name = self.spelt(identifier)
        found = self.catalog.column(table, name)
        if not (found or table.is_open or self._is_built_in(name)):
            self._no_column(identifier, [table])
        return found

    def source(self, identifier: exp.Expr, scope: Scope) -> Source | None:
        sources = [source for level in scope.chain() for source in level.sources]
        found = next((source for source in sources if source.alias == self.key(identifier)), None)
        # A source with no name that we know of may be a function that goes by its own.
        if not found and all(source.alias or not source.table.is_open for source in sources):
            name, known = self.spelt(identifier), [s.alias for s in sources if s.alias]
            message = f"No table here goes by `{name}`.{did_you_mean(name, known)}"
            self.report(identifier, message, f"In this part of the statement: {listed(known)}.")
        return found

    def column(self, node: exp.Column, scope: Scope) -> Column | None:
        if found := self._column(node, scope):
            self.found[id(node)] = found
        home = self.homes.get(id(node))
        sources = [home] if home else [s for level in scope.chain() for s in level.sources]
        self.bases[id(node)] = list(dict.fromkeys(b for s in sources for b in s.table.bases))
        return found

    def origins(self, node: exp.Expr) -> tuple[exp.Expr, ...]:
        """Return what a column of a subquery, or of the row that an upsert offers, stands for."""
        return self.found[id(node)].origins if id(node) in self.found else ()

    def _column(self, node: exp.Column, scope: Scope) -> Column | None:
        if not isinstance(node.this, exp.Identifier) or not node.args.get("table"):
            is_plain = isinstance(node.this, exp.Identifier)
            return self._unqualified(node, scope) if is_plain else None
        qualifier = self.key(node.args["table"])
        # An inner table may have the alias of an outer one and lack the column.
        for source in (s for level in scope.chain() for s in level.sources if s.alias == qualifier):
            found = self.catalog.column(source.table, self.spelt(node.this))
            if found or source.table.is_open:
                self.homes[id(node)] = source
                return found
        named = self.source(node.args["table"], scope)
        # In PostgreSQL `row.name` may call a function of the row.
        if self.catalog.dialect == "postgresql" and self.spelt(node.this) in self.catalog.functions:
            return None
        return self.column_of(named.table, node.this) if named else None

    def _unqualified(self, node: exp.Column, scope: Scope) -> Column | None:
        catalog, name = self.catalog, self.spelt(node.this)
        key, seen = catalog.key(name), list[Source]()
        for level in scope.chain():
            sources = [source for source in level.sources if not source.is_hidden]
            having = [source for source in sources if catalog.column(source.table, name)]
            output = catalog.column(level.outputs, name) if level.outputs else None
            rivals = [source.alias for source in having if key not in source.merged]
            if len(rivals) > 1 and level.is_strict and not output:
                message = f"`{name}` is ambiguous: {listed(rivals)} each have it."
                self.report(node.this, message, f"Write `{rivals[0]}.{name}`, or the like.")
            if having:
                self.homes[id(node)] = having[0]
                return catalog.column(having[0].table, name)
            if output or any(source.table.is_open for source in sources):
                return output
            seen += sources
        # A table's own name stands for its whole row, or for its full-text index.
        is_row = catalog.dialect != "mysql" and any(source.alias == key for source in seen)
        if not (is_row or self._is_built_in(name)):
            self._unknown(node, [source.table for source in seen])
        return None

    def _unknown(self, node: exp.Column, tables: list[Table]) -> None:
        known = [column.name for table in tables for column in table.all_columns]
        may_be_text = self.catalog.dialect == "sqlite" and node.this.quoted
        is_selected = isinstance(node.parent, exp.Select | exp.Ordered | exp.Group)
        is_value = node.arg_key in ("expression", "expressions") and not is_selected
        # Text that is nearly a column's name is most likely a mistyped one.
        if may_be_text and (is_value or not is_selected) and not nearest(node.name, known):
            message = f'No column is named `{node.name}`, so SQLite takes "{node.name}" for text.'
            self.report(node.this, message, "Write text in single quotes.", "warning")
        else:
            self._no_column(node.this, tables)

    def _is_built_in(self, name: str) -> bool:
        return name.lower() in _BUILT_IN[self.catalog.dialect]

    def _no_column(self, identifier: exp.Expr, tables: list[Table]) -> None:
        name = self.spelt(identifier)
        known = list(dict.fromkeys(c.name for table in tables for c in table.all_columns))
        owners = list(dict.fromkeys(table.name for table in tables if table.name))
        message = f"There is no column `{name}`{f' in {listed(owners)}' if owners else ''}."
        help = f"Columns here: {listed(known, 20)}."
        if not nearest(name, known):
            help += f" A value is written `:{name}`, and text goes in single quotes."
        self.report(identifier, message + self._hint(name, known), help)

    def _hint(self, name: str, known: list[str]) -> str:
        match = nearest(name, known)
        needs_quotes = match and self.catalog.dialect == "postgresql" and match != match.lower()
        return f' Did you mean `"{match}"`?' if needs_quotes else did_you_mean(name, known)
