"""Finds the placeholders in the patterns of `like`."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from sqlglot import exp

from toolc.sql.spans import Spans

# These keep `%`, `_` and the character that escapes them.
_JOINERS = (exp.DPipe, exp.Concat)
_KEEPERS = (exp.Paren, exp.Lower, exp.Upper, exp.Trim, exp.Cast, exp.Collate, exp.Coalesce)


@dataclass(frozen=True)
class Pattern:
    # Where the placeholders' literals begin.
    literals: list[int]
    # True if the statement builds the pattern, as in `'%' || :word`.
    is_joined: bool
    escape: str
    # Where the statement must name that character, as SQLite has none by default.
    declared_at: int | None = None


def find_patterns(tree: exp.Expr, spans: Spans, placeholders: Collection[int]) -> Iterator[Pattern]:
    for like in tree.find_all(exp.Like, exp.ILike):
        parts = list(like.expression.walk(prune=lambda n: not isinstance(n, _JOINERS + _KEEPERS)))
        literals = [part for part in parts if isinstance(part, exp.Literal)]
        starts = [part.meta["start"] for part in literals if part.meta.get("start") in placeholders]
        if not starts:
            continue
        is_joined = any(isinstance(part, _JOINERS) for part in parts)
        if isinstance(like.parent, exp.Escape):
            escape = like.parent.expression
            if escape.is_string and len(escape.name) == 1:
                yield Pattern(starts, is_joined, escape.name)
        elif spans.dialect != "sqlite":
            yield Pattern(starts, is_joined, "\\")
        elif span := spans.of(like.expression):
            # It must be none that the pattern's own text holds.
            text = "".join(part.name for part in literals)
            yield Pattern(starts, is_joined, next(c for c in "\\!^~\x1b" if c not in text), span[1])
