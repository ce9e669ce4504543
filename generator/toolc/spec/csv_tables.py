"""CSV files as spreadsheets save them."""

import codecs
import csv
import io
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from toolc.core.diagnostics import Diagnostic, Problem, Span, did_you_mean, listed
from toolc.core.sources import Node, UnknownEncoding, read_text
from toolc.core.sources.text import decode

MAX_MISSING_CELLS = 5_000_000

# Western text has the odd accent. Whole words of them are another script misread.
_NOT_WESTERN = r"[^\x00-\x7f]{3}|\x00[^\x00]\x00|[\ufffd\u0160\u0161\u017d\u017e\xb3\xb9]"
_DELIMITERS = ",;\t|"
_GROUPING = "' \u00a0\u202f\u2019"
_SETTING = "Name the table as `{{csv: {file}, {setting}}}`."


@dataclass(frozen=True)
class _Row:
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


def is_csv(node: Node) -> bool:
    return isinstance(node.value, str) or node.text("csv").lower().endswith(
        (".csv", ".tsv", ".txt")
    )


def read_csv(node: Node, notes: list[Diagnostic] | None = None) -> list[dict[str, Any]]:
    """Read the table that `node` names, as a file's name or as `{csv: ...}` with settings."""
    return _Table(node, [] if notes is None else notes).rows()


