"""Compares the keywords that limit a value of one type, without looking inside it."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from toolc.commands.breaking.changes import Change, Level
from toolc.commands.breaking.forms import FURTHER, Side
from toolc.runtime.scalars import dump_json
from toolc.runtime.schemas import Schema
from toolc.runtime.validation.constraints import INTEGER_FORMATS, format_wanted

_ENDS = ((1, "minimum", "exclusiveMinimum"), (-1, "maximum", "exclusiveMaximum"))
_SIZES = {"string": "Length", "array": "Items", "object": "Properties"}
# Of these, only whether they are the same can be told.
_OPAQUE = {
    "": (("not",), ("if", "then", "else"), (FURTHER,)),
    "string": (("pattern",),),
    "array": (("contains", "minContains", "maxContains"),),
    "object": (("dependentSchemas",),),
}


def constraint_changes(old: Schema, new: Schema, sides: tuple[Side, Side]) -> Iterator[Change]:
    kind = old["type"]

    def change(narrowed: bool, *keywords: str) -> Change:
        level: Level = "breaking" if narrowed else "compatible"
        rule = "constraint-tightened" if narrowed else "constraint-loosened"
        message = "has a tighter or different limit" if narrowed else "has a looser limit"
        return Change(level, rule, message, None, _shown(old, keywords), _shown(new, keywords))

    if kind in ("integer", "number"):
        for sign, *keywords in _ENDS:
            was, now = (_bound(form, sign, kind == "integer") for form in (old, new))
            if was != now:
                yield change(now > was, *keywords, "format")
        if old.get("multipleOf") != new.get("multipleOf"):
            step = Fraction(old.get("multipleOf", int(kind == "integer")))
            still = "multipleOf" not in new or (step and not step % Fraction(new["multipleOf"]))
            yield change(not still, "multipleOf")
    else:
        for sign, keyword, unset in (
            (1, f"min{_SIZES[kind]}", 0),
            (-1, f"max{_SIZES[kind]}", math.inf),
        ):
            before, after = (sign * form.get(keyword, unset) for form in (old, new))
            if before != after:
                yield change(after > before, keyword)
    if kind == "array" and bool(old.get("uniqueItems")) != bool(new.get("uniqueItems")):
        yield change(bool(new.get("uniqueItems")), "uniqueItems")
    if old.get("format") != new.get("format"):
        if kind == "string" and (_checks_format(old) or _checks_format(new)):
            yield change(_checks_format(new), "format")
        elif not {old.get("format"), new.get("format")} & INTEGER_FORMATS.keys():
            shown = (_shown(form, ("format",)) for form in (old, new))
            yield Change("wording", "annotation-changed", "is annotated differently", None, *shown)
    if kind == "object":
        needed, needs = _dependencies(old), _dependencies(new)
        if needed != needs:
            fresh = {name for _, name in needs - needed} - {*old.get("required", ())}
            yield change(bool(fresh), "dependentRequired")
    for group in (*_OPAQUE[""], *_OPAQUE.get(kind, ())):
        first, second = ({key: form[key] for key in group if key in form} for form in (old, new))
        if (first or second) and sides[0].meaning(first) != sides[1].meaning(second):
            yield change(bool(second), *group)


def whole_numbers(form: Schema, most: int = 200) -> range | None:
    """List the integers between a form's bounds, if they are few."""
    low, high = _bound(form, 1, True)[0], -_bound(form, -1, True)[0]
    return range(low, high + 1) if form["type"] == "integer" and high - low < most else None


def _bound(form: Schema, sign: int, whole: bool) -> tuple[Any, bool]:
    """Give one end of a range in such a way that the greater is the tighter."""
    _, inclusive, exclusive = _ENDS[sign < 0]
    ends: list[tuple[Any, bool]] = [
        (sign * Fraction(form[key]), key == exclusive)
        for key in (inclusive, exclusive)
        if key in form
    ]
    if form.get("format") in INTEGER_FORMATS:
        ends.append((sign * INTEGER_FORMATS[form["format"]][sign < 0], False))
    if whole:
        ends = [(math.floor(end) + 1 if open else math.ceil(end), False) for end, open in ends]
    return max(ends, default=(-math.inf, False))


def _checks_format(form: Schema) -> bool:
    """Empty text fits no format that is enforced."""
    return format_wanted(form.get("format", ""), "") is not None


def _dependencies(form: Schema) -> set[tuple[str, str]]:
    return {
        (key, name) for key, names in form.get("dependentRequired", {}).items() for name in names
    }


def _shown(form: Schema, keywords: tuple[str, ...]) -> str | None:
    return ", ".join(f"{key}: {dump_json(form[key])}" for key in keywords if key in form) or None
