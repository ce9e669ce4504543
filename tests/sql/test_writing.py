"""Writes, timeouts and faulty connections, on each real database."""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from stores import eventually, hang_up, status
from support import call
from toolc.pipeline.importer import runtime_module

servers_only = pytest.mark.parametrize("db", ["postgresql", "mysql", "mariadb"], indirect=True)
TOOLS = """
read: {description: Read it., steps: [{sql: select count(*) as n from orders, service: db, as: rows}], result: "{rows[0].n}"}
set_total:
  description: Change it.
  args: {id: {type: integer}, total: {type: number}}
  steps:
    - {sql: "update orders set total = :total where id = :id", service: db, meta: change}
  result: Changed {change.count}.
move:
  description: Move it.
  args: {amount: {type: number}}
  steps:
    - sql:
        - update orders set total = total + :amount where id = 2
        - update orders set total = total - :amount where id = 1
      service: db
      meta: change
  result: Changed {change.count}.
"""


def approve(package, tool, args=None):
    draft = call(package, tool, args).draft_id
    return asyncio.run(package.drafts.approve(draft)).text, status(package, draft)


def totals(db):
    return [
        float(total) for (total,) in db.sql("select total from orders where id < 3 order by id")
    ]


def slow(db):
    return db.pick(
        sqlite="(with recursive s(n) as (select 1 union all select n + 1 from s) select max(n) from s)",
        postgresql="(select 1 from pg_sleep(6001))",
        mysql="(with recursive s(n) as (select 1 union all select n + 1 from s where n < 999) select count(*) from s, s a, s b, s c where s.n + a.n + b.n + c.n = 6001)",
        mariadb="(select count(*) from seq_1_to_6001000000000 where seq % 7 = 9)",
    )


def test_a_write_waits_for_approval_and_counts_its_rows(db):
    package = db.build(TOOLS)
    draft = call(package, "set_total", {"id": 1, "total": 7.5})
    assert totals(db) == [20.25, 35.5]
    assert asyncio.run(package.drafts.approve(draft.draft_id)).text == "Changed 1."
    assert totals(db) == [7.5, 35.5]
    assert approve(package, "set_total", {"id": 1, "total": 7.5}) == ("Changed 1.", "done")
    assert approve(package, "set_total", {"id": 99, "total": 1}) == ("Changed 0.", "done")


def test_a_list_is_one_transaction(db):
    package = db.build(TOOLS)
    text, outcome = approve(package, "move", {"amount": 100})
    assert (text.startswith("`db` refused: "), outcome) == (True, "failed")
    assert len(text) < 200
    assert "ada" not in text
    assert totals(db) == [20.25, 35.5]
    assert approve(package, "move", {"amount": 10}) == ("Changed 2.", "done")
    assert totals(db) == [10.25, 45.5]


@pytest.mark.parametrize("db", ["sqlite", "postgresql", "mariadb"], indirect=True)
def test_returning_is_capped_but_the_write_is_whole(db):
    package = db.build("""
        wipe:
          description: Delete them.
          steps: [{sql: delete from orders where id > 0 returning customer, service: db, max_rows: 1, as: gone, meta: m}]
          result: "{len(gone)} of {m.count}, {m.more}"
    """)
    text, _ = approve(package, "wipe")
    assert text == "1 of 4, true\n[Only the first row is included; there are more.]"
    assert db.sql("select count(*) from orders") == [(0,)]


def test_approval_covers_the_values_that_are_bound(db):
    package = db.build("""
        copy:
          description: Change it.
          steps:
            - {sql: select total from orders where id = 2, service: db, as: rows}
            - {sql: "update orders set total = :sum where id = 1", service: db, with: {sum: "{rows[0].total}"}}
    """)
    draft = call(package, "copy").draft_id
    db.sql("update orders set total = 999 where id = 2")
    result = asyncio.run(package.drafts.approve(draft))
    assert result.is_error
    assert "`sum`" in result.text
    assert totals(db) == [20.25, 999]


