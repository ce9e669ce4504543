"""The official MCP conformance suite, against the generated server on loopback."""

import itertools
import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from support import ROOT

SUITE = Path(os.environ.get("TOOLC_TEST_CONFORMANCE") or ROOT / ".envs/conformance")
# The other scenarios are for prompts, resources, logging, completion, sampling and tasks, or want
# forms and schemas of their own, which no spec can write.
ALWAYS = """
    dns-rebinding-protection server-sse-multiple-streams tools-list tools-call-simple-text
    tools-call-image tools-call-audio tools-call-embedded-resource tools-call-mixed-content
    tools-call-error tools-call-with-progress
"""
SCENARIOS = {
    "2025-11-25": f"{ALWAYS} server-initialize server-session-lifecycle ping tools-call-elicitation",
    "2026-07-28": f"""{ALWAYS} server-stateless caching http-header-validation
        input-required-result-request-state
        input-required-result-missing-input-response input-required-result-result-type
        input-required-result-tampered-state input-required-result-unsupported-methods
        input-required-result-validate-input""",
}
# Checks within those scenarios. A package has no version to identify itself by, and a client that
# cannot ask its user gets a draft, not an error.
NOT_OFFERED = re.compile(
    "-(prompts|resources)-|identifies-in-result-meta|(undeclared|missing)-capability"
)


@pytest.fixture
def url(project, server):
    python = os.environ.get("TOOLC_FRAMEWORKS_PYTHON")
    if not (python and (SUITE / "node_modules/.bin/conformance").exists()):
        pytest.skip("It needs TOOLC_FRAMEWORKS_PYTHON, and what .ci/conformance installs")
    polls = itertools.count(1)
    server.script(lambda _: {"json": {"done": next(polls) % 4 == 0}})
    project.build(Path(__file__).with_name("conformance.yaml").read_text())
    command = [python, "-m", "generated.hosts.mcp", "--http", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process.stderr.readline().split()[-1]
        finally:
            process.kill()


@pytest.mark.slow
@pytest.mark.parametrize("version", SCENARIOS)
def test_the_server_conforms_in_what_it_offers(project, url, version):
    command = [SUITE / "bin/node", SUITE / "node_modules/.bin/conformance", "server", "--url", url]
    command += ["--suite", "all", "--spec-version", version, "--output-dir", "results"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    for scenario in SCENARIOS[version].split():
        files = [*project.folder.glob(f"results/server-{scenario}-[0-9]*/checks.json")]
        assert files, done.stdout + done.stderr
        checks = [c for c in json.loads(files[0].read_text()) if not NOT_OFFERED.search(c["id"])]
        assert [check for check in checks if check["status"] in ("FAILURE", "WARNING")] == []
        assert "SUCCESS" in [check["status"] for check in checks], scenario
