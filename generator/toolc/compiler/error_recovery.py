"""Checks the expressions of a tool whose form is wrong, so that one build shows all its errors.

The faulty parts are cut from a copy. Only errors that the cutting cannot have caused are kept.
"""

import copy
import re
from collections.abc import Iterator
from typing import Any

from toolc.compiler.spec_schema import validate
from toolc.compiler.tools import written_tool
from toolc.compiler.workspace import Workspace
from toolc.diagnostics import Diagnostic
from toolc.loader import Node
from toolc.runtime.scalars import dump_json

_MAX_REMOVALS = 10
_EXPRESSION_RULES = (
    "syntax",
    "unknown-name",
    "unknown-field",
    "wrong-type",
    "wrong-call",
    "not-allowed",
)
# A part that was cut may have brought these into scope without naming them.
_IMPLIED_NAMES = {"item", "page", "response", "status"}


def errors_behind(workspace: Workspace, name: str, tool: Node) -> Iterator[Diagnostic]:
    fixed, words = tool.holding(copy.deepcopy(tool.value)), set[str]()
    root = Node({"tools": {name: fixed.value}}, tool.source)
    for _ in range(_MAX_REMOVALS):
        if (problem := next(validate(root), None)) is None:
            break
        path, diagnostic = problem
        key = re.match(r"Unknown key `(.*?)`\.", diagnostic.message)
        if not (path := (*path[2:], *([key[1]] if key else []))):
            return
        words.update(re.findall(r"\w+", dump_json([path[-1], _cut(fixed, path)])))
    else:
        return
    fixed.value.setdefault("description", "Unknown.")
    found, first = workspace.diagnostics, len(workspace.diagnostics)
    with workspace.reporting():
        written_tool(workspace, name, fixed)
    behind, found[first:] = found[first:], []
    for diagnostic in behind:
        span = diagnostic.place.span
        subject = {*re.findall(r"\w+", span.text[span.start : span.end])}
        may_be_false = "operation" in words or subject & (words | _IMPLIED_NAMES)
        # A `call` step may seem to lack the arguments that were cut.
        is_of_call = isinstance(diagnostic.place, Node) and diagnostic.place.path[-1] == "call"
        is_guess = (diagnostic.rule.startswith("unknown") and may_be_false) or is_of_call
        if diagnostic.rule in _EXPRESSION_RULES and not is_guess:
            yield diagnostic


def _cut(tool: Node, path: tuple[Any, ...]) -> Any:
    """Remove a part, and return it. A step or an argument leaves an empty one in its place."""
    parent = tool
    for key in path[:-1]:
        parent = parent[key]
    removed = parent[path[-1]].value
    if path[0] == "args" and path[1:]:
        tool.value["args"][path[1]] = {}
    elif isinstance(path[-1], str):
        parent.value.pop(path[-1], None)
    elif path[:-1] == ("steps",):
        parent.value[path[-1]] = {"let": {}}
    else:
        return _cut(tool, path[:-1])
    return removed
