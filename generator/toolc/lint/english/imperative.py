"""Makes a description open with an imperative, where that cannot change what it says."""

import re
from itertools import pairwise, takewhile

from toolc.lint.english.opening import (
    DETERMINERS,
    FINITE,
    NEVER_VERBS,
    TAKE_A_CLAUSE,
    read_opening,
    word_at,
)
from toolc.lint.english.text import singular, word_set
from toolc.lint.english.verbs import NOUNS_TOO, is_verb, plain_form

# "Request to close an account" closes none, so such words name the tool only after "this".
_TOOL = r"(?:(?:api|rest|mcp) )?(?:tool|function|endpoint|api)"
_THIS = r"this(?: (?:(?:api|rest|mcp) )?(?:operation|method|call|action|request)| " + _TOOL + ")?"
# What "allows users to" may grant a right, and what "helps you" may only explain.
_ENABLES = r"(?:(?:allows?|enables?) (?:you|the caller|one) to|lets? you)"
_SUBJECT = rf"(?:{_THIS}|(?!(?-i:IT))it)"
_FILLER = (
    rf"(?i)(?:(?:you can )?(?:use|call) {_THIS} to"
    rf"|{_SUBJECT} (?:will )?(?:{_ENABLES}|(?:is|can be) used to)"
    rf"|(?:this is )?(?:an? )?{_TOOL} (?:to|(?:that|which)(?: can be used to)?|used to)"
    rf"|(?:can be )?used to|{_ENABLES}|{_SUBJECT}(?: will)?) "
).replace(" ", r"\s+")

_OBJECT_STARTS = DETERMINERS | {"it", "them"}
# Not "this", "each" or "new", which also follow a noun: "Transfers this month".
_SURE_OBJECT_STARTS = word_set("a an the all any your my our their its it them")
_NEVER_NOUNS = word_set("""
    accept activate add apply approve assign attach calculate cancel classify compare compute
    configure confirm convert create deactivate decode decrypt delete describe detach detect
    determine disable enable encode encrypt evaluate execute explain fetch find generate get
    identify invoke modify notify obtain parse predict provide publish remove rename replace resolve
    retrieve revoke send submit suggest summarise summarize translate validate verify
""")
# Read as a verb by mistake, these at least promise no write.
_READING = word_set("list query read return search show")
_PAST = word_set("""
    been bought brought built chosen done drawn due got gotten held kept left lost made paid put
    received run saw seen sent set sold spent taken took won written wrote did does had
""")
_PEOPLE = word_set("user customer client member caller owner agent person team buyer seller")


def imperative_rewrite(text: str) -> tuple[int, int, str] | None:
    """Find the replacement that makes a description open with an imperative, if one is certain."""
    first = word_at(text, 0)
    if first is None:
        return None
    filler = re.compile(_FILLER).match(text, first.start())
    opening = read_opening(text, filler.end() if filler else 0)
    # In "This transfer moves money" the form shows that the word is no verb.
    takes_plain_form = filler and filler[0].split()[-1].lower() in ("to", "will", "you")
    if opening.form != ("imperative" if takes_plain_form else "third-person"):
        return None
    start = first.start() if filler else opening.start
    lead = text[filler.end() : opening.start] if filler else ""
    if not re.fullmatch(r"(?:[a-z]+ )?", lead) or opening.verb in ("allow", "let", "help", "do"):
        return None
    words, end, verbs = lead + _respelt(opening.word), opening.end, [opening.verb]
    if opening.form == "third-person":
        # "Creates or updates" changes as one.
        while joined := re.compile(r"(,? (?:and|or|and/or) |, |/)([A-Za-z]+s)\b").match(text, end):
            words, end = words + joined[1] + _respelt(joined[2]), joined.end()
            verbs.append(plain_form(joined[2].lower()))
        if _has_later_verb(text[end:]) or not (filler or _are_surely_verbs(verbs, text[end:])):
            return None
    if not all(is_verb(verb) or verb in NOUNS_TOO for verb in verbs):
        return None
    return start, end, words[0].upper() + words[1:] if filler else words


def _are_surely_verbs(verbs: list[str], rest: str) -> bool:
    """Tell "Transfers a sum" from "Transfers between accounts", which names what a read gives."""
    clause = re.split(r"[.,:;!?(]|\n\s*\n", rest[:200], maxsplit=1)[0]
    after = re.findall(r"[\w'\u2019-]+", clause.lower())
    if after[:1] == ["up"] and verbs[-1] in ("look", "set", "clean", "back", "pick"):
        return True
    if not after:
        return False
    if after[0] in ("if", "whether"):
        return verbs[-1] in TAKE_A_CLAUSE | _NEVER_NOUNS
    is_bare = after[0] not in NEVER_VERBS and not _is_past(after[0])
    if not _NEVER_NOUNS.isdisjoint(verbs):
        return is_bare or after[0] in _OBJECT_STARTS
    phrase = [after[0], *takewhile(lambda word: word not in NEVER_VERBS - FINITE, after[1:])]
    if _is_a_clause(phrase):
        return False
    if after[0] in _SURE_OBJECT_STARTS:
        return True
    return is_bare and _READING.issuperset(verbs) and singular(phrase[-1]) != phrase[-1]


def _is_a_clause(phrase: list[str]) -> bool:
    """In "Transfers the user made", what looks like an object has a verb of its own."""
    return any(
        word in FINITE
        or _is_past(word)
        or (before in _PEOPLE and singular(word) != word)
        or (singular(before) != before and (is_verb(word) or word in ("own", "belong")))
        or (singular(word) != word and is_verb(plain_form(word)))
        for before, word in pairwise(phrase)
        if before not in DETERMINERS
    )


def _is_past(word: str) -> bool:
    return word in _PAST or word.endswith("ed")


def _has_later_verb(rest: str) -> bool:
    """Say whether the sentence goes on with a verb that would have to change too."""
    sentence = re.split(r"\.\s|\n\n", rest, maxsplit=1)[0]
    later = re.findall(
        r"(?:,|\b(?:and|or|then|but))\s+(?:\w+ly\s+)?([a-z]+s)\b(?=\s(\w+))?", sentence
    )
    return any(
        plain_form(word) != word and (is_verb(plain_form(word)) or after in _OBJECT_STARTS)
        for word, after in later
    )


def _respelt(word: str) -> str:
    verb = plain_form(word.lower())
    return verb.upper() if word.isupper() else word[0] + verb[1:]
