"""Leaves a blank for each argument that the vendor does not describe."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from toolc.core.code import snake_case
from toolc.core.sources import Node
from toolc.openapi import Input, Operation

# These mean something else for each kind of record.
_GENERAL = re.compile(
    r"id|pk|uuid|key|slug|index|number|name|title|body|content|description|type|kind|state|status"
    r"|value|data|url|file|text|message|code|sort|filter|q|query"
)


def stubs(
    undescribed: Mapping[str, tuple[Operation, list[Input]]], types: Mapping[str, Node]
) -> tuple[dict[str, dict[str, Any]], dict[str, Any]]:
    """Return each tool's `args`, and the new `types` that hold the texts which tools share."""
    meanings = {
        tool: {entry.name: _meaning(operation, entry) for entry in inputs}
        for tool, (operation, inputs) in undescribed.items()
    }
    uses = Counter(meaning for names in meanings.values() for meaning in names.values())
    texts = {name for name, node in types.items() if [*dict(node.items())] == ["description"]}
    new = [meaning for meaning, count in uses.items() if count > 1 and meaning not in types]
    shared = {*texts, *new}
    args = {
        tool: {
            name: {"type": meaning} if meaning in shared else {"description": ""}
            for name, meaning in names.items()
        }
        for tool, names in meanings.items()
    }
    return args, {meaning: {"description": ""} for meaning in new}


def _meaning(operation: Operation, entry: Input) -> str:
    """Name what an input stands for, such as `IssueTitle`."""
    words = snake_case(entry.name)
    if _GENERAL.fullmatch(words):
        path = operation.path
        before = path.partition(f"{{{entry.key}}}")[0] if entry.place == "path" else path
        resource = [part for part in before.split("/") if part and "{" not in part][-1:]
        singular = re.sub(r"(?<![sui])s$", "", re.sub("ies$", "y", "".join(resource)))
        words = f"{snake_case(singular)}_{words}"
    name = "".join(word.capitalize() for word in words.split("_"))[:60]
    return name if name[:1].isalpha() else f"Value{name}"
