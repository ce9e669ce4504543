"""Python source as a tree, and its printer.

Text from a spec or a document can enter the tree only as a `Text` or an `FString`, which are
escaped when printed. Printing is the same on every Python version.
"""

import functools
import json
import keyword
import re
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from typing import TypeAlias

WIDTH = 100

_NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9]+")
_OPENING = re.compile(r"[(\[{]")
_ESCAPES = {"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
# What counts as printable changes with Python's Unicode tables, so the unsafe ranges are spelt out.
_HIDING = (
    r"\x00-\t\x0b-\x1f\x7f-\xa0\xad\u061c\u180e\u2000-\u200f\u2028-\u202f\u205f-\u206f"
    r"\ud800-\uf8ff\ufeff\ufff0-\uffff\U000e0000-\U0010ffff"
)
_UNSAFE = re.compile(rf"[\\\n{_HIDING}]")


class Symbol(str):
    """A name that the module must import."""


@dataclass(frozen=True)
class Text:
    value: str


@dataclass(frozen=True)
class BlockText(Text):
    """Text in another language, such as SQL. It is printed in triple quotes, line for line."""


@dataclass(frozen=True)
class FString:
    """Literal `Text` parts, and code that gives text."""

    parts: tuple["Code", ...]

    @functools.cached_property
    def fields(self) -> list[str] | None:
        return _fields(self)


@dataclass(frozen=True)
class Group:
    """Items in brackets: on one line if they fit, otherwise one to a line."""

    open: str
    items: tuple["Code", ...]
    close: str
    separator: str = ","

    @functools.cached_property
    def line(self) -> str:
        # Each enclosing group asks for this while it looks for where to break.
        return _flat_group(self, '"')


# A plain `str` is trusted source, and a tuple is its parts one after another.
Code: TypeAlias = str | Text | FString | Group | tuple["Code", ...]


class Source:
    """Statements, with the names that they need imported."""

    def __init__(self, indent: int = 0) -> None:
        self.symbols: set[str] = set()
        self._lines: list[str] = []
        self.indent = indent

    def add(self, *parts: Code) -> None:
        self.symbols.update(symbols(parts))
        self._lines.append(" " * self.indent + render(parts, self.indent))

    def insert(self, at: int, line: str) -> None:
        if line or self._lines[at]:
            self._lines.insert(at, line and " " * self.indent + line)

    def blank(self, count: int = 1) -> None:
        if self._lines and self._lines[-1] and not self._lines[-1].endswith(":"):
            self._lines += [""] * count

    def extend(self, other: "Source") -> None:
        self.symbols |= other.symbols
        self._lines += other._lines

    @contextmanager
    def block(self, *opening: Code) -> Iterator[None]:
        self.add(*opening, ":")
        self.indent += 4
        yield
        self.indent -= 4

    def __str__(self) -> str:
        return "\n".join(self._lines)


def call(function: Code, *args: Code, **keywords: Code | None) -> Code:
    """Build a call. A plain name is imported, and a keyword given as None is left out."""
    if type(function) is str and function.isidentifier():
        function = Symbol(function)
    named = [(f"{name}=", value) for name, value in keywords.items() if value is not None]
    return (function, Group("(", (*args, *named), ")"))


def list_of(items: Iterable[Code]) -> Code:
    return Group("[", tuple(items), "]")


def dict_of(entries: Iterable[tuple[str, Code]]) -> Code:
    return Group("{", tuple((Text(key), ": ", value) for key, value in entries), "}")


def literal(value: object) -> Code:
    if isinstance(value, str):
        return Text(str(value))
    if isinstance(value, Decimal):
        return call("Decimal", Text(format(value, "f")))
    if isinstance(value, Mapping):
        return dict_of((key, literal(item)) for key, item in value.items())
    if isinstance(value, list | tuple):
        return list_of(map(literal, value))
    return repr(value)


def given(value: object) -> Code | None:
    """Return the code for an option, or None to leave out one that is not set."""
    return None if value is None or value in ("", (), [], {}) else literal(value)


def seconds(value: int | Decimal | None) -> Code | None:
    return None if value is None else repr(value if isinstance(value, int) else float(value))


def docstring(text: str, indent: int) -> str:
    """Write the first sentence of `text`, on one line."""
    sentence = re.split(r"(?<=[.!?])\s+(?=[A-Z])", " ".join(text.split()), maxsplit=1)[0]
    room = WIDTH - indent - 6
    while len(_escaped(sentence, '"')) > room:
        sentence = f"{sentence[: room - 1].rpartition(' ')[0] or sentence[: len(sentence) // 2]}…"
    return f'"""{_escaped(sentence, chr(34))}"""'


def identifier(text: str, taken: Container[str] = (), reserved: Container[str] = ()) -> str:
    """Make an ASCII name for `text` that is no keyword, and is not `taken` or `reserved`."""
    name = unique = _as_name(text)
    number = 1
    while keyword.iskeyword(unique) or unique in taken or unique in reserved:
        unique = f"{name}_{number if number > 1 else ''}"
        number += 1
    return unique


@functools.lru_cache(maxsize=10_000)
def _as_name(text: str) -> str:
    name = _NOT_IN_A_NAME.sub("_", text).strip("_") or "value"
    return f"n{name}" if name[0].isdigit() else name


@functools.lru_cache(maxsize=10_000)
def snake_case(text: str) -> str:
    # An acronym's plural stays whole: `listIDs` is `list_ids`.
    text = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z](?!s(?![a-z]))[a-z])", "_", text)
    return re.sub(r"[^a-z0-9]+", "_", text.lower()).strip("_")


