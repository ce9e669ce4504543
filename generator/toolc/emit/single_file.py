"""One module with everything in it, for a host that takes a file and no package."""

import ast

from toolc.core.code import Text, call, flat, render
from toolc.core.diagnostics import Problem, Progress
from toolc.core.naming import LIBRARY_NAMES, runtime_names, runtime_sources
from toolc.emit.field_types import Cache
from toolc.emit.layouts import Layouts
from toolc.emit.parts import build_parts
from toolc.emit.runtime_files import runtime_files
from toolc.emit.source import import_lines
from toolc.ir import Project, PythonFile

_STEP_IMPORT = '{alias} = _RUNTIME.module("steps.{module}")'
# What the file offers, and what its template uses.
_ALWAYS = (
    "CallEvent Draft File Handler Result Tool ToolError Toolset configure context"
    " enable_prometheus enable_tracing load_toolset on_call"
).split()


def single_file(project: Project, layouts: Layouts, cache: Cache, progress: Progress) -> str:
    parts = build_parts(project, cache, progress, _STEP_IMPORT, indent=4)
    used = set(_ALWAYS)
    for source in (parts.services, parts.tables, *(code.source for code in parts.tools)):
        used |= source.symbols
    homes = {name: runtime_names()[name] for name in sorted(used & runtime_names().keys())}
    homes["FaradayTools"] = "hosts.faraday"
    imports: dict[str, set[str]] = {}
    # The importer brings `Any` with it.
    for name in used & LIBRARY_NAMES.keys() - {"Any"}:
        imports.setdefault(LIBRARY_NAMES[name], set()).add(name)
    texts = [
        f'_RUNTIME.texts["{path}"] = {_verbatim(text)}'
        for path, text in runtime_files([*homes.values(), *parts.optional_modules]).items()
    ]
    names = [
        render((f"{name}: Any = ", call(("_RUNTIME.get",), Text(module), Text(name))))
        for name, module in homes.items()
    ]
    own = [f'_RUNTIME.texts["steps/{f.module}.py"] = {_embedded(f)}' for f in project.python_files]
    steps = "\n\n".join(['_RUNTIME.texts["steps/__init__.py"] = ""', *own])
    importer = runtime_sources()["embedding.py"].partition("\n\n")[2]
    return layouts.render(
        "single_file.py",
        imports=import_lines(imports),
        runtime=[
            ("The importer of the modules below.", f"{importer}\n\n_RUNTIME = EmbeddedModules()"),
            ("The run-time modules, as a package has them.", "\n\n".join(texts)),
            ("What the project takes from them.", "\n".join(names)),
            *[("The project's own Python files.", steps)] * bool(own),
        ],
        parts=parts,
        # Copies of an older template go through this.
        steps=[],
    )


def _embedded(file: PythonFile) -> str:
    """Write a step's file as a string, so that it can run in a namespace of its own."""
    if any(getattr(node, "id", "") == "__file__" for node in ast.walk(ast.parse(file.source))):
        message = "This step's file uses `__file__`, which it does not have inside a single file."
        raise Problem(
            "single-file", message, file.place, "Put its data in `tables`, or build a package."
        )
    source = file.source.replace("from ..runtime.data.", "from ..data.")
    # Below the second line, a comment that names the file's old encoding has no effect.
    return _verbatim(f"\n{source}")


def _verbatim(source: str) -> str:
    for quotes in ("'''", '"""'):
        if quotes not in source:
            return f"r{quotes}\n{source.rstrip()}\n{quotes}"
    return flat(Text(source))
