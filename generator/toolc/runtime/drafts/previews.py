"""What a person is shown before a write. No value can pass for the preview's own words."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ..call import Preview, current_call
from ..errors import ToolError
from ..files import file_digest, file_label, map_files
from ..models import plain
from ..scalars import dump_json, is_number, read_number, scalar_text

# What breaks a line, moves the cursor, turns the direction of text or cannot be seen.
_DECEPTIVE = re.compile(
    "[\x00-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u180e\u200b\u200e\u200f\u2028-\u202e"
    "\u2060-\u206f\u2800\u3164\ud800-\udfff\ufeff\uffa0\ufff9-\ufffb\U000e0000-\U000e0fff]"
    # These belong inside words and emoji. After a space they only make a wider blank.
    '|(?<![^\\s"])[\u17b4\u17b5\u180b-\u180f\u200c\u200d\ufe00-\ufe0f\U0001d159]+'
)
# A run of spaces makes a new line wherever text is wrapped.
_NEEDS_QUOTES = re.compile(r'^["\s]|\s$|\s{3}')
# Begins the name of each such part of a draft's digest.
LATER_VALUE = "later value "
NOT_KNOWN = "Not known until the first write is done:"
# No value can hold these, because control characters are shown as escapes.
_BLOCK_START, _BLOCK_END = "\x02", "\x03"
_NUMBER = re.compile(r"(?:(?<!\w)-)?\d+(?:,\d{3})*(?:\.\d+)?")


def set_preview(text: str, hidden: Sequence[str] = (), mentioned: Sequence[str] = ()) -> None:
    # A tool that is called by another writes under its caller's preview.
    if not current_call().depth:
        current_call().preview = Preview(text, hidden, mentioned)


def cover_later_writes(values: Mapping[str, Callable[[], Any]], late: Sequence[str] = ()) -> None:
    """Bind an approval to the values that later writes will send, as far as they are known."""
    call = current_call()
    if call.gate.check is None:
        return
    call.late_values += [name for name in late if name not in call.late_values]
    for name, compute in values.items():
        key = f"{LATER_VALUE}`{name}`"
        call.gate.covered[key] = call.gate.covered.get(key, "") + comparable_text(compute)


def comparable_text(compute: Callable[[], Any]) -> str:
    """Write a value so that an approval can tell whether it has changed."""
    try:
        return dump_json(map_files(plain(compute()), file_digest))
    except (ToolError, TypeError, LookupError, ArithmeticError):
        # It may belong to a step or a branch that will be skipped.
        return ""


def preview_text(tool: str, arguments: Mapping[str, Any]) -> str:
    """Return the whole preview. It shows each argument that a write depends on."""
    call = current_call()
    if (preview := call.preview) is None:
        lines, names = [f"Run {tool}{' with' if arguments else ''}"], list(arguments)
    else:
        lines = [preview.text]
        names = [
            name
            for name, value in arguments.items()
            if name in preview.hidden
            or (name in preview.mentioned and not _is_shown(value, preview.text))
        ]
    for name in names:
        value = arguments[name]
        lines.append(f"  {name}: {_block(value) if _has_lines(value) else quoted(value)}")
    if call.late_values:
        lines.append(f"{NOT_KNOWN} {', '.join(call.late_values)}")
    # A block begins and ends its own lines, whatever the text around it does.
    text = re.sub(f"(?: *\n)?{_BLOCK_START}", "\n", "\n".join(lines))
    text = re.sub(f"{_BLOCK_END} *\n?", "\n", re.sub(" +\n(?=  >)", "\n", text))
    return call.secrets.redact_text(text.strip("\n"))


def _is_shown(value: Any, text: str) -> bool:
    leaves = [value]
    for leaf in leaves:
        if isinstance(leaf, dict | list):
            leaves += leaf.values() if isinstance(leaf, dict) else leaf
    # Searching the text for very many values would take longer than it is worth.
    if len(leaves) * len(text) > 10_000_000:
        return False
    numbers = {read_number(found.replace(",", "")) for found in _NUMBER.findall(text)}

    def has_words(words: str) -> bool:
        return bool(words and re.search(rf"(?<!\w){re.escape(words)}(?!\w)", text))

    return all(
        leaf in numbers
        if is_number(leaf)
        else any(map(has_words, (preview_value(leaf), quoted(leaf))))
        for leaf in leaves
        if not isinstance(leaf, dict | list)
    )


def quoted(value: Any) -> str:
    """Write JSON on one line, with every character visible."""
    text = dump_json(map_files(value, file_label))
    text = _DECEPTIVE.sub(lambda found: json.dumps(found[0])[1:-1], text)
    text = re.sub(r"\s{9,}", lambda run: "".join(f"\\u{ord(c):04x}" for c in run[0]), text)
    return text.replace("\x7f", "\\u007f")


def preview_value(value: Any) -> str:
    """Print a value whole. Text stands as it is, unless it could deceive."""
    value = map_files(value, file_label)
    if isinstance(value, list):
        if any(isinstance(item, dict | list) for item in value):
            return "".join(f"\n  - {quoted(item)}" for item in value)
        return preview_items(value, ", ")
    if isinstance(value, dict):
        return quoted(value)
    if _has_lines(value):
        return _block(value)
    text = "n/a" if value is None else scalar_text(value)
    return quoted(text) if _DECEPTIVE.search(text) or _NEEDS_QUOTES.search(text) else text


def preview_formatted(text: str) -> str:
    """Print what a format such as `>10` gave, whose padding is the author's."""
    return text.replace(text.strip(" "), preview_value(text.strip(" ")), 1)


def preview_items(items: Iterable[Any], separator: str) -> str:
    mark = separator.strip() or separator
    return separator.join(
        quoted(item) if _has_lines(item) or (mark and mark in str(item)) else preview_value(item)
        for item in items
    )


def _has_lines(value: Any) -> bool:
    return isinstance(value, str) and "\n" in value


def _block(text: str) -> str:
    """Quote each line, as mail does, so that none can pass for a line of the preview."""
    lines = [
        quoted(line) if _DECEPTIVE.search(line) or re.search(r'^"|\s{9}', line) else line
        for line in re.split("\r?\n", text)
    ]
    return _BLOCK_START + "\n".join(f"  > {line}".rstrip(" ") for line in lines) + _BLOCK_END
