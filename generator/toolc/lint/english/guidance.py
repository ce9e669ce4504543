"""Whether a text says when to choose a tool."""

import re
from collections.abc import Sequence

from toolc.lint.english.text import word_set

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
NEGATION = r"\b(?:not|never|avoid|cannot|no need|no longer)\b|n't\b"

_WHEN = (
    r"(?:when(?:ever)?|if|after|before|once|while|during|prior to|any ?time|every time|each time"
    r"|in (?:cases?|situations?|scenarios?|response to|the following)|as soon as|first|at the"
    r" (?:start|beginning|end)|as (?:an?|the|your) (?:\w+ )?(?:first|last|final|fallback|starting))"
)
_MANNER = r"(?:(?:only|always|just|\w+ly),? )*"
_USE = r"(?:use|call|invoke|run|choose|pick|prefer|try|trigger|select|reach for)"
_USED = r"(?:used|called|invoked|run|chosen|preferred|triggered)"
_GOOD = (
    r"(?:useful|helpful|handy|ideal|perfect|great|good|best|excellent|suitable|suited|essential"
    r"|valuable|appropriate|convenient|recommended|preferred|effective|crucial|beneficial|optimal)"
)
_ARGUMENT = r"\b(?:param(?:eter)?|argument|field|flag|option|property|header|attribute|value)s?\b"
# Verbs for what the caller is after, as opposed to what the tool does.
_GOAL = (
    r"(?:understand|discover|decide|determine|identify|verify|confirm|check|debug|troubleshoot"
    r"|investigate|diagnose|explore|learn|find|answer|monitor|see|know|ensure|avoid|assess|audit"
    r"|review|inspect|compare|track|analy[sz]e|validate|plan|prepare|help|figure|resolve|recover)"
)

# Each ends where the situation starts.
_CUES = "|".join(
    (
        rf"\b{_USE} {_MANNER}{SELF},? (?:\w+ )?{_MANNER}"
        rf"(?:{_WHEN}|for|instead of|rather than|over)\b",
        rf"\b{_USE} {SELF} [^;]{{0,160}}?\b"
        r"(?:when(?:ever)?|before|after|if (?:you|the user|a user))\b",
        rf"(?:^\W*|[:;,(-] ?|\b(?:and|should|must|always|only) ){_MANNER}(?:use|call|invoke|prefer)"
        rf":? {_MANNER}(?:{_WHEN}|for|instead of)\b",
        rf"(?:^\W*|\b(?:this|it|{TOOL_NOUN}) (?:is |should |must |can |may |needs to )"
        rf"(?:\w+ ){{0,3}})(?:(?:should|must|can|to) {_MANNER}be )?{_MANNER}{_USED} {_MANNER}{_WHEN}\b",
        rf"\b(?:typically|commonly|often|usually|mainly|primarily|mostly|best|should be) {_USED}"
        rf" (?:for|to|in|by|as|{_WHEN})\b",
        rf"(?<!the )(?<!\ba )\b{_GOOD}(?: (?:choice|option|fit|tool|way|used))?,?"
        rf" {_MANNER}(?:for|when(?:ever)?|if|in (?:cases?|situations?|scenarios?))\b",
        r"\b(?:useful|helpful|handy) (?:to|in|as|after|before|during|where|while)\b",
        rf"\b(?:an?|the) {_GOOD}"
        r" (?:choice|option|fit|tool|way|starting point) (?:for|when|if|to)\b",
        r"\bwhen to (?:use|call)\b|\buse[ -]cases?(?: includes?|:|$)|^\W*(?:common|typical) uses\b",
        rf"\b(?:this|it)(?: {TOOL_NOUN})? is (?:intended|meant|designed) (?:for|to be used)\b",
        r"^\W*(?:intended|meant|designed) (?:for|to be used)\b",
        r"\b(?:primary|main|first|default|go-to)"
        r" (?:tool|step|choice|entry point) (?:for|to|when|in)\b",
        r"^\W*(?:start|begin) (?:here|with this)\b|^\W*for when\b",
        r"\bfor (?:\w+ ){0,2}questions (?:about|like|such as|on)\b",
    )
)
# The situation comes first: "If the order is late, call this tool."
_SITUATION_FIRST = (
    rf"^(?:\W*\w+: )?\W*(?:{_WHEN}|for|to)\b(.{{4,240}}?)\b(?:{_USE} {SELF}"
    rf"|{SELF} (?:should|must|can) be {_USED})"
)
_PURPOSE = (
    rf"(?:\b{_USE} {SELF}|^\W*use|\b(?:this|it)(?: {TOOL_NOUN})? can be used) to {_MANNER}{_GOAL}\b"
)
_HINT = (
    r"use|call|invo|run|choos|pick|prefer|try|trigger|select|reach| for\b| when| if\b|helpful"
    r"|handy|start|begin|step|tool|way|^for"
)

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


def says_when_to_use(sentences: Sequence[str]) -> bool:
    for position, written in enumerate(sentences):
        sentence = written.lower()
        if not re.search(_HINT, sentence):
            continue
        for cue in re.finditer(_CUES, sentence):
            before, case = sentence[: cue.start()], sentence[cue.end() :]
            if _is_denied(before + cue[0]) or re.search(_ARGUMENT, before[-40:]):
                continue
            if not case.strip(" :?"):
                # A heading has its cases below it, and "Call this first" needs none.
                if cue[0].endswith(("first", "start", "beginning", "here")):
                    return True
                case = " ".join(sentences[position + 1 : position + 2])
            if names_a_case(case):
                return True
        leading = re.match(_SITUATION_FIRST, sentence)
        if leading and _leads_here(leading):
            return True
        # In the first sentence, "Use this to check..." only says what the tool does.
        purpose = re.search(_PURPOSE, sentence) if position else None
        if purpose and not _is_denied(sentence[: purpose.start()]):
            return True
    return False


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
