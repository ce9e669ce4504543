"""`jwt`: a token that is signed with a key, and is sent as it is or traded for another."""

from toolc.auth.login import LOGIN, read_login
from toolc.auth.oauth2 import GRANT_KEYS, grant
from toolc.auth.templates import SignInTemplates
from toolc.auth.ways import way
from toolc.core.code import call, given
from toolc.core.diagnostics import Problem
from toolc.core.sources import Node
from toolc.ir import Scheme
from toolc.reading.secrets import read_secret
from toolc.reading.syntax import choice, free_mapping, mapping, of, ref
from toolc.reading.workspace import ServiceEntry, Workspace

_ALGORITHMS = [f"{kind}{bits}" for kind in ("RS", "PS", "ES", "HS") for bits in (256, 384, 512)]
_KEYS = {
    "key": ref(
        "secret", "Where the key is: PEM, a Google service account's JSON, or an HS secret."
    ),
    "algorithm": choice("Default: RS256.", *_ALGORITHMS, "EdDSA"),
    "claims": free_mapping("Claims beside `iat` and `exp`. They may read `secrets` and `context`."),
    "headers": free_mapping("Fields of the token's header, such as `kid`."),
    "expires_in": of("integer", "The token's life in seconds. Default: 540.", minimum=1),
    "login": LOGIN,
}


@way("jwt", mapping("A JWT that is signed here.", _KEYS | GRANT_KEYS, required=["key"]))
def read(node: Node, workspace: Workspace, entry: ServiceEntry) -> Scheme:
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
        return read_login("jwt", node["login"], entry, templates, key, (assertion, ".signed"))
    return templates.scheme("jwt", "JwtBearer", assertion, key=key)
