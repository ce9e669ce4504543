"""MySQL and MariaDB, through PyMySQL."""

import datetime
import re
import secrets
import socket
import ssl
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any

from ..call import LOG
from ..errors import ToolError
from ..scalars import dump_json, load_json
from .coercion import NUMERIC_TYPES, LiveColumn, LiveSchema, coerced, parsed_time
from .databases import SqlDatabase
from .mysql_address import MysqlAddress
from .pool import SqlRefusal
from .rows import SqlRows
from .statements import Bound, FlatPart, SqlQuery, sql_text
from .threaded import ThreadedConnection

_REASONS = {
    1040: "the server has too many connections",
    1044: "the login was refused",
    1045: "the login was refused",
    1049: "the server has no such database",
    # MySQL gives an unknown user an auth plugin at random, and that one may not be loaded.
    1524: "the login was refused",
    1698: "the login was refused",
    2026: "the server offers no TLS",
}
_TIMED_OUT, _ENDED, _INTERRUPTED, _IN_XA = (1969, 3024), (1053, 1927, 4031), 1317, 1399
_TIMESTAMP, _TIME, _BIT, _BINARY_FLAG, _BINARY_CHARSET, _RESET_CONNECTION = 7, 11, 16, 128, 63, 31
_STRING_TYPES = (15, 249, 250, 251, 252, 253, 254, 255)
# Reading this many rows to no purpose is cheaper than stopping the statement.
_ROWS_WORTH_SKIPPING = 1000
_QUERIES = ("select", "with", "(")
_STATEMENTS_THAT_ROLL_BACK = (*_QUERIES, "insert", "update", "delete", "replace")
_COMMENTS_FIRST = re.compile(r"\A(\s+|(--|#).*|/\*(?!M?!)(?s:.*?)\*/)*")
_TABLES_THAT_DO_NOT = """select 1 from information_schema.tables
    join information_schema.engines using (engine)
    where (table_schema = database() or table_schema in %s) and transactions <> 'YES' limit 1"""
_UPSERT = re.compile(r"(?i)\bon\s+duplicate\s+key\b")
_INTO_FILE = re.compile(r"\binto\s+(outfile|dumpfile)\b")
_QUALIFIER = re.compile(r"(?:`([^`]+)`|([\w$]+))\s*\.")
# Warnings by which the server says that it has truncated a value, cast one with a loss, or left
# out rows.
_LOSSY = (1260, 1264, 1265, 1292, 1301, 1366, 1367, 1525, 1931)
_IN_SESSION_ZONE = "convert_tz(%s, '+00:00', @@session.time_zone)"
_IN_UTC = "concat(convert_tz(%s, @@session.time_zone, '+00:00'))"


class MysqlDatabase(SqlDatabase):
    # Before 1.2 it goes on in clear text when it is asked for TLS and the server offers none.
    driver = ("pymysql", "pymysql>=1.2.0")
    in_nothing = (
        "in (select null from dual where false)",
        "not in (select null from dual where false)",
    )

    def connect(self, address: str, timeout: float) -> "_Connection":
        import pymysql  # type: ignore[import-untyped, import-not-found, unused-ignore]

        if pymysql.VERSION < (1, 2):
            raise ConnectionError(f"its driver is too old: pip install '{self.driver[1]}'")
        settings = MysqlAddress.read(address).settings()
        try:
            return _Connection(pymysql, settings, timeout)
        except (pymysql.Error, OSError, RuntimeError, ValueError) as error:
            LOG.error("Cannot connect to `%s`: %s", self.name, error)
            raise ConnectionError(_reason(error)) from None

    def target_of(self, address: str) -> str:
        return MysqlAddress.read(address).target()


def _reason(error: Exception) -> str:
    if isinstance(error.__context__, ssl.SSLCertVerificationError):
        return "its certificate could not be verified"
    if isinstance(error, RuntimeError) and "cryptography" in str(error):
        return "without TLS this login needs a package: pip install cryptography"
    return _REASONS.get(error.args[0], "it cannot be reached")


