"""Checks a value against the very schema that the model was shown.

Along the way it mends what models get harmlessly wrong: JSON sent as text, and null for an
optional argument.
"""

import difflib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from decimal import Decimal
from operator import is_
from typing import Any

from .constraints import allowed_values, comparable, in_words, json_type, unmet
from .errors import ArgumentError
from .exact import MAX_DIGITS, brief, dump_json, in_range, load_json, shorten
from .files import File
from .optional import optional_module
from .schemas import Schema, reference_name, schema_types

MAX_ARGUMENT_CHARS = 2_000_000
MAX_ARGUMENT_DEPTH = 40
# Work is counted in steps of about a microsecond. A quick check may run on the event loop.
_QUICK_STEPS, _HINT_STEPS, _MAX_STEPS = 30_000, 500_000, 8_000_000
_FAULTS_LISTED = 20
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

# The path of a value, and what is wrong with it.
_Fault = tuple[str, str]


class OutOfSteps(ArgumentError):
    """The check needs more work than it was allowed."""


def checked_arguments(
    given: Any, schema: Schema, strict: bool = False, quick: bool = False
) -> dict[str, Any]:
    """Return the arguments as plain JSON data, or raise an error that names each bad one."""
    if isinstance(given, bytes | bytearray):
        given = given.decode(errors="replace")
    if isinstance(given, str):
        if len(given) > MAX_ARGUMENT_CHARS:
            raise _too_large()
        try:
            given = load_json(given.strip() or "{}")
        except ValueError as error:
            raise ArgumentError(f"The arguments are not valid JSON: {error}.") from None
    value, faults = check_value({} if given is None else given, schema, strict=strict, quick=quick)
    if not faults:
        return dict(value)
    lines = [f"- {path or 'the arguments'}: {reason}" for path, reason in faults[:_FAULTS_LISTED]]
    if len(faults) > _FAULTS_LISTED:
        lines.append(f"- and {len(faults) - _FAULTS_LISTED} more")
    raise ArgumentError("\n".join(["Invalid arguments, so nothing was done:", *lines]))


def check_value(
    value: Any, schema: Schema, *, strict: bool = False, mend: bool = True, quick: bool = False
) -> tuple[Any, list[_Fault]]:
    checker = _Checker(schema, strict, mend, _QUICK_STEPS if quick else _MAX_STEPS)
    return checker.check(checker.as_json(value, "", 0), schema, "")


def _too_large() -> ArgumentError:
    return ArgumentError(
        f"The arguments are too large (at most {MAX_ARGUMENT_CHARS:,} characters)."
    )


def _inside(path: str, key: str) -> str:
    return f"{path}.{shorten(key, 80)}" if path else shorten(key, 80)


