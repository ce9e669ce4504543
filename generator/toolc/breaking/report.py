"""The record of one change, and its formats for a terminal, a pull request or a program."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from toolc.diagnostics import counted
from toolc.runtime.scalars import shorten

Level = Literal["breaking", "compatible", "wording"]


@dataclass(frozen=True)
class Change:
    """`message` holds only our own words, so each format knows which text it has to quote."""

    level: Level
    rule: str
    message: str
    # An argument or a part of one, such as `lines[].sku`.
    path: str | None = None
    old: str | None = None
    new: str | None = None
    tool: str | None = None


def count_breaking(changes: list[Change]) -> int:
    return sum(change.level == "breaking" for change in changes)


VERSION = 1
_LEVELS = ("breaking", "compatible", "wording")
_VALUE_CHARS = 400
# GitHub takes a comment of at most 65,536 characters.
_MARKDOWN_CHARS = 60_000


def as_json(changes: list[Change]) -> str:
    keys = ("level", "rule", "tool", "path", "message", "old", "new")
    listed = [{key: getattr(change, key) for key in keys} for change in changes]
    return json.dumps({"version": VERSION, "changes": listed}, indent=2)


def as_text(changes: list[Change]) -> str:
    lines = []
    for title, group in _sections(changes):
        lines.append(f"{title}:")
        for change in group:
            lines.append(f"  {_sentence(change, _one_line)} [{change.rule}]")
            lines += [f"      {label}: {_one_line(text)}" for label, text in _values(change)]
        lines.append("")
    return "\n".join([*lines, _summary(changes)])


def as_markdown(changes: list[Change]) -> str:
    text, left = f"## Changes to the tools\n\n{_summary(changes)}", len(changes)
    for title, group in _sections(changes):
        text += f"\n\n### {title}\n"
        for change in group:
            if len(text) > _MARKDOWN_CHARS:
                return f"{text}\n\n{left:,} more are left out. `toolc breaking` lists them all."
            text += f"\n- {_sentence(change, _code)}"
            text += "".join(f"\n  - {label}: {_code(value)}" for label, value in _values(change))
            left -= 1
    return text


def _sections(changes: list[Change]) -> Iterator[tuple[str, list[Change]]]:
    for level in _LEVELS:
        if group := [change for change in changes if change.level == level]:
            yield level.capitalize(), group


def _summary(changes: list[Change]) -> str:
    counts = [counted(len(group), f"{title.lower()} change") for title, group in _sections(changes)]
    return f"{', '.join(counts) or 'No changes'}."


def _sentence(change: Change, quote: Callable[[str], str]) -> str:
    subject = ": ".join(quote(shorten(part, 200)) for part in (change.tool, change.path) if part)
    return f"{subject} {change.message}.".lstrip()


def _values(change: Change) -> list[tuple[str, str]]:
    old, new = change.old or "", change.new or ""
    # Cutting two long texts at their ends could hide the very place where they differ.
    shared = next((at for at, char in enumerate(old) if char != new[at : at + 1]), len(old))
    start = max(shared - 60, 0)
    if start and max(len(old), len(new)) > _VALUE_CHARS:
        old, new = f"…{old[start:]}", f"…{new[start:]}"
    pairs = (("was", old), ("now", new))
    return [(label, shorten(text, _VALUE_CHARS)) for label, text in pairs if text]


def _one_line(text: str) -> str:
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def _code(text: str) -> str:
    """Quote text as code, in which no link, mention or HTML takes effect."""
    line = _one_line(text)
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`"
