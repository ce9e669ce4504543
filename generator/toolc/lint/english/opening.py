"""Find the verb that a description opens with, and rewrite it as an imperative."""

import re
from dataclasses import dataclass
from itertools import pairwise, takewhile
from typing import Literal

from toolc.lint.english.text import singular, word_set
from toolc.lint.english.verbs import NOUNS_TOO, VERBS, is_verb, plain_form

# Tags, emphasis, bullets and emoji, and the bracket of a link. A label such as "[Beta]" stays.
_MARKUP = r"(?:<[^<>]*>|&\w+;|\d+\.\s|\[(?=[^\[\]]*\]\()|[^\w\[(<])*+"
_WORD = r"[^\W_]+(?:[-'_][^\W_]+)*"

_ADVERBS = word_set("batch bulk soft hard just also always first auto re fast fuzzy deep multi")
_DETERMINERS = word_set("""
    a an the all any each every one this these those your my our their its some multiple several
    another both existing new specific specified given whether
""")
_PARTICLES = word_set("up out in into on off down back through over")
_FINITE = word_set("""
    is are was were has have can cannot may must should will would allow allows let lets enable
    enables provides contains represent represents returns gives describes consists refers
""")
_THING = word_set("api apis endpoint tool wrapper operation method service engine function utility")
_TAKE_A_CLAUSE = word_set("check verify ensure test confirm validate assert indicate")
_OFTEN_VERBS = word_set("""
    access audit backup book checkout control design draft email fund grade index issue license plan
    queue rate record report score screenshot shop tag tail trade trash triage type
""")
_NEVER_VERBS = word_set("""
    a an the this these those that it its all any each every some no not only if when whenever while
    where what which who how why as at by for from in into of on to with within without via per
    about after before during once since until unless upon under over through across between given
    and or but so then here there you your we our i my they is are was has have can may must should
    will would be please use note notes returned given like sometimes perhaps thus plus less needs
    requires supports
    both either just also always now today yes however although because above below whether
""")

# "Request to close an account" may only ask, so "request" means the tool only after "this".
_TOOL = r"(?:(?:api|rest|mcp) )?(?:tool|function|endpoint|api)"
_THIS = r"this(?: (?:(?:api|rest|mcp) )?(?:operation|method|call|action|request)| " + _TOOL + ")?"
# "Allows users to" may grant a permission and "helps you" may only explain, so both are omitted.
_ENABLES = r"(?:(?:allows?|enables?) (?:you|the caller|one) to|lets? you)"
_SUBJECT = rf"(?:{_THIS}|(?!(?-i:IT))it)"
_FILLER = (
    rf"(?i)(?:(?:you can )?(?:use|call) {_THIS} to"
    rf"|{_SUBJECT} (?:will )?(?:{_ENABLES}|(?:is|can be) used to)"
    rf"|(?:this is )?(?:an? )?{_TOOL} (?:to|(?:that|which)(?: can be used to)?|used to)"
    rf"|(?:can be )?used to|{_ENABLES}|{_SUBJECT}(?: will)?) "
).replace(" ", r"\s+")

_OBJECT_STARTS = _DETERMINERS | {"it", "them"}
# Not "this", "each" or "new", which also follow a noun: "Transfers this month".
_SURE_OBJECT_STARTS = word_set("a an the all any your my our their its it them")
_NEVER_NOUNS = word_set("""
    accept activate add apply approve assign attach calculate cancel classify compare compute
    configure confirm convert create deactivate decode decrypt delete describe detach detect
    determine disable enable encode encrypt evaluate execute explain fetch find generate get
    identify invoke modify notify obtain parse predict provide publish remove rename replace resolve
    retrieve revoke send submit suggest summarise summarize translate validate verify
""")
# If one of these is mistaken for a verb, the rewrite at least describes no write.
_READING = word_set("list query read return search show")
_PAST = word_set("""
    been bought brought built chosen done drawn due got gotten held kept left lost made paid put
    received run saw seen sent set sold spent taken took won written wrote did does had
""")
_PEOPLE = word_set("user customer client member caller owner agent person team buyer seller")


@dataclass(frozen=True)
class Opening:
    form: Literal["imperative", "third-person", "none"]
    # The word that was judged, and where it starts.
    word: str
    start: int
    # Its plain form in lower case, if it is a verb.
    verb: str = ""

    @property
    def end(self) -> int:
        return self.start + len(self.word)


def read_opening(text: str, start: int = 0) -> Opening:
    first = _word_at(text, start)
    if first is None:
        label = re.compile(r"\S+").search(text, start)
        return Opening("none", label[0][:30], label.start()) if label else Opening("none", "", 0)
    word = first[0].lower()
    is_adverb = word in _ADVERBS or (word.endswith("ly") and not is_verb(word) and word != "only")
    if is_adverb and (second := _word_at(text, first.end())):
        opening = _judge(text, second)
        if opening.form != "none":
            return opening
    return _judge(text, first)


def _word_at(text: str, start: int) -> re.Match[str] | None:
    markup = re.compile(_MARKUP).match(text, start)
    return re.compile(_WORD).match(text, markup.end() if markup else start)


def _judge(text: str, found: re.Match[str]) -> Opening:
    word = found[0].lower()
    verb = plain_form(word)
    rest = re.sub(r"<[^<>]*>|[*`]|^\(s\)", "", text[found.end() : found.end() + 160])
    clause = re.split(r"[.:;!?](?:\s|$)|\n\s*\n| [|-] ", rest, maxsplit=1)[0]
    after = re.findall(rf"{_WORD}|[,/&]", clause.lower())[:8]
    is_http = found[0].isupper() and rest.startswith(" /")
    if is_http or word in _NEVER_VERBS or not _acts_as_verb(verb, verb != word, after):
        return Opening("none", found[0], found.start())
    return Opening("imperative" if verb == word else "third-person", found[0], found.start(), verb)


