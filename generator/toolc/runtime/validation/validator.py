"""jsonschema's validator, extended with exact numbers, our patterns and a bound on its work."""

import functools
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from decimal import Decimal
from fractions import Fraction
from typing import Any

from jsonschema import Draft202012Validator, ValidationError
from jsonschema.validators import extend

from ..errors import ArgumentError
from ..files import File
from ..scalars import is_number
from ..schemas import Schema, reference_name
from .constraints import comparable, exactly, format_wanted
from .patterns import argument_matches

_Errors = Iterator[ValidationError]
_Keyword = Callable[[Any, Any, Any, Schema], _Errors]
_STANDARD: dict[str, _Keyword] = Draft202012Validator.VALIDATORS
_NEVER: Schema = {"not": {}}
# The keywords that go through every item or key.
_LOOPS = frozenset(("items", "contains", "properties", "additionalProperties", "propertyNames"))


class OutOfSteps(ArgumentError):
    """The check needs more work than it was allowed."""


class Checker:
    """Checks values against one schema and its parts, within a number of steps."""

    def __init__(self, root: Schema, steps: int) -> None:
        self._root = root
        self._steps = steps
        # By the identity of a value. Each entry holds that value, so that no other gets its id.
        self.referenced: dict[tuple[int, str], tuple[Any, list[ValidationError]]] = {}
        self.enums: dict[int, tuple[Any, set[Any]]] = {}
        self.narrowed: dict[tuple[int, int], tuple[Any, list[Any]]] = {}

    def errors(self, value: Any, schema: Schema | bool) -> list[ValidationError]:
        token = _CHECKER.set(self)
        try:
            return list(_descend(_VALIDATOR, value, schema))
        finally:
            _CHECKER.reset(token)

    def fits(self, value: Any, schema: Schema | bool) -> bool:
        return not self.errors(value, schema)

    def narrow(self, value: Any, branches: list[Any], allowed: list[Any]) -> None:
        """From now on, judge this value only by some branches of a union."""
        kept = set(map(id, allowed))
        narrowed = [branch if id(branch) in kept else False for branch in branches]
        self.narrowed[id(value), id(branches)] = value, narrowed

    def spend(self, steps: int) -> None:
        self._steps -= steps
        if self._steps < 0:
            raise OutOfSteps("The arguments are too large to check. Send fewer at a time.")

    def matches(self, pattern: str, text: str) -> bool:
        self.spend(2)
        return argument_matches(pattern, text, self.spend)

    def target(self, schema: Schema) -> Schema:
        target: Schema = self._root["$defs"][reference_name(schema)]
        return target

    def key_rules(self, schema: Schema, key: str) -> list[Any]:
        """Return the schemas that `properties` and `patternProperties` have for a key."""
        patterns = schema.get("patternProperties", {})
        rules = [rule for pattern, rule in patterns.items() if self.matches(pattern, key)]
        if key in schema.get("properties", ()):
            rules.append(schema["properties"][key])
        return rules

    def forms(self, schema: Schema | bool) -> list[Schema]:
        """Flatten references and unions into the plain schemas that a value could follow."""
        if isinstance(schema, bool):
            return [{}] if schema else []
        self.spend(1 + len(schema.get("properties", ())) // 10)
        if "$ref" in schema:
            return self.forms(self.target(schema))
        branches = schema.get("anyOf") or schema.get("oneOf")
        if not branches or "type" in schema:
            return [schema]
        return [form for branch in branches for form in self.forms(branch)]

    def admits(self, schema: Schema | bool, value: Any) -> bool:
        """Tell whether the value has a type that the schema allows."""
        return any(self.has_type(value, form) for form in self.forms(schema))

    def has_type(self, value: Any, schema: Schema) -> bool:
        types = schema.get("type") or []
        names = [types] if isinstance(types, str) else types
        return not names or any(_VALIDATOR.is_type(value, name) for name in names)


_CHECKER: ContextVar[Checker] = ContextVar("toolc_checker")


def _descend(validator: Any, value: Any, schema: Schema | bool, key: Any = None) -> _Errors:
    """jsonschema leaves the path out of an error from the schema `false`."""
    errors: _Errors = validator.descend(value, _NEVER if schema is False else schema, path=key)
    return errors


def _properties(validator: Any, properties: Schema, value: Any, schema: Schema) -> _Errors:
    """Go by the value's keys, so that the work and the order of errors follow what was sent."""
    if isinstance(value, dict):
        for key, item in value.items():
            if key in properties:
                yield from _descend(validator, item, properties[key], key)


def _pattern_properties(validator: Any, patterns: Schema, value: Any, schema: Schema) -> _Errors:
    if isinstance(value, dict):
        for key, item in value.items():
            for rule in _CHECKER.get().key_rules({"patternProperties": patterns}, key):
                yield from _descend(validator, item, rule, key)


def _additional_properties(validator: Any, rule: Any, value: Any, schema: Schema) -> _Errors:
    if not isinstance(value, dict):
        return
    for key, item in value.items():
        if _CHECKER.get().key_rules(schema, key):
            continue
        if rule is False:
            yield ValidationError("unknown key", path=[key])
        else:
            yield from _descend(validator, item, rule, key)


def _property_names(validator: Any, rule: Any, value: Any, schema: Schema) -> _Errors:
    if isinstance(value, dict):
        for key in value:
            if errors := list(_descend(validator, key, rule)):
                yield ValidationError("wrong name", path=[key], context=errors)


def _unevaluated(keyword: str, validator: Any, rule: Any, value: Any, schema: Schema) -> _Errors:
    if not isinstance(value, list if keyword == "unevaluatedItems" else dict):
        return
    # jsonschema looks each item or key up in a list.
    _CHECKER.get().spend(10 * len(value) + len(value) ** 2 // 50)
    yield from _STANDARD[keyword](validator, rule, value, _written_out(schema, value))


def _written_out(schema: Any, value: Any) -> Any:
    """Replace references by their targets, and patterns by the keys of `value` that they match.

    To find what is evaluated, jsonschema would match with `re`: another dialect, with no bound.
    """
    if isinstance(schema, bool):
        return schema
    checker, copy = _CHECKER.get(), dict(schema)
    checker.spend(10 + len(value))
    if "$ref" in schema:
        copy["allOf"] = [*schema.get("allOf", ()), checker.target(schema)]
        del copy["$ref"]
    if copy.pop("patternProperties", None) and isinstance(value, dict):
        rules = {key: checker.key_rules(schema, key) for key in value}
        copy["properties"] = {key: {"allOf": found} for key, found in rules.items() if found}
    for keyword in copy.keys() & {"allOf", "anyOf", "oneOf"}:
        copy[keyword] = [_written_out(part, value) for part in copy[keyword]]
    for keyword in copy.keys() & {"if", "then", "else"}:
        copy[keyword] = _written_out(copy[keyword], value)
    if parts := copy.get("dependentSchemas"):
        copy["dependentSchemas"] = {key: _written_out(part, value) for key, part in parts.items()}
    return copy


def _reference(validator: Any, reference: str, value: Any, schema: Schema) -> _Errors:
    """Remember the verdict, or each branch of a recursive union would check all below it again."""
    checker, key = _CHECKER.get(), (id(value), reference)
    if key not in checker.referenced:
        checker.referenced[key] = value, list(_descend(validator, value, checker.target(schema)))
    if errors := checker.referenced[key][1]:
        checker.spend(len(errors))
        yield ValidationError("does not fit the reference", context=errors)


def _union(keyword: str, validator: Any, branches: Any, value: Any, schema: Schema) -> _Errors:
    if found := _CHECKER.get().narrowed.get((id(value), id(branches))):
        branches = found[1]
    return _STANDARD[keyword](validator, branches, value, schema)


def _enum(validator: Any, allowed: list[Any], value: Any, schema: Schema) -> _Errors:
    checker = _CHECKER.get()
    if id(allowed) not in checker.enums:
        checker.spend(len(allowed))
        checker.enums[id(allowed)] = allowed, set(map(comparable, allowed))
    if _comparable(value) not in checker.enums[id(allowed)][1]:
        yield ValidationError("is not listed")


def _const(validator: Any, allowed: Any, value: Any, schema: Schema) -> _Errors:
    if _comparable(value) != _comparable(allowed):
        yield ValidationError("is another value")


def _unique_items(validator: Any, wanted: bool, value: Any, schema: Schema) -> _Errors:
    """jsonschema compares every pair of objects."""
    if wanted and isinstance(value, list) and len(set(_comparable(value))) < len(value):
        yield ValidationError("repeats an item")


def _comparable(value: Any) -> Any:
    if isinstance(value, dict | list):
        _CHECKER.get().spend(len(repr(value)) // 2)
    return comparable(value)


def _multiple_of(validator: Any, step: Any, value: Any, schema: Schema) -> _Errors:
    if is_number(value) and Fraction(value) % Fraction(step):
        yield ValidationError("is no multiple")


def _pattern(validator: Any, pattern: str, value: Any, schema: Schema) -> _Errors:
    if isinstance(value, str) and not _CHECKER.get().matches(pattern, value):
        yield ValidationError("does not match")


def _format(validator: Any, name: str, value: Any, schema: Schema) -> _Errors:
    if isinstance(value, str):
        _CHECKER.get().spend(len(value) // 100)
    if wanted := format_wanted(name, value):
        yield ValidationError(wanted)


def _counted(name: str, keyword: _Keyword) -> _Keyword:
    def check(validator: Any, rule: Any, value: Any, schema: Schema) -> _Errors:
        spend = _CHECKER.get().spend
        spend(6)
        if name in _LOOPS and isinstance(value, dict | list):
            spend(4 * len(value))
        elif isinstance(rule, dict | list) and name in ("required", "dependentRequired"):
            spend(len(rule))
        # A catalog holds a bound such as 0.1 as a float.
        for error in keyword(validator, exactly(rule), value, schema):
            # A new error's message spells out the whole value.
            spend(2 if error.schema_path else 15 + len(error.message) // 30)
            yield error

    return check


def _is_integer(checker: Any, value: Any) -> bool:
    if isinstance(value, Decimal):
        return value == value.to_integral_value()
    return is_number(value)


_KEYWORDS: dict[str, _Keyword] = _STANDARD | {
    "$ref": _reference,
    "additionalProperties": _additional_properties,
    "anyOf": functools.partial(_union, "anyOf"),
    "const": _const,
    "enum": _enum,
    "format": _format,
    "multipleOf": _multiple_of,
    "oneOf": functools.partial(_union, "oneOf"),
    "pattern": _pattern,
    "patternProperties": _pattern_properties,
    "properties": _properties,
    "propertyNames": _property_names,
    "unevaluatedItems": functools.partial(_unevaluated, "unevaluatedItems"),
    "unevaluatedProperties": functools.partial(_unevaluated, "unevaluatedProperties"),
    "uniqueItems": _unique_items,
}
_Validator = extend(  # type: ignore[no-untyped-call]
    Draft202012Validator,
    {name: _counted(name, keyword) for name, keyword in _KEYWORDS.items()},
    type_checker=Draft202012Validator.TYPE_CHECKER.redefine_many(
        {"integer": _is_integer, "file": lambda checker, value: isinstance(value, File)}
    ),
)
# One serves every schema, as references are followed by `_reference`.
_VALIDATOR = _Validator({})
