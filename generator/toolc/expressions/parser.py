"""Text to syntax trees: expressions, and the templates that hold them."""

import ast
import keyword
import re
import warnings
from dataclasses import dataclass, replace
from typing import Any

from toolc.diagnostics import Place, Problem
from toolc.expressions.hints import syntax_hint

MAX_EXPRESSION_CHARS = 2000
MAX_EXPRESSION_DEPTH = 40

_STRING = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_F_STRING = re.compile(rf"\b[fF](?:{_STRING})", re.DOTALL)
_TO_RESPELL = re.compile(rf"{_F_STRING.pattern}|{_STRING}|(?<=\.)[a-zA-Z]+\b|\s|#", re.DOTALL)
_PLACEHOLDER_TOKEN = re.compile(rf"{_STRING}|.", re.DOTALL)
_FORMAT = re.compile(r"(?:[^{}]?[<>^])?[-+ ]?0?(?:[1-9][0-9]{0,2})?,?(?:\.[0-9]{1,2}[fe%]|[fds%])?")
# Stands in for a line break inside quotes, which YAML produces and Python would refuse.
_LINE_BREAK = "\ue000"


@dataclass(frozen=True)
class Source:
    """An expression's text, which begins `offset` characters into the value at `place`."""

    text: str
    place: Place
    offset: int = 0
    # In a request, null must never pass as the text `n/a`.
    in_request: bool = False
    # True if its value may land in a template whose values are escaped.
    in_template: bool = False

    def bounds(self, node: ast.expr) -> tuple[int, int]:
        encoded = self._respelt.encode()
        start, end = node.col_offset, node.end_col_offset
        return len(encoded[:start].decode()) - 1, len(encoded[:end].decode()) - 1

    def written(self, node: ast.expr) -> str:
        start, end = self.bounds(node)
        return self.text[max(start, 0) : end].strip()

    def part(self, node: ast.expr) -> "Source":
        return replace(self, text=self.written(node), offset=self.offset + self.bounds(node)[0])

    def attribute(self, node: ast.Attribute) -> str:
        return self.written(node).rpartition(".")[2].strip()

    def string(self, node: ast.Constant) -> str:
        value = str(node.value)
        return value if _LINE_BREAK in self.text else value.replace(_LINE_BREAK, "\n")

    def problem(self, node: ast.expr, rule: str, message: str, help: str = "") -> Problem:
        start, end = self.bounds(node)
        if isinstance(node, ast.Attribute) and rule != "wrong-type":
            start = end - len(self.attribute(node))
        return self.problem_at(start, end, rule, message, help)

    def problem_at(self, start: int, end: int, rule: str, message: str, help: str = "") -> Problem:
        place = self.place.within(self.offset + max(start, 0), self.offset + end)
        return Problem(rule, message, place, help)

    def parse(self) -> ast.expr:
        size = len(self.text)
        if size > MAX_EXPRESSION_CHARS:
            message = f"This expression is longer than {MAX_EXPRESSION_CHARS:,} characters."
            raise self.problem_at(0, 20, "too-large", message, "Name its parts with `let`.")
        if not self.text.strip():
            raise self.problem_at(-1, size + 1, "syntax", "The expression is empty.")

        try:
            with warnings.catch_warnings(action="ignore"):
                parsed = ast.parse(self._respelt, mode="eval")
                _FStrings(self).visit(parsed)
                tree = parsed.body
        except (SyntaxError, ValueError) as error:
            at = min(max((getattr(error, "offset", 0) or 0) - 2, 0), size - 1)
            message = f"Cannot read the expression `{self.text.strip()}`."
            raise self.problem_at(at, at + 1, "syntax", message, syntax_hint(self.text)) from None
        except (RecursionError, MemoryError):
            tree = None
        level: list[ast.AST] = [tree] if tree else []
        for _ in range(MAX_EXPRESSION_DEPTH):
            level = [child for node in level for child in ast.iter_child_nodes(node)]
        if tree is None or level:
            message = f"This expression is nested more than {MAX_EXPRESSION_DEPTH} levels deep."
            raise self.problem_at(0, size, "too-large", message, "Name its parts with `let`.")
        return tree

    @property
    def _respelt(self) -> str:
        """The text on one line and in brackets, with every character in its old position."""
        return f"({_TO_RESPELL.sub(_respell, self.text)})"

    def position(self, start: int, end: int) -> dict[str, Any]:
        """Return the attributes of a node whose bounds are `start` and `end`."""
        first, last = (len(self._respelt[: at + 1].encode()) for at in (start, end))
        return {"lineno": 1, "col_offset": first, "end_col_offset": last}


