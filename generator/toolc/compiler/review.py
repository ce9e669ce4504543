"""A tool's `confirm` and `review`: who must approve its writes, and when."""

from dataclasses import replace
from functools import partial

from toolc.compiler.steps import StepReader
from toolc.compiler.steps.call import check_arguments, inputs_of
from toolc.compiler.syntax import one_line
from toolc.diagnostics import Problem
from toolc.expressions import present_fields
from toolc.expressions.shapes import TEXT, record_shape
from toolc.ir import Review
from toolc.loader import Node
from toolc.printer import Code, Text, call

_DRAFT = record_shape(dict.fromkeys(("id", "preview", "owner", "url"), TEXT))


def prepare_approval(reader: StepReader, name: str, tool: Node) -> None:
    """Give the reader what it compiles before the tool's first write."""
    confirm = tool["confirm"]
    preview = confirm["preview"] if isinstance(confirm.value, dict) else confirm
    reader.preview = preview if isinstance(preview.value, str) and preview.value else None
    if "when" in confirm:
        reader.conditions.append((partial(call, "confirm_if"), confirm["when"]))
    if "review" in tool:
        when = tool["review"]["when"] if "when" in tool["review"] else None
        reader.conditions.append((partial(call, "review_if", Text(name)), when))


def read_reviews(reader: StepReader, name: str, tool: Node) -> tuple[Review, ...]:
    """Return the tool's own review, and those of the tools that it calls."""
    reviews = [review for _, action in reader.actions.values() for review in action.reviews]
    if "review" in tool:
        node, notify = tool["review"], {}
        if "notify" in node:
            with reader.workspace.reporting():
                notify = _notify(reader, node["notify"])
        code = call("Review", Text(node.value["by"]), **notify)
        reviews.insert(0, Review(name, node.value["by"], condition_text(node), code))
    return tuple(dict.fromkeys(reviews))


def condition_text(node: Node) -> str:
    return one_line(node.value["when"]) if "when" in node else ""


def _notify(reader: StepReader, node: Node) -> dict[str, Code]:
    # A caller's draft may enter review before this tool has any arguments.
    scope = replace(reader.scope, spaces={**reader.scope.spaces, "args": {}}, names={}, part=None)
    scope = scope.binding("draft", _DRAFT)
    tool, _ = reader.workspace.find_tool(node["call"])
    given = reader.templates.arguments(node["with"], scope, tool.sent_whole)
    if tool.reviews:
        message = f"`{tool.name}` needs a review itself, and a notice is sent unconfirmed."
        raise Problem("invalid-spec", message, node["call"])
    check_arguments(reader.workspace, tool, given, node)
    reader.scope.used.update(inputs_of(tool))
    arguments = (f"lambda {scope.variable('draft')}: ", present_fields(given))
    return {"notify": Text(tool.name), "notify_with": arguments}
