"""`paginate` and `poll`: a request that is made more than once."""

import math
import re
from collections.abc import Callable

from toolc.compiler.requests import Request
from toolc.compiler.steps.reader import StepReader
from toolc.diagnostics import Problem
from toolc.expressions import Shape
from toolc.expressions.dataflow import need_code
from toolc.expressions.shapes import list_shape
from toolc.expressions.usage import RULE, Usage
from toolc.ir import Argument
from toolc.loader import Node
from toolc.printer import Code, Text, call, given, seconds
from toolc.runtime.truncation import Need

# Given the request's variable, what is needed of the value and whether the model may filter it,
# it returns the call to await.
Repeating = Callable[[str, Need, bool], Code]
_DEFAULT_ITEMS = 100


def read_repeating(
    reader: StepReader, request: Request, node: Node, reply: Shape
) -> tuple[Repeating | None, Shape]:
    """Return how the request is repeated, and the shape of what that gives."""
    key = next((key for key in ("paginate", "poll") if key in node), None)
    if key and request.writes:
        message = f"A write cannot be {'paginated' if key == 'paginate' else 'polled'}."
        help = "If this request only reads, say `effect: read`."
        raise Problem("invalid-spec", message, node[key].key, help)
    if key == "paginate":
        return _paginated(reader, node[key], reply)
    return _polled(reader, node[key], reply) if key else None, reply


def _paginated(reader: StepReader, node: Node, page: Shape) -> tuple[Repeating, Shape]:
    kind = node.get("by", "cursor" if "next" in node and "param" in node else "link")
    if "by" not in node and "param" in node and "next" not in node:
        help = "Add `next` for a cursor, or `by: page` or `by: offset`."
        raise Problem(
            "missing-key", "It is not clear what goes into `param`.", node["param"].key, help
        )
    for key in {"cursor": ("param", "next"), "link": ()}.get(kind, ("param",)):
        if key not in node:
            raise Problem("missing-key", f"Paging by {kind} needs `{key}`.", node.key)
    scope = reader.scope.binding("page", page)
    taking = f"lambda {scope.variable('page')}: "
    if "items" not in node and page.kind == "record":
        help = "Say where they are, as in `items: page.results`."
        raise Problem("missing-key", "A page is no bare list, so it needs `items`.", node.key, help)
    items = reader.templates.items(
        node["items"] if "items" in node else node.holding("page"), scope
    )
    following = None
    if "next" in node:
        # The last page often lacks it, whatever its schema says.
        following = reader.templates.expression(
            node["next"], scope, Usage(may_be_missing=True)
        ).code
    options: dict[str, Code | None] = {
        "by": Text(kind),
        "items": (taking, items.code),
        "next": (taking, following) if following else None,
        "param": given(node.get("param")),
        "place": given(node.get("in")),
        "start": given(node.get("start")),
        "skip": _skip(reader, node["skip"]) if "skip" in node else None,
        "max_items": _max_items(reader, node["max_items"]),
        "max_pages": given(node.get("max_pages")),
        "computes_items": None if re.fullmatch(r"[\w.]*", node.text("items")) else "True",
    }

    def fetch(request: str, need: Need, is_queried: bool) -> Code:
        queried = "True" if is_queried else None
        return call("fetch_pages", request, **options, need=need_code(need), queried=queried)

    return fetch, list_shape(items.shape.item)


def _argument(reader: StepReader, node: Node) -> Argument | None:
    named = re.fullmatch(r"\{ *(?:args\.)?(\w+) *\}", node.value)
    return reader.arguments.by_name.get(named[1]) if named else None


def _skip(reader: StepReader, node: Node) -> Code:
    argument = _argument(reader, node)
    if not argument or (value := reader.scope.read("args", argument.name)).shape.kind != "integer":
        message = "`skip` is an argument whose type is `integer`."
        raise Problem("invalid-spec", message, node, 'Write `skip: "{skip}"`.')
    if argument.name in reader.continuing:
        message = f"`paginate` has `{argument.name}` already, so entries would be skipped twice."
        raise Problem("invalid-spec", message, reader.continuing[argument.name], "Remove this.")
    return value.code


def _max_items(reader: StepReader, node: Node) -> Code | None:
    if not isinstance(node.value, str):
        return given(node.value)
    argument = _argument(reader, node)
    if not (argument and argument.schema.keys() & {"maximum", "exclusiveMaximum", "enum"}):
        message = "`max_items` is a number, or an argument that has a `maximum`."
        raise Problem("invalid-spec", message, node, 'Write `max_items: "{limit}"`.')
    if not argument.required and argument.schema.get("default") is None:
        message = f"`{argument.name}` may be left out, and then `max_items` would be missing."
        raise Problem("invalid-spec", message, node, "Give the argument a `default`.")
    return reader.templates.integer(node, reader.scope)


def most_paged(reader: StepReader, paginate: Node) -> int | None:
    """Return the most items that any call can get, or None if `max_items` has a mistake."""
    if not isinstance(most := paginate.get("max_items", _DEFAULT_ITEMS), str):
        return most if isinstance(most, int) else None
    argument = _argument(reader, paginate["max_items"])
    schema = argument.schema if argument else {}
    choices = [choice for choice in schema.get("enum", ()) if isinstance(choice, int)]
    bounds = [max(choices)] if choices else []
    if "maximum" in schema:
        bounds.append(math.floor(schema["maximum"]))
    if "exclusiveMaximum" in schema:
        bounds.append(math.ceil(schema["exclusiveMaximum"]) - 1)
    return min(bounds, default=None)


def _polled(reader: StepReader, node: Node, reply: Shape) -> Repeating:
    scope = reader.scope.binding("response", reply)
    taking = f"lambda {scope.variable('response')}: "
    # The model is not to see a context value, and a path may hold one.
    is_private = bool(reader.context_of(reader.scope.used))
    if "else" in node and "result" in node:
        message = "At its timeout a `poll` ends with `else` or with `result`, not both."
        raise Problem("invalid-spec", message, node["result"].key)
    reader.ends_early |= "result" in node
    options = {
        "until": (taking, reader.templates.expression(node["until"], scope, RULE).code),
        "every": seconds(node.get("every")),
        "timeout": seconds(node.get("timeout")),
        "otherwise": (taking, reader.templates.text(node["else"], scope))
        if "else" in node
        else None,
        "result": (taking, reader.templates.text(node["result"], scope))
        if "result" in node
        else None,
        "shows_path": "False"
        if is_private and not node.value.keys() & {"else", "result"}
        else None,
    }
    return lambda request, need, is_queried: call("poll_until", request, **options)
