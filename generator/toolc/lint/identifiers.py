"""Which tools show the ids that other tools ask for, and which leave them out."""

from collections.abc import Iterator, Sequence

from toolc.ir import Argument, Tool
from toolc.lint.english.text import name_words, singular
from toolc.lint.english.verbs import VERBS

_ID_WORDS = ("id", "uuid", "guid")


class Identifiers:
    """Ids go by the noun that they identify, such as `order` for `order_id`."""

    def __init__(self, tools: Sequence[Tool]) -> None:
        self.shown: set[str] = set()
        self.dropped_by: dict[str, Tool] = {}
        # Only a tool that shows a part of its reply can drop an id.
        for tool in tools if any(tool.shown for tool in tools) else ():
            # A tool that has to be given an id is no way to learn it.
            given = {noun for _, noun in required_ids(tool)}
            own = set(_nouns(tool.name))
            if tool.shown is None:
                self.shown |= {*own, *_nouns(tool.summary)} - given
                continue
            shown = _identified(tool.shown.paths, own)
            # What a path ends in may be a whole object, with its id.
            shown |= {singular(path.rpartition(".")[2].lower()) for path in tool.shown.paths}
            self.shown |= shown - given
            dropped = _identified(tool.shown.dropped, own) if tool.shown.dropped else _subject(tool)
            for noun in dropped - given:
                self.dropped_by.setdefault(noun, tool)


def required_ids(tool: Tool) -> Iterator[tuple[Argument, str]]:
    for argument in tool.arguments:
        if argument.required and argument.schema.keys().isdisjoint(("enum", "const")):
            for noun in _identified([argument.name], _subject(tool)):
                yield argument, noun


def _identified(paths: Sequence[str], owners: set[str]) -> set[str]:
    """Return the nouns whose ids these are. A bare `id` belongs to `owners`."""
    nouns: set[str] = set()
    for path in paths:
        *before, last = _nouns(path) or [""]
        if last in _ID_WORDS:
            # In `items.id` and `data.id`, the first word is only a wrapper.
            is_bare = not before or before[-1] in ("item", "data", "result", "value", "node")
            nouns |= owners if is_bare else {before[-1]}
    return nouns


def _subject(tool: Tool) -> set[str]:
    """Return the noun that a tool's name is about: `order` in `list_open_orders_by_date`."""
    words = _nouns(tool.name)
    end = next((at for at, word in enumerate(words) if word in ("by", "for", "of", "in")), None)
    nouns = words[:end][1:] if words and words[0] in VERBS else words[:end][:1]
    return set(nouns[-1:])


def _nouns(text: str) -> list[str]:
    return [singular(word) for word in name_words(text)]
