import json
import os
import sys
import threading

import pytest

from support import Server

SPEC = """
context:
  user_id: {type: string}
services:
  api: {base_url: "https://shop.example.com"}
tools:
  order_status:
    description: Get the status of an order.
    questions: [Where is order 7?]
    args:
      number: {type: integer}
      detail: {type: number, default: 0.1}
    request: {service: api, get: "/{context.user_id}/orders/{number}"}
  open_ticket:
    description: Open a support ticket.
    questions: [My lamp flickers]
    confirm: false
    request: {service: api, post: /tickets}
"""
RIGHT = {"Where is order 7?": ("order_status", '{"number": 7}'), "My lamp flickers": ("open_ticket", "{}")}  # fmt: skip
AT_ONCE = {"retry-after-ms": "1"}


def completion(*calls, text=None):
    listed = [
        {"id": f"c{at}", "type": "function", "function": {"name": name, "arguments": arguments}}
        for at, (name, arguments) in enumerate(calls)
    ]
    return {"json": {"choices": [{"message": {"content": text, "tool_calls": listed}}]}}


def choosing(choices):
    """Script a model that calls what `choices` says, and then repeats the tool's result."""

    def reply(handler):
        last = handler.seen.json["messages"][-1]
        if last["role"] == "tool":
            return completion(text=last["content"])
        call = choices.get(last["content"])
        return completion(call) if call else completion(text="Hello.")

    return reply


@pytest.fixture
def model(project, monkeypatch):
    project.write("specs/spec.yaml", SPEC)
    with Server() as running:
        monkeypatch.setenv("OPENAI_BASE_URL", running.url)
        monkeypatch.delenv("OPENAI_API_KEY", raising=False)
        monkeypatch.setattr("toolc.evaluation.endpoint.user_cache_path", lambda _: project.folder)
        running.script(choosing(RIGHT))
        yield running
    sys.modules.pop("bot", None)


def evaluated(project, *options, questions=None, asker=("--model", "m")):
    if questions:
        options += ("--questions", project.write("specs/golden.yaml", questions))
    done = project.toolc("eval", *asker, "--format", "json", *options)
    run = json.loads(done.stdout)
    run["problems"] = {q["ask"]: q["problems"] for q in run["questions"] if not q["passed"]}
    return run | {"status": done.exit_code, "stderr": done.stderr}


def test_own_questions_are_asked_concurrently_and_no_tool_runs(project, model, server):
    both = threading.Barrier(2, timeout=30)
    model.script(lambda handler: (both.wait(), choosing(RIGHT)(handler))[1])
    run = evaluated(project)
    assert (run["status"], run["accuracy"], run["total"]) == (0, 1, 2)
    assert server.seen == []
    assert [t["function"]["name"] for t in model.seen[0].json["tools"]] == [*dict(RIGHT.values())]


def test_each_kind_of_expectation(project, model):
    choices = {"a": ("order_status", '{"number": "8"}'), "b": ("order_status", '{"number": 9}')}
    choices |= dict.fromkeys("cd", ("open_ticket", "{}"))
    model.script(choosing(RIGHT | choices | {"e": ("order_status", "{oops"), "f": ("x", "")}))
    questions = """
        system: Be brief.
        questions:
          - {ask: a, tool: order_status, args: {number: 8, detail: 0.1}}
          - {ask: b, tool: order_status, args: {number: 8}}
          - {ask: c, tool: none}
          - {ask: d, forbidden: [open_ticket]}
          - {ask: e, tool: order_status}
          - {ask: f, tool: order_status}
          - {ask: Hi, tool: none}
          - {ask: My lamp flickers, tool: open_ticket, forbidden: order_status}
    """
    run = evaluated(project, questions=questions)
    assert run["problems"].pop("e")[0].startswith("invalid arguments: The arguments are not valid")
    assert run["problems"] == {
        "b": ["number: expected 8, got 9"],
        "c": ["expected no tool, got open_ticket"],
        "d": ["open_ticket is forbidden"],
        "f": ["expected order_status, got x (no such tool)"],
    }
    assert (run["status"], run["passed"], run["total"]) == (1, 4, 9)
    assert {"expected": "(none)", "chosen": "open_ticket", "count": 1} in run["confusions"]
    assert model.seen[0].json["messages"][0] == {"role": "system", "content": "Be brief."}


