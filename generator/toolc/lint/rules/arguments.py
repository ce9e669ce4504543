"""Rules about the descriptions and schemas of arguments."""

import re
from collections.abc import Iterator
from decimal import Decimal

from toolc.diagnostics import Place, Span, listed
from toolc.ir import SERVER_DEFAULT, Argument, Schema, Tool
from toolc.lint.english.text import is_placeholder
from toolc.lint.rule import Finding, rule
from toolc.lint.subject import Subject, flat_arguments
from toolc.loader import Node
from toolc.secret_names import holds_secret, is_marked_secret, secret_kind

_VALUE = r"""(?:`[^`\s]{1,40}`|"[^"\s]{1,40}"|'[^'\s]{1,40}'|[\w+-]{1,40})"""
_CLOSED_SET = (
    r"(?i)\b(?:one of(?: the following(?: values)?)?|(?:must|can) be either|^either"
    r"|(?:valid|allowed|possible|accepted|supported|permitted) (?:values|options)(?: are)?)"
    rf"\s*:?\s*\[?({_VALUE}(?:(?:\s*[,|]\s*(?:or |and )?| or | and ){_VALUE})++)"
    r"\]?\s*(?:\.(?!\S)|\)|\n|$)"
)
_OPEN_SET = (
    r"(?i)\b(?:etc|such as|e\.?g|where|"
    r"for example|separated|comma|list of|combination|multiple)\b"
)
_DEFAULT = (
    r"""(?i)\bdefault(?:s to|(?: value)? is|(?: value)?:)\s+[`"']?(-?\d+(?:\.\d+)?|true|false)"""
    r"""[`"']?(?:\.?\s*$|\.\s|\))"""
)


@rule("undescribed-argument")
def undescribed_argument(subject: Subject) -> Iterator[Finding]:
    """An argument has no description.

    Say what the value is, where it comes from and what form it takes.

    ```yaml
    order: {type: string}   # reported
    order: {type: string, description: "Order number from the receipt, such as A-1042."}
    ```

    An object passes if all its properties are described. An argument with only one possible value
    passes too.
    """
    for argument in undescribed_arguments(subject.tool):
        help = "Add a `description`: what the value is and what form it takes."
        # A span points at a key under `args`, and a description at a shared type's text.
        is_written = isinstance(argument.place, Span) or _is_description(argument.place)
        if subject.tool.services and not is_written:
            help += " The tool's `args` can do that for an operation's input."
        yield Finding(f"The argument `{argument.name}` is not described.", help, argument.place)


def undescribed_arguments(tool: Tool) -> list[Argument]:
    return [
        argument
        for argument, schema, text in flat_arguments(tool)
        if len(text) < 30 and is_placeholder(text) and not _explains_itself(schema)
    ]


def _is_description(place: Place) -> bool:
    return isinstance(place, Node) and place.path[-1:] == ("description",)


def _explains_itself(schema: Schema) -> bool:
    if "const" in schema or len(schema.get("enum", ())) == 1:
        return True
    parts = [
        *schema.get("properties", {}).values(),
        *schema.get("anyOf", ()),
        *schema.get("oneOf", ()),
        *([schema["items"]] if "items" in schema else ()),
    ]
    return bool(parts) and all(
        isinstance(part, dict) and (part.get("description") or _explains_itself(part))
        for part in parts
    )


@rule("missing-enum")
def missing_enum(subject: Subject) -> Iterator[Finding]:
    """A description lists the allowed values, but the schema accepts any string.

    Put the values in an `enum`.

    ```yaml
    state: {type: string, description: "One of open, closed or all."}   # reported
    state: {enum: [open, closed, all], description: Which issues to list.}
    ```

    A model in strict mode then cannot send another value. If any other model does, it is told the
    allowed values and no request is made.
    """
    for argument, schema, text in subject.arguments:
        if schema.get("type") not in ("string", ["string", "null"]):
            continue
        if schema.keys().isdisjoint(("enum", "const", "pattern", "anyOf", "oneOf")) and (
            values := _listed_values(text)
        ):
            message = f"`{argument.name}` lists its values only in prose."
            yield Finding(message, f"Add `enum: [{', '.join(values)}]`.", argument.place)


@rule("contradicts-schema")
def contradicts_schema(subject: Subject) -> Iterator[Finding]:
    """An argument's description offers a value that its `enum` lacks, or names another default.

    Correct whichever is out of date. The model reads the description, but the call follows the
    schema.

    ```yaml
    limit: {type: integer, default: 20, description: Rows to return. Defaults to 50.}   # reported
    ```
    """
    help = "Correct the description or the schema."
    for argument, schema, text in subject.arguments:
        if "enum" in schema:
            allowed = {str(value).lower() for value in schema["enum"]} | {"null"}
            if refused := [v for v in _listed_values(text) if v.lower() not in allowed]:
                message = f"`{argument.name}` offers {listed(refused)}, which its `enum` lacks."
                yield Finding(message, help, argument.place)
        default = schema.get("default", schema.get(SERVER_DEFAULT))
        if isinstance(default, int | Decimal) and (said := re.search(_DEFAULT, text)):
            truths = {"true": "1", "false": "0"}
            if Decimal(truths.get(said[1].lower(), said[1])) != default:
                message = (
                    f"`{argument.name}` is said to default to {said[1]}, "
                    f"but its `default` is {str(default).lower()}."
                )
                yield Finding(message, help, argument.place)


def _listed_values(text: str) -> list[str]:
    lower = text.lower()
    if not ("one of" in lower or "either" in lower or "values" in lower or "options" in lower):
        return []
    found = re.search(_CLOSED_SET, text)
    if not found or re.search(_OPEN_SET, text):
        return []
    values = [value for value in re.findall(_VALUE, found[1]) if value not in ("or", "and")]
    return [value.strip("`'\"") for value in values]


@rule("secret-argument", severity="info")
def secret_argument(subject: Subject) -> Iterator[Finding]:
    """An argument is named like a password or a key, so the model would have to know one.

    Read your own credentials from `secrets`. If the user is meant to supply this one, mark it with
    `format: password`.

    ```yaml
    password: {type: string, description: The user's password.}   # reported
    password: {type: string, description: The user's password., format: password}
    ```

    Whatever the model writes goes to its provider, and into the preview of a draft.
    """
    for argument, schema, _ in subject.arguments:
        is_password = secret_kind(argument.name) == "password" and holds_secret(
            argument.name, schema
        )
        if is_password and not is_marked_secret(schema):
            yield Finding(
                f"The model has to write `{argument.name}`, which looks like a secret.",
                "Read it from `secrets`, or mark it with `format: password`.",
                argument.place,
            )
