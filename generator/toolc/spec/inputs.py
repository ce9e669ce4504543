"""The places in a spec that name a file or a folder."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from toolc.core.sources import Node
from toolc.spec.csv_tables import is_csv

# A `secret` is read when a tool is called. Every other kind is an input of the build.
Kind = Literal["document", "table", "python", "sql", "secret"]

# `*` stands for one key or item, and `**` for any number of them.
PLACES: dict[str, Kind] = {
    "services.*.openapi": "document",
    "services.*.overlays.*": "document",
    "services.*.auth.**.file": "secret",
    "services.*.auth.**.python": "python",
    "services.*.auth.**.python.function": "python",
    "services.*.headers.*.file": "secret",
    "services.*.database.file": "secret",
    "services.*.schema": "sql",
    "secrets.*.file": "secret",
    "tables.*": "table",
    "tables.*.csv": "table",
    "tools.*.steps.**.python": "python",
    "tools.*.steps.**.sql": "sql",
    "tools.*.steps.**.sql.*": "sql",
}


def named_paths(spec: Node) -> Iterator[tuple[Kind, Path]]:
    """Yield what a spec names, whether or not it exists. The spec need not be valid."""
    for place, kind in PLACES.items():
        for node in _at(spec, place.split(".")):
            name = node.value
            if not isinstance(name, str) or not name or "\0" in name:
                continue
            if kind == "table" and not is_csv(spec["tables"][node.path[1]]):
                continue
            if kind == "sql" and node.path[0] == "tools" and not name.lower().endswith(".sql"):
                continue
            if kind == "python":
                name = name.strip().rpartition(":")[0] or name
            yield kind, node.beside(os.path.expanduser(name) if kind == "secret" else name)


def _at(node: Node, keys: Sequence[str]) -> Iterator[Node]:
    if not keys:
        yield node
    elif keys[0] in ("*", "**"):
        is_deep = keys[0] == "**"
        if is_deep:
            yield from _at(node, keys[1:])
        for child in [child for _, child in node.items()] or node:
            yield from _at(child, keys if is_deep else keys[1:])
    elif keys[0] in node:
        yield from _at(node[keys[0]], keys[1:])