class _Connection(ThreadedConnection):
    def __init__(self, pymysql: Any, settings: dict[str, Any], timeout: float) -> None:
        self._pymysql, self._settings, self._timeout = pymysql, settings, timeout
        self._driver = pymysql.connect(
            **settings,
            defer_connect=True,
            charset="utf8mb4",
            # An `update` then counts the rows that it matches, as in the other databases.
            client_flag=pymysql.constants.CLIENT.FOUND_ROWS,
            cursorclass=pymysql.cursors.SSCursor,
            # Rows come as bytes, and only one that is kept is loaded.
            use_unicode=False,
            conv=pymysql.converters.encoders,
        )
        self._open()
        self._is_mariadb = "MariaDB" in self._driver.get_server_info()
        self._is_writing = False
        # For the databases that a statement may name: whether all their tables roll back.
        self._transactional: dict[frozenset[str], bool] = {}

    def _open(self) -> None:
        if self._settings["unix_socket"]:
            super().__init__()
            self._driver.connect()
            return
        place = (self._settings["host"], self._settings["port"])
        link = socket.create_connection(place, self._timeout)
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        link.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        super().__init__(link)
        # The driver's own timeout would also limit every later statement.
        watch = threading.Timer(self._timeout, self._hang_up)
        watch.start()
        try:
            self._driver.connect(link.dup())
        except BaseException:
            link.close()
            raise
        finally:
            watch.cancel()

    def begin(self, query: SqlQuery) -> None:
        self.may_have_written, self._is_writing = False, query.writes
        settings: dict[str, object] = {
            "autocommit": 0,
            "sql_notes": 0,
            # With this the server stops by itself, unless the statement has a `limit` of its own.
            "sql_select_limit": "default" if query.writes else query.max_rows + 1,
            "group_concat_max_len": max(query.max_bytes, 1024),
        }
        # Read-only is for the session, as a statement such as `drop` ends the transaction first.
        if self._is_mariadb:
            settings["tx_read_only"] = int(not query.writes)
            settings["max_statement_time"] = f"{query.timeout:f}"
            # It lists only 64 warnings by default. On MySQL only an administrator may set this.
            settings["max_error_count"] = 65535
        else:
            settings["transaction_read_only"] = int(not query.writes)
            settings["max_execution_time"] = int(query.timeout * 1000) + 1
        listed = ", ".join(f"{name} = {value}" for name, value in settings.items())
        self._ask(f"set names utf8mb4, {listed}")
        if query.writes:
            self._ask("savepoint toolc")
        elif len(query.statements) > 1 or not _verb(query.statements[0]).startswith(_QUERIES):
            # A procedure could end a plain transaction and begin one that writes. To end this kind
            # it would have to know its id.
            self._ask("xa start %s", secrets.token_hex(16))
        self._schema = LiveSchema(self._columns)

    def execute(self, query: SqlQuery, position: int) -> SqlRows:
        parts = query.statements[position]
        verb = _verb(parts)
        if not query.writes and _INTO_FILE.search(verb):
            raise SqlRefusal("a read cannot write a file")
        self._check_comparisons(query)
        text, values = self._prepared(parts)
        self.may_have_written |= query.writes and not self._rolls_back(verb, text)
        may_stop = not query.writes and len(query.statements) == 1 and verb.startswith(_QUERIES)
        with self._cursor() as cursor:
            cursor.execute(text, values)
            found, timestamps = self._fetch(cursor, query, may_stop)
            # Like a list of statements, a procedure gives the last rows that it selects.
            while cursor.nextset():
                if cursor.description:
                    found, timestamps = self._fetch(cursor, query, may_stop)
            warnings = cursor.warning_count
            if found.names and not verb.startswith(("insert", "update", "delete", "replace")):
                found.changed = 0
            elif not found.names and (verb.startswith("replace") or _UPSERT.search(text)):
                # The server counts a row twice if it takes the place of another. Only its message,
                # which the driver does not publish, has the number of rows.
                listed = re.search(rb"\d+", (cursor._result.message or b"")[1:])
                found.changed = int(listed[0]) if listed else min(found.changed, 1)
        # A statement that was stopped gives no count of its warnings.
        if warnings or found.has_more:
            self._check_warnings(warnings, verb)
        if timestamps:
            self._convert_to_utc(found, timestamps)
        return found

    def _prepared(self, parts: list[FlatPart]) -> tuple[str, list[Any]]:
        values = []

        def mark(bound: Bound) -> str:
            type = self._schema.type(bound.type) if bound.value is not None else ""
            value = coerced(bound, type)
            values.append(dump_json(value) if isinstance(value, dict | list) else value)
            if type == "timestamp" and isinstance(bound.value, str):
                moment = parsed_time(bound.value)
                return _IN_SESSION_ZONE if moment and moment.tzinfo else "%s"
            return "%s"

        escaped = [part.replace("%", "%%") if isinstance(part, str) else part for part in parts]
        return sql_text(escaped, mark), values

    def _columns(self, schema: str, table: str) -> list[LiveColumn]:
        name = ".".join("`" + part.replace("`", "``") + "`" for part in (schema, table) if part)
        try:
            rows = self._ask(f"show columns from {name}")
        except self._pymysql.ProgrammingError:
            # If the table is missing, the statement itself will say so.
            return []
        return [
            LiveColumn(row[0].decode(), row[1].decode(), None, b"INVISIBLE" not in (row[5] or b""))
            for row in rows
        ]

    def _check_comparisons(self, query: SqlQuery) -> None:
        for pair in query.compares:
            types = [self._schema.type(side) for side in pair]
            if "text" in types and any(type in NUMERIC_TYPES for type in types):
                names = [f"`{side[0][2]}`" for side in pair if not isinstance(side, str)]
                raise SqlRefusal(
                    f"the statement compares text with a number, at {' and '.join(names)}."
                    " One of them needs a cast"
                )

    def _check_warnings(self, count: int, verb: str) -> None:
        warnings = self._ask("show warnings")
        for _, code, message in warnings:
            if int(code) in _LOSSY:
                raise SqlRefusal(message.decode(errors="surrogateescape"))
        # `ignore` gives a warning for each row that it skips.
        if count > len(warnings) and verb.split()[1:2] != ["ignore"]:
            raise SqlRefusal(f"the statement gave {count:,} warnings, which are too many to check")

    def _rolls_back(self, verb: str, text: str) -> bool:
        """Tell whether a statement is sure to be undone if its connection is lost."""
        if not verb.startswith(_STATEMENTS_THAT_ROLL_BACK):
            return False
        named = frozenset(quoted or plain for quoted, plain in _QUALIFIER.findall(text))
        if named not in self._transactional:
            self._transactional[named] = not self._ask(_TABLES_THAT_DO_NOT, ["", *named])
        return self._transactional[named]

    def _fetch(self, cursor: Any, query: SqlQuery, may_stop: bool) -> tuple[SqlRows, list[int]]:
        """Return the rows, and the positions of their `timestamp` columns."""
        found = SqlRows(query)
        if not cursor.description:
            found.changed = cursor.rowcount
            return found, []
        found.names = [column[0] for column in cursor.description]
        # The public description lacks the flags and the character set.
        fields, decoders = cursor._result.fields, self._pymysql.converters.decoders
        found.load = lambda row: [
            _loaded(*pair, decoders) for pair in zip(row, fields, strict=True)
        ]
        is_stopped = False
        try:
            for row in cursor:
                found.add(row)
                found.changed += 1
                is_too_large = found.has_more and len(found.rows) < query.max_rows
                is_too_many = found.changed > query.max_rows + _ROWS_WORTH_SKIPPING
                if may_stop and not is_stopped and (is_too_large or is_too_many):
                    is_stopped = True
                    self.interrupt()
        except self._pymysql.OperationalError as error:
            if not (is_stopped and error.args[0] == _INTERRUPTED):
                raise
        return found, [at for at, field in enumerate(fields) if field.type_code == _TIMESTAMP]

    def _convert_to_utc(self, found: SqlRows, columns: Sequence[int]) -> None:
        """Give `timestamp` values their zone. They come in the session's, which only it knows."""
        local = list({row[at] for row in found.rows for at in columns} - {None})
        if not local:
            return
        converted = ", ".join(_IN_UTC for _ in local)
        [[answer]] = self._ask(f"select json_array({converted})", *(t.decode() for t in local))
        instants = {
            # The zero date is no instant.
            text: datetime.datetime.fromisoformat(f"{utc}Z") if utc else text.decode()
            for text, utc in zip(local, load_json(answer.decode()), strict=True)
        }
        load = found.load
        found.load = lambda row: [
            instants.get(row[at]) if at in columns else value for at, value in enumerate(load(row))
        ]

    def end(self, commit: bool) -> None:
        if commit:
            self._driver.commit()
            try:
                self._reset()
            except self._pymysql.Error:
                self.is_discarded = True
            return
        if self._is_writing:
            # The savepoint is gone after a commit, and a warning says that a table kept rows.
            with suppress(self._pymysql.OperationalError), self._cursor() as cursor:
                cursor.execute("rollback to savepoint toolc")
                self.may_have_written = bool(cursor.warning_count)
        self._reset()

    def _reset(self) -> None:
        """Roll back, and clear locks, variables and temporary tables."""
        # PyMySQL has no method for this command.
        self._driver._execute_command(_RESET_CONNECTION, b"")
        self._driver._read_ok_packet()

    def interrupt(self) -> None:
        limits = {"connect_timeout": self._timeout, "read_timeout": self._timeout}
        with (
            suppress(self._pymysql.Error),
            closing(self._pymysql.connect(**self._settings, **limits)) as other,
        ):
            other.cursor().execute("kill query %s", [self._driver.thread_id()])

    def close(self) -> None:
        self._driver.close()

    def translated(self, error: Exception) -> Exception:
        if not isinstance(error, self._pymysql.Error):
            return error
        code = error.args[0] if error.args and isinstance(error.args[0], int) else 0
        if code == _IN_XA and not self._is_writing:
            return SqlRefusal("a read cannot end its read-only transaction, or begin another")
        if code in _TIMED_OUT:
            return TimeoutError()
        if not code or 2000 <= code < 3000 or code in _ENDED:
            return ConnectionError("it was lost")
        return SqlRefusal(error.args[-1])

    @contextmanager
    def _cursor(self) -> Iterator[Any]:
        cursor = self._driver.cursor()
        try:
            yield cursor
        except BaseException:
            # When they are collected, these would read on from a connection that may be gone.
            cursor.connection = None
            if cursor._result:
                cursor._result.unbuffered_active = False
            raise
        cursor.close()

    def _ask(self, statement: str, *values: Any) -> Any:
        with self._cursor() as cursor:
            cursor.execute(statement, values or None)
            return cursor.fetchall()


def _verb(parts: list[FlatPart]) -> str:
    """Return a statement from its first word on, in lower case."""
    return _COMMENTS_FIRST.sub("", sql_text(parts, lambda _: "?")).lower()


def _loaded(value: bytes | None, field: Any, decoders: dict[int, Any]) -> Any:
    if value is None or (field.type_code in _STRING_TYPES and field.charsetnr == _BINARY_CHARSET):
        return value
    if field.type_code == _BIT:
        return _bits(value, field)
    text = value.decode(errors="surrogateescape")
    # A time of day stays text, where the driver would make a duration of it.
    return text if field.type_code == _TIME else decoders.get(field.type_code, str)(text)


def _bits(value: bytes, field: Any) -> int:
    bits = int.from_bytes(value)
    # MariaDB sends some computed ones, such as a `max`, in digits, and others as bits.
    if not (field.flags & _BINARY_FLAG and value.isdigit()):
        return bits
    if len(value) == -(-field.length // 8) and bits < 2**field.length:
        raise ToolError(
            f"`{field.name}` may be {int(value)} or {bits}. Add `+ 0` to it in the SQL."
        )
    return int(value)
