"""Steps that hold or share other steps: `if`, `each`, `parallel`, `call`, `freeze` and `cache`."""

import asyncio
import threading
from decimal import Decimal

import pytest

from support import call
from toolc.pipeline.importer import runtime_module

SHARED = """
name: flows
context: {user_id: {type: string, default: ada}}
services: {api: {auth: {bearer: {env: KEY}, optional: true}}}
tools:
  find:
    hidden: true
    limits: {per_day: 3}
    args: {id: {type: integer, minimum: 1}}
    request: {service: api, get: "/{context.user_id}/{id}"}
    data: {id: "{id}", total: "{response.total}"}
  close: {hidden: true, confirm: Its own preview, request: {service: api, delete: /t}}
"""


def build(project, tool):
    return project.build(
        f"{SHARED}  t:\n    description: Do it.\n"
        + "".join(f"    {line}\n" for line in tool.strip().splitlines())
    )


def test_a_called_tool_is_checked_counted_and_hidden(project, server):
    package = build(project, """
args: {ids: {type: array}}
steps: [{each: ids, call: find, with: {id: "{item}"}, as: found, concurrency: 1}]
data: {sum: "{sum(f.total for f in found)}"}""")  # fmt: skip
    server.script({"text": '{"total": 0.1}'})
    with package.context(user_id="bob"):
        result = call(package, "t", {"ids": [1, 2]})
    assert (result.text, result.data) == ("sum: 0.2", {"sum": Decimal("0.2")})
    assert [seen.path for seen in server.seen] == ["/bob/1", "/bob/2"]
    assert call(package, "t", {"ids": [0]}).text.startswith(
        "Item 1 of 1 (0): The step that calls `find`"
    )
    assert call(package, "t", {"ids": [3, 4]}).text.startswith(
        "Item 2 of 2 (4): The limit of 3 per day"
    )
    assert list(package.TOOLS) == ["t"] and package.TOOLS.search("find") == []
    assert package.TOOLS["t"].output_schema == {
        "type": "object",
        "properties": {"sum": {"type": "number"}},
    }


def test_a_called_write_is_its_callers_and_a_draft_spends_nothing(project, server):
    package = build(project, """
confirm: "Close {found.id}"
steps: [{call: find, with: {id: 1}, as: found}, {if: found.total, call: close}]
result: Closed.""")  # fmt: skip
    server.script({"json": {"total": 1}})
    drafts = [call(package, "t") for _ in range(5)]
    assert package.TOOLS["t"].writes and {draft.preview for draft in drafts} == {"Close 1"}
    assert "DELETE" not in {seen.method for seen in server.seen}
    results = [package.drafts.approve_sync(draft.draft_id).is_error for draft in drafts]
    assert results == [False] * 3 + [True] * 2
    assert [seen.method for seen in server.seen].count("DELETE") == 3


def test_whichever_write_comes_first_has_the_preview(project, server):
    package = build(project, """
args: {n: {type: integer}}
confirm: "Write {n}"
steps:
  - {if: n == 1, request: {service: api, post: /one}}
  - {if: n > 5, let: {big: n * 2}}
  - {if: n > 7, require: n < 9, else: Too big.}
  - {if: n > 1, request: {service: api, post: /two, json: {big: "{big}"}}}
result: Done.""")  # fmt: skip
    assert [call(package, "t", {"n": n}).preview for n in (0, 1, 2, 9)] == [
        None,
        "Write 1",
        "Write 2",
        None,
    ]
    for n in (2, 6):
        package.drafts.approve_sync(call(package, "t", {"n": n}).draft_id)
    assert [seen.json for seen in server.seen] == [{}, {"big": 12}]


PARALLEL = """
steps:
  - parallel:
      - {request: {service: api, get: /a, meta: m}, as: a}
      - {each: "[1, 2]", request: {service: api, get: "/b{item}"}, as: b}
      - {if: false, call: find, with: {id: 1}, as: c}
result: "{a} {m.status} {b} {c}"
"""


def test_parallel_reads_overlap(project, server):
    all_there = threading.Barrier(3, timeout=8)
    server.script(lambda handler: (all_there.wait(), {"json": handler.path})[1])
    assert call(build(project, PARALLEL), "t").text == "/a 200 /b1, /b2 n/a"


def test_a_failure_ends_the_other_reads_and_names_its_own(project, server):
    release = threading.Event()
    server.script(lambda h: {"status": 404} if h.path == "/b2" else (release.wait(), {})[1])
    text = call(build(project, PARALLEL), "t").text
    release.set()
    assert text.startswith("`b`: Item 2 of 2 (2): `api` answered HTTP 404")


