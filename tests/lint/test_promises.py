"""The rules that need the compiler, on specs that it has read."""

import json

import pytest

from support import Workspace

TICKET = {key: {"type": "string"} for key in ("id", "subject", "status", "assignee", "due_date")}
REPLY = {"schema": {"type": "array", "items": {"type": "object", "properties": TICKET}}}
LIST = {"service": "api", "get": "/tickets"}
KNOWN = {"request": LIST | {"reply": REPLY}}
PAGED = {"request": LIST | {"paginate": {"items": "page", "max_items": 20}}}
WRITE = {"request": {"service": "api", "post": "/tickets"}}
CLOSE = {
    "description": "Close a ticket.",
    "args": {"ticket_id": {"type": "string"}},
    "request": {"service": "api", "post": "/tickets/{ticket_id}/close"},
}


def lines(line, **more):
    return {"result": {"each": "response", "line": line, **more}}


def limited(**bound):
    paginate = {"items": "page", "max_items": "{limit}"}
    limit = {"type": "integer", "default": 5, **bound}
    return {"args": {"limit": limit}, "request": LIST | {"paginate": paginate}}


@pytest.fixture
def messages(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def find(rule, **tools):
        spec = {"services": {"api": {"base_url": "http://127.0.0.1:9"}}, "tools": tools}
        workspace = Workspace(tmp_path)
        workspace.write("specs/spec.yaml", json.dumps(spec))
        found = json.loads(workspace.toolc("lint", "--format", "json").stdout)
        assert [one for one in found if one["severity"] == "error"] == []
        return " ".join(one["message"] for one in found if one["rule"] == rule)

    return find


@pytest.mark.parametrize(
    ("description", "tool", "expected"),
    [
        ("List tickets with their due date.", KNOWN | {"fields": ["subject"]}, '"due date"'),
        ("List tickets. Returns the assignee.", KNOWN | lines("{item.subject}"), '"assignee"'),
        ("List tickets: id, status and owner.", PAGED | {"fields": ["id", "status"]}, '"owner"'),
        ("List tickets with their due date.", KNOWN | {"fields": ["due_date"]}, None),
        ("List tickets with their due date.", KNOWN | lines("{item}"), None),
        ("List tickets with their due date.", KNOWN, None),
        ("List the tickets of an assignee.", KNOWN | {"fields": ["subject"]}, None),
        ("List tickets. It does not show the assignee.", KNOWN | {"fields": ["id"]}, None),
        ("List tickets and their assignees.", KNOWN | {"fields": ["id"]}, '"assignees"'),
        ("List tickets (id, assignee).", KNOWN | {"fields": ["id"]}, '"assignee"'),
        ("List tickets. get_ticket returns the assignee.", KNOWN | {"fields": ["id"]}, None),
        ("List tickets. Filters: id, assignee.", KNOWN | {"fields": ["id"]}, None),
        ("List tickets (max 100).", PAGED, "promises 100"),
        ("List tickets worth up to 500 dollars.", PAGED, None),
        ("List tickets. For up to 500 tickets, use export_tickets.", PAGED, None),
        ("Check a ticket without changing anything.", WRITE, "counts as a write"),
        ("Close a ticket. Closing it again changes nothing.", WRITE, None),
        ("List up to 50 open tickets.", PAGED, "at most 20"),
        ("List the 10 most recent tickets.", PAGED | lines("{item.id}", limit=5), "at most 5"),
        ("List up to 50 tickets.", limited(maximum=30), "at most 30"),
        ("List up to 50 tickets.", limited(exclusiveMaximum=50), "at most 49"),
        ("List up to 50 tickets.", limited(enum=[5, 25]), "at most 25"),
        ("List up to 50 tickets.", limited(enum=[5, 50]), None),
        ("List up to 20 tickets of the last 30 days.", PAGED, None),
        ("Check a ticket. Read-only.", WRITE, '"Read-only"'),
        ("Check a ticket. It does not change anything.", WRITE, "counts as a write"),
        ("Make a ticket read-only.", WRITE, None),
        ("List tickets. Read-only.", KNOWN, None),
    ],
)
def test_broken_promise(messages, description, tool, expected):
    found = messages("broken-promise", list_tickets={"description": description, **tool})
    assert expected in found if expected else not found


@pytest.mark.parametrize(
    ("tool", "key"),
    [
        (KNOWN | {"fields": ["subject"]}, "fields"),
        (PAGED | {"fields": ["subject"]}, "fields"),
        (KNOWN | lines("{item.subject}"), "result"),
        (KNOWN | {"fields": ["id", "subject"]}, None),
        (PAGED | lines("{item.ticket_id}"), None),
        (KNOWN, None),
    ],
)
def test_unobtainable_id(messages, tool, key):
    listing = {"description": "List tickets.", **tool}
    found = messages("unobtainable-id", list_tickets=listing, close_ticket=CLOSE)
    expected = f"No tool's result shows `ticket_id`: the `{key}` of `list_tickets` leaves it out."
    assert found == (expected if key else "")


def test_one_tool_that_shows_the_id_is_enough(messages):
    listing = {"description": "List tickets.", **KNOWN}
    tools = {"list_tickets": listing | {"fields": ["subject"]}, "search_tickets": listing}
    assert not messages("unobtainable-id", close_ticket=CLOSE, **tools)
