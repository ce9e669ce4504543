"""One tool, whether it is written in a spec or selected from a document."""

import re
from dataclasses import replace

from toolc.analyze.arguments import Arguments, curate
from toolc.analyze.operations import bind, operation_request
from toolc.analyze.overrides import check_override
from toolc.analyze.requests import check_request_keys, find_service, with_common_keys
from toolc.analyze.results import check_fields, read_result, result_templates
from toolc.analyze.schemas import SchemaReader
from toolc.analyze.services import read_limits
from toolc.analyze.steps import Curated, StepReader
from toolc.analyze.workspace import ServiceEntry, Workspace
from toolc.core.diagnostics import Problem, did_you_mean, has_errors, listed
from toolc.core.sources import Node
from toolc.expressions import Scope
from toolc.ir import Fetch, Layout, Origin, PythonCall, Result, Tool, step_writes
from toolc.openapi import Operation

_USE_WHEN = re.compile(r"(?i)^(?:use(?: this(?: tool)?| it)? )?when ")
_AVOID_WHEN = re.compile(
    r"(?i)^(?:(?:do not|don't|never) use(?: this(?: tool)?| it)? |avoid )?when "
)


def derived_tool(
    workspace: Workspace, entry: ServiceEntry, operation: Operation, name: str
) -> Tool:
    """Make a tool of an operation as the document has it."""
    binding = bind(entry, operation)
    binding.exposed = binding.found.inputs
    arguments = Arguments(workspace, SchemaReader(workspace))
    node = operation.node
    arguments.expose(binding, set(), node)
    scope = _scope(workspace, arguments)
    request = operation_request(binding, scope.spaces["args"])
    request = with_common_keys(workspace, request, node.holding({}), scope)
    description = node["summary"] if "summary" in node else node["description"]
    origin = Origin(node, description, imported=True, bulk=entry.node["operations"])
    tool = Tool(name, operation.description, origin, steps=(Fetch(None, request),))
    return _completed(workspace, tool, arguments, scope, None)


def written_tool(workspace: Workspace, name: str, node: Node) -> Tool:
    first_diagnostic = len(workspace.diagnostics)
    steps = _steps(node)
    arguments = Arguments(workspace, SchemaReader(workspace))
    curated = [_curated(workspace, step["request"], arguments) for step in steps]
    for key, schema in node["args"].items():
        with workspace.reporting():
            arguments.declare(key, schema)
    preview = node["confirm"] if node.text("confirm") else None
    reader = StepReader(workspace, _scope(workspace, arguments), preview)
    for step, operation in zip(steps, curated, strict=True):
        reader.read(step, operation)
    result = _result(workspace, node, reader)
    operations = [found.binding.operation for found in curated if found]
    tool = Tool(
        name=name,
        summary=_summary(node, operations),
        origin=_origin(node, operations),
        use_when=_USE_WHEN.sub("", " ".join(node.text("use_when").split())),
        avoid_when=_AVOID_WHEN.sub("", " ".join(node.text("avoid_when").split())),
        questions=tuple(node.get("questions", ())),
        steps=reader.finished(),
        result=result,
        result_templates=tuple(result_templates(node["result"])),
        expires=node.get("expires"),
        limits=read_limits(workspace, node["limits"]),
        max_chars=node.get("max_chars"),
        overrides=node.get("overrides"),
        ignored_rules=tuple(node["lint"].get("ignore", ())),
    )
    # After an error, what looks unused or unneeded may only have gone unread.
    is_sound = not has_errors(workspace.diagnostics[first_diagnostic:])
    _check_confirm(workspace, tool, node, is_sound)
    if is_sound and not tool.overrides:
        _check_arguments_are_used(workspace, node, reader.scope, arguments.derived, operations)
    return _completed(workspace, tool, arguments, reader.scope, node)


def _steps(node: Node) -> list[Node]:
    if "request" in node and "steps" in node:
        help = "Move the request into `steps`, with `as: response`."
        raise Problem(
            "invalid-spec", "A tool has `request` or `steps`, not both.", node["request"].key, help
        )
    if "request" in node:
        return [node.holding({"request": node.value["request"], "as": "response"})]
    return list(node["steps"])


def _scope(workspace: Workspace, arguments: Arguments) -> Scope:
    spaces = {
        "args": arguments.values(),
        "context": workspace.context_values,
        "tables": workspace.tables,
    }
    return Scope(spaces, secrets=frozenset(workspace.context_secrets))


