"""Chooses operations by tag, method, path and id."""

import re
from collections.abc import Callable

from toolc.diagnostics import Diagnostic, did_you_mean
from toolc.loader import Node
from toolc.openapi.document import Document
from toolc.openapi.operations import Operation

_USUAL_METHODS = ("get", "put", "post", "delete", "patch", "head", "options")
_SPELLINGS: dict[str, Callable[[Operation], list[str]]] = {
    "tags": lambda operation: operation.tags,
    "methods": lambda operation: [operation.method],
    "paths": lambda operation: [operation.path],
    "ids": lambda operation: [operation.id, operation.route, operation.name],
}


def select(document: Document, choice: Node, diagnostics: list[Diagnostic]) -> list[Operation]:
    """Apply a service's `operations`. An entry that matches nothing is an error."""

    def matching(kind: str, patterns: Node) -> set[int]:
        found: set[int] = set()
        spelt = [_SPELLINGS[kind](operation) for operation in document.operations]
        exact: dict[str, set[int]] = {}
        for index, names in enumerate(spelt):
            for name in names:
                exact.setdefault(name, set()).add(index)
        for pattern in patterns:
            # A long list of ids is not to cost its length times the document's.
            if kind == "ids" and "*" not in pattern.value and pattern.value in exact:
                found |= exact[pattern.value]
                continue
            source = ".*".join(map(re.escape, re.split(r"\*+", pattern.value)))
            matches = re.compile(
                source, re.IGNORECASE if kind in ("tags", "methods") else 0
            ).fullmatch
            hits = {index for index, names in enumerate(spelt) if any(map(matches, names))}
            if not hits and not (kind == "methods" and pattern.value.lower() in _USUAL_METHODS):
                hint = did_you_mean(pattern.value, {name for names in spelt for name in names})
                message = f"No operation has the {kind[:-1]} `{pattern.value}`.{hint}"
                help = f"`toolc import {document.root.source.file}` lists the operations."
                diagnostics.append(Diagnostic("unknown-operation", message, pattern, help))
            found |= hits
        return found

    def filtered(node: Node) -> set[int] | None:
        if isinstance(node.value, list):
            return matching("ids", node)
        filters = [matching(kind, node[kind]) for kind in _SPELLINGS if kind in node]
        return set.intersection(*filters) if filters else None

    if choice.value is None:
        return []
    chosen, included = filtered(choice), filtered(choice["include"])
    if chosen is None and included is None:
        chosen = set(range(len(document.operations)))
    kept = ((chosen or set()) | (included or set())) - (filtered(choice["exclude"]) or set())
    return [document.operations[index] for index in sorted(kept)]