class _Table:
    def __init__(self, node: Node, notes: list[Diagnostic]) -> None:
        self._settings, self._notes = node, notes
        self._named = node if isinstance(node.value, str) else node["csv"]
        self._path = node.beside(self._named.value)
        self._text = self._read()

    def rows(self) -> list[dict[str, Any]]:
        delimiter, rows = self._split()
        header, rows = self._header(rows)
        names = [name for name in header.cells if name]
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise self._problem(
                header.line, f"Two columns are named `{repeated[0]}`.", "Rename one."
            )
        for wanted in self._settings["text_columns"]:
            if wanted.value not in names:
                message = f"There is no column `{wanted.value}`.{did_you_mean(wanted.value, names)}"
                raise Problem("table", message, wanted)
        named = {index for index, name in enumerate(header.cells) if name}
        for row in rows:
            if stray := [c for index, c in enumerate(row.cells) if c and index not in named]:
                help = f"Name its column, or put quotes around a cell that holds `{delimiter}`."
                raise self._problem(
                    row.line, f"The cell `{stray[0]}` is under no column name.", help
                )
        if len(rows) * len(names) - sum(len(row.cells) for row in rows) > MAX_MISSING_CELLS:
            message = f"Rows that are shorter than this line lack over {MAX_MISSING_CELLS:,} cells."
            raise self._problem(header.line, message, "Remove the columns that are not in use.")
        columns = {
            name: [row.cells[index] if index < len(row.cells) else "" for row in rows]
            for index, name in enumerate(header.cells)
            if name
        }
        kept = self._settings.get("text_columns", ())
        numeric = {name: cells for name, cells in columns.items() if name not in kept}
        marks = {name: _decimal_marks(cells) for name, cells in numeric.items()}
        values = {
            name: self._column(name, cells, marks, delimiter, rows)
            for name, cells in columns.items()
        }
        return [dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True)]

    def _read(self) -> str:
        encoding = self._settings.get("encoding")
        try:
            if encoding:
                "".encode(codecs.lookup(encoding).name)
            text = read_text(self._path, self._named, encoding).text
        except (LookupError, ValueError):
            raise Problem(
                "table", f"Unknown encoding `{encoding}`.", self._settings["encoding"]
            ) from None
        except UnknownEncoding as unknown:
            if encoding or not (text := self._as_utf_16() or self._as_western()):
                help = "Save it as CSV UTF-8, or give its encoding. "
                found = unknown.diagnostic
                raise Problem(
                    "table", found.message, found.place, help + self._setting("encoding: cp1251")
                ) from None
        return text if encoding or "\0" not in text else self._as_utf_16() or text

    def _as_utf_16(self) -> str:
        """Unlike YAML, a table may begin in any script, which hides UTF-16 that has no mark."""
        data = self._path.read_bytes()
        for encoding in ("utf-16-le", "utf-16-be"):
            if 2 * data.count("\n".encode(encoding)) > data.count(b"\n"):
                with suppress(UnknownEncoding):
                    if "\n" in (text := decode(self._path, data, encoding).text):
                        return text
        return ""

    def _as_western(self) -> str:
        """Excel's plain CSV is in the system's code page, and does not say which."""
        data = self._path.read_bytes()
        if re.search(_NOT_WESTERN, data.decode("cp1252", "replace")):
            return ""
        text = decode(self._path, data, "cp1252").text
        # No program can tell `Plzeň` in one code page from `Plzeò` in another, but a reader can.
        words = list(re.finditer(r"[A-Za-z]{0,20}[^\x00-\x7f]\w{0,20}", text))
        shown = listed(dict.fromkeys(word[0] for word in words), 5)
        message = f"This file is not UTF-8, so it was read as Western Windows text: {shown}."
        help = f"If these are wrong, give its encoding. {self._setting('encoding: cp1250')}"
        place = Span(self._path, text, *words[0].span())
        self._notes.append(Diagnostic("assumed-encoding", message, place, help, "info"))
        return text

    def _split(self) -> tuple[str, list[_Row]]:
        text, chosen = self._text, self._settings.get("delimiter")
        if declared := re.match(r'"?sep=(.)"?\n', text):
            text, chosen = text[declared.end() - 1 :], chosen or declared[1]
        if not chosen:
            sample = text[:50_000].rpartition("\n")[0] if len(text) > 50_000 else text
            scores = {mark: self._regularity(sample, mark) for mark in _DELIMITERS}
            chosen = max(scores, key=scores.__getitem__)
        return chosen, self._parse(text, chosen, strict=True)

    def _regularity(self, text: str, delimiter: str) -> tuple[int, int, bool]:
        rows = self._parse(text, delimiter, strict=False)
        widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
        width, count = max(widths.items(), key=lambda pair: pair[::-1], default=(0, 0))
        first = next((row for row in rows if len(row.cells) == width), None)
        # Decimal commas split the rows evenly too, but they leave no row of names.
        named = first is not None and not any(re.search(r"\d$", cell) for cell in first.cells)
        return (count if named or rows[:1] == [first] else 0), width, delimiter != ","

    def _parse(self, text: str, delimiter: str, strict: bool) -> list[_Row]:
        reader = csv.reader(
            io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict
        )
        rows, line = [], 1
        try:
            for cells in reader:
                row, line = _Row(line, [_tidy(cell) for cell in cells]), reader.line_num + 1
                if row.filled:
                    rows.append(row)
        except csv.Error as error:
            if strict:
                raise self._problem(
                    line, f"Invalid CSV: {error}.", "Is a quote left open?"
                ) from None
        return rows

    def _header(self, rows: list[_Row]) -> tuple[_Row, list[_Row]]:
        if line := self._settings.get("header_row"):
            rows = [row for row in rows if row.line >= line]
        elif rows and max(row.filled for row in rows) > 1:
            # A title fills one cell, and a comment begins with `#`.
            start = next(
                (i for i, r in enumerate(rows) if r.filled > 1 and r.cells[0][:2] != "# "), 0
            )
            rows, wider = rows[start:], rows[start + 1 : start + 2]
            if (
                wider
                and wider[0].filled > rows[0].filled
                and not any(map(_decimal_marks, zip(wider[0].cells)))
            ):
                message = "It is not clear which line names the columns."
                raise self._problem(
                    rows[0].line, message, self._setting(f"header_row: {wider[0].line}")
                )
        if len(rows) < 2:
            raise self._problem(1, "The table needs a line of column names and at least one row.")
        header, *body = rows
        if all(_decimal_marks([cell]) for cell in header.cells[1:] or header.cells) and not line:
            help = f"Add one. If these are the names: {self._setting(f'header_row: {header.line}')}"
            raise self._problem(header.line, "The table has no line of column names.", help)
        last = body[-1]
        is_total = re.fullmatch(r"(?i)(grand |sub)?total:?|sum(me)?|gesamt|итого:?", last.cells[0])
        if len(body) > 1 and (
            is_total or (last.filled == 1 < min(r.filled for r in body[:-1]) - 1)
        ):
            message = "This last line looks like a total or a note, and would be read as a row."
            raise self._problem(last.line, message, "Remove it, or move it up if it is a row.")
        return header, [row for row in body if row.cells != header.cells]

    def _column(
        self,
        name: str,
        cells: list[str],
        marks: dict[str, set[str]],
        delimiter: str,
        rows: list[_Row],
    ) -> list[Any]:
        possible = marks.get(name, set())
        if setting := self._settings.get("decimal"):
            possible &= {setting}
        if not possible:
            if name in marks:
                self._refuse_near_numbers(name, cells, rows)
            return _texts(cells)
        unclear = next((i for i, cell in enumerate(cells) if re.search("[.,]", cell)), None)
        if len(possible) > 1 and unclear is not None:
            # Other columns show how this file writes numbers. Between commas, a point is a point.
            possible = {mark for known in marks.values() if len(known) == 1 for mark in known}
            if not possible and delimiter == "," and not any("," in cell for cell in cells):
                possible = {"."}
            if len(possible) != 1:
                message = f"Has `{cells[unclear]}` in `{name}` a decimal or a thousands mark?"
                raise self._problem(rows[unclear].line, message, self._setting('decimal: ","'))
        return [_number(cell, min(possible)) if cell else None for cell in cells]

    def _refuse_near_numbers(self, name: str, cells: list[str], rows: list[_Row]) -> None:
        """Refuse a column of amounts that a few odd cells would silently turn into text."""
        filled = [index for index, cell in enumerate(cells) if cell]
        odd = [index for index in filled if not _decimal_marks([cells[index]])]
        fractions = [i for i in filled if re.fullmatch(r"-?\d+[.,]\d+", cells[i])]
        amounts = [i for i in odd if re.fullmatch(r"[$€£¥] ?[\d.,]+|[\d.,]+ ?[$€£¥%]", cells[i])]
        if (fractions and 2 * len(odd) <= len(filled)) or (amounts and amounts == odd):
            at = (odd or fractions)[0]
            message = f"Column `{name}` holds numbers, but `{cells[at]}` is not written like one."
            help = f"Write plain numbers, or keep text. {self._setting(f'text_columns: [{name}]')}"
            raise self._problem(rows[at].line, message, help)

    def _setting(self, setting: str) -> str:
        return _SETTING.format(file=self._named.value, setting=setting)

    def _problem(self, line: int, message: str, help: str = "") -> Problem:
        return Problem("table", message, Span(self._path, self._text).whole_line(line), help)


