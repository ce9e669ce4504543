"""Reads, on each real database: what is bound, what comes back, and what is refused."""

import json
import subprocess
import sys
import tracemalloc
from decimal import Decimal

import pytest

from support import call

servers_only = pytest.mark.parametrize("db", ["postgresql", "mysql", "mariadb"], indirect=True)
mysql_only = pytest.mark.parametrize("db", ["mysql", "mariadb"], indirect=True)
postgres_only = pytest.mark.parametrize("db", ["postgresql"], indirect=True)


def reading(statement, args="{}", step="", name="read"):
    return f"""
{name}:
  description: Read it.
  args: {args}
  steps: [{{sql: {json.dumps(statement)}, service: db, as: rows, {step}}}]
  data: "{{rows}}"
"""


def rows(package, args=None, tool="read"):
    result = call(package, tool, args)
    assert not result.is_error, result.text
    return result.data


def ids(package, args=None, tool="read"):
    return [row["id"] for row in rows(package, args, tool)]


def test_values_are_bound_and_lists_expand(db):
    listed = "{wanted: {type: array, items: {type: string}}}"
    start = "select id from orders where customer = :context.user_id and status"
    package = db.build(
        reading(f"{start} in :wanted order by id", listed)
        + reading(f"{start} NOT IN (:wanted) order by id", listed, name="others")
    )
    assert ids(package, {"wanted": ["open", "paid"]}) == [1, 2]
    assert ids(package, {"wanted": ["open"]}, "others") == [2, 4]
    assert ids(package, {"wanted": []}) == []
    assert ids(package, {"wanted": []}, "others") == [1, 2, 4]
    assert ids(package, {"wanted": ["open') or ('1'='1", "\\", "%s", ":wanted", "$1", "?"]}) == []
    assert "10,000 is the most" in call(package, "read", {"wanted": ["a"] * 10_001}).text
    assert ids(package, {"wanted": [*map(str, range(9_999)), "lost"]}) == [4]


def test_text_comes_back_as_it_was_bound(db):
    package = db.build(reading("select :text as echo", "{text: {type: string}}"))
    for text in ["it's", 'a"b', "\\' or 1 -- ", "%(x)s %", "žluť 🙂", "", "a\nb"]:
        assert rows(package, {"text": text}) == [{"echo": text}]
    with_nul = call(package, "read", {"text": "a\0b"})
    assert with_nul.data == [{"echo": "a\0b"}] or "NUL" in with_nul.text


def test_colons_and_percents_that_are_no_placeholders(db):
    cast = "id::text" if db.dialect == "postgresql" else "id"
    statement = f"""select id, ':no' as word /* :nor */ from orders -- :this
        where (note like '50%' or note = 'a:b') and {cast} <> '0' and id % 5 >= :least order by id;"""
    package = db.build(reading(statement, "{least: {type: integer}}"))
    assert rows(package, {"least": 1}) == [{"id": 1, "word": ":no"}, {"id": 4, "word": ":no"}]


def test_a_statement_can_test_for_an_argument_that_is_left_out(db):
    statement = """select id from orders where (:status is null or status = :status)
        and (:least is null or total >= :least) order by id limit :most"""
    args = "{status: {type: string, optional: true}, least: {type: number, optional: true}, most: {type: integer, default: 3}}"
    package = db.build(reading(statement, args))
    assert ids(package) == [1, 2, 3]
    assert ids(package, {"status": "open"}) == [1, 3]
    assert ids(package, {"least": Decimal("20.25"), "most": 9}) == [1, 2]


def test_an_enum_chooses_a_fragment(db):
    package = db.build(
        reading(
            "select id from orders where :whose order by :sort, id",
            "{sort: {enum: [small, large]}, whose: {type: boolean, default: false}}",
            """fragments: {sort: {small: "total -- rising", large: total desc},
               whose: {"true": "customer = :context.user_id", "false": "1 = 1"}}""",
        )
    )
    assert ids(package, {"sort": "small"}) == [4, 3, 1, 2]
    assert ids(package, {"sort": "large", "whose": True}) == [2, 1, 4]
    assert call(package, "read", {"sort": "id; drop table orders"}).is_error


def test_every_column_gets_a_name_of_its_own(db):
    joined = "from orders a join orders b on b.id = a.id + 1 where a.id = 1"
    package = db.build(
        reading(f"select a.id, b.id, count(*) {joined} group by a.id, b.id")
        + reading(f"select * {joined}", name="star")
    )
    counted = "count" if db.dialect == "postgresql" else "count(*)"
    assert rows(package) == [{"id": 1, "id_2": 2, counted: 1}]
    assert [(row["id"], row["id_2"]) for row in rows(package, tool="star")] == [(1, 2)]


