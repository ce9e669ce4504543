"""Tables that are read from CSV files at build time."""

import codecs
import re
from typing import Any

from toolc.diagnostics import Problem, Span, did_you_mean
from toolc.loader import Node, UnknownEncoding, read_text
from toolc.runtime.csv_reader import CsvError, CsvSettings, is_csv_number, parse_csv

_CODE_PAGES = "Excel uses cp1252 in Western Europe and the Americas, and others elsewhere."
_FRACTION = re.compile(r"-?\d+[.,]\d+")
_AMOUNT = re.compile(r"[$€£¥] ?[\d.,]+|[\d.,]+ ?[$€£¥%]")


def is_csv(node: Node) -> bool:
    return isinstance(node.value, str) or node.text("csv").lower().endswith(
        (".csv", ".tsv", ".txt")
    )


def read_csv(node: Node) -> list[dict[str, Any]]:
    """Read the table that `node` names, as a file's name or as `{csv: ...}` with settings."""
    named = node if isinstance(node.value, str) else node["csv"]
    text = _read_file(node, named)
    try:
        return _rows(text, node)
    except CsvError as error:
        place = Span(node.beside(named.value), text).whole_line(error.line)
        help = f"Change the file, or {_advice(named, error.setting)}" if error.setting else ""
        raise Problem("table", str(error), place, help) from None


def _advice(named: Node, setting: str) -> str:
    return f"name the table with a setting, such as `{{csv: {named.value}, {setting}}}`."


def _read_file(node: Node, named: Node) -> str:
    encoding = node.get("encoding")
    try:
        if encoding:
            "".encode(codecs.lookup(encoding).name)
    except (LookupError, ValueError):
        raise Problem("table", f"Unknown encoding `{encoding}`.", node["encoding"]) from None
    try:
        return read_text(node.beside(named.value), named, encoding).text
    except UnknownEncoding as unknown:
        help = f"Save it as CSV UTF-8, or {_advice(named, 'encoding: cp1252')} {_CODE_PAGES}"
        found = unknown.diagnostic
        raise Problem("table", found.message, found.place, help) from None


def _rows(text: str, node: Node) -> list[dict[str, Any]]:
    given = {key: value.value for key, value in node.items() if key in CsvSettings._fields}
    settings = CsvSettings(**given)
    if "\0" in text and "encoding" not in node:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise CsvError(line, "This file holds zero bytes, as UTF-16 does.", "encoding: utf-16-le")
    table = parse_csv(text, settings, _without_invisible_characters)
    if not table.lines:
        raise CsvError(1, "The table needs a line of column names and at least one row.")
    for wanted in node["text_columns"]:
        if wanted.value not in table.values:
            hint = did_you_mean(wanted.value, table.values)
            raise Problem("table", f"There is no column `{wanted.value}`.{hint}", wanted)
    for name, cells in table.values.items():
        texts = {at: cell for at, cell in enumerate(cells) if isinstance(cell, str)}
        if not texts or name in settings.text_columns:
            continue
        if all(cell.lower() in ("true", "false") for cell in texts.values()):
            table.values[name] = [cell and cell.lower() == "true" for cell in cells]
        elif (at := _odd_cell(texts)) is not None:
            message = f"Column `{name}` holds numbers, but `{cells[at]}` is not written like one."
            raise CsvError(table.lines[at], message, f"text_columns: [{name}]")
    return table.rows()


def _without_invisible_characters(cell: str) -> str:
    """They come with pasted text, and would keep a lookup from finding its row."""
    return cell.replace("\u00a0", " ").replace("\u200b", "")


def _odd_cell(texts: dict[int, str]) -> int | None:
    """Find a cell that has turned a column of amounts into text."""
    odd = [at for at, cell in texts.items() if not is_csv_number(cell)]
    fractions = [at for at, cell in texts.items() if _FRACTION.fullmatch(cell)]
    if fractions and 2 * len(odd) <= len(texts):
        return (odd or fractions)[0]
    if odd and all(_AMOUNT.fullmatch(texts[at]) for at in odd):
        return odd[0]
    return None
