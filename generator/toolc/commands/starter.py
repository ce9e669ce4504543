"""Starts editable specs from a document's operations."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from toolc.analyze import analyze
from toolc.commands.spec_writing import append_entries, to_yaml
from toolc.core.diagnostics import Diagnostic, Problem, Span
from toolc.core.sources import Node, read
from toolc.ir import Tool
from toolc.openapi import Document, Operation
from toolc.openapi.prose import plain_prose
from toolc.openapi.selection import select
from toolc.reading.specs import Specs
from toolc.spec.loading import load_specs, requests_of

_SUMMARY_CHARS = 200
_FIELDS_SUGGESTED = 8
_TELLING_FIELDS = (
    "id",
    "number",
    "key",
    "name",
    "title",
    "subject",
    "state",
    "status",
    "updated_at",
)
_WORDING_TO_ADD = "  # use_when: the user ...\n  # avoid_when: ...\n"


@dataclass(frozen=True)
class Candidate:
    operation: Operation
    # None if the operation cannot be compiled.
    tool: Tool | None


def candidates(
    root: Node, filters: dict[str, list[str]]
) -> tuple[Document, list[Candidate], list[Diagnostic]]:
    """Compile the operations that match `filters`, as they would be with no spec."""
    document, found = Document(root), list[Diagnostic]()
    operations = select(document, root.holding(filters), found)
    if found:
        return document, [], found
    specs = Specs(documents={Path(os.path.realpath(root.source.file)): root})
    specs.sections["services"]["api"] = root.holding(
        {"openapi": root.source.file.name, "operations": filters}
    )
    project, found = analyze(specs, Path(), lambda *_: None)
    tools = {tool.name: tool for tool in project.tools}
    skipped = [diagnostic for diagnostic in found if diagnostic.rule == "skipped-operation"]
    return document, [Candidate(op, tools.get(op.name)) for op in operations], skipped


def add_to_specs(
    specs_path: Path, document: Document, name: str, chosen: list[Candidate], base_url: str | None
) -> tuple[Path, str, list[str]]:
    """Write the chosen tools that the project lacks, and return their file, service and names."""
    specs = load_specs(specs_path) if specs_path.exists() else Specs()
    if not specs.complete:
        found = specs.diagnostics[0]
        raise Problem(
            found.rule,
            found.message,
            found.place,
            "Mend this first, so that nothing is added twice.",
        )
    services, tools = specs.sections["services"], specs.sections["tools"]
    source = document.root.source.file
    known = [
        n for n, s in services.items() if s.beside(s.text("openapi")).resolve() == source.resolve()
    ]
    if not known and name in services:
        raise Problem(
            "repeated-name",
            f"The service `{name}` exists already.",
            services[name].key,
            "Choose a `--name`.",
        )
    name = known[0] if known else name
    requests = [r for t in tools.values() for r in requests_of(t)]
    used = {
        op.route
        for r in requests
        if r.get("service") == name
        for op in document.find(r.text("operation"))
    }
    entries = {
        found.tool.name
        if found.tool.name not in tools
        else f"{name}_{found.tool.name}"[:64]: _entry(document, name, found)
        for found in chosen
        if found.tool and found.operation.route not in used
    }
    path = (
        services[name].source.file
        if known
        else specs_path
        if specs_path.is_file()
        else specs_path / f"{name}.yaml"
    )
    if not known and path.exists() and path != specs_path:
        path = specs_path / f"{name}_tools.yaml"
    additions: dict[str, Any] = {}
    if not known:
        service = {"openapi": Path(os.path.relpath(source, path.parent)).as_posix()}
        additions["services"] = {name: service | ({"base_url": base_url} if base_url else {})}
    _write(path, specs, name, additions | ({"tools": entries} if entries else {}))
    return path, name, list(entries)


def _entry(document: Document, service: str, found: Candidate) -> dict[str, Any]:
    operation, tool = found.operation, found.tool
    assert tool is not None
    summary = (
        plain_prose(operation.node.text("summary") or tool.summary, _SUMMARY_CHARS) or tool.summary
    )
    named = operation.id if document.find(operation.id) == [operation] else operation.route
    request: dict[str, Any] = {"service": service, "operation": named}
    request |= {"expose": [argument.name for argument in tool.arguments]} if tool.arguments else {}
    entry = {"description": summary + "." * summary[-1].isalnum(), "request": request}
    for reply in map(document.resolve_reply, document.reply_schemas(operation)[:1]):
        record = document.resolve_reply(reply.get("items", reply)).get("properties", {})
        telling = [field for field in _TELLING_FIELDS if field in record]
        if "items" in reply and len(record) > _FIELDS_SUGGESTED and len(telling) > 1:
            entry["fields"] = telling
    return entry


def _text(section: str, entries: dict[str, Any]) -> str:
    if section == "services":
        return to_yaml(entries, flow_leaves=False)
    texts = []
    for name, entry in entries.items():
        head = to_yaml({name: {"description": entry["description"]}}, flow_leaves=False)
        request = {key: value for key, value in entry.items() if key != "description"}
        rest = to_yaml({name: request}, flow_leaves="expose" in entry["request"]).partition("\n")[2]
        texts.append(head + _WORDING_TO_ADD + rest)
    return "\n".join(texts)


def _write(path: Path, specs: Specs, name: str, additions: dict[str, Any]) -> None:
    def section_text(section: str) -> str:
        lines = _text(section, additions[section]).splitlines()
        return "".join([f"{section}:\n", *(f"  {line}\n" if line else "\n" for line in lines)])

    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        heading = [] if specs.name else [to_yaml({"name": name}, flow_leaves=False)]
        path.write_text("\n".join([*heading, *map(section_text, additions)]), "utf-8")
        return
    for section, entries in additions.items():
        root = read(path)
        if section in root:
            added = append_entries(root[section], entries, "\n" + _text(section, entries))
        else:
            added = append_entries(root, {section: entries}, "\n" + section_text(section))
        if not added:
            help = f"Add this yourself:\n{section_text(section)}"
            raise Problem(
                "import", f"Cannot add to `{section}` as it is laid out.", Span(path), help
            )
