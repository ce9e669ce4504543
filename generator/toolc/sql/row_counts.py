"""Works out how many rows a statement gives."""

import re
from collections.abc import Mapping

from sqlglot import exp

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
