"""A database that one test makes from a service's schema, fills with rows and drops."""

import base64
import functools
import re
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from toolc.diagnostics import Span
from toolc.loader import Node
from toolc.runtime.sql.sqlite import sqlite_value
from toolc.sql.migrations import schema_files
from toolc.sql.tables import Catalog
from toolc.sql.tokens import Dialect

Row = dict[str, Any]

SCHEMA_HELP = "If the migrations run only under their own tool, name a dump as the `schema`."
# The shell's `.schema` prints these, though only SQLite itself may create them.
_INTERNAL_TABLE = re.compile(r"(?im)^create table sqlite_\w+\(.*\);")


class ScratchFault(Exception):
    """The test cannot be run. The arguments are a place, a message and some help."""


class Scratch(ABC):
    # What its driver raises.
    refusals: tuple[type[Exception], ...]

    @abstractmethod
    def create(self, schema: Node) -> None: ...

    @abstractmethod
    def insert(self, table: str, row: Row) -> None:
        """Foreign keys are not checked, so that a test gives only the rows that it is about."""

    @abstractmethod
    def rows(self, table: str) -> list[Row]: ...

    @abstractmethod
    def is_same(self, found: Any, wanted: Any) -> bool: ...

    @abstractmethod
    def connect(self, runtime: Callable[[str], Any], query: Any) -> Any:
        """Open a connection for a tool. `runtime` gives a module of its package's `sql` folder."""

    @abstractmethod
    def drop(self) -> None: ...

    def fill(self, tables: Mapping[str, Node]) -> None:
        for table, rows in tables.items():
            for row in rows:
                try:
                    self.insert(table, {name: given_value(v) for name, v in row.value.items()})
                except self.refusals as error:
                    raise ScratchFault(row, f"this row is refused: {reason(error)}.", "") from None

    def holds(self, row: Row, wanted: Row) -> bool:
        return all(n in row and self.is_same(row[n], given_value(v)) for n, v in wanted.items())


class SqliteScratch(Scratch):
    refusals = (sqlite3.Error, OverflowError, ValueError)

    def __init__(self, path: Path) -> None:
        self._path = path

    def create(self, schema: Node) -> None:
        with closing(sqlite3.connect(self._path)) as database:
            database.execute("pragma synchronous = off")
            # A schema is not to reach any file but this one.
            database.set_authorizer(lambda action, *_: int(action == sqlite3.SQLITE_ATTACH))
            for file in files_of(schema):
                try:
                    database.executescript(_INTERNAL_TABLE.sub("", file.text))
                except self.refusals as error:
                    message = f"SQLite refuses {file.file}: {error}."
                    raise ScratchFault(schema, message, SCHEMA_HELP) from None

    def insert(self, table: str, row: Row) -> None:
        names, marks = ", ".join(map(quoted, row)), ", ".join("?" * len(row))
        given = f"({names}) values ({marks})" if row else "default values"
        values = [sqlite_value(value) for value in row.values()]
        with closing(sqlite3.connect(self._path)) as database, database:
            database.execute("pragma synchronous = off")
            database.execute(f"insert into {quoted(table)} {given}", values)

    def rows(self, table: str) -> list[Row]:
        with closing(sqlite3.connect(self._path)) as database:
            return records(database.execute(f"select * from {quoted(table)}"))

    def is_same(self, found: Any, wanted: Any) -> bool:
        return bool(found == sqlite_value(wanted))

    def connect(self, runtime: Callable[[str], Any], query: Any) -> Any:
        return runtime("sqlite").SqliteConnection(self._path)

    def drop(self) -> None:
        """The file goes with its folder."""


def files_of(schema: Node) -> list[Span]:
    return schema_files(schema.beside(schema.value), schema)


def has_table(service: Node, table: str) -> bool:
    texts = tuple(file.text for file in files_of(service["schema"]))
    catalog = _catalog(texts, service.get("dialect", "sqlite"))
    schema, _, name = table.rpartition(".")
    return catalog.is_open or bool(catalog.find(table) or catalog.find(name, schema))


@functools.lru_cache(maxsize=16)
def _catalog(texts: tuple[str, ...], dialect: Dialect) -> Catalog:
    # This brings in sqlglot, which a project without SQL should not wait for.
    from toolc.sql.ddl import read_schema

    return read_schema([Span(Path(), text) for text in texts], dialect)[0]


def given_value(value: Any) -> Any:
    if isinstance(value, dict) and list(value) == ["base64"]:
        try:
            return base64.b64decode(value["base64"], validate=True)
        except (ValueError, TypeError):
            return value
    return [*map(given_value, value)] if isinstance(value, list) else value


def records(cursor: Any) -> list[Row]:
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor]


def quoted(name: str, quote: str = '"') -> str:
    return quote + name.replace(quote, quote * 2) + quote


def reason(error: Exception) -> str:
    """Return the first line of a driver's message. PyMySQL puts a number before it."""
    return str(error.args[-1] if error.args else error).partition("\n")[0].rstrip(".")
