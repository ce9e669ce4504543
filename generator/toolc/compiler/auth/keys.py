"""Auth schemes with a fixed credential: `bearer`, `api_key`, `basic`, `digest` and `aws`."""

from toolc.compiler.auth.registry import auth_scheme
from toolc.compiler.syntax import HEADER_NAME, SECRET_KEYS, mapping, of, ref
from toolc.compiler.workspace import ServiceEntry, Workspace, one_key, read_secret
from toolc.ir import Scheme
from toolc.loader import Node
from toolc.printer import Text, call, given


@auth_scheme("bearer", ref("secret", "A token, sent as `Authorization: Bearer ...`."))
def read_bearer(node: Node, workspace: Workspace, entry: ServiceEntry) -> Scheme:
    token = read_secret(workspace, node)
    return Scheme("bearer", call("Bearer", token.code), (token,))


KEY_PLACES = {
    "header": of("string", "The header that carries it.", pattern=HEADER_NAME),
    "query": of("string", "The query parameter that carries it."),
    "cookie": of("string", "The cookie that carries it.", pattern=HEADER_NAME),
}
_PREFIX = {"prefix": of("string", "Text before the key, such as `Token `.")}


@auth_scheme("api_key", mapping("A key, and where it goes.", SECRET_KEYS | KEY_PLACES | _PREFIX))
def read_api_key(node: Node, workspace: Workspace, entry: ServiceEntry) -> Scheme:
    place, key = one_key(node, KEY_PLACES), read_secret(workspace, node)
    name = node.value[place]
    code = call("ApiKey", key.code, **{place: Text(name)}, prefix=given(node.get("prefix")))
    return Scheme("api_key", code, (key,), ((place, name.lower()),))


@auth_scheme("basic", ref("secret", "`user:password`, sent as HTTP Basic."))
def read_basic(node: Node, workspace: Workspace, entry: ServiceEntry) -> Scheme:
    login = read_secret(workspace, node)
    return Scheme("basic", call("Basic", login.code), (login,))


@auth_scheme("digest", ref("secret", "`user:password`, for HTTP Digest."))
def read_digest(node: Node, workspace: Workspace, entry: ServiceEntry) -> Scheme:
    login = read_secret(workspace, node)
    return Scheme("digest", call("Digest", login.code), (login,))


_SECRETS = {
    "access_key_id": ref("secret", "Where the access key's id is."),
    "secret_access_key": ref("secret", "Where the secret access key is."),
    "session_token": ref("secret", "Where the token of temporary credentials is."),
}
_SCOPE = {
    "region": of("string", "Such as `eu-west-1`. Default: the host's.", pattern="^[a-z0-9-]+$"),
    "service": of("string", "Such as `s3`. Default: the host's.", pattern="^[A-Za-z0-9.-]+$"),
}
_SIGNED = "algorithm content-sha256 credential date security-token signature signedheaders".split()


@auth_scheme(
    "aws", mapping("Signs with SigV4.", _SECRETS | _SCOPE, ["access_key_id", "secret_access_key"])
)
def read_aws(node: Node, workspace: Workspace, entry: ServiceEntry) -> Scheme:
    secrets = tuple(read_secret(workspace, node[key]) for key in _SECRETS if key in node)
    scope = {key: given(node.get(key)) for key in _SCOPE}
    code = call("AwsSignature", *(secret.code for secret in secrets), **scope)
    return Scheme("aws", code, secrets, tuple(("header", f"x-amz-{name}") for name in _SIGNED))
