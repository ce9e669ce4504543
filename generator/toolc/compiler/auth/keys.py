"""Auth schemes with a fixed credential: `bearer`, `api_key`, `basic`, `digest` and `aws`."""

from toolc.compiler.auth.registry import auth_scheme
from toolc.compiler.auth.templates import SignInTemplates
from toolc.compiler.syntax import HEADER_NAME, SECRET_KEYS, by_type, mapping, of, ref
from toolc.compiler.workspace import (
    ServiceEntry,
    Workspace,
    check_settings_in,
    one_key,
    read_secret,
)
from toolc.diagnostics import Problem
from toolc.ir import Scheme, Secret
from toolc.loader import Node
from toolc.printer import Code, Text, call, given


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


_LOGIN_KEYS = {
    name: by_type(
        f"The {name}: where it is kept, or a string.",
        {"string": None, "object": ref("secret", f"Where the {name} is.")},
    )
    for name in ("username", "password")
}
_LOGIN = "`username` and `password`, or one secret that holds `user:password`."


@auth_scheme("basic", mapping(f"HTTP Basic: {_LOGIN}", SECRET_KEYS | _LOGIN_KEYS))
def read_basic(node: Node, workspace: Workspace, entry: ServiceEntry) -> Scheme:
    return _password_scheme("basic", "Basic", node, workspace)


@auth_scheme("digest", mapping(f"HTTP Digest: {_LOGIN}", SECRET_KEYS | _LOGIN_KEYS))
def read_digest(node: Node, workspace: Workspace, entry: ServiceEntry) -> Scheme:
    return _password_scheme("digest", "Digest", node, workspace)


def _password_scheme(kind: str, made_by: str, node: Node, workspace: Workspace) -> Scheme:
    if not node.value.keys() & _LOGIN_KEYS.keys():
        login = read_secret(workspace, node)
        return Scheme(kind, call(made_by, login.code), (login,))
    if node.value.keys() != _LOGIN_KEYS.keys():
        help = 'For a key that has no password, write `password: ""`.'
        raise Problem("invalid-spec", f"`{kind}` takes {_LOGIN}", node.key, help)
    templates, parts, secrets = SignInTemplates(workspace), list[Code](), list[Secret]()
    for part in (node["username"], node["password"]):
        if isinstance(part.value, str):
            parts.append(("lambda: ", workspace.templates.data(part, templates.scope).code))
        else:
            secrets.append(read_secret(workspace, part))
            parts.append(secrets[-1].code)
    return templates.scheme(kind, made_by, *parts, secrets=tuple(secrets))


_SECRETS = {
    "access_key_id": ref("secret", "Where the access key's id is."),
    "secret_access_key": ref("secret", "Where the secret access key is."),
    "session_token": ref("secret", "Where the token of temporary credentials is."),
}
_SETTING = r"^\{ *settings\.\w+ *\}$"
_SCOPE = {
    "region": of(
        "string", "Such as `eu-west-1`. Default: the host's.", pattern=f"^[a-z0-9-]+$|{_SETTING}"
    ),
    "service": of(
        "string", "Such as `s3`. Default: the host's.", pattern=f"^[A-Za-z0-9.-]+$|{_SETTING}"
    ),
}
_SIGNED = "algorithm content-sha256 credential date security-token signature signedheaders".split()


@auth_scheme(
    "aws", mapping("Signs with SigV4.", _SECRETS | _SCOPE, ["access_key_id", "secret_access_key"])
)
def read_aws(node: Node, workspace: Workspace, entry: ServiceEntry) -> Scheme:
    secrets = tuple(read_secret(workspace, node[key]) for key in _SECRETS if key in node)
    for key in _SCOPE.keys() & node.value.keys():
        check_settings_in(workspace, node[key])
    scope = {key: given(node.get(key)) for key in _SCOPE}
    code = call("AwsSignature", *(secret.code for secret in secrets), **scope)
    return Scheme("aws", code, secrets, tuple(("header", f"x-amz-{name}") for name in _SIGNED))
