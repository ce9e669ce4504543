"""Load a project's spec files into one namespace."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from toolc.cache import Cache
from toolc.compiler.spec_schema import is_valid, validate, written_steps
from toolc.compiler.workspace import SECTIONS, Specs
from toolc.diagnostics import Diagnostic, Span
from toolc.loader import Node, Padded
from toolc.loader.discovery import find_specs, named_paths, read_spec, with_included
from toolc.printer import snake_case

_NUMERIC_KEYS = frozenset(
    [
        "attempts",
        "cache",
        "concurrency",
        "every",
        "exclusiveMaximum",
        "exclusiveMinimum",
        "expires",
        "header_row",
        "limit",
        "maxContains",
        "maxItems",
        "maxLength",
        "maxProperties",
        "max_chars",
        "max_items",
        "max_pages",
        "max_reply_bytes",
        "maximum",
        "minContains",
        "minItems",
        "minLength",
        "minProperties",
        "minimum",
        "multipleOf",
        "per_day",
        "per_hour",
        "per_minute",
        "per_second",
        "start",
        "status",
        "timeout",
        "version",
    ]
)
# Under these keys are the user's own data, whose keys mean nothing to toolc.
_DATA_KEYS = ("query", "json", "form", "multipart", "headers", "variables", "with", "let", "data")


def settle_zeros(root: Node, types: Mapping[str, Any]) -> Iterator[Diagnostic]:
    """Turn those that are numbers into numbers, in place, and report the others."""

    def resolved(schema: Any) -> dict[str, Any]:
        for _ in range(len(types) + 1):
            if isinstance(schema, dict) and str(schema.get("type")) in types:
                schema = types[schema["type"]]
        return schema if isinstance(schema, dict) else {}

    def visit(node: Node, schema: dict[str, Any] | None) -> Iterator[Diagnostic]:
        """`schema` describes `node` when it is data, and is None in the spec's own structure."""
        for child in [child for _, child in node.items()] or node:
            key = child.path[-1]
            if schema is not None:
                inside = resolved(schema.get("properties")).get(str(key), schema.get("items"))
                described: dict[str, Any] | None = resolved(inside)
            else:
                described = _described(node, key, root)
                described = described and resolved(described)
            if not isinstance(child.value, Padded):
                yield from visit(child, described)
            elif {"integer", "number"} & {*str((described or {}).get("type")).split("'")}:
                node.value[key] = child.value.number
            else:
                help = f'Write "{child.value}" for text, or {child.value.number} for a number.'
                message = f"`{child.value}` has a leading zero: is it a number or a code?"
                yield Diagnostic("yaml-slip", message, child, help)

    return visit(root, None)


def _described(parent: Node, key: str | int, root: Node) -> dict[str, Any] | None:
    path = parent.path
    names_things = path[-1:] in (("args",), ("properties",)) or len(path) == 1
    if path == ("tables",):
        return None if "csv" in parent[key] else {}
    if names_things:
        return None
    if path[-2:-1] == ("tests",) and key in ("args", "context"):
        return {"properties": (root["tools"][path[1]] if key == "args" else root).get(str(key))}
    if key in ("default", "const"):
        return dict(parent.value)
    if key in ("enum", "examples"):
        return {"items": parent.value}
    if key in _NUMERIC_KEYS:
        return {"type": "number"}
    return {} if key in _DATA_KEYS else None


_GENERIC_WORDS = re.compile(r"\b(open ?api|swagger|oas|api|specs?|docs?|schema|index|v?\d+)\b")


