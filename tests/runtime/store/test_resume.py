import asyncio
import random
from collections import Counter

import pytest

from stores import eventually, sql, status
from support import call

SPEC = """
name: shop
services: {api: {retry: {attempts: 1}}}
tools:
  refund:
    description: Refund an order.
    args: {n: {type: integer}}
    steps:
      - {request: {service: api, get: "/{n}/order"}, as: order}
      - {require: not order.is_refunded, else: It is refunded already.}
      - {request: {service: api, post: "/{n}/credit"}, as: credit}
      - {each: "[1, 2, 3]", request: {service: api, post: "/{n}/pay{item}", json: "{credit.id}"}, as: paid}
      - {request: {service: api, post: "/{n}/mail"}, as: mail}
    review: {by: finance, when: n >= 1000}
    result: Refunded {credit.id}.
"""
WRITES = ("credit", "pay1", "pay2", "pay3", "mail")


class Shop:
    """`fault` is given each write's order and step, and may return a reply in place of success."""

    def __init__(self, server, fault):
        self.fault, self.acted = fault, Counter()
        server.script(self.answer)

    def answer(self, handler):
        _, n, step = handler.seen.path.split("/")
        if step == "order":
            return {"json": {"is_refunded": self.acted[n, "credit"] > 0}}
        assert not step.startswith("pay") or handler.seen.json == f"C{n}"
        reply = self.fault(n, step) or {"json": {"id": f"C{n}"}}
        self.acted[n, step] += reply.get("status") != 422
        return reply


def test_a_resume_sends_only_the_writes_that_are_left(project, server, store):
    package, failing = project.build(SPEC), {"pay2", "mail"}
    shop = Shop(server, lambda n, step: {"status": 422} if step in failing else None)
    id = call(package, "refund", {"n": 1}).draft_id
    assert package.drafts.approve_sync(id).is_error
    draft = asyncio.run(package.drafts.get(id))
    assert draft.status == "partly done"
    assert draft.writes[0] == ("credit", "done") and ("paid", "failed") in draft.writes
    assert "can be resumed" in package.drafts.approve_sync(id).text

    failing.remove("pay2")
    package.drafts.resume_sync(id)
    assert asyncio.run(package.drafts.get(id)).writes[-1] == ("mail", "failed")
    failing.clear()
    assert package.drafts.resume_sync(id).text == "Refunded C1."
    assert status(package, id) == "done"
    assert [shop.acted["1", step] for step in WRITES] == [1] * 5


def test_an_unknown_outcome_cannot_be_resumed(project, server, store):
    package = project.build(SPEC)
    shop = Shop(server, lambda n, step: {"status": 502} if step == "mail" else None)
    id = call(package, "refund", {"n": 1}).draft_id
    package.drafts.approve_sync(id)
    assert package.drafts.resume_sync(id).is_error
    assert (status(package, id), shop.acted["1", "mail"]) == ("outcome unknown", 1)


@pytest.mark.slow
def test_reviews_and_resumes_under_random_faults(project, server, store):
    """Racing callers, cancellations, refusals and lost replies, checked against the server."""
    package, chance, numbers = project.build(SPEC), random.Random(1), range(940, 1060)
    tries = Counter()

    def fault(n, step):
        tries[n, step] += 1
        luck = random.Random(f"{n} {step} {tries[n, step]}").random()
        return {"status": 422} if luck < 0.25 else {"status": 504} if luck < 0.28 else None

    shop, drafts = Shop(server, fault), package.drafts

    async def perhaps_cancelled(action, delay):
        task = asyncio.create_task(action)
        await asyncio.wait([task], timeout=delay)
        task.cancel()
        await asyncio.wait([task])

    async def drive(n):
        with package.context(user_id="ana"):
            id = (await package.TOOLS["refund"].call({"n": n})).draft_id
        people = [("ana", []), ("bo", [])] + [("fay", ["finance"])] * (n % 10 > 0)
        for _ in range(8):
            actions = [act(id, *who) for who in people for act in (drafts.approve, drafts.resume)]
            delays = [chance.random() / 20 if chance.random() < 0.1 else None for _ in actions]
            await asyncio.gather(*map(perhaps_cancelled, actions, delays))
        return id

    async def drive_all():
        ids = []
        for first in numbers[::4]:
            ids += await asyncio.gather(*map(drive, range(first, first + 4)))
        return ids

    statuses = [status(package, id) for id in asyncio.run(drive_all())]
    for n, found in zip(numbers, statuses, strict=True):
        acted = [shop.acted[str(n), step] for step in WRITES]
        assert max(acted) <= 1, (n, acted)
        if n >= 1000 and n % 10 == 0:
            assert found == "in review"
        assert {
            "done": all(acted),
            "partly done": any(acted) and not all(acted),
            "outcome unknown": True,
        }.get(found, not any(acted)), (n, found, acted)
    assert {"done", "failed", "outcome unknown", "in review"} <= {*statuses}
    assert sum(draft.runs > 1 for draft in asyncio.run(drafts.history())) > 20


