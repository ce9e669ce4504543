"""The one type in which every stage reports a problem, and the place that it points at."""

import bisect
import difflib
import functools
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

Severity = Literal["error", "warning", "info"]
# Told a stage's name, how much of it is done, and how much there is.
Progress = Callable[[str, int, int], None]


@functools.lru_cache(maxsize=8)
def _line_ends(text: str) -> list[int]:
    return [end.start() for end in re.finditer("\n", text)]


@dataclass(frozen=True)
class Span:
    """Characters `start` to `end` of a file's `text`, in which every line ends in a line feed."""

    file: Path
    text: str = field(default="", repr=False, compare=False)
    start: int = 0
    end: int = 0

    @property
    def line(self) -> int:
        return bisect.bisect_left(_line_ends(self.text), self.start) + 1

    @property
    def column(self) -> int:
        return self.start - self.text.rfind("\n", 0, self.start)

    @property
    def source_line(self) -> str:
        end = self.text.find("\n", self.start)
        return self.text[self.start - self.column + 1 : None if end < 0 else end]

    @property
    def span(self) -> "Span":
        return self

    def within(self, start: int, end: int) -> "Span":
        return Span(self.file, self.text, self.start + start, self.start + end)

    def whole_line(self, number: int) -> "Span":
        """Point at a line of the same file, or at its last line if it has too few."""
        ends = [-1, *_line_ends(self.text), len(self.text)]
        number = max(min(number, len(ends) - 1), 1)
        return Span(self.file, self.text, ends[number - 1] + 1, ends[number])


class Place(Protocol):
    """Something in a file. Finding it in a large document takes time, so that is put off."""

    @property
    def span(self) -> Span: ...

    def within(self, start: int, end: int) -> Span:
        """Find characters `start` to `end` of the text value that is written here."""


@dataclass(frozen=True)
class Fix:
    """A mechanical repair: `replacement` takes the place of `span`."""

    span: Span
    replacement: str


@dataclass(frozen=True)
class Diagnostic:
    rule: str
    message: str
    place: Place
    help: str = ""
    severity: Severity = "error"
    tool: str | None = None
    fix: Fix | None = None
    # The `operations` entry that selected the tool in bulk. Such findings are summarised there.
    bulk: Place | None = None


class Problem(Exception):
    """Abandons one piece of work. Whoever catches it reports the diagnostic and carries on."""

    def __init__(self, rule: str, message: str, place: Place, help: str = "") -> None:
        super().__init__(message)
        self.diagnostic = Diagnostic(rule, message, place, help)


def has_errors(diagnostics: Iterable[Diagnostic]) -> bool:
    return any(diagnostic.severity == "error" for diagnostic in diagnostics)


def nearest(name: str, known: Iterable[str]) -> str | None:
    by_lower_case = {candidate.lower(): candidate for candidate in known}
    matches = difflib.get_close_matches(name.lower()[:200], by_lower_case, n=1)
    return by_lower_case[matches[0]] if matches else None


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Return a sentence to append to a message, or nothing when no name is near."""
    match = nearest(name, known)
    return f" Did you mean `{match}`?" if match else ""


def listed(names: Iterable[str], most: int = 12) -> str:
    quoted = [f"`{name}`" for name in names]
    more = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more or "none"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
