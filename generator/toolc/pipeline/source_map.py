"""Moves findings on a document's operations to the spec that uses them, and names their tools.

A vendor's document is not the user's to edit, and is often one line of JSON.
"""

from dataclasses import replace

from toolc.compiler.spec_files import requests_of
from toolc.compiler.workspace import Specs
from toolc.diagnostics import Diagnostic, Place, listed
from toolc.lint.subject import Excerpt
from toolc.loader import Node

# The fault itself is in the document, so these also say where.
_OF_THE_DOCUMENT = ("sloppy-document", "skipped-operation")


def pointed_at_specs(diagnostics: list[Diagnostic], specs: Specs) -> list[Diagnostic]:
    own = {root.source for root in specs.roots}
    operations: dict[str | None, Node] = {
        name: request["operation"]
        for name, tool in specs.sections["tools"].items()
        for request in reversed(requests_of(tool))
        if "operation" in request
    }
    kept: dict[object, tuple[Diagnostic, list[str]]] = {}
    for index, found in enumerate(diagnostics):
        use = found.bulk or operations.get(found.tool)
        if found.severity == "error" or not isinstance(use, Node) or found.tool is None:
            kept[index] = found, []
            continue
        node = _node(found.place)
        # Tools share a text through `types`, and it is to be fixed once.
        is_shared = node is not None and node.source in own and node.path[:1] == ("types",)
        if node and use.source in own and node.source not in own and not _is_overlaid(node):
            found = replace(found, place=use, help=_help(found), fix=None)
        key = (node.path, found.rule, found.message) if node and is_shared else index
        kept.setdefault(key, (found, []))[1].append(str(found.tool))
    return [_naming(found, tools) for found, tools in kept.values()]


def _node(place: Place) -> Node | None:
    whole = place.whole if isinstance(place, Excerpt) else place
    return whole if isinstance(whole, Node) else None


def _is_overlaid(node: Node) -> bool:
    return node.written.source.file != node.source.file


def _help(found: Diagnostic) -> str:
    if found.rule not in _OF_THE_DOCUMENT:
        return found.help
    span = found.place.span
    where = f"It is at {span.file}:{span.line}:{span.column}, which an overlay can fix."
    return f"{found.help} {where}".lstrip()


def _naming(found: Diagnostic, tools: list[str]) -> Diagnostic:
    if not tools or f"`{tools[0]}`" in found.message or found.rule == "skipped-operation":
        return found
    return replace(found, message=f"{listed(tools, 3)}: {found.message}")
