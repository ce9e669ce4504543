import json
import shutil
import subprocess

import pytest

SPEC = """
name: shop
context:
  user_id: {type: string}
services:
  api: {base_url: "https://one.example.com"}
tools:
  find:
    description: Find orders.
    args:
      state: {enum: [open, paid], description: The state.}
      limit: {type: integer, default: 5}
    request: {service: api, get: /orders, query: {state: "{state}", limit: "{limit}"}}
  cancel:
    description: Cancel an order.
    args: {id: {type: string}}
    request: {service: api, post: "/orders/{id}/cancel"}
"""
NARROWED = SPEC.replace("[open, paid]", "[open]")


def compared(project, against, *more):
    done = project.toolc("breaking", "--against", against, "--format", "json", *more)
    report = json.loads(done.stdout)
    found = [(c["level"], c["rule"], c["tool"], c["path"]) for c in report["changes"]]
    assert report["version"] == 1
    assert done.exit_code == any(level == "breaking" for level, *_ in found)
    return found


def edited(project, old, new):
    project.write("old/spec.yaml", old)
    project.write("specs/spec.yaml", new)
    return compared(project, "old")


ENUM = [("breaking", "values-removed", "find", "state")]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("[open, paid]", "[open]", ENUM[0]),
        ("[open, paid]", "[open, paid, sent]", ("compatible", "values-added", "find", "state")),
        (", default: 5", "", ("breaking", "argument-required", "find", "limit")),
        ("default: 5", "default: 6", ("breaking", "default-changed", "find", "limit")),
        ("get: /orders", "post: /orders", ("breaking", "now-writes", "find", None)),
        ("post:", "delete:", ("breaking", "writes-more", "cancel", None)),
        ("an order.", "an order.\n    confirm: false", ("breaking", "confirmation-off", "cancel", None)),
        ('/cancel"', '/cancel", effect: read', ("breaking", "confirmation-off", "cancel", None)),
        ("/orders, ", '"/{context.user_id}", ', ("breaking", "context-required", "find", "context.user_id")),
        ("name: shop", "name: store", ("breaking", "project-renamed", None, None)),
        ("Find orders.", "List orders.", ("wording", "description-changed", "find", None)),
        ("The state.", "Its state.", ("wording", "description-changed", "find", "state")),
        ("Find orders.", "Find orders.\n    questions: [Where is it]", ("wording", "questions-changed", "find", None)),
    ],
)  # fmt: skip
def test_each_kind_of_change(project, before, after, expected):
    # Another method or path is also another step, which has tests of its own.
    found = edited(project, SPEC, SPEC.replace(before, after))
    assert [c for c in found if c[1] not in ("step-dropped", "step-added", "write-added")] == [
        expected
    ]


def test_a_changed_host_is_reported_for_each_tool(project):
    found = edited(project, SPEC, SPEC.replace("one.example", "two.example"))
    assert found == [("breaking", "server-changed", name, None) for name in ("cancel", "find")]


def test_a_renamed_tool_and_argument(project):
    new = SPEC.replace("  find:", "  search:").replace("{id", "{number")
    assert edited(project, SPEC, new) == [
        ("breaking", "argument-removed", "cancel", "id"),
        ("breaking", "argument-required", "cancel", "number"),
        ("breaking", "tool-removed", "find", None),
        ("compatible", "tool-added", "search", None),
    ]
    text = project.toolc("breaking", "--against", "old").stdout
    assert "find seems to have been renamed. [tool-removed]\n      now: search" in text
    assert text.endswith("3 breaking changes, 1 compatible change.\n")


@pytest.mark.slow
@pytest.mark.parametrize("options", [("-o", "built"), ("--single-file", "built.py")])
def test_generated_code_is_read_and_never_run(project, options):
    project.write("specs/spec.yaml", SPEC)
    assert project.toolc("build", *options).exit_code == 0
    for file in [*project.folder.glob("built/*.py"), *project.folder.glob("built.py")]:
        file.write_text(f"open('ran', 'w')\n{file.read_text('utf-8')}", "utf-8")
    assert compared(project, options[1]) == []
    project.write("specs/spec.yaml", NARROWED)
    assert compared(project, options[1]) == ENUM
    assert compared(project, "specs", options[1])[0][1] == "values-added"
    assert not (project.folder / "ran").exists()


