"""`toolc test --probe`."""

import re
import textwrap

import pytest
import yaml

SERVICES = {
    "s": {"base_url": "http://127.0.0.1:1"},
    "db": {"database": {"env": "DB"}, "dialect": "sqlite", "schema": "db.sql"},
}
PRICES = """
    request:
      service: s
      get: /a
      reply:
        schema:
          properties:
            at: {type: string}
            note: {type: string}
            items: {items: {properties: {sku: {type: string}, price: {type: [number, "null"]}}, required: [sku, price]}}
          required: [at, items]
    result:
      - "{format_time(response.at, '%F')}"
      - {each: response.items, line: "{item.sku + ':'} {PRICE:.2f}"}
"""


@pytest.fixture
def probe(project):
    def probe(tool, *options, tests=()):
        written = {"description": "Do it.", **yaml.safe_load(tool)}
        written |= {"tests": list(tests)} if tests else {}
        spec = {"services": SERVICES, "tools": {"t": written}}
        project.write("specs/a.yaml", yaml.safe_dump(spec, sort_keys=False, width=200))
        project.write(
            "specs/db.sql",
            "create table sales (day text, total integer, units int, check (total is not null));",
        )
        return project.toolc("test", *options or ["--probe"]).output

    return probe


def faults(output):
    assert "Probed " in output, output
    return re.findall(r"error\[probe-failed\] t: (.*)", output)


def pasted(output):
    return yaml.safe_load(textwrap.dedent(re.search(r"handled[^\n]*:\n(.*?)\n\n", output, re.S)[1]))


def test_a_finding_is_a_small_test_that_fails_until_the_tool_is_fixed(probe):
    output = probe(PRICES.replace("PRICE", "item.price"))
    assert faults(output) == [
        "it fails when `items[0].price` in a reply is null."
        " `item.price` is missing, but a number is needed."
    ]
    assert re.search(r" \^{10}\n", output)
    [test] = pasted(output)
    assert test["replies"] == [
        {"json": {"at": "2031-03-04T09:00:00Z", "items": [{"sku": "some-sku", "price": None}]}}
    ]
    assert probe(PRICES.replace("PRICE", "item.price"), "-k", "t", tests=[test]).endswith(
        "1 failed\n"
    )
    fixed = probe(PRICES.replace("PRICE", "default(item.price, 0)"), tests=[test])
    assert (faults(fixed), fixed.endswith("1 passed, 0 failed\n")) == ([], True)


def test_a_failure_that_a_test_expects_is_no_finding(probe):
    tool = PRICES.replace("PRICE", "item.price")
    assert faults(probe(tool, tests=[pasted(probe(tool))[0] | {"error": True}])) == []


def test_a_fault_after_a_write_is_found_through_its_approval(probe):
    output = probe("""
        steps:
          - request: {service: s, post: /a, reply: {schema: {properties: {fee: {type: number}}}}}
            as: made
        result: "{made.fee:.2f}"
    """)
    assert pasted(output)[0]["approve"] and len(faults(output)) == 1


def test_rules_statuses_and_error_templates_are_no_faults(probe):
    output = probe("""
        args: {n: {type: integer}, code: {type: string, pattern: "^[A-Z]{2}-[0-9]+$"}, day: {type: string}}
        steps:
          - {require: n > 0, else: Too few.}
          - request: {service: s, get: "/{code}", errors: {404: "{response.n:.2f}", 5xx: Down.}}
        result: "{6 / n} {add_days(day, 1)}"
    """)
    assert faults(output) == [] and "skipped" not in output


@pytest.mark.parametrize(
    ("items", "count"),
    [
        # Nothing says that a price can be missing.
        ([{"price": 1}, {"price": 2}], 0),
        ([{"price": 1}, {"price": None}], 1),
        ([{"price": 1}, {}], 1),
        # Only those that are gone are seen to lack one.
        ([{"price": 1}, {"gone": True}], 0),
    ],
)
def test_with_no_schema_a_field_is_optional_only_if_a_test_shows_that(probe, items, count):
    tool = """
        request: {service: s, get: /a}
        result: {each: "[i for i in response if not i.gone]", line: "{item.price:.2f}", limit: 1}
    """
    assert len(faults(probe(tool, tests=[{"replies": [{"json": items}]}]))) == count


