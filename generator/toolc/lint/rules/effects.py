"""Rules about descriptions that disagree with whether the tool reads or writes."""

import re
from collections.abc import Iterator

from toolc.diagnostics import listed
from toolc.lint.english.text import word_set
from toolc.lint.english.verbs import plain_form
from toolc.lint.rule import Finding, rule
from toolc.lint.subject import Subject

_READS = word_set("""
    get list fetch retrieve read search find look lookup show view describe query count browse
""")
_DESTROYS = word_set("delete erase destroy purge cancel revoke terminate refund unsubscribe")
_NOUNS = word_set("detail status list history reason policy fee estimate preview eligibility")
_CHANGE = (
    r"(?i)\b(?:creat|updat|delet|remov|add|set|send|sent|sav|stor|writ|chang|modif(?:y|ie)|replac"
    r"|cancel|mark|submit|start|generat|record|book|reserv|charg|assign|lock|reset|register|edit"
    r"|upload|insert|publish|renew|claim|consum|clear)(?:e|es|s|ed|d|ing|ting)?\b"
)


@rule("unstated-write", needs_english=True)
def unstated_write(subject: Subject) -> Iterator[Finding]:
    """The tool writes, but its description mentions only reading.

    Say what the tool changes. If it changes nothing, as with a search that is sent by POST, put
    `effect: read` on the request.

    ```yaml
    description: Find the products that match a query.
    request: {service: shop, post: /search}                 # reported
    request: {service: shop, post: /search, effect: read}
    ```

    While the tool counts as a write, every call waits as a draft for someone's approval.
    """
    opening = subject.opening
    if opening.verb in _READS and subject.tool.writes and not re.search(_CHANGE, subject.prose):
        yield Finding(
            f'The description says "{opening.word}", but the tool counts as a write.',
            "Say what it changes. If it changes nothing, add `effect: read` to the request.",
            subject.summary.at(opening.start, opening.end),
        )


@rule("unmarked-write", severity="error", needs_english=True)
def unmarked_write(subject: Subject) -> Iterator[Finding]:
    """The description says that the tool destroys something, but it counts as a read.

    Put `effect: write` on the request, or `effect: read` if it really changes nothing.

    ```yaml
    description: Cancel a booking.
    request: {service: hotel, get: "/storno/{id}"}                  # reported
    request: {service: hotel, get: "/storno/{id}", effect: write}
    ```

    Some APIs delete or cancel on a GET, and the path does not always show it. toolc runs a read at
    once and retries it, with no draft for a person to approve. The rule skips imported
    descriptions.
    """
    opening, tool = subject.opening, subject.tool
    # The importer has already judged a document's own description, with its path and id.
    is_settled = tool.writes or tool.origin.declares_read or tool.origin.imported
    if opening.verb not in _DESTROYS or not tool.services or is_settled:
        return
    # In "Refund details", the first word is a noun.
    following = tool.summary[opening.end :].lower().split()[:2]
    if _NOUNS.isdisjoint(map(plain_form, following)):
        yield Finding(
            f'The description says "{opening.word}", but the tool counts as a read.',
            "Add `effect: write` to the request, so that it waits for approval. If it changes"
            " nothing, add `effect: read`.",
            subject.summary.at(opening.start, opening.end),
        )


@rule("incomplete-preview", severity="info")
def incomplete_preview(subject: Subject) -> Iterator[Finding]:
    """The preview of a write leaves out an argument that the write sends.

    Mention the argument in `confirm`.

    ```yaml
    confirm: Refund order {order}                # reported
    confirm: Refund {amount} EUR for order {order}
    ```

    The approver has to see every value, so toolc lists a missing argument by name below the
    preview. Your own sentence usually reads better.
    """
    if subject.tool.unpreviewed:
        yield Finding(
            f"The preview does not show {listed(subject.tool.unpreviewed)}, which the write sends.",
            "It is listed below the preview. To word it yourself, add it to `confirm`.",
            subject.tool.origin.name,
        )
