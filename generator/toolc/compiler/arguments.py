"""A tool's arguments: those written in the spec, and those that its operations expose."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from toolc.compiler.operations import Binding
from toolc.compiler.schemas import SchemaReader
from toolc.compiler.workspace import Workspace
from toolc.diagnostics import Place, Problem, did_you_mean, listed
from toolc.expressions import Value
from toolc.expressions.omission import is_none
from toolc.expressions.shapes import ANY
from toolc.ir import SERVER_DEFAULT, Argument, Schema
from toolc.loader import Node
from toolc.names import field_names
from toolc.openapi import Input
from toolc.openapi.all_of import ANNOTATIONS, both_rules
from toolc.printer import Text, call
from toolc.runtime.schemas import schema_types, subschemas
from toolc.runtime.validation.constraints import comparable

_TIGHTER = {
    **dict.fromkeys(("minimum", "exclusiveMinimum", "minLength", "minItems"), max),
    **dict.fromkeys(("maximum", "exclusiveMaximum", "maxLength", "maxItems"), min),
}
# What `args` says with one of these comes on top of what the operation says with it.
_BOTH_APPLY = (
    "pattern multipleOf not if contains propertyNames dependentRequired dependentSchemas"
    " minProperties maxProperties uniqueItems prefixItems anyOf"
).split()


@dataclass
class Arguments:
    workspace: Workspace
    reader: SchemaReader
    by_name: dict[str, Argument] = field(default_factory=dict)
    constraints: Schema = field(default_factory=dict)
    # Arguments whose schema has an error. They still exist, so that using them is no second error.
    broken: set[str] = field(default_factory=set)
    derived: set[str] = field(default_factory=set)

    def expose(self, binding: Binding, fixed: set[str], at: Place, request: Node) -> None:
        """Add an operation's exposed inputs."""
        wanted = {"type": ["object"], "properties": {e.name: e.schema for e in binding.exposed}}
        expanded = binding.document.expand(wanted)
        binding.document.count_repeats(expanded, at)
        if expanded.cut_at:
            self.workspace.warn(
                "schema-cut",
                f"The arguments of `{binding.operation.route}` are too large to show, so objects"
                f" below level {expanded.cut_at} are left open.",
                at,
                "Choose fewer inputs with `expose`.",
            )
        self.reader.definitions |= expanded.definitions
        constraints = binding.constraints(fixed)
        self.workspace.diagnostics += binding.document.take_warnings()
        needed = constraints.pop("required", ())
        listed_at = {node.value: node for node in request["expose"]}
        for entry in binding.exposed:
            schema = expanded.schema["properties"].get(entry.name, {})
            required = entry.required or entry.name in needed
            argument = Argument(entry.name, schema, required, listed_at.get(entry.name, entry.node))
            shared = self.by_name.setdefault(entry.name, argument).schema
            asked = schema.keys() - ANNOTATIONS - {"type", "format"}
            if lost := sorted(key for key in asked if shared.get(key) != schema[key]):
                self.workspace.warn(
                    "schema-cut",
                    f"`{entry.name}` has the schema of an earlier operation, so what"
                    f" `{binding.operation.route}` says with {listed(lost)} is not enforced.",
                    at,
                    "Give this operation an argument of its own through `with`.",
                )
        self.constraints = both_rules(self.constraints, constraints)
        self.derived.update(entry.name for entry in binding.exposed)

    def declare(self, name: str, node: Node) -> None:
        """Add a written argument, or reword or narrow a derived one."""
        self.broken.add(name)
        schema, derived = self.reader.read(node), self.by_name.get(name)
        optional = node.get("optional", "default" in node or "default" in schema)
        if "default" in node and node.get("optional") is False:
            message = "An argument with a `default` is optional."
            raise Problem("invalid-spec", message, node["optional"], "Remove one of the two.")
        if derived:
            if derived.required and optional and "default" not in schema:
                message = f"The operation requires `{name}`."
                raise Problem(
                    "operation-mismatch", message, node["optional"], "Give it a `default`."
                )
            schema = self._narrowed(derived.schema, schema, node)
            optional = node.get("optional", optional or not derived.required)
        self.by_name[name] = Argument(name, schema, not optional, self._worded_at(node))
        self.broken.remove(name)

    def _worded_at(self, node: Node) -> Place:
        """An argument may take nothing but its description from a type that others share."""
        named = self.workspace.specs.sections["types"].get(node.text("type"))
        is_only_text = named is not None and list(named.value) == ["description"]
        return named["description"] if named and is_only_text and len(node.value) == 1 else node.key

    def finished(self) -> tuple[Argument, ...]:
        names = field_names(self.by_name)
        return tuple(replace(arg, attribute=names[name]) for name, arg in self.by_name.items())

    def values(self) -> dict[str, Value]:
        names = field_names(self.by_name)
        found = {name: self._value(arg, names[name]) for name, arg in self.by_name.items()}
        return found | dict.fromkeys(self.broken, Value("None", ANY))

    def _value(self, argument: Argument, attribute: str) -> Value:
        schema = argument.schema
        shape = self.reader.shape(schema)
        if not argument.required and "default" not in schema:
            shape = shape.or_null()
        code = f"args.{attribute}"
        is_model = any(part.keys() & {"properties", "$ref"} for part in subschemas(schema))
        value = Value(call("plain", code) if is_model else code, shape)
        value = replace(value, source=argument.name, from_arguments=True)
        may_be_omitted = not argument.required and "default" not in schema
        # A document's untyped value may be null. In a spec, null must be asked for.
        takes_any = shape.kind == "any" and (argument.required or argument.name in self.derived)
        if self.reader.admits_null(schema) or takes_any:
            omitted = Value(call("is_omitted", "args", Text(attribute))) if may_be_omitted else None
            sent_as = call("nullable", "args", Text(attribute))
            return replace(value, sent_as=sent_as, omitted=omitted, null=is_none(value))
        return replace(value, omitted=is_none(value)) if may_be_omitted else value

    def _narrowed(self, derived: Schema, written: Schema, node: Node) -> Schema:
        types = schema_types(derived)
        allowed = {*types, *(["integer"] if "number" in types else [])}
        if types and not allowed.issuperset(schema_types(written)):
            message = (
                f"The operation takes {listed(types)} here, not {listed(schema_types(written))}."
            )
            raise Problem("operation-mismatch", message, node["type"] if "type" in node else node)
        for value in node["enum"]:
            self.reader.check(value, derived)
        schema = both_rules(derived, written, _BOTH_APPLY)
        if "enum" in derived and "enum" in written and "enum" not in node:
            known = set(map(comparable, derived["enum"]))
            if extra := [str(v) for v in written["enum"] if comparable(v) not in known]:
                message = f"The operation does not take {listed(extra)}."
                raise Problem("operation-mismatch", message, node["type"])
        for keyword in _TIGHTER.keys() & derived.keys() & written.keys():
            if _TIGHTER[keyword](derived[keyword], written[keyword]) != written[keyword]:
                message = f"The operation's own `{keyword}` is {derived[keyword]}."
                help = "`args` can narrow an input, but not widen it."
                raise Problem("operation-mismatch", message, node[keyword], help)
        if "properties" in derived and "properties" in written:
            old, inside = derived["properties"], node["properties"]
            schema["properties"] = old | {
                name: self._narrowed(old.get(name, {}), child, inside[name])
                for name, child in written["properties"].items()
            }
        if "required" in derived and "required" in written:
            schema["required"] = [*dict.fromkeys([*derived["required"], *written["required"]])]
        if "items" in derived and "items" in written:
            schema["items"] = self._narrowed(derived["items"], written["items"], node["items"])
        if "default" in node and "default" in schema:
            self.reader.check(node["default"], schema)
        if "default" in schema or schema.get(SERVER_DEFAULT) not in schema.get(
            "enum", [schema.get(SERVER_DEFAULT)]
        ):
            schema.pop(SERVER_DEFAULT, None)
        return schema


