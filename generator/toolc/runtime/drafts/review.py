"""Who has to approve a call: `confirm.when` and `review`."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ..call import current_call
from ..environment import environment
from ..errors import RuleError

APPROVALS_URL_VARIABLE = "TOOLC_APPROVALS_URL"


class Review(NamedTuple):
    # The scope that a reviewer must hold.
    by: str
    # The tool that is called when a draft enters review, and its arguments, given that draft.
    notify: str | None = None
    notify_with: Callable[[Any], Mapping[str, Any]] = lambda draft: {}


def confirm_if(condition: Callable[[], Any]) -> None:
    call = current_call()
    # A called tool writes under its caller's `confirm`.
    if not call.depth and call.gate.check is not None:
        call.wants_confirmation = _may_hold(condition)


def review_if(tool: str, condition: Callable[[], Any]) -> None:
    call = current_call()
    if tool in call.reviews or not _may_hold(condition):
        return
    if call.gate.check is None:
        # The build puts every review before the first write. This is the last line of defence.
        raise RuleError(f"`{tool}` needs a review, which this call has not had.")
    call.reviews.append(tool)


def review_in_advance(tool: str) -> None:
    """Ask for a called tool's review, whose `when` cannot be known before the first write."""
    if current_call().gate.check is not None:
        review_if(tool, lambda: True)


def draft_url(id: str) -> str:
    """Return the draft's page in the approval inbox, or nothing if its address is not set."""
    inbox = (environment().variable(APPROVALS_URL_VARIABLE) or "").strip().rstrip("/")
    return f"{inbox}/drafts/{id}" if inbox else ""


def _may_hold(condition: Callable[[], Any]) -> bool:
    """A condition that fails or is null counts as true, so that no fault can skip an approval."""
    try:
        value = condition()
    except Exception:
        return True
    return value is None or bool(value)
