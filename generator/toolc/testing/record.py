"""Turns a real call into a test in its spec."""

import itertools
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from typing import Any

from toolc.expressions.instrumentation import Site
from toolc.ir import Tool
from toolc.loader import Node
from toolc.loader.yaml_writer import append_entries
from toolc.pipeline.importer import runtime_module
from toolc.runtime.context import context_variable
from toolc.runtime.environment import Environment
from toolc.runtime.errors import ArgumentError
from toolc.runtime.scalars import load_json
from toolc.runtime.validation.arguments import checked_arguments
from toolc.testing.databases import scripted_outcome
from toolc.testing.files import declared_charset, recorded_bytes, recorded_file
from toolc.testing.probe.runner import Bench
from toolc.testing.probe.samples import spec_texts
from toolc.testing.redaction import SecretArguments
from toolc.testing.replay import NotRepeatable, Test, expected, finished_test
from toolc.testing.runner import TEST_BASE_URL, scripted_uuid

# These describe a transfer that a test does not repeat.
_NEVER_RECORDED = frozenset(("content-encoding", "transfer-encoding"))
# These are recorded only for a tool that names them.
_SELDOM_READ = frozenset(
    "connection content-length content-type date keep-alive server set-cookie vary".split()
)
_UNANSWERED = {"unanswered": True}
_COOKIE = re.compile(r"(?:^|, )([\w.-]+)=([^;,\s]+)")
# A shorter value also turns up by chance, so it is replaced only after its cookie's name.
_DISTINCT_COOKIE = 8


@dataclass
class _Function:
    """A Python step that ran."""

    label: str
    writes: bool = False
    # Holds its value, once it has given one.
    values: list[Any] = field(default_factory=list)
    replies: list[dict[str, Any]] = field(default_factory=list)


