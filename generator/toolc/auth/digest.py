"""`digest`: a user's name and password, which answer the server's challenge."""

from toolc.auth.ways import way
from toolc.core.code import call
from toolc.core.sources import Node
from toolc.ir import Scheme
from toolc.reading.secrets import read_secret
from toolc.reading.syntax import ref
from toolc.reading.workspace import ServiceEntry, Workspace


@way("digest", ref("secret", "`user:password`, for HTTP Digest."))
def read(node: Node, workspace: Workspace, entry: ServiceEntry) -> Scheme:
    login = read_secret(workspace, node)
    return Scheme("digest", call("Digest", login.code), (login,))