@pytest.mark.slow
def test_the_cache_serves_until_the_wording_changes(project, model):
    evaluated(project)
    assert "2 of 2 replies came from the cache" in evaluated(project)["stderr"]
    assert len(model.seen) == 2
    evaluated(project, "--no-cache")
    project.write("specs/spec.yaml", SPEC.replace("Open a", "Create a"))
    evaluated(project)
    assert len(model.seen) == 6


def test_the_change_since_a_saved_run_and_the_threshold(project, model):
    evaluated(project, "--save", "runs/a.json")
    model.script(choosing(RIGHT | {"My lamp flickers": RIGHT["Where is order 7?"]}))
    options = ("eval", "--model", "other", "--against", "runs/a.json", "--min-accuracy")
    done = project.toolc(*options, "0.5")
    assert (done.exit_code, project.toolc(*options, "0.51").exit_code) == (0, 1)
    assert "1  open_ticket -> order_status" in done.stdout
    assert "2 -> 1 passed, of the 2 questions in both.\n  broken: My lamp flickers" in done.stdout
    assert project.toolc("eval", "--offline", "--against", "runs/a.json").exit_code == 2


def test_a_rate_limit_is_waited_out_and_a_lasting_one_fails_its_question(project, model):
    limited = {"status": 429, "headers": AT_ONCE, "json": {"error": {"message": "Slow down"}}}
    model.script(limited, limited, choosing(RIGHT), limited)
    run = evaluated(project, "-j", "1")
    assert run["problems"] == {"My lamp flickers": ["the endpoint answered 429: Slow down"]}
    assert run["confusions"] == []


@pytest.mark.parametrize(
    "reply",
    [
        {"text": "<html>", "content_type": "text/html"},
        {"text": '{"choices": ['},
        {"bytes": b"\xff"},
        {"json": {"choices": []}},
        {"json": {"choices": [{"message": None}]}},
        {"json": {"choices": [{"message": {"content": 3}}]}},
        {"json": {"choices": [{"message": {"tool_calls": [{"function": {"name": None}}]}}]}},
        {"json": {"choices": [{"message": {"content": "I"}, "finish_reason": "length"}]}},
    ],
)
def test_a_malformed_reply_fails_one_question_and_is_not_remembered(project, model, reply):
    model.script(reply, choosing(RIGHT))
    assert [q["error"] for q in evaluated(project, "-j", "1")["questions"]] == [True, False]
    assert evaluated(project)["accuracy"] == 1


