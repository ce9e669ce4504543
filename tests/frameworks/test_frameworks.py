"""Runs the checks in `inside` with the real frameworks, in an environment that has no toolc."""

import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from stores import scratch_database
from support import ROOT

HERE = Path(__file__).parent
HOSTS = {
    "mcp": ("mcp", "mcp"),
    "langchain": ("langchain_core", "langchain"),
    "pydantic_ai": ("pydantic_ai", "pydantic-ai-slim"),
    "openai_agents": ("agents", "openai-agents"),
}


@pytest.fixture
def python():
    if not (path := os.environ.get("TOOLC_FRAMEWORKS_PYTHON")):
        pytest.skip(
            "TOOLC_FRAMEWORKS_PYTHON names no Python with tests/frameworks/requirements.txt"
        )
    return path


@pytest.fixture
def shop(project):
    project.write("specs/noisy.py", "def chatter() -> None:\n    print('Not protocol.')\n")
    return project.build((HERE / "shop.yaml").read_text())


def run(*command, **variables):
    done = subprocess.run(
        command, env=os.environ | variables, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("name", [*HOSTS, "sdks"])
def test_inside(name, python, shop, project):
    check_inside(name, python, project)


@pytest.mark.parametrize(
    ("name", "spec"),
    [
        *(("files", "files"), ("flows", "flows"), ("users", "users"), ("tokens", "users")),
        pytest.param("conversations", "conversations", marks=pytest.mark.slow),
    ],
)
def test_inside_with_a_spec_of_its_own(name, spec, python, project):
    project.build((HERE / f"{spec}.yaml").read_text())
    check_inside(name, python, project)


@pytest.mark.slow
def test_the_deployment_recipe(python, project, monkeypatch):
    postgres = os.environ.get("TOOLC_TEST_POSTGRES") or pytest.skip("There is no PostgreSQL")
    project.build((ROOT / "examples/refunds/specs/refunds.yaml").read_text())
    page = (ROOT / "docs/production.md").read_text("utf-8")
    monkeypatch.setenv("RECIPE", "\n".join(re.findall(r"(?m)^python -m generated.*", page)))
    with scratch_database(postgres) as url:
        monkeypatch.setenv("SHARED_STORE", url)
        check_inside("deployment", python, project)


def check_inside(name, python, project):
    run(
        *(python, "-m", "pytest", HERE / "inside" / f"check_{name}.py", "-q", "--tb=short"),
        *("-c", project.write("pytest.ini", ""), "--noconftest", "-p", "harness"),
        PYTHONPATH=os.pathsep.join([str(project.folder), str(HERE / "inside")]),
        PYTEST_DISABLE_PLUGIN_AUTOLOAD="1",
        PYTHON_WITH_TOOLC=sys.executable,
        LANGSMITH_TRACING="false",
        LANGCHAIN_TRACING_V2="false",
        OPENAI_AGENTS_DISABLE_TRACING="1",
        OTEL_SDK_DISABLED="true",
    )


def test_the_package_type_checks_beside_the_frameworks(python, shop):
    run(sys.executable, "-m", "mypy", "--strict", "--python-executable", python, "generated")


@pytest.mark.parametrize("host", HOSTS)
def test_a_missing_framework_is_named(host, shop, monkeypatch):
    module, distribution = HOSTS[host]
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=f"pip install '{distribution}>="):
        importlib.import_module(f"{shop.__name__}.hosts.{host}")


def test_serve_says_what_to_install(shop, project, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    done = project.toolc("serve")
    assert (done.exit_code, done.stdout) == (1, "")
    assert "pip install 'mcp>=" in done.stderr


def test_the_variable_hides_tools_from_every_adapter(python, shop):
    code = f"""
import importlib
for host in {[*HOSTS]}:
    tools = importlib.import_module("generated.hosts." + host).TOOLS
    assert [tool.name for tool in tools] == ["order_status", "echo"], host
"""
    run(python, "-c", code, TOOLC_EXCLUDE="r*,set_motto")


def test_langchains_tools_need_only_its_core(python, shop):
    code = """
import sys
sys.modules.update(langchain=None, langgraph=None)
from generated.hosts.langchain import TOOLS
assert "must be at least 1" in TOOLS[0].invoke({"number": 0})
"""
    run(python, "-c", code)
