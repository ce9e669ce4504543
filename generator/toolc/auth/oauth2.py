"""`oauth2`: a token that a token service hands out."""

from toolc.auth.ways import way
from toolc.core.code import Text, call, given
from toolc.core.sources import Node
from toolc.ir import Scheme
from toolc.reading.secrets import read_secret
from toolc.reading.syntax import choice, mapping, of, ref, texts
from toolc.reading.workspace import Workspace

_SCHEMA = mapping(
    "The client-credentials grant.",
    {
        "token_url": of("string", "A URL, or a path that is appended to `base_url`."),
        "client_id": ref("secret", "Where the client's id is."),
        "client_secret": ref("secret", "Where the client's secret is."),
        "scopes": texts("The scopes to ask for."),
        "client_auth": choice("How the client identifies itself. Default: basic.", "basic", "body"),
        "params": of(
            "object",
            "More form fields, such as `audience`.",
            additionalProperties={"type": "string"},
        ),
    },
    required=("token_url", "client_id", "client_secret"),
)


@way("oauth2", _SCHEMA)
def read(node: Node, workspace: Workspace) -> Scheme:
    client, secret = (read_secret(workspace, node[key]) for key in ("client_id", "client_secret"))
    code = call(
        "OAuth2",
        Text(node.value["token_url"]),
        client_id=client.code,
        client_secret=secret.code,
        **{key: given(node.get(key)) for key in ("scopes", "client_auth", "params")},
    )
    return Scheme("oauth2", code, (client, secret))
