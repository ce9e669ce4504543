"""jsonschema's errors, reworded so that a model can correct its call."""

import difflib
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from jsonschema import ValidationError

from ..scalars import brief, dump_json, shorten
from ..schemas import Schema, schema_types
from .constraints import in_words
from .validator import Checker

FAULTS_LISTED = 20
_HINT_STEPS = 500_000
_TYPE_WORDS = {
    "string": "a string",
    "integer": "an integer",
    "number": "a number",
    "boolean": "true or false",
    "array": "an array",
    "object": "an object",
    "null": "null",
    "file": "a file",
}
# After one of these, what else the same schema says of the value is noise.
_DECISIVE = ("type", "const", "enum")

# The path of a value, and what is wrong with it.
Fault = tuple[str, str]


def _inside(path: str, key: str | int) -> str:
    if isinstance(key, int):
        return f"{path}[{key}]"
    return f"{path}.{shorten(key, 80)}" if path else shorten(key, 80)


class FaultWriter:
    def __init__(self, checker: Checker) -> None:
        self._checker = checker
        self._hint_steps = _HINT_STEPS
        self._unknown_keys = 0
        # The branches of a recursive union share their errors.
        self._written: dict[tuple[int, str], list[Fault]] = {}

    def faults(self, errors: Iterable[ValidationError], path: str = "") -> list[Fault]:
        by_place: dict[tuple[str, int], list[ValidationError]] = defaultdict(list)
        # Unknown keys come first, as a misspelt one explains why another is missing.
        for error in sorted(errors, key=lambda error: error.validator != "additionalProperties"):
            at = path
            for key in error.relative_path:
                at = _inside(at, key)
            by_place[at, id(error.schema)].append(error)
        faults: list[Fault] = []
        for (at, _), found in by_place.items():
            decisive = [error for name in _DECISIVE for error in found if error.validator == name]
            # jsonschema has an error for each missing key, and each gives all of them here.
            for error in {error.validator: error for error in decisive[:1] or found}.values():
                if (id(error), at) not in self._written:
                    self._written[id(error), at] = self._faults_of(error, at)
                self._checker.spend(5 + len(self._written[id(error), at]))
                faults += self._written[id(error), at]
        return list(dict.fromkeys(faults))

    def _faults_of(self, error: Any, path: str) -> list[Fault]:
        if error.validator == "$ref":
            return self.faults(error.context, path)
        if error.validator == "propertyNames":
            return [(path, f"its name {reason}") for _, reason in self.faults(error.context, path)]
        if error.validator in ("required", "dependentRequired"):
            return self._missing(error, path)
        if error.validator in ("anyOf", "oneOf") and error.context:
            return self._union(error, path)
        return [(path, self._reason(error, path))]

    def _reason(self, error: Any, path: str) -> str:
        keyword, rule, value = error.validator, error.validator_value, error.instance
        if keyword is None or (keyword == "not" and rule in ({}, True)):
            return "is not allowed"
        if keyword == "type":
            return f"must be {self._wanted(error.schema)}, not {brief(value)}"
        if keyword in ("enum", "const"):
            self._checker.spend(min(len(rule), 50) if keyword == "enum" else 1)
            hint = self._suggestion(value, rule if keyword == "enum" else [rule])
            return f"must {in_words(keyword, rule)}, not {brief(value)}{hint}"
        if keyword == "additionalProperties":
            return self._unknown(error, path)
        if keyword == "oneOf":
            return "fits more than one of its forms, and must fit exactly one"
        if keyword == "not":
            if isinstance(rule, dict) and rule.keys() == {"enum"}:
                return f"must not be {brief(value)}"
            return f"must not fit {self._show(rule)}"
        if keyword in ("contains", "minContains", "maxContains"):
            rule = error.schema["contains"]
            count = sum(self._checker.fits(item, rule) for item in value)
            return f"has the wrong number of items ({count}) that fit {self._show(rule)}"
        if keyword == "items":
            return f"must {in_words('maxItems', len(error.schema.get('prefixItems', ())))}"
        words = f"be {error.message}" if keyword == "format" else in_words(keyword, rule)
        if words is None:
            return shorten(error.message[0].lower() + error.message[1:], 400)
        if isinstance(value, dict | list):
            return f"must {words}"
        return f"must {words}, not {brief(value)}"

    def _missing(self, error: Any, path: str) -> list[Fault]:
        given, properties = error.instance, error.schema.get("properties", {})
        needed = dict.fromkeys(error.schema.get("required", ()), "")
        for key, others in error.schema.get("dependentRequired", {}).items():
            if key in given:
                needed = dict.fromkeys(others, f" once {key} is given") | needed
        return [
            (_inside(path, key), f"is required{when} ({self._wanted(properties.get(key, {}))})")
            for key, when in needed.items()
            if key not in given
        ]

    def _unknown(self, error: Any, path: str) -> str:
        key, known = error.relative_path[-1], error.schema.get("properties", {})
        noun = "argument" if path == _inside("", key) else "key"
        self._unknown_keys += 1
        if self._unknown_keys <= FAULTS_LISTED and (hint := self._suggestion(key, known)):
            return f"unknown {noun}{hint}"
        self._checker.spend(len(known) // 20)
        return f"unknown {noun}; the known ones are: {shorten(', '.join(known), 400) or 'none'}"

    def _union(self, error: Any, path: str) -> list[Fault]:
        """Tell only of the branches that take the value's type."""
        branches, value = error.validator_value, error.instance
        by_branch = defaultdict(list)
        for inner in error.context:
            # An error from the schema `false` does not say which branch it is from.
            if inner.relative_schema_path:
                by_branch[inner.relative_schema_path[0]].append(inner)
        attempts = [
            self.faults(errors, path)
            for index, errors in by_branch.items()
            if self._checker.admits(branches[index], value)
        ]
        if not attempts:
            return [(path, f"must be {self._wanted({'anyOf': branches})}, not {brief(value)}")]
        if len(attempts) == 1:
            return attempts[0]
        reasons = [
            " and ".join(reason if at == path else f"{at} {reason}" for at, reason in faults[:3])
            for faults in sorted(attempts, key=len)[:4]
        ]
        return [(path, shorten(f"fits none of its forms: {'; or '.join(reasons)}", 800))]

    def _suggestion(self, text: Any, known: Collection[Any]) -> str:
        steps = len(known) * (10 + min(len(text), 100) ** 2 // 5) if isinstance(text, str) else 0
        if not 0 < steps <= self._hint_steps:
            return ""
        self._hint_steps -= steps
        self._checker.spend(steps)
        names = {name.lower(): name for name in known if isinstance(name, str)}
        near = difflib.get_close_matches(text[:100].lower(), names, n=1)
        return f"; did you mean {dump_json(names[near[0]])}?" if near else ""

    def _show(self, schema: Schema) -> str:
        text = dump_json(schema)
        self._checker.spend(len(text) // 2)
        return shorten(text, 200)

    def _wanted(self, schema: Schema | bool) -> str:
        words: list[str | None] = []
        for form in self._checker.forms(schema):
            if fixed := next((key for key in ("const", "enum") if key in form), None):
                self._checker.spend(100)
                words.append(str(in_words(fixed, form[fixed])).removeprefix("be "))
            else:
                words += [_TYPE_WORDS.get(name) for name in schema_types(form)]
        return " or ".join(dict.fromkeys(filter(None, words))) or "any value"
