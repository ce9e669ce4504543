"""Finds the upserts of a statement, and the placeholders that limit which row each overwrites."""

from collections.abc import Iterator, Sequence

from sqlglot import exp

from toolc.sql.filters import Filtering, checks_on, conditions_of, literals_in, split_condition
from toolc.sql.names import Names
from toolc.sql.resolving import Reference, Resolver
from toolc.sql.scopes import Assignment, bounds
from toolc.sql.spans import function_name
from toolc.sql.tokens import Token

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
