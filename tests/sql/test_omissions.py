"""An argument that is left out, one that is null and one that is empty are three things."""

import itertools
import json

import pytest

from support import call

either_way = pytest.mark.parametrize("has_schema", [True, False], ids=["schema", "no schema"])
ARGS = """{phone: {type: [string, "null"], optional: true}, city: {type: string, optional: true},
    ids: {type: array, items: {type: integer}, optional: true}, n: {type: integer, optional: true}}"""
OMITTED = object()


def tools(statements, step=""):
    return "".join(
        f"t{at}: {{description: Do it., confirm: false, args: {ARGS}, data: '{{rows}}',"
        f" steps: [{{sql: {json.dumps(statement)}, service: db, as: rows, {step}}}]}}\n"
        for at, statement in enumerate(statements)
    )


def people(db):
    db.define(
        "create table people (id integer primary key, phone varchar(20) default 'none', city varchar(20) default 'Bern')"
    )


def after(db, package, tool, **args):
    """Call a tool while only person 1 exists, and return the last person."""
    db.sql("delete from people")
    db.sql("insert into people values (1, 'old', 'Rome')")
    result = call(package, tool, {name: v for name, v in args.items() if v is not OMITTED})
    assert not result.is_error, result.text
    return db.sql("select phone, city from people order by id desc")[0]


def check_each_combination(db, statements, has_schema, without):
    package = db.build(tools(statements), has_schema=has_schema)
    for at, statement in enumerate(statements):
        for phone, city in itertools.product([OMITTED, None, "", "new"], [OMITTED, "oslo"]):
            wanted = tuple(
                w if v is OMITTED else v for v, w in zip((phone, city), without, strict=True)
            )
            assert after(db, package, f"t{at}", phone=phone, city=city) == wanted, statement


@pytest.mark.slow
@either_way
def test_an_update_leaves_the_column_of_an_omitted_argument(db, has_schema):
    people(db)
    insert = "insert into people (id, phone, city) values (1, :phone, :city)"
    statements = [
        "update people set phone=:phone, city=:city where id = 1",
        "update people set phone = trim(lower(:phone)), city = (select :city from orders where id = 1) where id = 1",
    ]
    upsert = f"{insert} on conflict (id) do update set phone = excluded.phone, city = :city"
    joined = "update people as p set phone = s.phone, city = s.city from (select :phone as phone, :city as city) s"
    duplicate = f"{insert} on duplicate key update phone = values(phone), city = :city"
    statements += db.pick(
        sqlite=[upsert, joined],
        postgresql=[
            upsert,
            "update people set (phone, city) = (:phone::text, cast(:city as text)) where id = 1",
            "merge into people p using (values (1, :phone, :city)) s (id, phone, city) on p.id = s.id when matched then update set phone = s.phone, city = s.city",
        ],
        mysql=[
            duplicate,
            f"{insert} as new on duplicate key update phone = new.phone, city = new.city",
        ],
        mariadb=[
            duplicate,
            "update people p join orders o using (id) set p.phone = :phone, city = :city",
        ],
    )
    check_each_combination(db, statements, has_schema, without=("old", "Rome"))


@pytest.mark.slow
@either_way
def test_an_insert_gives_the_default_for_an_omitted_argument(db, has_schema):
    people(db)
    statements = [
        "insert into people values (2, :phone, :city)",
        "insert into people (city, phone, id) values ('a', 'b', 2), (lower(:city), :phone, 3)",
        "insert into people (phone, id, city) select :phone, 2, :city as c from orders where id = 1",
    ]
    if db.dialect == "mysql":
        statements.append("insert into people set id = 2, phone = :phone, city = :city")
    check_each_combination(db, statements, has_schema, without=("none", "Bern"))


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
def test_each_form_of_a_sqlite_default_is_given(db):
    db.define(
        """create table forms (id integer primary key, a default word, twice as (id * 2), b default "it's",
        c default (1 + 2), d default -1.5, e default true, f, g default x'00', h default current_date)"""
    )
    package = db.build(tools([f"insert into forms values ({', '.join([':n'] * 9)})"]))
    db.sql("insert into forms default values")
    assert not call(package, "t0").is_error
    first, second = db.sql("select a, b, c, d, e, f, g, length(h) from forms")
    assert first == second


