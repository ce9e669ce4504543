"""Rules that compare a description with what the steps do."""

import re
from collections.abc import Iterator

from toolc.diagnostics import Place
from toolc.ir import Shown
from toolc.lint.catalog import required_ids
from toolc.lint.english.phrases import NEGATION
from toolc.lint.english.text import Sentence, name_words, singular
from toolc.lint.rule import Finding, rule
from toolc.lint.subject import Subject

_LISTED = (
    r"\b(?:(?:with|and) (?:its|their)|along with|with(?= [^.;]+(?:,| and ))|including|includes?"
    r"|returns?|shows?|showing|gives?|contains?|each(?: \w+)? has)\b:? ([^.;]+)"
    r"|^(?:get|fetch|retrieve|list)s? (?:[\w ]+'s |the )([^.;]+)|: ([^.;]+)|\(([^()]+,[^()]+)\)"
)
# A sentence with one of these lists inputs, not results.
_ABOUT_INPUT = r"\b(?:filter|sort|argument|parameter|option|accept)"
# A sentence that is conditional, or about another tool, promises nothing.
_HEDGED = r"(?i)\b(?:if|unless|when|again|twice|instead)\b|^with \w+_|\b(?:use|call) `?\w+_\w"
# The words after these say how an item is found, not what is returned.
_QUALIFIER = r"\b(?:of|for|by|from|in|on|to|that|which|when|if|given|matching|sorted|ordered)\b.*"
_NUMBER = r"(\d+(?:,\d{3})*)"
_COUNT = (
    r"(?i)(?:(?:\b(?:up to|at most|top|first|last|latest|newest|a maximum of)"
    r"|^(?:return|list|get)s?"
    rf"|\bthe(?= \d+ (?:most|latest|newest|oldest|best))) {_NUMBER}((?: [a-z-]+){{1,4}})"
    rf"|[(,] ?(?:max\w*|at most|up to):? {_NUMBER}(?=\)|\W*$)|, {_NUMBER} at most)"
)
# After one of these, a number says which items are wanted, and not how many.
_NARROWS = r"(?i)(?:\b(?:with|for|from|in|of|over|worth|within|among)|^search(?:es)?) (?:the )?$"
_ITEMS = frozenset(("result", "item", "match", "row", "record", "entry", "hit"))
_HARMLESS = (
    r"(?i)(?:^|(?<=\()|(?<=safe: )|(?<=; )|\b(?:this(?: \w+)?|it) is (?:an? )?)(?:strictly )?"
    r"read[ -]only(?=[.;:,)]|$| (?:tool|operation|call|endpoint|request|lookup|check|query))"
    r"|\b(?:has|with) no side[ -]effects|\b(?:changes|modifies) nothing\b"
    r"|\b(?:does not|doesn't|never|without) (?:chang|modif|alter|writ)\w* (?:anything|any data)"
    r"|\bnothing is (?:changed|modified|written)\b|\bmakes no changes(?=[.;]|$)"
)


@rule("broken-promise", "info", needs_english=True)
def broken_promise(subject: Subject) -> Iterator[Finding]:
    """The description promises something that the steps do not do.

    Correct the description, or change the steps to match it.

    ```yaml
    description: List up to 50 issues, with their title and assignee.   # reported twice
    request: {service: desk, get: /issues, paginate: {items: page, max_items: 20}}
    fields: [number, title]
    ```

    The rule checks three promises: a field that `fields` or `result` leaves out, a number of items
    above `max_items` or `limit`, and "read-only" on a tool that writes. A number must be written in
    digits. The rule skips a sentence that has a condition or is about another tool.

    Fields are matched by name. The rule sees what `fields` drops, and what `result` drops in a tool
    with one request. It assumes that any other tool shows everything.
    """
    tool, summary = subject.tool, subject.summary
    if not (tool.writes or tool.most_items or tool.shown):
        return

    def place(words: str) -> Place | None:
        at = summary.text.lower().find(words.lower())
        return summary.at(at, at + len(words)) if at >= 0 else None

    claims = [sentence.text for sentence in subject.sentences if _is_claim(sentence, subject)]
    for text in claims:
        if tool.writes and (claim := re.search(_HARMLESS, text)):
            yield Finding(
                f'The description says "{claim[0]}", but the tool counts as a write.',
                "Say what it changes. If it changes nothing, add `effect: read` to the step.",
                place(claim[0]),
            )
        for count in _counts_above(tool.most_items, text, subject) if tool.most_items else ():
            yield Finding(
                f"The description promises {count}, but the tool gives at most {tool.most_items}.",
                "Correct the number, or raise `max_items` or `limit`.",
                place(count),
            )
    if shown := tool.shown:
        for promised in dict.fromkeys(_left_out(subject, shown, claims)):
            yield Finding(
                f'The description promises "{promised}", which `{shown.key}` leaves out.',
                f"Add it to `{shown.key}`, or take it out of the description.",
                place(promised),
            )


