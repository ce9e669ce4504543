import re
from decimal import Decimal

from toolc import ToolError


def formula_mass(formula: str, masses: dict[str, Decimal]) -> Decimal:
    """Add up a formula such as Ca(OH)2. Brackets nest, which takes a stack and so takes Python."""
    totals = [Decimal(0)]
    for token, count in re.findall(r"([A-Z][a-z]?|[()])(\d*)", formula):
        if token == "(":
            totals.append(Decimal(0))
        elif token == ")" and len(totals) > 1:
            group = totals.pop()
            totals[-1] += group * int(count or 1)
        elif token in masses:
            totals[-1] += masses[token] * int(count or 1)
        else:
            raise ToolError(f"Cannot read {token} here. Known elements: {', '.join(masses)}.")
    if len(totals) > 1:
        raise ToolError("A bracket is never closed.")
    return totals[0]
