"""The questions to ask: each tool's own, and those in a file."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from toolc.diagnostics import Diagnostic, Place, did_you_mean, listed
from toolc.ir import Project, Schema, Tool
from toolc.loader import Node, read
from toolc.loader.schema_errors import NOT_BLANK, FileFormat, with_keys
from toolc.runtime.errors import ArgumentError
from toolc.runtime.scalars import dump_json, is_number, number_text
from toolc.runtime.validation.arguments import check_value
from toolc.settings import Settings

VERSION = 1
# No tool can have this name, so it can stand for "no tool" in results.
NO_TOOL = "(none)"
_EXPECTATIONS = ("tool", "args", "forbidden", "answer_contains")
# An order's number, say, is taken as text.
_TEXT = {"type": ["string", "number"], "pattern": NOT_BLANK}
_TEXTS = _TEXT | {"type": ["string", "number", "array", "null"], "items": _TEXT}
_VALUES = {"type": ["object", "null"], "description": "Write `{name: value}`."}
_QUESTION = with_keys(
    {
        "ask": _TEXT | {"description": "The user's words."},
        "tool": _TEXT
        | {"type": ["string", "number", "null"], "description": "One tool, or `none`."},
        "args": _VALUES,
        "forbidden": _TEXTS,
        "answer_contains": _TEXTS,
        "context": _VALUES,
        "allow_errors": {"type": "boolean"},
    },
    required=["ask"],
    description="Write `- {ask: ..., tool: ...}`.",
)
_FORMAT = FileFormat(
    with_keys(
        {
            "version": True,
            "system": _TEXT | {"description": "The system prompt."},
            "context": _VALUES,
            "questions": {"type": ["array", "null"], "items": _QUESTION},
        },
        description="Begin with `questions:`, and list entries such as `- {ask: ..., tool: ...}`.",
    ),
    "A file of questions",
    "invalid-question",
    habits={"question": "ask"},
)


@dataclass(frozen=True)
class Question:
    ask: str
    place: Place
    # None when any tool will do.
    tool: str | None = None
    args: Mapping[str, Any] = field(default_factory=dict)
    forbidden: tuple[str, ...] = ()
    answer_contains: tuple[str, ...] = ()
    context: Mapping[str, Any] = field(default_factory=dict)
    allow_errors: bool = False

    @property
    def id(self) -> str:
        """What a saved run knows it by. A context value may be a secret, so this is a digest."""
        facts = dump_json([self.ask, self.tool, sorted(self.context.items())])
        return hashlib.sha256(facts.encode(errors="replace")).hexdigest()[:16]


@dataclass
class Suite:
    questions: list[Question] = field(default_factory=list)
    system: str = ""
    diagnostics: list[Diagnostic] = field(default_factory=list)


@dataclass(frozen=True)
class SettingsWithQuestions(Settings):
    """Keeps a file of questions from being read as a spec, as the settings' own file is."""

    given: Path | None = None

    @property
    def named_files(self) -> list[Path]:
        return [*super().named_files, *filter(None, [self.given])]


def load_suite(project: Project, file: Path | None, named_at: Place | None = None) -> Suite:
    reader = _Reader(project)
    if file:
        reader.read(read(file, named_at, reader.suite.diagnostics))
    # The file may repeat a tool's own question, to say more about it.
    refined = {(question.ask, question.tool) for question in reader.suite.questions}
    own = {
        (ask, tool.name): Question(ask, place, tool.name, context=reader.context)
        for tool in project.tools
        for ask, place in zip(tool.questions, tool.origin.questions, strict=True)
    }
    reader.suite.questions[:0] = [question for key, question in own.items() if key not in refined]
    return reader.suite


def chosen_by(pattern: str, questions: list[Question], tools: Iterable[str]) -> list[Question]:
    """A pattern stands for the tools that it matches, or else for words of a question."""
    named = {name for name in tools if fnmatchcase(name, pattern)}
    if named := named or ({NO_TOOL} if pattern == "none" else set()):
        return [q for q in questions if not named.isdisjoint([q.tool, *q.forbidden])]
    return [q for q in questions if pattern.casefold() in q.ask.casefold()]