def _is_claim(sentence: Sentence, subject: Subject) -> bool:
    opening = sentence.lower.partition(" ")[0].strip("`")
    is_another_s = "_" in opening and opening not in subject.catalog.argument_names
    return not is_another_s and not re.search(_HEDGED, sentence.text)


def _counts_above(most: int, text: str, subject: Subject) -> Iterator[str]:
    """Yield the numbers above `most` that count the items which the tool lists."""
    listed = _words(subject.tool.name) | _ITEMS
    for found in re.finditer(_COUNT, text):
        number, counted = found[1] or found[3] or found[4], re.sub(_QUALIFIER, "", found[2] or "")
        is_of_items = not found[2] or not listed.isdisjoint(_words(counted))
        is_promise = is_of_items and not re.search(_NARROWS, text[: found.start()])
        if is_promise and int(number.replace(",", "")[:18]) > most:
            yield number


def _left_out(subject: Subject, shown: Shown, claims: list[str]) -> Iterator[str]:
    visible = _words(" ".join([*shown.paths, *subject.tool.result_templates]))
    dropped = {_words(path.rpartition(".")[2]) for path in shown.dropped}
    # "The customer's phone" is dropped, though the customer's name is shown.
    nested = {_words(" ".join(path.split(".")[-2:])) for path in shown.dropped if "." in path}
    own = _words(subject.tool.name)
    for text in map(str.lower, claims):
        for found in re.finditer(_LISTED, text):
            before = text[: found.start() + 1]
            if re.search(NEGATION, text[: found.end()]) or re.search(_ABOUT_INPUT, before):
                continue
            listing = re.split(
                r"\bwith (?:its|their)\b|\bincluding\b|:", found[found.lastindex or 0]
            )
            parts = re.split(r",|\band\b", re.sub(_QUALIFIER, "", listing[-1]))
            items = [re.sub(r"^(?:the|an?|its|their|each) ", "", part.strip()) for part in parts]
            yield from (i for i in items if _words(i) in nested and not _words(i) <= visible)
            missing = [item for item in items if item and not _words(item) & visible]
            # With no schema, a word counts as a field only in a list of mostly shown fields.
            is_field_list = not dropped and len(list(filter(None, items))) >= 2 * len(missing) + 1
            for item in missing:
                if not _words(item) <= own and (is_field_list or _words(item) in dropped):
                    yield item


def _words(text: str) -> frozenset[str]:
    return frozenset(map(singular, name_words(text.replace("'s", ""))))


@rule("unobtainable-id", "info")
def unobtainable_id(subject: Subject) -> Iterator[Finding]:
    """A tool requires an id that no tool's result shows.

    Add the id to the tool that drops it, which the finding names. Otherwise the model has to ask
    the user for the id, or invent one.

    ```yaml
    list_tickets:
      fields: [subject, status]   # has no `id`
    close_ticket:
      args: {ticket_id: {type: integer}}   # reported
    ```

    The rule reports an id only if another tool could have shown it, but that tool's `fields` or
    `result` leaves it out. It finds dropped fields as `broken-promise` does. If users know the id,
    as they would an order number, ignore the rule for this tool.
    """
    ids = subject.catalog.identifiers
    for argument, noun in required_ids(subject.tool) if ids.dropped_by else ():
        if noun not in ids.shown and (other := ids.dropped_by.get(noun)) and other.shown:
            yield Finding(
                f"No tool's result shows `{argument.name}`:"
                f" the `{other.shown.key}` of `{other.name}` leaves it out.",
                f"Add the id to the `{other.shown.key}` of `{other.name}`.",
                argument.place,
            )