def escape_unsafe(text: str) -> str:
    """Spell out, as JSON does, the characters that could hide or reorder text in a file."""
    return re.sub(f"[{_HIDING}]", lambda match: json.dumps(match[0])[1:-1], text)


def symbols(code: Code) -> Iterator[str]:
    waiting = [code]
    for part in waiting:
        if type(part) is str:
            continue
        if isinstance(part, tuple):
            waiting += part
        elif isinstance(part, Symbol):
            yield str(part)
        elif isinstance(part, (Group, FString)):
            waiting += part.items if isinstance(part, Group) else part.parts


def flat(code: Code, quote: str = '"') -> str:
    if isinstance(code, str):
        return code
    if isinstance(code, tuple):
        return "".join([part if isinstance(part, str) else flat(part, quote) for part in code])
    if isinstance(code, Group):
        return code.line if quote == '"' else _flat_group(code, quote)
    if isinstance(code, BlockText):
        return _triple_quoted(code.value)
    if isinstance(code, Text):
        return _quoted(code.value, quote)
    fields = code.fields if quote == '"' else None
    return flat(_joined(code), quote) if fields is None else f'f"{"".join(fields)}"'


def render(code: Code, indent: int = 0, column: int | None = None, after: int = 0) -> str:
    """Print `code` from `column`, leaving room for `after` characters on its last line."""
    column = indent if column is None else column
    line = flat(code)
    fits = column + len(line) + after <= WIDTH and "\n" not in line
    if fits or isinstance(code, str | BlockText) or line == '""':
        return line
    if isinstance(code, tuple):
        return _render_parts(code, indent, column, after)
    if isinstance(code, Group):
        return _render_group(code, indent)
    if isinstance(code, Text):
        return _render_text(code.value, indent)
    fields = code.fields
    longest = max(
        (len(f) for p, f in zip(code.parts, fields or (), strict=False) if not isinstance(p, Text)),
        default=0,
    )
    if fields is None or indent + 7 + longest > WIDTH:
        return render(_joined(code), indent, column, after)
    pieces = [
        (word, not isinstance(part, Text))
        for part, field in zip(code.parts, fields, strict=True)
        for word in (re.findall(r"[^ ]* |[^ ]+", field) if isinstance(part, Text) else [field])
    ]
    return _render_string(pieces, indent, line, is_format=True)


