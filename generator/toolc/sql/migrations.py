"""The files of a schema, and the statements in them."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from toolc.diagnostics import Place, Span
from toolc.loader import read_text
from toolc.sql.layouts import migration_paths
from toolc.sql.tokens import Dialect, Token, as_spaces, tokenize

# The lines that begin a file's forward part and its undo part, for each tool that has both.
_SECTIONS = {
    "goose, sql-migrate": (r"--+ *\+(goose|migrate) +up\b", r"--+ *\+(goose|migrate) +down\b"),
    "dbmate": (r"--+ *migrate: *up\b", r"--+ *migrate: *down\b"),
    "node-pg-migrate": (r"--[ \t-]*up +migration", r"--[ \t-]*down +migration"),
    "Play": (r"(#|--).*!Ups", r"(#|--).*!Downs"),
    "node-sqlite": (r"-- +up *$", r"-- +down *$"),
    "MyBatis": (None, r"-- *// *@UNDO"),
    "tern": (None, r"--+ *create above / drop below"),
}
# A value that Flyway, MyBatis, goose or a Go template fills in.
PLACEHOLDER = r"\$\{[^{}\n]+\}|\{\{[^{}\n]+\}\}"
# The second form is a variable of psql, as Sqitch's scripts use.
_PLACEHOLDER_SCHEMA = re.compile(
    rf"""(["`])(?:{PLACEHOLDER})\1\.|(?<![\w"`])(?:{PLACEHOLDER})\.|(?<=\s):(?:\w+|"\w+")\."""
)
_VERSIONED = re.compile(r"/\*M?!\d*(.*?)\*/", re.DOTALL)
_END_OF_DATA = re.compile(r"^\\\.$|\Z", re.MULTILINE)
_END_OF_LINE = re.compile("$", re.MULTILINE)
_ROUTINES = ("procedure", "function", "trigger", "event")


def schema_files(path: Path, named_at: Place | None) -> list[Span]:
    """Read a file, or a folder's migrations in order. All that is kept stays in its place."""
    is_folder = "\0" not in str(path) and path.is_dir()
    paths = migration_paths(path, named_at) if is_folder else [path]
    return [Span(path, _as_sql(_forward(read_text(path, named_at).text))) for path in paths]


def _forward(text: str) -> str:
    """Blank the parts that undo."""
    for tool, (up, down) in _SECTIONS.items():
        lines = rf"(?im)^[ \t]*(?:(?P<up>{up or '(?!)'})|{down}).*"
        marks = list(re.finditer(lines, text))
        # With no `-- Up` before it, `-- Down` may be any comment.
        if not marks or (tool == "node-sqlite" and not marks[0]["up"]):
            continue
        if tool == "Play":
            # It ignores all before the first mark, and writes a semicolon in a statement twice.
            text = as_spaces(text[: marks[0].start()]) + text[marks[0].start() :].replace(
                ";;", "; "
            )
        for mark, end in zip(marks, [*(m.start() for m in marks[1:]), len(text)], strict=True):
            end = mark.end() if mark["up"] else end
            text = text[: mark.start()] + as_spaces(text[mark.start() : end]) + text[end:]
        break
    return text


def _as_sql(text: str) -> str:
    """Respell what only a migration tool understands."""
    # A table in a schema that is named at deployment is found through the search path.
    text = _PLACEHOLDER_SCHEMA.sub(lambda found: as_spaces(found[0]), text)
    # In Liquibase, the last statement of a changeset needs no semicolon.
    text = re.sub(r"(?im)^-- ?changeset .*", lambda found: ";".ljust(len(found[0])), text)
    return re.sub(r"(?im)^-- *(// *)?@(?=delimiter )", lambda found: as_spaces(found[0]), text)


def without_versions(text: str) -> str:
    """Open the comments in which a MySQL dump hides what an old server would not know."""
    return _VERSIONED.sub(lambda m: f"{m[1]}  ".rjust(len(m[0])), text)


def split_statements(text: str, dialect: Dialect) -> Iterator[list[Token]]:
    """Skip what is meant for a client: psql's commands and data, and `delimiter`."""
    statement: list[Token] = []
    delimiter, tokens = ";", tokenize(text, dialect)
    while token := next(tokens, None):
        resume = None
        cut = text.find(delimiter, token.start, token.end + 8) if token.key else -1
        if not statement and token.key in ("\\", "delimiter"):
            resume = _END_OF_LINE.search(text, token.end).end()  # type: ignore[union-attr]
            if token.key == "delimiter":
                delimiter = text[token.end : resume].strip() or ";"
        elif not statement and text.startswith("--", token.start):
            # MySQL wants a space after these, but Drizzle and Liquibase write their marks without.
            resume = _END_OF_LINE.search(text, token.end).end()  # type: ignore[union-attr]
        elif token.start <= cut < token.end and not (delimiter == ";" and _is_in_body(statement)):
            resume = cut + len(delimiter)
            # In `end$$`, a word runs into the delimiter.
            if word := text[token.start : cut]:
                statement.append(Token("word", word, token.start, cut, word.lower()))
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


def _is_in_body(statement: Sequence[Token]) -> bool:
    """Tell whether a routine's `begin` is still open. Most tools need no `delimiter` for one."""
    keys = [token.key for token in statement]
    head = keys[: keys.index("(")] if "(" in keys else keys
    kind = next((key for key in head if key in (*_ROUTINES, "table", "view", "index")), "")
    if keys[:1] != ["create"] or kind not in _ROUTINES:
        return False
    depth = brackets = 0
    for before, key, after in zip(keys, keys[1:], [*keys[2:], ";"], strict=False):
        brackets += (key == "(") - (key == ")")
        if key == "begin" and before != "." and not brackets:
            depth += 1
        # Only the `end` of a block follows a statement. That of a `case` expression does not.
        elif key == "end" and before in (";", "begin", "atomic"):
            depth -= after not in ("if", "loop", "while", "repeat", "case", "for")
    return depth > 0
