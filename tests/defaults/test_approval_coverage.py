"""An approval covers all that will happen."""

import asyncio
import random
import sqlite3

import pytest

from support import call

READ = "{request: {service: api, get: /account}, as: account}"
CLOSE = "{request: {service: api, post: /close}, as: closed}"
PAYING = 'pay: {hidden: true, args: {n: {type: integer}}, request: {service: api, post: /pay, json: {n: "{n}"}}}'
# Later writes, each with the fields of the account that decide it.
LATER = {
    '{request: {service: api, post: /pay, json: {n: "{account.due}"}}}': {"due"},
    '{request: {service: api, post: "/pay/{closed.id}/{account.payee}"}}': {"payee"},
    '{let: {n: account.due + closed.id}}, {request: {service: api, post: /pay, json: "{n}"}}': {"due"},
    '{if: account.due > 50, request: {service: api, post: /pay}}': {"due"},
    '{each: account.parts, request: {service: api, post: "/pay/{item}"}}': {"parts"},
    '{call: pay, with: {n: "{account.due}"}}': {"due"},
    '{request: {service: api, post: /pay, json: "{sum(account.parts) + account.due}"}}': {"due", "parts"},
}  # fmt: skip
CHANGES = {"due": 99999, "payee": "mallory", "parts": [1, 2, 3], "seen": 2}


def writes(server):
    return [seen.path for seen in server.seen if seen.method == "POST"]


def test_a_draft_is_refused_just_when_a_value_that_it_sends_has_changed(build, server):
    others = "".join(
        f"t{n}: {{description: Do it., steps: [{READ}, {CLOSE}, {later}], result: Done.}}\n"
        for n, later in enumerate(LATER)
    )
    package, rng = build("result: Unused.", f"{PAYING}\n{others}", service=""), random.Random(5)
    for n, (later, deciding) in enumerate(LATER.items()):
        for changed in [*deciding, "seen", rng.choice([*CHANGES])]:
            account = {"id": 1, "due": 10, "payee": "ann", "parts": [1], "seen": 1}
            server.script({"json": account})
            draft = call(package, f"t{n}")
            server.script({"json": account | {changed: CHANGES[changed]}})
            result = package.drafts.approve_sync(draft.draft_id)
            is_refused = changed in deciding
            assert (result.is_error, not writes(server)) == (is_refused, is_refused), (
                later,
                changed,
            )


@pytest.mark.parametrize(
    "steps",
    [
        f'{CLOSE}, {READ[:-1]}FREEZE}}, {{call: pay, with: {{n: "{{account.due}}"}}}}',
        f"{CLOSE}, {{call: pay_due FREEZE}}",
    ],
)
def test_a_value_that_is_read_too_late_for_the_preview_needs_the_authors_word(errors, steps):
    others = f'{PAYING}\npay_due: {{hidden: true, steps: [{READ}, {{call: pay, with: {{n: "{{account.due}}"}}}}]}}'
    [message] = errors(f"steps: [{steps.replace('FREEZE', '')}]", others, service="")
    assert "the person who approves cannot know" in message
    assert not errors(f"steps: [{steps.replace('FREEZE', ', freeze: false')}]", others, service="")


def test_the_preview_names_what_cannot_be_known_yet(build):
    job = '{request: {service: api, get: "/jobs/{closed.id}"}, as: job}'
    steps = f'{CLOSE}, {job}, {{request: {{service: api, post: /pay, json: "{{job.fee}}"}}}}'
    preview = call(build(f"steps: [{steps}]", service=""), "t").preview
    assert preview == "Run t\nNot known until the first write is done: job.fee"


@pytest.mark.parametrize(
    ("confirm", "below"),
    [
        ("Pay {amount} to {iban}", []),
        ("Pay {amount:,.2f} to {iban}", []),
        ("Pay {amount:.0f} to {iban}", ["amount: 1234.5"]),
        ("Pay {amount} to {'Ann' or iban}", ['iban: "XX00"']),
        ("Pay {default(amount, iban)}", ['iban: "XX00"']),
        ("Pay {amount} to {iban[:2]}", ['iban: "XX00"']),
        ("Pay a {'large' if amount > 9 else 'small'} sum", ["amount: 1234.5", 'iban: "XX00"']),
    ],
)
def test_the_preview_shows_each_argument_that_is_sent(build, confirm, below):
    tool = f"""
        args: {{amount: {{type: number}}, iban: {{type: string}}, memo: {{type: string, optional: true}}}}
        confirm: "{confirm}"
        steps:
          - {CLOSE}
          - let: {{cents: amount * 100}}
          - request: {{service: api, post: /pay, json: {{n: "{{cents}}", to: "{{iban}}", memo: "{{memo}}"}}}}
    """
    preview = call(build(tool, service=""), "t", {"amount": 1234.5, "iban": "XX00"}).preview
    assert [line.strip() for line in preview.split("\n")[1:]] == below


@pytest.fixture
def orders(project, monkeypatch):
    for name in ("staging", "production"):
        with sqlite3.connect(f"{name}.db") as database:
            database.execute("create table orders as select 1 as id")
        database.close()
    monkeypatch.setenv("DB", "staging.db")
    return project.build("""
        name: p
        services: {api: {}, db: {database: {env: DB}, dialect: sqlite}}
        tools:
          t:
            description: Do it.
            args: {id: {type: integer}}
            steps:
              - {sql: "delete from orders where id = :id", service: db, meta: change}
              - {require: change.count == 1, else: There is no such order.}
              - request: {service: api, post: /deleted}
    """)


