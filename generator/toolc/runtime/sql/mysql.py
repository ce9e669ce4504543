"""MySQL and MariaDB, through PyMySQL."""

import itertools
import re
import socket
import ssl
from contextlib import closing, suppress
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from ..call import LOG
from ..errors import ToolError
from ..scalars import dump_json
from .databases import SqlDatabase
from .pool import SqlRefusal
from .rows import SqlRows
from .statements import Bound, SqlQuery, sql_text
from .threaded import ThreadedConnection

_OPTIONS = ("unix_socket", "ssl_ca", "ssl_cert", "ssl_key", "ssl")
_REASONS = {
    1040: "the server has too many connections",
    1044: "the login was refused",
    1045: "the login was refused",
    1049: "the server has no such database",
    1698: "the login was refused",
}
_TIMED_OUT, _ENDED = (1969, 3024), (1053, 1927, 4031)
_TIME, _BIT, _BINARY_FLAG, _RESET_CONNECTION = 11, 16, 128, 31
# Reading this many rows to no purpose is cheaper than opening another connection.
_ROWS_WORTH_SKIPPING = 1000
_STATEMENTS_THAT_ROLL_BACK = ("select", "insert", "update", "delete", "replace", "with")
_COMMENTS_FIRST = re.compile(r"\A(\s+|(--|#).*|/\*(?!M?!)(?s:.*?)\*/)*")
_TABLES_THAT_DO_NOT = """select 1 from information_schema.tables
    join information_schema.engines using (engine)
    where (table_schema = database() or table_schema in %s) and transactions <> 'YES' limit 1"""
_UPSERT = re.compile(r"(?i)\bon\s+duplicate\s+key\b")
_QUALIFIER = re.compile(r"(?:`([^`]+)`|([\w$]+))\s*\.")
# Warnings by which the server says that it has cut a value or left out rows.
_CUT_SHORT = (1260, 1301, 1931)


class MysqlDatabase(SqlDatabase):
    driver = ("pymysql", "pymysql>=1.1.1")
    in_nothing = (
        "in (select null from dual where false)",
        "not in (select null from dual where false)",
    )

    def connect(self, address: str, timeout: float) -> "_Connection":
        import pymysql  # type: ignore[import-untyped, import-not-found, unused-ignore]

        try:
            return _Connection(pymysql, _settings(address), timeout)
        except pymysql.Error as error:
            LOG.error("Cannot connect to `%s`: %s", self.name, error)
            raise ConnectionError(_REASONS.get(error.args[0], "it cannot be reached")) from None
        except (ValueError, OSError):
            form = f"mysql://user:password@host/name, with options from {', '.join(_OPTIONS)}"
            raise ConnectionError(f"its address must be {form}") from None


def _settings(address: str) -> dict[str, Any]:
    url = urlsplit(address)
    options = dict(parse_qsl(url.query))
    if url.scheme.partition("+")[0] not in ("mysql", "mariadb") or options.keys() - _OPTIONS:
        raise ValueError
    settings: dict[str, Any] = {
        "host": url.hostname,
        "port": url.port or 3306,
        "user": unquote(url.username or ""),
        "password": unquote(url.password or "").encode(),
        "database": unquote(url.path[1:]) or None,
        "unix_socket": options.pop("unix_socket", None),
    }
    if options and options != {"ssl": "false"}:
        settings["ssl"] = context = ssl.create_default_context(cafile=options.get("ssl_ca"))
        if "ssl_cert" in options:
            context.load_cert_chain(options["ssl_cert"], options.get("ssl_key"))
    return settings


