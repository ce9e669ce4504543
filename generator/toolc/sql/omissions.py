"""Finds the parts of a statement that must change when an argument is left out.

Bound as a null, it would clear a column, override a default, or keep every row from matching.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from toolc.runtime.sql.statements import ColumnPath
from toolc.sql.filters import conditions_of, split_condition
from toolc.sql.names import Assignment, Names, Remark
from toolc.sql.spans import Spans, function_name

_NULL_TESTS = (exp.Is, exp.NullSafeEQ, exp.NullSafeNEQ)
# These may give a value although one of their parts is null.
_TOLERANT = (exp.Coalesce, exp.Case, exp.If, exp.ConcatWs, exp.JSONObject, exp.Array, exp.Or)
_TOLERANT_NAMES = ("json_array", "json_build_object", "jsonb_build_object", "jsonarray")
_RANGES = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between, exp.Like, exp.ILike)
_MATCHES = (exp.EQ, exp.In, exp.Like, exp.ILike, exp.RegexpLike, exp.RegexpILike)


@dataclass(frozen=True)
class Region:
    start: int
    end: int
    # Where the literals of the omittable placeholders begin.
    literals: tuple[int, ...]
    # SQL for when all of them are left out, or the column whose default SQLite is to look up.
    otherwise: str | ColumnPath | None
    # Short of that, those that it cannot do without.
    needs: tuple[int, ...]
    # In a condition, a null that is given is no more use than none.
    is_condition: bool = False


@dataclass(frozen=True)
class _Use:
    """An omittable placeholder within an expression."""

    start: int
    # The statement says what to do without it, as in `coalesce(:x, x)`.
    is_handled: bool = False
    # Without it the expression may still have a value.
    is_tolerated: bool = False


class Omissions:
    def __init__(
        self,
        tree: exp.Expr,
        names: Names,
        spans: Spans,
        omittable: dict[int, str],
        required: Collection[int],
    ) -> None:
        """`omittable` has the name of the placeholder for which each such literal stands."""
        self._tree, self._names, self._spans = tree, names, spans
        self._omittable, self._required = omittable, required
        self._dialect = names.catalog.dialect

    def regions(self, assignments: Sequence[Assignment]) -> list[Region]:
        regions = []
        for assignment in assignments:
            if assignment.target:
                regions += self._updated(assignment, assignment.target)
            else:
                regions += self._inserted(assignment, assignments)
        for conflict in self._tree.find_all(exp.OnConflict):
            regions += self._offered(conflict, regions)
        tested = self._tested(self._tree)
        for owner in self._tree.find_all(exp.Select, exp.Update, exp.Delete, exp.Merge):
            for condition in conditions_of(owner):
                regions += self._condition(condition, tested)
        return regions

    def _updated(self, assignment: Assignment, target: exp.Expr) -> list[Region]:
        column = self._spans.written(target)
        is_qualified = isinstance(target, exp.Column) and target.table
        statement = target.find_ancestor(exp.Insert, exp.Merge) or target.find_ancestor(exp.Update)
        assert statement is not None
        table = statement.this.this if isinstance(statement.this, exp.Schema) else statement.this
        alias = table.args.get("alias")
        owner = self._spans.written(exp.Column(this=(alias or table).this.copy()))
        if self._dialect != "mysql" and is_qualified:
            # In PostgreSQL this is a field of a column.
            whole, _, part = column.partition(".")
            column = f"({owner}.{whole}).{part}"
        elif not is_qualified and (self._dialect != "mysql" or isinstance(statement, exp.Insert)):
            # Another table of the statement may have a column of that name.
            column = f"{owner}.{column}"
        return self._stored(assignment.value, self._uses(assignment.value), column)

    def _inserted(self, assignment: Assignment, others: Sequence[Assignment]) -> list[Region]:
        value, source = assignment.value, assignment.source
        uses = self._uses(value)
        # An expression that has an answer for a null is the author's own default.
        if all(use.is_handled or use.is_tolerated for use in uses):
            return []
        if isinstance(assignment.column, int) and self._overwrites(value):
            return self._refuse(value, "List the columns of the `insert`.")
        if self._dialect == "sqlite":
            return self._stored(value, uses, (*source.table.bases[0], assignment.column))
        query = value.find_ancestor(exp.Select, exp.Insert)
        if not isinstance(query, exp.Select):
            return self._stored(value, uses, "default")
        row = [other.value for other in others if other.source is source and not other.target]
        return self._left_out(value, uses, query, row)

    def _offered(self, conflict: exp.OnConflict, known: list[Region]) -> list[Region]:
        """In `coalesce(excluded.x, x)` an omitted argument must be null, and not the default."""
        spans, regions = {(region.start, region.end) for region in known}, []
        for node in conflict.find_all(exp.Column, exp.Anonymous):
            if self._names.origins(node):
                found = self._stored(node, self._uses(node), "null")
                regions += [region for region in found if (region.start, region.end) not in spans]
        return regions

    def _overwrites(self, value: exp.Expr) -> bool:
        insert = value.find_ancestor(exp.Insert)
        conflict = insert.args.get("conflict") if insert else None
        return bool(conflict and conflict.expressions)

    def _left_out(
        self, value: exp.Expr, uses: list[_Use], query: exp.Select, row: list[exp.Expr]
    ) -> list[Region]:
        """A `select` cannot say `default`, so the column leaves it and the list of the `insert`."""
        insert = query.find_ancestor(exp.Insert)
        listed = insert.this.expressions if insert and isinstance(insert.this, exp.Schema) else []
        terms = [query.args.get(clause) for clause in ("group", "order")]
        is_numbered = any(term and term.find(exp.Literal) for term in terms)
        if is_numbered or not len(listed) == len(row) == len(query.expressions):
            return self._refuse(value, "List the columns of the `insert`, and select each once.")
        at = next(at for at, other in enumerate(row) if other is value)
        # The others take the comma that is on this one's side of them.
        kept = next((at for at, other in enumerate(row) if not self._uses(other)), 0)
        regions = self._stored(value, uses, None if at == kept else "")
        if at == kept or not regions:
            return regions
        spans = [self._spans.of(query.expressions[at]), self._identifier_span(listed[at])]
        if not all(spans):
            return self._refuse(value)
        return [self._with_comma(regions[0], *span, at < kept) for span in spans if span]

    def _identifier_span(self, name: exp.Expr) -> tuple[int, int] | None:
        return self._spans.of(exp.Column(this=name.copy()))

    def _with_comma(self, region: Region, start: int, end: int, is_after: bool) -> Region:
        commas = [token for token in self._spans.tokens if token.key == ","]
        if is_after:
            return replace(region, start=start, end=min(c.end for c in commas if c.start >= end))
        start = max(comma.start for comma in commas if comma.end <= start)
        return replace(region, start=start, end=end, otherwise=" ")

    def _stored(
        self, value: exp.Expr, uses: list[_Use], otherwise: str | ColumnPath | None
    ) -> list[Region]:
        needs = tuple(use.start for use in uses if not (use.is_handled or use.is_tolerated))
        # To skip the value would then drop an argument that was given, or the author's own choice.
        if any(use.is_handled for use in uses) or self._holds_required(value):
            otherwise = None
        if not uses or (otherwise is None and not needs):
            return []
        if span := self._spans.of(value):
            return [Region(*span, tuple(use.start for use in uses), otherwise, needs)]
        return self._refuse(value)

    def _condition(self, condition: exp.Expr, tested: set[str]) -> Iterator[Region]:
        ways = list(split_condition(condition, exp.Or))
        for way in ways:
            uses = self._uses(way)
            if not uses or way.find(exp.Select):
                continue
            if any(
                u.is_handled or u.is_tolerated or self._omittable[u.start] in tested for u in uses
            ):
                continue
            starts, test = tuple(use.start for use in uses), _without_escape(way)
            if _excludes(test):
                otherwise = None if self._holds_required(way) else " true "
            elif isinstance(test, _RANGES) and len(ways) == 1:
                # No row would match. To drop the condition instead would widen a write.
                otherwise = None
            else:
                continue
            if span := self._spans.of(way):
                yield Region(*span, starts, otherwise, starts, is_condition=True)
            else:
                self._refuse(way)

    def _uses(self, node: exp.Expr) -> list[_Use]:
        tested = self._tested(node)
        return [
            replace(use, is_handled=True) if self._omittable[use.start] in tested else use
            for use in self._found(node)
        ]

    def _found(self, node: exp.Expr) -> list[_Use]:
        if isinstance(node, exp.Literal):
            return [_Use(node.meta["start"])] if node.meta.get("start") in self._omittable else []
        parts = [self._found(part) for part in self._names.origins(node) or node.iter_expressions()]
        uses = [use for part in parts for use in part]
        if isinstance(node, exp.Coalesce) and not all(parts):
            return [replace(use, is_handled=True) for use in uses]
        # PostgreSQL's `concat` skips a null.
        is_tolerant = isinstance(node, _TOLERANT) or bool(node.args.get("coalesce"))
        if is_tolerant or function_name(node) in _TOLERANT_NAMES:
            return [replace(use, is_tolerated=True) for use in uses]
        return uses

    def _tested(self, node: exp.Expr) -> set[str]:
        """Return the placeholders that are tested for null."""
        tests = node.find_all(*_NULL_TESTS)
        return {self._omittable[use.start] for test in tests for use in self._found(test)}

    def _holds_required(self, node: exp.Expr) -> bool:
        """A subquery's conditions only help to look the value up, so they do not count."""
        return any(
            part.meta.get("start") in self._required
            if isinstance(part, exp.Literal)
            else any(map(self._holds_required, self._names.origins(part)))
            for part in node.walk(prune=lambda part: isinstance(part, exp.Where))
        )

    def _refuse(self, node: exp.Expr, help: str = "") -> list[Region]:
        start = self._found(node)[0].start
        self._names.remarks.append(unknown_omission(self._omittable[start], start, help))
        return []


def unknown_omission(name: str, start: int, help: str = "") -> Remark:
    message = f"`{name}` may be left out, and toolc cannot tell what this statement should then do."
    help = f"{help} To choose a value yourself, write `coalesce(:{name}, ...)`.".strip()
    return Remark("invalid-spec", message, start, start + 1, help)


def _without_escape(test: exp.Expr) -> exp.Expr:
    test = test.unnest()
    return _without_escape(test.this) if isinstance(test, exp.Escape) else test


def _excludes(test: exp.Expr) -> bool:
    """Whether a condition only leaves some rows out, as `<>`, `not in` and `not like` do."""
    if isinstance(test, exp.Not):
        inner = _without_escape(test.this)
        return isinstance(inner, _MATCHES) and not _excludes(inner)
    return isinstance(test, exp.NEQ) or (
        isinstance(test, _MATCHES) and bool(test.args.get("negate"))
    )
