"""Generated tools inside the real Vedana app, in an environment that has no toolc."""

import json
import os
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from scripted_model import ScriptedModel
from support import Server, Workspace

PYTHON = os.environ.get("TOOLC_VEDANA_PYTHON")
pytestmark = [
    pytest.mark.skipif(not PYTHON, reason="TOOLC_VEDANA_PYTHON names no Python with vedana-core"),
    pytest.mark.xdist_group("vedana"),
]

FIRST = """
name: desk
context: {user_id: {type: string}}
services: {api: {}}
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
    request: {service: api, post: /tickets, json: {subject: "{subject}", by: "{context.user_id}"}}
    result: Created ticket 77.
"""
SECOND = """
tools:
  weather: {description: Get the weather forecast., result: Rain}
  tides: {description: Get the times of the tides., result: High}
"""
ASK = 'Create the ticket: Lamp\n\nReply "yes" to confirm or "no" to cancel.'
TICKET = ("create_ticket", {"subject": "Lamp"})


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vedana")
    with Server() as llm, Server() as api, Workspace(folder) as project:
        for name, spec in (("first", FIRST), ("second", SECOND)):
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

            def say(user, *messages, calls=()):
                state.model = ScriptedModel([calls] if calls else [])
                llm.script(state.model), api.script()
                print(json.dumps([user, messages]), file=child.stdin, flush=True)
                return json.loads(child.stdout.readline())

            state.say = say
            yield state


def test_the_tools_are_vedanas_own_and_a_moved_hook_is_found_at_start(app):
    assert app.facts["real"]
    assert "does not fit this version of vedana-core" in app.facts["moved"]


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
        "weather",
    }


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
    assert app.say("cai", "yes", "yes").count("Created ticket 77.") == len(app.api.seen) == 1


@pytest.mark.parametrize(
    ("reply", "said"),
    [("no", "Cancelled. Nothing was done."), ("yes, but make it urgent", "An answer.")],
)
def test_any_other_reply_drops_the_draft(app, reply, said):
    app.say(reply, "Open a ticket", calls=[TICKET])
    assert (app.say(reply, reply), app.api.seen) == ([said], [])
    assert (app.say(reply, "yes"), app.api.seen) == (["An answer."], [])
