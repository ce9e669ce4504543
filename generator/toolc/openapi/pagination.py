"""Recognises how an operation pages, from its parameters and the schema of its reply.

A wrong guess loses records in silence, and no guess only leaves paging to the model. So where
the document leaves doubt, nothing is recognised.
"""

import json
import keyword
import re
from dataclasses import dataclass, replace
from typing import Any

from toolc.ir import SERVER_DEFAULT, Schema
from toolc.openapi.document import Document
from toolc.openapi.input_types import Input
from toolc.openapi.operations import Operation
from toolc.openapi.responses import Field, Reply, kind_of
from toolc.printer import snake_case

# Names are matched in snake_case without their underscores.
_PAGE = r"(current|start)?page(number|num|no|nr|index)?|p|pg"
_OFFSET = r"(page|result|paging)?(offset|skip)|start(index|at|row|position)|firstresult"
# These are as often a time, so they count only as numbers that are described as a position.
_MAYBE_OFFSET = r"start|from|first|index"
_SIZE = (
    r"(page|result)?limit|(page|result)size|(items|results|records)?perpage|page(len|length)"
    r"|max(results?|items|records|count|pagesize)"
)
# These may as well be filters, so they count only where nothing else sets the size.
_MAYBE_SIZE = r"size|top|take|rows|count|max|rpp"
_CURSOR = (
    r"(next|page|nextpage|pagination|paging|start|continuation|skip)(token|cursor|marker|key)"
    r"|cursor|marker|continuation|continue|(page)?after|next|nextpage|scrollid|bookmark"
)
_NEXT_CURSOR = (
    r"next(page)?(token|cursor|marker|key)|(continuation|pagination|skip)(token|key)?|continue"
    r"|(end|after)?cursor|after|marker|scrollid|bookmark|next|nextpage|nextoffset"
)
_NEXT_LINK = r"(odata)?next(page|results?|records)?(link|url|uri|href)?"
_HAS_MORE = r"(has|is)?(more|next)(pages?|items|results|records|data)?(available)?|(is)?truncated"
_IS_LAST = r"(is)?last(page)?"
_THIS_PAGE = r"(current)?page(number|num|no)?"
_PAGE_COUNT = r"totalpages?|pages|pages?count|(num|numberof|nb)pages|lastpage"
_AFTER_ID = r"startingafter|afterid"
_ENVELOPE = r".*(pag|next|prev|total|count|limit|offset|cursor|token|more|link|meta).*|kind|object"

_SAYS_URL = re.compile(r"(?i)\b(ur[li]|link|href|path)s?\b|https?://")
_SAYS_POSITION = re.compile(
    r"(?i)offset|\bskip|\b(index|row)|pagina|paging|first (result|item|record)"
)
_SAYS_TIME = re.compile(r"(?i)\b(time(stamp)?|date|epoch|seconds)\b")
_SAYS_ZERO = re.compile(
    r"(?i)\b(0|zero)[- ](based|indexed|offset|relative)|(start|begin)\w* (at|from|with) (page )?"
    r"\W?(0|zero)\b|first \w+ is \W?0\b|defaults?( is| to|:) \W?0\b"
)
_SAYS_ONE = re.compile(
    r"(?i)\b(1|one)[- ](based|indexed)|(start|begin)\w* (at|from|with) (page )?\W?(1|one)\b"
    r"|first \w+ is \W?1\b|defaults?( is| to|:) \W?1\b"
)
_SAYS_MOST = re.compile(
    r"(?i)\b(?:max(?:imum)?(?: value)?(?: is| of|:)?|up to) \W?(\d{1,5})\b(?!,\d)"
)


@dataclass(frozen=True)
class Paging:
    by: str
    items: Field
    param: Input | None = None
    # An expression over `page`.
    next: str | None = None
    start: int | None = None
    # The input that sets a page's length, and the most that it is known to take.
    size: Input | None = None
    largest_size: int | None = None
    # Every input that moves through the pages, which the model then has no use for.
    positions: tuple[Input, ...] = ()

    def as_written(self) -> dict[str, Any]:
        """Return it as a spec's `paginate`."""
        keys = {
            "by": self.by,
            "param": self.param.key if self.param else None,
            "start": self.start,
            "items": page_expression(self.items.path),
            "next": self.next,
        }
        return {key: value for key, value in keys.items() if value is not None}


def recognise_paging(
    document: Document, operation: Operation, inputs: list[Input]
) -> Paging | None:
    # Only a read can be repeated, and a document does not say that a POST is one.
    if operation.method != "GET":
        return None
    reply = Reply(document, operation)
    items = reply.records()
    if items is None or _holds_pages(reply, items) or _is_one_record(reply, items):
        return None
    clues = _Clues(document, operation, inputs, reply, items)
    found = clues.by_link() or clues.by_cursor() or clues.by_count() or clues.by_last_id()
    if found and found.by in ("link", "cursor") and any(p.required for p in clues.positions(found)):
        # The first request would lack it.
        found = clues.by_count()
    if found is None:
        return None
    size = clues.size()
    largest = _largest(clues.schema(size)) if size else None
    return replace(found, size=size, largest_size=largest, positions=clues.positions(found))


