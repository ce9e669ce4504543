"""The result of a call."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from .call import Call
from .files import File
from .functions.outgoing import UNDECODED
from .models import plain
from .scalars import truncated

_UNDECODED_NOTE = (
    "[Some characters could not be read, and show as \ufffd. The spec needs `reply.charset`.]"
)


@dataclass(frozen=True)
class Result:
    """What a call gives back. `text` is for the model, also when the call failed."""

    text: str
    is_error: bool = False
    # Set when the call stopped before a write, to wait for a person's approval.
    draft_id: str | None = None
    preview: str | None = None
    # Set by a tool that has `data`. Fractions in it are exact, as `Decimal`.
    data: Any = None
    files: Sequence[File] = ()
    # True if the draft waits for a reviewer, so the user is not to be asked about it.
    in_review: bool = False
    # What an end user may be shown: the spec's own `result` or `else`, without notes for a model.
    user_text: str | None = field(default=None, compare=False, repr=False)

    @property
    def needs_confirmation(self) -> bool:
        return self.draft_id is not None and not self.in_review

    def __str__(self) -> str:
        return self.text


class Output(NamedTuple):
    """What a handler returns when it has more than text."""

    text: str
    data: Any = None
    files: Sequence[File] = ()


def _clean_text(text: str, call: Call) -> str:
    # No host could pass on a lone surrogate.
    text, count = UNDECODED.subn("\ufffd", call.secrets.redact_text(text))
    if count and _UNDECODED_NOTE not in call.notes:
        call.notes.append(_UNDECODED_NOTE)
    return str(text)


def redacted_output(output: Output, call: Call) -> Output:
    def clean(value: Any) -> Any:
        if isinstance(value, File):
            value = value.fields()
        if isinstance(value, dict):
            return {clean(key): clean(item) for key, item in value.items()}
        if isinstance(value, list):
            return [clean(item) for item in value]
        return _clean_text(value, call) if isinstance(value, str) else value

    return output._replace(text=clean(output.text), data=clean(plain(output.data)))


def finished(result: Result, call: Call) -> Result:
    """Make a result fit to leave the call: true about its writes, free of secrets, and short."""
    text = result.text
    if result.user_text is not None:
        result = replace(result, user_text=_clean_text(result.user_text, call))
    if result.is_error and (done := call.gate.count("done") - call.gate.idle_writes):
        writes = "The write was" if done == 1 else f"{done} writes were"
        text = f"{writes} done and must not be repeated, but what followed failed: {text}"
    if call.gate.count("unknown"):
        text = f"Outcome unknown: the write may have been made, so check before a retry. {text}"

    text = _clean_text(text, call)
    notes = _clean_text("".join(f"\n{note}" for note in call.notes), call)
    if result.draft_id and len(text) + len(notes) > call.max_chars:
        notes += (
            f"\n[The preview is truncated. Read it all with `toolc drafts show {result.draft_id}`.]"
        )
    text = truncated(text, max(call.max_chars - len(notes), 1)) + notes
    return replace(result, text=text[: call.max_chars])
