"""Whatever a server or a model sends, a tool's data fits the schema that was promised for it."""

import itertools
import json

import jsonschema

from support import call
from toolc.runtime.scalars import dump_json

SPEC = """
services: {api: {}}
tools:
  maybe:
    hidden: true
    args: {n: {type: integer, optional: true}}
    data: "{ {'a': 1} if n else null }"
  early:
    hidden: true
    args: {n: {type: integer, optional: true}}
    steps: [{if: not n, result: Nothing.}]
    data: {a: 1}
  mixed:
    description: Mix values of every origin.
    args:
      n: {type: integer, optional: true}
      marks:
        type: object
        additionalProperties: {type: integer}
        patternProperties: {"^x": {type: string}}
    steps:
      - request: {service: api, get: /, reply: {schema: {type: object, properties: {a: {type: integer}}}}}
        as: reply
      - {call: maybe, with: {n: "{n}"}, as: maybe}
      - {call: early, with: {n: "{n}"}, as: early}
      - {if: n, let: {skipped: "[1]"}}
    data:
      called: ["{maybe}"]
      early: ["{early}"]
      mark: ["{marks.x}"]
      claimed: ["{reply.a}"]
      either: ["{reply.a or 1}"]
      skipped: ["{skipped}"]
      plucked: "{pluck([maybe, null], 'a')}"
      first: ["{first([x for x in [1] if n])}"]
"""


def test_data_fits_its_schema(project, server):
    package = project.build(SPEC)
    schema = package.TOOLS["mixed"].definition("mcp")["outputSchema"]
    assert schema["properties"]["plucked"]["items"] == {"type": ["number", "null"]}
    for reply, n in itertools.product([None, {"a": "text"}, {"a": [1]}, {"a": 2}], [0, 1]):
        server.script({"json": reply})
        result = call(package, "mixed", {"n": n, "marks": {"x": "text"}})
        assert not result.is_error, result.text
        assert result.data["called"] == [{"a": 1} if n else None]
        assert result.data["early"] == [{"a": 1} if n else "Nothing."]
        jsonschema.validate(json.loads(dump_json(result.data)), schema)
