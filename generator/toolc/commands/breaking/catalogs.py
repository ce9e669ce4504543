"""Gets a catalog from generated code or from specs. No code of the project is ever run."""

import ast
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from toolc.analyze import analyze
from toolc.core.diagnostics import Diagnostic, Span
from toolc.core.settings import Settings, load_settings
from toolc.core.sources import read_text
from toolc.emit.catalog import catalog_json
from toolc.runtime.scalars import load_json
from toolc.spec.loading import load_specs


class EffectEntry(BaseModel):
    does: str
    service: str | None = None
    writes: bool = False
    context: list[str] = []
    terms: list[str] = []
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
    overrides: str | None = None
    output: dict[str, Any] | None = None
    limits: dict[str, Any] = {}
    effects: list[EffectEntry] = []


class Catalog(BaseModel):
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
    modules = {tool.name: tool.name for tool in project.all_tools}
    return Catalog.model_validate(load_json(catalog_json(project, modules)))


def relabelled(diagnostic: Diagnostic, folder: Path, label: str) -> Diagnostic:
    """Name a file in a scratch `folder` by where it came from."""
    span, prefix = diagnostic.place.span, str(folder / "_")[:-1]
    file = Path(str(span.file).replace(prefix, label))
    message = diagnostic.message.replace(prefix, label)
    place = Span(file, span.text, span.start, span.end)
    return replace(diagnostic, message=message, place=place, bulk=None)
