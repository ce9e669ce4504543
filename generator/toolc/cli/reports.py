"""Diagnostics, and other text from outside, on their way to a terminal or a program."""

import json
import re
import unicodedata
from collections import Counter

import click

from toolc.diagnostics import Diagnostic, Span, counted

_COLOURS = {"error": "red", "warning": "yellow", "info": "cyan"}
_LINE_WIDTH = 140
_CONTROLS = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]"
)


def printable(text: str) -> str:
    """Spell out what a terminal would obey or hide."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def echo(text: str, err: bool = False) -> None:
    click.echo(printable(text), err=err)


def report(diagnostics: list[Diagnostic], format: str = "text", err: bool = True) -> None:
    """Print diagnostics. Every format but text is for a program, and goes to standard output."""
    click.echo(formatted(diagnostics, format), err=err and format == "text", nl=False)


def formatted(diagnostics: list[Diagnostic], format: str) -> str:
    if format == "json":
        return json.dumps([_as_json(diagnostic) for diagnostic in diagnostics], indent=2) + "\n"
    if format == "text":
        return "".join(f"{render(diagnostic)}\n" for diagnostic in diagnostics)
    from toolc.cli import annotations

    return (annotations.sarif if format == "sarif" else annotations.github)(diagnostics) + "\n"


def tally(diagnostics: list[Diagnostic]) -> str:
    counts = Counter[str](diagnostic.severity for diagnostic in diagnostics)
    nouns = {"error": "error", "warning": "warning", "info": "note"}
    return ", ".join(counted(counts[key], noun) for key, noun in nouns.items() if key in counts)


def render(diagnostic: Diagnostic) -> str:
    span, colour = diagnostic.place.span, _COLOURS[diagnostic.severity]
    where = click.style(printable(f"{span.file}:{span.line}:{span.column}:"), bold=True)
    what = click.style(f"{diagnostic.severity}[{diagnostic.rule}]", fg=colour, bold=True)
    message = printable(diagnostic.message).replace("\n", "\\n")
    lines, margin = [f"{where} {what} {message}"], " " * len(str(span.line))
    if span.text:
        source, start, width = _excerpt(span)
        bar = click.style("|", fg="blue")
        lines.append(f" {click.style(str(span.line), fg='blue')} {bar} {source}")
        lines.append(
            f" {margin} {bar} {' ' * start}{click.style('^' * width, fg=colour, bold=True)}"
        )
    if diagnostic.help:
        help = printable(diagnostic.help).replace("\n", f"\n {margin}   ")
        lines.append(f" {margin} {click.style('= help:', fg='blue')} {help}")
    return "\n".join(lines) + "\n"


def _excerpt(span: Span) -> tuple[str, int, int]:
    """Return the line, or the part of a long one around the span, and the columns to mark."""
    line, at = span.source_line, span.column - 1
    first = max(at - _LINE_WIDTH // 2, 0) if len(line) > _LINE_WIDTH else 0
    last, end = first + _LINE_WIDTH, at + span.end - span.start
    before, marked, after = (
        printable(part).replace("\t", "    ")
        for part in (line[first:at], line[at : min(end, last)], line[min(end, last) : last])
    )
    before = ("…" if first else "") + before
    return (
        before + marked + after + ("…" if last < len(line) else ""),
        _width(before),
        max(_width(marked), 1),
    )


def _width(text: str) -> int:
    return sum(
        2 if unicodedata.east_asian_width(c) in "WF" else not unicodedata.combining(c) for c in text
    )


def _as_json(diagnostic: Diagnostic) -> dict[str, object]:
    span = diagnostic.place.span
    return {
        "rule": diagnostic.rule,
        "severity": diagnostic.severity,
        "message": diagnostic.message,
        "file": str(span.file),
        "line": span.line,
        "column": span.column,
        "tool": diagnostic.tool,
        "help": diagnostic.help or None,
    }
