"""Generated tools inside the real Faraday, in an environment that has no toolc."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from scripted_model import ScriptedModel
from support import ROOT, Server

PYTHON = os.environ.get("TOOLC_FARADAY_PYTHON")
pytestmark = pytest.mark.skipif(
    not PYTHON, reason="TOOLC_FARADAY_PYTHON names no Python with faradayai"
)

SPEC = """
name: lab
context: {user_id: {type: string}}
services: {api: {}}
tools:
  echo:
    description: Repeat the words.
    args:
      mode: {type: string}
      chat_id: {type: string, default: mine}
      box: {type: object, optional: true, properties: {size: {type: number}}}
    result: "{mode} {chat_id} {box.size}"
  whoami: {description: Get the user., result: "{context.user_id}"}
  spare: {description: Do nothing., result: spare}
  order: {description: Order it., request: {service: api, post: /orders}}
  general_web_search: {overrides: faraday, args: {query: {type: string}}, result: "ours: {query}"}
"""
AGENT = """
import asyncio
from faraday.faraday_agent import FaradayAgent
from generated.hosts import faraday as tools

async def main():
    %s
    async for _ in agent.run("Go."):
        pass

asyncio.run(main())
"""
IN_CODE = {
    "sdk": "agent = FaradayAgent(chat_id='c', extra_tools=tools.EXTRA_TOOLS, extra_tool_handlers=tools.EXTRA_TOOL_HANDLERS)",
    "options": "agent = FaradayAgent(chat_id='c', **tools.agent_options())",
    "register": "FaradayAgent(); tools.register(); tools.register(); agent = FaradayAgent(chat_id='c')",
}


def run(project, model, modules=(), code=None, settings=None, **variables):
    with Server() as llm:
        llm.script(model)
        config = {
            "llm": {"provider": "openai", "base_url": f"{llm.url}/v1", "max_retries": 0},
            "app": {"mode": "host"},
            "sandbox": {"backend": "disabled", "allow_backend_fallback": False},
        }
        env = {name: os.environ[name] for name in ("API_BASE_URL", "TOOLC_STORE")} | {
            "PATH": os.defpath,
            "HOME": str(project.folder),
            "FARADAY_CONFIG": str(
                project.write("faraday.yaml", json.dumps(config | (settings or {})))
            ),
            "OPENAI_API_KEY": "none",
            "OPENAI_BASE_URL": f"{llm.url}/v1",
            "OPENAI_AGENTS_DISABLE_TRACING": "1",
            "EXA_API_KEY": "",
        }
        options = [word for module in modules for word in ("--tool-module", module)]
        command = (
            [PYTHON, "-c", AGENT % code]
            if code
            else [Path(PYTHON).with_name("faraday"), "Go.", *options]
        )
        done = subprocess.run(
            command,
            env=env | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("way", [*IN_CODE, "file", "dotted", "tool_modules", "single file"])
def test_a_call_a_refusal_and_a_draft(project, server, way):
    package, path = project.build(SPEC), "generated/hosts/faraday.py"
    options = {
        "file": {"modules": [path]},
        "dotted": {"modules": ["generated.hosts.faraday"], "PYTHONPATH": "."},
        "tool_modules": {"settings": {"tool_modules": [str(project.folder / path)]}},
        "single file": {"modules": ["alone/tools.py"]},
    }.get(way) or {"code": IN_CODE[way]}
    project.toolc("build", "--single-file", "alone/tools.py")
    model = ScriptedModel(
        [[("echo", {"mode": "fast", "box": {"size": 1.5}})], [("echo", {})], [("order", {})]]
    )
    run(project, model, TOOLC_EXCLUDE="spa*", **options)
    called, refused, drafted = model.results
    assert called == "fast mine 1.5"
    assert "mode: is required" in refused
    assert "spare" not in model.offered[0]
    [draft] = package.drafts.pending_sync()
    assert (draft.id in drafted, server.seen) == (True, [])
    assert project.toolc("drafts", "approve", draft.id).exit_code == 0
    assert len(server.seen) == 1


@pytest.mark.parametrize("module", ["generated/hosts/faraday.py", "alone/tools.py"])
def test_a_workflow_polls_calls_and_reads_in_parallel(project, server, module):
    project.build((ROOT / "tests/frameworks/flows.yaml").read_text())
    project.toolc("build", "--single-file", "alone/tools.py")
    server.script({"json": {"state": "running"}}, {"json": {"state": "done", "count": 1.1}})
    run(project, model := ScriptedModel([[("stock", {})]]), [module])
    assert (model.results, len(server.seen)) == (["2.2 in stock."], 3)
    assert "wait_for" not in model.offered[0]


@pytest.mark.parametrize("module", ["generated/hosts/faraday.py", "alone/tools.py"])
def test_files_are_saved_where_faraday_collects_them(project, module):
    project.build((ROOT / "tests/frameworks/files.yaml").read_text())
    project.toolc("build", "--single-file", "alone/tools.py")
    workspace = project.write("lab/agent_outputs/plot.png", "earlier").parents[1]
    settings = {"app": {"mode": "host", "workspace": {"source_root": str(workspace)}}}
    run(project, model := ScriptedModel([[("plot", {})]]), [module], settings=settings)
    assert (
        "[Saved plot.png (image/png, 67 bytes) as ./agent_outputs/plot-2.png]" in model.results[0]
    )
    [given] = project.folder.glob("**/run_*/agent_outputs/plot-2.png")
    assert given.read_bytes().startswith(b"\x89PNG\r\n\x1a\n")
    assert (workspace / "agent_outputs/plot.png").read_text() == "earlier"


def test_a_built_in_is_replaced_and_two_packages_work_together(project):
    project.build(SPEC)
    project.write("other.yaml", "tools: {greet: {description: Greet them., result: Hello}}")
    project.toolc("build", "other.yaml", "-o", "second/generated")
    model = ScriptedModel([[("general_web_search", {"query": "peat"})], [("greet", {})]])
    run(
        project,
        model,
        ["generated/hosts/faraday.py", "second/generated/hosts/faraday.py"],
        EXA_API_KEY="unused",
    )
    assert model.results == ["ours: peat", "Hello"]


def test_every_listed_built_in_can_be_replaced_but_is_offered_only_with_an_exa_key(project):
    rows = re.findall(
        r"^\| (`.*`) \| (`.*`) \|$", (ROOT / "docs/faraday.md").read_text("utf-8"), re.M
    )
    listed = {
        name: re.findall(r"\w+", args) for names, args in rows for name in re.findall(r"\w+", names)
    }
    assert len(listed) == 6
    text, texts = {"type": "string"}, {"type": "array", "items": {"type": "string"}}
    tools = {
        name: {
            "overrides": "faraday",
            "args": {a: texts if a == "url_list" else text for a in args},
            "result": f"our {name}",
        }
        for name, args in listed.items()
    }
    project.build(json.dumps({"tools": tools}))
    calls = [
        (name, {a: ["x"] if a == "url_list" else "x" for a in args})
        for name, args in listed.items()
    ]
    keyed, keyless = ScriptedModel([calls]), ScriptedModel([])
    run(project, keyless, ["generated/hosts/faraday.py"])
    assert not listed.keys() & keyless.offered[0].keys()
    run(project, keyed, ["generated/hosts/faraday.py"], EXA_API_KEY="unused")
    assert sorted(keyed.results) == sorted(f"our {name}" for name in listed)
    for name, args in listed.items():
        assert set(keyed.offered[0][name]["parameters"]["properties"]) == set(args)


@pytest.mark.parametrize(
    "choice",
    [
        "agent = FaradayAgent(chat_id='c', **tools.agent_options(only=['who*', 'echo'], exclude=['echo']))",
        "tools.register(only=['who*', 'echo'], exclude=['echo']); agent = FaradayAgent(chat_id='c')",
    ],
    ids=["options", "register"],
)
def test_chosen_tools_get_the_context_around_the_run(project, choice):
    project.build(SPEC)
    model = ScriptedModel([[("whoami", {})]])
    code = (
        f"from generated import context; held = context(user_id='ann'); held.__enter__(); {choice}"
    )
    run(project, model, code=code)
    assert model.results == ["ann"]
    assert not {"echo", "spare", "order"} & model.offered[0].keys()


@pytest.mark.slow
def test_the_chat_is_the_conversation_and_an_agent_has_its_own_scopes(project, server):
    package = project.build((ROOT / "tests/frameworks/conversations.yaml").read_text())
    calls = [("identify", {"name": "Cy"}), ("payslip", {}), ("refund", {"amount": 500})]
    code = "agent = FaradayAgent(chat_id='c', **tools.agent_options(scopes=['payroll']))"
    model = ScriptedModel([[call] for call in calls])
    run(project, model, code=code, TOOLC_CONTEXT_USER_ID="ann")
    assert model.results[1] == "Paid."
    assert ("A reviewer (finance)" in model.results[2], server.seen) == (True, [])
    with package.context(user_id="ann", conversation_id="c"):
        assert package.TOOLS["whom"].call_sync().text == "Cy"


def test_a_second_module_sets_the_single_files_variables(project, server, monkeypatch):
    project.build(SPEC)
    project.toolc("build", "--single-file", "tools.py")
    store = str(project.folder / "kept.db")
    variables = {"TOOLC_STORE": store, "TOOLC_CONTEXT_USER_ID": "bea"}
    project.write("variables.py", f"import os; os.environ.update({variables!r})")
    model = ScriptedModel([[("whoami", {})], [("order", {})]])
    run(project, model, ["tools.py", "variables.py"])
    user, drafted = model.results
    monkeypatch.setenv("TOOLC_STORE", store)
    id = re.search(r"draft (\w{4})", drafted)[1]
    assert project.toolc("drafts", "approve", id, "-p", "tools.py").exit_code == 0
    assert (user, len(server.seen)) == ("bea", 1)
