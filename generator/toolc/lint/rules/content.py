"""Rules about descriptions that say too little, or contain markup or advertising."""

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

    Say what the tool does. Otherwise the model sees only its name, and some providers refuse an
    empty description.

    ```yaml
    description: TODO   # reported
    description: List the open orders.
    ```

    To describe an OpenAPI operation, write a tool that names it under `request.operation`.
    """
    if not subject.is_described:
        what = "only a placeholder for a" if subject.prose else "no"
        help = "Say what it does, when to use it and when not to."
        yield Finding(f"`{subject.tool.name}` has {what} description.", help)


@rule("repeats-name")
def repeats_name(subject: Subject) -> Iterator[Finding]:
    """The description only repeats the tool's name.

    Add what the name leaves out, such as how an item is found and what is returned.

    ```yaml
    get_order:
      description: Gets an order.   # reported
      description: Get an order by its number, with its lines and total.
    ```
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
    """The description contains HTML.

    Write plain sentences. Tags that were meant for a documentation site cost tokens on every
    request.

    ```yaml
    description: <p>List the open orders.</p>   # reported
    description: List the open orders.
    ```
    """
    for passage in subject.passages:
        if "<" in passage.text and (tag := re.search(_TAG, passage.text)):
            message = f"The {passage.label} contains HTML, such as `{tag[0].strip()}`."
            yield Finding(message, "Write plain text.", passage.at(*tag.span()))


@rule("promotional-wording")
def promotional_wording(subject: Subject) -> Iterator[Finding]:
    """The description praises the tool, or claims precedence over all others.

    Name the cases that the tool serves. Praise does not say which requests those are.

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
            message = f'"{boast[0]}" promotes this tool whatever the request.'
            yield Finding(message, "Say when it is the right choice.", passage.at(*boast.span()))
