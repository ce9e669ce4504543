"""The errors that end a call."""

from typing import Self


class ToolError(Exception):
    """Ends a call with an error. The model reads the message."""

    # For the log. Unlike the message, these hold no argument and nothing of a reply's body.
    step: str | None = None
    service: str | None = None
    status: int | None = None
    cause: str | None = None

    def logged_as(self, cause: str, service: str | None = None, status: int | None = None) -> Self:
        self.cause = self.cause or cause
        self.service, self.status = self.service or service, self.status or status
        return self


class ArgumentError(ToolError, ValueError):
    """The arguments do not fit the tool's schema."""

    cause = "invalid arguments"


class RuleError(ToolError):
    """A business rule said no."""

    cause = "a rule refused"


class ChangedError(RuleError):
    """Something that an approval covers has changed since its preview."""

    cause = "changed since the preview"


class StillRunning(ToolError):
    """A job has outlasted its `poll`. The whole call ends, with this as a normal result."""


class LimitError(ToolError):
    """A budget is spent."""

    cause = "a budget is spent"


class StoreError(ToolError):
    """The store of drafts and budgets cannot be used."""

    cause = "the store is unavailable"
