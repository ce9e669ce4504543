"""The registry of the ways of signing in."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from toolc.core.sources import Node
from toolc.ir import Schema, Scheme
from toolc.reading.secrets import one_key
from toolc.reading.syntax import SECRET_KEYS, mapping, of
from toolc.reading.workspace import ServiceEntry, Workspace
from toolc.runtime.scalars import dump_json

_Read = Callable[[Node, Workspace, ServiceEntry], Scheme]


@dataclass(frozen=True)
class Way:
    schema: Schema
    read: _Read


WAYS: dict[str, Way] = {}


def way(key: str, schema: Schema) -> Callable[[_Read], _Read]:
    """Register the function that reads what stands under `auth.KEY`."""

    def register(read: _Read) -> _Read:
        WAYS[key] = Way(schema, read)
        return read

    return register


def read_scheme(node: Node, workspace: Workspace, entry: ServiceEntry) -> Scheme:
    key = one_key(node, WAYS)
    written = dict(sorted(node.value[key].items())) if node[key].items() else node.value[key]
    return replace(WAYS[key].read(node[key], workspace, entry), written=dump_json(written))


def auth_schema() -> Schema:
    ways = {key: WAYS[key].schema for key in sorted(WAYS)}
    source = mapping("A secret's source, or a way of signing in.", SECRET_KEYS | ways)
    more = {
        "optional": of("boolean", "Sends the request without credentials when they are not set."),
        "schemes": of(
            "object",
            "Where the secret of each of the document's security schemes is kept.",
            additionalProperties=source,
        ),
    }
    return mapping("One way to authenticate, such as `{bearer: {env: MY_TOKEN}}`.", ways | more)