def _render_parts(parts: tuple[Code, ...], indent: int, column: int, after: int) -> str:
    printed, lines = [], [flat(part) for part in parts]
    for index, part in enumerate(parts):
        text = lines[index]
        if not isinstance(part, str):
            # What follows counts only as far as its own first chance to break.
            rest = "".join(lines[index + 1 :])
            bracket = _OPENING.search(rest)
            text = render(part, indent, column, bracket.end() if bracket else len(rest) + after)
        column = len(text) - text.rfind("\n") - 1 if "\n" in text else column + len(text)
        printed.append(text)
    return "".join(printed)


def _flat_group(group: Group, quote: str) -> str:
    items = f"{group.separator} ".join([flat(item, quote) for item in group.items])
    return items if _holds_only_generator(group) else f"{group.open}{items}{group.close}"


def _holds_only_generator(group: Group) -> bool:
    only = group.items[0] if len(group.items) == 1 and group.open == "(" else None
    return isinstance(only, Group) and only.open == "("


def _render_group(group: Group, indent: int) -> str:
    match group.items:
        case ():
            return group.open + group.close
        case (Group() as only,) if _holds_only_generator(group):
            return _render_group(only, indent)
        case (Group() as only,) if group.open == "(" and only.items:
            return f"({_render_group(only, indent)})"
        case (Text() | FString() as only,) if group.open == "(":
            # A string that is split over lines brings its own brackets.
            if (text := render(only, indent, column=WIDTH)).startswith("("):
                return text
    inner = indent + 4
    lines = [" " * inner + render(item, inner, after=1) + group.separator for item in group.items]
    return "\n".join([group.open, *lines, " " * indent + group.close])


@functools.lru_cache(maxsize=10_000)
def _render_text(text: str, indent: int) -> str:
    words = re.findall(r"[^ ]* |[^ ]+", _escaped(text, '"'))
    return _render_string([(word, False) for word in words], indent, _quoted(text, '"'))


def _render_string(
    pieces: list[tuple[str, bool]], indent: int, whole: str, is_format: bool = False
) -> str:
    lines: list[tuple[str, bool]] = []
    for piece, is_field in pieces:
        if lines and indent + 7 + len(lines[-1][0]) + len(piece) <= WIDTH:
            lines[-1] = (lines[-1][0] + piece, lines[-1][1] or is_field)
        else:
            lines.append((piece, is_field))
    if len(lines) < 2 and indent + 4 + len(whole) > WIDTH:
        return whole
    printed = []
    for text, has_field in lines:
        if is_format and not has_field:
            text = text.replace("{{", "{").replace("}}", "}")
        printed.append(f'{" " * (indent + 4)}{"f" if has_field else ""}"{text}"')
    return "\n".join(["(", *printed, " " * indent + ")"])


def _fields(string: FString) -> list[str] | None:
    """Print each part, or return None where Python 3.11 could not read it in an f-string."""
    fields = []
    for part in string.parts:
        if isinstance(part, Text):
            fields.append(_escaped(part.value, '"').replace("{", "{{").replace("}", "}}"))
            continue
        source = flat(part, "'")
        if re.search(r'["\\#]|^\{', source):
            return None
        fields.append(f"{{{source}}}")
    return fields


def _joined(string: FString) -> Code:
    return call((Text(""), ".join"), list_of(string.parts))


@functools.lru_cache(maxsize=10_000)
def _quoted(text: str, quote: str) -> str:
    if quote == '"' and text.count('"') > text.count("'"):
        quote = "'"
    return f"{quote}{_escaped(text, quote)}{quote}"


def _triple_quoted(text: str) -> str:
    lines = "\n".join(_UNSAFE.sub(_escape, line) for line in text.split("\n"))
    # An editor or a formatter would strip a space at the end of a line.
    lines = re.sub(r'"(?="|\Z)', r"\"", lines).replace(" \n", "\\x20\n")
    return f'"""\\\n{lines}"""' if "\n" in lines else f'"""{lines}"""'


def _escaped(text: str, quote: str) -> str:
    return _UNSAFE.sub(_escape, text).replace(quote, f"\\{quote}")


def _escape(match: re.Match[str]) -> str:
    point = ord(match[0])
    return _ESCAPES.get(match[0]) or (f"\\u{point:04x}" if point <= 0xFFFF else f"\\U{point:08x}")
