"""Analyse one statement against a schema."""

import logging
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

import sqlglot
from sqlglot import exp

from toolc.runtime.csv_reader import distinct_names
from toolc.sql.comparisons import Typing, find_types
from toolc.sql.filters import Filtering, filtering, find_upserts
from toolc.sql.names import Names, Remark, bounds
from toolc.sql.omissions import Omissions, Region
from toolc.sql.parseable import parseable
from toolc.sql.patterns import Pattern, find_patterns
from toolc.sql.resolver import Resolver
from toolc.sql.result_types import ANY_COUNT, RowCount, Total, row_count, totals
from toolc.sql.spans import DIALECTS, Spans
from toolc.sql.tables import Catalog, Table
from toolc.sql.tokens import Token, tokenize, written_columns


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


_CHANGES = (exp.Insert, exp.Update, exp.Delete, exp.Merge)
_READS = (exp.Query, exp.Values, exp.Show, exp.Describe)

# It would print a line for each statement that it cannot parse.
logging.getLogger("sqlglot").setLevel(logging.ERROR)


@dataclass
class Analysis:
    is_parsed: bool
    # Whether it needs a transaction that may write. What is not parsed does.
    writes: bool = True
    # True if it changes rows inside a `with`, which the database does not count.
    writes_uncounted: bool = False
    # None for a statement that gives no rows.
    result: Table | None = None
    # True when the result's columns are known in their order, as they are with no `*`.
    is_ordered: bool = False
    row_count: RowCount = ANY_COUNT
    totals: dict[str, Total] = field(default_factory=dict)
    remarks: list[Remark] = field(default_factory=list)
    tables: list[Filtering] = field(default_factory=list)
    # Where each literal begins that is a whole term of `order by`, `group by` or `partition by`.
    sorted_by: list[int] = field(default_factory=list)
    typing: Typing = field(default_factory=Typing)
    regions: list[Region] = field(default_factory=list)
    patterns: list[Pattern] = field(default_factory=list)


@dataclass(frozen=True)
class Literals:
    """Where the literals begin that stand for placeholders."""

    all: Collection[int] = ()
    # Those that may be left out, each with its placeholder's name.
    omittable: dict[int, str] = field(default_factory=dict)
    # Those that are always given, but for context values.
    required: Collection[int] = ()


_NO_LITERALS = Literals()


def check_statement(text: str, catalog: Catalog, literals: Literals = _NO_LITERALS) -> Analysis:
    """`text` has a literal in the place of each placeholder."""
    tokens = [token for token in tokenize(text, catalog.dialect) if token.key != ";"]
    try:
        spans = Spans(text, tokens, catalog.dialect, parseable(text, tokens, catalog.dialect))
        tree = sqlglot.parse_one(spans.parseable, DIALECTS[catalog.dialect])
        if isinstance(tree, (*_CHANGES, *_READS)):
            return _resolved(tree, spans, catalog, literals)
        if isinstance(tree, exp.Create | exp.Alter | exp.Drop | exp.TruncateTable):
            return Analysis(True)
        place, reason = tokens[0], ""
    except sqlglot.ParseError as error:
        detail = error.errors[0] if error.errors else {}
        lines = text.split("\n")[: detail.get("line", 1) - 1]
        end = sum(len(line) + 1 for line in lines) + detail.get("col", 1)
        place = next((token for token in tokens if token.end >= end), tokens[-1])
        reason = f" near `{place.text[:40]}`"
    except Exception:
        # On SQL that it does not expect, sqlglot fails in many ways. The SQL may still be valid.
        place, reason = tokens[0], ""
    message = f"toolc cannot parse this statement{reason}, so its names are not checked."
    help = "If it is valid, it still runs. It counts as a write unless it has `effect: read`."
    remark = Remark("unchecked-sql", message, place.start, place.end, help, "warning")
    return Analysis(False, result=Table("", is_open=True), remarks=[remark])


