"""Convert arguments to JSON data, and coerce what models get harmlessly wrong.

That is JSON sent as text, null for an optional argument, 2.0 for an integer, 7 for "7" and "True"
for true. Nothing is refused here for its schema: the check follows.
"""

from decimal import Decimal
from operator import is_
from typing import Any

from ..errors import ArgumentError
from ..files import File
from ..scalars import MAX_DIGITS, in_range, load_json
from ..schemas import Schema, schema_types
from .validator import Checker

MAX_ARGUMENT_CHARS = 2_000_000
MAX_ARGUMENT_DEPTH = 40
# A host that parses JSON into floats may have rounded a larger integer.
_EXACT_BELOW = 2**53
TOO_LARGE = f"The arguments are too large (at most {MAX_ARGUMENT_CHARS:,} characters)."


class Coercion:
    """In a `strict` call, null leaves any optional key out, and some values travel as text.

    A value that is unchanged stays the same object, by which its verdict is remembered.
    """

    def __init__(self, checker: Checker, strict: bool) -> None:
        self._checker = checker
        self._strict = strict
        self._chars = 0
        self._referenced: dict[tuple[int, str, bool], tuple[Any, Any]] = {}

    def as_json(self, value: Any, path: str = "", depth: int = 0) -> Any:
        """Copy a Python value as JSON data, within the limits on size."""
        self._chars += len(value) + 1 if isinstance(value, str) else 2
        if self._chars > MAX_ARGUMENT_CHARS:
            raise ArgumentError(TOO_LARGE)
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

    def coerced(self, value: Any, schema: Schema | bool, expects_text: bool, depth: int = 0) -> Any:
        """`expects_text` is false inside a decoded value, where "12" is not read as JSON again."""
        if isinstance(value, str):
            return self._decoded(value, schema, expects_text, depth)
        return self._inside(value, schema, expects_text, depth)

    def _decoded(self, text: str, schema: Schema | bool, expects_text: bool, depth: int) -> Any:
        checker = self._checker
        checker.spend(5 + len(text) // 100)
        was_asked_for = expects_text and self._travels_as_text(schema, text)
        if not was_asked_for and schema in (True, {}):
            return text
        try:
            parsed = load_json(text)
        except ValueError:
            return text
        fits_as_text = checker.fits(text, schema)
        if fits_as_text and not was_asked_for:
            return text
        try:
            parsed = self.as_json(parsed, depth=depth)
        except ArgumentError:
            return text
        if not fits_as_text and (parsed is None or not checker.admits(schema, parsed)):
            return text
        parsed = self._inside(parsed, schema, False, depth)
        if checker.admits(schema, text) and not checker.fits(parsed, schema):
            return text
        return parsed

    def _travels_as_text(self, schema: Schema | bool, text: str) -> bool:
        """Tell whether a strict definition would have asked for this value as JSON text."""
        for form in self._checker.forms(schema):
            if not form.keys() & {"type", "enum", "const"}:
                return True
            if "object" in schema_types(form) and text.lstrip().startswith("{"):
                return True
        return False

    def _inside(self, value: Any, schema: Schema | bool, expects_text: bool, depth: int) -> Any:
        self._checker.spend(2)
        if isinstance(schema, bool) or not isinstance(value, dict | list | Decimal):
            return value
        # An untyped value is taken whole.
        if schema.keys() <= {"description"} or not self._checker.has_type(value, schema):
            return value
        if isinstance(value, dict):
            value = self._object(value, schema, expects_text, depth + 1)
        elif isinstance(value, list):
            value = self._array(value, schema, expects_text, depth + 1)
        elif "integer" in schema_types(schema) and "number" not in schema_types(schema):
            return int(value)
        if "properties" in schema or "items" in schema:
            expects_text = False
        return self._combined(value, schema, expects_text, depth)

    def _object(self, given: dict[str, Any], schema: Schema, expects_text: bool, depth: int) -> Any:
        properties, required = schema.get("properties", {}), schema.get("required", ())
        others = schema.get("additionalProperties")
        self._checker.spend(2 * len(given) + len(required))
        value = {}
        for key, item in given.items():
            is_optional_null = item is None and key in properties and key not in required
            if is_optional_null and (self._strict or not self._checker.fits(None, properties[key])):
                continue
            rules = self._checker.key_rules(schema, key)
            if not rules and isinstance(others, dict) and others:
                rules = [others]
            for rule in rules:
                item = self.coerced(item, rule, expects_text, depth)
            value[key] = item
        is_same = len(value) == len(given) and all(map(is_, value.values(), given.values()))
        return given if is_same else value

    def _array(self, given: list[Any], schema: Schema, expects_text: bool, depth: int) -> Any:
        first = schema.get("prefixItems", ())
        if not first and "items" not in schema and schema.keys() & {"$ref", "anyOf", "oneOf"}:
            # The branches say what the items are.
            return given
        value = []
        for index, item in enumerate(given):
            rule = first[index] if index < len(first) else schema.get("items", {})
            value.append(self.coerced(item, rule, expects_text, depth))
        return given if all(map(is_, value, given)) else value

    def _combined(self, value: Any, schema: Schema, expects_text: bool, depth: int) -> Any:
        parts = list(schema.get("allOf", ()))
        if "if" in schema:
            branch = "then" if self._checker.fits(value, schema["if"]) else "else"
            parts.append(schema.get(branch, True))
        if isinstance(value, dict):
            parts += [part for k, part in schema.get("dependentSchemas", {}).items() if k in value]
        for part in parts:
            value = self._inside(value, part, expects_text, depth)
        if "$ref" in schema:
            # Each branch of a recursive union would go through all that lies below it again.
            key = (id(value), schema["$ref"], expects_text)
            if key not in self._referenced:
                target = self._checker.target(schema)
                self._referenced[key] = value, self._inside(value, target, expects_text, depth)
            value = self._referenced[key][1]
        for keyword in ("anyOf", "oneOf"):
            if keyword in schema:
                value = self._union(value, schema[keyword], expects_text, depth)
        return value

    def _union(self, value: Any, branches: list[Any], expects_text: bool, depth: int) -> Any:
        """Coerce for the first branch that then fits, or else for the likeliest."""
        candidates = [branch for branch in branches if self._checker.admits(branch, value)]
        named = []
        if isinstance(value, dict):
            # An open branch would take another's keys as extras, and so send their nulls.
            candidates.sort(key=lambda branch: len(value.keys() - self._names(branch)))
            if expects_text:
                named = [branch for branch in candidates if value.keys() <= self._names(branch)]
        attempts = []
        for branch in named or candidates:
            attempts.append(self._inside(value, branch, expects_text, depth))
            if len(candidates) == 1 or self._checker.fits(attempts[-1], branch):
                return attempts[-1]
        if named:
            # A strict definition shows each branch closed, so no other may take these keys.
            self._checker.narrow(attempts[0], branches, named)
        return attempts[0] if attempts else value

    def _names(self, schema: Schema | bool) -> set[str]:
        forms = self._checker.forms(schema)
        return {name for form in forms for name in form.get("properties", ())}


class ScalarCoercion(Coercion):
    """A second pass, over only what does not fit, so that no union's valid value is changed."""

    def coerced(self, value: Any, schema: Schema | bool, expects_text: bool, depth: int = 0) -> Any:
        checker = self._checker
        if checker.fits(value, schema):
            return value
        other: str | bool
        if isinstance(value, str) and value.lower() in ("true", "false"):
            other = value.lower() == "true"
        elif type(value) is int and abs(value) < _EXACT_BELOW and not checker.admits(schema, value):
            other = str(value)
        else:
            return self._inside(value, schema, expects_text, depth)
        return other if checker.fits(other, schema) else value
