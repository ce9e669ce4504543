"""Applies OpenAPI Overlay files to a copy of a document, remembering who wrote each value."""

import re
from collections.abc import Iterable
from typing import Any

from toolc.diagnostics import Diagnostic, Problem, did_you_mean
from toolc.loader import Node
from toolc.loader.node import MAX_DEPTH, Key, Source

# What all of a document's overlays may add to it. Each `copy` could double it.
MAX_ADDED_VALUES = 1_000_000
_ACTION_KEYS = ("target", "description", "update", "copy", "remove")

Location = tuple[Key, ...]


def overlaid(root: Node, overlays: Iterable[Node], diagnostics: list[Diagnostic]) -> Node:
    editor = _Editor(root)
    for overlay in overlays:
        for action in _actions(overlay):
            if not editor.apply(action):
                message = "This target matches nothing in the document, so the action does nothing."
                help = "Correct it, or remove the action if the document has been fixed."
                diagnostics.append(
                    Diagnostic("unmatched-overlay", message, action["target"], help, "warning")
                )
    return editor.root


def _invalid(message: str, node: Node, help: str = "") -> Problem:
    return Problem("invalid-overlay", message, node, help)


def _actions(overlay: Node) -> list[Node]:
    if not re.match(r"1(\.|$)", str(overlay.get("overlay"))):
        help = "It needs `overlay: 1.1.0` at its top."
        raise _invalid("This is not an OpenAPI Overlay.", overlay["overlay"], help)
    if not isinstance(overlay.get("actions"), list):
        raise _invalid("An overlay needs a list of `actions`.", overlay["actions"])
    for action in overlay["actions"]:
        for key, node in action.items():
            if key not in _ACTION_KEYS and not key.startswith("x-"):
                message = f"Unknown key `{key}`.{did_you_mean(key, _ACTION_KEYS)}"
                raise Problem("invalid-overlay", message, node.key)
        if not action.text("target"):
            raise _invalid("An action needs a `target`, which is a JSONPath.", action["target"])
        if not isinstance(action.get("remove", False), bool):
            raise _invalid("`remove` is true or false.", action["remove"])
        if not action.get("remove") and ("update" in action) == ("copy" in action):
            raise _invalid("An action needs one of `update`, `copy` and `remove: true`.", action)
    return list(overlay["actions"])


def _kind(value: Any) -> str:
    if isinstance(value, dict):
        return "an object"
    return "a list" if isinstance(value, list) else "a plain value"


def _unshared(value: Any) -> Any:
    """Copy a value, so that places which a YAML alias joined can change apart."""
    if isinstance(value, dict):
        return {key: _unshared(child) for key, child in value.items()}
    return [*map(_unshared, value)] if isinstance(value, list) else value


