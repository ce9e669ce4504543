"""`claim` and `scopes` in specs. tests/frameworks has the server that enforces them."""

import pytest

from breaking.test_report import edited

SPEC = """
context:
  user_id: {type: string, claim: sub}
tools:
  whoami: {description: Get the user., scopes: [read, me], result: "{context.user_id}"}
"""


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        ("claim: sub", "claim: sub, default: ann", "cannot be optional or have a default"),
        ("claim: sub", "claim: sub, optional: true", "cannot be optional or have a default"),
        ("scopes:", "args: {a: {type: string, claim: sub}}, scopes:", "context values only"),
        ("type: string, claim: sub", "properties: {a: {claim: sub}}", "context values only"),
        ("[read, me]", "[read me]", "one scope"),
    ],
)
def test_a_mistake_is_one_error(project, before, after, words):
    [finding] = project.findings(SPEC.replace(before, after))
    assert words in f"{finding['message']} {finding['help']}"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("[read, me]", "[read]", ("scope-dropped", "whoami", None)),
        ("[read, me]", "[me, read, more]", ("scope-required", "whoami", None)),
        (", claim: sub", "", ("claim-dropped", None, "context.user_id")),
        ("claim: sub", "claim: email", ("claim-changed", None, "context.user_id")),
    ],
)
def test_a_change_is_breaking(project, before, after, expected):
    assert edited(project, SPEC, SPEC.replace(before, after)) == [("breaking", *expected)]


@pytest.mark.slow
def test_hosts_offer_a_tool_only_with_all_its_scopes(project, monkeypatch):
    tools = project.build(SPEC).TOOLS
    assert tools["whoami"].scopes == ("me", "read")
    monkeypatch.setenv("TOOLC_SCOPES", "read")
    assert (list(tools.offered()), list(tools.offered(scopes=["me", "read"]))) == ([], ["whoami"])
    monkeypatch.setenv("TOOLC_SCOPES", "read me")
    assert (list(tools.offered()), list(tools.offered(scopes=[]))) == (["whoami"], [])
