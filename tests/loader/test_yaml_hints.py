"""Mistakes that build and run, and would give a wrong answer if nothing pointed them out."""

import pytest

from support import call

HEAD = """
services:
  api: {}
  db: {database: {env: DB}, dialect: sqlite, schema: db.sql}
tools:
  t:
    description: Do it.
    args: {id: {type: integer, optional: true}}
"""
READ = "{request: {service: api, get: /a}, as: got}"


def spec(project, body):
    project.write("specs/db.sql", "create table t (id integer);")
    return HEAD + "".join(f"    {line.strip()}\n" for line in body.strip().split("\n"))


@pytest.mark.parametrize(
    ("step", "said"),
    [
        ("request: {service: api, get: /b, query: {o: got.owner}}", "Without braces, `got.owner`"),
        ("sql: 'select :n', service: db, with: {n: 'got[0].id'}", "Without braces, `got[0].id`"),
        ("request: {service: api, get: '/b/:id'}", "`:id` is sent as these very characters"),
        (
            "sql: delete from t where id = 1, service: db, as: gone",
            "`gone` is always an empty list",
        ),
    ],
)
def test_the_build_reports_it(project, step, said):
    written = spec(project, f"steps: [{READ}, {{{step}}}]")
    found = [*project.findings(written, "warning"), *project.findings(written)]
    assert sum(finding["message"].startswith(said) for finding in found) == 1


def test_a_forgotten_tools_line_is_one_error(project):
    second = "  u: {description: Say it., use_when: asked, result: b}"
    found = project.findings(spec(project, "result: a").replace("tools:\n", "") + second)
    assert [finding["message"] for finding in found] == [
        "`t` reads like a tool, but it stands under `services`."
    ]


@pytest.mark.parametrize(
    ("body", "help"),
    [
        (
            f"steps: [{READ}]\nresult: {{each: got, line: '{{row.id}}'}}",
            "Each entry is called `item`",
        ),
        ("steps: [{request: {service: api, get: /a}, poll: {until: a}}]", "goes inside that"),
    ],
)
def test_a_hint_leads_to_the_mend(project, body, help):
    [error] = project.findings(spec(project, body))
    assert help in error["help"]


@pytest.mark.parametrize(
    ("page", "note"),
    [
        ({"results": [{"id": 1}]}, "[There may be more: `items` found nothing, but the reply has a list `results`.]"),
        ({"data": [1], "meta": {"next_page": 2}}, "[There may be more: the reply's `meta.next_page` was not followed.]"),
        ({"data": [], "facets": [{"id": 1}]}, ""),
        ({"kind": "nothing", "warnings": [{"code": 1}]}, ""),
        ({"data": [1], "has_more": "false"}, ""),
        ({"data": [1], "links": {"next": {"href": None}}, "next_billing_date": "2031-03-04"}, ""),
        ({"data": [1], "next_cursor": "a", "has_more": False}, ""),
        ({"data": [1], "nextSyncToken": "a"}, ""),
    ],
)  # fmt: skip
def test_a_page_that_is_read_in_the_wrong_place_says_so(project, server, page, note):
    request = "request: {service: api, get: /a, paginate: {items: page.data}}"
    server.script({"json": page})
    text = call(project.build(spec(project, f"{request}\nresult: Read.")), "t").text
    assert text == f"Read.\n{note}".strip()


def test_items_that_a_filter_left_out_are_not_missed(project, server):
    request = (
        "request: {service: api, get: /a, paginate: {items: '[i for i in page.data if i.on]'}}"
    )
    server.script({"json": {"data": [{"on": False}]}})
    assert call(project.build(spec(project, f"{request}\nresult: Read.")), "t").text == "Read."


def test_a_trace_names_a_field_that_is_not_there(project, server):
    body = f"""steps: [{READ}]\nresult: "{{'toxic' if got.hazardous else 'safe'}}" """
    project.write("specs/a.yaml", spec(project, body))
    server.script({"json": {"hazard": True}})
    assert "got.hazardous -> missing or null" in project.toolc("call", "t", "--trace").stderr


def test_a_recorded_failure_is_pointed_out(project):
    project.write("specs/a.yaml", spec(project, f"steps: [{READ}]\nresult: '{{got.n + 1}}'"))
    assert "expects an expression to fail" in project.toolc("call", "t", "--record").stderr


def test_a_wrong_token_field_is_not_blamed_on_the_password_alone(project, server):
    login = "{auth: {login: {post: /in, token: response.token}}}"
    server.script({"json": {"access_token": "abcdefghij", "k9Xq27": "a"}})
    package = project.build(spec(project, f"steps: [{READ}]").replace("api: {}", f"api: {login}"))
    assert call(package, "t").text.endswith("Or fix `token`: the reply has access_token.")
