"""Checks a spec against the published schema, and says what is wrong in the spec's own terms."""

import functools
import json
import re
from collections.abc import Iterator
from decimal import Decimal
from importlib import resources
from typing import Any

from jsonschema import Draft202012Validator, ValidationError

from toolc.diagnostics import Diagnostic, did_you_mean, listed
from toolc.sources import Node

_TYPE_WORDS = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "`true` or `false`",
    "array": "a list",
    "object": "a mapping",
    "null": "empty",
}
_BOUND_WORDS = {
    "minimum": "be at least {}",
    "maximum": "be at most {}",
    "exclusiveMinimum": "be greater than {}",
    "minItems": "not be empty",
    "minLength": "not be empty",
    "maxLength": "be a single character",
    "pattern": "match the pattern `{}`",
}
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
def _validator() -> Draft202012Validator:
    return Draft202012Validator(json.loads(schema_text()))


def validate(root: Node) -> Iterator[tuple[tuple[str | int, ...], Diagnostic]]:
    """Yield each problem with the path of the value that has it."""
    for error in _validator().iter_errors(root.value):
        node = root
        for key in error.absolute_path:
            node = node[key]
        yield from ((node.path, diagnostic) for diagnostic in _explain(error, node))
    for _, tool in root["tools"].items():
        for step in tool["steps"]:
            if isinstance(step.value, dict) and not step.value.keys() & {*_STEP_KINDS}:
                hints = (did_you_mean(key, _STEP_KINDS) for key in step.value if key != "result")
                message = f"This step does not say what it does.{next(filter(None, hints), '')}"
                help = f"A step has one of {listed(_STEP_KINDS)}."
                yield step.path, Diagnostic("invalid-spec", message, step, help)


def _explain(error: ValidationError, node: Node) -> Iterator[Diagnostic]:
    schema: Any = error.schema
    keyword, expected, label = str(error.validator), error.validator_value, _label(node)
    about = schema.get("description", "")
    if "propertyNames" in list(error.schema_path)[-2:-1]:
        name = str(error.instance)
        yield Diagnostic(
            "invalid-name", f"`{name}` cannot be a name here.", node[name].key, f"Use {about}."
        )
    elif keyword == "additionalProperties":
        yield from (
            _unknown_key(key, child, schema["properties"])
            for key, child in node.items()
            if key not in schema["properties"]
        )
    elif keyword == "required":
        unknown = [key for key in node.value if key not in schema["properties"]]
        for key in schema["required"]:
            # A misspelt key is reported once, as that.
            if repr(key) in error.message and not any(did_you_mean(k, [key]) for k in unknown):
                help = f"`{key}`: {schema['properties'][key]['description']}"
                yield Diagnostic("missing-key", f"{label} needs `{key}`.", node.key, help)
    elif keyword == "type":
        types = [expected] if isinstance(expected, str) else list(schema["type"])
        wanted = " or ".join(_TYPE_WORDS[name] for name in types)
        message = f"{label} must be {wanted}, not {_found(node.value)}."
        yield Diagnostic("invalid-spec", message, node, _type_advice(node, types) or about)
    elif keyword == "enum":
        values = [str(value) for value in schema["enum"]]
        hint = did_you_mean(str(node.value), values)
        message = f"{label} must be {'one of ' * (len(values) > 1)}{listed(values)}.{hint}"
        yield Diagnostic("invalid-spec", message, node, about)
    else:
        words = _BOUND_WORDS.get(keyword, "be written differently").format(expected)
        yield Diagnostic("invalid-spec", f"{label} must {words}.", node, about)


def _unknown_key(key: str, node: Node, known: dict[str, Any]) -> Diagnostic:
    meant = _HABITS[key] if _HABITS.get(key) in known else key
    message = f"Unknown key `{key}`.{did_you_mean(meant, known)}"
    help = _ADVICE.get(key) or f"The keys allowed here: {listed(known, 18)}."
    return Diagnostic("unknown-key", message, node.key, help)


def _label(node: Node) -> str:
    if not node.path:
        return "A spec"
    *before, last = node.path
    return (
        f"`{last}`"
        if isinstance(last, str)
        else f"Item {last + 1} of `{before[-1] if before else 'the file'}`"
    )


def _found(value: Any) -> str:
    if value is None:
        return "empty"
    if isinstance(value, dict | list):
        return "a mapping" if isinstance(value, dict) else "a list"
    if isinstance(value, bool):
        return f"`{str(value).lower()}`"
    # What stands where a secret's source belongs is probably the secret.
    return f"the number {value}" if isinstance(value, int | Decimal) else "text"


def _type_advice(node: Node, types: list[str]) -> str:
    key, value = node.path[-1] if node.path else "", node.value
    if key == "required" and isinstance(value, bool):
        return "An argument is required unless it has a `default` or `optional: true`."
    if "boolean" in types and str(value).lower() in ("yes", "no", "on", "off"):
        return f"YAML 1.2 reads `{value}` as text. Write `true` or `false`."
    if "string" in types and isinstance(value, dict) and len(value) == 1:
        return "A colon and a space inside text start a mapping. Put the text in quotes."
    if "string" in types and isinstance(value, bool | int | Decimal):
        return "Put it in quotes."
    if types == ["array"] and isinstance(value, str) and re.fullmatch(r"[\w/*. -]{1,40}", value):
        return f"Write `[{value}]`."
    return ""
