"""Whether a text says when not to choose a tool, or sends a case to another."""

import re
from collections.abc import Container, Sequence
from functools import lru_cache

from toolc.lint.english.guidance import NEGATION, SELF, TOOL_NOUN, names_a_case, next_text
from toolc.lint.english.text import LINK_END, LINK_START, Sentence, name_words, word_set
from toolc.lint.english.verbs import is_verb

_DO_NOT = (
    r"(?:do not|don't|dont|never|(?:should|must|can|may) ?(?:not|never)|shouldn't|mustn't|can't"
    r"|no need to|(?:do not|don't) need to|not to)"
)
_CASE = r"(?:when(?:ever)?|if|for|to|on|unless|with|in|as|while|after|before|until|just|\w+ly)"
_SUBJECT = rf"(?:^\W*|\b(?:this|it|and|but)(?: (?:\w+ )?{TOOL_NOUN})?(?: is|'s)? |[,:;(\u2014-] ?)"
_REFUSALS = "|".join(
    (
        rf"\b{_DO_NOT} (?:\w+ly |ever )?(?:use|call|invoke|run|choose|pick|rely on) {SELF}",
        rf"\b{_DO_NOT} (?:use|call|invoke)(?: {_CASE}\b|\s*(?:[:,;(-]|$))",
        rf"\b(?:avoid|skip)(?: using| calling)?(?: {SELF}|:? (?:when|if|for)\b)",
        rf"{_SUBJECT}{_DO_NOT} be (?:used|called|invoked)(?: {_CASE}\b|\W*$)",
        rf"{_SUBJECT}(?:not|isn't|never) (?:intended|designed|meant|suitable|suited|recommended"
        r"|appropriate|ideal|useful|good|needed|necessary|to be used|a (?:substitute|replacement))"
        rf"(?: {_CASE}\b(?! be (?!\w+ed\b|\w+ly\b))|:)",
        rf"{_SUBJECT}(?:not|isn't|unsuitable|inappropriate) for\b",
        rf"{_SUBJECT}(?:does not|doesn't|will not|won't) (?:work|apply) (?:for|on|with|to)\b",
        rf"\bsuperseded by\b|\bthis {TOOL_NOUN} (?:has been|was|will be|is being) replaced\b",
        rf"(?:^\W*not|\bthis {TOOL_NOUN} (?:is not|isn't)) supported (?:for|on|with|by)\b",
        rf"\b(?:do not|don't) need {SELF}",
        r"\b(?:deprecated|obsolete)\b.{0,80}\b(?:in favou?r of|replaced (?:by|with)"
        r"|(?:migrate|switch|move) to)\b",
        r"\b(?:instead of|rather than|over) (?:using |calling )?this(?: tool| endpoint| one|\W*$)",
    )
)
_SEND = (
    r"(?i)\b(use|using|call|calling|try|prefer|see|consider|refer to|switch to|invoke|check out"
    r"|recommend(?= the | `))"
    r"\b:? (?=(\S.{0,120}))"
)
_NOT_A_NAME = (
    r"(?:this|these|that|it|them|me|the tool|the following|and|or|of|when|if|for|to|cases?)\b"
)
_NOT_ADVICE = (
    rf"(?:{NEGATION}|\b(?:an?|the|this|each|api|that|which|they|(?:how|when) to|must also"
    r"|(?:when|if|after|before) you))\s*$"
)
_SUGGESTS = r"\b(?:recommend|suggest|consider|try)\w* (?:(?:that )?you )?$"
_SEND_WORDS = word_set(
    "use using call calling try prefer see consider refer switch invoke check"
) | {"recommend"}
_REFUSAL_WORDS = word_set("""
    not never cannot don't dont doesn't isn't won't can't shouldn't mustn't need avoid skip
    unsuitable inappropriate superseded replaced deprecated obsolete instead rather over
""")

