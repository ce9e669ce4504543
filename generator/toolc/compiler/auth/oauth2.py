"""Auth schemes that obtain a token: `oauth2`, `jwt` and `token_exchange`."""

import re
from dataclasses import replace

from toolc.compiler.auth.login import LOGIN, read_login
from toolc.compiler.auth.registry import auth_scheme
from toolc.compiler.auth.templates import SignInTemplates
from toolc.compiler.auth.tokens import TOKEN_KEYS, token_options, token_slots
from toolc.compiler.syntax import choice, free_mapping, mapping, of, ref, texts
from toolc.compiler.workspace import (
    ServiceEntry,
    Workspace,
    check_settings_in,
    optional_secret,
    read_secret,
)
from toolc.diagnostics import Problem
from toolc.ir import Scheme, Secret
from toolc.loader import Node
from toolc.printer import Code, Text, call, dict_of, given
from toolc.runtime.settings import SETTING_PLACEHOLDER

GRANT_KEYS = {
    "token_url": of("string", "A URL, or a path that is appended to `base_url`."),
    "client_id": ref("secret", "Where the client's id is."),
    "client_secret": ref("secret", "Where the client's secret is."),
    "scopes": texts("The scopes to ask for."),
    "client_auth": choice("How the client identifies itself. Default: basic.", "basic", "body"),
    "params": of(
        "object",
        "More form fields, such as `audience`. They may read `secrets` and `context`.",
        additionalProperties={"type": "string"},
    ),
}
_REFRESH = {"refresh_token": ref("secret", "Where a refresh token is. A file is kept up to date.")}
# A value with any other braces is text, such as the JSON of a `claims` field.
_TEMPLATE = re.compile(r"\{[^{}]*\b(secrets|context|settings)[.\[]")


@auth_scheme(
    "oauth2",
    mapping("The client-credentials or refresh-token grant.", GRANT_KEYS | _REFRESH | TOKEN_KEYS),
)
def read_oauth2(node: Node, workspace: Workspace, entry: ServiceEntry) -> Scheme:
    refresh = optional_secret(workspace, node["refresh_token"])
    for key in () if refresh else ("client_id", "client_secret"):
        if key not in node:
            raise Problem("missing-key", f"`oauth2` needs `{key}`.", node.key)
    made_by, templates = "Refreshing" if refresh else "OAuth2", SignInTemplates(workspace)
    return grant(
        "oauth2", made_by, node, templates, refresh, refresh_token=refresh.code if refresh else None
    )


def grant(
    kind: str,
    made_by: str,
    node: Node,
    templates: SignInTemplates,
    secret: Secret | None,
    key: Secret | None = None,
    **options: Code | None,
) -> Scheme:
    """Read what all grants share. `secret` and `options` are the grant's own."""
    workspace = templates.workspace
    if not node.text("token_url"):
        raise Problem("missing-key", f"`{kind}` needs `token_url`.", node.key)
    if _TEMPLATE.search(SETTING_PLACEHOLDER.sub("", node.text("token_url"))):
        message = "`token_url` can hold no placeholder but `{settings.name}`."
        help = "Put what varies in `params`, or write a `login`."
        raise Problem("invalid-spec", message, node["token_url"], help)
    for text in (node["token_url"], *node["scopes"]):
        check_settings_in(workspace, text)
    client, password = (optional_secret(workspace, node[k]) for k in ("client_id", "client_secret"))
    params = [
        (
            name,
            workspace.templates.data(value, templates.scope).code
            if _TEMPLATE.search(value.value)
            else Text(value.value),
        )
        for name, value in node["params"].items()
    ]
    scheme = templates.scheme(
        kind,
        made_by,
        Text(node.value["token_url"]),
        secrets=(client, password, secret),
        key=key,
        client_id=client.code if client else None,
        client_secret=password.code if password else None,
        scopes=given(node.get("scopes")),
        client_auth=given(node.get("client_auth")),
        params=("lambda: ", dict_of(params)) if params else None,
        **options,
        **token_options(node, templates),
    )
    return replace(scheme, fills=token_slots(node))


_ALGORITHMS = [f"{kind}{bits}" for kind in ("RS", "PS", "ES", "HS") for bits in (256, 384, 512)]
_JWT_KEYS = {
    "key": ref(
        "secret", "Where the key is: PEM, a Google service account's JSON, or an HS secret."
    ),
    "algorithm": choice("Default: RS256.", *_ALGORITHMS, "EdDSA"),
    "claims": free_mapping("Claims beside `iat` and `exp`. They may read `secrets` and `context`."),
    "headers": free_mapping("Fields of the token's header, such as `kid`."),
    "expires_in": of("integer", "The token's life in seconds. Default: 540.", minimum=1),
    "login": LOGIN,
}


@auth_scheme(
    "jwt",
    mapping("A JWT that is signed here.", _JWT_KEYS | GRANT_KEYS | TOKEN_KEYS, required=["key"]),
)
def read_jwt(node: Node, workspace: Workspace, entry: ServiceEntry) -> Scheme:
    key, templates = read_secret(workspace, node["key"]), SignInTemplates(workspace)
    assertion = call(
        "Assertion",
        key.code,
        claims=templates.data(node["claims"]),
        headers=templates.data(node["headers"]),
        algorithm=given(node.get("algorithm")),
        seconds=given(node.get("expires_in")),
    )
    if "token_url" in node and "login" in node:
        raise Problem(
            "invalid-spec", "`jwt` has `token_url` or `login`, not both.", node["login"].key
        )
    if "token_url" in node:
        return grant("jwt", "JwtGrant", node, templates, None, key, assertion=assertion)
    for name in GRANT_KEYS:
        if name in node:
            raise Problem("invalid-spec", f"`{name}` goes with `token_url`.", node[name].key)
    if "login" in node:
        for name in TOKEN_KEYS:
            if name in node:
                message = f"`{name}` goes in the `login`, which gives the token."
                raise Problem("invalid-spec", message, node[name].key)
        return read_login("jwt", node["login"], entry, templates, key, (assertion, ".signed"))
    options = token_options(node, templates)
    scheme = templates.scheme("jwt", "JwtBearer", assertion, secrets=(), key=key, **options)
    return replace(scheme, fills=token_slots(node))


_EXCHANGE_KEYS = {
    "audience": of(
        ["string", "array"], "The service's name at the issuer.", items={"type": "string"}
    ),
    "resource": of(["string", "array"], "The service's URI.", items={"type": "string"}),
    "subject_token": ref("secret", "Where the user's token is. Default: the MCP client's."),
    "subject_token_type": of("string", "Its type's URN. Default: that of an access token."),
}


@auth_scheme(
    "token_exchange",
    mapping("Acts as the asking user (RFC 8693).", GRANT_KEYS | _EXCHANGE_KEYS | TOKEN_KEYS),
)
def read_token_exchange(node: Node, workspace: Workspace, entry: ServiceEntry) -> Scheme:
    subject = optional_secret(workspace, node["subject_token"])
    audience, resource = (
        given([value] if isinstance(value := node.get(key), str) else value)
        for key in ("audience", "resource")
    )
    return grant(
        "token_exchange",
        "TokenExchange",
        node,
        SignInTemplates(workspace),
        subject,
        subject=subject.code if subject else None,
        subject_type=given(node.get("subject_token_type")),
        audience=audience,
        resource=resource,
    )
