"""Approvals: who must approve, the preview's arguments, and the values that later writes send."""

import ast
import re
from collections.abc import Iterator, Mapping
from itertools import product
from typing import NamedTuple

from toolc.compiler.steps.registry import Action
from toolc.diagnostics import Diagnostic
from toolc.expressions.dataflow import Flow, Part
from toolc.ir import Block
from toolc.loader import Node
from toolc.printer import Code, Text, call, dict_of, given

# Such a value only points to what the first write made, which is no news to the person.
_IDENTIFIER = re.compile(r"(?i)(id|number|key|url|href|token|sha|name|location|\])$")

Actions = Mapping[Part, tuple[Node, Action]]


class Preview(NamedTuple):
    text: Code
    part: Part
    # The arguments that it is sure to show.
    shown: frozenset[str]

    def hidden(self, flow: Flow) -> list[str]:
        return sorted(name for name in flow.sent_arguments() if name not in self.part.sources())


def write_preview(out: Block, preview: Preview, flow: Flow) -> None:
    hidden = preview.hidden(flow)
    mentioned = sorted(flow.sent_arguments() - preview.shown - {*hidden})
    out.add(call("set_preview", preview.text, hidden=given(hidden), mentioned=given(mentioned)))


def write_unconditional_reviews(out: Block, write: Part, flow: Flow, actions: Actions) -> None:
    """Ask for the reviews whose `when` cannot be known before this write, if it is the first."""
    names = []
    for part in flow.writes[flow.writes.index(write) :]:
        node, action = actions[part]
        if "each" in node or not (part is write or _excludes(part, write)):
            names += [review.tool for review in action.reviews]
    for name in dict.fromkeys(names):
        out.add(call("review_in_advance", Text(name)))


def write_coverage(out: Block, write: Part, flow: Flow, repeats: bool) -> None:
    """Bind the approval to what is known of later writes, before one that may be the first."""
    if any(not earlier.guards and not earlier.is_opaque for earlier in flow.writes_before(write)):
        return
    known, late = flow.known_before(write, repeats), flow.late_reads(write)
    names = []
    for part in (part for part in flow.parts if part.feeds_write):
        for found in part.references():
            is_reply = found.source in flow.writes and part.role in ("write", "value")
            if found.source in late or (is_reply and not _IDENTIFIER.search(found.written)):
                names.append(found.written)
    names = list(dict.fromkeys(names))
    if known or any(names):
        values = dict_of((written, ("lambda: ", code)) for written, code in known.items())
        out.add(call("cover_later_writes", values, late=given([*filter(None, names)])))


def reads_to_write(flow: Flow, actions: Actions) -> bool:
    """Tell whether a tool's writes send values that the tool itself reads."""
    sources = (source for write in flow.writes for source in write.sources())
    is_direct = any(isinstance(source, Part) and source.role == "read" for source in sources)
    return is_direct or any(action.reads_to_write for _, action in actions.values())


def uncovered_reads(flow: Flow, actions: Actions) -> Iterator[Diagnostic]:
    """Report values that could have been read in time for the approval, and are not."""
    first, *later = flow.writes
    help = "If it has to be read so late, say `freeze: false` on this step."
    for part in flow.late_reads(first):
        node = actions[part][0]
        # A read that needs a write's reply, such as a job's id, cannot come any earlier.
        is_avoidable = part.sources().isdisjoint(flow.writes) and not _is_alternative(part, flow)
        if is_avoidable and node.get("freeze") is not False:
            message = (
                "A write sends what this step reads after the first write, so the person who"
                " approves cannot know it."
            )
            yield Diagnostic("uncovered-read", message, node, f"Move it before that write. {help}")
    for part in flow.writes:
        node, action = actions[part]
        is_late = part in later and not _is_alternative(part, flow)
        if (
            (is_late or "each" in node)
            and action.reads_to_write
            and node.get("freeze") is not False
        ):
            message = (
                "This tool reads values for its write after an earlier write, so the person who"
                " approves cannot know them."
            )
            advice = f"Read them first, and pass them under `with`. {help}"
            yield Diagnostic("uncovered-read", message, node, advice)


def _is_alternative(step: Part, flow: Flow) -> bool:
    """Tell whether a step runs only if no write before it has, as in create-or-update."""
    return all(_excludes(step, write) for write in flow.writes_before(step))


def _excludes(step: Part, other: Part) -> bool:
    return any(_exclude_each_other(*pair) for pair in product(step.guards, other.guards))


def _exclude_each_other(first: Part, second: Part) -> bool:
    try:
        ours, theirs = (_facts(guard.evaluations[0].written) for guard in (first, second))
    except (IndexError, SyntaxError):
        return False
    for (subject, value, holds), (other, other_value, other_holds) in product(ours, theirs):
        is_denied = value == other_value and holds != other_holds
        is_another_value = value and other_value and value != other_value and holds and other_holds
        if subject == other and (is_denied or is_another_value):
            return True
    return False


def _facts(condition: str) -> list[tuple[str, str, bool]]:
    """List what a condition says: a subject, the constant that it equals if any, and whether so."""
    facts, waiting = [], [(ast.parse(condition, mode="eval").body, True)]
    for node, holds in waiting:
        match node:
            case ast.UnaryOp(ast.Not(), operand):
                waiting.append((operand, not holds))
            case ast.BoolOp(operator, values) if isinstance(operator, ast.And) == holds:
                waiting += [(value, holds) for value in values]
            case ast.Compare(left, [ast.Eq() | ast.NotEq() as sign], [right]):
                is_equal = isinstance(sign, ast.Eq) == holds
                if isinstance(right, ast.Constant):
                    facts.append((ast.dump(left), ast.dump(right), is_equal))
                else:
                    facts.append((ast.dump(left) + ast.dump(right), "", is_equal))
            case _:
                facts.append((ast.dump(node), "", holds))
    return facts