def _resolved(tree: exp.Expr, spans: Spans, catalog: Catalog, literals: Literals) -> Analysis:
    text, tokens = spans.text, spans.tokens
    names = Names(catalog)
    resolver = Resolver(names)
    result = resolver.statement(tree)
    # A lock on rows cannot be taken in a read-only transaction.
    writes = tree.find(*_CHANGES, exp.Into, exp.Lock) is not None
    writes &= not isinstance(tree, exp.Describe) or "analyze" in text.lower()
    tables = [filtering(reference, names) for reference in resolver.references]
    tables += find_upserts(tree, tokens, resolver, names)
    analysis = Analysis(True, writes, tables=tables)
    analysis.typing = find_types(tree, resolver.assignments, names, literals.all)
    analysis.patterns = list(find_patterns(tree, spans, literals.all))
    if literals.omittable:
        omissions = Omissions(tree, names, spans, literals.omittable, literals.required)
        analysis.regions = omissions.regions(resolver.assignments)
    analysis.remarks = [*names.remarks, *miscounts(tree, names)]
    analysis.writes_uncounted = any(isinstance(t.this, _CHANGES) for t in tree.find_all(exp.CTE))
    terms = [term.this for term in tree.find_all(exp.Ordered)]
    # Beside a column, a value may be grouped by only because it is selected.
    terms += [g.expressions[0] for g in tree.find_all(exp.Group) if len(g.expressions) == 1]
    terms += [term for w in tree.find_all(exp.Window) for term in w.args.get("partition_by") or ()]
    terms = [(term.this if isinstance(term, exp.Collate) else term).unnest() for term in terms]
    analysis.sorted_by = [bounds(term)[0] for term in terms if isinstance(term, exp.Literal)]
    if result.columns or result.is_open:
        returning = tree.args.get("returning")
        items = returning.expressions if returning else getattr(tree, "selects", [])
        analysis.is_ordered = not result.is_open and not any(item.is_star for item in items)
        analysis.result = _named(result, items, text, tokens, catalog, analysis.is_ordered)
        analysis.row_count = row_count(tree)
        if analysis.is_ordered and analysis.row_count == (1, 1):
            names_given = [column.name for column in analysis.result.columns]
            analysis.totals = totals(items, names_given, names)
    return analysis


def _named(
    result: Table,
    items: Sequence[exp.Expr],
    text: str,
    tokens: Sequence[Token],
    catalog: Catalog,
    is_ordered: bool,
) -> Table:
    """Name each column that has no `as`, in the way that its database does."""
    written = written_columns(tokens)
    made_up = [text[part[0].start : part[-1].end] for part in written]
    if catalog.dialect == "postgresql":
        made_up = [_postgres_name(*pair, catalog) for pair in zip(items, written, strict=False)]
    if is_ordered and len(made_up) == len(result.columns):
        pairs = zip(result.columns, made_up, strict=True)
        columns = [replace(column, name=column.name or name) for column, name in pairs]
    else:
        columns = [column for column in result.columns if column.name]
    is_open = result.is_open or len(columns) < len(result.columns)
    names = distinct_names(column.name for column in columns)
    # Origins mean nothing outside their statement, and a view's columns go into the catalog.
    columns = [replace(c, name=n, origins=()) for c, n in zip(columns, names, strict=True)]
    return Table("", columns, is_open)


def _postgres_name(item: exp.Expr, written: Sequence[Token], catalog: Catalog) -> str:
    while isinstance(item, exp.Cast | exp.Paren | exp.Window | exp.Filter | exp.WithinGroup):
        item = item.this
    if isinstance(item, exp.Column):
        return catalog.spelt(item.name, bool(item.this.args.get("quoted")))
    is_call = isinstance(item, exp.Func) and not isinstance(item, exp.Binary)
    return written[0].key if is_call and written[0].kind == "word" else "?column?"
