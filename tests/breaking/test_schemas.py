import json

import pytest

from toolc.breaking.schemas import schema_changes
from toolc.runtime.scalars import load_json

TEXT, WHOLE, NUMBER = {"type": "string"}, {"type": "integer"}, {"type": "number"}


def record(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def tagged(kind, **properties):
    return record(["kind"], kind={"const": kind}, **properties)


def changes(old, new, **options):
    return schema_changes(load_json(json.dumps(old)), load_json(json.dumps(new)), **options)


def breaks(old, new, **options):
    return [(c.rule, c.path) for c in changes(old, new, **options) if c.level == "breaking"]


# Each is narrowed from left to right, and so widened from right to left.
NARROWED = [
    ({"enum": ["a", "b"]}, {"enum": ["a"]}, "values-removed"),
    ({"enum": [1, True]}, {"enum": [1]}, "values-removed"),
    ({"type": "boolean"}, {"const": True}, "values-removed"),
    (TEXT, {"enum": ["a"]}, "enum-added"),
    (NUMBER, WHOLE, "type-removed"),
    ({}, TEXT, "type-removed"),
    ({"anyOf": [TEXT, WHOLE]}, TEXT, "type-removed"),
    ({"type": ["string", "null"]}, TEXT, "null-removed"),
    ({"anyOf": [TEXT, {"type": "null"}]}, TEXT, "null-removed"),
    (NUMBER, NUMBER | {"maximum": 5}, "constraint-tightened"),
    (NUMBER | {"minimum": 0}, NUMBER | {"exclusiveMinimum": 0}, "constraint-tightened"),
    (NUMBER | {"multipleOf": 0.1}, NUMBER | {"multipleOf": 0.3}, "constraint-tightened"),
    (WHOLE | {"format": "int64"}, WHOLE | {"format": "int32"}, "constraint-tightened"),
    (TEXT | {"maxLength": 9}, TEXT | {"maxLength": 8}, "constraint-tightened"),
    (TEXT, TEXT | {"pattern": "^a"}, "constraint-tightened"),
    (TEXT, TEXT | {"format": "date"}, "constraint-tightened"),
    (TEXT, TEXT | {"not": {"const": "x"}}, "constraint-tightened"),
    (TEXT | {"pattern": "a"}, {"allOf": [TEXT | {"pattern": "a"}, {"pattern": "b"}]}, "constraint-tightened"),
    ({"type": "array"}, {"type": "array", "minItems": 1}, "constraint-tightened"),
    ({"type": "array"}, {"type": "array", "uniqueItems": True}, "constraint-tightened"),
    ({"type": "array", "items": NUMBER}, {"type": "array", "items": WHOLE}, "type-removed"),
    ({"type": "array"}, {"type": "array", "prefixItems": [TEXT]}, "type-removed"),
    (record(a=TEXT), record(["a"], a=TEXT), "argument-required"),
    (record(a=TEXT), record(a=TEXT) | {"additionalProperties": False}, "keys-closed"),
    (record(), record() | {"additionalProperties": TEXT}, "type-removed"),
    (record(), record() | {"patternProperties": {"^x": TEXT}}, "type-removed"),
    (record(), record() | {"propertyNames": {"maxLength": 3}}, "constraint-tightened"),
    (record(a=TEXT, b=TEXT), record(a=TEXT, b=TEXT) | {"dependentRequired": {"a": ["b"]}}, "constraint-tightened"),
    ({"oneOf": [tagged("a"), tagged("b")]}, {"oneOf": [tagged("b")]}, "values-removed"),
    ({"anyOf": [NUMBER, WHOLE]}, {"oneOf": [NUMBER, WHOLE]}, "forms-overlap"),
]  # fmt: skip


@pytest.mark.parametrize(("wide", "narrow", "rule"), NARROWED)
def test_narrowing_breaks_and_widening_does_not(wide, narrow, rule):
    assert rule in dict(breaks(wide, narrow))
    assert breaks(narrow, wide) == []


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"enum": ["a", "b"]}, {"anyOf": [{"const": "b"}, {"const": "a"}]}),
        ({"type": ["string", "null"]}, {"anyOf": [{"type": "null"}, TEXT]}),
        (WHOLE | {"exclusiveMinimum": 0}, WHOLE | {"minimum": 1}),
        (WHOLE | {"minimum": 1, "maximum": 3}, {"enum": [1, 2, 3]}),
        (record(a=TEXT, b=WHOLE), {"allOf": [record(b=WHOLE), record(a=TEXT)]}),
        (TEXT, {"$ref": "#/$defs/Name", "$defs": {"Name": TEXT}}),
        ({"oneOf": [tagged("a"), tagged("b")]}, {"oneOf": [tagged("b"), tagged("a")]}),
    ],
)
def test_another_way_to_write_the_same_breaks_nothing(one, other):
    assert breaks(one, other) == breaks(other, one) == []


