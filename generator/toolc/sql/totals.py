"""Works out what the columns of a total hold when there is nothing to add up."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp

from toolc.sql.names import Names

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
