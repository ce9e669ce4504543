"""Finds the placeholders of a statement, and refuses what could never run as a step."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from toolc.diagnostics import Place, Problem
from toolc.sql.tokens import Dialect, Token, tokenize

_NAME = re.compile(r"[^\W\d]\w*(?:\.[^\W\d]\w*)*")
_TEMPLATE = re.compile(r"\{ *([\w.]+) *\}")
_QUOTED = re.compile(rf"(?<=['\"% ]):({_NAME.pattern})")
_TRANSACTIONAL = re.compile(
    r"(begin(?! not atomic)|start transaction|commit|rollback(?! to)|end|abort|prepare transaction"
    r"|xa|use|lock tables|set (\w+ )?(transaction|autocommit|characteristics))\b"
)


@dataclass(frozen=True)
class Placeholder:
    name: str
    start: int
    end: int
    # After `in`: the operator as written, and the bounds of it and the placeholder together.
    operator: str = ""
    whole: tuple[int, int] = (0, 0)
    # Whether it is written `in (:name)`, which also suits a single value.
    is_bracketed: bool = False


def find_placeholders(text: str, dialect: Dialect, place: Place) -> list[Placeholder]:
    tokens, found, depth = list(tokenize(text, dialect)), [], 0
    for at, token in enumerate(tokens):
        _refuse_other_forms(text, token, dialect, place)
        depth += (token.key == "[") - (token.key == "]")
        name = _NAME.match(text, token.end) if token.key == ":" else None
        if name and not (at and _ends_a_value(tokens[at - 1], token, depth)):
            found.append(_placeholder(text, tokens, at, name))
    return found


def quoted_templates(text: str, dialect: Dialect) -> Iterator[tuple[str, int, int]]:
    """Yield each `{name}` that stands in a string, with its bounds."""
    for token in tokenize(text, dialect):
        if token.kind == "string":
            yield from ((m[1], *m.span()) for m in _TEMPLATE.finditer(text, token.start, token.end))


def quoted_placeholders(text: str, dialect: Dialect) -> Iterator[tuple[str, int, int]]:
    """Yield each `:name` that stands in a string, with its bounds."""
    for token in tokenize(text, dialect):
        if token.kind == "string":
            yield from ((m[1], *m.span()) for m in _QUOTED.finditer(text, token.start, token.end))


def _ends_a_value(before: Token, colon: Token, depth: int) -> bool:
    """Tell whether the colon is that of a slice, `a[1:n]`, or of a JSON entry, `'key':value`."""
    touches = before.end == colon.start
    if before.kind in ("string", "quoted"):
        return touches
    is_bound = (
        before.text.isdigit() or before.key in (")", "]") or (touches and before.kind == "word")
    )
    return depth > 0 and is_bound


def _placeholder(text: str, tokens: Sequence[Token], at: int, name: re.Match[str]) -> Placeholder:
    start, end = tokens[at].start, name.end()
    after = next((t for t in tokens[at : at + 2 * name[0].count(".") + 4] if t.start >= end), None)
    is_bracketed = bool(at and tokens[at - 1].key == "(" and after and after.key == ")")
    last = at - 1 - is_bracketed
    if last < 0 or tokens[last].key != "in":
        return Placeholder(name[0], start, end)
    # In `position(:part in :text)` the word is no operator.
    if "position" in [token.key for token in tokens[max(last - 7, 0) : last]]:
        opening = max(n for n in range(last) if tokens[n].key == "position")
        keys = [token.key for token in tokens[opening:last]]
        if keys.count("(") == keys.count(")") + 1:
            return Placeholder(name[0], start, end)
    first = last - (last > 0 and tokens[last - 1].key == "not")
    operator = " ".join(token.text for token in tokens[first : last + 1])
    whole = (tokens[first].start, after.end if after and is_bracketed else end)
    return Placeholder(name[0], start, end, operator, whole, is_bracketed)


def _refuse_other_forms(text: str, token: Token, dialect: Dialect, place: Place) -> None:
    if token.kind == "unclosed":
        message = f"This `{token.text}` is never closed."
        raise Problem("syntax", message, place.within(token.start, token.end))
    if token.key == "{" and (template := _TEMPLATE.match(text, token.start)):
        message = "SQL is no template: a value is bound, and never written into it."
        raise Problem("syntax", message, place.within(*template.span()), f"Write `:{template[1]}`.")
    form = {"postgresql": r"\$\d+", "sqlite": r"\?\d*|[$@]\w+", "mysql": r"\?"}[dialect]
    if token.kind == "mark" and (native := re.compile(form).match(text, token.start)):
        message = f"`{native[0]}` is not how a placeholder is written here."
        help = "Write `:name`, where the name is an argument's, a step's, or a key of `with`."
        raise Problem("syntax", message, place.within(*native.span()), help)


def statement_verb(text: str, dialect: Dialect, place: Place) -> str:
    """Return the first word of a text that must be one statement."""
    tokens = list(tokenize(text, dialect))
    words = [token for token in tokens if token.kind == "word"]
    if not words:
        raise Problem("invalid-spec", "There is no statement here.", place)
    if _TRANSACTIONAL.match(" ".join(word.key for word in words[:4])):
        message = "A step is one transaction, which toolc begins and ends."
        help = "Write the statements that belong together as a list under `sql`."
        raise Problem("not-allowed", message, place.within(words[0].start, words[0].end), help)
    # The body of a trigger or a routine has semicolons of its own.
    has_body = words[0].key in ("create", "begin") and any(word.key == "begin" for word in words)
    for token, following in zip(tokens, tokens[1:], strict=False):  # noqa: RUF007
        if token.key == ";" and not has_body:
            help = "Write several as a list under `sql`. They run as one transaction."
            at = place.within(following.start, following.end)
            raise Problem("invalid-spec", "A second statement begins here.", at, help)
    return words[0].key
