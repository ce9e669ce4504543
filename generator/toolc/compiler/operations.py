"""A request made through an OpenAPI operation: which inputs are arguments, and where each goes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import parse_qs, quote

from toolc.compiler.input_styles import body_options, styled
from toolc.compiler.requests import Request, mapping_code, request_effect
from toolc.compiler.side_effects import operation_writes
from toolc.compiler.workspace import ServiceEntry
from toolc.diagnostics import Place, Problem, listed
from toolc.expressions import ANY, Shape, Value, shape_of_schema
from toolc.expressions.instrumentation import Replies
from toolc.expressions.shapes import either
from toolc.ir import Schema, Security
from toolc.loader import Node
from toolc.openapi import Document, Input, Inputs, Operation
from toolc.openapi.all_of import both_rules
from toolc.openapi.operations import PLACEHOLDER, placeholder_name, spans_segments
from toolc.printer import Code, FString, Text, call, list_of, literal
from toolc.runtime.scalars import scalar_text

_MAX_DEPTH = 4


def _unknown_values(given: Shape, wanted: Shape, depth: int) -> list[str]:
    if given.trusted and given.values and wanted.values:
        known = {scalar_text(value) for value in (*wanted.values, None)}
        return [text for text in map(scalar_text, given.values) if text not in known]
    pairs = [(given.item, wanted.item)] if given.kind == wanted.kind == "list" else []
    pairs += [(get(), wanted.fields[n]()) for n, get in given.fields.items() if n in wanted.fields]
    return [text for pair in pairs if depth for text in _unknown_values(*pair, depth - 1)]


@dataclass
class Binding:
    """One use of an operation."""

    entry: ServiceEntry
    document: Document
    operation: Operation
    found: Inputs
    security: Security
    exposed: list[Input] = field(default_factory=list)

    @property
    def reply_shape(self) -> Shape:
        schemas, resolve = self.document.reply_schemas(self.operation), self.document.resolve_reply
        return (
            either(shape_of_schema(s, resolve, trusted=False) for s in schemas) if schemas else ANY
        )

    def replies(self) -> Replies:
        statuses = [status for status, _ in self.operation.node["responses"].items()]
        schemas = self.document.reply_schemas(self.operation)
        return Replies(schemas, self.document.resolve_reply, statuses)

    def check_type(self, entry: Input, given: Shape, place: Place) -> None:
        """Refuse a fixed value of the wrong type. Outside a JSON body everything is text anyway."""
        wanted = shape_of_schema(entry.schema, self.document.schemas.resolve, trusted=False)
        is_upload = self.found.body_kind in ("multipart", "binary") or any(
            part.is_file for part in (entry, *entry.fields)
        )
        takes_file = entry.place == "body" and is_upload
        if given.has_files and not takes_file:
            message = f"The operation takes `{entry.name}` as text, which a file cannot be."
            raise Problem("wrong-type", message, place, "As text, there is `base64(...)`.")
        is_typed = (
            entry.place == "body"
            and self.found.body_kind == "json"
            and given.trusted
            and not takes_file
        )
        if (
            is_typed
            and given.words != wanted.words
            and not {"any", "null"} & {given.kind, wanted.kind}
        ):
            message = f"The operation takes {wanted.words} for `{entry.name}`, not {given.words}."
            raise Problem("operation-mismatch", message, place, "`number()` and `text()` convert.")

    def check_values(self, entry: Input, given: Shape, place: Place) -> None:
        """Refuse an enum that has a value which the operation does not take."""
        wanted = shape_of_schema(entry.schema, self.document.schemas.resolve, trusted=True)
        if extra := _unknown_values(given, wanted, _MAX_DEPTH):
            message = f"The operation does not take {listed(extra)} for `{entry.name}`."
            raise Problem("operation-mismatch", message, place, "Remove that from the `enum`.")

    def constraints(self, fixed: set[str]) -> Schema:
        """Say how the body's arguments depend on each other."""
        names = {entry.key: entry.name for entry in self.exposed if entry.place == "body"}
        given = {
            entry.key
            for entry in self.found.inputs
            if entry.name in fixed and entry.place == "body"
        }
        needed = [names[key] for key in self.found.required_together if key in names]
        constraints: Schema = {}
        if needed and given:
            constraints["required"] = needed
        elif others := {
            name: rest for name in names.values() if (rest := [n for n in needed if n != name])
        }:
            constraints["dependentRequired"] = others
        choices = [[key for key in keys if key not in given] for keys in self.found.choices]
        possible = [[names[key] for key in keys] for keys in choices if names.keys() >= {*keys}]
        if possible and all(choices):
            constraints["anyOf"] = [{"required": keys} for keys in possible]
        rules = self.document.body_rules(self.operation, self.found, names, given)
        return both_rules(constraints, rules)


def bind(entry: ServiceEntry, operation: Operation, body_type: Node | None = None) -> Binding:
    document, service = entry.document, entry.service
    assert document is not None
    if not re.fullmatch(r"[A-Z][A-Z0-9_-]*", operation.method):
        message = f"httpx can send only methods in upper case, and not `{operation.method}`"
        raise Problem("unsupported", message, operation.node.key)
    declared = document.security(
        operation, {*document.schemes(service.name)} if entry.has_own_auth else {*service.schemes}
    )
    security = declared or ()
    if entry.has_own_auth:
        security = () if declared == () and "security" in operation.node else service.security
    elif security and entry.node["auth"].get("optional") and () not in security:
        security = (*security, ())
    schemes = [service.schemes[name] for names in security for name in names]
    filled = {slot for scheme in schemes for slot in scheme.fills}
    filled |= {("header", name.lower()) for name, _ in entry.node["headers"].items()}
    filled.add(("header", entry.node.text("idempotency_key").lower()))
    return Binding(
        entry, document, operation, document.inputs(operation, filled, body_type), security
    )


