"""Run the rules, and apply the settings to their findings and the compiler's warnings."""

from collections.abc import Iterable
from dataclasses import replace

from toolc.diagnostics import Diagnostic
from toolc.ir import Project, Tool
from toolc.lint.catalog import Catalog
from toolc.lint.config import Config, unknown_rule
from toolc.lint.rule import Finding, Rule
from toolc.lint.rules import RULES
from toolc.lint.rules.compiler import RETIRED
from toolc.lint.subject import Subject
from toolc.settings import Settings


def lint(project: Project, settings: Settings) -> list[Diagnostic]:
    """Run every rule that is switched on. Findings have their rule's default severity."""
    config = Config(settings)
    checks = [(r, r.check) for r in RULES.values() if r.check and r.name in config.enabled]
    # Faraday keeps its own wording for a tool that is overridden.
    catalog = Catalog(
        [tool for tool in project.tools if tool.overrides != "faraday"],
        config.budgets,
        hidden=[
            *(t.name for t in project.tools if t.overrides == "faraday"),
            *project.unread_tools,
        ],
    )
    diagnostics = []
    for position, tool in enumerate(catalog.tools if checks else ()):
        subject = Subject(tool, position, catalog)
        ignored = config.ignored_for(tool.name, tool)
        for rule, check in checks:
            if (rule.needs_english and not subject.is_english) or (
                rule.name in ignored and not rule.whole_project
            ):
                continue
            diagnostics += [_diagnostic(rule, finding, tool) for finding in check(subject)]
    return diagnostics


def _diagnostic(rule: Rule, finding: Finding, tool: Tool) -> Diagnostic:
    origin = tool.origin
    if rule.whole_project:
        place = origin.bulk or origin.name
        return Diagnostic(rule.name, finding.message, place, finding.help, rule.severity)
    return Diagnostic(
        rule.name,
        finding.message,
        finding.place or origin.description,
        finding.help,
        rule.severity,
        tool.name,
        finding.fix,
        origin.bulk,
    )


def apply_settings(
    diagnostics: Iterable[Diagnostic], project: Project, settings: Settings
) -> list[Diagnostic]:
    """Drop ignored findings, set severities, and add any errors in the settings themselves."""
    config = Config(settings)
    tools = {tool.name: tool for tool in project.all_tools}
    values = [*project.context, *(f"memory.{name}" for name in project.memory)]
    for_one_value = {f"unscoped-table:{name}" for name in values}
    kept = config.problems + [
        unknown_rule(name, tool.origin.name, tool.name)
        for tool in project.all_tools
        for name in tool.ignored_rules
        if name not in RULES and name not in RETIRED and name not in for_one_value
    ]
    ignored: dict[str | None, set[str]] = {None: set()}
    for diagnostic in diagnostics:
        name, tool = diagnostic.rule, diagnostic.tool
        # The compiler's errors cannot be ignored, even one that has the name of a rule.
        if name not in RULES or (
            diagnostic.severity == "error" and RULES[name].severity != "error"
        ):
            kept.append(diagnostic)
            continue
        if tool is not None and tool not in ignored:
            ignored[tool] = config.ignored_for(tool, tools.get(tool))
        if name in config.enabled and name not in ignored[tool]:
            severity = config.severities.get(name)
            kept.append(replace(diagnostic, severity=severity) if severity else diagnostic)
    return kept
