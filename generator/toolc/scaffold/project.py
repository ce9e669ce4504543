"""Add the chosen operations to a project's specs."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

from toolc.compiler.spec_files import load_specs, requests_of
from toolc.compiler.workspace import Specs
from toolc.diagnostics import Diagnostic, Problem, Span, did_you_mean, has_errors
from toolc.ir import Tool
from toolc.loader import Node, read
from toolc.loader.text_files import replace_file
from toolc.loader.yaml_writer import append_entries, to_yaml
from toolc.names import new_project_name
from toolc.openapi import Document, Operation
from toolc.openapi.operations import fitted_name
from toolc.openapi.selection import select
from toolc.printer import snake_case
from toolc.runtime.files import WINDOWS_DEVICES
from toolc.scaffold.auth import choose_auth, undeclared_keys
from toolc.scaffold.candidates import Candidate, candidates, overlaid_document
from toolc.scaffold.entries import PAGING_ARGUMENTS, Entry, stubs, tool_entry
from toolc.scaffold.shared_inputs import fixed_values, shared_inputs

_WORDING_TO_ADD = "  # use_when: the user ...\n  # avoid_when: ...\n"


def write_sections(
    path: Path, specs: Specs, service: str, additions: dict[str, dict[str, Any]]
) -> None:
    """Add to a spec. The first spec of a project names it, after its `service`."""
    additions = {section: entries for section, entries in additions.items() if entries}
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        # Naming a project that is in use would hide its drafts and reset its budgets.
        is_new = not (specs.name or specs.sections["tools"] or specs.sections["services"])
        name = {"name": new_project_name(service)}
        heading = [to_yaml(name, flow_leaves=False)] if is_new else []
        sections = [_section_text(*addition) for addition in additions.items()]
        path.write_text("\n".join([*heading, *sections]), "utf-8")
        return
    before = path.read_bytes()
    for section, entries in additions.items():
        root = read(path)
        if section in root:
            added = append_entries(root[section], entries, "\n" + _text(section, entries))
        else:
            added = append_entries(root, {section: entries}, "\n" + _section_text(section, entries))
        if not added:
            # The sections depend on each other, so either all are added or none.
            replace_file(path, before)
            texts = "".join(_section_text(*addition) for addition in additions.items())
            message = f"Cannot add to `{section}` as it is laid out."
            raise Problem("import", message, Span(path), f"Add this yourself:\n{texts}")


def _section_text(section: str, entries: dict[str, Any]) -> str:
    lines = _text(section, entries).splitlines()
    return "".join([f"{section}:\n", *(f"  {line}\n" if line else "\n" for line in lines)])


def _text(section: str, entries: dict[str, Any]) -> str:
    if section == "tools":
        return "\n".join(_tool_text(name, entry) for name, entry in entries.items())
    return "".join(
        to_yaml({name: entry}, flow_leaves=section != "services" and len(entry) == 1)
        for name, entry in entries.items()
    )


def _tool_text(name: str, entry: dict[str, Any]) -> str:
    head = to_yaml({name: {"description": entry["description"]}}, flow_leaves=False)
    rest = {key: value for key, value in entry.items() if key != "description"}
    return head + _WORDING_TO_ADD + to_yaml({name: rest}).partition("\n")[2]


@dataclass(frozen=True)
class Wishes:
    """What the user asked of a new service."""

    name: str
    # Where the document was downloaded from, which a relative server is counted from.
    url: str | None = None
    overlays: Sequence[Path] = ()
    values: Mapping[str, str] = field(default_factory=dict)
    # Inputs that stay arguments, though all the operations share them.
    exposed: Sequence[str] = ()


@dataclass
class Added:
    path: Path
    service: str
    tools: dict[str, Tool] = field(default_factory=dict)
    is_new_service: bool = False
    there_already: int = 0
    paged: int = 0
    blanks: int = 0
    # Of a new service: the variables that its credentials come from, and its `with`.
    variables: list[str] = field(default_factory=list)
    fixed: dict[str, Any] = field(default_factory=dict)


def add_to_specs(
    specs_path: Path,
    root: Node,
    filters: dict[str, list[str]],
    wishes: Wishes,
    found: list[Diagnostic],
) -> Added | None:
    """Write the chosen tools that the project lacks. If the choice has errors, nothing is."""
    specs = existing_specs(specs_path, wishes.overlays)
    known = _known_service(specs, root.source.file, wishes)
    name = str(known.path[-1]) if known else wishes.name
    overlays = [n.beside(n.value) for n in known["overlays"]] if known else wishes.overlays
    document = overlaid_document(root, overlays, found)
    operations = select(document, root.holding(filters), found)
    if has_errors(found):
        return None
    added = Added(
        known.source.file if known else new_spec_path(specs_path, name),
        name,
        is_new_service=not known,
    )
    used = _used_routes(specs, name, document)
    wanted = [operation for operation in operations if operation.route not in used]
    added.there_already = len(operations) - len(wanted)
    additions: dict[str, dict[str, Any]] = {"services": {}, "context": {}}
    if known:
        chosen = [c for c in candidates(document, wanted, found, known, specs) if c.tool]
    else:
        auth, added.variables = choose_auth(document, name, wanted)
        settings: dict[str, Any] = {"auth": auth} if auth else {}
        chosen = [c for c in candidates(document, wanted, found, root.holding(settings)) if c.tool]
        if _add_undeclared_keys(settings, document, chosen, wishes, added):
            chosen = [c for c in candidates(document, wanted, [], root.holding(settings)) if c.tool]
        added.fixed, additions["context"] = _fixed(document, chosen, wishes, specs)
        keys = {
            "openapi": _relative(root.source.file, added.path),
            "openapi_url": _public(wishes.url),
            "overlays": [_relative(path, added.path) for path in overlays],
            "base_url": _base_url(document, wishes.url),
            **settings,
            "with": added.fixed,
        }
        additions["services"][name] = {key: value for key, value in keys.items() if value}
    additions |= _tools_and_types(document, chosen, specs, added)
    write_sections(added.path, specs, name, additions)
    return added


def existing_specs(path: Path, overlays: Sequence[Path] = ()) -> Specs:
    specs = load_specs(path, overlays) if path.exists() else Specs()
    broken = any(section == "services" for section, _ in specs.broken)
    if not specs.complete or broken:
        first = specs.diagnostics[0]
        help = "Fix this first, so that nothing is added twice."
        raise Problem(first.rule, first.message, first.place, help)
    return specs


def _known_service(specs: Specs, document: Path, wishes: Wishes) -> Node | None:
    services = specs.sections["services"]
    for name, node in services.items():
        if node.beside(node.text("openapi")).resolve() != document.resolve():
            continue
        has = {overlay.beside(overlay.value).resolve() for overlay in node["overlays"]}
        differs = any(str(node["with"].get(key)) != text for key, text in wishes.values.items())
        differs |= any(key in node["with"] for key in wishes.exposed)
        if differs or not has.issuperset(path.resolve() for path in wishes.overlays):
            message = (
                f"`{name}` exists, and `--with`, `--expose` and `--overlay` are for a new service."
            )
            raise Problem("import", message, node.key, "Edit its `with` or `overlays` instead.")
        return node
    if wishes.name in services:
        message = f"The service `{wishes.name}` exists already."
        raise Problem("repeated-name", message, services[wishes.name].key, "Choose a `--name`.")
    return None


def new_spec_path(specs_path: Path, name: str) -> Path:
    if specs_path.is_file():
        return specs_path
    path = specs_path / f"{name}.yaml"
    is_taken = path.exists() or name.lower() in WINDOWS_DEVICES
    return specs_path / f"{name}_tools.yaml" if is_taken else path


def _base_url(document: Document, url: str | None) -> str | None:
    server = document.versions.server(None, {}) or "/"
    return urljoin(url, server).rstrip("/") if url and "://" not in server else None


def _public(url: str | None) -> str | None:
    """A URL with a login or a query may hold a secret, and so does not go into a spec."""
    return None if url is None or re.match(r"[^/]*//[^/]*@|.*\?", url) else url


def _relative(file: Path, spec: Path) -> str:
    return Path(os.path.relpath(file, spec.parent)).as_posix()


def _used_routes(specs: Specs, service: str, document: Document) -> set[str]:
    return {
        operation.route
        for tool in specs.sections["tools"].values()
        for request in requests_of(tool)
        if request.get("service") == service
        for operation in document.find(request.text("operation"))
    }


def _add_undeclared_keys(
    settings: dict[str, Any],
    document: Document,
    chosen: list[Candidate],
    wishes: Wishes,
    added: Added,
) -> bool:
    """Make secrets of the parameters that are credentials, and tell whether there were any."""
    keys = undeclared_keys(added.service, [found.inputs(document) for found in chosen])
    # An `auth` would take the place of the document's own security.
    may_write_auth, before = "auth" in settings or not added.variables, len(added.variables)
    for name, (entry, variable) in keys.items():
        if name in (*wishes.values, *wishes.exposed):
            continue
        if not entry.required:
            if added.variables:
                continue
            settings["auth"] = {
                "api_key": {"env": variable, entry.place: entry.key},
                "optional": True,
            }
        elif entry.place == "header":
            settings.setdefault("headers", {})[entry.key] = {"env": variable}
        elif may_write_auth:
            ways = settings.get("auth", [])
            way = {"api_key": {"env": variable, "query": entry.key}}
            settings["auth"] = [*(ways if isinstance(ways, list) else [ways]), way] if ways else way
        else:
            continue
        added.variables.append(variable)
    return len(added.variables) > before


def _fixed(
    document: Document, chosen: list[Candidate], wishes: Wishes, specs: Specs
) -> tuple[dict[str, Any], dict[str, Any]]:
    inputs = [(found.operation, found.inputs(document)) for found in chosen]
    by_name = {entry.name: entry for _, entries in reversed(inputs) for entry in entries}
    for name in (*wishes.values, *wishes.exposed):
        if name not in by_name:
            message = f"No chosen operation has an input `{name}`.{did_you_mean(name, by_name)}"
            raise Problem("import", message, Span(document.root.source.file))
    shared = [entry for entry in shared_inputs(inputs) if entry.name not in wishes.exposed]
    given = {name: (by_name[name], text) for name, text in wishes.values.items()}
    return fixed_values(document, shared, given, specs.sections["context"])


def _paging_type(argument: str, known: Mapping[str, Node]) -> str:
    """Name an argument's type. One that an earlier import wrote may have been edited since."""
    name = f"Item{argument.capitalize()}"
    needed = PAGING_ARGUMENTS[argument].keys() & {"maximum", "default"}
    while name in known and not all(key in known[name] for key in needed):
        name += "_"
    return name


