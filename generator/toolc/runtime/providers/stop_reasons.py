"""Tells from a reply's stop reason which of its tool calls the model did not finish."""

import re
from collections.abc import Mapping
from typing import Any

# vLLM gives the first, and beside it a `stop_reason` that is a token.
_REASON_KEYS = ("finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason")
# LangChain joins the reasons of a stream's chunks, so one may be repeated.
_FINISHED = re.compile(
    "(stop|end_turn|pause_turn|compaction|complete|completed|eos|eos_token|tool_use|tool_call"
    "|tool_calls|function_call|finish_reason_unspecified)+"
)
# These interrupt only the last call. Any other reason, such as a refusal, condemns the whole reply.
_TRUNCATED = re.compile(
    "(length|model_length|max_tokens|max_output_tokens|max_messages|model_context_window_exceeded"
    "|reasoning_deadline_exceeded|server_timeout|stop_sequence|steered|continuation|incomplete)+"
)


def member_of(holder: Any, name: str) -> Any:
    """Read a key of a mapping, or an attribute of anything else."""
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)


def stop_reason(holder: Any) -> str | None:
    """Return the reason that a reply, a choice or a call gives, whichever provider it is from."""
    reasons = [member_of(holder, key) for key in _REASON_KEYS]
    reasons += [member_of(member_of(holder, "incomplete_details"), "reason")]
    reasons += [member_of(holder, "status")]
    # Gemini's SDK gives an enum.
    return next((str(getattr(r, "name", r)).lower() for r in reasons if r), None)


def unfinished_error(reason: str | None, is_last: bool = True) -> str | None:
    """Return what to tell the model in place of running a call, or None if the call may run."""
    if not reason or _FINISHED.fullmatch(reason):
        return None
    if not _TRUNCATED.fullmatch(reason):
        return (
            f"This call was not run, because the provider stopped the reply ({reason}). Try again."
        )
    if not is_last:
        return None
    return (
        f"This call was not run, because the reply was cut off ({reason}) and its arguments may be"
        " incomplete. Make the call again, by itself and with shorter arguments if you can."
    )
