"""A function is declared in one place, and nothing about it can be left out."""

from collections import Counter
from typing import Any

import pytest
import yaml

from support import call
from toolc.expressions.functions import FUNCTIONS
from toolc.expressions.functions.declared import DECLARED, declarations
from toolc.expressions.functions.rules import RULES
from toolc.names import runtime_names
from toolc.pipeline.importer import runtime_module


def repeated(names):
    return [name for name, times in Counter(names).items() if times > 1]


def test_a_name_has_one_home():
    assert {function.run.__name__ for function in declarations()} <= runtime_names().keys()
    assert repeated(function.name for function in declarations()) == []


def test_a_step_may_be_named_as_a_function_is():
    ours = {function.run.__name__ for function in declarations()}
    assert ours & FUNCTIONS.keys() == set()


def test_a_function_with_no_known_result_has_a_rule():
    unknown = {name for name, f in DECLARED.items() if f.signature.return_annotation is Any}
    assert unknown - RULES.keys() <= {"parse_json"}


def handlers_of(project, result, **args):
    tool = {"description": "Try it.", "args": args, "result": result}
    project.build(yaml.safe_dump({"tools": {"t": tool}}))
    files = (project.folder / "generated").rglob("*.py")
    return "".join(file.read_text() for file in files if "runtime" not in file.parts)


def test_a_checked_argument_is_not_converted(project):
    code = handlers_of(project, "{starts_with(name, 'a')} {name + '!'}", name={"type": "string"})
    assert "text_starts_with(args.name" in code
    assert "as_text" not in code
    assert "as_time" not in handlers_of(project, "{unix(add_time(now(), days=1))}")


# Each is done once for each of 150 items, which alone is far below the limit.
COSTLY = [
    "strip_tags(page)",
    "page + page",
    "page == page",
    "page < page",
    "starts_with(page, page)",
    "split(blank)",
    "find(page, '(a|b)+c')",
    "html_text(page)",
    "sha256(page)",
    "json_text(response.deep)",
    "flatten(response.deep.a)",
    "exp(900)",
    "sorted([page, page])",
    "unique([response.deep])",
    "response.deep == response.deep",
    "response.deep in [response.deep]",
    "text(response.deep)",
    "[response.big // response.big for y in response.many[:20]]",
    "[response.big / 7 for y in response.many[:20]]",
    "[[[1 for a in [1, 2, 3, 4, 5, 6, 7, 8]] for b in [1, 2, 3, 4, 5, 6, 7, 8]] for c in [1, 2, 3, 4, 5, 6, 7, 8]]",
]


@pytest.mark.parametrize("expression", COSTLY)
def test_work_is_counted(project, server, expression):
    tool = {
        "description": "Try it.",
        "args": {"page": {"type": "string"}, "blank": {"type": "string"}},
        "request": {"service": "api", "get": "/"},
        "result": f"{{len([{expression} for x in response.many])}}",
    }
    package = project.build(yaml.safe_dump({"services": {"api": {}}, "tools": {"t": tool}}))
    # At a twentieth of the limit, it takes a twentieth of the time to get there.
    runtime_module(package, "call").MAX_WORK //= 20
    server.script({"json": {"many": [0] * 150, "deep": {"a": [[1] * 9] * 300}, "big": 10**399}})
    result = call(package, "t", {"page": "<b>a</b> " * 9000, "blank": "a\n" * 2000})
    assert "too much data" in result.text


def test_a_number_cannot_double_its_digits_without_end(project):
    steps = [{"let": {f"n{k + 1}": f"n{k} * n{k}"}} for k in range(40)]
    tool = {"description": "Square it.", "args": {"n0": {"type": "integer"}}, "steps": steps}
    package = project.build(yaml.safe_dump({"tools": {"t": {**tool, "result": "{n40}"}}}))
    assert call(package, "t", {"n0": 1}).text == "1"
    assert "a number grew too large" in call(package, "t", {"n0": 2}).text
