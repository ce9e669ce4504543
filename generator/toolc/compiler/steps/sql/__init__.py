"""`sql`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

from toolc.compiler.requests import find_service
from toolc.compiler.steps.reader import StepReader
from toolc.compiler.steps.registry import Action, step
from toolc.compiler.steps.sql.bindings import Bindings
from toolc.compiler.steps.sql.statements import SqlText
from toolc.compiler.syntax import EFFECT, by_type, free_mapping, of
from toolc.expressions import Shape
from toolc.expressions.dataflow import Flow, Part, need_code
from toolc.expressions.instrumentation import Replies, RowFacts
from toolc.expressions.shapes import BOOLEAN, INTEGER, record_shape
from toolc.ir import Block, Effect
from toolc.loader import Node
from toolc.printer import Code, call, given, seconds
from toolc.runtime.truncation import Need
from toolc.sql.tokens import Dialect, tokenize

_META = record_shape({"count": INTEGER, "more": BOOLEAN})
_NO_META = call("no_rows_yet")
_STATEMENT = of("string", "A statement, or the name of a .sql file.", minLength=1)
_CHOICES = of(
    "object",
    "The SQL for each value of the argument.",
    additionalProperties=of("string", "A part of a statement."),
    minProperties=1,
)
_KEYS = {
    "sql": by_type(
        "A statement, the name of a .sql file, or a list of these that is one transaction.",
        {"string": _STATEMENT, "array": {"items": _STATEMENT, "minItems": 1, "maxItems": 100}},
    ),
    "service": of("string", "The service that is the database."),
    "with": free_mapping("Values for placeholders, beyond the names in scope."),
    "fragments": of(
        "object", "SQL that an enum argument chooses, by its name.", additionalProperties=_CHOICES
    ),
    "max_rows": of("integer", "Most rows. Default: 100.", minimum=1, maximum=100_000),
    "timeout": of("number", "Seconds. Default: the service's.", exclusiveMinimum=0, maximum=86400),
    "effect": EFFECT,
    "meta": of(
        "string", "A name for `count`, the rows changed, and `more`, whether rows were left out."
    ),
}


@step("sql", _KEYS, required=["service"])
@dataclass
class Sql(Action):
    """A statement on a database, with its values bound."""

    statements: list[Code]
    options: dict[str, Code | None]
    touches: list[Effect]
    shape: Shape
    facts: RowFacts
    flow: Flow
    part: Part | None
    meta: str | None = None

    @classmethod
    def read(cls, node: Node, reader: StepReader) -> Self:
        meta = action = None
        try:
            action = cls._read(node, reader)
        finally:
            # The name exists even after an error, so that reading it is no second one.
            if "meta" in node:
                # A read's `count` is that of the rows that were fetched.
                is_read = action is not None and not action.options["writes"]
                meta = reader.bind(node.value["meta"], _META, node["meta"], set(), is_value=is_read)
                reader.scope.used.add(("", meta))
        return replace(action, meta=meta)

    @classmethod
    def _read(cls, node: Node, reader: StepReader) -> Self:
        # This brings in sqlglot, which a project without SQL should not wait for.
        from toolc.compiler.steps.sql.analysis import review_all, rows_of
        from toolc.compiler.steps.sql.parts import statement_parts, unchecked_comparisons

        workspace = reader.workspace
        entry = find_service(workspace, node, is_database=True)
        assert entry.catalog is not None
        dialect = entry.catalog.dialect
        texts = [SqlText.read(written, dialect) for written in list(node["sql"]) or [node["sql"]]]
        bindings = Bindings(node, reader, dialect)
        for text in texts:
            bindings.read(text)
        bindings.check_all_are_used(texts)
        reviews = review_all(texts, bindings, entry.catalog)
        workspace.diagnostics += dict.fromkeys(d for found in reviews for d in found.diagnostics)
        statements = [statement_parts(found, bindings, dialect) for found in reviews]
        writing = [any(variant.writes for variant in found.variants) for found in reviews]
        if node.get("effect") == "read" and any(
            variant.writes and variant.is_parsed for found in reviews for variant in found.variants
        ):
            message = "This statement writes or locks, so as a read the database will refuse it."
            workspace.warn("refused-read", message, node["effect"], "Remove `effect: read`.")
        if "meta" in node and any(v.writes_uncounted for r in reviews for v in r.variants):
            message = "The database leaves the rows that a `with` changes out of `count`."
            help = "Give that part a `returning`, and select from it what you need to know."
            workspace.error("wrong-type", message, node["meta"], help)
        if "effect" in node:
            writing = [node.get("effect") == "write"] * len(texts)
        effects = [
            Effect(
                "sql",
                *_described(text, dialect, node),
                writes,
                asks=entry.node.get("confirm", True),
                service=entry.service.name,
                sources=(text.text,) if text.is_from_file else (),
                tables=tuple(found.tables),
            )
            for text, found, writes in zip(texts, reviews, writing, strict=True)
        ]
        rows = rows_of(reviews, dialect)
        if "as" in node and not rows.shape.item.fields and rows.shape.item.closed:
            message = f"`{node.value['as']}` is always an empty list, as no rows come back."
            help = "To count the rows that were changed, write `meta: change`, and `change.count`."
            workspace.warn("wrong-type", message, node["as"], help)
        options = {
            "columns": given(rows.columns),
            "by_position": None if rows.by_position else "False",
            "max_rows": given(node.get("max_rows")),
            "timeout": seconds(node.get("timeout")),
            "writes": "True" if any(writing) else None,
            "alters_session": "True" if any(r.alters_session for r in reviews) else None,
            "compares": unchecked_comparisons(reviews),
        }
        flow, part = reader.scope.flow, reader.scope.part
        return cls(statements, options, effects, rows.shape, rows.facts, flow, part)

    def effects(self) -> Iterable[Effect]:
        return self.touches

    def replies(self) -> Replies:
        return Replies((), dict, rows=self.facts)

    def queried(self, filters: bool) -> Action:
        return replace(self, options={**self.options, "queried": "True"}) if filters else self

    def extras(self) -> Mapping[str, Code]:
        return {self.meta: _NO_META} if self.meta else {}

    def start(self, out: Block, need: Need) -> Code:
        database, options = out.service(self.touches[0]), {"meta": self.meta, **self.options}
        has_rows = bool(self.shape.item.fields) or not self.shape.item.closed
        if has_rows and self.facts.most != 1:
            options["need"] = need_code(need)
        if options["writes"] and self.part and self.flow.is_checked(self.part):
            options["checked_by_rule"] = "True"
        return call("run_sql", database, *self.statements, **options)

    def tallied(self, out: Block) -> tuple[Action, Code] | None:
        if self.shape.item.fields or not self.shape.item.closed:
            return None
        if self.meta:
            return self, call("show_change", self.meta)
        out.assign(change := out.fresh("change"), _NO_META)
        return replace(self, options={**self.options, "meta": change}), call("show_change", change)


def _described(statement: SqlText, dialect: Dialect, step: Node) -> tuple[str, str]:
    """Return the verb and the rest, without comments or layout, which change nothing."""
    text, end = "", 0
    for token in tokenize(statement.text, dialect):
        if token.key != ";":
            text, end = text + (" " if token.start > end else "") + token.text, token.end
    verb, _, rest = text.strip().partition(" ")
    for name, choices in step["fragments"].items():
        if any(placeholder.name == name for placeholder in statement.placeholders):
            offered = " | ".join(" ".join(choice.value.split()) for _, choice in choices.items())
            rest += f" [:{name} is {offered}]"
    return verb.upper(), rest
