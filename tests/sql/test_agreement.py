"""The checker against the real databases: it refuses what they refuse, and nothing else."""

from pathlib import Path

import pytest

from toolc.diagnostics import Span
from toolc.sql.analysis import check_statement
from toolc.sql.ddl import read_schema

MIGRATIONS = {
    "all": """
        create table people (id integer primary key, name varchar(40), boss integer, old_name text, gone text)
        alter table people add column city varchar(40)
        alter table people rename column old_name to nick
        alter table people drop column gone
        create table draft (order_id integer, sku varchar(20), quantity integer, primary key (order_id, sku))
        alter table draft rename to items
        create table scrap (a integer)
        drop table scrap
        create view spend as select customer, sum(total) as spent from orders group by customer
        create view pairs (one, other) as select a.id, b.id from people a join people b on b.boss = a.id
        create table copied as select id, name as label from people
    """,
    "sqlite": """
        create table "Odd Name" ([first one], `key` text, 'third')
        create virtual table search using fts5(body)
        create view everyone as select * from people
        alter table people add late text
        create trigger keep after insert on items begin update people set city = 'x'; delete from copied; end
    """,
    "postgresql": """
        create schema audit
        create table audit.log ("At" timestamptz, tags text[], doc jsonb, exclude int)
        create table bosses (bonus numeric) inherits (people)
        alter table people add column if not exists late text, alter column nick type varchar(9) using nick::varchar(9)
        create table events (day date, n int) partition by range (day)
        create table events_a partition of events default
        create table twin (like items including all, extra int)
        create materialized view tally as select count(*) as n from orders with no data
        create sequence tickets
        create function shout(people) returns text language sql as 'select upper($1.name)'
        create table events_b (day date, n int)
        alter table events attach partition events_b for values from ('2031-01-01') to ('2032-01-01')
        alter table events add place text
        create table doomed (a int)
        create view on_doomed as select a from doomed
        drop table doomed cascade
        create materialized view if not exists on_doomed as select 1 as b
        begin; create temp table people (x int) on commit drop; commit; alter table people add latest text
        do $$ begin if true then alter table items add column added int; end if; end $$
        create function noop() returns void language plpgsql as $f$ begin drop table people; end; $f$
    """,
    "mysql": """
        create table `odd name` (`key` int unsigned not null auto_increment, body text, primary key (`key`), fulltext key (body)) engine=InnoDB comment 'a;b'
        alter table people add (late text, later text), change nick handle varchar(9) after id, add index by_city (city)
        create table twin like items
        rename tables twin to sibling
        drop temporary table if exists people
        create table swapped (a int, b text, h int invisible) /*M! with system versioning */
        /*!50001 create algorithm=undefined view hidden as select id as ident from people */
    """,
}
# Each database is asked which of these are valid.
STATEMENTS = {
    "all": """
        select id, name, city from people
        select nmae from people
        select old_name from people
        select gone from people
        select * from draft
        select * from scrap
        select sku from items where quantity > 1
        select spent from spend order by customer
        select total from spend
        select one, other from pairs
        select label from copied
        select name from copied
        select p.name from people p join orders o on o.customer = p.name
        select people.name from people p
        select p.total from people p, orders o
        select id from people, orders
        select id from people join orders using (id)
        select id from people join items using (id)
        select id, name from people natural join copied
        select name as n from people order by n
        select name as n from people where n = 'a'
        select name as n, count(*) from people group by n
        select name as n, n from people
        select (select max(total) from orders where customer = name) from people
        select (select max(totl) from orders where customer = name) from people
        select 1 from people p where exists (select 1 from orders o where o.id = p.id and p.boss = total)
        select t.a from (select id as a from people) t
        select t.id from (select id as a from people) t
        select t.name from (select * from people) t
        with a as (select id from people), b (k) as (select id from a) select k from b
        with a as (select id from people) select name from a
        with people as (select 1 as only_this) select only_this from people
        with recursive up (n) as (select 1 union all select n + 1 from up where n < 3) select n from up
        select id from people union select order_id from items order by id
        select id from people union select id from items
        select row_number() over w, sum(total) over (partition by status order by id) from orders window w as (order by id)
        select sum(total) over (partition by state) from orders
        select case when totl > 1 then 1 end from orders
        select current_date, current_timestamp, true, null
        select ID, People.NAME from people where id = 1 and 1 = 0 group by id, name having count(*) > 0
        select 1 from (people p join orders o on p.id = o.id) left join items i on i.order_id = o.id
        select 1 from people p join orders o on p.id = o.nope
        insert into people (id, name) values (71, 'a')
        insert into people (id, nome) values (72, 'a')
        insert into people (id, name) values (73)
        insert into copied values (1, 'a', 2)
        insert into copied values (1, 'a')
        insert into copied (id) select id, name from people
        insert into copied (id, label) select * from (select id, name from people) t
        insert into copied (id, label) values (1, 'a'), (2)
        select id, name from people union select order_id from items
        select id from people union all select order_id from items except select id, total from orders
        select id, label from copied union select * from copied
        select id from people union select order_id from items order by ident
        select id as n from people union select order_id from items order by n desc, 1
        insert into peeple (id) values (74)
        insert into copied (id, label) select id, nome from people
        update people set city = name where boss in (select id from orders)
        update people set town = name
        update people set city = town
        delete from items where sku = 'x' returning quantity
        delete from items where sku = 'x' returning amount
        delete from items where code = 'x'
    """,
    "sqlite": """
        select [first one], "key", third, rowid from "odd name"
        select late from everyone
        select body, bm25(search), rank from search where search match 'a'
        select value, j.key from people, json_each(people.nick) j
        select value from people p, json_each(p.nik)
        select value from json_each(p.nick), people p
        select id from people union select order_id from items order by order_id
        select name from people where city = "Bern"
        select name from sqlite_master
        select name collate nocase, nick ->> '$.a' from people where name glob 'a*'
        select name from main.people
        insert or ignore into items values (1, 'a', 1) on conflict (order_id, sku) do update set quantity = quantity + excluded.quantity
        insert into items values (1, 'a', 1) on conflict (order_id, sku) do update set quantity = excluded.amount
        replace into people (id, name) values (1, 'a')
        update or ignore people set city = o.status from orders o where o.id = people.id
    """,
    "postgresql": """
        select "At", tags[1], doc ->> 'a', doc #> '{a}', exclude from audit.log where doc ? 'a' and 'x' = any(tags)
        select At from audit.log
        select "Name" from people
        select p.id from people p, orders o order by id
        select bonus, late, name from bosses
        select day from events_a
        select place from events_b
        select b from on_doomed
        select p.shout from people p
        select latest from people
        with recursive r(id) as (select 1 union all select id from r) cycle id set again using path select again from r
        select extra, sku from twin
        select added from items
        select last_value from tickets
        select relname from pg_class union select table_name from information_schema.tables
        select to_jsonb(p), p.ctid, current_user, user, session_user, localtime from people p
        select t, n from audit.log, unnest(tags) with ordinality as u(t, n)
        select t from audit.log, jsonb_each(dok) t
        select t from audit.log l, lateral jsonb_array_elements(l.doc -> 'a') t, generate_series(1, exclude) g
        select g from people, generate_series(1, bos) g
        insert into copied values (1)
        insert into copied as c (id) values (1, 'a')
        select g, e.key from generate_series(1, 2) g, jsonb_each('{}') e
        select x from people p, lateral (select p.id + 1 as x) l
        select x from people p, (select p.id + 1 as x) l
        select distinct on (customer) customer, total from orders order by customer, total desc
        select status, count(*) from orders group by status order by count
        select count from (select count(*) from orders) c
        select count(*) filter (where total > 1), percentile_cont(0.5) within group (order by total) from orders
        select extract(year from day), make_interval(days => n), day at time zone 'utc', 'a' collate "C" from events
        select k from (values (1)) v(k)
        select column1 from (values (1)) v
        select normalize(name, nfc), xmlelement(name foo, name), trim(both 'x' from name), overlay(name placing 'x' from 1) from people
        select x.a from jsonb_to_recordset('[]') as x(a int)
        select array(select id from people), (select max(n) from events)
        select id from people order by id fetch first 1 row only for update of people skip locked
        with gone as (delete from items returning *) insert into twin (sku, order_id) select sku, order_id from gone
        insert into people as p (id) values (1) on conflict (id) do update set (name, city) = ('a', p.nick) where p.boss is null
        update people p set city = default, name = o.customer from orders o where o.id = p.id returning o.total
        delete from items i using orders o where o.id = i.order_id and o.nope
        merge into copied c using people p on c.id = p.id when matched then update set label = name when not matched then insert (id, label) values (p.id, name)
    """,
    "mysql": """
        select `key`, match(body) against('a' in boolean mode) from `odd name`
        select handle, later from people use index (by_city)
        select nick from people
        select sku from sibling
        select h, row_start from swapped
        select ident from hidden
        select "text", @@version, utc_timestamp, current_user, 1 from dual
        select timestampdiff(day, now(), now()), date_add(now(), interval id day), convert(name using utf8mb4), convert(id, char), get_format(date, 'EUR') from people
        select group_concat(name order by id separator ','), count(*) as n from people having n > 0
        select j.a from json_table('[]', '$[*]' columns (a int path '$')) j
        select j.a from people p, json_table(p.handel, '$[*]' columns (a int path '$')) j
        insert into people set id = 81, name = 'a' on duplicate key update name = values(name), city = name
        insert ignore into people (id, boss) values (82, id)
        update people p join orders o on o.id = p.id set p.city = o.status, note = 'x'
        update people p join orders o on o.id = p.id set p.note = 'x'
        delete i from items i join orders o on o.id = i.order_id
        delete from i using items i, orders o where o.id = i.order_id
        delete from items order by quantity limit 1
    """,
}


