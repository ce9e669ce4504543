"""Runs the `tests` of specs against generated code, with scripted replies and no network."""

import asyncio
import difflib
import itertools
import os
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any
from urllib.parse import parse_qs

import httpx

from toolc.diagnostics import Diagnostic, counted, did_you_mean
from toolc.ir import Project
from toolc.loader import Node
from toolc.pipeline.build import Checked
from toolc.pipeline.importer import runtime_module, scratch_folder
from toolc.runtime.environment import Environment, Network
from toolc.runtime.scalars import dump_json, load_json, scalar_text
from toolc.runtime.validation.constraints import comparable
from toolc.testing.databases import ScratchDatabases, is_sql_reply
from toolc.testing.files import (
    compared_files,
    compared_upload,
    declared_charset,
    scripted_bytes,
    scripted_json,
    unreadable_files,
    with_files,
)

TEST_BASE_URL = "http://service.test"


@dataclass(frozen=True)
class SpecTest:
    tool: str
    name: str
    node: Node

    @property
    def title(self) -> str:
        return f"{self.tool}: {self.name}"


@dataclass(frozen=True)
class Verdict:
    test: SpecTest
    failures: list[Diagnostic]
    seconds: float
    # The last one, which after an approval is that of the approval. None if nothing was called.
    result: Any = None
    preview: str | None = None


class Observer:
    """Hears all that a test's environment does, and may add to its replies while it runs."""

    # A store that several tests share, in place of a new one for each.
    store: str | None = None

    def watch(self, kind: str, subject: Any) -> Callable[[Any], None]:
        return lambda outcome: None

    def more_replies(self, asking: Any, is_sql: bool = False) -> list[dict[str, Any]]:
        """It is given each HTTP request and each query, just before that is answered."""
        return []


def scripted_uuid(number: int) -> str:
    return f"00000000-0000-4000-8000-{number:012}"


def find_tests(checked: Checked) -> list[SpecTest]:
    return [
        SpecTest(name, test.text("name") or f"test {number}", test)
        for name, tool in checked.specs.sections["tools"].items()
        for number, test in enumerate(tool["tests"], 1)
    ]


class _TestEnvironment(Environment):
    """A test must give the same answer whatever is set where it runs."""

    signs_in = False
    max_branches = 1

    def __init__(
        self,
        test: Node,
        script: "_Script",
        variables: Mapping[str, str],
        tool_error: type[Exception],
    ) -> None:
        self._script, self._uuids, self._tool_error = script, itertools.count(1), tool_error
        self.network = Network(httpx.MockTransport(script.answer))
        self.stand_ins = test.get("steps", {})
        self.stood_in: set[str] = set()
        # The Python function that writes, if the call got as far as one.
        self.stopped_function: str | None = None
        self._variables = variables
        moment = test.get("now") or (test.get("today") and f"{test.value['today']}T12:00Z")
        self._now = datetime.fromisoformat(moment).timestamp() if moment else time.time()

    def watch(self, kind: str, subject: Any) -> Callable[[Any], None]:
        if kind == "stand-in":
            self.stood_in.add(subject)
        elif kind == "request":
            self._script.charset = subject.options.get("reply_charset")
        observe = self._script.observer.watch(kind, subject)
        if kind == "python" and subject[1]:
            self.stopped_function = subject[0]
            raise self._tool_error("A test does not run a Python step that writes.")
        return observe

    def uuid(self) -> str:
        return scripted_uuid(next(self._uuids))

    def now(self) -> float:
        return self._now

    async def sleep(self, seconds: float) -> None:
        self._now += seconds

    def variable(self, name: str) -> str | None:
        return self._variables.get(name)

    def secret(self, find: Callable[[], str]) -> str:
        return "test-secret"