STEPS = """
name: shop
memory: {job: {type: string}}
services: {api: {retry: {attempts: 1}}, db: {database: {env: BANK_DB}, dialect: sqlite}}
tools:
  pay_one:
    hidden: true
    args: {to: {type: string}}
    limits: {per_day: 4}
    steps:
      - {request: {service: api, get: "/staff/{to}"}, as: who}
      - {require: not who.paid, else: Paid already.}
      - {request: {service: api, post: "/pay/{to}"}}
  pay_all:
    description: Pay them.
    args: {staff: {type: array, items: {type: string}}}
    steps: [{each: staff, call: pay_one, with: {to: "{item}"}}]
  move:
    description: Move it.
    steps:
      - {request: {service: api, post: /debit}}
      - {request: {service: api, post: /credit, allow: [422]}, as: credit}
      - {require: credit, else: Declined.}
  wait_between:
    description: Move it.
    confirm: false
    steps:
      - {request: {service: api, post: /debit}}
      - &wait {request: {service: api, get: /job, poll: {until: response.done, timeout: 0.01, result: Later.}}}
      - {request: {service: api, post: /credit}}
  start: {description: Start it., steps: [{remember: {job: "'J7'"}}, *wait]}
  batch:
    description: Pay them.
    steps:
      - {each: "['a', 'b', 'c']", request: {service: api, post: "/pay/{item}", allow: [422]}, as: paid}
      - {require: all(paid), else: Not all were paid.}
  ledger:
    description: Book it.
    steps:
      - {sql: insert into entries values (10), service: db}
      - request: {service: api, post: /credit}
  credit:
    description: Move it.
    steps:
      - request: {service: api, post: /debit}
      - {sql: update ledger set n = n + 1, service: db, meta: change}
      - {require: change.count == 1, else: No such account.}
  settle:
    description: Book it.
    steps:
      - request: {service: api, post: /debit}
      - {sql: insert into entries values (10), service: db, meta: change}
      - {request: {service: api, get: /check}, as: check}
      - {require: check.ok, else: Not settled.}
    result: "{change.count}"
  book: {hidden: true, steps: [{sql: insert into entries values (10), service: db}]}
  settle_by_call:
    description: Book it.
    steps:
      - request: {service: api, post: /debit}
      - call: book
      - {request: {service: api, get: /check}, as: check}
      - {require: check.ok, else: Not settled.}
  raise_one:
    hidden: true
    steps: [{sql: update ledger set n = n + 1, service: db, meta: change}]
    data: {count: "{change.count}"}
  credit_by_call:
    description: Move it.
    steps:
      - request: {service: api, post: /debit}
      - {call: raise_one, as: change}
      - {require: change.count == 1, else: No such account.}
  raise_all:
    description: Raise them.
    steps:
      - {each: "[10, 20, 30, 40]", sql: "update ledger set n = n + 1 where n = :item", service: db, meta: change}
      - let: {raised: change.count}
      - {require: raised == 4, else: Some are missing.}
  which: {description: Get the job., result: "{memory.job}"}
  by_function:
    description: Pay them.
    steps: [{python: "own.py:pay", services: [api], effect: write}]
"""
FUNCTION = """
from toolc import ToolError

def pay(api):
    if not all([api.post(f"/pay/{name}").is_success for name in "abc"]):
        raise ToolError("Not all were paid.")
"""


@pytest.fixture
def bank(project, server, monkeypatch):
    monkeypatch.setenv("BANK_DB", "bank.db")
    sql("bank.db", "create table ledger (n integer)")
    sql("bank.db", "create view entries as select n from ledger")
    trigger = "instead of insert on entries begin insert into ledger values (new.n); end"
    sql("bank.db", f"create trigger t {trigger}")
    project.write("specs/own.py", FUNCTION)
    package = project.build(STEPS)
    package.routes = {}

    def answer(handler):
        reply = package.routes.get(handler.path, {"json": {"ok": True}})
        return reply() if callable(reply) else reply

    def approved(tool, args=None):
        id = call(package, tool, args).draft_id
        package.drafts.approve_sync(id)
        server.seen.clear()
        return id

    server.script(answer)
    package.approved = approved
    return package


def sent(server):
    return [seen.path for seen in server.seen if seen.method == "POST"]


