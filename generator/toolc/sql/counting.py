"""Finds the places where a statement has more or fewer columns than it needs."""

from collections.abc import Iterator

from sqlglot import exp

from toolc.sql.names import Names
from toolc.sql.scopes import Remark, bounds


def miscounts(tree: exp.Expr, names: Names) -> Iterator[Remark]:
    for node in tree.find_all(exp.SetOperation):
        first, second = _width(node.this), _width(node.expression)
        if first and second and first != second:
            message = (
                f"The columns before `{node.key}` number {first}, and those after it {second}."
            )
            yield Remark("invalid-spec", message, *bounds(node.expression))
    for insert in tree.find_all(exp.Insert):
        yield from _in_insert(insert, names)


def _in_insert(node: exp.Insert, names: Names) -> Iterator[Remark]:
    target, given = node.this, node.expression
    listed = target.expressions if isinstance(target, exp.Schema) else []
    target = target.this if isinstance(target, exp.Schema) else target
    if not isinstance(target, exp.Table) or not isinstance(target.this, exp.Identifier):
        return
    namesakes = names.catalog.namesakes(names.spelt(target.this))
    table = names.catalog.find(names.spelt(target.this), names.spelt(target.args.get("db")))
    is_known = table and not table.is_open and len(namesakes) == 1
    wanted = len(listed) or (len(table.all_columns) if table and is_known else 0)
    rows = given.expressions if isinstance(given, exp.Values) else [given]
    for width in dict.fromkeys(map(_width, rows)) if wanted else ():
        # With no list there may be fewer, as some columns are generated or have a default.
        if width and (width > wanted or (listed and width < wanted)):
            message = f"The columns number {wanted}, and the values {width}."
            yield Remark("invalid-spec", message, *bounds(target))


def _width(node: exp.Expr | None) -> int:
    """Count the columns of a query or a row, or give 0 where a `*` hides their number."""
    if isinstance(node, exp.Subquery | exp.SetOperation):
        return _width(node.this)
    if not isinstance(node, exp.Select | exp.Tuple):
        return 0
    items = [item.unalias().unnest() for item in node.expressions]
    return 0 if any(item.is_star for item in items) else len(items)