class _Connection(ThreadedConnection):
    def __init__(self, pymysql: Any, settings: dict[str, Any], timeout: float) -> None:
        super().__init__()
        self._pymysql = pymysql
        self._settings = settings | {"connect_timeout": timeout, "read_timeout": timeout}
        self._driver = pymysql.connect(
            **self._settings,
            charset="utf8mb4",
            # An `update` then counts the rows that it matches, as in the other databases.
            client_flag=pymysql.constants.CLIENT.FOUND_ROWS,
            cursorclass=pymysql.cursors.SSCursor,
            # A time of day stays text, where the driver would make a duration of it.
            conv={k: v for k, v in pymysql.converters.conversions.items() if k != _TIME},
        )
        self._mode = ""
        self._is_writing = False
        # For the databases that a statement may name: whether all their tables roll back.
        self._transactional: dict[frozenset[str], bool] = {}
        # From here on the call's own deadline ends a wait.
        self._driver._read_timeout = None

    def check(self) -> None:
        self._driver.ping(reconnect=False)

    def start_afresh(self) -> None:
        self._driver._execute_command(_RESET_CONNECTION, b"")
        self._driver._read_ok_packet()
        self._ask("set names utf8mb4, autocommit = 0")
        self._mode = ""

    def begin(self, query: SqlQuery) -> None:
        self.may_have_written, self._is_writing = False, query.writes
        mode = f"set session transaction read {'write' if query.writes else 'only'}"
        limit = f"max_execution_time = {int(query.timeout * 1000) + 1}"
        if "MariaDB" in self._driver.get_server_info():
            limit = f"max_statement_time = {query.timeout:f}"
        # With this the server stops by itself, unless the statement has a `limit` of its own.
        limit += f", sql_select_limit = {'default' if query.writes else query.max_rows + 1}"
        limit += f", group_concat_max_len = {max(query.max_bytes, 1024)}, max_error_count = 65535"
        if self._mode != mode + limit:
            # It is set for the session, as a statement such as `drop` ends the transaction first.
            self._ask(mode)
            self._ask(f"set session {limit}")
            self._mode = mode + limit
        if query.writes:
            self._ask("savepoint toolc")

    def execute(self, parts: list[str | Bound], query: SqlQuery) -> SqlRows:
        escaped = [part.replace("%", "%%") if isinstance(part, str) else part for part in parts]
        values = [_value(part.value) for part in parts if isinstance(part, Bound)]
        text = sql_text(escaped, lambda _: "%s")
        verb = _COMMENTS_FIRST.sub("", text).lower()
        self.may_have_written |= query.writes and not self._rolls_back(verb, text)
        cursor = self._driver.cursor()
        try:
            cursor.execute(text, values)
            return self._outcome(cursor, verb, text, query)
        except BaseException:
            # When they are collected, these would read on from a connection that may be gone.
            cursor.connection = None
            if self._driver._result:
                self._driver._result.unbuffered_active = False
            raise

    def _outcome(self, cursor: Any, verb: str, text: str, query: SqlQuery) -> SqlRows:
        is_last = not (query.writes or verb.startswith("call")) and len(query.statements) == 1
        found = self._fetch(cursor, query, is_last)
        # Like a list of statements, a procedure gives the last rows that it selects.
        while not self.is_discarded and cursor.nextset():
            found = self._fetch(cursor, query, is_last) if cursor.description else found
        if found.names and not verb.startswith(("insert", "update", "delete", "replace")):
            found.changed = 0
        elif not found.names and (verb.startswith("replace") or _UPSERT.search(text)):
            # The server counts a row twice if it takes the place of another.
            listed = re.search(rb"\d+", (self._driver._result.message or b"")[1:])
            found.changed = int(listed[0]) if listed else min(found.changed, 1)
        if not self.is_discarded:
            warnings = self._ask("show warnings") if self._driver._result.warning_count else ()
            if cut_short := [message for _, code, message in warnings if code in _CUT_SHORT]:
                raise SqlRefusal(cut_short[0])
            cursor.close()
        return found

    def _rolls_back(self, verb: str, text: str) -> bool:
        """Tell whether a statement is sure to be undone if its connection is lost."""
        if not verb.startswith(_STATEMENTS_THAT_ROLL_BACK):
            return False
        named = frozenset(quoted or plain for quoted, plain in _QUALIFIER.findall(text))
        if named not in self._transactional:
            self._transactional[named] = not self._ask(_TABLES_THAT_DO_NOT, ["", *named])
        return self._transactional[named]

    def _fetch(self, cursor: Any, query: SqlQuery, is_last: bool) -> SqlRows:
        found = SqlRows(query)
        if not cursor.description:
            found.changed = cursor.rowcount
            return found
        found.names = [column[0] for column in cursor.description]
        fields = self._driver._result.fields
        found.load = lambda row: map(_loaded, row, fields)
        most = query.max_rows + _ROWS_WORTH_SKIPPING if is_last else None
        for row in itertools.islice(iter(cursor.fetchone, None), most):
            found.add(row)
            found.changed += 1
            if is_last and found.has_more and len(found.rows) < query.max_rows:
                break
        if self._driver._result.unbuffered_active:
            # The driver would read all the rest before it did anything else, even close.
            self._driver._result.unbuffered_active = False
            self.is_discarded = True
        return found

    def end(self, commit: bool) -> None:
        if commit:
            self._driver.commit()
        elif not self.is_discarded:
            if self._is_writing:
                # The savepoint is gone after a commit, and a warning says that a table kept rows.
                with suppress(self._pymysql.OperationalError):
                    self._ask("rollback to savepoint toolc")
                    self.may_have_written = bool(self._driver._result.warning_count)
            self._driver.rollback()

    def interrupt(self) -> None:
        with suppress(OSError):
            self._driver._sock.shutdown(socket.SHUT_RDWR)
        with closing(self._pymysql.connect(**self._settings)) as other:
            other.kill(self._driver.thread_id())

    def close(self) -> None:
        self._driver.close()

    def translated(self, error: Exception) -> Exception:
        if isinstance(error, UnicodeError):
            return SqlRefusal(error)
        if not isinstance(error, self._pymysql.Error):
            return error
        code = error.args[0] if error.args and isinstance(error.args[0], int) else 0
        if code in _TIMED_OUT:
            return TimeoutError()
        if not code or 2000 <= code < 3000 or code in _ENDED:
            return ConnectionError("it was lost")
        return SqlRefusal(error.args[-1])

    def _ask(self, statement: str, *values: Any) -> Any:
        with self._driver.cursor() as cursor:
            cursor.execute(statement, values or None)
            return cursor.fetchall()


def _value(value: Any) -> Any:
    return dump_json(value) if isinstance(value, dict | list) else value


def _loaded(value: Any, field: Any) -> Any:
    if field.type_code != _BIT or not isinstance(value, bytes):
        return value
    bits = int.from_bytes(value)
    # MariaDB sends some computed ones, such as a `max`, in digits, and others as bits.
    if not (field.flags & _BINARY_FLAG and value.isdigit()):
        return bits
    if len(value) == -(-field.length // 8) and bits < 2**field.length:
        raise ToolError(
            f"`{field.name}` may be {int(value)} or {bits}. Add `+ 0` to it in the SQL."
        )
    return int(value)
