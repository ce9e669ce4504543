"""Generates the list of parts from which the runtime puts a statement together."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from toolc.compiler.steps.sql.analysis import Review
from toolc.compiler.steps.sql.bindings import Bindings
from toolc.compiler.steps.sql.statements import Piece, Variant
from toolc.diagnostics import Problem
from toolc.expressions import sent
from toolc.printer import (
    BlockText,
    Code,
    Group,
    Symbol,
    Text,
    call,
    dict_of,
    given,
    list_of,
    literal,
)
from toolc.runtime.sql.coercion import NUMERIC_TYPES
from toolc.runtime.sql.statements import SqlType, split_statement
from toolc.sql.analysis import Analysis
from toolc.sql.omissions import Region
from toolc.sql.placeholders import Placeholder
from toolc.sql.tokens import Dialect

# The code of some parts, and the section of the statement that they are in, unless they span two.
_Placed = tuple[int | None, Code]


def statement_parts(review: Review, bindings: Bindings, dialect: Dialect) -> Code:
    placed = {
        variant: _Writer(variant, analysis, bindings, dialect).parts()
        for variant, analysis in zip(review.texts, review.variants, strict=True)
    }
    if (parts := _with_fragments_in_place(placed, bindings)) is not None:
        return _as_written(parts)
    if not review.is_complete:
        message = "How a value is bound here depends on the fragments, and there are too many."
        help = "Write the value's placeholder inside the fragment that names its column."
        raise Problem("invalid-spec", message, review.texts[0], help)
    return _whole(placed, list(review.texts[0].chosen), bindings)


def unchecked_comparisons(reviews: Sequence[Review]) -> Code | None:
    """Return the pairs whose types MySQL must be asked for before it compares them."""
    pairs = [pair for review in reviews for v in review.variants for pair in v.typing.compares]
    compares = dict.fromkeys(_tuple(*map(_type_code, pair)) for pair in pairs)
    return list_of(compares) if compares else None


def _as_written(parts: Code) -> Code:
    """Write the statement in one piece, with its values beside it.

    It stays a list if that could be misread, as when `:id` also occurs inside a string.
    """
    assert isinstance(parts, Group)
    text, values, expected = "", dict[str, Code](), [""]
    for part in parts.items:
        text += (written := _written(part))
        if isinstance(part, Text):
            expected[-1] += written
        elif values.setdefault(written, part) == part:
            expected += [written, ""]
        else:
            return parts
    if split_statement(text, tuple(values)) != expected:
        return parts
    return call("sql_statement", BlockText(text), dict_of(values.items()))


def _written(part: Code) -> str:
    match part:
        case Text(text):
            return text
        case (Symbol("Omittable"), Group(items=(Group(items=inner), *_))):
            return "".join(map(_written, inner))
        case (Symbol("BoundList"), Group(items=(Text(operator), Text(name), *_))):
            return f"{operator} :{name}"
        case (_, Group(items=(Text(name), *_))):
            return f":{name}"
    raise AssertionError(part)


def _with_fragments_in_place(
    placed: dict[Variant, list[_Placed]], bindings: Bindings
) -> Code | None:
    """Return None if one section's code depends on the fragment that is chosen for another."""
    if any(section is None for codes in placed.values() for section, _ in codes):
        return None
    sections, parts = next(iter(placed)).sections, list[Code]()
    for section in range(2 * len(sections) + 1):
        name, by_key = sections.get(section), dict[str, list[Code]]()
        for variant, codes in placed.items():
            own = [code for at, code in codes if at == section]
            if by_key.setdefault(_key(variant, name, bindings) if name else "", own) != own:
                return None
        if name:
            parts.append(_chosen(name, {k: _joined(own) for k, own in by_key.items()}, bindings))
        else:
            parts += by_key[""]
    return _joined(parts)


def _whole(placed: dict[Variant, list[_Placed]], names: list[str], bindings: Bindings) -> Code:
    """Write the statement out once for each combination of fragments."""
    if not names:
        return _joined([code for _, code in next(iter(placed.values()))])
    choices = {}
    for key in bindings.fragments[names[0]]:
        own = {v: codes for v, codes in placed.items() if _key(v, names[0], bindings) == key}
        choices[key] = _whole(own, names[1:], bindings)
    return list_of([_chosen(names[0], choices, bindings)])


def _key(variant: Variant, name: str, bindings: Bindings) -> str:
    return next(k for k, text in bindings.fragments[name].items() if text is variant.chosen[name])


def _chosen(name: str, choices: dict[str, Code], bindings: Bindings) -> Code:
    return call("Chosen", Text(name), bindings.value(name).code, dict_of(choices.items()))


def _joined(parts: Sequence[Code]) -> Code:
    """Return a list in which no two strings are next to each other."""
    joined: list[Code] = []
    for part in parts:
        if isinstance(part, Text) and joined and isinstance(joined[-1], Text):
            joined[-1] = Text(joined[-1].value + part.value)
        else:
            joined.append(part)
    return list_of(joined)


def _tuple(*items: Code) -> Code:
    return Group("(", items, ")")


def _type_code(type: SqlType) -> Code:
    if isinstance(type, str):
        return Text(type)
    return list_of(_tuple(*map(literal, path)) for path in type)


