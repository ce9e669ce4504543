"""`login`: requests that give a token or cookies."""

import re
from dataclasses import replace

from toolc.compiler.auth.keys import KEY_PLACES
from toolc.compiler.auth.registry import auth_scheme
from toolc.compiler.auth.templates import SignInTemplates
from toolc.compiler.auth.tokens import TOKEN_KEYS, token_options, token_slots
from toolc.compiler.requests import check_request_keys, with_fields, written_request
from toolc.compiler.syntax import HEADER_NAME, by_type, free_mapping, mapping, of, ref
from toolc.compiler.workspace import ServiceEntry, Workspace
from toolc.diagnostics import Problem
from toolc.expressions import ANY, Scope
from toolc.expressions.usage import RULE, VALUE, Usage
from toolc.ir import Scheme, Secret
from toolc.loader import Node
from toolc.printer import Code, Text, call, flat, given, list_of

_METHODS = ("get", "post", "put")
_URL = mapping("A whole URL.", {"url": of("string", "A whole URL.")}, required=["url"])
_REQUEST_KEYS = {
    **{
        method: by_type("A path, or `{url: ...}`.", {"string": None, "object": _URL})
        for method in _METHODS
    },
    "headers": of(
        "object",
        "Headers.",
        additionalProperties={"type": ["string", "number", "boolean"]},
        propertyNames={"pattern": HEADER_NAME, "description": "letters, digits and `-`"},
    ),
    "json": {"description": "A JSON body, built as data."},
    "form": of(["object", "string"], "A URL-encoded body."),
    "multipart": free_mapping("A multipart body."),
    "text": ref("template", "A text body."),
    "graphql": of("string", "A GraphQL document. `post` gives its path."),
    "variables": free_mapping("The GraphQL variables."),
    "as": of("string", "A name for the reply, which later requests can read."),
    "meta": of("string", "A name for the reply's `status` and `headers`."),
    "success": ref("expression", "From `response` and `cookies`: whether it has worked."),
}
_SESSION_KEYS = {
    "token": ref("expression", "From `response` and `cookies`: the token to send."),
    "expires_in": ref("expression", "The session's life in seconds. Default: until it is refused."),
    **{key: schema for key, schema in TOKEN_KEYS.items() if key != "query"},
    "cookies": of(
        "boolean", "Sends the cookies. Default: with no `token`, or one that reads them."
    ),
}
_QUERY = of(["object", "string"], "The request's query, or the parameter that carries the token.")
_REQUEST = mapping("A request that signs in.", _REQUEST_KEYS | {"query": _QUERY} | _SESSION_KEYS)
LOGIN = by_type(
    "A request that signs in, or a list of them. The last one says what the session is.",
    {"object": _REQUEST, "array": {"items": _REQUEST, "minItems": 1}},
)
# No name of a spec begins with an underscore.
_SEEN = "_seen"


@auth_scheme("login", LOGIN)
def read(node: Node, workspace: Workspace, entry: ServiceEntry) -> Scheme:
    return read_login("login", node, entry, SignInTemplates(workspace))


def read_login(
    kind: str,
    node: Node,
    entry: ServiceEntry,
    templates: SignInTemplates,
    key: Secret | None = None,
    bearer: Code | None = None,
) -> Scheme:
    workspace, written = templates.workspace, list(node) or [node]
    scope, requests, last = _seeing(templates.scope, "cookies"), list[Code](), written[-1]

    def expression(node: Node, usage: Usage = VALUE) -> Code | None:
        if node.value is None:
            return None
        return (f"lambda {_SEEN}: ", workspace.templates.expression(node, scope, usage).code)

    for step in written:
        for name in () if step is last else _session_keys(step):
            raise Problem("invalid-spec", f"`{name}` goes on the last request.", step[name].key)
        made = (f"lambda service, {_SEEN}: ", _request(workspace, entry, step, scope))
        for named in (step[key] for key in ("as", "meta") if key in step):
            _check_name(named, scope)
            scope = _seeing(scope, named.value)
        scope = _seeing(scope, "response")
        names = {"name": given(step.get("as")), "meta": given(step.get("meta"))}
        requests.append(
            call("LoginRequest", made, **names, success=expression(step["success"], RULE))
        )
    _check_has_token(last)
    token = expression(last["token"])
    reads_cookies = f'{_SEEN}["cookies"]' in flat(token or "")
    scheme = templates.scheme(
        kind,
        "Login",
        list_of(requests),
        secrets=(),
        key=key,
        token=token,
        expires_in=expression(last["expires_in"]),
        **token_options(last, templates),
        sends_cookies="True" if last.get("cookies", not token or reads_cookies) else None,
        bearer=bearer,
    )
    return replace(scheme, fills=token_slots(last))


def _seeing(scope: Scope, name: str) -> Scope:
    return scope.binding(name, ANY, f"{_SEEN}[{flat(Text(name))}]")


def _check_name(node: Node, scope: Scope) -> None:
    name = node.value
    is_taken = name in (*scope.spaces, *scope.names) and name != "response"
    if is_taken or not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name):
        raise Problem("invalid-name", f"`{name}` cannot be a name here.", node, "Choose another.")


def _session_keys(node: Node) -> list[str]:
    return [key for key in _SESSION_KEYS if key in node] + (["query"] if node.text("query") else [])


def _check_has_token(node: Node) -> None:
    for key in (*KEY_PLACES, "prefix"):
        if node.text(key) and "token" not in node:
            raise Problem("invalid-spec", f"`{key}` goes with `token`.", node[key].key)
    if "token" not in node and node.get("cookies") is False:
        message = "With no `token`, the cookies are the session."
        raise Problem("invalid-spec", message, node["cookies"].key)


def _request(workspace: Workspace, entry: ServiceEntry, node: Node, scope: Scope) -> Code:
    method = next((key for key in _METHODS if key in node), None)
    if not (method or "graphql" in node):
        help = "Add a method with its path, such as `post: /session`."
        raise Problem("missing-key", "This login does not say what to call.", node.key, help)
    check_request_keys(node)
    service: Code = "service"
    # A server that the author spells out may have the credentials, unlike one that a reply names.
    if method and (whole := re.fullmatch(r"(https?://[^/?#{}@]+)(/.*)?", node[method].text("url"))):
        service = call(
            ("service.varied",), variable=Text(""), base_url=Text(whole[1]), headers="{}"
        )
        node = node.holding({**node.value, method: whole[2] or "/"})
        entry = replace(entry, header_templates={})
    request = written_request(workspace, entry, node, scope)
    return with_fields(workspace, entry, request, node, scope).code(service)
