import asyncio
import re

import pytest

from stores import sql, status
from support import call

SPEC = """
name: shop
context: {user_id: {type: string}}
settings: {free: {env: FREE_UP_TO, type: number, default: 5}}
services: {api: {}}
tools:
  refund:
    description: Refund an order.
    args: {amount: {type: number}}
    steps:
      - {request: {service: api, get: /order}, as: order}
      - request: {service: api, post: /refunds, json: {amount: "{amount}", by: "{context.user_id}"}}
    confirm: {preview: "Refund {amount}", when: amount > settings.free}
    review:
      by: finance
      when: amount > order.limit
      notify: {call: tell, with: {text: "{draft.owner}: {draft.preview} {draft.url}"}}
    result: Refunded.
  quick_refund:
    description: Refund at once.
    confirm: false
    steps: [{call: refund, with: {amount: 80}}]
  tell:
    hidden: true
    args: {text: {type: string}}
    request: {service: api, post: /chat, json: {text: "{text}"}}
"""
FINANCE = {"user": "fay", "scopes": ["finance"]}


@pytest.fixture
def shop(project, server, store, monkeypatch):
    monkeypatch.setenv("TOOLC_APPROVALS_URL", "https://inbox.example.com/")
    server.script({"json": {"limit": 50}})
    return project.build(SPEC)


def ask(shop, amount, tool="refund"):
    with shop.context(user_id="ana"):
        return call(shop, tool, {} if amount is None else {"amount": amount})


def posted(server, path):
    return [seen.json for seen in server.seen if seen.path == path]


def in_review(shop):
    id = ask(shop, 80).draft_id
    assert shop.drafts.approve_sync(id, user="ana").in_review
    return id


def test_the_amount_decides_who_is_asked(shop, server):
    assert ask(shop, 5).text == "Refunded."
    assert shop.drafts.approve_sync(ask(shop, 50).draft_id, user="ana").text == "Refunded."
    id = in_review(shop)
    assert len(posted(server, "/refunds")) == 2
    assert posted(server, "/chat") == [
        {"text": f"ana: Refund 80 https://inbox.example.com/drafts/{id}"}
    ]
    assert shop.drafts.approve_sync(id, **FINANCE).text == "Refunded."
    assert posted(server, "/refunds")[-1] == {"amount": 80, "by": "ana"}
    draft = asyncio.run(shop.drafts.get(id))
    assert draft.decided_by == "fay"
    assert [(event.action, event.user) for event in draft.events] == [
        *(("confirmed", "ana"), ("sent to review", None), ("approved", "fay"), ("done", None))
    ]


def test_nothing_gets_round_a_review(shop, server, project):
    id = in_review(shop)
    for who in (
        {},
        {"scopes": ["finance"]},
        {"user": "bo"},
        {"user": "ana", "scopes": ["finance"]},
    ):
        shop.drafts.approve_sync(id, **who)
        shop.drafts.resume_sync(id, **who)
    project.toolc("drafts", "approve", id, input="y\n")
    assert status(shop, id) == "in review"
    assert ask(shop, None, "quick_refund").in_review
    unconfirmed = ask(shop, 80).draft_id
    assert shop.drafts.approve_sync(unconfirmed, **FINANCE).is_error
    assert posted(server, "/refunds") == []


@pytest.mark.parametrize("order", [{"limit": 10}, {"limit": None}, {}])
def test_the_condition_is_evaluated_again_and_a_failure_counts_as_true(shop, server, order):
    id = ask(shop, 20).draft_id
    server.script({"json": order})
    assert shop.drafts.approve_sync(id, user="ana").in_review
    assert posted(server, "/refunds") == []


def test_a_changed_setting_refuses_the_draft(shop, server, monkeypatch):
    id = in_review(shop)
    monkeypatch.setenv("FREE_UP_TO", "6")
    assert "FREE_UP_TO has changed" in shop.drafts.approve_sync(id, **FINANCE).text
    assert (status(shop, id), posted(server, "/refunds")) == ("refused", [])


def test_a_reviewer_sees_only_what_they_may_review_and_gives_a_reason(shop):
    pending, id = ask(shop, 20).draft_id, in_review(shop)
    assert [draft.id for draft in shop.drafts.pending_sync(**FINANCE)] == [id]
    assert [draft.id for draft in shop.drafts.pending_sync("ana")] == [pending, id]
    assert shop.drafts.pending_sync("fay", ["legal"]) == []
    shop.drafts.reject_sync(id, **FINANCE, reason="No receipt.")
    draft = asyncio.run(shop.drafts.get(id, "ana"))
    assert (draft.status, draft.outcome, draft.decided_by) == ("rejected", "No receipt.", "fay")