class _Writer:
    """Writes the parts of one variant."""

    def __init__(
        self, variant: Variant, analysis: Analysis, bindings: Bindings, dialect: Dialect
    ) -> None:
        self._variant, self._analysis = variant, analysis
        self._bindings, self._dialect = bindings, dialect
        self._patterns: dict[int, Code] = {}
        self._escapes: dict[int, str] = {}
        for pattern in analysis.patterns:
            for at in pattern.literals:
                if code := bindings.escaped(
                    variant.literals[at], pattern.escape, pattern.is_joined
                ):
                    self._patterns[at] = code
                    if pattern.declared_at:
                        self._escapes[pattern.declared_at] = f" escape '{pattern.escape}'"

    def parts(self) -> list[_Placed]:
        # A list after `not in` sees to its own omission.
        lists = {piece.start for piece in self._variant.pieces if self._may_be_omitted(piece.item)}
        regions = [
            r for r in self._analysis.regions if not (r.is_condition and {*r.literals} <= lists)
        ]
        regions.sort(key=lambda region: (region.start, -region.end))
        return list(self._nested(self._pieces(regions), regions))

    def _pieces(self, regions: list[Region]) -> list[Piece]:
        """Split the text where a region begins or ends, and where an `escape` is added."""
        edges = {*self._escapes, *(edge for r in regions for edge in (r.start, r.end))}
        pieces = []
        for piece in self._variant.pieces:
            if isinstance(piece.item, Placeholder):
                pieces.append(piece)
                continue
            inner = sorted(e - piece.start for e in edges if 0 < e - piece.start < len(piece.item))
            for start, end in itertools.pairwise([0, *inner, len(piece.item)]):
                if start < end:
                    pieces.append(Piece(piece.start + start, piece.item[start:end], piece.section))
        for end, text in self._escapes.items():
            last = max(at for at, piece in enumerate(pieces) if piece.start < end)
            pieces.insert(last + 1, replace(pieces[last], item=text))
        return pieces

    def _nested(self, pieces: list[Piece], regions: list[Region]) -> Iterator[_Placed]:
        at = 0
        while at < len(pieces):
            piece = pieces[at]
            region = next((r for r in regions if r.start <= piece.start < r.end), None)
            if region is None:
                yield from ((piece.section, code) for code in self._codes(piece))
                at += 1
                continue
            inside = [other for other in pieces[at:] if other.start < region.end]
            inner = list(self._nested(inside, [other for other in regions if other is not region]))
            is_in_one = {section for section, _ in inner} == {piece.section}
            code = self._omittable(region, [code for _, code in inner])
            yield piece.section if is_in_one else None, code
            at += len(inside)

    def _omittable(self, region: Region, parts: list[Code]) -> Code:
        names = self._variant.literals
        values = {names[at]: self._bindings.value(names[at]) for at in region.literals}
        codes = {name: v.code if region.is_condition else sent(v) for name, v in values.items()}
        otherwise = region.otherwise
        options: dict[str, Code | None] = {}
        if isinstance(otherwise, str):
            options["otherwise"] = Text(otherwise)
        elif otherwise:
            options["otherwise"] = call("ColumnDefault", *map(literal, otherwise))
        if otherwise is None or len(values) > 1:
            options["needs"] = given(list(dict.fromkeys(names[at] for at in region.needs)))
        return call("Omittable", _joined(parts), dict_of(codes.items()), **options)

    def _codes(self, piece: Piece) -> list[Code]:
        if isinstance(piece.item, str):
            return [Text(piece.item)]
        placeholder, type = piece.item, self._type(piece.start)
        name, value = Text(placeholder.name), self._bindings.value(placeholder.name).code
        if self._bindings.is_list(placeholder):
            may_be_omitted = self._may_be_omitted(placeholder)
            options = {"type": type, "may_be_omitted": "True" if may_be_omitted else None}
            return [call("BoundList", Text(placeholder.operator), name, value, **options)]
        if piece.start in self._patterns:
            return [call("BoundPattern", name, self._patterns[piece.start])]
        is_stored = "True" if type and piece.start in self._analysis.typing.stored else None
        bound = call("Bound", name, value, type=type, is_stored=is_stored)
        return (
            [Text(f"{placeholder.operator} ("), bound, Text(")")]
            if placeholder.operator
            else [bound]
        )

    def _may_be_omitted(self, item: str | Placeholder) -> bool:
        if isinstance(item, str) or not self._bindings.is_list(item):
            return False
        return item.operator.lower() != "in" and item.name in self._bindings.omittable

    def _type(self, start: int) -> Code | None:
        """Return the code for a placeholder's type, unless the value is sure to suit it."""
        type = self._analysis.typing.types.get(start, "")
        shape = self._bindings.value(self._variant.literals[start]).shape
        shape = shape.item if shape.kind == "list" and shape.trusted else shape
        kind = shape.kind if shape.trusted else "any"
        if self._dialect == "postgresql":
            # It types text by where it stands, and refuses to compare a number with text.
            is_rounded = type == "integer" and start in self._analysis.typing.stored
            is_needed = kind not in ("text", "boolean") and (type == "text" or is_rounded)
        else:
            is_needed = bool(type) and (kind, type) != ("text", "text")
        if not is_needed or (kind == "integer" and type in NUMERIC_TYPES):
            return None
        return _type_code(type)
