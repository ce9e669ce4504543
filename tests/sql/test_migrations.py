"""Folders of migrations, and what `toolc import` makes of the tables in them."""

from pathlib import Path

import pytest

from support import call
from toolc.diagnostics import Problem, Span
from toolc.sql.ddl import read_schema
from toolc.sql.migrations import schema_files

MAKE, ADD, DROP = "create table t (a int);", "alter table t add b int;", "drop table t;"
OLD, RENAME = "alter table t add old int;", "alter table t rename column old to b;"


def read(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    return read_schema(schema_files(folder, None), "postgresql")


def parse(ddl, dialect="postgresql"):
    return read_schema([Span(Path("schema.sql"), ddl)], dialect)


def columns(catalog):
    return {table.name: [column.name for column in table.all_columns] for table in catalog.tables}


LAYOUTS = {
    "golang-migrate": {"2_a.up.sql": MAKE, "2_a.down.sql": DROP, "10_b.up.sql": ADD},
    "db-migrate": {"sqls/1-a-up.sql": MAKE + ADD, "sqls/1-a-down.sql": DROP, "1-a.js": ""},
    "yoyo": {"0001.a.sql": MAKE + ADD, "0001.a.rollback.sql": DROP},
    "Postgrator": {"1.do.sql": MAKE, "1.undo.sql": DROP, "2.do.b.sql": ADD, "2.undo.b.sql": DROP},
    "Diesel": {"20190101000000_a/up.sql": MAKE, "2020-01-01-000000_b/up.sql": ADD, "2020-01-01-000000_b/down.sql": DROP, "data.sql": "select 1 into u"},
    "Prisma": {"migration_lock.toml": "", "10_a/migration.sql": MAKE, "9_b/migration.sql": ADD},
    "Drizzle": {"meta/_journal.json": '{"entries": [{"tag": "1_z"}, {"tag": "1_a"}]}', "1_z.sql": MAKE, "1_a.sql": ADD, "2_unused.sql": DROP},
    "goose": {"1_a.sql": f"-- +goose Up\n{MAKE}\n-- +goose Down\n{DROP}", "2_drill_down.sql": ADD},
    "sql-migrate": {"1_a.sql": f"-- +migrate Down\n{DROP}\n-- +migrate Up notransaction\n{MAKE}{ADD}"},
    "dbmate": {"1_a.sql": f"-- migrate:up\n{MAKE}\n-- down\n{ADD}\n-- migrate:down\n{DROP}"},
    "tern": {"1_a.sql": f"{MAKE}{ADD}\n---- create above / drop below ----\n{DROP}"},
    "node-pg-migrate": {"1_a.sql": f"-- Up Migration\n{MAKE}{ADD}\n---- down migration\n{DROP}"},
    "node-sqlite": {"1-a.sql": f"-- Up\n{MAKE}{ADD}\n-- Down\n{DROP}"},
    "MyBatis": {"bootstrap.sql": MAKE, "1_b.sql": f"-- // B.\n-- @DELIMITER |\n{ADD[:-1]}|\n-- //@UNDO\n{DROP}", "onabort.sql": DROP},
    "Play": {"default/1.sql": f"# It's first\n# --- !Ups\n{MAKE}\n# --- !Downs\n{DROP}", "default/2.sql": f"-- !Ups\n{ADD}\n-- !Downs\n{DROP}"},
    "Liquibase": {"1.sql": f"--liquibase formatted sql\n--changeset a:1\n{MAKE[:-1]}\n--rollback {DROP}\n--changeset a:2\n{ADD}"},
    "Flyway": {"V1__a.sql": MAKE, "x/V1.1__drill_down.sql": OLD, "R__b.sql": RENAME, "U1__a.sql": DROP, "afterClean.sql": DROP},
    "Flyway's baseline": {"V1__a.sql": "create table gone (a int);", "B1__a.sql": DROP, "V2__b.sql": DROP, "B2.0__all.sql": MAKE, "V10__b.sql": ADD},
    "Sqitch": {
        "sqitch.plan": "%project=p\n\nz 2031-01-01T00:00:00Z A <a@b.test> # Z\nb [z]\n@v1\nb [b@v1]\n",
        "deploy/z.sql": MAKE, "deploy/b@v1.sql": OLD, "deploy/b.sql": RENAME, "revert/z.sql": DROP,
    },
    "files in no order": {"t.sql": DROP + MAKE + ADD, "functions.sql": "select 1;"},
}  # fmt: skip


@pytest.mark.parametrize("tool", LAYOUTS)
def test_each_layout_is_applied_in_order_and_only_forwards(tmp_path, tool):
    catalog, warnings = read(tmp_path, LAYOUTS[tool])
    assert (columns(catalog), warnings) == ({"t": ["a", "b"]}, [])


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"apply/1.sql": MAKE, "unapply/1.sql": DROP}, "both change `t`"),
        ({"create.sql": MAKE, "add.sql": ADD}, "both change `t`"),
        ({"schema.sql": MAKE, "migrations/1.sql": MAKE}, "both change `t`"),
        ({"1_create.sql": MAKE, "1_revert_it.sql": DROP}, "the same number"),
        ({"1_a.mysql.up.sql": MAKE, "1_a.postgres.up.sql": MAKE}, "the same number"),
        ({"mysql/V1__a.sql": MAKE, "postgres/V1__a.sql": MAKE}, "the same version"),
        ({"V1__a.sql": MAKE, "U2__b.sql": ADD}, "undoes no migration"),
        ({"1.sql": MAKE, "main.yaml": "databaseChangeLog: []"}, "a Liquibase changelog"),
    ],
)
def test_a_folder_that_fits_no_layout_is_refused(tmp_path, files, reason):
    with pytest.raises(Problem) as raised:
        read(tmp_path, files)
    assert reason in raised.value.diagnostic.message
    assert "pg_dump" in raised.value.diagnostic.help


