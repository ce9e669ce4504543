"""A request as a spec writes it."""

import codecs
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import unquote_plus

from toolc.compiler.side_effects import request_writes
from toolc.compiler.syntax import term
from toolc.compiler.workspace import AlreadyReported, ServiceEntry, Workspace
from toolc.diagnostics import Problem, did_you_mean, listed
from toolc.expressions import ANY, Scope, Shape, Value, present_fields, sent
from toolc.expressions import templates as template_code
from toolc.expressions.operators import braced
from toolc.expressions.shapes import INTEGER
from toolc.expressions.templates import Key
from toolc.expressions.usage import RULE
from toolc.ir import Effect
from toolc.loader import Node
from toolc.printer import BlockText, Code, Text, call, dict_of, given, list_of, symbols
from toolc.runtime.csv_reader import CsvSettings
from toolc.runtime.gate import READ_METHODS
from toolc.runtime.scalars import shorten

METHODS = ("get", "post", "put", "patch", "delete", "head", "options")
_BODIES = ("json", "form", "multipart", "text", "file", "graphql")
_GRAPHQL_TOKEN = re.compile(r'"""(?:\\"""|.)*?"""|"(?:\\.|[^"\\])*"|#[^\n]*|[$@]?\w+|\S', re.DOTALL)


@dataclass(frozen=True)
class Request:
    effect: Effect
    # Below the service's address, or with `is_link` a URL.
    path: Code
    is_link: bool = False
    query: Mapping[Key, Code] = field(default_factory=dict)
    headers: Mapping[str, Code] = field(default_factory=dict)
    # More keywords of the run-time `Service.request`, such as the body.
    options: Mapping[str, Code | None] = field(default_factory=dict)

    @property
    def writes(self) -> bool:
        return self.effect.writes

    def code(self, service: Code, **more: Code | None) -> Code:
        method = self.effect.verb
        is_usual = self.writes == (method not in READ_METHODS)
        path = self.path
        # A service's own headers are left behind when a URL leads elsewhere.
        own = [code for key, code in self.options.items() if code and key != "service_headers"]
        own += [self.path, *self.query.values(), *self.headers.values()]
        if self.is_link and "concealed" in symbols(tuple(own)):
            path = call("same_origin_only", service, path)
        made = call(
            "linked" if self.is_link else (service, ".request"),
            *([service] if self.is_link else []),
            Text(method),
            path,
            query=mapping_code(self.query),
            headers=mapping_code(self.headers),
            **self.options,
            **more,
            writes=None if is_usual else repr(self.writes),
        )
        return (
            call("with_secrets", ("lambda: ", made))
            if self.effect.secrets and self.writes
            else made
        )


def mapping_code(entries: Mapping[str, Code] | Mapping[Key, Code]) -> Code | None:
    return template_code.mapping_code(entries) if entries else None


def service_scope(scope: Scope) -> Scope:
    """Return what a service's own templates see, which is nothing of any one tool."""
    return replace(scope, spaces={**scope.spaces, "args": {}}, names={})


def find_service(workspace: Workspace, node: Node, is_database: bool = False) -> ServiceEntry:
    """`node` is a service's name, or has one under `service`."""
    node = node["service"] if "service" in node else node
    name, known = node.value, workspace.specs.sections["services"]
    if name not in known:
        message = f"Unknown service `{name}`.{did_you_mean(name, known)}"
        raise Problem("unknown-name", message, node, f"Under `services`: {listed(known)}.")
    if name not in workspace.services:
        raise AlreadyReported
    if is_database != (workspace.services[name].catalog is not None):
        what, key = ("an HTTP service", "request") if is_database else ("a database", "sql")
        message = f"`{name}` is {what}, so it takes a `{key}` step."
        raise Problem("invalid-spec", message, node)
    return workspace.services[name]


def check_request_keys(node: Node) -> None:
    targets = [key for key in (*METHODS, "operation") if key in node]
    bodies = [key for key in (*_BODIES, "operation") if key in node]
    for keys in (targets, bodies):
        if len(keys) > 1:
            help = "An operation's inputs go under `with`." if "operation" in keys else "Keep one."
            message = f"A request cannot have both `{keys[0]}` and `{keys[1]}`."
            raise Problem("invalid-spec", message, node[keys[0]].key, help)
    if not targets and "graphql" not in node:
        help = "Add a method with its path, such as `get: /orders/{id}`, or an `operation`."
        raise Problem("missing-key", "This request does not say what to call.", node.key, help)
    owners = dict.fromkeys(("with", "expose", "body_type"), "operation") | {"variables": "graphql"}
    for key, owner in owners.items():
        if key in node and owner not in node:
            raise Problem("invalid-spec", f"`{key}` goes with `{owner}`.", node[key].key)
    if "graphql" in node and targets not in ([], ["post"]):
        raise Problem("invalid-spec", "GraphQL is sent with `post`.", node[targets[0]].key)


