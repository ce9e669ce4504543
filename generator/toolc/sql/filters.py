"""Find the placeholders that restrict which rows a statement reads or overwrites."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlglot import exp

from toolc.sql.names import Assignment, Names, Source, bounds
from toolc.sql.resolver import Reference, Resolver
from toolc.sql.spans import function_name
from toolc.sql.tokens import Token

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
    # For an upsert: how it overwrites a row, and the literals in the row that it inserts.
    upsert: str = ""
    inserted: frozenset[int] = frozenset()


def filtering(reference: Reference, names: Names) -> Filtering:
    node, own, near = reference.node, [], []
    owner = first = node.find_ancestor(*_OWNERS)
    while owner is not None:
        for condition in conditions_of(owner):
            join = condition.find_ancestor(exp.Join, *_OWNERS)
            # A left join keeps every row of the tables before it.
            if isinstance(join, exp.Join) and join.side == "LEFT" and _start(node) < _start(join):
                continue
            near.append(
                ways := [literals_in(way, names) for way in split_condition(condition, exp.Or)]
            )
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
            [literals_in(way, names) for way in split_condition(condition, exp.Or)]
            for query in inner
            if query.find_ancestor(exp.CTE, exp.From, exp.Join)
            for condition in conditions_of(query)
        ]
        owner = owner.find_ancestor(*_OWNERS) if _depends_on_outer(owner, names) else None
    if isinstance(first, exp.Merge) and first.this is node:
        if any(when.args["source"] for when in first.args["whens"].expressions):
            # `when not matched by source` takes just the rows that `on` leaves out.
            own, near = [], []
        near.append(_branches(first, reference.source, names))
    is_target = isinstance(first, exp.Update | exp.Delete) and first.this is node
    unbounded = first.key if first and is_target and not any(conditions_of(first)) else ""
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


def conditions_of(owner: exp.Expr) -> Iterator[exp.Expr]:
    joins = [join for join in owner.find_all(exp.Join) if join.find_ancestor(*_OWNERS) is owner]
    clauses = [clause.this for key in ("where", "having") if (clause := owner.args.get(key))]
    for clause in (*clauses, *(holder.args.get("on") for holder in (owner, *joins))):
        if clause is not None:
            yield from split_condition(clause, exp.And)


def split_condition(node: exp.Expr, kind: type[exp.And | exp.Or]) -> Iterator[exp.Expr]:
    waiting = [node]
    while waiting:
        node = waiting.pop()
        if isinstance(node, exp.Paren | kind):
            waiting += node.iter_expressions()
        else:
            yield node


def literals_in(node: exp.Expr, names: Names) -> set[int]:
    """Return where the literals begin that an expression holds, or reads through a subquery."""
    starts = set()
    for part in node.walk():
        if isinstance(part, exp.Literal) and "start" in part.meta:
            starts.add(part.meta["start"])
        for origin in names.origins(part):
            starts |= literals_in(origin, names)
    return starts


def checks_on(source: Source, condition: exp.Expr, names: Names) -> list[set[int]]:
    """Return the literals of each alternative. They count only where it reads this table."""
    ways = []
    for way in split_condition(condition, exp.Or):
        homes = [names.homes.get(id(column), source) for column in way.find_all(exp.Column)]
        ways.append(literals_in(way, names) if source in homes else set())
    return ways


def _branches(merge: exp.Merge, source: Source, names: Names) -> list[set[int]]:
    """Return the alternatives under which a `merge` changes a row that exists."""
    ways = []
    for when in merge.args["whens"].expressions:
        is_idle = when.args["then"].name.lower() == "do nothing"
        if (when.args["matched"] or when.args["source"]) and not is_idle:
            condition = when.args.get("condition")
            ways += checks_on(source, condition, names) if condition else [set()]
    # One that only inserts reaches no one's row, whichever value is asked about.
    return ways or [literals_in(merge, names)]


# A condition, as its alternatives, each as where its literals begin.
_Condition = list[set[int]]


def find_upserts(
    tree: exp.Expr, tokens: Sequence[Token], resolver: Resolver, names: Names
) -> Iterator[Filtering]:
    opening = [token.key for token in tokens[:3]]
    for reference in resolver.inserts:
        insert = reference.node.find_ancestor(exp.Insert)
        assert insert is not None
        upsert = _Upsert(reference, resolver.assignments, names)
        conflict, way = insert.args.get("conflict"), str(insert.args.get("alternative") or "")
        is_declared = reference.source.table.replaces_on_conflict and not (way or conflict)
        if opening[0] == "replace" or way.lower() == "replace" or is_declared:
            yield upsert.filtering("replace", [upsert.unique_keys()])
        elif conflict and conflict.expressions:
            yield from upsert.on_conflict(conflict)
    if opening == ["update", "or", "replace"]:
        [reference] = (found for found in resolver.references if found.node is tree.this)
        upsert = _Upsert(reference, resolver.assignments, names)
        yield upsert.filtering("replace", [upsert.unique_keys()])


class _Upsert:
    def __init__(self, reference: Reference, assignments: list[Assignment], names: Names) -> None:
        self._reference, self._names = reference, names
        own = [assignment for assignment in assignments if assignment.source is reference.source]
        self._updated = [assignment for assignment in own if assignment.target]
        self._written = [assignment for assignment in own if not assignment.target] or own

    def filtering(self, way: str, conditions: list[_Condition]) -> Filtering:
        inserted = {
            at for written in self._written for at in literals_in(written.value, self._names)
        }
        table, place = self._reference.source.table, bounds(self._reference.node.this)
        return Filtering(table.name, *place, [], conditions, "", way, frozenset(inserted))

    def on_conflict(self, conflict: exp.OnConflict) -> Iterator[Filtering]:
        changing = [assignment for assignment in self._updated if not _changes_nothing(assignment)]
        if not changing:
            return
        keys = conflict.args.get("conflict_keys") or []
        named = [self._names.spelt(word) for key in keys for word in key.find_all(exp.Identifier)]
        conditions = [[self._key(named)] if named else self.unique_keys()]
        conditions.append([way for assignment in changing for way in self._guard(assignment.value)])
        if where := conflict.args.get("where"):
            conditions += [self._checks(part) for part in split_condition(where.this, exp.And)]
        is_mysql = bool(conflict.args.get("duplicate"))
        yield self.filtering("on duplicate key" if is_mysql else "on conflict", conditions)

    def unique_keys(self) -> _Condition:
        """Any unique key may be the one that conflicts, unless the database fills all of it."""
        table = self._reference.source.table
        keys = [key for key in (table.primary_key, *table.unique_keys.values()) if key]
        given = [key for key in keys if any(self._values(name) for name in key)]
        if keys and not given:
            return [{at for w in self._written for at in literals_in(w.value, self._names)}]
        return [self._key(key) for key in given] or [set()]

    def _values(self, column: str) -> list[exp.Expr]:
        key = self._names.catalog.key
        values = [w.value for w in self._written if key(str(w.column)) == key(column)]
        return [v for v in values if not isinstance(v, exp.Null) and v.name.lower() != "default"]

    def _key(self, columns: Sequence[str]) -> set[int]:
        starts = set()
        for value in (value for column in columns for value in self._values(column)):
            starts |= literals_in(value, self._names)
            # A key that is selected from another table is narrowed as that table is.
            if isinstance(value, exp.Column) and (query := value.find_ancestor(exp.Select)):
                for condition in conditions_of(query):
                    starts |= literals_in(condition, self._names)
        return starts

    def _guard(self, value: exp.Expr) -> _Condition:
        """Return the condition of `if(owner = :user, new, old)`, or of the same as a `case`."""
        value = value.unnest()
        branches = value.args["ifs"] if isinstance(value, exp.Case) else [value]
        if not all(isinstance(branch, exp.If) for branch in branches):
            return [set()]
        return [way for branch in branches for way in self._checks(branch.this)]

    def _checks(self, condition: exp.Expr) -> _Condition:
        return checks_on(self._reference.source, condition, self._names)


def _changes_nothing(assignment: Assignment) -> bool:
    """Whether it is `id = id`, which is how MySQL says `do nothing`."""
    value = assignment.value
    if function_name(value) == "last_insert_id" and value.expressions:
        value = value.expressions[0]
    return value == assignment.target
