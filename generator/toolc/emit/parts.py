"""The pieces of code that a package and a single file both consist of."""

import hashlib
from dataclasses import dataclass

from toolc.core.code import Symbol, literal
from toolc.core.diagnostics import Progress
from toolc.core.naming import constant_name, local_name, step_module_alias
from toolc.emit.catalog import catalog_json
from toolc.emit.field_types import Cache, FieldTypes
from toolc.emit.handlers import function_name, write_handler
from toolc.emit.models import Models
from toolc.emit.services import write_service
from toolc.emit.source import Source
from toolc.ir import Project, Tool
from toolc.runtime.data.schemas import subschemas

_KEYWORD_MODULES = {
    "pattern": "data.patterns",
    "patternProperties": "data.patterns",
    "format": "data.formats",
}


@dataclass(frozen=True)
class ToolCode:
    tool: Tool
    module: str
    function: str
    source: Source


@dataclass(frozen=True)
class Parts:
    tools: list[ToolCode]
    services: Source
    tables: Source
    catalog: str
    # The module of the package that defines each of the project's own names.
    homes: dict[str, str]
    # Run-time modules that no import statement names, as they are loaded only if they are there.
    optional_modules: set[str]


def build_parts(
    project: Project,
    cache: Cache,
    progress: Progress,
    indent: int = 0,
) -> Parts:
    constants: dict[str, str] = {}
    services, tables = Source(), Source()
    # What each name stands for, which a tool's revision has to cover.
    meanings = {step_module_alias(file.module): file.source for file in project.python_files}
    for service in project.services:
        taken = [*constants.values(), *project.tables, "TOOLS", "CATALOG"]
        constant = constants[service.name] = constant_name(service.name, taken)
        write_service(services, constant, service)
        meanings[constant] = repr(service)
    for constant, rows in project.tables.items():
        tables.blank()
        tables.add(f"{constant}: ", Symbol("Any"), " = ", literal(rows))
        meanings[constant] = repr(rows)
    homes = dict.fromkeys(constants.values(), "services") | dict.fromkeys(project.tables, "tables")

    models = [Models(tool) for tool in project.tools]
    types = FieldTypes((form for model in models for form in model.forms), cache)
    tools, modules, revisions = list[ToolCode](), dict[str, str](), dict[str, str]()
    used = set[str]()
    for done, (tool, model) in enumerate(zip(project.tools, models, strict=True)):
        progress("Writing tools", done, len(models))
        source = Source(indent)
        model.write(source, types)
        write_handler(source, tool, model.name, constants)
        module = function_name(tool)
        module = modules[tool.name] = local_name(tool.name, used) if module in used else module
        used.add(module)
        tools.append(ToolCode(tool, module, function_name(tool), source))
        if tool.writes:
            revisions[tool.name] = _revision(tool, source, meanings)
    catalog = catalog_json(project, modules, revisions)
    return Parts(tools, services, tables, catalog, homes, _schema_modules(project))


def _schema_modules(project: Project) -> set[str]:
    schemas = [*(tool.parameters for tool in project.tools), *project.context.values()]
    keywords = {keyword for schema in schemas for part in subschemas(schema) for keyword in part}
    return {module for keyword, module in _KEYWORD_MODULES.items() if keyword in keywords}


def _revision(tool: Tool, source: Source, meanings: dict[str, str]) -> str:
    """Digest what a tool does. A draft is refused once this has changed."""
    facts = (tool.description, tool.parameters, tool.steps, tool.result, tool.confirm, tool.context)
    used = [meanings[name] for name in sorted(source.symbols) if name in meanings]
    return "2:" + hashlib.sha256(ascii((facts, used)).encode()).hexdigest()[:16]
