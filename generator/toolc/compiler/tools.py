"""Compile one tool, written in a spec or selected from a document."""

import re
from dataclasses import replace
from functools import cache, partial

from toolc.compiler.arguments import Arguments
from toolc.compiler.examples import read_examples
from toolc.compiler.logic import named_values, other_logic
from toolc.compiler.operations import bind
from toolc.compiler.overrides import check_override
from toolc.compiler.queryable import read_queryable
from toolc.compiler.review import condition_text, prepare_approval, read_reviews
from toolc.compiler.revisions import revision
from toolc.compiler.schemas import SchemaReader
from toolc.compiler.services import read_limits
from toolc.compiler.shown_fields import most_items, shown_by
from toolc.compiler.steps import StepReader
from toolc.compiler.steps.approval import reads_to_write, uncovered_reads
from toolc.compiler.steps.modifiers import Guarded
from toolc.compiler.steps.request.operation import fixed_and_exposed
from toolc.compiler.steps.result import Return, result_templates
from toolc.compiler.steps.sections import declare_continuing
from toolc.compiler.truncation_hints import truncation_hint
from toolc.compiler.workspace import ServiceEntry, Workspace
from toolc.diagnostics import Problem, did_you_mean, has_errors, listed
from toolc.expressions import ANY, Scope, Shape, Templates
from toolc.expressions.dataflow import Flow
from toolc.expressions.shapes import COMPOSED, either
from toolc.expressions.templates import forgotten_braces
from toolc.expressions.usage import EXIT
from toolc.ir import Origin, Schema, Step, Tool, effects_of
from toolc.loader import Node
from toolc.openapi import Operation
from toolc.openapi.references import every_mapping
from toolc.runtime.scalars import dump_json

_TYPES = {
    "text": "string",
    "list": "array",
    "record": "object",
    "file": "object",
    "integer": "number",
}
_MAX_DEPTH = 6


def output_schema(shape: Shape, depth: int = 0) -> Schema:
    if not shape.trusted or shape.kind == "any" or depth == _MAX_DEPTH:
        return {}
    kind = _TYPES.get(shape.kind, shape.kind)
    schema: Schema = {"type": [kind, "null"] if shape.nullable and kind != "null" else kind}
    if shape.kind == "list" and (items := output_schema(shape.item, depth + 1)):
        schema["items"] = items
    if shape.fields:
        fields = {name: field() for name, field in shape.fields.items()}
        schema["properties"] = {name: output_schema(f, depth + 1) for name, f in fields.items()}
    return schema


_APPROVAL_KEYS = ("confirm", "review", "expires")
_USE_WHEN = re.compile(r"(?i)^(?:use(?: this(?: tool)?| it)? )?when ")
_AVOID_WHEN = re.compile(
    r"(?i)^(?:(?:do not|don't|never) use(?: this(?: tool)?| it)? |avoid )?when "
)


def derived_tool(
    workspace: Workspace, entry: ServiceEntry, operation: Operation, name: str
) -> Tool:
    """Make a tool of an operation as the document has it."""
    node, reader = operation.node, _reader(workspace)
    step = node.holding({"request": {"service": entry.service.name}})
    reader.operations.append(operation)
    reader.declared[step.path] = fixed_and_exposed(
        workspace, bind(entry, operation), step["request"], reader.arguments, node
    )
    reader.scope = workspace.scope(reader.arguments.values())
    steps, _ = _read_steps(reader, [step], node.holding({}))
    description = node["summary"] if "summary" in node else node["description"]
    origin = Origin(node, description, imported=True, bulk=entry.node["operations"])
    tool = Tool(name, operation.description, origin, steps=steps, effects=effects_of(steps))
    return _completed(replace(tool, file=workspace.specs.name_of(entry.node)), reader, None)


