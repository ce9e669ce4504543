"""Infer a query's result: which columns can be null, and how many rows it has."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from toolc.sql.names import Names
from toolc.sql.tables import Column, Table


def as_seen_by(query: exp.Expr | None, alias: str, table: Table, names: Names) -> Table:
    """Return a table of a query's `from`, with the nulls that its joins and conditions leave."""
    if not isinstance(query, exp.Select):
        return replace(table, columns=[_null(c, False) for c in table.all_columns], parents=[])
    joins = query.args.get("joins") or []
    outer = [join for join in joins if join.side == "LEFT"]
    inner = [join for join in joins if join.side != "LEFT"]
    # Any condition that names a column may rule its nulls out.
    tested = _tested([query.args.get("where"), query.args.get("having"), *inner], alias, names)
    is_named = {
        column.name: names.catalog.key(column.name) in tested for column in table.all_columns
    }
    is_optional = not any(is_named.values()) and any(
        join.this.alias_or_name.lower() == alias.lower() for join in outer
    )
    columns = [
        _null(column, is_optional or (column.may_be_null and not is_named[column.name]))
        for column in table.all_columns
    ]
    return replace(table, columns=columns, parents=[])


def _null(column: Column, may_be_null: bool) -> Column:
    return column if column.may_be_null == may_be_null else replace(column, may_be_null=may_be_null)


def _tested(parts: Iterable[exp.Expr | None], alias: str, names: Names) -> set[str]:
    words = [word for part in parts if part for word in part.find_all(exp.Identifier)]
    return {
        names.key(word)
        for word in words
        if names.key(word.parent and word.parent.args.get("table")) in ("", alias)
    }


def builds_json(item: exp.Expr) -> bool:
    """Whether it makes an object or an array, which SQLite and MariaDB send as plain text."""
    if isinstance(item, exp.Anonymous):
        return item.name.lower() in ("json_array", "json_arrayagg")
    return isinstance(item, exp.JSONObject | exp.JSONObjectAgg | exp.JSONArrayAgg)


_NULL_WITHOUT_ROWS = (exp.Sum, exp.Avg, exp.Min, exp.Max)
_WRAPPERS = (exp.Neg, exp.Paren, exp.Cast, exp.Round, exp.Filter)
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div)


@dataclass(frozen=True)
class Total:
    # What it is when no row matches.
    empty: int | None
    # The column that it adds up, if that may be null in every row that does match.
    of: str = ""


def is_null_without_rows(item: exp.Expr) -> bool:
    query = item.parent_select if isinstance(item, _NULL_WITHOUT_ROWS) else None
    # With several arguments, `min` and `max` are SQLite's `least` and `greatest`.
    if query is None or item.expressions:
        return False
    return not (query.args.get("group") or query.args.get("having"))


def totals(items: Sequence[exp.Expr], labels: Sequence[str], names: Names) -> dict[str, Total]:
    named = dict(zip(labels, (item.unalias() for item in items), strict=False))
    # A column that is not understood may be what tells a tool that the others are empty.
    is_whole = all(_is_null(i) or _is_zero(i) or isinstance(i, exp.Literal) for i in named.values())
    is_null = _is_null if is_whole else is_null_without_rows
    return {
        label: Total(None if is_null(item) else 0, _nullable_operand(item, items, names))
        for label, item in named.items()
        if is_null(item) or _is_zero(item)
    }


def _is_null(item: exp.Expr) -> bool:
    if isinstance(item, (*_WRAPPERS, *_ARITHMETIC)):
        return any(map(_is_null, item.iter_expressions()))
    return is_null_without_rows(item)


def _is_zero(item: exp.Expr) -> bool:
    if isinstance(item, exp.Coalesce):
        return _is_null(item.this) and [it.sql() for it in item.expressions] in (["0"], ["0.0"])
    return _is_zero(item.this) if isinstance(item, _WRAPPERS) else isinstance(item, exp.Count)


