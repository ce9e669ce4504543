"""Turns a real call into a test in its spec."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Any

from toolc.commands.scratch_databases import scripted_outcome
from toolc.commands.scripted_files import recorded_bytes, recorded_file
from toolc.commands.spec_tests import TEST_BASE_URL
from toolc.commands.spec_writing import append_entries
from toolc.core.sources import Node
from toolc.ir import Tool
from toolc.pipeline.importing import runtime_module
from toolc.runtime.call.context import context_variable
from toolc.runtime.call.world import World
from toolc.runtime.data.errors import ArgumentError
from toolc.runtime.data.exact import load_json
from toolc.runtime.data.validation import checked_arguments

# These describe the transfer, which a test does not repeat, or hold a session.
_NOT_RECORDED = frozenset(
    "connection content-encoding content-length content-type date keep-alive server set-cookie"
    " transfer-encoding vary".split()
)


class _Recorder(World):
    # A test's replies are given out in the order in which the steps are written.
    max_branches = 1

    def __init__(self, scrub: Callable[[str], str]) -> None:
        self.replies: list[dict[str, Any]] = []
        self._scrub = scrub

    def watch(self, kind: str, subject: Any) -> Callable[[Any], None]:
        if kind == "sql":
            self.replies.append(rows := {"refused": "no answer"})
            return lambda outcome: _replace(rows, scripted_outcome(outcome, subject.writes))
        if kind != "request":
            return super().watch(kind, subject)
        # Its place is taken now, and stays empty if no reply comes.
        self.replies.append(recorded := {})
        return lambda reply: recorded.update(self._scripted(reply, subject))

    def _scripted(self, reply: Any, request: Any) -> dict[str, Any]:
        def portable(text: str) -> str:
            return self._scrub(text).replace(request.service.url(), TEST_BASE_URL)

        text = portable(reply.text or "")
        recorded: dict[str, Any] = {"status": reply.status} if reply.status != 200 else {}
        names = reply.headers.keys() - _NOT_RECORDED if "meta" in request.options else {"link"}
        names |= {"content-disposition"} if reply.text is None else set()
        if headers := {n: portable(reply.headers[n]) for n in sorted(names) if n in reply.headers}:
            recorded["headers"] = headers
        if reply.text is None:
            body = recorded_bytes(reply.body, self._scrub)
            return recorded | body | {"content_type": reply.content_type}
        try:
            return recorded | {"json": load_json(text)}
        except ValueError:
            return recorded | {"text": text, "content_type": reply.content_type.partition(";")[0]}


def _replace(reply: dict[str, Any], content: dict[str, Any]) -> None:
    reply.clear()
    reply.update(content)


@contextmanager
def recording(package: Any) -> Iterator[list[dict[str, Any]]]:
    """Collect the replies that tools get. A token service's reply takes another path."""
    current_call = runtime_module(package, "call.state").current_call
    recorder = _Recorder(lambda text: current_call().secrets.scrub(text))
    with runtime_module(package, "call.world").using_world(recorder):
        yield recorder.replies


def recorded_test(
    tool: Tool,
    given: Any,
    context: dict[str, Any],
    replies: list[dict[str, Any]],
    first: Any,
    last: Any,
    started: datetime,
) -> dict[str, Any]:
    """Write the test. `first` is the call's result, and `last` that of its approval, if any."""
    with suppress(ArgumentError):
        given = checked_arguments(given, tool.parameters)
    # The steps of a tool that it calls are a part of this text too.
    code = repr(tool.steps)
    test = {
        "args": given if isinstance(given, dict) else {},
        # A context value that is a secret is not among those that a tool lists.
        "context": {
            name: recorded_file(value)
            for name in tool.context
            if (value := context.get(name) or os.environ.get(context_variable(name)))
        },
        "today": started.date().isoformat() if "date_today" in code else None,
        "now": started.isoformat(timespec="seconds") if "time_now" in code else None,
        "replies": replies,
        "draft": first.preview,
        "approve": last is not first,
        "error": last.is_error,
        "result": None if last.draft_id else last.text,
        "data": last.data,
        "files": [file.fields() for file in last.files],
    }
    return {key: value for key, value in test.items() if value}


def save_test(tool: Node, test: dict[str, Any]) -> bool:
    """Add a test to a tool's spec, and tell whether its layout allowed that."""
    if "tests" in tool:
        return append_entries(tool["tests"], [test])
    return append_entries(tool, {"tests": [test]})
