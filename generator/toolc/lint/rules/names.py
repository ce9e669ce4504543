"""Rules about tool names."""

import re
from collections.abc import Iterator

from toolc.lint.english.text import name_words, word_set
from toolc.lint.rule import Finding, rule
from toolc.lint.subject import Subject

_VERBS = word_set("""
    do run execute exec call invoke handle process perform get set fetch list create update delete
    post put make test
""")
_NOUNS = word_set("""
    tool function func fn handler helper util utility main data info thing things stuff it my new
    all the foo bar temp tmp misc default
""")


@rule("unportable-name")
def unportable_name(subject: Subject) -> Iterator[Finding]:
    """Some model providers refuse the tool's name.

    Use at most 64 ASCII letters, digits, underscores and hyphens, and start with a letter or an
    underscore. Every major provider accepts such a name.

    ```yaml
    name: orders.list   # reported
    name: list_orders
    ```

    MCP also allows dots and 128 characters, but OpenAI refuses the whole request if one tool has
    such a name.
    """
    name = subject.tool.name
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]{0,63}", name):
        help = "Use at most 64 ASCII letters, digits, `_` and `-`, and start with a letter."
        yield Finding(f"Some providers refuse the name `{name}`.", help, subject.tool.origin.name)


@rule("repeated-name")
def repeated_name(subject: Subject) -> Iterator[Finding]:
    """Two tools in a JSON tool list have the same name.

    Rename or remove one of them. A call identifies its tool by name, so only one of the two can
    ever run, and some providers refuse the request.

    ```yaml
    - {name: search, description: Search the orders.}
    - {name: search, description: Search the handbook.}   # reported
    ```

    In specs, the compiler reports a repeated name as an error.
    """
    tool = subject.tool
    if subject.catalog.positions[tool.name] != subject.position:
        message = f"An earlier tool is also named `{tool.name}`."
        yield Finding(message, "Rename or remove one of them.", tool.origin.name)


@rule("generic-name")
def generic_name(subject: Subject) -> Iterator[Finding]:
    """The name does not say what the tool works on.

    Name the action and its object.

    ```yaml
    get_data: {description: Get an invoice by its number.}   # reported
    get_invoice: {description: Get an invoice by its number.}
    ```

    Names such as `run` and `tool1` can also collide with other people's tools when a host loads
    several sets.
    """
    tool = subject.tool
    words = name_words(re.sub(r"\d", "", tool.name))
    # Only the first word is taken as a verb: `get_run` and `delete_post` name their objects.
    objects = words[1:] if words and words[0] in _VERBS else words
    if not tool.overrides and _NOUNS.issuperset(objects):
        message = f"The name `{tool.name}` does not say what the tool works on."
        yield Finding(message, "Name the action and its object: `get_invoice`.", tool.origin.name)