def curate(workspace: Workspace, binding: Binding, request: Node) -> Mapping[str, Node]:
    """Apply `with` and `expose` to an operation's inputs, and return the fixed ones by name."""
    inputs = {str(entry.key): entry for entry in binding.found.inputs}
    inputs |= {entry.name: entry for entry in binding.found.inputs}
    route = binding.operation.route

    def find(name: str, place: Place) -> Input | None:
        if name not in inputs:
            names = [entry.name for entry in binding.found.inputs]
            message = f"`{route}` has no input `{name}`.{did_you_mean(name, names)}"
            workspace.error(
                "operation-mismatch", message, place, f"Its inputs: {listed(names, 30)}."
            )
        return inputs.get(name)

    shared = [(name, node) for name, node in binding.entry.node["with"].items() if name in inputs]
    binding.entry.taken_inputs.update(name for name, _ in shared)
    given = [*shared, *request["with"].items()]
    fixed = {found.name: node for name, node in given if (found := find(name, node.key))}
    paging = inputs.get(request["paginate"].text("param"))
    hidden = {*fixed, *([paging.name] if paging else [])}
    binding.exposed = [entry for entry in binding.found.inputs if entry.name not in hidden]
    if "expose" in request:
        binding.exposed = []
        for node in request["expose"]:
            entry = find(node.value, node)
            if entry and entry.name in hidden:
                workspace.error(
                    "invalid-spec", f"`{node.value}` is fixed, so it cannot be exposed.", node
                )
            elif entry and entry not in binding.exposed:
                binding.exposed.append(entry)
    covered = hidden | {entry.name for entry in binding.exposed}
    sends_body = any(e.place == "body" and e.name in covered for e in binding.found.inputs)
    for entry in binding.found.inputs:
        together = (
            sends_body and entry.place == "body" and entry.key in binding.found.required_together
        )
        if (entry.required or together) and entry.name not in covered:
            message = f"`{route}` requires `{entry.name}`, which is neither exposed nor fixed."
            workspace.error(
                "operation-mismatch", message, request["expose"], "Add it to `expose` or `with`."
            )
    return fixed