def test_a_nested_change_is_named_by_its_path():
    def order(sku):
        return record(lines={"type": "array", "items": record(sku=sku)})

    assert breaks(order(TEXT), order(WHOLE)) == [("type-removed", "lines[].sku")]


def test_branches_are_paired_by_their_discriminator():
    old = {"oneOf": [tagged("card", cvc=TEXT), tagged("bank", iban=TEXT)]}
    new = {"oneOf": [tagged("cash"), tagged("bank", iban=TEXT | {"minLength": 15}), tagged("card", cvc=TEXT)]}  # fmt: skip
    assert breaks(old, new) == [("constraint-tightened", "iban")]


def tree(name, label):
    reference = {"$ref": f"#/$defs/{name}"}
    node = record(label=label, children={"type": "array", "items": reference})
    return record(root=reference) | {"$defs": {name: node}}


def test_a_recursive_schema_reports_its_change_once_and_may_be_renamed():
    assert breaks(tree("A", TEXT), tree("B", WHOLE)) == [("type-removed", "root.label")]
    assert changes(tree("A", TEXT), tree("B", TEXT)) == []


def test_a_change_behind_an_opaque_keyword_is_followed_through_its_reference():
    def schema(value):
        return TEXT | {"not": {"$ref": "#/$defs/Bad"}, "$defs": {"Bad": {"const": value}}}

    assert breaks(schema("a"), schema("b")) == [("constraint-tightened", None)]


def test_a_default_that_changes_breaks_but_one_for_a_required_argument_does_not():
    old, new = (record(n=WHOLE | {"default": default}) for default in (1, 2))
    assert breaks(old, new) == breaks(old, record(n=WHOLE)) == [("default-changed", "n")]
    assert breaks(record(["n"], n=WHOLE), new) == []


def test_a_null_that_starts_to_be_written_breaks():
    old, new = record(note=TEXT), record(note={"type": ["string", "null"]})
    assert breaks(old, new) == []
    assert breaks(old, new, writes=True) == [("null-added", "note")]


def test_a_property_may_be_named_like_a_keyword():
    old, new = record(description=TEXT, enum=TEXT), record(enum=TEXT)
    assert breaks(old, new) == [("argument-removed", "description")]


@pytest.mark.parametrize("damaged", [{"$ref": "#/$defs/Gone"}, {"type": 3}, {"anyOf": 1}])
def test_what_cannot_be_compared_counts_as_breaking(damaged):
    assert breaks(TEXT, damaged) == [("schema-changed", None)]


@pytest.mark.parametrize(
    "others", [{}, {"additionalProperties": True}, {"additionalProperties": {}}]
)
def test_a_schema_for_a_key_of_an_open_object_breaks(others):
    old = record(a=TEXT) | others
    assert breaks(old, record(a=TEXT, b=WHOLE) | others) == [("key-typed", "b")]
    assert breaks(old, record(a=TEXT, b={"description": "Anything."}) | others) == []


@pytest.mark.parametrize("patterns", [{}, {"patternProperties": {"^x": TEXT}}])
def test_a_new_key_of_a_closed_object_does_not(patterns):
    closed = {"additionalProperties": False, **patterns}
    assert breaks(record(a=TEXT) | closed, record(a=TEXT, b=WHOLE) | closed) == []


@pytest.mark.parametrize(
    ("kind", "keyword"),
    [
        *(("number", word) for word in ("minimum", "maximum")),
        *(("number", word) for word in ("exclusiveMinimum", "exclusiveMaximum")),
        *(("string", word) for word in ("minLength", "maxLength")),
        *(("array", word) for word in ("minItems", "maxItems")),
        *(("object", word) for word in ("minProperties", "maxProperties")),
    ],
)
def test_of_two_bounds_in_all_of_the_tighter_holds(kind, keyword):
    loose, tight = (
        {"type": kind, keyword: n} for n in ((2, 5) if "min" in keyword.lower() else (5, 2))
    )
    for both in ({"allOf": [loose, tight]}, {"allOf": [tight, loose]}):
        assert changes(tight, both) == []
        assert breaks(loose, both) == [("constraint-tightened", None)]


def test_a_branch_is_not_made_up_for_by_forms_that_exclude_each_other():
    fractions = {"oneOf": [NUMBER, WHOLE]}
    assert breaks({"anyOf": [WHOLE, fractions]}, fractions) == [("forms-overlap", None)]
