"""Whether a text says when to choose a tool."""

import re
from collections.abc import Sequence
from functools import lru_cache

from toolc.lint.english.text import Sentence, word_set

TOOL_NOUN = (
    r"(?:tool|function|end ?point|operation|method|api|action|call|command|route|service|resource"
    r"|request|query|search|plugin|one)"
)
# The tool being described. A bare "this" is one only where no other noun follows it.
SELF = (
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
# Verbs for what the caller is after, as opposed to what the tool does.
_GOAL = (
    r"(?:understand|discover|decide|determine|identify|verify|confirm|check|debug|troubleshoot"
    r"|investigate|diagnose|explore|learn|find|answer|monitor|see|know|ensure|avoid|assess|audit"
    r"|review|inspect|compare|track|analy[sz]e|validate|plan|prepare|help|figure|resolve|recover)"
)

_IT = rf"\b(?:this(?: (?:\w+ )?{TOOL_NOUN})?|it|the tool)"
_SOMEONE = r"(?:(?:the |a )?(?:users?|customers?|someone)|you)"
_MOMENT = rf"(?:when(?:ever)?|before|after|if {_SOMEONE})"

# A pattern is tried on a sentence that has one of its key words, and ends where the case starts.
_CUES = {
    word_set(_USE_VERBS): (
        # Use this when..., use it for..., use this to list them before...
        rf"\b{_USE} {_MANNER}{SELF},? (?:(?:\w+ )?{_MANNER}(?:{_WHEN}|for|instead of|rather than)"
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
        rf"|(?<=\w) when(?:ever)? {_SOMEONE} (?:asks?|needs?|wants?|requests?|mentions?)\b"
    ),
}
_KEY_WORDS = frozenset[str]().union(*_CUES)
# The situation comes first: "If the order is late, call this tool."
_SITUATION_FIRST = (
    rf"^(?:\W*\w+: )?\W*(?:{_WHEN}|for|to)\b(.{{4,240}}?)\b(?:{_USE} {SELF}"
    rf"|{SELF} (?:(?:should|must|can) be {_USED}|(?:can|will) help)|this is the tool)"
)
_PURPOSE = rf"(?:\b{_USE} {SELF}|^\W*use) to:? {_MANNER}{_GOAL}\b"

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
    """Tell a situation from words that fit every tool, such as "when needed"."""
    return any(word not in _EMPTY for word in re.findall(r"[^\W_]+(?:'\w+)?", text.lower()))


def says_when_to_use(sentences: Sequence[Sentence]) -> bool:
    return any(
        _advises(sentence, next_text(sentences, position), position == 0)
        for position, sentence in enumerate(sentences)
        if not _KEY_WORDS.isdisjoint(sentence.words)
    )


def next_text(sentences: Sequence[Sentence], position: int) -> str:
    """Return what follows a sentence short enough to be a heading, whose cases are below it."""
    is_heading = len(sentences[position].words) < 10 and position + 1 < len(sentences)
    return sentences[position + 1].lower if is_heading else ""


# The operations of one document repeat many of their sentences.
@lru_cache(maxsize=4096)
def _advises(sentence: Sentence, below: str, is_first: bool) -> bool:
    text = sentence.lower
    for key_words, pattern in _CUES.items():
        for cue in () if key_words.isdisjoint(sentence.words) else re.finditer(pattern, text):
            before, case = text[max(cue.start() - 80, 0) : cue.start()], text[cue.end() :]
            if _is_denied(before + cue[0]) or re.search(_OTHER_SUBJECT, before):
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
    """Say whether the last few words hold a negation."""
    clause = re.split(r"[,;:(]| - ", before)[-1]
    opening = re.split(rf"\b(?:{_WHEN}|for)\b(?! not\b)", clause)[0]
    return re.search(NEGATION, " ".join(opening.split()[-7:])) is not None
