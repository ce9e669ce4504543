"""A spec's `database` and `database_after` on PostgreSQL and MySQL."""

import os
import secrets
import socket
import subprocess

import pytest

from stores import direct

SPEC = """
services:
  db: {database: {env: LIVE_DB}, dialect: %s, schema: schema.sql}
tools:
  change:
    description: Change it.
    steps: [{sql: "%s", service: db}]
    tests:
      - {approve: true, %s}
"""
CANCEL = "update orders set status = 'gone' where id = 1 and customer = 'ada'"
ROWS = """database: {orders: [{id: 1, customer: ada, status: open, total: 0.1},
          {id: 2, customer: ada, status: open, total: 2}]},
        database_after: {orders: [{id: 1, status: gone, total: 0.1}, {id: 2, status: open}]}"""

pytestmark = pytest.mark.parametrize("db", ["postgresql", "mysql", "mariadb"], indirect=True)


@pytest.fixture
def run(db, monkeypatch):
    """Run one test with `db` for the scratch address, and see that nothing is left or changed."""
    monkeypatch.setenv(f"TOOLC_SCRATCH_{db.dialect.upper()}", db.url)
    mark = os.urandom(8).hex()
    monkeypatch.setattr(secrets, "token_hex", lambda size: mark)

    def run(statement, test):
        db.project.write("specs/schema.sql", db.schema)
        db.project.write("specs/spec.yaml", SPEC % (db.dialect, statement, test))
        return db.project.toolc("test").output

    before = db.sql("select * from orders order by id")
    yield run
    listing = db.pick(postgresql="select datname from pg_database", mysql="show databases")
    assert (f"test_toolc_{mark}",) not in db.sql(listing)
    assert db.sql("select * from orders order by id") == before


def test_a_wrong_statement_fails_its_test(db, run):
    assert "1 passed" in run(CANCEL, ROWS)
    assert "holds other rows" in run(CANCEL.replace(" and ", " or "), ROWS)


def test_rows_are_given_and_compared_by_their_columns(db, run):
    db.schema += db.pick(
        postgresql="""create table visits (id int generated always as identity primary key,
            order_id int references orders, seen timestamptz, day date, hour time, paid boolean,
            doc jsonb, tags text[], scan bytea, share float8);""",
        mysql="""create table visits (id int auto_increment primary key,
            order_id int, seen timestamp null, day date, hour time, paid boolean,
            doc json, tags json, scan blob, share double, foreign key (order_id) references orders (id));""",
    )
    row = """{id: 1, order_id: 9, seen: "2031-03-04T09:30:00%s", day: "2031-03-04", hour: "09:30:00",
          paid: true, doc: {a: 0.1}, tags: ["50%%", "it's"], scan: {base64: /w==}, share: 0.1}"""
    test = "database: {visits: [%s]},\n        database_after: {visits: [%s, {id: 2, paid: null}]}"
    same = test % (row % "+01:00", (row % "Z").replace("T09", "T08"))
    assert "1 passed" in run("insert into visits (day) values (null)", same)
    other = test % (row % "+01:00", row % "Z")
    assert "holds other rows" in run("insert into visits (day) values (null)", other)
    # Foreign keys still hold for the tool.
    refused = f"database: {{visits: [{row % 'Z'}]}}, error: foreign key"
    assert "1 passed" in run("insert into visits (order_id) values (9)", refused)


def test_a_refused_row_or_schema_is_named(db, run):
    assert "this row is refused" in run(CANCEL, "database: {orders: [{id: 1}]}")
    db.schema += "create table broken (a nonsense);"
    assert "refuses specs/schema.sql:5" in run(CANCEL, ROWS)


def test_the_services_own_database_is_refused(db, run, monkeypatch):
    own = db.url.replace("127.0.0.1", "localhost").replace("tester:", "other:")
    monkeypatch.setenv("LIVE_DB", own + db.pick(postgresql="?schema=app", mysql=""))
    assert "names the database of the service `db`" in run(CANCEL, ROWS)


def test_the_services_own_address_is_never_used(db, run, monkeypatch):
    variable = f"TOOLC_SCRATCH_{db.dialect.upper()}"
    monkeypatch.setenv("LIVE_DB", db.url)
    monkeypatch.delenv(variable)
    assert f"{variable} must hold" in run(CANCEL, ROWS)
    with socket.create_server(("127.0.0.1", 0)) as closed:
        port = closed.getsockname()[1]
    monkeypatch.setenv(variable, f"{db.dialect}://a:hunter2@127.0.0.1:{port}/b")
    output = run(CANCEL, ROWS)
    assert ("no database can be made" in output, "hunter2" in output) == (True, False)


def test_a_dump_does_not_reach_the_database_that_it_came_from(db, run):
    name = db.url.rpartition("/")[2]
    if db.dialect == "postgresql":
        command = ["pg_dump", "--create", "--clean", direct(db.url)]
        db.schema = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        assert "1 passed" in run(CANCEL, ROWS)
        return
    db.schema = f"""drop schema {name}; create database {name}; use {name}; drop table if exists orders; {db.schema}
        delimiter ;;
        /*!50003 create*/ /*!50017 definer=`root`@`%`*/ /*!50003 trigger t before update on orders
          for each row begin set new.note = 'a'; end */;;
        delimiter ;
    """
    assert "1 passed" in run(CANCEL, ROWS)
    assert "another database" in run(f"delete from {name}.orders", ROWS)
    db.schema += f"truncate {name}.orders;"
    assert "another database" in run(CANCEL, ROWS)
