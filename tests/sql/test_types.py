"""A value is bound as the type of its column, with a schema and without one."""

import datetime
import json
import random

import pytest

from support import call

mysql_only = pytest.mark.parametrize("db", ["mysql", "mariadb"], indirect=True)
postgres_only = pytest.mark.parametrize("db", ["postgresql"], indirect=True)
sqlite_only = pytest.mark.parametrize("db", ["sqlite"], indirect=True)
either_way = pytest.mark.parametrize("has_schema", [True, False], ids=["schema", "no schema"])
CODES = ["7", "7f3a", "07", "7e0", "VIP", "", "0"]
NUMBER, TEXT = "{v: {type: integer}}", "{v: {type: string}}"
NUMBERS = "{v: {type: array, items: {type: integer}}}"
TEXTS = "{v: {type: array, items: {type: string}}}"


def tools(statements, args, step=""):
    """Return a tool for each statement, named `t0`, `t1` and so on."""
    return "".join(
        f"t{at}: {{description: Do it., confirm: false, args: {args}, data: '{{rows}}',"
        f" steps: [{{sql: {json.dumps(statement)}, service: db, as: rows, {step}}}]}}\n"
        for at, statement in enumerate(statements)
    )


def ids(package, tool, value, **more):
    result = call(package, tool, {"v": value, **more})
    assert not result.is_error, result.text
    return sorted(row["id"] for row in result.data)


def coupons(db):
    db.define("create table coupons (id integer primary key, code varchar(9), memo text)")
    rows = ", ".join(f"({at}, '{code}', '{code}')" for at, code in enumerate(CODES, 1))
    db.sql(f"insert into coupons values {rows}")


@mysql_only
@either_way
def test_a_number_matches_only_its_own_text(db, has_schema):
    coupons(db)
    conditions = [
        "code = :v",
        ":v = memo",
        "code <=> :v",
        "code in (:v)",
        "code in ('x', :v)",
        ":v in (code, memo)",
        "code between :v and :v",
        "case code when :v then true end",
        "case when code = :v then true end",
        "(code, 1) = (:v, 1)",
        "code = coalesce(:v, code)",
        "lower(code) = :v",
        "field(code, :v)",
        ":v in (select code from coupons i where i.id = c.id)",
        "exists (select 1 from orders where code = :v)",
        "code = (select :v)",
    ]
    statements = [f"select id from coupons c where {condition}" for condition in conditions]
    statements += [
        "select distinct c.id from orders o join coupons c on c.code = :v",
        "select id from (select id, code as word from coupons) c where word = :v",
        "with c as (select * from coupons) select id from c where code = :v",
        "select id from coupons group by id having max(memo) = :v",
    ]
    package = db.build(tools(statements, NUMBER), has_schema=has_schema)
    for at, statement in enumerate(statements):
        assert (ids(package, f"t{at}", 7), ids(package, f"t{at}", 0)) == ([1], [7]), statement


@mysql_only
@either_way
def test_lists_context_values_and_fragments_are_typed_too(db, has_schema, monkeypatch):
    coupons(db)
    monkeypatch.setenv("TOOLC_CONTEXT_USER_ID", "1abc")
    chosen = "{v: {type: integer}, by: {enum: [id, code]}, sort: {type: boolean, default: true}}"
    fragments = "fragments: {by: {id: id, code: code}, sort: {'true': id, 'false': id desc}}"
    package = db.build(
        tools(["delete from coupons where code in :v"], NUMBERS).replace("t0", "drop")
        + tools(["select id from coupons where id = :context.user_id"], "{}").replace("t0", "own")
        + tools(["select id from coupons where :by = :v order by :sort"], chosen, fragments),
        has_schema=has_schema,
    )
    assert (ids(package, "t0", 7, by="id"), ids(package, "t0", 7, by="code")) == ([7], [1])
    assert '`context.user_id` must be a number, and is "1abc"' in call(package, "own").text
    assert not call(package, "drop", {"v": [0, 7]}).is_error
    assert db.sql("select id from coupons order by id") == [(2,), (3,), (4,), (5,), (6,)]


@either_way
def test_text_is_never_cast_to_a_number_with_a_loss(db, has_schema):
    statements = [
        ["update orders set note = 'x' where id = 2", "delete from orders where id = :v"],
        "select id from orders where id between :v and :v",
        "update orders set total = :v where id = 1",
    ]
    package = db.build(tools(statements, TEXT), has_schema=has_schema)
    for text in ("1abc", "", "one"):
        assert not call(package, "t1", {"v": text}).data
        assert call(package, "t2", {"v": text}).is_error
        # SQLite finds no such row, and the others refuse the whole step.
        assert call(package, "t0", {"v": text}).is_error == (db.dialect != "sqlite")
    assert db.sql("select count(*) from orders where total > 1") == [(4,)]
    assert db.sql("select note from orders where id = 2") == [
        ("x" if db.dialect == "sqlite" else None,)
    ]
    assert ids(package, "t1", "1") == [1]


