"""The state of one call."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, cast

from .errors import ToolError
from .gate import Gate
from .redaction import Redactor

if TYPE_CHECKING:
    from .drafts.journal import Journal
    from .query.records import RecordQuery

LOG = logging.getLogger("toolc")
DEFAULT_MAX_CHARS = 8000
DEFAULT_TIMEOUT = 10
MAX_WORK = 1_000_000
MAX_ACTIONS = 10_000
# Stands for no limit on the text of a called tool. `MAX_WORK` ends a call long before it.
UNLIMITED_CHARS = 10**12

# What a tool's result is for. See `truncation.Need`.
Purpose = Literal["shown", "computed", "required"]


class Preview(NamedTuple):
    """A tool's own text for `confirm`, and the arguments that its writes depend on."""

    text: str
    # Those that the text does not read.
    hidden: Sequence[str] = ()
    # Those that it reads, and may or may not show.
    mentioned: Sequence[str] = ()


@dataclass(eq=False, repr=False)
class Call:
    """All that one call of a tool keeps while it runs."""

    max_chars: int = DEFAULT_MAX_CHARS
    context: dict[str, Any] = field(default_factory=dict)
    preview: Preview | None = None
    # The values that writes will send, but that are read only after the first of them.
    late_values: list[str] = field(default_factory=list)
    draft_id: str | None = None
    # False once the tool's `confirm.when` has turned out false.
    wants_confirmation: bool = True
    # The tools, this one or those that it calls, whose `review` applies to this call.
    reviews: list[str] = field(default_factory=list)
    # True inside a called tool whose value a rule of its caller reads.
    checked_by_rule: bool = False
    # Set while a draft is carried out.
    journal: "Journal | None" = None
    settings: dict[str, Any] = field(default_factory=dict)
    # The conversation's memory as it was read, and the values that the call has set.
    memory: dict[str, Any] = field(default_factory=dict)
    remembered: dict[str, Any] = field(default_factory=dict)
    gate: Gate = field(default_factory=Gate)
    secrets: Redactor = field(default_factory=Redactor)
    notes: list[str] = field(default_factory=list)
    # What a draft keeps for its approval, and how many values of each kind have been asked for.
    kept: dict[str, Any] = field(default_factory=dict)
    turns: dict[str, int] = field(default_factory=dict)
    # The sentences that files were printed as, which no request may send in their place.
    described: set[str] = field(default_factory=set)
    # How many tools deep the running step is.
    depth: int = 0
    purpose: Purpose = "shown"
    work: int = 0
    actions: int = 0
    # Whether its own work may take long enough to keep the event loop from other calls.
    is_heavy: bool = False
    has_ended: bool = False
    # How the tool's own arguments get what a truncated result leaves out.
    advice: str = ""
    # What the model asked of a `queryable` tool's records.
    query: "RecordQuery | None" = None


CURRENT_CALL: ContextVar[Call] = ContextVar("toolc_call")


def current_call() -> Call:
    call = CURRENT_CALL.get(None)
    if call is None:
        raise RuntimeError("A handler runs only through `TOOLS[name].call(...)`.")
    return call


class _Overridden:
    def __init__(self, call: Call, own: dict[str, Any]) -> None:
        vars(self).update(own, _call=call)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._call, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._call, name, value)


@contextmanager
def overriding(**own: Any) -> Iterator[Call]:
    """Give the code in the block other values for some of the call's fields. It shares the rest."""
    token = CURRENT_CALL.set(cast(Call, _Overridden(current_call(), own)))
    try:
        yield current_call()
    finally:
        CURRENT_CALL.reset(token)


def room_left() -> int:
    """Return how long the result's text may be beside its notes."""
    call = current_call()
    return call.max_chars - sum(len(note) + 1 for note in call.notes)


def add_truncation_hint() -> int:
    """Tell the model how to get the rest. Returns the room that this takes."""
    call = current_call()
    if not call.advice or call.depth or call.advice in call.notes:
        return 0
    call.notes.append(call.advice)
    return len(call.advice) + 1


def from_context(name: str) -> Any:
    return current_call().context.get(name)


def charge(steps: int) -> None:
    """Count an expression's work, so that no argument or reply can make it take long."""
    call = current_call()
    call.work += steps
    # A thread cannot be cancelled, so work that nobody waits for any more ends here too.
    if call.work > MAX_WORK or call.has_ended:
        raise ToolError(f"There is too much data to work through (over {MAX_WORK:,} steps).")


def count_action() -> None:
    """Count a request, a query or a called tool. Lists of them multiply when they are nested."""
    call = current_call()
    call.actions += 1
    if call.actions > MAX_ACTIONS:
        raise ToolError(f"One call may take {MAX_ACTIONS:,} requests and steps; ask for less.")
