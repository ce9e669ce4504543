"""Truncation is only for display."""

import random
import sqlite3

import pytest

from support import call

SKUS = "args: {skus: {type: array, items: {type: integer}}}"
LOOK_UP = '{each: skus, request: {service: api, get: "/p/{item}"}, as: found%s}'
PAGES = "{request: {service: api, get: /p, paginate: {by: page, param: page%s}}, as: found}"
ROWS = "{sql: select price from products, service: db, as: found%s}"
PAY = '{request: {service: api, post: /pay, json: {amount: "{%s}"}}}'
TOTAL = "sum(p.price for p in found)"


def shop(count):
    """Answer for `count` products that cost 10 each, 30 to a page."""

    def answer(handler):
        if handler.seen.path != "/p":
            return {"json": {"price": 10}}
        first = (int(dict(handler.seen.query)["page"]) - 1) * 30
        return {"json": [{"id": n, "price": 10} for n in range(first, min(first + 30, count))]}

    return answer


def paid(server):
    return [seen.json["amount"] for seen in server.seen if seen.path == "/pay"]


@pytest.mark.slow
def test_what_reaches_a_write_is_whole_or_the_call_fails(project, server, monkeypatch):
    routes = {
        "direct": PAY % TOTAL,
        "named": f"{{let: {{all: found, total: '{TOTAL.replace('found', 'all')}'}}}}, {PAY % 'total'}",
        "sorted": PAY % TOTAL.replace("found", "sorted(found, by='price')"),
        "counted": PAY % "len(found) * 10",
    }
    sources = {"each": (LOOK_UP, "max_items"), "pages": (PAGES, "max_items"), "rows": (ROWS, "max_rows")}  # fmt: skip
    tools = "".join(
        f"  {source}_{route}_{bool(limit)}: {{description: Pay., {SKUS}, lint: {{ignore: [unused-argument]}},"
        f" steps: [{step % (f', {key}: 25' if limit else '')}, {rest}]}}\n"
        for source, (step, key) in sources.items()
        for route, rest in routes.items()
        for limit in (True, False)
    )
    services = "api: {confirm: false}, db: {database: {env: DB}, dialect: sqlite}"
    package = project.build(f"services: {{{services}}}\ntools:\n{tools}")
    monkeypatch.setenv("DB", str(project.folder / "shop.db"))
    database, rng = sqlite3.connect("shop.db", isolation_level=None), random.Random(1)
    database.execute("create table products (price integer)")
    for name in package.TOOLS:
        count = rng.choice([0, 25, 26, 101, 130] if "True" in name else [21, 101, 130, 301])
        count = min(count, 40) if name.startswith("each") else count
        database.execute("delete from products")
        database.executemany("insert into products values (?)", [[10]] * count)
        server.script(shop(count))
        result = call(package, name, {"skus": list(range(count))})
        if "True" in name and count > 25:
            assert (paid(server), "is 25" in result.text) == ([], True), name
        else:
            assert paid(server) == [count * 10], (name, result.text)
    database.close()


def test_a_list_that_is_only_shown_is_truncated_with_a_note(build, server):
    package = build(f'steps: [{PAGES % ""}]\nresult: {{each: found, line: "{{item.id}}"}}')
    server.script(shop(500))
    assert "[There are more than the 100 that were fetched.]" in call(package, "t").text
    assert len(server.seen) == 4


def test_a_total_in_a_result_counts_everything(build, server):
    server.script(shop(400))
    assert call(build(f'steps: [{PAGES % ""}]\nresult: "{{{TOTAL}}}"'), "t").text == "4000"


@pytest.mark.parametrize("rule", ["found", "len(found) > 3", "found[4]", "first(found)", "len(found[:5]) == 5"])  # fmt: skip
def test_a_rule_that_reads_only_the_start_needs_no_more(build, server, rule):
    steps = f"{PAGES % ', max_items: 5'}, {{require: '{rule}', else: None.}}"
    server.script(shop(60))
    assert call(build(f"steps: [{steps}]\nresult: Fine."), "t").text == "Fine."