def _curated(workspace: Workspace, request: Node, arguments: Arguments) -> Curated | None:
    if request.value is None:
        return None
    check_request_keys(request)
    if "operation" not in request:
        return None
    entry, named = find_service(workspace, request), request["operation"]
    operation = _find_operation(entry, named)
    try:
        binding = bind(entry, operation)
        fixed = curate(workspace, binding, request)
        arguments.expose(binding, set(fixed), named)
    except Problem as problem:
        found = problem.diagnostic
        message = f"`{operation.route}` cannot be compiled: {found.message}."
        raise Problem(found.rule, message, found.place, found.help) from None
    for found_input in binding.found.inputs:
        value = fixed.get(found_input.name)
        if (
            value is not None
            and value.value is not None
            and "{" not in repr(value.value).lstrip("{")
        ):
            expanded = binding.document.expand(found_input.schema)
            checker = SchemaReader(workspace)
            checker.definitions = expanded.definitions
            checker.check(value, expanded.schema)
    workspace.diagnostics += binding.document.take_warnings()
    return Curated(binding, fixed)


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


def _summary(node: Node, operations: list[Operation]) -> str:
    if summary := node.text("description").strip():
        return summary
    if len(operations) == 1:
        return operations[0].description
    if node.get("overrides") == "faraday":
        return f"Stand in for Faraday's {node.path[-1]}."
    help = "Say what the tool does, beginning with a verb. The model chooses by this alone."
    raise Problem("missing-key", f"`{node.path[-1]}` needs a `description`.", node.key, help)


def _origin(node: Node, operations: list[Operation]) -> Origin:
    written = dict(node.items())
    is_own = "description" in node
    return Origin(
        name=node.key,
        description=node["description"] if is_own else node.key,
        questions=tuple(node["questions"]),
        imported=bool(operations) and not is_own,
        use_when=written.get("use_when"),
        avoid_when=written.get("avoid_when"),
        result=written.get("result"),
    )


def _result(workspace: Workspace, node: Node, reader: StepReader) -> Result:
    if "result" in node:
        if "fields" in node:
            workspace.error(
                "invalid-spec", "`fields` is for a tool with no `result`.", node["fields"].key
            )
        return read_result(workspace, node["result"], reader.scope)
    if reader.latest is None:
        message = f"`{node.path[-1]}` needs a `result`, as it has no reply to show."
        raise Problem(
            "missing-key", message, node.key, 'For example `result: "Total: {total} EUR"`.'
        )
    check_fields(workspace, node["fields"], reader.latest.shape)
    fields, last = tuple(node.get("fields", ())), reader.steps[-1:]
    match last:
        case [Fetch(each=None, request=request, name=name)] if (
            not request.pagination and name == reader.latest.code
        ):
            return Layout(None, fields)
    reader.scope.used.add(("", str(reader.latest.code)))
    return Layout(reader.latest.code, fields)


def _check_confirm(workspace: Workspace, tool: Tool, node: Node, is_sound: bool) -> None:
    word = node.text("confirm").lower()
    if word in ("no", "yes", "on", "off", "n", "y", "true", "false"):
        message = f"`confirm: {node.text('confirm')}` is text, which would become the preview."
        workspace.error(
            "yaml-slip", message, node["confirm"], "Write `confirm: false` to execute at once."
        )
    elif is_sound and not tool.writes and (node.get("confirm") or "expires" in node):
        key = "confirm" if node.get("confirm") else "expires"
        help = "Mark the step that changes something with `effect: write`."
        workspace.error(
            "invalid-spec", f"`{key}` has no effect: nothing here writes.", node[key].key, help
        )


def _check_arguments_are_used(
    workspace: Workspace, node: Node, scope: Scope, derived: set[str], operations: list[Operation]
) -> None:
    for name, schema in node["args"].items():
        if ("args", name) in scope.used:
            continue
        if operations and not schema.value.keys() & {"type", "anyOf", "oneOf"}:
            message = (
                f"`{operations[0].route}` exposes no input `{name}`.{did_you_mean(name, derived)}"
            )
            workspace.error(
                "operation-mismatch", message, schema.key, f"Exposed: {listed(sorted(derived))}."
            )
        else:
            help = f'In a request or a text it needs braces: "{{{name}}}". Or remove it.'
            workspace.warn(
                "unused-argument", f"Nothing reads the argument `{name}`.", schema.key, help
            )


def _completed(
    workspace: Workspace, tool: Tool, arguments: Arguments, scope: Scope, node: Node | None
) -> Tool:
    entries = [workspace.services[request.service] for request in tool.requests]
    budgets = [tool.limits, *(entry.service.limits for entry in entries)]
    context = {name for space, name in scope.used if space == "context"}
    context |= {limits.per for limits in budgets if limits and limits.per}
    asks = [
        isinstance(step, PythonCall)
        or workspace.services[step.request.service].node.get("confirm", True)
        for step in tool.steps
        if isinstance(step, Fetch | PythonCall) and step_writes(step)
    ]
    confirm = bool(asks) and bool(node.get("confirm", any(asks)) if node else any(asks))
    tool = replace(
        tool,
        arguments=arguments.finished(),
        definitions=arguments.reader.definitions,
        constraints=arguments.constraints,
        context=tuple(sorted(context)),
        confirm=confirm,
    )
    check_override(workspace, tool, node["overrides"] if node else None)
    return tool
