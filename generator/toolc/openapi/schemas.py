"""A document's schemas in one dialect, with `allOf` merged and references named.

Only known keywords get through. Each referenced schema is cleaned once, when it is first needed.
"""

import re
from collections import Counter
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

from toolc.diagnostics import Place, Problem
from toolc.ir import Schema
from toolc.loader import Node
from toolc.openapi.all_of import ANNOTATIONS, UNEVALUATED, merged
from toolc.openapi.conditions import conditions, rest_of, unevaluated
from toolc.openapi.keywords import Warn, annotations, as_type, is_of, own_keywords
from toolc.openapi.references import References
from toolc.runtime.validation.patterns import matcher

_UNIONS = ("oneOf", "anyOf")
_SHAPING = frozenset(("type", "properties", "$ref", "enum", "items", "anyOf"))

_ANNOTATING_KEYS = frozenset(
    "description title nullable readOnly writeOnly deprecated xml example examples".split()
)


def _only_annotates(node: Node) -> bool:
    return isinstance(node.value, dict) and node.value.keys() <= _ANNOTATING_KEYS


class Schemas:
    def __init__(self, root: Node, references: References, warn: Warn) -> None:
        self._root = root
        self._references = references
        self._report = warn
        self._warnings = 0
        self._siblings_apply = not str(root.get("openapi", "2")).startswith(("2", "3.0"))
        self._names: dict[object, str] = {}
        self._makers: dict[str, Callable[[], Schema]] = {}
        self._nodes: dict[str, Node] = {}
        self._made: dict[str, Schema] = {}
        self._making: list[str] = []
        self._repeats: Counter[str] = Counter()

    def clean(self, node: Node) -> Schema:
        """Clean the schema of a whole parameter or body, which is of no use if it is missing."""
        self._references.follow(node)
        return self._clean(node)

    def resolve(self, schema: Schema) -> Schema:
        """Replace a reference by its target, keeping the annotations beside it."""
        seen = set()
        while "$ref" in schema and schema["$ref"] not in seen:
            seen.add(schema["$ref"])
            beside = {key: value for key, value in schema.items() if key != "$ref"}
            schema = (
                self.definition(schema["$ref"]) | beside
                if beside
                else self.definition(schema["$ref"])
            )
        return {} if "$ref" in schema else schema

    def is_read_only(self, schema: Schema) -> bool:
        if "readOnly" in schema or "$ref" not in schema:
            return bool(schema.get("readOnly"))
        return bool(self.resolve({"$ref": schema["$ref"]}).get("readOnly"))

    def definition(self, name: str) -> Schema:
        if name in self._making:
            return {}
        if name not in self._made:
            self._making.append(name)
            try:
                self._made[name] = self._makers[name]()
            finally:
                self._making.pop()
        return self._made[name]

    def combine(self, first: Schema, second: Schema) -> Schema:
        """Merge two schemas. References are merged only when read, since they may be recursive."""
        if first == second or second.keys() <= ANNOTATIONS or first.keys() <= ANNOTATIONS:
            return first | second
        if first.get("$ref", 1) == second.get("$ref", 2):
            return first | second
        if "$ref" not in first and "$ref" not in second:
            return self._merge(first, second)
        title = second.get("$ref") or first["$ref"]
        return {
            "$ref": self._define(repr((first, second)), title, partial(self._merge, first, second))
        }

    def _merge(self, first: Schema, second: Schema) -> Schema:
        return self._spread(merged(self.resolve(first), self.resolve(second), self.combine))

    def _define(self, key: object, title: str, make: Callable[[], Schema]) -> str:
        if key not in self._names:
            name = base = re.sub(r"[^A-Za-z0-9_.-]+", "_", title)[-60:] or "Schema"
            while name in self._makers:
                self._repeats[base] += 1
                name = f"{base}_{self._repeats[base] + 1}"
            self._names[key], self._makers[name] = name, make
        return self._names[key]

    def _name(self, target: Node) -> str:
        key = (target.source, target.path)
        if key not in self._names:
            title = str(target.path[-1]) if target.path else target.source.file.stem
            self._nodes[self._define(key, title, partial(self._titled, target, title))] = target
        return self._names[key]

    def _titled(self, node: Node, title: str) -> Schema:
        schema = self._clean(node)
        return schema if "$ref" in schema else {**schema, "title": title}

    def _clean(self, node: Node, as_parent: bool = False) -> Schema:
        raw = node.value
        if not isinstance(raw, dict):
            return {"not": {}} if raw is False else {}
        parts = list(node["allOf"])
        if isinstance(raw.get("$ref"), str):
            reference = self._reference(node["$ref"])
            if not self._siblings_apply or len(raw) == 1:
                return reference | annotations(node)
            parts.insert(0, node.holding({"$ref": raw["$ref"]}))
        warnings = self._warnings
        schema = own_keywords(node, self._warn) | self._inner(node)
        for part in [part for part in parts if _only_annotates(part)]:
            parts.remove(part)
            schema = annotations(part) | schema
        if len(parts) == 1 and "$ref" in parts[0] and schema.keys() <= ANNOTATIONS:
            schema = self._clean(parts[0]) | schema
        elif parts:
            whole: Schema = {}
            for cleaned in [*map(self._part, parts), schema]:
                whole = self._merge(whole, cleaned)
            whole.pop("title", None)
            if "properties" in whole and "readOnly" not in schema:
                # One read-only part does not make the fields of the others so.
                whole.pop("readOnly", None)
            schema = whole | {key: schema[key] for key in schema.keys() & {"nullable"}}
        if as_parent:
            return schema
        schema = self._with_union(node, schema)
        for name in unevaluated(node):
            if self._warnings > warnings:
                # It would refuse the keys or items of a rule that was left out.
                self._warn(node[name], f"`{name}` depends on what is unread, so it is not enforced")
            else:
                rule = node[name].value is not False and self._child(node[name])
                schema = self.resolve(schema) | {name: rule}
        return schema

    def _child(self, node: Node) -> Schema:
        """Clean a schema inside another. Merging is put off, as it may need the one being made."""
        raw = node.value if isinstance(node.value, dict) else {}
        parts = [part for part in node["allOf"] if not _only_annotates(part)]
        beside = raw.keys() - {"$ref", "allOf", *_ANNOTATING_KEYS}
        merges = len(parts) > 1 or (beside and (parts or "$ref" in raw))
        if not (merges or (len(beside) > 1 and beside & {*_UNIONS, "discriminator"})):
            return self._clean(node)
        name = self._define(id(raw), f"{node.path[-1]}", partial(self._clean, node))
        return {"$ref": name}

    def _reference(self, reference: Node) -> Schema:
        try:
            return {"$ref": self._name(self._references.target(reference))}
        except Problem as problem:
            self._warn(reference, f"{problem.diagnostic.message}, so any value is accepted here")
            return {}

    def _part(self, node: Node) -> Schema:
        """Clean one member of `allOf`. To its own child, a parent is only its common fields."""
        schema = self._clean(node)
        target = self._nodes.get(schema.get("$ref", ""))
        if target is None:
            return schema
        branches = [branch for key in _UNIONS for branch in target[key]]
        if not branches and "discriminator" not in target:
            return schema
        names = [self._reference(b["$ref"]).get("$ref") for b in branches if "$ref" in b]
        if branches and not {*names} & {*self._making}:
            return schema
        key = (schema["$ref"], "parent")
        make = partial(self._clean, target, as_parent=True)
        return {"$ref": self._define(key, f"{schema['$ref']}Base", make)}

    def _inner(self, node: Node) -> Schema:
        raw, schema = node.value, dict[str, Any]()
        declared = str(raw.get("type", "object array"))
        if "object" in declared.lower():
            schema |= self._object(node)
        if "array" in declared.lower():
            tuple_items = (
                node["items"] if isinstance(raw.get("items"), list) else node["prefixItems"]
            )
            if first := [self._child(item) for item in tuple_items]:
                schema["prefixItems"] = first
            is_tuple = isinstance(raw.get("items"), list)
            rest = rest_of(node, "additionalItems" if is_tuple else "items")
            if isinstance(rest.value, dict | bool):
                schema["items"] = self._child(rest)
            values = raw.get("enum")
            if (
                "type" in raw
                and isinstance(values, list)
                and not any(isinstance(v, list) for v in values)
            ):
                items = node.holding({"enum": values, "type": node["items"].get("type", [])})
                schema["items"] = self.combine(schema.get("items", {}), self._clean(items))
        return schema | conditions(node, self._condition, self._warn)

    def _condition(self, node: Node) -> tuple[Schema, bool]:
        """Clean a schema, and tell whether all of it came through."""
        before = self._warnings
        return self._clean(node), self._warnings == before

    def _warn(self, place: Place, message: str) -> None:
        self._warnings += 1
        self._report(place, message)

    def warn_near(self, schema: Schema, message: str) -> None:
        self._warn(self._nodes.get(schema.get("$ref", ""), self._root), message)

    def _object(self, node: Node) -> Schema:
        schema: Schema = {}
        required = [name.value for name in node["required"] if isinstance(name.value, str)]
        properties = {}
        for name, child in node["properties"].items():
            if isinstance(child.value, dict) or name[:2] != "x-":
                properties[name] = self._child(child)
            if child.get("required") is True and name not in required:
                self._warn(child["required"], "`required: true` belongs in the object's own list")
                required.append(name)
        if properties:
            schema["properties"] = properties
        if required:
            schema["required"] = list(dict.fromkeys(required))
        others = rest_of(node, "additionalProperties")
        if others.value is not None:
            schema["additionalProperties"] = others.value is not False and (
                self._child(others) or True
            )
        for pattern, child in node["patternProperties"].items():
            try:
                matcher(pattern)
                schema.setdefault("patternProperties", {})[pattern] = self._child(child)
            except ValueError as error:
                self._warn(
                    child.key, f"the pattern does not compile ({error}), so any key is accepted"
                )
                schema.pop("additionalProperties", None)
        return schema

    def _with_union(self, node: Node, schema: Schema) -> Schema:
        # Real documents list overlapping branches under `oneOf`, so it is read as `anyOf`.
        unions = [[self._clean(branch) for branch in node[key]] for key in _UNIONS if node.get(key)]
        if "discriminator" in node:
            unions[:1] = [self._tagged(node, unions[0] if unions else None, schema)]
        for branches in filter(None, unions):
            nulls = [branch for branch in branches if branch.get("type") == []]
            others = [branch for branch in branches if branch not in nulls]
            union = {"anyOf": others} if others else {"type": []}
            nullable = schema.get("nullable") or nulls
            schema = self._merge(schema, union) | ({"nullable": True} if nullable else {})
        return schema

    def _spread(self, schema: Schema) -> Schema:
        """Move what stands beside a union into its branches, so that each is complete."""
        branches = schema.get("anyOf", ())
        # What is unevaluated depends on all the branches that fit, so that rule stays outside.
        outside = ANNOTATIONS.union(UNEVALUATED)
        common = {k: v for k, v in schema.items() if k != "anyOf" and k not in outside}
        only_constraints = not any(_SHAPING & branch.keys() for branch in branches)
        if not branches or (only_constraints and "properties" in common):
            return schema
        if common.keys() <= {"type"}:
            branches = [b if _SHAPING & b.keys() - {"properties"} else common | b for b in branches]
        else:
            branches = [self.combine(common, branch) for branch in branches]
        kept = {key: value for key, value in schema.items() if key in outside}
        return branches[0] | kept if len(branches) == 1 else {"anyOf": branches, **kept}

    def _tagged(self, node: Node, branches: list[Schema] | None, parent: Schema) -> list[Schema]:
        """Give each branch of a discriminator its tag. Without branches, they are its children."""
        given = node["discriminator"]
        field = given.value if isinstance(given.value, str) else given.text("propertyName")
        tags: dict[str, list[str]] = {}
        for tag, target in given["mapping"].items():
            text = str(target.value)
            if text in self._components:
                tags.setdefault(self._name(self._components[text]), []).append(tag)
            elif name := self._reference(target).get("$ref"):
                tags.setdefault(name, []).append(tag)
        own = self._name(node) if node.path[:-1] == self._components.path else None
        if branches is None:
            names = [*dict.fromkeys([*tags, *self._descendants(own)])]
            if not {*names} - {own}:
                return []
            names += [own] if own and not tags else []
            branches = [{"$ref": name} for name in names]
        fallback = given.text("defaultMapping").rpartition("/")[2]
        tagged = []
        for branch in branches:
            name = branch.get("$ref", "")
            if name not in self._nodes or not field or self._nodes[name].path[-1:] == (fallback,):
                tagged.append(branch)
                continue
            body = parent if name == own else self.resolve(branch)
            own_rule = self.resolve(body.get("properties", {}).get(field, {}))
            types, declared, target = (
                own_rule.get("type") or ["string"],
                own_rule.get("enum"),
                self._nodes[name],
            )
            implied = target.text("x-ms-discriminator-value") or str((target.path or [name])[-1])
            values = [as_type(value, types) for value in tags.get(name, [implied])]
            if not all(is_of(value, types) and value in (declared or [value]) for value in values):
                values = declared or []
            rule = {field: {"type": types, "enum": values}} if values else {}
            tagged.append(
                self._merge(body, {"type": ["object"], "properties": rule, "required": [field]})
            )
        return tagged

    def _descendants(self, name: str | None) -> list[str]:
        found = [name] if name else []
        for parent in found:
            found += [child for child in self._children.get(parent, ()) if child not in found]
        return found[1:]

    @cached_property
    def _components(self) -> Node:
        root = self._root
        return root["definitions"] if "swagger" in root else root["components"]["schemas"]

    @cached_property
    def _children(self) -> dict[str, list[str]]:
        children: dict[str, list[str]] = {}
        for _, child in self._components.items():
            for part in child["allOf"]:
                parent = part.text("$ref").rpartition("/")[2]
                if part.text("$ref").startswith("#") and parent in self._components:
                    name = self._name(self._components[parent])
                    children.setdefault(name, []).append(self._name(child))
        return children