def _tidy(cell: str) -> str:
    # `="01234"` is how a spreadsheet is made to keep a leading zero.
    cell = cell.replace("\u00a0", " ").replace("\u200b", "").strip()
    return cell[2:-1] if re.fullmatch(r'="[^"]*"', cell) else cell


def _texts(cells: list[str]) -> list[Any]:
    if all(cell.lower() in ("true", "false", "") for cell in cells):
        return [cell.lower() == "true" if cell else None for cell in cells]
    return [cell or None for cell in cells]


def _number_pattern(mark: str) -> re.Pattern[str]:
    grouping = re.escape(_GROUPING + ".,".replace(mark, ""))
    whole = rf"0|[1-9][0-9]{{0,29}}|[1-9][0-9]{{0,2}}([{grouping}][0-9]{{3}}){{1,9}}"
    fraction = rf"{re.escape(mark)}[0-9]{{1,30}}"
    return re.compile(rf"[-\u2212]?(({whole})({fraction})?|{fraction})([eE][-+][0-9]{{1,2}})?")


_NUMBERS = {mark: _number_pattern(mark) for mark in ".,"}


def _decimal_marks(cells: list[str] | tuple[str, ...]) -> set[str]:
    """Return the decimal marks under which every cell is a number. A leading zero makes a code."""
    filled = set(cells) - {""}
    return {
        mark for mark, number in _NUMBERS.items() if filled and all(map(number.fullmatch, filled))
    }


def _number(cell: str, mark: str) -> int | Decimal:
    text = re.sub(rf"[^-+0-9eE{re.escape(mark)}]", "", cell.replace("\u2212", "-")).replace(
        mark, "."
    )
    return int(text) if text.lstrip("-").isdigit() else Decimal(text)
