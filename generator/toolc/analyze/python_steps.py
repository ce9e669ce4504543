"""`python` steps, checked by reading their file and never by running it."""

import ast
import os
import re
import warnings
from pathlib import Path

from toolc.analyze.workspace import Workspace
from toolc.core.code import identifier, snake_case
from toolc.core.diagnostics import Problem, Span, did_you_mean, listed
from toolc.core.sources import Node, read_text
from toolc.expressions import Scope
from toolc.ir import PythonCall, PythonFile

_OWN_PACKAGES = ("toolc", "generated")
_Function = ast.FunctionDef | ast.AsyncFunctionDef


def read_python_step(workspace: Workspace, step: Node, scope: Scope) -> PythonCall:
    node = step["python"]
    arguments = workspace.templates.fields(step["with"], scope)
    written = re.fullmatch(r"(.+\.py):(\w+)", node.value.strip())
    if not written:
        raise Problem("invalid-spec", "`python` is written `file.py:function`.", node)
    path = node.beside(written[1])
    file = Span(path, read_text(path, node).text)
    tree = _parse(file)
    functions = {item.name: item for item in tree.body if isinstance(item, _Function)}
    if written[2] not in functions:
        hint = did_you_mean(written[2], functions)
        message = f"`{written[1]}` defines no function `{written[2]}`.{hint}"
        raise Problem("unknown-name", message, node, f"Its functions: {listed(functions)}.")
    _check_parameters(workspace, functions[written[2]], step)
    key = Path(os.path.realpath(path))
    if key not in workspace.python_files:
        taken = [other.module for other in workspace.python_files.values()]
        module = identifier(snake_case(path.stem), taken)
        workspace.python_files[key] = PythonFile(module, _portable_source(tree, file), node)
    return PythonCall(
        name=None,
        module=workspace.python_files[key].module,
        function=written[2],
        arguments=tuple((name, value.code) for name, value in arguments.items()),
        writes=step.get("effect") == "write",
    )


def _parse(file: Span) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(file.text)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        place = file.whole_line(getattr(error, "lineno", None) or 1)
        raise Problem("syntax", f"Invalid Python: {getattr(error, 'msg', error)}.", place) from None


def _check_parameters(workspace: Workspace, function: _Function, step: Node) -> None:
    args = function.args
    positional = [*args.posonlyargs, *args.args]
    required = [arg.arg for arg in positional[: len(positional) - len(args.defaults)]]
    required += [
        arg.arg
        for arg, default in zip(args.kwonlyargs, args.kw_defaults, strict=True)
        if not default
    ]
    known = [arg.arg for arg in (*args.args, *args.kwonlyargs)]
    if function.decorator_list:
        # A decorator may change the parameters in ways that reading cannot tell.
        required = []
    for name, node in step["with"].items():
        if name not in known and not args.kwarg:
            message = f"`{function.name}` has no parameter `{name}`.{did_you_mean(name, known)}"
            workspace.error("wrong-call", message, node.key, f"Its parameters: {listed(known)}.")
            return
    if missing := [name for name in required if name not in step["with"]]:
        message = f"`{function.name}` needs {listed(missing)}."
        workspace.error("wrong-call", message, step["python"], "Give each a value under `with`.")


def _portable_source(tree: ast.Module, file: Span) -> str:
    """Point the import of `ToolError` at the package that the file is copied into."""
    lines = file.text.split("\n")
    for node in ast.walk(tree):
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        names = [alias.name for alias in node.names]
        is_ours = isinstance(node, ast.ImportFrom) and (node.level or node.module in _OWN_PACKAGES)
        if is_ours and names == ["ToolError"]:
            at = node.lineno - 1
            lines[at] = re.sub(
                r"from \S+ import", "from ..runtime.data.errors import", lines[at], count=1
            )
            continue
        modules = [node.module or ""] if isinstance(node, ast.ImportFrom) else names
        tops = [module.partition(".")[0] for module in modules]
        beside = [
            top
            for top in tops
            if top != file.file.stem and (file.file.parent / f"{top}.py").is_file()
        ]
        if getattr(node, "level", 0) or beside or "toolc" in tops:
            raise Problem(
                "not-allowed",
                "A step's file is copied into the output alone, where this import would fail.",
                file.whole_line(node.lineno),
                "Import only installed packages, and `from toolc import ToolError`.",
            )
    return "\n".join(lines)
