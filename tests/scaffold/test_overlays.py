import pytest
import yaml

from documents import STRING, write
from support import call

SPEC = "services:\n  api: {openapi: doc.yaml, overlays: [fix.yaml], operations: all}\n"
LIST = "$.paths['/lamps'].get"


def query(name, **schema):
    return {"name": name, "in": "query", "schema": STRING | schema}


def apply_overlay(project, *actions, spec=SPEC, **head):
    shared = [query("colour"), query("legacy"), query("size", type="integer", default="big")]
    paths = {
        "/lamps": {"get": {"operationId": "lamps", "summary": "Lamps", "parameters": shared}},
        "/bulbs": {"get": {"operationId": "bulbs", "parameters": shared}},
    }
    write(project, paths, spec=spec)
    overlay = {"overlay": "1.1.0", "actions": list(actions), **head}
    project.write("specs/fix.yaml", yaml.safe_dump(overlay, sort_keys=False))


def arguments(package, tool):
    return package.TOOLS[tool].parameters["properties"]


def line_of(project, finding):
    return (project.folder / finding["file"]).read_text().splitlines()[finding["line"] - 1].strip()


def test_actions_apply_in_order_and_leave_aliased_places_alone(project, server):
    apply_overlay(
        project,
        {"target": f"{LIST}.parameters[?@.name == 'legacy']", "remove": True},
        {"target": f"{LIST}.parameters", "update": query("room")},
        {"target": LIST, "update": {"summary": "List lamps.", "parameters": [query("make")]}},
        {"target": f"{LIST}.parameters[-1].name", "update": "maker"},
        {"target": "$.paths", "update": {"/shades": {}}},
        {"target": "$.paths['/shades']", "copy": "$.paths['/lamps']"},
        {"target": "$.paths['/shades'].get.operationId", "update": "shades"},
    )
    package = project.build()
    assert package.TOOLS["lamps"].description == "List lamps."
    assert [*arguments(package, "lamps")] == ["colour", "size", "room", "maker"]
    assert arguments(package, "shades") == arguments(package, "lamps")
    assert [*arguments(package, "bulbs")] == ["colour", "legacy", "size"]
    call(package, "shades", {"maker": "arc"})
    assert server.seen[0].target == "/shades?maker=arc"


def test_another_service_keeps_the_document_as_it_is(project):
    other = "  plain: {openapi: doc.yaml, operations: {prefix: plain}}\n"
    apply_overlay(
        project, {"target": f"{LIST}.parameters[0,2,-1]", "remove": True}, spec=SPEC + other
    )
    package = project.build()
    assert [*arguments(package, "lamps")] == ["legacy"]
    assert len(arguments(package, "plain_lamps")) == 3


def test_an_edited_overlay_is_built_again(project):
    for text in ("First.", "Other."):
        apply_overlay(project, {"target": f"{LIST}.summary", "update": text})
        assert project.toolc("build").exit_code == 0
        assert text in (project.folder / "generated/tools/lamps.py").read_text()


def test_an_action_that_matches_nothing_is_a_warning(project):
    apply_overlay(project, {"target": "$.paths['/lamp']", "remove": True})
    [found] = [f for f in project.findings(severity="warning") if f["rule"] == "unmatched-overlay"]
    assert line_of(project, found) == "- target: $.paths['/lamp']"


def test_a_fault_is_shown_in_the_file_that_holds_it(project):
    apply_overlay(
        project,
        {"target": "$.paths['/bulbs']", "remove": True},
        {"target": f"{LIST}.parameters[0]", "remove": True},
        {"target": f"{LIST}.parameters", "update": [query("lit", type="boolean", default="dim")]},
    )
    found = [f for f in project.findings(severity="warning") if f["rule"] == "sloppy-document"]
    [in_overlay] = [f for f in found if f["file"] == "specs/fix.yaml"]
    assert line_of(project, in_overlay) == "default: dim"
    [in_document] = [f for f in found if f["file"] == "specs/spec.yaml"]
    line = int(in_document["help"].split(":")[1])
    assert line_of(project, {"file": "specs/doc.yaml", "line": line}) == "default: big"


@pytest.mark.parametrize(
    ("action", "said"),
    [
        ({"target": "$.paths./lamps", "remove": True}, "not an RFC 9535 JSONPath"),
        ({"target": "$", "remove": True}, "whole document"),
        ({"target": "$", "updat": {}}, "Did you mean `update`?"),
        ({"target": "$"}, "needs one of"),
        ({"update": {}}, "needs a `target`"),
        ("remove", "needs a `target`"),
        ({"target": "$.x", "remove": "yes"}, "true or false"),
        ({"target": LIST, "update": {"parameters": "none"}}, "is a list, so a plain value"),
        ({"target": LIST, "copy": "$.paths.*"}, "this matches 2"),
    ],
)
def test_a_wrong_action_is_an_error_in_the_overlay(project, action, said):
    apply_overlay(project, action)
    [found] = project.findings()
    assert (said in found["message"], found["file"]) == (True, "specs/fix.yaml")


def test_a_file_that_is_no_overlay_or_is_missing_is_an_error(project):
    apply_overlay(project, overlay=None)
    assert [f["message"] for f in project.findings()] == ["This is not an OpenAPI Overlay."]
    (project.folder / "specs/fix.yaml").unlink()
    assert [f["file"] for f in project.findings()] == ["specs/spec.yaml"]


def test_copies_cannot_grow_without_end(project, monkeypatch):
    monkeypatch.setattr("toolc.openapi.overlays.MAX_ADDED_VALUES", 5000)
    apply_overlay(project, *[{"target": f"{LIST}.parameters", "copy": f"{LIST}.parameters"}] * 60)
    assert [f["rule"] for f in project.findings()] == ["too-large"]


def test_import_reads_through_overlays_now_and_later(project):
    apply_overlay(project, {"target": "$.paths.*.get.parameters[1]", "remove": True}, spec="")
    words = ("import", "specs/doc.yaml", "--name", "api")
    assert project.toolc(*words, "lamps", "--overlay", "specs/fix.yaml").exit_code == 0
    assert project.toolc(*words, "bulbs").exit_code == 0
    package = project.build()
    for name in ("lamps", "bulbs"):
        assert [*arguments(package, name)][:2] == ["colour", "size"]
