"""The CSV reader, for responses and for tables.

It works out the delimiter, the header and the way that numbers are written. Where the text can
be read in two ways, it raises an error that names the line and the setting that settles it.
"""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterable
from decimal import Decimal
from itertools import pairwise
from typing import Any, NamedTuple

from .scalars import Number

MAX_MISSING_CELLS = 5_000_000

_DELIMITERS = ",;\t|"
_SAMPLE_CHARS = 50_000
_SAMPLE_ROWS = 100
_QUOTED_CELL = re.compile(r'(?<![^\r\n,;\t|]) *+"(?:[^"]|"")*+"')
_DECIMAL_OR_PROSE_COMMA = re.compile(r"(?<=[0-9]),(?=[0-9])|, ")
_PADDING = " \t\r\n\u00a0\u200b\ufeff"
_TOTAL = re.compile(r"(?i)((grand |sub)?totals?|sum(me)?|gesamt|итого):?")
_NO_VALUE = re.compile(r"(?i)n/?a|nan|null|none|unknown|[-.?\u2013\u2014]*")
_PHONE_NUMBER = re.compile(r"[0-9]{3}( [0-9]{3}){2,3}")
_IP_ADDRESS = re.compile(r"((25[0-5]|2[0-4][0-9]|1?[0-9]{1,2})(\.|\Z)){4}")


def _number_pattern(mark: str) -> re.Pattern[str]:
    grouping = "' \u00a0\u202f\u2019" + ".,".replace(mark, "")
    whole = rf"0|[1-9][0-9]{{0,29}}|[1-9][0-9]{{0,2}}([{grouping}][0-9]{{3}}){{1,9}}"
    fraction = rf"[{mark}][0-9]{{1,30}}"
    return re.compile(rf"[-\u2212]?(({whole})({fraction})?|{fraction})([eE][-+][0-9]{{1,2}})?")


_NUMBERS = {mark: _number_pattern(mark) for mark in ".,"}


class CsvSettings(NamedTuple):
    """What a spec says about CSV text. Whatever it leaves out is worked out from the text."""

    delimiter: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    footer_rows: int | None = None
    long_rows: str | None = None
    text_columns: Collection[str] = ()


class CsvError(ValueError):
    """The text is invalid or ambiguous. `setting` is YAML, such as `header_row: 3`."""

    def __init__(self, line: int, message: str, setting: str = "") -> None:
        super().__init__(message)
        self.line = line
        self.setting = setting


class CsvRow(NamedTuple):
    line: int
    cells: list[str]
    follows_blank_line: bool

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


class CsvColumns(NamedTuple):
    values: dict[str, list[Any]]
    # The line on which each row begins.
    lines: list[int]

    def rows(self) -> list[dict[str, Any]]:
        rows = zip(*self.values.values(), strict=True)
        return [dict(zip(self.values, row, strict=True)) for row in rows]


def parse_csv(
    text: str, settings: CsvSettings, text_type: Callable[[str], str] = str
) -> CsvColumns:
    """Read CSV text. A cell is a number, None if it is empty, or an instance of `text_type`."""
    delimiter, rows = split_csv(text, settings.delimiter)
    if not rows:
        return CsvColumns({}, [])
    at = _find_header(rows, delimiter, settings)
    header = rows[at]
    body = _find_body(rows[:at], header, rows[at + 1 :], settings)
    lines = [row.line for row in body]
    cells = _columns(header, body, delimiter, settings)
    marks = _column_marks(cells, lines, delimiter, settings)
    values: dict[str, list[Any]] = {}
    for name, column in cells.items():
        if name in marks:
            values[name] = [_number(cell, marks[name]) if cell else None for cell in column]
        else:
            values[name] = [text_type(cell) if cell else None for cell in column]
    return CsvColumns(values, lines)