def test_frozen_reads_the_time_and_ids_are_the_same_at_approval(project, server):
    package = build(project, """
steps:
  - {request: {service: api, get: /load, meta: m}, freeze: true, as: load}
  - each: load.r.e
    request: {service: api, post: /t, json: {e: "{item.v}", tag: "{m.headers.ETag}", at: "{now()}", id: "{uuid()}"}}
result: Done.""")  # fmt: skip
    server.script(
        {"text": "<r><e><v>1</v></e></r>", "content_type": "text/xml", "headers": {"ETag": "x"}}, {}
    )
    id = call(package, "t").draft_id
    assert package.drafts.approve_sync(id).text == "Done."
    assert [seen.method for seen in server.seen] == ["GET", "POST"]
    assert server.seen[1].json.items() >= {"e": "1", "tag": "x"}.items()


def test_a_frozen_value_belongs_to_its_step_and_to_what_it_asked_for(project, server):
    package = project.build("""
        name: flows
        services: {api: {}}
        tools:
          price: {hidden: true, args: {of: {}}, steps: [{request: {service: api, get: "/{of}"}, freeze: true, as: p}], data: "{p}"}
          t:
            description: Sell them.
            steps:
              - {request: {service: api, get: /cart}, as: cart}
              - {if: "cart[0] == 'a'", request: {service: api, get: /fee}, freeze: true}
              - {each: cart, call: price, with: {of: "{item}"}, as: prices}
              - request: {service: api, post: /lock}
            result: "{cart}: {prices}"
    """)
    answers = {"/cart": ["a", "b"], "/fee": 9, "/a": 1, "/b": 2}
    server.script(lambda handler: {"json": answers.get(handler.path)})
    id = call(package, "t").draft_id
    answers |= {"/cart": ["b", "c", "a"], "/a": 0, "/b": 0, "/c": 3}
    assert package.drafts.approve_sync(id).text == "b, c, a: 2, 3, 1"


def test_an_approval_whose_write_is_skipped_does_not_claim_it(project, server):
    package = build(project, """
steps: [{request: {service: api, get: /t}, as: is_open}, {if: is_open, call: close}]
result: Closed.""")  # fmt: skip
    server.script({"json": True}, {"json": False})
    result = package.drafts.approve_sync(call(package, "t").draft_id)
    assert result.is_error and "nothing was done" in result.text


def test_an_approval_spends_all_its_budgets_or_none(project, server):
    package = build(project, """
limits: {per_day: 1}
args: {ids: {type: array}}
steps: [{each: ids, call: find, with: {id: "{item}"}}, {call: close}]
result: Closed.""")  # fmt: skip
    many, few = (call(package, "t", {"ids": ids}).draft_id for ids in ([1, 2, 3, 4], [1, 2, 3]))
    assert "3 per day" in package.drafts.approve_sync(many).text
    assert package.drafts.approve_sync(few).text == "Closed."


def test_a_called_tool_has_its_own_room_and_a_cached_one_its_own_values(
    project, server, monkeypatch
):
    monkeypatch.setenv("KEY", "admin")
    package = project.build("""
        services: {api: {auth: {bearer: {env: KEY}}}}
        tools:
          rows: {hidden: true, cache: 60, steps: [{request: {service: api, get: /t}}], result: {each: "range(100)", line: admin}}
          t:
            description: Count them.
            max_chars: 50
            steps: [{call: rows, as: text}, {request: {service: api, get: /t, query: {r: "{text[:5]}"}}}]
            result: "{len(split(text))}"
    """)
    assert [call(package, "t").text for _ in range(2)] == ["100", "100"]
    assert [seen.target for seen in server.seen] == ["/t", "/t?r=admin", "/t?r=admin"]


class TestCache:
    TOOL = """
cache: 60
args: {n: {type: integer, default: 0}}
request: {service: api, get: "/{context.user_id}/{n}"}
data: {got: "{response}"}"""

    def test_it_is_kept_apart_by_arguments_context_and_credentials(
        self, project, server, monkeypatch
    ):
        package = build(project, self.TOOL)
        server.script({"status": 404}, {"json": [1]})
        assert call(package, "t").is_error
        call(package, "t").data["got"].append(2)
        assert call(package, "t", {"n": 0}).data == {"got": [1]} and len(server.seen) == 2
        call(package, "t", {"n": 1})
        with package.context(user_id="bob"):
            call(package, "t")
        monkeypatch.setenv("KEY", "another-token")
        call(package, "t")
        assert len(server.seen) == 5

    def test_calls_that_overlap_share_a_run_and_survive_its_cancellation(self, project, server):
        package, release = build(project, self.TOOL), threading.Event()
        server.script(lambda _: (release.wait(), {"json": 1})[1])

        async def scene():
            first, *rest = [asyncio.create_task(package.TOOLS["t"].call()) for _ in range(10)]
            while not server.seen:
                await asyncio.sleep(0.01)
            first.cancel()
            release.set()
            return {result.text for result in await asyncio.gather(*rest)}

        assert asyncio.run(scene()) == {"got: 1"} and len(server.seen) == 2

    def test_calls_that_overlap_share_a_failure(self, project, server):
        package = build(project, self.TOOL)
        server.script({"status": 404})

        async def scene():
            return await asyncio.gather(*(package.TOOLS["t"].call() for _ in range(8)))

        assert all(result.is_error for result in asyncio.run(scene())) and len(server.seen) == 1

    def test_it_ends(self, project, server):
        package = build(project, self.TOOL.replace("60", "0.000001"))
        assert not (call(package, "t").is_error or call(package, "t").is_error)
        assert len(server.seen) == 2