def operation_request(binding: Binding, values: Mapping[str, Value]) -> Request:
    """Build the request, given a value for each input that is exposed or fixed."""
    operation, service = binding.operation, binding.entry.service
    given = [(entry, values[entry.name]) for entry in binding.found.inputs if entry.name in values]
    path, _, written_query = operation.path.partition("#")[0].partition("?")
    in_path = {entry.key: (entry, value) for entry, value in given if entry.place == "path"}
    query: dict[str, Code] = {}
    for key, texts in parse_qs(written_query, keep_blank_values=True).items():
        filled = [
            _filled(text, in_path) for text in texts if text != f"{{{key}}}" or key in in_path
        ]
        query |= {key: list_of(filled) if filled[1:] else filled[0]} if filled else {}
    places: dict[str, dict[str, Code]] = {"query": query, "header": {}, "cookie": {}}
    for entry, value in given:
        if entry.place in places:
            places[entry.place][str(entry.key)] = styled(entry, value, binding.document)
        elif entry.place == "querystring":
            query[str(entry.key)] = _whole_query(entry, value)
    accepted = binding.document.versions.reply(operation)[0]
    if re.fullmatch(r"[\w.+-]+/[\w.+;= -]+", accepted, re.ASCII) and not accepted.startswith(
        "application/json"
    ):
        own = [name.lower() for name, _ in binding.entry.node["headers"].items()]
        # Some frameworks refuse a type that only the view itself, and no renderer, produces.
        places["header"] |= {} if "accept" in own else {"Accept": Text(f"{accepted}, */*;q=0.8")}
    base_url, prefix = _server(binding)
    in_body = [(entry, value) for entry, value in given if entry.place == "body"]
    writes = operation_writes(operation, binding.found.inputs)
    return Request(
        effect=replace(
            request_effect(binding.entry, operation.method, prefix + path, writes),
            base_url=base_url,
            security=None if binding.security == service.security else binding.security,
        ),
        path=_path(f"{prefix}{'' if path.startswith('/') or not path else '/'}{path}", in_path),
        query=dict(query.items()),
        headers=places["header"],
        options={
            "cookies": mapping_code(places["cookie"]),
            **body_options(binding.found, in_body, binding.document),
        },
    )


def _server(binding: Binding) -> tuple[str | None, str]:
    """Return the operation's own server if it has one, or what that adds to the service's."""
    node, versions = binding.entry.node, binding.document.versions
    variables = node.get("server_variables", {})
    own, common = versions.server(binding.operation, variables), versions.server(None, variables)
    if own == common or not own:
        return None, ""
    if common and own.startswith(f"{common.rstrip('/')}/"):
        return None, own.removeprefix(common.rstrip("/")).rstrip("/")
    if "base_url" in node:
        return None, ""
    if own.startswith("/") and (origin := re.match(r"\w+://[^/]+", common or "")):
        own = origin[0] + own
    return absolute_url(own), ""


def _filled(text: str, inputs: Mapping[str | None, tuple[Input, Value]]) -> Code:
    parts = [
        call("request_text", inputs[part][1].code, Text(part))
        if index % 2 and part in inputs
        else Text(part)
        for index, part in enumerate(re.split(r"\{([^{}]+)\}", text))
        if part
    ]
    return FString(tuple(parts)) if parts[1:] else parts[0] if parts else Text("")


def _path(path: str, inputs: Mapping[str | None, tuple[Input, Value]]) -> Code:
    parts: list[Code] = []
    for index, written in enumerate(PLACEHOLDER.split(path)):
        text = placeholder_name(written, inputs) if index % 2 else written
        if index % 2 == 0 or text not in inputs:
            parts += [Text(quote(text, safe="/:@!$&'()*+,;=%", errors="replace"))] if text else []
            continue
        entry, value = inputs[text]
        style, code = entry.style, value.code
        if spans_segments(written) or (style and style.allow_reserved):
            # Azure's resource ids begin with the slash that its paths have already.
            is_id = entry.node.get("x-ms-skip-url-encoding") is True
            parts.append(call("segments", code, Text(entry.name), rooted="True" if is_id else None))
            continue
        if style and style.within:
            code = call("joined_within", code, literal(list(style.within)))
        options: dict[str, Code] = {}
        if style and "json" in style.content_type:
            code = call("json_text", code)
        elif style and not style.content_type:
            options |= {"style": Text(style.name)} if style.name != "simple" else {}
            options |= {"explode": "True"} if style.explode else {}
            options |= {"key": Text(text)} if style.name == "matrix" and text != entry.name else {}
        parts.append(call("segment", code, Text(entry.name), **options))
    return FString(tuple(parts)) if len(parts) > 1 else parts[0] if parts else Text("")


def _whole_query(entry: Input, value: Value) -> Code:
    content_type = entry.style.content_type if entry.style else ""
    if "urlencoded" in content_type:
        return call("Styled", value.code, Text("form"), explode="True")
    code = call("json_text", value.code) if "json" in content_type else value.code
    return call("Styled", code, Text("querystring"))


def absolute_url(url: str | None) -> str | None:
    is_absolute = url and re.fullmatch(r"(?i)https?://[^\s{}?#/][^\s{}?#]*", url)
    return url.rstrip("/") if url and is_absolute else None
