import gc
import json
import random
import re
import sqlite3
import tracemalloc

import pytest

from support import call

ROWS = [
    {
        "number": n,
        "title": f"Alert {n:03}",
        "body": f"Case {n * 37}.",
        "cost": "PRIVATE",
        "due": f"2026-03-{n % 28 + 1:02}T10:00:00+02:00",
        "labels": [{"name": "bug"}, {"name": "docs"}][: n % 3],
        "owner": {"login": "ana" if n % 4 else "bo", "email": "PRIVATE"} if n % 10 else None,
    }
    for n in range(1, 121)
]
SPEC = """
services: {api: {base_url: "https://api.example.com", auth: {bearer: {env: API_TOKEN}}}}
tools:
  issues:
    description: List the issues.
    args: {skip: {type: integer, default: 0}}
    request:
      service: api
      get: /issues
      paginate: {by: page, param: page, max_items: 20, skip: "{skip}"}
    fields: [number, title]
    queryable: [body, due, owner.login, labels.name]
  wrapped:
    description: List the issues.
    request: {service: api, get: /wrapped}
    queryable: true
  page:
    description: Get the page.
    request: {service: api, get: /page}
    result: "{response.text}"
    max_chars: 1000
    queryable: true
"""


def where(*conditions):
    return [dict(zip(("field", "op", "value"), it, strict=True)) for it in conditions]


def pages(rows, size=50):
    def answer(handler):
        page = int(dict(handler.seen.query)["page"])
        return {"json": rows[(page - 1) * size : page * size]}

    return answer


def numbers(text):
    return [int(number) for number in re.findall(r"Alert (\d+)", text)]


@pytest.fixture
def package(project, server, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "tok-51f0a7c3e9")
    server.script(pages(ROWS))
    return project.build(SPEC)


def test_conditions_keep_the_records_that_meet_them_all(package):
    cases = [
        ([("owner", "=", None)], lambda n: n % 10 == 0),
        ([("labels", "=", None), ("number", "<", 10)], lambda n: n in (3, 6, 9)),
        ([("labels.name", "=", "docs"), ("owner.login", "=", "bo")], lambda n: n % 12 == 8 and n % 10),
        ([("owner.login", "!=", "ana"), ("number", ">", "100")], lambda n: n > 100 and (n % 4 == 0 or n % 10 == 0)),
        ([("labels", "lacks", "bug"), ("number", "<=", 9)], lambda n: n in (3, 6, 9)),
        ([("due", "<=", "2026-03-01")], lambda n: n % 28 == 0),
        ([("title", "contains", "ALERT 11")], lambda n: 110 <= n < 120),
        ([("due", "<", "2026-03-01T08:00:01Z")], lambda n: n % 28 == 0),
    ]  # fmt: skip
    for conditions, holds in cases:
        text = call(package, "issues", {"where": where(*conditions)}).text
        wanted = [n for n in range(1, 121) if holds(n)]
        assert numbers(text) == wanted
        assert f"[{len(wanted)} of 120 records match.]" in text


def test_the_limit_and_skip_count_matches(package):
    text = call(package, "issues", {"where": where(("labels", "=", "docs")), "skip": 5}).text
    assert numbers(text) == list(range(17, 77, 3))
    assert "[40 of 120 records match. These are matches 6 to 25.]" in text


def test_a_date_is_not_compared_with_other_text(package):
    result = call(package, "issues", {"where": where(("due", ">=", "01/03/2026"))})
    assert result.is_error and "YYYY-MM-DD" in result.text


def test_counts(package):
    assert call(package, "issues", {"count_by": "labels"}).text == (
        "120 records. By labels.name, where one may have several:\nbug: 80\ndocs: 40\n(none): 40"
    )
    guessed = call(package, "issues", {"where": where(("owner", "=", "Ana"))}).text
    assert guessed == '0 of 120 records match. Values of owner.login: "ana", "bo".'


