"""Read a catalog from generated code, from specs or from a git commit. No project code is run."""

import ast
import os
import subprocess
import warnings
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from toolc.codegen.catalog import catalog_json
from toolc.compiler.project import analyze
from toolc.compiler.spec_files import load_specs
from toolc.diagnostics import Diagnostic, Problem, Span
from toolc.ir import Project
from toolc.loader import read_text
from toolc.pipeline.importer import scratch_folder
from toolc.runtime.scalars import load_json
from toolc.settings import Settings, load_settings


class EffectEntry(BaseModel):
    does: str
    service: str | None = None
    writes: bool = False
    context: list[str] = []
    terms: list[str] = []
    sends: str = ""
    credentials: str | None = None
    secrets: list[str] = []


class ServiceEntry(BaseModel):
    credentials: str = "none"
    limits: dict[str, Any] = {}
    hosts: list[str] = []


class Entry(BaseModel):
    description: str
    parameters: dict[str, Any]
    questions: list[str] = []
    context: list[str] = []
    scopes: list[str] = []
    servers: list[str] = []
    python: bool = False
    writes: list[str] = []
    confirm: bool = False
    confirm_when: str = ""
    review: list[dict[str, str]] = []
    settings: list[str] = []
    tables: list[str] = []
    let: dict[str, str] = {}
    logic: dict[str, str] = {}
    queryable: list[str] | bool = False
    overrides: str | None = None
    output: dict[str, Any] | None = None
    limits: dict[str, Any] = {}
    effects: list[EffectEntry] = []


class Catalog(BaseModel):
    # Version 1 records neither tables, nor `let`, nor what a step sends.
    version: int = 1
    tables: dict[str, str] = {}
    settings: dict[str, Any] = {}
    name: str
    context: dict[str, dict[str, Any]] = {}
    # None in a package of the first release, which records no effects and no limits either.
    services: dict[str, ServiceEntry] | None = None
    tools: dict[str, Entry]
    hidden: dict[str, Entry] = {}


class NoCatalog(Exception):
    """What was named holds nothing to compare."""


class BrokenSpecs(Exception):
    def __init__(self, diagnostics: list[Diagnostic]) -> None:
        self.diagnostics = diagnostics


def catalog_at(path: Path, settings: Settings, prefer_built: bool = True) -> Catalog:
    """Read a generated package, a single file, specs, a document, or a whole project's folder."""
    if (path / "pyproject.toml").is_file() and (own := load_settings(path)).file.text:
        built = prefer_built and (own.output / "catalog.py").is_file()
        path, settings = own.output if built else own.specs, own
    # A folder of specs may hold a step's file of that name too.
    if (path / "catalog.py").is_file() and (path / "runtime").is_dir():
        path = path / "catalog.py"
    if path.suffix == ".py":
        return from_code(read_text(path).text, str(path))
    return from_specs(path, settings)


def from_code(text: str, name: str) -> Catalog:
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(text).body
        for statement in reversed(statements):
            match statement:
                case ast.Assign([ast.Name("CATALOG")], ast.Constant(str(written))):
                    return Catalog.model_validate(load_json(written))
                case ast.Assign([ast.Name("FILES")], ast.Dict() as bundled):
                    return from_code(ast.literal_eval(bundled).get("catalog.py", ""), name)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise NoCatalog(f"`{name}` is damaged, or toolc did not generate it.") from None
    raise NoCatalog(f"`{name}` holds no catalog of tools, so toolc did not generate it.")


def from_specs(path: Path, settings: Settings) -> Catalog:
    """Compile without linting: the wording of old specs must not stand in the way."""
    # A copy of the specs has its own copy of whatever the settings name inside them.
    copies = [
        path / named.resolve().relative_to(settings.specs.resolve())
        for named in settings.named_files
        if named.resolve().is_relative_to(settings.specs.resolve())
    ]
    specs = load_specs(path, [*settings.named_files, *copies])
    if any(diagnostic.rule == "no-specs" for diagnostic in specs.diagnostics):
        raise NoCatalog(f"`{path}` holds neither specs nor a generated package.")
    project, found = analyze(specs, settings.output, lambda *_: None)
    if errors := [d for d in (*specs.diagnostics, *found) if d.severity == "error"]:
        raise BrokenSpecs(errors)
    return catalog_of(project)


