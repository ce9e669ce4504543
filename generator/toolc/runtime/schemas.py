"""JSON Schema traversal."""

from collections.abc import Callable, Iterator
from typing import Any

Schema = dict[str, Any]

HOLDS_ONE = (
    "items",
    "additionalProperties",
    "propertyNames",
    "contains",
    "not",
    "if",
    "then",
    "else",
    "unevaluatedItems",
    "unevaluatedProperties",
)
HOLDS_LIST = ("anyOf", "oneOf", "allOf", "prefixItems")
HOLDS_NAMED = ("properties", "patternProperties", "dependentSchemas", "$defs")
SUBSCHEMA_KEYWORDS = frozenset(HOLDS_ONE + HOLDS_LIST + HOLDS_NAMED)


def map_subschemas(schema: Schema, change: Callable[[Schema], Schema]) -> Schema:
    """Copy `schema`, with `change` applied to each schema directly inside it."""

    def changed(child: Any) -> Any:
        return change(child) if isinstance(child, dict) else child

    copy = dict(schema)
    for keyword, value in schema.items():
        if keyword not in SUBSCHEMA_KEYWORDS:
            continue
        if keyword in HOLDS_ONE:
            copy[keyword] = changed(value)
        elif keyword in HOLDS_LIST:
            copy[keyword] = [changed(child) for child in value]
        else:
            copy[keyword] = {name: changed(child) for name, child in value.items()}
    return copy


def subschemas(schema: Schema) -> Iterator[Schema]:
    """Yield `schema` and every schema inside it. References are not followed."""
    waiting: list[Any] = [schema]
    while waiting:
        current = waiting.pop()
        if not isinstance(current, dict):
            continue
        yield current
        for keyword, value in current.items():
            if keyword not in SUBSCHEMA_KEYWORDS:
                continue
            if keyword in HOLDS_ONE:
                waiting.append(value)
            else:
                waiting += value if keyword in HOLDS_LIST else value.values()


def schema_types(schema: Schema) -> list[str]:
    """Return the `type` keyword as a list, which is empty when it is absent."""
    types = schema.get("type", [])
    return [types] if isinstance(types, str) else list(types)


def reference_name(schema: Schema) -> str:
    return str(schema["$ref"]).removeprefix("#/$defs/")
