import json
from pathlib import Path

import pytest

from toolc.ir import Argument, Origin, Project, Tool
from toolc.lint import apply_settings, lint
from toolc.loader import parse
from toolc.settings import Settings


def read_project(node):
    """Read just the wording of a spec, so that the linter is tested apart from the compiler."""
    return Project(
        tools=tuple(
            Tool(
                name,
                entry.text("description").strip(),
                Origin(entry.key, entry["description"], entry["use_when"], entry["avoid_when"]),
                entry.text("use_when"),
                entry.text("avoid_when"),
                tuple(entry.get("questions", ())),
                arguments=tuple(
                    Argument(key, arg.value, True, arg) for key, arg in entry["args"].items()
                ),
                result_templates=(entry.text("result"),),
                ignored_rules=tuple(entry.get("ignore", ())),
            )
            for name, entry in node["tools"].items()
        )
    )


@pytest.fixture
def project_of():
    return read_project


@pytest.fixture
def project():
    """Make a project of tools, each given as a description or as a mapping."""

    def make(**tools):
        tools = {k: {"description": v} if isinstance(v, str) else v for k, v in tools.items()}
        text = json.dumps({"tools": tools}, ensure_ascii=False)
        return read_project(parse(Path("spec.yaml"), text))

    return make


@pytest.fixture
def findings(project):
    """Give one rule's findings for some tools."""

    def find(rule, **tools):
        made, settings = project(**tools), Settings(lint={"select": [rule]})
        return apply_settings(lint(made, settings), made, settings)

    return find
