"""What a project sends to its services and reads from them, to compare across their documents."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from toolc.breaking.catalogs import Catalog, catalog_of
from toolc.breaking.report import Change
from toolc.breaking.schemas import schema_changes
from toolc.compiler.operations import Binding
from toolc.compiler.project import analyze
from toolc.compiler.spec_files import load_specs
from toolc.diagnostics import Diagnostic
from toolc.expressions import Shape
from toolc.expressions.shapes import either, shape_of_schema
from toolc.ir import Schema
from toolc.loader import Node
from toolc.runtime.scalars import dump_json
from toolc.runtime.validation.arguments import check_value
from toolc.settings import Settings

_Path = tuple[str, ...]
# How deep a reply is compared where a tool shows it whole. A schema may be recursive.
_DEPTH = 3


class _Field(NamedTuple):
    kind: str
    is_required: bool
    # The values of its enum that the tool's spec mentions.
    values: frozenset[str]


@dataclass
class _Use:
    """One request of one tool."""

    binding: Binding
    request: Node
    fixed: Mapping[str, Node]
    # The whole tool as it is written. It is empty for one that `operations` selects.
    tool: Node
    reads: set[_Path]


@dataclass
class _Facts:
    route: str
    is_deprecated: bool
    body_type: str
    # By name: where each input that is sent goes, and in what form.
    sent: dict[str, str]
    base_path: str
    # For each value inside `with`: how it is written, and the schema that it must fit.
    fixed: dict[str, tuple[Any, Schema]]
    # The required fields that the objects inside `with` lack.
    lacking: set[str]
    fields: dict[_Path, _Field]


class Usage:
    """A project as it compiles with the documents that are on disk now."""

    def __init__(self, path: Path, settings: Settings) -> None:
        self._uses: dict[tuple[object, ...], _Use] = {}
        specs = load_specs(path, settings.named_files)
        self._tools = specs.sections["tools"]
        project, found = analyze(
            specs, settings.output, lambda *_: None, on_operation=self._observe
        )
        self.errors: list[Diagnostic] = [
            it
            for it in (*specs.diagnostics, *found)
            if it.severity == "error" or it.rule == "skipped-operation"
        ]
        self.catalog: Catalog = catalog_of(project)
        # A document is read lazily, and its files are about to be replaced.
        self.facts = {key: _facts(use, _read_paths(use)) for key, use in self._uses.items()}

    def _observe(self, request: Node, binding: Binding, fixed: Mapping[str, Node]) -> Shape:
        is_written = request.path[:1] == ("tools",)
        key = request.path[1:] if is_written else (binding.operation.name,)
        tool = self._tools[str(key[0])] if is_written else request.holding({})
        use = self._uses[key] = _Use(binding, request, fixed, tool, set())
        return _tracked(binding.reply_shape, (), use.reads.add)

    def changes_since(self, old: "Usage") -> list[Change]:
        changes = []
        for key, was in old.facts.items():
            if use := self._uses.get(key):
                entry = (old.catalog.tools | old.catalog.hidden).get(str(key[0]))
                arguments = entry.parameters.get("properties", {}) if entry else {}
                found = _changes(was, _facts(use, was.fields), arguments)
                changes += [replace(change, tool=str(key[0])) for change in found]
        broken = {error.tool for error in self.errors}
        before, after = (it.catalog.tools | it.catalog.hidden for it in (old, self))
        for name, entry in before.items():
            if name in broken:
                continue
            if name in after:
                now = after[name]
                differences = schema_changes(entry.parameters, now.parameters)
                own = [change for change in differences if change.level == "breaking"]
                own += _reach_changes(old.catalog, self.catalog, name)
                changes += [replace(change, tool=name) for change in own]
            else:
                changes.append(Change("breaking", "tool-removed", "was removed", tool=name))
        return list(dict.fromkeys(changes))


class _TrackedFields(dict[str, Callable[[], Shape]]):
    """The compiler asks whether a shape has a field just when a spec reads it."""

    note: Callable[[str], None]

    def __contains__(self, name: object) -> bool:
        if is_known := super().__contains__(name):
            self.note(str(name))
        return is_known


def _tracked(shape: Shape, path: _Path, note: Callable[[_Path], None]) -> Shape:
    def inner(get: Callable[[], Shape], path: _Path) -> Shape:
        return _tracked(get(), path, note)

    fields = _TrackedFields(
        {name: cache(partial(inner, get, (*path, name))) for name, get in shape.fields.items()}
    )
    fields.note = lambda name: note((*path, name))
    item_path = path if shape.kind == "list" else (*path, "*")
    return replace(
        shape, fields=fields, inner=shape.inner and partial(inner, shape.inner, item_path)
    )


def _item(shape: Shape) -> Shape:
    for _ in range(_DEPTH):
        shape = shape.item if shape.kind == "list" else shape
    return shape


def _read_paths(use: _Use) -> list[_Path]:
    """A value of which no field is named is used whole. A write's own reply is only a receipt."""

    def within(shape: Shape, path: _Path, levels: int) -> Iterator[_Path]:
        for name, get in _item(shape).fields.items() if levels else ():
            yield (*path, name)
            yield from within(get(), (*path, name), levels - 1)

    root = use.binding.reply_shape
    ends = use.reads - {path[:-1] for path in use.reads}
    if not use.reads and use.binding.operation.method == "GET":
        ends = {()}
    if "result" in use.tool or "data" in use.tool:
        text = dump_json(use.tool.value)
        ends = {
            it for it in ends if re.search(rf"{re.escape(it[-1] if it else 'response')}\}}", text)
        }
    whole = [inner for path in ends for inner in within(_at(root, path) or root, path, _DEPTH)]
    return sorted({(), *use.reads, *whole} if ends or use.reads else ())


