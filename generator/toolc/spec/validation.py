"""Checks a spec against the published schema, and says what is wrong in the spec's own terms."""

import functools
import json
from collections.abc import Iterator
from importlib import resources

from toolc.core.diagnostics import Diagnostic, did_you_mean, listed
from toolc.core.sources import Node
from toolc.core.sources.checking import FileFormat

# What people write out of habit, where spelling alone would not lead to the right key.
_HABITS = {
    "parameters": "args",
    "params": "query",
    "arguments": "args",
    "body": "json",
    "url": "base_url",
    "returns": "result",
    "output": "result",
    "min": "minimum",
    "max": "maximum",
    "choices": "enum",
    "retries": "retry",
    "when_to_use": "use_when",
    "when_not_to_use": "avoid_when",
}
_ADVICE = {
    "method": "The method is a key whose value is the path: `get: /orders/{id}`.",
    "path": "The method is a key whose value is the path: `get: /orders/{id}`.",
    "$ref": "Name a schema under `types`, and use it as `type: Name`.",
    "$defs": "Name a schema under `types`, and use it as `type: Name`.",
}
_STEP_KINDS = ("let", "require", "require_all", "if", "request", "python")


def schema_text() -> str:
    return (resources.files("toolc.spec") / "schema.json").read_text("utf-8")


@functools.cache
def _format() -> FileFormat:
    schema = json.loads(schema_text())
    return FileFormat(schema, "A spec", "invalid-spec", _HABITS, _ADVICE, _type_advice)


def validate(root: Node) -> Iterator[tuple[tuple[str | int, ...], Diagnostic]]:
    """Yield each problem with the path of the value that has it."""
    yield from _format().problems(root)
    for _, tool in root["tools"].items():
        for step in tool["steps"]:
            if isinstance(step.value, dict) and not step.value.keys() & {*_STEP_KINDS}:
                hints = (did_you_mean(key, _STEP_KINDS) for key in step.value if key != "result")
                message = f"This step does not say what it does.{next(filter(None, hints), '')}"
                help = f"A step has one of {listed(_STEP_KINDS)}."
                yield step.path, Diagnostic("invalid-spec", message, step, help)


def _type_advice(node: Node) -> str:
    if node.path[-1:] == ("required",) and isinstance(node.value, bool):
        return "An argument is required unless it has a `default` or `optional: true`."
    return ""
