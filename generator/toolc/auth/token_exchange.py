"""`token_exchange`: a token for the service, in exchange for the asking user's own."""

from toolc.auth.oauth2 import GRANT_KEYS, grant
from toolc.auth.templates import SignInTemplates
from toolc.auth.ways import way
from toolc.core.code import given
from toolc.core.sources import Node
from toolc.ir import Scheme
from toolc.reading.secrets import optional_secret
from toolc.reading.syntax import mapping, of, ref
from toolc.reading.workspace import ServiceEntry, Workspace

_KEYS = {
    "audience": of(
        ["string", "array"], "The service's name at the issuer.", items={"type": "string"}
    ),
    "resource": of(["string", "array"], "The service's URI.", items={"type": "string"}),
    "subject_token": ref("secret", "Where the user's token is. Default: the MCP client's."),
    "subject_token_type": of("string", "Its type's URN. Default: that of an access token."),
}


@way("token_exchange", mapping("Acts as the asking user (RFC 8693).", GRANT_KEYS | _KEYS))
def read(node: Node, workspace: Workspace, entry: ServiceEntry) -> Scheme:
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
