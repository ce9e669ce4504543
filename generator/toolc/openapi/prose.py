"""A document's descriptions, without markup and boilerplate, which only cost tokens."""

import functools
import html
import re

TOOL_CHARS = 600
ARGUMENT_CHARS = 400

_BLOCK_TAGS = (
    "p|br|div|ul|ol|li|h[1-6]|table|thead|tbody|tr|td|th|dl|dt|dd|pre|hr|note|important|blockquote"
)
_INLINE_TAGS = "a|b|i|u|em|strong|code|span|img|sup|sub|small|tt|font|fullname|details|summary"
_CLEANING = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in (
        (r"(?is)<(script|style)\b.{0,5000}?</\1>|<!--.{0,5000}?-->", ""),
        (rf"(?i)</?(?:{_BLOCK_TAGS})(?:\s[^<>]*)?/?>", "\n"),
        (rf"(?i)</?(?:{_INLINE_TAGS})(?:\s[^<>]*)?/?>", ""),
        (r"!\[[^\[\]]*\]\([^()]*\)", ""),
        (r"\[([^\[\]]+)\]\((?:[^()\s]|\([^()]*\))*(?: \"[^\"]*\")?\)", r"\1"),
        (r"^[ \t]*(?:> ?)+|\[!(?:NOTE|WARNING|TIP|IMPORTANT|CAUTION)\]|^[ \t]*#{1,6} ", ""),
        (r"\*\*([^*\n]+)\*\*", r"\1"),
        (r"^[ |:=-]{3,}$", ""),
    )
]
# Most descriptions have none of the signs that these patterns look for.
_MARKUP = re.compile(r"[<>\[#*]|- `|^[ |:=-]{3,}$", re.MULTILINE)
# drf-spectacular lists an enum's values with their labels, as in "* `open` - Open".
_LABELLED_VALUE = re.compile(r"^[ \t]*[*-] `([^`\n]*)` - (.*)$", re.MULTILINE)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+(?=[A-Z\"'`*(])|\n\s*\n")
# Sentences that a model cannot act on.
_BOILERPLATE = re.compile(
    "|".join(
        (
            # Pointers to pages that it cannot open.
            r"^for (?:more|further|additional) (?:info|details)",
            r"^(?:to )?(?:learn|read|find out) more\b",
            r"^see (?:our|the) [\w ]{0,40}(?:docs|documentation|guide)\b",
            # Credentials and their rights, which the host supplies.
            r"\b(?:needs?|requires?|required|must have)\b.{0,80}\b(?:oauth|access tokens?)\b",
            r"\b(?:oauth|tokens?|api keys?)\b.{0,80}\b(?:needs?|requires?|must have)\b",
            r"`[\w:.]+` scope\b|^required scopes?",
            r"^requires authenticat|^authentication (?:is )?required",
            r"\bauthenticated users? must\b|\b(?:to|can) use this (?:endpoint|operation)\b",
            # Media types, which the handler chooses.
            r"\b(?:custom|specific) media types?\b|^\W*application/|^response will include `",
            # The absence of a rule.
            r"^[\w ]{0,30} is not case.sensitive\.$",
        )
    )
)


@functools.lru_cache(maxsize=20_000)
def plain_prose(text: str, most: int) -> str:
    """Clean a description and end it at a whole sentence, within `most` characters."""
    text = text[: 20 * most]
    if _MARKUP.search(text):
        text = _without_idle_labels(text)
        for pattern, replacement in _CLEANING:
            text = pattern.sub(replacement, text)
    kept, length = list[str](), 0
    for sentence in _SENTENCE_END.split(html.unescape(text)):
        sentence = " ".join(sentence.split())
        # The first sentence says what the thing is, even if that is a token or a media type.
        if not sentence or (kept and _is_boilerplate(sentence)):
            continue
        length += len(sentence) + 1
        if length > most:
            kept = kept or [f"{sentence[: most - 1].rpartition(' ')[0] or sentence[: most - 1]}…"]
            break
        kept.append(sentence)
    return " ".join(kept)


@functools.lru_cache(maxsize=20_000)
def _is_boilerplate(sentence: str) -> bool:
    return _BOILERPLATE.search(sentence.lower()) is not None


def _without_idle_labels(text: str) -> str:
    """Drop the labels that only respell their value, and run the others together."""

    def letters(words: str) -> str:
        return re.sub(r"[\W_]", "", words).lower()

    def entry(match: re.Match[str]) -> str:
        value, label = match[1], match[2].strip().rstrip(".")
        return "" if letters(value) == letters(label) else f"`{value}`: {label}."

    return _LABELLED_VALUE.sub(entry, text)


def operation_prose(summary: str, description: str) -> str:
    summary, description = plain_prose(summary, TOOL_CHARS), plain_prose(description, TOOL_CHARS)
    if not (summary and description):
        return summary or description
    opening = {word[:4] for word in re.findall(r"\w+", description[:200].lower())}
    repeats = all(word[:4] in opening for word in re.findall(r"\w{3,}", summary.lower()))
    if repeats and description[:3].lower() == summary[:3].lower():
        return description
    return plain_prose(f"{summary}{'' if summary[-1] in '.!?:' else '.'} {description}", TOOL_CHARS)
