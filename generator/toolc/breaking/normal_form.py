"""Rewrites a schema as a list of plain alternatives, so that its layout makes no difference."""

from collections.abc import Iterable
from functools import reduce
from itertools import combinations
from typing import Any

from toolc.runtime.scalars import dump_json
from toolc.runtime.schemas import Schema, map_subschemas, reference_name, schema_types, subschemas
from toolc.runtime.validation.arguments import check_value
from toolc.runtime.validation.constraints import comparable

Rule = Schema | bool
# Holds the keywords of which `allOf` gave two, where they cannot be made into one.
FURTHER = "further rules"
ANNOTATIONS = ("description", "title", "default", "examples", "deprecated", "writeOnly")

_OPEN_TYPES = ("string", "number", "array", "object")
_FINITE_TYPES: dict[str, list[Any]] = {"null": [None], "boolean": [True, False]}
_COMBINERS = ("$ref", "$defs", "allOf", "anyOf", "oneOf")
_FLOORS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_CEILINGS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
# The first keyword of each changes what the others mean, so two schemas' cannot be mixed.
_READ_TOGETHER = (
    ("prefixItems", "items"),
    ("patternProperties", "additionalProperties"),
    ("contains", "minContains", "maxContains"),
    ("if", "then", "else"),
)
_MAX_FORMS = 2000


class TooInvolved(Exception):
    pass


class Side:
    """The schemas of one build, which share its definitions."""

    def __init__(self, root: Schema) -> None:
        self._definitions: dict[str, Rule] = root.get("$defs", {})

    def accepts(self, value: Any, rule: Rule) -> bool:
        return not check_value(value, {"allOf": [rule], "$defs": self._definitions}, coerce=False)[
            1
        ]

    def forms(self, rule: Rule) -> list[Schema]:
        """Return alternatives that each have an `enum`, or else one `type`."""
        forms = []
        for form in self._flat(rule):
            if "enum" in form:
                forms.append(form)
                continue
            for kind in schema_types(form) or (*_OPEN_TYPES, *_FINITE_TYPES):
                finite = {"enum": _FINITE_TYPES[kind]} if kind in _FINITE_TYPES else {}
                forms.append({**form, "type": kind, **finite})
        return forms

    def values(self, forms: Iterable[Schema], rule: Rule) -> list[Any]:
        listed = {comparable(v): v for form in forms for v in form.get("enum", ())}
        return [value for value in listed.values() if self.accepts(value, rule)]

    def overlaps(self, rule: Rule) -> set[frozenset[str]]:
        """Name the pairs of `oneOf` branches that one value might fit, and so be refused by."""
        if isinstance(rule, bool):
            return set()
        branches = [(self.forms(b), self.meaning({"allOf": [b]})) for b in rule.get("oneOf", ())]
        own = {
            frozenset((one, other))
            for (first, one), (second, other) in combinations(branches, 2)
            if not all(self._apart(a, b) for a in first for b in second)
        }
        inner = [*self._parts(rule), *rule.get("anyOf", ()), *rule.get("oneOf", ())]
        return own.union(*map(self.overlaps, inner))

    def meaning(self, keywords: Schema) -> str:
        """Spell keywords out with every definition that they reach, and without their wording."""
        reached, waiting = dict[str, Any](), [keywords, *keywords.get(FURTHER, ())]
        while waiting:
            for schema in subschemas(waiting.pop()):
                if "$ref" in schema and (name := reference_name(schema)) not in reached:
                    reached[name] = self._definitions[name]
                    waiting.append(reached[name])
        return dump_json(_bare({**keywords, "$defs": dict(sorted(reached.items()))}))

    def _parts(self, schema: Schema) -> list[Rule]:
        target = [self._definitions[reference_name(schema)]] if "$ref" in schema else []
        return [*target, *schema.get("allOf", ())]

    def _flat(self, rule: Rule) -> list[Schema]:
        if isinstance(rule, bool):
            return [{}] if rule else []
        own = {key: value for key, value in rule.items() if key not in _COMBINERS}
        factors = [self._flat(part) for part in self._parts(rule)]
        if "const" in own:
            factors.append([{"enum": [own.pop("const")]}])
        for keyword in ("anyOf", "oneOf"):
            if keyword in rule:
                factors.append([form for branch in rule[keyword] for form in self._flat(branch)])
        forms = [own]
        for factor in factors:
            if len(forms) * len(factor) > _MAX_FORMS:
                raise TooInvolved
            forms = [both for a in forms for b in factor if (both := _both(a, b)) is not None]
        return forms

    def _apart(self, one: Schema, other: Schema, look_inside: bool = True) -> bool:
        for first, second in ((one, other), (other, one)):
            if "enum" in first:
                return not any(self.accepts(value, second) for value in first["enum"])
        if not _shared_types(one, other):
            return True
        needed = {*one.get("required", ()), *other.get("required", ())}
        return (look_inside and one["type"] == "object") and any(
            all(
                self._apart(a, b, look_inside=False)
                for a in self.forms(member(one, name))
                for b in self.forms(member(other, name))
            )
            for name in needed
        )