def _acts_as_verb(verb: str, inflected: bool, after: list[str]) -> bool:
    following, then, *_ = [*after, "", ""]
    if following == "of" or (following in _FINITE and (inflected or then != "list")):
        return False
    # "Call this tool when..." says nothing of what the tool does.
    if verb in ("call", "invoke", "run") and following in ("this", "it", "when", "if", "after"):
        return following == "this" and then not in _THING | _NEVER_VERBS | {"first"}
    if verb == "do" and following == "not":
        return False
    if is_verb(verb):
        if following in _THING and then in ("for", "that", "which", "to", *_FINITE):
            return verb in ("get", "list", "create", "update", "delete", "add", "retrieve")
        # In "Search results are paged", the verb comes later.
        return then not in ("is", "are") or following in _NEVER_VERBS or verb in _TAKE_A_CLAUSE
    if following in ("and", "or", ",", "/", "&"):
        return verb in NOUNS_TOO and plain_form(then) in VERBS
    if verb in NOUNS_TOO:
        return following in _DETERMINERS or _takes_bare_object(verb, inflected, following)
    # An unknown word with a direct object is a verb, unless its ending rules that out.
    endings = ("ing", "ed", "ly", "tion", "ment", "ity", "ness")
    return following in ("a", "an", "the", "all") and verb.isalpha() and not verb.endswith(endings)


def _takes_bare_object(verb: str, inflected: bool, following: str) -> bool:
    """Distinguish "Book flights" and "Log in" from "Order status" and "Orders in transit"."""
    if not following or following in _THING:
        return False
    if following in _PARTICLES:
        return verb in ("log", "back", "top", "page", "step", "power") or (
            not inflected and verb in ("comment", "report", "bid", "type", "work")
        )
    if following in _NEVER_VERBS:
        return following == "that" and verb in ("signal", "record", "report", "flag")
    if inflected:
        return not following.endswith(("ed", "ing")) and plain_form(following) not in (
            "list",
            "get",
        )
    return verb in _OFTEN_VERBS and following not in ("details", "status", "list", "token", "data")


def imperative_rewrite(text: str) -> tuple[int, int, str] | None:
    """Return (start, end, replacement) for an imperative opening, or None if it is not safe."""
    first = _word_at(text, 0)
    if first is None:
        return None
    filler = re.compile(_FILLER).match(text, first.start())
    opening = read_opening(text, filler.end() if filler else 0)
    # In "This transfer moves money", the plain form shows that "transfer" is a noun.
    takes_plain_form = filler and filler[0].split()[-1].lower() in ("to", "will", "you")
    if opening.form != ("imperative" if takes_plain_form else "third-person"):
        return None
    start = first.start() if filler else opening.start
    lead = text[filler.end() : opening.start] if filler else ""
    if not re.fullmatch(r"(?:[a-z]+ )?", lead) or opening.verb in ("allow", "let", "help", "do"):
        return None
    words, end, verbs = lead + _respelt(opening.word), opening.end, [opening.verb]
    if opening.form == "third-person":
        # Both verbs of "Creates or updates" must change.
        while joined := re.compile(r"(,? (?:and|or|and/or) |, |/)([A-Za-z]+s)\b").match(text, end):
            words, end = words + joined[1] + _respelt(joined[2]), joined.end()
            verbs.append(plain_form(joined[2].lower()))
        if _has_later_verb(text[end:]) or not (filler or _are_surely_verbs(verbs, text[end:])):
            return None
    if not all(is_verb(verb) or verb in NOUNS_TOO for verb in verbs):
        return None
    return start, end, words[0].upper() + words[1:] if filler else words


def _are_surely_verbs(verbs: list[str], rest: str) -> bool:
    """Distinguish the verb in "Transfers a sum" from the noun in "Transfers between accounts"."""
    clause = re.split(r"[.,:;!?(]|\n\s*\n", rest[:200], maxsplit=1)[0]
    after = re.findall(r"[\w'\u2019-]+", clause.lower())
    if after[:1] == ["up"] and verbs[-1] in ("look", "set", "clean", "back", "pick"):
        return True
    if not after:
        return False
    if after[0] in ("if", "whether"):
        return verbs[-1] in _TAKE_A_CLAUSE | _NEVER_NOUNS
    is_bare = after[0] not in _NEVER_VERBS and not _is_past(after[0])
    if not _NEVER_NOUNS.isdisjoint(verbs):
        return is_bare or after[0] in _OBJECT_STARTS
    phrase = [after[0], *takewhile(lambda word: word not in _NEVER_VERBS - _FINITE, after[1:])]
    if _is_a_clause(phrase):
        return False
    if after[0] in _SURE_OBJECT_STARTS:
        return True
    return is_bare and _READING.issuperset(verbs) and singular(phrase[-1]) != phrase[-1]


def _is_a_clause(phrase: list[str]) -> bool:
    """Return whether the phrase has its own verb, as in "Transfers the user made"."""
    return any(
        word in _FINITE
        or _is_past(word)
        or (before in _PEOPLE and singular(word) != word)
        or (singular(before) != before and (is_verb(word) or word in ("own", "belong")))
        or (singular(word) != word and is_verb(plain_form(word)))
        for before, word in pairwise(phrase)
        if before not in _DETERMINERS
    )


def _is_past(word: str) -> bool:
    return word in _PAST or word.endswith("ed")


def _has_later_verb(rest: str) -> bool:
    """Return whether the sentence has a later verb that would have to change too."""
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