def test_a_reply_is_not_blamed_for_what_other_arguments_would_have_asked_for(probe):
    tool = """
        args: {to: {enum: [EUR, GBP]}, full: {type: boolean, default: false}}
        request: {service: s, get: /a}
        result: ["{response.rates[to]:.2f} {response.at[1]:.1f}", {if: full, line: "{response.fee:.2f}"}]
    """
    test = {"args": {"to": "EUR"}, "replies": [{"json": {"rates": {"EUR": 1}, "at": [1, 2]}}]}
    assert faults(probe(tool, tests=[test])) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sql", "when"),
    [
        ("select total as n from sales", ["a reply is empty"]),
        ("select count(*) as n from sales", []),
        ("select sum(total) as n from sales", ["`[0].n` in a reply is null"]),
        ("select coalesce(sum(total), 0) as n from sales", []),
        (
            "select total as n from sales where day = (select max(day) from sales)",
            ["a reply is empty"],
        ),
        ("select total as n from sales where exists (select 1 from sales)", ["a reply is empty"]),
        ("select count(*) over () as n from sales", ["a reply is empty"]),
        ("select count(*) as n from sales having count(*) > 1", ["a reply is empty"]),
        ("select (select count(*) from sales) as n", []),
        ("with t as (select count(*) as n from sales) select n from t", []),
        ("with a as (select count(*) as m from sales), b as (select m * 2 as n from a) select n from b", []),
        ("with a as (select count(*) as n from sales) select n from (select n from a) b", []),
        ("with a as (select count(*) as n from sales) select n from a join (select 1) b on true", []),
        ("select n from (select count(*) as n from sales) left join sales on total = 1", []),
        ("select n from (select count(*) as n from sales) join sales on total = 1", ["a reply is empty"]),
        ("select n from (select count(*) as n from sales), sales", ["a reply is empty"]),
        ("with recursive a(n) as (select 1 union select n + 1 from a where n < 3) select n from a", []),
        ("select cast(round(avg(total) * 2) as integer) as n from sales", ["`[0].n` in a reply is null"]),
        ("select count(*) as n from sales union all select count(*) from sales", []),
        ("insert into sales (total) values (1) returning total as n", []),
        (
            "insert or ignore into sales (total) values (1) returning total as n",
            ["a reply is empty"],
        ),
        (
            "insert into sales (total) values (1) on conflict do nothing returning total as n",
            ["a reply is empty"],
        ),
    ],
)  # fmt: skip
def test_rows_are_made_from_a_statements_columns(probe, sql, when):
    output = probe(
        f'{{steps: [{{sql: "{sql}", service: db, as: rows}}], result: "{{rows[0].n:d}}"}}'
    )
    assert [
        fault.removeprefix("it fails when ").partition(". ")[0] for fault in faults(output)
    ] == when


@pytest.mark.parametrize(
    ("sql", "may_be_null"),
    [
        ("select total as n from sales", False),
        ("select units as n from sales", True),
        ("select units as n from sales where units > 0", False),
        ("select * from (select units as n from sales)", True),
        ("select n from (select units as n from sales) where n is not null", False),
        ("select b.total as n from sales a left join sales b using (day) where a.total > 0", True),
        ("select b.total as n from sales a left join sales b using (day) where b.units > 0", False),
        ("select sum(total) as n from sales group by day", False),
    ],
)
def test_a_column_is_tried_as_null_where_the_schema_and_the_statement_allow(
    probe, sql, may_be_null
):
    step, result = f'{{sql: "{sql}", service: db, as: rows}}', '{each: rows, line: "{item.n:d}"}'
    found = faults(probe(f"{{steps: [{step}], result: {result}}}"))
    assert ["`[0].n` in a reply is null" in fault for fault in found] == [True] * may_be_null