def test_a_count_that_may_be_incomplete_says_so(project, package, server):
    short = project.build(SPEC.replace("max_items: 20", "max_pages: 2"))
    assert call(short, "issues", {"count_by": "owner"}).text.startswith("100 records (incomplete")
    for reply in (
        {"json": {"items": ROWS, "total_count": 500}},
        {"json": {"items": ROWS, "has_more": True}},
        {"json": {"items": ROWS, "total_pages": 3}},
        {"json": {"data": {"items": ROWS, "total": 300}}},
        {"json": {"items": ROWS, "metadata": {"continue": "abc"}}},
        {"json": ROWS, "headers": {"Link": '</wrapped?page=2>; rel="next"'}},
    ):
        server.script(reply)
        assert "120 records (incomplete" in call(package, "wrapped", {"count_by": "cost"}).text


def test_a_field_that_is_not_allowed_cannot_be_reached(package):
    for field in ("cost", "owner.email", "email"):
        for args in ({"select": [field]}, {"count_by": field}, {"where": where((field, "=", "x"))}):
            result = call(package, "issues", args)
            assert result.is_error and "The fields: number, title, body" in result.text
    assert "PRIVATE" not in call(package, "issues", {"select": ["owner"]}).text
    assert call(package, "issues", {"find": "PRIVATE"}).text.startswith("Not found")
    assert "[Not shown: body, due, owner, labels. Ask" in call(package, "issues", {}).text


def test_a_list_inside_a_record(package, server):
    server.script({"json": {"items": ROWS[:6], "total": 6}})
    for field in ("number", "items.number"):
        args = {"where": where((field, ">", 4)), "select": [field]}
        assert (
            call(package, "wrapped", args).text == "items.number: [5, 6]\n[2 of 6 records match.]"
        )
    unknown = call(package, "wrapped", {"count_by": "colour"})
    assert unknown.is_error and "The fields: number, title" in unknown.text


def test_offsets_lead_through_the_whole_text(package, server):
    chance = random.Random(1)
    text = "\n".join("ab " * chance.choice([0, 3, 20, 500]) + str(n) for n in range(60))
    server.script({"json": {"text": text}})
    offset = 0
    while True:
        result = call(package, "page", {"offset": offset}).text
        part, _, note = result.partition("\n[Truncated")
        assert len(result) <= 1000 and text[offset:].startswith(part)
        if not note:
            break
        following = int(re.search(r"offset=(\d+)\.\]$", note)[1])
        assert text[offset + len(part) : following] in ("", "\n")
        offset = following
    assert text[offset:] == part


def test_a_search_leads_to_every_match(package, server):
    text = "".join(f"{'filler ' * (n % 90)}Key\nword {n}.\n" for n in range(100))
    server.script({"json": {"text": text}})
    found, args = set(), {"find": "key word"}
    while args:
        result = call(package, "page", args).text
        assert len(result) <= 1000
        found.update(map(int, re.findall(r"Key\nword (\d+)\.", result)))
        more = re.search(r"again with offset=(\d+)", result)
        args = more and {"find": "key word", "offset": int(more[1])}
    assert found == set(range(100))


def test_a_secret_cannot_be_searched_for_or_split(package, server):
    server.script({"json": {"text": "x" * 2000 + "tok-51f0a7c3e9"}})
    assert call(package, "page", {"find": "51f0"}).text.startswith("Not found")
    assert "c3e9" not in call(package, "page", {"offset": -6}).text


def test_strict_mode_takes_null_for_an_argument_and_for_a_value(package):
    args = dict.fromkeys(package.TOOLS["issues"].parameters["properties"])
    result = call(package, "issues", args | {"where": where(("owner", "=", None))}, strict=True)
    assert numbers(result.text) == list(range(10, 121, 10))


def test_a_tool_gets_only_the_arguments_that_it_can_use(project, package):
    assert list(package.TOOLS["page"].parameters["properties"]) == ["find", "offset"]
    added = dict(package.TOOLS["issues"].parameters["properties"])
    del added["skip"]
    assert len(json.dumps(added, separators=(",", ":"))) / 4 < 160


