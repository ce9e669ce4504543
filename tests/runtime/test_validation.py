"""The check of a value against a schema: its verdicts, its work, and the modules that it needs."""

import difflib
import runpy
import threading
from decimal import Decimal

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import call
from toolc.runtime.errors import ArgumentError
from toolc.runtime.schemas import HOLDS_LIST, HOLDS_NAMED, HOLDS_ONE
from toolc.runtime.validation import constraints
from toolc.runtime.validation.arguments import check_value
from toolc.runtime.validation.validator import OutOfSteps

KEYS = st.sampled_from(["a", "b", "ab"])
NUMBERS = st.integers(-1, 3) | st.sampled_from([0.5, 2.0, -0.0, 1.5])
TEXTS = st.text("ab😀", max_size=3) | st.sampled_from(["1", "2031-03-04", "2031-02-30", "10.0.0.1"])
VALUES = st.recursive(
    st.none() | st.booleans() | NUMBERS | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner),
    max_leaves=5,
)
TYPES = st.sampled_from(["string", "integer", "number", "boolean", "array", "object", "null"])
NAMES = st.lists(KEYS, max_size=2, unique=True)
COUNTED = ("Length", "Items", "Properties", "Contains")
LEAVES = {
    "type": TYPES | st.lists(TYPES, min_size=1, max_size=2, unique=True),
    "enum": st.lists(VALUES, min_size=1, max_size=3),
    "const": VALUES,
    "pattern": st.sampled_from(["^a", "b$", "^(?!a).", r"(.)\1"]),
    "format": st.sampled_from(["date", "ipv4", "unknown"]),
    "required": NAMES,
    "uniqueItems": st.booleans(),
    "multipleOf": st.sampled_from([2, 0.5, 1.5]),
    "dependentRequired": st.dictionaries(KEYS, NAMES),
    **dict.fromkeys(("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"), NUMBERS),
    **{f"{end}{what}": st.integers(0, 2) for end in ("min", "max") for what in COUNTED},
}
# Keywords that mean something only beside another.
COMPANIONS = {
    "minContains": "contains",
    "maxContains": "contains",
    "if": "then",
    "then": "if",
    "else": "if",
}


def keywords(inner, targets):
    return (
        LEAVES
        | dict.fromkeys(HOLDS_ONE, inner)
        | dict.fromkeys(HOLDS_LIST, st.lists(inner, min_size=1, max_size=3))
        | dict.fromkeys({*HOLDS_NAMED} - {"$defs"}, st.dictionaries(KEYS, inner, min_size=1))
        | {"$ref": st.sampled_from([f"#/$defs/{name}" for name in targets])}
    )


def some_of(choices, most=2):
    keys = st.lists(st.sampled_from(sorted(choices)), max_size=most, unique=True)
    return keys.flatmap(lambda keys: st.fixed_dictionaries({key: choices[key] for key in keys}))


TARGETS = ["Leaf", "Tree"]
PLAIN = some_of(LEAVES) | st.booleans()
EVERY = keywords(PLAIN | some_of(keywords(PLAIN, TARGETS)), TARGETS)
TREE = {"$ref": "#/$defs/Tree"}
# Each keyword's edge is among these, whatever else is drawn.
EDGES = [None, True, -1, 0, 0.5, 1, 1.5, 2, 2.0, 3, "", "a", "ab", "😀😀", "bba", [], [1], [1, 1.0],
         [0, False, "a"], {}, {"a": 1}, {"a": "a", "b": []}, {"a": 0, "b": 1, "ab": None}]  # fmt: skip


def test_every_enforced_keyword_is_drawn():
    assert EVERY.keys() >= {*jsonschema.Draft202012Validator.VALIDATORS} - {"$dynamicRef"}


@pytest.mark.slow
@pytest.mark.parametrize("keyword", sorted(EVERY))
@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(data=st.data())
def test_the_check_agrees_with_jsonschema(keyword, data):
    schema = data.draw(some_of(EVERY))
    schema |= {key: data.draw(EVERY[key]) for key in (keyword, COMPANIONS.get(keyword)) if key}
    tree = data.draw(some_of(LEAVES, 1)) | {"items": TREE, "additionalProperties": TREE}
    schema["$defs"] = {"Leaf": data.draw(some_of(LEAVES)), "Tree": tree}
    formats = jsonschema.FormatChecker(["date", "ipv4"])
    validator = jsonschema.Draft202012Validator(schema, format_checker=formats)
    for value in [*EDGES, *data.draw(st.lists(VALUES, max_size=4))]:
        assert (not check_value(value, schema, coerce=False)[1]) == validator.is_valid(value), value


