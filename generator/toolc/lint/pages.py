"""The rules' documentation as Markdown."""

from toolc.lint.rules import GROUPS, RULES

_INTRODUCTION = """\
# Rules

<!-- Generated from the rules. After changing one, run `python tests/lint/test_pages.py`. -->

To find out why a rule reported something and how to fix it, look it up here or in the terminal:

```sh
toolc lint --explain when-to-use
```

[Linting](linting.md) shows how to select rules, change a severity and ignore a rule for one tool.
"""


def explain(rule_name: str) -> str:
    """Return one rule's documentation. Raises `KeyError` if there is no such rule."""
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
    facts = [f"The default severity is `{rule.severity}`."]
    if rule.fixable:
        facts.append("`toolc lint --fix` fixes the simple cases.")
    if rule.needs_english:
        facts.append("The rule is skipped when the description is not in English.")
    return f"{heading} {name}\n\n{rule.documentation}\n\n{' '.join(facts)}\n"