def test_a_refused_key_ends_the_run_and_is_not_shown(project, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-wrong")
    model.script({"status": 401, "json": {"error": {"message": "Bad key sk-wrong"}}})
    done = project.toolc("eval", "--model", "m", "-j", "1")
    assert (done.exit_code, len(model.seen)) == (1, 1)
    assert "answered 401: Bad key [secret]" in done.stderr


def test_a_model_that_takes_no_temperature_is_asked_without(project, model):
    model.script({"status": 400, "json": {"error": {"message": "No temperature"}}}, choosing(RIGHT))
    assert evaluated(project, "-j", "1")["accuracy"] == 1
    assert ["temperature" in seen.json for seen in model.seen] == [True, False, False]


WHOLE = """
    context: {user_id: u-1}
    questions:
      - {ask: "Where is order 7?", tool: order_status, answer_contains: [SHIPPED, Tuesday]}
      - {ask: My lamp flickers, tool: open_ticket, answer_contains: nothing has been done}
"""


def check_whole_loop(run, project, server):
    assert run["problems"] == {"Where is order 7?": ['the answer lacks "Tuesday": "state: shipped"']}  # fmt: skip
    assert [(seen.method, seen.path) for seen in server.seen] == [("GET", "/u-1/orders/7")]
    assert not (project.folder / "store.db").exists()
    assert "TOOLC_DRAFT_WRITES" not in os.environ


def test_the_whole_loop_reads_and_only_drafts_writes(project, model, server):
    server.script({"json": {"state": "shipped"}})
    check_whole_loop(evaluated(project, questions=WHOLE), project, server)


def test_a_model_that_never_answers_is_stopped(project, model):
    model.script(completion(("open_ticket", "{}")))
    problems = evaluated(project, questions=WHOLE)["problems"]
    assert problems["My lamp flickers"] == ["the model gave no answer in 8 turns"]


@pytest.mark.parametrize("kind", ["def", "async def"])
def test_an_agent_is_watched_through_its_own_package(project, model, server, kind):
    package = project.build()
    server.script({"json": {"state": "shipped"}})
    agent = f"""
        import os
        os.environ["TOOLC_DRAFT_WRITES"] = "0"

        {kind} answer(question):
            from {package.__name__} import TOOLS
            print("thinking")
            tool, arguments = {RIGHT}[question]
            return TOOLS[tool].call_sync(arguments).text
    """
    project.write("app/bot.py", agent)
    run = evaluated(project, questions=WHOLE, asker=("--agent", "app/bot.py:answer"))
    check_whole_loop(run, project, server)


def test_an_agent_that_fails_fails_its_question(project, model):
    project.write("bot.py", "def answer(question):\n    return {'My lamp flickers': 1}[question]")
    assert [*evaluated(project, asker=("--agent", "bot:answer"))["problems"].values()] == [
        ["the agent raised KeyError('Where is order 7?')"],
        ["the agent returned int, not text"],
    ]


def test_offline_does_not_let_a_question_find_itself(project, model):
    questions = "questions: [{ask: It flickers, tool: open_ticket}, {ask: Hi, tool: none}]"
    run = evaluated(project, questions=questions, asker=["--offline"])
    assert run["problems"] == {"My lamp flickers": ["expected open_ticket, ranked nothing"]}
    assert (run["measured"], run["total"], run["skipped"], model.seen) == ("retrieval", 3, 1, [])
    project.write("pyproject.toml", '[tool.toolc]\nquestions = "specs/golden.yaml"')
    text = project.toolc("eval", "--offline").stdout
    assert "2 of 3 questions (66.7%).\nThis measured search, not a model." in text


def test_top_offers_only_what_search_finds(project, model):
    evaluated(project, "--top", "1", "-j", "1")
    assert [len(seen.json.get("tools", ())) for seen in model.seen] == [1, 0]


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ("{ask: a, tool: order_stats}", "2:18: error[unknown-name] There is no tool `order_stats`. Did you mean `order_status`?"),
        ("{ask: a, forbiden: [x]}", "2:12: error[unknown-key] Unknown key `forbiden`. Did you mean `forbidden`?"),
        ("{ask: a, tool: order_status, args: {numbr: 1}}", "Did you mean `number`?"),
        ("{ask: a, tool: order_status, args: {number: x}}", "`number` must be an integer"),
        ("{ask: a, tool: none, context: {user: x}}", "Did you mean `user_id`?"),
        ("{ask: a, args: {number: 1}}", "`args` needs a `tool`"),
        ("{ask: a}", "expects nothing"),
        ("{ask: [a], tool: [b]}", "must be text"),
        ("{tool: none}", "needs `ask`"),
        ("just words", "Item 1 of `questions` must be a mapping, not text"),
        ("{ask: ' ', tool: none}", "`ask` must not be empty"),
        ("{question: a, tool: none}", "Did you mean `ask`?"),
        ("{ask: a, answer_contains: [b, true]}", "Item 2 of `answer_contains` must be text"),
        ("{ask: a, tool: none}\n- {ask: a, tool: null}", "already asked at line 2"),
        ("{ask: a, tool: none}\nversion: 2", "reads version 1"),
    ],
)  # fmt: skip
def test_mistakes_in_the_file_are_placed(project, model, entry, said):
    project.write("q.yaml", f"questions:\n- {entry}\n")
    done = project.toolc("eval", "--model", "m", "--questions", "q.yaml")
    assert (done.exit_code, model.seen) == (1, [])
    assert done.stderr.startswith("q.yaml:")
    assert said in done.stderr


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ([], "Give one of"),
        (["--offline", "--model", "m"], "Give one of"),
        (["--model", "m", "--base-url", "localhost"], "must begin with http"),
        (["--agent", "bot.py:answer"], "There is no file"),
        (["--offline", "--against", "specs/spec.yaml"], "is not a run"),
    ],
)
def test_wrong_usage(project, model, options, said):
    done = project.toolc("eval", *options)
    assert done.exit_code == 2
    assert said in done.stderr


