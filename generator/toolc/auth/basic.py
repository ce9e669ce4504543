"""`basic`: a user's name and password."""

from toolc.auth.ways import way
from toolc.core.code import call
from toolc.core.sources import Node
from toolc.ir import Scheme
from toolc.reading.secrets import read_secret
from toolc.reading.syntax import ref
from toolc.reading.workspace import ServiceEntry, Workspace


@way("basic", ref("secret", "`user:password`, sent as HTTP Basic."))
def read(node: Node, workspace: Workspace, entry: ServiceEntry) -> Scheme:
    login = read_secret(workspace, node)
    return Scheme("basic", call("Basic", login.code), (login,))
