"""`api_key`: a key in a header, the query or a cookie."""

from toolc.auth.ways import way
from toolc.core.code import Text, call, given
from toolc.core.sources import Node
from toolc.ir import Scheme
from toolc.reading.secrets import one_key, read_secret
from toolc.reading.syntax import HEADER_NAME, SECRET_KEYS, mapping, of
from toolc.reading.workspace import ServiceEntry, Workspace

KEY_PLACES = {
    "header": of("string", "The header that carries it.", pattern=HEADER_NAME),
    "query": of("string", "The query parameter that carries it."),
    "cookie": of("string", "The cookie that carries it.", pattern=HEADER_NAME),
}
_PREFIX = {"prefix": of("string", "Text before the key, such as `Token `.")}


@way("api_key", mapping("A key, and where it goes.", SECRET_KEYS | KEY_PLACES | _PREFIX))
def read(node: Node, workspace: Workspace, entry: ServiceEntry) -> Scheme:
    place, key = one_key(node, KEY_PLACES), read_secret(workspace, node)
    name = node.value[place]
    code = call("ApiKey", key.code, **{place: Text(name)}, prefix=given(node.get("prefix")))
    return Scheme("api_key", code, (key,), ((place, name.lower()),))
