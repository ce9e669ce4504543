"""Guidance that has no set phrase, told by what a sentence is about.

After its first sentence a description speaks either of mechanics (arguments, replies, permissions)
or of the world in which the tool is chosen. A remark about the world that rules something out, or
hands it to another tool, says when not to use this one. One that ties the tool to a person or an
occasion says when to. Writers give the two together, so beside one a hint of the other is enough.
"""

import re
from collections.abc import Container, Sequence
from functools import lru_cache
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
    r"(?:e|es|s|ed|y|ying|ies|ied|te[ds]?|t?ion)?\b|^note\b"
    r"|\byou (?:can|cannot|can't|must|may|don't have to)\b"
    r"|\b(?:twice|more than|undone|an error|more information|before (?:call|us)ing)\b"
)
_NAME = r"\b[a-z]+(?:_[a-z0-9]+)+\b(?<!_id)(?<!_ids)(?<!_at)"
# What is done before or after the tool is no alternative to it.
_IN_TURN = (
    r"\b(?:(?:first|next|later)(?! \d| \w+s\b)|before|after(?:wards?)?|then|once"
    r"|from \w+_\w+ (?:to|and)|by \w+_\w+ to"
    r"|to (?:find|obtain|get)|instead of|rather than|unlike|same as|similar to|like|over|with"
    r"|(?:when|if) you)\b"
)
_THIS = rf"\b(?:this(?: {TOOL_NOUN})?|it|here)\b"
_DENIAL = r"\b(?:not|no|never|nothing|cannot|neither)\b|n't\b"
# A denial that does not point at the tool must be about what a tool takes on.
_TAKES_ON = (
    r"^\W*(?:not|no|never|cannot|does not|\w+n't|\w+s nothing)\b"
    r"|\b(?:work|qualify|count|apply|covered|supported|included|handled|reason|point|need|job)\b"
)
_TICKS, _CROSSES = "\u2705\u2713\u2714", "\u274c\u2717\u26d4\U0001f6ab"
# These rule a case out with no "not".
_AGAINST = (
    r"\b(?:elsewhere|outside|beyond|out of scope|off limits|exclud\w+|belongs?|missing from"
    r"|(?:is|are|works?) (?:an? )?(?:separate|different)\w*|(?:(?:an)?other|own|dedicated) tools?"
    r"|(?<!with the )(?<!with a )(?:wrong|mistake|poor|bad)|overkill|too \w+ for"
    r"|\w+less (?:if|for|when)|un\w+(?:ed|ble) for"
    r"|refrain|hold off|stay away|steer clear|leave it|better (?:served|off|handled))\b"
    rf"|^(?:[{_CROSSES}]|exceptions?:)"
)
_OCCASION = (
    r"\b(?:when(?:ever)?|if|once|before|after|ahead of|during|while|where|until|in case|as soon as"
    r"|the moment|any ?time|at the (?:start|end)|who|should an?"
    r"|for(?! \w+ (?:second|minute|hour|day|week|month|year)s?\b))\b"
)
_WANTING = (
    r"\b(?:ask(?:s|ed|ing)?|wants?|wonders?|questions?|(?:typical|common|example) \w+s|enquir\w+"
    r"|inquir\w+|needs? this|rel(?:y|ies) on (?:it|this)|this is the (?:\w+ )?(?:tool|one))\b"
)
_MEANT_FOR = (
    r"^(?:it |this \w* ?)?(?:suits|serves|helps|aimed at|applies to|(?:triggers?|scope|when|for):)"
    rf"|^[{_TICKS}]"
)
# A plain fact has none of these: a label, a quoted request, someone who is narrowed down ("drivers
# looking for..."), or the tool as an object.
_HINTS_WHEN = (
    r"^[\w ]{2,20}:|\?|\b(?:people|anyone|someone)\b|\w{3}s (?:whose|with an?|\w{2,}ing)\b"
    r"|^\w+s with\b|\w (?:it|this|here)\b(?! (?:is|was|has|\w+s)\b)"
)
# Nor of these: a second label, a denial, a contrast, or what ought to be done.
_HINTS_WHEN_NOT = (
    rf"^[\w ]{{2,20}}:|{_DENIAL}|\b(?:instead|rather|own|(?:an)?other|else|but|so|except|avoid"
    r"|should|must|ha(?:ve|s) to|needs? to|(?:to|for|by) (?:it|this))\b"
)


