"""Lays the new entries out, in a new spec or at the end of an existing one's sections."""

from pathlib import Path
from typing import Any

from toolc.commands.spec_writing import append_entries, to_yaml
from toolc.core.diagnostics import Problem, Span
from toolc.core.naming import new_project_name
from toolc.core.sources import read
from toolc.core.sources.saving import replace_file
from toolc.reading.specs import Specs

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
