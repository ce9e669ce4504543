"""Scratch databases on a PostgreSQL or MySQL server, which an environment variable names."""

import datetime
import importlib.util
import os
import re
import secrets
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from decimal import Decimal
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import urlsplit

from toolc.loader import Node
from toolc.runtime.context import context_variable
from toolc.runtime.scalars import dump_json, is_number, load_json, read_number, scalar_text
from toolc.runtime.sql.coercion import parsed_time, utc_text
from toolc.runtime.sql.databases import SqlDatabase
from toolc.runtime.sql.mysql import MysqlDatabase
from toolc.runtime.sql.mysql_address import MysqlAddress
from toolc.runtime.sql.pool import SqlRefusal
from toolc.runtime.sql.postgres import PostgresDatabase
from toolc.runtime.sql.postgres_address import PostgresAddress
from toolc.runtime.sql.postgres_values import ParameterType, postgres_text
from toolc.runtime.sql.statements import sql_text
from toolc.runtime.validation.constraints import comparable
from toolc.sql.migrations import PLACEHOLDER, split_statements, without_versions
from toolc.sql.tokens import Dialect, Token, tokenize
from toolc.testing.scratch import (
    SCHEMA_HELP,
    Row,
    Scratch,
    ScratchFault,
    files_of,
    quoted,
    reason,
    records,
)

VARIABLES = {"postgresql": "TOOLC_SCRATCH_POSTGRESQL", "mysql": "TOOLC_SCRATCH_MYSQL"}

_CONNECTING_SECONDS = 10
_THIS_MACHINE = re.compile(r"|localhost|127(\.\d+){3}|::1|0\.0\.0\.0|/.*")
# Statements about the server or its logins, which would outlast the test, and a dump's data.
_SKIPPED = re.compile(
    r"(use|grant|revoke|flush|comment|security label|alter (system|default)|reassign|drop owned)\b"
    r"|(create|alter|drop)( or replace)? (database|role|user|group|tablespace|subscription)\b"
    r"|alter .* owner to( \w*)?$|copy .* stdin\b"
    r"|set (@ @ )?(session (\. )?)?(global|persist\w*|sql_log_bin|password|role|authorization)\b"
)


def server_scratch(dialect: str, services: Mapping[str, Node], place: Node) -> Scratch:
    variable = VARIABLES[dialect]
    kind = _Postgres if dialect == "postgresql" else _Mysql
    if not (address := os.environ.get(variable, "").strip()):
        help = "The test makes a database there, and drops it. Or script rows under `replies`."
        raise ScratchFault(place, f"{variable} must hold the address of a scratch server.", help)
    module, requirement = kind.database.driver
    if importlib.util.find_spec(module) is None:
        raise ScratchFault(place, "a driver is missing.", f"Run: pip install '{requirement}'")
    try:
        target = kind.target(address)
    except ConnectionError as error:
        raise ScratchFault(place, f"{variable} is refused: {error}.", "") from None
    for name, service in services.items():
        if service.get("dialect") == dialect and (own := _own_address(service["database"])):
            with suppress(ConnectionError):
                if kind.target(own) == target:
                    message = f"{variable} names the database of the service `{name}`."
                    raise ScratchFault(place, message, "Name a server that is only for tests.")
    return kind(address)


def _own_address(secret: Node) -> str:
    if "file" in secret:
        with suppress(OSError, ValueError):
            path = Path(secret.text("file")).expanduser()
            return secret.beside(str(path)).read_text("utf-8-sig").strip()
    variable = secret.text("env") or context_variable(secret.text("context"))
    return os.environ.get(variable, "").strip()


def _host(name: str) -> str:
    return "localhost" if _THIS_MACHINE.fullmatch(name) else name.lower()


