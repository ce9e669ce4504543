"""Splits SQL into tokens as its database would, keeping the place of each.

sqlglot's tokens will not do for this: they join keywords, and swallow the rest of a statement that
it does not know. Placeholders must be found exactly, even in SQL that nothing here can parse.
"""

import functools
import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

Dialect = Literal["sqlite", "postgresql", "mysql"]

_PLAIN_STRING = r"'[^']*(?:''[^']*)*'"
_ESCAPING = r"{0}[^{0}\\]*(?:(?:\\.|{0}{0})[^{0}\\]*)*{0}"
_DOUBLE_QUOTED = r'"[^"]*(?:""[^"]*)*"'
_BACKTICKED = r"`[^`]*(?:``[^`]*)*`"
_FORMS: dict[Dialect, dict[str, str]] = {
    "sqlite": {
        "blank": r"--[^\n]*|/\*.*?(?:\*/|\Z)",
        "string": _PLAIN_STRING,
        "quoted": rf"{_DOUBLE_QUOTED}|{_BACKTICKED}|\[[^\]]*\]",
        "unclosed": r"['\"`\[]",
    },
    "postgresql": {
        "blank": r"--[^\n]*",
        "nested": r"/\*",
        "string": rf"[eE]{_ESCAPING.format(chr(39))}|{_PLAIN_STRING}"
        r"|\$(?P<tag>(?:[^\W\d]\w*)?)\$.*?\$(?P=tag)\$",
        "quoted": _DOUBLE_QUOTED,
        "unclosed": r"['\"]|\$(?:[^\W\d]\w*)?\$",
    },
    "mysql": {
        "blank": r"(?:--(?=\s|\Z)|#)[^\n]*|/\*.*?\*/",
        "string": f"{_ESCAPING.format(chr(39))}|{_ESCAPING.format(chr(34))}",
        "quoted": _BACKTICKED,
        "unclosed": r"['\"`]|/\*",
    },
}
# Each database takes any character beyond ASCII for a letter, and so a combining mark too.
_LETTER = r"\w\x80-\U0010ffff"
_COMMON = {"space": r"\s+", "word": rf"[{_LETTER}][{_LETTER}$]*", "mark": r"::|."}
_AFTER_COLUMNS = "from into where group having window order limit union intersect except".split()
_COMMENT_EDGE = re.compile(r"/\*|\*/")


class Token(NamedTuple):
    # `word`, `quoted`, `string`, `mark`, or `unclosed` for a quote that never ends.
    kind: str
    text: str
    start: int
    end: int
    # A word in lower case, or a mark. Nothing in quotes can pass for either.
    key: str

    @property
    def name(self) -> str:
        if self.kind not in ("quoted", "string"):
            return self.text
        return self.text[1:-1].replace(self.text[-1] * 2, self.text[-1])


@functools.cache
def _pattern(dialect: Dialect) -> re.Pattern[str]:
    forms = {**_FORMS[dialect], **_COMMON}
    return re.compile("|".join(f"(?P<{kind}>{form})" for kind, form in forms.items()), re.DOTALL)


def tokenize(text: str, dialect: Dialect, at: int = 0) -> Iterator[Token]:
    """Leave out spaces and comments. An unclosed quote is the last token."""
    match = _pattern(dialect).match
    while found := match(text, at):
        kind, start, at = str(found.lastgroup), at, found.end()
        if kind == "nested":
            at = _comment_end(text, start)
            kind = "blank" if at else "unclosed"
        if kind not in ("space", "blank"):
            key = found[0].lower() if kind in ("word", "mark") else ""
            yield Token(kind, found[0], start, found.end(), key)
        if kind == "unclosed":
            return


def _comment_end(text: str, start: int) -> int:
    depth = 0
    for edge in _COMMENT_EDGE.finditer(text, start):
        depth += 1 if edge[0] == "/*" else -1
        if not depth:
            return edge.end()
    return 0


def outermost(tokens: Sequence[Token]) -> Iterator[tuple[int, Token]]:
    """Yield, with their positions, the tokens that are in no brackets, and the brackets."""
    depth = 0
    for at, token in enumerate(tokens):
        depth -= token.key in (")", "]")
        if depth <= 0:
            yield at, token
        depth += token.key in ("(", "[")


def split_at_commas(tokens: Sequence[Token]) -> list[Sequence[Token]]:
    edges = [-1, *(at for at, token in outermost(tokens) if token.key == ","), len(tokens)]
    return [part for n, end in enumerate(edges[1:]) if (part := tokens[edges[n] + 1 : end])]


def written_columns(tokens: Sequence[Token]) -> list[Sequence[Token]]:
    """Return the columns that a statement selects or returns."""
    outer = list(outermost(tokens))
    for word in ("returning", "select"):
        if (start := next((at + 1 for at, t in outer if t.key == word), None)) is not None:
            if start + 1 >= len(tokens):
                return split_at_commas(tokens[start:])
            start += tokens[start].key in ("distinct", "all")
            if tokens[start].key == "on":
                start = next(at for at, token in outer if at > start and token.key == ")") + 1
            later = [(at, token.key) for at, token in outer if at > start]
            # The same words stand in `is distinct from` and `within group`.
            later = [(at, k) for at, k in later if tokens[at - 1].key not in ("distinct", "within")]
            ends = (at for at, key in later if key in _AFTER_COLUMNS)
            return split_at_commas(tokens[start : next(ends, len(tokens))])
    return []


class Cursor:
    """Reads a statement from left to right."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self._tokens, self._at = tokens, 0

    @property
    def rest(self) -> Sequence[Token]:
        return self._tokens[self._at :]

    def peek(self, ahead: int = 0) -> str:
        at = self._at + ahead
        return self._tokens[at].key if at < len(self._tokens) else ""

    def take(self, *phrases: str) -> bool:
        """Pass the first of these phrases that comes next, if any does."""
        for words in map(str.split, phrases):
            if all(self.peek(ahead) == word for ahead, word in enumerate(words)):
                self._at += len(words)
                return True
        return False

    def seek(self, *keys: str) -> str:
        """Pass the next of these that is in no brackets, and return it. Stay if there is none."""
        for at, token in outermost(self.rest):
            if token.key in keys:
                self._at += at + 1
                return token.key
        return ""

    def next(self) -> Token:
        """Raises IndexError at the end."""
        self._at += 1
        return self._tokens[self._at - 1]

    def dotted(self) -> list[Token]:
        parts = [self.next()]
        while self.take("."):
            parts.append(self.next())
        return parts

    def bracketed(self) -> list[Sequence[Token]]:
        """Pass the list in brackets that comes next, and return its items."""
        if self.peek() != "(":
            return []
        rest = self.rest
        end = [at for at, token in outermost(rest) if token.key == ")"][0]  # noqa: RUF015
        self._at += end + 1
        return split_at_commas(rest[1:end])


def as_spaces(text: str) -> str:
    """Replace all but line breaks with spaces, so that what follows keeps its position."""
    return re.sub(".", " ", text)