def test_hints_are_sought_for_only_a_few_of_many_wrong_values(monkeypatch):
    sought, seek = [], difflib.get_close_matches
    monkeypatch.setattr(
        difflib, "get_close_matches", lambda *a, **k: sought.append(a) or seek(*a, **k)
    )
    schema = {"items": {"enum": [f"value_{n}" for n in range(2000)]}}
    faults = check_value([f"valeu_{n}" for n in range(900)], schema)[1]
    assert len(faults) == 900
    assert faults[0][1].endswith('did you mean "value_0"?')
    assert len(sought) < 20


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"minimum": 0.1, "multipleOf": 0.01}, Decimal("0.1"), Decimal("0.105")),
        ({"maximum": 0.3}, Decimal("0.3"), Decimal("0.30000000000000000001")),
        ({"multipleOf": 0.01}, 10**60, Decimal("1e-60")),
        ({"enum": [0.1]}, Decimal("0.10"), True),
        ({"patternProperties": {r"^\p{Lu}$": {}}, "unevaluatedProperties": False}, {"É": 1}, {"É\n": 1}),
        (TREE | {"unevaluatedItems": False, "$defs": {"Tree": {"prefixItems": [{}]}}}, [1], [1, 2]),
    ],
)  # fmt: skip
def test_numbers_are_exact_and_patterns_keep_their_dialect(schema, good, bad):
    assert not check_value(good, schema)[1]
    assert check_value(bad, schema)[1]


def test_numbers_cannot_be_chosen_to_share_a_hash():
    numbers = [n * (2**61 - 1) for n in range(100)]
    assert len({hash(constraints.comparable(n)) for n in numbers}) == 100
    assert len(set(map(constraints.comparable, [100, 1e2, Decimal("100.00"), 0, -0.0, False]))) == 3


@pytest.mark.parametrize(("leaf", "fits"), [({"tag": "b"}, True), ({"tag": "c"}, False)])
def test_a_recursive_union_takes_little_work(leaf, fits):
    branches = [
        {"type": "object", "properties": {"next": TREE, "tag": {"const": tag}}} for tag in "ab"
    ]
    value = leaf
    for _ in range(30):
        value = {"next": value, "tag": "b"}
    schema = TREE | {"$defs": {"Tree": {"oneOf": branches}}}
    assert (not check_value(value, schema)[1]) == fits


def test_the_steps_of_all_patterns_count_together():
    schema = {"items": {"pattern": "^a{1,1000}$"}}
    assert check_value(["a" * 1000 + "!"], schema, quick=True)[1]
    with pytest.raises(OutOfSteps):
        check_value(["a" * 1000 + "!"] * 100, schema, quick=True)


def test_a_text_that_cannot_be_checked_does_not_pass_a_not():
    schema = {"not": {"pattern": "^(?=a)(a|aa)*$"}}
    with pytest.raises(ArgumentError, match="cannot be checked"):
        check_value("a" * 500 + "!", schema)


def spec(argument, context="{type: string}"):
    return f"""
    context: {{team: {context}}}
    tools:
      echo:
        description: Repeat it.
        args: {{x: {argument}}}
        result: "{{context.team}}"
    """


def test_a_small_argument_that_is_slow_to_check_leaves_the_event_loop(project, monkeypatch):
    package = project.build(spec("{type: array, items: {pattern: '^a{1,1000}$'}}"))
    threads, seek = set(), difflib.get_close_matches
    monkeypatch.setattr(
        difflib,
        "get_close_matches",
        lambda *a, **k: threads.add(threading.current_thread()) or seek(*a, **k),
    )
    # The hint for the unknown key shows each thread in which the check began.
    result = call(package, "echo", {"y": 1, "x": ["a" * 1000 + "!"] * 100})
    assert "x[0]: must match the pattern" in result.text
    assert threads - {threading.current_thread()}


@pytest.mark.parametrize(
    ("argument", "context", "wrong"),
    [
        ("{properties: {pattern: {}, format: {}}}", "{type: string}", 1),
        ("{items: {pattern: ^a}}", "{type: string}", ["b"]),
        ("{patternProperties: {^a: {type: string}}}", "{type: string}", {"a": []}),
        ("{type: integer, format: int8}", "{type: string}", 300),
        ("{}", "{type: string, pattern: ^x}", 1),
    ],
)
def test_the_single_file_checks_what_the_package_does(
    project, monkeypatch, argument, context, wrong
):
    monkeypatch.setenv("TOOLC_CONTEXT_TEAM", "red")
    package = project.build(spec(argument, context))
    assert project.toolc("build", "--single-file", "one.py").exit_code == 0
    for tools in (package.TOOLS, runpy.run_path("one.py")["TOOLS"]):
        text = tools["echo"].call_sync({"x": wrong}).text
        assert "must" in text or "does not fit its schema" in text
