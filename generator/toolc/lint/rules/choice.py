"""Whether a model can find its way among the tools."""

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

    The model has only the names to choose by. Descriptions count as the same when they differ in no
    more than case, punctuation, small words and common synonyms such as "get" and "fetch". Say in
    each what sets it apart, and name the other in `avoid_when`.

    ```yaml
    get_customer: {description: Get a customer's details.}
    get_contact: {description: Retrieves the customer's details.}   # reported
    ```
    """
    if twin := subject.catalog.twins.get(subject.position):
        yield Finding(
            f"`{subject.tool.name}` is described just as `{twin.name}` is.",
            "Say what sets each apart, and name the other in `avoid_when`.",
        )


@rule("unknown-tool-mention")
def unknown_tool_mention(subject: Subject) -> Iterator[Finding]:
    """The text sends the model to a tool that does not exist.

    This is what a rename leaves behind. A snake_case word counts as a tool's name when the text
    says to use or call it, and it is followed by "tool" or "instead" or starts as a tool's name
    would. If the host supplies that tool, ignore the rule for this one.

    ```yaml
    avoid_when: the user wants several orders; use list_order   # reported: it is list_orders
    ```
    """
    # A document's own text speaks of its fields and values, and knows nothing of tool names.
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
    """Searching for one of a tool's own `questions` does not find it among the first three.

    A host that offers only what `TOOLS.search` finds might not offer this tool for that question.
    The search compares words, so use words in the question or the description that set the tool
    apart from its neighbours.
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