def split_csv(text: str, delimiter: str | None, strict: bool = True) -> tuple[str, list[CsvRow]]:
    """Return the delimiter and the rows that are not empty. Unless `strict`, a guess will do."""
    if declared := re.match(r'"?sep=([^"\r\n])"?(?=[\r\n])', text):
        text = text[declared.end() :]
        delimiter = delimiter or declared[1]
    delimiter = delimiter or _find_delimiter(text, strict)
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    rows, line, after_blank = [], 1, False
    try:
        for written in reader:
            cells = [_trimmed(cell) for cell in written]
            if any(cells):
                rows.append(CsvRow(line, cells, after_blank))
            line, after_blank = reader.line_num + 1, not any(cells)
    except csv.Error as error:
        raise CsvError(line, f"Invalid CSV: {error}. Is a quote left open?") from None
    return delimiter, rows


def _trimmed(cell: str) -> str:
    cell = cell.strip(_PADDING)
    # `="01234"` is how a spreadsheet is made to keep a leading zero.
    if cell.startswith('="') and re.fullmatch(r'="[^"]*"', cell):
        return cell[2:-1]
    return cell


def _find_delimiter(text: str, strict: bool) -> str:
    """Choose the delimiter that the most lines in a row hold outside quotes."""
    lines = re.split(r"[\r\n]+", _QUOTED_CELL.sub("q", text[:_SAMPLE_CHARS]).strip("\r\n"))
    if len(text) > _SAMPLE_CHARS and len(lines) > 1:
        lines.pop()
    lines = [line for line in lines if not line.startswith("# ")] or lines
    divided = [line for line in lines if any(mark in line for mark in _DELIMITERS)]
    runs = {mark: _longest_run(divided, mark) for mark in _DELIMITERS}
    longest = max(runs.values())
    best = [mark for mark in _DELIMITERS if runs[mark] == longest]
    if longest < 2:
        # It is one column, or a header with no rows.
        return max(_DELIMITERS, key=("".join(lines) if len(lines) <= 2 else lines[0]).count)
    if "\t" in best:
        return "\t"
    if len(best) > 1 and not any("," in _DECIMAL_OR_PROSE_COMMA.sub("", it) for it in divided):
        best = [mark for mark in best if mark != ","]
    if len(best) > 1 and strict:
        message = f"It is not clear whether `{best[0]}` or `{best[1]}` divides the cells."
        raise CsvError(1, message, f'delimiter: "{best[0]}"')
    return best[0]


def _longest_run(lines: list[str], mark: str) -> int:
    longest = run = 0
    for line in lines:
        run = run + 1 if mark in line else 0
        longest = max(longest, run)
    return longest


def _find_header(rows: list[CsvRow], delimiter: str, settings: CsvSettings) -> int:
    if settings.header_row:
        for at, row in enumerate(rows):
            if row.line >= settings.header_row:
                return at
        raise CsvError(rows[-1].line, f"The text ends before line {settings.header_row}.")
    has_columns = any(row.filled > 1 and not _is_comment(row) for row in rows)
    at = 0
    while at < len(rows) - 1 and (_is_comment(rows[at]) or (has_columns and _is_title(rows[at]))):
        at += 1
    header, *below = rows[at : at + _SAMPLE_ROWS]
    if at and not header.follows_blank_line and not _names_numbers(header, below):
        _check_line_above(rows[at - 1], header, below, delimiter, settings)
    # A title may hold the delimiter.
    stands_apart = below and below[0].follows_blank_line and below[0].filled > header.filled
    if stands_apart and _names_numbers(below[0], below[1:]):
        return at + 1
    if other := _other_header(header, below):
        message = f"It is not clear whether this line or line {other.line} names the columns."
        raise CsvError(header.line, message, f"header_row: {other.line}")
    names = [cell for cell in header.cells[1:] if cell] or [header.cells[0]]
    if all(map(is_csv_number, names)) and not _are_years(names):
        message = "There is no line of column names, unless these numbers are the names."
        raise CsvError(header.line, message, f"header_row: {header.line}")
    return at


def _is_comment(row: CsvRow) -> bool:
    """A row such as `#12,open` or `#,name` is no comment."""
    is_alone = row.filled == 1 and re.match(r"#(?!\d)", row.cells[0]) is not None
    return row.cells[0].startswith("# ") or is_alone


