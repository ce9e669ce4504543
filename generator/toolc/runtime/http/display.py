"""A reply as the result of a tool that has no `result`."""

import re
from collections.abc import Iterable, Sequence

from ..call import UNLIMITED_CHARS, current_call, room_left
from ..files import File
from ..functions.display import show_data
from ..functions.values import printed
from ..scalars import shorten
from ..string_types import BodyText, structured
from ..threads import computed
from .partial_replies import TOTAL_HEADERS, next_link, note_if_partial
from .responses import MalformedReply, Reply, page_text

# Where a server says that what it has made, or has begun, is to be found.
_PLACE_HEADERS = ("Location", "Content-Location", "Operation-Location", "Azure-AsyncOperation")


async def show_reply(reply: Reply, fields: Sequence[str] = (), headers: Iterable[str] = ()) -> str:
    """`headers` are shown below the body, with any other that the model needs to go on."""
    return await computed(_reply_text, reply, fields, headers)


def _reply_text(reply: Reply, fields: Sequence[str], headers: Iterable[str]) -> str:
    call = current_call()
    if call.max_chars == UNLIMITED_CHARS and call.purpose != "shown" and not (fields or call.query):
        # Another tool goes on to use the text, so it gets the text as it came.
        if reply.ok and (reply.data is None or isinstance(reply.data, str)):
            return reply.data or reply.text or ""
        if reply.ok and reply.kind == "csv":
            return BodyText.of(reply.text or "", reply.content_type)
    note_if_partial(reply)
    below = "".join(f"\n{line}" for line in _header_lines(reply, headers))
    return _body_text(reply, fields, len(below)) + below


def _header_lines(reply: Reply, documented: Iterable[str]) -> list[str]:
    places = _PLACE_HEADERS if reply.status in (201, 202, 204) else ["Location"]
    names = [*places, *(["Link"] if next_link(reply) else []), *TOTAL_HEADERS]
    call, lines, received = current_call(), [], dict(reply.headers.items())
    for key, name in {name.lower(): name for name in (*names, *documented)}.items():
        if received.get(key):
            value = call.secrets.redact_text(received[key])
            lines.append(f"[{name} header: {shorten(value, call.max_chars // 3)}]")
    return lines


def _body_text(reply: Reply, fields: Sequence[str], reserved: int) -> str:
    # CSV that is shown as it came need not be read, and so cannot be ambiguous.
    call = current_call()
    needs_records = bool(fields or (call.query and call.query.picks))
    if reply.ok and not needs_records and reply.kind == "csv" and (reply.text or "").strip():
        return show_data(reply.text, fields, reserved)
    try:
        data = structured(reply.data)
    except MalformedReply:
        if needs_records or reply.format:
            raise
        data = reply.text
        call.notes.append(f"[This reply is labelled as {reply.kind.upper()}, but is not valid.]")
    if data is None:
        return f"Done ({reply.status_line}, no content)." if reply.ok else f"{reply.status_line}."
    if isinstance(data, File):
        return printed(data)
    # What is served as plain text may be a file, whose own spelling matters.
    is_file = not (reply.format or re.search("^$|json|xml|html", reply.content_type))
    # In JSON a secret may be escaped, and is then found only in the parsed data.
    is_kept = (
        is_file and not call.secrets.has_redacted and len(reply.body) <= room_left() - reserved
    )
    if is_kept and not (needs_records or reply.base64_fields):
        data = reply.text
    elif isinstance(data, str) and "html" in reply.content_type and not reply.format:
        data = page_text(data)
    return show_data(data, fields, reserved)
