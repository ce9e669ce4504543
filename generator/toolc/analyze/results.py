"""What a tool tells the model."""

from collections.abc import Iterator

from toolc.analyze.workspace import Workspace
from toolc.core.code import Code
from toolc.core.sources import Node
from toolc.expressions import Scope, Shape
from toolc.expressions.operands import field_shape
from toolc.ir import Line, Listing


def read_result(workspace: Workspace, node: Node, scope: Scope) -> tuple[Line | Listing, ...]:
    return tuple(
        _listing(workspace, section, scope)
        if "each" in section
        else _line(workspace, section, scope)
        for section in list(node) or [node]
    )


def result_templates(node: Node) -> Iterator[str]:
    if isinstance(node.value, str):
        yield node.value
    for child in [
        child for key, child in node.items() if key not in ("each", "if", "limit")
    ] or node:
        yield from result_templates(child)


def check_fields(workspace: Workspace, fields: Node, reply: Shape) -> None:
    for node in fields:
        shape, owner = reply, "the reply"
        try:
            for name in [node.value] if node.value in reply.fields else node.value.split("."):
                for _ in range(8):
                    shape = shape.item if shape.kind == "list" else shape
                shape, owner = field_shape(shape, name, owner), name
        except ValueError as error:
            message = error.args[0].replace("`the reply`", "The reply")
            workspace.error("unknown-field", message, node, error.args[1])


def _condition(workspace: Workspace, node: Node, scope: Scope) -> Code | None:
    return workspace.templates.condition(node["if"], scope) if "if" in node else None


def _line(workspace: Workspace, node: Node, scope: Scope, in_list: bool = False) -> Line:
    template = node["line"] if isinstance(node.value, dict) else node
    text = workspace.templates.text(template, scope, "show_inline" if in_list else "show")
    return Line(text, _condition(workspace, node, scope))


def _listing(workspace: Workspace, node: Node, scope: Scope) -> Listing:
    templates = workspace.templates
    items = templates.items(node["each"], scope)
    inner = scope.binding("item", items.shape.item, "item")
    texts = {k: templates.text(node[k], scope) for k in ("header", "footer", "empty") if k in node}
    return Listing(
        items=items.code,
        lines=tuple(
            _line(workspace, line, inner, True) for line in list(node["line"]) or [node["line"]]
        ),
        limit=templates.integer(node["limit"], scope) if "limit" in node else None,
        condition=_condition(workspace, node, scope),
        **texts,
    )
