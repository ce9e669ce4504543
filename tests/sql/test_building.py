"""What a build says of SQL, with no database anywhere."""

import json
import subprocess
import sys
import textwrap

import pytest

SCHEMA = """
create table orders (id integer primary key, customer text not null, total numeric, paid boolean, password text);
create table items (order_id integer, sku text, "group" text, picture blob, primary key (order_id, sku));
create index by_customer on orders (customer);
create index by_group on items ("group");
"""
HEAD = """name: shop
context: {user_id: {type: string}}
services:
  api: {}
  db: {database: {env: SHOP_DB}, dialect: %s, schema: %s}
tools:
"""


def spec(project, tools, dialect="sqlite", schema="schema.sql"):
    project.write("specs/schema.sql", SCHEMA)
    project.write(
        "specs/spec.yaml", HEAD % (dialect, schema) + textwrap.indent(textwrap.dedent(tools), "  ")
    )


def tool(statement, more="", name="get", rest=""):
    args = "{n: {type: integer}, sort: {enum: [a, b]}, loose: {enum: [a], optional: true}}"
    step = f"{{sql: {json.dumps(statement)}, service: db, as: rows, {more}}}"
    return f"{name}: {{description: Get it., args: {args}, steps: [{step}], {rest}}}\n"


def pointed_at(project, finding):
    line = (project.folder / finding["file"]).read_text().split("\n")[finding["line"] - 1]
    return line[finding["column"] - 1 :]


@pytest.mark.parametrize(
    ("written", "message", "place"),
    [
        (
            tool("select :n, totl from orders"),
            "no column `totl` in `orders`. Did you mean `total`?",
            "totl",
        ),
        (
            tool("select 1 from orders where id in (:n) and\n  custmer = 1"),
            "mean `customer`",
            "custmer",
        ),
        (tool('select "totl" from orders'), "mean `total`", '\\"totl'),
        (tool("select id from ordrs"), "no table `ordrs`. Did you mean `orders`?", "ordrs"),
        (
            tool("select id from orders", rest="result: '{rows[0].total}'"),
            "no field `total`",
            "total}",
        ),
        (
            tool("select * from orders", rest="result: '{rows[0].customer * 2}'"),
            "is text",
            "rows[0]",
        ),
        (
            tool("select * from orders", rest="result: '{rows[0].total.cents}'"),
            "is a number",
            "cents",
        ),
        (
            tool("select * from orders", rest="result: '{rows[0].id[0]}'"),
            "is a number",
            "rows[0]",
        ),
        (
            tool("delete from orders where id = :n", rest="result: '{rows[0].id}'"),
            "no field `id`",
            "id}",
        ),
        (tool("select :srt"), "Nothing gives a value for `:srt`. Did you mean `sort`?", ":srt"),
        (tool("select :context.user"), "mean `user_id`", "user"),
        (tool("select ':x'", "with: {x: 1}"), "has no `:x`", "x: 1"),
        (tool("select 1 where 1 in :n"), "After `in` comes a list", ":n"),
        (tool("select {n}"), "SQL is no template", "{n}"),
        (tool("select ?"), "not how a placeholder is written", "?"),
        (tool("select 'a"), "never closed", "'a"),
        (tool("select 1; drop table orders"), "A second statement", "drop"),
        (tool(["commit", "delete from orders"], "effect: read"), "one transaction", "commit"),
        (tool("-- nothing"), "no statement", '"--'),
        (tool("missing.sql"), "Cannot read", '"missing'),
        (
            tool(
                "select id from orders order by :sort", "fragments: {sort: {a: id, b: totl desc}}"
            ),
            "mean `total`",
            "totl",
        ),
        (
            tool(
                "select id from orders order by :sort", "fragments: {sort: {a: id, b: 'id; drop'}}"
            ),
            "A second",
            "drop",
        ),
        (
            tool("select id from orders order by :sort", "fragments: {sort: {a: id}}"),
            "no fragment for `b`",
            "sort: {a",
        ),
        (
            tool("select id from orders order by :n", "fragments: {n: {a: id}}"),
            "with an `enum`",
            "n: {a",
        ),
        (
            tool("select id from orders order by :loose", "fragments: {loose: {a: id}}"),
            "left out",
            "loose: {a",
        ),
        (
            tool("select 1").replace("service: db", "service: api"),
            "`api` is an HTTP service",
            "api",
        ),
        ("get: {description: Get it., request: {service: db, get: /}}", "`db` is a database", "db"),
    ],
)
def test_a_mistake_is_one_error_at_its_place(project, written, message, place):
    spec(project, written)
    [error] = project.findings()
    assert message in error["message"]
    assert pointed_at(project, error).startswith(place)


