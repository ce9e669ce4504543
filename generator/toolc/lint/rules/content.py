"""Descriptions that say too little, or carry what a model has no use for."""

import re
from collections.abc import Iterator

from toolc.lint.english.text import name_words, singular, word_set
from toolc.lint.rule import Finding, rule
from toolc.lint.subject import Subject

_FILLER = word_set("a an the this tool to of for by")
_TAG = r"(?i)</(?:p|a|b|i|em|strong|code|li|ul|ol|div|span|h\d|table|pre)>|<br ?/?>|<img\s"
_BOAST = (
    r"\b(?:best-in-class|world-class|state-of-the-art|cutting-edge|industry-leading|revolutionary"
    r"|unparalleled|unrivall?ed|blazing(?:ly)?[ -]fast|game-chang(?:ing|er)|award-winning"
    r"|the (?:best|ultimate|most (?:powerful|effective|advanced|accurate|reliable))"
    r" (?:\w+ )?(?:tool|function|api|plugin)\b(?! (?:for|to|when))"
    r"|(?:better than|superior to|in preference to) (?:all|any|every) other"
    r"|(?:use|call|choose|prefer|called|used)(?: this(?: tool)?)? whenever possible"
    r"|always (?:prefer|choose|use) this(?: tool)? over (?:all|any|every|other))"
)
_BOAST_HINTS = (
    *("-class", "-art", "-edge", "-leading", "revolutionary", "unparalleled", "unrival", "blazing"),
    *("game-", "award-", "the best", "the ultimate", "the most", " other", "possible", " over "),
)


@rule("missing-description")
def missing_description(subject: Subject) -> Iterator[Finding]:
    """The description is empty or a placeholder such as "TODO".

    The model has only the name to go by, and some providers refuse an empty description. For an
    OpenAPI operation, write a tool that names it under `request.operation` and describe it there.
    """
    if not subject.is_described:
        what = "only a placeholder for a" if subject.prose else "no"
        help = "Say what it does, when to use it and when not to."
        yield Finding(f"`{subject.tool.name}` has {what} description.", help)


@rule("repeats-name")
def repeats_name(subject: Subject) -> Iterator[Finding]:
    """All that the model is told is the tool's name again.

    ```yaml
    get_order:
      description: Gets an order.   # reported
    ```

    Say what the name cannot: which orders, found by what, and what comes back.
    """
    tool = subject.tool
    if not subject.is_described or tool.use_when or tool.avoid_when or len(subject.prose) > 100:
        return
    said = {singular(word) for word in name_words(subject.prose) if word not in _FILLER}
    if said <= {singular(word) for word in name_words(tool.name)}:
        help = "Say what it works on, what it needs and what it returns."
        yield Finding(f"The description only repeats the name `{tool.name}`.", help)


@rule("html-markup", "info")
def html_markup(subject: Subject) -> Iterator[Finding]:
    """The description holds HTML.

    Tags that were written for a documentation site cost tokens on every request and tell the model
    nothing. Write plain sentences.
    """
    for passage in subject.passages:
        if "<" in passage.text and (tag := re.search(_TAG, passage.text)):
            message = f"The {passage.label} holds HTML, such as `{tag[0].strip()}`."
            yield Finding(message, "Write plain text.", passage.at(*tag.span()))


@rule("promotional-wording")
def promotional_wording(subject: Subject) -> Iterator[Finding]:
    """The description praises the tool, or claims precedence over all others.

    Models are swayed by such claims, and then pick the tool for requests that another serves
    better. Name the cases in which it is the right one.

    ```yaml
    description: Search the web with our best-in-class engine.   # reported
    description: Search the web for pages on a topic.
    ```
    """
    for passage in subject.passages:
        lower = passage.text.lower()
        if any(hint in lower for hint in _BOAST_HINTS) and (
            boast := re.search(_BOAST, passage.text, re.I)
        ):
            message = f'"{boast[0]}" draws the model to this tool whatever the request.'
            yield Finding(message, "Say when it is the right choice.", passage.at(*boast.span()))
