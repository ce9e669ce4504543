"""Hints for common YAML mistakes."""

import re

import yaml

from toolc.diagnostics import Diagnostic, Problem, Span
from toolc.loader.node import MAX_DEPTH

_QUOTE_IT = "Put the whole text in double quotes."
_CUT_AT_HASH = re.compile(r"[ \t]*(#(?:\{|\d|\w+\{| ?\{[\w.]+\}))")
_COLON = re.compile(r"\s*:")


def repeated_key(key: str, first: Span, again: Span) -> Diagnostic:
    message = f"The key `{key}` is repeated; it first appears on line {first.line}."
    return Diagnostic("repeated-key", message, again, "Keep one of the two.")


def in_value(file: Span, start: int, end: int) -> list[Diagnostic]:
    if (
        file.text[start : start + 1] in ("\u201c", "\u201e")
        and file.text[end - 1] in "\u201d\u201c"
    ):
        message = "These are typographic quotes, which YAML takes as part of the text."
        help = 'Use straight quotes: "like this".'
        return [Diagnostic("yaml-slip", message, file.within(start, end), help)]
    cut = _CUT_AT_HASH.match(file.text, end)
    if not cut:
        return []
    message = "YAML takes this `#` as the start of a comment, so the text is cut off here."
    return [Diagnostic("yaml-slip", message, file.within(*cut.span(1)), _QUOTE_IT)]


def in_flow_key(file: Span, start: int, end: int, is_first: bool) -> list[Diagnostic]:
    if _COLON.match(file.text, end):
        return []
    key, written = file.within(start, end), file.text[start:end]
    if is_first:
        message = f"Without quotes, YAML reads `{{{written}}}` as a mapping, not as a placeholder."
        return [Diagnostic("yaml-slip", message, key, f'Put it in quotes: "{{{written}}}".')]
    message = f"Inside `{{...}}` a comma ends the value, so `{written}` has become a key."
    return [Diagnostic("yaml-slip", message, key, "Put the text that holds the comma in quotes.")]


def too_deep(span: Span) -> Problem:
    return Problem("too-large", f"Nested more than {MAX_DEPTH} levels deep.", span)


def mapping_as_key(span: Span) -> Problem:
    return Problem("yaml-slip", "YAML reads these brackets as a key, not as text.", span, _QUOTE_IT)


def syntax_problem(error: yaml.YAMLError, file: Span) -> Problem:
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        control = re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]", file.text)
        if not control:
            return Problem("syntax", f"Invalid YAML: {error}", file)
        message = f"YAML does not allow the control character U+{ord(control[0]):04X}."
        return Problem("syntax", message, file.within(*control.span()), "Remove it.")
    problem, at = error.problem or "", error.problem_mark.index
    if "nesting depth" in problem:
        return too_deep(file.within(at, at + 1))
    if error.context_mark and re.search("quoted scalar|simple key", error.context or ""):
        at = at if "escape" in problem else error.context_mark.index
    span = file.within(at, at + 1)
    return Problem("syntax", f"Invalid YAML: {problem}.", span, _hint(problem, error.context, span))


def _hint(problem: str, context: str | None, span: Span) -> str:
    line = span.source_line
    before = line[: span.column - 1]
    if "\t" in line[: len(line) - len(line.lstrip())]:
        return "YAML is indented with spaces, never tabs."
    if line.lstrip().startswith("```"):
        return "This is a Markdown code fence. Remove it, and the one at the end."
    if "escape" in problem:
        return "In double quotes a backslash starts an escape. Use single quotes, or write `\\\\`."
    if "quoted scalar" in (context or ""):
        return "This quote is never closed."
    if "simple key" in (context or ""):
        return "A key needs a colon and a space after it."
    if re.search(r"[:-] +\{[^{}]*\}", before) and before.count("{") == before.count("}"):
        return f"Text that begins with `{{` is read as a mapping. {_QUOTE_IT}"
    if "mapping values" in problem and ": " in before:
        return f"A colon and a space inside text start a mapping. {_QUOTE_IT}"
    if "flow" in (context or ""):
        return "Close the bracket, or quote text that holds `{`, `}`, `[`, `]`, `,` or `: `."
    if before.strip():
        return f"Check the indentation here and above. If this is text: {_QUOTE_IT.lower()}"
    return "Check the indentation of this line and the one above it."
