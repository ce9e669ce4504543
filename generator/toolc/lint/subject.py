"""The tool that is being linted, with cached analysis that several rules share."""

from dataclasses import dataclass
from functools import cached_property

from toolc.diagnostics import Fix, Place, Span
from toolc.ir import Argument, Schema, Tool
from toolc.lint.catalog import Catalog
from toolc.lint.english.guidance import Guidance, find_guidance
from toolc.lint.english.language import is_english
from toolc.lint.english.opening import Opening, read_opening
from toolc.lint.english.text import Sentence, is_placeholder, plain, sentences
from toolc.loader import Node


@dataclass(frozen=True)
class Excerpt:
    """Part of a string. Its location in the file is computed only if it is reported."""

    whole: Place
    start: int
    end: int

    @property
    def span(self) -> Span:
        return self.whole.within(self.start, self.end)

    def within(self, start: int, end: int) -> Span:
        return self.whole.within(self.start + start, self.start + end)


@dataclass(frozen=True)
class Passage:
    """A text that the model is shown, and where it is written."""

    label: str
    text: str
    place: Place
    editable: bool = False

    def at(self, start: int, end: int) -> Place:
        """Point at part of the text, or at all of it if it was put together from several."""
        written = self.place.value if isinstance(self.place, Node) else None
        if not isinstance(written, str):
            return self.place
        shift = written.find(self.text[:end])
        if shift >= 0:
            return Excerpt(self.place, shift + start, shift + end)
        part = self.text[start:end]
        if written.count(part) == 1:
            return Excerpt(self.place, written.index(part), written.index(part) + len(part))
        return self.place

    def fix(self, start: int, end: int, replacement: str) -> Fix | None:
        place = self.at(start, end)
        if not (self.editable and isinstance(place, Excerpt)):
            return None
        span = place.span
        # Offer no fix if the source spells the words with escapes.
        same = span.text[span.start : span.end].split() == self.text[start:end].split()
        return Fix(span, replacement) if same else None


class Subject:
    def __init__(self, tool: Tool, position: int, catalog: Catalog) -> None:
        self.tool = tool
        self.position = position
        self.catalog = catalog
        origin = tool.origin
        self.summary = Passage("description", tool.summary, origin.description, not origin.imported)
        self.use_when = self._passage("use_when", tool.use_when, origin.use_when)
        self.avoid_when = self._passage("avoid_when", tool.avoid_when, origin.avoid_when)
        self.passages = [p for p in (self.summary, self.use_when, self.avoid_when) if p.text]
        # The description without its markup.
        self.prose = plain(tool.summary)
        self.is_described = not is_placeholder(self.prose)
        self.is_english = is_english(self.prose)

    def _passage(self, key: str, text: str, place: Place | None) -> Passage:
        editable = place is not None and not self.tool.origin.imported
        return Passage(f"`{key}`", text, place or self.tool.origin.description, editable)

    @cached_property
    def opening(self) -> Opening:
        return read_opening(self.tool.summary)

    @cached_property
    def sentences(self) -> list[Sentence]:
        return sentences(self.prose, self.tool.name)

    @cached_property
    def guidance(self) -> Guidance:
        return find_guidance(self.tool, self.sentences, self.catalog.positions)

    @cached_property
    def arguments(self) -> list[tuple[Argument, Schema, str]]:
        return flat_arguments(self.tool)


def flat_arguments(tool: Tool) -> list[tuple[Argument, Schema, str]]:
    """Return each argument, its schema without references or nullability, and its description."""
    flat = [(argument, _flat(argument.schema, tool)) for argument in tool.arguments]
    return [(argument, schema, _description(schema)) for argument, schema in flat]


def _flat(schema: Schema, tool: Tool) -> Schema:
    if schema.keys().isdisjoint(("$ref", "anyOf", "oneOf", "allOf")):
        return schema
    # The limit stops circular references.
    for _ in range(8):
        if "$ref" in schema:
            keyword = "$ref"
            inner = tool.definitions.get(str(schema[keyword]).rpartition("/")[2], {})
        else:
            keyword = next((k for k in ("anyOf", "oneOf", "allOf") if k in schema), "")
            members = [m for m in schema.get(keyword, ()) if m != {"type": "null"}]
            if len(members) != 1 or not isinstance(members[0], dict):
                break
            inner = members[0]
        schema = inner | {key: value for key, value in schema.items() if key != keyword}
    return schema


def _description(schema: Schema) -> str:
    text = schema.get("description")
    return text if isinstance(text, str) else ""
