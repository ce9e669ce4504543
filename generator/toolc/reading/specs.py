"""A project's spec files, as one namespace."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from toolc.core.diagnostics import Diagnostic
from toolc.core.sources import Node

SECTIONS = ("services", "tools", "types", "tables", "context", "secrets")


@dataclass
class Specs:
    sections: dict[str, dict[str, Node]] = field(default_factory=lambda: {s: {} for s in SECTIONS})
    name: Node | None = None
    # The folder that holds the spec, or the folder of specs.
    base: Path = Path()
    # Entries whose form is wrong. They still exist, so that naming them is no second error.
    broken: set[tuple[str, str]] = field(default_factory=set)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    # False if a file could not be read at all, so that any name might be defined in it.
    complete: bool = True
    # The names that are defined under a misspelt section.
    mislaid: set[str] = field(default_factory=set)
    # Documents that have been parsed already, by path.
    documents: dict[Path, Node] = field(default_factory=dict)
    # Each spec as it was written.
    roots: list[Node] = field(default_factory=list)

    def name_of(self, node: Node) -> str:
        """Name a node's file in a way that is the same on every machine."""
        return Path(os.path.relpath(node.source.file, self.base)).as_posix()

    def sound(self, section: str) -> dict[str, Node]:
        entries = self.sections[section].items()
        return {name: node for name, node in entries if (section, name) not in self.broken}
