"""A draft outlives a new toolc and an edit that changes nothing, and no other edit."""

import pytest

from support import call

FILES = {
    "specs/spec.yaml": """
        name: revisions
        context: {user_id: {type: string, default: ada}}
        types: {Code: {type: string, maxLength: 9}, Other: {type: string}}
        tables: {fees: fees.csv, other: {a: 1}}
        services:
          api: {timeout: 5, auth: {bearer: {file: token.txt}}}
          spare: {timeout: 6}
        tools:
          note: {hidden: true, request: {service: api, get: /note}}
          pay:
            description: Pay a fee.
            questions: [Pay it]
            args: {code: {type: Code, default: a}}
            confirm: Pay
            steps:
              - call: note
              - {python: "step.py:check", with: {fees: "{tables.fees}", user: "{context.user_id}"}}
              - request: {service: api, post: "/pay/{code}"}
            result: Paid.
    """,
    "specs/fees.csv": "code,fee\na,10\n",
    "specs/step.py": "def check(fees, user):\n    return 1\n",
    "specs/token.txt": "a-long-token",
}


def built(project, old="", new=""):
    assert not old or sum(text.count(old) for text in FILES.values()) == 1
    for name, text in FILES.items():
        project.write(name, text.replace(old, new) if old else text)
    return project.build()


def test_the_revision_is_pinned(project):
    # Changing this value refuses every draft that is pending when users upgrade.
    assert built(project).TOOLS["pay"].runnable.revision == "3:15bceeec3a50a78b"


@pytest.mark.parametrize(
    ("old", "new", "is_refused"),
    [
        ("timeout: 5", "timeout: 7", False),
        ("a,10", "a,11", True),
        ("return 1", "return 2", True),
        ("maxLength: 9", "maxLength: 8", True),
        ("get: /note", "get: /notes", True),
        ("default: ada", "default: bob", True),
        ("Paid.", "Paid!", False),
        ("timeout: 6", "timeout: 7", False),
        ("{a: 1}", "{a: 2}", False),
        ("Other: {type: string}", "Other: {type: number}", False),
        ("[Pay it]", "[Pay it now]  # a comment", False),
        ("a-long-token", "another-token", False),
    ],
)
def test_what_an_edit_does_to_a_draft(project, old, new, is_refused):
    id = call(built(project), "pay").draft_id
    result = built(project, old, new).drafts.approve_sync(id)
    assert ("has changed since this draft" in result.text, result.is_error) == (is_refused,) * 2


def test_the_command_that_call_prints_works_with_a_relative_secret(project):
    built(project)
    command = project.toolc("call", "pay").stderr.partition("To carry it out: toolc ")[2]
    assert project.toolc(*command.split()).stdout == "Paid.\n"
