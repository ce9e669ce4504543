"""SQL with `each`, `freeze`, the pool and `breaking`, and values at the edges of their types."""

import asyncio
import shutil

import pytest

from support import call

postgres_only = pytest.mark.parametrize("db", ["postgresql"], indirect=True)
sqlite_only = pytest.mark.parametrize("db", ["sqlite"], indirect=True)


def reading(statement):
    return f'get: {{description: Read it., steps: [{{sql: "{statement}", service: db}}]}}'


def test_changes_are_counted_over_all_items(db):
    mark = """{sql: "update orders set note = 'x' where id = :item", service: db, each: ids"""
    head = "description: Change it., confirm: false, args: {ids: {type: array, items: {type: integer}}}"
    package = db.build(f"""
        bare: {{{head}, steps: [{mark}}}]}}
        named: {{{head}, steps: [{mark}, meta: m}}]}}
        worded: {{{head}, steps: [{mark}, meta: m}}], result: "Changed {{m.count}}."}}
    """)
    for ids, count in (([1, 2, 99], 2), ([], 0)):
        assert call(package, "bare", {"ids": ids}).text == f"Done. Rows changed: {count}."
        assert call(package, "named", {"ids": ids}).text == f"Done. Rows changed: {count}."
        assert call(package, "worded", {"ids": ids}).text == f"Changed {count}."


@sqlite_only
def test_frozen_rows_still_say_that_there_were_more(db):
    package = db.build("""
        mark:
          description: Change them.
          steps:
            - {sql: select id from orders, service: db, max_rows: 2, freeze: true, as: rows}
            - sql: update orders set note = 'x' where id in :ids
              service: db
              with: {ids: "{[row.id for row in rows[:2]]}"}
          result: "{len(rows)} seen."
    """)
    done = asyncio.run(package.drafts.approve(call(package, "mark").draft_id))
    more = "[Only the first 2 rows are included; there are more.]"
    assert done.text == f"2 seen.\n{more}"


@pytest.mark.parametrize("db", ["postgresql", "mysql", "mariadb"], indirect=True)
def test_writes_share_a_connection(db):
    own_id = db.pick(postgresql="pg_backend_pid()", mysql="connection_id()")
    step = f"{{sql: select {own_id} as id, service: db, effect: write}}"
    package = db.build(f"who: {{description: Change it., confirm: false, steps: [{step}]}}")
    first, second = call(package, "who"), call(package, "who")
    assert (first.is_error, first.text) == (False, second.text)


def test_a_temporary_table_does_not_outlive_its_step(db):
    package = db.build("""
        count:
          description: Count them.
          confirm: false
          steps:
            - sql: [create temporary table t (n integer), insert into t values (1), select n from t]
              service: db
    """)
    assert [call(package, "count").text for _ in range(2)] == ["- n: 1"] * 2


@sqlite_only
def test_bytes_in_a_text_column_are_not_garbled(db):
    db.define("create table tags (id uuid)")
    db.sql("insert into tags values (x'ff00fe80')")
    result = call(db.build(reading("select id from tags")), "get")
    assert result.is_error
    assert "`id` holds bytes that are not text" in result.text


@sqlite_only
def test_a_very_low_number_is_bound(db):
    package = db.build("""
        get:
          description: Read it.
          args: {least: {type: number}}
          steps: [{sql: "select count(*) as n from orders where total > :least", service: db}]
    """)
    assert call(package, "get", {"least": -1e30}).text == "- n: 4"


@postgres_only
def test_the_first_day_and_an_array_of_records_arrive(db):
    db.define("create type pair as (a int, b int)")
    db.define("create table odd (since timestamptz, pairs pair[])")
    db.sql("insert into odd values ('0001-01-01 00:00+01', array[row(1, 2)::pair])")
    db.sql(f"alter database {db.url.rpartition('/')[2]} set timezone = 'Etc/GMT-1'")
    text = call(db.build(reading("select since, pairs from odd")), "get").text
    assert "0001-01-01T00:00:00+01:00" in text
    assert "(1,2)" in text


@sqlite_only
@pytest.mark.parametrize(
    ("statement", "breaks"),
    [
        ("select id, total, note from orders where id > 1", False),
        ("select coalesce(note, 'a, b') as note, id, total from orders where id > 1", False),
        ("select id from orders where id > 1", True),
        ("select id, total, note from orders", True),
        ("select distinct id, total, note from orders where id > 1", True),
    ],
)
def test_selecting_another_column_breaks_nothing(db, statement, breaks):
    db.build(reading("select id, total from orders where id > 1"))
    shutil.copytree("specs", "before")
    db.build(reading(statement))
    done = db.project.toolc("breaking", "--against", "before")
    assert done.exit_code == breaks, done.output
