"""What an approved draft's requests, statements and functions returned.

If the draft ends partly done, the journal is stored with it. A resume runs the tool from the top,
and takes from the journal every result up to the last write that was done.
"""

import base64
import hashlib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from ..call import current_call
from ..errors import ToolError
from ..files import File
from ..gate import Intent, Write
from .snapshots import next_key, packed, unpacked


@dataclass(eq=False, repr=False)
class Entry:
    """One request, statement or function. Outside a draft, nothing is kept of it."""

    key: str = ""
    digest: str = ""
    write: Write | None = None
    # What an earlier run stored.
    earlier: Mapping[str, Any] | None = None
    value: Any = None
    has_value: bool = False
    has_succeeded: bool = False

    def replay(self) -> Any:
        assert self.earlier is not None
        if self.write:
            self.write.outcome = self.earlier["outcome"]
        if "value" not in self.earlier:
            raise ToolError("A write was done, but its reply was lost, so the rest cannot follow.")
        contents = self.earlier["files"].items()
        files = {digest: File("", base64.b64decode(text)) for digest, text in contents}
        return unpacked(self.earlier["value"], files)

    def record(self, value: Any, has_succeeded: bool = True) -> None:
        if self.key:
            self.value, self.has_value, self.has_succeeded = value, True, has_succeeded

    @property
    def is_settled(self) -> bool:
        return self.has_succeeded or (self.write is not None and self.write.outcome == "done")

    def stored(self) -> dict[str, Any]:
        files: dict[str, File] = {}
        value = {"value": packed(self.value, files)} if self.has_value else {}
        contents = {digest: base64.b64encode(it.content).decode() for digest, it in files.items()}
        outcome = self.write.outcome if self.write else None
        return {**value, "files": contents, "digest": self.digest, "outcome": outcome}


class Journal:
    def __init__(self, earlier: Mapping[str, Any], runs: int) -> None:
        self.earlier = earlier
        # How often the draft has been run before.
        self.runs = runs
        self.entries: list[Entry] = []

    def stored(self, declined: Collection[Write]) -> dict[str, Any]:
        """Keep what led up to a write that is done. A resume does all else again, on fresh data."""
        kept, acted = dict(self.earlier), list[str]()
        for entry in reversed(self.entries):
            if entry.write in declined:
                continue
            if entry.write and entry.write.outcome == "done":
                acted.append(entry.key)
            is_relied_on = any(not _are_siblings(entry.key, key) for key in reversed(acted))
            if entry.is_settled and is_relied_on:
                kept.setdefault(entry.key, entry.stored())
        return kept

    def forget_refusals(self, branch: str) -> None:
        """A function that failed may have failed because of these, so a resume sends them again."""
        for entry in self.entries:
            if entry.key.startswith(f"{branch}/") and entry.write:
                entry.has_succeeded = False


def _are_siblings(key: str, other: str) -> bool:
    """Tell whether two entries belong to different items of one `each`."""
    for own, theirs in zip(key.split("/"), other.split("/"), strict=False):
        if own != theirs:
            return own.startswith("branch ") and own.partition(".")[0] == theirs.partition(".")[0]
    return False


def journal_entry(kind: str, write: Write | None, intent: Callable[[], Intent]) -> Entry:
    """Begin an entry. If its `earlier` is set, the caller must `replay` it and send nothing."""
    journal = current_call().journal
    if journal is None:
        return Entry()
    key = next_key(kind)
    digest = hashlib.sha256(intent().whole.encode(errors="replace")).hexdigest() if write else ""
    entry = Entry(key, digest, write, journal.earlier.get(key))
    if entry.earlier is not None and entry.earlier["digest"] != digest:
        raise ToolError("The tool no longer takes the steps that it took before, so it stopped.")
    journal.entries.append(entry)
    return entry