def written_request(workspace: Workspace, entry: ServiceEntry, node: Node, scope: Scope) -> Request:
    templates, scope = workspace.templates, replace(scope, sends_text=True, sends=True)
    method = next((key for key in METHODS if key in node), "post")
    target = node[method]
    # A question mark inside a placeholder does not begin the query.
    path, query, *_ = *re.split(r"\?(?![^{}]*\})", node.text(method), maxsplit=1), ""
    if path and not path.startswith("/"):
        help = (
            "The service's `base_url` holds the address, and this is appended to it."
            f' For a URL from a reply, write `{method}: {{url: "..."}}`.'
        )
        workspace.error("invalid-spec", "A path must begin with `/`.", target, help)
    for name in re.findall(r"/:(\w+)", path):
        if name in scope.spaces["args"]:
            message = f"`:{name}` is sent as these very characters."
            workspace.error("yaml-slip", message, target, f"In a path, a value is `{{{name}}}`.")
    values: dict[Key, list[Code]] = {}
    for key, _, text in (pair.partition("=") for pair in query.split("&") if pair):
        value = templates.data(target.holding(_decoded(text)), scope, "parameter")
        values.setdefault(templates.key(_decoded(key), target, scope), []).append(sent(value))
    writes = (
        _is_mutation(node["graphql"], node)
        if "graphql" in node
        else any(
            request_writes(method.upper(), spelling, node.get("query"))
            for spelling in _spellings(target.text("url") or node.text(method), scope)
        )
    )
    is_link, written = "url" in target, target.text("url") or node.text(method).partition("?")[0]
    return Request(
        effect=request_effect(entry, method.upper(), written, writes),
        path=templates.data(target["url"], scope, "url").code
        if is_link
        else templates.path(target, path, scope),
        is_link=is_link,
        query={
            key: call("given_items", list_of(each)) if each[1:] else each[0]
            for key, each in values.items()
        },
        options=_body(workspace, node, scope),
    )


def _spellings(path: str, scope: Scope) -> Iterator[str]:
    """Yield a path as it is written, and with each value of an enum argument in it."""
    yield path
    for name, argument in scope.spaces["args"].items():
        if f"{{{name}}}" in path:
            yield from (path.replace(f"{{{name}}}", str(it)) for it in argument.shape.values or ())


def request_effect(entry: ServiceEntry, method: str, path: str, writes: bool) -> Effect:
    asks = entry.node.get("confirm", True)
    return Effect("request", method, path, writes, asks, entry.service.name)


def _decoded(template: str) -> str:
    """Decode a part of a query that is written in a path, outside its placeholders."""
    return re.sub(
        r"\{[^{}]*\}|([^{}]+)", lambda m: braced(unquote_plus(m[1])) if m[1] else m[0], template
    )


def with_fields(
    workspace: Workspace, entry: ServiceEntry, request: Request, node: Node, scope: Scope
) -> Request:
    """Add the `query` and `headers`, and those of the service's headers that are templates."""
    templates, scope = workspace.templates, replace(scope, sends_text=True, sends=True)

    def header(name: str, value: Node, seen: Scope) -> Value:
        return templates.data(value, seen, "cookie" if name.lower() == "cookie" else "parameter")

    shared = {
        name: header(name, value, service_scope(scope)).code
        for name, value in entry.header_templates.items()
    }
    headers = {name: sent(header(name, value, scope)) for name, value in node["headers"].items()}
    query = {
        templates.key(key, value, scope): sent(templates.data(value, scope, "parameter"))
        for key, value in node["query"].items()
    }
    return replace(
        request,
        query={**request.query, **query},
        headers={**request.headers, **headers},
        options={**request.options, "service_headers": mapping_code(shared)},
    )


def with_common_keys(
    workspace: Workspace, request: Request, node: Node, scope: Scope, reply: Shape
) -> Request:
    """Add what a written request and an operation both may have, and what their service adds.

    `scope.used` holds what this step alone has read.
    """
    entry = workspace.services[str(request.effect.service)]
    request, scope = (
        with_fields(workspace, entry, request, node, scope),
        replace(scope, sends_text=True),
    )
    options = {
        **_judgement(workspace, entry, node, scope, reply),
        "allow": given([str(status.value).lower() for status in node["allow"]]),
        **_reply_format(node["reply"]),
        "reply_charset": _charset(node["reply"]["charset"]),
        "reply_lists": given(node["reply"].get("lists")),
        "reply_base64": given(node["reply"].get("base64")),
    }
    for scheme in entry.service.schemes.values():
        scope.used.update(("context", name) for name in scheme.context)
    terms = [term(owner, "success") for owner in (entry.node, node) if "success" in owner][-1:]
    terms += [term(node, "graphql")] if "graphql" in node else []
    writes = node.value["effect"] == "write" if "effect" in node else request.writes
    return replace(
        request,
        effect=replace(
            request.effect,
            writes=writes,
            terms=tuple(terms),
            secrets=workspace.secrets_in(scope.used),
        ),
        options={**request.options, **options},
    )


