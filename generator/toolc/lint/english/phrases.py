"""Recognise the set phrases that say when to use a tool, and when not to."""

import re
from collections.abc import Container, Sequence
from functools import lru_cache

from toolc.lint.english.text import LINK_END, LINK_START, Sentence, name_words, word_set
from toolc.lint.english.verbs import is_verb

TOOL_NOUN = (
    r"(?:tool|function|end ?point|operation|method|api|action|call|command|route|service|resource"
    r"|request|query|search|plugin|one)"
)
# The tool that is being described. A bare "this" counts only if no other noun follows it.
_SELF = (
    rf"(?:this (?:\w+ )?{TOOL_NOUN}(?: (?:call|operation|endpoint|action|method))?\b|the tool\b"
    r"|(?:this|it|me)(?=\W*$|\s*[,:;(-]| (?:when|whenever|if|for|to|after|before|instead|only|in"
    r"|as|first|once|with|on|at|over|rather|unless|while|during|any|every|always|\w+ly)\b))"
)
NEGATION = r"\b(?:not|never|avoid|cannot|can only|no need|no longer)\b|n't\b"

_WHEN = (
    r"(?:when(?:ever)?|if|after|before|once (?=an?|the|you)\w+"
    r"|while|during|prior to|any ?time|every time|each time"
    r"|in (?:cases?|situations?|scenarios?|response to|the following)|as soon as|first|at the"
    r" (?:start|beginning|end)|as (?:an?|the|your) (?:\w+ )?(?:first|last|final|fallback|starting))"
)
_MANNER = r"(?:(?:only|always|just|\w+ly),? )*"
_USE_VERBS = "use call invoke run choose pick prefer try trigger select"
_USED_VERBS = "used called invoked run chosen preferred triggered"
_GOOD_WORDS = (
    "useful helpful handy ideal perfect great good best excellent suitable suited essential"
    " valuable appropriate convenient recommended preferred effective crucial beneficial optimal"
)
_USE, _USED, _GOOD = (
    f"(?:{words.replace(' ', '|')})" for words in (_USE_VERBS, _USED_VERBS, _GOOD_WORDS)
)
# The advice is about an argument, or about another tool.
_OTHER_SUBJECT = (
    r"\b(?:param(?:eter)?|argument|field|flag|option|property|header|attribute|value)s?\b\W*"
    r"(?:\w+ ){0,3}$|\b(?:that|which) (?:can|may|might|will) be $"
    r"|\b(?:use|set|pass|specify) (?:the )?[`'\"\u27e6]?\w*[_=`\u27e7][^;,]*$"
)
# Verbs that name the caller's goal rather than the tool's action.
_GOAL = (
    r"(?:understand|discover|decide|determine|identify|verify|confirm|check|debug|troubleshoot"
    r"|investigate|diagnose|explore|learn|find|answer|monitor|see|know|ensure|avoid|assess|audit"
    r"|review|inspect|compare|track|analy[sz]e|validate|plan|prepare|help|figure|resolve|recover)"
)

_IT = rf"\b(?:this(?: (?:\w+ )?{TOOL_NOUN})?|it|the tool)"
_SOMEONE = r"(?:(?:the |a )?(?:users?|customers?|someone)|you)"
_MOMENT = rf"(?:when(?:ever)?|before|after|if {_SOMEONE})"

