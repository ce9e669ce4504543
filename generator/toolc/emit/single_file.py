"""One module with everything in it, for a host that takes a file and no package."""

import ast
import graphlib
import re

from toolc.code import Text, flat
from toolc.diagnostics import Problem, Progress
from toolc.emit.field_types import Cache
from toolc.emit.layouts import Layouts
from toolc.emit.parts import build_parts
from toolc.emit.source import import_lines
from toolc.ir import Project, PythonFile
from toolc.naming import LIBRARY_NAMES, runtime_sources, step_module_alias

_INNER_IMPORT = re.compile(r"^ +from \.+[\w.]+ import .*\n\n?", re.MULTILINE)

_ERROR_IMPORT = re.compile(
    r"from \.\.runtime\.errors import \(?\s*ToolError(?: as (\w+))?(?:,?\s*\))?"
)


def single_file(
    project: Project,
    layouts: Layouts,
    cache: Cache,
    progress: Progress,
) -> str:
    parts = build_parts(project, cache, progress, indent=4)
    imports: dict[str, set[str]] = {}
    runtime = _joined_runtime(imports)
    for source in (parts.services, parts.tables, *(code.source for code in parts.tools)):
        for name in source.symbols & LIBRARY_NAMES.keys():
            imports.setdefault(LIBRARY_NAMES[name], set()).add(name)
    return layouts.render(
        "single_file.py",
        imports=import_lines(imports),
        runtime=runtime,
        parts=parts,
        steps=[(step_module_alias(file.module), _embedded(file)) for file in project.python_files],
    )


def _joined_runtime(imports: dict[str, set[str]]) -> list[tuple[str, str]]:
    """Return each run-time module's summary and body, in order, and collect their imports."""
    sections, needs = {}, dict[str, list[str]]()
    for path, text in runtime_sources().items():
        if path == "__init__.py" or ("/" in path and path != "hosts/faraday.py"):
            continue
        tree, needs[path] = ast.parse(text), []
        heading = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
        for node in heading:
            names = {alias.name for alias in node.names}
            if isinstance(node, ast.Import):
                # The space keeps `import decimal` apart from `from decimal import ...`.
                imports |= {f"{name} ": set() for name in names}
            elif node.level:
                needs[path].append(f"{node.module}.py")
            else:
                imports.setdefault(str(node.module), set()).update(names)
        body = "\n".join(text.split("\n")[(heading or tree.body[:1])[-1].end_lineno :])
        summary = (ast.get_docstring(tree) or "").partition("\n")[0]
        sections[path] = (summary, _INNER_IMPORT.sub("", body).strip())
    return [sections[path] for path in graphlib.TopologicalSorter(needs).static_order()]


def _embedded(file: PythonFile) -> str:
    """Write a step's file as a string, so that it can run in a namespace of its own."""
    if any(getattr(node, "id", "") == "__file__" for node in ast.walk(ast.parse(file.source))):
        message = "This step's file uses `__file__`, which it does not have inside a single file."
        raise Problem(
            "single-file", message, file.place, "Put its data in `tables`, or build a package."
        )
    source = _ERROR_IMPORT.sub(
        lambda found: f"{found[1] or 'ToolError'} = __tool_error__", file.source
    )
    for quotes in ("'''", '"""'):
        if quotes not in source:
            return f"r{quotes}\n{source.rstrip()}\n{quotes}"
    return flat(Text(source))