class Recorder(Environment):
    # A test's replies are given out in the order in which the steps are written.
    max_branches = 1

    def __init__(self, package: Any, sites: list[Site], secrets: SecretArguments) -> None:
        self.secrets = secrets
        self.replies: list[dict[str, Any]] = []
        self.functions: list[_Function] = []
        # What a test has in place of each random id and each cookie.
        self.swaps: dict[str, str] = {}
        # When the call first read the clock through `now()`, or else when it began.
        self.moment, self._has_read_clock = datetime.now(UTC), False
        self._package, self._sites = package, sites
        self._function: _Function | None = None
        self._uuids = itertools.count(1)

    def uuid(self) -> str:
        self.swaps[made := super().uuid()] = scripted_uuid(next(self._uuids))
        return made

    def watch(self, kind: str, subject: Any) -> Callable[[Any], None]:
        if kind == "value":
            self.secrets.follow(self._sites[subject[0]], subject[1])
        if kind == "step":
            site = self._sites[subject]
            self._function = function = _Function(site.text) if site.is_python else None
            if function:
                return lambda value: function.values.append(self._written(value))
        elif kind == "python" and self._function:
            self._function.writes = subject[1]
            self.functions.append(self._function)
        elif kind == "value" and not self._has_read_clock and "now" in self._call().kept:
            self.moment, self._has_read_clock = (
                datetime.fromisoformat(self._call().kept["now"]),
                True,
            )
        elif kind == "sql":
            self.replies.append(rows := {"refused": "no answer"})
            return lambda outcome: _replace(rows, scripted_outcome(outcome, subject.writes))
        elif kind == "request":
            # Its place is taken now, and is still marked if no reply comes.
            self.replies.append(recorded := dict(_UNANSWERED))
            if self._function:
                self._function.replies.append(recorded)
            return lambda reply: _replace(recorded, self._scripted(reply, subject))
        return super().watch(kind, subject)

    def _call(self) -> Any:
        return runtime_module(self._package, "call").current_call()

    def _redact(self, text: str) -> str:
        return str(self._call().secrets.redact_text(text))

    def _written(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._redact(key): self._written(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._written(item) for item in value]
        if isinstance(value, self._package.File):
            return recorded_file(value)
        # A secret may be a number, too.
        text = self._redact(str(value))
        return text if isinstance(value, str) or text != str(value) else value

    def _scripted(self, reply: Any, request: Any) -> dict[str, Any]:
        # A link may lead outside the base address, to another path of the same server.
        base = request.service.url()
        home = "|".join(map(re.escape, [base, "/".join(base.split("/")[:3])]))

        def portable(value: Any) -> Any:
            return _each_text(
                self._written(value), partial(re.sub, rf"(?:{home})(?![\w:-]|\.\w)", TEST_BASE_URL)
            )

        recorded: dict[str, Any] = {"status": reply.status} if reply.status != 200 else {}
        names = reply.headers.keys() - _NEVER_RECORDED if "meta" in request.options else {"link"}
        # A poll waits for as long as this says.
        names |= {"retry-after"} if reply.ok else set()
        names |= {"content-disposition"} if reply.text is None else set()
        if headers := {n: portable(reply.headers[n]) for n in sorted(names) if n in reply.headers}:
            recorded["headers"] = headers
        if reply.text is None:
            body = recorded_bytes(reply.body, self._redact)
            return recorded | body | {"content_type": reply.content_type}
        text, label = reply.text, reply.content_type.partition(";")[0]
        if label == reply.content_type and not reply.charset and (named := declared_charset(text)):
            text = reply.body.decode(named, "replace")
        with suppress(ValueError):
            return recorded | {"json": portable(load_json(text))}
        with suppress(self._package.ToolError):
            # The text has lost a secret that was a bare number, and is no JSON any more.
            if reply.kind == "json" and not isinstance(reply.data, str | None):
                return recorded | {"json": portable(reply.data)}
        return recorded | {"text": portable(text), "content_type": label}


def _replace(reply: dict[str, Any], content: dict[str, Any]) -> None:
    reply.clear()
    reply.update(content)


@contextmanager
def recording(package: Any, sites: list[Site], secrets: SecretArguments) -> Iterator[Recorder]:
    """Collect the replies that tools get. A token service's reply takes another path."""
    recorder = Recorder(package, sites, secrets)
    with runtime_module(package, "environment").using_environment(recorder):
        yield recorder


@dataclass(frozen=True)
class RealCall:
    tool: Tool
    given: Any
    context: dict[str, Any]
    # The call's result, and that of its approval if there was one.
    first: Any
    last: Any


def recorded_test(bench: Bench, call: RealCall, recorder: Recorder) -> tuple[Test, list[str]]:
    """Return a test that has been seen to pass, and what to tell its author."""
    if _UNANSWERED in recorder.replies:
        raise NotRepeatable("a request got no reply.")
    writing = [function for function in recorder.functions if function.writes]

    def finished(stood_in: list[_Function]) -> tuple[Test, list[str]]:
        test = _as_test(bench, call, recorder, stood_in)
        return finished_test(bench, call.tool.name, test, recorder.secrets.texts)

    try:
        return finished(writing)
    except NotRepeatable:
        if writing == recorder.functions:
            raise
    # A function that gives something else each time is stood in for as well.
    return finished(recorder.functions)


def _as_test(bench: Bench, call: RealCall, recorder: Recorder, stood_in: list[_Function]) -> Test:
    tool, given = call.tool, call.given
    with suppress(ArgumentError):
        given = checked_arguments(given, tool.parameters)
    written = " ".join(spec_texts(bench, tool)).lower()
    unread = {name for name in _SELDOM_READ if not re.search(f"[.'\"]{name}", written)}
    inside = {id(reply) for function in stood_in for reply in function.replies}
    replies = [_without_headers(r, unread) for r in recorder.replies if id(r) not in inside]
    test = {
        "args": given if isinstance(given, dict) else {},
        # A context value that is a secret is not among those that a tool lists.
        "context": {
            name: recorded_file(value)
            for name in tool.context
            if (value := call.context.get(name) or os.environ.get(context_variable(name)))
        },
        "today": recorder.moment.date().isoformat() if re.search(r"\btoday *\(", written) else None,
        "now": recorder.moment.isoformat(timespec="seconds")
        if re.search(r"\bnow *\(", written)
        else None,
        "steps": {function.label: value for function in stood_in for value in function.values},
        "replies": replies,
        "approve": call.last is not call.first,
        **expected(call.last, call.first.preview),
    }
    swaps = dict(recorder.swaps)
    for reply in replies:
        for name, value in _COOKIE.findall(reply.get("headers", {}).get("set-cookie", "")):
            before = f"{name}=" if len(value) < _DISTINCT_COOKIE else ""
            swaps.setdefault(before + value, f"{before}cookie-{len(swaps) + 1}")

    def swapped(text: str) -> str:
        for old, new in swaps.items():
            text = text.replace(old, new)
        return text

    return {key: _each_text(value, swapped) for key, value in test.items() if value}


def _without_headers(reply: dict[str, Any], names: set[str]) -> dict[str, Any]:
    headers = {name: text for name, text in reply.get("headers", {}).items() if name not in names}
    return {
        k: headers if k == "headers" else v for k, v in reply.items() if k != "headers" or headers
    }


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {_each_text(key, change): _each_text(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_each_text(item, change) for item in value]
    return change(str(value)) if isinstance(value, str) else value


def save_test(tool: Node, test: dict[str, Any]) -> bool:
    """Add a test to a tool's spec, and tell whether its layout allowed that."""
    if "tests" in tool:
        return append_entries(tool["tests"], [test])
    return append_entries(tool, {"tests": [test]})