def load_specs(path: Path, not_specs: Iterable[Path] = (), cache: Cache | None = None) -> Specs:
    """Load a spec, a folder of specs, or an OpenAPI document that stands for all its operations."""
    specs, roots = (
        Specs(base=Path(os.path.abspath(path)).parent),
        list[tuple[Node, list[Diagnostic]]](),
    )
    files = find_specs(path, not_specs, specs.documents) if path.is_dir() else [read_spec(path)]
    if not files:
        help = (
            "A spec is a .yaml file. `toolc init` writes one; `toolc import` starts from OpenAPI."
        )
        specs.diagnostics.append(
            Diagnostic("no-specs", "This folder holds no specs.", Span(path), help)
        )
    for file in with_included(files, not_specs, specs.documents):
        root = file.root
        if file.is_included and root is not None and "name" in root:
            # Drafts and budgets belong to the project that includes it.
            del root.value["name"]
        if file.problem:
            line = file.problem.place.span.line
            specs.diagnostics += [hint for hint in file.hints if hint.place.span.line != line]
            specs.diagnostics.append(file.problem)
            specs.complete = False
        elif root is not None and is_document(root):
            specs.documents[file.path.resolve()] = root
            _take(specs, _spec_for_document(root))
        elif root is not None and root.value is not None:
            roots.append((root, file.hints))
        elif file.path == path:
            specs.diagnostics.append(Diagnostic("no-specs", "This file is empty.", Span(path)))
    types = {name: node.value for root, _ in roots for name, node in root["types"].items()}
    for root, hints in roots:
        _check(specs, root, [*hints, *settle_zeros(root, types)], cache)
        _take(specs, root)
        specs.roots.append(root)
    return specs


def secret_files(specs: Specs) -> set[Path]:
    return {path for root in specs.roots for kind, path in named_paths(root) if kind == "secret"}


def requests_of(tool: Node) -> list[Node]:
    """Return each place where a written tool may have a request."""
    return [step["request"] for step in (tool, *written_steps(tool))]


def is_document(root: Node) -> bool:
    return "openapi" in root or "swagger" in root


def document_name(root: Node) -> str:
    """Name a service after its document, but never so generally that it would read `API_KEY`."""
    for text in (root.source.file.stem, root["info"].text("title")):
        words = _GENERIC_WORDS.sub("", snake_case(text).replace("_", " ")).split()
        if words:
            name = "_".join(words)[:40].rstrip("_")
            return name if name[0].isalpha() else f"service_{name}"
    return "openapi_service"


def _spec_for_document(root: Node) -> Node:
    name = document_name(root)
    service = {"openapi": root.source.file.name, "operations": "all"}
    return root.holding({"name": name, "services": {name: service}})


def _check(specs: Specs, root: Node, hints: list[Diagnostic], cache: Cache | None) -> None:
    # A section with nothing under it is as good as none.
    for node in (root, *(tool for _, tool in root["tools"].items())):
        for key in (*SECTIONS, "args"):
            if key in node and node.value[key] is None and not hints:
                del node.value[key]
    specs.diagnostics += hints
    for key, node in root.items():
        specs.mislaid.update(name for name, _ in node.items() if key not in SECTIONS)
    if cache and cache.call(is_valid, root.value):
        return
    explained = {hint.place.span.line for hint in hints if hint.rule == "yaml-slip"}
    for path, diagnostic in validate(root):
        if len(path) > 1:
            specs.broken.add((str(path[0]), str(path[1])))
        is_repeated = bool(specs.diagnostics) and specs.diagnostics[-1] is diagnostic
        if diagnostic.place.span.line not in explained and not is_repeated:
            specs.diagnostics.append(diagnostic)


def _take(specs: Specs, root: Node) -> None:
    if isinstance(root.get("name"), str):
        if specs.name and specs.name.value != root["name"].value:
            message = f"The project is already named `{specs.name.value}`, {_at(specs.name)}."
            specs.diagnostics.append(
                Diagnostic("repeated-name", message, root["name"], "Keep one.")
            )
        specs.name = specs.name or root["name"]
    for section, entries in specs.sections.items():
        for name, node in root[section].items():
            if name in entries:
                message = f"`{name}` is already defined under `{section}`, {_at(entries[name])}."
                help = "The files of a project share one namespace. Rename one of the two."
                specs.diagnostics.append(Diagnostic("repeated-name", message, node.key, help))
            else:
                entries[name] = node


def _at(node: Node) -> str:
    return f"at {node.source.file}:{node.key.line}"
