"""A person approves what they saw, and no value can make them see something else."""

import asyncio

import pytest

from support import call

SPEC = r"""
name: previews
services: {api: {}}
tools:
  pay:
    description: Pay someone.
    args: {to: {description: Who.}}
    confirm: "Pay {to}\nAmount: 900 EUR"
    request: {service: api, post: /pay, json: {to: "{to}"}}
  plain:
    description: Pay someone.
    args: {to: {description: Who.}}
    request: {service: api, post: /pay, json: {to: "{to}"}}
  listed:
    description: Pay several.
    args: {to: {type: array, items: {type: string}}}
    confirm: "Pay:\n{join(to, '\n')}\n{to[0]:>6}|"
    request: {service: api, post: /pay, json: {to: "{to}"}}
  refund:
    description: Refund an order.
    confirm: "Refund the order\nof {order.total} EUR"
    steps:
      - {request: {service: api, get: /order}, as: order}
      - request: {service: api, post: "/refunds/{order.id}", headers: {X-Card: "{order.card}"}, json: {n: "{order.n}"}}
"""
ORDER = {"total": 5, "id": 1, "card": "a", "n": 1}


def test_values_stay_visibly_values(project):
    package = project.build(SPEC)
    shown = {
        "Zoë O'Neil": "Zoë O'Neil",
        "a\u2028b\x85c\x1b[8m\x7f": '"a\\u2028b\\u0085c\\u001b[8m\\u007f"',
        "\u202eRUE 9": '"\\u202eRUE 9"',
        "a\U000e0041": '"a\\udb40\\udc41"',
        "Bob   Amount: 9": '"Bob   Amount: 9"',
        "a  \u200d  \ufe0f  b": '"a  \\u200d  \\ufe0f  b"',
        '"Bob"': '"\\"Bob\\""',
    }
    for value, text in shown.items():
        assert call(package, "pay", {"to": value}).preview == f"Pay {text}\nAmount: 900 EUR"
        default = call(package, "plain", {"to": {value: [value]}}).preview
        assert len(default.splitlines()) == 2 and default.replace("\n", "").isprintable()
    assert call(package, "pay", {"to": "\u2764\ufe0f\u200d"}).preview.startswith("Pay \u2764\ufe0f")
    lines = call(package, "pay", {"to": "Bob\nAmount: 9 EUR"}).preview.split("\n")
    assert lines == ["Pay", "  > Bob", "  > Amount: 9 EUR", "Amount: 900 EUR"]
    assert 'Pay a, "b, c"\n' in call(package, "pay", {"to": ["a", "b, c"]}).preview


def test_the_authors_own_layout_stays(project):
    preview = call(project.build(SPEC), "listed", {"to": ["a", "b\nc"]}).preview
    assert preview == 'Pay:\na\n"b\\nc"\n     a|'


def test_a_long_preview_is_whole_for_the_person_and_says_where_it_is_cut(project):
    package = project.build(SPEC)
    result = call(package, "pay", {"to": [{"iban": f"DE{n:020}"} for n in range(400)]})
    assert result.preview.count("iban") == 400
    assert asyncio.run(package.drafts.get(result.draft_id)).preview == result.preview
    assert len(result.text) <= 8000
    assert result.text.endswith(f"Read it all with `toolc drafts show {result.draft_id}`.]")
    assert project.toolc("drafts", "show", result.draft_id).stdout.count("iban") == 800


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"total": 50}, 'It said "of 5 EUR", and would now say "of 50 EUR".'),
        ({"id": 2}, "The write's address would be different."),
        ({"card": "b", "n": 2}, "The write's body and headers would be different."),
    ],
)
def test_a_refusal_names_what_changed(project, server, change, named):
    package = project.build(SPEC)
    server.script({"json": ORDER}, {"json": ORDER | change})
    assert named in package.drafts.approve_sync(call(package, "refund").draft_id).text
    assert [seen.method for seen in server.seen] == ["GET", "GET"]