class _Server(Scratch):
    dialect: ClassVar[Dialect]
    database: ClassVar[type[SqlDatabase]]

    def __init__(self, address: str) -> None:
        self._server, self._name = address, f"test_toolc_{secrets.token_hex(8)}"
        self._address = self._moved(address)
        self._is_made = False
        self._session: Any = None

    @staticmethod
    @abstractmethod
    def target(address: str) -> tuple[object, ...]:
        """Return what is equal for two addresses of one database. Raises `ConnectionError`."""

    @abstractmethod
    def _moved(self, address: str) -> str:
        """Return the same address with the test's own database in it."""

    @abstractmethod
    def _open(self, address: str) -> Any: ...

    @abstractmethod
    def _runnable(self, text: str, tokens: Sequence[Token]) -> str:
        """Return a statement of the schema as it is run. Raises `SqlRefusal`."""

    def _ask(self, statement: str, values: Sequence[Any] | None = None) -> Any:
        cursor = self._session.cursor()
        cursor.execute(statement, values)
        return cursor

    def _reopen(self) -> None:
        """Leave behind all that a file has set, such as a dump's empty search path."""
        if self._session:
            if self.dialect == "postgresql":
                # Behind a pooler, the server's session outlives this connection.
                self._ask("reset all")
            self._session.close()
        self._session = None
        self._session = self._open(self._address)

    def create(self, schema: Node) -> None:
        try:
            with closing(self._open(self._server)) as server:
                server.cursor().execute(f"create database {self._name}")
                self._is_made = True
            self._reopen()
        except self.refusals as error:
            message = f"no database can be made at {VARIABLES[self.dialect]}: {reason(error)}."
            help = "Its login must be allowed to create databases whose names begin with `test_`."
            raise ScratchFault(schema, message, help) from None
        for file in files_of(schema):
            text = without_versions(file.text) if self.dialect == "mysql" else file.text
            for tokens in split_statements(text, self.dialect):
                try:
                    if not _is_skipped(text, tokens, self.dialect):
                        self._ask(self._runnable(text, tokens))
                except self.refusals as error:
                    line = file.within(tokens[0].start, tokens[0].end).line
                    message = f"the scratch server refuses {file.file}:{line}: {reason(error)}."
                    raise ScratchFault(schema, message, SCHEMA_HELP) from None
            self._ask("commit")
        self._reopen()

    def connect(self, runtime: Callable[[str], Any], query: Any) -> Any:
        # The package has its own copy of the class, whose errors it knows.
        module = runtime(self.database.__module__.rpartition(".")[2])
        database = getattr(module, self.database.__name__)(query.service, "", Path())
        return database.connect(self._address, _CONNECTING_SECONDS)

    def is_same(self, found: Any, wanted: Any) -> bool:
        if found is None or wanted is None:
            return found is wanted
        if isinstance(found, datetime.datetime) and isinstance(wanted, str):
            moment = parsed_time(wanted if len(wanted) > 10 else f"{wanted}T00:00")
            return moment is not None and _in_utc(moment) == _in_utc(found)
        if isinstance(found, bytes):
            return found == (wanted.encode() if isinstance(wanted, str) else wanted)
        if isinstance(found, bool) or is_number(found):
            return bool(found == (read_number(wanted) if isinstance(wanted, str) else wanted))
        if isinstance(wanted, dict | list):
            # A vector, or JSON in MySQL, is read as a string.
            with suppress(ValueError):
                found = load_json(found) if isinstance(found, str) else found
            return bool(comparable(found) == comparable(wanted))
        return not isinstance(wanted, bytes) and str(found) == scalar_text(wanted)

    def drop(self) -> None:
        if self._session:
            self._session.close()
        if self._is_made:
            force = " with (force)" if self.dialect == "postgresql" else ""
            with closing(self._open(self._server)) as server:
                server.cursor().execute(f"drop database {self._name}{force}")


def _is_skipped(text: str, tokens: Sequence[Token], dialect: Dialect) -> bool:
    words = " ".join(token.key for token in tokens)
    if dialect == "mysql" and _is_about_database(tokens):
        return True
    # Its tables go to the default schema, as they do in the build.
    is_about_schema = re.match(r"create schema|set (local )?search_path", words)
    has_placeholder = re.search(PLACEHOLDER, text[tokens[0].start : tokens[-1].end])
    return bool(_SKIPPED.match(words) or (is_about_schema and has_placeholder))


def _is_about_database(tokens: Sequence[Token]) -> bool:
    # To MySQL a schema is a database.
    words = " ".join(token.key for token in tokens[:4])
    return bool(re.match(r"(create|alter|drop)( or replace)? (schema|database)\b", words))


def _in_utc(moment: datetime.datetime) -> datetime.datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=datetime.UTC)


_POSTGRES_COLUMNS = """select attname, coalesce(item.typname, own.typname), item.oid is not null,
    pg_get_serial_sequence(attrelid::regclass::text, attname)
    from pg_attribute join pg_type own on own.oid = atttypid
    left join pg_type item on item.oid = own.typelem and own.typcategory = 'A'
    where attrelid = %s::regclass and attnum > 0"""
_POSTGRES_FOREIGN_KEYS = """select conname, pg_get_constraintdef(oid) from pg_constraint
    where conrelid = %s::regclass and contype = 'f' and conparentid = 0"""
