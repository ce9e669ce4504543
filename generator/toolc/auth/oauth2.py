"""`oauth2`: a token that a token service hands out."""

import re

from toolc.auth.templates import SignInTemplates
from toolc.auth.ways import way
from toolc.core.code import Code, Text, dict_of, given
from toolc.core.diagnostics import Problem
from toolc.core.sources import Node
from toolc.ir import Scheme, Secret
from toolc.reading.secrets import optional_secret
from toolc.reading.syntax import choice, mapping, of, ref, texts
from toolc.reading.workspace import ServiceEntry, Workspace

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
_TEMPLATE = re.compile(r"\{[^{}]*\b(secrets|context)[.\[]")


@way("oauth2", mapping("The client-credentials or refresh-token grant.", GRANT_KEYS | _REFRESH))
def read(node: Node, workspace: Workspace, entry: ServiceEntry) -> Scheme:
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
    if _TEMPLATE.search(node.text("token_url")):
        help = "Put what varies in `params`, or write a `login`."
        raise Problem("invalid-spec", "`token_url` is no template.", node["token_url"], help)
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
    return templates.scheme(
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
    )