class _Checker:
    def __init__(self, root: Schema, strict: bool, mend: bool, steps: int) -> None:
        self._root = root
        self._strict = self._expects_text = strict
        self._mend = mend
        self._chars, self._steps, self._hint_steps = 0, steps, _HINT_STEPS
        # What was worked out for a part of the schema, by that part's identity.
        self._known: dict[Any, Any] = {}

    def _spend(self, steps: int) -> None:
        self._steps -= steps
        if self._steps < 0:
            raise OutOfSteps("The arguments are too large to check. Send fewer at a time.")

    def _matches(self, path: str, pattern: str, text: str) -> bool:
        return bool(
            optional_module("data.patterns").argument_matches(path, pattern, text, self._spend)
        )

    def _suggestion(self, text: Any, known: Collection[Any]) -> str:
        steps = len(known) * (10 + min(len(text), 100) ** 2 // 5) if isinstance(text, str) else 0
        if not 0 < steps <= self._hint_steps:
            return ""
        self._hint_steps -= steps
        self._spend(steps)
        names = {name.lower(): name for name in known if isinstance(name, str)}
        near = difflib.get_close_matches(text[:100].lower(), names, n=1)
        return f"; did you mean {dump_json(names[near[0]])}?" if near else ""

    def as_json(self, value: Any, path: str, depth: int) -> Any:
        """Copy a Python value as JSON data, within the limits on size."""
        self._chars += len(value) + 1 if isinstance(value, str) else 2
        if self._chars > MAX_ARGUMENT_CHARS:
            raise _too_large()
        if depth > MAX_ARGUMENT_DEPTH:
            raise ArgumentError(f"The arguments are nested over {MAX_ARGUMENT_DEPTH} levels deep.")
        if value is None or isinstance(value, (bool, File)):
            return value
        if isinstance(value, str):
            if not value.isascii() and value.encode(errors="ignore").decode() != value:
                raise ArgumentError(f"{path or 'An argument'} is not valid Unicode text.")
            return value
        if isinstance(value, (int, float, Decimal)):
            number = Decimal(str(value)) if isinstance(value, float) else value
            if not in_range(number):
                raise ArgumentError(f"{path} must be a finite number of under {MAX_DIGITS} digits.")
            return number
        if isinstance(value, list | tuple):
            return [self.as_json(item, path, depth + 1) for item in value]
        if hasattr(value, "items"):
            keys = [self.as_json(str(key), path, depth) for key in value]
            items = zip(keys, value.values(), strict=True)
            return {key: self.as_json(item, path or key[:80], depth + 1) for key, item in items}
        raise ArgumentError(f"{path or 'The arguments'} must be JSON, not {type(value).__name__}.")

    def check(self, value: Any, schema: Schema | bool, path: str) -> tuple[Any, list[_Fault]]:
        plain = self._check(value, schema, path)
        if not (self._mend and isinstance(value, str)):
            return plain
        if not plain[1] and not (self._expects_text and self._travels_as_text(schema, value)):
            return plain
        try:
            parsed = self.as_json(load_json(value), path, path.count("."))
        except ValueError:
            return plain
        if plain[1] and (parsed is None or not self._admits(schema, parsed)):
            return plain
        with self._already_decoded():
            mended = self._check(parsed, schema, path)
        return plain if mended[1] and self._admits(schema, value) else mended

    @contextmanager
    def _already_decoded(self) -> Iterator[None]:
        """Keep a string inside a decoded value, such as "12", from being read as JSON again."""
        before, self._expects_text = self._expects_text, False
        yield
        self._expects_text = before

    def _check(self, value: Any, schema: Schema | bool, path: str) -> tuple[Any, list[_Fault]]:
        self._spend(10 + (len(value) // 100 if isinstance(value, str) else 0))
        if isinstance(schema, bool) or schema.get("not") == {}:
            return value, [] if schema is True else [(path, "is not allowed")]
        if not self._is_typed_right(value, schema):
            return value, [(path, f"must be {self._wanted(schema)}, not {brief(value)}")]
        types = schema_types(schema)
        if isinstance(value, Decimal) and "integer" in types and "number" not in types:
            value = int(value)
        if isinstance(value, (dict, list)) and schema.keys() & {"const", "enum", "uniqueItems"}:
            self._spend(len(repr(value)) // 2)
        for keyword in filter(schema.__contains__, ("const", "enum")):
            values = schema[keyword] if keyword == "enum" else [schema[keyword]]
            if (key := (keyword, id(schema))) not in self._known:
                self._spend(len(values))
                self._known[key] = set(map(comparable, values)), allowed_values(values)
            if comparable(value) not in self._known[key][0]:
                hint = self._suggestion(value, values)
                return value, [(path, f"must be {self._known[key][1]}, not {brief(value)}{hint}")]
        faults: list[_Fault] = []
        # An untyped value is taken whole, so nothing inside it is mended.
        if isinstance(value, dict) and (types or len(schema) > ("description" in schema)):
            value = self._object(value, schema, path, faults)
        elif isinstance(value, list) and (types or len(schema) > ("description" in schema)):
            value = self._array(value, schema, path, faults)
        for words in unmet(value, schema, lambda pattern: self._matches(path, pattern, value)):
            scalar = "" if isinstance(value, dict | list) else f", not {brief(value)}"
            faults.append((path, f"must {words}{scalar}"))
        if self._expects_text and ("properties" in schema or "items" in schema):
            with self._already_decoded():
                return self._combined(value, schema, path, faults), faults
        return self._combined(value, schema, path, faults), faults

    def _object(
        self, given: dict[str, Any], schema: Schema, path: str, faults: list[_Fault]
    ) -> dict[str, Any]:
        properties, required = schema.get("properties", {}), schema.get("required", ())
        patterns, others = schema.get("patternProperties", {}), schema.get("additionalProperties")
        self._spend(2 * len(given) * (1 + len(patterns)) + len(required))
        value = {}
        for key, item in given.items():
            at = _inside(path, key)
            rules = [rule for pattern, rule in patterns.items() if self._matches(at, pattern, key)]
            if key in properties:
                optional = item is None and self._mend and key not in required
                if optional and (self._strict or not self._fits(None, properties[key])):
                    continue
                rules.append(properties[key])
            elif not rules and others is False:
                faults.append((at, self._unknown(key, properties, path, len(faults))))
            elif not rules and isinstance(others, dict) and others:
                rules.append(others)
            for rule in rules:
                item, found = self.check(item, rule, at)
                faults += found
            if "propertyNames" in schema:
                found = self._check(key, schema["propertyNames"], at)[1]
                faults += [(at, f"its name {reason}") for _, reason in found]
            value[key] = item
        missing = dict.fromkeys(required, "")
        for key, needed in schema.get("dependentRequired", {}).items():
            if key in value:
                missing = dict.fromkeys(needed, f" once {key} is given") | missing
        for key, when in missing.items():
            if key not in value:
                wanted = self._wanted(properties.get(key, {}))
                faults.append((_inside(path, key), f"is required{when} ({wanted})"))
        # A value that is unchanged stays the same object, by which its verdict is remembered.
        is_same = len(value) == len(given) and all(map(is_, value.values(), given.values()))
        return given if is_same else value

    def _unknown(self, key: str, known: Collection[str], path: str, faults_so_far: int) -> str:
        noun = "key" if path else "argument"
        if faults_so_far < _FAULTS_LISTED and (hint := self._suggestion(key, known)):
            return f"unknown {noun}{hint}"
        self._spend(len(known) // 20)
        return f"unknown {noun}; the known ones are: {shorten(', '.join(known), 400) or 'none'}"

    def _array(self, given: list[Any], schema: Schema, path: str, faults: list[_Fault]) -> Any:
        first, value = schema.get("prefixItems", ()), []
        left_to_branches = "items" not in schema and schema.keys() & {"$ref", "anyOf", "oneOf"}
        check = self._check if left_to_branches and not first else self.check
        for index, item in enumerate(given):
            rule = first[index] if index < len(first) else schema.get("items", {})
            item, found = check(item, rule, f"{path}[{index}]")
            faults += found
            value.append(item)
        if "contains" in schema:
            count = sum(self._fits(item, schema["contains"]) for item in value)
            if not schema.get("minContains", 1) <= count <= schema.get("maxContains", count):
                rule = self._shown(schema["contains"])
                faults.append((path, f"has the wrong number of items ({count}) that fit {rule}"))
        return given if all(map(is_, value, given)) else value

    def _shown(self, schema: Schema) -> str:
        self._spend(len(text := dump_json(schema)) // 2)
        return shorten(text, 200)

    def _combined(self, value: Any, schema: Schema, path: str, faults: list[_Fault]) -> Any:
        parts = list(schema.get("allOf", ()))
        if "$ref" in schema:
            parts.append(self._target(schema))
        if "if" in schema:
            parts.append(schema.get("then" if self._fits(value, schema["if"]) else "else", True))
        if isinstance(value, dict):
            parts += [part for k, part in schema.get("dependentSchemas", {}).items() if k in value]
        for part in parts:
            # Each branch of a recursive union would check all that lies below it again.
            key = (id(value), id(part), path, self._mend, self._expects_text)
            done = self._known.get(key) or (*self._check(value, part, path), value)
            if isinstance(value, dict | list):
                self._known[key] = done
            self._spend(len(done[1]))
            value = done[0]
            faults += done[1]
        for keyword in ("anyOf", "oneOf"):
            if keyword in schema:
                value, found = self._union(value, schema[keyword], path)
                faults += found
        if sum(self._fits(value, branch) for branch in schema.get("oneOf", ())) > 1:
            faults.append((path, "fits more than one of its forms, and must fit exactly one"))
        if "not" in schema and self._fits(value, schema["not"]):
            is_listed = isinstance(schema["not"], dict) and schema["not"].keys() == {"enum"}
            barred = f"be {brief(value)}" if is_listed else f"fit {self._shown(schema['not'])}"
            faults.append((path, f"must not {barred}"))
        return value

    def _union(self, value: Any, branches: list[Any], path: str) -> tuple[Any, list[_Fault]]:
        candidates = [branch for branch in branches if self._admits(branch, value)]
        if not candidates:
            wanted = self._wanted({"anyOf": branches})
            return value, [(path, f"must be {wanted}, not {brief(value)}")]
        if isinstance(value, dict):
            # An open branch would take another's keys as extras, and so send their nulls.
            candidates.sort(key=lambda branch: len(value.keys() - self._names(branch)))
            if self._expects_text:
                candidates = [b for b in candidates if value.keys() <= self._names(b)] or candidates
        attempts = []
        for branch in candidates:
            checked, faults = self._check(value, branch, path)
            if not faults or len(candidates) == 1:
                return checked, faults
            attempts.append(faults)
        reasons = [
            " and ".join(reason if at == path else f"{at} {reason}" for at, reason in faults[:3])
            for faults in sorted(attempts, key=len)[:4]
        ]
        return value, [(path, shorten(f"fits none of its forms: {'; or '.join(reasons)}", 800))]

    def _fits(self, value: Any, schema: Schema | bool) -> bool:
        mend, self._mend = self._mend, False
        faults = self._check(value, schema, "")[1]
        self._mend = mend
        return not faults

    def _target(self, schema: Schema) -> Schema:
        target: Schema = self._root["$defs"][reference_name(schema)]
        return target

    def _forms(self, schema: Schema | bool) -> list[Schema]:
        """Flatten references and unions into the plain schemas that a value could follow."""
        if isinstance(schema, bool):
            return [{}] * schema
        self._spend(1 + len(schema.get("properties", ())) // 10)
        if "$ref" in schema:
            return self._forms(self._target(schema))
        branches = schema.get("anyOf") or schema.get("oneOf")
        if not branches or "type" in schema:
            return [schema]
        return [form for branch in branches for form in self._forms(branch)]

    def _names(self, schema: Schema | bool) -> set[str]:
        return {name for form in self._forms(schema) for name in form.get("properties", ())}

    def _admits(self, schema: Schema | bool, value: Any) -> bool:
        return any(self._is_typed_right(value, form) for form in self._forms(schema))

    def _travels_as_text(self, schema: Schema | bool, text: str) -> bool:
        """Tell whether a strict definition would have asked for this value as JSON text."""
        for form in self._forms(schema):
            if not form.keys() & {"type", "enum", "const"}:
                return True
            if "object" in schema_types(form) and text.lstrip().startswith("{"):
                return True
        return False

    @staticmethod
    def _is_typed_right(value: Any, schema: Schema) -> bool:
        types, kind = schema_types(schema), json_type(value)
        if not types or kind in types:
            return True
        return kind == "number" and "integer" in types and value == int(value)

    def _wanted(self, schema: Schema | bool) -> str:
        words: list[str | None] = []
        for form in self._forms(schema):
            if fixed := next((key for key in ("const", "enum") if key in form), None):
                self._spend(100)
                words.append(str(in_words(fixed, form[fixed])).removeprefix("be "))
            else:
                words += [_TYPE_WORDS.get(name) for name in schema_types(form)]
        return " or ".join(dict.fromkeys(filter(None, words))) or "any value"