class _Reader:
    def __init__(self, project: Project) -> None:
        self.suite = Suite()
        self.context: dict[str, Any] = {}
        self._tools = {tool.name: tool for tool in project.tools}
        self._context_schemas = project.context

    def read(self, root: Node) -> None:
        # A newer format would only give a list of unknown keys.
        if root.get("version", VERSION) != VERSION:
            message = f"This toolc reads version {VERSION} of the file of questions."
            help = f"If the file is of that version, write `version: {VERSION}` without quotes."
            self._error("invalid-question", message, root["version"], help)
            return
        problems = list(_FORMAT.problems(root))
        self.suite.diagnostics += [problem for _, problem in problems]
        if not problems and not root.value.keys() - {"version"}:
            self._error("missing-key", "This file has no `questions`.", root)
        malformed = {path[:2] for path, _ in problems}
        self.suite.system = _text(root["system"])
        self.context = self._values(root["context"], self._context_schemas, "context value")
        seen: dict[str, Question] = {}
        for node in (node for node in root["questions"] if node.path not in malformed):
            question = self._question(node)
            if (first := seen.setdefault(question.id, question)) is not question:
                message = f"This question is already asked at line {first.place.span.line}."
                self._error("repeated-question", message, question.place, "Merge the two.")
        self.suite.questions = list(seen.values())

    def _question(self, node: Node) -> Question:
        if "tool" not in node and not any(map(node.get, _EXPECTATIONS)):
            help = f"Add one of {listed(_EXPECTATIONS)}. `tool: none` expects no call."
            self._error("missing-key", "This question expects nothing.", node["ask"], help)
        tool = self._expected_tool(node["tool"]) if "tool" in node else None
        forbidden = tuple(self._tool_name(item) for item in _one_or_many(node["forbidden"]))
        if tool and tool in forbidden:
            message = f"`{tool}` is both expected and forbidden."
            self._error("invalid-question", message, node["forbidden"])
        if "args" in node and tool in (None, NO_TOOL):
            self._error("missing-key", "`args` needs a `tool` that takes them.", node["args"].key)
        args = self._arguments(node["args"], self._tools[tool]) if tool in self._tools else {}
        contains = tuple(map(_text, _one_or_many(node["answer_contains"])))
        context = self._values(node["context"], self._context_schemas, "context value")
        ask = _text(node["ask"])
        expected = tool, args, forbidden, contains
        allow_errors = node.get("allow_errors", False)
        return Question(ask, node["ask"], *expected, self.context | context, allow_errors)

    def _expected_tool(self, node: Node) -> str:
        if node.value is None or (node.value == "none" and "none" not in self._tools):
            return NO_TOOL
        return self._tool_name(node)

    def _tool_name(self, node: Node) -> str:
        name = _text(node)
        if name not in self._tools:
            message = f"There is no tool `{name}`.{did_you_mean(name, self._tools)}"
            self._error("unknown-name", message, node, f"The tools: {listed(self._tools)}.")
        return name

    def _arguments(self, node: Node, tool: Tool) -> dict[str, Any]:
        schema = tool.parameters
        definitions = {"$defs": schema.get("$defs", {})}
        rules = {name: rule | definitions for name, rule in schema["properties"].items()}
        optional = [name for name in rules if name not in schema.get("required", ())]
        return self._values(node, rules, "argument", optional)

    def _values(
        self, node: Node, rules: Mapping[str, Schema], noun: str, optional: list[str] | None = None
    ) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for name, child in node.items():
            if name not in rules:
                message = f"There is no {noun} `{name}`.{did_you_mean(name, rules)}"
                self._error("unknown-name", message, child.key, f"Known: {listed(rules)}.")
            elif child.value is None and name in (optional or ()):
                values[name] = None
            else:
                values[name] = self._fitted(child, rules[name])
        return values

    def _fitted(self, node: Node, schema: Schema) -> Any:
        """Refuse an expectation that no valid call could meet. It may leave keys out, though."""
        try:
            value, faults = check_value(node.value, schema)
        except ArgumentError as error:
            value, faults = None, [("", f"cannot be used: {error}")]
        for path, reason in faults:
            if "is required" not in reason:
                message = f"`{path or node.path[-1]}` {reason.rstrip('.')}."
                self._error("invalid-question", message, node)
        return value

    def _error(self, rule: str, message: str, place: Place, help: str = "") -> None:
        self.suite.diagnostics.append(Diagnostic(rule, message, place, help))


def _text(node: Node) -> str:
    return number_text(node.value) if is_number(node.value) else str(node.value or "")


def _one_or_many(node: Node) -> Iterator[Node]:
    if isinstance(node.value, list):
        yield from node
    elif node.value is not None:
        yield node
