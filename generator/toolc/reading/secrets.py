"""The place of a secret, as a spec names it."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from toolc.core.diagnostics import Problem, listed
from toolc.core.sources import Node
from toolc.ir import Secret
from toolc.reading.syntax import SECRET_KEYS
from toolc.reading.workspace import Workspace


def one_key(node: Node, keys: Collection[str]) -> Any:
    given = [key for key in keys if key in node]
    if len(given) != 1:
        message = f"`{node.path[-1]}` needs exactly one of {listed(keys)}."
        raise Problem("invalid-spec", message, node)
    return given[0]


def optional_secret(workspace: Workspace, node: Node) -> Secret | None:
    return None if node.value is None else read_secret(workspace, node)


def read_secret(workspace: Workspace, node: Node) -> Secret:
    source = one_key(node, SECRET_KEYS)
    name = written = node.value[source]
    if source != "file" and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        message = f"`{source}` takes a name, such as `DESK_TOKEN`, and never the secret itself."
        raise Problem("invalid-spec", message, node[source].key)
    if source == "context":
        workspace.context_secrets.add(name)
    if source == "file" and not (name.startswith(("~", "/")) or Path(name).is_absolute()):
        name = Path(os.path.relpath(node.beside(name), workspace.output)).as_posix()
    return Secret(source, name, written)
