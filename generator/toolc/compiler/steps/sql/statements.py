"""A step's SQL as it is written: its statements, their placeholders and their fragments."""

import bisect
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from toolc.diagnostics import Place, Span
from toolc.loader import Node, read_text
from toolc.sql.placeholders import Placeholder, find_placeholders
from toolc.sql.tokens import Dialect

_FILE_NAME = re.compile(r"(?!(select|with|insert|update|delete) ).+\.sql", re.IGNORECASE)


@dataclass(frozen=True)
class SqlText:
    text: str
    place: Place
    placeholders: list[Placeholder]
    is_from_file: bool = False

    @classmethod
    def read(cls, node: Node, dialect: Dialect, may_name_file: bool = True) -> "SqlText":
        text, place = str(node.value), node
        if may_name_file and _FILE_NAME.fullmatch(text.strip()):
            file = read_text(node.beside(text.strip()), node)
            whole = Span(file.path, file.text)
            return cls(file.text, whole, find_placeholders(file.text, dialect, whole), True)
        return cls(text, place, find_placeholders(text, dialect, place))

    def at(self, placeholder: Placeholder) -> Span:
        return self.place.within(placeholder.start, placeholder.end)

    def pieces(self) -> Iterator[tuple[int, str | Placeholder]]:
        """Yield the text between the placeholders, and these, each with where it begins."""
        at = 0
        for placeholder in self.placeholders:
            start, end = placeholder.whole if placeholder.operator else (0, 0)
            yield at, self.text[at : start if end else placeholder.start]
            yield placeholder.start, placeholder
            at = end or placeholder.end
        yield at, self.text[at:]


@dataclass(frozen=True)
class Piece:
    """Text or a placeholder of a variant."""

    # Where it begins in the variant's text. For a placeholder, that is where its literal does.
    start: int
    item: str | Placeholder
    # Even for the statement's own text, and odd for a fragment between two stretches of that.
    section: int


class Variant:
    """A statement for the parser: one fragment for each choice, and literals for the values."""

    def __init__(self, statement: SqlText, chosen: Mapping[str, SqlText]) -> None:
        self.text, self.chosen = "", chosen
        # The name of the placeholder that each such literal stands for, by where it begins.
        self.literals: dict[int, str] = {}
        self.pieces: list[Piece] = []
        # The name that chooses each odd section.
        self.sections: dict[int, str] = {}
        self._section = 0
        self._origins: list[tuple[int, Place, int]] = []
        self._add(statement, chosen)

    def _add(self, written: SqlText, chosen: Mapping[str, SqlText]) -> None:
        for start, piece in written.pieces():
            self._origins.append((len(self.text), written.place, start))
            if isinstance(piece, str):
                self._add_text(piece)
                continue
            if self.text[-1:].isalnum():
                # In `limit:most` only the colon keeps the two apart.
                self._add_text(" ")
            if piece.name in chosen:
                self._add_fragment(piece, chosen[piece.name])
            else:
                self._add_literal(piece, written.place)

    def _add_text(self, text: str) -> None:
        self.pieces.append(Piece(len(self.text), text, self._section))
        self.text += text

    def _add_fragment(self, placeholder: Placeholder, fragment: SqlText) -> None:
        if placeholder.operator:
            self._add_text(f"{placeholder.operator} (")
        self._section += 1
        self.sections[self._section] = placeholder.name
        self._add(fragment, {})
        # A fragment that ends in a comment must not take the rest of its line with it.
        if any(mark in fragment.text.rpartition("\n")[2] for mark in ("--", "#")):
            self._add_text("\n")
        self._section += 1
        if placeholder.operator:
            self._add_text(")")

    def _add_literal(self, placeholder: Placeholder, place: Place) -> None:
        before, literal, after = " ", "0", " "
        if placeholder.operator:
            before, after = f"{placeholder.operator} (", ")"
        elif re.search(r"(?i)\binterval\s*$", self.text[-40:]):
            # sqlglot would make a string of a bare number here, and lose its place.
            before, after = "(", ")"
        elif re.search(r"(?i)\bescape\s*$", self.text[-40:]):
            literal = "'00'"
        self.text += before
        self._origins.append((len(self.text), place, placeholder.start))
        self.literals[len(self.text)] = placeholder.name
        self.pieces.append(Piece(len(self.text), placeholder, self._section))
        self.text += literal + after

    @property
    def span(self) -> Span:
        return self._origins[0][1].span

    def within(self, start: int, end: int) -> Span:
        at = bisect.bisect_right(self._origins, start, key=lambda origin: origin[0]) - 1
        begins, place, offset = self._origins[at]
        return place.within(offset + start - begins, offset + end - begins)
