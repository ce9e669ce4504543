"""Respell the syntax that sqlglot lacks, and keep everything in its place."""

import functools
import re
from collections.abc import Iterator, Sequence

import sqlglot

from toolc.sql.tokens import Cursor, Dialect, Token, as_spaces, outermost

# Words that change nothing of what a statement names.
_SKIPPED = re.compile(
    r"(?i)(?<=^update)\s+(or\s+\w+|low_priority|ignore)\b|(?<=^delete)\s+(low_priority|quick|ignore)\b"
    r"|\boverriding\s+(system|user)\s+value\b"
)
_OPERATOR = re.compile(r"(?:(?!--|/\*)[-+*/<>=~!@#%^&|?]){2,}")
_SEARCH_MODES = ("in boolean", "in natural", "with query")

# The bounds of some text, and what is written over its start. The rest of it is blanked.
_Edit = tuple[int, int, str]


def parseable(text: str, tokens: Sequence[Token], dialect: Dialect) -> str:
    finders = {"postgresql": _operators(text, tokens), "mysql": _searches(tokens)}
    for start, end, new in finders.get(dialect, ()):
        text = text[:start] + new + as_spaces(text[start + len(new) : end]) + text[end:]
    body = re.sub(r"(?i)^replace\b", "insert ", text[tokens[0].start : tokens[-1].end])
    return as_spaces(text[: tokens[0].start]) + _SKIPPED.sub(
        lambda found: as_spaces(found[0]), body
    )


def _operators(text: str, tokens: Sequence[Token]) -> Iterator[_Edit]:
    """Write an extension's operator, such as pgvector's `<#>`, as `#`, which binds as tightly."""
    end = 0
    for token in tokens:
        is_new = token.kind == "mark" and token.start >= end
        if is_new and (found := _OPERATOR.match(text, token.start)):
            end = found.end()
            if not _is_known(found[0]):
                yield token.start, end, "#"


@functools.cache
def _is_known(operator: str) -> bool:
    # sqlglot takes the cosine distance for MySQL's equality.
    if operator == "<=>":
        return False
    # It names a function's argument, and so parses only in a call.
    if operator.startswith("=>"):
        return True
    try:
        sqlglot.parse_one(f"select a {operator} b", "postgres")
    except sqlglot.errors.SqlglotError:
        return False
    return True


def _searches(tokens: Sequence[Token]) -> Iterator[_Edit]:
    """Write `match (a) against (b in boolean mode)` as a call, `find( (a), b)`."""
    match = None
    for at, token in enumerate(tokens[:-1]):
        if token.key == "match":
            match = token
        elif match and (token.key, tokens[at + 1].key) == ("against", "("):
            [inner] = Cursor(tokens[at + 1 :]).bracketed()
            modes = [w for n, w in outermost(inner) if Cursor(inner[n:]).take(*_SEARCH_MODES)]
            yield match.start, match.end, "find("
            yield token.start, tokens[at + 1].end, ","
            if modes:
                yield modes[0].start, inner[-1].end, ""
            match = None
