"""The `request` step."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from toolc.compiler.requests import (
    METHODS,
    Request,
    check_request_keys,
    find_service,
    with_common_keys,
    written_request,
)
from toolc.compiler.schemas import SchemaReader
from toolc.compiler.steps.reader import StepReader
from toolc.compiler.steps.registry import Action, step
from toolc.compiler.steps.request.operation import curated, curated_request
from toolc.compiler.steps.request.pagination import Repeating, read_repeating
from toolc.compiler.syntax import (
    CSV_KEYS,
    EFFECT,
    HEADER_NAME,
    by_type,
    choice,
    free_mapping,
    mapping,
    of,
    ref,
    texts,
)
from toolc.diagnostics import Problem
from toolc.expressions import ANY, Shape
from toolc.expressions.instrumentation import Replies
from toolc.expressions.shapes import FILE, INTEGER, TEXT, record_shape
from toolc.ir import Block, Effect
from toolc.loader import Node
from toolc.openapi.responses import telling_headers
from toolc.printer import Code, Symbol, call, given
from toolc.runtime.truncation import Need

_URL = mapping(
    "A URL that a reply gave.",
    {"url": of("string", "A whole URL, or a reference that is relative to the service.")},
    required=["url"],
)
_REPLY = {
    "format": choice("Default: told from the reply itself.", "json", "xml", "csv", "text", "file"),
    "charset": of("string", "Such as cp1252, for a server that labels its text wrongly or not."),
    "lists": texts("XML elements that are lists even when there is only one."),
    "base64": texts("Fields that hold base64. Each is read as its text, or else as a file."),
    **CSV_KEYS,
    "schema": ref("schema", "The reply's schema, against which fields are checked at build time."),
}
_PAGINATE = {
    "by": choice(
        "Default: `cursor` with `next` and `param`; otherwise `link`.",
        *("cursor", "page", "offset", "link"),
    ),
    "items": ref("expression", "The items of `page`. Default: `page` itself, for a bare list."),
    "next": ref(
        "expression",
        "From `page`: the next cursor or URL; with `page` or `offset`, whether there is more.",
    ),
    "param": of(
        "string", "The parameter, or GraphQL variable, that takes the cursor, page or offset."
    ),
    "in": choice("Where `param` goes. Default: query.", "query", "json", "form"),
    "start": of("integer", "The first page (default 1) or offset (default 0).", minimum=0),
    "skip": of("string", 'An argument that says how many items to skip, as in "{skip}".'),
    "max_items": of(
        ["integer", "string"],
        'Default: 100. It may be an argument that has a `maximum`, as in "{limit}".',
        minimum=1,
    ),
    "max_pages": of("integer", "Default: 10.", minimum=1, maximum=1000),
}
_POLL = {
    "until": ref("expression", "From `response`: whether the waiting is over."),
    "every": of(
        "number", "Seconds between two reads. Default: 1.", exclusiveMinimum=0, maximum=3600
    ),
    "timeout": of("number", "Seconds in all. Default: 30.", exclusiveMinimum=0, maximum=3600),
    "else": ref("template", "The error at the timeout. It can read `response`."),
    "result": ref("template", "A normal result at the timeout, which says how to ask again."),
}
_STATUS = of(
    ["integer", "string"],
    "A status such as 404, or a class such as `4xx`.",
    minimum=300,
    maximum=599,
    pattern="^[3-5]([0-9][0-9]|[xX][xX])$",
)

REQUEST = mapping(
    "An HTTP call.",
    {
        "service": of("string", "The entry under `services` to call."),
        **{
            method: by_type(
                f"The path of a {method.upper()} request, with placeholders, or `{{url: ...}}`.",
                {"string": None, "object": _URL},
            )
            for method in METHODS
        },
        "operation": of(
            "string", "An operation of the service's document: its id, or `GET /path`."
        ),
        "with": free_mapping("Inputs of the operation that are fixed, and hidden from the model."),
        "expose": texts(
            "Inputs of the operation that become arguments. Default: all that `with` leaves."
        ),
        "body_type": of("string", "Which of the operation's body types is sent."),
        "graphql": of(
            "string", "A GraphQL document, sent as it is written. `post` gives its path."
        ),
        "variables": free_mapping("The GraphQL variables."),
        "query": free_mapping("Query parameters. One whose lone placeholder is null is left out."),
        "headers": of(
            "object",
            "Headers.",
            additionalProperties={"type": ["string", "number", "boolean"]},
            propertyNames={
                "pattern": HEADER_NAME,
                "description": "a header name: letters, digits and `-`",
            },
        ),
        "json": {"description": "A JSON body, built as data."},
        "form": of(["object", "string"], "A URL-encoded body."),
        "multipart": free_mapping(
            "A multipart body. A part is a value, a file, or `{content, filename, content_type}`."
        ),
        "text": ref("template", "A text body."),
        "file": of("string", 'A file as the whole body, as in "{picture}".'),
        "errors": {"$ref": "#/$defs/errors", "description": "The messages for failures."},
        "allow": of("array", "Statuses that are no failure. The value is null.", items=_STATUS),
        "success": ref("expression", "From `response`: whether a 2xx reply means that it worked."),
        "meta": of("string", "A name for the reply's `status` and `headers`."),
        "effect": EFFECT,
        "reply": mapping("How to read the reply.", _REPLY),
        "paginate": mapping(
            "Fetches several pages. The step's name holds their joined items.", _PAGINATE
        ),
        "poll": mapping("Repeats a read until its reply says so.", _POLL, ["until"]),
    },
    required=["service"],
)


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


def _text_columns(reply: Shape) -> list[str]:
    """Name the fields that stay strings if the reply turns out to be CSV."""
    fields = reply.item.fields if reply.kind == "list" else {}
    return [name for name, shape in fields.items() if shape().kind == "text"]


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
    is_queried: bool = False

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
        if "schema" in written["reply"] and (columns := _text_columns(shape)):
            request = replace(request, options={**request.options, "text_columns": given(columns)})
        if "paginate" in written and "poll" in written:
            message = "A request cannot have both `paginate` and `poll`."
            raise Problem("invalid-spec", message, written["poll"].key, "Make two steps of it.")
        repeating, shape = read_repeating(reader, request, written, shape)
        shape = shape.or_null() if "allow" in written else shape
        headers = telling_headers(found.binding.document, found.binding.operation) if found else ()
        has_304 = found is not None and "304" in found.binding.operation.node["responses"]
        statuses = _shown_statuses(request, written, has_304)
        if found and has_304 and request.writes and not found.binding.replies().schemas:
            # "Already so" has no body, and neither has this write's success.
            request = replace(request, options={**request.options, "allow": given(list(statuses))})
        return cls(request, shape, repeating, meta, documented, headers, statuses)

    def replies(self) -> Replies | None:
        return self.documented() if self.documented else None

    def effects(self) -> Iterable[Effect]:
        return [self.request.effect]

    def queried(self, filters: bool) -> Action:
        return replace(self, is_queried=filters or not self.repeating)

    def extras(self) -> Mapping[str, Code]:
        return {self.meta: ("dict[str, ", Symbol("Any"), "]()")} if self.meta else {}

    def start(self, out: Block, need: Need) -> Code:
        out.add("request = ", self._request(out, need))
        if self.repeating:
            return self.repeating("request", need, self.is_queried)
        # A reply that nothing reads need not parse.
        if self.is_queried:
            return call("fetch_records", "request")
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
        # An approval compares the requests themselves, so it needs nothing else of the items.
        options = {**bounds, "fields": None, "queried": "True" if self.is_queried else None}
        return call("fetch_each", items, function, **options)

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
