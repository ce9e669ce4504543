"""Finding tools that say the same thing, without comparing every pair."""

from collections.abc import Sequence

from toolc.ir import Tool
from toolc.lint.english.text import is_placeholder, singular, split_words, word_set

_NEUTRAL = word_set("""
    a an the this tool given specified specific particular please for of about its their our your
    all existing
""")
_SYNONYMS = {
    **dict.fromkeys(("fetch", "retrieve", "return", "obtain", "read", "show"), "get"),
    **dict.fromkeys(("find", "lookup", "query"), "search"),
    **dict.fromkeys(("modify", "edit", "change"), "update"),
    **dict.fromkeys(("information", "info", "data"), "details"),
    "compute": "calculate",
    **dict.fromkeys(("remove", "erase"), "delete"),
}


def find_twins(tools: Sequence[Tool]) -> dict[int, Tool]:
    """Map the position of each tool to an earlier one whose description says the same."""
    first: dict[tuple[str, ...], Tool] = {}
    twins = {}
    for position, tool in enumerate(tools):
        if is_placeholder(tool.summary):
            continue
        earlier = first.setdefault(_gist(tool.description), tool)
        if earlier.name != tool.name:
            twins[position] = earlier
    return twins


def _gist(description: str) -> tuple[str, ...]:
    # Order and number are kept: "miles to feet" is not "feet to miles", nor "a user" "users".
    words = [
        word
        for word in split_words(description.lower().replace("'s ", " "))
        if word not in _NEUTRAL
    ]
    if words:
        words[0] = singular(words[0])
    return tuple(map(_SYNONYMS.get, words, words))
