"""Every tool of examples/ops, on the real servers. Each effect is read back from the server."""

import base64
import re
import shutil
import time
from pathlib import Path

import pytest

from servers import running_meilisearch, running_prometheus, wait_until
from support import ROOT, call
from toolc.pipeline.build import check
from toolc.settings import Settings
from toolc.testing.runner import find_tests

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("servers")]

RULES = """
groups:
  - name: test
    rules:
      - {record: clock, expr: vector(time())}
      - {record: broken_ratio, expr: vector(0) / 0}
      - alert: DiskFull
        expr: vector(time())
        labels: {severity: page}
        annotations: {summary: db-1 is nearly full}
      - {alert: SlowApi, expr: vector(1), for: 1h}
"""


@pytest.fixture(scope="module")
def meilisearch(tmp_path_factory):
    with running_meilisearch(tmp_path_factory.mktemp("meilisearch")) as client:
        yield client


@pytest.fixture(scope="module")
def prometheus(tmp_path_factory):
    with running_prometheus(tmp_path_factory.mktemp("prometheus"), RULES) as client:
        wait_until(lambda: len(alerts(client)) == 2, "the alerts")
        yield client


@pytest.fixture
def example(project):
    shutil.copytree(ROOT / "examples/ops/specs", project.folder / "specs")
    return project


@pytest.fixture
def ops(example, gitea_repo, meilisearch, prometheus, monkeypatch):
    monkeypatch.setenv("MEILISEARCH_BASE_URL", str(meilisearch.base_url))
    monkeypatch.setenv("MEILISEARCH_KEY", meilisearch.token)
    monkeypatch.setenv("PROMETHEUS_BASE_URL", str(prometheus.base_url))
    package = example.build()
    with package.context(repo=gitea_repo):
        yield package


@pytest.fixture
def repo(gitea, gitea_repo):
    """Calls the repository's own API, past the tools."""

    def send(method, path, **body):
        reply = gitea.request(method, f"repos/{gitea_repo}/{path}", json=body or None)
        return reply.raise_for_status().json()

    return send


def alerts(prometheus):
    found = prometheus.get("api/v1/alerts").json()["data"]["alerts"]
    return {alert["labels"]["alertname"]: alert for alert in found}


def approved(ops, tool, **args):
    draft = call(ops, tool, args)
    assert draft.draft_id, draft.text
    return ops.drafts.approve_sync(draft.draft_id).text


def test_it_is_lint_clean_has_no_python_and_passes_a_test_for_each_tool(example):
    package = example.build(None, "--strict")
    assert not (example.folder / "generated/steps").exists()
    done = example.toolc("test")
    assert done.exit_code == 0, done.output
    tested = {test.tool for test in find_tests(check(example.folder / "specs", Settings(), Path()))}
    assert tested == set(package.TOOLS)


def test_incidents_are_listed_across_pages(ops, repo):
    assert call(ops, "list_incidents").text == "There are no such incidents."
    for number in range(1, 9):
        repo("POST", "issues", title=f"Fault {number}", closed=number == 1)
    header, *lines = call(ops, "list_incidents").text.splitlines()
    assert (header, len(lines)) == ("7 in all:", 7)
    assert {line.partition(" (")[0] for line in lines} == {f"#{n} Fault {n}" for n in range(2, 9)}
    cut = call(ops, "list_incidents", {"state": "all", "limit": 6}).text
    assert (cut.splitlines()[0], cut.count("Fault")) == ("8 in all:", 6)


def test_an_incident_is_commented_on_read_and_closed(ops, repo):
    repo("POST", "issues", title="Disk full", body="On db-1.")
    assert call(ops, "get_incident", {"number": 1}).text.endswith("On db-1.\nNo comments.")
    assert "There is no incident #2." in call(ops, "get_incident", {"number": 2}).text
    draft = call(ops, "comment_on_incident", {"number": 1, "comment": "Räume auf."})
    assert repo("GET", "issues/1/comments") == []
    assert ops.drafts.approve_sync(draft.draft_id).text.startswith("Commented: http")
    assert call(ops, "get_incident", {"number": 1}).text.endswith("- ops: Räume auf.")

    assert approved(ops, "close_incident", number=1, resolution="Pruned.").startswith("Closed #1")
    assert repo("GET", "issues/1")["state"] == "closed"
    comments = [comment["body"] for comment in repo("GET", "issues/1/comments")]
    assert comments == ["Räume auf.", "Resolved: Pruned."]
    again = call(ops, "close_incident", {"number": 1, "resolution": "Pruned."})
    assert again.text == "#1 is already closed."