_POSTGRES_TABLE = """select oid::regclass::text from pg_class
    where %s::text in (relname::text, relnamespace::regnamespace::text || '.' || relname)
    order by pg_table_is_visible(oid) desc"""


class _Postgres(_Server):
    dialect, database = "postgresql", PostgresDatabase

    def __init__(self, address: str) -> None:
        import psycopg

        super().__init__(address)
        self.refusals = (psycopg.Error, SqlRefusal, UnicodeError)

    @staticmethod
    def target(address: str) -> tuple[object, ...]:
        target = PostgresAddress.read(address).target().removeprefix("postgresql://")
        place, _, facts = target.rpartition("?")
        server, _, name = place.rpartition("/")
        host, _, port = server.rpartition(":")
        # Another schema of the service's database is still the service's database.
        return _host(host), port, name, [f for f in facts.split("&") if "schema=" not in f]

    def _moved(self, address: str) -> str:
        # In both forms the last `dbname` counts.
        if "://" not in address:
            return f"{address} dbname={self._name}"
        return f"{address}{'&' if '?' in address else '?'}dbname={self._name}"

    def _open(self, address: str) -> Any:
        import psycopg
        from psycopg.types.json import set_json_loads

        place = PostgresAddress.read(address)
        own: dict[str, Any] = {"connect_timeout": _CONNECTING_SECONDS, "client_encoding": "utf8"}
        session = psycopg.connect(**place.settings | own, autocommit=True, prepare_threshold=None)
        set_json_loads(_json, session)
        if place.search_path and address == self._address:
            for schema in tokenize(place.search_path, "postgresql"):
                if schema.kind != "mark" and schema.name != "$user":
                    session.execute(f"create schema if not exists {schema.text}")
            session.execute("select set_config('search_path', %s, false)", [place.search_path])
        return session

    def _runnable(self, text: str, tokens: Sequence[Token]) -> str:
        return text[tokens[0].start : tokens[-1].end]

    def _table(self, table: str) -> str:
        found = self._ask(_POSTGRES_TABLE, [table]).fetchone()
        return str(found[0]) if found else quoted(table)

    def fill(self, tables: Mapping[str, Node]) -> None:
        # Only an administrator may turn foreign keys off, but their owner may drop and add them.
        for table, rows in tables.items():
            name = self._table(table)
            try:
                keys = self._ask(_POSTGRES_FOREIGN_KEYS, [name]).fetchall()
                for key, _ in keys:
                    self._ask(f"alter table {name} drop constraint {quoted(key)}")
                super().fill({table: rows})
                self._add_keys(name, keys)
                self._advance_sequences(name)
            except self.refusals as error:
                raise ScratchFault(rows, f"these rows are refused: {reason(error)}.", "") from None

    def _add_keys(self, table: str, keys: Sequence[tuple[str, str]]) -> None:
        import psycopg

        for key, definition in keys:
            addition = f"alter table {table} add constraint {quoted(key)} {definition}"
            try:
                self._ask(f"{addition.removesuffix(' NOT VALID')} not valid")
            except psycopg.errors.WrongObjectType:
                # Before version 18, the rows of a partitioned table are always checked.
                self._ask(addition)

    def _advance_sequences(self, table: str) -> None:
        """A row that the tool inserts must not get the id of one that the test gave."""
        for column, _, _, sequence in self._ask(_POSTGRES_COLUMNS, [table]).fetchall():
            if sequence:
                [highest] = self._ask(f"select max({quoted(column)}) from {table}").fetchone()
                if highest and highest > 0:
                    self._ask("select setval(%s, %s)", [sequence, highest])

    def insert(self, table: str, row: Row) -> None:
        import psycopg

        name = self._table(table)
        types = {c[0]: ParameterType(c[1], c[2]) for c in self._ask(_POSTGRES_COLUMNS, [name])}
        values = []
        for column, value in row.items():
            text = postgres_text(value, types.get(column, ParameterType("")))
            values.append(psycopg.sql.quote(None if text is None else text.decode(), self._session))
        names = ", ".join(map(quoted, row))
        given = f"({names}) overriding system value values ({', '.join(values)})"
        self._ask(f"insert into {name} {given if row else 'default values'}")

    def rows(self, table: str) -> list[Row]:
        found = records(self._ask(f"select * from {self._table(table)}"))
        return [{name: _plain(value) for name, value in row.items()} for row in found]


