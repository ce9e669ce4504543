"""What holds for generated code whatever the specs were."""

import ast
import copy
import json
import random
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import httpx
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from expressions import test_functions
from expressions.test_expressions import PRINTED
from expressions.test_expressions import spec_of as spec_of_expressions
from support import ROOT, call
from test_cases import CASES, name_of
from toolc.loader import read
from toolc.loader.yaml_writer import to_yaml
from toolc.names import runtime_names
from toolc.pipeline.build import check, generate
from toolc.pipeline.importer import imported
from toolc.printer import snake_case
from toolc.settings import Settings
from toolc.testing.runner import find_tests, run_tests

AWKWARD = [
    '"""',
    "'''",
    "\\",
    "{",
    "}",
    "{x}",
    "\n",
    "\r",
    "\0",
    "#",
    "\u202e",
    "\u2028",
    "😀",
    "\\N{",
    " ",
    "%s",
    "ﬁ",
    "word " * 30,
]
TEXTS = (
    st.lists(st.sampled_from(AWKWARD) | st.text(max_size=4), min_size=1, max_size=5)
    .map("".join)
    .filter(str.strip)
)


@pytest.mark.slow
def test_any_text_in_a_spec_survives(project):
    @settings(max_examples=25, derandomize=True, deadline=None, database=None)
    @given(st.lists(TEXTS, min_size=8, max_size=8))
    def check_texts(texts):
        tools = {
            f"t{n}": {
                "description": text,
                "args": {
                    "a": {"enum": [text], "default": text, "description": text},
                    "b": {"properties": {text: {"default": text}}, "default": {}},
                },
                "result": "<"
                + text.replace("{", "{{").replace("}", "}}")
                + "|{a}|{first(entries(b)).key}>",
            }
            for n, text in enumerate(texts)
        }
        package = project.build(yaml.safe_dump({"tools": tools}))
        for tool, text in zip(package.TOOLS.values(), texts, strict=True):
            shown = tool.parameters["properties"]["a"]
            assert (tool.description, shown["enum"], shown["description"]) == (
                text.strip(),
                [text],
                text.strip(),
            )
            assert tool.call_sync().text == f"<{text}|{text}|{text}>"

    check_texts()


@pytest.mark.slow
def test_any_text_in_a_document_survives(project, server):
    @settings(max_examples=25, derandomize=True, deadline=None, database=None)
    @given(st.lists(TEXTS, min_size=5, max_size=5, unique=True))
    def check_texts(texts):
        def operation(text):
            schema = {
                "title": text,
                "properties": {text: {"type": "string", "enum": [text], "default": text}},
            }
            content = {"application/json": {"schema": {"properties": {"box": schema}}}}
            parameter = {"name": text, "in": "query", "schema": {"type": "string"}}
            return {
                "operationId": text,
                "summary": text,
                "parameters": [parameter],
                "requestBody": {"content": content},
            }

        paths = {f"/{n}": {"post": operation(text)} for n, text in enumerate(texts)}
        project.write("specs/doc.json", json.dumps({"openapi": "3.0.0", "paths": paths}))
        package = project.build(
            "services: {api: {openapi: doc.json, operations: all, confirm: false}}"
        )
        for tool, text in zip(package.TOOLS.values(), texts, strict=True):
            server.script()
            tool.call_sync({next(iter(tool.parameters["properties"])): text, "box": {text: text}})
            assert (server.seen[0].query, server.seen[0].json) == (
                [(text, text)],
                {"box": {text: text}},
            )

    check_texts()


@pytest.mark.slow
def test_no_name_in_a_spec_hides_one_that_the_code_needs(project):
    layouts = (ROOT / "templates/toolc_templates").glob("*.py.jinja")
    assigned = re.findall(
        r"^([A-Za-z]\w*) = ", "".join(f.read_text("utf-8") for f in layouts), re.M
    )
    assert "HANDLER" in assigned
    others = ["len", "str", "list", "request", "broken", "Decimal", "l", "Item"]
    by_spelling = {snake_case(name): name for name in (*runtime_names(), *assigned, *others)}
    names = [name for spelling, name in by_spelling.items() if spelling != "context"]
    tools = {
        name: {
            "description": "Do it.",
            "steps": [{"let": {name: "1.5"}}, {"request": {"service": name, "get": "/"}}],
            "result": {"each": "[1]", "line": f"{{{name} + item}} {{len('ab')}}"},
        }
        for name in names
    }
    services = {name: {"base_url": "http://127.0.0.1:1"} for name in tools}
    project.write("specs/spec.yaml", yaml.safe_dump({"services": services, "tools": tools}))
    assert project.toolc("build", "--single-file", "tools.py").exit_code == 0
    for package in (project.build(), project.enter_context(imported(project.folder / "tools.py"))):
        package.configure(transport=httpx.MockTransport(lambda _: httpx.Response(200)))
        assert {name for name in tools if call(package, name).text != "2.5 2"} == set()


