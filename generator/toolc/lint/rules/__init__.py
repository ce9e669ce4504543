"""Every rule, in the order in which they run and are documented."""

from collections.abc import Mapping
from types import ModuleType

from toolc.lint.rule import Rule
from toolc.lint.rules import (
    arguments,
    choice,
    compiler,
    content,
    databases,
    effects,
    names,
    promises,
    safety,
    size,
    units,
    wording,
)


def _rules_of(module: ModuleType) -> list[Rule]:
    return [value for value in vars(module).values() if isinstance(value, Rule)]


GROUPS: Mapping[str, list[Rule]] = {
    "Wording": _rules_of(wording),
    "Content": _rules_of(content),
    "Names": _rules_of(names),
    "Arguments": _rules_of(arguments),
    "Units": _rules_of(units),
    "Writes": _rules_of(effects),
    "Promises": _rules_of(promises),
    "SQL": _rules_of(databases),
    "Choosing between tools": _rules_of(choice),
    "Size": _rules_of(size),
    "Untrusted text": _rules_of(safety),
    "The compiler's warnings": list(compiler.WARNINGS),
}
RULES: Mapping[str, Rule] = {rule.name: rule for rules in GROUPS.values() for rule in rules}