# Each pattern runs only on sentences with one of its key words. The case follows the match.
_CUES = {
    word_set(_USE_VERBS): (
        # Use this when..., use it for..., use this to list them before...
        rf"\b{_USE} {_MANNER}{_SELF},? (?:(?:\w+ )?{_MANNER}(?:{_WHEN}|for|instead of|rather than)"
        rf"|over|in preference to|[^;]{{0,160}}?\b{_MOMENT})\b"
        rf"|^\W*(?:use|call) to [^;]{{0,160}}?\b{_MOMENT}\b"
    ),
    word_set("use call invoke prefer"): (
        # Use when..., only call if...
        rf"(?:^\W*|[:;,(] ?| - |\b(?:and|should|must|always|only) ){_MANNER}"
        rf"(?:use|call|invoke|prefer):? {_MANNER}(?:{_WHEN}|for|instead of)\b"
    ),
    word_set(_USED_VERBS): (
        # It should be called after..., typically used for...
        rf"(?:^\W*|{_IT} |, and (?=should))"
        rf"(?:(?:is |(?:should|must|needs to|is to|to) {_MANNER}be )?{_MANNER}"
        rf"{_USED} {_MANNER}{_WHEN}|(?:can|may) (?:also )?be {_USED},? (?:for example,? )?"
        r"(?:when(?:ever)?|if|in cases?)"
        rf"|(?:should|must) be {_USED} to [^;]{{0,160}}?\b{_MOMENT}"
        r"|(?:is )?(?:typically|commonly|often|usually|mainly|primarily|mostly|best"
        rf"|should {_MANNER}be) {_USED} {_MANNER}(?:for|to|in|by|as))\b"
    ),
    word_set(_GOOD_WORDS): (
        # Best for..., useful when..., a good choice if...
        rf"(?<!the )(?<!\ba )\b{_GOOD}(?: (?:choice|option|fit|tool|way|used))?,?"
        rf" {_MANNER}(?:for|when(?:ever)?|if|in (?:cases?|situations?|scenarios?))\b"
        r"|\b(?:useful|helpful|handy) (?:to|in|as|after|before|during|where|while)\b"
        rf"|\b(?:an?|the) {_GOOD} (?:choice|option|fit|tool|way|starting point)"
        r" (?:for|when|if|to)\b"
    ),
    word_set("intended meant designed"): (
        rf"(?:^\W*|{_IT} is ){_MANNER}(?:intended|meant|designed) (?:for|to be used)\b"
    ),
    word_set("tool step choice point"): (
        r"\b(?:primary|main|first|default|go-to) (?:tool|step|choice|entry point)"
        r" (?:for|to|when|in|you)\b"
    ),
    word_set("case cases uses here begin start questions"): (
        r"\buse[ -]cases?(?: includes?|:|$)|\bfor (?:\w+ ){0,2}questions (?:about|like|on)\b"
        r"|^\W*(?:(?:common|typical) uses|(?:start|begin) (?:here|with this))\b"
    ),
    word_set("when whenever"): (
        r"\bwhen to (?:use|call)\b|^\W*(?:for|triggers?) when\b"
        rf"|(?<=[\w)]) when(?:ever)? {_SOMEONE} (?:asks?|needs?|wants?|requests?|mentions?)\b"
    ),
}
_KEY_WORDS = frozenset[str]().union(*_CUES)
# The situation comes first: "If the order is late, call this tool."
_SITUATION_FIRST = (
    rf"^(?:\W*\w+: )?\W*(?:{_WHEN}|for|to)\b(.{{4,240}}?)\b(?:{_USE} {_SELF}"
    rf"|{_SELF} (?:(?:should|must|can) be {_USED}|(?:can|will) help)|this is the tool)"
)
_PURPOSE = rf"(?:\b{_USE} {_SELF}|^\W*use) to:? {_MANNER}{_GOAL}\b"

_EMPTY = word_set("""
    a an the this that it its is are be it's you your you're they we i user users model agent tool
    to of for in on so do does not no and or if when whenever as at use used using call called need
    needs needed want wants wanted necessary unnecessary unneeded required require requires
    appropriate inappropriate applicable relevant irrelevant useful helpful suitable unsuitable
    possible desired asked asks ask requested requests always never ever sometimes otherwise else
    other others any anything everything something nothing all case cases thing things stuff time
    times seems makes sense fit fits see like don't doesn't isn't should shouldn't have has one
    todo tbd fixme n na none xxx true false yes purpose purposes task tasks situation situations
""")


def names_a_case(text: str) -> bool:
    """Return whether `text` names a situation, unlike "when needed", which fits every tool."""
    return any(word not in _EMPTY for word in re.findall(r"[^\W_]+(?:'\w+)?", text.lower()))


def says_when_to_use(sentences: Sequence[Sentence]) -> bool:
    return any(
        _advises(sentence, _text_below(sentences, position), position == 0)
        for position, sentence in enumerate(sentences)
        if not _KEY_WORDS.isdisjoint(sentence.words)
    )


def _text_below(sentences: Sequence[Sentence], position: int) -> str:
    """Return the next sentence if this one is short enough to be its heading."""
    is_heading = len(sentences[position].words) < 10 and position + 1 < len(sentences)
    return sentences[position + 1].lower if is_heading else ""