@pytest.mark.parametrize(
    ("ddl", "schema"),
    [
        ("create table ${flyway:defaultSchema}.t (a int)", ""),
        ('create table "${schema}"."t" (a int)', ""),
        ('create table {{ index .Options "Namespace" }}.t (a int)', ""),
        ("create table :schema.t (a int)", ""),
        (f"set search_path to ${{schema}}; {MAKE}", ""),
        (f'set search_path = "$user", public; {MAKE}', "public"),
        (f"set local search_path to '$user', app; {MAKE}", "app"),
        (f"select set_config('search_path', '\"$user\", app', false); {MAKE}", "app"),
        (f"set search_path to app; set search_path to default; {MAKE}", ""),
    ],
)
def test_a_schema_that_is_named_at_deployment_is_the_default_one(tmp_path, ddl, schema):
    catalog, warnings = read(tmp_path, {"1.sql": ddl})
    assert ([(t.schema, t.name) for t in catalog.tables], warnings) == ([(schema, "t")], [])


@pytest.mark.parametrize("name", ["${prefix}t", "t_${suffix}", '"${prefix}t"', "t{{.suffix}}"])
def test_a_table_whose_name_is_filled_in_is_reported(name):
    catalog, [warning] = parse(f"create table {name} (a int)")
    assert not catalog.tables
    assert "pg_dump" in warning.help


def test_ddl_that_is_built_as_it_runs_is_reported():
    catalog, [warning] = parse("""
        create table t (a int primary key);
        create function rekey(name text) returns void language plpgsql as $$ begin
          execute format('alter table %I drop constraint t_pkey, add primary key (a, b)', name);
        end $$;
        select rekey('t');
    """)
    assert "cannot follow" in warning.message
    assert [(table.primary_key, table.is_open) for table in catalog.tables] == [([], True)]


@pytest.mark.parametrize(("ending", "made"), [("", []), ("call tally();", ["report"])])
def test_a_procedure_leaves_only_lasting_tables_and_only_when_called(ending, made):
    procedure = """create procedure tally() begin
        create temporary table t (x int); alter table t add y int;
        if (select case when 1 then 1 end) then create table work (a int); end if;
        drop table work; create table report (a int);
    end;"""
    catalog, _ = parse(MAKE + procedure + ending, "mysql")
    assert columns(catalog) == {name: ["a"] for name in ["t", *made]}


KEY_CHANGES = {
    "postgresql": [
        "alter table t drop constraint t_pkey",
        "alter table t drop column b",
        "alter table t rename to u; alter table u drop constraint if exists t_pkey; alter table u rename to t",
        "alter index t_pkey rename to k; alter table t rename constraint k to l; alter table t drop constraint l",
        "create unique index i on t (c, a); alter table t drop constraint t_pkey, add primary key using index i",
        "alter table t add constraint k primary key (c), drop constraint t_pkey",
        "alter table t add constraint k unique (c); alter table t drop constraint k",
        "do $$ begin alter table t drop constraint t_pkey; alter table t drop column c; end $$",
        "alter table t rename to u; create table t (like u including all)",
        "drop table t; create table t (a int constraint k primary key); alter table t drop constraint k",
    ],
    "mysql": [
        "alter table t drop primary key",
        "drop index `PRIMARY` on t",
        "alter table t drop primary key, drop column b, modify c int primary key",
        "alter table t add primary key (c), drop primary key",
        "alter table t change A d int",
        "rename table t to u; create table t like u",
    ],
}


