"""`bearer`: a token in the `Authorization` header."""

from toolc.auth.ways import way
from toolc.core.code import call
from toolc.core.sources import Node
from toolc.ir import Scheme
from toolc.reading.secrets import read_secret
from toolc.reading.syntax import ref
from toolc.reading.workspace import ServiceEntry, Workspace


@way("bearer", ref("secret", "A token, sent as `Authorization: Bearer ...`."))
def read(node: Node, workspace: Workspace, entry: ServiceEntry) -> Scheme:
    token = read_secret(workspace, node)
    return Scheme("bearer", call("Bearer", token.code), (token,))
