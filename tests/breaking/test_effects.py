"""`breaking` sees what a tool does, and not only what the model is shown."""

import json

import pytest

SPEC = """
name: shop
context: {user_id: {type: string}}
services: {api: {base_url: "https://one.example", auth: {bearer: {env: READ_KEY}}, limits: {per_day: 9}}}
tools:
  mine:
    hidden: true
    steps: [{let: {who: context.user_id}}, {request: {service: api, get: /orders, query: {by: "{who}"}}}]
  cancel:
    description: Cancel an order.
    limits: {per_hour: 2}
    args: {id: {type: integer}}
    steps:
      - {call: mine}
      - {request: {service: api, get: "/orders/{id}"}, as: order}
      - {require: order.user == context.user_id, else: Not yours.}
      - request: {service: api, post: "/orders/{id}/cancel"}
    data: {id: "{id}", note: done}
"""


@pytest.mark.parametrize(
    ("old", "new", "rules"),
    [
        (', query: {by: "{who}"}', "", ["scope-lost", "values-changed"]),
        ("- {require: order.user == context.user_id, else: Not yours.}", "", ["rule-dropped"]),
        ("/cancel", "/refund", ["step-dropped", "write-added"]),
        ("get: /orders,", "get: /all,", ["step-dropped", "step-added"]),
        (
            "{call: mine}",
            "{call: mine}\n      - request: {service: api, post: /log}",
            ["write-added"],
        ),
        ("{require: order", "{if: false, require: order", ["step-changed"]),
        (
            "- request: {service: api, post",
            "- each: '[1, 2]'\n        request: {service: api, post",
            ["step-changed"],
        ),
        ('/cancel"}', '/cancel", success: response.ok}', ["step-changed"]),
        (
            "- {call: mine}",
            '- {call: mine}\n      - request: {service: api, post: "/orders/{id}/cancel"}',
            ["rule-moved"],
        ),
        ("READ_KEY", "ADMIN_KEY", ["credentials-changed"]),
        ("per_day: 9", "per_day: 90", ["limits-changed"]),
        ("limits: {per_hour: 2}", "", ["limits-changed"]),
        ("limits: {per_day", "hosts: [cdn.example], limits: {per_day", ["hosts-added"]),
        (", note: done", "", ["data-removed"]),
        ("note: done", "note: 1", ["data-changed"]),
        ("who", "owner", []),
        ("mine", "own_orders", []),
    ],
)
def test_each_change(project, old, new, rules):
    project.write("old/spec.yaml", SPEC)
    project.write("specs/spec.yaml", SPEC.replace(old, new))
    done = project.toolc("breaking", "--against", "old", "--format", "json")
    assert [change["rule"] for change in json.loads(done.stdout)["changes"]] == rules
    assert done.exit_code == bool(rules)


def test_a_tool_that_no_longer_reads_its_user_is_breaking(project):
    spec = 'context: {user_id: {type: string}}\ntools: {t: {description: Get it., result: "%s"}}'
    project.write("old/spec.yaml", spec % "{context.user_id}")
    project.write("specs/spec.yaml", spec % "all")
    done = project.toolc("breaking", "--against", "old")
    assert done.exit_code == 1 and "context-dropped" in done.stdout


def test_another_token_service_is_breaking(project):
    auth = "oauth2: {token_url: /token, client_id: {env: ID}, client_secret: {env: KEY}}"
    spec = SPEC.replace("bearer: {env: READ_KEY}", auth)
    project.write("old/spec.yaml", spec)
    project.write("specs/spec.yaml", spec.replace("/token", "https://two.example/token"))
    assert "credentials-changed" in project.toolc("breaking", "--against", "old").stdout
