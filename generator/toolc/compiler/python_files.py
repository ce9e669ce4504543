"""The project's own Python files, which are read and copied but never run."""

import ast
import os
import re
import sys
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from toolc.compiler.workspace import Workspace
from toolc.diagnostics import Problem, Span, did_you_mean, listed
from toolc.ir import PythonFile
from toolc.loader import Node, read_text
from toolc.loader.text_files import BEFORE_READING
from toolc.names import module_name

Definition = ast.FunctionDef | ast.AsyncFunctionDef
_Import = ast.Import | ast.ImportFrom
_OWN_PACKAGES = ("toolc", "generated")
_OWN_NAMES = {"ToolError", "File"}


@dataclass(frozen=True)
class Function:
    file: PythonFile
    definition: Definition
    # What its file holds, and every file that it imports, however indirectly.
    sources: tuple[str, ...]


def find_function(workspace: Workspace, node: Node) -> Function:
    """Find what `file.py:function` names, and add its files to those that the output holds."""
    written = re.fullmatch(r"(.+\.py):(\w+)", node.value.strip())
    if not written:
        raise Problem("invalid-spec", "`python` is written `file.py:function`.", node)
    files = _Files(workspace, node)
    first = files.add(node.beside(written[1]))
    functions = {item.name: item for item in first.tree.body if isinstance(item, Definition)}
    if written[2] not in functions:
        hint = did_you_mean(written[2], functions)
        message = f"`{written[1]}` defines no function `{written[2]}`.{hint}"
        raise Problem("unknown-name", message, node, f"Its functions: {listed(functions)}.")
    copies = files.copies()
    workspace.python_files |= {
        key: copy for key, copy in copies.items() if key not in workspace.python_files
    }
    sources = tuple(copy.written for copy in copies.values())
    return Function(copies[first.key], functions[written[2]], sources)


def parameters_with_defaults(function: Definition) -> set[str]:
    args = function.args
    positional = [*args.posonlyargs, *args.args]
    keywords = zip(args.kwonlyargs, args.kw_defaults, strict=True)
    found = positional[len(positional) - len(args.defaults) :]
    return {arg.arg for arg in (*found, *(arg for arg, default in keywords if default))}


def check_parameters(function: Definition, given: Mapping[str, Span], at: Node, help: str) -> None:
    args = function.args
    every = [arg.arg for arg in (*args.posonlyargs, *args.args, *args.kwonlyargs)]
    required = [name for name in every if name not in parameters_with_defaults(function)]
    known = [arg.arg for arg in (*args.args, *args.kwonlyargs)]
    if function.decorator_list:
        # A decorator may change the parameters in ways that reading cannot tell.
        required = []
    for name, place in given.items():
        if name not in known and not args.kwarg:
            message = f"`{function.name}` has no parameter `{name}`.{did_you_mean(name, known)}"
            raise Problem("wrong-call", message, place, f"Its parameters: {listed(known)}.")
    if missing := [name for name in required if name not in given]:
        message = f"`{function.name}` needs {listed(missing)}."
        raise Problem("wrong-call", message, at, help)


@dataclass(frozen=True)
class _File:
    key: Path
    span: Span
    tree: ast.Module
    # Its name in the output, where the files of all folders lie side by side.
    module: str

    def refusal(self, node: _Import, message: str, help: str) -> Problem:
        return Problem("not-allowed", message, self.span.whole_line(node.lineno), help)


