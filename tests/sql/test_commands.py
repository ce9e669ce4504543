"""SQL in `toolc test`, `toolc call --record` and `toolc import`."""

import pytest
import yaml

from support import call

SPEC = """
name: shop
services:
  db: {database: {env: NOWHERE}, dialect: %s, schema: schema.sql}
tools:
  pay:
    description: Pay them.
    args: {ids: {type: array, items: {type: integer}}}
    steps:
      - {sql: "update orders set paid = true where id in :ids returning total", service: db, as: rows, meta: m}
    result: "{m.count} for {sum(row.total for row in rows)}"
    tests:
      - {args: {ids: [1, 2]}, approve: true, %s}
"""
ROWS = "database: {orders: [{id: 1, total: 0.1}, {id: 2, total: 0.2}, {id: 3, total: 9}]}"


@pytest.mark.parametrize(
    ("dialect", "test", "failure"),
    [
        ("sqlite", f"{ROWS}, result: 2 for 0.3", None),
        ("sqlite", "result: 0 for 0", None),
        (
            "sqlite",
            ROWS + ", database_after: {orders: [{id: 3, paid: null}, {paid: true}, {paid: true}]}",
            None,
        ),
        (
            "sqlite",
            ROWS + ", database_after: {orders: [{paid: true}, {paid: true}, {paid: true}]}",
            "holds other rows",
        ),
        ("sqlite", "database: {orders: [{id: 1}]}", "NOT NULL constraint failed"),
        ("sqlite", "database: {ordrs: []}", "has `ordrs`"),
        ("sqlite", "replies: [{rows: [{total: 5}]}], result: 1 for 5", None),
        (
            "postgresql",
            "replies: [{rows: [{total: 5}], count: 7, bound: {ids: [1, 2]}}], result: 7 for 5",
            None,
        ),
        ("postgresql", "replies: [{rows: [], bound: {ids: [1]}}]", "`:ids` differs"),
        (
            "postgresql",
            "replies: [{rows: [{totl: 5}]}]",
            "selects no `totl`. Did you mean `total`?",
        ),
        ("postgresql", "replies: [{count: 0}, {count: 0}]", "never asked for"),
        ("mysql", "replies: [{refused: it is locked}], error: '`db` refused: it is locked'", None),
        ("mysql", "error: true", "no rows are scripted for `db`"),
    ],
)
def test_a_specs_test_has_its_own_rows(project, dialect, test, failure):
    project.write(
        "specs/schema.sql",
        "create table orders (id integer primary key, total numeric not null, paid boolean);",
    )
    project.write("specs/spec.yaml", SPEC % (dialect, test))
    done = project.toolc("test")
    assert done.exit_code == bool(failure), done.output
    assert (failure or "1 passed") in done.output


def test_a_recorded_call_passes_without_the_database(db, monkeypatch):
    db.build("""
        pay:
          description: Pay it.
          steps:
            - {sql: "select id, total, note from orders order by id", service: db, max_rows: 2, as: rows}
            - {sql: "update orders set status = 'paid' where total > :least", with: {least: "{rows[0].total}"}, service: db, meta: m}
          result: "{m.count} of {rows}"
    """)
    assert db.project.toolc("call", "pay", "--record", "--approve").exit_code == 0
    written = yaml.safe_load((db.project.folder / "specs/spec.yaml").read_text())
    assert written["tools"]["pay"]["tests"][0]["replies"][-1] == {"rows": [], "count": 1}
    monkeypatch.delenv("SHOP_DB")
    assert "1 passed, 0 failed" in db.project.toolc("test").output


def test_import_starts_tools_that_run(db, monkeypatch):
    group = "`group`" if db.dialect == "mysql" else '"group"'
    db.define(
        f"create table items (order_id integer, sku varchar(9), {group} varchar(9), password text, primary key (order_id, sku))"
    )
    db.define(f"create index by_group on items ({group})")
    db.sql("insert into items values (1, 'a', 'g', 'hunter2'), (1, 'b', 'h', 'hunter2')")
    project = db.project
    project.write("schema.sql", db.schema)
    monkeypatch.setenv("DB_DATABASE", db.url)
    assert "--dialect" in project.toolc("import", "schema.sql").output
    listing = project.toolc("import", "schema.sql", "--dialect", db.dialect).stdout
    assert (
        listing
        == "orders: get_orders\nitems: get_items, list_items_by_group, list_items_by_order_id\n"
    )
    assert (
        "Added 1 tool"
        in project.toolc("import", "schema.sql", "--dialect", db.dialect, "orders").output
    )
    assert (
        "Added 3 tools to specs/db.yaml; 1 there"
        in project.toolc("import", "schema.sql", "--all").output
    )
    package = project.build()
    assert "bob" in call(package, "get_orders", {"id": 3}).text
    assert call(package, "get_orders", {"id": 9}).is_error
    found = call(package, "list_items_by_group", {"group": "h"}).text
    assert ("b" in found, "hunter2" in found) == (True, False)


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
def test_a_write_with_no_result_says_how_many_rows_it_changed(db):
    package = db.build(
        "drop: {description: Drop them., confirm: false, steps: [{sql: delete from orders where id > 1, service: db}]}"
    )
    assert call(package, "drop").text == "Done. Rows changed: 3."


def test_expected_rows_may_each_give_other_columns(project):
    project.write("specs/db.sql", "create table t (id integer, who text);")
    project.write("specs/a.yaml", """
        services: {db: {database: {env: DB}, dialect: sqlite, schema: db.sql}}
        tools:
          read:
            description: Read it.
            steps: [{sql: select id from t, service: db}]
            tests:
              - database: {t: [{id: 1, who: ada}, {id: 2, who: ada}]}
                database_after: {t: [{who: ada}, {id: 1}]}
              - database: {t: [{id: 1, who: ada}, {id: 2, who: bob}]}
                database_after: {t: [{who: ada}, {id: 1}]}
    """)  # fmt: skip
    assert project.toolc("test").output.endswith("1 passed, 1 failed\n")
