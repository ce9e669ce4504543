import pytest

from toolc.diagnostics import Diagnostic
from toolc.lint import RULES, apply_settings, lint
from toolc.settings import Settings, load_settings


def run(made, table, *given):
    settings = Settings(lint=table)
    return apply_settings([*given, *lint(made, settings)], made, settings)


def test_only_one_rule_stops_a_build_by_default():
    assert [rule.name for rule in RULES.values() if rule.severity == "error"] == ["unmarked-write"]


def test_ignore_and_severity(project):
    table = {"ignore": ["when-to-use"], "severity": {"when-not-to-use": "error"}}
    [found] = run(project(get_order="Get one parcel."), table)
    assert (found.rule, found.severity) == ("when-not-to-use", "error")


def test_ignoring_a_rule_for_some_tools(project):
    made = project(
        legacy_a="Get it.",
        own={"description": "Get it.", "ignore": ["when-to-use"]},
        other="Get it.",
    )
    found = run(
        made, {"select": ["when-to-use"], "per-tool-ignores": {"legacy_*": ["when-to-use"]}}
    )
    assert [each.tool for each in found] == ["other"]


def test_compiler_warnings_can_be_ignored_but_errors_cannot(project):
    place = Settings().file
    warning = Diagnostic("skipped-operation", "", place, severity="warning", tool="gone")
    error = Diagnostic("skipped-operation", "", place, tool="gone")
    assert run(project(), {"select": []}, warning) == [warning]
    assert run(project(), {"ignore": ["skipped-operation"]}, warning, error) == [error]
    assert run(project(), {"per-tool-ignores": {"g*": ["skipped-operation"]}}, warning) == []
    assert run(project(), {"severity": {"skipped-operation": "info"}}, error) == [error]


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ({"ignor": []}, "Did you mean `ignore`?"),
        ({"ignore": ["verb_first"]}, "Did you mean `verb-first`?"),
        ({"select": "verb-first"}, "must be a list"),
        ({"ignore": [{}]}, "Item 1 of `ignore` must be text, not a table."),
        ({"severity": []}, "must be a table"),
        ({"severity": {"verb-first": "warn"}}, "Did you mean `warning`?"),
        ({"severity": {"verb-first": []}}, "must be one of `error`, `warning`, `info`"),
        ({"severity": {"verb-frist": "info"}}, "Did you mean `verb-first`?"),
        ({"per-tool-ignores": {"*": ["when-to"]}}, "Did you mean `when-to-use`?"),
        ({"budgets": {"tool_tokens": 5}}, "Did you mean `tool-tokens`?"),
        ({"budgets": {"tools": True}}, "whole number"),
        ({"budgets": {"tools": 0}}, "`tools` must be at least 1."),
        ({"budgets": {"tools": 1.5}}, "not the number 1.5."),
    ],
)
def test_a_wrong_setting_is_an_error(project, table, said):
    [found] = run(project(), table)
    assert found.severity == "error"
    assert said in found.message


def test_an_unknown_rule_in_a_spec_is_an_error(project):
    [found] = run(project(a={"description": "Get it.", "ignore": ["verbfirst"]}), {"select": []})
    assert (found.rule, found.tool, found.severity) == ("unknown-rule", "a", "error")


def test_an_error_points_into_the_settings(project, tmp_path):
    (tmp_path / "pyproject.toml").write_text('[tool.toolc.lint]\nignore = ["nope"]\n')
    [found] = apply_settings([], project(), load_settings(tmp_path))
    assert (found.place.span.line, found.place.span.column) == (2, 12)