def test_a_stored_number_keeps_its_value(db):
    db.define("create table stock (label text, amount integer)")
    statements = ["insert into stock (label) values (:v)", "insert into stock (amount) values (:v)"]
    package = db.build(tools(statements, "{v: {type: number}}"))
    assert not call(package, "t0", {"v": 5}).is_error
    assert call(package, "t1", {"v": 2.5}).is_error == (db.dialect != "sqlite")
    assert db.sql("select label from stock where label is not null") == [("5",)]


@mysql_only
def test_columns_of_text_and_of_numbers_are_not_compared(db):
    coupons(db)
    statements = [
        "select c.id from coupons c join orders o on o.id = c.memo",
        "select id from orders where id in (select memo from coupons)",
        "delete from coupons where memo = 0",
    ]
    assert len(db.errors(tools(statements, "{}"))) == 3
    fixed = statements[0].replace("o.id", "concat(o.id + 6)")
    package = db.build(tools([*statements, fixed], "{}"), has_schema=False)
    for at in range(3):
        assert "compares text with a number" in call(package, f"t{at}").text
    assert call(package, "t3").data == [{"id": 1}]


@mysql_only
def test_a_lossy_cast_that_only_the_server_sees_is_rolled_back(db):
    coupons(db)
    many = "with recursive s(n) as (select 1 union all select n + 1 from s where n < 999)"
    statements = [
        "delete from coupons where code + 0 = :v",
        "select id from coupons where right(code, 4) >= :v",
        f"{many} select id from coupons, s, s t where concat(code, n2) + 0 = :v limit 9999999".replace(
            "n2", "'x'"
        ),
    ]
    package = db.build(tools(statements, NUMBER))
    for at in range(3):
        assert "Truncated incorrect" in call(package, f"t{at}", {"v": 0}).text
    assert db.sql("select count(*) from coupons") == [(7,)]


def spellings(moment, chance):
    yield moment.isoformat().replace("+00:00", "Z")
    for _ in range(3):
        zone = datetime.timezone(datetime.timedelta(minutes=15 * chance.randint(-48, 56)))
        yield moment.astimezone(zone).isoformat(chance.choice("T "))


@pytest.mark.slow
@either_way
def test_one_instant_is_stored_and_found_the_same_in_any_zone(db, has_schema):
    type = "timestamp" if db.dialect == "postgresql" else "datetime"
    db.define(f"create table visits (id integer, at {type}, day date, note text)")
    statements = [
        "insert into visits values (1, :v, :v, :v)",
        "select id from visits where at = :v",
        "select id from visits where at in :list",
        "select id from visits where at between :v and :v",
        "select id from visits where at > :v or at < :v",
    ]
    args = "{v: {type: string, format: date-time}, list: {type: array, items: {type: string}}}"
    package = db.build(tools(statements, args), has_schema=has_schema)
    chance = random.Random(7)
    for _ in range(3):
        moment = datetime.datetime.fromtimestamp(chance.randrange(2 * 10**9), datetime.UTC)
        db.sql("delete from visits")
        texts = list(spellings(moment, chance))
        for text in texts:
            assert ids(package, "t0", text, list=[]) == []
        stored = db.sql("select at, day, note from visits")
        assert {(str(at), str(day)) for at, day, _ in stored} == {
            (f"{moment:%F %T}", f"{moment:%F}")
        }
        assert [note for *_, note in stored] == texts
        for text in texts:
            found = [len(ids(package, f"t{at}", text, list=[text])) for at in range(1, 5)]
            assert found == [4, 4, 4, 0]


@pytest.mark.parametrize("db", ["postgresql", "mysql", "mariadb"], indirect=True)
def test_a_time_of_day_and_a_named_zone_lose_no_offset(db):
    type = "timestamp" if db.dialect == "postgresql" else "datetime"
    db.define(f"create table shifts (clock time, at {type})")
    statements = [f"insert into shifts ({name}) values (:v)" for name in ("clock", "at")]
    package = db.build(tools([*statements, f"select cast(:v as {type}) as at"], TEXT))
    assert not call(package, "t0", {"v": "01:30:00+02:00"}).is_error
    assert [str(clock) for (clock,) in db.sql("select clock from shifts")] == ["23:30:00"]
    assert "must be written as" in call(package, "t1", {"v": "2031-05-06 13:00 Europe/Berlin"}).text
    for text in ("2031-05-06T11:00:00Z", "2031-05-06T13:00:00+02:00"):
        assert call(package, "t2", {"v": text}).data == [{"at": "2031-05-06T11:00:00"}]


