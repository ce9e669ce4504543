"""The pieces of code that a package and a single file both consist of."""

from dataclasses import dataclass

from toolc.core.code import Symbol, identifier, literal, snake_case
from toolc.core.diagnostics import Progress
from toolc.core.naming import constant_name, step_module_alias
from toolc.emit.catalog import catalog_json
from toolc.emit.field_types import Cache, FieldTypes
from toolc.emit.handlers import function_name, write_handler
from toolc.emit.models import Models
from toolc.emit.services import write_service
from toolc.emit.source import Source
from toolc.ir import Project, Tool
from toolc.runtime.data.patterns import needs_regex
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
    step_import: str,
    indent: int = 0,
) -> Parts:
    """`step_import` is the statement that loads a `{module}` of the project's as its `{alias}`."""
    aliases = {step_module_alias(file.module): file.module for file in project.python_files}
    imports = {alias: step_import.format(module=m, alias=alias) for alias, m in aliases.items()}
    constants: dict[str, str] = {}
    services, tables = Source(), Source()
    secrets = {secret.constant: secret.code for secret in project.secrets}
    for constant, made in secrets.items():
        services.add(f"{constant} = ", made)
    for service in project.services:
        taken = [*constants.values(), *secrets, *project.tables]
        constant = constants[service.name] = constant_name(service.name, taken)
        write_service(services, constant, service)
    for alias in sorted(services.symbols & imports.keys()):
        # A file that a sign-in needs is run when a tool first signs in.
        services.blank(2)
        with services.block(f"def {alias}() -> ", Symbol("Any")):
            services.add(imports[alias].replace("from ..", "from .").replace(alias, "module"))
            services.blank()
            services.add("return module")
    services.symbols -= {*secrets, *imports}
    for constant, rows in project.tables.items():
        tables.blank()
        tables.add(f"{constant}: ", Symbol("Any"), " = ", literal(rows))
    homes = dict.fromkeys([*constants.values(), *secrets], "services")
    homes |= dict.fromkeys(project.tables, "tables")

    models = [Models(tool) for tool in project.all_tools]
    types = FieldTypes((form for model in models for form in model.forms), cache)
    tools, modules = list[ToolCode](), dict[str, str]()
    used, fields = set[str](), dict[object, Source]()
    for done, (tool, model) in enumerate(zip(project.all_tools, models, strict=True)):
        progress("Writing tools", done, len(models))
        source = Source(indent)
        model.write(source, types, fields)
        write_handler(source, tool, model.name, constants, project, imports)
        module = modules[tool.name] = identifier(snake_case(tool.name), used)
        used.add(module)
        tools.append(ToolCode(tool, module, function_name(tool), source))
    catalog = catalog_json(project, modules)
    optional = _optional_modules(project)
    if any("attached_file" in code.source.symbols for code in tools):
        optional.add("toolset.model_files")
    return Parts(tools, services, tables, catalog, homes, optional)


def _optional_modules(project: Project) -> set[str]:
    schemas = [*(tool.parameters for tool in project.all_tools), *project.context.values()]
    parts = [part for schema in schemas for part in subschemas(schema)]
    keywords = {keyword for part in parts for keyword in part}
    modules = {module for keyword, module in _KEYWORD_MODULES.items() if keyword in keywords}
    patterns = {part["pattern"] for part in parts if "pattern" in part}
    patterns.update(*(part.get("patternProperties", ()) for part in parts))
    if any(map(needs_regex, patterns)):
        modules.add("data.backtracking")
    if any(tool.writes for tool in project.all_tools):
        modules |= {"toolset.drafting", "toolset.approving"}
    if any(t.limits for t in project.all_tools) or any(s.limits for s in project.services):
        modules.add("store.counters")
    if len(project.tools) > 2:
        modules.add("toolset.meaning")
    return modules
