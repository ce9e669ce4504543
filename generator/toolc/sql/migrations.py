"""The files of a schema, and the statements in them."""

import re
from collections.abc import Iterator
from pathlib import Path

from toolc.diagnostics import Place, Problem, Span
from toolc.loader import read_text
from toolc.loader.text_files import BEFORE_READING
from toolc.sql.tokens import Dialect, Token, tokenize

# How golang-migrate, Diesel, Flyway and others name a file that undoes a migration.
_UNDOING_FILE = re.compile(r"(?i:(^|[._-])(down|rollback)\.sql$)|^U[\d._]+__")
# How goose, sql-migrate, dbmate and tern mark the two parts of one file.
_DIRECTION = re.compile(
    r"^[ \t]*--+ *(?:(?:\+goose|\+migrate|migrate:) *(up|down)\b|create above / drop below)",
    re.IGNORECASE | re.MULTILINE,
)
_VERSIONED = re.compile(r"/\*M?!\d*(.*?)\*/", re.DOTALL)
_END_OF_DATA = re.compile(r"^\\\.$|\Z", re.MULTILINE)
_END_OF_LINE = re.compile("$", re.MULTILINE)


def schema_files(path: Path, named_at: Place | None) -> list[Span]:
    """Read a file, or a folder's `.sql` files in name order, with numbers compared as numbers."""
    paths = [path]
    if "\0" not in str(path) and path.is_dir():
        if observe := BEFORE_READING.get(None):
            for folder in (path, *filter(Path.is_dir, path.rglob("*"))):
                observe(folder)
        found = [p for p in path.rglob("*.[sS][qQ][lL]") if not _UNDOING_FILE.search(p.name)]
        shown = [p for p in found if not any(n[0] == "." for n in p.relative_to(path).parts)]
        paths = sorted(filter(Path.is_file, shown), key=lambda p: _order(p.relative_to(path)))
        if not paths:
            raise Problem(
                "unreadable-file", f"`{path}` holds no .sql file.", named_at or Span(path)
            )
    return [Span(path, _upwards(read_text(path, named_at).text)) for path in paths]


def _order(path: Path) -> tuple[list[int], list[str]]:
    # Flyway's V1__ comes before V1.1__ and V1_1__.
    version = re.match(r"V([\d._]+?)__", path.name)
    numbers = [*map(int, re.findall(r"\d+", version[1])), -1] if version else [10**30]
    return numbers, [re.sub(r"\d+", lambda n: n[0].zfill(30), part) for part in path.parts]


def _upwards(text: str) -> str:
    """Blank the parts that undo, so that all else keeps its place."""
    marks = list(_DIRECTION.finditer(text))
    for mark, end in zip(marks, [*(m.start() for m in marks[1:]), len(text)], strict=False):
        if (mark[1] or "").lower() != "up":
            text = text[: mark.end()] + re.sub(".", " ", text[mark.end() : end]) + text[end:]
    return text


def without_versions(text: str) -> str:
    """Open the comments in which a MySQL dump hides what an old server would not know."""
    return _VERSIONED.sub(lambda m: f"{m[1]}  ".rjust(len(m[0])), text)


def split_statements(text: str, dialect: Dialect) -> Iterator[list[Token]]:
    """Pass over what is meant for a client: psql's commands and data, and `delimiter`."""
    statement: list[Token] = []
    delimiter, tokens = ";", tokenize(text, dialect)
    while token := next(tokens, None):
        resume = None
        if not statement and token.key in ("\\", "delimiter"):
            resume = _END_OF_LINE.search(text, token.end).end()  # type: ignore[union-attr]
            if token.key == "delimiter":
                delimiter = text[token.end : resume].strip() or ";"
        elif not statement and text.startswith("--", token.start):
            # MySQL wants a space after these, but Drizzle and Liquibase write their marks without.
            resume = _END_OF_LINE.search(text, token.end).end()  # type: ignore[union-attr]
        elif token.key and (cut := text.find(delimiter, token.start, token.end + 8)) in range(
            token.start, token.end
        ):
            resume = cut + len(delimiter)
            keys = [token.key for token in statement]
            if keys[:1] == ["copy"] and "stdin" in keys:
                resume = _END_OF_DATA.search(text, resume).end()  # type: ignore[union-attr]
            if statement:
                yield statement
            statement = []
        else:
            statement.append(token)
        if resume is not None:
            tokens = tokenize(text, dialect, resume)
    if statement:
        yield statement
