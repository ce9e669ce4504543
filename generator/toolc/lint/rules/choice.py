"""Rules about telling one tool from another."""

import re
from collections.abc import Iterator

from toolc.diagnostics import did_you_mean
from toolc.lint.english.verbs import VERBS
from toolc.lint.rule import Finding, rule
from toolc.lint.subject import Subject

_MENTION = (
    r"\b(?i:use|call|try|prefer|see|using|calling|from|returned by)\s+(?:the\s+)?`?"
    r"([a-z][a-z0-9]*(?:_[a-z0-9]+)+)\b(?![./=:(\[-]\S)`?(\s+\w+)?"
)
_NOT_A_TOOL = r"\s+(?:param|arg|field|flag|option|propert|attribute|header|value|scope|set\b|key)"
# Comparing a name with every other would make a large project quadratic.
_MOST_NAMES_TO_SUGGEST_FROM = 500


@rule("similar-tools")
def similar_tools(subject: Subject) -> Iterator[Finding]:
    """Two tools have descriptions that say the same thing.

    Say what sets each tool apart, and name the other in `avoid_when`.

    ```yaml
    get_customer: {description: Get a customer's details.}
    get_contact: {description: Retrieves the customer's details.}   # reported
    ```

    Descriptions count as the same if they differ only in case, punctuation, small words and common
    synonyms such as "get" and "fetch". The rule does not find paraphrases.
    """
    if twin := subject.catalog.twins.get(subject.position):
        yield Finding(
            f"`{subject.tool.name}` is described just as `{twin.name}` is.",
            "Say what sets each apart, and name the other in `avoid_when`.",
        )


@rule("unknown-tool-mention")
def unknown_tool_mention(subject: Subject) -> Iterator[Finding]:
    """The description or guidance sends the model to a tool that does not exist.

    Correct or remove the name, which is often left over from a rename.

    ```yaml
    avoid_when: the user wants several orders; use list_order   # reported: it is list_orders
    ```

    A snake_case word counts as a tool's name if the text says to use or call it. It must also be
    followed by "tool" or "instead", or start as a tool's name would. If your host supplies the
    named tool, ignore the rule for the tool that mentions it.
    """
    # In an OpenAPI document's own text, snake_case words are fields and values, not tools.
    is_from_document = subject.tool.origin.imported and subject.tool.steps
    catalog = subject.catalog
    for passage in subject.passages:
        if is_from_document and passage is subject.summary:
            continue
        for mention in re.finditer(_MENTION, passage.text) if "_" in passage.text else ():
            name = mention[1]
            if (
                name in catalog.positions
                or name in catalog.hidden
                or not _is_tool(mention, subject)
            ):
                continue
            few = len(catalog.tools) <= _MOST_NAMES_TO_SUGGEST_FROM
            others = (
                [other for other in catalog.positions if other != subject.tool.name] if few else []
            )
            message = f"No tool is named `{name}`.{did_you_mean(name, others)}"
            yield Finding(message, "Correct or remove the name.", passage.at(*mention.span(1)))


def _is_tool(mention: re.Match[str], subject: Subject) -> bool:
    name, after = mention[1], mention[2] or ""
    if after.strip() == "tool":
        return True
    if name.endswith(("_id", "_ids")) and name.count("_") == 1:
        return False
    if name in subject.catalog.argument_names or re.match(_NOT_A_TOOL, after):
        return False
    if any(name in map(str, schema.get("enum", ())) for _, schema, _ in subject.arguments):
        return False
    first = name.partition("_")[0]
    is_advice = mention[0].lower().startswith(("use", "call", "try", "prefer"))
    if is_advice and (after.strip() == "instead" or first in VERBS):
        return True
    return first in subject.catalog.first_words and (is_advice or first in VERBS)


@rule("misrouted-question", "info")
def misrouted_question(subject: Subject) -> Iterator[Finding]:
    """A search for one of a tool's own `questions` does not rank the tool in the first three.

    Use words that set the tool apart from similar ones, in the question or in the description.

    ```yaml
    questions: [Where is it?]   # may be reported
    questions: [Where is my parcel?]
    ```

    `TOOLS.search` compares words. A host that offers only what the search finds might not offer
    this tool for that question.
    """
    tool = subject.tool
    for number, question in enumerate(tool.questions):
        found = subject.catalog.router.first(question, 3)
        if tool.name not in found:
            places = tool.origin.questions
            first = f"`{found[0]}` first" if found else "nothing"
            yield Finding(
                f"A search for this question finds {first}, and not `{tool.name}`.",
                "Use words that set this tool apart, here or in its description.",
                places[number] if number < len(places) else None,
            )