def test_a_failed_notice_leaves_the_draft_in_review(shop, server, caplog):
    server.script(lambda it: {"status": 400} if it.path == "/chat" else {"json": {"limit": 50}})
    assert status(shop, in_review(shop)) == "in review"
    assert "nobody was told" in caplog.text


def test_of_many_who_act_at_once_one_succeeds(shop, server):
    id = ask(shop, 80).draft_id

    async def together(**who):
        return await asyncio.gather(*(shop.drafts.approve(id, **who) for _ in range(6)))

    asyncio.run(together(user="ana"))
    assert sum(not result.is_error for result in asyncio.run(together(**FINANCE))) == 1
    assert (len(posted(server, "/chat")), len(posted(server, "/refunds"))) == (1, 1)


TENANTS = """
name: shop
context: {tenant: {type: string}, email: {type: string}, employee: {type: string, optional: true}}
services: {api: {}}
tools:
  pay:
    description: Pay it.
    confirm: false
    review: {by: finance}
    steps:
      - {request: {service: api, get: /quote}, as: quote}
      - {require: unix(now()) < quote.until, else: The quote has expired.}
      - request: {service: api, post: /pay, json: ["{context.email}", "{context.employee}"]}
"""


def test_a_reviewer_shares_the_tenant_and_is_not_the_one_who_asked(project, server):
    package = project.build(TENANTS)
    server.script({"json": {"until": 2**40}})
    with package.context(tenant="acme", email="ana@example.com", employee="ana"):
        id = call(package, "pay").draft_id
    for user, tenant in (("fay", "globex"), ("fay", None), ("ana", "acme")):
        with package.context(tenant=tenant):
            package.drafts.approve_sync(id, user, ["finance"])
    assert status(package, id) == "in review"
    with package.context(tenant="acme", email="fay@example.com"):
        assert not package.drafts.approve_sync(id, **FINANCE).is_error


ANY_NAMES = """
context: {tid: {type: string}, requester: {type: string}, request_id: {type: string}}
services: {api: {}}
tools:
  pay: {description: Pay it., confirm: false, review: {by: finance}, request: {service: api, post: /}}
"""


def test_tenants_and_people_are_told_apart_whatever_their_values_are_called(project, server):
    package = project.build(ANY_NAMES)
    with package.context(tid="acme", requester="ana", request_id="1"):
        id = call(package, "pay").draft_id
    for user, tenant in (("fay", "globex"), ("ana", "acme")):
        with package.context(tid=tenant):
            package.drafts.approve_sync(id, user, ["finance"])
    assert status(package, id) == "in review"
    with package.context(tid="acme", request_id="2"):
        assert not package.drafts.approve_sync(id, **FINANCE).is_error


def test_a_rule_sees_the_time_of_the_approval(project, server, store):
    package = project.build(TENANTS)
    server.script({"json": {"until": 2**40}})
    with package.context(email="ana@example.com"):
        id = call(package, "pay").draft_id
    [[content]] = sql(store, "SELECT content FROM toolc_drafts")
    earlier = re.sub(r'"now":"\d{4}', '"now":"2001', content)
    assert earlier != content
    sql(store, f"UPDATE toolc_drafts SET content = '{earlier}'")
    server.script({"json": {"until": 1_500_000_000}})
    assert package.drafts.approve_sync(id, **FINANCE).text == "The quote has expired."


def test_check_covers_the_tool_that_notifies(project):
    spec = SPEC.replace("{api: {}}", "{api: {}, chat: {}}")
    package = project.build(spec.replace("api, post: /chat", "chat, post: /chat"))
    assert [missing.tools for missing in package.TOOLS.check_sync()] == [["tell"]]


def test_a_draft_outlives_a_called_tools_new_wording(shop, project):
    id = ask(shop, None, "quick_refund").draft_id
    reworded = project.build(SPEC.replace("Refunded.", "It is refunded."))
    assert reworded.drafts.approve_sync(id, **FINANCE).text == "It is refunded."


def test_a_review_needs_the_declared_user_even_if_no_step_reads_it(project):
    package = project.build(SPEC.replace(', by: "{context.user_id}"', ""))
    assert "did not supply context.user_id" in call(package, "refund", {"amount": 80}).text
