"""Makes values that fit a schema. The same schema always gives the same value."""

import math
import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from toolc.ir import Schema
from toolc.runtime.schemas import schema_types
from toolc.testing.runner import TEST_BASE_URL

NOW = "2031-03-04T09:00:00Z"
_FORMATS = {
    "date-time": NOW,
    "date": NOW[:10],
    "time": NOW[11:],
    "email": "ada@example.com",
    "uri": f"{TEST_BASE_URL}/more",
    "url": f"{TEST_BASE_URL}/more",
    "uuid": "3f2b8c1e-7d4a-4e6b-9a10-5c8d2e7f1b34",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "byte": "c29tZQ==",
}
# What a text may stand for, when its schema does not say.
_GUESSES = (NOW, "3", NOW[:10], _FORMATS["byte"], "{}", "UTC", _FORMATS["uri"])
# Past these, a reply gets only the fields that the tool names.
_FULL_DEPTH, _FULL_VALUES = 4, 150
_MOST_DEPTH, _MOST_VALUES, _MOST_LENGTH = 12, 2000, 10_000


class Guess(str):
    """A text of which nothing is known. A tool that cannot read it is not at fault."""

    def next(self) -> "Guess | None":
        at = _GUESSES.index(self) + 1 if self in _GUESSES else 0
        return Guess(_GUESSES[at]) if at < len(_GUESSES) else None


@dataclass
class Maker:
    resolve: Callable[[Schema], Schema]
    # The words of the tool's spec, among which are the fields that it reads.
    words: Collection[str] = ()
    # A text that some test has, by the name of its field.
    texts: Mapping[str, str] = field(default_factory=dict)
    is_for_arguments: bool = False
    _count: int = 0

    def forms(self, schema: Any, depth: int = 0) -> list[Schema]:
        """Return the alternatives of a schema, each with one type at most."""
        if not isinstance(schema, dict) or depth > 4:
            return [{}]
        schema = self.resolve(schema)
        for part in schema.get("allOf", ()):
            schema = _joined(schema, self.forms(part, depth + 1)[0])
        forms = [schema | {"type": name} for name in schema_types(schema)] or [schema]
        if branches := schema.get("anyOf") or schema.get("oneOf"):
            inner = [form for branch in branches[:8] for form in self.forms(branch, depth + 1)]
            forms = [_joined(forms[0], form) for form in inner]
        if schema.get("nullable"):
            forms.append({"type": "null"})
        return sorted(forms, key=lambda form: form.get("type") == "null")

    def make(self, schema: Any, name: str = "text") -> Any:
        self._count = 0
        return self._value(schema, name, 0)

    def _value(self, schema: Any, name: str, depth: int) -> Any:
        form = self.forms(schema)[0]
        self._count += 1
        if "const" in form or form.get("enum"):
            return form["const"] if "const" in form else form["enum"][0]
        kind = kind_of(form)
        has_room = depth < _MOST_DEPTH and self._count < _MOST_VALUES
        if kind == "object":
            return self._record(form, depth) if has_room else {}
        if kind == "array":
            items = [*form.get("prefixItems", ())]
            least = min(form.get("minItems", 0) or int(not items), form.get("maxItems", 100), 100)
            items += [form.get("items")] * (least - len(items))
            return [self._value(item, name, depth + 1) for item in items if has_room]
        if kind == "file":
            return {"$file": "some.txt", "text": "some"}
        if kind in ("integer", "number"):
            return number_near(3, form)
        return (
            {"boolean": True, "null": None}.get(kind)
            if kind != "string"
            else self._text(form, name)
        )

    def _record(self, form: Schema, depth: int) -> dict[str, Any]:
        record, required = {}, form.get("required", ())
        for name, child in (dict.fromkeys(required, True) | form.get("properties", {})).items():
            is_small = depth < _FULL_DEPTH and self._count < _FULL_VALUES
            if self.is_for_arguments:
                is_wanted = name in required or name in self.words
            else:
                is_wanted = name in self.words or is_small
            if is_wanted:
                record[name] = self._value(child, name, depth + 1)
        if not record and isinstance(others := form.get("additionalProperties"), dict):
            record["key"] = self._value(others, "value", depth + 1)
        return record

    def _text(self, form: Schema, name: str) -> str:
        examples = form.get("examples")
        for known in (form.get("default"), *(examples if isinstance(examples, list) else ())):
            if isinstance(known, str) and known:
                return known
        if form.get("format") in _FORMATS:
            return _FORMATS[form["format"]]
        least = min(form.get("minLength", 0), _MOST_LENGTH)
        if "pattern" in form:
            return _matching(form["pattern"], least)
        if name in self.texts and not self.is_for_arguments:
            return self.texts[name]
        return Guess(f"some-{name}".ljust(least, "x")[: form.get("maxLength")])


def kind_of(form: Schema) -> str:
    implied = "object" if "properties" in form else "array" if "items" in form else "string"
    return str(form.get("type") or implied)


def number_near(wish: int | Decimal, form: Schema) -> int | Decimal:
    """Return the number that is nearest to `wish` among those that a schema allows."""
    fine = Decimal(1) if form.get("type") == "integer" else Decimal("0.01")
    step = Decimal(form.get("multipleOf", fine))
    steps = round(wish / step)
    if "maximum" in form:
        steps = min(steps, math.floor(form["maximum"] / step))
    if "exclusiveMaximum" in form:
        steps = min(steps, math.ceil(form["exclusiveMaximum"] / step) - 1)
    if "minimum" in form:
        steps = max(steps, math.ceil(form["minimum"] / step))
    if "exclusiveMinimum" in form:
        steps = max(steps, math.floor(form["exclusiveMinimum"] / step) + 1)
    number = steps * step
    return int(number) if number == int(number) else number


def _joined(outer: Schema, inner: Schema) -> Schema:
    joined = {k: v for k, v in outer.items() if k not in ("anyOf", "oneOf", "allOf")} | inner
    if "properties" in joined:
        joined["properties"] = outer.get("properties", {}) | inner.get("properties", {})
    return joined | {"required": [*outer.get("required", ()), *inner.get("required", ())]}


def _matching(pattern: str, least: int) -> str:
    """Spell out a pattern. What Python cannot parse gives a text that the tool will refuse."""

    def spelt(nodes: Any, repeats: int) -> str:
        return "".join(one(str(kind), content, repeats) for kind, content in nodes)[:_MOST_LENGTH]

    def one(kind: str, content: Any, repeats: int) -> str:
        if kind == "LITERAL":
            return chr(content)
        if kind.endswith("_REPEAT"):
            count = min(max(content[0], repeats), content[1], _MOST_LENGTH)
            return spelt(content[2], 1) * count
        if kind in ("BRANCH", "SUBPATTERN"):
            return spelt(content[1][0] if kind == "BRANCH" else content[3], repeats)
        if kind == "IN":
            return one(str(content[0][0]), content[0][1], repeats)
        if kind == "RANGE":
            return chr(content[0] + (content == (ord("0"), ord("9"))))
        if kind == "CATEGORY":
            return {"CATEGORY_DIGIT": "1", "CATEGORY_SPACE": " "}.get(str(content), "a")
        return "a" if kind in ("ANY", "NEGATE", "NOT_LITERAL") else ""

    with suppress(re.error, RecursionError, OverflowError):
        tree = _parser.parse(pattern)
        return text if len(text := spelt(tree, 1)) >= least else spelt(tree, least)
    return ""