class _Files:
    """A file and those that it imports."""

    def __init__(self, workspace: Workspace, place: Node) -> None:
        self._modules = {key: file.module for key, file in workspace.python_files.items()}
        self._place = place
        self._found: dict[Path, _File] = {}
        self._waiting: list[_File] = []

    def add(self, path: Path) -> _File:
        text = read_text(path, self._place).text
        if (key := Path(os.path.realpath(path))) not in self._found:
            if key not in self._modules:
                self._modules[key] = module_name(path.stem, [*self._modules.values()])
            span = Span(path, text)
            self._found[key] = _File(key, span, _parse(span), self._modules[key])
            self._waiting.append(self._found[key])
        return self._found[key]

    def copies(self) -> dict[Path, PythonFile]:
        copies = {}
        while self._waiting:
            file = self._waiting.pop(0)
            source = self._portable_source(file)
            copies[file.key] = PythonFile(file.module, source, file.span.text, self._place)
        return copies

    def _portable_source(self, file: _File) -> str:
        """Point imports of toolc's names and of neighbours at the package that holds the copy."""
        # A node's columns count bytes.
        lines = file.span.text.encode().split(b"\n")
        imports = [node for node in ast.walk(file.tree) if isinstance(node, _Import)]
        for node in sorted(imports, key=lambda node: (node.lineno, node.col_offset), reverse=True):
            moved = "; ".join(map(ast.unparse, self._moved(file, node)))
            if moved != "; ".join(map(ast.unparse, _one_by_one(node))):
                first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
                before, after = lines[first][: node.col_offset], lines[last][node.end_col_offset :]
                lines[first : last + 1] = [before + moved.encode() + after]
        return b"\n".join(lines).decode()

    def _moved(self, file: _File, node: _Import) -> Iterator[_Import]:
        if isinstance(node, ast.Import):
            for alias in node.names:
                beside = self._beside(file, node, alias.name)
                yield _module_import(beside, alias) if beside else ast.Import([alias])
            return
        names = {alias.name for alias in node.names}
        is_ours = not node.level and node.module in _OWN_PACKAGES and names <= _OWN_NAMES
        if is_ours or (node.level and names == {"ToolError"}):
            yield ast.ImportFrom("runtime.api", node.names, 2)
        elif not node.level:
            beside = self._beside(file, node, node.module or "")
            yield ast.ImportFrom(beside.module, node.names, 1) if beside else node
        else:
            parts = node.module.split(".") if node.module else []
            path = file.span.file.parent.joinpath(*[".."] * (node.level - 1), *parts)
            if parts and (_is_file(path.with_suffix(".py")) or not path.is_dir()):
                yield ast.ImportFrom(self._named(file, node, path).module, node.names, 1)
            else:
                for alias in node.names:
                    yield _module_import(self._named(file, node, path / alias.name), alias)

    def _named(self, file: _File, node: _Import, stem: Path) -> _File:
        if not _is_file(path := stem.with_suffix(".py")):
            name = os.path.relpath(path, file.span.file.parent)
            help = "A relative import names a `.py` file. A folder's `__init__.py` is not copied."
            raise file.refusal(node, f"There is no file `{name}` to import.", help)
        return self.add(path)

    def _beside(self, file: _File, node: _Import, module: str) -> _File | None:
        """Return the neighbour that an absolute import means, if it means no installed package."""
        top = module.partition(".")[0]
        path = file.span.file.parent / f"{top}.py"
        if top == "toolc":
            message = "The generated package runs without toolc, so this import would fail."
            raise file.refusal(node, message, "Write `from toolc import File, ToolError`.")
        if top == file.span.file.stem or not _is_file(path):
            return None
        if top in sys.stdlib_module_names:
            message = f"`{top}` could mean the standard library's module, or `{path.name}`."
            raise file.refusal(node, message, f"Write `from . import {top}`, or rename the file.")
        if top != module:
            message = f"`{path.name}` is a file, so there is no module `{module}`."
            raise file.refusal(node, message, "If it hides an installed package, rename it.")
        return self.add(path)


def _one_by_one(node: _Import) -> list[_Import]:
    return [ast.Import([alias]) for alias in node.names] if isinstance(node, ast.Import) else [node]


def _module_import(file: _File, alias: ast.alias) -> ast.ImportFrom:
    name = alias.asname or alias.name
    return ast.ImportFrom(None, [ast.alias(file.module, None if name == file.module else name)], 1)


def _is_file(path: Path) -> bool:
    # A file that appears later changes what the import means.
    if observe := BEFORE_READING.get(None):
        observe(path)
    return os.path.isfile(path)


def _parse(file: Span) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(file.text)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        place = file.whole_line(getattr(error, "lineno", None) or 1)
        raise Problem("syntax", f"Invalid Python: {getattr(error, 'msg', error)}.", place) from None