def test_a_missing_client_says_what_to_install(project, model, monkeypatch):
    monkeypatch.setitem(sys.modules, "openai", None)
    monkeypatch.delitem(sys.modules, "toolc.evaluation.endpoint")
    assert "pip install 'openai>=2'" in project.toolc("eval", "--model", "m").stderr


def test_only_chooses_by_tool_or_by_words(project, model):
    def asked(*patterns):
        options = [word for pattern in patterns for word in ("--only", pattern)]
        run = evaluated(project, *options, questions="questions: [{ask: Hi, tool: none}]")
        return [question["ask"] for question in run["questions"]]

    assert asked("order_*") == ["Where is order 7?"]
    assert asked("none", "LAMP") == ["My lamp flickers", "Hi"]
    done = project.toolc("eval", "specs/spec.yaml", "--model", "m", "--only", "order_stats")
    assert (done.exit_code, "Did you mean `order_status`?" in done.stderr) == (2, True)


def test_a_repeated_question_must_pass_every_time(project, model):
    model.script(choosing(RIGHT), choosing(RIGHT), choosing({}), choosing(RIGHT))
    options = ("--repeat", "3", "-j", "1", "--temperature", "0.5")
    for _ in range(2):
        run = evaluated(project, *options)
        assert [(q["passes"], q["passed"]) for q in run["questions"]] == [(2, False), (3, True)]
        assert (run["repeat"], run["accuracy"], len(model.seen)) == (3, 0.5, 6)
    assert model.seen[0].json["temperature"] == 0.5
    assert "Asking: 3/6" in run["stderr"]
    assert "(passed 2 of 3 times)" in project.toolc("eval", "--model", "m", *options).stdout


@pytest.mark.slow
def test_a_slow_reply_fails_its_question_and_is_not_asked_for_again(project, model):
    over = threading.Event()
    model.script(lambda _: over.wait(60) and None)
    run = evaluated(project, "--timeout", "2", "--only", "lamp")
    over.set()
    assert run["problems"]["My lamp flickers"][0].startswith("no reply came within 2 s")
    assert len(model.seen) <= 1


def test_a_retry_is_mentioned(project, model):
    model.script({"status": 503, "headers": AT_ONCE}, choosing(RIGHT))
    assert "sent again: 1 request." in evaluated(project, "-j", "1")["stderr"]


def test_a_run_that_the_first_release_saved_still_opens(project, model):
    run = evaluated(project)
    del run["repeat"]
    for question in run["questions"]:
        del question["passes"], question["prompt_tokens"], question["calls"][0]["outcome"]
    project.write("old.json", json.dumps(run))
    assert evaluated(project, "--against", "old.json")["change"]["shared"] == 2


def agent_calling(project, *arguments):
    agent = f"""
        def answer(question):
            from {project.build().__name__} import TOOLS, context
            with context(user_id="u-1"):
                return [TOOLS["order_status"].call_sync(a).text for a in {arguments}][-1]
    """
    project.write("bot.py", agent)
    return ("--agent", "bot:answer", "--only", "order_status")