@pytest.mark.parametrize(
    ("service", "message"),
    [
        (
            "{database: {env: A}, dialect: mysql, base_url: 'http://a.test'}",
            "is for an HTTP service",
        ),
        ("{database: {env: A}}", "needs a `dialect`"),
        ("{database: 'postgresql://a:hunter2@b/c', dialect: postgresql}", "A URL is a secret"),
        ("{database: {file: shop.db}, dialect: sqlite}", "not the database"),
        ("{dialect: sqlite}", "goes with `database`"),
        ("{database: a.db, schema: spec.yaml}", "creates no table"),
        ("{database: a.db, schema: .}", "holds no .sql file"),
    ],
)
def test_a_faulty_service_is_one_error(project, service, message):
    [error] = project.findings(f"services:\n  db: {service}\ntools:\n  {tool('select 1')}")
    assert message in error["message"]


def test_an_error_in_a_file_points_into_it(project):
    project.write("specs/the query.sql", "-- All of them.\nselect id,\n  totl\nfrom orders;\n")
    spec(project, tool("the query.sql"))
    [error] = project.findings()
    assert (error["file"], error["line"], error["column"]) == ("specs/the query.sql", 3, 3)


def test_migrations_apply_in_order_and_only_upwards(project):
    for name, text in {
        "1_start.up.sql": "create table t (a int);",
        "1_start.down.sql": "drop table t;",
        "2_more.sql": "-- +goose Up\nalter table t add b int;\n-- +goose Down\nalter table t drop b;",
        "10_last/migration.sql": "alter table t rename column b to c;",
    }.items():
        project.write(f"migrations/{name}", text)
    spec(project, tool("select a, c, b from t"), schema="../migrations")
    assert [error["message"] for error in project.findings()] == ["There is no column `b` in `t`."]
    project.write("migrations/11_again.sql", "alter table t add b int;")
    assert not project.findings()


@pytest.mark.parametrize("db", ["postgresql"], indirect=True)
def test_a_real_dump_is_a_schema(db):
    db.sql(
        "create view big as select o.id, (o.total * 2)::numeric as twice from orders o join orders p using (id)"
    )
    db.sql("create function f() returns int language plpgsql as 'begin drop table orders; end'")
    db.sql("update orders set note = 'it''s; drop table orders'")
    dump = subprocess.run(["pg_dump", db.url], capture_output=True, text=True, check=True).stdout
    db.project.write("specs/dump.sql", dump)
    spec(
        db.project,
        tool("select twice, note, thrice from big join public.orders using (id)"),
        db.dialect,
        "dump.sql",
    )
    [error] = db.project.findings()
    assert "no column `thrice`" in error["message"]


def rules(project, *names):
    found = project.findings(severity="warning")
    return [(finding["rule"], finding["tool"]) for finding in found if finding["rule"] in names]


@pytest.mark.parametrize(
    ("statement", "effect", "is_parsed", "writes"),
    [
        ("select 1", "", True, False),
        ("with a as (delete from orders returning id) select * from a", "", True, True),
        ("select id from orders for update", "", True, True),
        ("select id into other from orders", "", True, True),
        ("select nextval('s')", "effect: write", True, True),
        (["create temp table t (a int)", "select a from t"], "", False, True),
        ("select from where", "", False, True),
        ("explain (costs off) select 1", "effect: read", False, False),
    ],
)
def test_reads_are_told_from_writes(project, statement, effect, is_parsed, writes):
    spec(project, tool(statement, effect), "postgresql")
    assert bool(rules(project, "unchecked-sql")) != is_parsed
    assert project.build().TOOLS["get"].writes == writes