def test_values_arrive_as_the_languages_own(db):
    moment, binary = db.pick(
        sqlite=("datetime", "blob"), postgresql=("timestamp", "bytea"), mysql=("datetime", "blob")
    )
    db.define(
        f"""create table things (amount decimal(30, 10), ratio double precision, day date, clock time,
        moment {moment}, token {db.pick(sqlite="uuid", postgresql="uuid", mysql="char(36)", mariadb="uuid")}, doc json, flag boolean, picture {binary}, nothing_here text)"""
    )
    amount = "0.1" if db.dialect == "sqlite" else "12345678901234567890.0123456789"
    token, data = (
        "123e4567-e89b-12d3-a456-426614174000",
        r"'\x00ff'" if binary == "bytea" else "x'00ff'",
    )
    db.sql(
        f"""insert into things values ({amount}, 0.1, '2031-03-04', '09:30:00', '2031-03-04 09:30:00',
        '{token}', '{{"a": [1, 0.10, null]}}', true, {data}, null)"""
    )
    package = db.build(
        reading("select * from things")
        + """
again:
  description: Read it.
  steps:
    - {sql: select picture from things, service: db, as: first}
    - sql: select count(*) as n from things where picture = :picture
      service: db
      with: {picture: "{first[0].picture}"}
      as: same
  result: "{base64(first[0].picture)} {same[0].n}"
"""
    )
    assert rows(package) == [
        {
            "amount": Decimal(amount),
            "ratio": Decimal("0.1"),
            "day": "2031-03-04",
            "clock": "09:30:00",
            "moment": f"2031-03-04{' ' if db.dialect == 'sqlite' else 'T'}09:30:00",
            "token": token,
            "doc": {"a": [1, Decimal("0.10"), None]},
            "flag": True,
            "picture": {"name": "picture", "content_type": "application/octet-stream", "size": 2},
            "nothing_here": None,
        }
    ]
    assert rows(package)[0]["flag"] is True
    assert call(package, "again").text == "AP8= 1"


@postgres_only
def test_postgresqls_own_types_go_both_ways(db):
    db.define("create type mood as enum ('up', 'so so')")
    statement = """select array['up', 'so so']::mood[] as moods, array[[1.5, null]] as grid,
        timestamptz '2031-03-04 09:30+02' as at, 'infinity'::timestamptz as never,
        interval '1 month 2 hours' as span, 'NaN'::numeric as nan, '"7"'::jsonb as word,
        :tags::text[] as tags, :tags::jsonb as listed, :doc::jsonb ? 'k' as has, (array[1, 2, 3])[2:3] as cut,
        $$:no$$ as quoted, concat('%', :word) as pattern, 'up' = any(:tags) as among"""
    args = "{tags: {type: array, items: {type: string}}, doc: {type: object}, word: {type: string}}"
    package = db.build(reading(statement, args))
    for tags in (['a"b', "NULL", "{,}\\"], []):
        assert rows(package, {"tags": tags, "doc": {"k": 1}, "word": "w"}) == [
            {
                "moods": ["up", "so so"],
                "grid": [[Decimal("1.5"), None]],
                "at": "2031-03-04T07:30:00Z",
                "never": "infinity",
                "span": "P1MT2H",
                "nan": None,
                "word": "7",
                "tags": tags,
                "listed": tags,
                "has": True,
                "cut": [2, 3],
                "quoted": ":no",
                "pattern": "%w",
                "among": False,
            }
        ]


@postgres_only
def test_a_placeholder_can_be_grouped_by(db):
    statement = "select left(status, :n) as start, count(*) as n from orders group by left(status, :n) order by 1"
    package = db.build(reading(statement, "{n: {type: integer}}"))
    assert rows(package, {"n": 1})[1] == {"start": "o", "n": 2}


@postgres_only
def test_a_read_leaves_nothing_in_the_session(db):
    package = db.build(
        reading("select set_config('app.who', 'ada', false) as who", name="set")
        + reading("select current_setting('app.who', true) as who")
    )
    assert rows(package, tool="set") == [{"who": "ada"}]
    assert not rows(package)[0]["who"]


def endless(db, column="n"):
    """Return a statement whose rows would never all come."""
    return db.pick(
        sqlite=f"with recursive s(n) as (select 1 union all select n + 1 from s) select {column} from s",
        postgresql=f"select {column} from (select generate_series(1, 10000000000) as n) s",
        mysql=f"with recursive s(n) as (select 1 union all select n + 1 from s where n < 999) select {column} from (select s.n from s, s a, s b, s c) t",
        mariadb=f"select {column} from (select seq as n from seq_1_to_10000000000) s",
    )