def takes_cursor(inputs: list[Input]) -> bool:
    """Tell whether an input takes something that only an earlier reply can give."""
    return any(
        _is(_CURSOR, entry.name)
        or (_is("page|offset", entry.name) and kind_of(entry.schema) == "string")
        for entry in inputs
    )


def _holds_pages(reply: Reply, items: Field) -> bool:
    """Some documents describe a page as a list of pages, so the true shape is unknown."""
    inside = reply.children(reply.item(items))
    has_list = any(field.kind == "array" for field in inside)
    names = "pagination|paging|meta|offset|numfound|total(count|results)"
    is_record = any(field.words in ("id", "name") for field in inside)
    return has_list and not is_record and any(_is(names, field.words) for field in inside)


def _is_one_record(reply: Reply, items: Field) -> bool:
    """Paging keeps only the list, which may be a mere part of what was asked for."""
    beside = [f for f in reply.children(reply.root) if items.path and f.path != items.path[:1]]
    own = {field.words for field in beside if not _is(_ENVELOPE, field.words)}
    has_record = any({"id", "name"} <= {f.words for f in reply.children(b)} for b in beside)
    is_record = {"id", "name"} <= own or ("id" in own and len(own) > 3)
    return is_record or (has_record and not reply.is_named_as_records(items))


def page_expression(path: tuple[str, ...]) -> str:
    def step(key: str) -> str:
        is_plain = re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", key) and not keyword.iskeyword(key)
        return f".{key}" if is_plain else f"[{json.dumps(key, ensure_ascii=False)}]"

    return "page" + "".join(map(step, path))


def _is(pattern: str, name: str) -> bool:
    return re.fullmatch(pattern, _letters(name)) is not None