class _FStrings(ast.NodeTransformer):
    """Parses each f-string as a template. Python 3.11 gives its parts no true positions."""

    def __init__(self, source: Source) -> None:
        self._source = source

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        source, written = self._source, self._source.written(node)
        if not isinstance(node.value, str) or not any(
            _F_STRING.fullmatch(token) for token in _TO_RESPELL.findall(written)
        ):
            return node
        if not _F_STRING.fullmatch(written):
            message = "An f-string cannot stand directly beside another text."
            raise source.problem(node, "syntax", message, "Join them with `+`.")
        start, end = source.bounds(node)
        whole, quote = source.position(start, end), written[-1]
        place = source.place.within(source.offset + start + 2, source.offset + end - 1)
        values: list[ast.expr] = []
        for part in parse_template(written[2:-1], place, source.in_request):
            if isinstance(part, str):
                text = ast.literal_eval(re.sub("[\r\n]", _LINE_BREAK, quote + part + quote))
                values.append(ast.Constant(text, **whole))
                continue
            inner = replace(
                part.source,
                place=source.place,
                offset=source.offset + start + 2 + part.source.offset,
            )
            tree, shift = inner.parse(), inner.offset - source.offset
            for child in ast.walk(tree):
                if isinstance(child, ast.expr):
                    first, last = inner.bounds(child)
                    vars(child).update(source.position(first + shift, last + shift))
            position = source.position(shift, shift + len(inner.text))
            values.append(
                ast.FormattedValue(tree, -1, ast.Constant(part.format, **whole), **position)
            )
        return ast.JoinedStr(values, **whole)


def _respell(match: re.Match[str]) -> str:
    token = match[0]
    if _F_STRING.fullmatch(token):
        token = f"u{token[1:]}"
    if token[-1] in "'\"":
        return re.sub("[\r\n]", _LINE_BREAK, token)
    if token.isspace():
        return " "
    # A field may be called `from` or `class`. Its true name is read back from the text.
    return "?" if token == "#" else "x" * len(token) if keyword.iskeyword(token) else token


@dataclass(frozen=True)
class Placeholder:
    source: Source
    format: str = ""


def parse_template(text: str, place: Place, in_request: bool) -> list[str | Placeholder]:
    parts: list[str | Placeholder] = []
    literal, at = "", 0
    while brace := re.compile(r"\{\{|\}\}|[{}]").search(text, at):
        literal += text[at : brace.start()]
        if len(brace[0]) == 2:
            literal, at = literal + brace[0][0], brace.end()
            continue
        if brace[0] == "}":
            span = place.within(*brace.span())
            raise Problem("syntax", "This `}` closes nothing.", span, "Write `}}` for a brace.")
        placeholder, at = _parse_placeholder(text, brace.end(), place)
        source = replace(placeholder.source, in_request=in_request)
        parts += [literal, replace(placeholder, source=source)]
        literal = ""
    return [part for part in (*parts, literal + text[at:]) if part]


def _format_hint(expression: str, spec: str) -> str:
    if "?" in expression:
        return "A choice is written `a if condition else b`."
    if re.search("%[A-Za-z]", spec):
        return f"Write `format_date({expression.strip()}, '{spec}')`."
    return "Formats look like `.2f`, `,.0f`, `.1%`, `.1e`, `03d` or `>10`. `{{` is a plain brace."


def _parse_placeholder(text: str, start: int, place: Place) -> tuple[Placeholder, int]:
    depth = 0
    for token in _PLACEHOLDER_TOKEN.finditer(text, start):
        if depth <= 0 and token[0] in (":", "}"):
            end = text.find("}", token.start())
            if end < 0:
                break
            spec = text[token.end() : end]
            if spec not in ("path", "raw") and (
                not _FORMAT.fullmatch(spec) or re.search(r"(,|^[-+ 0].*)s$", spec)
            ):
                raise Problem(
                    "syntax",
                    f"`{spec}` is not a format.",
                    place.within(token.end(), end),
                    _format_hint(text[start : token.start()], spec),
                )
            return Placeholder(Source(text[start : token.start()], place, start), spec), end + 1
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
    span = place.within(start - 1, start)
    raise Problem("syntax", "This `{` is never closed.", span, "Write `{{` for a plain brace.")
