"""Short ways to write the JSON Schema of a part of a spec. Descriptions become help in errors."""

from collections.abc import Iterable, Mapping
from typing import Any

from toolc.ir import Schema
from toolc.loader import Node

HEADER_NAME = "^[A-Za-z0-9!#$%&'*+.^_`|~-]+$"


def of(types: str | list[str], description: str, **keywords: Any) -> Schema:
    return {"description": description, "type": types, **keywords}


def ref(name: str, description: str) -> Schema:
    """Refer to a definition that all parts share, such as `expression`, `template` or `secret`."""
    return {"description": description, "$ref": f"#/$defs/{name}"}


def choice(description: str, *values: str) -> Schema:
    return {"description": description, "enum": list(values)}


def texts(description: str) -> Schema:
    return of("array", description, items={"type": "string"})


def free_mapping(description: str) -> Schema:
    return of("object", description, additionalProperties=True)


def mapping(description: str, keys: Mapping[str, Schema], required: Iterable[str] = ()) -> Schema:
    schema = of("object", description, properties=dict(keys), additionalProperties=False)
    return schema | ({"required": list(required)} if required else {})


def by_type(description: str, forms: Mapping[str, Schema | None]) -> Schema:
    """Allow several types. Unlike `anyOf`, it reports only the faults of the form that is used."""
    rules = [{"if": {"type": name}, "then": form} for name, form in forms.items() if form]
    return of(list(forms), description, allOf=rules)


def term(node: Node, key: str) -> str:
    """Write a key with its expression on one line, as an effect lists it."""
    return one_line(f"{key} {node.value[key]}")


def one_line(value: object) -> str:
    return " ".join(str(value).split())


EFFECT = choice("Whether this changes anything. A write waits for confirmation.", "read", "write")
CSV_KEYS = {
    "delimiter": of("string", "The character between CSV cells.", pattern='^[^"\\r\\n]$'),
    "decimal": choice("The decimal mark in CSV.", ".", ","),
    "header_row": of("integer", "The CSV line that names the columns.", minimum=1),
    "footer_rows": of("integer", "How many CSV rows at the end are totals or notes.", minimum=0),
    "long_rows": choice("For a CSV row that is longer than the header.", "fail", "keep"),
    "text_columns": texts("CSV columns that stay text, though they hold digits."),
}
SECRET_KEYS = {
    "env": of("string", "The environment variable that holds it.", minLength=1),
    "file": of("string", "The file that holds it.", minLength=1),
    "context": of("string", "The context value that holds it.", minLength=1),
}