def run_tests(
    package: Any, checked: Checked, tests: list[SpecTest], observer: Observer | None = None
) -> Iterator[Verdict]:
    observer = observer or Observer()
    using_environment = runtime_module(package, "environment").using_environment
    addresses = {service.variable: TEST_BASE_URL for service in checked.project.services}
    with scratch_folder() as folder, ExitStack() as cleanup:
        for number, test in enumerate(tests):
            started, script = time.perf_counter(), _Script(test.node["replies"], observer)
            store = str(folder / f"{number}.db")
            variables = addresses | {"TOOLC_STORE": observer.store or store}
            variables |= _setting_variables(checked.project, test.node)
            databases = ScratchDatabases(package, checked.specs, test.node, folder / str(number))
            cleanup.callback(databases.drop)
            faults = [*_calendar_faults(test.node), *unreadable_files(test.node)]
            faults += [*databases.faults, *_unknown_names(checked.project, test.node)]
            databases.more_replies, results = observer.more_replies, (None, None)
            if not faults:
                environment = _TestEnvironment(test.node, script, variables, package.ToolError)
                with using_environment(environment):
                    environment.stand_ins = with_files(environment.stand_ins, package.File)
                    environment.database = databases.connect
                    results, memory = asyncio.run(_conversation(package, test))
                close_store(package, store)
                databases.close()
                faults = [*_faults(test.node, results, script), *_unused(test.node, environment)]
                faults = _stopped_write(test.node, environment) or databases.faults or faults
                faults = faults or [*databases.differences(), *_memory_faults(test.node, memory)]
            cleanup.close()
            failures = [
                Diagnostic("test-failed", f"{test.title}: {message}", place, help, tool=test.tool)
                for place, message, help in faults
            ]
            seconds, preview = time.perf_counter() - started, getattr(results[0], "preview", None)
            yield Verdict(test, failures, seconds, results[1], preview)


@dataclass
class _StoreAt(Environment):
    path: str

    def variable(self, name: str) -> str | None:
        return self.path


def close_store(package: Any, path: str) -> None:
    """Let go of a scratch store, whose threads and file would otherwise stay open."""
    if os.path.exists(path):
        with runtime_module(package, "environment").using_environment(_StoreAt(path)):
            runtime_module(package, "store.database").open_store().close()


def with_stand_ins(checked: Checked, more: Iterable[str] = ()) -> Project:
    """Return the project as it is built for its tests, which may give the values of steps."""
    labels = (label for test in find_tests(checked) for label in test.node.get("steps", ()))
    return replace(checked.project, stood_in=frozenset([*labels, *more]))


def _setting_variables(project: Project, test: Node) -> dict[str, str]:
    return {
        project.settings[name]["env"]: value if isinstance(value, str) else dump_json(value)
        for name, value in test.get("settings", {}).items()
        if name in project.settings and value is not None
    }


def _unknown_names(project: Project, test: Node) -> Iterator["_Fault"]:
    sections = {
        "settings": project.settings,
        "memory": project.memory,
        "memory_after": project.memory,
    }
    for key, declared in sections.items():
        for name, node in test[key].items():
            if name not in declared:
                yield node, f"`{name}` is not declared.{did_you_mean(name, declared)}", ""


async def _conversation(package: Any, test: SpecTest) -> tuple[Any, dict[str, Any]]:
    """Return the call's first and last result, and what the conversation then remembers."""
    memory, name = runtime_module(package, "store.memory"), package.TOOLS.name
    # A probe's tests share one store, and must not share their memory.
    context = {"conversation_id": str(uuid.uuid4()), **test.node.get("context", {})}
    with package.context(**with_files(context, package.File)):
        key = _tool(package, test).runnable.package.conversation_key()
        if test.node.get("memory"):
            await memory.save_memory(name, key, {}, test.node.get("memory"))
        results = await _call(package, test)
    return results, await memory.load_memory(name, key) if "memory_after" in test.node else {}


def _tool(package: Any, test: SpecTest) -> Any:
    return package.TOOLS.get(test.tool) or package.TOOLS.hidden[test.tool]


async def _call(package: Any, test: SpecTest) -> Any:
    tool = _tool(package, test)
    first = result = await tool.call(with_files(test.node.get("args", {}), package.File))
    if test.node.get("approve") and result.needs_confirmation:
        result = await package.drafts.approve(result.draft_id)
    if test.node.get("approve") and test.node.get("review") and result.in_review:
        reviewed = await package.drafts.approve(result.draft_id, "a reviewer", tool.review_scopes)
        return replace(first, in_review=True), reviewed
    return replace(first, in_review=result.in_review), result