def _is_title(row: CsvRow) -> bool:
    return row.filled == 1 and bool(row.cells[0])


def _check_line_above(
    above: CsvRow, header: CsvRow, below: list[CsvRow], delimiter: str, settings: CsvSettings
) -> None:
    """Refuse to skip a line that may itself be the header."""
    if _is_comment(above):
        if above.filled < header.filled or above.filled == 1:
            return
    elif len(above.cells) > 1:
        # It is a title that a spreadsheet has padded, unless the line below it holds data.
        numbers = list(filter(is_csv_number, header.cells))
        if not numbers or _are_years(numbers):
            return
    elif delimiter != "," and not settings.delimiter:
        message = f"This is a title, or the name of one column whose cells hold `{delimiter}`."
        raise CsvError(above.line, message, f'delimiter: "{delimiter}"'.replace("\t", r"\t"))
    elif below and len(below[0].cells) > 1:
        return
    message = f"It is not clear whether this line or line {header.line} names the columns."
    raise CsvError(above.line, message, f"header_row: {above.line}")


def _other_header(header: CsvRow, below: list[CsvRow]) -> CsvRow | None:
    """Find a row that looks like the real header, below a title or a block of details."""
    for at, row in enumerate(below):
        if row.cells == header.cells or not (at == 0 or row.follows_blank_line):
            continue
        is_wider = len(row.cells) > len(header.cells) or row.filled > header.filled
        if is_wider and not any(map(is_csv_number, row.cells)) and header.cells[0]:
            return row
        if _names_numbers(row, below[at + 1 :]) and not _is_title(row):
            return row
    return None


def _names_numbers(row: CsvRow, below: list[CsvRow]) -> bool:
    """Tell whether `row` holds only words, of which one stands above a column of numbers."""
    if any(map(is_csv_number, row.cells)):
        return False
    data = [other.cells for other in below if other.cells != row.cells]
    for index, name in enumerate(row.cells[:_SAMPLE_ROWS]):
        column = [cells[index] for cells in data if index < len(cells) and cells[index]]
        is_word = not _NO_VALUE.fullmatch(name) and not re.search("[0-9]", name)
        if is_word and column and all(map(is_csv_number, column)):
            return True
    return False


def _are_years(names: list[str]) -> bool:
    if len(names) < 2 or not all(re.fullmatch("(19|20)[0-9][0-9]", name) for name in names):
        return False
    return all(abs(int(left) - int(right)) == 1 for left, right in pairwise(names))


def _find_body(
    above: list[CsvRow], header: CsvRow, below: list[CsvRow], settings: CsvSettings
) -> list[CsvRow]:
    """Leave out comments, footers, and a heading that is repeated where two pages meet."""
    body = below
    if header.filled > 1:
        heading = {tuple(row.cells) for row in (*above, header)}
        body = [row for row in body if tuple(row.cells) not in heading]
        body = [row for row in body if not (_is_comment(row) and _is_note(row, header))]
    elif all(row.cells == header.cells or is_csv_number(row.cells[0]) for row in body):
        body = [row for row in body if row.cells != header.cells]
    if settings.footer_rows is not None:
        return body[: max(len(body) - settings.footer_rows, 0)]
    if len(body) > 1 and header.filled > 1:
        *others, last = body
        is_alone = _is_title(last) and all(row.filled > 1 for row in others)
        is_total = _TOTAL.fullmatch(last.cells[0])
        if is_total or (is_alone and _is_note(last, header)):
            message = "This last line looks like a total or a note, and would be read as a row."
            raise CsvError(last.line, message, "footer_rows: 1")
    return body


def _is_note(row: CsvRow, header: CsvRow) -> bool:
    """A spreadsheet pads a note with empty cells, and then only its words tell it from a row."""
    is_padded_note = row.filled == 1 and header.filled > 2 and " " in row.cells[0]
    return len(row.cells) < header.filled or is_padded_note


