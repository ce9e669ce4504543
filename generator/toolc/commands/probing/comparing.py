"""The values that a tool's expressions compare fields with. They lead to its other branches."""

import operator
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from toolc.commands.probing.shrinking import Path
from toolc.runtime.scalars import is_number

_LITERAL = r"""'[^'\\]*'|"[^"\\]*"|-?\d{1,18}(?:\.\d{1,18})?"""
_COMPARISON = re.compile(
    rf"\b(\w+(?:\.\w+){{0,9}})['\"\])]* *"
    rf"([=!<>]=|[<>]|(?<= )(?:not )?in) *(\[[^\[\]]*\]|{_LITERAL})"
)
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def deciding_values(expressions: str, path: Path, value: Any) -> Iterator[str | Decimal]:
    """Yield values for a field that would make a comparison of it come out the other way."""
    for field, sign, literals in _COMPARISON.findall(expressions):
        # What comes first is a variable, which may stand for any part of a reply.
        keys = tuple(field.split(".")[1:] or [field])
        is_meant = path[-len(keys) :] == keys
        for literal in re.findall(_LITERAL, literals)[:1] if is_meant else ():
            if literal[0] in "'\"":
                yield from [literal[1:-1]] * isinstance(value, str)
            elif is_number(value):
                holds, bound = _ORDERS.get(sign, operator.eq), Decimal(literal)
                near = (bound, bound + 1, bound - 1)
                yield next(n for n in near if holds(n, bound) != holds(value, bound))