def test_a_write_that_is_called_a_read_is_a_warning(project):
    spec(project, tool("delete from orders where id = :n", "effect: read"))
    assert rules(project, "refused-read") == [("refused-read", "get")]


def test_a_change_of_every_row_is_reported(project):
    statements = {
        "wipe": "delete from orders",
        "pay": "update orders set paid = (select 1 from items where sku = 'a')",
        "meant": "delete from orders where true",
        "upsert": "insert into orders (id) values (1) on conflict (id) do update set paid = 1",
    }
    spec(project, "".join(tool(text, name=name) for name, text in statements.items()))
    assert rules(project, "missing-where") == [("missing-where", "wipe"), ("missing-where", "pay")]


@pytest.mark.parametrize(
    ("statement", "is_reported"),
    [
        ("select total from orders where id = :n", True),
        ("select :context.user_id from orders", True),
        ("select 1 from orders where customer = :context.user_id or id = :n", True),
        ("select 1 from orders where customer = :context.user_id union select 2 from orders", True),
        ("update orders set customer = :context.user_id where id = :n", True),
        ("select 1 from orders where id = :n and (customer = :context.user_id)", False),
        (
            "select 1 from items i join orders o on o.id = i.order_id and o.customer = :context.user_id",
            False,
        ),
        ("select 1 from (select * from orders) o where customer = :context.user_id", False),
        ("select 1 from orders o left join items i on o.customer = :context.user_id", True),
        (
            "select (select total from orders where id = :n) from orders where customer = :context.user_id",
            True,
        ),
        (
            "select (select p.total from orders p where p.id = o.id) from orders o where o.customer = :context.user_id",
            False,
        ),
        ("select o.id from items i left join orders o on o.customer = :context.user_id", False),
        ("insert into orders (customer) values ('a')", False),
        ("select sku from items", False),
    ],
)
def test_a_table_that_others_filter_by_context_is_reported(project, statement, is_reported):
    scoped = tool(
        "select id from orders where customer = :who", "with: {who: '{context.user_id}'}", "mine"
    )
    spec(project, scoped + tool(statement))
    assert rules(project, "unscoped-table") == [("unscoped-table", "get")] * is_reported


NOTES = """
create table notes (id integer primary key, owner text, body text);
create table settings (id integer primary key, owner text, name text, body text, unique (owner, name));
create table pages (id integer primary key, owner text, slug text, body text);
create unique index by_slug on pages (slug);
create table moved (id integer primary key, owner text, slug text, constraint old unique (slug));
alter table moved drop constraint old;
create unique index new on moved (owner, lower(slug));
"""
USER = ":context.user_id"
NOTE = f"into notes (id, owner, body) values (:n, {USER}, :sort)"
SETTING = f"into settings (owner, name, body) values ({USER}, :sort, 'a')"
UPDATE = "do update set body = excluded.body"
MERGE = f"merge into notes t using (values (:n, {USER})) s (id, owner) on t.id = s.id"


