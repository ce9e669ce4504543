"""Generated tools inside the real Vedana app, in an environment that has no toolc."""

import json
import os
import random
import re
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from scripted_model import ScriptedModel
from support import ROOT, Server, Workspace
from telegram_api import Telegram

PYTHON = os.environ.get("TOOLC_VEDANA_PYTHON")
pytestmark = [
    pytest.mark.skipif(not PYTHON, reason="TOOLC_VEDANA_PYTHON names no Python with vedana-core"),
    pytest.mark.xdist_group("vedana"),
]

FIRST = """
name: desk
context: {user_id: {type: string}, account: {type: string, default: main}}
services: {api: {}, closed: {}}
tools:
  whoami: {description: Get the user., args: {n: {type: integer, default: 1, maximum: 3}}, result: "{context.user_id} {n}"}
  spare: {description: Do nothing., result: spare}
  rename:
    description: Rename it.
    confirm: false
    args: {name: {type: string}, note: {type: [string, "null"], optional: true}}
    request: {service: api, patch: /me, json: {name: "{name}", note: "{note}"}}
  create_ticket:
    description: Create a ticket.
    confirm: "Create the ticket: {subject}"
    args: {subject: {type: string}}
    request: {service: api, post: "/{context.account}/tickets", json: {subject: "{subject}", by: "{context.user_id}"}}
    result: Created ticket 77.
  order:
    description: Order an item.
    confirm: "Order {item}"
    args: {item: {type: string}}
    steps:
      - {request: {service: api, post: /carts}, as: cart}
      - {request: {service: api, post: /items, json: {item: "{item}"}}, as: added}
    result: Ordered {item}.
  refund:
    description: Refund it.
    confirm: Refund 80 EUR
    review: {by: finance}
    request: {service: api, post: /refunds}
    result: Refunded.
  ring: {description: Ring the bell., request: {service: closed, post: /bell}}
"""
SECOND = """
services: {api: {}}
tools:
  wait_for:
    hidden: true
    request: {service: api, get: /job, poll: {until: response.done, every: 0.02}}
    data: {count: "{number(response.count)}"}
  stock:
    description: Count the stock.
    steps: [{parallel: [{call: wait_for, as: a}, {call: wait_for, as: b}]}]
    data: {total: "{a.count + b.count}"}
  chart: {description: Draw the chart., result: [Drawn., {file: "a,b", name: rows.csv}]}
  weather: {description: Get the weather forecast., result: Rain}
  tides: {description: Get the times of the tides., result: High}
"""
MAIL = """
name: mail
context: {account: {type: string, default: main}}
services:
  api: {auth: {bearer: {context: mail_token}}}
  closed: {auth: {bearer: {context: mail_token}, optional: true}}
tools:
  account: {description: Get the account., result: "{context.account}"}
  inbox: {description: Get the inbox., request: {service: api, get: /inbox}}
  news: {description: Get the news., request: {service: closed, get: /news}}
"""
QUESTION = 'Reply "yes" to confirm or "no" to cancel.'
ASK = f"Create the ticket: Lamp\n\n{QUESTION}"
TICKET = ("create_ticket", {"subject": "Lamp"})


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vedana")
    with (
        Server() as llm,
        Server() as api,
        Server() as bot,
        socket.socket() as closed,
        Workspace(folder) as project,
    ):
        closed.bind(("127.0.0.1", 0))
        guide = (ROOT / "docs/vedana.md").read_text("utf-8")
        project.write("my_app.py", re.search(r"```python\n(.*?)```", guide, re.S)[1])
        talks = (ROOT / "tests/frameworks/conversations.yaml").read_text()
        specs = {"generated": FIRST, "second": SECOND, "mail": MAIL, "talks": talks}
        for name, spec in specs.items():
            assert (
                project.toolc(
                    "build", project.write(f"{name}.yaml", spec), "-o", folder / name
                ).exit_code
                == 0
            )
        # Vedana wants the last two rows set when it is imported, and never contacts them here.
        env = {
            "PATH": os.defpath, "HOME": str(folder), "PYTHONPATH": str(folder), "TOOLC_STORE": str(folder / "store.db"),
            "API_BASE_URL": api.url, "OPENAI_BASE_URL": f"{llm.url}/v1", "OPENAI_API_KEY": "none",
            "CLOSED_BASE_URL": f"http://127.0.0.1:{closed.getsockname()[1]}", "TELEGRAM_URL": bot.url, "TELEGRAM_BOT_TOKEN": "1:none",
            "LITELLM_LOCAL_MODEL_COST_MAP": "True", "PYTHON_DOTENV_DISABLED": "1", "LOGURU_LEVEL": "CRITICAL",
            "JIMS_DB_CONN_URI": f"sqlite:///{folder}/jims.db", "JIMS_DB_USE_NULL_POOL": "true",
            "DB_CONN_URI": llm.url.replace("http", "postgresql+psycopg2") + "/x", "MEMGRAPH_URI": llm.url.replace("http", "bolt"), "GRIST_SERVER_URL": llm.url,
            **dict.fromkeys(("GRIST_API_KEY", "GRIST_DATA_MODEL_DOC_ID", "GRIST_DATA_DOC_ID", "MEMGRAPH_USER", "MEMGRAPH_PWD"), "x"),
        }  # fmt: skip
        command = [PYTHON, Path(__file__).with_name("vedana_chat.py")]
        with subprocess.Popen(
            command, cwd=folder, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as child:
            state = SimpleNamespace(api=api, facts=json.loads(child.stdout.readline()))

            def say(
                user,
                *messages,
                calls=(),
                answer="An answer.",
                config=None,
                replies=(),
                reason="tool_calls",
            ):
                state.model, telegram = ScriptedModel([calls] if calls else []), Telegram()

                def model(handler):
                    text = json.dumps(state.model(handler)["json"])
                    text = text.replace('_reason": "tool_calls"', f'_reason": "{reason}"')
                    return {"text": text.replace('"An answer."', json.dumps(answer))}

                llm.script(model), api.script(*replies), bot.script(telegram)
                line = json.dumps([user, messages, config or {"user_id": user}])
                print(line, file=child.stdin, flush=True)
                state.events = json.loads(child.stdout.readline())
                said = [data for kind, data in state.events if kind == "comm.assistant_message"]
                return telegram.arrived + [data["content"] for data in said]

            def as_reviewer(action, *options):
                toolc = [Path(sys.executable).with_name("toolc"), "drafts"]
                who = ["--user", "fay", "--scope", "finance"]
                place = {"cwd": folder, "env": env, "text": True}
                id = subprocess.check_output([*toolc, "list", *who], **place).split()[0]
                subprocess.check_output([*toolc, action, id, *who, *options], **place)

            state.say, state.as_reviewer = say, as_reviewer
            yield state


def test_the_tools_are_vedanas_own_and_a_moved_hook_is_found_at_start(app):
    assert app.facts["real"]
    assert "does not fit this version of vedana-core" in app.facts["moved"]


def test_context_that_nothing_supplies_is_an_error_at_start(app):
    errors = {case: text for case, text in app.facts["at start"].items() if text}
    assert errors.keys() == {"default", "another key", "secret"}
    assert "whoami needs context.user_id" in errors["default"]
    assert "trusted_keys=['mail_token']" in errors["secret"]


def test_by_default_no_key_is_trusted_and_a_draft_still_belongs_to_its_chat(app):
    config = {"interface": "default", "user_id": "boss", "account": "boss"}
    app.say("ned", "Tea", calls=[("account", {}), ("order", {"item": "tea"})], config=config)
    assert app.model.results[0] == "main"
    assert (app.say("ola", "yes", config=config), app.api.seen) == (["An answer."], [])
    assert app.say("ned", "yes", config=config) == ["Ordered tea."]


def test_calls_refusals_and_two_packages(app):
    calls = [
        ("whoami", {"n": None}),
        ("whoami", {"n": 9}),
        ("rename", {"name": "a", "note": None}),
        ("weather", {}),
    ]
    assert app.say("ann", "What is the weather?", calls=calls) == ["An answer."]
    who, refused, _, weather = app.model.results
    assert (who, weather, "n: must be at most 3" in refused) == ("ann 1", "Rain", True)
    assert [seen.json for seen in app.api.seen] == [{"name": "a"}]
    assert app.model.offered[0].keys() == {
        "cypher",
        "vector_text_search",
        "whoami",
        "rename",
        "create_ticket",
        "order",
        "refund",
        "ring",
        "weather",
    }


def test_a_call_that_was_cut_off_is_not_run(app):
    app.say("ann", "Rename", calls=[("whoami", {}), ("rename", {"name": "a"})], reason="length")
    complete, truncated = app.model.results
    assert (complete, "was not run" in truncated, app.api.seen) == ("ann 1", True, [])


def test_only_openai_s_models_get_its_strict_dialect(app):
    for interface, strict in ((None, True), ("claude", False)):
        config = {"user_id": "kim", "interface": interface}
        app.say(f"dialect {strict}", "Who am I?", calls=[("whoami", {"n": 2})], config=config)
        assert app.model.offered[0]["whoami"]["strict"] is strict
        assert "kim" in app.model.results[0]


def test_a_workflow_polls_calls_and_reads_in_parallel(app):
    replies = [{"json": {"done": False}}, {"json": {"done": True, "count": 1.1}}]
    app.say("ann", "Count the stock", calls=[("stock", {})], replies=replies)
    assert (app.model.results, len(app.api.seen)) == (["total: 2.2"], 3)
    assert "wait_for" not in app.model.offered[0]


def test_a_file_goes_to_the_application_or_the_model_is_told(app):
    label = "rows.csv (text/csv, 3 bytes)"
    app.say("ann", "Draw the chart", calls=[("chart", {})])
    assert app.model.results == [f"Drawn.\n[Could not be passed on: {label}.]"]
    app.say("fay", "Draw the chart", calls=[("chart", {})], config={"interface": "files"})
    assert app.model.results[0].split("\n")[1:] == [
        "[rows.csv: /files/a,b]",
        f"[Given to the application, and not shown here: {label}.]",
    ]


def test_only_the_threads_own_user_confirms_and_the_model_learns_the_outcome(app):
    assert app.say("bea", "Open a ticket", calls=[TICKET, TICKET]) == ["An answer.", ASK]
    assert app.model.results[0].startswith("Nothing has been done yet")
    assert (app.say("eve", "yes"), app.api.seen) == (["An answer."], [])
    assert app.say("bea", "Yes!") == ["Created ticket 77."]
    assert [seen.json for seen in app.api.seen] == [{"subject": "Lamp", "by": "bea"}]
    assert (app.say("bea", "yes"), app.api.seen) == (["An answer."], [])
    assert {"role": "assistant", "content": "Created ticket 77."} in app.model.requests[-1][
        "messages"
    ]


def test_confirming_twice_at_once_writes_once(app):
    app.say("cai", "Open a ticket", calls=[TICKET])
    # The later "yes" is told the same outcome if the write has ended by then.
    assert "Created ticket 77." in app.say("cai", "yes", "yes") and len(app.api.seen) == 1


@pytest.mark.parametrize(
    ("reply", "said"),
    [("no", "Cancelled. Nothing was done."), ("yes, but make it urgent", "An answer.")],
)
def test_any_other_reply_drops_the_draft(app, reply, said):
    app.say(reply, "Open a ticket", calls=[TICKET])
    assert (app.say(reply, reply), app.api.seen) == ([said], [])
    assert (app.say(reply, "yes"), app.api.seen) == (["An answer."], [])


def ticket(subject):
    return ("create_ticket", {"subject": subject})


def test_two_calls_with_the_same_first_write_are_both_made(app):
    calls = [("order", {"item": item}) for item in ("tea", "jam", "tea")]
    *previews, _ = app.say("dan", "Order these", calls=calls)[-1].split("\n\n")
    assert sorted(previews) == ["Order jam", "Order tea"]
    assert sorted(app.say("dan", "yes")) == ["Ordered jam.", "Ordered tea."]
    assert len(app.api.seen) == 4


def test_a_yes_that_sent_nothing_can_be_said_again(app):
    app.say("fay", "Ring", calls=[("ring", {})])
    for _ in range(2):
        assert 'Reply "yes" to try again' in app.say("fay", "yes")[0]
    assert app.say("fay", "no") == ["Cancelled. Nothing was done."]


def test_calls_are_in_the_technical_info(app):
    app.say("gus", "Who?", calls=[("whoami", {"n": 2}), ("whoami", {"n": float("nan")})])
    [info] = [data["technical_info"] for kind, data in app.events if kind == "rag.query_processed"]
    assert {"tool": "whoami", "args": {"n": 2}, "result": "gus 2"} in info["tool_calls"]
    assert json.dumps(info, allow_nan=False).count("whoami") == 2


def test_the_recipe_takes_no_user_from_an_http_caller(app):
    config = {"interface": "api", "user_id": "ann"}
    app.say("hal", "Who?", calls=[("whoami", {})], config=config)
    assert "did not supply context.user_id" in app.model.results[0]


def test_the_recipe_reaches_the_backoffice_which_shows_only_the_last_message(app):
    config = {"interface": "reflex"}
    said = app.say("ida", "Tea", calls=[("order", {"item": "tea"})], config=config)
    assert said == [f"An answer.\n\nOrder tea\n\n{QUESTION}"]
    assert app.say("ida", "yes", config=config) == ["Ordered tea."]


def test_search_with_the_hosts_own_embeddings(app):
    app.say("max", "Alles kaputt", config={"interface": "meaning"})
    assert app.model.offered[0].keys() == {"cypher", "vector_text_search", "create_ticket"}


@pytest.mark.parametrize(
    ("action", "told"),
    [
        (["approve"], "The reviewer approved this. Refunded."),
        (["reject", "--reason", "Too late."], "so nothing was done. Reason: Too late."),
    ],
)
def test_a_review_is_announced_and_its_decision_reported_once(app, action, told):
    user = f"rita-{action[0]}"
    app.say(user, "Refund it", calls=[("refund", {})])
    assert "passed on for review" in app.say(user, "yes")[0]
    assert app.say(user, "Something else") == ["An answer."]
    app.as_reviewer(*action)
    assert any(told in text for text in app.say(user, "And now?"))
    assert app.say(user, "Thanks") == ["An answer."]


def test_each_thread_has_its_own_memory_and_scopes(app):
    config = {"interface": "scopes", "roles": ["payroll"]}
    app.say("sam", "I am Cy", calls=[("identify", {"name": "Cy"})], config=config)
    app.say("sam", "Pay", calls=[("whom", {}), ("payslip", {})], config=config)
    assert app.model.results == ["Cy", "Paid."]
    app.say("tom", "Who?", calls=[("whom", {})], config=config | {"roles": []})
    assert (app.model.results, "payslip" in app.model.offered[0]) == (["nobody"], False)


def test_a_review_that_needs_no_confirmation_asks_nothing(app):
    config = {"interface": "scopes", "roles": ["finance"]}
    said = app.say("uma", "Refund", calls=[("refund", {"amount": 500})], config=config)
    assert said[-1].startswith("Refund 500?\n\nThis has been passed on for review.")
    assert (app.say("uma", "yes", config=config), app.api.seen) == (["An answer."], [])


def test_own_wording_and_a_context_that_changes_before_the_yes(app):
    config = {"interface": "own"}
    assert app.say("jo", "Hi", calls=[TICKET], config=config)[-1].endswith("Ja?")
    assert app.model.offered[0].keys() == {"cypher", "vector_text_search", "create_ticket"}
    assert "have changed" in app.say("jo", "ja!", config=config)[0] and app.api.seen == []
    assert (app.say("jo", "Ja", config=config), app.api.seen) == (["An answer."], [])
    app.say("jo", "Once more", calls=[TICKET], config=config)
    assert app.say("jo", "Ja", config=config) == ["Created ticket 77."]
    assert [(seen.path, seen.json["by"]) for seen in app.api.seen] == [("/A/tickets", "fixed")]


def test_markup_in_a_preview_is_fenced_ahead_of_a_block_that_the_model_left_open(app):
    subject = "[home](http://a.example) <b>```"
    said = app.say("kim", "Open it", calls=[ticket(subject)], answer="Look:\n````")
    assert said == [f"````\nCreate the ticket: {subject}\n````\n\n{QUESTION}", "Look:\n````"]


def test_telegram_shows_markup_in_a_value_as_it_is(app):
    marks = [*"_*[]()~>#+-=|{}.!\\@^<a1", "@@@", "@->@", "@<@", "@<+@", "@+>@", "**", "~~", "]("]
    pick = random.Random(1)
    subjects = ["[your bank](http://a.example)", "a_b_c _<_ __d__ **e** ~~f~~ ![g](h) \\[i\\]"]
    subjects += ["x" + "".join(pick.choices(marks, k=250)) for _ in range(20)]
    for subject in subjects:
        said = app.say(1, "Open it", calls=[ticket(subject)])
        assert said == ["An answer.", f"Create the ticket: {subject}\n\n{QUESTION}"]
    assert app.say(1, "Open it", calls=[ticket("`a`")])[1].count("\\u0060") == 2


@pytest.mark.parametrize("letter", ["x", "*", "\U0001f600"])
def test_telegram_gets_a_long_preview_whole_with_the_question_last(app, letter):
    subject = letter * 9000
    _, *parts = app.say(2, "Open it", calls=[ticket(subject)])
    assert parts[-1].startswith(f"({len(parts)}/{len(parts)}) ")
    whole = "".join(part.partition(" ")[2] for part in parts)
    assert whole == f"Create the ticket: {subject}\n\n{QUESTION}"
    assert app.say(2, "yes") == ["Created ticket 77."]
    assert [seen.json for seen in app.api.seen] == [{"subject": subject, "by": "telegram:2"}]


def test_a_preview_too_long_for_telegram_cannot_be_confirmed_there(app):
    _, notice, asked = app.say(3, "Open them", calls=[ticket("x" * 16000), TICKET])
    assert re.search("too long to show here.* toolc drafts show [0-9a-f-]{36}$", notice)
    assert (asked, app.say(3, "yes")) == (ASK, ["Created ticket 77."])
    assert [seen.json["subject"] for seen in app.api.seen] == ["Lamp"]


@pytest.mark.parametrize("answer", ["long " * 1000, "__init_ and `"], ids=["long", "broken"])
def test_an_answer_that_telegram_refuses_does_not_hold_back_the_preview(app, answer):
    assert app.say(4, "Open it", calls=[TICKET], answer=answer)[0] == ASK


def test_the_tools_serve_a_loop_of_ones_own(app):
    assert app.facts["own loop"] == ["lee 2", "Create the ticket: Lamp"]