def catalog_of(project: Project) -> Catalog:
    modules = {tool.name: tool.name for tool in project.all_tools}
    return Catalog.model_validate(load_json(catalog_json(project, modules)))


def relabelled(diagnostic: Diagnostic, folder: Path, label: str) -> Diagnostic:
    """Name a file in a scratch `folder` by where it came from."""
    span, prefix = diagnostic.place.span, str(folder / "_")[:-1]
    file = Path(str(span.file).replace(prefix, label))
    message = diagnostic.message.replace(prefix, label)
    place = Span(file, span.text, span.start, span.end)
    return replace(diagnostic, message=message, place=place, bulk=None)


class _GitFailed(Exception):
    pass


def catalog_in_git(ref: str, specs: Path | None, settings: Settings) -> Catalog:
    """Read the commit's output, or else its specs. `specs` names a path to read in their place."""
    try:
        root = Path(os.fsdecode(_git(Path(), "rev-parse", "--show-toplevel")).rstrip("\r\n"))
        named = _git(root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    except _GitFailed as error:
        raise NoCatalog(
            f"`{ref}` is neither a path nor a commit that git knows here ({error})."
            " In a shallow clone, fetch it first."
        ) from None
    with scratch_folder() as scratch:
        commit = _Commit(root.resolve(), named.decode().strip(), ref, scratch)
        try:
            return commit.catalog(specs, settings)
        except _GitFailed as error:
            raise NoCatalog(f"git cannot read `{ref}` ({error}).") from None
        except Problem as problem:
            found = [problem.diagnostic]
        except BrokenSpecs as broken:
            found = broken.diagnostics
        except NoCatalog as error:
            raise NoCatalog(str(error).replace(f"{commit.tree}{os.sep}", f"{ref}:")) from None
        raise BrokenSpecs([relabelled(d, commit.tree, f"{ref}:") for d in found])


class _Commit:
    def __init__(self, root: Path, id: str, ref: str, scratch: Path) -> None:
        self._root, self._id, self._ref, self._scratch = root, id, ref, scratch
        self.tree = scratch / "tree"

    def catalog(self, specs: Path | None, now: Settings) -> Catalog:
        then = self._settings(now)
        if specs is None and (code := self._read(then.output / "catalog.py")) is not None:
            return from_code(code.decode(errors="replace"), str(then.output / "catalog.py"))
        # Specs may name documents, tables and steps anywhere in the repository.
        index = {"GIT_INDEX_FILE": str(self._scratch / "index")}
        _git(self._root, "read-tree", self._id, **index)
        _git(self._root, "checkout-index", "-af", f"--prefix={self.tree.as_posix()}/", **index)
        path = self._copy_of(specs) if specs else then.specs
        if not path.exists():
            wanted = f"`{specs}`" if specs else f"`{now.output}` or `{now.specs}`"
            raise NoCatalog(f"`{self._ref}` has no {wanted}, so there is nothing to compare with.")
        return catalog_at(path, then)

    def _settings(self, now: Settings) -> Settings:
        """Take the commit's own settings, since the folders may have moved."""
        file = self._copy_of(now.file.file)
        if (text := self._read(file)) is not None:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text)
            if (then := load_settings(file.parent)).file.text:
                return then
        return replace(now, specs=self._copy_of(now.specs), output=self._copy_of(now.output))

    def _copy_of(self, path: Path) -> Path:
        with suppress(ValueError):
            return self.tree / path.resolve().relative_to(self._root)
        raise NoCatalog(f"`{path}` is outside the git repository. Compare with a folder.")

    def _read(self, copy: Path) -> bytes | None:
        name = Path(os.path.relpath(copy, self.tree)).as_posix()
        try:
            return _git(self._root, "cat-file", "blob", f"{self._id}:{name}")
        except _GitFailed:
            return None


def _git(folder: Path, *arguments: str, **variables: str) -> bytes:
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, env=os.environ | variables, capture_output=True
        )
    except (OSError, ValueError) as error:
        raise _GitFailed(f"git cannot be run: {error}") from None
    if done.returncode:
        raise _GitFailed(done.stderr.decode(errors="replace").strip().partition("\n")[0])
    return done.stdout