def _nullable_operand(item: exp.Expr, items: Sequence[exp.Expr], names: Names) -> str:
    """Name a column only if it is clear which totals its nulls change, and which they do not."""
    columns = list(item.find_all(exp.Column))
    if len(columns) != 1 or not (source := names.homes.get(id(columns[0]))):
        return ""
    # An outer join makes all the columns of a table null together.
    if (query := item.parent_select) and any(join.side for join in query.args.get("joins") or ()):
        return ""
    key = names.key(columns[0].this)
    known = names.catalog.column(source.table, names.spelt(columns[0].this))
    is_plain = all(
        isinstance(column.parent, exp.AggFunc) and len([*other.find_all(exp.AggFunc)]) == 1
        for other in items
        for column in other.find_all(exp.Column)
        if names.key(column.this) == key
    )
    return f"{source.alias}.{key}" if known and known.may_be_null and is_plain else ""


# The fewest, and the most if there is a bound.
RowCount = tuple[int, int | None]
ANY_COUNT: RowCount = (0, None)
# sqlglot takes these for plain functions.
_OTHER_AGGREGATES = re.compile(r"(?i)total|\w+_?agg|jsonb?_group_\w+")


def row_count(tree: exp.Expr, outer: Mapping[str, RowCount] | None = None) -> RowCount:
    """`outer` has the counts of the `with` queries around it."""
    if isinstance(tree, exp.Insert):
        return _of_insert(tree)
    known = dict(outer or {})
    if isinstance(tree, exp.Table):
        return known.get(tree.name.lower(), ANY_COUNT)
    if isinstance(tree, exp.Subquery):
        return row_count(tree.this, known)
    if not isinstance(tree, exp.Select | exp.Union):
        return ANY_COUNT
    if any(tree.args.get(part) for part in ("group", "having", "offset")):
        return ANY_COUNT
    for table in tree.ctes:
        known[table.alias.lower()] = row_count(table.this, known)
    if isinstance(tree, exp.Union):
        sides = [row_count(side, known)[0] for side in (tree.this, tree.expression)]
        may_merge = tree.args.get("distinct") and not _has_labelled_rows(tree)
        return max(sides) if may_merge or tree.args.get("limit") else sum(sides), None
    if any(_is_aggregate(node, tree) for item in tree.selects for node in item.walk()):
        return 1, 1
    return _of_sources(tree, known)


def _of_sources(query: exp.Select, known: Mapping[str, RowCount]) -> RowCount:
    has_row, is_single = not query.args.get("where"), True
    for clause in filter(None, [query.args.get("from_"), *(query.args.get("joins") or ())]):
        fewest, most = row_count(clause.this, known)
        parts = clause.args
        is_paired = (
            parts.get("using") or parts.get("method") or parts.get("on") not in (None, exp.true())
        )
        has_row &= parts.get("side") == "LEFT" or (fewest > 0 and not is_paired)
        is_single &= most == 1 and parts.get("side") != "FULL"
    return int(has_row), 1 if is_single else None


def _has_labelled_rows(union: exp.Union) -> bool:
    """Whether literals tell each part's rows from all others, as in `select 'paid', count(*)`."""
    nodes = union.walk(prune=lambda node: isinstance(node, exp.Select))
    parts = [[i.unalias() for i in node.selects] for node in nodes if isinstance(node, exp.Select)]
    labels = (
        {item.name for item in items if item.is_string} for items in zip(*parts, strict=False)
    )
    return len(parts) in map(len, labels)


def _of_insert(tree: exp.Insert) -> RowCount:
    values, conflict = tree.expression, tree.args.get("conflict")
    if values is not None and not isinstance(values, exp.Values):
        return ANY_COUNT
    count = len(values.expressions) if values else 1
    may_pass_over = conflict and (conflict.args.get("where") or not conflict.expressions)
    is_ignoring = tree.args.get("ignore") or str(tree.args.get("alternative")).lower() == "ignore"
    return 0 if may_pass_over or is_ignoring else count, count


def _is_aggregate(node: exp.Expr, query: exp.Select) -> bool:
    if not isinstance(node, exp.Func) or node.find_ancestor(exp.Select, exp.Window) is not query:
        return False
    if isinstance(node, exp.Min | exp.Max):
        # With several arguments, these are SQLite's `least` and `greatest`.
        return not node.expressions
    name = node.name if isinstance(node, exp.Anonymous) else node.sql_name()
    return isinstance(node, exp.AggFunc) or bool(_OTHER_AGGREGATES.fullmatch(name))
