"""Omitted, null and absent values in compiled expressions."""

from collections.abc import Iterable, Mapping
from typing import Any

from ..errors import ToolError
from ..scalars import brief, is_number, read_number
from ..string_types import Redacted, Untyped, XmlRecord, XmlText, boolean_of, structured
from .outgoing import UNDECODED, undecoded_text
from .values import get

# Stands for the value of an entry that is left out of an object.
OMITTED: Any = object()
_TYPE_WORDS = {"list": "a list", "record": "an object", "boolean": "true or false", "text": "text"}


def object_of(*entries: tuple[Any, Any]) -> dict[str, Any]:
    """Build an object with computed keys. One of those must not replace another entry."""
    fields: dict[str, Any] = {}
    for key, value in entries:
        if key in fields:
            raise ToolError(f"The key {brief(key)} is given twice.")
        fields[key] = value
    return fields


def without_omitted(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not OMITTED}


def given_items(items: Iterable[Any] | None) -> Any:
    return None if items is None else [item for item in items if item is not None]


def is_absent(owner: Any, key: Any) -> bool:
    if get(owner, key) is not None:
        return False
    owner = structured(owner)
    if isinstance(owner, list) and isinstance(key, int):
        return not -len(owner) <= key < len(owner)
    if isinstance(owner, XmlRecord) or (isinstance(owner, dict) and isinstance(key, str)):
        return key not in owner
    return True


def tested_value(value: Any, name: str) -> Any:
    """Check a value for a rule that would pass merely because it is missing."""
    if value is None:
        raise ToolError(
            f"`{name}` is missing, so a rule that tests it cannot be checked. If it may be"
            " missing, the spec should read it with `default(...)`."
        )
    if isinstance(value, str) and UNDECODED.search(value):
        raise undecoded_text(f"`{name}`")
    return value


def tested_field(owner: Any, key: Any, name: str) -> Any:
    """Read a field for such a rule. A null that the reply states is a value like any other."""
    value = get(owner, key)
    if value is None and (owner is None or not is_absent(owner, key)):
        return None
    return tested_value(value, name)


def tested_against(value: Any, other: Any, name: str) -> Any:
    """Check a value for a rule that would pass because both sides of `==` are missing."""
    return tested_value(value, name) if other is None else value


def tested_items(items: list[Any], field: str) -> list[Any]:
    """Check that each item has a field, for a rule that tests that field's values."""
    for item in items:
        owner = item
        for key in field.split("."):
            owner = tested_field(owner, key, field)
    return items


def required_field(owner: Any, key: str, kind: str = "any", nullable: bool = False) -> Any:
    """Read a field that the reply's schema requires."""
    if owner is None:
        return None
    value = get(owner, key)
    if value is not None:
        return typed(value, kind, key)
    if is_absent(owner, key):
        raise ToolError(f"The reply has no `{key}`, though its schema requires it.")
    # An empty XML element is read as null.
    if not (nullable or kind == "any" or isinstance(structured(owner), XmlRecord)):
        raise ToolError(f"The reply's `{key}` is null, which its schema does not allow.")
    return None


def with_required_field(
    items: Iterable[Any], key: str, kind: str = "any", nullable: bool = False
) -> list[Any]:
    items = list(items)
    for item in items:
        required_field(item, key, kind, nullable)
    return items


def typed(value: Any, kind: str, name: str) -> Any:
    """Give a value from a reply the type that its schema declares, where nothing is lost."""
    if kind in ("list", "record"):
        value = structured(value)
    if value is None or kind == "any" or isinstance(value, Redacted):
        return value
    if kind == "list" and isinstance(value, list | XmlRecord | XmlText):
        return value if isinstance(value, list) else [value]
    if kind == "record" and isinstance(value, dict | XmlText):
        return value
    if kind == "text" and isinstance(value, str):
        return str(value) if isinstance(value, Untyped) else value
    if kind == "boolean":
        truth = boolean_of(value) if isinstance(value, str) else value
        if truth in (True, False):
            return bool(truth)
    if kind in ("integer", "number"):
        number: Any = read_number(value) if isinstance(value, str) else value
        if is_number(number) and (kind == "number" or number % 1 == 0):
            return value if is_number(value) else number
    wanted = _TYPE_WORDS.get(kind, "an integer" if kind == "integer" else "a number")
    raise ToolError(f"The reply's `{name}` is {brief(value)}, where its schema says {wanted}.")
