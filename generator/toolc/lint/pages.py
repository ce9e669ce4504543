"""The rules' documentation as Markdown."""

from toolc.lint.rules import GROUPS, RULES

_INTRODUCTION = """\
# Rules

<!-- Generated from the rules. After changing one, run `python tests/lint/test_pages.py`. -->

`toolc lint --explain RULE` prints one entry of this page. [Linting](linting.md) says how to select
rules, change a severity and ignore a rule for one tool.
"""


def explain(rule_name: str) -> str:
    """Raises `KeyError` if there is no such rule."""
    return _entry(rule_name, "#")


def rules_page() -> str:
    rows = ["| Rule | Default | `--fix` | Finds |", "|---|---|---|---|"]
    rows += [
        f"| [`{name}`](#{name}) | {rule.severity}"
        f" | {'yes' if rule.fixable else ''} | {rule.summary} |"
        for name, rule in RULES.items()
    ]
    parts = [_INTRODUCTION, "\n".join(rows) + "\n"]
    for title, rules in GROUPS.items():
        parts += [f"## {title}\n", *(_entry(rule.name, "###") for rule in rules)]
    return "\n".join(parts)


def _entry(name: str, heading: str) -> str:
    rule = RULES[name]
    facts = [f"Default severity: {rule.severity}."]
    if rule.fixable:
        facts.append("`toolc lint --fix` fixes the mechanical cases.")
    if rule.needs_english:
        facts.append("Skipped when the description is not in English.")
    return f"{heading} {name}\n\n{rule.documentation}\n\n{' '.join(facts)}\n"
