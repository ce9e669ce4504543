"""Works out which columns of a query's result can plainly be null."""

from collections.abc import Iterable
from dataclasses import replace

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