def remarks_when(sentences: Sequence[Sentence], name: str) -> bool:
    return any(_recommends(remark) and _is_for(remark) for remark in _remarks(sentences, name))


def hints_when(sentences: Sequence[Sentence], name: str) -> bool:
    remarks = _only_remarks(sentences, name)
    return any(re.search(_HINTS_WHEN, remark) and _is_for(remark) for remark in remarks)


def hints_when_not(sentences: Sequence[Sentence], name: str) -> bool:
    """The case against comes last, and a remark that says when to use the tool is not it."""
    *earlier, last = _only_remarks(sentences, name) or [""]
    is_lone_label = ":" in last and not any(":" in remark for remark in earlier)
    goes_on = _is_for(last) and re.search(r"\b(?:here|this|when)\b", last)
    if is_lone_label or goes_on or len(last.split()) > _MOST_WORDS // 2:
        return False
    return bool(earlier or not _recommends(last)) and re.search(_HINTS_WHEN_NOT, last) is not None


def _only_remarks(sentences: Sequence[Sentence], name: str) -> list[str]:
    """Among mechanics, a hint is more likely to be about them."""
    remarks = _remarks(sentences, name)
    return remarks if len(remarks) >= len(sentences) - 1 else []


def _is_for(remark: str) -> bool:
    return not re.search(f"{_DENIAL}|{_AGAINST}|{_NAME}", _main_clause(remark))


def remarks_when_not(
    sentences: Sequence[Sentence], name: str, tools: Container[str], arguments: Container[str]
) -> bool:
    for remark in _remarks(sentences, name):
        others = [
            other
            for other in re.findall(_NAME, remark)
            if other not in arguments
            # A name that ends the sentence is where it sends the reader, whatever its first word.
            and (other in tools or is_verb(name_words(other)[0]) or remark.endswith(f" {other}"))
        ]
        is_alternative = others and not re.search(_IN_TURN, remark)
        if is_alternative or (not others and _rules_out(remark)):
            return True
    return False


def _remarks(sentences: Sequence[Sentence], name: str) -> list[str]:
    return _remarks_of_tool(tuple(sentences), name)


@lru_cache(maxsize=1)
def _remarks_of_tool(sentences: tuple[Sentence, ...], name: str) -> list[str]:
    """Several rules ask in turn."""
    found: list[str] = []
    if len(sentences) <= _MOST_SENTENCES:
        for (_, earlier, _), (_, lower, words) in pairwise(sentences):
            # "Lost your card? This is the tool" is one remark.
            if lower.startswith("this is the") and earlier != sentences[0].lower:
                lower = f"{earlier}: {lower}"
            is_plain = len(words) <= _MOST_WORDS and not re.search(_MECHANICS, lower)
            # In "Not recommended for anything else", only what follows "for" could be a case.
            case = re.sub(r"^(?:[a-z']+ ){1,4}?(?:for|when|if|unless) ", "", lower)
            if is_plain and substance(case, name):
                found += filter(None, re.split(f"(?=[{_CROSSES}])", lower))
    return found


def _main_clause(remark: str) -> str:
    """A denial within a subordinate clause describes the case: "if it does not fit"."""
    opening = r"if|when(?:ever)?|who|whose|that|which|where|because|so(?= no)"
    main = re.sub(rf"\b(?:{opening})\b(?! not\b)[^,;:]*", "", remark)
    return re.sub(r"\b(is|are) un(?=\w+(?:ed|ble)\b)", r"\1 not ", main)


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