_ARGUMENT = (
    r"(?i)\b(?:param(?:eter)?|argument|arg|field|flag|option|property|properties|header|attribute"
    r"|value|filter|key|token|cursor|id|syntax|format|prefix|wildcard|operator|media type|scope"
    r"|console|guide|documentation|docs|example|pagination|keyword|qualifier|quote)s?\W*$"
)
_SETS_A_VALUE = r"^[^(]*=|^(?!the )\w+ [\"']"
_IDENTIFIER = r"[A-Za-z][_.][A-Za-z]{2}|[a-z][A-Z][a-z]|\w-\w+-\w"
_PATH = r"(?:^|[\s`\u27e6])/[\w{]|/\{|\w/\w+/\w"
# What is done before or after the tool, or read about it, is no alternative to it.
_SEQUENCE = (
    r"(?i)\b(?:first|before(?:hand)?|after(?:wards?)?|then (?:use|call) th(?:is|e result)|next"
    r"|(?<!at )once|later|subsequent(?:ly)?|prior|together|in conjunction|followed by|must have"
    r"|returned|returns:|results? of|poll|progress|pre-?requisites?|if needed)(?!\w)"
    r"|\b(?:get|find|obtain|retrieve|discover|look up|list|see|fetch|check) [^,]{0,50}"
    r"(?:(?:\b|_)(?:ids?|arns?|uu?ids?|identifiers?|valid|available|status)|(?-i:Ids?))\b"
)
# In "use X to find the...", X supplies an input or collects the outcome.
_SUPPLIES = r"\W*to (?:find|obtain|discover|determine|look up|get (?:the |its )?results?)\b"
_CASE_FIRST = (
    r"(?:^|[:;(\u2014-] ?|\b(?:note that|but|however) )\W*(?:\w+, )?"
    r"(?:to|for|if|when|in order to)\b.{4}"
)
_DEPRECATED = rf"\b(?:deprecated|obsolete|no longer|legacy {TOOL_NOUN})\b"
# Before "instead", a capital, a version or code is enough to make a name.
_LOOSE_NAME = rf"^[`\"]?[A-Z][a-z]|^[A-Z]{{3}}|^v\d|^`[a-z]|^[a-z]+-|{_IDENTIFIER}"
# "...must be used instead", or "if it is shared, revoke the share instead".
_OTHER_COURSE = (
    r"\b(?:should|can|must) be (?:used|called) instead\b(?! of)|(?:[,;]|\byou (?:must|should))"
    r" (?:create|update|edit|delete|remove|revoke|cancel|search|query|ask|run|list)\b"
    r".{0,80}\binstead\W*$|\bconsider \w+ing\b.{0,60}\binstead\b(?! of)"
)
# "For large files, the upload API should be used", or "..., read_file is faster".
_BETTER = (
    r", ([^,]{3,60}) (?:(?:should|must) be used|is (?:\w+ly |much |a )?(?:better|faster|cheaper"
    r"|preferred|preferable|recommended|more (?:efficient|suitable|appropriate)))\b"
)
# "Delete it with delete_order", or "...; read those via get_archive".
_DO_IT_WITH = (
    r"(?i)(?:^|[;\u2014] ?)(?:get|read|fetch|retrieve|create|update|edit|delete|remove|cancel)"
    r" [^,;]{1,60}? (?:with|via|using) (`?[a-z]+_\w+)(?!\w*=)"
)
_READING = r"\b(?:info(?:rmation)?|learn|examples?|documentation|instructions|overview|about)\b"


def says_when_not_to_use(
    sentences: Sequence[Sentence], tools: Container[str] = (), arguments: Container[str] = ()
) -> bool:
    """The names of the project's `tools` and the tool's `arguments` settle doubtful cases."""
    for position, (text, lower, words) in enumerate(sentences):
        if not _REFUSAL_WORDS.isdisjoint(words) and _refuses(lower, next_text(sentences, position)):
            return True
        if lower.startswith(("for ", "if ", "to ", "when ")) and _names_other(_BETTER, text):
            return True
        if position and "_" in text and _names_other(_DO_IT_WITH, text, arguments):
            return True
        earlier = sentences[position - 1].lower if position else ""
        for send in () if _SEND_WORDS.isdisjoint(words) else _sends(text):
            if _sends_elsewhere(send, earlier, tools, arguments):
                return True
    return False


# The operations of one document repeat many of their sentences.
@lru_cache(maxsize=4096)
def _refuses(sentence: str, below: str) -> bool:
    for refusal in re.finditer(_REFUSALS, sentence):
        before, case = sentence[: refusal.start()][-160:], sentence[refusal.end() :]
        # "If you don't call this, the lease ends" advises nothing.
        if re.search(r"\b(?:if|when) (?:you|they|we) $", before):
            continue
        if re.search(_ARGUMENT, before) and not refusal[0].startswith(("do", "never")):
            continue
        if re.match(r" (?:more than|twice|again|too )", case):
            continue
        if not case.strip(" :") and not refusal[0].endswith(("when", "if", "for")):
            return True
        # A heading has its cases below it.
        if names_a_case(f"{before} {case.strip(' :') or below}"):
            return True
    return "instead" in sentence and re.search(_OTHER_COURSE, sentence) is not None