def written_tool(workspace: Workspace, name: str, node: Node) -> tuple[Tool, Shape]:
    """Return the tool, and the shape of what a `call` of it gives."""
    first_diagnostic, written, reader = len(workspace.diagnostics), _steps(node), _reader(workspace)
    for step in written:
        reader.declare(step)
    for key, schema in node["args"].items():
        with workspace.reporting():
            reader.arguments.declare(key, schema)
    if reader.arguments.broken:
        workspace.half_read.add(name)
    for owner in (*written, node):
        with workspace.reporting():
            declare_continuing(reader, owner["result"])
    scope = workspace.scope(reader.arguments.values())
    reader.scope = replace(scope, composes_text=name in workspace.called_tools)
    prepare_approval(reader, name, node)
    steps, ending = _read_steps(reader, written, node)
    data = _data_shape(reader, ending)
    tool = Tool(
        name=name,
        summary=_summary(node, reader.operations),
        origin=_origin(node, reader.operations),
        use_when=_USE_WHEN.sub("", " ".join(node.text("use_when").split())),
        avoid_when=_AVOID_WHEN.sub("", " ".join(node.text("avoid_when").split())),
        questions=tuple(node.get("questions", ())),
        steps=steps,
        effects=effects_of(steps),
        file=workspace.specs.name_of(node),
        output=output_schema(data.or_null() if reader.ends_early else data) if data else None,
        ends_early=reader.ends_early,
        result_templates=tuple(result_templates(node["result"])),
        shown=shown_by(node, written, reader.latest.shape) if reader.latest else None,
        most_items=most_items(reader, node, written),
        confirm_when=condition_text(node["confirm"]),
        reviews=read_reviews(reader, name, node),
        expires=node.get("expires"),
        limits=read_limits(workspace, node["limits"]),
        max_chars=node.get("max_chars"),
        overrides=node.get("overrides"),
        ignored_rules=tuple(node["lint"].get("ignore", ())),
        cache=node.get("cache"),
    )
    # After an error, what looks unused or unneeded may only have gone unread.
    is_whole = len(steps) + len(list(ending.children())) > len(written)
    is_sound = is_whole and not has_errors(workspace.diagnostics[first_diagnostic:])
    _check_writing(workspace, tool, node, is_sound)
    if is_sound and not tool.overrides:
        _check_arguments_are_used(node, reader)
    if is_sound:
        with workspace.reporting():
            tool = replace(tool, queryable=read_queryable(reader, node, tool))
    tool = _completed(tool, reader, node)
    if is_sound:
        tool = replace(tool, examples=read_examples(workspace, node["tests"], tool))
    if is_sound and (tool.confirm or tool.reviews):
        workspace.diagnostics += uncovered_reads(reader.scope.flow, reader.actions)
    return tool, COMPOSED if not data else ANY if reader.ends_early else data


def _reader(workspace: Workspace) -> StepReader:
    return StepReader(workspace, Arguments(workspace, SchemaReader(workspace)))


def _read_steps(
    reader: StepReader, written: list[Node], tool: Node
) -> tuple[tuple[Step, ...], Return]:
    steps, flow = list[Step](), reader.scope.flow
    # For each early result: its index, its condition, its scope, and where it is in the flow.
    exits: list[tuple[int, Node, Scope, int]] = []
    for node in written:
        scope = reader.scope
        if step := reader.read(node):
            if "result" in node and "if" in node:
                exits.append((len(steps), node["if"], scope, len(flow.parts)))
            steps.append(step)
    for at, condition, scope, position in exits:
        if any(write.position >= position for write in flow.writes):
            steps[at] = _guarding_a_write(steps[at], condition, scope)
    ending = Return.of_tool(tool, reader, steps)
    flow.solve()
    return (*steps, ending), ending


def _guarding_a_write(step: Step, condition: Node, scope: Scope) -> Step:
    """An early result before a write is a rule, so an absent field must not lead past it."""
    assert isinstance(step, Guarded)
    # Its findings and what it reads have been recorded once already.
    apart = replace(scope, part=None, flow=Flow())
    return replace(step, condition=Templates([]).expression(condition, apart, EXIT).code)


def _data_shape(reader: StepReader, ending: Return) -> Shape | None:
    if ending.data:
        return either([ending.data.shape, *(shape for _, shape in reader.early_data)])
    for node, _ in reader.early_data:
        help = "Give the tool `data` too, for when it runs to its end."
        reader.workspace.error("invalid-spec", "The tool itself has no `data`.", node.key, help)
    return None


def _steps(node: Node) -> list[Node]:
    if "request" in node and "steps" in node:
        help = "Move the request into `steps`, with `as: response`."
        raise Problem(
            "invalid-spec", "A tool has `request` or `steps`, not both.", node["request"].key, help
        )
    if "request" in node:
        return [node.holding({"request": node.value["request"], "as": "response"})]
    return list(node["steps"])


def _summary(node: Node, operations: list[Operation]) -> str:
    if summary := node.text("description").strip():
        return summary
    if len(operations) == 1:
        return operations[0].description
    if node.get("hidden"):
        return ""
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
        declares_read=any(part.get("effect") == "read" for part in every_mapping(node)),
        use_when=written.get("use_when"),
        avoid_when=written.get("avoid_when"),
        result=written.get("result"),
    )


