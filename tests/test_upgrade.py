"""What was written or stored with a release still works. The release is taken from git."""

import asyncio
import io
import json
import os
import shutil
import subprocess
import sys
import tarfile

import pytest

from support import ROOT, call
from toolc.pipeline.importer import imported

RELEASES = ["771a79c", "d6558ad"]
SPEC = """
name: stall
context: {user_id: {type: string}}
services: {api: {idempotency_key: Idempotency-Key}}
tools:
  get_rate:
    description: Get the day's rate.
    questions: [What is the rate for plums?]
    limits: {per_day: 2, per: context.user_id}
    request: {service: api, get: /rate}
    result: "{response.rate:.2f} EUR"
  order:
    description: Create orders for fruit.
    args: {fruits: {type: array, items: {type: string}}}
    confirm: "Order {fruits}"
    steps:
      - {each: fruits, request: {service: api, post: /orders, json: {fruit: "{item}", for: "{context.user_id}"}}}
    result: Ordered.
"""
pytestmark = pytest.mark.parametrize("commit", RELEASES)


@pytest.fixture
def release(project, server, commit):
    """Build the project with the release, and return the folder of its source."""
    source = project.folder / "release"
    archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(source, filter="data")
    project.write("specs/spec.yaml", SPEC)
    server.script({"json": {"rate": 4}})
    paths = os.pathsep.join(str(source / folder) for folder in ("generator", "templates"))
    for command in ("build", "eval --offline --save run.json"):
        subprocess.run(
            [sys.executable, "-c", "from toolc.cli import main; main()", *command.split()],
            env=os.environ | {"PYTHONPATH": paths},
            check=True,
            capture_output=True,
        )
    assert not (project.folder / "generated/runtime/api.py").exists()
    shutil.copytree("generated", "as_released")
    return source


@pytest.mark.slow
def test_drafts_and_budgets_outlive_the_upgrade(project, server, release):
    with imported(project.folder / "as_released") as old, old.context(user_id="ada"):
        ids = [call(old, "order", {"fruits": ["plum", "pear"]}).draft_id for _ in range(3)]
        assert not old.drafts.approve_sync(ids[0]).is_error and not call(old, "get_rate").is_error
        history = [vars(draft) for draft in asyncio.run(old.drafts.history())]

    new = project.build()
    assert "Order plum, pear" in project.toolc("drafts", "show", ids[1][:8]).stdout
    assert project.toolc("build", "--check").exit_code == 0
    for now, then in zip(asyncio.run(new.drafts.history()), history, strict=True):
        assert vars(now).items() >= then.items()
    server.script({"json": {"rate": 4}})
    assert ("nothing was done" in new.drafts.approve_sync(ids[1]).text, server.seen) == (True, [])
    with new.context(user_id="ada"):
        assert [call(new, "get_rate").is_error for _ in range(2)] == [False, True]


@pytest.mark.slow
def test_saved_files_still_work(project, release):
    report = project.toolc("breaking", "--against", "as_released", "--format", "json")
    assert json.loads(report.stdout)["changes"] == []
    assert project.toolc("eval", "--offline", "--against", "run.json").exit_code == 0
    assert project.toolc("test", release / "specs").exit_code == 0


@pytest.mark.slow
def test_a_copied_template_that_imports_private_modules_is_refused(project, release):
    shutil.copytree(release / "templates/toolc_templates", "mine")
    project.write("pyproject.toml", '[tool.toolc]\ntemplates = "mine"\n')
    [error] = project.findings()
    assert "not public" in error["message"] and "Import it from `runtime.api`" in error["help"]