def _letters(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


def _largest(schema: Schema) -> int | None:
    numbers = [value for value in schema.get("enum", ()) if type(value) is int]
    said = _SAYS_MOST.search(schema.get("description", ""))
    most = max(numbers, default=schema.get("maximum", int(said[1]) if said else 0))
    return int(most) if most >= 1 else None


def _first_position(schema: Schema) -> int | None:
    """Tell whether the document counts from 0 or from 1."""
    text = schema.get("description", "")
    if schema.get("minimum") == 1:
        return 1
    if str(schema.get(SERVER_DEFAULT)) in ("0", "1"):
        return int(schema[SERVER_DEFAULT])
    if bool(_SAYS_ZERO.search(text)) != bool(_SAYS_ONE.search(text)):
        return 0 if _SAYS_ZERO.search(text) else 1
    return 0 if schema.get("minimum") == 0 else None


class _Clues:
    def __init__(
        self,
        document: Document,
        operation: Operation,
        inputs: list[Input],
        reply: Reply,
        items: Field,
    ) -> None:
        self._document = document
        self._operation = operation
        self._reply = reply
        self._items = items
        self._query = [entry for entry in inputs if entry.place == "query"]
        # What stands beside another list of records tells of that one's pages.
        others = {
            field.path[:-1]
            for field in reply.fields(4)
            if field.kind == "array" and reply.item(field).kind == "object"
            if not reply.is_aside(field)
        } - {items.path[:end] for end in range(len(items.path) + 1)}
        self._fields = [
            field
            for field in reply.fields(4)
            if not any(_is("prev(ious)?.*|first|last|self", key) for key in field.path[:-1])
            and field.path[:-1] not in others
        ]

    def schema(self, entry: Input) -> Schema:
        return self._document.schemas.resolve(entry.schema)

    def matching(self, pattern: str) -> list[Input]:
        return [entry for entry in self._query if _is(pattern, str(entry.key))]

    def parameter(self, pattern: str) -> Input | None:
        found = [
            e for e in self.matching(pattern) if "date" not in self.schema(e).get("format", "")
        ]
        return found[0] if found else None

    def number(self, pattern: str) -> Input | None:
        for entry in self.matching(pattern):
            schema = self.schema(entry)
            is_token = re.search(r"(?i)token|cursor|opaque", schema.get("description", ""))
            forms = map(self._document.schemas.resolve, schema.get("anyOf", [schema]))
            kinds = {*map(kind_of, forms)}
            is_time = "date" in schema.get("format", "") or _SAYS_TIME.search(_text(schema))
            if kinds & {"integer", "number"} or (kinds == {"string"} and not (is_token or is_time)):
                return entry
        return None

    def size(self) -> Input | None:
        maybe = self.number(_MAYBE_SIZE)
        is_number = maybe and kind_of(self.schema(maybe)) != "string"
        return self.number(_SIZE) or (maybe if is_number else None)

    def offset(self) -> Input | None:
        maybe = self.number(_MAYBE_OFFSET)
        schema = self.schema(maybe) if maybe else {}
        goes_with_size = schema.get(SERVER_DEFAULT) == 0 and self.size()
        is_position = _SAYS_POSITION.search(_text(schema)) or goes_with_size
        is_time = _SAYS_TIME.search(_text(schema))
        return self.number(_OFFSET) or (maybe if is_position and not is_time else None)

    def positions(self, paging: Paging) -> tuple[Input, ...]:
        found = [paging.param, self.number(_PAGE), self.offset()]
        if paging.by in ("link", "cursor"):
            # `after` may as well be a filter, unless it is what the pages go by.
            found += [e for e in self.matching(_CURSOR) if not _is("after|next", str(e.key))]
        if paging.param and _is("(page|starting)?after", str(paging.param.key)):
            found += self.matching("(page|ending)?before")
        return tuple({entry.name: entry for entry in found if entry}.values())

    def field(self, pattern: str, *kinds: str) -> Field | None:
        found = (f for f in self._fields if _is(pattern, f.path[-1]) and f.kind in kinds)
        return next(found, None)

    def by_link(self) -> Paging | None:
        for field in self._fields:
            *parents, name = field.path
            inside_next = bool(parents) and _is(_NEXT_LINK, parents[-1])
            is_next = _is(_NEXT_LINK, name) or (inside_next and _is("href|url|uri|link", name))
            if is_next and field.kind in ("string", "") and self._is_url(field):
                return Paging("link", self._items, next=page_expression(field.path))
        if "link" in self._document.reply_headers(self._operation):
            return Paging("link", self._items)
        return None

    def _is_url(self, field: Field) -> bool:
        schema = field.schema
        said = " ".join(map(snake_case, field.path)).replace("_", " ")
        said += f" {schema.get('format', '')} {schema.get('examples', '')}"
        text = schema.get("description", "")
        is_token = re.search(r"(?i)token|cursor", text)
        return bool(_SAYS_URL.search(said) or (_SAYS_URL.search(text) and not is_token))

    def by_cursor(self) -> Paging | None:
        texts = [f for f in self._fields if f.kind in ("string", "integer", "")]
        texts = [field for field in texts if not self._is_url(field)]
        # `next_x` in the reply and `x` in the query say so themselves.
        pairs = [
            (entry, field)
            for entry in self._query
            for field in texts
            if _letters(field.path[-1]) == f"next{_letters(str(entry.key))}"
            and entry not in (self.number(_PAGE), self.offset())
        ]
        opaque = [e for e in self.matching("page|offset") if not self.number(_letters(str(e.key)))]
        entry = self.parameter(_CURSOR) or next(iter(opaque), None)
        if entry:
            named = [field for field in texts if _is(_NEXT_CURSOR, field.path[-1])]
            # A bare `next` is as often a URL, so it has to say what it is.
            named = [f for f in named if f.words != "next" or _says_cursor(f)]
            named.sort(key=lambda field: "next" not in _letters("".join(field.path)))
            pairs += [(entry, field) for field in named]
        if not pairs:
            return None
        entry, field = pairs[0]
        return Paging("cursor", self._items, entry, self._while_more(page_expression(field.path)))

    def by_last_id(self) -> Paging | None:
        says_more = self.field(_HAS_MORE, "boolean")
        entry = self.parameter(_AFTER_ID) or (self.parameter("after") if says_more else None)
        inside = self._reply.children(self._reply.item(self._items))
        if len(inside) == 1:
            # Each record is wrapped.
            inside = self._reply.children(inside[0]) or inside
        id = next((field for field in inside if field.path[-1] == "id"), None)
        if not (entry and id):
            return None
        within = page_expression(id.path[len(self._items.path) :]).removeprefix("page")
        last = f"{page_expression(self._items.path)}[-1]{within}"
        return Paging("cursor", self._items, entry, self._while_more(last))

    def _while_more(self, cursor: str) -> str:
        more = self.field(_HAS_MORE, "boolean")
        return f"{cursor} if {page_expression(more.path)} else null" if more else cursor

    def by_count(self) -> Paging | None:
        page, offset = self.number(_PAGE), self.offset()
        if offset and re.search(
            r"(?i)\bpage (number|index)|\bpages to", _text(self.schema(offset))
        ):
            page, offset = offset, None
        entry, by, usual = (page, "page", 1) if page else (offset, "offset", 0)
        if entry is None:
            return None
        first = _first_position(self.schema(entry))
        start = None if first == usual else first
        return Paging(by, self._items, entry, self._more(by == "page" and start is None), start)

    def _more(self, counts_pages_from_one: bool) -> str | None:
        """Say when there is another page, to spare the request for an empty one."""
        if more := self.field(_HAS_MORE, "boolean") or self.field(_NEXT_LINK, "string", "integer"):
            return page_expression(more.path)
        if last := self.field(_IS_LAST, "boolean"):
            return f"not {page_expression(last.path)}"
        this, count = self.field(_THIS_PAGE, "integer"), self.field(_PAGE_COUNT, "integer")
        if this and count and counts_pages_from_one:
            return f"{page_expression(this.path)} < {page_expression(count.path)}"
        return None


def _says_cursor(field: Field) -> bool:
    said = f"{' '.join(field.path)} {_text(field.schema)}"
    return field.kind == "integer" or bool(re.search(r"(?i)token|cursor|marker|\bpass\b", said))


def _text(schema: Schema) -> str:
    return str(schema.get("description", ""))