@pytest.mark.parametrize(
    ("db", "change"),
    [(dialect, change) for dialect, changes in KEY_CHANGES.items() for change in changes],
    indirect=["db"],
)
def test_a_primary_key_is_the_databases_own(db, change):
    db.define("create table t (a int, b int, c int, primary key (a, b))")
    for statement in change.split(";") if db.dialect == "mysql" else [change]:
        db.define(statement)
    home = db.pick(postgresql="'public'", mysql="database()")
    real = db.sql(f"""select column_name from information_schema.table_constraints
        join information_schema.key_column_usage using (table_schema, table_name, constraint_name)
        where table_schema = {home} and table_name = 't' and constraint_type = 'PRIMARY KEY'
        order by ordinal_position""")
    assert parse(db.schema, db.dialect)[0].find("t").primary_key == [name for (name,) in real]


def imported(db, monkeypatch):
    db.project.write("schema.sql", db.schema)
    monkeypatch.setenv("DB_DATABASE", db.url)
    done = db.project.toolc("import", "schema.sql", "--dialect", db.dialect, "--all")
    assert done.exit_code == 0, done.output
    return db.project.build()


def test_a_binary_key_is_read_and_given_as_a_string(db, monkeypatch):
    uuid = "0a1b2c3d-4e5f-4071-8293-a4b5c6d7e8f9"
    digits, type = (
        uuid.replace("-", ""),
        db.pick(sqlite="blob", postgresql="bytea", mysql="binary(16)"),
    )
    db.define(f"create table parcels (id {type} primary key, scan {type}, weight int)")
    value = f"'\\x{digits}'" if db.dialect == "postgresql" else f"x'{digits}'"
    db.sql(f"insert into parcels (id, weight) values ({value}, 75)")
    key = uuid if db.dialect == "mysql" else digits
    text = call(imported(db, monkeypatch), "get_parcels", {"id": key}).text
    assert f"id: {key}" in text
    assert "weight: 75" in text


@pytest.mark.parametrize("db", ["mysql"], indirect=True)
def test_a_swapped_uuid_is_the_one_that_the_application_knows(db, monkeypatch):
    uuid = "0a1b2c3d-4e5f-1071-8293-a4b5c6d7e8f9"
    db.define("create table parcels (id binary(16) default (uuid_to_bin(uuid(), 1)) primary key)")
    db.sql(f"insert into parcels values (uuid_to_bin('{uuid}', 1))")
    assert call(imported(db, monkeypatch), "get_parcels", {"id": uuid}).text == f"id: {uuid}"


def test_names_in_any_script_are_imported(db, monkeypatch):
    db.define("create table people (id integer primary key, नाम varchar(9), ชื่อ text, Âge int)")
    db.define("create index by_name on people (नाम)")
    db.sql("insert into people values (1, 'a', 'b', 7)")
    package = imported(db, monkeypatch)
    assert call(package, "get_people", {"id": 1}).text == "id: 1\nनाम: a\nชื่อ: b\nÂge: 7"
    [name] = (name for name in package.TOOLS if name.startswith("list_people"))
    [argument] = package.TOOLS[name].parameters["properties"]
    assert "ชื่อ" in call(package, name, {argument: "a"}).text


@pytest.mark.parametrize("db", ["postgresql", "mysql"], indirect=True)
def test_an_enum_column_is_an_enum_argument(db, monkeypatch):
    history = db.pick(
        postgresql=[
            "create type state as enum ('gone')",
            "create table tickets (id int primary key, state state)",
            "do $$ begin create type \"New\" as enum ('no', 'old'); end $$",
            'alter table tickets alter state type public."New" using state::text::"New"',
            'alter type state rename to old; alter type "New" rename to state; drop type old',
            "alter type state add value 'it''s' before 'old'",
            "alter type state rename value 'old' to '1'",
        ],
        mysql=[
            "create table tickets (id int primary key, state enum('gone'))",
            "alter table tickets modify state enum('no', 'it\\'s', '1') character set utf8mb4",
        ],
    )
    for statement in [*history, "create index by_state on tickets (state)"]:
        db.define(statement)
    db.sql("insert into tickets values (7, '1'), (8, 'no')")
    package, name = imported(db, monkeypatch), "list_tickets_by_state"
    assert package.TOOLS[name].parameters["properties"]["state"]["enum"] == ["no", "it's", "1"]
    text = call(package, name, {"state": "1"}).text
    assert ("7" in text, "8" in text) == (True, False)
