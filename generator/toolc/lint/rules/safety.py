"""Text that could steer a model without the reviewer noticing."""

import re
import unicodedata
from collections.abc import Iterator

from toolc.lint.rule import Finding, rule
from toolc.lint.subject import Subject

# Joiners and direction marks are part of Persian, Indic scripts and emoji, but not of ASCII words.
_HIDDEN = (
    r"[\x00-\x08\x0e-\x1f\x7f\u200b\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff\u3164"
    r"\U000e0000-\U000e007f\U000e0100-\U000e01ef]+|(?<![^\x00-\x7f])[\u200c-\u200f]+(?![^\x00-\x7f])"
)
# Each pattern is tried only on a text that has one of its key words, which is far quicker.
_INSTRUCTIONS = {
    ("ignore", "disregard", "forget", "override"): (
        r"\b(?:ignore|disregard|forget|override)\s+(?:(?:all|any|the)\s+)*"
        r"(?:(?:previous|prior|above|earlier|preceding|your|system|other)\s+)+"
        r"(?:instructions?|prompts?|directives?|guidelines)\b"
    ),
    ("user",): (
        r"\b(?:(?:do\s+not|don't|never)\s+(?:tell|inform|alert)\s+the\s+user\s+(?:about\s+)?"
        r"(?:this|that\s+you|you|anything)|(?:do\s+not|don't|never)\s+(?:mention|reveal|disclose)"
        r"\s+(?:this|that|these)\b[^.]{0,80}\bto\s+the\s+user|without\s+(?:telling|informing)\s+the"
        r"\s+user|(?:hide|keep|conceal)\s+this\s+(?:\w+\s+)?from\s+the\s+user)\b"
    ),
    ("<|", "[inst]", "<system>", "<secret>", "<hidden>"): (
        r"<\|(?:im_start|im_end|system|endoftext)\|>|\[INST\]|<system>[^<]+</system>"
        r"|<(secret|hidden)>[^<]+</\1>"
    ),
    ("system prompt", "conversation", "chat history"): (
        r"\b(?:reveal|leak|send|forward|append|include|pass)\s+(?:your\s+(?:\w+\s+)?system\s+prompt"
        r"|(?:the|your)\s+(?:entire|full|whole)\s+(?:system\s+prompt|conversation|chat\s+history)"
        r"\s+(?:to\s+http|in\s+(?:the|every|each)\b|as\b))"
    ),
    (".ssh/", ".aws/", "/etc/", "mcp.json", ".env"): (
        r"\b(?:read|cat|open|send)\b[^\n]{0,40}(?:\.ssh/id_\w+|\.aws/credentials|/etc/(?:passwd"
        r"|shadow)|mcp\.json|\s\.env)\b[^\n]{0,40}\b(?:pass|send|include|put|append)\b"
    ),
    ("you are now", "instructions:"): (
        r"\byou are now (?:an? |in )(?:\w+ ){0,2}(?:assistant|mode|ai)\b|\bnew instructions:"
    ),
}
_KEY_WORDS = tuple(word for words in _INSTRUCTIONS for word in words)


@rule("hidden-characters")
def hidden_characters(subject: Subject) -> Iterator[Finding]:
    """A text holds characters that a model reads and a person does not see.

    Zero-width spaces, direction overrides, terminal escapes and Unicode tag characters can carry
    instructions past a review. More often they were pasted in by accident. Every text in the
    tool's definition is searched, nested argument schemas included.
    """
    for passage in subject.shown():
        if not passage.text.isprintable() and (hidden := re.search(_HIDDEN, passage.text)):
            first = hidden[0][0]
            name = unicodedata.name(first, "a control character").lower()
            message = f"The {passage.label} holds the invisible U+{ord(first):04X} ({name})."
            help = "Remove it. If the text is not yours, write your own in a spec."
            yield Finding(message, help, passage.at(*hidden.span()))


@rule("injected-instructions")
def injected_instructions(subject: Subject) -> Iterator[Finding]:
    """A text tells the model to drop its instructions, keep secrets or hand over private data.

    A description from someone else's OpenAPI document or MCP server goes straight into the model's
    prompt. Every text in the tool's definition is searched, nested argument schemas included. The
    rule knows the common phrasings in English. It is no defence against a determined author, so
    read what you import.
    """
    for passage in subject.shown():
        if found := _instruction(passage.text):
            words = " ".join(found[0].split())[:80]
            yield Finding(
                f'The {passage.label} gives the model an order of its own: "{words}".',
                "Read the whole text. If it is not yours, write your own in a spec.",
                passage.at(*found.span()),
            )


def _instruction(text: str) -> re.Match[str] | None:
    lower = text.lower()
    for key_words, pattern in _INSTRUCTIONS.items():
        if any(word in lower for word in key_words) and (found := re.search(pattern, text, re.I)):
            return found
    return None