def test_an_item_that_was_not_written_is_read_afresh(bank, server):
    def refuse_last():
        eventually(lambda: "/pay/c" in sent(server))
        return {"status": 422}

    bank.routes["/pay/b"] = refuse_last
    id = bank.approved("pay_all", {"staff": ["a", "b", "c"]})
    bank.routes = {"/staff/b": {"json": {"paid": True}}}
    assert "Paid already." in bank.drafts.resume_sync(id).text
    assert sent(server) == []


def test_a_resume_counts_against_a_budget_only_what_is_new(bank, server):
    bank.routes["/pay/b"] = {"status": 422}
    id = bank.approved("pay_all", {"staff": [*"abcdef"]})
    bank.routes.clear()
    bank.drafts.resume_sync(id)
    draft = asyncio.run(bank.drafts.get(id))
    assert (draft.status, [write.status for write in draft.writes]) == ("partly done", ["done"] * 4)


def test_a_last_write_that_a_rule_finds_declined_is_not_done(bank, server):
    bank.routes["/credit"] = {"status": 422}
    id = bank.approved("move")
    assert status(bank, id) == "partly done"
    bank.routes.clear()
    bank.drafts.resume_sync(id)
    assert (status(bank, id), sent(server)) == ("done", ["/credit"])


def test_a_failed_function_sends_its_refused_requests_again(bank, server):
    bank.routes["/pay/b"] = {"status": 422}
    id = bank.approved("by_function")
    bank.routes.clear()
    bank.drafts.resume_sync(id)
    assert (status(bank, id), sent(server)) == ("done", ["/pay/b"])


def test_a_dismissed_draft_cannot_be_resumed(bank, server, project):
    bank.routes["/credit"] = {"status": 422}
    id = bank.approved("move")
    assert project.toolc("drafts", "dismiss", id, "--reason", "Paid by hand.").exit_code == 0
    assert bank.drafts.resume_sync(id).is_error
    draft = asyncio.run(bank.drafts.get(id))
    assert (draft.status, draft.events[-1].reason, sent(server)) == (
        "dismissed",
        "Paid by hand.",
        [],
    )


def test_a_poll_ends_normally_only_if_no_write_is_due(bank):
    result = call(bank, "wait_between")
    assert result.is_error and "must not be repeated" in result.text
    with bank.context(conversation_id="c"):
        assert [call(bank, name).text for name in ("start", "which")] == ["Later.", "J7"]


def test_a_declined_item_in_the_middle_is_sent_again(bank, server):
    bank.routes["/pay/b"] = {"status": 422}
    id = bank.approved("batch")
    bank.routes.clear()
    bank.drafts.resume_sync(id)
    assert (status(bank, id), sent(server)) == ("done", ["/pay/b"])


def test_a_statement_that_counted_no_row_runs_again_only_if_a_rule_refused_that(bank):
    moved = bank.approved("credit")
    bank.routes["/credit"] = {"status": 400}
    booked = bank.approved("ledger")
    bank.routes.clear()
    for id in (booked, moved):
        bank.drafts.resume_sync(id)
        assert status(bank, id) == "done"
    assert sql("bank.db", "select n from ledger") == [(11,)]


@pytest.mark.parametrize("tool", ["settle", "settle_by_call"])
def test_a_rule_about_something_else_does_not_repeat_what_a_trigger_did(bank, tool):
    bank.routes["/check"] = {"json": {"ok": False}}
    id = bank.approved(tool)
    bank.routes["/check"] = {"json": {"ok": True}}
    bank.drafts.resume_sync(id)
    assert sql("bank.db", "select n from ledger") == [(10,)]


def test_every_item_that_changed_no_row_runs_again(bank):
    sql("bank.db", "insert into ledger values (10), (40)")
    id = bank.approved("raise_all")
    assert status(bank, id) == "partly done"
    sql("bank.db", "insert into ledger values (20), (30)")
    assert not bank.drafts.resume_sync(id).is_error
    assert sql("bank.db", "select n from ledger order by n") == [(11,), (21,), (31,), (41,)]


def test_a_callers_rule_can_find_that_a_statement_changed_no_row(bank):
    id = bank.approved("credit_by_call")
    sql("bank.db", "insert into ledger values (10)")
    bank.drafts.resume_sync(id)
    assert (status(bank, id), sql("bank.db", "select n from ledger")) == ("done", [(11,)])


def test_a_reason_that_is_too_long_to_keep_dismisses_nothing(bank):
    id = bank.approved("credit")
    result = asyncio.run(bank.drafts.dismiss(id, reason="x" * 2001))
    assert (result.text, status(bank, id)) == ("A reason may have 2,000 characters.", "partly done")
