"""What the model is led to expect, held against what the steps do."""

import re
from collections.abc import Iterator

from toolc.ir import Shown
from toolc.lint.english.guidance import NEGATION
from toolc.lint.english.text import name_words, singular
from toolc.lint.identifiers import required_ids
from toolc.lint.rule import Finding, rule
from toolc.lint.subject import Subject

_LISTED = (
    r"\b(?:with (?:its|their)|including|includes?|returns?|shows?|showing|gives?)\b:? ([^.;]+)"
    r"|^(?:get|fetch|retrieve|list)s? (?:[\w ]+'s |the )([^.;]+)|: ([^.;]+)"
)
# What follows these says how the thing is found, and no longer what comes back.
_QUALIFIER = r"\b(?:of|for|by|from|in|on|to|that|which|when|if|given|matching|sorted|ordered)\b.*"
_COUNT = (
    r"(?i)(?:\b(?:up to|at most|top|first|last|latest|newest|a maximum of)|\bthe(?= \d+ (?:most"
    r"|latest|newest|oldest|best))) (\d+(?:,\d{3})*) (?!(?:sec|second|minute|hour|day|week|month"
    r"|year|character|char|byte|digit|word|page|percent|mile|metre|meter|time)s?\b)"
    r"(?:[a-z-]+ ){0,3}?[a-z]{2,}s\b"
)
_HARMLESS = (
    r"(?i)(?:^|(?<=[.;(] )|(?<=\()|\b(?:this(?: \w+)?|it) is (?:an? )?)(?:strictly )?read-only"
    r"(?=[.;:,)]|$| (?:tool|operation|call|endpoint|request))|\b(?:has|with) no side[ -]effects"
    r"|\b(?:does not|doesn't|never) (?:change|modify|modifie|alter|write)s? (?:anything|any data)"
    r"|\b(?:changes|modifies) nothing\b|\bmakes no changes(?=[.;]|$)"
)


@rule("broken-promise", "info", needs_english=True)
def broken_promise(subject: Subject) -> Iterator[Finding]:
    """The description promises what the steps do not do.

    The model plans by the description, and makes up or asks again for what does not come. Three
    promises are checked: a field that `fields` or `result` leaves out, a number of items above
    `max_items` or `limit`, and "read-only" on a tool that writes.

    ```yaml
    description: List up to 50 issues, with their title and assignee.   # reported twice
    request: {service: desk, get: /issues, paginate: {items: page, max_items: 20}}
    fields: [number, title]
    ```
    """
    tool, summary = subject.tool, subject.summary
    if tool.writes and (claim := re.search(_HARMLESS, summary.text)):
        yield Finding(
            f'The description says "{claim[0]}", but the tool counts as a write.',
            "Say what it changes. If it changes nothing, add `effect: read` to the step.",
            summary.at(*claim.span()),
        )
    for count in re.finditer(_COUNT, summary.text) if tool.most_items else ():
        if tool.most_items and int(count[1].replace(",", "")[:18]) > tool.most_items:
            yield Finding(
                f'The description says "{count[0]}", but the tool gives at most {tool.most_items}.',
                "Correct the number, or raise `max_items` or `limit`.",
                summary.at(*count.span(1)),
            )
    if shown := tool.shown:
        for promised in dict.fromkeys(_left_out(subject, shown)):
            at = summary.text.lower().find(promised)
            yield Finding(
                f'The description promises "{promised}", which `{shown.key}` leaves out.',
                f"Add it to `{shown.key}`, or take it out of the description.",
                summary.at(at, at + len(promised)) if at >= 0 else None,
            )


def _left_out(subject: Subject, shown: Shown) -> Iterator[str]:
    visible = _words(" ".join([*shown.paths, *subject.tool.result_templates]))
    dropped = {_words(path.rpartition(".")[2]) for path in shown.dropped}
    own = _words(subject.tool.name)
    for sentence in subject.sentences:
        for found in re.finditer(_LISTED, sentence.lower):
            if re.search(NEGATION, sentence.lower[: found.end()]):
                continue
            listing = re.split(
                r"\bwith (?:its|their)\b|\bincluding\b|:", found[found.lastindex or 0]
            )
            parts = re.split(r",|\band\b", re.sub(_QUALIFIER, "", listing[-1]))
            items = [re.sub(r"^(?:the|an?|its|their|each) ", "", part.strip()) for part in parts]
            missing = [item for item in items if item and not _words(item) & visible]
            # With no schema, only the company of fields that are shown tells that a word names one.
            is_field_list = not dropped and len(list(filter(None, items))) >= 2 * len(missing) + 1
            for item in missing:
                if not _words(item) <= own and (is_field_list or _words(item) in dropped):
                    yield item


def _words(text: str) -> frozenset[str]:
    return frozenset(map(singular, name_words(text)))


@rule("unobtainable-id", "info")
def unobtainable_id(subject: Subject) -> Iterator[Finding]:
    """A tool requires an id that no tool's result shows.

    The model can then only ask the user for it, or make one up. It is reported when another tool
    could have shown the id, and its `fields` or `result` leaves it out. If users know the id, as
    they do an order number, ignore the rule for this tool.

    ```yaml
    list_tickets:
      fields: [subject, status]   # has no `id`
    close_ticket:
      args: {ticket_id: {type: integer}}   # reported
    ```
    """
    for argument, noun in required_ids(subject.tool):
        ids = subject.catalog.identifiers
        if noun not in ids.shown and (other := ids.dropped_by.get(noun)) and other.shown:
            yield Finding(
                f"No tool's result shows `{argument.name}`:"
                f" the `{other.shown.key}` of `{other.name}` leaves it out.",
                f"Add the id to the `{other.shown.key}` of `{other.name}`.",
                argument.place,
            )
