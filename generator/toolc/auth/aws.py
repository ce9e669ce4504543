"""`aws`: each request is signed with Signature Version 4."""

from toolc.auth.ways import way
from toolc.core.code import call, given
from toolc.core.sources import Node
from toolc.ir import Scheme
from toolc.reading.secrets import read_secret
from toolc.reading.syntax import mapping, of, ref
from toolc.reading.workspace import ServiceEntry, Workspace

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


@way("aws", mapping("Signs with SigV4.", _SECRETS | _SCOPE, ["access_key_id", "secret_access_key"]))
def read(node: Node, workspace: Workspace, entry: ServiceEntry) -> Scheme:
    secrets = tuple(read_secret(workspace, node[key]) for key in _SECRETS if key in node)
    scope = {key: given(node.get(key)) for key in _SCOPE}
    code = call("AwsSignature", *(secret.code for secret in secrets), **scope)
    return Scheme("aws", code, secrets, tuple(("header", f"x-amz-{name}") for name in _SIGNED))