def member(form: Schema, name: str) -> Rule:
    """Return the rule for one key of an object."""
    patterns: dict[str, Rule] = form.get("patternProperties", {})
    rules = [form["properties"][name]] if name in form.get("properties", {}) else []
    rules += [rule for pattern, rule in patterns.items() if _matches(pattern, name)]
    rule: Rule = reduce(_all_of, rules) if rules else form.get("additionalProperties", True)
    return rule


def _matches(pattern: str, name: str) -> bool:
    return not check_value(name, {"pattern": pattern}, coerce=False)[1]


def _bare(schema: Schema) -> Schema:
    kept = {key: schema[key] for key in sorted(schema) if key not in ANNOTATIONS}
    return map_subschemas(kept, _bare)


def _shared_types(one: Schema, other: Schema) -> list[str]:
    first, second = (
        [*types, *(["integer"] if "number" in types else [])]
        for types in map(schema_types, (one, other))
    )
    shared = [kind for kind in dict.fromkeys(first) if kind in second]
    return [kind for kind in shared if kind != "integer" or "number" not in shared]


def _all_of(one: Rule, other: Rule) -> Rule:
    if one is True or other is True:
        return other if one is True else one
    return one if dump_json(one) == dump_json(other) else {"allOf": [one, other]}


def _both(one: Schema, other: Schema) -> Schema | None:
    """Make the form that means both, or None if no value could fit it."""
    for group in _READ_TOGETHER:
        mine, theirs = ({key: form[key] for key in group if key in form} for form in (one, other))
        if mine and theirs and mine != theirs and group[0] in mine | theirs:
            # Which keys are the additional ones depends on the properties beside the keyword.
            beside = {key: other[key] for key in ("properties",) if key in other}
            rest = {key: value for key, value in other.items() if key not in group}
            other = rest | {FURTHER: [*other.get(FURTHER, ()), theirs | beside]}
    both = other | one
    for key in [key for key in one if key in other and key not in (*ANNOTATIONS, "properties")]:
        first, second = one[key], other[key]
        if key == "type":
            both[key] = _shared_types(one, other)
        elif key == "enum":
            both[key] = [v for v in first if comparable(v) in map(comparable, second)]
        elif key in _FLOORS or key in _CEILINGS:
            both[key] = (max if key in _FLOORS else min)(first, second)
        elif key == "required":
            both[key] = [*dict.fromkeys([*first, *second])]
        elif key in ("items", "additionalProperties", "propertyNames"):
            both[key] = _all_of(first, second)
        elif key == FURTHER:
            both[key] = [*both[key], *second]
        elif first != second:
            both[FURTHER] = [*both.get(FURTHER, ()), {key: second}]
    if "properties" in both:
        names = one.get("properties", {}) | other.get("properties", {})
        both["properties"] = {n: _all_of(member(one, n), member(other, n)) for n in names}
    return None if both.get("type") == [] or both.get("enum") == [] else both