@pytest.mark.slow
def test_a_timeout_stops_the_statement_and_undoes_the_write(db):
    package = db.build(
        TOOLS
        + f"""
wait: {{description: Read it., steps: [{{sql: "select {slow(db)} as n", service: db, timeout: 0.5}}]}}
late:
  description: Change it.
  steps: [{{sql: ["update orders set total = 0 where id = 1", "select {slow(db)} as n"], service: db, timeout: 0.5}}]
"""
    )
    assert call(package, "wait").text == "`db` did not answer within 0.5 s."
    text, outcome = approve(package, "late")
    assert text.startswith("`db` did not answer within 0.5 s. Nothing was changed.")
    assert outcome == "pending"
    if db.dialect != "sqlite":
        eventually(lambda: not db.running("6001"))
    assert totals(db) == [20.25, 35.5]
    # It would wait for the row's lock if that transaction were still open.
    assert approve(package, "move", {"amount": 1}) == ("Changed 2.", "done")


@servers_only
def test_a_cancelled_call_stops_its_statement_and_others_go_on_meanwhile(db):
    waiting = f"""wait: {{description: Read it., steps: [{{sql: "select {slow(db)} as n", service: db}}]}}"""
    package = db.build(TOOLS + waiting, "timeout: 600")

    async def run():
        task = asyncio.create_task(package.TOOLS["wait"].call())
        await asyncio.to_thread(eventually, lambda: db.running("6001"))
        assert (await package.TOOLS["read"].call()).text == "4"
        task.cancel()

    asyncio.run(run())
    eventually(lambda: not db.running("6001"))


@servers_only
def test_callers_share_a_bounded_pool_across_event_loops(db, relay):
    package = db.build(TOOLS, "connections: 3")

    async def many():
        return await asyncio.gather(*(package.TOOLS["read"].call() for _ in range(50)))

    for _ in range(2):
        assert {result.text for result in asyncio.run(many())} == {"4"}
    with ThreadPoolExecutor(3) as threads:
        together = threads.map(lambda _: asyncio.run(many()), range(3))
        assert {result.text for results in together for result in results} == {"4"}
    assert len(relay.links) <= 3


@servers_only
def test_callers_that_give_up_take_no_turn_with_them(db):
    package = db.build(TOOLS, "connections: 1")

    async def run():
        for pause in range(12):
            tasks = [asyncio.create_task(package.TOOLS["read"].call()) for _ in range(4)]
            await asyncio.sleep(pause / 1000)
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
        return await package.TOOLS["read"].call()

    assert asyncio.run(run()).text == "4"


@servers_only
def test_a_connection_that_the_server_ended_is_replaced(db):
    package = db.build(TOOLS)
    assert call(package, "read").text == "4"
    db.end_sessions()
    assert call(package, "read").text == "4"
    db.end_sessions()
    assert approve(package, "move", {"amount": 1}) == ("Changed 2.", "done")


@servers_only
def test_a_connection_that_goes_silent_is_replaced(db, relay):
    package = db.build(TOOLS)
    assert call(package, "read").text == "4"
    runtime_module(package, "sql.execution")._PING_SECONDS = 0.3
    for attempt in (
        lambda: call(package, "read").text,
        lambda: approve(package, "move", {"amount": 1})[0],
    ):
        silent = list(relay.links)
        relay.meddle = lambda link, data, silent=silent: link in silent
        assert attempt() in ("4", "Changed 2.")


@servers_only
@pytest.mark.parametrize("cut_at", [b"commit", b"update"])
def test_only_a_commit_whose_answer_is_lost_has_an_unknown_outcome(db, relay, cut_at):
    package = db.build(TOOLS)

    def meddle(link, data):
        if cut_at in data.lower() and b"autocommit" not in data.lower():
            hang_up(link.client)

    relay.meddle = meddle
    text, outcome = approve(package, "move", {"amount": 1})
    if cut_at == b"commit":
        assert (text.startswith("Outcome unknown"), outcome) == (True, "outcome unknown")
        eventually(lambda: totals(db) == [19.25, 36.5])
    else:
        assert text.startswith("The connection to `db` failed: it was lost. Nothing was changed.")
        assert (outcome, totals(db)) == ("pending", [20.25, 35.5])


@pytest.mark.parametrize("db", ["mysql", "mariadb"], indirect=True)
def test_a_table_that_cannot_roll_back_makes_a_failure_unknown(db):
    db.sql("alter table orders engine = MyISAM")
    package = db.build(TOOLS)
    assert approve(package, "move", {"amount": 100})[1] == "outcome unknown"