# Cached because the operations of one document repeat many sentences.
@lru_cache(maxsize=4096)
def _advises(sentence: Sentence, below: str, is_first: bool) -> bool:
    # Asking for the next page is not a choice between tools.
    if re.search(rf"\b{_USE} this(?: \w+)? again\b", sentence.lower):
        return False
    text = sentence.lower
    for key_words, pattern in _CUES.items():
        for cue in () if key_words.isdisjoint(sentence.words) else re.finditer(pattern, text):
            before, case = text[max(cue.start() - 80, 0) : cue.start()], text[cue.end() :]
            is_denied = _is_denied(before + cue[0]) or re.search(rf"(?:{NEGATION}) $", before)
            if is_denied or re.search(_OTHER_SUBJECT, before):
                continue
            # "Call this first" needs no case.
            if cue[0].endswith(("first", "start", "beginning", "end", "here", "tool you")):
                return True
            if names_a_case(case.strip(" :?") or below):
                return True
    if sentence.words.isdisjoint(("this", "it", "use", "tool")):
        return False
    if (leading := re.match(_SITUATION_FIRST, text)) and _leads_here(leading):
        return True
    # In the first sentence, "Use this to check..." only says what the tool does.
    purpose = None if is_first else re.search(_PURPOSE, text)
    return purpose is not None and not _is_denied(text[: purpose.start()])


def _leads_here(leading: re.Match[str]) -> bool:
    # "To call this endpoint, you need..." is a prerequisite.
    is_prerequisite = re.search(r"(?:\b(?:to|you|you can|when|if)|^)\W*$", leading[1])
    is_advice = re.search(r", (?:then )?(?:you|one) (?:\w+ ){0,2}$", leading[1])
    if (is_prerequisite and not is_advice) or _is_denied(leading[1]):
        return False
    return names_a_case(leading[1]) and not re.search(r"\b(?:must|before|until)\b", leading[1])


def _is_denied(before: str) -> bool:
    """Return whether the last few words contain a negation, other than in parentheses."""
    clause = re.split(r"[,;:(]| - ", re.sub(r"\([^()]*\)", "", before))[-1]
    opening = re.split(rf"\b(?:{_WHEN}|for)\b(?! not\b)", clause)[0]
    return re.search(NEGATION, " ".join(opening.split()[-7:])) is not None


# The rest of this module recognises when not to use a tool.