@pytest.mark.parametrize(
    ("sql", "result", "count"),
    [
        ("select count(*) as n, avg(total) as mean from sales", "r[0].mean * 2 if r[0].n else 0", 0),
        ("select count(*) as n, sum(total) as s from sales", "0 if r[0].s == null else 1 / r[0].n", 0),
        ("select count(*) as n from sales", "1 / r[0].n", 1),
        ("select count(*) as n, sum(units) as s from sales", "r[0].s * 2 if r[0].n else 0", 1),
        ("select count(units) as n, sum(units) as s from sales", "r[0].s * 2 if r[0].n else 0", 0),
        ("select count(*) as n, sum(units) as s from sales where units > 0", "r[0].s * 2 if r[0].n else 0", 0),
        ("select sum(units * 2) as n, sum(units) as s from sales", "r[0].s * 2 if r[0].n else 0", 0),
        ("select count(b.day) as n, sum(b.total) as s from sales a left join sales b using (day)", "r[0].s * 2 if r[0].n else 0", 0),
        ("select cast(count(*) as integer) as n, round(avg(total)) as s from sales", "r[0].s * 2 if r[0].n else 0", 0),
        ("select count(*) filter (where total > 1) as n, round(avg(total)) as s from sales", "r[0].s * 2 if r[0].n else 0", 0),
        ("select date(max(day)) as n, round(avg(total)) as s from sales", "r[0].s * 2 if r[0].n else 0", 0),
        ("select * from (select count(*) as n, round(avg(total)) as s from sales)", "r[0].s * 2 if r[0].n else 0", 0),
        ("select count(sales.*) as n, sum(units) as s from sales", "r[0].s * 2 if r[0].n else 0", 1),
        ("select count(*) as n, count(units) as s from sales", "1 / r[0].s if r[0].n else 0", 1),
        ("select count(*) as n, coalesce(sum(total), 0) as s from sales", "1 / r[0].n if r[0].s else 0", 0),
        ("select round(avg(total), 2) as s, count(*) as n from sales", "1 / r[0].n if r[0].s else 0", 0),
        ("select 'a' as k, count(*) as n from sales union select 'b', count(*) from sales", "r[1].n + 1", 0),
        ("select count(*) as n from sales union select count(units) from sales", "r[1].n + 1", 1),
        ("update sales set units = 1 returning total", "r[0].total * 2 if m.count == 1 else 0", 0),
        ("update sales set units = 1 returning total", "r[0].total * 2", 1),
    ],
)  # fmt: skip
def test_rows_and_counts_agree_as_in_a_database(probe, sql, result, count):
    step = f'{{sql: "{sql}", service: db, as: r, meta: m}}'
    assert len(faults(probe(f'{{steps: [{step}], result: "{{{result}}}"}}'))) == count


def test_an_integer_column_of_postgresql_is_given_a_number(probe, monkeypatch):
    monkeypatch.setitem(SERVICES["db"], "dialect", "postgresql")
    step = "{sql: select total from sales, service: db, as: r}"
    output = probe(f'{{steps: [{step}], result: {{each: r, line: "{{item.total:d}}"}}}}')
    assert faults(output) == [] and "in part" not in output


def reading(schema, result, between=""):
    request = f"{{service: s, get: /a, reply: {{schema: {schema}}}}}"
    return f'{{steps: [{{request: {request}, as: r}}, {between}], result: "{result}"}}'


@pytest.mark.parametrize(
    "leaves_if", ["r.s != 'on'", "lower(r.s) not in ['on', 'up']", "r.n <= 100", "r.n > 2"]
)
def test_a_value_that_a_condition_names_is_tried(probe, leaves_if):
    schema = "{required: [s, n], properties: {s: {type: string}, n: {type: integer, minimum: 1}, v: {type: number}}}"
    output = probe(reading(schema, "{r.v * 2}", f'{{if: "{leaves_if}", result: Off.}}'))
    assert ["`v` in a reply is left out" in fault for fault in faults(output)] == [True]


@pytest.mark.parametrize(
    ("compared", "read", "rule"),
    [("r.e.code", "r.code", "examples: ['12']"), ("r.code", "r.e.code", "pattern: '^[0-9]+$'")],
)
def test_a_compared_value_is_not_given_to_a_field_that_cannot_have_it(probe, compared, read, rule):
    code = f"code: {{type: string, {rule}}}"
    schema = f"{{required: [code, e], properties: {{{code}, e: {{required: [code], properties: {{{code}}}}}}}}}"
    leaving = f"{{if: \"{compared} == 'gone'\", result: Gone.}}"
    output = probe(reading(schema, f"{{number({read}) + 1}}", leaving))
    assert faults(output) == [] and "0 failed" in output


def test_an_expression_that_no_call_gets_to_is_named(probe):
    schema = "{required: [n], properties: {n: {type: integer}, v: {type: number}}}"
    output = probe(reading(schema, "{r.v * 2}", "{if: r.n * r.n != 49, result: Off.}"))
    assert "in part: no call got as far as `r.v * 2`" in output


