"""A step's SQL as it is written: its statements, their placeholders and their fragments."""

import bisect
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from toolc.core.diagnostics import Place, Span
from toolc.core.sources import Node, read_text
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


class Variant:
    """A statement for the parser: one fragment for each choice, and literals for the values."""

    def __init__(self, statement: SqlText, chosen: Mapping[str, SqlText]) -> None:
        self.text = ""
        # The name of the placeholder that each such literal stands for, by where it begins.
        self.literals: dict[int, str] = {}
        self._origins: list[tuple[int, Place, int]] = []
        self._add(statement, chosen)

    def _add(self, written: SqlText, chosen: Mapping[str, SqlText]) -> None:
        for start, piece in written.pieces():
            self._origins.append((len(self.text), written.place, start))
            if isinstance(piece, str):
                self.text += piece
            elif piece.name in chosen:
                self.text += f"{piece.operator} (" if piece.operator else ""
                self._add(chosen[piece.name], {})
                self.text += "\n)" if piece.operator else "\n"
            else:
                self.text += f"{piece.operator} (" if piece.operator else " "
                self.literals[len(self.text)] = piece.name
                self.text += "0)" if piece.operator else "0 "

    @property
    def span(self) -> Span:
        return self._origins[0][1].span

    def within(self, start: int, end: int) -> Span:
        at = bisect.bisect_right(self._origins, start, key=lambda origin: origin[0]) - 1
        begins, place, offset = self._origins[at]
        return place.within(offset + start - begins, offset + end - begins)
