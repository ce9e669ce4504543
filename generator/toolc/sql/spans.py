"""Finds the text of an expression. sqlglot records the place only of names and literals."""

import bisect
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import sqlglot
from sqlglot import exp

from toolc.sql.tokens import Dialect, Token

DIALECTS = {"sqlite": "sqlite", "postgresql": "postgres", "mysql": "mysql"}
# The most keywords and brackets that are looked for around an expression's names and literals.
_MAX_MARGIN = 30


@dataclass(frozen=True)
class Spans:
    text: str
    tokens: Sequence[Token]
    dialect: Dialect
    # The same text as sqlglot was given it, with everything in the same place.
    parseable: str

    def of(self, node: exp.Expr) -> tuple[int, int] | None:
        """Return the bounds of the shortest text there that parses to the same expression."""
        starts = [token.start for token in self.tokens]
        placed = [part.meta["start"] for part in node.walk() if "start" in part.meta]
        inner = [bisect.bisect_right(starts, at) - 1 for at in placed]
        for margin in range(_MAX_MARGIN if inner else 0):
            for before in range(min(margin, min(inner)) + 1):
                tokens = self.tokens[min(inner) - before : max(inner) + 1 + margin - before]
                if isinstance(node, exp.Literal) or self._is_written_as(node, tokens):
                    return tokens[0].start, tokens[-1].end
        return None

    def written(self, node: exp.Expr) -> str:
        span = self.of(node)
        return self.text[span[0] : span[1]] if span else node.sql(DIALECTS[self.dialect])

    def _is_written_as(self, node: exp.Expr, tokens: Sequence[Token]) -> bool:
        keys = [token.key for token in tokens]
        if keys.count("(") != keys.count(")") or keys.count("case") != keys.count("end"):
            return False
        # Most of what is tried is no SQL, on which sqlglot fails in many ways.
        with suppress(Exception):
            text = f"select {self.parseable[tokens[0].start : tokens[-1].end]}"
            return sqlglot.parse_one(text, DIALECTS[self.dialect]).expressions == [node]
        return False


def function_name(node: exp.Expr) -> str:
    """Return a function's name in lower case, or sqlglot's own for one that it knows."""
    if isinstance(node, exp.Anonymous):
        return node.name.lower()
    return node.key if isinstance(node, exp.Func) else ""
