"""Real servers' own documents, imported and then used with nothing edited."""

import asyncio
import base64
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import call

PICTURE = bytes(range(256))
AS_URL = f"data:image/png;base64,{base64.b64encode(PICTURE).decode()}"


def imported(project, *words):
    done = project.toolc("import", *words)
    assert done.exit_code == 0, done.output
    return project.build(), done.stdout


def approved(package, tool, args):
    draft = call(package, tool, args)
    assert draft.draft_id, draft.text
    done = asyncio.run(package.drafts.approve(draft.draft_id))
    assert not done.is_error, done.text


@pytest.mark.slow
@pytest.mark.xdist_group("servers")
def test_gitea_lists_uploads_and_downloads(project, gitea, gitea_repo):
    owner, repo = gitea_repo.split("/")
    for number in range(1, 13):
        gitea.post(f"repos/{gitea_repo}/issues", json={"title": f"Lamp {number}."})
    content = {"content": base64.b64encode(PICTURE).decode()}
    gitea.post(f"repos/{gitea_repo}/contents/art/lamp.png", json=content).raise_for_status()
    package, said = imported(
        project,
        gitea.base_url.join("/swagger.v1.json"),
        *("issueListIssues", "issueGetIssue", "issueCreateIssueAttachment", "repoGetRawFile"),
        *("--name", "gitea", "--with", f"owner={owner}", "--with", f"repo={repo}"),
    )
    assert "To sign in, set GITEA_TOKEN.\n" in said
    assert "header: Authorization" in Path("specs/gitea.yaml").read_text()

    whole = call(package, "issue_list_issues", {}).text
    assert (whole.count("Lamp "), "more" in whole) == (12, False)
    some = call(package, "issue_list_issues", {"limit": 7}).text
    assert (some.count("Lamp "), "more than the 7" in some) == (7, True)
    missing = call(package, "issue_get_issue", {"index": 99}).text
    assert ("404" in missing, "null" in missing) == (True, False)

    upload = {"index": 1, "name": "lamp.png", "attachment": AS_URL}
    approved(package, "issue_create_issue_attachment", upload)
    [asset] = gitea.get(f"repos/{gitea_repo}/issues/1/assets").json()
    assert gitea.get(asset["browser_download_url"]).content == PICTURE

    [file] = call(package, "repo_get_raw_file", {"filepath": "art/lamp.png"}).files
    assert file.content == PICTURE


@pytest.mark.slow
@pytest.mark.xdist_group("servers")
def test_five_jobs_on_gitea_take_one_short_call_each(project, gitea, gitea_repo):
    owner, repo = gitea_repo.split("/")

    def post(path, **fields):
        return gitea.post(f"repos/{gitea_repo}/{path}", json=fields).raise_for_status().json()

    bug = post("labels", name="bug", color="#ff0000")["id"]
    for number in range(1, 61):
        post(
            "issues",
            title=f"Alert on host-{number:03}",
            body=f"Case VC-{number * 37}.",
            labels=[bug] if number % 2 else [],
            assignees=[owner] if number % 7 else [],
            closed=number > 55,
        )
    for number in range(12):
        cause = "The cause was a full disk. " if number == 9 else ""
        post("issues/1/comments", body="We read the logs.\nNothing new. " * 50 + cause + "Done.")
    lines = [f"Step {number}: look at the dashboard." for number in range(320)]
    content = "\n".join([*lines, "Call extension 4471."])
    assert len(content) > 10_000
    package, _ = imported(
        project,
        gitea.base_url.join("/swagger.v1.json"),
        *("issueListIssues", "issueGetComments", "repoGetContents", "repoCreateFile"),
        *(
            "repoGetRawFile",
            "--name",
            "gitea",
            "--with",
            f"owner={owner}",
            "--with",
            f"repo={repo}",
        ),
    )
    approved(package, "repo_create_file", {"filepath": "run.md", "content": content})
    assert gitea.get(f"repos/{gitea_repo}/raw/run.md").text == content

    def answer(tool, **args):
        result = call(package, tool, args)
        assert not result.is_error and len(result.text) < 1500, result.text
        return result.text

    def where(*conditions):
        return [dict(zip(("field", "op", "value"), it, strict=True)) for it in conditions]

    counts = answer("issue_list_issues", count_by="assignee")
    assert counts == "55 records. By assignee.login:\nops: 48\n(none): 7"
    unassigned = where(("labels", "=", "bug"), ("assignee", "=", None))
    found = re.findall(r"host-(\d+)", answer("issue_list_issues", where=unassigned))
    assert found == ["049", "035", "021", "007"]
    assert "The cause was a full disk." in answer("issue_get_comments", index=1, find="cause")
    for tool in ("repo_get_contents", "repo_get_raw_file"):
        assert answer(tool, filepath="run.md", offset=-100).endswith("Call extension 4471.")
    by_title = where(("title", "contains", "host-002"))
    assert "Case VC-74." in answer("issue_list_issues", where=by_title, select=["body"])


@pytest.fixture(scope="module")
def library_server(tmp_path_factory):
    command = [sys.executable, Path(__file__).with_name("library_app.py")]
    folder = tmp_path_factory.mktemp("library")
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            port, token = process.stdout.readline().split()
            yield f"http://127.0.0.1:{port}", token
        finally:
            process.kill()


@pytest.fixture
def library(project, library_server, monkeypatch):
    url, token = library_server
    monkeypatch.setenv("LIBRARY_BASE_URL", url)
    monkeypatch.setenv("LIBRARY_TOKEN", token)
    package, said = imported(project, f"{url}/schema/", "--tag", "papers")
    assert "To sign in, set LIBRARY_TOKEN.\n" in said
    return package


@pytest.mark.slow
def test_django_lists_and_downloads(library):
    whole = call(library, "papers_list", {}).text
    assert (whole.count("Paper "), "more" in whole) == (12, False)
    assert "are more than the 5" in call(library, "papers_list", {"limit": 5}).text
    assert "`open`" not in str(library.TOOLS["papers_create"].parameters)
    [file] = call(library, "papers_scan_retrieve", {"id": 1}).files
    assert (file.name, file.content) == ("first.png", PICTURE)


@pytest.mark.slow
def test_django_downloads_from_a_view_with_no_renderer_for_the_file(library):
    done = call(library, "papers_download_retrieve", {"id": 1})
    assert [file.content for file in done.files] == [PICTURE], done.text


def test_django_uploads(library):
    approved(library, "papers_partial_update", {"id": 2, "scan": AS_URL})
    [file] = call(library, "papers_scan_retrieve", {"id": 2}).files
    assert file.content == PICTURE
