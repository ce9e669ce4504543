"""A package holds what its tools use, and every kind brings all of its parts."""

import re
import subprocess
import sys

import pytest

from support import ROOT
from toolc.auth import WAYS
from toolc.steps import KINDS

CALCULATION = 'tools: {t: {description: Double it., args: {n: {type: number}}, result: "{n * 2}"}}'
READ = """
services: {api: {auth: {bearer: {env: TOKEN}}}}
tools: {t: {description: Get it., request: {service: api, get: /rate}, result: "{response.rate}"}}
"""


@pytest.mark.parametrize("spec", [CALCULATION, READ], ids=["sum", "read"])
def test_a_small_tool_makes_a_small_package(project, spec):
    project.write("pyproject.toml", "[tool.toolc]\nhosts = []\n")
    project.build(spec)
    files = list((project.folder / "generated").rglob("*.py"))
    assert not {"oauth2", "paging", "polling", "drafting", "mcp"} & {file.stem for file in files}


def test_a_calculation_needs_no_httpx_for_any_public_name(project):
    project.build(CALCULATION)
    code = """
import sys
sys.modules["httpx"] = None
from generated import *
configure(proxy="http://127.0.0.1:9")
print(TOOLS["t"].call_sync({"n": 2}), drafts.pending_sync(), TOOLS.search("double")[0].name)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "4 [] t\n"


def test_every_kind_is_whole_and_documented():
    manual = "".join(page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md"))
    for key, kind in KINDS.items():
        assert not kind.made_by.__abstractmethods__, key
        assert kind.schema["description"] and all(
            part["description"] for part in kind.schema["properties"].values()
        )
    assert [key for key in (*KINDS, *WAYS) if not re.search(f"`{key}`|{key}:", manual)] == []
