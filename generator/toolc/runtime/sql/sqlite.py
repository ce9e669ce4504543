"""SQLite, through the standard library."""

import os
import re
import sqlite3
from contextlib import closing, suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

from ..scalars import dump_json, read_number
from .coercion import NUMERIC_TYPES, LiveColumn, LiveSchema, coerced, parsed_time, utc_text
from .databases import SqlDatabase
from .pool import SqlRefusal
from .rows import SqlRows
from .statements import Bound, ColumnDefault, FlatPart, SqlQuery
from .threaded import ThreadedConnection

# SQLAlchemy's and Prisma's ways to name a file.
_URL = re.compile(r"(?:sqlite3?(?:\+\w+)?:///|file:(?://(?=/))?)(.*)")
_COLUMNS = "select name, type, dflt_value, not hidden from pragma_table_xinfo(?, ?)"
_KEYWORD_DEFAULT = re.compile(r"(?i)null|true|false|current_(date|time|timestamp)")
_BY_INSTANT = " collate toolc_instant "


class SqliteDatabase(SqlDatabase):
    driver = ("sqlite3", "a Python that has sqlite3")
    in_nothing = ("in ()", "not in ()")

    def connect(self, address: str, timeout: float) -> "SqliteConnection":
        path = _path(address)
        try:
            return SqliteConnection(path)
        except (sqlite3.Error, OSError, ValueError):
            raise ConnectionError("its file does not exist, or cannot be opened") from None

    def target_of(self, address: str) -> str:
        return os.path.realpath(_path(address))


def _path(address: str) -> Path:
    if url := _URL.fullmatch(address):
        address, _, options = url[1].partition("?")
        for name in re.findall(r"(?:^|&)(\w+)", options):
            if name not in ("connection_limit", "socket_timeout", "timeout", "check_same_thread"):
                raise ConnectionError(
                    f"its address has the option `{name}`, which is not supported"
                )
    return Path(address).expanduser()


class SqliteConnection(ThreadedConnection):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path.absolute()
        self._file = os.stat(self._path)
        self._open()

    def _open(self) -> None:
        # In this mode a mistyped path is an error, and not a new, empty database.
        self._driver = sqlite3.connect(
            f"{self._path.as_uri()}?mode=rw",
            uri=True,
            isolation_level=None,
            check_same_thread=False,
        )
        self._driver.text_factory = lambda data: data.decode(errors="surrogateescape")
        self._driver.execute("pragma foreign_keys = on")
        self._driver.create_collation("toolc_instant", _compare_instants)
        # Unlike an interrupt, this also stops a statement that had not yet begun.
        self._driver.set_progress_handler(lambda: self.is_discarded, 100_000)
        self._has_written = False

    def begin(self, query: SqlQuery) -> None:
        if not (self._path.exists() and os.path.samestat(self._file, os.stat(self._path))):
            raise ConnectionError("its file was replaced")
        if self._has_written:
            # Nothing else clears `last_insert_rowid()`. It holds no lock, so this could wait.
            self._driver.close()
            self._open()
        self._has_written = query.writes
        # It gives up on a lock just before the call does, which can then say why.
        self._driver.execute(f"pragma busy_timeout = {int(query.timeout * 900)}")
        self._driver.execute(f"pragma query_only = {not query.writes}")
        self._driver.execute("begin immediate" if query.writes else "begin")

    def execute(self, query: SqlQuery, position: int) -> SqlRows:
        text, values = self._prepared(query.statements[position])
        found, before = SqlRows(query), self._driver.total_changes
        with closing(self._driver.execute(text, values)) as cursor:
            if cursor.description:
                found.names = [column[0] for column in cursor.description]
            for row in cursor:
                found.add(row)
                if found.has_more and not query.writes:
                    break
        if self._driver.total_changes != before:
            # The driver's own count misses a write that begins with `with`.
            [[found.changed]] = self._driver.execute("select changes()")
        return found

    def _prepared(self, parts: list[FlatPart]) -> tuple[str, list[Any]]:
        schema, pieces, values, list_start = LiveSchema(self._columns), list[str](), [], 0
        for part in parts:
            if isinstance(part, str):
                pieces.append(part)
            elif isinstance(part, ColumnDefault):
                pieces.append(_default(schema.column([(part.schema, part.table, part.column)])))
            else:
                values.append(sqlite_value(_coerced(part, schema)))
                if part.name.endswith("[0]"):
                    list_start = len(pieces) - 1
                pieces.append("?")
                if _needs_collation(part):
                    # A list is compared by the collation of what stands before `in`.
                    if not part.name.endswith("]"):
                        pieces.append(_BY_INSTANT)
                    elif not pieces[list_start].startswith(_BY_INSTANT):
                        pieces[list_start] = _BY_INSTANT + pieces[list_start]
        return "".join(pieces), values

    def _columns(self, schema: str, table: str) -> list[LiveColumn]:
        return [LiveColumn(*row) for row in self._driver.execute(_COLUMNS, [table, schema or None])]

    def end(self, commit: bool) -> None:
        (self._driver.commit if commit else self._driver.rollback)()

    def interrupt(self) -> None:
        self._driver.interrupt()

    def close(self) -> None:
        self._driver.close()

    def translated(self, error: Exception) -> Exception:
        is_refusal = isinstance(error, sqlite3.Error | OverflowError | UnicodeError)
        return SqlRefusal(error) if is_refusal else error


def sqlite_value(value: Any) -> Any:
    if isinstance(value, Decimal):
        # As text it would sort after every number. A whole number may need more digits than this.
        return int(value) if 2**53 <= abs(value) < 2**63 and value == int(value) else float(value)
    return dump_json(value) if isinstance(value, dict | list) else value


def _coerced(bound: Bound, schema: LiveSchema) -> Any:
    type = schema.type(bound.type)
    if type == "boolean":
        # Some programs keep `t` and `f` in such a column.
        return bound.value
    if type not in NUMERIC_TYPES:
        return coerced(bound, type)
    if not bound.is_stored and isinstance(bound.value, str) and read_number(bound.value) is None:
        # SQLite does not cast such text, so it rightly equals no number.
        return bound.value
    # Its integer columns take fractions too.
    return coerced(bound, "number")


def _default(column: LiveColumn | None) -> str:
    if column is None or column.default is None:
        return "null"
    written = column.default
    # A default that is one name, in quotes or not, is a string.
    if written[0] in '"`[' and re.fullmatch(r'"([^"]|"")*"|`[^`]*`|\[[^\]]*\]', written):
        written = written[1:-1].replace('""', '"')
    elif not written.isidentifier() or _KEYWORD_DEFAULT.fullmatch(written):
        # It may end in a comment.
        return f"({written}\n)"
    return "'" + written.replace("'", "''") + "'"


def _needs_collation(bound: Bound) -> bool:
    """SQLite compares times as text, which is right only if both are in its own form."""
    if bound.is_stored or not isinstance(bound.value, str):
        return False
    moment = parsed_time(bound.value) if bound.value[4:5] == "-" else None
    return moment is not None and (moment.tzinfo is not None or bound.value[10] in "Tt")


def _compare_instants(first: str, second: str) -> int:
    first, second = _instant_key(first), _instant_key(second)
    return 0 if first == second else 1 if first > second else -1


def _instant_key(text: str) -> str:
    with suppress(SqlRefusal):
        return utc_text(text, "datetime").removesuffix(" 00:00:00")
    return text
