"""Read and validate `[tool.toolc.lint]`."""

from dataclasses import asdict
from fnmatch import fnmatchcase
from typing import get_args

from toolc.diagnostics import Diagnostic, Place, Severity, did_you_mean
from toolc.ir import Tool
from toolc.lint.rules import RULES
from toolc.lint.rules.compiler import RETIRED
from toolc.lint.sizes import Budgets
from toolc.loader import Node
from toolc.loader.schema_errors import with_keys
from toolc.settings import Settings, setting_problems

_NAMES = {
    "type": "array",
    "items": {"type": "string"},
    "description": 'The names of rules, such as `["verb-first"]`.',
}
_BUDGETS = [name.replace("_", "-") for name in asdict(Budgets())]
_SCHEMA = with_keys(
    {
        "select": _NAMES,
        "ignore": _NAMES,
        "severity": {"type": "object", "additionalProperties": {"enum": [*get_args(Severity)]}},
        "per-tool-ignores": {"type": "object", "additionalProperties": _NAMES},
        "budgets": with_keys({name: {"type": "integer", "minimum": 1} for name in _BUDGETS}),
    }
)


class Config:
    """The lint settings. Invalid entries are listed in `problems`, and the rest still apply."""

    def __init__(self, settings: Settings) -> None:
        table = settings.node(dict(settings.lint), "lint")
        found = list(setting_problems(_SCHEMA, table))
        self.problems = [problem for _, problem in found]
        self._wrong = {path for path, _ in found}
        self.enabled = set(RULES)
        if "select" in table:
            # The compiler's warnings mean that something was left out, so only `ignore` hides them.
            self.enabled = {name for name, rule in RULES.items() if rule.check is None}
            self.enabled |= self._rules(table["select"])
        self.enabled -= self._rules(table["ignore"])
        self.severities: dict[str, Severity] = {
            name: level.value
            for name, level in self._valid_items(table["severity"])
            if self._is_rule(name, level)
        }
        self._patterns = {
            key: self._rules(names) for key, names in table["per-tool-ignores"].items()
        }
        budgets = [
            (key, node) for key, node in self._valid_items(table["budgets"]) if key in _BUDGETS
        ]
        self.budgets = Budgets(**{key.replace("-", "_"): int(node.value) for key, node in budgets})

    def ignored_for(self, name: str, tool: Tool | None) -> set[str]:
        ignored = set(tool.ignored_rules if tool else ())
        for pattern, rules in self._patterns.items():
            if fnmatchcase(name, pattern):
                ignored |= rules
        return ignored

    def _valid_items(self, table: Node) -> list[tuple[str, Node]]:
        return [(key, node) for key, node in table.items() if node.path not in self._wrong]

    def _rules(self, names: Node) -> set[str]:
        return {n.value for n in names if n.path not in self._wrong and self._is_rule(n.value, n)}

    def _is_rule(self, name: str, place: Place) -> bool:
        if name not in RULES and name not in RETIRED:
            self.problems.append(unknown_rule(name, place))
        return name in RULES


def unknown_rule(name: str, place: Place, tool: str | None = None) -> Diagnostic:
    message = f"Unknown rule `{name}`.{did_you_mean(name, RULES)}"
    help = "Lint rules and the compiler's warnings can be named here. Its errors cannot."
    return Diagnostic("unknown-rule", message, place, help, tool=tool)
