"""Limits on lists. A list may be truncated for display, and for nothing else."""

import math
from typing import NamedTuple

from .call import Purpose, add_truncation_hint, current_call
from .errors import ToolError

ALL = math.inf


class Need(NamedTuple):
    """How many leading items of a step's list the rest of its tool reads, by purpose."""

    # For a rule, a preview, a write, a file or another tool.
    required: float = 0
    # For a value that the result works out, such as a total.
    computed: float = 0
    # For a list that the result prints.
    shown: float = 0

    def in_call(self) -> "Need":
        """Adjust for a called tool, whose result serves whatever purpose its caller has."""
        purpose, for_result = current_call().purpose, max(self.computed, self.shown)
        if purpose == "required":
            return Need(required=max(self.required, for_result))
        if purpose == "computed":
            return Need(self.required, computed=for_result)
        return self

    def purpose(self) -> Purpose:
        return "required" if self.required else "computed" if self.computed else "shown"


SHOWN = Need(shown=ALL)


class ListLimit:
    """One limit of a step, such as `max_rows`.

    The default is meant for display, so it rises to `ceiling` when the tool needs more.
    """

    def __init__(self, key: str, given: int | None, default: int, ceiling: int, need: Need) -> None:
        need = need.in_call()
        self._key = key
        self._read = max(need)
        if given is None:
            self.needed = max(need.required, need.computed)
            self.value = int(min(max(self.needed, default), ceiling))
        else:
            # The author chose how many to show, and a result says so.
            self.needed = need.required
            self.value = given

    def reached(self, kept: int, note: str, cause: str = "") -> None:
        """Fail if the items that were left out are needed. Otherwise add a note to the result."""
        if kept < self.needed:
            cause = cause or f"`{self._key}` is {self.value:,}"
            raise incomplete(f"{cause}. Ask for less, or have the spec raise that limit")
        notes = current_call().notes
        if kept < self._read and note not in notes:
            notes.append(note)

    def advise(self, kept: int) -> None:
        query = current_call().query
        if kept < self._read and not (query and query.filters):
            add_truncation_hint()


def incomplete(reason: str) -> ToolError:
    return ToolError(f"This tool needs a whole list, and got only a part of it: {reason}.")
