"""The errors that end a call."""


class ToolError(Exception):
    """Ends a call with an error. The model reads the message."""


class ArgumentError(ToolError, ValueError):
    """The arguments do not fit the tool's schema."""


class RuleError(ToolError):
    """A business rule said no."""


class LimitError(ToolError):
    """A budget is spent."""


class StoreError(ToolError):
    """The store of drafts and budgets cannot be used."""
