"""`request`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from toolc.core.code import Code, Symbol, call, given
from toolc.core.diagnostics import Problem
from toolc.core.sources import Node
from toolc.expressions import ANY, Shape
from toolc.expressions.shapes import FILE, INTEGER, TEXT, record_shape
from toolc.expressions.watches import Replies
from toolc.ir import Block, Effect
from toolc.openapi.headers import telling_headers
from toolc.reading.requests import (
    Request,
    check_request_keys,
    find_service,
    with_common_keys,
    written_request,
)
from toolc.reading.schemas import SchemaReader
from toolc.reading.syntax import ref
from toolc.runtime.truncation import Need
from toolc.steps.kinds import Action, step
from toolc.steps.reader import StepReader
from toolc.steps.request.curating import curated, curated_request
from toolc.steps.request.repeating import Repeating, read_repeating
from toolc.steps.request.syntax import REQUEST

_GRAPHQL_REPLY = replace(
    record_shape(dict.fromkeys(("data", "errors", "extensions"), ANY)), trusted=False, nullable=True
)
# A header's text is a server's, and so may stand for a number.
_HEADERS = Shape("record", inner=lambda: replace(TEXT, trusted=False))
_META = replace(record_shape({"status": INTEGER, "headers": _HEADERS}), trusted=False)


def _file_reply(reply: Node) -> Shape:
    for key, value in reply.items():
        if key != "format":
            message = f"A file is not read, so `{key}` has no effect."
            raise Problem("invalid-spec", message, value.key)
    return FILE


def _shown_statuses(request: Request, node: Node, is_documented: bool) -> tuple[str, ...]:
    """To a conditional read, 304 is the very answer that was asked for."""
    allowed = [str(status.value).lower() for status in node["allow"]]
    is_conditional = {"if-none-match", "if-modified-since"} & {*map(str.lower, request.headers)}
    is_worded = {"304", "3xx"} & {key.lower() for key, _ in node["errors"].items()}
    return (
        (*allowed, "304") if (is_conditional or is_documented) and not is_worded else tuple(allowed)
    )


@step("request", {"request": ref("request", "The call.")}, shared={"request": REQUEST})
@dataclass
class Fetch(Action):
    """An HTTP call."""

    request: Request
    shape: Shape = ANY
    repeating: Repeating | None = None
    meta: str | None = None
    documented: Callable[[], Replies] | None = None
    # For a tool with no `result`: the reply's headers that it shows, and what is no failure there.
    shown_headers: tuple[str, ...] = ()
    shown_statuses: tuple[str, ...] = ()

    @classmethod
    def declare(cls, node: Node, reader: StepReader) -> None:
        check_request_keys(node["request"])
        if "operation" in node["request"]:
            found = curated(reader.workspace, node["request"], reader.arguments)
            reader.declared[node.path] = found
            reader.operations.append(found.binding.operation)

    @classmethod
    def read(cls, node: Node, reader: StepReader) -> Self:
        workspace, written, meta = reader.workspace, node["request"], None
        documented: Callable[[], Replies] | None = None
        try:
            if found := reader.declared.get(node.path):
                request, shape = curated_request(workspace, found, written, reader.scope)
                documented = found.binding.replies
            else:
                entry = find_service(workspace, written)
                request = written_request(workspace, entry, written, reader.scope)
                shape = _GRAPHQL_REPLY if "graphql" in written else ANY
            if written["reply"].get("format") == "file":
                shape = _file_reply(written["reply"])
            elif "schema" in written["reply"]:
                schemas = SchemaReader(workspace)
                schema = schemas.read(written["reply"]["schema"])
                shape = schemas.shape(schema, trusted=False)
                documented = partial(Replies, [schema], schemas.resolve)
            request = with_common_keys(workspace, request, written, reader.scope, shape)
        finally:
            # The name exists even after an error, so that reading it is no second one.
            if "meta" in written:
                meta = reader.bind(
                    written.value["meta"], _META, written["meta"], set(), is_value=False
                )
                reader.scope.used.add(("", meta))
        if "paginate" in written and "poll" in written:
            message = "A request cannot have both `paginate` and `poll`."
            raise Problem("invalid-spec", message, written["poll"].key, "Make two steps of it.")
        repeating, shape = read_repeating(reader, request, written, shape)
        shape = shape.or_null() if "allow" in written else shape
        headers = telling_headers(found.binding.document, found.binding.operation) if found else ()
        has_304 = found is not None and "304" in found.binding.operation.node["responses"]
        statuses = _shown_statuses(request, written, has_304 and not request.writes)
        return cls(request, shape, repeating, meta, documented, headers, statuses)

    def replies(self) -> Replies | None:
        return self.documented() if self.documented else None

    def effects(self) -> Iterable[Effect]:
        return [self.request.effect]

    def extras(self) -> Mapping[str, Code]:
        return {self.meta: ("dict[str, ", Symbol("Any"), "]()")} if self.meta else {}

    def start(self, out: Block, need: Need) -> Code:
        out.add("request = ", self._request(out, need))
        if self.repeating:
            return self.repeating("request", need)
        # A reply that nothing reads need not parse.
        return call("fetch" if any(need) else "send", "request")

    def for_all(
        self, out: Block, items: Code, bounds: Mapping[str, Code | None], need: Need
    ) -> Code | None:
        if self.repeating:
            return None
        function = out.fresh("request_for")
        out.blank()
        with out.block(f"def {function}(item: ", Symbol("Any"), ") -> ", Symbol("Request")):
            out.add("return ", self._request(out, need))
        out.blank()
        return call("fetch_each", items, function, **bounds)

    def as_result(self, out: Block, fields: Code | None) -> Code | None:
        if self.repeating:
            return None
        options = {**self.request.options, "allow": given(list(self.shown_statuses))}
        request = replace(self.request, options=options)
        out.add("request = ", request.code(out.service(request.effect)))
        reply = ("await ", call("send", "request"))
        headers = given(list(self.shown_headers))
        return ("await ", call("show_reply", reply, fields=fields, headers=headers))

    def _request(self, out: Block, need: Need) -> Code:
        is_checked = (need.required or need.computed) and not self.repeating
        has_kind = self.shape.kind == "list" or (
            self.shape.kind == "record" and self.shape.required
        )
        kind = given(self.shape.kind) if is_checked and has_kind else None
        return self.request.code(out.service(self.request.effect), meta=self.meta, reply_kind=kind)