class _Editor:
    def __init__(self, original: Node) -> None:
        self._original = original
        self._room = MAX_ADDED_VALUES
        # By a container's identity: itself, and where its added or moved children are written.
        self._moved: dict[int, tuple[Any, dict[Key, Node]]] = {}
        was = original.source
        source = Source(was.file, was.text, was.locator, self._written_at)
        self.root = Node(_unshared(original.value), source)

    def apply(self, action: Node) -> bool:
        """Carry out an action, and tell whether its target matched."""
        targets = self._find(action["target"])
        if action.get("remove"):
            self._remove(targets, action["target"])
        elif targets:
            given = action["update"] if "update" in action else self._copied(action["copy"])
            # A copy may be merged into a part of itself.
            value = self._taken(given.value, (), action)
            for target in targets:
                self._update(target, value, given.written, action)
        return bool(targets)

    def _find(self, query: Node) -> list[Location]:
        # It takes long to import, and few projects have an overlay.
        import jsonpath_rfc9535 as jsonpath

        try:
            found = jsonpath.find(str(query.value), self.root.value)
        except (jsonpath.JSONPathError, RecursionError) as error:
            reason = str(error.args[0]) if error.args else "it is too deep"
            help = "A name with `-`, `/` or `$` goes in brackets: `$.paths['/pets'].get['x-tier']`."
            raise _invalid(f"This is not an RFC 9535 JSONPath: {reason}.", query, help) from None
        return list(dict.fromkeys(self._from_start(match.location) for match in found))

    def _from_start(self, location: Location) -> Location:
        """Respell indexes that count from a list's end."""
        node = self.root
        for key in location:
            node = node[key % len(node.value) if isinstance(key, int) else key]
        return node.path

    def _at(self, location: Location) -> Node:
        node = self.root
        for key in location:
            node = node[key]
        return node

    def _copied(self, query: Node) -> Node:
        found = self._find(query)
        if len(found) != 1:
            raise _invalid(f"`copy` must match one place, and this matches {len(found)}.", query)
        return self._at(found[0])

    def _remove(self, targets: list[Location], query: Node) -> None:
        if () in targets:
            raise _invalid("The whole document cannot be removed.", query)
        by_parent: dict[Location, set[Key]] = {}
        for target in targets:
            by_parent.setdefault(target[:-1], set()).add(target[-1])
        # The deepest go first, while the indexes that lead to them still hold.
        for location in sorted(by_parent, key=len, reverse=True):
            parent, gone = self._at(location), by_parent[location]
            if isinstance(parent.value, dict):
                for key in gone:
                    del parent.value[key]
                continue
            kept = [child for child in parent if child.path[-1] not in gone]
            places: dict[Key, Node] = {at: child.written for at, child in enumerate(kept)}
            parent.value[:] = [child.value for child in kept]
            self._moved[id(parent.value)] = (parent.value, places)

    def _update(self, location: Location, value: Any, written: Node, action: Node) -> None:
        target = self._at(location).value
        if isinstance(target, list) and not isinstance(value, list):
            self._set(location, len(target), value, written, action)
        else:
            self._merge(location, value, written, action)

    def _merge(self, location: Location, value: Any, written: Node, action: Node) -> None:
        target = self._at(location).value
        if _kind(target) != _kind(value) and target is not None:
            where = ".".join(map(str, location)) or "$"
            message = f"`{where}` is {_kind(target)}, so {_kind(value)} cannot be merged into it."
            raise _invalid(message, written, "To replace it, `remove` it in an earlier action.")
        if isinstance(target, dict):
            for key, child in value.items():
                place = self._inside(value, key, written)
                if key in target:
                    self._merge((*location, key), child, place, action)
                else:
                    self._set(location, key, child, place, action)
        elif isinstance(target, list):
            for index, child in enumerate(value):
                self._set(location, len(target), child, self._inside(value, index, written), action)
        else:
            self._set(location[:-1], location[-1], value, written, action)

    def _set(self, location: Location, key: Key, value: Any, written: Node, action: Node) -> None:
        parent, value = self._at(location).value, self._taken(value, (*location, key), action)
        if isinstance(parent, list) and key == len(parent):
            parent.append(value)
        else:
            parent[key] = value
        self._moved.setdefault(id(parent), (parent, {}))[1][key] = written

    def _taken(self, value: Any, location: Location, action: Node) -> Any:
        """Copy a value for a new location, with what is known of where its parts are written."""
        self._room -= 1
        if self._room < 0 or len(location) > MAX_DEPTH:
            message = (
                f"Overlays may add {MAX_ADDED_VALUES:,} values to a document,"
                f" and nest them {MAX_DEPTH} levels deep."
            )
            raise Problem("too-large", message, action["target"])
        if isinstance(value, dict):
            copy: Any = {k: self._taken(v, (*location, k), action) for k, v in value.items()}
        elif isinstance(value, list):
            copy = [self._taken(v, (*location, at), action) for at, v in enumerate(value)]
        else:
            return value
        if id(value) in self._moved:
            self._moved[id(copy)] = (copy, dict(self._moved[id(value)][1]))
        return copy

    def _inside(self, container: Any, key: Key, written: Node) -> Node:
        places = self._moved[id(container)][1] if id(container) in self._moved else {}
        return places[key] if key in places else written[key]

    def _written_at(self, location: Location) -> Node:
        node, written = self.root, self._original
        for key in location:
            node, written = node[key], self._inside(node.value, key, written)
        return written
