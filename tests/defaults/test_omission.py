"""Omitted, null and empty differ."""

import random

import pytest

from support import call

ARGS = """args:
  name: {type: string, optional: true}
  note: {type: [string, "null"], optional: true}
  price: {type: integer, optional: true}
  tags: {type: array, items: {type: string}, optional: true}
  flag: {type: boolean, optional: true}
  place: {type: object, optional: true, properties: {city: {type: string}, zip: {type: [string, "null"]}}}
lint: {ignore: [unused-argument]}
"""
# For each argument: a value, and expressions over it with what they then give.
DERIVED = {
    "name": ("ann", {"name": "ann", "upper(name)": "ANN", "'Dr ' + name": "Dr ann", "name[:1]": "a", "split(name)": ["ann"], "name == 'ann'": True}),
    "note": ("hi", {"note": "hi", "trim(note)": "hi"}),
    "price": (3, {"price * 100": 300, "-price": -3, "text(price)": "3", "round(price / 2)": 2}),
    "tags": (["a"], {"join(tags)": "a", "[upper(t) for t in tags]": ["A"], "len(tags)": 1, "sorted(tags)": ["a"], "{t: 1 for t in tags}": {"a": 1}, "json_text(tags)": '["a"]'}),
    "flag": (False, {"not flag": True, "flag": False, "'closed' if flag else 'open'": "open"}),
    "place": ({"city": "Ulm"}, {"place.city": "Ulm", "upper(place.city)": "ULM"}),
}  # fmt: skip
# Ways to put an expression into the field `x` of a body.
BODIES = [
    'request: {service: api, patch: /t, json: {x: "{ EXPR }"}}',
    "request: {service: api, patch: /t, json: \"{ {'x': EXPR } }\"}",
    "request: {service: api, patch: /t, json: \"{merge({}, {'x': EXPR })}\"}",
    'steps: [{let: {v: "EXPR"}}, {request: {service: api, patch: /t, json: {x: "{v}"}}}]',
    'steps: [{let: {v: "{\'x\': EXPR }"}}, {request: {service: api, patch: /t, json: "{v}"}}]',
]


def test_an_omitted_argument_is_left_out_through_any_expression(build, server):
    rng, cases, others = random.Random(2), {}, ""
    for name, (given, expressions) in DERIVED.items():
        for expression, value in expressions.items():
            for body in rng.sample(BODIES, 2):
                cases[f"t{len(cases)}"] = (name, given, value, body.replace("EXPR", expression))
    for tool, (*_, body) in cases.items():
        lines = f"description: Do it.\n{ARGS}{body}".split("\n")
        others += f"{tool}:\n" + "".join(f"  {line}\n" for line in lines)
    package = build("result: Unused.", others)
    for tool, (name, given, value, body) in cases.items():
        server.script()
        texts = [call(package, tool, args).text for args in ({}, {name: given})]
        assert [seen.json for seen in server.seen] == [{}, {"x": value}], (body, texts)


@pytest.mark.parametrize(
    ("body", "args", "sent"),
    [
        ('{x: "{trim(note)}"}', {"note": None}, {"x": None}),
        ("\"{ {'x': note, 'y': null} }\"", {"note": None}, {"x": None, "y": None}),
        ('{x: "{place.zip}"}', {"place": {"zip": None}}, {"x": None}),
        ('{x: "{place.zip}"}', {"place": {}}, {}),
        ('{x: "{join(tags)}"}', {"tags": []}, {"x": ""}),
        ('{x: "{[t for t in tags]}"}', {"tags": []}, {"x": []}),
        ('{x: {city: "{name}"}}', {}, {}),
        ('{x: ["{name}", b]}', {}, {"x": ["b"]}),
        ('{x: ["{name}"]}', {}, {}),
        ('{x: "{price:.2f}"}', {}, {}),
        ("{x: \"{default(join(tags), 'none')}\"}", {}, {"x": "none"}),
        ('{x: "{name or \'n\'}", y: "{name == null}"}', {}, {"x": "n", "y": True}),
        ("\"{merge({'a': 1}, {'a': price})}\"", {}, {"a": 1}),
        ("\"{ {k: v for k, v in zip(['a', 'b'], [name, price])} }\"", {"price": 2}, {"b": 2}),
        ('{"{name}": 1, "is_{name}": true}', {"name": "red"}, {"red": 1, "is_red": True}),
    ],
)
def test_what_is_sent(build, server, body, args, sent):
    call(build(f"{ARGS}request: {{service: api, patch: /t, json: {body}}}"), "t", args)
    assert server.seen[0].json == sent


def test_a_computed_key_cannot_replace_a_written_one(build, server):
    package = build(
        ARGS + 'request: {service: api, patch: /t, json: {role: user, "{name}": admin}}'
    )
    assert ("given twice" in call(package, "t", {"name": "role"}).text, server.seen) == (True, [])


def test_a_key_of_a_query_is_a_template(build, server):
    package = build(
        ARGS + 'request: {service: api, get: /t, query: {"filter[{name}]": "{join(tags)}"}}'
    )
    call(package, "t", {"name": "a&b", "tags": ["x"]})
    assert server.seen[0].query == [("filter[a&b]", "x")]


def test_an_omitted_item_cannot_move_the_positions_after_it(errors):
    [message] = errors(ARGS + 'request: {service: api, post: /t, json: {params: ["{name}", 7]}}')
    assert "would move up a place" in message


def test_an_omitted_argument_leaves_a_function_its_default(build, project):
    project.write("specs/greet.py", "def greet(name='world'):\n    return name\n")
    package = build(ARGS + 'steps: [{python: "greet.py:greet", with: {name: "{name}"}}]')
    assert call(package, "t").text == "world"


def test_an_argument_without_its_braces_is_an_error(errors):
    found = errors(
        "args: {title: {type: string}}\nrequest: {service: api, post: /t, json: {t: title}}"
    )
    assert found == ["Without braces, `title` is sent as that very text."]


def test_an_omitted_argument_stays_omitted_in_a_called_tools_data(build, server):
    others = """
        fields:
          hidden: true
          args: {tags: {type: array, items: {type: string}, optional: true}}
          data: {joined: "{join(tags)}", upper: "{[upper(t) for t in tags]}", kept: 1}
    """
    steps = '{call: fields, with: {tags: "{tags}"}, as: f}, {request: {service: api, patch: /t, json: "{f}"}}'
    call(build(f"{ARGS}steps: [{steps}]", others), "t")
    assert server.seen[0].json == {"kept": 1}
