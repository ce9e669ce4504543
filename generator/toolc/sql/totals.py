"""Works out what the columns of a total hold when there is nothing to add up."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp

from toolc.sql.names import Names

_NULL_WITHOUT_ROWS = (exp.Sum, exp.Avg, exp.Min, exp.Max)
# Each of these is null if an operand is.
_PASSING_NULL = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Neg, exp.Paren, exp.Cast, exp.Round)


@dataclass(frozen=True)
class Total:
    # What it is when no row matches.
    empty: int | None
    # The column that it adds up, if that may be null in every row that does match.
    of: str = ""


def is_null_without_rows(item: exp.Expr) -> bool:
    if isinstance(item, _PASSING_NULL):
        return any(map(is_null_without_rows, item.iter_expressions()))
    query = item.parent_select if isinstance(item, _NULL_WITHOUT_ROWS) else None
    # With several arguments, `min` and `max` are SQLite's `least` and `greatest`.
    if query is None or item.expressions:
        return False
    return not (query.args.get("group") or query.args.get("having"))


def totals(items: Sequence[exp.Expr], labels: Sequence[str], names: Names) -> dict[str, Total]:
    found = {}
    for label, item in zip(labels, (item.unalias() for item in items), strict=False):
        if isinstance(item, exp.Count):
            found[label] = Total(0, _nullable_operand(item, items, names))
        elif is_null_without_rows(item):
            found[label] = Total(None, _nullable_operand(item, items, names))
        elif (
            isinstance(item, exp.Coalesce)
            and is_null_without_rows(item.this)
            and [other.sql() for other in item.expressions] in (["0"], ["0.0"])
        ):
            found[label] = Total(0, _nullable_operand(item, items, names))
    return found


def _nullable_operand(item: exp.Expr, items: Sequence[exp.Expr], names: Names) -> str:
    """Name a column only if it is clear which totals its nulls change, and which they do not."""
    columns = list(item.find_all(exp.Column))
    if len(columns) != 1 or not (source := names.homes.get(id(columns[0]))):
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