@pytest.mark.parametrize(
    ("dialect", "statement", "fix"),
    [
        ("sqlite", f"insert {NOTE} on conflict (id) {UPDATE}", f"where notes.owner = {USER}"),
        ("sqlite", f"insert {NOTE} on conflict {UPDATE}", "where notes.owner"),
        ("sqlite", f"insert {NOTE} on conflict (id) {UPDATE} where excluded.owner = {USER}", "where"),
        ("sqlite", f"insert {NOTE} on conflict (id) {UPDATE} where owner = {USER} or id = 1", "where"),
        ("sqlite", f"insert {NOTE} on conflict (id) {UPDATE} where owner = {USER}", None),
        ("postgresql", f"insert {NOTE} on conflict (id) {UPDATE} where notes.owner = excluded.owner", None),
        ("postgresql", f"insert {NOTE} on conflict on constraint notes_pkey {UPDATE}", "where"),
        ("postgresql", f"with a as (insert {NOTE} on conflict (id) {UPDATE} returning id) select id from a", "where"),
        ("postgresql", f"insert {NOTE} on conflict do nothing", None),
        ("postgresql", f"insert {SETTING} on conflict (owner, name) {UPDATE}", None),
        ("sqlite", f"insert or replace {NOTE}", "each unique key"),
        ("sqlite", f"insert or replace {SETTING}", None),
        ("sqlite", f"update or replace notes set id = :n where owner = {USER}", "each unique key"),
        ("sqlite", f"replace into pages (owner, slug) values ({USER}, :sort)", "each unique key"),
        ("sqlite", f"replace into moved (owner, slug) values ({USER}, :sort)", None),
        ("mysql", f"replace {NOTE}", "each unique key"),
        ("mysql", f"replace into settings values (:n, {USER}, :sort, 'a')", "each unique key"),
        ("mysql", f"insert {NOTE} on duplicate key update body = values(body)", f"if(owner = {USER}"),
        ("mysql", f"insert {NOTE} on duplicate key update body = if(owner = {USER}, values(body), body)", None),
        ("mysql", f"insert {NOTE} as new on duplicate key update body = if(owner = new.owner, new.body, body)", None),
        ("mysql", f"insert {NOTE} on duplicate key update owner = {USER}, body = if(owner = {USER}, 'a', body)", "Guard"),
        ("mysql", f"insert {NOTE} on duplicate key update id = id", None),
        ("mysql", f"insert {SETTING} on duplicate key update body = values(body)", None),
        ("postgresql", f"{MERGE} when matched then update set owner = s.owner", "condition"),
        ("postgresql", f"{MERGE} and t.owner = s.owner when matched then update set body = 'a'", None),
        ("postgresql", f"{MERGE} when matched and t.owner = {USER} then delete", None),
        ("postgresql", f"{MERGE} when matched and s.owner = {USER} then delete", "condition"),
        ("postgresql", f"{MERGE} and t.owner = s.owner when not matched by source then delete", "condition"),
        ("postgresql", f"{MERGE} when matched then do nothing when not matched then insert (id, owner) values (s.id, s.owner)", None),
    ],
)  # fmt: skip
def test_an_upsert_that_can_take_anothers_row_is_reported(project, dialect, statement, fix):
    project.write("specs/notes.sql", NOTES)
    tables = ("notes", "settings", "pages", "moved")
    mine = tool([f"select id from {table} where owner = {USER}" for table in tables], name="mine")
    spec(project, mine + tool(statement), dialect, "notes.sql")
    assert not project.findings()
    found = [f for f in project.findings(severity="warning") if f["rule"] == "unscoped-table"]
    assert [fix in finding["help"] for finding in found] == ([True] if fix else [])


def test_unsafe_upserts_are_reported_however_few_tools_filter_their_table(project):
    project.write("specs/notes.sql", NOTES)
    upserts = "".join(tool(f"replace {NOTE}", name=name) for name in ("a", "b"))
    for others, reported in [
        ("", ["a", "b"]),
        (tool(f"select id from notes where owner = {USER}"), ["a", "b"]),
        # The table is everyone's, and its `owner` only says who wrote last.
        (tool("select id from notes"), []),
    ]:
        spec(project, upserts + others, schema="notes.sql")
        assert [name for _, name in rules(project, "unscoped-table")] == reported


@pytest.mark.slow
def test_a_project_without_sql_does_not_load_the_parser(project):
    project.write("specs/spec.yaml", "tools: {a: {description: Say it., result: a}}")
    code = "import sys\nfrom toolc.cli import main\nmain(['build'], standalone_mode=False)\nprint('sqlglot' in sys.modules)"
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
        == "False\n"
    )


def test_a_changed_file_voids_a_draft(project, monkeypatch):
    monkeypatch.setenv("SHOP_DB", "unopened.db")
    project.write("specs/drop.sql", "delete from orders where id = :n")
    spec(project, tool("drop.sql"))
    draft = project.toolc("call", "get", "n=1", "sort=a").stdout.split("(draft ")[1].split(",")[0]
    project.write("specs/drop.sql", "delete from orders where id > :n")
    assert "changed" in project.toolc("drafts", "approve", draft, input="y\n").output