@pytest.mark.parametrize("db", ["mysql", "mariadb"], indirect=True)
def test_such_a_table_counts_in_another_database_too(db):
    other = f"{urlsplit(db.url).path[1:]}_log"
    db.sql(f"create database {other}")
    db.sql(f"create table {other}.seen (id integer) engine = MyISAM")
    db.sql(
        f"create trigger noted before update on orders for each row insert into {other}.seen values (1)"
    )
    both = f'["insert into {other}.seen values (2)", "select {slow(db)}"]'
    late = f"late: {{description: Add it., steps: [{{sql: {both}, service: db, timeout: 1}}]}}"
    package = db.build(TOOLS + late)
    assert approve(package, "move", {"amount": 100})[1] == "outcome unknown"
    assert approve(package, "late")[1] == "outcome unknown"
    db.sql(f"drop database {other}")


def test_a_last_write_with_a_condition_says_what_it_did(db):
    package = db.build("""
        wipe:
          description: Delete them.
          confirm: false
          args: {really: {type: boolean}}
          steps: [{sql: delete from orders where id > 1, service: db, if: really}]
    """)
    assert "was not needed" in call(package, "wipe", {"really": False}).text
    assert call(package, "wipe", {"really": True}).text == "Done. Rows changed: 3."


@pytest.mark.parametrize("db", ["postgresql"], indirect=True)
def test_a_count_that_would_miss_rows_is_an_error(db):
    statement = "with gone as (delete from orders where id = 1 returning id) select id from gone"
    step = f"{{sql: {statement}, service: db, meta: m}}"
    said = db.errors(f"wipe: {{description: Delete it., steps: [{step}], result: '{{m.count}}'}}")
    assert "The database leaves the rows that a `with` changes out of `count`." in said


@pytest.mark.parametrize("db", ["sqlite", "postgresql"], indirect=True)
def test_a_refusal_at_commit_is_a_failure(db):
    db.define(
        "create table lines (order_id integer references orders deferrable initially deferred)"
    )
    package = db.build(
        TOOLS
        + "add: {description: Add it., steps: [{sql: insert into lines values (9), service: db}]}"
    )
    text, outcome = approve(package, "add")
    assert ("foreign key" in text.lower(), outcome) == (True, "failed")
    assert call(package, "read").text == "4"


@servers_only
def test_no_error_holds_the_address(db, monkeypatch, caplog):
    package, url = db.build(TOOLS), urlsplit(db.url)
    # MySQL refuses unknown users in several ways, and chooses one for each name.
    logins = [f"{url.scheme}://nobody{n}:hunter2@127.0.0.1:{url.port}{url.path}" for n in range(20)]
    for address, reason in [
        *((login, "the login was refused") for login in logins),
        (f"{db.url}x", "the server has no such database"),
        (f"{url.scheme}://nobody:hunter2@127.0.0.1:hunter2/%zz?x", "its address must be"),
        (f"{url.scheme}://127.0.0.1:hunter2/x@127.0.0.1/db", "its address must be"),
        ("hunter2", "its address must be"),
    ]:
        monkeypatch.setenv("SHOP_DB", address)
        text = call(package, "read").text
        assert text.startswith(f"The connection to `db` failed: {reason}")
        assert not [word for word in ("hunter2", "nobody", "127.0.0.1") if word in text]
    assert "hunter2" not in caplog.text
    monkeypatch.delenv("SHOP_DB")
    assert "set the environment variable SHOP_DB" in call(package, "read").text


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
def test_a_sqlite_file_is_never_made_and_may_be_replaced(db):
    package = db.build(TOOLS)
    assert call(package, "read").text == "4"
    os.remove(db.url)
    assert "its file does not exist" in call(package, "read").text
    assert not os.path.exists(db.url)
    db.sql(db.schema)
    assert call(package, "read").text == "0"


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
def test_a_path_in_the_spec_is_counted_from_it(db, monkeypatch):
    package = db.project.build("""
        services: {db: {database: ../shop.db}}
        tools: {read: {description: Read it., steps: [{sql: select id from orders limit 1, service: db}]}}
    """)
    monkeypatch.chdir("specs")
    assert "1" in call(package, "read").text
    monkeypatch.setenv("DB_DATABASE", "other.db")
    assert call(package, "read").is_error