def test_a_statement_that_handles_an_omission_itself_is_left_alone(db):
    people(db)
    package = db.build(
        tools([
            "update people set phone = coalesce(:phone, 'unknown'), city = coalesce(:city, city) where id = 1",
            "update people set phone = case when :phone is null then 'unknown' else :phone end where id = 1",
            "insert into people values (2, coalesce(:phone, 'unknown'), coalesce(:city, null))",
        ])
    )  # fmt: skip
    assert after(db, package, "t0") == after(db, package, "t1") == ("unknown", "Rome")
    assert after(db, package, "t2") == ("unknown", None)


def test_an_upsert_that_handles_an_omission_itself_does_not_see_the_default(db):
    people(db)
    conflict = "on conflict (id) do update set city = coalesce(excluded.city, people.city)"
    if db.dialect == "mysql":
        conflict = "on duplicate key update city = coalesce(values(city), city)"
    package = db.build(tools([f"insert into people (id, city) values (:n, :city) {conflict}"]))
    assert after(db, package, "t0", n=1) == ("old", "Rome")
    assert after(db, package, "t0", n=1, city="Oslo") == ("old", "Oslo")
    assert after(db, package, "t0", n=2) == ("none", "Bern")


def test_a_value_from_two_arguments_needs_both_or_neither(db):
    people(db)
    package = db.build(
        tools(["update people set phone = replace(:phone, 'x', :city) where id = 1"])
    )
    assert after(db, package, "t0") == ("old", "Rome")
    assert after(db, package, "t0", phone="ax", city="b") == ("ab", "Rome")
    assert call(package, "t0", {"phone": "a"}).text.startswith("`city` is missing")


def test_an_argument_is_followed_through_with_a_field_and_a_fragment(db):
    people(db)
    package = db.build("""
        t0:
          description: Change it.
          confirm: false
          args:
            column: {enum: [phone, city]}
            text: {type: string, optional: true}
          steps:
            - {sql: "update people set :column = :v where id = 1", service: db, with: {v: "{text}"}, fragments: {column: {phone: phone, city: city}}}
        t1:
          description: Change it.
          confirm: false
          args: {home: {type: object, properties: {city: {type: string}}, required: []}}
          steps: [{sql: "update people set city = :home.city where id = 1", service: db}]
        t2:
          description: Copy it.
          confirm: false
          args: {at: {type: integer, default: 0}}
          steps:
            - {sql: select note from orders where id = 2, service: db, as: rows}
            - {sql: "update people set phone = :a, city = :b where id = 1", service: db, with: {a: "{rows[at].note}", b: null}}
    """)
    for column in ("phone", "city"):
        assert after(db, package, "t0", column=column) == ("old", "Rome")
    assert after(db, package, "t0", column="city", text="Oslo") == ("old", "Oslo")
    assert after(db, package, "t1", home={}) == ("old", "Rome")
    assert after(db, package, "t2") == (None, None)


def found(package, tool, args=None):
    result = call(package, tool, args)
    return result.text if result.is_error else sorted(row["id"] for row in result.data)


def test_an_omitted_argument_excludes_nothing(db):
    conditions = ["id not in :ids", "not (id in :ids)", "id <> :n", "id not in (:n)"]
    conditions += ["(:ids is null or id not in :ids)", "status not like :city and id > 0"]
    conditions += ["id <> all(:ids)"] if db.dialect == "postgresql" else []
    package = db.build(tools([f"select id from orders where {c}" for c in conditions]))
    for at, condition in enumerate(conditions):
        assert found(package, f"t{at}") == [1, 2, 3, 4], condition
        assert found(package, f"t{at}", {"ids": [2], "n": 2, "city": "paid"}) == [1, 3, 4], (
            condition
        )


def test_an_omitted_argument_never_widens_a_match(db):
    conditions = ["id in :ids", "id = :n", "id < :n", "id = 1 or id > :n"]
    package = db.build(tools([f"select id from orders where {c}" for c in conditions]))
    missing = "`n` is missing, and this call needs a value for it."
    assert [found(package, f"t{at}") for at in range(4)] == [[], [], missing, [1]]


def test_a_null_in_a_list_does_not_hide_every_row(db):
    package = db.build(tools(["select id from orders where id not in :v"], "with: {v: [1, null]}"))
    assert found(package, "t0") == [2, 3, 4]


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
def test_a_write_that_is_not_parsed_must_handle_an_omission_itself(db):
    statement = "update orders set note = %s where id = 1 and and"
    assert db.errors(tools([statement % ":city"])) == [
        "`city` may be left out, and toolc cannot tell what this statement should then do."
    ]
    assert not db.errors(tools([statement % "coalesce(:city, note)"]))
