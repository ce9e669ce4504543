"""The `Rule` and `Finding` types, and the decorator that defines a rule."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from toolc.diagnostics import Fix, Place, Severity
from toolc.lint.subject import Subject


@dataclass(frozen=True)
class Finding:
    message: str
    help: str = ""
    # By default, the tool's description.
    place: Place | None = None
    fix: Fix | None = None


Check = Callable[[Subject], Iterator[Finding]]


@dataclass(frozen=True)
class Rule:
    name: str
    severity: Severity
    # Markdown, whose first line is a summary.
    text: str
    # None for a warning that the compiler itself gives.
    check: Check | None = None
    fixable: bool = False
    needs_english: bool = False
    # True if a finding is about the whole project, and the tool only gives it a location.
    whole_project: bool = False

    @property
    def documentation(self) -> str:
        return inspect.cleandoc(self.text)

    @property
    def summary(self) -> str:
        return self.documentation.partition("\n")[0]


def rule(name: str, severity: Severity = "warning", **traits: bool) -> Callable[[Check], Rule]:
    """Turn a check into a rule. Its docstring is the rule's documentation."""
    return lambda check: Rule(name, severity, check.__doc__ or "", check, **traits)
