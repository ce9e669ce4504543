"""A whole project: its shared parts first, and then each tool."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from toolc.compiler.error_recovery import errors_behind
from toolc.compiler.schemas import SchemaReader
from toolc.compiler.services import check_sign_in_context, read_service
from toolc.compiler.spec_files import requests_of
from toolc.compiler.tool_cache import ToolCache
from toolc.compiler.tools import derived_tool, written_tool
from toolc.compiler.workspace import (
    AlreadyReported,
    OperationObserver,
    ServiceEntry,
    Specs,
    Workspace,
    read_secret,
)
from toolc.diagnostics import Diagnostic, Place, Problem, Progress, did_you_mean, has_errors
from toolc.expressions import ANY, Shape, Value, shape_of_value
from toolc.expressions.instrumentation import Watches
from toolc.ir import Project, Schema, Service, Tool
from toolc.loader import Node
from toolc.loader.csv_tables import is_csv, read_csv
from toolc.names import constant_name
from toolc.openapi import Operation
from toolc.openapi.expansion import TooMuchRepeated
from toolc.openapi.operations import fitted_name
from toolc.openapi.selection import select
from toolc.printer import Symbol, Text, call

_MAX_CALL_DEPTH = 10


def analyze(
    specs: Specs,
    output: Path,
    progress: Progress,
    watches: Watches | None = None,
    cache: ToolCache | None = None,
    on_operation: OperationObserver | None = None,
) -> tuple[Project, list[Diagnostic]]:
    workspace = Workspace(specs, output, watches, on_operation)
    for node in specs.sound("types").values():
        with workspace.reporting():
            SchemaReader(workspace).read(node)
    _read_context(workspace)
    _read_settings(workspace)
    _read_memory(workspace)
    _read_secrets(workspace)
    for name, node in specs.sound("services").items():
        with workspace.reporting():
            workspace.services[name] = read_service(workspace, name, node)
    check_sign_in_context(workspace)
    tables = _read_tables(workspace)
    taken = [*tables, *(secret.constant for secret in workspace.secrets.values())]
    for name, entry in workspace.services.items():
        taken.append(constant_name(name, taken))
        entry.service = replace(entry.service, constant=taken[-1])
    if cache:
        cache.open(workspace)
    tools = _WrittenTools(workspace, cache).read_all()
    for name, node in specs.sections["tools"].items():
        if ("tools", name) in specs.broken and isinstance(node.value, dict):
            with _findings_of(workspace, name, None):
                workspace.diagnostics += list(errors_behind(workspace, name, node))
    for entry in workspace.services.values():
        with workspace.reporting():
            _add_selected(workspace, entry, tools, progress)
    _check_name(workspace, tools)
    _check_shared_inputs(workspace)
    hidden = {name for name, node in specs.sections["tools"].items() if node.get("hidden") is True}
    project = Project(
        name=specs.name.value if specs.name else None,
        services=tuple(_trimmed(entry.service, tools) for entry in workspace.services.values()),
        tools=tuple(tool for name, tool in tools.items() if name not in hidden),
        hidden_tools=tuple(tool for name, tool in tools.items() if name in hidden),
        unread_tools=tuple(name for name in specs.sections["tools"] if name not in tools),
        context=workspace.context,
        secret_context=frozenset(workspace.context_secrets),
        settings=workspace.settings,
        memory=workspace.memory,
        tables=tables,
        table_summaries={name: workspace.table_summary(name) for name in workspace.table_rows},
        secrets=tuple(workspace.secrets.values()),
        python_files=tuple(workspace.python_files.values()),
    )
    return project, workspace.diagnostics


class _WrittenTools:
    """Reads each tool once. One that another calls is read first."""

    def __init__(self, workspace: Workspace, cache: ToolCache | None) -> None:
        self._cache = cache
        self._workspace = workspace
        self._nodes = workspace.specs.sound("tools")
        self._open: list[str] = []
        # How many tools deep each one's calls go.
        self._depths: dict[str, int] = {}
        workspace.find_tool = self._find

    def read_all(self) -> dict[str, Tool]:
        for name in self._nodes:
            self._read(name)
        read = self._workspace.tools
        return {name: read[name][0] for name in self._nodes if name in read}

    def _read(self, name: str) -> None:
        if name not in self._depths:
            self._depths[name], workspace = 0, self._workspace
            if self._cache and (tool := self._cache.tool(name, self._nodes[name])):
                workspace.tools[name] = tool, ANY
                return
            self._open.append(name)
            with _findings_of(workspace, name, None), workspace.reporting():
                workspace.tools[name] = written_tool(workspace, name, self._nodes[name])
            self._open.pop()

    def _find(self, named: Node) -> tuple[Tool, Shape]:
        name, known = named.value, self._workspace.specs.sections["tools"]
        if name not in known:
            message = f"No tool under `tools` is named `{name}`.{did_you_mean(name, known)}"
            help = "To use an OpenAPI operation, write a `request` with its `operation`."
            raise Problem("unknown-name", message, named, help)
        if name in self._open:
            circle = " calls ".join(f"`{n}`" for n in (*self._open[self._open.index(name) :], name))
            raise Problem(
                "invalid-spec", f"Tools cannot call one another in a circle: {circle}.", named
            )
        if len(self._open) <= _MAX_CALL_DEPTH and name in self._nodes:
            self._read(name)
        # A tool whose form is wrong is read apart, for the errors in its expressions.
        caller = self._open[-1] if self._open else ""
        self._depths[caller] = max(self._depths.get(caller, 0), self._depths.get(name, 0) + 1)
        if max(len(self._open), self._depths[caller]) > _MAX_CALL_DEPTH:
            raise Problem("too-large", f"Calls may be nested {_MAX_CALL_DEPTH} tools deep.", named)
        if name not in self._workspace.tools or name in self._workspace.half_read:
            raise AlreadyReported
        return self._workspace.tools[name]


@contextmanager
def _findings_of(workspace: Workspace, tool: str, bulk: Place | None) -> Iterator[None]:
    found, first = workspace.diagnostics, len(workspace.diagnostics)
    yield
    found[first:] = [d if d.tool else replace(d, tool=tool, bulk=bulk) for d in found[first:]]


def _read_context(workspace: Workspace) -> None:
    for name in workspace.specs.sections["context"]:
        workspace.context_values[name] = Value("None")
    for name, node in workspace.specs.sound("context").items():
        with workspace.reporting():
            schema, shape = _declared_value(workspace, node)
            if "claim" in node and ("default" in schema or node.get("optional", "default" in node)):
                message = "A value that names a `claim` cannot be optional or have a default."
                help = "A token without the claim is refused, and other hosts must supply it."
                workspace.error("invalid-spec", message, node["claim"].key, help)
            schema, shape = _null_if_optional(node, schema, shape)
            workspace.context[name] = schema
            workspace.context_values[name] = Value(call("from_context", Text(name)), shape)


def _read_settings(workspace: Workspace) -> None:
    for name in workspace.specs.sections["settings"]:
        workspace.optional_spaces.setdefault("settings", {})[name] = Value("None")
    for name, node in workspace.specs.sound("settings").items():
        with workspace.reporting():
            keywords = {key: child.value for key, child in node.items() if key != "env"}
            if not keywords.keys() & {"type", "enum", "anyOf", "oneOf"}:
                keywords["type"] = "string"
            declared = _declared_value(workspace, node.holding(keywords))
            schema, shape = _null_if_optional(node, *declared)
            workspace.settings[name] = {"env": node.value["env"], "schema": schema}
            workspace.optional_spaces["settings"][name] = Value(call("setting", Text(name)), shape)


def _read_memory(workspace: Workspace) -> None:
    for name in workspace.specs.sections["memory"]:
        workspace.optional_spaces.setdefault("memory", {})[name] = Value("None")
    for name, node in workspace.specs.sound("memory").items():
        with workspace.reporting():
            if "default" in node:
                message = "A value in `memory` is null until a step remembers it."
                help = f"Read it as `default(memory.{name}, ...)`."
                raise Problem("invalid-spec", message, node["default"].key, help)
            workspace.memory[name], shape = _declared_value(workspace, node)
            code = call("from_memory", Text(name))
            workspace.optional_spaces["memory"][name] = Value(code, shape.or_null())


def _null_if_optional(node: Node, schema: Schema, shape: Shape) -> tuple[Schema, Shape]:
    if "default" not in schema and node.get("optional", "default" in node):
        return {**schema, "default": None}, shape.or_null()
    return schema, shape


def _declared_value(workspace: Workspace, node: Node) -> tuple[Schema, Shape]:
    reader = SchemaReader(workspace)
    schema = reader.read(node)
    definitions = {"$defs": reader.definitions} if reader.definitions else {}
    return schema | definitions, reader.shape(schema)


def _read_secrets(workspace: Workspace) -> None:
    for name, node in workspace.specs.sound("secrets").items():
        with workspace.reporting():
            taken = [secret.constant for secret in workspace.secrets.values()]
            constant = constant_name(f"{name}_secret", taken)
            workspace.secrets[name] = replace(read_secret(workspace, node), constant=constant)


def _read_tables(workspace: Workspace) -> dict[str, Any]:
    tables: dict[str, Any] = {}
    workspace.tables |= dict.fromkeys(workspace.specs.sections["tables"], Value("None"))
    for name, node in workspace.specs.sound("tables").items():
        with workspace.reporting():
            value = read_csv(node) if is_csv(node) else node.value
            constant = constant_name(f"{name}_table", tables)
            tables[constant] = workspace.table_rows[name] = value
            workspace.tables[name] = Value(Symbol(constant), shape_of_value(value))
    return tables


def _add_selected(
    workspace: Workspace, entry: ServiceEntry, tools: dict[str, Tool], progress: Progress
) -> None:
    document, choice = entry.document, entry.node["operations"]
    if document is None or choice.value is None:
        return
    for problem in document.problems:
        workspace.diagnostics.append(_skipped(problem.diagnostic, problem.diagnostic.message))
    operations = select(document, choice, workspace.diagnostics)
    prefix = choice.text("prefix")
    prefix += "_" if prefix[-1:].isalnum() else ""
    written = workspace.specs.sections["tools"]
    for done, operation in enumerate(operations):
        progress("Reading operations", done, len(operations))
        name = fitted_name(prefix + operation.name)
        if name in written and _refines(written[name], entry, operation):
            continue
        with _findings_of(workspace, name, choice):
            if name in tools or name in written:
                message = f"`{operation.route}` would be the tool `{name}`, and that name is taken."
                help = "Give these operations a `prefix`, or `exclude` this one."
                workspace.error("repeated-name", message, choice, help)
            elif tool := _derived_or_skipped(workspace, entry, operation, name):
                tools[name] = tool
            workspace.diagnostics += document.take_warnings()


def _refines(tool: Node, entry: ServiceEntry, operation: Operation) -> bool:
    """Tell whether a written tool is this very operation, reworded."""
    requests = requests_of(tool)
    names = (operation.id, operation.route, operation.name)
    return any(
        r.get("service") == entry.service.name and r.get("operation") in names for r in requests
    )


def _derived_or_skipped(
    workspace: Workspace, entry: ServiceEntry, operation: Operation, name: str
) -> Tool | None:
    try:
        return derived_tool(workspace, entry, operation, name)
    except TooMuchRepeated as problem:
        found = problem.diagnostic
        message = f"These operations cannot be compiled: {found.message}."
        raise Problem(found.rule, message, entry.node["operations"], found.help) from None
    except Problem as problem:
        found = problem.diagnostic
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        # Documents are wrong in more ways than can be foreseen, and the other operations are fine.
        if os.environ.get("TOOLC_DEBUG"):
            raise
        found = Diagnostic(
            "unsupported", f"it is malformed in a new way ({error!r})", operation.node
        )
    except RecursionError:
        found = Diagnostic(
            "too-large", "its schemas refer to each other too deeply", operation.node
        )
    workspace.diagnostics.append(
        _skipped(found, f"`{operation.route}` is skipped: {found.message}.")
    )
    return None


def _skipped(cause: Diagnostic, message: str) -> Diagnostic:
    help = cause.help or "Write this request in a spec."
    return Diagnostic("skipped-operation", message, cause.place, help, "warning")


def _check_name(workspace: Workspace, tools: dict[str, Tool]) -> None:
    limited = {name for name, entry in workspace.services.items() if entry.service.limits}
    for tool in tools.values() if workspace.specs.name is None else ():
        is_limited = tool.limits or limited.intersection(tool.services)
        if tool.confirm or tool.reviews or tool.memory or is_limited:
            workspace.warn(
                "unnamed-project",
                "This project keeps drafts or budgets but has no `name`, so in a shared store they"
                " would mix with another's.",
                tool.origin.bulk or tool.origin.name,
                "Add `name: my-project` at the top of a spec.",
            )
            return


def _check_shared_inputs(workspace: Workspace) -> None:
    """A misspelt key would leave to the model an input that was meant to be fixed."""
    for entry in () if has_errors(workspace.diagnostics) else workspace.services.values():
        for name, node in entry.node["with"].items():
            if name not in entry.taken_inputs:
                message = f"No operation that a tool uses has an input `{name}`."
                workspace.error(
                    "operation-mismatch", message, node.key, "Correct it, or remove it."
                )


def _trimmed(service: Service, tools: dict[str, Tool]) -> Service:
    """Drop the document's security schemes that no tool uses."""
    effects = [e for tool in tools.values() for e in tool.effects if e.service == service.name]
    securities = [service.security, *(effect.security or () for effect in effects)]
    used = {name for security in securities for names in security for name in names}
    return replace(service, schemes={k: v for k, v in service.schemes.items() if k in used})
