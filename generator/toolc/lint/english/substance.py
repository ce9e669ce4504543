"""Measure what guidance adds, apart from words that would fit any tool."""

import re
from functools import lru_cache

from toolc.runtime.search.keywords import search_terms

# Words for asking, for choosing a tool and for doing anything at all.
_ABOUT_ANY_TOOL = """
    user someone somebody anyone anybody everyone nobody model agent assistant
    wish desire undesired request require instruct told say said mention query question prompt
    needed asked wanted used things call invoke run try choose pick prefer avoid skip misuse
    doing done make perform handle don doesn
    isn aren shouldn wasn hasn haven didn won non never whenever unless otherwise except without
    function functionality endpoint operation action feature job task purpose work result
    situation case context condition circumstance scenario time reason option choice way variety
    right wrong good bad best better great ideal fit suit suitable unsuitable correct proper wisely
    appropriate inappropriate relevant irrelevant unrelated different remaining others general
    useful helpful beneficial necessary unnecessary applicable apply met suggest seem sense unsure
    anything everything nothing none stuff information info data detail
    see above below description documentation docs fill later todo tbd
"""
# Search skips these words, but "where an order is" and "an incident is over" are cases.
_MEANINGFUL_STOP_WORDS = (
    r"\b(?:where|why|who|how|whether|what|which|over|up|out|some(?:one|body) else)\b"
)
# Clauses that name no case, whatever their words: who is asking, what the model thinks, a
# situation that "calls for it", the tool's own scope, and an unfilled placeholder.
_FILLER_CLAUSES = (
    r"\bthe \w+(?= (?:would like|wants?|needs?|wishes|has no need|is trying)\b)"
    r"|\byou (?:think|believe|feel|judge|deem|decide)\b(?: that)? (?:it|this)\b.*"
    r"|\b(?:situation|circumstances|context|workflow|conversation|task)"
    r" (?:\w+ ){0,2}\w+(?: (?:for )?(?:it|this|so|otherwise))?\W*$"
    r"|\bit (?:makes sense|seems)\b.*|(?:\w+ ){1,2}this tool's \w+"
    r"|^\W*[<\[{].*[>\]}]\W*$"
)
_OPPOSES = r"\b(?:not|no|never|no ?(?:body|one)|other(?:wise)?|little|less|irrelevant)\b|n't\b"
# "The order has not shipped" is a case, even beside "the order has shipped".
_STATE = (
    r"\b(?:is|are|was|were|has|have)(?: not|n't) "
    r"(?!the\b|(?:\w+ly )?(?:want|need|ask|wish|requ|about|try))"
    r"|\b(?:not|n't) (?:have|know|exist)\b|\b(?:has|have|is|are) no (?!need)"
)
# Each line has words for one action, so that "fetch a lease" adds nothing to `get_lease`.
_ACTIONS = """
    get fetch retrieve retrieval read show view list look lookup find search obtain display return
    create creation add adding new
    update change edit modify modification
    delete deletion remove removal erase
    cancel cancellation cancelled
"""


@lru_cache(maxsize=4096)
def stems(text: str) -> frozenset[str]:
    asked = re.findall(_MEANINGFUL_STOP_WORDS, text.lower())
    return frozenset([*asked, *(term for term in search_terms(text) if not term.endswith("*"))])


_SYNONYMS = [stems(line) for line in _ACTIONS.strip().splitlines()]


@lru_cache(maxsize=4096)
def substance(text: str, known: str = "") -> frozenset[str]:
    """Return the stems in `text` that neither fit any tool nor repeat the `known` text."""
    repeated = stems(known)
    repeated = repeated.union(*(group for group in _SYNONYMS if group & repeated))
    return stems(re.sub(_FILLER_CLAUSES, "", text.lower())) - stems(_ABOUT_ANY_TOOL) - repeated


def restates(text: str, name: str, opening: str) -> bool:
    """Return whether `text` only repeats the tool's name or its opening action."""
    action = stems(opening.partition(" ")[0])
    return not substance(text, f"{name} {opening}" if action & stems(text) else name)


def only_negates(avoid_when: str, use_when: str, name: str) -> bool:
    """Return whether `avoid_when` is empty of content, or only the opposite of `use_when`."""
    if not substance(avoid_when):
        return True
    text = avoid_when.lower()
    is_opposite = re.search(_OPPOSES, text) and not re.search(_STATE, text)
    return bool(is_opposite) and not substance(avoid_when, f"{name} {use_when}")


def is_same_case(one: str, other: str) -> bool:
    """Return whether two cases differ in no more than case, punctuation, articles and endings."""
    first, second = (
        re.sub(r"\b(?:an?|the|is|are)\b|\B(?:s|ing)\b|\W", " ", text.lower()).split()
        for text in (one, other)
    )
    return first == second
