"""Find the guidance in a description: when to use the tool, and when not to.

A set phrase such as "Use when" always counts. A freely worded sentence, called a remark here,
counts only if the other kind of guidance is there too. Authors who word guidance freely tend to
give both kinds, whereas a lone remark in real descriptions is usually just a fact about the tool.
"""

import re
from collections.abc import Container, Sequence
from itertools import pairwise
from typing import NamedTuple

from toolc.ir import Tool
from toolc.lint.english.phrases import TOOL_NOUN, says_when_not_to_use, says_when_to_use
from toolc.lint.english.substance import substance
from toolc.lint.english.text import Sentence, name_words
from toolc.lint.english.verbs import is_verb, plain_form

# Longer texts are reference documentation, where "when" and "not" are seldom about choosing a tool.
_MOST_SENTENCES, _MOST_WORDS = 5, 30
# A sentence about arguments, responses or permissions.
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
# A step that comes before or after the tool is not an alternative to it.
_IN_TURN = (
    r"\b(?:(?:first|next|later)(?! \d| \w+s\b)|before|after(?:wards?)?|then|once"
    r"|from \w+_\w+ (?:to|and)|by \w+_\w+ to"
    r"|to (?:find|obtain|get)|instead of|rather than|unlike|same as|similar to|like|over|with"
    r"|(?:when|if) you)\b"
)
_THIS = rf"\b(?:this(?: {TOOL_NOUN})?|it|here)\b"
_DENIAL = r"\b(?:not|no|never|nothing|cannot|neither)\b|n't\b"
# A negation that does not mention the tool counts only if it is about the tool's scope.
_SCOPE = (
    r"^\W*(?:not|no|never|cannot|does not|\w+n't|\w+s nothing)\b"
    r"|\b(?:work|qualify|count|apply|covered|supported|included|handled|reason|point|need|job)\b"
)
_TICKS, _CROSSES = "\u2705\u2713\u2714", "\u274c\u2717\u26d4\U0001f6ab"
# Words that rule a case out without a negation.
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
# A hint is weaker than a remark, so two hints do not confirm each other. These hint at when to use
# a tool: a label, a question, a group of people ("drivers looking for"), or the tool as an object.
_HINTS_WHEN = (
    r"^[\w ]{2,20}:|\?|\b(?:people|anyone|someone)\b|\w{3}s (?:whose|with an?|\w{2,}ing)\b"
    r"|^\w+s with\b|\w (?:it|this|here)\b(?! (?:is|was|has|\w+s)\b)"
)
# These hint at when not to: a second label, a negation, a contrast or an obligation.
_HINTS_WHEN_NOT = (
    rf"^[\w ]{{2,20}}:|{_DENIAL}|\b(?:instead|rather|own|(?:an)?other|else|but|so|except|avoid"
    r"|should|must|ha(?:ve|s) to|needs? to|(?:to|for|by) (?:it|this))\b"
)


class Guidance(NamedTuple):
    says_when: bool
    says_when_not: bool


def find_guidance(tool: Tool, sentences: Sequence[Sentence], tools: Container[str]) -> Guidance:
    """Read a tool's keys and the `sentences` of its description. `tools` has every tool's name."""
    arguments = {argument.name for argument in tool.arguments}
    when = bool(tool.use_when) or says_when_to_use(sentences)
    when_not = bool(tool.avoid_when) or says_when_not_to_use(sentences, tools, arguments)
    remarks = [] if when and when_not else _remarks(sentences, tool.name)
    clear_when = when or any(_is_positive(remark) and _recommends(remark) for remark in remarks)
    clear_when_not = when_not or any(_excludes(remark, tools, arguments) for remark in remarks)
    # If other sentences are about mechanics, a hint is likely to be about them too.
    hints = remarks if len(remarks) >= len(sentences) - 1 else []
    if clear_when and (clear_when_not or _hints_when_not(hints)):
        return Guidance(True, True)
    if clear_when_not and _hints_when(hints):
        return Guidance(True, True)
    return Guidance(when, when_not)


def _remarks(sentences: Sequence[Sentence], name: str) -> list[str]:
    """Return the sentences after the first that have content and are not about mechanics."""
    if len(sentences) > _MOST_SENTENCES:
        return []
    found: list[str] = []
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


def _hints_when(remarks: list[str]) -> bool:
    return any(re.search(_HINTS_WHEN, remark) and _is_positive(remark) for remark in remarks)


def _hints_when_not(remarks: list[str]) -> bool:
    """Check the last remark, which is where authors put the case against a tool."""
    if not remarks:
        return False
    *earlier, last = remarks
    is_lone_label = ":" in last and not any(":" in remark for remark in earlier)
    says_when = _is_positive(last) and re.search(r"\b(?:here|this|when)\b", last)
    if is_lone_label or says_when or len(last.split()) > _MOST_WORDS // 2:
        return False
    return bool(earlier or not _recommends(last)) and re.search(_HINTS_WHEN_NOT, last) is not None


def _is_positive(remark: str) -> bool:
    return not re.search(f"{_DENIAL}|{_AGAINST}|{_NAME}", _main_clause(remark))


def _excludes(remark: str, tools: Container[str], arguments: Container[str]) -> bool:
    """Return whether a remark sends a case to another tool, or rules a case out."""
    for name in re.findall(_NAME, remark):
        # A name at the end of a sentence is taken for a tool even if it has no verb.
        is_tool = name in tools or is_verb(name_words(name)[0]) or remark.endswith(f" {name}")
        if is_tool and name not in arguments:
            return not re.search(_IN_TURN, remark)
    return _rules_out(remark)


def _main_clause(remark: str) -> str:
    """Drop subordinate clauses, where a negation only describes a case: "if it does not fit"."""
    opening = r"if|when(?:ever)?|who|whose|that|which|where|because|so(?= no)"
    main = re.sub(rf"\b(?:{opening})\b(?! not\b)[^,;:]*", "", remark)
    return re.sub(r"\b(is|are) un(?=\w+(?:ed|ble)\b)", r"\1 not ", main)


def _rules_out(remark: str) -> bool:
    if re.match(_MEANT_FOR, remark):
        return False
    main = _main_clause(remark)
    if re.search(_AGAINST, main) or main.startswith("when not"):
        return True
    return bool(re.search(_DENIAL, main) and re.search(f"{_THIS}|{_SCOPE}", main))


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
        # "Sends a copy for the archive" only says what the tool does, unlike "Applies if...".
        return len(lead.split()) <= 3 and not remark.startswith("for", len(lead))
    is_statement = re.search(r"\b(?:is|are|was|were|has|have|will|can|may|must|\w+s the)\b", lead)
    return not is_statement or re.search(r"\b(?:this|here)\W*$", remark) is not None