def _json(data: str | bytes) -> Any:
    return load_json(data if isinstance(data, str) else data.decode())


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return Decimal(repr(value))
    is_kept = isinstance(value, int | Decimal | bytes | dict | datetime.datetime | None)
    return value if is_kept else str(value)


_MYSQL_OTHER_DATABASES = """select schema_name from information_schema.schemata where schema_name
    not in (database(), 'information_schema', 'mysql', 'performance_schema', 'sys')"""
_MYSQL_OBJECTS = """select table_name from information_schema.tables where table_schema = %s
    union select routine_name from information_schema.routines where routine_schema = %s"""
_BEFORE_NEW_NAME = "table view exists procedure function trigger event sequence to rename".split()
_DEFINER = re.compile(r"(?i)\bdefiner\s*=\s*\S+")


class _Mysql(_Server):
    dialect, database = "mysql", MysqlDatabase

    def __init__(self, address: str) -> None:
        import pymysql  # type: ignore[import-untyped, unused-ignore]

        super().__init__(address)
        self.refusals = (pymysql.Error, SqlRefusal, ConnectionError, RuntimeError, UnicodeError)

    @staticmethod
    def target(address: str) -> tuple[object, ...]:
        place = MysqlAddress.read(address)
        return _host(place.options.get("socket") or place.host), place.port, place.database

    def _moved(self, address: str) -> str:
        return urlsplit(address.removeprefix("jdbc:"))._replace(path=f"/{self._name}").geturl()

    def _open(self, address: str) -> Any:
        import pymysql  # type: ignore[import-untyped, unused-ignore]

        return pymysql.connect(
            **MysqlAddress.read(address).settings(),
            connect_timeout=_CONNECTING_SECONDS,
            charset="utf8mb4",
            autocommit=True,
            init_command="set foreign_key_checks = 0, time_zone = '+00:00'",
        )

    def _runnable(self, text: str, tokens: Sequence[Token]) -> str:
        self._check_reach(tokens)
        statement = text[tokens[0].start : tokens[-1].end]
        # Only an administrator may name another login as the definer.
        return _DEFINER.sub("", statement, 1) if tokens[0].key == "create" else statement

    def _check_reach(self, tokens: Sequence[Token]) -> None:
        """Unlike PostgreSQL, MySQL lets a statement name another database of the server."""
        if _is_about_database(tokens):
            raise SqlRefusal("a test does not make or change another database")
        dots = [at for at, token in enumerate(tokens[:-1]) if token.key == "." and at > 1]
        others = (
            {name.lower(): name for (name,) in self._ask(_MYSQL_OTHER_DATABASES)} if dots else {}
        )
        for at in dots:
            if other := others.get(tokens[at - 1].name.lower()):
                # A table or an alias may have the name of a database.
                objects = {name.lower() for (name,) in self._ask(_MYSQL_OBJECTS, [other, other])}
                if tokens[at + 1].name.lower() in objects or tokens[at - 2].key in _BEFORE_NEW_NAME:
                    raise SqlRefusal(f"a test does not reach `{other}`, which is another database")

    def connect(self, runtime: Callable[[str], Any], query: Any) -> Any:
        for parts in query.statements:
            try:
                self._check_reach(list(tokenize(sql_text(parts, lambda _: "0"), "mysql")))
            except SqlRefusal as refusal:
                raise ConnectionError(*refusal.args) from None
        return super().connect(runtime, query)

    def _types(self, table: str) -> dict[str, str]:
        columns = self._ask(f"show columns from {quoted(table, '`')}")
        return {column[0]: re.split(r"\W", column[1])[0] for column in columns}

    def insert(self, table: str, row: Row) -> None:
        types, values = self._types(table), []
        for column, value in row.items():
            if isinstance(value, dict | list):
                value = dump_json(value)
            elif isinstance(value, str) and types.get(column) in ("datetime", "timestamp"):
                value = utc_text(value, "datetime")
            values.append(self._session.escape(value))
        names = ", ".join(quoted(name, "`") for name in row)
        self._ask(f"insert into {quoted(table, '`')} ({names}) values ({', '.join(values)})")

    def rows(self, table: str) -> list[Row]:
        # The driver would read a time of day as a duration, and bits as bytes.
        forms = {"time": "cast({0} as char)", "bit": "{0} + 0"}
        columns = [
            f"{forms.get(type, '{0}')} as {{0}}".format(quoted(name, "`"))
            for name, type in self._types(table).items()
        ]
        found = records(self._ask(f"select {', '.join(columns)} from {quoted(table, '`')}"))
        return [{name: _plain(value) for name, value in row.items()} for row in found]
