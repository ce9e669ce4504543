"""The import lines of a generated module."""

import sys
from collections.abc import Iterable, Mapping

from toolc.names import LIBRARY_NAMES, runtime_names
from toolc.printer import Group, render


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