def _at(shape: Shape, path: _Path) -> Shape | None:
    for name in path:
        shape = _item(shape)
        if name != "*" and name not in shape.fields:
            return None
        shape = shape.item if name == "*" else shape.fields[name]()
    return shape


def _fields(use: _Use, paths: Collection[_Path]) -> dict[_Path, _Field]:
    document, fields = use.binding.document, {}
    schemas = document.reply_schemas(use.binding.operation)
    # Only a trusted shape has the values of an enum.
    root = either(shape_of_schema(it, document.resolve_reply, trusted=True) for it in schemas)
    words = set(re.findall(r"[\w-]+", dump_json(use.tool.value)))
    for path in paths:
        if (shape := _at(root, path)) and (owner := _at(root, path[:-1])):
            each = f" of which each is {shape.item.words}" if shape.kind == "list" else ""
            is_required = bool(path) and path[-1] in (_item(owner).required or ())
            values = words.intersection(map(str, shape.values or ()))
            is_sure = is_required and not shape.admits_null
            fields[path] = _Field(shape.words + each, is_sure, frozenset(values))
    return fields


def _written_parts(name: str, value: Any, schema: Schema) -> Iterator[tuple[str, Any, Schema]]:
    yield name, value, schema
    if isinstance(value, dict):
        for key, inner in value.items():
            closed: Schema = {"not": {}} if schema.get("properties") else {}
            yield from _written_parts(
                f"{name}.{key}", inner, schema.get("properties", {}).get(key, closed)
            )
    elif isinstance(value, list):
        for at, inner in enumerate(value):
            yield from _written_parts(f"{name}[{at}]", inner, schema.get("items", {}))


def _outline(value: Any, schema: Schema) -> tuple[Any, Schema]:
    """A list's items are compared one by one, so of the list itself only its length counts."""
    if not isinstance(value, list):
        return value, schema
    return value, {key: schema[key] for key in ("type", "minItems", "maxItems") if key in schema}


