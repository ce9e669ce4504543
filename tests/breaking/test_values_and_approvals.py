"""`breaking` sees the values that a tool sends, who approves it, and what a model can query."""

import json

import pytest

SPEC = """
name: shop
services: {api: {base_url: "https://one.example"}}
tables: {fees: {eu: 2}}
settings: {region: {env: REGION, default: eu}}
tools:
  refund:
    description: Refund an order.
    args: {amount: {type: number}}
    steps:
      - let: {net: "amount - tables.fees[settings.region]"}
      - request: {service: api, post: /refunds, json: {sum: "{net}", notify: true}}
    confirm: {preview: "Refund {amount}", when: amount > 5}
    review: {by: finance, when: amount > 50}
  orders:
    description: List the orders.
    request: {service: api, get: /orders, query: {sort: new}}
    fields: [id]
    queryable: [id, total]
"""


@pytest.mark.parametrize(
    ("old", "new", "level", "rule"),
    [
        ("eu: 2", "eu: 3", "breaking", "table-changed"),
        ("notify: true", "notify: false", "breaking", "values-changed"),
        ("amount - ", "amount + ", "breaking", "values-changed"),
        ("sort: new", "sort: old", "compatible", "values-changed"),
        ("env: REGION", "env: AREA", "breaking", "setting-changed"),
        ("amount > 5}", "amount > 9}", "breaking", "confirmation-changed"),
        (", when: amount > 5}", "}", "compatible", "confirmation-changed"),
        ("by: finance", "by: sales", "breaking", "review-changed"),
        ("review: {by: finance, when: amount > 50}", "", "breaking", "review-changed"),
        ("[id, total]", "[id, total, card]", "breaking", "queryable-changed"),
    ],
)
def test_each_change(project, old, new, level, rule):
    project.write("old/spec.yaml", SPEC)
    project.write("specs/spec.yaml", SPEC.replace(old, new))
    done = project.toolc("breaking", "--against", "old", "--format", "json")
    assert (level, rule) in [(it["level"], it["rule"]) for it in json.loads(done.stdout)["changes"]]
    assert done.exit_code == (level == "breaking")


TRANSFER = """
services: {api: {}}
tools:
  move:
    description: Move it.
    args: {source: {type: string}, target: {type: string}}
    steps:
      - {request: {service: api, get: "/accounts/{source}"}, as: account}
      - {if: account.frozen, result: It is frozen.}
      - {let: {fee: "2"}, if: account.foreign}
      - {python: "own.py:amount", as: amount}
      - request: {service: api, post: "/{source}/to/{target}", json: ["{amount}", "{fee}"]}
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("/{source}/to/{target}", "/{target}/to/{source}"),
        ("/accounts/{source}", "/accounts/{target}"),
        ("if: account.frozen", "if: not account.frozen"),
        ("if: account.foreign", "if: account.local"),
        ("as: account", "as: account, freeze: true"),
        ("return 1", "return 100"),
    ],
)
def test_an_edit_that_changes_what_is_written(project, old, new):
    for name, text in (("spec.yaml", TRANSFER), ("own.py", "def amount():\n    return 1\n")):
        project.write(f"old/{name}", text)
        project.write(f"specs/{name}", text.replace(old, new))
    done = project.toolc("breaking", "--against", "old")
    assert done.exit_code == 1 and "breaking change" in done.output, done.output
