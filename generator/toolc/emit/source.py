"""Collects statements, and works out the imports that they need."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from toolc.core.code import Code, Group, render, symbols
from toolc.core.naming import LIBRARY_NAMES, runtime_names


class Source:
    def __init__(self, indent: int = 0) -> None:
        self.symbols: set[str] = set()
        self._lines: list[str] = []
        self.indent = indent

    def add(self, *parts: Code) -> None:
        self.symbols.update(symbols(parts))
        self._lines.append(" " * self.indent + render(parts, self.indent))

    def insert(self, at: int, line: str) -> None:
        if line or self._lines[at]:
            self._lines.insert(at, line and " " * self.indent + line)

    def blank(self, count: int = 1) -> None:
        if self._lines and self._lines[-1] and not self._lines[-1].endswith(":"):
            self._lines += [""] * count

    def extend(self, other: "Source") -> None:
        self.symbols |= other.symbols
        self._lines += other._lines

    @contextmanager
    def block(self, *opening: Code) -> Iterator[None]:
        self.add(*opening, ":")
        self.indent += 4
        yield
        self.indent -= 4

    def __str__(self) -> str:
        return "\n".join(self._lines)


def modules_of(names: Iterable[str], up: str, own: Mapping[str, str]) -> dict[str, set[str]]:
    """Group names by where they come from. `up` leads to the package, and `own` has its names."""
    modules: dict[str, set[str]] = {}
    for name in names:
        if name in own:
            module = f"{up}{own[name]}"
        else:
            module = LIBRARY_NAMES.get(name) or f"{up}runtime.{runtime_names()[name]}"
        modules.setdefault(module, set()).add(name)
    return modules


def import_lines(modules: Mapping[str, set[str]]) -> str:
    """Write imports as isort would. An empty set of names imports the module itself."""
    sections: dict[int, list[str]] = {}
    for key in sorted(modules, key=lambda key: (bool(modules[key]), key)):
        module = key.strip()
        names = sorted(
            modules[key], key=lambda name: (not name.isupper(), name[0].islower(), name.lower())
        )
        line = f"from {module} import {', '.join(names)}" if names else f"import {module}"
        if len(line) > 100:
            line = render((f"from {module} import ", Group("(", tuple(names), ")")))
        is_standard = module.partition(".")[0] in sys.stdlib_module_names
        sections.setdefault(2 if module[0] == "." else 1 - is_standard, []).append(line)
    return "\n\n".join("\n".join(sections[number]) for number in sorted(sections))
