"""Edits one schema as an author might, and has jsonschema say whether a value was lost."""

import copy
import json
import random
from collections import Counter

import pytest
from jsonschema import Draft202012Validator

from toolc.breaking.report import count_breaking
from toolc.breaking.schemas import schema_changes
from toolc.runtime.scalars import load_json

SCALARS = [None, True, -1, 0, 1, 2, 3, 1.5, "", "a", "b", "ab", "abc"]
FEW = [None, 1, 2, "a"]
VALUES = [
    *SCALARS,
    *([], {}, [[]], [{}], {"a": {}}, {"a": []}, {"a": {"a": 1}}, {"a": {"b": "a"}}),
    *([value] for value in SCALARS),
    *([first, second] for first in FEW for second in FEW),
    *({key: value} for key in ("a", "b", "ab") for value in SCALARS),
    *({"a": first, "b": second} for first in FEW for second in FEW),
]
BOUNDS = {
    "number": ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    "string": ("minLength", "maxLength"),
    "array": ("minItems", "maxItems"),
    "object": ("minProperties", "maxProperties"),
}


class Author(random.Random):
    """Keeps to one kind of value for the most part, so that keywords meet."""

    def __init__(self, seed):
        super().__init__(seed)
        self.parts = []

    def schema(self, kind, depth):
        schema = {"type": kind} if self.random() < 0.6 else {}
        schema |= dict(self.keyword(kind, depth) for _ in range(self.randint(1, 2)))
        self.parts.append((schema, kind, depth))
        return schema

    def keyword(self, kind, depth):
        def same():
            return self.schema(kind, depth - 1)

        def inner():
            if self.random() < 0.2:
                return self.choice([True, False, {"$ref": "#/$defs/Shared"}])
            return self.schema(self.choice(["number", "string"] * 2 + [*BOUNDS]), depth - 1)

        makers = {word: lambda: self.randint(0, 2) for word in BOUNDS[kind]}
        makers["type"] = lambda: self.choice([kind, [kind, "null"], [kind, "boolean"], "integer"])
        if kind in ("number", "string"):
            makers["enum"] = lambda: self.sample(SCALARS, 5)
            makers["const"] = lambda: self.choice(FEW)
            makers["multipleOf"] = lambda: self.choice([1, 2, 0.5])
            makers["pattern"] = lambda: self.choice(["^a", "b$"])
        if depth > 0:
            for word in ("allOf", "anyOf", "oneOf"):
                makers[word] = lambda: [same(), same()]
            makers |= {"not": same, "if": same, "then": same}
        if depth >= 0 and kind == "array":
            makers |= {"items": inner, "contains": inner, "prefixItems": lambda: [inner()]}
            makers["uniqueItems"] = lambda: True
        if depth >= 0 and kind == "object":
            makers["properties"] = lambda: {k: inner() for k in self.choice(["a", "b", "ab"])}
            makers["patternProperties"] = lambda: {self.choice(["^a", "b$"]): inner()}
            makers["additionalProperties"] = lambda: self.random() < 0.6 and inner()
            makers["required"] = lambda: [self.choice("ab")]
            makers["dependentRequired"] = lambda: {"a": ["b"]}
        word = self.choice([*makers, *["allOf"] * 2 * (depth > 0)])
        return word, makers[word]()

    def edit(self):
        part, kind, depth = self.choice(self.parts)
        word, value = self.keyword(kind, depth)
        how = self.choice(["set", "remove", "add beside"])
        if how == "remove":
            del part[self.choice([*part])]
        elif how == "add beside":
            part.setdefault("allOf", []).append({word: value})
        elif word == "properties":
            part.setdefault(word, {}).update(value)
        else:
            part[word] = value


def edited(seed):
    author = Author(seed)
    new = author.schema(author.choice([*BOUNDS, "object"]), author.randint(0, 2))
    if "$ref" in json.dumps(new):
        new["$defs"] = {"Shared": author.schema("number", 0)}
    old = copy.deepcopy(new)
    author.edit()
    if "$ref" in json.dumps(new):
        new.setdefault("$defs", {"Shared": {"type": "string"}})
    return old, new


def verdict(old, new):
    found = schema_changes(load_json(json.dumps(old)), load_json(json.dumps(new)))
    assert "schema-changed" not in [change.rule for change in found], (old, new)
    before, after = Draft202012Validator(old), Draft202012Validator(new)
    lost = any(before.is_valid(value) and not after.is_valid(value) for value in VALUES)
    return "lost" if lost else "kept", "breaks" if count_breaking(found) else "passes"


@pytest.mark.slow
def test_no_value_is_lost_without_a_breaking_change():
    verdicts = Counter()
    for seed in range(1500):
        old, new = edited(seed)
        if old != new:
            verdicts[outcome := verdict(old, new)] += 1
            assert outcome != ("lost", "passes"), (old, new)
    # Neither calling everything breaking nor drawing only harmless edits would pass.
    assert min(verdicts["lost", "breaks"], verdicts["kept", "passes"]) > 300, verdicts
