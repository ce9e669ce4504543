"""Two cleaned schemas as one that asks for both."""

from collections.abc import Callable
from typing import Any

from toolc.ir import SERVER_DEFAULT, Schema
from toolc.openapi.keywords import BOUNDS
from toolc.runtime.data.constraints import comparable

ANNOTATIONS = frozenset(
    ("description", "title", "nullable", "readOnly", "deprecated", "xml", SERVER_DEFAULT)
)
_LOWER_BOUNDS = ("exclusiveMinimum", *(lowest for lowest, _ in BOUNDS.values()))
_UPPER_BOUNDS = ("exclusiveMaximum", *(highest for _, highest in BOUNDS.values()))
_MOST_BRANCHES = 64

Combine = Callable[[Schema, Schema], Schema]


def merged(first: Schema, second: Schema, combine: Combine) -> Schema:
    """Merge two schemas that are not references. `combine` merges what is inside them.

    Where the two contradict each other the second wins, as that is how authors use `allOf`.
    """
    for keys in (("if", "then", "else"), ("not",)):
        # Each condition stays whole, so that one's `else` cannot attach to the other's `if`.
        if keys[0] in first and keys[0] in second:
            condition = {key: first[key] for key in keys if key in first}
            first = {key: value for key, value in first.items() if key not in keys}
            first["allOf"] = [*first.get("allOf", ()), condition]
    result = {**first, **second}
    for key in first.keys() & second.keys():
        if first[key] != second[key]:
            result[key] = _both(key, first[key], second[key], combine)
    if first.get("pattern", result.get("pattern")) != result.get("pattern"):
        result["allOf"] = [*result.get("allOf", ()), {"pattern": first["pattern"]}]
    if any("type" in part and not part.get("nullable") for part in (first, second)):
        loosened = any(part.get("nullable") and "type" not in part for part in (first, second))
        if not loosened:
            result.pop("nullable", None)
    return result


def _both(key: str, first: Any, second: Any, combine: Combine) -> Any:
    if key in _LOWER_BOUNDS:
        return max(first, second)
    if key in _UPPER_BOUNDS:
        return min(first, second)
    if key == "type":
        common = [name for name in first if name in second]
        numeric = all({"integer", "number"} & {*types} for types in (first, second))
        return common or (["integer"] if numeric else second)
    if key == "enum":
        allowed = set(map(comparable, first))
        return [value for value in second if comparable(value) in allowed] or second
    if key == "required":
        return list(dict.fromkeys([*first, *second]))
    if key == "allOf":
        return [*first, *second]
    if key == "properties":
        shared = {name: combine(first[name], second[name]) for name in first if name in second}
        return first | second | shared
    if key == "additionalProperties" and False in (first, second):
        return False
    if (
        key in ("items", "additionalProperties")
        and isinstance(first, dict)
        and isinstance(second, dict)
    ):
        return combine(first, second)
    if key == "anyOf" and len(first) * len(second) <= _MOST_BRANCHES:
        return [combine(one, other) for one in first for other in second]
    return second
