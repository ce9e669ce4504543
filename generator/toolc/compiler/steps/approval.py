"""What an approval covers: the preview's arguments, and the values that later writes send."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from toolc.compiler.steps.registry import Action
from toolc.diagnostics import Diagnostic
from toolc.expressions.dataflow import Flow, Part
from toolc.ir import Block
from toolc.loader import Node
from toolc.printer import Code, call, dict_of, given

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


def write_coverage(out: Block, write: Part, flow: Flow, repeats: bool) -> None:
    """Bind the approval to what is known of later writes, before one that may be the first."""
    if any(not earlier.guards and not earlier.is_opaque for earlier in flow.writes_before(write)):
        return
    known, late = flow.known_before(write, repeats), flow.late_reads(write)
    references = (found for part in flow.parts if part.feeds_write for found in part.references())
    names = list(dict.fromkeys(found.written for found in references if found.source in late))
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
    """Tell whether a step and each write before it have conditions, as in create-or-update."""
    return all(part.guards for part in (*flow.writes_before(step), step))
