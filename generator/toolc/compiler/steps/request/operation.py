"""A request through an OpenAPI operation, whose inputs the spec exposes or fixes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from toolc.compiler.arguments import Arguments, curate
from toolc.compiler.operations import Binding, bind, operation_request
from toolc.compiler.requests import Request, find_service, service_scope
from toolc.compiler.schemas import SchemaReader
from toolc.compiler.workspace import ServiceEntry, Workspace
from toolc.diagnostics import Problem, did_you_mean, listed
from toolc.expressions import ANY, Scope, Shape
from toolc.expressions.templates import Sink
from toolc.loader import Node
from toolc.openapi import Input, Operation


@dataclass(frozen=True)
class Curated:
    binding: Binding
    fixed: Mapping[str, Node]


def curated(workspace: Workspace, request: Node, arguments: Arguments) -> Curated:
    entry = find_service(workspace, request)
    operation = _find_operation(entry, request["operation"])
    try:
        binding = bind(entry, operation, request["body_type"])
        found = fixed_and_exposed(workspace, binding, request, arguments, request["operation"])
    except Problem as problem:
        cause = problem.diagnostic
        message = f"`{operation.route}` cannot be compiled: {cause.message}."
        raise Problem(cause.rule, message, cause.place, cause.help) from None
    workspace.diagnostics += binding.document.take_warnings()
    return found


def fixed_and_exposed(
    workspace: Workspace, binding: Binding, request: Node, arguments: Arguments, at: Node
) -> Curated:
    fixed = curate(workspace, binding, request)
    arguments.expose(binding, set(fixed), at, request)
    for entry in binding.found.inputs:
        value = fixed.get(entry.name)
        if value and value.value is not None and "{" not in repr(value.value).lstrip("{"):
            expanded = binding.document.expand(entry.schema)
            checker = SchemaReader(workspace)
            checker.definitions = expanded.definitions
            checker.check(value, expanded.schema)
    return Curated(binding, fixed)


def curated_request(
    workspace: Workspace, found: Curated, node: Node, scope: Scope
) -> tuple[Request, Shape]:
    binding, scope = found.binding, replace(scope, sends=True)
    observe = workspace.on_operation
    observed = observe(node, binding, found.fixed) if observe else None
    values = {entry.name: scope.read_whole("args", entry.name) for entry in binding.exposed}
    sinks = {entry.name: _sink(entry, binding) for entry in binding.found.inputs}
    for name, value in found.fixed.items():
        is_shared = value.path[0] == "services"
        seen = service_scope(scope) if is_shared else scope
        values[name] = workspace.templates.data(value, seen, sinks[name])
    for entry in binding.found.inputs:
        if entry.name in found.fixed and "{" in str(found.fixed[entry.name].value):
            sent, place = values[entry.name], found.fixed[entry.name]
            binding.check_type(entry, sent.shape, place)
            # A rule or a condition may keep some of an argument's values from this request.
            rules = (part for part in scope.flow.parts if part.role == "rule")
            if not any(sent.source in rule.sources() for rule in rules):
                binding.check_values(entry, sent.shape, place)
    # A derived tool reads no field of its reply, whose schema may be very large.
    is_data = node.path[:1] == ("tools",) and node["reply"].get("format", "json") == "json"
    return operation_request(binding, values), (observed or binding.reply_shape) if is_data else ANY


def _sink(entry: Input, binding: Binding) -> Sink:
    if entry.place in ("query", "header"):
        return "cookie" if str(entry.key).lower() == "cookie" else "parameter"
    if entry.place != "body":
        return "field"
    if entry.is_file or binding.found.body_kind == "text":
        return "document"
    return "body" if entry.key is None else "field"


def _find_operation(entry: ServiceEntry, named: Node) -> Operation:
    document = entry.document
    if document is None:
        message = f"The service `{entry.service.name}` has no `openapi` document."
        raise Problem("missing-key", message, named, "Add one, or write the method and path.")
    found = document.find(named.value)
    if len(found) == 1:
        return found[0]
    if found:
        message = f"Several operations have the id `{named.value}`."
        help = f"Name one by its route: {listed(operation.route for operation in found)}."
    else:
        known = [name for op in document.operations for name in (op.id, op.route) if name]
        message = (
            f"The document has no operation `{named.value}`.{did_you_mean(named.value, known)}"
        )
        help = f"`toolc import {document.root.source.file}` lists its operations."
    raise Problem("unknown-operation", message, named, help)
