import json
from pathlib import Path

import pytest

from toolc.cli.annotations import github, sarif
from toolc.diagnostics import Diagnostic, Fix, Span

TEXT = "tools:\n  a: Gets it\n  b: 1\n"
WORD = Span(Path("my specs/a,b.yaml"), TEXT, 12, 16)
NOTE = Diagnostic(
    "imperative-verb", "100%\n::error::x", WORD, "Mend.", "info", "a", Fix(WORD, "Get")
)
ERROR = Diagnostic("syntax", "Bad.", Span(Path("b.yaml"), TEXT, 9, 24))
pytestmark = pytest.mark.usefixtures("project")


def test_github_commands_are_escaped():
    assert github([NOTE, ERROR]).splitlines() == [
        "::notice title=toolc (imperative-verb),file=my specs/a%2Cb.yaml,line=2,endLine=2,col=6,endColumn=10::100%25%0A::error::x%0AMend.",
        "::error title=toolc (syntax),file=b.yaml,line=2,endLine=3::Bad.",
    ]


def test_sarif_has_rules_places_and_fixes():
    [run] = json.loads(sarif([NOTE, ERROR]))["runs"]
    note, error = run["results"]
    region = {"startLine": 2, "startColumn": 6, "endLine": 2, "endColumn": 10}
    assert [rule["id"] for rule in run["tool"]["driver"]["rules"]] == ["imperative-verb", "syntax"]
    assert (note["level"], error["level"]) == ("note", "error")
    assert note["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20specs/a%2Cb.yaml"},
        "region": region,
    }
    assert note["fixes"][0]["artifactChanges"][0]["replacements"] == [
        {"deletedRegion": region, "insertedContent": {"text": "Get"}}
    ]


def test_sarif_doubles_braces_and_counts_paths_from_the_repository(tmp_path, monkeypatch):
    for folder in (".git", "agent"):
        (tmp_path / folder).mkdir()
    monkeypatch.chdir(tmp_path / "agent")
    found = Diagnostic("syntax", "Write {0}.", Span(Path("specs/a.yaml"), TEXT, 0, 1))
    [result] = json.loads(sarif([found]))["runs"][0]["results"]
    place = result["locations"][0]["physicalLocation"]["artifactLocation"]
    assert (result["message"]["text"], place["uri"]) == ("Write {{0}}.", "agent/specs/a.yaml")


def test_no_findings():
    assert github([]) == ""
    assert json.loads(sarif([]))["runs"][0]["results"] == []
