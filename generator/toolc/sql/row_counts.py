"""Works out how many rows a statement gives, and what a total gives when no row matches."""

import re
from collections.abc import Iterator, Sequence

from sqlglot import exp

from toolc.sql.nulls import is_null_without_rows

# The fewest, and the most if there is a bound.
RowCount = tuple[int, int | None]
ANY_COUNT: RowCount = (0, None)
# sqlglot takes these for plain functions.
_OTHER_AGGREGATES = re.compile(r"(?i)total|\w+_?agg|jsonb?_group_\w+")


def row_count(tree: exp.Expr) -> RowCount:
    if isinstance(tree, exp.Subquery):
        return row_count(tree.this)
    if isinstance(tree, exp.Insert):
        return _of_insert(tree)
    if any(tree.args.get(part) for part in ("group", "having", "offset")):
        return ANY_COUNT
    if isinstance(tree, exp.Union):
        sides = [row_count(tree.this)[0], row_count(tree.expression)[0]]
        return max(sides) if tree.args.get("distinct") or tree.args.get("limit") else sum(
            sides
        ), None
    if not isinstance(tree, exp.Select):
        return ANY_COUNT
    if any(_is_aggregate(node, tree) for item in tree.selects for node in item.walk()):
        return 1, 1
    if any(row_count(source) != (1, 1) for source in _sources(tree)):
        return ANY_COUNT
    joins = tree.args.get("joins") or ()
    return int(not (tree.args.get("where") or any(join.args.get("on") for join in joins))), 1


def without_rows(items: Sequence[exp.Expr], names: Sequence[str]) -> dict[str, int | None]:
    """Return the columns of a total that become 0 or null together."""
    found: dict[str, int | None] = {}
    for name, item in zip(names, (item.unalias() for item in items), strict=False):
        if isinstance(item, exp.Count) or is_null_without_rows(item):
            found[name] = 0 if isinstance(item, exp.Count) else None
    return found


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


def _sources(query: exp.Select) -> Iterator[exp.Expr]:
    common = {table.alias.lower(): table.this for table in query.ctes}
    for clause in filter(None, [query.args.get("from_"), *(query.args.get("joins") or ())]):
        is_table = isinstance(clause.this, exp.Table)
        yield common.get(clause.this.name.lower(), clause.this) if is_table else clause.this
