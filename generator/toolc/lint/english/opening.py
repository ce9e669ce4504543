"""How a description opens: with a verb or not."""

import re
from dataclasses import dataclass
from typing import Literal

from toolc.lint.english.text import word_set
from toolc.lint.english.verbs import NOUNS_TOO, VERBS, is_verb, plain_form

# Tags, emphasis, bullets and emoji, and the bracket of a link. A label such as "[Beta]" stays.
_MARKUP = r"(?:<[^<>]*>|&\w+;|\d+\.\s|\[(?=[^\[\]]*\]\()|[^\w\[(<])*+"
_WORD = r"[^\W_]+(?:[-'_][^\W_]+)*"

_ADVERBS = word_set("batch bulk soft hard just also always first auto re fast fuzzy deep multi")
DETERMINERS = word_set("""
    a an the all any each every one this these those your my our their its some multiple several
    another both existing new specific specified given whether
""")
_PARTICLES = word_set("up out in into on off down back through over")
FINITE = word_set("""
    is are was were has have can cannot may must should will would allow allows let lets enable
    enables provides contains represent represents returns gives describes consists refers
""")
_THING = word_set("api apis endpoint tool wrapper operation method service engine function utility")
TAKE_A_CLAUSE = word_set("check verify ensure test confirm validate assert indicate")
_OFTEN_VERBS = word_set("""
    access audit backup book checkout control design draft email fund grade index issue license plan
    queue rate record report score screenshot shop tag tail trade trash triage type
""")
NEVER_VERBS = word_set("""
    a an the this these those that it its all any each every some no not only if when whenever while
    where what which who how why as at by for from in into of on to with within without via per
    about after before during once since until unless upon under over through across between given
    and or but so then here there you your we our i my they is are was has have can may must should
    will would be please use note notes returned given like sometimes perhaps thus plus less needs
    requires supports
    both either just also always now today yes however although because above below whether
""")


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
    first = word_at(text, start)
    if first is None:
        label = re.compile(r"\S+").search(text, start)
        return Opening("none", label[0][:30], label.start()) if label else Opening("none", "", 0)
    word = first[0].lower()
    is_adverb = word in _ADVERBS or (word.endswith("ly") and not is_verb(word) and word != "only")
    if is_adverb and (second := word_at(text, first.end())):
        opening = _judge(text, second)
        if opening.form != "none":
            return opening
    return _judge(text, first)


def word_at(text: str, start: int) -> re.Match[str] | None:
    markup = re.compile(_MARKUP).match(text, start)
    return re.compile(_WORD).match(text, markup.end() if markup else start)


def _judge(text: str, found: re.Match[str]) -> Opening:
    word = found[0].lower()
    verb = plain_form(word)
    rest = re.sub(r"<[^<>]*>|[*`]|^\(s\)", "", text[found.end() : found.end() + 160])
    clause = re.split(r"[.:;!?](?:\s|$)|\n\s*\n| [|-] ", rest, maxsplit=1)[0]
    after = re.findall(rf"{_WORD}|[,/&]", clause.lower())[:8]
    is_http = found[0].isupper() and rest.startswith(" /")
    if is_http or word in NEVER_VERBS or not _acts_as_verb(verb, verb != word, after):
        return Opening("none", found[0], found.start())
    return Opening("imperative" if verb == word else "third-person", found[0], found.start(), verb)


def _acts_as_verb(verb: str, inflected: bool, after: list[str]) -> bool:
    following, then, *_ = [*after, "", ""]
    if following == "of" or (following in FINITE and (inflected or then != "list")):
        return False
    # "Call this tool when..." says nothing of what the tool does.
    if verb in ("call", "invoke", "run") and following in ("this", "it", "when", "if", "after"):
        return following == "this" and then not in _THING | NEVER_VERBS | {"first"}
    if verb == "do" and following == "not":
        return False
    if is_verb(verb):
        if following in _THING and then in ("for", "that", "which", "to", *FINITE):
            return verb in ("get", "list", "create", "update", "delete", "add", "retrieve")
        # In "Search results are paged", the verb comes later.
        return then not in ("is", "are") or following in NEVER_VERBS or verb in TAKE_A_CLAUSE
    if following in ("and", "or", ",", "/", "&"):
        return verb in NOUNS_TOO and plain_form(then) in VERBS
    if verb in NOUNS_TOO:
        return following in DETERMINERS or _takes_bare_object(verb, inflected, following)
    # Whatever else has a direct object is a verb, unless its ending says otherwise.
    endings = ("ing", "ed", "ly", "tion", "ment", "ity", "ness")
    return following in ("a", "an", "the", "all") and verb.isalpha() and not verb.endswith(endings)


def _takes_bare_object(verb: str, inflected: bool, following: str) -> bool:
    """Tell "Book flights" and "Log in" from "Order status" and "Orders in transit"."""
    if not following or following in _THING:
        return False
    if following in _PARTICLES:
        return verb in ("log", "back", "top", "page", "step", "power") or (
            not inflected and verb in ("comment", "report", "bid", "type", "work")
        )
    if following in NEVER_VERBS:
        return following == "that" and verb in ("signal", "record", "report", "flag")
    if inflected:
        return not following.endswith(("ed", "ing")) and plain_form(following) not in (
            "list",
            "get",
        )
    return verb in _OFTEN_VERBS and following not in ("details", "status", "list", "token", "data")