def _memory_faults(test: Node, memory: dict[str, Any]) -> Iterator["_Fault"]:
    for name, node in test["memory_after"].items():
        if comparable(node.value) != comparable(memory.get(name)):
            yield from _differences(
                node, "the memory", dump_json(node.value), dump_json(memory.get(name))
            )


class _Script:
    def __init__(self, replies: Node, observer: Observer) -> None:
        self.observer, self._written = observer, replies
        self.replies = [reply for reply in replies if not is_sql_reply(reply)]
        self.seen: list[httpx.Request] = []
        self.unanswered: httpx.Request | None = None
        # The `reply.charset` of the request that is under way.
        self.charset: str | None = None

    def answer(self, request: httpx.Request) -> httpx.Response:
        self.replies += map(self._written.holding, self.observer.more_replies(request))
        # A retry sends the same object again, and gets the last reply again if none is left.
        is_retry = bool(self.seen) and request is self.seen[-1] and not self.unanswered
        if len(self.seen) >= len(self.replies) and not is_retry:
            self.unanswered = self.unanswered or request
            raise httpx.ConnectError("no reply is scripted")
        reply = self.replies[min(len(self.seen), len(self.replies) - 1)]
        self.seen.append(request)
        is_json = "json" in reply
        usual = "application/octet-stream" if "base64" in reply or "size" in reply else "text/plain"
        headers = {
            "content-type": reply.get("content_type", "application/json" if is_json else usual)
        }
        headers |= {name: str(value.value) for name, value in reply["headers"].items()}
        # A test gives text, so it is sent in the charset that it will be read in.
        labelled = httpx.Response(
            200, headers=headers, default_encoding=declared_charset(reply.text("text")) or "utf-8"
        )
        charset = self.charset or str(labelled.encoding)
        if is_json:
            body = scripted_json(reply.value["json"], charset)
        else:
            body = scripted_bytes(reply.value, charset)
        return httpx.Response(reply.get("status", 200), headers=headers, content=body)


_Fault = tuple[Node, str, str]


def _calendar_faults(test: Node) -> Iterator[_Fault]:
    for key in ("today", "now"):
        try:
            datetime.fromisoformat(test.get(key, "2000-01-01"))
        except ValueError as error:
            yield test[key], f"`{key}` is not on the calendar: {error}.", ""


def _stopped_write(test: Node, environment: _TestEnvironment) -> list[_Fault]:
    if environment.stopped_function is None:
        return []
    message = f"the Python step `{environment.stopped_function}` writes, so a test does not run it."
    help = (
        "Give its value under the test's `steps`, by its `as`, or if it has none by its `python`."
    )
    return [(test, message, help)]


def _unused(test: Node, environment: _TestEnvironment) -> Iterator[_Fault]:
    # A call that stops at its draft does not get as far as the steps after it.
    for label, node in (
        () if test.get("draft") and not test.get("approve") else test["steps"].items()
    ):
        if label not in environment.stood_in:
            help = "Name a step by its `as`, or if it has none by its `python` or `call`."
            yield node, f"no step `{label}` was reached.", help


