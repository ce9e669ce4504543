"""The fields and headers that a document gives for an operation's response."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from toolc.ir import Schema
from toolc.openapi.document import Document
from toolc.openapi.inputs import HEADER_NAME
from toolc.openapi.operations import Operation
from toolc.printer import snake_case

_MAX_FIELDS = 2000
# Lists that stand beside a reply's records, and are not them.
_ASIDES = re.compile(
    r"(.*_)?(links?|errors?|warnings?|included?s?|facets?|aggregations?|sorts?|filters?|schemas"
    r"|unreachables?|meta|metadata|pagination|paging|pages|params|parameters)"
)
_USUAL_LISTS = (
    "data items results result value values records entries resources elements content list rows"
    " objects hits collection"
).split()


@dataclass(frozen=True)
class Field:
    path: tuple[str, ...]
    schema: Schema

    @property
    def words(self) -> str:
        """The field's own name in snake_case."""
        return snake_case(self.path[-1]) if self.path else ""

    @property
    def kind(self) -> str:
        return kind_of(self.schema)


def kind_of(schema: Schema) -> str:
    """Return a schema's one JSON type, or nothing if it has none or several."""
    if "items" in schema or "properties" in schema:
        return "array" if "items" in schema else "object"
    types = schema.get("type", ())
    return str(types[0]) if len(types) == 1 else ""


class Reply:
    def __init__(self, document: Document, operation: Operation) -> None:
        self._document = document
        self._operation = operation
        schemas = [self.seen_through(s) for s in document.reply_schemas(operation)]
        self.root = Field((), next((s for s in schemas if kind_of(s)), {}))

    def seen_through(self, schema: Schema) -> Schema:
        """Follow references, and take a union of one type for a schema with all its fields."""
        resolve = self._document.resolve_reply
        schema = resolve(schema)
        if "properties" in schema or "anyOf" not in schema:
            return schema
        branches = [resolve(branch) for branch in schema["anyOf"]]
        if len({*map(kind_of, branches)}) != 1:
            return schema
        forms: dict[str, list[Schema]] = {}
        for name, form in (
            it for branch in branches for it in branch.get("properties", {}).items()
        ):
            if form not in forms.setdefault(name, []):
                forms[name].append(form)
        fields = {
            k: found[0] if len(found) == 1 else {"anyOf": found} for k, found in forms.items()
        }
        return branches[0] | ({"properties": fields} if fields else {})

    def children(self, field: Field) -> list[Field]:
        properties = field.schema.get("properties", {})
        return [Field((*field.path, k), self.seen_through(v)) for k, v in properties.items()]

    def item(self, field: Field) -> Field:
        """Return what a list holds, under the list's own path."""
        return Field(field.path, self.seen_through(field.schema.get("items", {})))

    def fields(self, levels: int) -> Iterator[Field]:
        """Yield the fields outside any list, those nearest the top first."""
        found = self.children(self.root)
        for field in found:
            yield field
            if len(field.path) < levels and len(found) < _MAX_FIELDS:
                found += self.children(field)

    def records(self) -> Field | None:
        """Find the list that the reply is about, if there is no doubt which it is."""
        if self.root.kind == "array":
            return self.root
        lists = [f for f in self.fields(3) if f.kind == "array" and not self.is_aside(f)]
        lists = [f for f in lists if len(f.path) == len(lists[0].path)]
        lists = [f for f in lists if self.item(f).kind == "object"] or lists
        for narrowed in (
            lists,
            [f for f in lists if f.words in _USUAL_LISTS],
            [f for f in lists if self.is_named_as_records(f)],
            [f for f in lists if "id" in self.item(f).schema.get("properties", ())],
        ):
            if len(narrowed) == 1:
                return narrowed[0]
        return None

    def is_named_as_records(self, field: Field) -> bool:
        segments = [snake_case(part) for part in self._operation.path.split("/") if "{" not in part]
        return field.words in (*_USUAL_LISTS, *segments[-1:])

    def is_aside(self, field: Field) -> bool:
        route = snake_case(self._operation.path)
        names = [snake_case(key) for key in field.path]
        return any(_ASIDES.fullmatch(name) and name not in route for name in names)


_PLUMBING = re.compile(
    r"rate-?limit|quota|(request|correlation|trace|transaction|span|activity)-?id|trace(parent|state)"
    r"|^(access-control|cross-origin|cf|x-amz-id|x-envoy)-|cache|security|policy|-options$|xss"
    r"|runtime|(response|process(ing)?|execution)-(time|ms)|powered-by|(api|ms)-version|media-type"
    r"|^(date|server|vary|via|age|expires|pragma|connection|keep-alive|accept-ranges)$|-encoding$"
)
_CREDENTIAL = re.compile(
    r"cookie|auth|secret|password|session|[cx]srf|jwt|signature|api-?key|encryption.*key"
    r"|^(?!.*(next|page|paging|continu|sync|cursor|resum|scroll)).*token"
)
# Only a reply without a body leaves these to be told.
_OF_THE_BODY = re.compile(r"content-(?!range|location)")


def telling_headers(document: Document, operation: Operation) -> tuple[str, ...]:
    return tuple(
        name
        for key, name in document.reply_headers(operation).items()
        if HEADER_NAME.fullmatch(name)
        and not (_PLUMBING.search(key) or _CREDENTIAL.search(key))
        and (operation.method == "HEAD" or not _OF_THE_BODY.match(key))
    )