def test_an_argument_can_be_renamed(project, server):
    spec = SPEC.replace("max_chars: 1000", "max_chars: 300\n    args: {offset: {type: integer}}")
    spec = spec.replace("get: /page", 'get: "/page/{offset}"').replace("API_TOKEN", "HOME")
    [error] = project.findings(spec)
    assert error["help"] == "Write `queryable: {rename: {offset: result_offset}}`."
    package = project.build(spec.removesuffix("true\n") + "{rename: {offset: start}}\n")
    server.script({"json": {"text": "line\n" * 100 + "end"}})
    assert "continue with start=" in call(package, "page", {"offset": 1}).text
    assert call(package, "page", {"offset": 1, "start": 500}).text == "end"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("request: {service: api, post: /a}, queryable: true", "only reads"),
        ("request: {service: api, get: /a}, result: Done., queryable: [a]", "no `result`"),
        (
            "request: {service: api, get: /a, reply: {schema: {type: object, properties:"
            " {name: {type: string}}}}}, queryable: [nam]",
            "has no field `nam`",
        ),
    ],
)
def test_build_errors(project, keys, message):
    head = SPEC.partition("tools:")[0]
    [error] = project.findings(f"{head}tools: {{t: {{description: Get it., {keys}}}}}")
    assert message in error["message"]


def test_rows_are_filtered_before_they_are_limited(project, monkeypatch):
    monkeypatch.setenv("SHOP_DB", "shop.db")
    with sqlite3.connect("shop.db") as db:
        db.execute("create table orders (id integer, state text)")
        db.executemany("insert into orders values (?, ?)", [(n, "ab"[n > 290]) for n in range(300)])
    db.close()
    package = project.build("""
        services: {shop: {database: {env: SHOP_DB}, dialect: sqlite}}
        tools:
          orders:
            description: List the orders.
            steps: [{sql: "select id, state from orders", service: shop, max_rows: 2}]
            queryable: true
    """)
    assert call(package, "orders", {"where": where(("state", "=", "b"))}).text == (
        "id | state\n291 | b\n292 | b\n[9 of 300 records match. These are matches 1 to 2.]"
    )
    assert "filter all of them with `where`" in call(package, "orders", {}).text


@pytest.mark.slow
def test_a_filter_holds_one_page_and_its_matches(package, server, request):
    def answer(handler):
        page = int(dict(handler.seen.query)["page"])
        numbers = range(page * 100 - 100, page * 100) if page <= 100 else ()
        return {"json": [{"number": n, "title": "Alert 1", "body": "x" * 2000} for n in numbers]}

    server.script(answer)
    call(package, "issues", {})
    # A page must be freed at once, and not whenever the collector happens to run.
    gc.disable()
    request.addfinalizer(gc.enable)
    tracemalloc.start()
    text = call(package, "issues", {"where": where(("number", "=", 9999))}).text
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "[1 of 10,000 records match.]" in text
    # All the records are 20 MB.
    assert peak < 8_000_000


SHAPES = """
services: {api: {}}
tools:
  paged:
    description: List them.
    request: {service: api, get: /a, paginate: {by: page, param: page, items: page.rows}}
    queryable: true
  one_page:
    description: List them.
    args: {limit: {type: integer, default: 5}}
    request: {service: api, get: /a, query: {limit: "{limit}"}}
    queryable: true
  guarded:
    description: List them.
    steps: [{request: {service: api, get: /a}, as: rows}, {require: rows, else: None.}]
    queryable: true
  several:
    description: List them.
    steps: [{each: "[1, 2]", request: {service: api, get: "/{item}"}}]
    queryable: true
  outer: {description: List them., steps: [{call: several}]}
  by_start:
    description: List them.
    args: {start: {type: integer, default: 0}}
    request: {service: api, get: /a, query: {start: "{start}"}}
    queryable: true
"""


