"""Guidance that has no set phrase, told by what a sentence is about.

After its first sentence a description speaks either of mechanics (arguments, replies, permissions)
or of the world in which the tool is chosen. A remark about the world that rules something out, or
hands it to another tool, says when not to use this one. One that ties the tool to a person or an
occasion says when to.
"""

import re
from collections.abc import Container, Iterator, Sequence
from itertools import pairwise

from toolc.lint.english.guidance import TOOL_NOUN
from toolc.lint.english.substance import substance
from toolc.lint.english.text import Sentence, name_words
from toolc.lint.english.verbs import is_verb, plain_form

# Reference documentation is long, and says "when" and "not" of much besides choosing a tool.
_MOST_SENTENCES, _MOST_WORDS = 5, 30
_MECHANICS = (
    r"[=<>{}\[\]\u27e6]|://|\b(?:param(?:eter)?|argument|field|flag|option(?:al(?:ly)?)?|header"
    r"|propert(?:y|ie)|attribute|value|filter|token|cursor|id|identifier|null|default|response"
    r"|result|output|input|permission|http|api|endpoint|operation|method|object|string|format)s?\b"
    r"|\b(?:return|requir|specif|provid|pagina|authenticat|authoriz|sort|omit|exceed|pass)"
    r"(?:e|es|s|ed|ing|y|ying|ies|ied|te[ds]?|t?ion)?\b|^note\b"
    r"|\byou (?:can|cannot|can't|must|may|don't have to)\b"
    r"|\b(?:twice|more than|undone|an error|more information|before (?:call|us)ing)\b"
)
_NAME = r"\b[a-z]+(?:_[a-z0-9]+)+\b(?<!_id)(?<!_ids)"
# What is done before or after the tool is no alternative to it.
_IN_TURN = (
    r"\b(?:first|before|after(?:wards?)?|then|next|once|later|from \w+_\w+ (?:to|and)|by \w+_\w+ to"
    r"|to (?:find|obtain|get)|instead of|rather than|unlike|same as|similar to|like|over|with"
    r"|(?:when|if) you)\b"
)
_THIS = rf"\b(?:this(?: {TOOL_NOUN})?|it|here)\b"
_DENIAL = r"\b(?:not|no|never|nothing|cannot|neither)\b|n't\b"
# A denial that does not point at the tool must be about what a tool takes on.
_TAKES_ON = (
    r"^\W*(?:not|no|never|can't|cannot|won't|doesn't|does not|isn't)\b"
    r"|\b(?:work|qualify|count|apply|covered|supported|included|handled|reason|point|need|job)\b"
)
# These rule a case out with no "not".
_AGAINST = (
    r"\b(?:elsewhere|outside|beyond|out of scope|off limits|exclud\w+|belongs?|missing from"
    r"|(?:is|are|works?) (?:an? )?(?:separate|different)\w*|(?:an)?other tools?|wrong"
    r"|mistake|poor|bad|overkill|too \w+ for|\w+less (?:if|for|when)|un\w+(?:ed|ble) for"
    r"|refrain|hold off|stay away|steer clear|leave it|better (?:served|off|handled))\b"
)
_OCCASION = (
    r"\b(?:when(?:ever)?|if|once|before|after|ahead of|during|while|where|until|in case|as soon as"
    r"|the moment|any ?time|at the (?:start|end)|for|who|should an?)\b"
)
_WANTING = (
    r"\b(?:ask(?:s|ed|ing)?|wants?|wonders?|questions?|(?:typical|common|example) \w+s|enquir\w+"
    r"|inquir\w+|needs? this|rel(?:y|ies) on (?:it|this)|this is the (?:\w+ )?(?:tool|one))\b"
)
_MEANT_FOR = r"^(?:it |this \w* ?)?(?:suits|serves|helps|aimed at|(?:triggers?|scope|when|for):)"


def remarks_when(sentences: Sequence[Sentence], name: str) -> bool:
    return any(
        _recommends(remark) and not re.search(f"{_DENIAL}|{_AGAINST}|{_NAME}", _main_clause(remark))
        for remark in _remarks(sentences, name)
    )


def remarks_when_not(
    sentences: Sequence[Sentence], name: str, tools: Container[str], arguments: Container[str]
) -> bool:
    for remark in _remarks(sentences, name):
        others = [
            other
            for other in re.findall(_NAME, remark)
            if other not in arguments and (other in tools or is_verb(name_words(other)[0]))
        ]
        is_alternative = others and not re.search(_IN_TURN, remark)
        if is_alternative or (not others and _rules_out(remark)):
            return True
    return False


def _remarks(sentences: Sequence[Sentence], name: str) -> Iterator[str]:
    if len(sentences) <= _MOST_SENTENCES:
        for (_, earlier, _), (_, lower, words) in pairwise(sentences):
            # "Lost your card? This is the tool" is one remark.
            if lower.startswith("this is the") and earlier != sentences[0].lower:
                lower = f"{earlier}: {lower}"
            is_plain = len(words) <= _MOST_WORDS and not re.search(_MECHANICS, lower)
            if is_plain and substance(lower, name):
                yield lower


def _main_clause(remark: str) -> str:
    """A denial within a condition or a relative clause describes the case: "if it does not fit"."""
    return re.sub(r"\b(?:if|when(?:ever)?|who|whose|that|which|where)\b(?! not)[^,;:]*", "", remark)


def _rules_out(remark: str) -> bool:
    if re.match(_MEANT_FOR, remark):
        return False
    main = _main_clause(remark)
    if re.search(_AGAINST, main) or main.startswith("when not"):
        return True
    return bool(re.search(_DENIAL, main) and re.search(f"{_THIS}|{_TAKES_ON}", main))


def _recommends(remark: str) -> bool:
    if re.search(f"{_MEANT_FOR}|{_WANTING}", remark):
        return True
    lead, *case = re.split(_OCCASION, remark, maxsplit=1)
    if not case:
        return False
    if not lead and ", " in remark and not remark.startswith("for"):
        # In "If the slot is full, it is overwritten" the occasion only changes what the tool does.
        outcome = remark.rpartition(", ")[2].removeprefix("then ")
        is_advice = outcome.startswith("this ") or is_verb(outcome.partition(" ")[0])
        return is_advice and re.search(_THIS, outcome) is not None
    opening = lead.partition(" ")[0]
    if opening.endswith("s") and is_verb(plain_form(opening)):
        # "Sends a copy for the archive" goes on with what it does. "Applies if..." does not.
        return len(lead.split()) <= 3 and not remark.startswith("for", len(lead))
    is_statement = re.search(r"\b(?:is|are|was|were|has|have|will|can|may|must|\w+s the)\b", lead)
    return not is_statement or re.search(r"\b(?:this|here)\W*$", remark) is not None
