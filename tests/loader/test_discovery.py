import json
from pathlib import Path

import pytest

from toolc.loader import parse
from toolc.loader.discovery import find_specs, named_paths

HEAD = "openapi: 3.1.0\ninfo: {title: Shop, version: '1'}\n"


def found(project, **files):
    for name, text in files.items():
        project.write(f"specs/{name.replace('_', '.')}", text)
    return [file.path.stem for file in find_specs(Path("specs"), ())]


@pytest.mark.parametrize(
    "text",
    [
        "# Related file: b.yaml\ntools: {}",
        "tools: {a: {description: 'Read the file: b.yaml'}}",
        "tools: {a: {request: {json: {file: b.yaml, openapi: b.yaml}}}}",
        "tables: {names: {file: b.yaml, csv: b.yaml}}",
        "services: {api: {headers: {file: b.yaml}}}",
    ],
)
def test_a_mention_of_another_spec_does_not_drop_it(project, text):
    assert found(project, a_yaml=text, b_yaml="types: {}") == ["a", "b"]


def test_nor_does_a_mention_in_a_document(project):
    document = HEAD + "# $ref: b.yaml\nx-note: 'The discriminator is in: b.yaml'\n"
    assert found(project, api_yaml=document, b_yaml="types: {}") == ["b"]


def test_a_file_of_tools_that_is_named_by_mistake_is_still_a_spec(project):
    spec = "services: {api: {auth: {bearer: {file: b.yaml}}}}"
    assert found(project, a_yaml=spec, b_yaml="tools: {}") == ["a", "b"]


@pytest.mark.parametrize(
    "service",
    [
        "{openapi: 'b,c.yaml'}",
        '{openapi: "b\\x2cc.yaml"}',
        "\n    openapi: >-\n      b,c.yaml",
        "{auth: {schemes: {key: {oauth2: {client_id: {file: 'b,c.yaml'}}}}}}",
        "{headers: {X-Key: {file: './b,c.yaml'}}}",
    ],
)
def test_what_a_spec_names_is_not_a_spec_however_it_is_written(project, service):
    assert found(project, a_yaml=f"services:\n  api: {service}", **{"b,c_yaml": "x: 1"}) == ["a"]


def test_the_parts_of_a_document_are_not_specs(project):
    files = {
        "a_yaml": "services: {api: {openapi: api.json}}",
        "api_json": json.dumps({"openapi": "3.1.0", "paths": {"/": {"$ref": "my%20path.yaml#/x"}}}),
        "my path_yaml": "x:\n  $ref: >-\n    pet.yaml",
        "pet_yaml": "discriminator: {mapping: {cat: cat.yaml}}\nitems: {$ref: 'https://x.test/y'}",
        "cat_yaml": "type: object",
        "toolc-urls_json": json.dumps({"https://x.test/y": "y.yaml"}),
        "y_yaml": "type: string",
    }
    assert found(project, **files) == ["a"]


def test_a_spec_that_cannot_be_parsed_does_not_put_its_secret_on_show(project):
    project.write("specs/a.yaml", "services: {api: {auth: {bearer: {file: token.yaml}}}\n")
    project.write("specs/token.yaml", "hunter2")
    done = project.toolc("build")
    assert done.exit_code == 1
    assert "a.yaml" in done.output
    assert "hunter2" not in done.output


def test_every_kind_of_named_file():
    spec = """
        services: {api: {openapi: api.yaml, auth: {bearer: {file: key}}}}
        tables: {a: a.csv, b: {csv: b.tsv}, c: {csv: comma-separated}}
        tools: {t: {steps: [{python: "lib/steps.py:run"}]}}
    """
    assert {(kind, p.as_posix()) for kind, p in named_paths(parse(Path("s/a.yaml"), spec))} == {
        ("document", "s/api.yaml"),
        ("secret", "s/key"),
        ("table", "s/a.csv"),
        ("table", "s/b.tsv"),
        ("python", "s/lib/steps.py"),
    }
