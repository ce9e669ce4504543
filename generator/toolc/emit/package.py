"""The generated package, as `{path: text}`."""

from collections.abc import Collection

from toolc.core.diagnostics import Progress
from toolc.emit.field_types import Cache
from toolc.emit.layouts import HEADER, Layouts
from toolc.emit.parts import build_parts
from toolc.emit.runtime_files import imported_modules, runtime_files
from toolc.emit.source import import_lines, modules_of
from toolc.ir import Project

# Lists the files of a package, so that the next build knows which it may remove.
MANIFEST = ".toolc-files"


def package_files(
    project: Project,
    layouts: Layouts,
    hosts: Collection[str],
    cache: Cache,
    progress: Progress,
) -> dict[str, str]:
    parts = build_parts(project, cache, progress, "from ..steps import {module} as {alias}")
    files = {name: layouts.render(name, project=project) for name in ("__init__.py", "ruff.toml")}
    files["py.typed"] = ""
    files["catalog.py"] = layouts.render("catalog.py", catalog=parts.catalog)
    for name, source in (("services.py", parts.services), ("tables.py", parts.tables)):
        if str(source):
            imports = import_lines(modules_of(source.symbols, ".", {}))
            files[name] = layouts.render(name, imports=imports, code=str(source))
    for folder in ("tools", "hosts", *["steps"] * bool(project.python_files)):
        files[f"{folder}/__init__.py"] = f"{HEADER}\n"
    for code in parts.tools:
        imports = import_lines(modules_of(code.source.symbols, "..", parts.homes))
        text = layouts.render(
            "tool.py",
            tool=code.tool,
            imports=imports,
            code=str(code.source),
            function=code.function,
        )
        files[f"tools/{code.module}.py"] = text
    for file in project.python_files:
        files[f"steps/{file.module}.py"] = layouts.render(
            "step.py", source=file.source.rstrip("\n")
        )
    for host in hosts:
        files[f"hosts/{host}.py"] = layouts.render(f"hosts/{host}.py", project=project)
    modules = imported_modules(files.values()) | parts.optional_modules
    for path, text in runtime_files(modules).items():
        files[f"runtime/{path}"] = f"{HEADER}\n{text}"
    files[MANIFEST] = "\n".join([HEADER, *sorted(files), ""])
    return dict(sorted(files.items()))
