"""What a schema holds."""

import re
import string
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from toolc.sql.tokens import Dialect

if TYPE_CHECKING:
    from sqlglot import exp

USUAL_SCHEMAS = ("", "public", "main")
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
# A kind is one of these keys, or `list`, or `any`.
_KINDS = {
    "boolean": r"bool(ean)?",
    "integer": r"(tiny|small|medium|big)?int(eger|[248])?|(small|big)?serial[248]?|year",
    "number": r"numeric|decimal|dec|real|double|float[48]?",
    "time": r"timestamp(tz)?|datetime",
    "date": r"date",
    "json": r"jsonb?",
    "blob": r"bytea|(tiny|medium|long)?blob|(var)?binary",
    "text": r"n?(var|bp)?char(acter)?|(tiny|medium|long|ci)?text|clob|uuid|enum|set|time(tz)?",
}


def kind_of_type(written: str, dialect: Dialect) -> str:
    written = written.lower().removeprefix("pg_catalog.")
    if dialect == "postgresql" and re.search(r"\[\d*\]|\barray\b", written):
        return "list"
    if dialect == "mysql" and written.startswith("tinyint(1)"):
        # This is how a dump writes `boolean`, but such a column can hold other numbers too.
        return "integer"
    return next((k for k, form in _KINDS.items() if re.match(rf"(?:{form})\b", written)), "any")


@dataclass(frozen=True)
class Column:
    name: str
    kind: str = "any"
    # As the DDL writes it.
    type: str = ""
    # True only where nothing speaks against a null. A probe then tries one.
    may_be_null: bool = False
    # An enum's values. Columns share the list with their type, and so follow `alter type`.
    values: list[str] | None = field(default=None, compare=False)
    # True if MySQL fills it by `uuid_to_bin(..., 1)`, which puts the bytes in another order.
    is_swapped_uuid: bool = False
    # For a column of a subquery: the expressions that give its values.
    origins: tuple["exp.Expr", ...] = field(default=(), compare=False)


@dataclass(eq=False)
class Table:
    name: str
    columns: list[Column] = field(default_factory=list)
    # True when it may have columns beyond these.
    is_open: bool = False
    # True when a block of code drops or renames it, and may or may not have run.
    may_be_gone: bool = False
    schema: str = ""
    primary_key: list[str] = field(default_factory=list)
    primary_key_name: str = ""
    # The first column of each index, by the index's name.
    indexes: dict[str, str] = field(default_factory=dict)
    # The columns of each unique constraint or index, by its name.
    unique_keys: dict[str, list[str]] = field(default_factory=dict)
    # True in SQLite if a constraint says `on conflict replace`.
    replaces_on_conflict: bool = False
    # Within a statement: the schema and name of each real table whose columns it has.
    bases: tuple[tuple[str, str], ...] = ()
    # A view's query.
    query: str | None = None
    parents: list["Table"] = field(default_factory=list)

    @property
    def all_columns(self) -> list[Column]:
        inherited = [column for parent in self.parents for column in parent.all_columns]
        return list({column.name: column for column in (*inherited, *self.columns)}.values())


class Catalog:
    def __init__(self, dialect: Dialect, is_open: bool = False) -> None:
        self.dialect = dialect
        # True when it may have tables beyond those that are known.
        self.is_open = is_open
        self._tables: dict[str, list[Table]] = {}
        # The schema's own types, by their schema and name, each as a column of that type.
        self.types: dict[tuple[str, str], Column] = {}
        self.sequences: set[str] = set()
        self.functions: set[str] = set()

    @property
    def tables(self) -> list[Table]:
        return [table for namesakes in self._tables.values() for table in namesakes]

    def spelt(self, name: str, is_quoted: bool) -> str:
        """Return a name as the database keeps it."""
        if self.dialect != "postgresql":
            return name
        # It folds only ASCII letters, and keeps 63 bytes.
        kept = name if is_quoted else name.translate(_ASCII_LOWER)
        return kept.encode(errors="replace")[:63].decode(errors="ignore")

    def key(self, name: str) -> str:
        """Return a form of a kept name that is equal for all that mean the same."""
        return name if self.dialect == "postgresql" else name.lower()

    def column(self, table: Table, name: str) -> Column | None:
        key = self.key(name)
        return next((c for c in table.all_columns if self.key(c.name) == key), None)

    def find(self, name: str, schema: str = "") -> Table | None:
        """With no schema any may be meant, as the search path is known only at run time."""
        namesakes = self._tables.get(self.key(name), [])
        usual = [table for table in namesakes if table.schema in USUAL_SCHEMAS]
        if not schema:
            return next(iter(usual or namesakes), None)
        exact = [table for table in namesakes if self.key(table.schema) == self.key(schema)]
        return next(iter(exact or [table for table in usual if not table.schema]), None)

    def namesakes(self, name: str) -> list[Table]:
        return self._tables.get(self.key(name), [])

    def add(self, table: Table) -> None:
        namesakes = self._tables.setdefault(self.key(table.name), [])
        home = table.schema or "public"
        namesakes[:] = [*(t for t in namesakes if (t.schema or "public") != home), table]

    def remove(self, table: Table) -> None:
        self._tables[self.key(table.name)].remove(table)