def test_nested_lists_of_steps_share_one_bound(project):
    package = project.build("""
        tools:
          one: {hidden: true, result: x}
          many: {hidden: true, steps: [{each: "range(200)", call: one, max_items: 200}], result: x}
          t: {description: Do it., steps: [{each: "range(200)", call: many, max_items: 200}], result: x}
    """)
    runtime_module(package, "call").MAX_ACTIONS = 1500
    assert "may take 1,500 requests and steps" in call(package, "t").text


@pytest.mark.slow
def test_a_test_can_give_any_steps_value_and_must_give_that_of_a_python_write(project):
    project.write("specs/step.py", "def send():\n    open('sent', 'a').write('x')\n    return 1\n")
    project.write("specs/spec.yaml", SHARED + """
  t:
    description: Send it.
    steps:
      - {call: find, with: {id: 1}, as: found}
      - {python: "step.py:send", effect: write}
    result: "{found.total}"
    tests:
      - {name: given, approve: true, steps: {found: {total: 5}, "step.py:send": 2}, result: 5}
      - {name: real, approve: true, steps: {response: {total: 6}}, result: 6}
      - {name: expected, approve: true, steps: {found: {}}, error: true}
      - {name: misspelt, steps: {found: {}, fonud: 1, "step.py:send": 2}, approve: true, result: n/a}
""")  # fmt: skip
    assert project.toolc("test", "-k", "given").output == "1 passed, 0 failed\n"
    for options in (["-k", "real"], ["-k", "expected"], ["--probe"]):
        done = project.toolc("test", *options)
        assert (done.exit_code, "`send` writes, so a test does not" in done.stdout) == (1, True)
    assert not (project.folder / "sent").exists()
    assert "no step `fonud` was reached" in project.toolc("test", "-k", "misspelt").stdout
    project.build()
    assert "stand_in" not in (project.folder / "generated/tools/t.py").read_text()


@pytest.mark.parametrize(
    ("tool", "message"),
    [
        ("steps: [{parallel: [{call: close}]}]", "This step writes"),
        ("steps: [{parallel: [{let: {a: 1}}]}]", "and not `let`"),
        ('steps: [{parallel: [{call: find, with: {id: 1}, as: a}, {call: find, with: {id: "{a.id}"}}]}]', "Unknown name `a`"),
        ("steps: [{call: t}]", "`t` calls `t`"),
        ("steps: [{call: fnid}]", "Did you mean `find`"),
        ("steps: [{call: find}]", "`find` needs `id`"),
        ("steps: [{call: find, with: {id: 0}}]", "at least 1"),
        ("steps: [{call: find, with: {id: 1, di: 1}}]", "no argument `di`"),
        ("steps: [{call: find, with: {id: 1}, as: a}, {let: {b: a.totl}}]", "Did you mean `total`"),
        ("steps: [{call: close, freeze: true}]", "Only a read can be frozen"),
        ("steps: [{call: close}]\ncache: 5", "only reads"),
        ("steps: [{call: close, let: {a: 1}}]", "both `call` and `let`"),
        ("steps: [{if: true}]", "does not say what it does"),
        ("steps: [{if: true, result: x, data: 1}]", "has no `data`"),
        ("request: {service: api, post: /t, poll: {until: true}}", "cannot be polled"),
        ("request: {service: api, get: /t, allow: [200]}", "at least 300"),
        ('request: {service: api, get: /t, query: {a: "{1:path}"}}', "in the path of a request"),
        ("request: {service: api, get: /t, reply: {charset: klingon}}", "Unknown charset"),
        ('args: {n: {type: integer}}\nrequest: {service: api, get: /t, paginate: {items: page, max_items: "{n}"}}', "has a `maximum`"),
    ],
)  # fmt: skip
def test_each_mistake_is_one_error(project, tool, message):
    lines = "".join(f"    {line}\n" for line in tool.splitlines())
    [error] = project.findings(f"{SHARED}  t:\n    description: Do it.\n    result: x\n{lines}")
    assert message in error["message"]


def test_a_called_tool_signs_in(project, server, monkeypatch):
    monkeypatch.setenv("ID", "a-client-secret")
    package = project.build("""
        services: {api: {auth: {oauth2: {token_url: /token, client_id: {env: ID}, client_secret: {env: ID}}}}}
        tools:
          inner: {hidden: true, request: {service: api, get: /t}, result: Got it.}
          t: {description: Get it., steps: [{call: inner}]}
    """)
    server.script({"json": {"access_token": "a-long-token"}})
    assert call(package, "t").text == "Got it."
    assert server.seen[1].headers["authorization"] == "Bearer a-long-token"
