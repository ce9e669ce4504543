"""Turns a real call into a test in its spec."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any
from unittest import mock

from toolc.build.importing import runtime_module
from toolc.build.spec_tests import TEST_BASE_URL
from toolc.build.spec_writing import append_entries
from toolc.ir import Tool
from toolc.runtime.auth import context_variable
from toolc.runtime.errors import ArgumentError
from toolc.runtime.exact import load_json
from toolc.runtime.validation import checked_arguments
from toolc.sources import Node


@contextmanager
def recording(package: Any) -> Iterator[list[dict[str, Any]]]:
    """Collect the replies that tools get. A token service's reply takes another path."""
    sending, calls = runtime_module(package, "sending"), runtime_module(package, "calls")
    deliver, replies = sending._deliver_signed, list[dict[str, Any]]()

    async def deliver_and_record(*args: Any) -> Any:
        # Its place is taken now, since requests for a list's items end in any order.
        recorded: dict[str, Any] = {}
        replies.append(recorded)
        reply, call = await deliver(*args), calls.current_call()
        text = call.scrub(reply.text or "")
        recorded |= {"status": reply.status} if reply.status != 200 else {}
        if "link" in reply.headers:
            link = call.scrub(reply.headers["link"]).replace(args[0].service.url(), TEST_BASE_URL)
            recorded["headers"] = {"Link": link}
        try:
            recorded["json"] = load_json(text)
        except ValueError:
            recorded |= {"text": text, "content_type": reply.content_type.partition(";")[0]}
        return reply

    with mock.patch.object(sending, "_deliver_signed", deliver_and_record):
        yield replies


def recorded_test(
    tool: Tool,
    given: Any,
    context: dict[str, str],
    replies: list[dict[str, Any]],
    first: Any,
    last: Any,
) -> dict[str, Any]:
    """Write the test. `first` is the call's result, and `last` that of its approval, if any."""
    with suppress(ArgumentError):
        given = checked_arguments(given, tool.parameters)
    test = {
        "args": given if isinstance(given, dict) else {},
        # A context value that is a secret is not among those that a tool lists.
        "context": {
            name: value
            for name in tool.context
            if (value := context.get(name) or os.environ.get(context_variable(name)))
        },
        "today": datetime.now(UTC).date().isoformat()
        if "date_today" in repr((tool.steps, tool.result))
        else None,
        "replies": replies,
        "draft": first.preview,
        "approve": last is not first,
        "error": last.is_error,
        "result": None if last.draft_id else last.text,
    }
    return {key: value for key, value in test.items() if value}


def save_test(tool: Node, test: dict[str, Any]) -> bool:
    """Add a test to a tool's spec, and tell whether its layout allowed that."""
    if "tests" in tool:
        return append_entries(tool["tests"], [test])
    return append_entries(tool, {"tests": [test]})
