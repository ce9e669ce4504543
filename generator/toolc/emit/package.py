"""The generated package, as `{path: text}`."""

from collections.abc import Collection, Iterator, Mapping

from toolc.core.cache import Cache
from toolc.core.code import (
    Source,
    Symbol,
    Text,
    call,
    dict_of,
    docstring,
    given,
    identifier,
    literal,
    snake_case,
)
from toolc.core.diagnostics import Progress
from toolc.core.naming import step_module_alias
from toolc.emit.catalog import catalog_json
from toolc.emit.handlers import function_name, model_name, with_handlers
from toolc.emit.layouts import HEADER, Layouts
from toolc.emit.models import ModelSpec, write_models
from toolc.emit.runtime_files import runtime_files
from toolc.emit.source import import_lines, modules_of
from toolc.ir import Project, Service, Tool

# Lists the files of a package, so that the next build knows which it may remove.
MANIFEST = ".toolc-files"
# Code review folds files that are marked so.
_GIT_ATTRIBUTES = f"{HEADER}\nruntime/** linguist-generated\n{MANIFEST} linguist-generated\n"


def package_files(
    project: Project, layouts: Layouts, hosts: Collection[str], cache: Cache, progress: Progress
) -> dict[str, str]:
    project, modules = with_handlers(project), dict[str, str]()
    taken: set[str] = set()
    for tool in project.all_tools:
        modules[tool.name] = identifier(snake_case(tool.name), taken)
        taken.add(modules[tool.name])
    files = {name: layouts.render(name, project=project) for name in ("__init__.py", "ruff.toml")}
    files["py.typed"] = ""
    files[".gitattributes"] = _GIT_ATTRIBUTES
    files["catalog.py"] = layouts.render("catalog.py", catalog=catalog_json(project, modules))
    services = _services(project)
    for name, source in (("services.py", services), ("tables.py", _tables(project))):
        if str(source):
            imports = import_lines(modules_of(source.symbols, ".", {}))
            files[name] = layouts.render(name, imports=imports, code=str(source))
    files["tools/__init__.py"] = files["hosts/__init__.py"] = f"{HEADER}\n"
    for done, (tool, text) in enumerate(_tools(project, layouts, cache)):
        progress("Writing tools", done, len(modules))
        files[f"tools/{modules[tool.name]}.py"] = text
    for file in project.python_files:
        files["steps/__init__.py"] = f"{HEADER}\n"
        files[f"steps/{file.module}.py"] = layouts.render(
            "step.py", source=file.source.rstrip("\n")
        )
    for host in hosts:
        files[f"hosts/{host}.py"] = layouts.render(f"hosts/{host}.py", project=project)
    symbols = services.symbols.union(
        *(it.handler.symbols for it in project.all_tools if it.handler)
    )
    for path, text in runtime_files(symbols, hosts).items():
        files[f"runtime/{path}"] = f"{HEADER}\n{text}"
    files[MANIFEST] = "\n".join([HEADER, *sorted(files), ""])
    return dict(sorted(files.items()))


def _tools(project: Project, layouts: Layouts, cache: Cache) -> Iterator[tuple[Tool, str]]:
    constants = [it.constant for it in project.services] + [it.constant for it in project.secrets]
    homes = dict.fromkeys(constants, "services") | dict.fromkeys(project.tables, "tables")
    specs = [ModelSpec.of(tool, model_name(tool.name)) for tool in project.all_tools]
    for tool, models in zip(project.all_tools, cache.call_each(write_models, specs), strict=True):
        handler = tool.handler
        assert handler
        imports = import_lines(modules_of(models.symbols | handler.symbols, "..", homes))
        text = layouts.render(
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
