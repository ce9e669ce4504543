"""Text for a chat that renders markup, written so that its reader sees every character."""

import re

_MARKDOWN = re.compile(
    r"[`*~\\]|<\S|&#?\w+;|\][(\[:]|(?<![^\W_])_|_(?![^\W_])|^ *([-+=#>:|]|\d+[.)]\s)",
    re.MULTILINE,
)
# jims-telegram converts Markdown with patterns that heed neither escapes nor code blocks. These are
# the places where a character without width keeps one of them from matching.
_TELEGRAM_SEAMS = re.compile(
    r"(?<=[*~@<])(?=[*~@<+_-])|(?<=\])(?=\()|(?<=\\)(?=[][()_])|^(?= *[-*>#\d])", re.MULTILINE
)
# A message holds 4,096 UTF-16 units, and a character takes up to two, or one and a seam.
_TELEGRAM_PART = re.compile(r".{1,1900}(?:\n|\Z)|.{1900}", re.DOTALL)


def for_markdown(text: str) -> str:
    """Put text in a code block if Markdown or HTML could act on it. Read as plain, it is whole."""
    if not _MARKDOWN.search(text):
        return text
    fence = max(["``", *re.findall("`+", text)], key=len) + "`"
    return f"{fence}\n{text}\n{fence}"


def for_telegram(text: str) -> list[str]:
    """Return numbered messages that jims-telegram can deliver, and that read as `text`."""
    # No spelling of a backtick gets through the converter.
    parts = _TELEGRAM_PART.findall(text.replace("`", "\\u0060"))
    if len(parts) > 1:
        parts = [f"({number}/{len(parts)}) {part}" for number, part in enumerate(parts, 1)]
    parts = [_TELEGRAM_SEAMS.sub("\u200b", part) for part in parts]
    # Two underscores on a line would vanish as italics, except in code.
    return [re.sub(r"_.*_", lambda run: re.sub("_+", r"`\g<0>`", run[0]), part) for part in parts]