_DO_NOT = (
    r"(?:do not|don't|dont|never|(?:should|must|can|may) ?(?:not|never)|shouldn't|mustn't|can't"
    r"|no need to|(?:do not|don't) need to|not to)"
)
_CASE = r"(?:when(?:ever)?|if|for|to|on|unless|with|in|as|while|after|before|until|just|\w+ly)"
_SUBJECT = rf"(?:^\W*|\b(?:this|it|and|but)(?: (?:\w+ )?{TOOL_NOUN})?(?: is|'s)? |[,:;(\u2014-] ?)"
_REFUSALS = "|".join(
    (
        rf"\b{_DO_NOT} (?:\w+ly |ever )?(?:use|call|invoke|run|choose|pick|rely on) {_SELF}",
        rf"\b{_DO_NOT} (?:use|call|invoke)(?: {_CASE}\b|\s*(?:[:,;(-]|$))",
        rf"\b(?:avoid|skip)(?: using| calling)?(?: {_SELF}|:? (?:when|if|for)\b)",
        rf"{_SUBJECT}{_DO_NOT} be (?:used|called|invoked)(?: {_CASE}\b|\W*$)",
        rf"{_SUBJECT}(?:not|isn't|never) (?:intended|designed|meant|suitable|suited|recommended"
        r"|appropriate|ideal|useful|good|needed|necessary|to be used|a (?:substitute|replacement))"
        rf"(?: {_CASE}\b(?! be (?!\w+ed\b|\w+ly\b))|:)",
        rf"{_SUBJECT}(?:not|isn't|unsuitable|inappropriate) for\b",
        rf"{_SUBJECT}(?:does not|doesn't|will not|won't) (?:work|apply) (?:for|on|with|to)\b",
        rf"\bsuperseded by\b|\bthis {TOOL_NOUN} (?:has been|was|will be|is being) replaced\b",
        rf"(?:^\W*not|\bthis {TOOL_NOUN} (?:is not|isn't)) supported (?:for|on|with|by)\b",
        rf"\b(?:do not|don't) need {_SELF}",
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
_SUGGESTS = r"\b(?:recommend|suggest|consider|try)(?:s|ed)? (?:(?:that )?you )?$"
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
    r"|console|guide|documentation|docs|example|pagination|keyword|qualifier|quote|element)"
    r"s?\W*$"
)
_SETS_A_VALUE = r"^[^(]*=|^(?!the )\w+ [\"']"
_IDENTIFIER = r"[A-Za-z][_.][A-Za-z]{2}|[a-z][A-Z][a-z]|\w-\w+-\w"
_PATH = r"(?:^|[\s`\u27e6])/[\w{]|/\{|\w/\w+/\w"
# A step that comes before or after the tool is not an alternative to it.
_SEQUENCE = (
    r"(?i)\b(?:first|before(?:hand)?|after(?:wards?)?|then (?:use|call) th(?:is|e result)|next"
    r"|(?<!at )once|later|subsequent(?:ly)?|prior|together|in conjunction|followed by|must have"
    r"|returned|returns:|results? of|poll|progress|pre-?requisites?|if needed|if so"
    r"|to do (?:so|this))(?!\w)"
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
# In a sentence with "instead", a capitalised word, a version or code also counts as a name.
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
    """Look for a refusal or a referral. `tools` and `arguments` are the names that are known."""
    for position, (text, lower, words) in enumerate(sentences):
        if not _REFUSAL_WORDS.isdisjoint(words) and _refuses(
            lower, _text_below(sentences, position)
        ):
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


# Cached because the operations of one document repeat many sentences.
@lru_cache(maxsize=4096)
def _refuses(sentence: str, below: str) -> bool:
    for refusal in re.finditer(_REFUSALS, sentence):
        before, case = sentence[: refusal.start()][-160:], sentence[refusal.end() :]
        # "If you don't call this, the lease ends" advises nothing.
        if re.search(r"\b(?:if|when) (?:you|they|we) $", before):
            continue
        if re.search(_ARGUMENT, before) and not refusal[0].startswith(("do", "never")):
            continue
        # A rate limit is not a case to avoid.
        if re.search(r"^ (?:more than|twice|again|too )|\bmore than once\b", case):
            continue
        if not case.strip(" :") and not refusal[0].endswith(("when", "if", "for")):
            return True
        # If this is a heading, the cases are in the next sentence.
        if names_a_case(f"{before} {case.strip(' :') or below}"):
            return True
    return "instead" in sentence and re.search(_OTHER_COURSE, sentence) is not None


def _names_other(pattern: str, sentence: str, arguments: Container[str] = ()) -> bool:
    """Return whether `pattern` captures the name of another tool."""
    found = re.search(pattern, sentence)
    if found is None or found[1].strip("`") in arguments or re.match(_NOT_A_NAME, found[1]):
        return False
    if re.search(_ARGUMENT, found[1]) or re.search(_SEQUENCE, sentence):
        return False
    return _looks_like_tool(found[1], links_count=True)


@lru_cache(maxsize=4096)
def _sends(sentence: str) -> list[re.Match[str]]:
    """Find each phrase that advises "use X", where X is not the tool itself."""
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
    # After "It cannot do that", a snake_case name is another tool even if it has no verb.
    follows_limit = re.search(NEGATION, before or earlier) is not None
    is_tool = is_tool or (follows_limit and re.fullmatch(r"[a-z]+(?:_[a-z]+)+", name) is not None)
    after = rest[len(target) :]
    if not is_tool or re.search(_SEQUENCE, sentence) or re.match(_SUPPLIES, after):
        return False
    if is_reference and re.search(_READING, before):
        return False
    if re.search(_CASE_FIRST, before):
        return not re.search(rf"\bto (?:use|call) {_SELF}", before)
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
        # Tool names usually contain a verb, and argument names seldom do.
        return any(map(is_verb, name_words(target)))
    if LINK_START not in target:
        return False
    # "See" also leads to guides, whose titles seldom open with a plain verb.
    return links_count or any(map(is_verb, name_words(target)[:1]))


def _target(rest: str) -> str:
    """Return the name at the start of `rest`, which is the text after "use"."""
    end = r"(?:\s(?:to|for|instead|with|if|when|which|that|and|or|in|on|as|from|at)\b|[,;(\]]|$)"
    found = re.match(rf"(?>{LINK_START}[^{LINK_END}]*|`[^`]*`|.)*?(?={end})", rest)
    return found[0].rstrip(" )") if found else rest