@pytest.mark.parametrize(
    "result", ["{split(r.s, '/')[1] + '!'}", "{number(find(r.s, '[0-9]+$')) + 1}"]
)
def test_a_tool_is_not_blamed_for_what_a_made_up_text_lacks(probe, result):
    output = probe(reading("{required: [s], properties: {s: {type: string}}}", result))
    assert faults(output) == [] and "in part: no reply could be made" in output


def test_a_field_that_another_requires_is_not_left_out_alone(probe):
    schema = "{properties: {a: {type: number}, b: {type: number}}, dependentRequired: {a: [b]}}"
    assert faults(probe(reading(schema, "{r.b * 2 if r.a else 0}"))) == []


@pytest.mark.slow
@pytest.mark.parametrize("method", ["get", "post"])
def test_a_pasted_test_has_the_replies_that_the_fixed_tool_goes_on_to_ask_for(probe, method):
    def tool(price):
        later = f'{{request: {{service: s, {method}: /b, query: {{p: "{{{price} * 2}}"}}}}}}'
        return reading("{properties: {p: {type: number}}}", "Done.", later)

    [test] = pasted(probe(tool("r.p")))
    assert probe(tool("r.p"), "-k", "t", tests=[test]).endswith("0 passed, 1 failed\n")
    assert probe(tool("default(r.p, 0)"), "-k", "t", tests=[test]).endswith("1 passed, 0 failed\n")


def test_arguments_are_made_from_their_schema(probe):
    output = probe("""
        args:
          lines: {items: {properties: {n: {type: integer}, price: {type: number}}, required: [n]}}
          day: {type: string, format: date, optional: true}
        result: "{sum(line.n * line.price for line in lines)} {add_days(day, 1)}"
    """)
    assert [fault.partition(". ")[0] for fault in faults(output)] == [
        "it fails when the argument `lines[0].price` is left out",
        "it fails when the argument `day` is left out",
    ]


def test_a_tool_that_is_tried_only_in_part_says_why(probe):
    output = probe("""
        request: {service: s, get: /a, meta: m, reply: {schema: {type: object}}}
        result: "{m.headers['x-total']:d}"
    """)
    assert faults(output) == [] and "in part: no reply could be made that it reads" in output
    output = probe(
        "{args: {n: {type: integer}}, steps: [{require: n * n == 49, else: No.}], result: x}"
    )
    assert "in part: every call ended in an error, such as: No." in output


def test_a_python_step_is_never_run(probe, project):
    project.write("specs/f.py", "def f():\n    open('ran', 'w').close()\n")
    tool = '{steps: [{python: "f.py:f", as: found}], result: "{found[0]:d}"}'
    assert "t  skipped\n   no test gives the value of the Python step `found`" in probe(tool)
    assert len(faults(probe(tool, tests=[{"steps": {"found": [1]}}]))) == 1
    assert not (project.folder / "ran").exists()


def test_a_reply_of_which_nothing_is_known_is_not_made_up(probe):
    output = probe('{request: {service: s, get: /a}, result: "{response.n:d}"}')
    assert faults(output) == [] and "has no `reply.schema`, and no test gives it a reply" in output


def test_branches_that_no_test_takes_and_the_largest_result(probe):
    tool = """
        args: {all: {type: boolean}}
        max_chars: 400
        steps:
          - {request: {service: s, get: /a, errors: {404: None.}}, as: found}
          - {if: not all, result: "{'one' if found else 'none'}"}
        result: {each: found, line: "{item}", empty: Nothing.}
    """
    output = probe(tool, tests=[{"args": {"all": False}, "replies": [{"json": ["abcdefghi"]}]}])
    assert re.findall(r"untested-branch\] t: no test (.*)\.", output) == [
        "gets the error for `404`",
        "makes `not all` false",
        "makes `found` false",
        "has an empty list here",
    ]
    assert "Branches that tests take: 2 of 6." in output
    assert 90 < int(re.search(r"largest result (\d+) tokens", output)[1]) <= 115


def test_an_ordinary_package_holds_nothing_of_it(probe, project):
    probe(PRICES.replace("PRICE", "item.price"), "--probe", "--junit", "report.xml")
    assert 'name="probe"' in (project.folder / "report.xml").read_text()
    project.build()
    [tool] = project.folder.glob("generated/tools/[!_]*.py")
    assert "watched" not in tool.read_text()
