"""Compare two schemas by the values that they accept.

Where it cannot be shown that every old value still fits, the change counts as breaking.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any

from toolc.breaking.normal_form import FURTHER, Rule, Side, TooInvolved, member
from toolc.breaking.report import Change, Level, count_breaking
from toolc.runtime.scalars import dump_json
from toolc.runtime.schemas import Schema
from toolc.runtime.validation.constraints import INTEGER_FORMATS, format_wanted, json_type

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


_MAX_STEPS = 50_000
_OVERLAP = "must fit exactly one of its forms, and some that overlap have changed"
_NOTES = ("examples", "deprecated", "contentEncoding", "contentMediaType")
# A catalog that was edited by hand can hold anything where a schema belongs.
_MALFORMED = (LookupError, TypeError, AttributeError, ValueError, ArithmeticError)


def schema_changes(old: Schema, new: Schema, path: str = "", writes: bool = False) -> list[Change]:
    try:
        if dump_json(old) == dump_json(new):
            return []
        found = _Comparison(Side(old), Side(new), writes).rules(old, new, path)
    except (TooInvolved, RecursionError, *_MALFORMED):
        message = "has a changed schema that is too involved to compare"
        found = [Change("breaking", "schema-changed", message, path)]
    return [replace(change, path=change.path or None) for change in dict.fromkeys(found)]


class _Comparison:
    def __init__(self, old: Side, new: Side, writes: bool) -> None:
        self._old, self._new, self._writes = old, new, writes
        # A pair that holds a reference is compared once, which also ends any recursion.
        self._met: dict[tuple[str, str], None] = {}
        self._steps = 0

    def rules(self, old: Rule, new: Rule, path: str) -> list[Change]:
        pair = dump_json(old), dump_json(new)
        if any('"$ref"' in text for text in pair):
            if pair in self._met:
                return []
            self._met[pair] = None
        elif pair[0] == pair[1]:
            return []
        self._steps += 1
        if self._steps > _MAX_STEPS:
            raise TooInvolved
        olds, news = self._old.forms(old), self._new.forms(new)
        found = [
            *_wording(olds, news, path),
            *self._values(old, new, olds, news, path),
            *self._types(new, olds, news, path),
        ]
        if self._new.overlaps(new) - self._old.overlaps(old):
            found.append(Change("breaking", "forms-overlap", _OVERLAP, path))
        return found

    def _values(
        self, old: Rule, new: Rule, olds: list[Schema], news: list[Schema], path: str
    ) -> Iterator[Change]:
        lost = [v for v in self._old.values(olds, old) if not self._new.accepts(v, new)]
        gained = [v for v in self._new.values(news, new) if not self._old.accepts(v, old)]
        if None in lost:
            yield Change("breaking", "null-removed", "is no longer nullable", path)
        if None in gained:
            yield Change("compatible", "null-added", "is now nullable", path)
        if shown := _listed([value for value in lost if value is not None]):
            yield Change("breaking", "values-removed", "accepts fewer values", path, old=shown)
        if shown := _listed([value for value in gained if value is not None]):
            yield Change("compatible", "values-added", "accepts more values", path, new=shown)

    def _types(
        self, new: Rule, olds: list[Schema], news: list[Schema], path: str
    ) -> Iterator[Change]:
        """Find, for each old form that is no closed set, a new form that takes its values."""
        open_forms = [form for form in news if "enum" not in form]
        paired, lost = set[int](), list[str]()
        old_open_forms = [form for form in olds if "enum" not in form]
        for form in old_open_forms:
            kinds = {form["type"], *(["number"] if form["type"] == "integer" else [])}
            candidates = [other for other in open_forms if other["type"] in kinds]
            if candidates:
                chosen, found = self._best(form, candidates, path)
                # Values that move to another form may fit two branches of its `oneOf`.
                is_moved = id(chosen) in paired and len(open_forms) < len(old_open_forms)
                if is_moved and not count_breaking(found) and self._new.overlaps(new):
                    yield Change("breaking", "forms-overlap", _OVERLAP, path)
                paired.add(id(chosen))
                yield from found
                if form["type"] != chosen["type"]:
                    yield Change(
                        "compatible", "type-added", "accepts more types", path, new="number"
                    )
                continue
            few = whole_numbers(form)
            if few is not None and all(self._new.accepts(number, new) for number in few):
                continue
            values = [v for v in self._new.values(news, new) if json_type(v) == _kind_of(form)]
            if values:
                message = "now accepts only listed values"
                yield Change("breaking", "enum-added", message, path, new=_listed(values))
            else:
                lost.append(form["type"])
        if lost:
            now = _names(
                [f.get("type") or json_type(f["enum"][0]) for f in news if f.get("enum", 1)]
            )
            message = "no longer accepts a type"
            yield Change("breaking", "type-removed", message, path, _names(lost), now or None)
        elif added := [form["type"] for form in open_forms if id(form) not in paired]:
            message = "accepts more types or forms"
            yield Change("compatible", "type-added", message, path, new=_names(added))

    def _best(
        self, old: Schema, candidates: list[Schema], path: str
    ) -> tuple[Schema, list[Change]]:
        likeliest, *others = sorted(candidates, key=lambda new: -_likeness(old, new))
        mark = len(self._met)
        found = self._forms(old, likeliest, path)
        if not others or not count_breaking(found):
            return likeliest, found
        # What a discarded attempt met was never reported, so it has to be met again.
        met = self._forget(mark)
        for other in others:
            if not count_breaking(attempt := self._forms(old, other, path)):
                return other, attempt
            self._forget(mark)
        self._met |= met
        return likeliest, found

    def _forget(self, mark: int) -> dict[tuple[str, str], None]:
        return dict(self._met.popitem() for _ in range(len(self._met) - mark))

    def _forms(self, old: Schema, new: Schema, path: str) -> list[Change]:
        limits = constraint_changes(old, new, (self._old, self._new))
        found = [replace(change, path=path) for change in limits]
        if old["type"] == "object":
            found += [*self._properties(old, new, path), *self._other_keys(old, new, path)]
        elif old["type"] == "array":
            fixed = max(len(form.get("prefixItems", ())) for form in (old, new))
            for index in range(fixed + 1):
                label = f"{path}[{index if index < fixed else ''}]"
                found += self.rules(_item(old, index), _item(new, index), label)
        return found

    def _properties(self, old: Schema, new: Schema, path: str) -> Iterator[Change]:
        had, has = old.get("properties", {}), new.get("properties", {})
        needed, needs = old.get("required", ()), new.get("required", ())
        for name in dict.fromkeys([*had, *has, *needed, *needs]):
            at = f"{path}.{name}" if path else name
            was, now = member(old, name), member(new, name)
            if name in had and name not in has:
                yield Change("breaking", "argument-removed", "was removed", at)
                continue
            is_new = name in has and name not in had
            if name in needs and name not in needed:
                message = "is new and required" if is_new else "is now required"
                yield Change("breaking", "argument-required", message, at)
            elif name in needed and name not in needs:
                yield Change("compatible", "argument-optional", "is now optional", at)
            elif is_new and was in (True, {}) and self._refuses_some(now):
                message = "has a schema now, where the open object took any value"
                yield Change("breaking", "key-typed", message, at)
            elif is_new:
                yield Change("compatible", "argument-added", "is new and optional", at)
            if is_new and was in (True, False, {}) and name not in needed:
                continue
            found = self.rules(was, now, at)
            if name not in needed and name not in needs:
                found = [*self._omission(was, now, at), *(self._null(c, at) for c in found)]
            yield from found

    def _refuses_some(self, new: Rule) -> bool:
        apart = _Comparison(self._old, self._new, self._writes)
        return count_breaking(apart.rules(True, new, "")) > 0

    def _omission(self, old: Rule, new: Rule, path: str) -> Iterator[Change]:
        was, now = _default(self._old.forms(old)), _default(self._new.forms(new))
        if was != now:
            shown = (dump_json(value[0]) if value else None for value in (was, now))
            yield Change("breaking", "default-changed", "has another default", path, *shown)

    def _null(self, change: Change, path: str) -> Change:
        """Null for an optional argument meant omitted. Sent in a write, it clears a field."""
        if self._writes and (change.rule, change.path) == ("null-added", path):
            message = "is now nullable, so a null that meant omitted is now written"
            return replace(change, level="breaking", message=message)
        return change

    def _other_keys(self, old: Schema, new: Schema, path: str) -> Iterator[Change]:
        at = f"{path}.*" if path else "*"
        was, now = (form.get("additionalProperties", True) for form in (old, new))
        if was is not False and now is False:
            yield Change("breaking", "keys-closed", "no longer accepts unlisted keys", path)
        elif was is False and now is not False:
            yield Change("compatible", "keys-opened", "now accepts unlisted keys", path)
        else:
            yield from self.rules(was, now, at)
        had, has = (form.get("patternProperties", {}) for form in (old, new))
        for pattern in had | has:
            # A key that fits a new pattern may have fitted any of the old ones.
            before = had.get(pattern, {"anyOf": [was, *had.values()]} if had else was)
            yield from self.rules(before, has.get(pattern, now), f"{path}./{pattern}/")
        if "propertyNames" in old or "propertyNames" in new:
            old_names, new_names = (
                {"type": "string", "allOf": [form.get("propertyNames", True)]}
                for form in (old, new)
            )
            yield from self.rules(old_names, new_names, f"{path}.(keys)")


def _wording(olds: list[Schema], news: list[Schema], path: str) -> Iterator[Change]:
    def said(forms: list[Schema], keys: tuple[str, ...]) -> str | None:
        texts = {
            form[key] if key == "description" else f"{key}: {dump_json(form[key])}"
            for form in forms
            for key in keys
            if key in form
        }
        return " | ".join(sorted(texts)) or None

    for keys, rule, message in (
        (("description",), "description-changed", "is described differently"),
        (_NOTES, "annotation-changed", "is annotated differently"),
    ):
        if (was := said(olds, keys)) != (now := said(news, keys)):
            yield Change("wording", rule, message, path, was, now)


def _likeness(old: Schema, new: Schema) -> int:
    """Rate a pairing by the keywords and keys that agree. A discriminator outweighs them all."""
    had, has = old.get("properties", {}), new.get("properties", {})
    same = [name for name in had if name in has and had[name] == has[name]]
    tags = [
        name
        for name in had.keys() & has.keys()
        if (tag := _tag(had[name])) is not None and tag == _tag(has[name])
    ]
    keywords = sum(new.get(key) == value for key, value in old.items())
    return 100 * len(tags) + len(same) + keywords - len(had.keys() ^ has.keys())


def _tag(rule: Rule) -> Any:
    if isinstance(rule, bool):
        return None
    return rule["enum"][0] if len(rule.get("enum", ())) == 1 else rule.get("const")


def _item(form: Schema, index: int) -> Rule:
    first = form.get("prefixItems", ())
    rule: Rule = first[index] if index < len(first) else form.get("items", True)
    return rule


def _default(forms: list[Schema]) -> list[Any]:
    return [form["default"] for form in forms if form.get("default") is not None][:1]


def _kind_of(form: Schema) -> str:
    return str(form["type"]).replace("integer", "number")


def _listed(values: list[Any]) -> str:
    return ", ".join(map(dump_json, values))


def _names(types: list[Any]) -> str:
    return ", ".join(dict.fromkeys(t if isinstance(t, str) else ", ".join(t) for t in types))
