"""A document's operations, and the tool name of each."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from toolc.diagnostics import Problem
from toolc.loader import Node
from toolc.openapi.prose import operation_prose
from toolc.openapi.references import References
from toolc.printer import snake_case

MAX_NAME = 64
_METHODS = ("get", "put", "post", "delete", "patch", "head", "options", "trace", "query")


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    node: Node
    # The path item, which holds shared parameters and servers.
    parent: Node
    name: str = ""

    @property
    def id(self) -> str:
        return str(self.node.get("operationId", ""))

    @property
    def route(self) -> str:
        return f"{self.method} {self.path}"

    @property
    def tags(self) -> list[str]:
        return [str(tag.value) for tag in self.node["tags"]]

    @property
    def description(self) -> str:
        texts = [
            operation_prose(n.text("summary"), n.text("description"))
            for n in (self.node, self.parent)
        ]
        text = texts[0] or texts[1] or self._described_by_name()
        deprecated = self.node.get("deprecated") is True and "deprecated" not in text.lower()
        return f"{text}{'' if text[-1] in '.!?' else '.'} Deprecated." if deprecated else text

    def _described_by_name(self) -> str:
        words = snake_case(self.id).replace("_", " ").capitalize()
        return f"{words} ({self.route})." if words else f"Call {self.route}."


def find_operations(root: Node, references: References, problems: list[Problem]) -> list[Operation]:
    operations: list[Operation] = []
    for path, item in root["paths"].items():
        if path.startswith("x-"):
            continue
        try:
            found = {
                op.method: op for n in (references.follow(item), item) for op in _in_item(path, n)
            }
        except Problem as problem:
            at = problem.diagnostic
            problems.append(
                Problem(at.rule, f"`{path}` is skipped: {at.message}.", at.place, at.help)
            )
            continue
        operations += found.values()
    return _named(operations)


def _in_item(path: str, item: Node) -> Iterator[Operation]:
    for key, node in item.items():
        if key.lower() in _METHODS and isinstance(node.value, dict):
            yield Operation(key.upper(), path, node, item)
    for method, node in item["additionalOperations"].items():
        yield Operation(method, path, node, item)


def _named(operations: list[Operation]) -> list[Operation]:
    """Name each by its own id or route alone, so that unrelated changes rename nothing."""
    by_id = [snake_case(operation.id) for operation in operations]
    repeats = Counter(by_id)
    by_id = [name if repeats[name] == 1 else "" for name in by_id]
    names = [name or _route_name(op) for name, op in zip(by_id, operations, strict=True)]
    names = [f"op_{name}" if not name[:1].isalpha() else name for name in names]
    repeats = Counter(names)
    return [
        replace(
            op, name=fitted_name(name if id or repeats[name] == 1 else f"{name}_{_tag(op.route)}")
        )
        for op, id, name in zip(operations, by_id, names, strict=True)
    ]


def _route_name(operation: Operation) -> str:
    return snake_case(f"{operation.method.lower()} {re.sub(r'[{]', ' by ', operation.path)}")


def _tag(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]


def fitted_name(name: str) -> str:
    """Shorten a long name. Its end is kept too, since that is where long names tend to differ."""
    if len(name) <= MAX_NAME:
        return name
    return f"{name[:30].rstrip('_')}_{name[-24:].lstrip('_')}_{_tag(name)}"


PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
# How RFC 6570, API Gateway, gRPC gateways and routers spell a value that keeps its slashes.
_SPANNING = re.compile(r"(?:\+|\*{1,2})(.+)|(.+?)(?:\+|=.*(?:/|\*\*).*|:\.[*+]|:path)")


def placeholder_name(text: str, declared: Collection[str | None]) -> str:
    spanning = None if text in declared else _SPANNING.fullmatch(text)
    return spanning[1] or spanning[2] if spanning else text


def spans_segments(text: str) -> bool:
    return bool(_SPANNING.fullmatch(text))