def _faults(test: Node, results: tuple[Any, Any], script: _Script) -> Iterator[_Fault]:
    first, result = results
    said = f"It said: {result.text}"
    if request := script.unanswered:
        yield (
            test,
            f"no reply is scripted for {request.method} {request.url.path}.",
            "Add one to `replies`."
            + (
                " Approval runs the tool again, so reads come twice." if test.get("approve") else ""
            ),
        )
        return
    if result.is_error != bool(test.get("error")):
        yield test["error"], f"the call {'failed' if result.is_error else 'did not fail'}.", said
        return
    if "review" in test and first.in_review != test.get("review"):
        help = (
            said if test.get("approve") else "A draft that the user confirms first needs `approve`."
        )
        yield (
            test["review"],
            f"the draft {'went' if first.in_review else 'did not go'} to review.",
            help,
        )
        return
    if bool(first.draft_id) != bool(test.get("draft", test.get("approve") or test.get("review"))):
        yield test["draft"], f"the call made {'a' if first.draft_id else 'no'} draft.", said
        return
    if test.text("draft"):
        yield from _differences(test["draft"], "the preview", test.text("draft"), first.preview)
    if "result" in test:
        yield from _differences(
            test["result"], "the result", scalar_text(test.value["result"]), result.text
        )
    if "data" in test and comparable(test.value["data"]) != comparable(result.data):
        expected, actual = dump_json(test.value["data"]), dump_json(result.data)
        yield from _differences(test["data"], "the data", expected, actual)
    if "files" in test:
        yield from _differences(
            test["files"], "a file", *compared_files(test["files"], result.files)
        )
    for wanted in (test["error"], test["contains"], *test["contains"]):
        if isinstance(wanted.value, str) and wanted.value.rstrip("\n") not in result.text:
            yield wanted, "the result does not hold this text.", said
    if len(script.seen) < len(script.replies):
        yield script.replies[len(script.seen)], "this reply was never asked for.", said
    if "requests" in test and len(test.value["requests"]) != len(script.seen):
        made = ", ".join(f"{request.method} {request.url.path}" for request in script.seen)
        yield test["requests"], f"the call made {counted(len(script.seen), 'request')}.", made
        return
    for wanted, request in zip(test["requests"], script.seen, strict=False):
        for key, node in wanted.items():
            yield from _differences(node, f"the request's {key}", *_compared(key, node, request))


def _compared(key: str, node: Node, request: httpx.Request) -> tuple[str, str]:
    """Return what is expected and what was sent, as texts that are equal if the two are."""
    if key in ("file", "multipart"):
        return compared_upload(key, node, request)
    body = request.content.decode(errors="replace")
    if key in ("json", "json_includes"):
        try:
            sent = load_json(body)
        except ValueError:
            return dump_json(node.value), body
        expected = dump_json(node.value)
        if key == "json":
            matches = comparable(sent) == comparable(node.value)
        else:
            matches = _includes(sent, node.value)
        return expected, expected if matches else dump_json(sent)
    if key not in ("query", "query_includes", "form", "headers"):
        path = request.url.raw_path.decode().partition("?")[0]
        texts = {"method": request.method, "path": path, "text": body}
        return node.value.upper() if key == "method" else node.value, texts[key]
    wanted = {
        k: [scalar_text(v.value) for v in list(child) or [child]] for k, child in node.items()
    }
    if key == "headers":
        found = {name: request.headers.get_list(name) for name in wanted}
    else:
        found = parse_qs(
            body if key == "form" else request.url.query.decode(), keep_blank_values=True
        )
    if key == "query_includes":
        found = {name: values for name, values in found.items() if name in wanted}
    return _pairs(wanted), _pairs(found)


def _includes(whole: Any, part: Any) -> bool:
    """Objects may have more keys. Lists must have the same length, and each item is matched so."""
    if isinstance(part, dict):
        return isinstance(whole, dict) and all(
            k in whole and _includes(whole[k], v) for k, v in part.items()
        )
    if isinstance(part, list):
        return (
            isinstance(whole, list) and len(whole) == len(part) and all(map(_includes, whole, part))
        )
    return bool(comparable(whole) == comparable(part))


def _pairs(fields: dict[str, list[str]]) -> str:
    return "\n".join(f"{name}={value}" for name in sorted(fields) for value in fields[name])


def _differences(node: Node, what: str, expected: str, actual: str) -> Iterator[_Fault]:
    expected, actual = expected.rstrip("\n"), actual.rstrip("\n")
    if expected != actual:
        lines = [
            line.rstrip("\n") for line in difflib.ndiff(expected.split("\n"), actual.split("\n"))
        ]
        yield node, f"{what} differs.", "\n".join(["`-` is expected, `+` is what came:", *lines])
