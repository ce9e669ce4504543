"""What every auth scheme that has a token takes: where the token goes, and when it has ended."""

from toolc.compiler.auth.keys import KEY_PLACES
from toolc.compiler.auth.templates import SignInTemplates
from toolc.compiler.syntax import by_type, of, ref
from toolc.diagnostics import Problem
from toolc.expressions import ANY
from toolc.expressions.shapes import INTEGER
from toolc.expressions.usage import RULE
from toolc.loader import Node
from toolc.printer import Code, Text, given

TOKEN_KEYS = {
    **KEY_PLACES,
    "prefix": of("string", "Text before the token. Default: `Bearer `, if no place is named."),
    "renew_on": by_type(
        "What says that the token has ended: statuses, or an expression. Default: [401].",
        {
            "array": {"items": {"type": "integer", "minimum": 400, "maximum": 499}},
            "string": ref("expression", "From `status` and `response`: whether it has ended."),
        },
    ),
}


def token_options(node: Node, templates: SignInTemplates) -> dict[str, Code | None]:
    places = [key for key in KEY_PLACES if node.text(key)]
    if len(places) > 1:
        raise Problem("invalid-spec", "The token goes in one place.", node[places[1]].key)
    options: dict[str, Code | None] = {key: Text(node.text(key)) for key in places}
    if places or "prefix" in node:
        options["prefix"] = Text(node.text("prefix"))
    return options | {"renew_on": _renew_on(node["renew_on"], templates)}


def token_slots(node: Node) -> tuple[tuple[str, str], ...]:
    """Return the parameter that the token fills, which is then no argument of an operation."""
    return tuple((key, node.text(key).lower()) for key in KEY_PLACES if node.text(key))


def _renew_on(node: Node, templates: SignInTemplates) -> Code | None:
    if not isinstance(node.value, str):
        return given(node.value)
    scope = templates.scope.binding("status", INTEGER).binding("response", ANY)
    rule = templates.workspace.templates.expression(node, scope, RULE).code
    return (f"lambda {scope.variable('status')}, {scope.variable('response')}: ", rule)
