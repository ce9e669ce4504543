"""Rules about the size and number of tool definitions."""

from collections.abc import Iterator

from toolc.lint.rule import Finding, rule
from toolc.lint.sizes import what_to_expose
from toolc.lint.subject import Subject

_FEWER = "Select fewer tools, or offer only those that `TOOLS.search` finds for each question."


@rule("too-many-arguments")
def too_many_arguments(subject: Subject) -> Iterator[Finding]:
    """The tool has more arguments than `budgets.arguments` (20).

    Keep only the arguments that the model needs to choose. For an OpenAPI operation, list those
    under `expose` and give others a fixed value under `with`.

    ```yaml
    request: {service: shop, operation: listOrders, expose: [customer], with: {state: open}}
    ```
    """
    tool, most = subject.tool, subject.catalog.budgets.arguments
    if len(tool.arguments) > most:
        message = f"`{tool.name}` has {len(tool.arguments)} arguments; the budget is {most}."
        yield Finding(message, "Keep those that the model needs to choose.", tool.origin.name)


@rule("tool-token-budget")
def tool_token_budget(subject: Subject) -> Iterator[Finding]:
    """One tool's definition is larger than `budgets.tool-tokens` (2,000).

    Shorten the tool's descriptions, or expose fewer arguments.

    ```yaml
    request: {service: github, operation: issues/create, expose: [title, body]}
    ```

    The name, the description and the argument schemas are sent with every request, whether or not
    the tool is used. toolc estimates four bytes for a token.
    """
    tokens, most = subject.catalog.tokens[subject.position], subject.catalog.budgets.tool_tokens
    if tokens > most:
        message = f"`{subject.tool.name}` takes about {tokens:,} tokens; the budget is {most:,}."
        help = "Shorten its descriptions, or expose fewer arguments."
        if subject.tool.services and subject.tool.arguments:
            help = what_to_expose(subject.tool, most)
        yield Finding(message, help, subject.tool.origin.name)


@rule("total-token-budget", whole_project=True)
def total_token_budget(subject: Subject) -> Iterator[Finding]:
    """All definitions together are larger than `budgets.total-tokens` (25,000).

    Select fewer tools. If your host offers only what `TOOLS.search` finds, raise the budget or
    ignore the rule.

    ```toml
    [tool.toolc.lint.budgets]
    total-tokens = 100_000
    ```

    A host that offers every tool pays for all of these tokens on each request.
    """
    catalog = subject.catalog
    if subject.position == 0 and (tokens := sum(catalog.tokens)) > catalog.budgets.total_tokens:
        most = catalog.budgets.total_tokens
        yield Finding(f"The tools take about {tokens:,} tokens; the budget is {most:,}.", _FEWER)


@rule("too-many-tools", whole_project=True)
def too_many_tools(subject: Subject) -> Iterator[Finding]:
    """The project has more tools than `budgets.tools` (128).

    Select fewer tools, because some providers refuse more than 128 in a request. If your host
    offers only what `TOOLS.search` finds, raise the budget or ignore the rule.

    ```toml
    [tool.toolc.lint.budgets]
    tools = 500
    ```
    """
    count, most = len(subject.catalog.tools), subject.catalog.budgets.tools
    if subject.position == most:
        yield Finding(f"There are {count:,} tools; the budget is {most:,}.", _FEWER)