def _facts(use: _Use, paths: Collection[_Path]) -> _Facts:
    binding, document = use.binding, use.binding.document
    paging = use.request["paginate"].text("param")
    names = {*use.fixed, *(entry.name for entry in binding.exposed), paging}
    inputs = [entry for entry in binding.found.inputs if names & {entry.name, entry.key}]
    parts = [
        part
        for it in inputs
        if it.name in use.fixed
        for part in _written_parts(
            it.name, use.fixed[it.name].value, document.expand(it.schema).schema
        )
    ]
    sent = {paging: "not sent, as the operation has no such input"} if paging else {}
    for it in inputs:
        style = f", as {it.style.name}" if it.style else ""
        least = document.schemas.resolve(it.schema).get("minimum") if it.key == paging else None
        style += "" if least is None else f", from {least}"
        sent[paging if it.key == paging else it.name] = f"`{it.key}` in the {it.place}{style}"
    return _Facts(
        route=binding.operation.route,
        is_deprecated=binding.operation.node.get("deprecated") is True,
        body_type=binding.found.content_type if any(it.place == "body" for it in inputs) else "",
        sent=sent,
        base_path=urlsplit(document.versions.server(binding.operation, {}) or "").path.rstrip("/"),
        fixed={
            name: _outline(it, schema) for name, it, schema in parts if not isinstance(it, dict)
        },
        lacking={
            f"{name}.{key}"
            for name, value, schema in parts
            if isinstance(value, dict)
            for key in schema.get("required", ())
            if key not in value
        },
        fields=_fields(use, paths),
    )


def _misfits(name: str, value: Any, old: Schema, new: Schema, arguments: Schema) -> list[Change]:
    """Say how a value inside `with` fits the new schema less than it fit the old."""
    if not (isinstance(value, str) and "{" in value):
        is_new = check_value(value, new)[1] and not check_value(value, old)[1]
        message = "no longer takes the value that is sent"
        return (
            [Change("breaking", "value-refused", message, name, dump_json(value))] if is_new else []
        )
    given = arguments.get(value.strip("{} ").removeprefix("args."), old)
    known = schema_changes(given, old, name)
    found = schema_changes(given, new, name)
    return [it for it in found if it.level == "breaking" and it not in known and old != new]


def _changes(old: _Facts, new: _Facts, arguments: Schema) -> Iterator[Change]:
    change = partial(Change, "breaking")
    if old.route != new.route:
        yield change("route-changed", "has another route", None, old.route, new.route)
    if new.is_deprecated and not old.is_deprecated:
        yield change("deprecated", "uses an operation that is now deprecated", new=new.route)
    if old.body_type and new.body_type and old.body_type != new.body_type:
        yield change("body-changed", "sends another type", None, old.body_type, new.body_type)
    for name in sorted(old.sent.keys() & new.sent.keys()):
        if old.sent[name] != new.sent[name]:
            yield change("input-moved", "is sent differently", name, old.sent[name], new.sent[name])
    for name in sorted(old.fixed.keys() & new.fixed.keys()):
        (value, before), (_, after) = old.fixed[name], new.fixed[name]
        yield from _misfits(name, value, before, after, arguments)
    for name in sorted(new.lacking - old.lacking):
        yield change("now-required", "is now required, and is not sent", name)
    if old.base_path != new.base_path:
        yield change("path-changed", "has another base path", None, old.base_path, new.base_path)
    for path, was in old.fields.items():
        name, now = ".".join(("response", *path)), new.fields.get(path)
        if now is None:
            if path[:-1] in new.fields:
                yield change("field-removed", "is no longer in the reply", name)
        elif now.kind != was.kind and "a value" not in was.kind:
            yield change("field-changed", "has another type", name, was.kind, now.kind)
        elif was.is_required and not now.is_required:
            yield change("field-optional", "may now be missing or null", name)
        elif gone := sorted(was.values - now.values):
            yield change("value-removed", "no longer has these values", name, ", ".join(gone))


def _reach_changes(old: Catalog, new: Catalog, tool: str) -> Iterator[Change]:
    def reach(catalog: Catalog) -> tuple[str, str]:
        entry, services = (catalog.tools | catalog.hidden)[tool], catalog.services or {}
        effects = [effect for effect in entry.effects or () if effect.service]
        schemes = {it.credentials or services[str(it.service)].credentials for it in effects}
        return ", ".join(entry.servers), "; ".join(sorted(filter(None, schemes)))

    (servers, schemes), (new_servers, new_schemes) = reach(old), reach(new)
    if servers != new_servers:
        yield Change(
            "breaking", "server-changed", "calls another server", None, servers, new_servers
        )
    if schemes != new_schemes:
        yield Change("breaking", "auth-changed", "signs in differently", None, schemes, new_schemes)
