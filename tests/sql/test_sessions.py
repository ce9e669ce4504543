"""What a call leaves on its connection, and what a read can do to leave its transaction."""

import os
import subprocess
import sys

import pytest

from support import call

servers_only = pytest.mark.parametrize("db", ["postgresql", "mysql", "mariadb"], indirect=True)
mysql_only = pytest.mark.parametrize("db", ["mysql", "mariadb"], indirect=True)
postgres_only = pytest.mark.parametrize("db", ["postgresql"], indirect=True)


def tool(name, statement, step=""):
    return f"{name}: {{description: Do it., confirm: false, steps: [{{sql: {statement}, service: db, {step}}}]}}\n"


@servers_only
def test_the_tests_login_is_an_ordinary_one(db):
    rights = db.pick(
        postgresql="select 1 from pg_roles where rolname = current_user and rolsuper",
        mysql="select 1 from information_schema.user_privileges where privilege_type <> 'USAGE'",
    )
    assert db.sql(rights) == []


@servers_only
def test_a_functions_lock_and_variable_end_with_the_call(db):
    name = db.url.rpartition("/")[2]
    if db.dialect == "postgresql":
        db.sql(
            """create function take() returns int language plpgsql as $$ begin perform pg_advisory_lock(1);
            perform set_config('app.who', 'ada', false); execute 'prepare mine as select 1'; return 1; end $$"""
        )
        db.sql("create function noted() returns trigger language plpgsql as 'begin perform take(); return null; end'")  # fmt: skip
        db.sql("create constraint trigger noted after update on orders initially deferred for each row execute function noted()")  # fmt: skip
        is_free, look = "select pg_try_advisory_xact_lock(1)", "current_setting('app.who', true)"
        endless = "select generate_series(take(), 10000000000) as n"
    else:
        db.sql(f"create function take() returns int begin set @who = 'ada'; return get_lock('{name}', 0); end")  # fmt: skip
        db.sql("create trigger noted before update on orders for each row set @n = take()")
        is_free, look = f"select is_free_lock('{name}')", "@who"
        endless = "with recursive s(n) as (select take() union all select n + 1 from s where n < 999) select s.n from s, s a, s b, s c limit 999999999"
    steps = {
        "read": ["select take() as n"],
        "capped": [endless],
        "refused": ["select take() as n", "select nothing()"],
        "write": ["update orders set note = 'x' where id = 1"],
        "undone": ["select take() as n", "update orders set total = -1 where id = 1"],
    }
    tools = "".join(tool(name, repr(statements)) for name, statements in steps.items())
    package = db.build(tools + tool("look", f'"select {look} as who"'), "connections: 1")
    for name in steps:
        result = call(package, name)
        assert result.is_error == (name in ("refused", "undone")), result.text
        assert db.sql(is_free) == [(True,)], name
        assert "ada" not in call(package, "look").text


@postgres_only
def test_a_poolers_other_clients_get_none_of_our_settings(db, monkeypatch):
    db.sql("create schema other")
    db.sql("create table other.orders as select 9 as id")
    monkeypatch.setenv("SHOP_DB", f"{db.url}?schema=other")
    statement = "select id, interval '1 day' as span from orders"
    package = db.build(
        tool("read", f'"{statement}"') + tool("write", f'"{statement}"', "effect: write")
    )
    settings = "select current_setting(name) from unnest(array['intervalstyle', 'search_path', 'statement_timeout']) name"
    for name in ("read", "write"):
        assert call(package, name).text.startswith("- id: 9")
        with pytest.importorskip("psycopg").connect(db.url) as other:
            assert other.execute(settings).fetchall() == [
                ("postgres",),
                ('"$user", public',),
                ("0",),
            ]


@postgres_only
def test_a_write_resets_only_the_settings_that_it_made(db):
    statement = (
        "\"select set_config('work_mem', '9MB', false), set_config('lock_timeout', '9s', false)\""
    )
    package = db.build(tool("write", statement, "effect: write"))
    with pytest.importorskip("psycopg").connect(db.url, autocommit=True) as other:
        # A pooler gives its one server connection to both clients, as if its owner had set this.
        other.execute("set work_mem = '7MB'")
        assert not call(package, "write").is_error
        looks = "select current_setting('work_mem'), current_setting('lock_timeout')"
        assert other.execute(looks).fetchone() == ("7MB", "0")


@mysql_only
def test_a_read_cannot_leave_its_transaction_to_write(db):
    db.sql("create table kept (id integer) engine = MyISAM")
    write = "insert into kept values (1); delete from orders; commit"
    bodies = [
        f"start transaction read write; {write}",
        f"commit; set session transaction read write; {write}",
        f"set session transaction read write; rollback; {write}",
        f"set session transaction read write; set autocommit = 1; {write}",
        "set session transaction read write; drop table orders",
        "set session transaction read write; prepare s from 'truncate orders'; execute s",
    ]
    for at, body in enumerate(bodies):
        db.sql(f"create procedure p{at}() begin {body}; select 1 as n; end")
    flag = db.pick(mysql="transaction_read_only", mariadb="tx_read_only")
    steps = [f'"call p{at}()"' for at in range(len(bodies))]
    steps.append(f'["set @@session.{flag} = 0", "insert into kept values (1)"]')
    steps.append(f'["set @@session.{flag} = 0", "drop table orders"]')
    if db.server == "mariadb":
        steps.append(f'"begin not atomic start transaction read write; {write}; end"')
        steps.append('"set statement tx_read_only = 0 for insert into kept values (1)"')
    package = db.build("".join(tool(f"t{at}", s, "effect: read") for at, s in enumerate(steps)), has_schema=False)  # fmt: skip
    for at, step in enumerate(steps):
        assert call(package, f"t{at}").is_error, step
        assert db.sql("select count(*), (select count(*) from kept) from orders") == [(4, 0)], step


@postgres_only
def test_a_read_cannot_make_its_transaction_write(db):
    db.sql("create sequence tickets")
    statements = """["set local transaction_read_only = off", "select nextval('tickets')"]"""
    assert call(db.build(tool("take", statements, "effect: read")), "take").is_error
    assert db.sql("select is_called from tickets") == [(False,)]


@postgres_only
def test_only_a_write_counts_the_rows_that_it_returns(db):
    gone = "with old as (select 2 as id) delete from orders where id > (select id from old) returning id"
    statements = f'["select id from orders for update", "{gone}", "select 1 as n"]'
    package = db.build(
        tool("drop", statements, "meta: m").replace("]}\n", "], result: '{m.count}'}\n")
    )
    assert call(package, "drop").text == "2"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="It needs fork.")
@servers_only
def test_a_forked_process_leaves_its_parents_connection_alone(db, relay):
    db.build(tool("read", "select id from orders where id = 3"))
    code = """import os
from generated import TOOLS
read = lambda: print(TOOLS["read"].call_sync().text, flush=True)
read()
if not os.fork():
    read()
    raise SystemExit
os.wait()
read()"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert (done.stdout, len(relay.links)) == ("- id: 3\n" * 3, 2)
