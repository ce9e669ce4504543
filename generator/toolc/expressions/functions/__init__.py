"""The functions of the language: the run-time part declares them, and a few have a rule too."""

from toolc.expressions.functions.declared import DECLARED, Function
from toolc.expressions.functions.rules import RULES

FUNCTIONS: dict[str, Function] = {**DECLARED, **RULES}
# A handler that uses one of these run-time names may work long on small data.
HEAVY_NAMES = frozenset({"as_list", *(f.run.__name__ for f in DECLARED.values() if f.is_heavy)})

__all__ = ["FUNCTIONS", "HEAVY_NAMES", "Function"]
