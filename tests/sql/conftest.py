"""Every test that takes `db` runs on SQLite, PostgreSQL, MySQL and MariaDB."""

import os
import sqlite3
import ssl
import textwrap
import uuid
from contextlib import closing, suppress
from urllib.parse import urlsplit

import pytest

from stores import Relay, direct

SCHEMA = """
create table orders (
  id integer primary key, customer varchar(40) not null, status varchar(20) not null,
  total decimal(12, 2) not null check (total >= 0), note text
);
"""
ROWS = """insert into orders values (1, 'ada', 'open', 20.25, '50% off'), (2, 'ada', 'paid', 35.5, null),
    (3, 'bob', 'open', 9.75, null), (4, 'ada', 'lost', 1.25, 'a:b')"""
SERVERS = {
    "postgresql": "TOOLC_TEST_POSTGRES",
    "mysql": "TOOLC_TEST_MYSQL",
    "mariadb": "TOOLC_TEST_MARIADB",
    # Only for a test that asks for it.
    "pgvector": "TOOLC_TEST_PGVECTOR",
}

# The driver would load the system's certificates for each connection.
UNVERIFIED = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
UNVERIFIED.check_hostname, UNVERIFIED.verify_mode = False, ssl.CERT_NONE


class Database:
    def __init__(self, project, server, url):
        self.project, self.server, self.url, self.schema = project, server, url, ""
        self.dialect = {"mariadb": "mysql", "pgvector": "postgresql"}.get(server, server)

    def connect(self):
        if self.dialect == "sqlite":
            return closing(sqlite3.connect(self.url, isolation_level=None))
        if self.dialect == "postgresql":
            return closing(
                pytest.importorskip("psycopg").connect(direct(self.url), autocommit=True)
            )
        url, driver = urlsplit(self.url), pytest.importorskip("pymysql")
        place = {"host": url.hostname, "port": url.port, "database": url.path[1:]}
        tls = {"ssl": UNVERIFIED} if self.server == "mysql" else {"ssl_disabled": True}
        return closing(
            driver.connect(
                user=url.username, password=url.password, autocommit=True, **tls, **place
            )
        )

    def sql(self, statement):
        with self.connect() as connection:
            cursor = connection.cursor()
            cursor.execute(statement)
            return [tuple(row) for row in cursor.fetchall()] if cursor.description else None

    def define(self, statement):
        self.sql(statement)
        self.schema += f"{statement.strip().rstrip(';')};\n"

    def pick(self, **by_dialect):
        return by_dialect[self.server if self.server in by_dialect else self.dialect]

    def running(self, mark):
        """Return the ids of the server's connections that are running a statement with `mark`."""
        listing = {
            "postgresql": "select pid, query from pg_stat_activity where state = 'active'",
            "mysql": "select id, info from information_schema.processlist",
        }
        return [id for id, text in self.sql(listing[self.dialect]) if mark in (text or "")]

    def sessions(self):
        others = {
            "postgresql": "select pid from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid() and backend_type = 'client backend'",
            "mysql": "select id from information_schema.processlist where db = database() and id <> connection_id()",
        }
        return [id for (id,) in self.sql(others[self.dialect])]

    def end_sessions(self):
        for id in self.sessions():
            with suppress(Exception):
                self.sql(
                    self.pick(
                        postgresql=f"select pg_terminate_backend({id}, 5000)", mysql=f"kill {id}"
                    )
                )

    def build(self, tools, service="", has_schema=True):
        return self.project.build(self._spec(tools, service, has_schema))

    def errors(self, tools):
        return [found["message"] for found in self.project.findings(self._spec(tools, "", True))]

    def _spec(self, tools, service, has_schema):
        self.project.write("specs/schema.sql", self.schema)
        service = f"schema: schema.sql, {service}" if has_schema else service
        head = (
            "name: shop\ncontext: {user_id: {type: string}}\nservices:\n"
            f"  db: {{database: {{env: SHOP_DB}}, dialect: {self.dialect}, {service}}}\n"
        )
        return f"{head}tools:\n{textwrap.indent(textwrap.dedent(tools), '  ')}"


@pytest.fixture(params=["sqlite", "postgresql", "mysql", "mariadb"])
def db(request, project, monkeypatch):
    kind, name, url = request.param, f"test_{uuid.uuid4().hex}", str(project.folder / "shop.db")
    if kind in SERVERS:
        server = os.environ.get(SERVERS[kind]) or pytest.skip(f"{SERVERS[kind]} names no server")
        admin, url = Database(project, kind, server), f"{server.rpartition('/')[0]}/{name}"
        admin.sql(f"create database {name}")
    monkeypatch.setenv("SHOP_DB", url)
    monkeypatch.setenv("TOOLC_CONTEXT_USER_ID", "ada")
    database = Database(project, kind, url)
    database.define(SCHEMA)
    database.sql(ROWS)
    yield database
    if kind in SERVERS:
        database.end_sessions()
        admin.sql(f"drop database {name}{' with (force)' if admin.dialect == 'postgresql' else ''}")


@pytest.fixture
def relay(db, monkeypatch):
    with closing(Relay(db.url)) as running:
        # The relay reads what passes.
        monkeypatch.setenv("SHOP_DB", running.url + ("?ssl=false" if db.dialect == "mysql" else ""))
        yield running
