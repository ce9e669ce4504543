"""The tests that are marked as examples for the model."""

from typing import Any

from toolc.compiler.workspace import Workspace
from toolc.ir import Tool
from toolc.loader import Node
from toolc.runtime.errors import ArgumentError
from toolc.runtime.validation.arguments import checked_arguments


def read_examples(workspace: Workspace, tests: Node, tool: Tool) -> tuple[dict[str, Any], ...]:
    examples = []
    for test in tests:
        if not test.get("example"):
            continue
        try:
            examples.append(checked_arguments(test.get("args"), tool.parameters))
        except ArgumentError as error:
            fault = str(error).splitlines()[-1].removeprefix("- ").rstrip(".")
            message = f"An example must have valid arguments ({fault})."
            workspace.error("invalid-spec", message, test["example"].key)
    return tuple(examples)
