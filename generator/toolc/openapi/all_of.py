"""Two cleaned schemas as one that asks for both."""

from collections.abc import Callable, Iterable
from typing import Any

from toolc.ir import SERVER_DEFAULT, Schema
from toolc.openapi.keywords import BOUNDS
from toolc.runtime.validation.constraints import comparable

ANNOTATIONS = frozenset(
    (
        "description",
        "title",
        "nullable",
        "readOnly",
        "writeOnly",
        "deprecated",
        "xml",
        SERVER_DEFAULT,
    )
)
UNEVALUATED = ("unevaluatedProperties", "unevaluatedItems")
_LOWER_BOUNDS = ("exclusiveMinimum", *(lowest for lowest, _ in BOUNDS.values()))
_UPPER_BOUNDS = ("exclusiveMaximum", *(highest for _, highest in BOUNDS.values()))
_MOST_BRANCHES = 64
# Keywords that mean something only together.
KEYWORD_GROUPS = (("if", "then", "else"), ("contains", "minContains", "maxContains"))
# Two of these cannot be written as one.
_UNMERGED = ("not", "pattern", "multipleOf", "propertyNames", "dependentSchemas", "prefixItems")

Combine = Callable[[Schema, Schema], Schema]


def set_aside(first: Schema, second: Schema, keywords: Iterable[str]) -> Schema:
    """Move to `allOf` those of `first`'s keywords that `second` would replace with another rule."""
    # Each group stays whole, so that one's `else` cannot attach to the other's `if`.
    groups = {group[0]: group for group in KEYWORD_GROUPS}
    for keyword in keywords:
        group = groups.get(keyword, (keyword,))
        mine, theirs = ({key: s[key] for key in group if key in s} for s in (first, second))
        if keyword in mine and keyword in theirs and mine != theirs:
            first = {key: value for key, value in first.items() if key not in group}
            first["allOf"] = [*first.get("allOf", ()), mine]
    return first


def both_rules(first: Schema, second: Schema, keywords: Iterable[str] | None = None) -> Schema:
    """Lay `second` over `first`, and keep both rules where they share one of `keywords`."""
    shared = [key for key in first if key not in ("allOf", "then", "else")]
    first = set_aside(first, second, shared if keywords is None else keywords)
    parts = [*first.get("allOf", ()), *second.get("allOf", ())]
    return first | second | ({"allOf": parts} if parts else {})


def merged(first: Schema, second: Schema, combine: Combine) -> Schema:
    """Merge two schemas that are not references. `combine` merges what is inside them.

    Where the two contradict each other the second wins, as that is how authors use `allOf`.
    """
    too_many = len(first.get("anyOf", ())) * len(second.get("anyOf", ())) > _MOST_BRANCHES
    apart = ["if", "contains", *_UNMERGED, *(["anyOf"] if too_many else [])]
    first = set_aside(first, second, apart)
    result = {**first, **second}
    for key in first.keys() & second.keys():
        if first[key] != second[key]:
            result[key] = _both(key, first[key], second[key], combine)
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
    if key == "dependentRequired":
        names = first | second
        return {n: [*dict.fromkeys([*first.get(n, ()), *second.get(n, ())])] for n in names}
    if key in ("properties", "patternProperties"):
        shared = {name: combine(first[name], second[name]) for name in first if name in second}
        return first | second | shared
    if key == "additionalProperties" and False in (first, second):
        return False
    if key == "additionalProperties" and second is True:
        return first
    if (
        key in ("items", "additionalProperties")
        and isinstance(first, dict)
        and isinstance(second, dict)
    ):
        return combine(first, second)
    if key == "anyOf":
        return [combine(one, other) for one in first for other in second]
    return second
