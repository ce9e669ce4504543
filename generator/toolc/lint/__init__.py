"""The description linter: rules about what a model is shown, and the settings that tune them."""

from toolc.lint.engine import apply_settings, lint
from toolc.lint.fixes import apply_fixes
from toolc.lint.pages import explain, rules_page
from toolc.lint.rules import RULES

__all__ = ["RULES", "apply_fixes", "apply_settings", "explain", "lint", "rules_page"]