def damaged(rng, value):
    """Replace, remove or rename one part of a value."""
    junk = [
        None,
        True,
        0,
        -1,
        1.5,
        "",
        "{",
        "{nope}",
        "a b",
        "all",
        "\0",
        [],
        [None],
        [[]],
        {},
        {"x": None},
        {"$ref": "#"},
        "context.user_id",
        "object",
    ]
    value, places = copy.deepcopy(value), []
    waiting = [value]
    for parent in waiting:
        keys = list(parent) if isinstance(parent, dict) else range(len(parent))
        places += [(parent, key) for key in keys]
        waiting += [parent[key] for key in keys if isinstance(parent[key], dict | list)]
    parent, key = rng.choice(places)
    old, (other, other_key) = parent[key], rng.choice(places)
    action = rng.random()
    if action < 0.7:
        parent[key] = copy.deepcopy(rng.choice([*junk, *[other[other_key]] * 8]))
    else:
        del parent[key]
        if action < 0.9 and isinstance(parent, dict):
            parent[str(other_key)] = old
    return value


@pytest.mark.parametrize(
    "name",
    [
        "currency.yaml",
        "pricing.yaml",
        "shop.yaml",
        "helpdesk.yaml",
        "science.yaml",
        "openapi/helpdesk.yaml",
        "stock.yaml",
    ],
)
@pytest.mark.slow
def test_a_damaged_file_gives_diagnostics_or_code_that_compiles(project, name, rounds=40):
    spec = "helpdesk.yaml" if "/" in name else name
    for needed in (
        spec,
        "project.yaml",
        "openapi/helpdesk.yaml",
        "data/shipping_rates.csv",
        "data/stock.sql",
        "steps/chemistry.py",
    ):
        project.write(f"specs/{needed}", (ROOT / "specs" / needed).read_bytes())
    rng, clean = random.Random(name), read(ROOT / "specs" / name).value
    for _ in range(rounds):
        text = to_yaml(damaged(rng, damaged(rng, clean)))
        cut = rng.randrange(len(text))
        project.write(
            f"specs/{name}",
            (
                text
                if rng.random() < 0.8
                else text[:cut] + rng.choice("{}[]:'\"\t&*!|") + text[cut + 1 :]
            ).encode(),
        )
        checked = check(Path("specs"), Settings(), Path("generated"))
        assert all(diagnostic.place.span.line > 0 for diagnostic in checked.diagnostics)
        for path, code in generate(checked.project, Settings()).items() if checked.ok else ():
            if path.endswith(".py") and not path.startswith(("runtime", "hosts")):
                compile(code, path, "exec")


@pytest.mark.slow
def test_it_passes_ruff_and_strict_mypy(project):
    project.write("expressions.yaml", spec_of_expressions(PRINTED))
    assert project.toolc("build", "expressions.yaml", "-o", "out/expressions").exit_code == 0
    project.write("functions.yaml", test_functions.spec_of(test_functions.PRINTED))
    assert project.toolc("build", "functions.yaml", "-o", "out/functions").exit_code == 0
    services = {
        name_of(case): {
            "openapi": str(case.with_name(f"{name_of(case)}.openapi.yaml")),
            "operations": {"prefix": f"c{n}"},
        }
        for n, case in enumerate(CASES)
        if case.parent.name == "openapi"
    }
    assert (
        project.toolc(
            "build",
            project.write("documents.yaml", yaml.safe_dump({"services": services})),
            "-o",
            "out/documents",
        ).exit_code
        == 0
    )
    assert project.toolc("build", ROOT / "specs", "--single-file", "out/alone.py").exit_code == 0
    for command in (["ruff", "check"], ["mypy", "--strict"]):
        done = subprocess.run(
            [sys.executable, "-m", *command, "expressions", "functions", "documents", "alone.py"],
            cwd="out",
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout


def test_it_needs_only_its_three_libraries_and_loads_a_tool_on_first_use():
    code = """
import sys
sys.modules.update(dict.fromkeys(["toolc", "yaml", "regex", "jinja2", "click", "rich"]))
from generated import TOOLS
from generated.hosts import faraday
[tool.definition("openai-chat", strict=True) for tool in TOOLS.values()]
assert not TOOLS["molar_mass"].call_sync({"formula": "H2O"}).is_error
print([name for name in sys.modules if name.startswith("generated.tools.")])
"""
    assert (
        subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True)
        == "['generated.tools.molar_mass']\n"
    )


def test_the_single_file_passes_the_example_tests_and_defines_no_name_twice(project):
    assert project.toolc("build", ROOT / "specs", "--single-file", "alone.py").exit_code == 0
    names = Counter()
    for node in ast.parse(Path("alone.py").read_text("utf-8")).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            names.update(alias.name for alias in node.names)
        elif not isinstance(node, ast.AugAssign):
            targets = getattr(node, "targets", [getattr(node, "target", node)])
            names.update(
                filter(
                    None,
                    (getattr(target, "id", getattr(target, "name", None)) for target in targets),
                )
            )
    assert [name for name, count in names.items() if count > 1] == []
    checked = check(ROOT / "specs", Settings(), Path())
    with imported(project.folder / "alone.py") as module:
        verdicts = list(run_tests(module, checked, find_tests(checked)))
    assert [verdict.failures for verdict in verdicts] == [[]] * len(verdicts) != []


def test_a_step_that_needs_its_file_is_refused_in_a_single_file(project):
    project.write("specs/code.py", "def f():\n    return __file__\n")
    project.write(
        "specs/spec.yaml", "tools: {t: {description: Do it., steps: [{python: 'code.py:f'}]}}"
    )
    assert "uses `__file__`" in project.toolc("build", "--single-file", "alone.py").stderr