def test_another_checkout_is_read_through_its_settings(project):
    project.write("main/pyproject.toml", '[tool.toolc]\nspecs = "tools"\n')
    project.write("main/tools/spec.yaml", SPEC)
    project.write("main/compose.yaml", "unrelated: true")
    project.write("specs/spec.yaml", NARROWED)
    assert compared(project, "main") == ENUM


def git(*args):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *identity, *args], check=True, capture_output=True).stdout


def commit():
    git("init")
    git("add", ".")
    git("commit", "-m", "A commit")


def test_a_ref_gives_its_committed_output(project):
    project.build(SPEC)
    project.write("specs/spec.yaml", "no longer: [valid")
    commit()
    project.write("specs/spec.yaml", NARROWED)
    assert compared(project, "HEAD") == ENUM


def test_a_ref_without_output_gives_its_specs_and_their_documents(project, monkeypatch):
    document = """
        openapi: 3.0.0
        servers: [{url: "https://one.example.com"}]
        paths:
          /orders:
            get:
              operationId: find
              parameters: [{name: state, in: query, schema: {enum: [open, paid]}}]
    """
    project.write("docs/api.yaml", document)
    project.write(".gitattributes", "docs export-ignore\n")
    project.write("bot/pyproject.toml", '[tool.toolc]\nspecs = "was"\n')
    project.write("bot/was/a.yaml", "services: {api: {openapi: ../../docs/api.yaml, operations: all}}")  # fmt: skip
    commit()
    project.write("docs/api.yaml", document.replace("[open, paid]", "[open]"))
    project.write("bot/pyproject.toml", "[tool.toolc]\n")
    monkeypatch.chdir("bot")
    shutil.move("was", "specs")
    status = git("status", "--porcelain")
    assert compared(project, "HEAD") == ENUM
    assert compared(project, "HEAD", "../docs/api.yaml") == ENUM
    assert git("status", "--porcelain") == status


def test_errors_in_old_specs_are_placed_in_their_commit(project):
    project.write("specs/spec.yaml", SPEC.replace("service: api, get", "service: apj, get"))
    commit()
    project.write("specs/spec.yaml", SPEC)
    done = project.toolc("breaking", "--against", "HEAD", "--format", "json")
    assert (done.exit_code, done.stdout) == (1, "")
    assert done.stderr.startswith("HEAD:specs/spec.yaml:12:")


@pytest.mark.parametrize(
    ("against", "said"),
    [
        ("nowhere", "neither a path nor a commit"),
        ("--all", "neither a path nor a commit"),
        ("HEAD", "nothing to compare with"),
        ("empty", "neither specs nor a generated package"),
        ("other.py", "holds no catalog"),
        ("damaged.py", "is damaged"),
    ],
)
def test_nothing_to_compare_with_is_wrong_usage(project, against, said):
    project.write("other.py", "x = 1")
    project.write("damaged.py", "CATALOG = '[]'")
    project.write("empty/readme.txt", "")
    commit()
    project.write("specs/spec.yaml", SPEC)
    done = project.toolc("breaking", f"--against={against}")
    assert done.exit_code == 2
    assert said in done.stderr


def test_text_from_specs_stays_text(project):
    text = r'"Find `` <img src=x> @all\n# [a](b) \e[2J\u202e`"'
    edited(project, SPEC, SPEC.replace("The state.", text))
    shown = r"Find `` <img src=x> @all\n# [a](b) \x1b[2J\u202e`"
    markdown = project.toolc("breaking", "--against", "old", "--format", "markdown").stdout
    assert markdown.endswith(f"\n  - was: `The state.`\n  - now: ``` {shown} ```\n")
    assert f"now: {shown}\n" in project.toolc("breaking", "--against", "old").stdout


def test_a_long_description_is_shown_from_where_it_differs(project):
    old = SPEC.replace("Find orders.", "Find orders. " * 60 + "Old end.")
    edited(project, old, old.replace("Old end", "New end"))
    assert "New end." in project.toolc("breaking", "--against", "old").stdout
