"""The sizes above which rules complain. `[tool.toolc.lint.budgets]` has the same keys."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Budgets:
    tool_tokens: int = 2000
    total_tokens: int = 25_000
    tools: int = 128
    arguments: int = 20
