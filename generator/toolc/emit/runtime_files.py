"""Chooses the run-time modules that some generated code needs."""

import functools
import re
from collections.abc import Iterable

from toolc.core.naming import runtime_names, runtime_sources

_IMPORT = re.compile(
    r"^( *)from (\.+|\w+\.)runtime\.([\w.]+) import (\([^)]*\)|[^\n#]+)", re.MULTILINE
)
_INNER_IMPORT = re.compile(r"^ *from (\.+)([\w.]+) import ", re.MULTILINE)
# Copies of the first release's templates import from flat modules. Any other name of theirs is
# looked for under the same name.
_MOVED_NAMES = {
    "context": "call.context",
    "configure": "call.world",
    "Draft": "store.drafts",
    "ToolError": "data.errors",
    "Result": "toolset.results",
    "Tool": "toolset.tools",
    "Toolset": "toolset.toolsets",
}


def with_moved_names(text: str) -> str:
    """Point a template's imports of modules that are gone at where their names now are."""

    def repointed(found: re.Match[str]) -> str:
        indent, up, module, names = found.groups()
        if _path(module) in runtime_sources():
            return found[0]
        lines = []
        for name in filter(None, map(str.strip, re.sub(r"#.*|[()]", "", names).split(","))):
            defined = name.split()[0]
            home = _MOVED_NAMES.get(defined) or runtime_names().get(defined, module)
            lines.append(f"{indent}from {up}runtime.{home} import {name}")
        return "\n".join(lines)

    return _IMPORT.sub(repointed, text)


def imported_modules(texts: Iterable[str]) -> set[str]:
    lines = {line for text in texts for line in text.split("\n") if "runtime." in line}
    return {found[3] for line in lines if (found := _IMPORT.match(line))}


def runtime_files(modules: Iterable[str]) -> dict[str, str]:
    """Return these modules and all that they import, by path within the run-time package."""
    sources, files = runtime_sources(), dict[str, str]()
    waiting = [path for path in map(_path, modules) if path in sources]
    while waiting:
        if (path := waiting.pop()) not in files:
            files[path] = sources[path]
            waiting += _needs(path)
    return dict(sorted(files.items()))


def _path(module: str) -> str:
    return f"{module.replace('.', '/')}.py"


@functools.cache
def _needs(path: str) -> list[str]:
    folders = path.split("/")[:-1]
    needs = ["/".join([*folders[:depth], "__init__.py"]) for depth in range(len(folders) + 1)]
    for dots, module in _INNER_IMPORT.findall(runtime_sources()[path]):
        needs.append("/".join([*folders[: len(folders) + 1 - len(dots)], _path(module)]))
    return needs
