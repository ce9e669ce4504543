"""Whether a text says when not to choose a tool, or sends a case to another."""

import re
from collections.abc import Container, Sequence

from toolc.lint.english.guidance import NEGATION, SELF, TOOL_NOUN, names_a_case
from toolc.lint.english.text import LINK_END, LINK_START

_DO_NOT = (
    r"(?:do not|don't|dont|never|(?:should|must|can|may) ?(?:not|never)|shouldn't|mustn't|can't"
    r"|no need to|(?:do not|don't) need to|not to)"
)
_CASE = r"(?:when(?:ever)?|if|for|to|on|unless|with|in|as|while|after|before|until|just|directly)"
_SUBJECT = rf"(?:^\W*|\b(?:this|it|and|but)(?: (?:\w+ )?{TOOL_NOUN})?(?: is|'s)? |[,:;(-] ?)"
_REFUSALS = "|".join(
    (
        rf"\b{_DO_NOT} (?:\w+ly |ever )?(?:use|call|invoke|run|choose|pick|rely on) {SELF}",
        rf"\b{_DO_NOT} (?:use|call|invoke)(?: {_CASE}\b|\s*(?:[:,;(-]|$))",
        rf"\b(?:avoid|skip)(?: using| calling)?(?: {SELF}|:? (?:when|if|for)\b)",
        rf"{_SUBJECT}{_DO_NOT} be (?:used|called|invoked)\b",
        rf"{_SUBJECT}(?:not|isn't|never) (?:intended|designed|meant|suitable|suited|recommended"
        r"|appropriate|ideal|useful|good|needed|necessary|to be used|a (?:substitute|replacement))"
        rf"(?: {_CASE}\b|:)",
        rf"{_SUBJECT}(?:not|isn't) for\b|\b(?:unsuitable|inappropriate) for\b",
        rf"{_SUBJECT}(?:does not|doesn't|will not|won't) (?:work|apply) (?:for|on|with|to)\b",
        r"\bsuperseded by\b",
        r"\b(?:deprecated|obsolete|legacy)\b.{0,80}\b(?:in favou?r of|replaced (?:by|with)"
        r"|(?:migrate|switch|move) to)\b",
        r"\b(?:instead of|rather than|over) (?:using |calling )?this(?: tool| endpoint| one|\W*$)",
    )
)
_SEND = (
    r"(?i)\b(use|using|call|calling|try|prefer|see|refer to|switch to|invoke|check out)\b:?"
    r" (?=(\S.{0,120}))"
)
_HINT = r"not|n't|dont|never|no need|avoid|skip|unsuit|inappro|supers|deprec|obsol|legacy|this"

_ARGUMENT = (
    r"(?i)\b(?:param(?:eter)?|argument|arg|field|flag|option|property|properties|header|attribute"
    r"|value|filter|key|token|cursor|id|syntax|format|prefix|wildcard|operator|media type|scope"
    r"|console|guide|documentation|docs|example|pagination|keyword|qualifier|quote)s?\W*$"
)
_IDENTIFIER = r"[A-Za-z]_[A-Za-z]|[a-z][A-Z][a-z]|(?:^|[\s`])/[\w{]|\w/[\w{]|[a-z]\.[a-z]{2}"
# What is done before or after the tool, or read about it, is no alternative to it.
_SEQUENCE = (
    r"(?i)\b(?:first|before(?:hand)?|after(?:wards?)?|then (?:use|call) th(?:is|e result)|once|next"
    r"|later|subsequent(?:ly)?|prior|together|in conjunction|followed by|must have|returned"
    r"|results? of|poll|progress)\b"
    r"|\b(?:get|find|obtain|retrieve|discover|look up|list|see|fetch|check)\b[^,]{0,50}"
    r"\b(?:ids?|arns?|uids?|identifiers?|valid|available|status)\b"
)
_READING = r"(?i)\b(?:information|info|learn|examples?|documentation|instructions|more about)\b"