def test_each_counts_the_records_inside_its_replies(project, server):
    package, rows = project.build(SHAPES), [{"n": 1}, {"n": 2}, {"n": 2}]

    def counted(reply, field="n"):
        server.script(reply)
        return call(package, "several", {"count_by": field}).text

    whole = {"json": {"rows": rows, "total": 3}}
    assert counted(whole) == counted(whole, "rows.n") == "6 records. By rows.n:\n2: 4\n1: 2"
    assert counted(whole, "total") == "2 records. By total:\n3: 2"
    assert counted({"json": {"id": 7, "rows": rows}}, "rows.n").startswith("2 records")
    assert "6 records (incomplete" in counted({"json": {"rows": rows, "total": 90}})
    assert "6 records (incomplete" in counted({"json": rows, "headers": {"X-Total-Count": "90"}})


def test_one_page_is_not_counted_as_the_whole_list(project, server):
    package, rows = project.build(SHAPES), [{"n": 1, "price": 4}, {"n": 2, "price": 5}]
    for tool, reply, is_part in (
        ("guarded", {"rows": rows, "total": 194}, True),
        ("guarded", {"rows": rows, "total": 9, "skip": 0}, True),
        ("guarded", {"rows": rows, "total": 9}, False),
        ("guarded", {"rows": [{"n": 1, "price": 4, "quantity": 3}], "total": 12}, False),
        ("guarded", {"rows": rows, "page": 1, "pages": 97}, True),
        ("guarded", {"rows": rows, "info": {"pages": 97}}, True),
        ("guarded", {"rows": rows, "pages": 97}, False),
        ("by_start", rows, True),
    ):
        server.script({"json": reply})
        assert ("incomplete" in call(package, tool, {"count_by": "n"}).text) == is_part, reply


def test_conditions_on_days_texts_and_absent_parents(project, server):
    package = project.build(SHAPES)
    rows = [
        {"at": "2026-03-01T23:30:00-05:00", "title": "Zebra", "who": None},
        {"at": "2026-03-02T08:00:00Z", "title": "2026-01-02 minutes"},
    ]
    for field, op, value, matches in (
        ("at", "=", "2026-03-01", 1),
        ("at", "<=", "2026-03-02", 2),
        ("at", ">", "2026-03-02T00:00:00Z", 2),
        ("title", ">=", "M", 1),
        ("who.login", "=", None, 2),
    ):
        server.script({"json": rows})
        where = [{"field": field, "op": op, "value": value}]
        assert f"{matches} of 2 records match" in call(package, "guarded", {"where": where}).text


def test_counts_are_true_whatever_the_tools_shape(project, server):
    package, rows = project.build(SHAPES), [{"n": 1}, {"n": 1.0}, {"n": 2}]

    def counted(tool, *replies, field="n"):
        server.script(*replies)
        return call(package, tool, {"count_by": field}).text

    capped = [{"json": {"rows": part, "total_count": 5000}} for part in (rows, [])]
    assert counted("paged", *capped).startswith("3 records (incomplete")
    assert counted("one_page", {"json": rows}).startswith("3 records (may be incomplete")
    assert "(incomplete" in counted("guarded", {"json": rows, "headers": {"X-Total-Count": "9"}})
    assert counted("several", {"json": rows}) == "6 records. By n:\n1: 4\n2: 2"
    assert counted("guarded", {"json": {"items": [], "total": 0}}) == "0 records."
    assert counted("guarded", {"json": rows}, field="n.nope").startswith("There is no field")
    people = [{"who": None}, {"who": {"login": "a"}}]
    assert counted("guarded", {"json": people}, field="who.name").startswith("There is no field")
    for whole in ({"rows": rows, "total": 3}, {"rows": [{"n": 1, "price": 9}], "total": 9}):
        assert "incomplete" not in counted("guarded", {"json": whole})
    assert "incomplete" not in counted("one_page", {"json": {"rows": rows, "total": 3}})
    xml = {"text": "<rows><row><n>7</n></row></rows>", "content_type": "text/xml"}
    assert counted("guarded", xml, field="rows.row.n") == "1 record. By rows.row.n:\n7: 1"
    server.script({"json": [{"text": "word " * 2000}]})
    assert "offset" not in call(package, "outer").text
