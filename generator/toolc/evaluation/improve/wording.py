"""A change to what one tool says, and what the linter makes of it."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from toolc.diagnostics import Diagnostic
from toolc.ir import Project, Tool
from toolc.lint import apply_settings, lint
from toolc.loader import Node
from toolc.runtime.scalars import dump_json
from toolc.settings import Settings

# The rule that reports each part as missing.
GAPS = {"use_when": "when-to-use", "avoid_when": "when-not-to-use"}
UNDESCRIBED = "undescribed-argument"


@dataclass(frozen=True)
class Wording:
    """Only what differs from the spec."""

    # By their keys in a spec: `description`, `use_when` and `avoid_when`.
    texts: Mapping[str, str] = field(default_factory=dict)
    arguments: Mapping[str, str] = field(default_factory=dict)
    questions: tuple[str, ...] = ()

    def __or__(self, later: "Wording") -> "Wording":
        return Wording(
            {**self.texts, **later.texts},
            {**self.arguments, **later.arguments},
            later.questions or self.questions,
        )

    def entries(self) -> Iterator[tuple[tuple[str, ...], Any]]:
        """Give each value with its path in the tool's spec."""
        yield from (((key,), text) for key, text in self.texts.items())
        if self.questions:
            yield ("questions",), list(self.questions)
        yield from ((("args", name, "description"), text) for name, text in self.arguments.items())

    def applied_to(self, tool: Tool) -> Tool:
        arguments = [
            replace(argument, schema=argument.schema | {"description": text})
            if (text := self.arguments.get(argument.name))
            else argument
            for argument in tool.arguments
        ]
        return replace(
            tool,
            summary=self.texts.get("description", tool.summary),
            use_when=self.texts.get("use_when", tool.use_when),
            avoid_when=self.texts.get("avoid_when", tool.avoid_when),
            arguments=tuple(arguments),
            origin=replace(tool.origin, imported=False)
            if "description" in self.texts
            else tool.origin,
        )


def reworded(project: Project, wordings: Mapping[str, Wording]) -> Project:
    tools = (wordings[t.name].applied_to(t) if t.name in wordings else t for t in project.tools)
    return replace(project, tools=tuple(tools))


def length(tool: Tool) -> int:
    return len(tool.description) + len(dump_json(tool.parameters))


def findings(project: Project, settings: Settings) -> list[Diagnostic]:
    """What would make `toolc lint` fail, under the project's own settings."""
    found = apply_settings(lint(project, settings), project, settings)
    return [finding for finding in found if finding.severity != "info"]


def objections(
    project: Project, drafts: Mapping[str, Wording], settings: Settings
) -> dict[str, list[str]]:
    """Give, by tool, the findings that its draft brings in, or was written to fix and leaves."""
    known = Counter(map(_identity, findings(project, settings)))
    found: dict[str, list[str]] = {}
    for finding in findings(reworded(project, drafts), settings):
        key, draft = _identity(finding), drafts.get(finding.tool or "")
        known[key] -= 1
        if known[key] >= 0 and not (draft and _is_about(finding, draft)):
            continue
        # A likeness is reported on the later tool, and a budget on none.
        named = [name for name in drafts if f"`{name}`" in finding.message]
        for name in [str(finding.tool)] if draft else named or drafts:
            found.setdefault(name, []).append(f"{finding.message} {finding.help}".strip())
    return found


def _identity(finding: Diagnostic) -> tuple[str | None, str, str]:
    """A budget that was already passed is the same finding, though its figure moves."""
    return finding.tool, finding.rule, re.sub(r"\d[\d,]*", "", finding.message)


def _is_about(finding: Diagnostic, draft: Wording) -> bool:
    if finding.rule == UNDESCRIBED:
        return any(f"`{name}`" in finding.message for name in draft.arguments)
    # A finding on a text is placed at that text's key in the spec.
    place = getattr(finding.place, "whole", finding.place)
    path = place.path if isinstance(place, Node) else ()
    if finding.rule in GAPS.values():
        return any(GAPS.get(key) == finding.rule for key in draft.texts)
    return any(path[2:] == (key,) for key in draft.texts)
