"""`toolc call --trace`: what each step of a real call asked, got and gave."""

import copy
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from toolc.compiler.steps.registry import KINDS
from toolc.diagnostics import counted
from toolc.expressions.instrumentation import Site
from toolc.pipeline.importer import runtime_module
from toolc.runtime.environment import Environment
from toolc.runtime.scalars import dump_json, load_json, shorten
from toolc.testing.redaction import SecretArguments, without_credentials

_LINE_CHARS = 400
_FIELD_PATH = re.compile(r"(?!args\.|context\.)\w+(\.\w+|\[\d+\])+")
_Observer = Callable[[Any], None]


@dataclass
class _Entry:
    what: str
    outcome: str = ""
    # Each is shown on a line of its own, after its key.
    values: dict[str, Any] = field(default_factory=dict)
    # The data of a request's reply.
    data: Any = None
    inside: list["_Entry"] = field(default_factory=list)
    started: float = field(default_factory=time.perf_counter)

    def end(self, outcome: str = "") -> None:
        took = f"{(time.perf_counter() - self.started) * 1000:,.0f} ms"
        self.outcome = f"{outcome}, {took}" if outcome else took


class Tracer(Environment):
    """Its lines are made at the end, when every secret of the call is known."""

    def __init__(self, package: Any, sites: list[Site], secrets: SecretArguments) -> None:
        self._package, self._sites, self._secrets = package, sites, secrets
        self._outer = self._runtime("environment").environment()
        self.network, self.max_branches = self._outer.network, self._outer.max_branches
        self._calls: list[Any] = []
        self._entries: list[_Entry] = []
        # As data, XML has lost the attributes that name a text as a password.
        self._markup: list[str] = []
        self._missing: set[Site] = set()
        # The steps that are running, each with the branch of the call that it is in.
        self._open: list[tuple[str, _Entry]] = []

    def uuid(self) -> str:
        return str(self._outer.uuid())

    def watch(self, kind: str, subject: Any) -> _Observer:
        outer, own = self._outer.watch(kind, subject), self._watch(kind, subject)

        def observe(outcome: Any) -> None:
            outer(outcome)
            if own:
                own(outcome)

        return observe

    def lines(self) -> list[str]:
        def redacted(value: Any) -> Any:
            if isinstance(value, dict):
                return {redacted(key): redacted(item) for key, item in value.items()}
            if isinstance(value, list):
                return [redacted(item) for item in value]
            text = written = str(value)
            for call in self._calls:
                text = call.secrets.redact_text(text)
            return value if text == written else text

        rows = without_credentials(
            redacted(list(_rows(self._entries, ""))), self._markup, self._secrets.texts
        )
        return [shorten(_line(row), _LINE_CHARS) for row in rows]

    def _watch(self, kind: str, subject: Any) -> _Observer | None:
        if kind == "step":
            return self._step(self._sites[subject])
        if kind == "request":
            return self._request(subject)
        if kind == "sql":
            return self._query(subject)
        if kind == "value":
            self._secrets.follow(self._sites[subject[0]], subject[1])
        if kind in ("value", "failure"):
            self._expression(self._sites[subject[0]], subject[1], kind == "failure")
        return None

    def _step(self, site: Site) -> _Observer:
        kind, name = next(key for key, _ in site.node.items() if key in KINDS), site.node.text("as")
        words = [kind, "" if kind == "sql" else site.node.text(kind), name and f"as {name}"]
        entry = self._add(f"{_line_number(site)} {' '.join(filter(None, words))}", "stopped")
        self._open.append(running := (self._branch(), entry))

        def ended(value: Any) -> None:
            self._open = [other for other in self._open if other is not running]
            entry.end()
            if kind == "request" and isinstance(value, str) and entry.inside:
                # With no `result`, this is the laid-out reply, where no credential would be known.
                value = next((it.data for it in entry.inside[::-1] if it.data is not None), value)
            entry.inside.append(_Entry("", values={"=": self._plain(value)}))

        return ended

    def _request(self, request: Any) -> _Observer:
        message = request.message()
        path = message.url.removeprefix(request.service.url())
        target = "?".join(filter(None, [path, "&".join(message.query)]))
        entry = self._add(f"{request.service.name}: {message.method} {target}", "no reply")
        if isinstance(message.body, bytes) and request.options.keys() & {"json", "form", "content"}:
            entry.values["sent"] = text = message.body.decode(errors="replace")
            with suppress(ValueError):
                entry.values["sent"] = load_json(text)

        def answered(reply: Any) -> None:
            entry.end(f"{reply.status_line}, {counted(len(reply.body), 'byte')}")
            entry.data = self._peek(reply)
            self._markup += [reply.text] if reply.kind == "xml" else []
            if not reply.ok and reply.text:
                entry.values["got"] = self._plain(entry.data) or reply.text

        return answered

    def _peek(self, reply: Any) -> Any:
        """Reading a reply may add a note to the result, which a trace must not change."""
        notes = self._runtime("call").current_call().notes
        count = len(notes)
        try:
            return copy.copy(reply).data
        except self._package.ToolError:
            return None
        finally:
            del notes[count:]

    def _query(self, query: Any) -> _Observer:
        sql_text = self._runtime("sql.statements").sql_text
        texts = [sql_text(parts, lambda bound: f":{bound.name}") for parts in query.statements]
        entry = self._add(f"{query.service}: {' '.join('; '.join(texts).split())}", "no answer")
        if bound := {value.name: self._plain(value.value) for value in query.bound()}:
            entry.values["with"] = bound
        return lambda found: entry.end(
            counted(found["count"], "row") if "count" in found else "refused"
        )

    def _expression(self, site: Site, value: Any, has_failed: bool) -> None:
        is_missing = value is None and site.key != "let" and _FIELD_PATH.fullmatch(site.text)
        if is_missing and site not in self._missing:
            # A misspelt field reads as null, and nothing else would tell.
            self._missing.add(site)
            self._add(f"{_line_number(site)} {site.text}", "missing or null")
        is_step = site.is_condition and "result" not in site.node.path[2:]
        # The parts of a request are left out, and they alone can be made of secrets.
        if site.role != "expression" or not (has_failed or is_step or site.key == "let"):
            return
        where, written = _line_number(site), " ".join(site.text.split())
        if has_failed:
            self._add(f"{where} {written}", "failed")
        elif site.key == "let":
            self._add("", "").values[f"{where} let {site.node.path[-1]} ="] = self._plain(value)
        else:
            self._add(f"{where} {site.key} {written}", "true" if value else "false")

    def _add(self, what: str, outcome: str) -> _Entry:
        call = self._runtime("execution").CURRENT_EXECUTION.get().call
        if not any(call is known for known in self._calls):
            if self._calls:
                self._entries.append(_Entry("On approval:"))
            self._calls, self._open = [*self._calls, call], []
        branch = f"{self._branch()}/"
        parents = [entry.inside for at, entry in self._open if branch.startswith(f"{at}/")]
        # A frozen read has a branch that is not named after the one around it.
        parents = parents or [entry.inside for _, entry in self._open if branch[0] != "/"]
        (parents[-1] if parents else self._entries).append(entry := _Entry(what, outcome))
        return entry

    def _branch(self) -> str:
        with suppress(ImportError):
            return str(self._runtime("drafts.snapshots").BRANCH.get())
        return ""

    def _plain(self, value: Any) -> Any:
        def described(part: Any) -> Any:
            if isinstance(part, dict):
                return {key: described(item) for key, item in part.items()}
            if isinstance(part, list):
                return [described(item) for item in part]
            return str(part) if isinstance(part, self._package.File) else part

        return described(self._runtime("models").plain(value))

    def _runtime(self, module: str) -> Any:
        return runtime_module(self._package, module)


