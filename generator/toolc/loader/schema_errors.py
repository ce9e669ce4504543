"""Validate a file against a JSON Schema, with errors in the file's own terms."""

import re
from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date, time
from decimal import Decimal
from typing import Any, Literal

from jsonschema import Draft202012Validator, ValidationError

from toolc.diagnostics import Diagnostic, did_you_mean, listed
from toolc.loader.node import Key, Node

NOT_BLANK = r"\S"

_TYPE_WORDS = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "`true` or `false`",
    "array": "a list",
    "object": "a mapping",
}
_BOUND_WORDS = {
    "minimum": "be at least {}",
    "maximum": "be at most {}",
    "exclusiveMinimum": "be greater than {}",
    "minItems": "not be empty",
    "minLength": "not be empty",
    "maxLength": "be a single character",
    "pattern": "match the pattern `{}`",
}


def with_keys(properties: dict[str, Any], **keywords: Any) -> dict[str, Any]:
    """Give the schema of a mapping that may hold these keys and no others."""
    return {"type": "object", "properties": properties, "additionalProperties": False, **keywords}


@dataclass(frozen=True)
class FileFormat:
    """A kind of file: its schema, whose descriptions become the help, and its own words."""

    schema: dict[str, Any]
    # What a message calls the whole, such as "A spec".
    subject: str
    # The rule under which a wrong value is reported.
    rule: str
    # What people write out of habit for a key, where spelling alone would not lead to it.
    habits: Mapping[str, str] = field(default_factory=dict)
    # Help for an unknown key, where the list of known keys would not do.
    advice: Mapping[str, str] = field(default_factory=dict)
    # Help for a value of the wrong type, or nothing to get the usual help.
    type_advice: Callable[[Node], str] = lambda node: ""
    # The keys of some keys' own mappings, which a slip of indentation puts beside them.
    inner: Mapping[str, Container[str]] = field(default_factory=dict)
    syntax: Literal["yaml", "toml"] = "yaml"

    def problems(self, root: Node) -> Iterator[tuple[tuple[Key, ...], Diagnostic]]:
        """Yield each problem with the path of the value that has it."""
        for error in Draft202012Validator(self.schema).iter_errors(root.value):
            node = root
            for key in error.absolute_path:
                node = node[key]
            yield from ((node.path, diagnostic) for diagnostic in self._explain(error, node))

    def _explain(self, error: ValidationError, node: Node) -> Iterator[Diagnostic]:
        schema: Any = error.schema
        keyword, expected, label = str(error.validator), error.validator_value, self._label(node)
        about = schema.get("description", "")
        if "propertyNames" in list(error.schema_path)[-2:-1]:
            name = str(error.instance)
            yield Diagnostic(
                "invalid-name", f"`{name}` cannot be a name here.", node[name].key, f"Use {about}."
            )
        elif keyword == "additionalProperties":
            yield from (
                self._unknown_key(key, child, schema["properties"])
                for key, child in node.items()
                if key not in schema["properties"]
            )
        elif keyword == "required":
            unknown = [key for key in node.value if key not in schema["properties"]]
            unknown += [self.habits[key] for key in unknown if key in self.habits]
            for key in schema["required"]:
                # A misspelt key is reported once, as that.
                if repr(key) in error.message and not any(did_you_mean(k, [key]) for k in unknown):
                    help = f"`{key}`: {schema['properties'][key]['description']}"
                    yield Diagnostic("missing-key", f"{label} needs `{key}`.", node.key, help)
        elif keyword == "type":
            types = [expected] if isinstance(expected, str) else list(schema["type"])
            wanted = " or ".join(_TYPE_WORDS[name] for name in types if name != "null") or "empty"
            contrast, help = f"{wanted}, not {_found(node.value)}", self.type_advice(node)
            if self.syntax == "toml":
                contrast = contrast.replace("a mapping", "a table")
            else:
                help = help or _yaml_advice(node, types)
            yield Diagnostic(self.rule, f"{label} must be {contrast}.", node, help or about)
        elif keyword == "enum":
            values = [str(value) for value in schema["enum"]]
            hint = did_you_mean(str(node.value), values)
            choices = f"one of {listed(values)}" if len(values) > 1 else listed(values)
            message = f"{label} must be {choices}.{hint}"
            yield Diagnostic(self.rule, message, node, about)
        else:
            words = _BOUND_WORDS.get(keyword, "be written differently").format(expected)
            if (keyword, expected) == ("pattern", NOT_BLANK):
                words = _BOUND_WORDS["minLength"]
            yield Diagnostic(self.rule, f"{label} must {words}.", node, about)

    def _unknown_key(self, key: str, node: Node, known: dict[str, Any]) -> Diagnostic:
        meant = self.habits[key] if self.habits.get(key) in known else key
        message = f"Unknown key `{key}`.{did_you_mean(meant, known)}"
        help = self.advice.get(key) or f"The keys allowed here: {listed(known, 18)}."
        for owner in (name for name, keys in self.inner.items() if name in known and key in keys):
            help = f"It is a key of `{owner}`, and goes inside that."
        return Diagnostic("unknown-key", message, node.key, help)

    def _label(self, node: Node) -> str:
        if not node.path:
            return self.subject
        *before, last = node.path
        return (
            f"`{last}`"
            if isinstance(last, str)
            else f"Item {last + 1} of `{before[-1] if before else 'the file'}`"
        )


def _found(value: Any) -> str:
    if value is None:
        return "empty"
    if isinstance(value, dict | list):
        return "a mapping" if isinstance(value, dict) else "a list"
    if isinstance(value, bool):
        return f"`{str(value).lower()}`"
    if isinstance(value, date | time):
        return "a date or a time"
    # What stands where a secret's source belongs is probably the secret.
    return f"the number {value}" if isinstance(value, int | float | Decimal) else "text"


def _yaml_advice(node: Node, types: list[str]) -> str:
    value = node.value
    if "boolean" in types and str(value).lower() in ("yes", "no", "on", "off"):
        return f"YAML 1.2 reads `{value}` as text. Write `true` or `false`."
    if "string" in types and isinstance(value, dict) and len(value) == 1:
        return "A colon and a space inside text start a mapping. Put the text in quotes."
    if "string" in types and isinstance(value, bool | int | Decimal):
        return "Put it in quotes."
    if types == ["array"] and isinstance(value, str) and re.fullmatch(r"[\w/*. -]{1,40}", value):
        return f"Write `[{value}]`."
    return ""
