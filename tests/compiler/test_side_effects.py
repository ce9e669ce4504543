"""A GET that changes something is a write."""

import pytest

from support import call
from toolc.compiler.side_effects import request_writes

# Each is a path, and perhaps an operationId and a summary.
WRITES = [
    "/users/{id}/delete",
    "/users/{id}/delete|getUsersIdDelete|Get users delete",
    "/users/{id}/delete|deleteUser|Returns the user as it was",
    "/delete/user/{id}",
    "/orders/{id}/close",
    "/chat.delete",
    "/v1/{name}:cancel",
    "/delete_history.php",
    "/user/sign-out",
    "/?Action=TerminateInstances",
    "/#Action=RunInstances",
    "/index.php?do=remove&id={id}",
    "/u/{id}|deleteUser",
    "/deletePolicy",
    "/u/{id}|Users_DeleteAvatar",
    "/u/{id}|users.remove",
    "/o/{id}||Cancel an order",
    "/o/{id}|getO|Permanently deletes the order",
    "/o/{id}||<p>This endpoint transfers the balance.</p>",
]
READS = [
    "/deleted-items",
    "/orders/{id}/cancel-reasons",
    "/orders/{id}/cancel-reasons|cancelReasons|Cancel reasons of an order",
    "/rides/{id}/cancel_fees|cancelFeesOfRide",
    "/updates",
    "/updates||Updates since yesterday",
    "/update-history",
    "/jobs/{id}/delete|getDeleteStatus",
    "/delete/status",
    "/users/{delete}",
    "/orders/{id}/refund|getRefund|Get the refund of an order",
    "/archive",
    "/schedule-for-stop",
    "/add-ons",
    "/fees||Transfer fees",
    "/mix|GetInstantMix|Creates a playlist",
    "/updateRuns|UpdateRuns_List",
    "/?Action=DescribeInstances",
    "/api.php?action=query",
    "/audit-log?action=delete",
]


@pytest.mark.parametrize("written", [*WRITES, *READS])
def test_the_words_of_a_get_tell_whether_it_writes(written):
    path, *words = written.split("|")
    assert request_writes("GET", path, None, *words) == (written in WRITES)


def test_it_waits_for_approval_and_is_not_retried_unless_it_is_marked_as_a_read(project, server):
    project.write("specs/openapi/api.yaml", """
        openapi: 3.0.0
        info: {title: api, version: "1"}
        paths:
          /o: {get: {operationId: o, summary: Cancel an order., responses: {}}}
          /rpc:
            head:
              operationId: rpc
              parameters: [{name: Action, in: query, required: true, schema: {enum: [StopJob]}}]
              responses: {}
    """)  # fmt: skip
    package = project.build("""
        services: {api: {openapi: openapi/api.yaml, operations: all}}
        tools:
          path: {description: Do it., request: {service: api, get: /users/7/delete}}
          query: {description: Do it., request: {service: api, get: /, query: {cmd: reboot}}}
          form: {description: Delete it., request: {service: api, get: /delete, effect: read}}
    """)
    server.script({"status": 503})
    for tool, args in [("o", {}), ("rpc", {"Action": "StopJob"}), ("path", {}), ("query", {})]:
        server.seen.clear()
        draft = call(package, tool, args)
        assert draft.draft_id and not server.seen
        assert package.drafts.approve_sync(draft.draft_id).is_error and len(server.seen) == 1
    assert not package.TOOLS["form"].writes


def test_a_read_that_is_described_as_destroying_does_not_build(project):
    [finding] = project.findings("""
        services: {api: {}}
        tools: {t: {description: Cancel a booking., request: {service: api, get: /bookings/7/x}}}
    """)
    assert finding["rule"] == "unmarked-write"


@pytest.mark.parametrize("route", ["/users: {delete", "/users/:id: {get"])
def test_an_operation_that_would_be_sent_without_its_id_is_skipped(project, route):
    project.write("specs/openapi/api.yaml", f"""
        openapi: 3.0.0
        info: {{title: api, version: "1"}}
        paths:
          /ping: {{get: {{operationId: ping}}}}
          {route}: {{parameters: [{{name: id, in: path, required: true}}]}}}}
    """)  # fmt: skip
    package = project.build("services: {api: {openapi: openapi/api.yaml, operations: all}}")
    assert list(package.TOOLS) == ["ping"]