def _check_writing(workspace: Workspace, tool: Tool, node: Node, is_sound: bool) -> None:
    word = node.text("confirm").lower()
    if word in ("no", "yes", "on", "off", "n", "y", "true", "false"):
        message = f"`confirm: {node.text('confirm')}` is text, which would become the preview."
        workspace.error(
            "yaml-slip", message, node["confirm"], "Write `confirm: false` to execute at once."
        )
    elif tool.writes and "cache" in node:
        message = "`cache` is for a tool that only reads, and this one writes."
        workspace.error("invalid-spec", message, node["cache"].key)
    elif "cache" in node and any(effect.kind == "remember" for effect in tool.effects):
        message = "`cache` would skip the step that remembers."
        workspace.error("invalid-spec", message, node["cache"].key)
    elif is_sound and not tool.writes and any(map(node.get, _APPROVAL_KEYS)):
        key = next(filter(node.get, _APPROVAL_KEYS))
        help = "Mark the step that changes something with `effect: write`."
        workspace.error(
            "invalid-spec", f"`{key}` has no effect: nothing here writes.", node[key].key, help
        )


def _check_arguments_are_used(node: Node, reader: StepReader) -> None:
    workspace, operations, derived = reader.workspace, reader.operations, reader.arguments.derived
    for name, schema in node["args"].items():
        if ("args", name) in reader.scope.used:
            continue
        if bare := reader.scope.flow.bare_names.get(name):
            workspace.diagnostics.append(forgotten_braces(bare))
        elif operations and not schema.value.keys() & {"type", "anyOf", "oneOf"}:
            message = (
                f"`{operations[0].route}` exposes no input `{name}`.{did_you_mean(name, derived)}"
            )
            workspace.error(
                "operation-mismatch", message, schema.key, f"Exposed: {listed(sorted(derived))}."
            )
        else:
            help = f'In a request or a text it needs braces: "{{{name}}}". Or remove it.'
            if any("sql" in step for step in node["steps"]):
                help = f"In SQL it is `:{name}`, outside any quotes. {help}"
            workspace.warn(
                "unused-argument", f"Nothing reads the argument `{name}`.", schema.key, help
            )


def _completed(tool: Tool, reader: StepReader, node: Node | None) -> Tool:
    workspace, arguments, used = reader.workspace, reader.arguments, reader.scope.used
    budgets = [tool.limits, *(workspace.services[name].service.limits for name in tool.services)]
    context = reader.context_of(used)
    context |= {name for limits in budgets if limits for name in limits.per}
    if tool.reviews and "user_id" in workspace.context.keys() - workspace.context_secrets:
        # Without an owner, nothing would tell the reviewer from the person who asks.
        context.add("user_id")
    tables = [name for space, name in used if space == "tables"]
    settings = {name for space, name in used if space == "settings"}
    for service in tool.services:
        node_of_service = workspace.services[service].node
        written = dump_json([node_of_service.get("base_url"), node_of_service.get("auth")])
        settings.update(workspace.settings.keys() & re.findall(r"\bsettings\.(\w+)", written))
    asks = any(effect.writes and effect.asks for effect in tool.effects)
    called = [workspace.tools[e.target][0] for e in tool.effects if e.kind == "call"]
    scopes = {*(node.get("scopes", ()) if node else ()), *(s for t in called for s in t.scopes)}
    tool = replace(
        tool,
        arguments=arguments.finished(),
        definitions=arguments.reader.definitions,
        constraints=arguments.constraints,
        context=tuple(sorted(context)),
        scopes=tuple(sorted(scopes)),
        tables=tuple(sorted({*tables, *(name for it in called for name in it.tables)})),
        sent_whole=reader.scope.flow.sent_whole,
        named_values=named_values(node, called) if node else {},
        logic=other_logic(node, tool, called) if node else {},
        settings=tuple(sorted(settings)),
        memory=tuple(sorted(name for space, name in used if space == "memory")),
        confirm=tool.writes and (node.get("confirm", asks) not in (False, "") if node else asks),
        variables=frozenset(reader.variables),
        read_variables=frozenset(name for space, name in used if not space),
        unpreviewed=tuple(reader.previews[0].hidden(reader.scope.flow)) if reader.previews else (),
        reads_to_write=reads_to_write(reader.scope.flow, reader.actions),
    )
    for place in reader.continuing.values() if tool.writes else ():
        message = "A list cannot be continued in a tool that writes, as that would write again."
        workspace.error("invalid-spec", message, place)
    check_override(workspace, tool, node["overrides"] if node else None)
    # Only a draft needs one, so a reading tool's is worked out when a writing one calls it.
    digest = cache(partial(revision, workspace, tool, node, reader.operations, tables))
    if node is not None:
        workspace.revisions[tool.name] = digest
    advice = truncation_hint(tool, reader.continuing)
    return replace(tool, advice=advice, revision=digest() if tool.writes else "")
