"""Checks a step's statements with each choice of fragments, and gathers what is found."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from toolc.compiler.steps.sql.bindings import Bindings
from toolc.compiler.steps.sql.statements import SqlText, Variant
from toolc.diagnostics import Diagnostic
from toolc.expressions import ANY, Shape
from toolc.expressions.instrumentation import RowFacts
from toolc.expressions.shapes import BOOLEAN, FILE, INTEGER, NUMBER, TEXT, list_shape, record_shape
from toolc.ir import TableUse
from toolc.sql.analysis import Analysis, Literals, check_statement
from toolc.sql.names import Remark
from toolc.sql.omissions import unknown_omission
from toolc.sql.placeholders import statement_verb
from toolc.sql.tables import Catalog
from toolc.sql.tokens import Dialect, tokenize

_MAX_COMBINATIONS = 200
# Any other statement may leave something on its connection.
_PLAIN_VERBS = {*"select insert update delete replace merge with values table".split()}
_STORING_VERBS = ("insert", "update", "replace", "merge")
# For each kind of column: its shape, and what the runtime holds its values to.
_KINDS: dict[str, tuple[Shape, str]] = {
    "integer": (INTEGER, "integer"),
    "number": (NUMBER, "number"),
    "boolean": (BOOLEAN, "boolean"),
    "text": (TEXT, "text"),
    "list": (list_shape(ANY), "list"),
    "time": (replace(TEXT, trusted=False), "any"),
    "date": (replace(TEXT, trusted=False), "any"),
    "json": (ANY, "json"),
    "blob": (FILE, "file"),
}


@dataclass
class Review:
    """Of one statement."""

    verb: str = ""
    variants: list[Analysis] = field(default_factory=list)
    # The text of each of these.
    texts: list[Variant] = field(default_factory=list)
    tables: list[TableUse] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    # Whether it may leave something on its connection that a reset does not clear.
    alters_session: bool = False
    # False if there were too many combinations of fragments to check each.
    is_complete: bool = True


def review_all(statements: list[SqlText], bindings: Bindings, catalog: Catalog) -> list[Review]:
    reviews: list[Review] = []
    for statement in statements:
        found = _review(statement, bindings, catalog)
        if any(earlier.verb in ("create", "alter") for earlier in reviews):
            # What seems unknown may have just been made, as a temporary table is.
            doubts = [
                replace(d, rule="unchecked-sql", severity="warning")
                if d.rule == "unknown-name"
                else d
                for d in found.diagnostics
            ]
            found.diagnostics = doubts
        reviews.append(found)
    return reviews


def _review(statement: SqlText, bindings: Bindings, catalog: Catalog) -> Review:
    found = Review(statement_verb(statement.text, catalog.dialect, statement.place))
    names = {placeholder.name for placeholder in statement.placeholders}
    choices = {name: texts for name, texts in bindings.fragments.items() if name in names}
    found.alters_session = found.verb not in _PLAIN_VERBS
    found.is_complete = math.prod(map(len, choices.values())) <= _MAX_COMBINATIONS
    for chosen in _combinations(choices):
        found.texts.append(variant := Variant(statement, chosen))
        statement_verb(variant.text, catalog.dialect, variant)
        literals = _literals(variant, bindings)
        found.variants.append(analysis := check_statement(variant.text, catalog, literals))
        if not analysis.is_parsed:
            analysis.remarks += _unguarded(variant, literals, catalog.dialect)
        found.diagnostics += [
            Diagnostic(r.rule, r.message, variant.within(r.start, r.end), r.help, r.severity)
            for r in analysis.remarks
        ]
        found.diagnostics += _idle_sorts(variant, analysis)
        context = {at: bindings.context.get(name, set()) for at, name in variant.literals.items()}
        found.tables += [
            TableUse(
                use.table,
                variant.within(use.start, use.end),
                _narrowing(use.own, context),
                _narrowing(use.near, context),
                use.unbounded,
                use.upsert,
                frozenset(name for at in use.inserted for name in context.get(at, ())),
            )
            for use in analysis.tables
        ]
    return found


def _literals(variant: Variant, bindings: Bindings) -> Literals:
    names = variant.literals
    omittable = {at: name for at, name in names.items() if name in bindings.omittable}
    required = {at for at, name in names.items() if name not in bindings.of_context}
    return Literals(names.keys(), omittable, required - omittable.keys())


def _unguarded(variant: Variant, literals: Literals, dialect: Dialect) -> Iterator[Remark]:
    """In a write that is not parsed, an omitted argument might clear a column."""
    tokens = list(tokenize(variant.text, dialect))
    keys = [token.key for token in tokens]
    if keys[0] not in (*_STORING_VERBS, "with") or not {*keys} & {*_STORING_VERBS}:
        return
    guarded = {
        literals.omittable.get(token.start)
        for at, token in enumerate(tokens)
        if keys[at - 2 : at] in (["coalesce", "("], ["ifnull", "("])
        or keys[at + 1 : at + 2] == ["is"]
    }
    for start, name in literals.omittable.items():
        if name not in guarded:
            yield unknown_omission(name, start)


def _idle_sorts(variant: Variant, analysis: Analysis) -> Iterator[Diagnostic]:
    for at in analysis.sorted_by:
        if name := variant.literals.get(at):
            message = (
                f"`:{name}` is a value and not a column's name, so it orders or groups nothing."
            )
            help = f"Give `{name}` an `enum`, and the SQL for each value under `fragments`."
            yield Diagnostic("wrong-type", message, variant.within(at, at + 1), help)


def _combinations(choices: Mapping[str, Mapping[str, SqlText]]) -> Iterator[dict[str, SqlText]]:
    options = [list(fragments.values()) for fragments in choices.values()]
    if math.prod(map(len, options)) <= _MAX_COMBINATIONS:
        yield from (
            dict(zip(choices, picked, strict=True)) for picked in itertools.product(*options)
        )
        return
    firsts = {name: texts[0] for name, texts in zip(choices, options, strict=True)}
    yield from (firsts | {name: t} for name, texts in choices.items() for t in texts.values())


def _narrowing(conditions: list[list[set[int]]], context: Mapping[int, set[str]]) -> frozenset[str]:
    """Return the context values that each alternative of some condition depends on."""
    names: set[str] = set()
    for ways in conditions:
        names |= set.intersection(*({n for at in way for n in context.get(at, ())} for way in ways))
    return frozenset(names)


@dataclass(frozen=True)
class Rows:
    """What a step gives, and what the runtime is told of it."""

    shape: Shape
    columns: dict[str, str] = field(default_factory=dict)
    by_position: bool = True
    facts: RowFacts = field(default_factory=RowFacts)


def rows_of(reviews: list[Review], dialect: str) -> Rows:
    giving = [r.variants for r in reviews if any(variant.result for variant in r.variants)]
    if not giving:
        return Rows(list_shape(record_shape({})))
    results = [variant.result for variant in giving[-1] if variant.result]
    kinds: dict[str, str] = {}
    for column in (column for result in results for column in result.columns):
        kinds[column.name] = (
            column.kind if kinds.get(column.name, column.kind) == column.kind else "any"
        )
    orders = {tuple(column.name for column in result.columns) for result in results}
    common = [name for name in kinds if all(name in order for order in orders)]
    is_open = any(result.is_open for result in results)
    if dialect == "sqlite":
        # Its integer columns take fractions too.
        kinds = {name: "number" if kind == "integer" else kind for name, kind in kinds.items()}
    known = {name: _KINDS.get(kinds[name], (ANY, "any")) for name in common if not is_open}
    shapes = {name: known[name][0].or_null() if name in known else ANY for name in kinds}
    row = replace(record_shape(shapes), closed=not is_open)
    columns = {name: held for name, (_, held) in known.items()}
    if dialect == "postgresql":
        # Its driver has read these already, and a JSON string is not to be read twice.
        columns = {name: "any" if held == "json" else held for name, held in columns.items()}
    is_ordered = len(orders) == 1 and all(variant.is_ordered for variant in giving[-1])
    filled = {c.name for result in results for c in result.columns if not c.may_be_null}
    fewest, most = zip(*(variant.row_count for variant in giving[-1]), strict=True)
    totals, *others = (variant.totals for variant in giving[-1])
    totals = totals if all(other == totals for other in others) else {}
    filled -= {name for name, total in totals.items() if total.empty is None}
    facts = RowFacts(
        tuple(name for name in kinds if name not in filled),
        min(fewest),
        None if None in most else max(most),
        {name: total.empty for name, total in totals.items()},
        {name: total.of for name, total in totals.items() if total.of},
    )
    return Rows(list_shape(row), columns, is_ordered or not columns, facts)
