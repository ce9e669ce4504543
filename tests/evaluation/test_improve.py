import json
import shutil
import subprocess
import textwrap
from pathlib import Path

import pytest

from support import Server
from toolc.evaluation.improve.edits import Uneditable, with_value

SPEC = """\
# The shop.
name: shop
services:
  api: {base_url: "https://shop.example.com"}
tools:
  order_status:
    description: Get the status of an order.  # Agreed with support.
    args:
      number: {type: integer}

    # Slow on Mondays.
    request: {service: api, get: "/orders/{number}", headers: {X-Team: private-value}}
  open_ticket:
    description: Open a support ticket.
    use_when: something is broken and a person must look at it
    avoid_when: a parcel is merely late; use order_status
    questions: [My lamp flickers, The switch fell off, It hums]
    request: {service: api, post: /tickets}
"""
DRAFT = {
    "description": "Get the delivery state of an order.",
    "use_when": "Use when the user is waiting for a parcel",
    "avoid_when": "the goods are faulty; use open_ticket",
    "arguments": {"number": "The number on the receipt, such as 7."},
}
WRITTEN = ["Where is parcel 7?", "Has parcel 7 left?", "Is parcel 7 late?"]
IMPROVED = SPEC.replace(
    "support.\n",
    "support.\n    use_when: the user is waiting for a parcel\n"
    "    avoid_when: the goods are faulty; use open_ticket\n    questions:\n"
    + "".join(f"      - {ask}\n" for ask in WRITTEN),
).replace("integer}", 'integer, description: "The number on the receipt, such as 7."}')


def rightly(ask, descriptions):
    return "order_status" if "parcel" in ask else "open_ticket"


class Model:
    """Writes `drafts` in turn, and chooses by `choose(question, descriptions)`."""

    def __init__(self):
        self.drafts, self.choose, self.questions = {"order_status": [DRAFT]}, rightly, WRITTEN
        self.briefs = []

    def __call__(self, handler):
        body = handler.seen.json
        if "tools" in body:
            said = {t["function"]["name"]: t["function"]["description"] for t in body["tools"]}
            name = self.choose(body["messages"][-1]["content"], said)
            if not isinstance(name, str):
                return name
            arguments = '{"number": 7}' if name == "order_status" else "{}"
            message = {"tool_calls": [{"function": {"name": name, "arguments": arguments}}]}
        elif "different messages" in body["messages"][0]["content"]:
            message = {"content": json.dumps({"questions": self.questions})}
        else:
            self.briefs.append(body)
            said = [message["content"] for message in body["messages"]]
            name = "".join(said).rpartition("Tool: ")[2].split()[0]
            drafts = self.drafts.get(name, ["No."])
            draft = drafts[min(sum("turned down" in text for text in said), len(drafts) - 1)]
            message = {"content": draft if isinstance(draft, str) else json.dumps(draft)}
        return {"json": {"choices": [{"message": message}]}}


@pytest.fixture
def model(project, monkeypatch):
    project.write("specs/spec.yaml", SPEC)
    with Server() as running:
        monkeypatch.setenv("OPENAI_BASE_URL", running.url)
        monkeypatch.delenv("OPENAI_API_KEY", raising=False)
        monkeypatch.setattr("toolc.evaluation.endpoint.user_cache_path", lambda _: project.folder)
        scripted = Model()
        scripted.server = running
        running.script(scripted)
        yield scripted


def improved(project, *options):
    done = project.toolc("improve", "--model", "m", *options)
    assert done.exit_code == 0, done.output
    return done


def spec(project):
    return (project.folder / "specs/spec.yaml").read_bytes().decode()


@pytest.mark.slow
def test_gaps_are_filled_on_request_and_comments_stay(project, model, server):
    shown = improved(project)
    assert spec(project) == SPEC
    assert "+    use_when: the user is waiting for a parcel\n" in shown.stdout
    assert "order_status: kept use_when, avoid_when, args: 3 -> 3 of 3 passed" in shown.stderr
    asked = len(model.server.seen)
    assert improved(project, "--apply").stdout == shown.stdout
    assert (spec(project), len(model.server.seen), server.seen) == (IMPROVED, asked, [])
    assert project.toolc("lint").exit_code == project.toolc("eval", "--model", "m").exit_code == 0
    assert "There is nothing to change." in improved(project).stderr


