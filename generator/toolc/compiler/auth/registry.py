"""The registry of auth schemes."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from toolc.compiler.syntax import SECRET_KEYS, mapping, of
from toolc.compiler.workspace import ServiceEntry, Workspace, one_key
from toolc.ir import Schema, Scheme
from toolc.loader import Node
from toolc.runtime.scalars import dump_json

_Read = Callable[[Node, Workspace, ServiceEntry], Scheme]


@dataclass(frozen=True)
class SchemeKind:
    schema: Schema
    read: _Read


AUTH_SCHEMES: dict[str, SchemeKind] = {}


def auth_scheme(key: str, schema: Schema) -> Callable[[_Read], _Read]:
    """Register the function that reads what stands under `auth.KEY`."""

    def register(read: _Read) -> _Read:
        AUTH_SCHEMES[key] = SchemeKind(schema, read)
        return read

    return register


def read_scheme(node: Node, workspace: Workspace, entry: ServiceEntry) -> Scheme:
    key = one_key(node, AUTH_SCHEMES)
    written = dict(sorted(node.value[key].items())) if node[key].items() else node.value[key]
    return replace(AUTH_SCHEMES[key].read(node[key], workspace, entry), written=dump_json(written))


def auth_schema() -> Schema:
    ways = {key: AUTH_SCHEMES[key].schema for key in sorted(AUTH_SCHEMES)}
    source = mapping("A secret's source, or an auth scheme.", SECRET_KEYS | ways)
    more = {
        "optional": of("boolean", "Sends the request without credentials when they are not set."),
        "schemes": of(
            "object",
            "Where the secret of each of the document's security schemes is kept.",
            additionalProperties=source,
        ),
    }
    return mapping("One way to authenticate, such as `{bearer: {env: MY_TOKEN}}`.", ways | more)