def lines(by_dialect, dialect):
    return [
        line.strip()
        for line in (by_dialect["all"] + by_dialect[dialect]).split("\n")
        if line.strip()
    ]


@pytest.mark.parametrize("dialect", ["sqlite", "postgresql", "mysql"])
def test_a_temporary_table_of_a_migration_leaves_no_trace(dialect):
    ddl = """create table temp (a int); create table people (name text);
        create temporary table people (old text); alter table people add older text; drop table people;
        create temporary table scratch (a int);"""
    catalog, _ = read_schema([Span(Path("schema.sql"), ddl)], dialect)
    found = {table.name: [column.name for column in table.columns] for table in catalog.tables}
    assert found == {"temp": ["a"], "people": ["name"]}


def test_the_checker_and_the_database_agree(db):
    for statement in lines(MIGRATIONS, db.dialect):
        db.define(statement)
    catalog, warnings = read_schema([Span(Path("schema.sql"), db.schema)], db.dialect)
    assert not warnings
    disagreements, refused = [], 0
    with db.connect() as connection:
        for statement in lines(STATEMENTS, db.dialect):
            if db.server == "mysql" and ("returning" in statement or "row_start" in statement):
                # Only MariaDB has these, and the two share a dialect.
                continue
            # MySQL's table names follow the file system's letter case, which a build cannot know.
            real = statement.replace("People.", "people.") if db.dialect == "mysql" else statement
            try:
                connection.cursor().execute(real)
                refusal = None
            except Exception as error:
                refusal, refused = str(error), refused + 1
            analysis = check_statement(statement, catalog)
            errors = [remark.message for remark in analysis.remarks if remark.severity == "error"]
            if bool(errors) != bool(refusal) or not analysis.is_parsed:
                disagreements.append(f"{statement}: {errors} {refusal} {analysis.is_parsed}")
    assert not disagreements, "\n".join(disagreements)
    assert 30 < refused < 45
