from decimal import Decimal

import pytest

from support import call
from toolc.runtime.layout import lay_out, pick_fields

SPEC = """
services: {api: {base_url: "https://api.example.com"}}
tools:
  get:
    description: Get it.
    args: {label: {type: string, optional: true}}
    request: {service: api, get: /a, query: {label: "{label}"}}
  paged:
    description: List them.
    request: {service: api, get: /a, paginate: {by: page, param: p, items: page.rows, max_items: 2}}
  pages:
    description: Show the pages.
    request: {service: api, get: /a}
    result: {each: response, line: "## {item.name}\\n{item.text}"}
  content:
    description: Get the file.
    request: {service: api, get: /a, reply: {base64: [content]}}
"""


def test_columns_follow_the_fields_whatever_the_first_row_lacks():
    fields = ["id", "owner.login", "tags.name", "title"]
    rows = [
        {"title": "A", "owner": None, "tags": [], "id": 1},
        {"id": 2, "title": "B", "owner": {"login": "bo"}, "tags": [{"name": "x"}, {"name": "y"}]},
    ]
    heading = "id | owner.login | tags.name | title"
    assert lay_out(pick_fields(rows, fields), 500, fields) == (
        f"{heading}\n1 |  |  | A\n2 | bo | [x, y] | B"
    )
    assert lay_out(pick_fields([rows[0]] * 2, fields), 500, fields).startswith(heading)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ({"labels": [{"name": "bug"}, {"name": "docs"}]}, "labels.name: [bug, docs]"),
        ([{"id": 1}, {"id": 2}], "id: [1, 2]"),
        ({"code": "if x:\n    a()", "size": 1}, "code: |\n  if x:\n      a()\nsize: 1"),
        ({"p": Decimal("2.1e-150")}, "p: 2.1e-150"),
        ({"p": Decimal("6.02e23")}, "p: 6.02e+23"),
        ({"p": Decimal("1e-8")}, "p: 0.00000001"),
    ],
)
def test_layouts(value, text):
    assert lay_out(value, 500) == text


def test_results(project, server):
    package = project.build(SPEC)

    def shown(tool, **reply):
        server.script(reply)
        return call(package, tool).text

    xml = '<item><price currency="JPY">500</price></item>'
    assert shown("get", text=xml, content_type="text/xml") == "item:\n  price: 500 (currency: JPY)"
    assert shown("get", json=[1], headers={"X-Total-Count": "87"}).endswith("header: 87]")
    assert "fetched: 87 in all.]" in shown("paged", json={"rows": [1, 2, 3], "meta": {"total": 87}})
    assert "in all" not in shown("paged", json={"rows": [1, 2, 3], "count": 3})
    assert shown("pages", json=[{"name": "a", "text": "x\n  y"}]) == "## a\nx\n  y"
    assert "narrow the call with `label`" in shown("get", json=["word"] * 5000)
    assert "narrow" not in shown("get", json={"text": "word " * 5000})
    assert shown("content", json={"content": "aMOpbGxv\n"}) == "content: héllo"
    assert "Binary data" in shown("content", json={"content": "//79"})
    assert "content: abcd" in shown("content", json={"content": "abcd", "encoding": "utf-8"})