def test_rows_are_capped_while_they_are_fetched(db):
    package = db.build(
        reading(endless(db)) + reading("select id from orders", step="max_rows: 4", name="all")
    )
    call(package, "all")
    tracemalloc.start()
    result = call(package, "read")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    numbers = [row["n"] for row in result.data]
    # MySQL has no endless table, and the join that stands for one comes in no set order.
    assert numbers == list(range(1, 101)) or (db.server, len(numbers)) == ("mysql", 100)
    assert result.text.endswith("[Only the first 100 rows are included; there are more.]")
    assert peak < 5_000_000
    assert "more" not in call(package, "all").text


def test_bytes_are_capped_too(db):
    package = db.build(
        reading(endless(db, f"'{'x' * 400}' as wide"))
        + reading(f"select '{'x' * 1001}' as wide", name="one"),
        "max_reply_bytes: 1000",
    )
    result = call(package, "read")
    assert len(result.data) == 2
    assert "first 2 rows" in result.text
    assert call(package, "one").text == "One row from `db` has over 1,000 bytes."


def test_the_database_refuses_a_write_that_passes_for_a_read(db):
    hidden = ["delete from orders", "drop table orders"]
    if db.dialect == "postgresql":
        db.sql(
            "create function wipe() returns int language sql as 'delete from orders returning 1'"
        )
        hidden += [
            "select wipe()",
            "with gone as (delete from orders returning id) select * from gone",
        ]
    if db.dialect == "mysql":
        db.sql("create function wipe() returns int begin delete from orders; return 1; end")
        hidden += ["select wipe()", "truncate orders"]
    tools = [reading(sql, step="effect: read", name=f"try{n}") for n, sql in enumerate(hidden)]
    write = "write: {description: Do it., confirm: false, steps: [{sql: update orders set note = 'x' where id = 1, service: db}]}"
    package = db.build("".join(tools) + write)
    for number in range(len(hidden)):
        # The connection that has just written is the one that is used again.
        assert not call(package, "write").is_error
        result = call(package, f"try{number}")
        assert result.is_error
        assert "readonly" in result.text.lower().replace(" ", "").replace("-", "")
    assert db.sql("select count(*) from orders") == [(4,)]


def test_a_database_that_lacks_a_column_of_its_schema_is_an_error(db):
    db.schema += "alter table orders add column extra text;"
    package = db.build(
        reading("select * from orders") + reading("select extra from orders", name="named")
    )
    assert call(package, "read").text == "`db` has no column `extra`, though its schema does."
    assert call(package, "named").text.startswith("`db` refused: ")


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
def test_a_value_that_is_not_of_its_columns_type_is_an_error(db):
    package = db.build(reading("select total from orders where id = 1"))
    db.sql("update orders set total = ''")
    assert rows(package) == [{"total": None}]
    db.sql("update orders set total = 'ten'")
    assert (
        call(package, "read").text
        == 'The column `total` holds "ten", where its schema says number.'
    )


def test_a_package_imports_only_its_own_driver(db):
    db.build(reading("select id from orders"))
    code = """import sys
from generated import TOOLS
assert not TOOLS["read"].call_sync().is_error
print(*sorted({"httpx", "sqlglot", "psycopg", "pymysql"} & {*sys.modules}))"""
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert loaded.stdout.strip() == db.pick(sqlite="", postgresql="psycopg", mysql="pymysql")


@pytest.mark.slow
def test_a_single_file_runs_it_too(db):
    db.build(reading("select id from orders where id = 3"))
    assert db.project.toolc("build", "--single-file", "alone.py").exit_code == 0
    code = "from alone import TOOLS; print(TOOLS['read'].call_sync().data)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("[{'id': 3}]\n", "")


@servers_only
def test_a_missing_driver_is_one_line_and_the_build_names_it(db, monkeypatch):
    package = db.build(reading("select id from orders"))
    module, wanted = db.pick(
        postgresql=("psycopg", "'psycopg[binary]>=3.2'"), mysql=("pymysql", "'pymysql>=1.2.0'")
    )
    assert f"pip install {wanted}" in db.project.toolc("build").output
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, module, None)
        assert call(package, "read").text == f"`db` needs a driver: pip install {wanted}."


@postgres_only
def test_a_name_used_twice_takes_the_type_of_each_place(db):
    statement = "select cast(:v as integer) as n, cast(:v as text) as t"
    package = db.build(reading(statement, "{v: {type: string}}"))
    assert rows(package, {"v": "007"}) == [{"n": 7, "t": "007"}]


