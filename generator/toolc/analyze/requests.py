"""A request as a spec writes it."""

import re
from dataclasses import replace
from typing import Any
from urllib.parse import unquote_plus

from toolc.analyze.workspace import AlreadyReported, ServiceEntry, Workspace
from toolc.core.code import Code, Text, call, dict_of, list_of
from toolc.core.diagnostics import Problem, did_you_mean, listed
from toolc.core.sources import Node
from toolc.expressions import ANY, Scope, Shape, Value, present_fields, sent
from toolc.expressions.shapes import INTEGER, list_shape
from toolc.ir import Pagination, Request
from toolc.runtime.http.methods import READ_METHODS

_METHODS = ("get", "post", "put", "patch", "delete", "head", "options")
_BODIES = ("json", "form", "multipart", "text", "graphql")
_GRAPHQL_TOKEN = re.compile(r'"""(?:\\"""|.)*?"""|"(?:\\.|[^"\\])*"|#[^\n]*|[$@]?\w+|\S', re.DOTALL)


def find_service(workspace: Workspace, node: Node) -> ServiceEntry:
    name, known = node.value["service"], workspace.specs.sections["services"]
    if name not in known:
        message = f"Unknown service `{name}`.{did_you_mean(name, known)}"
        raise Problem(
            "unknown-name", message, node["service"], f"Under `services`: {listed(known)}."
        )
    if name not in workspace.services:
        raise AlreadyReported
    return workspace.services[name]


def check_request_keys(node: Node) -> None:
    targets = [key for key in (*_METHODS, "operation") if key in node]
    bodies = [key for key in (*_BODIES, "operation") if key in node]
    for given in (targets, bodies):
        if len(given) > 1:
            help = "An operation's inputs go under `with`." if "operation" in given else "Keep one."
            message = f"A request cannot have both `{given[0]}` and `{given[1]}`."
            raise Problem("invalid-spec", message, node[given[0]].key, help)
    if not targets and "graphql" not in node:
        help = "Add a method with its path, such as `get: /orders/{id}`, or an `operation`."
        raise Problem("missing-key", "This request does not say what to call.", node.key, help)
    for key, owner in (("with", "operation"), ("expose", "operation"), ("variables", "graphql")):
        if key in node and owner not in node:
            raise Problem("invalid-spec", f"`{key}` goes with `{owner}`.", node[key].key)
    if "graphql" in node and targets not in ([], ["post"]):
        raise Problem("invalid-spec", "GraphQL is sent with `post`.", node[targets[0]].key)


def written_request(workspace: Workspace, entry: ServiceEntry, node: Node, scope: Scope) -> Request:
    templates = workspace.templates
    method = next((key for key in _METHODS if key in node), "post")
    target = node[method]
    # A question mark inside a placeholder does not begin the query.
    path, query, *_ = *re.split(r"\?(?![^{}]*\})", node.text(method), maxsplit=1), ""
    if path and not path.startswith("/"):
        help = "The service's `base_url` holds the address, and this is appended to it."
        workspace.error("invalid-spec", "A path must begin with `/`.", target, help)
    values: dict[str, list[Code]] = {}
    for key, _, text in (pair.partition("=") for pair in query.split("&") if pair):
        decoded = re.sub(r"\{[^{}]*\}|([^{}]+)", lambda m: _decoded(m[1]) if m[1] else m[0], text)
        value = templates.data(target.holding(decoded), scope)
        values.setdefault(unquote_plus(key), []).append(sent(value))
    writes = (
        _is_mutation(node["graphql"], node)
        if "graphql" in node
        else method.upper() not in READ_METHODS
    )
    return Request(
        service=entry.service.name,
        method=method.upper(),
        path=templates.path(target, path, scope),
        writes=writes,
        query=tuple((key, list_of(each) if each[1:] else each[0]) for key, each in values.items()),
        body=_body(workspace, node, scope),
    )


def _decoded(text: str) -> str:
    return unquote_plus(text).replace("{", "{{").replace("}", "}}")


def with_common_keys(workspace: Workspace, request: Request, node: Node, scope: Scope) -> Request:
    """Add what a written request and an operation both may have."""
    templates, entry = workspace.templates, workspace.services[request.service]
    headers = dict(request.headers)
    for name, value in entry.header_templates.items():
        headers[name] = templates.data(
            value, Scope({**scope.spaces, "args": {}}, {}, scope.secrets, scope.used)
        ).code
    headers |= {
        name: sent(value) for name, value in templates.fields(node["headers"], scope).items()
    }
    query = {name: sent(value) for name, value in templates.fields(node["query"], scope).items()}
    failed = scope.binding("status", INTEGER, "status").binding("response", ANY, "response")
    return replace(
        request,
        writes=node.value["effect"] == "write" if "effect" in node else request.writes,
        query=tuple((dict(request.query) | query).items()),
        headers=tuple(headers.items()),
        errors=tuple(
            (key.lower(), templates.text(text, failed)) for key, text in node["errors"].items()
        ),
        reply_format=node["reply"].get("format"),
        reply_lists=tuple(node["reply"].get("lists", ())),
    )


def paginated(
    workspace: Workspace, request: Request, node: Node, scope: Scope, page: Shape
) -> tuple[Request, Shape]:
    """Return the request with its `paginate`, and the shape of the joined items."""
    kind = node.get("by", "cursor" if "next" in node and "param" in node else "link")
    if request.writes:
        help = "If this request only reads, say `effect: read`."
        raise Problem("invalid-spec", "A write cannot be paginated.", node.key, help)
    if "by" not in node and "param" in node and "next" not in node:
        help = "Add `next` for a cursor, or `by: page` or `by: offset`."
        raise Problem(
            "missing-key", "It is not clear what goes into `param`.", node["param"].key, help
        )
    for key in {"cursor": ("param", "next"), "link": ()}.get(kind, ("param",)):
        if key not in node:
            raise Problem("missing-key", f"Paging by {kind} needs `{key}`.", node.key)
    inner = scope.binding("page", page, "page")
    items = workspace.templates.items(node["items"], inner)
    following = workspace.templates.expression(node["next"], inner).code if "next" in node else None
    pagination = Pagination(
        kind=kind,
        items=items.code,
        next=following,
        param=node.get("param"),
        place=node.get("in"),
        start=node.get("start"),
        max_items=node.get("max_items"),
        max_pages=node.get("max_pages"),
    )
    return replace(request, pagination=pagination), list_shape(items.shape.item)


def _body(workspace: Workspace, node: Node, scope: Scope) -> Any:
    templates = workspace.templates
    if "graphql" in node:
        body: dict[str, Code] = {"query": Text(node.value["graphql"])}
        if "variables" in node:
            body["variables"] = templates.data(node["variables"], scope).code
        return "graphql", dict_of(body.items())
    if "multipart" in node:
        parts = {name: _part(workspace, child, scope) for name, child in node["multipart"].items()}
        return "multipart", present_fields(parts)
    for key, kind in (("json", "json"), ("form", "form"), ("text", "content")):
        if key in node:
            return kind, sent(templates.data(node[key], scope))
    return None


def _part(workspace: Workspace, node: Node, scope: Scope) -> Value:
    if "content" not in node or not node.value.keys() <= {"content", "filename", "content_type"}:
        return workspace.templates.data(node, scope)
    fields = workspace.templates.fields(node, scope)
    content = fields.pop("content")
    return Value(
        call("Part", content.code, **{k: v.code for k, v in fields.items()}), Shape("record")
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
