"""Run a tool with the model's `select`, `where`, `count_by`, `find` and `offset`."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..call import UNLIMITED_CHARS, current_call, overriding, room_left
from ..models import Args, plain
from ..results import Output
from ..scalars import truncated
from ..string_types import BrokenRules
from ..threads import computed, note_size
from .passages import found_passages, window
from .records import RecordQuery


@dataclass(frozen=True)
class Queryable:
    arguments: Sequence[str]
    # The fields that may be shown or filtered. None allows all.
    fields: Sequence[str] | None = None
    # The tool's own names for the arguments, where they differ.
    renamed: Mapping[str, str] = field(default_factory=dict)
    # True if the tool's own arguments choose a page, so that it never sees the whole list.
    sees_one_page: bool = False

    async def output(self, args: Args, run: Callable[[], Awaitable[Output]]) -> Output:
        names, values = {key: self.renamed.get(key, key) for key in self.arguments}, plain(args)
        given: dict[str, Any] = {key: values.get(name) for key, name in names.items()}
        query = None
        if "select" in names:
            query = RecordQuery(
                names, self.fields, given["select"], given.get("where"), given.get("count_by")
            )
            query.may_lack_records = self.sees_one_page
        with overriding(max_chars=UNLIMITED_CHARS, query=query):
            output = await run()
        if isinstance(output.text, BrokenRules):
            return output
        note_size(output.text)
        text = await computed(_part, output.text, given["find"], given["offset"], names, query)
        return output._replace(text=text)


def _part(
    whole: str,
    find: str | None,
    offset: int | None,
    names: Mapping[str, str],
    query: RecordQuery | None,
) -> str:
    call = current_call()
    # Offsets count in the redacted text, so that neither a search nor a cut can reach a secret.
    text = call.secrets.redact_text(whole)
    start = max(len(text) + offset, 0) if offset and offset < 0 else offset or 0
    find = (find or "").strip()
    if not (find or start) and len(text) <= room_left():
        return whole
    if not (find or start) and call.depth:
        # The model cannot pass an offset to a tool that another one calls.
        return truncated(text, room_left())
    lacks_some = any(note.startswith(("[There", "[Only", "[Not shown")) for note in call.notes)
    if query and query.is_table and (find or start):
        call.notes.append(f"[Columns: {text.partition(chr(10))[0]}]")
    if start >= len(text) > 0:
        return f"The result has only {len(text)} characters."
    if find and "where" in names and lacks_some and not call.depth:
        call.notes.append(
            f"[Only what is shown was searched. `{names['where']}` is not limited to that.]"
        )
    if find:
        part, note = found_passages(text, find, start, room_left(), names["offset"])
    else:
        part, note = window(text, start, room_left(), names["offset"], names["find"])
    if note and not call.depth:
        call.notes.append(note)
    return part
