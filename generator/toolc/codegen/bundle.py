"""The package bundled as one module, for a host that takes a file and no package."""

import ast
from collections.abc import Mapping

from toolc.codegen.templates import Templates
from toolc.diagnostics import Problem
from toolc.ir import Project
from toolc.printer import Text, flat


def single_file(project: Project, files: Mapping[str, str], templates: Templates) -> str:
    for file in project.python_files:
        if any(getattr(node, "id", "") == "__file__" for node in ast.walk(ast.parse(file.source))):
            message = "This step's file uses `__file__`, but a single file has no folder for it."
            help = "Put its data in `tables`, or build a package."
            raise Problem("single-file", message, file.place, help)
    modules = {path: _string_literal(text) for path, text in files.items() if path.endswith(".py")}
    return templates.render("single_file.py", modules=modules)


def _string_literal(source: str) -> str:
    """Write source code as a string that can still be read and compared line by line."""
    for quotes in ("'''", '"""'):
        if quotes not in source and "\r" not in source and source.endswith("\n"):
            return f"r{quotes}{source}{quotes}"
    return flat(Text(source))
