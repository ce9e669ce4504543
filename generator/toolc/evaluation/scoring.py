"""Holds what happened against what a question expects."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from toolc.evaluation.questions import NO_TOOL, Question
from toolc.runtime.errors import ArgumentError
from toolc.runtime.models import plain
from toolc.runtime.scalars import dump_json, shorten
from toolc.runtime.validation.arguments import checked_arguments
from toolc.runtime.validation.constraints import comparable

# A refusal by one of a tool's rules is the tool at work, so it is not among these.
_FAILURES = ("error", "limited", "cancelled", "invalid")


@dataclass(frozen=True)
class Call:
    tool: str
    # As the model wrote them. None where a tool was only ranked.
    arguments: str | None = None
    # How an agent's call ended, in the words of `CallEvent.outcome`, and what an error said.
    outcome: str | None = None
    error: str | None = None


@dataclass
class Attempt:
    calls: list[Call] = field(default_factory=list)
    answer: str | None = None
    # Why the attempt could not be finished.
    error: str | None = None
    # Of the first request.
    prompt_tokens: int | None = None


@dataclass(frozen=True)
class Verdict:
    question: Question
    attempt: Attempt
    problems: list[str]

    @property
    def passed(self) -> bool:
        return not self.problems

    @property
    def chosen(self) -> str | None:
        """The tool to set against the expected one, unless an error came before any choice."""
        names = [call.tool for call in self.attempt.calls]
        if self.question.tool in names:
            return self.question.tool
        return names[0] if names else None if self.attempt.error else NO_TOOL


def judge(question: Question, attempt: Attempt, tools: Mapping[str, Any]) -> Verdict:
    problems = [attempt.error] if attempt.error else [*_problems(question, attempt, tools)]
    return Verdict(question, attempt, problems)


def _problems(question: Question, attempt: Attempt, tools: Mapping[str, Any]) -> Iterator[str]:
    names = dict.fromkeys(call.tool for call in attempt.calls)
    got = ", ".join(name if name in tools else f"{name} (no such tool)" for name in names)
    if question.tool == NO_TOOL:
        if names:
            yield f"expected no tool, got {got}"
    elif question.tool and question.tool in names:
        # A model that is told what was wrong may fix its call, so the best one counts.
        faults = [
            _argument_faults(question, call, tools[call.tool].parameters)
            for call in attempt.calls
            if call.tool == question.tool
        ]
        yield from min(reversed(faults), key=len)
    elif question.tool:
        yield f"expected {question.tool}, got {got or 'no tool'}"
    yield from (f"{name} is forbidden" for name in question.forbidden if name in names)
    if not question.allow_errors:
        yield from _failures(question, attempt.calls)
    for text in question.answer_contains:
        if _folded(text) not in _folded(attempt.answer or ""):
            answer = dump_json(shorten(attempt.answer or "", 200))
            yield f"the answer lacks {dump_json(text)}: {answer}"


def _failures(question: Question, calls: list[Call]) -> Iterator[str]:
    """Name each call that failed and was not made good by a later one."""
    fixed: set[tuple[str, str | None] | str] = set()
    found = []
    for call in reversed(calls):
        # Wrong arguments are made good by any others. Another failure needs the same call to work.
        key = call.tool if call.outcome == "invalid" else (call.tool, call.arguments)
        if call.outcome not in _FAILURES:
            fixed |= {call.tool, (call.tool, call.arguments)}
        elif key not in fixed and key != question.tool:
            said = shorten(call.error or call.outcome, 300)
            found.append(f"{call.tool} returned an error: {said}")
    yield from dict.fromkeys(reversed(found))


def _argument_faults(question: Question, call: Call, schema: dict[str, Any]) -> list[str]:
    try:
        given = checked_arguments(call.arguments, schema)
    except ArgumentError as error:
        first, *reasons = str(error).split("\n- ")
        return [f"invalid arguments: {'; '.join(reasons) or first}"]
    if call.outcome == "invalid":
        return [f"the tool refused the arguments: {shorten(call.error or '', 300)}"]
    faults = []
    for name, expected in question.args.items():
        default = schema["properties"][name].get("default") if expected is not None else None
        # The catalog holds a default as a float, and `plain` makes it exact.
        actual = given.get(name, plain(default))
        if not _matches(expected, actual):
            found = shorten(dump_json(actual), 200) if name in given else "nothing"
            faults.append(f"{name}: expected {dump_json(expected)}, got {found}")
    return faults


def _matches(expected: Any, actual: Any) -> bool:
    if isinstance(expected, dict) and isinstance(actual, dict):
        return all(_matches(value, actual.get(key)) for key, value in expected.items())
    if isinstance(expected, list) and isinstance(actual, list):
        return len(expected) == len(actual) and all(map(_matches, expected, actual))
    return bool(comparable(expected) == comparable(actual))


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())