def test_a_value_may_be_compared_with_columns_of_two_types(db):
    statement = "select distinct id from orders where id = :key or note = :key order by id"
    package = db.build(reading(statement, "{key: {type: string}}"))
    assert ids(package, {"key": "2"}) == [2]


@servers_only
def test_a_lock_or_a_variable_does_not_reach_the_next_caller(db):
    take, look = db.pick(
        postgresql=("select pg_advisory_lock(1)::text as a", "select count(*) as n from pg_locks where locktype = 'advisory' and pid = pg_backend_pid()"),
        mysql=("select @seen := 7 as a", "select count(@seen) as n"),
    )  # fmt: skip
    package = db.build(reading(take, name="take") + reading(look))
    rows(package, tool="take")
    assert rows(package) == [{"n": 0}]


@mysql_only
def test_a_value_that_the_server_cut_is_an_error(db):
    statement = "select length(group_concat(repeat('x', :size))) as n from orders"
    package = db.build(reading(statement, "{size: {type: integer}}"), "max_reply_bytes: 5000")
    assert rows(package, {"size": 1000}) == [{"n": 4003}]
    assert "was cut" in call(package, "read", {"size": 2000}).text
    assert rows(package, {"size": 1}) == [{"n": 7}]


@mysql_only
def test_a_procedure_gives_its_last_rows(db):
    db.sql("create procedure two() begin select 1 as a; select 2 as b; end")
    package = db.build(reading("call two()", step="effect: read"))
    assert rows(package) == [{"b": 2}]


@postgres_only
@pytest.mark.parametrize(
    "statement",
    [
        "select :n * id as key from orders group by :n * id order by 1 limit 1",
        "select distinct :word || status as key from orders order by :word || status limit 1",
        "select :word || status as key from orders where :day is null or current_date > :day group by :word || status order by 1 limit 1",
    ],
)
def test_an_expression_with_values_is_known_again(db, statement):
    args = "{n: {type: integer}, word: {type: string}, day: {type: string}}"
    [row] = rows(db.build(reading(statement, args)), {"n": 7, "word": "a ", "day": "2001-01-01"})
    assert row["key"] in (7, "a lost")


@mysql_only
def test_bits_are_numbers_and_an_invisible_column_is_not_missed(db):
    db.define("create table flags (b bit(8), f bit(1) default 1, h int invisible)")
    db.sql("insert into flags (b) values (49), (5)")
    package = db.build(
        reading("select max(f) as one, max(b) as most from flags")
        + reading("select last_value(b) over () as b from flags where b = 49", name="unclear")
        + reading("select * from flags order by b", name="every")
    )
    assert rows(package) == [{"one": 1, "most": 49}]
    assert db.pick(mysql="b: 49", mariadb="may be 1 or 49") in call(package, "unclear").text
    assert rows(package, tool="every") == [{"b": 5, "f": 1}, {"b": 49, "f": 1}]


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
def test_a_column_beside_a_star_is_spelt_as_declared(db):
    assert rows(db.build(reading("select STATUS, o.* from orders o")))[0]["status_2"] == "open"


def test_json_that_a_query_builds_arrives_as_objects_and_lists(db):
    one, many, keyed = db.pick(
        sqlite=("json_object", "json_group_array", "json_group_object"),
        postgresql=("json_build_object", "json_agg", "json_object_agg"),
        mysql=("json_object", "json_arrayagg", "json_objectagg"),
    )
    built = f"{one}('n', count(*)) as one, {many}(id) as many, {keyed}(status, total) as keyed"
    query = f"select {built} from orders where customer = 'bob'"
    db.define(f"create view summary as {query}")
    package = db.build(reading(query) + reading("select * from summary", name="viewed"))
    expected = [{"one": {"n": 1}, "many": [3], "keyed": {"open": Decimal("9.75")}}]
    assert rows(package) == expected
    assert rows(package, tool="viewed") == expected


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
def test_a_remembered_value_is_no_pattern(db):
    db.project.write("specs/memory.yaml", "memory: {who: {type: string}}\n")
    naming = "name: {description: Name them., args: {who: {type: string}}, steps: [{remember: {who: who}}], result: Named.}"
    package = db.build(naming + reading("select id from orders where customer like :memory.who"))
    for who, expected in [("bob", [3]), ("b_b", []), ("%", [])]:
        with package.context(conversation_id="one"):
            assert call(package, "name", {"who": who}).text == "Named."
            assert ids(package) == expected
