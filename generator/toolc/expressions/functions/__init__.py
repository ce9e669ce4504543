"""The functions of the language: the runtime declares them, and a few have a rule too."""

from toolc.expressions.functions.declared import DECLARED, Function
from toolc.expressions.functions.rules import RULES

FUNCTIONS: dict[str, Function] = {**DECLARED, **RULES}

__all__ = ["FUNCTIONS", "Function"]