def _names_other(pattern: str, sentence: str, arguments: Container[str] = ()) -> bool:
    """Say whether what `pattern` captures is another tool."""
    found = re.search(pattern, sentence)
    if found is None or found[1].strip("`") in arguments or re.match(_NOT_A_NAME, found[1]):
        return False
    if re.search(_ARGUMENT, found[1]) or re.search(_SEQUENCE, sentence):
        return False
    return _looks_like_tool(found[1], links_count=True)


@lru_cache(maxsize=4096)
def _sends(sentence: str) -> list[re.Match[str]]:
    """Find each "use X" that is advice, and in which X is not the tool itself."""
    sends = []
    for send in re.finditer(_SEND, sentence):
        before = sentence[max(send.start() - 24, 0) : send.start()].lower()
        if re.match(_NOT_A_NAME, send[2].lower()) or re.search(_NOT_ADVICE, before):
            continue
        if not send[1].endswith("ing") or re.search(_SUGGESTS, before):
            sends.append(send)
    return sends


def _sends_elsewhere(
    send: re.Match[str], earlier: str, tools: Container[str], arguments: Container[str]
) -> bool:
    sentence, verb, rest = send.string, send[1].lower(), send[2]
    before = sentence[: send.start()][-400:].lower()
    target = _target(rest)
    name = target.strip(f"`'\"{LINK_START}{LINK_END}()")
    if name in arguments or re.search(_SETS_A_VALUE, target) or re.search(_ARGUMENT, target):
        return False
    is_reference = verb in ("see", "refer to", "check out")
    is_tool = name in tools or _looks_like_tool(target, links_count=not is_reference)
    if re.search(r"(?i)\binstead\b(?! of (?!this))|\balternatively\b|\botherwise\b", sentence):
        return is_tool or re.search(_LOOSE_NAME, target) is not None
    if re.search(_DEPRECATED, f"{earlier} {before}"):
        return is_tool or (not is_reference and re.search(r"[A-Z`\d_]", target) is not None)
    # After "It cannot do that", what is named is another tool even if its name has no verb.
    follows_limit = re.search(NEGATION, before or earlier) is not None
    is_tool = is_tool or (follows_limit and re.fullmatch(r"[a-z]+(?:_[a-z]+)+", name) is not None)
    after = rest[len(target) :]
    if not is_tool or re.search(_SEQUENCE, sentence) or re.match(_SUPPLIES, after):
        return False
    if is_reference and re.search(_READING, before):
        return False
    if re.search(_CASE_FIRST, before):
        return not re.search(rf"\bto (?:use|call) {SELF}", before)
    if is_reference or verb in ("call", "invoke"):
        return False
    if re.search(_SUGGESTS, before):
        return True
    # "Use list_orders for several." In the first sentence, that names what the tool itself calls.
    is_advice = re.search(r"(?:^\W*|[:;,(\u2014-] ?|\b(?:please|should) )$", before)
    has_case = re.match(r"\W*(?:for|to|if|when)\b", after)
    return bool((earlier or before) and is_advice and (has_case or follows_limit))


def _looks_like_tool(target: str, links_count: bool) -> bool:
    if re.search(rf"(?i)\b{TOOL_NOUN}s?\W*$|^(?:an)?other\b|{_PATH}", target):
        return True
    if re.search(_IDENTIFIER, target):
        # A tool's name has a verb in it, as an argument's seldom has.
        return any(map(is_verb, name_words(target)))
    if LINK_START not in target:
        return False
    # "See" also leads to guides, whose titles seldom open with a plain verb.
    return links_count or any(map(is_verb, name_words(target)[:1]))


def _target(rest: str) -> str:
    """Cut the name of what is to be used from the words that follow "use"."""
    end = r"(?:\s(?:to|for|instead|with|if|when|which|that|and|or|in|on|as|from|at)\b|[,;(\]]|$)"
    found = re.match(rf"(?>{LINK_START}[^{LINK_END}]*|`[^`]*`|.)*?(?={end})", rest)
    return found[0].rstrip(" )") if found else rest