@mysql_only
def test_a_timestamp_is_an_instant_whatever_the_sessions_zone(db):
    db.define("create table visits (id integer, at timestamp(3) null)")
    zone = "set time_zone = '+05:00'"
    statements = [[zone, "insert into visits values (1, :v), (2, null)"]]
    statements += [[zone, "select id, at from visits where at = :v or at is null order by id"]]
    package = db.build(tools(statements, TEXT))
    assert not call(package, "t0", {"v": "2031-05-06T13:00:00.5+02:00"}).is_error
    assert db.sql("select unix_timestamp(at) * 2 from visits where id = 1") == [(3871663201,)]
    assert call(package, "t1", {"v": "2031-05-06T11:00:00.5Z"}).data == [
        {"id": 1, "at": "2031-05-06T11:00:00.500000Z"},
        {"id": 2, "at": None},
    ]


@sqlite_only
def test_sqlite_compares_instants_in_whatever_form_they_were_stored(db):
    db.define("create table visits (id integer, at text)")
    forms = ("2031-05-06 11:00:00", "2031-05-06T11:00:00.000Z", "2031-05-06T06:00:00-05:00")
    db.sql("insert into visits values " + ", ".join(f"({n}, '{t}')" for n, t in enumerate(forms)))
    package = db.build(
        tools([f"select id from visits where at {op} :v" for op in (">=", ">")], TEXT)
    )
    assert ids(package, "t0", "2031-05-06T13:00:00+02:00") == [0, 1, 2]
    assert ids(package, "t1", "2031-05-06T13:00:00+02:00") == []


@postgres_only
def test_only_an_array_type_gets_an_array(db):
    for domain in ("doc as jsonb", "deep as doc", "words as text[]", "moment as timestamp"):
        db.define(f"create domain {domain}")
    db.define(
        "create table lists (a text, b varchar, c deep, d words, e text[], f jsonb[], g moment[])"
    )
    statement = "insert into lists values (:v, :v, :v, :v, :v, :v, :v)"
    package = db.build(tools([statement], TEXTS), has_schema=False)
    at = "2031-05-06T13:00:00+02:00"
    for value in ([], [at]):
        assert not call(package, "t0", {"v": value}).is_error
    assert db.sql("select a, b, c, d, e, f, g::text from lists") == [
        ("[]", "[]", [], [], [], [], "{}"),
        (f'["{at}"]', f'["{at}"]', [at], [at], [at], [at], '{"2031-05-06 11:00:00"}'),
    ]


def test_a_table_that_its_step_makes_has_types_too(db):
    type = "timestamp" if db.dialect == "postgresql" else "datetime"
    statements = [f"create temporary table made (at {type})", "insert into made values (:v)"]
    package = db.build(tools([[*statements, "select at from made"]], TEXT))
    [row] = call(package, "t0", {"v": "2031-05-06T13:00:00+02:00"}).data
    assert row["at"].replace(" ", "T") == "2031-05-06T11:00:00"


def test_a_value_in_a_pattern_matches_only_itself(db, monkeypatch):
    db.sql("update orders set note = 'a\\b_!' where id = 2".replace("\\", db.pick(sqlite="\\", postgresql="\\", mysql="\\\\")))  # fmt: skip
    joined = "concat('%', :v, '%')" if db.dialect == "mysql" else "'%' || :v || '%'"
    start = "select id from orders where"
    package = db.build(
        tools([f"{start} note like {joined} and true", f"{start} note like {joined} escape '!'", f"{start} note like :v"], TEXT)
        + tools([f"{start} lower(note) like lower(:p)"], TEXT, "with: {p: '%{v}%'}").replace("t0", "built")
        + tools([f"{start} customer like :context.user_id"], TEXT).replace("t0", "own")
    )  # fmt: skip
    for tool in ("t0", "t1", "built"):
        found = [ids(package, tool, text) for text in ("%", "_", "\\", "!", "a:", "a_b")]
        assert found == [[1], [2], [2], [2], [4], []]
    assert ids(package, "t2", "a_b") == [4]
    monkeypatch.setenv("TOOLC_CONTEXT_USER_ID", "a_a")
    assert ids(package, "own", "") == []


@sqlite_only
def test_a_placeholder_has_one_value_in_its_step(db):
    statements = [
        ["update orders set note = :v where id = 1", "select id from orders where note = :v"]
    ]
    assert call(db.build(tools(statements, "{}", "with: {v: '{uuid()}'}")), "t0").data == [
        {"id": 1}
    ]


@pytest.mark.parametrize("db", ["sqlite", "mariadb"], indirect=True)
def test_text_that_cannot_be_decoded_is_not_written_back(db):
    broken = db.pick(sqlite="cast(x'61ff' as text)", mysql="_utf8mb4 x'61eda080'")
    db.sql(f"update orders set note = {broken} where id = 1")
    package = db.build("""
        copy:
          description: Copy it.
          confirm: false
          steps:
            - {sql: select note from orders where id = 1, service: db, as: rows}
            - {sql: "update orders set note = :note where id = 2", service: db, with: {note: {text: "{rows[0].note}!"}}}
    """)
    assert "`note` holds bytes that are not valid text" in call(package, "copy").text
    assert db.sql("select note from orders where id = 2") == [(None,)]