def test_the_last_id_of_one_caller_does_not_reach_the_next(db):
    key = db.pick(sqlite="integer", postgresql="serial", mysql="integer auto_increment")
    last = db.pick(sqlite="last_insert_rowid()", postgresql="lastval()", mysql="last_insert_id()")
    db.define(f"create table notes (id {key} primary key, body text)")
    package = db.build(f"""
        add: {{description: Add it., steps: [{{sql: "insert into notes (body) values ('ada''s')", service: db}}]}}
        last: {{description: Read it., steps: [{{sql: "select body, 'é🙂' as sign from notes where id = {last} union select 'none', 'é🙂'", service: db}}]}}
    """)
    for _ in range(2):
        assert approve(package, "add") == ("Done. Rows changed: 1.", "done")
        text = call(package, "last").text
        assert "ada" not in text
        assert "é🙂" in text or "lastval is not yet defined" in text


@pytest.mark.parametrize("db", ["mysql", "mariadb"], indirect=True)
def test_a_last_id_that_a_read_sets_does_not_reach_the_next_caller(db, relay):
    package = db.build("""
        mark: {description: Read it., steps: [{sql: "select last_insert_id(77) as id", service: db}]}
        last: {description: Read it., steps: [{sql: "select last_insert_id( ) as id", service: db}]}
    """)
    assert "77" in call(package, "mark").text
    assert ["77" in call(package, "last").text for _ in range(2)] == [False, False]
    assert len(relay.links) == 1


@servers_only
def test_a_write_keeps_its_connection_and_leaves_nothing_on_it(db, relay):
    if db.dialect == "postgresql":
        db.sql("create function enter() returns text language sql as $$ select set_config('app.who', 'ada', false) $$")  # fmt: skip
    else:
        db.sql("create function enter() returns text deterministic return (@who := 'ada')")
    look = db.pick(postgresql="current_setting('app.who', true)", mysql="@who")
    package = db.build(f"""{TOOLS}
enter: {{description: Change it., steps: [{{sql: select enter() as who, service: db, effect: write}}]}}
look: {{description: Read it., steps: [{{sql: "select {look} as who", service: db}}]}}
""")
    assert "ada" in approve(package, "enter")[0]
    # A reset must not have brought back the server's own autocommit.
    assert (approve(package, "move", {"amount": 100})[1], totals(db)) == ("failed", [20.25, 35.5])
    assert ("ada" in call(package, "look").text, len(relay.links)) == (False, 1)


@pytest.mark.parametrize("db", ["mysql", "mariadb"], indirect=True)
@pytest.mark.parametrize("count", [1, 2])
def test_a_row_that_replaces_another_counts_once(db, count):
    values = ", ".join(f"({id}, 'a', 'b', 1, null)" for id in range(1, count + 1))
    package = db.build(f"""
        put: {{description: Add it., steps: [{{sql: "replace into orders values {values}", service: db}}]}}
        set: {{description: Add it., steps: [{{sql: "insert into orders values {values} on duplicate key update total = 2", service: db}}]}}
    """)
    assert {approve(package, name)[0] for name in ("put", "set")} == {
        f"Done. Rows changed: {count}."
    }


def test_a_write_that_changed_no_row_is_not_said_to_be_done(db):
    package = db.build("""
        drop:
          description: Delete it.
          args: {id: {type: integer}}
          steps:
            - {sql: "delete from orders where id = :id", service: db, meta: change}
            - {require: change.count == 2, else: Not two.}
          result: Gone.
        crash:
          description: Delete it.
          steps: [{sql: delete from orders where id = 9, service: db, meta: change}]
          result: "{1 / change.count}"
    """)
    # A trigger may have acted, so only the author's own rule can say that nothing happened.
    assert approve(package, "crash")[0].startswith("The write was done")
    assert approve(package, "drop", {"id": 9})[0] == "Not two."
    assert approve(package, "drop", {"id": 1})[0].startswith("The write was done")