def test_a_rule_does_not_pass_on_a_part_of_a_list(build, server):
    rule = "{require: \"50 not in pluck(found, 'id')\", else: Blocked.}"
    package = build(f"steps: [{PAGES % ', max_pages: 1'}, {rule}]\nresult: Fine.")
    server.script(shop(60))
    assert "`max_pages` is 1" in call(package, "t").text


def test_a_called_tool_gives_all_that_its_caller_sends(build, server):
    package = build(
        """
        steps: [{call: export, as: rows}]
        result: [{file: "{rows}", name: rows.txt}]
        """,
        f"""
        export:
          hidden: true
          steps: [{PAGES % ""}]
          result: {{each: found, line: "product number {{item.id}} costs {{item.price}}"}}
        """,
    )
    server.script(shop(900))
    assert call(package, "t").files[0].content.count(b"product") == 900


def test_a_page_is_written_back_whole_and_unchanged(build, server):
    steps = '{call: read, as: old}, {request: {service: api, put: /page, text: "{old}!"}}'
    package = build(
        f"steps: [{steps}]", "read: {hidden: true, request: {service: api, get: /page}}"
    )
    for page in ("line\n" * 3000, "", '{"a":  1}', "0"):
        server.script({"text": page, "content_type": "text/plain"})
        call(package, "t")
        assert server.seen[-1].body.decode() == f"{page}!"


def test_data_as_text_is_whole(build, server):
    package = build('request: {service: api, get: /p}\nresult: [{file: "{text(response)}"}]')
    server.script({"json": [{"id": n, "name": f"product {n}"} for n in range(900)]})
    assert call(package, "t").files[0].content.count(b"product") == 900


@pytest.mark.parametrize(
    "use",
    [
        '{request: {service: api, put: /c, json: {name: "{upper(old.name)}"}}}',
        '{request: {service: api, put: "/c/{old.name}"}}',
        '{request: {service: api, put: /c, json: "{base64(old.name)}"}}',
        "{require: \"old.name != 'Müller'\", else: Blocked.}",
    ],
)
def test_text_that_could_not_be_decoded_goes_no_further(build, server, use):
    package = build(
        f"steps: [{{request: {{service: api, get: /c}}, as: old}}, {use}]\nresult: Done."
    )
    server.script({"bytes": '{"name": "Müller"}'.encode("cp1252")})
    assert ("reply.charset" in call(package, "t").text, len(server.seen)) == (True, 1)
    server.script({"bytes": '{"name": "Meier", "town": "Köln"}'.encode("cp1252")})
    assert call(package, "t").text == "Done."


@pytest.mark.parametrize("check", ['{each: skus, call: check, with: {id: "{item}"}}', '{call: check_all, with: {skus: "{skus}"}}'])  # fmt: skip
def test_every_item_is_checked_before_a_write(build, server, check):
    others = f"""
        check: {{hidden: true, args: {{id: {{type: integer}}}}, steps: [{{require: id != 25, else: Blocked.}}], result: Fine.}}
        check_all: {{hidden: true, {SKUS}, steps: [{{each: skus, call: check, with: {{id: "{{item}}"}}}}]}}
    """
    package = build(f"{SKUS}\nsteps: [{check}, {PAY % 1}]", others)
    assert "Blocked." in call(package, "t", {"skus": list(range(30))}).text and not paid(server)


def test_a_list_that_is_sent_to_a_read_is_whole(build, server):
    total = '{request: {service: api, post: /total, json: "{found}", effect: read}, as: sums}'
    package = build(f"steps: [{PAGES % ''}, {total}, {PAY % 'sums[0]'}]")
    pages = shop(130)
    server.script(lambda h: {"json": [len(h.seen.json)]} if h.seen.path == "/total" else pages(h))
    call(package, "t")
    assert paid(server) == [130]