def test_the_writer_sees_steps_and_neighbours_but_no_question_or_fixed_value(project, model):
    model.choose = lambda *_: "open_ticket"
    improved(project, "--writer", "large")
    told = json.dumps(model.briefs, default=str)
    assert {brief["model"] for brief in model.briefs} == {"large"}
    assert "GET /orders/{number} (reads)" in told
    assert "- open_ticket: Open a support ticket." in told
    assert "chose open_ticket where order_status was right" in told
    assert not [text for text in (*WRITTEN, "flickers", "hums", "private-value") if text in told]


def test_a_confused_tool_is_reworded_when_that_helps(project, model):
    model.choose = lambda ask, said: rightly(ask * ("delivery" in said["order_status"]), said)
    done = improved(project, "--apply")
    assert "description: Get the delivery state of an order.  # Agreed with" in spec(project)
    assert "Of the model's 3 questions, 0 -> 3 passed." in done.stderr


def test_a_description_of_the_neighbour_is_refused(project, model):
    model.choose = lambda *_: "open_ticket"
    model.drafts["order_status"] = [DRAFT | {"description": "Raise a ticket with support."}]
    done = improved(project, "--rounds", "1")
    assert "dropped description: it reads more like a description of open_ticket" in done.stderr


def test_a_draft_that_takes_another_tool_s_questions_is_dropped(project, model):
    model.choose = lambda ask, said: rightly(ask + said["order_status"], said)
    done = improved(project, "--apply")
    assert "order_status: dropped: it did worse: 6 -> 3 of 6 passed" in done.stderr
    assert "waiting" not in spec(project)


@pytest.mark.parametrize(
    ("description", "is_kept"),
    [("Open a ticket.", True), ("Open a new support ticket for the staff.", False)],
)
def test_a_tie_goes_to_the_shorter(project, model, description, is_kept):
    model.choose = lambda ask, said: "order_status" if ask == "It hums" else rightly(ask, said)
    model.drafts["open_ticket"] = [
        {
            "description": description,
            "use_when": "something is broken and a person must look at it",
            "avoid_when": "a parcel is merely late; use order_status",
        }
    ]
    improved(project, "--apply", "--only", "open_*")
    assert spec(project) == (SPEC.replace("Open a support ticket.", description) if is_kept else SPEC)  # fmt: skip


@pytest.mark.parametrize(
    ("first", "said"),
    [
        (DRAFT | {"arguments": {"number": "TODO"}}, "`number` is not described"),
        (DRAFT | {"avoid_when": "the goods are faulty; use open_tickets"}, "open_tickets"),
        (DRAFT | {"use_when": "it is late\x1b[2J"}, "cannot be seen"),
        (DRAFT | {"use_when": "word " * 100}, "longer than 300"),
        (DRAFT | {"use_when": None}, "no text for `use_when`"),
        (DRAFT | {"use_when": "the user has left the restaurant"}, "not in this tool's facts"),
        ("Gladly!", "not a JSON object"),
    ],
)
def test_a_faulty_draft_goes_back_with_the_reason(project, model, first, said):
    model.drafts["order_status"] = [first, f"```json\n{json.dumps(DRAFT)}\n```"]
    improved(project, "--apply", "--rounds", "1")
    assert any(said in brief["messages"][-1]["content"] for brief in model.briefs)
    assert spec(project) == IMPROVED


def test_a_part_that_stays_faulty_does_not_cost_the_others(project, model):
    model.drafts["order_status"] = [DRAFT | {"use_when": "the user wants an order's status"}]
    done = improved(project, "--apply", "--rounds", "1")
    assert "order_status: dropped use_when: the linter says: `use_when` adds nothing" in done.stderr
    assert spec(project) == IMPROVED.replace("    use_when: the user is waiting for a parcel\n", "")


def test_a_draft_that_no_question_can_check_is_dropped(project, model):
    model.questions = ["Call order_status", "It hums"]
    done = improved(project)
    assert (done.stdout, "dropped: no question could check it" in done.stderr) == ("", True)


def test_no_usable_reply_is_an_error(project, model):
    model.choose = lambda *_: {"text": "<html>"}
    done = project.toolc("improve", "--model", "m")
    assert (done.exit_code, model.briefs) == (1, [])
    assert "no answered question to judge by" in done.stderr


def test_an_endpoint_without_schemas_is_asked_without(project, model):
    model.server.script(
        {"status": 400, "json": {"error": {"message": "No response_format"}}}, model
    )
    improved(project, "--apply")
    assert spec(project) == IMPROVED