@contextmanager
def tracing(
    package: Any, sites: list[Site], secrets: SecretArguments, show: Callable[[str], None]
) -> Iterator[None]:
    """Show the trace of the calls in the block, however it ends."""
    tracer = Tracer(package, sites, secrets)
    try:
        with runtime_module(package, "environment").using_environment(tracer):
            yield
    finally:
        for line in tracer.lines():
            show(line)


def _line_number(site: Site) -> str:
    return f"{site.span.file.name}:{site.span.line}"


def _rows(entries: list[_Entry], indent: str) -> Iterator[dict[str, Any]]:
    for entry in entries:
        if entry.what:
            yield {"head": f"{indent}{entry.what}", "outcome": entry.outcome}
        for head, value in entry.values.items():
            # Under its own name, a value such as a token is known for what it is.
            name = head.split()[-2] if head.endswith(" =") else "value"
            margin = f"{indent}  " if entry.what else indent
            yield {"head": f"{margin}{head}", "shows": {name: value}}
        yield from _rows(entry.inside, f"{indent}  ")


def _line(row: dict[str, Any]) -> str:
    if "shows" in row:
        return f"{row['head']} {dump_json(*row['shows'].values())}"
    head = shorten(row["head"], _LINE_CHARS - 60)
    return f"{head} -> {row['outcome']}" if row["outcome"] else head