def _judgement(
    workspace: Workspace, entry: ServiceEntry, node: Node, scope: Scope, reply: Shape
) -> dict[str, Code | None]:
    """Compile `errors` and `success`. A request's own take the place of its service's."""
    errors: dict[str, Code] = {}
    success: Code | None = None
    for owner, seen, shape in ((entry.node, service_scope(scope), ANY), (node, scope, reply)):
        if "errors" not in owner and "success" not in owner:
            continue
        failed = seen.binding("status", INTEGER).binding("response", ANY)
        taking = f"lambda {failed.variable('status')}, {failed.variable('response')}: "
        errors = {} if "default" in owner["errors"] else errors
        for key, text in owner["errors"].items():
            errors[key.lower()] = (taking, workspace.templates.text(text, failed))
        if "success" in owner:
            # A refusal need not look like the success that a schema describes.
            answered = seen.binding("response", replace(shape, closed=False, required=None))
            test = workspace.templates.expression(owner["success"], answered, RULE).code
            success = (
                None if test == "True" else (f"lambda {answered.variable('response')}: ", test)
            )
    return {"errors": mapping_code(errors), "success": success}


def _reply_format(reply: Node) -> dict[str, Code | None]:
    """A CSV setting says that the reply is CSV, whatever its label."""
    csv = {key: node.value for key, node in reply.items() if key in CsvSettings._fields}
    named = reply.get("format") or ("csv" if csv else None)
    if csv and named != "csv":
        message = f"`{min(csv)}` is a setting for CSV, and this reply is read as {named}."
        raise Problem("invalid-spec", message, reply[min(csv)].key)
    return {"reply_format": given(named), "reply_csv": given(csv)}


def _charset(node: Node) -> Code | None:
    try:
        if node.value is not None:
            b" ".decode(codecs.lookup(node.value).name, "replace")
    except (LookupError, ValueError):
        help = "Such as `cp1252`, `shift_jis` or `utf-8`."
        raise Problem("invalid-spec", f"Unknown charset `{node.value}`.", node, help) from None
    return given(node.value)


def _body(workspace: Workspace, node: Node, scope: Scope) -> dict[str, Code]:
    templates = workspace.templates
    if "graphql" in node:
        body: dict[str, Code] = {"query": BlockText(node.value["graphql"])}
        if "variables" in node:
            body["variables"] = templates.data(node["variables"], scope, "body").code
        return {"json": dict_of(body.items()), "graphql": "True"}
    if "multipart" in node:
        parts = {
            templates.key(name, child, scope): _part(workspace, child, scope)
            for name, child in node["multipart"].items()
        }
        return {"multipart": present_fields(parts)}
    if "file" in node:
        return {"file": call("file_or_text", *file_operand(workspace, node["file"], scope))}
    if "text" in node:
        return {"content": sent(templates.data(node["text"], scope, "document"))}
    return {k: sent(templates.data(node[k], scope, "body")) for k in ("json", "form") if k in node}


def file_operand(workspace: Workspace, node: Node, scope: Scope) -> tuple[Code, Code]:
    """Compile a file, or text that makes one. Also returns how a runtime error refers to it."""
    value = workspace.templates.data(node, replace(scope, sends_text=False), "document")
    written = shorten(node.value.removeprefix("{").removesuffix("}"), 60)
    if value.shape.kind in ("list", "record"):
        help = "Text can be made with `json_text(...)`, and a list gone through with `each`."
        message = f"`{written}` is {value.shape.words}, but a file or text is needed."
        workspace.error("wrong-type", message, node, help)
    elif node.value in scope.names:
        message = f"Without braces, the file would hold the very text `{node.value}`."
        workspace.error("yaml-slip", message, node, f'Write "{{{node.value}}}".')
    return value.code, Text(written)


def _part(workspace: Workspace, node: Node, scope: Scope) -> Value:
    data, with_files = workspace.templates.data, replace(scope, sends_text=False)
    if "content" not in node or not node.value.keys() <= {"content", "filename", "content_type"}:
        return data(node, scope if isinstance(node.value, dict) else with_files)
    labels = {key: data(child, scope).code for key, child in node.items() if key != "content"}
    return Value(
        call("Part", data(node["content"], with_files, "document").code, **labels), Shape("record")
    )


def _is_mutation(document: Node, request: Node) -> bool:
    """Also checks `variables` against those that the document declares."""
    depth, previous, is_mutation, declared = 0, "}", False, list[str]()
    for token in _GRAPHQL_TOKEN.findall(document.value):
        if token[0] in '#"':
            continue
        is_mutation |= not depth and previous in ("}", ",") and token == "mutation"
        if token == ":" and previous.startswith("$"):
            declared.append(previous[1:])
        depth += (token in ("{", "(")) - (token in ("}", ")"))
        previous = token
    if depth:
        raise Problem("syntax", "The brackets of this GraphQL document do not match.", document)
    for name, value in request["variables"].items():
        if name not in declared:
            message = f"The GraphQL document declares no `${name}`.{did_you_mean(name, declared)}"
            raise Problem("unknown-name", message, value.key)
    return is_mutation