def test_a_file_that_was_edited_meanwhile_is_not_overwritten(project, model):
    def choose(ask, said):
        project.write("specs/spec.yaml", f"{SPEC}# Mine.\n")
        return rightly(ask, said)

    model.choose = choose
    done = project.toolc("improve", "--model", "m", "--apply", "-j", "1")
    assert (done.exit_code, spec(project)) == (1, f"{SPEC}# Mine.\n")
    assert "changed during the run" in done.stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_encoding_and_mixed_line_endings_stay(project, model, encoding):
    def saved(text):
        return text.replace("\n", "\r\n").replace("shop.\r\n", "shop.\n").rstrip().encode(encoding)

    file = project.write("specs/spec.yaml", saved(SPEC))
    improved(project, "--apply")
    assert file.read_bytes() == saved(IMPROVED)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_git_applies_the_diff(project, model, newline):
    project.write("specs/spec.yaml", SPEC.replace("\n", newline).encode())
    subprocess.run(["git", "apply"], input=improved(project).stdout_bytes, check=True)
    assert spec(project) == IMPROVED.replace("\n", newline)


def test_an_operation_s_input_is_described_and_bulk_tools_are_left(project, model):
    number = {"name": "number", "in": "path", "required": True, "schema": {"type": "integer"}}
    paths = {
        "/orders/{number}": {"get": {"operationId": "order", "summary": "Get an order.", "parameters": [number]}},
        "/tickets": {"post": {"operationId": "open_ticket", "summary": "Open a ticket."}},
    }  # fmt: skip
    project.write("api.json", json.dumps({"openapi": "3.0.0", "info": {}, "paths": paths}))
    text = """
        services:
          api: {openapi: ../api.json, base_url: "https://shop.example.com", operations: [open_ticket]}
        tools:
          order_status:
            request: {service: api, operation: order}
    """
    project.write("specs/spec.yaml", text)
    assert "selected in bulk: 1 tool" in improved(project, "--apply").stderr
    shown = project.build().TOOLS["order_status"].parameters["properties"]["number"]
    assert shown == {"type": "integer", "description": DRAFT["arguments"]["number"]}


@pytest.mark.parametrize(
    ("before", "path", "value", "after"),
    [
        ("t: {description: D, x: 1} # c", "t.use_when", "a, b", 't: {description: D, use_when: "a, b", x: 1} # c'),
        ("t: {}", "t.use_when", "true", 't: {use_when: "true"}'),
        ('{"t": {"description": "D"}}', "t.questions", ["a"], '{"t": {"description": "D", "questions": ["a"]}}'),
        ("t:\n  description: >\n    D\n\n  # c\n  x: 1\n", "t.use_when", "a: b", 't:\n  description: >\n    D\n  use_when: "a: b"\n\n  # c\n  x: 1\n'),
        ("t:\n  description: | # c\n    D\n\n  x: 1\n", "t.description", "E #1", 't:\n  description: "E #1" # c\n\n  x: 1\n'),
        ("t:\n  questions: [] # c\n", "t.questions", ["a?", "b"], 't:\n  questions: ["a?", b] # c\n'),
        ("t:\n  args:\n  x: 1\n", "t.args.n.description", "N", "t:\n  args: {n: {description: N}}\n  x: 1\n"),
        ("t:\n    x: 1", "t.use_when", "où", "t:\n    use_when: où\n    x: 1"),
        ("a: &a {description: D}\nt:\n  <<: *a\n  x: 1\n", "t.description", "E", "a: &a {description: D}\nt:\n  <<: *a\n  description: E\n  x: 1\n"),
        ("a: &a D\nt: {description: *a}", "t.description", "E", "a: &a D\nt: {description: E}"),
        ("t:\n  description: D", "t.use_when", "*a\" {b}", 't:\n  description: D\n  use_when: "*a\\" {b}"'),
    ],
)  # fmt: skip
def test_one_value_is_set_in_any_layout(before, path, value, after):
    assert with_value(Path("s.yaml"), before, tuple(path.split(".")), value) == after


@pytest.mark.parametrize("tool", "ab")
def test_what_an_alias_shares_is_not_edited(tool):
    text = textwrap.dedent("""
        a: {args: &both {n: {type: string}}}
        b: {args: *both}
    """)
    with pytest.raises(Uneditable, match="alias"):
        with_value(Path("s.yaml"), text, (tool, "args", "n", "description"), "N")
