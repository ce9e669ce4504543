"""Resolve table and column references.

sqlglot's `qualify` rewrites queries only, and stops at its first doubt. This also reads writes,
keeps the place of each name, and skips whatever it cannot be sure is wrong.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import takewhile

from sqlglot import exp

from toolc.sql.names import Assignment, Names, Scope, Source
from toolc.sql.result_types import as_seen_by, builds_json, is_null_without_rows
from toolc.sql.tables import Column, Table, kind_of_type

_WRITES = (exp.Insert, exp.Update, exp.Delete, exp.Merge)
_STATEMENTS = (exp.Select, exp.SetOperation, exp.Subquery, *_WRITES)
_PLAIN_FUNCTIONS = (exp.Anonymous, exp.GenerateSeries)
# Their arguments are words of the dialect as often as they are columns.
_WORDY = """get_format xmlelement xmlforest xmlparse xmlserialize xmlpi convert timestampadd
    timestampdiff nextval lastval setval weight_string""".split()


@dataclass(frozen=True)
class Reference:
    """A table of the database, where a statement reads or changes its rows."""

    node: exp.Table
    source: Source


class Resolver:
    def __init__(self, names: Names) -> None:
        self._names, self._catalog = names, names.catalog
        self.references: list[Reference] = []
        # The table of each `insert`.
        self.inserts: list[Reference] = []
        self.assignments: list[Assignment] = []
        self._joins: list[exp.Expr] = []

    def statement(self, node: exp.Expr, outer: Scope | None = None) -> Table:
        """Check a statement, and return its result. A column with no name of its own has none."""
        scope = Scope(self._with(node, outer))
        if isinstance(node, exp.Subquery | exp.SetOperation):
            return self._compound(node, scope)
        if isinstance(node, exp.Select):
            return self._select(node, scope)
        if isinstance(node, exp.Insert):
            self._insert(node, scope)
        elif isinstance(node, exp.Update | exp.Delete | exp.Merge):
            self._change(node, scope)
        else:
            if isinstance(node, exp.Values):
                self._visit(node.expressions, scope)
            return Table("", is_open=True)
        returning = node.args.get("returning")
        if returning and scope.sources:
            # SQLite's `returning` sees only the table that is changed.
            del scope.sources[1 if self._catalog.dialect == "sqlite" else len(scope.sources) :]
            for source in scope.sources:
                source.table = as_seen_by(node, source.alias, source.table, self._names)
            table = scope.sources[0].table
            scope.sources += [Source(name, table, is_hidden=True) for name in ("old", "new")]
        return self._outputs(returning.expressions if returning else [], scope)

    def _with(self, node: exp.Expr, outer: Scope | None) -> Scope:
        scope, clause = Scope(outer), node.args.get("with_")
        common = clause.expressions if clause else []
        adds = clause and (clause.args.get("search") or clause.args.get("cycle"))
        # Where one may name itself or a later one, those are unknown until they have been read.
        if clause and (clause.args.get("recursive") or self._catalog.dialect == "sqlite"):
            for table in common:
                scope.common_tables[self._alias(table)] = Table(table.alias, is_open=True)
        for table in common:
            result = self._renamed(self.statement(table.this, scope), table)
            # `search` and `cycle` add columns.
            is_open = result.is_open or bool(adds)
            result = replace(result, name=table.alias, is_open=is_open)
            scope.common_tables[self._alias(table)] = result
        return scope

    def _alias(self, node: exp.Expr) -> str:
        alias = node.args.get("alias")
        return self._names.key(alias.this if isinstance(alias, exp.TableAlias) else alias)

    def _renamed(self, table: Table, node: exp.Expr) -> Table:
        alias, columns = node.args.get("alias"), table.all_columns
        given = alias.columns if isinstance(alias, exp.TableAlias) else []
        names = [self._names.spelt(n.this if isinstance(n, exp.ColumnDef) else n) for n in given]
        if not names:
            # What the database calls a column with no name, an outer query may call it too.
            is_open = table.is_open or not all(column.name for column in columns)
            return replace(table, is_open=True) if is_open != table.is_open else table
        if table.is_open:
            rows = _rows(node if isinstance(node, exp.Values) else node.this)
            columns = [Column(n, origins=_at(rows, at)) for at, n in enumerate(names)]
            return Table(table.name, columns, is_open=True)
        renamed = [replace(column, name=name) for column, name in zip(columns, names, strict=False)]
        return Table(table.name, [*renamed, *columns[len(names) :]], bases=table.bases)

    def _compound(self, node: exp.Expr, scope: Scope) -> Table:
        result = self.statement(node.this, scope)
        if isinstance(node, exp.SetOperation):
            others = self.statement(node.expression, scope).columns
            kinds = [column.kind for column in others]
            columns = [
                column if kinds[at : at + 1] == [column.kind] else Column(column.name)
                for at, column in enumerate(result.columns)
            ]
            for at, (first, second) in enumerate(zip(result.columns, others, strict=False)):
                columns[at] = replace(columns[at], origins=first.origins + second.origins)
            result = replace(result, columns=columns)
            self._order_of_branches(node, scope, self._renamed(result, node))
        return result

    def _order_of_branches(self, node: exp.SetOperation, scope: Scope, result: Table) -> None:
        scope.sources.append(Source("", result))
        order = node.args.get("order")
        if self._catalog.dialect == "postgresql":
            self._visit([order], scope)
            return
        # Elsewhere a term may also be what any branch selects, or name an inner table.
        branches = [part for side in (node.this, node.expression) for part in side.walk()]
        named = {self._names.key(part) for part in branches if isinstance(part, exp.Identifier)}
        if order and not any(isinstance(part, exp.Star) for part in branches):
            terms = [term.this for term in order.expressions if isinstance(term.this, exp.Column)]
            self._visit([t for t in terms if self._names.key(t.this) not in named], scope)

    def _select(self, node: exp.Select, scope: Scope) -> Table:
        dialect, args = self._catalog.dialect, dict(node.args)
        self._sources([args.pop("from_", None), *(args.pop("joins", None) or ())], scope)
        # In MySQL a subquery among the columns may name one of them.
        aliases = [Column(item.alias) for item in node.expressions if item.alias]
        has_subquery = any(item.find(exp.Select) for item in node.expressions)
        scope.outputs = Table("", aliases) if dialect == "mysql" and has_subquery else None
        for source in scope.sources:
            source.table = as_seen_by(node, source.alias, source.table, self._names)
        result = self._outputs(args.pop("expressions", None) or [], scope)
        scope.outputs = result if dialect == "sqlite" else None
        self._visit([args.pop("where", None)], scope)
        self._join_conditions(node, scope)
        scope.outputs = result
        if not all(column.name for column in result.columns):
            # PostgreSQL lets `order by count` mean `count(*)`.
            made_up = [Column(_function_name(item)) for item in node.expressions]
            scope.outputs = Table("", [*result.columns, *made_up])
        clauses = ("distinct", "group", "having", "order", "limit", "offset", "windows")
        self._visit([args.get(clause) for clause in clauses], scope)
        return result

    def _outputs(self, items: list[exp.Expr], scope: Scope) -> Table:
        result = Table("")
        for item in items:
            if isinstance(item, exp.Star):
                self._expand([s for s in scope.sources if not s.is_hidden], result, merges=True)
            elif isinstance(item, exp.Column) and isinstance(item.this, exp.Star):
                source = self._names.source(item.args["table"], scope)
                self._expand([source or Source("", Table("", is_open=True))], result, merges=False)
            else:
                result.columns.append(replace(self._output(item, scope), origins=(item.unalias(),)))
                result.is_open |= isinstance(item, exp.Dot) and item.is_star
        return result

    def _expand(self, sources: list[Source], result: Table, merges: bool) -> None:
        for source in sources:
            shared = source.merged if merges else ()
            columns = source.table.all_columns
            result.columns += [c for c in columns if self._catalog.key(c.name) not in shared]
            result.is_open |= source.table.is_open
            result.bases += source.table.bases

    def _output(self, item: exp.Expr, scope: Scope) -> Column:
        inner, dialect, kind = item.unalias(), self._catalog.dialect, "any"
        name = self._names.spelt(item.args["alias"]) if isinstance(item, exp.Alias) else ""
        if isinstance(inner, exp.Column):
            found = self._names.column(inner, scope)
            # Beside a `*` the database names the columns, and SQLite spells them as declared.
            is_declared = dialect == "sqlite" and bool(
                item.parent and any(e.is_star for e in item.parent.expressions)
            )
            spelt = found.name if found and is_declared else self._names.spelt(inner.this)
            return replace(found or Column(""), name=name or spelt)
        self._visit([inner], scope)
        if isinstance(inner, exp.Count):
            kind = "integer"
        elif builds_json(inner):
            kind = "json"
        elif isinstance(inner, exp.Cast) and dialect == "postgresql":
            kind = kind_of_type(inner.to.sql("postgres"), dialect)
        return Column(name, kind, may_be_null=is_null_without_rows(inner))

    def _sources(self, nodes: Iterable[exp.Expr | None], scope: Scope) -> None:
        for node in filter(None, nodes):
            if isinstance(node, exp.Join):
                self._join(node, scope)
            elif isinstance(node, exp.From):
                self._sources([node.this], scope)
            elif isinstance(node, exp.Subquery) and _is_bracketed_join(node):
                first = len(scope.sources)
                self._sources([node.this], scope)
                if node.alias:
                    whole = Table(node.alias)
                    self._expand(scope.sources[first:], whole, merges=True)
                    scope.sources[first:] = [Source(self._alias(node), self._renamed(whole, node))]
                self._sources(node.args.get("joins") or (), scope)
            else:
                scope.sources.append(self._source(node, scope))
                self._sources(node.args.get("joins") or (), scope)

    def _source(self, node: exp.Expr, scope: Scope, is_read: bool = True) -> Source:
        alias, table = self._alias(node), Table("", is_open=True)
        if isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier):
            key = self._names.key(node.this)
            common = [s.common_tables[key] for s in scope.chain() if key in s.common_tables]
            # What is written to is never a common table.
            if common and not node.db and not isinstance(node.parent, (*_WRITES, exp.Schema)):
                return Source(alias or key, self._renamed(common[0], node))
            table = self._names.table(node) or Table(self._names.spelt(node.this), is_open=True)
            base = (self._names.spelt(node.args.get("db")), self._names.spelt(node.this))
            source = Source(alias or key, self._renamed(replace(table, bases=(base,)), node))
            if is_read:
                self.references.append(Reference(node, source))
            return source
        if isinstance(node, exp.Subquery):
            table = self.statement(node.this, scope.parent)
        elif isinstance(node, exp.Lateral) and isinstance(node.this, exp.Subquery):
            table = self.statement(node.this, scope)
        elif isinstance(node, exp.Values | exp.Unnest):
            self._visit(node.expressions, scope)
        elif isinstance(node.this, exp.Func):
            self._table_function(node.this, scope)
        return Source(alias, self._renamed(table, node))

    def _table_function(self, node: exp.Func, scope: Scope) -> None:
        if self._catalog.dialect == "postgresql" and isinstance(node, _PLAIN_FUNCTIONS):
            self._visit([node], scope)
        elif not node.find(exp.Select):
            # Any other word may be the function's own, or in SQLite belong to a later table.
            earlier = {source.alias for source in scope.sources} - {""}
            columns = node.find_all(exp.Column)
            self._visit(
                [c for c in columns if self._names.key(c.args.get("table")) in earlier], scope
            )

    def _join(self, node: exp.Join, scope: Scope) -> None:
        first = len(scope.sources)
        self._sources([node.this], scope)
        left, right = Table(""), Table(node.this.name)
        self._expand(scope.sources[:first], left, merges=False)
        self._expand(scope.sources[first:], right, merges=False)
        shared = set()
        for name in node.args.get("using") or ():
            name = name.this if isinstance(name, exp.Column) else name
            if self._names.column_of(right, name) or right.is_open:
                self._names.column_of(left, name)
            shared.add(self._names.key(name))
        if node.method == "NATURAL":
            shared = {self._catalog.key(column.name) for column in left.columns}
        for source in scope.sources[first:]:
            source.merged |= shared
        self._joins.append(node)

    def _join_conditions(self, owner: exp.Expr, scope: Scope) -> None:
        """Read them last, as SQLite lets one name a later table. Others see only earlier ones."""
        own = [join for join in self._joins if join.find_ancestor(exp.Select, *_WRITES) is owner]
        self._joins = [join for join in self._joins if not any(join is mine for mine in own)]
        scope.is_strict = len(scope.sources) == 2
        self._visit([join.args.get("on") for join in own], scope)
        scope.is_strict = True

    def _insert(self, node: exp.Insert, scope: Scope) -> None:
        has_list = isinstance(node.this, exp.Schema)
        named = node.this.this if has_list else node.this
        alias = named.args.get("alias")
        listed = node.this.expressions if has_list else [*alias.columns] if alias else []
        if alias:
            # sqlglot takes the list in `into t as a (x, y)` for new names of the columns.
            alias.set("columns", None)
            node.set("this", node.this if has_list else exp.Schema(this=named, expressions=listed))
        target = self._source(named, scope, is_read=False)
        for name in listed:
            self._names.column_of(target.table, name)
        self.inserts.append(Reference(named, target))
        values, others = node.expression, list[Source]()
        offered = self._inserted(target, listed, _rows(values))
        if isinstance(values, exp.Values):
            # In MySQL a value may name a column of the new row.
            own = [target] if self._catalog.dialect == "mysql" else []
            self._visit(values.expressions, Scope(scope, own))
            if values.alias:
                others = [Source(self._alias(values), self._renamed(offered, values))]
                others[0].is_hidden = not values.args["alias"].columns
        elif values:
            self.statement(values, scope)
            others = (
                [Source("", Table("", is_open=True))] if self._catalog.dialect == "mysql" else []
            )
        scope.sources.append(target)
        if conflict := node.args.get("conflict"):
            inner = Scope(scope.parent, [target, Source("excluded", offered, is_hidden=True)])
            inner.sources += others
            for function in conflict.find_all(exp.Anonymous):
                # This is how MySQL says `excluded.name`.
                if function.name.lower() == "values" and function.expressions:
                    column = self._catalog.column(offered, function.expressions[0].name)
                    self._names.found[id(function)] = column or Column("")
            self._assignments(conflict.expressions, inner)
            parts = ("conflict_keys", "index_predicate", "where")
            self._visit([conflict.args.get(part) for part in parts], inner)

    def _inserted(
        self, target: Source, listed: list[exp.Expr], rows: list[list[exp.Expr]]
    ) -> Table:
        """Record the values of an `insert`, and return the row that it offers."""
        table = target.table
        names = [self._names.spelt(n.this if isinstance(n, exp.Column) else n) for n in listed]
        # A generated column takes a value, `default`, everywhere but in SQLite.
        declared = [] if table.is_open else [column.name for column in table.all_columns]
        if not names and (
            self._catalog.dialect != "sqlite" or {*map(len, rows)} == {len(declared)}
        ):
            names = declared
        for row in rows:
            for at, value in enumerate(row):
                column = names[at] if at < len(names) else at
                self.assignments.append(Assignment(target, column, value))
        columns = [
            replace(self._catalog.column(table, name) or Column(name), origins=_at(rows, at))
            for at, name in enumerate(names)
        ]
        given = {self._catalog.key(name) for name in names}
        columns += [c for c in table.all_columns if self._catalog.key(c.name) not in given]
        return replace(table, columns=columns, parents=[])

    def _change(self, node: exp.Expr, scope: Scope) -> None:
        using = node.args.get("using") or []
        using = using if isinstance(using, list) else [using]
        # MySQL's `delete from a using a, b` names its target among the others.
        is_repeated = using and self._catalog.dialect == "mysql"
        self._sources([None if is_repeated else node.this, node.args.get("from_"), *using], scope)
        self._join_conditions(node, scope)
        self._visit([node.args.get(part) for part in ("on", "where", "order", "limit")], scope)
        self._assignments(node.expressions, scope)
        for when in node.args["whens"].expressions if isinstance(node, exp.Merge) else ():
            # Which of the two tables a branch sees depends on the branch.
            scope.is_strict, then = False, when.args["then"]
            self._visit([when.args.get("condition")], scope)
            if isinstance(then, exp.Update):
                self._assignments(then.expressions, scope)
            elif isinstance(then, exp.Insert):
                self._visit([then.this], Scope(None, scope.sources[:1]))
                self._visit([then.expression], scope)
                listed = then.this.expressions if isinstance(then.this, exp.Tuple) else []
                self._inserted(scope.sources[0], listed, _rows(then.expression))

    def _assignments(self, items: list[exp.Expr], scope: Scope) -> None:
        is_mysql = self._catalog.dialect == "mysql"
        targets = scope if is_mysql else Scope(None, scope.sources[:1])
        for item in items:
            if not isinstance(item, exp.EQ):
                continue
            # In PostgreSQL, `set address.city` is a field of a column.
            owner = item.this.args.get("table") if isinstance(item.this, exp.Column) else None
            if owner and not is_mysql:
                self._names.column_of(targets.sources[0].table, owner)
            else:
                self._visit([item.this], targets)
            self._visit([item.expression], scope)
            for target, value in _pairs(item):
                source = self._names.homes.get(id(target)) or targets.sources[0]
                is_whole = isinstance(target, exp.Column) and (is_mysql or not owner)
                name = self._names.spelt(target.this) if is_whole else ""
                self.assignments.append(Assignment(source, name, value, target))

    def _visit(self, nodes: Iterable[object], scope: Scope) -> None:
        waiting = list(nodes)[::-1]
        while waiting:
            node = waiting.pop()
            if isinstance(node, list):
                waiting += node[::-1]
            elif isinstance(node, exp.Column):
                self._names.column(node, scope)
            elif isinstance(node, _STATEMENTS):
                self.statement(node, scope)
            elif isinstance(node, exp.Collate):
                waiting.append(node.this)
            elif isinstance(node, exp.Kwarg | exp.PropertyEQ):
                waiting.append(node.expression)
            elif isinstance(node, exp.Lambda):
                # These dialects have no lambdas: `f(data -> 'key')` takes a part of a JSON column.
                waiting += [node.this, *(exp.Column(this=name.copy()) for name in node.expressions)]
            elif isinstance(node, exp.In) and node.args.get("field"):
                # In SQLite a table can stand after `in`.
                waiting.append(node.this)
            elif isinstance(node, exp.Expr) and not _is_wordy(node):
                waiting += list(node.iter_expressions())[::-1]


def _pairs(item: exp.EQ) -> list[tuple[exp.Expr, exp.Expr]]:
    """Pair the columns of `set a = x`, or of `set (a, b) = (x, y)`, with their values."""
    if not isinstance(item.this, exp.Tuple):
        return [(item.this.unnest(), item.expression)]
    rows = _rows(item.expression)
    return list(zip(item.this.expressions, rows[0] if rows else [], strict=False))


def _rows(node: exp.Expr | None) -> list[list[exp.Expr]]:
    """Return the expressions in each row of a `values`, or in each branch of a query."""
    if isinstance(node, exp.Subquery):
        return _rows(node.this)
    if isinstance(node, exp.SetOperation):
        return _rows(node.this) + _rows(node.expression)
    if isinstance(node, exp.Values):
        return [row for item in node.expressions for row in _rows(item)]
    is_row = isinstance(node, exp.Anonymous) and node.name.lower() == "row"
    if node is None or not (is_row or isinstance(node, exp.Select | exp.Tuple)):
        return []
    return [list(takewhile(lambda item: not item.is_star, (e.unalias() for e in node.expressions)))]


def _at(rows: list[list[exp.Expr]], position: int) -> tuple[exp.Expr, ...]:
    return tuple(row[position] for row in rows if position < len(row))


def _function_name(item: exp.Expr) -> str:
    function = item.find(exp.Func)
    if function is None or isinstance(function, exp.Cast):
        column = item.find(exp.Column)
        return column.name.lower() if column else ""
    return function.sql("postgres").partition("(")[0].lower()


def _is_wordy(node: exp.Expr) -> bool:
    is_function = isinstance(node, exp.Anonymous) and node.name.lower() in _WORDY
    return is_function or isinstance(node, exp.XMLElement | exp.NextValueFor)


def _is_bracketed_join(node: exp.Subquery) -> bool:
    inner = node.this
    if isinstance(inner, exp.Subquery):
        return bool(inner.alias or inner.args.get("joins")) or _is_bracketed_join(inner)
    return not isinstance(inner, exp.Select | exp.SetOperation)
