"""The runtime's files that a package holds, and the libraries that they need."""

import functools
from collections.abc import Collection

from toolc.core.naming import RUNTIME_FOLDER, runtime_names
from toolc.ir import Project
from toolc.runtime.schemas import subschemas
from toolc.runtime.validation.patterns import needs_regex


def runtime_files(symbols: Collection[str], hosts: Collection[str]) -> dict[str, str]:
    """Return the core, the folders that these imported names are in, and the hosts' adapters."""
    used = {runtime_names().get(name, "").partition(".")[0] for name in symbols}
    adapters = {"__init__", "common", *hosts} if hosts else set()
    files = {}
    for path, text in _sources().items():
        folder, *inner = path.removesuffix(".py").split("/")
        if folder in ("http", "sql") and folder not in used:
            continue
        if folder == "hosts" and inner[0] not in adapters:
            continue
        files[path] = text
    return files


def requirements(project: Project) -> list[str]:
    """List what to install beyond the core's libraries, for a project with its handlers."""
    symbols = {name for tool in project.all_tools if tool.handler for name in tool.handler.symbols}
    needed = {name for service in project.services for name in service.requires}
    if "regex_pattern" in symbols or any(map(needs_regex, _schema_patterns(project))):
        needed.add("regex")
    return sorted(needed)


def _schema_patterns(project: Project) -> set[str]:
    patterns = set()
    for schema in [*(tool.parameters for tool in project.all_tools), *project.context.values()]:
        for part in subschemas(schema):
            patterns.update(part.get("patternProperties", ()))
            if "pattern" in part:
                patterns.add(part["pattern"])
    return patterns


@functools.cache
def _sources() -> dict[str, str]:
    files = {
        file.relative_to(RUNTIME_FOLDER).as_posix(): file for file in RUNTIME_FOLDER.rglob("*.py")
    }
    return {path: files[path].read_text("utf-8") for path in sorted(files)}
