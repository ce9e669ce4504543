import json
from pathlib import Path

from toolc.cli.annotations import github, sarif
from toolc.core.diagnostics import Diagnostic, Fix, Span

TEXT = "tools:\n  a: Gets it\n  b: 1\n"
WORD = Span(Path("my specs/a,b.yaml"), TEXT, 12, 16)
NOTE = Diagnostic(
    "imperative-verb", "100%\n::error::x", WORD, "Mend.", "info", "a", Fix(WORD, "Get")
)
ERROR = Diagnostic("syntax", "Bad.", Span(Path.cwd() / "b.yaml", TEXT, 9, 24))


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


def test_no_findings():
    assert github([]) == ""
    assert json.loads(sarif([]))["runs"][0]["results"] == []
