"""Reads a project's spec files into one namespace."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from toolc.core.cache import Cache
from toolc.core.code import snake_case
from toolc.core.diagnostics import Diagnostic, Span
from toolc.core.sources import Node
from toolc.reading.specs import SECTIONS, Specs
from toolc.spec.discovery import find_specs, read_spec
from toolc.spec.inputs import named_paths
from toolc.spec.validation import is_valid, validate, written_steps
from toolc.spec.zeros import settle_zeros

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
    for file in files:
        root = file.root
        if file.problem:
            line = file.problem.place.span.line
            specs.diagnostics += [slip for slip in file.slips if slip.place.span.line != line]
            specs.diagnostics.append(file.problem)
            specs.complete = False
        elif root is not None and is_document(root):
            specs.documents[file.path.resolve()] = root
            _take(specs, _spec_for_document(root))
        elif root is not None and root.value is not None:
            roots.append((root, file.slips))
        elif file.path == path:
            specs.diagnostics.append(Diagnostic("no-specs", "This file is empty.", Span(path)))
    types = {name: node.value for root, _ in roots for name, node in root["types"].items()}
    for root, slips in roots:
        _check(specs, root, [*slips, *settle_zeros(root, types)], cache)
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


def _check(specs: Specs, root: Node, slips: list[Diagnostic], cache: Cache | None) -> None:
    # A section with nothing under it is as good as none.
    for node in (root, *(tool for _, tool in root["tools"].items())):
        for key in (*SECTIONS, "args"):
            if key in node and node.value[key] is None and not slips:
                del node.value[key]
    specs.diagnostics += slips
    for key, node in root.items():
        specs.mislaid.update(name for name, _ in node.items() if key not in SECTIONS)
    if cache and cache.call(is_valid, root.value):
        return
    explained = {slip.place.span.line for slip in slips if slip.rule == "yaml-slip"}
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