def test_a_runbook_is_created_updated_and_never_overwritten_unseen(ops, repo):
    def stored():
        return base64.b64decode(repo("GET", "contents/runbooks/db/disk.md")["content"]).decode()

    assert call(ops, "read_runbook", {"name": "disk"}).text.endswith("There are: none.")
    assert approved(ops, "save_runbook", name="db/disk", markdown="# Größe\n").startswith("Created")
    assert stored() == "# Größe\n"
    stale = call(ops, "save_runbook", {"name": "db/disk", "markdown": "Stale."})
    assert approved(ops, "save_runbook", name="db/disk", markdown="Prune.").startswith("Updated")
    assert "Things have changed" in ops.drafts.approve_sync(stale.draft_id).text
    assert stored() == call(ops, "read_runbook", {"name": "db/disk"}).text == "Prune."
    assert call(ops, "read_runbook", {"name": "disk"}).text.endswith("There are: db/disk.")
    assert (
        "already says" in call(ops, "save_runbook", {"name": "db/disk", "markdown": "Prune."}).text
    )


def test_incidents_can_be_found_as_soon_as_indexing_returns(ops, repo, meilisearch):
    assert "Use index_incidents first" in call(ops, "search_incidents", {"words": "disk"}).text
    for title in ["Certificate expired", *(f"Fault {number}" for number in range(6))]:
        repo("POST", "issues", title=title)
    assert call(ops, "index_incidents").text == "Incidents indexed: 7."
    assert meilisearch.get("indexes/incidents/stats").json()["numberOfDocuments"] == 7
    found = call(ops, "search_incidents", {"words": "certifcate"})
    assert found.text == "#1 Certificate expired (open)"


def test_a_task_that_is_accepted_and_then_fails_is_an_error(ops, meilisearch):
    queued = meilisearch.post("indexes/other/documents", json=[{"id": "not an id!"}])
    result = call(ops, "wait_for_indexing", {"task": queued.json()["taskUid"]})
    assert (queued.status_code, result.is_error) == (202, True)
    assert "indexed nothing: Document identifier" in result.text


def test_an_alert_becomes_one_incident_although_its_value_moves(ops, repo, prometheus):
    listed = call(ops, "list_alerts").text
    assert re.fullmatch(r"- DiskFull \(page\) for \d+ min: db-1 is nearly full", listed)
    pending = call(ops, "open_incident", {"alert": "SlowApi"})
    assert pending.text == "SlowApi is not firing. Firing now: DiskFull."

    draft = call(ops, "open_incident", {"alert": "DiskFull"})
    seen = float(alerts(prometheus)["DiskFull"]["value"])
    wait_until(lambda: float(alerts(prometheus)["DiskFull"]["value"]) > seen, "a new value")
    assert ops.drafts.approve_sync(draft.draft_id).text.startswith("Opened #1")
    again = call(ops, "open_incident", {"alert": "DiskFull"})
    assert again.text == "#1 is already open for DiskFull."
    [issue] = repo("GET", "issues")
    assert issue["title"] == "Alert: DiskFull"
    assert float(re.search(r"nearly full \(value ([\d.]+),", issue["body"])[1]) <= seen


def test_a_query_covers_the_last_minutes(ops):
    def summary(query, minutes=1):
        return call(ops, "summarize_metric", {"query": query, "minutes": minutes}).text

    # Each sample's value is its own time, less a round number that keeps all its digits in view.
    before = int(time.time())
    figures = summary(f"vector(time() - {before})", 10).splitlines()[1]
    latest, lowest, median, highest = map(float, re.findall(r"-?[\d.]+", figures))
    assert 0 <= latest <= time.time() - before
    assert (lowest, median, highest) == (latest - 600, latest - 300, latest)
    wait_until(lambda: "latest" in summary("clock"), "a sample")
    assert summary("broken_ratio") == '{"__name__":"broken_ratio"}\nno sample is a finite number'
    assert summary("unknown") == "Nothing matches that in the last 1 min."
    assert re.match("Prometheus refused: .*parse error", summary("rate("))
