"""Parts of a long text: from an offset, or around each match of a search."""

import re

from ..scalars import shorten

_CONTEXT_CHARS, _FEW_MATCHES = 200, 5
# A row of a table begins with what identifies it.
_LINE_START_CHARS = 80
# In a table, a value's line breaks and bars are escaped.
_GAP = r"(?:\s|\\n)+"


def window(text: str, start: int, room: int, offset_name: str, find_name: str) -> tuple[str, str]:
    """Return the text from `start` that fits in `room`, and a note that says how to go on."""
    if len(text) - start <= room:
        return text[start:], ""

    def note(end: int) -> str:
        return (
            f"[Truncated: {len(text)} characters in all. Search with `{find_name}`,"
            f" or continue with {offset_name}={end}.]"
        )

    end = start + max(room - len(note(len(text))) - 1, 1)
    line_end = text.rfind("\n", (start + end) // 2, end + 1)
    if line_end > start:
        return text[start:line_end], note(line_end + 1)
    return text[start:end], note(end)


def found_passages(
    text: str, wanted: str, start: int, room: int, offset_name: str
) -> tuple[str, str]:
    """Return the passages that hold `wanted`, in any letter case, and a note if more do."""
    words = [re.escape(word).replace(r"\|", r"\\?\|") for word in wanted.split()]
    pattern = re.compile(_GAP.join(words), re.IGNORECASE)

    def note(position: int) -> str:
        return (
            f"[There are {count:,} matches. For more, search again with {offset_name}={position}.]"
        )

    count = sum(1 for _ in pattern.finditer(text))
    room -= len(note(len(text))) + 1
    passages, position = list[str](), start
    while match := pattern.search(text, position):
        first, last = _around(text, match, position)
        if count > _FEW_MATCHES:
            # Each match gets only its own line, so that more of them fit.
            first = text.rfind("\n", first, match.start()) + 1 or first
            last = min(last, (text.find("\n", match.end(), last) + 1 or last + 1) - 1)
        passage = f"[offset {first}] {_line_start(text, first)}{text[first:last]}"
        passage += "" if text[last : last + 1] in ("", "\n") else "…"
        if len(passage) > room and passages:
            return "\n".join(passages), note(first)
        passages.append(shorten(passage, max(room, 1)))
        # A match that the passage ends in the middle of is found again.
        inside = pattern.finditer(text, match.end(), last + len(wanted))
        position = next((it.start() for it in inside if it.end() > last > it.start()), last)
        room -= len(passage) + 1
    if passages:
        return "\n".join(passages), ""
    place = f" from offset {start} on" if start else ""
    return f"Not found{place} in the result, which has {len(text)} characters.", ""


def _around(text: str, match: re.Match[str], earliest: int) -> tuple[int, int]:
    """Take whole lines where they are short enough."""
    first = max(match.start() - _CONTEXT_CHARS, earliest)
    if first > earliest or text[first : first + 1] == "\n":
        first = text.find("\n", first, match.start()) + 1 or first
    last = min(match.end() + _CONTEXT_CHARS, len(text))
    if last < len(text) and (line_end := text.rfind("\n", match.end(), last + 1)) >= 0:
        last = line_end
    return first, last


def _line_start(text: str, position: int) -> str:
    start = text.rfind("\n", 0, position) + 1
    if position - start <= _LINE_START_CHARS:
        return text[start:position]
    return f"{text[start : start + _LINE_START_CHARS]}… "