def _columns(
    header: CsvRow, body: list[CsvRow], delimiter: str, settings: CsvSettings
) -> dict[str, list[str]]:
    """Return the cells by column. A column with no name is named for its place."""
    names = {at: name.replace("\u00a0", " ") for at, name in enumerate(header.cells) if name}
    named_width = max(names) + 1
    for row in body:
        is_long = len(row.cells) > len(header.cells) and any(row.cells[named_width:])
        if is_long and settings.long_rows != "keep":
            message = (
                f"This row has more cells than the header. If `{delimiter}` stands in a cell"
                " without quotes, the values after it are under the wrong names."
            )
            raise CsvError(row.line, message, "long_rows: keep")
    used = {at for row in body for at, cell in enumerate(row.cells) if cell}
    names |= {at: f"column_{at + 1}" for at in used - names.keys()}
    if len(body) * len(names) - sum(len(row.cells) for row in body) > MAX_MISSING_CELLS:
        message = f"Rows that are shorter than this line lack over {MAX_MISSING_CELLS:,} cells."
        raise CsvError(header.line, message)
    places = sorted(names)
    return {
        name: [row.cells[at] if at < len(row.cells) else "" for row in body]
        for at, name in zip(places, distinct_names(names[at] for at in places), strict=True)
    }


def _column_marks(
    columns: dict[str, list[str]], lines: list[int], delimiter: str, settings: CsvSettings
) -> dict[str, str]:
    """Return the decimal mark of each column that holds only numbers."""
    possible = {
        name: _decimal_marks(cells)
        for name, cells in columns.items()
        if name not in settings.text_columns
    }
    if settings.decimal:
        return {
            name: settings.decimal for name, fits in possible.items() if settings.decimal in fits
        }
    shown = {fits for fits in possible.values() if len(fits) == 1}
    marks = {}
    for name, fits in possible.items():
        cells = columns[name]
        has_commas = any("," in cell for cell in cells)
        has_points = any("." in cell for cell in cells)
        if len(fits) == 2 and len(shown) == 1:
            # Other columns show how this text writes numbers.
            fits = min(shown)
        elif len(fits) == 2 and not has_commas and (delimiter == "," or not has_points):
            # Between commas, a point is a decimal point.
            fits = "."
        # Beside decimal points, a quoted `1,2` is as likely a list.
        may_be_list = fits == "," and has_commas and delimiter == "," and "." in shown
        if len(fits) == 2 or may_be_list:
            at = next(at for at, cell in enumerate(cells) if "," in cell or "." in cell)
            message = f"It is not clear whether `{cells[at]}` in `{name}` has a decimal mark."
            raise CsvError(lines[at], message, 'decimal: ","')
        if fits:
            marks[name] = fits
    return marks


def _decimal_marks(cells: list[str]) -> str:
    """Return the decimal marks under which every cell is a number. A leading zero makes a code."""
    filled = set(cells) - {""}
    if all(map(_IP_ADDRESS.fullmatch, filled)) or all(map(_PHONE_NUMBER.fullmatch, filled)):
        return ""
    return "".join(mark for mark, number in _NUMBERS.items() if all(map(number.fullmatch, filled)))


def is_csv_number(cell: str) -> bool:
    return any(number.fullmatch(cell) for number in _NUMBERS.values())


def _number(cell: str, mark: str) -> Number:
    if cell.isdigit():
        return int(cell)
    text = re.sub(f"[^-+0-9eE{mark}]", "", cell.replace("\u2212", "-")).replace(mark, ".")
    return int(text) if text.lstrip("-").isdigit() else Decimal(text)


def distinct_names(names: Iterable[str]) -> list[str]:
    """Number the columns that share a name, so that none is lost: `id`, `id_2`."""
    names = list(names)
    taken = set(names)
    last_numbers: dict[str, int] = {}
    distinct = []
    for name in names:
        unique = name
        if name in last_numbers:
            while unique in taken:
                last_numbers[name] += 1
                unique = f"{name}_{last_numbers[name]}"
            taken.add(unique)
        else:
            last_numbers[name] = 1
        distinct.append(unique)
    return distinct