def _tool_name(operation: Operation, document: Document) -> str:
    """FastAPI ends an id with its path and its method. Drop those if the rest is unique."""

    def own(operation: Operation) -> str:
        ending = re.sub(r"\W", "_", operation.path) + f"_{operation.method.lower()}"
        return snake_case(operation.id.removesuffix(ending))

    name = own(operation)
    if name == snake_case(operation.id) or not name[:1].isalpha():
        return operation.name
    is_unique = sum(own(other) == name for other in document.operations) == 1
    return fitted_name(name) if is_unique else operation.name


def _tools_and_types(
    document: Document, chosen: list[Candidate], specs: Specs, added: Added
) -> dict[str, dict[str, Any]]:
    known = specs.sections["types"]
    paging_types = {name: _paging_type(name, known) for name in PAGING_ARGUMENTS}
    entries: dict[str, tuple[Operation, Entry]] = {}
    for found in chosen:
        name = _tool_name(found.operation, document)
        while name in specs.sections["tools"] or name in entries:
            name = fitted_name(f"{added.service}_{name}")
        entry = tool_entry(document, added.service, found, added.fixed, paging_types)
        entries[name] = found.operation, entry
        added.tools[name] = entry.tool
    blanks, types = stubs({n: (op, e.undescribed) for n, (op, e) in entries.items()}, known)
    added.blanks = len(types) + sum("type" not in a for b in blanks.values() for a in b.values())
    added.paged = sum("paginate" in entry.keys["request"] for _, entry in entries.values())
    if added.paged:
        types |= {t: PAGING_ARGUMENTS[name] for name, t in paging_types.items() if t not in known}
    tools = {}
    for name, (_, entry) in entries.items():
        keys = entry.keys | {"args": blanks[name] | entry.keys["args"]}
        tools[name] = {key: value for key, value in keys.items() if value}
    return {"types": types, "tools": tools}
