"""Checks a spec against the published schema, and says what is wrong in the spec's own terms."""

import functools
import json
from collections.abc import Iterator
from importlib import resources
from pathlib import Path
from typing import Any

from toolc.compiler.auth import auth_schema
from toolc.compiler.steps import KINDS, kind_of, step_definitions
from toolc.compiler.syntax import CSV_KEYS
from toolc.diagnostics import Diagnostic, did_you_mean, listed
from toolc.ir import Schema
from toolc.loader import Node
from toolc.loader.node import NoPositions, Source
from toolc.loader.schema_errors import FileFormat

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


def spec_schema() -> Schema:
    """Put the schema together from its fixed frame, the kinds of step and the ways to sign in."""
    schema: Schema = json.loads(
        (resources.files("toolc.compiler") / "spec.schema.json").read_text("utf-8")
    )
    schema["$defs"] |= {"auth": auth_schema(), **step_definitions()}
    schema["$defs"]["csv"]["properties"] |= CSV_KEYS
    # A setting is a schema with the name of its variable.
    setting = schema["$defs"]["setting"]
    setting["properties"] |= schema["$defs"]["schema"]["properties"]
    return schema


def schema_text() -> str:
    return json.dumps(spec_schema(), indent=2, ensure_ascii=False) + "\n"


@functools.cache
def _format() -> FileFormat:
    schema = spec_schema()
    inner = {"request": schema["$defs"]["request"]["properties"]}
    return FileFormat(schema, "A spec", "invalid-spec", _HABITS, _ADVICE, _type_advice, inner=inner)


def written_steps(holder: Node, key: str = "steps") -> Iterator[Node]:
    """Yield a tool's steps, and those inside them."""
    for step in holder[key]:
        yield step
        kind = kind_of(step)
        if kind and kind.schema["properties"][kind.key].get("items") == {"$ref": "#/$defs/step"}:
            yield from written_steps(step, kind.key)


def is_valid(spec: Any) -> bool:
    nowhere = Source(Path(), "", NoPositions())
    return next(validate(Node(spec, nowhere)), None) is None


def validate(root: Node) -> Iterator[tuple[tuple[str | int, ...], Diagnostic]]:
    """Yield each problem with the path of the value that has it."""
    astray = dict(_tools_astray(root))
    for path, problem in _format().problems(root):
        # The others are broken too, and have the same cause.
        yield path, next(iter(astray.values())) if path[:2] in astray else problem
    for _, tool in root["tools"].items():
        for step in written_steps(tool):
            if isinstance(step.value, dict) and (of_kind := _kind_problem(step)):
                yield step.path, of_kind


def _tools_astray(root: Node) -> Iterator[tuple[tuple[str | int, ...], Diagnostic]]:
    """Find the tools that a forgotten `tools:` line has left under the section before."""
    for section in ("services", "context", "types", "secrets"):
        for name, node in root[section].items():
            if "description" in node and any(key in node for key in ("steps", "request", "result")):
                message = f"`{name}` reads like a tool, but it stands under `{section}`."
                help = "Put a line `tools:` above it."
                yield node.path, Diagnostic("invalid-spec", message, node.key, help)


def _kind_problem(step: Node) -> Diagnostic | None:
    kinds = [key for key in step.value if key in KINDS]
    if kinds[1:]:
        message = f"A step cannot have both `{kinds[0]}` and `{kinds[1]}`."
        return Diagnostic("invalid-spec", message, step[kinds[1]].key, "Make two steps of it.")
    if kinds:
        return None
    hints = (did_you_mean(key, KINDS) for key in step.value)
    message = f"This step does not say what it does.{next(filter(None, hints), '')}"
    help = f"A step has one of {listed(sorted(KINDS), len(KINDS))}."
    return Diagnostic("invalid-spec", message, step, help)


def _type_advice(node: Node) -> str:
    if node.path[-1:] == ("required",) and isinstance(node.value, bool):
        return "An argument is required unless it has a `default` or `optional: true`."
    return ""
