"""Generated tools inside the real Faraday, in an environment that has no toolc."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from scripted_model import ScriptedModel
from support import Server

PYTHON = os.environ.get("TOOLC_FARADAY_PYTHON")
pytestmark = pytest.mark.skipif(
    not PYTHON, reason="TOOLC_FARADAY_PYTHON names no Python with faradayai"
)

SPEC = """
name: lab
services: {api: {}}
tools:
  echo:
    description: Repeat the words.
    args:
      mode: {type: string}
      chat_id: {type: string, default: mine}
      box: {type: object, optional: true, properties: {size: {type: number}}}
    result: "{mode} {chat_id} {box.size}"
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