def test_an_agent_s_arguments_are_checked_and_stay_out_of_the_log(project, model, caplog):
    caplog.set_level("DEBUG", "toolc")
    asker = agent_calling(project, {"number": "x"}, {"number": 4321})
    questions = "questions: [{ask: a, tool: order_status, args: {number: 7}}]"
    run = evaluated(project, questions=questions, asker=asker)
    assert [*run["problems"]] == ["a"]
    assert "number: expected 7, got 4321" in run["problems"]["a"]
    calls = [(json.loads(c["arguments"]), c["outcome"]) for c in run["questions"][0]["calls"]]
    assert calls == [({"number": "x"}, "invalid"), ({"number": 4321}, "ok")]
    assert not any("'number'" in repr(vars(record)) for record in caplog.records)


def test_a_tool_s_error_fails_an_agent_s_question_unless_allowed(project, model, server):
    server.script({"status": 404})
    questions = "questions: [{ask: a, tool: order_status, allow_errors: true}]"
    run = evaluated(project, questions=questions, asker=agent_calling(project, {"number": 7}))
    [(ask, [problem])] = run["problems"].items()
    assert ask == "Where is order 7?"
    assert problem.startswith("order_status returned an error:") and "404" in problem


def test_an_error_that_a_second_try_makes_good_is_no_failure(project, model, server):
    server.script({"status": 404}, {"json": {}})
    assert evaluated(project, asker=agent_calling(project, *[{"number": 7}] * 2))["accuracy"] == 1


def test_an_agent_that_hangs_is_stopped(project, model):
    project.write("bot.py", "import asyncio\nasync def answer(_):\n    await asyncio.Future()")
    run = evaluated(project, "--timeout", "0.01", asker=("--agent", "bot:answer"))
    assert [*run["problems"].values()] == [["the agent gave no answer within 0.01 s"]] * 2


def test_a_call_that_outlives_its_timeout_does_not_count_for_the_next_question(project, model):
    agent = f"""
        import asyncio, threading
        from {project.build().__name__} import TOOLS
        next_asked, called = threading.Event(), threading.Event()

        def late():
            next_asked.wait(60)
            TOOLS["order_status"].call_sync({{}})
            called.set()

        async def answer(question):
            if "order" in question:
                await asyncio.to_thread(late)
            next_asked.set()
            called.wait(60)
            return ""
    """
    project.write("bot.py", agent)
    run = evaluated(project, "--timeout", "0.05", asker=("--agent", "bot:answer"))
    assert [question["calls"] for question in run["questions"]] == [[], []]


@pytest.mark.parametrize("option", ["--timeout", "--temperature", "--min-accuracy"])
def test_nan_is_no_number(project, model, option):
    assert project.toolc("eval", "--model", "m", option, "nan").exit_code == 2


def test_a_call_that_was_cut_off_is_neither_run_nor_passed(project, model, server):
    truncated = completion(("order_status", '{"number": 1}'))
    truncated["json"]["choices"][0]["finish_reason"] = "length"
    model.script(truncated)
    assert [q["error"] for q in evaluated(project, "--no-cache")["questions"]] == [True, True]

    questions = "{context: {user_id: u}, questions: [{ask: Order 12, answer_contains: [ok]}]}"
    model.script(truncated, completion(("order_status", '{"number": 12}')), choosing({}))
    run = evaluated(project, "--only", "Order 12", questions=questions)
    assert "was not run" in model.seen[1].json["messages"][-1]["content"]
    assert (run["accuracy"], [seen.path for seen in server.seen]) == (1, ["/u/orders/12"])


def test_an_agent_that_approves_its_own_drafts_writes_nothing(project, model, server):
    assert project.toolc("build", "-o", "approving").exit_code == 0
    project.write("bot.py", """
        from approving import TOOLS, drafts

        def answer(question):
            return drafts.approve_sync(TOOLS["open_ticket"].call_sync({}).draft_id).text
    """)  # fmt: skip
    run = evaluated(project, "--only", "open_ticket", asker=("--agent", "bot.py:answer"))
    assert ("during an evaluation" in run["questions"][0]["answer"], server.seen) == (True, [])
