"""Every text that Vedana's chat itself says to an end user."""

from collections.abc import Collection
from dataclasses import dataclass

from ...drafts.previews import NOT_KNOWN
from ...drafts.records import Draft


@dataclass(frozen=True)
class Wording:
    """What the chat says about drafts, and the replies that answer it."""

    question: str = 'Reply "yes" to confirm or "no" to cancel.'
    cancelled: str = "Cancelled. Nothing was done."
    yes: Collection[str] = ("yes", "y", "yes please", "confirm", "approve", "да", "подтверждаю")
    no: Collection[str] = ("no", "n", "no thanks", "cancel", "reject", "нет", "отмена")
    too_long: str = (
        "This is too long to show here, so it cannot be confirmed here and nothing was done."
        " An operator can read all of it with: toolc drafts show {id}"
    )
    # In a preview.
    run: str = "Run {tool}"
    run_with: str = "Run {tool} with"
    not_known: str = NOT_KNOWN
    # For each status of a draft. The spec's own `result` or `else` is used where there is one.
    done: str = "Done."
    in_review: str = "This has been passed on for review. I will tell you when it is decided."
    approved: str = "The reviewer approved this."
    rejected: str = "The reviewer declined this, so nothing was done."
    reason: str = "Reason: {reason}"
    partly_done: str = "Only a part of this could be done. Please contact us, so that we finish it."
    failed: str = "This did not work, and nothing was done."
    unknown: str = "It is not clear whether this worked. Please contact us before you try again."
    changed: str = "Things have changed in the meantime, so nothing was done. Please ask again."
    expired: str = "This has expired, so nothing was done. Please ask again."
    try_again: str = 'This could not be done just now. Reply "yes" to try again.'

    def preview(self, draft: Draft) -> str:
        """Return a draft's preview, with toolc's own lines in these words."""
        first, *rest = draft.preview.split("\n")
        own = {f"Run {draft.tool}": self.run, f"Run {draft.tool} with": self.run_with}
        lines = [own[first].replace("{tool}", draft.tool) if first in own else first, *rest]
        if rest and lines[-1].startswith(NOT_KNOWN):
            lines[-1] = self.not_known + lines[-1].removeprefix(NOT_KNOWN)
        return "\n".join(lines)

    def outcome(self, draft: Draft | None) -> str:
        if draft is None:
            return self.changed
        if draft.status == "rejected":
            if (draft.events and draft.events[-1].action == "withdrawn") or not draft.review_scopes:
                return self.cancelled
            reason = self.reason.replace("{reason}", draft.outcome) if draft.outcome else ""
            return f"{self.rejected} {reason}".strip()
        if draft.status in ("done", "refused") and draft.user_text:
            return draft.user_text
        return {
            "pending": self.try_again,
            "in review": self.in_review,
            "expired": self.expired,
            "refused": self.changed,
            "done": self.done,
            "partly done": self.partly_done,
            "dismissed": self.partly_done,
            "failed": self.failed,
        }.get(draft.status, self.unknown)
