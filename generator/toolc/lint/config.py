"""`[tool.toolc.lint]`, checked."""

from dataclasses import asdict
from fnmatch import fnmatchcase
from typing import Any, get_args

from toolc.core.diagnostics import Diagnostic, Place, Severity, did_you_mean, listed
from toolc.core.settings import Settings
from toolc.ir import Tool
from toolc.lint.budgets import Budgets
from toolc.lint.rules import RULES

_KEYS = ("select", "ignore", "severity", "per-tool-ignores", "budgets")


class Config:
    """What is wrong in the table goes to `problems`, and the rest still applies."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.problems: list[Diagnostic] = []
        table = settings.lint
        for key in table:
            if key not in _KEYS:
                message = f"Unknown lint setting `{key}`.{did_you_mean(key, _KEYS)}"
                self._refuse(key, message, f"Settings: {listed(_KEYS)}.")
        self.enabled = set(RULES)
        if "select" in table:
            # The compiler's warnings mean that something was left out, so only `ignore` hides them.
            self.enabled = {name for name, rule in RULES.items() if rule.check is None}
            self.enabled |= self._rules("select", table["select"])
        self.enabled -= self._rules("ignore", table.get("ignore", []))
        self.severities = self._severities()
        self._patterns = {
            pattern: self._rules(pattern, names)
            for pattern, names in self._table("per-tool-ignores").items()
        }
        self.budgets = self._budgets()

    def ignored_for(self, name: str, tool: Tool | None) -> set[str]:
        ignored = set(tool.ignored_rules if tool else ())
        for pattern, rules in self._patterns.items():
            if fnmatchcase(name, pattern):
                ignored |= rules
        return ignored

    def _table(self, key: str) -> dict[str, Any]:
        table = self._settings.lint.get(key, {})
        if isinstance(table, dict):
            return table
        self._refuse(key, f"The lint setting `{key}` must be a table.")
        return {}

    def _rules(self, key: str, names: Any) -> set[str]:
        if isinstance(names, list) and all(isinstance(name, str) for name in names):
            return {name for name in names if self._is_rule(name)}
        self._refuse(key, f"The lint setting `{key}` must be a list of rule names.")
        return set()

    def _is_rule(self, name: str) -> bool:
        if name not in RULES:
            self.problems.append(unknown_rule(name, self._settings.place(name)))
        return name in RULES

    def _severities(self) -> dict[str, Severity]:
        severities = {}
        levels = get_args(Severity)
        for name, level in self._table("severity").items():
            if level not in levels:
                message = f"`{level}` is not a severity.{did_you_mean(str(level), levels)}"
                self._refuse(name, message, f"Severities: {listed(levels)}.")
            elif self._is_rule(name):
                severities[name] = level
        return severities

    def _budgets(self) -> Budgets:
        keys = [name.replace("_", "-") for name in asdict(Budgets())]
        budgets = {}
        for key, value in self._table("budgets").items():
            if key not in keys:
                message = f"Unknown budget `{key}`.{did_you_mean(key, keys)}"
                self._refuse(key, message, f"Budgets: {listed(keys)}.")
            elif type(value) is not int or value < 1:
                self._refuse(key, f"The budget `{key}` must be a whole number above zero.")
            else:
                budgets[key.replace("-", "_")] = value
        return Budgets(**budgets)

    def _refuse(self, word: str, message: str, help: str = "") -> None:
        self.problems.append(Diagnostic("settings", message, self._settings.place(word), help))


def unknown_rule(name: str, place: Place, tool: str | None = None) -> Diagnostic:
    message = f"Unknown rule `{name}`.{did_you_mean(name, RULES)}"
    help = "Lint rules and the compiler's warnings can be named here. Its errors cannot."
    return Diagnostic("unknown-rule", message, place, help, tool=tool)