@pytest.mark.parametrize(
    ("statement", "more", "rule"),
    [
        ("select id from orders order by id, :sort desc", "", "wrong-type"),
        ("select id from orders order by (:sort) collate nocase", "", "wrong-type"),
        ("select count(*) from orders group by :sort", "", "wrong-type"),
        ("select sum(total) over (partition by :sort) from orders", "", "wrong-type"),
        ("select id from orders where customer like '%{n}%'", "", "wrong-type"),
        ("select id from orders where customer = '{context.user_id}'", "", "wrong-type"),
        ("select id from orders where customer like '%:sort%'", "", "wrong-type"),
        ("select id from orders where customer = ':context.user_id'", "", "wrong-type"),
        ("select id from orders where id = :key", "with: {key: n}", "yaml-slip"),
        ('select id from orders where password = "custmer"', "", "unknown-name"),
        ("select id from orders where customer = '{other}' order by total * :n, 1", "", None),
        ("select :sort, count(*) from orders where customer <> 'a:n' group by :sort, id", "", None),
    ],
)
def test_a_value_that_would_do_nothing_is_an_error(project, statement, more, rule):
    spec(project, tool(statement, more))
    assert [finding["rule"] for finding in project.findings()] == ([rule] if rule else [])


def test_a_json_column_is_checked_inside_a_function(project):
    spec(project, tool("select upper(custmer -> 'a'), upper(customer -> 'a') from orders"))
    [finding] = project.findings()
    assert pointed_at(project, finding).startswith("custmer")


@pytest.mark.parametrize(
    ("dialect", "text"),
    [
        ("mysql", "create table a (n int);--> statement-breakpoint\ncreate table b (x int);"),
        ("mysql", "--liquibase formatted sql\n--changeset ada:1 it's new\ncreate table b (x int);"),
        (
            "sqlite",
            "INSERT INTO sqlite_schema(type,name,tbl_name,rootpage,sql)"
            "VALUES('table','b','b',0,'CREATE VIRTUAL TABLE b USING fts5(x)');",
        ),
    ],
)
def test_schemas_are_read_as_their_tools_write_them(project, dialect, text):
    spec(project, tool("select x from b"), dialect, "other.sql")
    project.write("specs/other.sql", text)
    assert project.findings() == []
    assert "unchecked-sql" not in [found["rule"] for found in project.findings(severity="warning")]


@pytest.mark.parametrize("written", ["':memory.who'", "'{memory.who}'", "':settings.who'"])
def test_memory_or_a_setting_in_quotes_is_an_error(project, written):
    spec(project, tool(f"select id from orders where customer = {written}"))
    project.write("specs/more.yaml", "memory: {who: {type: string}}\nsettings: {who: {env: WHO}}\n")
    [found] = project.findings()
    assert "would be sent as these characters" in found["message"]


def test_a_table_that_is_scoped_by_memory_and_a_silence_for_one_value(project):
    project.write("specs/schema.sql", "create table notes (tenant text, owner text, body text);")
    select = "select body from notes where tenant = :context.tenant"
    spec = f"""
        context: {{tenant: {{type: string}}}}
        memory: {{who: {{type: string}}}}
        services: {{db: {{database: {{env: DB}}, dialect: sqlite, schema: schema.sql}}}}
        tools:
          a: {{description: Get it., steps: [{{service: db, sql: {select} and owner = :memory.who}}]}}
          b: {{description: Get it., steps: [{{service: db, sql: {select} and owner = :memory.who}}]}}
          c: {{description: Get it., steps: [{{service: db, sql: select body from notes}}], lint: LINT}}
    """

    def unscoped(lint):
        found = project.findings(spec.replace("LINT", lint), "warning")
        return [it["message"].split("`")[3] for it in found if it["rule"] == "unscoped-table"]

    assert unscoped("{}") == ["memory.who", "context.tenant"]
    assert unscoped('{ignore: ["unscoped-table:memory.who"]}') == ["context.tenant"]
