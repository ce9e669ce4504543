"""Which placeholders narrow the rows that a statement takes from each table."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlglot import exp

from toolc.sql.names import Names
from toolc.sql.resolving import Reference
from toolc.sql.scopes import bounds

_OWNERS = (exp.Select, exp.Update, exp.Delete, exp.Merge)


@dataclass(frozen=True)
class Filtering:
    table: str
    start: int
    end: int
    # Each condition that must hold, as its alternatives, each as where its literals begin. A
    # placeholder is a literal by the time that the statement is parsed.
    own: list[list[set[int]]]
    # These also count the conditions on other tables, which may narrow this one through a join.
    near: list[list[set[int]]]
    # `update` or `delete`, if it changes every row.
    unbounded: str = ""


def filtering(reference: Reference, names: Names) -> Filtering:
    node, own, near = reference.node, [], []
    owner = first = node.find_ancestor(*_OWNERS)
    while owner is not None:
        for condition in _conditions(owner):
            join = condition.find_ancestor(exp.Join, *_OWNERS)
            # A left join keeps every row of the tables before it.
            if isinstance(join, exp.Join) and join.side == "LEFT" and _start(node) < _start(join):
                continue
            near.append(ways := [_literals(way) for way in _split(condition, exp.Or)])
            columns = (
                c for c in condition.find_all(exp.Column) if c.find_ancestor(*_OWNERS) is owner
            )
            homes = [names.homes.get(id(column)) for column in columns]
            is_unknown = reference.source.table.is_open and None in homes
            if owner is first and (reference.source in homes or is_unknown):
                own.append(ways)
        # A common table or a subquery that is joined may be the one that holds the condition.
        inner = [q for q in owner.find_all(exp.Select) if owner is first and q is not owner]
        clause = owner.args.get("with_") if owner is not first else None
        inner += clause.find_all(exp.Select) if clause else ()
        near += [
            [_literals(way) for way in _split(condition, exp.Or)]
            for query in inner
            if query.find_ancestor(exp.CTE, exp.From, exp.Join)
            for condition in _conditions(query)
        ]
        owner = owner.find_ancestor(*_OWNERS) if _depends_on_outer(owner, names) else None
    is_target = isinstance(first, exp.Update | exp.Delete) and first.this is node
    unbounded = first.key if first and is_target and not any(_conditions(first)) else ""
    return Filtering(reference.source.table.name, *bounds(node.this), own, near, unbounded)


def _start(node: exp.Expr) -> int:
    return min(int(part.meta["start"]) for part in node.walk() if "start" in part.meta)


def _depends_on_outer(query: exp.Expr, names: Names) -> bool:
    """A subquery among the columns gives what it likes, unless it names the outer row."""
    if query.find_ancestor(exp.From, exp.Join, exp.CTE, exp.Where, exp.Having):
        return True
    own = {names.key(t.args.get("alias") or t.this) for t in query.find_all(exp.Table)}
    homes = [names.homes.get(id(column)) for column in query.find_all(exp.Column)]
    return any(home is None or home.alias not in own for home in homes)


def _conditions(owner: exp.Expr) -> Iterator[exp.Expr]:
    joins = [join for join in owner.find_all(exp.Join) if join.find_ancestor(*_OWNERS) is owner]
    clauses = [clause.this for key in ("where", "having") if (clause := owner.args.get(key))]
    for clause in (*clauses, *(holder.args.get("on") for holder in (owner, *joins))):
        if clause is not None:
            yield from _split(clause, exp.And)


def _split(node: exp.Expr, kind: type[exp.And | exp.Or]) -> Iterator[exp.Expr]:
    waiting = [node]
    while waiting:
        node = waiting.pop()
        if isinstance(node, exp.Paren | kind):
            waiting += node.iter_expressions()
        else:
            yield node


def _literals(node: exp.Expr) -> set[int]:
    return {found.meta["start"] for found in node.find_all(exp.Literal) if "start" in found.meta}