def says_when_not_to_use(
    sentences: Sequence[str], tools: Container[str] = (), arguments: Container[str] = ()
) -> bool:
    """The names of the project's `tools` and the tool's `arguments` settle doubtful cases."""
    for position, sentence in enumerate(sentences):
        lower = sentence.lower()
        if re.search(_HINT, lower) and _refuses(lower, sentences[position + 1 : position + 2]):
            return True
        earlier = sentences[position - 1] if position else ""
        for send in re.finditer(_SEND, sentence):
            if _sends_elsewhere(send, earlier, tools, arguments):
                return True
        if re.search(r"\b(?:should|can|must) be (?:used|called) instead\b(?! of)", lower):
            return True
    return False


def _refuses(sentence: str, following: Sequence[str]) -> bool:
    for refusal in re.finditer(_REFUSALS, sentence):
        before, case = sentence[: refusal.start()], sentence[refusal.end() :]
        # "If you don't call this, the lease ends" advises nothing.
        if re.search(r"\b(?:if|when) (?:you|they|we) $", before):
            continue
        if re.search(_ARGUMENT, before) and not refusal[0].startswith(("do", "never")):
            continue
        if re.match(r" (?:more than|twice|again|too )", case):
            continue
        if not case.strip(" :") or names_a_case(f"{before} {case}"):
            return bool(following) or not refusal[0].endswith(("when", "if", "for"))
    return False


def _sends_elsewhere(
    send: re.Match[str], earlier: str, tools: Container[str], arguments: Container[str]
) -> bool:
    sentence, verb, rest = send.string, send[1].lower(), send[2]
    before = sentence[: send.start()].lower()
    if re.match(rf"(?:{SELF}|this|these|that|it|them|of|when|if|for|to|cases?)\b", rest.lower()):
        return False
    if re.search(rf"(?:{NEGATION}|\b(?:an?|the|this|each|api|that|which|they))\s*$", before):
        return False
    if verb.endswith("ing") and not re.search(r"(?:consider|recommend|suggest|try)\w* $", before):
        return False
    target = _target(rest)
    name = target.strip(f"`'\"{LINK_START}{LINK_END}()")
    if name in arguments or "=" in target or re.search(_ARGUMENT, target):
        return False
    is_called_a_tool = re.search(rf"(?i)\b{TOOL_NOUN}s?\W*$|^(?:an)?other\b", target) is not None
    is_named = name in tools or re.search(_IDENTIFIER, target) is not None
    is_tool = is_called_a_tool or is_named
    is_reference = verb in ("see", "refer to", "check out")
    could_be_tool = is_tool or (LINK_START in target and not is_reference)
    if re.search(r"(?i)\binstead\b(?! of (?!this))|\balternatively\b|\botherwise\b", sentence):
        return could_be_tool or re.match(r"`?[A-Z]|`[a-z]|[a-z]+-[a-z]", target) is not None
    if re.search(r"(?i)\b(?:deprecated|obsolete|legacy|no longer)\b", f"{earlier} {before}"):
        return could_be_tool or (not is_reference and re.search(r"[A-Z`\d]", target) is not None)
    if not could_be_tool or re.search(_SEQUENCE, sentence):
        return False
    if is_reference and re.search(_READING, before):
        return False
    if re.search(r"(?:^|[:;(-] ?)\W*(?:\w+, )?(?:to|for|if|when|in order to)\b.{4}", before):
        return names_a_case(before) and not re.search(rf"\bto (?:use|call) {SELF}", before)
    # "Use list_orders for several." In the first sentence, that names what the tool itself calls.
    is_advice = re.search(r"(?:^\W*|[:;,(\u2014-] ?|\b(?:please|can|should) )$", before)
    has_case = re.match(r"\W*(?:for|to|if|when)\b", rest[len(target) :].lstrip())
    return bool((earlier or before) and is_advice and has_case and not is_reference)


def _target(rest: str) -> str:
    """Cut the name of what is to be used from the words that follow "use"."""
    end = r"(?:\s(?:to|for|instead|with|if|when|which|that|and|or|in|on|as|from|at)\b|[,;(\]]|$)"
    found = re.match(rf"(?>{LINK_START}[^{LINK_END}]*|`[^`]*`|.)*?(?={end})", rest)
    return found[0].rstrip(" )") if found else rest
