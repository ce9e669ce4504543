"""What a project sends to its services and reads from them, to compare across their documents."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from toolc.breaking.catalogs import Catalog, catalog_of
from toolc.breaking.report import Change
from toolc.breaking.schemas import schema_changes
from toolc.compiler.operations import Binding
from toolc.compiler.project import analyze
from toolc.compiler.spec_files import load_specs
from toolc.diagnostics import Diagnostic
from toolc.expressions import Shape
from toolc.loader import Node
from toolc.settings import Settings

_Path = tuple[str, ...]
# How deep a reply is compared where a tool shows it whole. A schema may be recursive.
_DEPTH = 3


class _Field(NamedTuple):
    kind: str
    is_required: bool


@dataclass
class _Use:
    """One request of one tool."""

    binding: Binding
    fixed: Collection[str]
    reads: set[_Path]


@dataclass
class _Facts:
    route: str
    is_deprecated: bool
    body_type: str
    # By name: where each input that is sent goes, and in what form.
    sent: dict[str, str]
    # The schemas of the inputs that the spec fixes.
    fixed: dict[str, dict[str, object]]
    fields: dict[_Path, _Field]


class Usage:
    """A project as it compiles with the documents that are on disk now."""

    def __init__(self, path: Path, settings: Settings) -> None:
        self._uses: dict[tuple[object, ...], _Use] = {}
        specs = load_specs(path, settings.named_files)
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

    def _observe(self, request: Node, binding: Binding, fixed: Collection[str]) -> Shape:
        is_written = request.path[:1] == ("tools",)
        key = request.path[1:] if is_written else (binding.operation.name,)
        use = self._uses[key] = _Use(binding, fixed, set())
        return _tracked(binding.reply_shape, (), use.reads.add)

    def changes_since(self, old: "Usage") -> list[Change]:
        changes = []
        for key, was in old.facts.items():
            if use := self._uses.get(key):
                found = _changes(was, _facts(use, was.fields))
                changes += [replace(change, tool=str(key[0])) for change in found]
        broken = {error.tool for error in self.errors}
        before, after = (it.catalog.tools | it.catalog.hidden for it in (old, self))
        for name, entry in before.items():
            if name in after:
                now = after[name]
                differences = schema_changes(entry.parameters, now.parameters)
                own = [change for change in differences if change.level == "breaking"]
                own += _reach_changes(old.catalog, self.catalog, name)
                changes += [replace(change, tool=name) for change in own]
            elif name not in broken:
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
    whole = [inner for path in ends for inner in within(_at(root, path) or root, path, _DEPTH)]
    return sorted({(), *use.reads, *whole} if ends else ())


def _at(shape: Shape, path: _Path) -> Shape | None:
    for name in path:
        shape = _item(shape)
        if name != "*" and name not in shape.fields:
            return None
        shape = shape.item if name == "*" else shape.fields[name]()
    return shape


def _facts(use: _Use, paths: Collection[_Path]) -> _Facts:
    binding, fields = use.binding, {}
    root = binding.reply_shape
    for path in paths:
        if (shape := _at(root, path)) and (owner := _at(root, path[:-1])):
            kind = shape.words + (
                f" of which each is {shape.item.words}" if shape.kind == "list" else ""
            )
            is_required = bool(path) and path[-1] in (_item(owner).required or ())
            fields[path] = _Field(kind, is_required and not shape.admits_null)
    names = {*use.fixed, *(entry.name for entry in binding.exposed)}
    inputs = [entry for entry in binding.found.inputs if entry.name in names]
    sends_body = any(entry.place == "body" for entry in inputs)
    return _Facts(
        binding.operation.route,
        binding.operation.node.get("deprecated") is True,
        binding.found.content_type if sends_body else "",
        {
            it.name: f"`{it.key}` in the {it.place}{f', as {it.style.name}' if it.style else ''}"
            for it in inputs
        },
        {
            it.name: binding.document.expand(it.schema).schema
            for it in inputs
            if it.name in use.fixed
        },
        fields,
    )


def _changes(old: _Facts, new: _Facts) -> Iterator[Change]:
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
        found = schema_changes(old.fixed[name], new.fixed[name], name)
        yield from (it for it in found if it.level == "breaking" and "type" in it.rule)
    for path, was in old.fields.items():
        name, now = ".".join(("response", *path)), new.fields.get(path)
        if now is None:
            if path[:-1] in new.fields:
                yield change("field-removed", "is no longer in the reply", name)
        elif now.kind != was.kind and "a value" not in was.kind:
            yield change("field-changed", "has another type", name, was.kind, now.kind)
        elif was.is_required and not now.is_required:
            yield change("field-optional", "may now be missing or null", name)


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
