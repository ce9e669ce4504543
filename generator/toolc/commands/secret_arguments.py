"""The secret arguments of a real call, and what its expressions make of them."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from toolc.commands.redacting import is_credential
from toolc.core.secret_names import is_marked_secret, name_within
from toolc.expressions.watches import Site
from toolc.runtime.errors import ArgumentError
from toolc.runtime.scalars import load_json
from toolc.runtime.schemas import Schema, reference_name
from toolc.runtime.validation.arguments import checked_arguments


class SecretArguments:
    def __init__(
        self, given: Any, parameters: Schema, context: Mapping[str, tuple[Any, Schema]]
    ) -> None:
        """`context` has each context value with its schema."""
        # The secret values, as text.
        self.texts: dict[str, None] = {}
        # The arguments and variables that hold one, and the other values of the arguments.
        self._names: set[str] = set()
        self._harmless: set[str] = set()
        try:
            given = checked_arguments(given, parameters)
        except ArgumentError:
            # A call that is refused can be recorded too.
            with suppress(TypeError, ValueError):
                given = load_json(given)
        for name, value in given.items() if isinstance(given, dict) else ():
            self._add(name, {name: value}, parameters)
        for name, (value, schema) in context.items():
            self._add(name, value, schema)

    def follow(self, site: Site, value: Any) -> None:
        """Take text that an expression has computed from a secret for a secret too."""
        if site.role != "expression" or self._names.isdisjoint(re.findall(r"\w+", site.text)):
            return
        for text in _strings(value):
            if text.strip() and text not in self._harmless and text not in site.text:
                self.texts[text] = None
                if site.key == "let":
                    self._names.add(str(site.node.path[-1]))

    def _add(self, name: str, value: Any, schema: Schema) -> None:
        for text, is_secret in _values(name, value, [schema], schema.get("$defs", {}), False):
            if is_secret:
                self.texts[text] = None
                self._names.add(name)
            else:
                self._harmless.add(text)


def _values(
    name: str, value: Any, schemas: list[Any], definitions: Schema, is_marked: bool
) -> Iterator[tuple[str, bool]]:
    """Yield each plain value as text, with whether it is a secret."""
    schemas = _alternatives(schemas, definitions)
    is_marked = is_marked or any(map(is_marked_secret, schemas))
    if isinstance(value, dict):
        for key, item in value.items():
            inner = [
                s.get("properties", {}).get(key, s.get("additionalProperties")) for s in schemas
            ]
            yield from _values(name_within(name, key), item, inner, definitions, is_marked)
    elif isinstance(value, list):
        inner = [part for s in schemas for part in (s.get("items"), *s.get("prefixItems", ()))]
        for item in value:
            yield from _values(name, item, inner, definitions, is_marked)
    elif value is not None and not isinstance(value, bool) and str(value).strip():
        is_choice = any("enum" in schema or "const" in schema for schema in schemas)
        yield str(value), (is_marked or is_credential(name, str(value))) and not is_choice


def _alternatives(schemas: list[Any], definitions: Schema) -> list[Schema]:
    found: list[Schema] = []
    waiting = list(schemas)
    for schema in waiting:
        if isinstance(schema, dict) and schema not in found:
            found.append(schema)
            waiting += [part for key in ("anyOf", "oneOf", "allOf") for part in schema.get(key, ())]
            if "$ref" in schema:
                waiting.append(definitions.get(reference_name(schema)))
    return found


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
    elif isinstance(value, str):
        yield str(value)
