"""Split a description into plain sentences and words."""

import re
import string
from functools import lru_cache
from typing import NamedTuple

# Links stay marked, because a link often names another operation.
LINK_START, LINK_END = "\u27e6", "\u27e7"

# Some patterns take quadratic time, and anything longer than this is not a sentence.
_LONGEST_SENTENCE = 1000
_PUNCTUATION = dict.fromkeys(map(ord, set(string.punctuation + "\u2013\u2014") - {"'", "_"}), " ")
_PLACEHOLDER = (
    r"(?i)\W*(?:(?:todo|tbd|fixme)(?:\s*[:(-].*)?|lorem ipsum.*|n/?a|none|null|undefined|x{3,}"
    r"|placeholder|string|(?:no |tool |a )?desc(?:ription)?"
    r"(?: (?:goes )?here| available| provided)?|)\W*"
)
_SENTENCE_END = (
    r"[.!?\n](?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)"
    r"(?:(?<=\n)|\s+|$|(?<=[a-z]{2}\.)(?=[A-Z][a-z]+ ))"
)


def plain(text: str) -> str:
    """Drop HTML and Markdown. A line break remains only between blocks."""
    text = text.replace("\u2019", "'")
    if "```" in text:
        text = re.sub(r"(?s)```.*?```", "\n\n", text)
    if "<" in text:
        text = re.sub(r"<a\b[^<>]*>([^<>]*)</a>", rf"{LINK_START}\1{LINK_END}", text)
        text = re.sub(r"</?code>", "`", text)
        text = re.sub(r"(?i)</?(?:p|br|li|ul|ol|div|h\d|note|important|tr)\b[^<>]*>", "\n\n", text)
        text = re.sub(r"</?[A-Za-z][^<>]*>", " ", text)
    if "](" in text:
        text = re.sub(r"\[([^\[\]]*)\]\([^()]*\)", rf"{LINK_START}\1{LINK_END}", text)
    text = text.replace("**", "")
    if "\n" not in text:
        return " ".join(text.split())
    lines = "\n".join(" ".join(line.split()) for line in text.split("\n"))
    # Join wrapped lines: those that start in lower case, or follow a word in lower case.
    lines = re.sub(
        r"\n(?:(?<=[^\n:]\n)(?=[a-z`(\u27e6])|(?<=[a-z,]\n)(?=[A-Z]\w*[A-Z]))", " ", lines
    )
    return "\n".join(filter(None, (line.lstrip("#>*-\u2022 ") for line in lines.split("\n"))))


class Sentence(NamedTuple):
    text: str
    lower: str
    # Looking for a key word here is far quicker than trying a pattern.
    words: frozenset[str]


def sentences(prose: str, own_name: str = "") -> list[Sentence]:
    """Split plain text. The tool's own name is replaced with "this tool"."""
    if "_" in own_name and own_name in prose:
        prose = re.sub(rf"(?:the )?`?\b{re.escape(own_name)}\b`?(?: tool)?", "this tool", prose)
    # A heading such as "Use when:" belongs with the line below it.
    parts = re.split(_SENTENCE_END, prose.replace(":\n", ": "))
    return [_sentence(part[:_LONGEST_SENTENCE]) for part in map(str.strip, parts) if part]


@lru_cache(maxsize=4096)
def _sentence(text: str) -> Sentence:
    lower = text.lower()
    return Sentence(text, lower, frozenset(split_words(lower)))


def split_words(text: str) -> list[str]:
    return text.translate(_PUNCTUATION).split()


def is_placeholder(prose: str) -> bool:
    return len(prose) < 200 and re.fullmatch(_PLACEHOLDER, prose, re.S) is not None


def name_words(name: str) -> list[str]:
    """Split snake_case, kebab-case and camelCase, or a short text."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", name).lower())


@lru_cache(maxsize=4096)
def singular(word: str) -> str:
    """Undo the -s of a plural noun or of a verb in the third person."""
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith(("sses", "shes", "tches", "rches", "nches", "taches", "xes", "oes")):
        return word[:-2]
    return word[:-1] if word.endswith("s") and not word.endswith(("ss", "us", "is")) else word


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())
