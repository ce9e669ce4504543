"""`python` steps, checked by reading their file and never by running it."""

import ast
import os
import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from toolc.core.code import Code, Symbol, call, dict_of, identifier, snake_case
from toolc.core.diagnostics import Problem, Span, did_you_mean, listed
from toolc.core.naming import step_module_alias
from toolc.core.sources import Node, read_text
from toolc.expressions import ANY, Shape
from toolc.ir import Block, Effect, PythonFile
from toolc.reading.syntax import EFFECT, free_mapping, of
from toolc.reading.workspace import Workspace
from toolc.steps.kinds import Action, step
from toolc.steps.reader import StepReader

_OWN_PACKAGES = ("toolc", "generated")
_Function = ast.FunctionDef | ast.AsyncFunctionDef


_KEYS = {
    "python": of("string", "`file.py:function`."),
    "with": free_mapping("The function's parameters."),
    "effect": EFFECT,
}


@step("python", _KEYS)
@dataclass
class PythonCall(Action):
    """Calls a Python function, sync or async."""

    file: PythonFile
    function: str
    arguments: Code
    writes: bool
    shape: Shape = ANY

    @classmethod
    def read(cls, node: Node, reader: StepReader) -> Self:
        given = reader.templates.fields(node["with"], reader.scope)
        arguments = dict_of((name, value.code) for name, value in given.items())
        return cls(
            *_find_function(reader.workspace, node), arguments, node.get("effect") == "write"
        )

    def effects(self) -> Iterable[Effect]:
        target = f"{self.file.module}.py:{self.function}"
        return [Effect("python", "python", target, self.writes, sources=(self.file.written,))]

    def start(self, out: Block) -> Code:
        function = (Symbol(step_module_alias(self.file.module)), f".{self.function}")
        return call("run_python", function, self.arguments, writes="True" if self.writes else None)


def _find_function(workspace: Workspace, step: Node) -> tuple[PythonFile, str]:
    node = step["python"]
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
        workspace.python_files[key] = PythonFile(
            module, _portable_source(tree, file), file.text, node
        )
    return workspace.python_files[key], written[2]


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
