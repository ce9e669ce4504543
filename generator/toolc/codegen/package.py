"""The generated package, as `{path: text}`."""

import functools
from collections.abc import Collection, Iterator, Mapping

from toolc.cache import Cache
from toolc.codegen.catalog import catalog_json
from toolc.codegen.handlers import function_name, model_name, with_handlers
from toolc.codegen.imports import import_lines, modules_of
from toolc.codegen.models import ModelSpec, write_models
from toolc.codegen.templates import HEADER, Templates
from toolc.diagnostics import Progress
from toolc.ir import Project, Service, Tool
from toolc.names import RUNTIME_FOLDER, module_name, runtime_names, step_module_alias
from toolc.printer import (
    Source,
    Symbol,
    Text,
    call,
    dict_of,
    docstring,
    given,
    literal,
)
from toolc.runtime.schemas import subschemas
from toolc.runtime.validation.patterns import needs_regex


def runtime_files(symbols: Collection[str], hosts: Collection[str]) -> dict[str, str]:
    """Return the core, the folders that these imported names are in, and the hosts' adapters."""
    used = {runtime_names().get(name, "").partition(".")[0] for name in symbols}
    adapters = {"__init__", "common", "serving", *hosts} if hosts else set()
    files = {}
    for path, text in _sources().items():
        folder, *inner = path.removesuffix(".py").split("/")
        if folder in ("http", "sql") and folder not in used:
            continue
        if folder == "hosts" and inner[0] not in adapters:
            continue
        files[path] = text
    return files


def requirements(project: Project) -> list[str]:
    """List what to install beyond the core's libraries, for a project with its handlers."""
    symbols = {name for tool in project.all_tools if tool.handler for name in tool.handler.symbols}
    needed = {name for service in project.services for name in service.requires}
    if "regex_pattern" in symbols or any(map(needs_regex, _schema_patterns(project))):
        needed.add("regex")
    return sorted(needed)


def _schema_patterns(project: Project) -> set[str]:
    patterns = set()
    for schema in [*(tool.parameters for tool in project.all_tools), *project.context.values()]:
        for part in subschemas(schema):
            patterns.update(part.get("patternProperties", ()))
            if "pattern" in part:
                patterns.add(part["pattern"])
    return patterns


@functools.cache
def _sources() -> dict[str, str]:
    files = {
        file.relative_to(RUNTIME_FOLDER).as_posix(): file for file in RUNTIME_FOLDER.rglob("*.py")
    }
    return {path: files[path].read_text("utf-8") for path in sorted(files)}


# Lists the files of a package, so that the next build knows which it may remove.
MANIFEST = ".toolc-files"
# Code review folds files that are marked so.
_GIT_ATTRIBUTES = f"{HEADER}\nruntime/** linguist-generated\n{MANIFEST} linguist-generated\n"


def package_files(
    project: Project, templates: Templates, hosts: Collection[str], cache: Cache, progress: Progress
) -> dict[str, str]:
    project, modules = with_handlers(project), dict[str, str]()
    taken: set[str] = set()
    for tool in project.all_tools:
        modules[tool.name] = module_name(tool.name, taken)
        taken.add(modules[tool.name])
    files = {name: templates.render(name, project=project) for name in ("__init__.py", "ruff.toml")}
    files["py.typed"] = ""
    files[".gitattributes"] = _GIT_ATTRIBUTES
    files["catalog.py"] = templates.render("catalog.py", catalog=catalog_json(project, modules))
    services = _services(project)
    for name, source in (("services.py", services), ("tables.py", _tables(project))):
        if str(source):
            imports = import_lines(modules_of(source.symbols, ".", {}))
            files[name] = templates.render(name, imports=imports, code=str(source))
    files["tools/__init__.py"] = files["hosts/__init__.py"] = f"{HEADER}\n"
    for done, (tool, text) in enumerate(_tools(project, templates, cache)):
        progress("Writing tools", done, len(modules))
        files[f"tools/{modules[tool.name]}.py"] = text
    for file in project.python_files:
        files["steps/__init__.py"] = f"{HEADER}\n"
        files[f"steps/{file.module}.py"] = templates.render(
            "step.py", source=file.source.rstrip("\n")
        )
    for host in hosts:
        files[f"hosts/{host}.py"] = templates.render(f"hosts/{host}.py", project=project)
    symbols = services.symbols.union(
        *(it.handler.symbols for it in project.all_tools if it.handler)
    )
    for path, text in runtime_files(symbols, hosts).items():
        files[f"runtime/{path}"] = f"{HEADER}\n{text}"
    files[MANIFEST] = "\n".join([HEADER, *sorted(files), ""])
    return dict(sorted(files.items()))


def _tools(project: Project, templates: Templates, cache: Cache) -> Iterator[tuple[Tool, str]]:
    constants = [it.constant for it in project.services] + [it.constant for it in project.secrets]
    homes = dict.fromkeys(constants, "services") | dict.fromkeys(project.tables, "tables")
    specs = [ModelSpec.of(tool, model_name(tool.name)) for tool in project.all_tools]
    for tool, models in zip(project.all_tools, cache.call_each(write_models, specs), strict=True):
        handler = tool.handler
        assert handler
        imports = import_lines(modules_of(models.symbols | handler.symbols, "..", homes))
        text = templates.render(
            "tool.py",
            tool=tool,
            docstring=docstring(f"The tool `{tool.name}`, from {tool.file}", 0),
            imports=imports,
            code=f"{models}\n\n\n{handler}",
            function=function_name(tool),
        )
        yield tool, text


def _services(project: Project) -> Source:
    source = Source()
    for secret in project.secrets:
        source.add(f"{secret.constant} = ", secret.code)
    for service in project.services:
        _write_service(source, service)
    aliases: Mapping[str, str] = {
        step_module_alias(file.module): file.module for file in project.python_files
    }
    for alias in sorted(source.symbols & aliases.keys()):
        # A file that an auth scheme needs is run when a tool first signs in.
        source.blank(2)
        with source.block(f"def {alias}() -> ", Symbol("Any")):
            source.add(f"from .steps import {aliases[alias]} as module")
            source.blank()
            source.add("return module")
    source.symbols -= {*(secret.constant for secret in project.secrets), *aliases}
    return source


def _write_service(source: Source, service: Service) -> None:
    schemes = [(name, scheme.code) for name, scheme in service.schemes.items()]
    made = call(
        service.made_by,
        Text(service.name),
        variable=Text(service.variable),
        base_url=given(service.base_url),
        **service.options,
        hosts=given(service.hosts),
        limits=service.limits.code if service.limits else None,
        schemes=dict_of(schemes) if schemes else None,
        security=given(service.security),
    )
    source.blank()
    source.add(f"{service.constant} = ", made)


def _tables(project: Project) -> Source:
    source = Source()
    for constant, rows in project.tables.items():
        source.blank()
        source.add(f"{constant}: ", Symbol("Any"), " = ", literal(rows))
    return source