@pytest.mark.parametrize(("variable", "value"), [("DB", "production.db"), ("API_BASE_URL", "http://elsewhere.invalid")])  # fmt: skip
def test_a_draft_is_bound_to_every_target(orders, monkeypatch, variable, value):
    draft = call(orders, "t", {"id": 1})
    monkeypatch.setenv(variable, value)
    assert "address of" in orders.drafts.approve_sync(draft.draft_id).text


def test_a_write_that_changed_nothing_and_failed_its_rule_is_refused(orders):
    draft = call(orders, "t", {"id": 2})
    assert orders.drafts.approve_sync(draft.draft_id).text == "There is no such order."
    assert asyncio.run(orders.drafts.get(draft.draft_id)).status == "refused"


def test_a_called_tools_broken_rules_end_the_call(build, server):
    rules = "check: {hidden: true, steps: [{require_all: [{require: 1 > 2, else: Too big.}]}], result: Fine.}"
    result = call(build(f"steps: [{{call: check}}, {CLOSE}]", rules), "t")
    assert (result.text, server.seen) == ("Not allowed:\n- Too big.", [])


def test_a_cached_read_does_not_outlive_a_write(build, server):
    others = "read: {description: Get it., cache: 60, request: {service: api, get: /n}}"
    package = build(f"steps: [{CLOSE}]", others, service="")
    server.script(lambda handler: {"json": len(writes(server))})
    assert [call(package, "read").text for _ in "ab"] == ["0", "0"] and len(server.seen) == 1
    draft = call(package, "t")
    call(package, "read")
    # Another process could carry the draft out just as well.
    other = build(f"steps: [{CLOSE}]", others, service="")
    other.drafts.approve_sync(draft.draft_id)
    assert call(package, "read").text == "1"


@pytest.mark.parametrize("ann", [{"customer": "ann"}, {"user_id": "ann"}, {"user_id": 7, "customer": "ann"}])  # fmt: skip
def test_one_users_context_reaches_no_draft_of_another(build, server, ann):
    top = "context: {customer: {type: string, optional: true}}"
    package = build(
        'request: {service: api, post: /t, json: {c: "{context.customer}"}}', service="", top=top
    )
    with package.context(**ann):
        draft = call(package, "t")
    with package.context(**{key: value if value == 7 else "bob" for key, value in ann.items()}):
        assert package.drafts.pending_sync() == []
        assert package.drafts.approve_sync(draft.draft_id).is_error
        assert package.drafts.reject_sync(draft.draft_id).is_error
    with package.context(**ann):
        assert not package.drafts.approve_sync(draft.draft_id).is_error
    assert len(server.seen) == 1


@pytest.mark.parametrize(
    ("first", "second", "is_refused"),
    [("n > 1", "n > 2", True), ("n > 1", "not n > 1", False), ("n == 1", "n == 2", False), ("n != 1", "n != 2", True)],
)  # fmt: skip
def test_only_conditions_that_exclude_each_other_make_a_later_read_safe(
    errors, first, second, is_refused
):
    steps = (
        f"{{if: {first}, {CLOSE[1:]}, {{if: {second}, {READ[1:]},"
        f' {{if: {second}, request: {{service: api, post: /pay, json: "{{account.due}}"}}}}'
    )
    assert (
        bool(errors(f"args: {{n: {{type: integer}}}}\nsteps: [{steps}]", service="")) == is_refused
    )


def test_the_preview_names_an_amount_that_the_first_write_gives(build):
    pay = '{request: {service: api, post: "/pay/{closed.id}", json: "{closed.fee}"}}'
    preview = call(build(f"steps: [{CLOSE}, {pay}]", service=""), "t").preview
    assert preview.endswith("is done: closed.fee")


@pytest.mark.parametrize("write", ['request: {service: api, post: "/pay/{item.n}"}', 'call: pay, with: {n: "{item.n}"}'])  # fmt: skip
def test_a_field_of_an_item_that_no_write_reads_may_change(build, server, write):
    package = build(f"steps: [{READ}, {{each: account, {write}}}]", PAYING, service="")
    for now, count in (([{"n": 1, "seen": 5}, {"n": 2}], 2), ([{"n": 1, "seen": 1}, {"n": 3}], 0)):
        server.script({"json": [{"n": 1, "seen": 1}, {"n": 2}]})
        draft = call(package, "t")
        server.script({"json": now})
        package.drafts.approve_sync(draft.draft_id)
        assert len(writes(server)) == count


def test_a_get_whose_enum_can_delete_waits_for_approval(build, server):
    tool = (
        'args: {action: {enum: [show, delete]}}\nrequest: {service: api, get: "/users/7/{action}"}'
    )
    assert call(build(tool, service=""), "t", {"action": "delete"}).draft_id and not server.seen


def test_a_field_at_the_start_of_a_line_is_covered(project, server):
    package = project.build("""
        services: {api: {}}
        tools:
          pay: {hidden: true, args: {n: {type: number}}, request: {service: api, post: /a, json: "{n}"}}
          pay_all:
            description: Pay them.
            steps:
              - {request: {service: api, get: /staff}, as: staff}
              - {each: staff, call: pay, with: {n: "{item.wage +\\nitem.bonus}"}}
    """)
    server.script({"json": [{"wage": 1, "bonus": 1}] * 2})
    id = call(package, "pay_all").draft_id
    server.script({"json": [{"wage": 1, "bonus": 1}, {"wage": 1, "bonus": 9000}]})
    assert "nothing was done" in package.drafts.approve_sync(id).text
