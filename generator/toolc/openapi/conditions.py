"""The keywords whose meaning depends on whether a value fits something else."""

from collections.abc import Callable

from toolc.ir import Schema
from toolc.loader import Node
from toolc.openapi.all_of import ANNOTATIONS, UNEVALUATED
from toolc.openapi.keywords import Warn
from toolc.runtime.schemas import subschemas

# Returns a cleaned schema, and whether all of it came through.
Clean = Callable[[Node], tuple[Schema, bool]]

# What these evaluate is known only once there is a value.
_CONDITIONAL = frozenset(("oneOf", "anyOf", "if", "dependentSchemas", "contains"))
_REFERENCES = ("$dynamicRef", "$recursiveRef")
_OF_PARTS = ("contains", "propertyNames")
_DEPENDENCIES = ("dependencies", "dependentRequired", "dependentSchemas")
_KEYWORDS = frozenset((*_REFERENCES, *_OF_PARTS, *_DEPENDENCIES, "not", "if"))


def conditions(node: Node, clean: Clean, warn: Warn) -> Schema:
    raw, schema = node.value, Schema()
    if _KEYWORDS.isdisjoint(raw):
        return schema
    for keyword in _REFERENCES:
        if keyword in raw:
            warn(node[keyword], f"`{keyword}` is not supported, so it is not enforced")
    for keyword in _OF_PARTS:
        if _is_schema(node[keyword]):
            schema[keyword] = clean(node[keyword])[0]
    for keyword in ("minContains", "maxContains") if "contains" in schema else ():
        if type(raw.get(keyword)) is int and raw[keyword] >= 0:
            schema[keyword] = raw[keyword]
    for group in (("not",), ("if", "then", "else")):
        if _is_schema(node[group[0]]):
            given = {key: node[key] for key in group if _is_schema(node[key])}
            schema |= _enforceable(group[0], given, clean, warn)
    for keyword in _DEPENDENCIES:
        for key, rule in node[keyword].items():
            if isinstance(rule.value, list):
                names = [name.value for name in rule if isinstance(name.value, str)]
                schema.setdefault("dependentRequired", {}).setdefault(key, []).extend(names)
            elif found := _enforceable(keyword, {key: rule}, clean, warn):
                schema.setdefault("dependentSchemas", {}).update(found)
    return schema


def rest_of(node: Node, keyword: str) -> Node:
    """Return the schema of the remaining keys or items, which `unevaluated…` may stand in for."""
    name = "unevaluatedProperties" if keyword == "additionalProperties" else "unevaluatedItems"
    if keyword in node or node[name].value in (None, True, {}) or name in unevaluated(node):
        return node[keyword]
    return node[name]


def unevaluated(node: Node) -> list[str]:
    """Return the `unevaluated…` keywords that no simpler keyword can stand in for."""
    names = [name for name in UNEVALUATED if node[name].value not in (None, True, {})]
    if not names or node.value.keys() & _CONDITIONAL:
        return names
    if "allOf" in node or "$ref" in node:
        # Merged with what another part says of the same keys or items, it would judge those too.
        return [n for n in names if n == "unevaluatedItems" or node[n].value is not False]
    return []


def _is_schema(node: Node) -> bool:
    return isinstance(node.value, dict | bool)


def _enforceable(keyword: str, given: dict[str, Node], clean: Clean, warn: Warn) -> Schema:
    found = {key: clean(child) for key, child in given.items()}
    place, is_test = next(iter(given.values())), keyword in ("not", "if")
    # A condition that refers elsewhere could loop for ever, or be changed by a cut.
    if any("$ref" in part for schema, _ in found.values() for part in subschemas(schema)):
        warn(place, f"this `{keyword}` refers to another schema, so it is not enforced")
        return {}
    if is_test and not (found[keyword][1] and _says_what_was_written(found[keyword][0], place)):
        warn(place, f"part of this `{keyword}` cannot be read, so it is not enforced")
        return {}
    return {key: schema for key, (schema, _) in found.items()}


def _says_what_was_written(schema: Schema, node: Node) -> bool:
    """A test that lost all of its keywords would hold for every value."""
    written = {key for key, _ in node.items()} - ANNOTATIONS
    return not written or bool(schema.keys() - ANNOTATIONS)
