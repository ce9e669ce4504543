"""Valid arguments, sent through derived tools, make requests that openapi-core accepts."""

import json
import random
import re

import pytest
from openapi_core import OpenAPI
from openapi_core.testing import MockRequest
from werkzeug.datastructures import MultiDict

from support import call

WORDS = ["plain", "two words", "é&ü=1", "50%+", "q?x#y", "[z]"]


def random_schema(rng, depth):
    kind = rng.choice(
        ["string", "enum", "integer", "number", "boolean", *["array", "object"] * 2 * bool(depth)]
    )
    if kind == "array":
        return {"type": "array", "minItems": 1, "items": random_schema(rng, depth - 1)}
    if kind == "object":
        properties = {
            name: random_schema(rng, depth - 1)
            for name in rng.sample(["a", "class", "b_c", "dE"], 3)
        }
        return {
            "type": "object",
            "properties": properties,
            "required": [next(iter(properties))],
            "additionalProperties": False,
        }
    return {
        "enum": {"type": "string", "enum": ["on", "NO", "1"]},
        "integer": {"type": "integer", "minimum": -5, "maximum": 5},
        "number": {"type": "number", "minimum": 0},
    }.get(kind, {"type": kind})


def random_value(rng, schema, words=WORDS):
    """Make a value from the schema that the model is shown."""
    kind = schema["type"]
    if "enum" in schema:
        return rng.choice(schema["enum"])
    if kind == "array":
        return [random_value(rng, schema["items"], words) for _ in range(rng.randint(1, 3))]
    if kind == "object":
        given = [
            name
            for name in schema["properties"]
            if name in schema.get("required", ()) or rng.random() < 0.6
        ]
        return {
            name: random_value(
                rng, schema["properties"][name], ["plain", "a b"] if name == "X-Head" else words
            )
            for name in given
        }
    return rng.choice(
        {
            "string": words,
            "integer": [-5, 0, 5],
            "number": [0, 0.25, 1e-7, 12],
            "boolean": [True, False],
        }[kind]
    )


def random_operation(rng, number):
    def of_kind(kind, depth):
        return next(
            schema
            for schema in iter(lambda: random_schema(rng, depth), None)
            if schema["type"] == kind
        )

    numbers = {"type": "array", "minItems": 1, "items": {"type": "integer"}}
    # openapi-core looks for `%20` after decoding, so it cannot judge `spaceDelimited`. It also
    # misses a `deepObject` whose keys all hold a hyphen.
    parameters = [
        {
            "name": "id",
            "in": "path",
            "required": True,
            "schema": rng.choice([random_schema(rng, 0), numbers]),
        },
        {
            "name": "plain",
            "in": "query",
            "required": rng.random() < 0.5,
            "schema": random_schema(rng, 0),
        },
        {"name": "many", "in": "query", "schema": of_kind("array", 1)},
        {
            "name": "joined",
            "in": "query",
            "style": rng.choice(["form", "pipeDelimited"]),
            "explode": False,
            "schema": numbers,
        },
        {
            "name": "deep",
            "in": "query",
            "style": "deepObject",
            "explode": True,
            "schema": of_kind("object", 1),
        },
        {
            "name": "packed",
            "in": "query",
            "content": {"application/json": {"schema": of_kind("object", 2)}},
        },
        {"name": "X-Head", "in": "header", "schema": random_schema(rng, 0)},
    ]
    content_type, depth = rng.choice(
        [("application/json", 3), ("application/x-www-form-urlencoded", 1)]
    )
    body = {"required": True, "content": {content_type: {"schema": of_kind("object", depth)}}}
    return {
        "operationId": f"op{number}",
        "parameters": parameters,
        "requestBody": body,
        "responses": {"200": {"description": "OK"}},
    }


@pytest.mark.slow
def test_requests_are_valid_and_carry_the_values(project, server):
    rng = random.Random(11)
    paths = {f"/op{n}/{{id}}": {"post": random_operation(rng, n)} for n in range(25)}
    document = {
        "openapi": "3.1.0",
        "info": {"title": "t", "version": "1"},
        "servers": [{"url": server.url}],
        "paths": paths,
    }
    project.write("specs/doc.json", json.dumps(document))
    package = project.build("services: {api: {openapi: doc.json, operations: all, confirm: false}}")
    judge = OpenAPI.from_dict(document)
    for name, tool in package.TOOLS.items():
        for _ in range(6):
            args = random_value(rng, tool.parameters)
            server.script()
            assert not call(package, name, args).is_error
            [seen] = server.seen
            request = MockRequest(
                server.url,
                "post",
                seen.path,
                path_pattern=f"/{name}/{{id}}",
                view_args={
                    "id": re.sub(
                        "(%[0-9A-F]{2})+",
                        lambda m: bytes.fromhex(m[0].replace("%", "")).decode(),
                        seen.path.split("/")[2],
                    )
                },
                args=MultiDict(seen.query),
                headers=seen.headers,
                data=seen.body,
                content_type=seen.headers["content-type"],
            )
            read = judge.unmarshal_request(request)
            assert not read.errors, (args, seen)
            assert {
                **read.parameters.path,
                **read.parameters.query,
                **read.parameters.header,
                **read.body,
            } == args
