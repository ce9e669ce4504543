"""Make a tool's schema self-contained, and small enough to show to a model."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from toolc.diagnostics import Place, Problem
from toolc.ir import SERVER_DEFAULT, Schema
from toolc.openapi.all_of import ANNOTATIONS, UNEVALUATED, both_rules
from toolc.openapi.schemas import Schemas
from toolc.runtime.schemas import map_subschemas, subschemas

MAX_CHARACTERS = 16_000_000
_LONG = 10_000
_KEYWORDS = frozenset(("enum", "const", "pattern", "examples", SERVER_DEFAULT))


class TooMuchRepeated(Problem):
    """No further operation of the document can be taken."""


class LongValues:
    def __init__(self) -> None:
        self._total = 0
        # Tools share the very objects. Each is kept, so that no other takes its identity.
        self._lengths: dict[int, tuple[Any, int]] = {}

    def count(self, schema: Schema, at: Place) -> None:
        for part in subschemas(schema):
            for keyword in sorted(part.keys() & _KEYWORDS):
                length = self._length(part[keyword])
                self._total += length if length > _LONG else 0
                if length > _LONG and self._total > MAX_CHARACTERS:
                    raise _refusal(keyword, part.get("title"), length, at)

    def _length(self, value: Any) -> int:
        if id(value) in self._lengths:
            return self._lengths[id(value)][1]
        length = len(str(value))
        if length > _LONG:
            self._lengths[id(value)] = value, length
        return length


def _refusal(keyword: str, title: str | None, length: int, at: Place) -> Problem:
    name = "default" if keyword == SERVER_DEFAULT else keyword
    message = (
        f"the `{name}` of {f'`{title}`' if title else 'an input'} has {length:,} characters, and"
        f" the tools would repeat over {MAX_CHARACTERS:,} characters of such values"
    )
    help = f"Remove the `{name}` with an overlay, fix the input under `with`, or select less."
    return TooMuchRepeated("too-large", message, at, help)


# Counted in schemas. Past the first, all that is reachable is hopeless to show, so only as many
# levels are kept as fit the second.
MAX_SCHEMAS = 1500
CUT_SCHEMAS = 100
_MAX_LEVELS = 24
# A type that is used twice is written out twice, unless it is larger than this.
_WORTH_SHARING = 20
_MAX_UNION = 400


@dataclass
class Expanded:
    schema: Schema
    definitions: dict[str, Schema] = field(default_factory=dict)
    # The number of levels kept, if the schema was cut.
    cut_at: int | None = None


class _TooLarge(Exception):
    pass


def expand(schemas: Schemas, schema: Schema) -> Expanded:
    try:
        shared = _Survey(schemas).shared(schema)
        writer = _Writer(schemas, shared, 3 * MAX_SCHEMAS)
        return Expanded(writer.write(schema, 0), writer.definitions)
    except _TooLarge:
        pass
    # The arguments themselves are always kept, however many they are.
    best = Expanded(_Writer(schemas, set(), None, levels=1).write(schema, 0), cut_at=1)
    for levels in range(2, 6):
        try:
            writer = _Writer(schemas, set(), CUT_SCHEMAS, levels)
            best = Expanded(writer.write(schema, 0), cut_at=levels)
        except _TooLarge:
            break
    return best


def writable(schemas: Schemas, schema: Schema) -> Schema:
    """Return a schema without its read-only properties, and with nested unions as one."""
    if "properties" in schema:
        hidden = {
            name for name, child in schema["properties"].items() if schemas.is_read_only(child)
        }
        if hidden:
            properties = {n: p for n, p in schema["properties"].items() if n not in hidden}
            required = [name for name in schema.get("required", ()) if name not in hidden]
            schema = {**schema, "properties": properties, "required": required}
    if "anyOf" not in schema or schema.keys() & UNEVALUATED:
        return schema
    branches, waiting, seen = list[Schema](), schema["anyOf"][::-1], set[str]()
    nullable = schema.get("nullable")
    while waiting and len(branches) < _MAX_UNION:
        branch = waiting.pop()
        if branch.get("$ref") in seen:
            continue
        seen.update([branch["$ref"]] if "$ref" in branch else ())
        target = schemas.resolve(branch)
        nullable = nullable or target.get("nullable")
        if "anyOf" in target and not target.keys() & {"properties", *UNEVALUATED}:
            waiting += target["anyOf"][::-1]
        elif target.keys() <= ANNOTATIONS:
            waiting = [{}]
            break
        elif branch not in branches:
            branches.append(branch)
    if len(branches) >= _MAX_UNION and waiting:
        message = f"an `anyOf` or `oneOf` with over {_MAX_UNION} branches is not enforced"
        schemas.warn_near(branches[0], message)
    if waiting or not branches:
        # One branch takes anything, or there are too many to list.
        return {key: value for key, value in schema.items() if key != "anyOf"}
    return {**schema, "anyOf": branches, "nullable": nullable}


class _Survey:
    """Finds the types that must stay references: the recursive, and the large and much used."""

    def __init__(self, schemas: Schemas) -> None:
        self._schemas = schemas
        self._uses: Counter[str] = Counter()
        self._sizes: dict[str, int] = {}
        self._recursive: set[str] = set()
        self._count = 0

    def shared(self, schema: Schema) -> set[str]:
        self._size(schema, 0)
        large = {name for name, size in self._sizes.items() if size > _WORTH_SHARING}
        return self._recursive | {name for name in large if self._uses[name] > 1}

    def _size(self, schema: Schema, level: int) -> int:
        if name := schema.get("$ref"):
            self._uses[name] += 1
            if self._uses[name] == 1:
                self._sizes[name] = self._size(self._schemas.resolve({"$ref": name}), level)
            elif name not in self._sizes:
                self._recursive.add(name)
            return 1 if name in self._recursive else self._sizes[name]
        self._count += 1
        if self._count > MAX_SCHEMAS or level > _MAX_LEVELS:
            raise _TooLarge
        sizes = [1]

        def measure(child: Schema) -> Schema:
            sizes.append(self._size(child, level + 1))
            return child

        map_subschemas(writable(self._schemas, schema), measure)
        return sum(sizes)


class _Writer:
    def __init__(
        self, schemas: Schemas, shared: set[str], room: int | None, levels: int | None = None
    ) -> None:
        self.definitions: dict[str, Schema] = {}
        self._schemas = schemas
        self._shared = shared
        self._room = room
        self._levels = levels
        self._containers = 0

    def write(self, schema: Schema, level: int) -> Schema:
        if self._room is not None:
            self._room -= 1
            if self._room < 0:
                raise _TooLarge
        if schema.get("$ref") in self._shared:
            return self._reference(schema)
        whole = self._schemas.resolve(schema)
        schema = writable(self._schemas, whole)
        hidden = [name for name in whole.get("properties", ()) if name not in schema["properties"]]
        if hidden and schema.get("additionalProperties") is not False:
            # Other keys are allowed, so these would pass among them.
            schema = both_rules(schema, {"propertyNames": {"not": {"enum": hidden}}})
        if self._levels is not None and (level >= self._levels or self._containers > 8):
            schema = self._left_open(schema)
        deeper = level + ("properties" in schema)
        self._containers += 1
        written = map_subschemas(schema, lambda child: self.write(child, deeper))
        self._containers -= 1
        return _public(written)

    def _left_open(self, schema: Schema) -> Schema:
        kept = {key: value for key, value in schema.items() if key in ANNOTATIONS}
        forms = [self._schemas.resolve(branch) for branch in schema.get("anyOf", ())] or [schema]
        kinds = {kind for form in forms for kind in form.get("type", ["object", "array"])}
        if not kinds & {"object", "array"} and "anyOf" not in forms[0]:
            return schema
        if kinds == {"array"} and "items" in schema and self._containers <= 8:
            return schema
        return kept | ({"type": sorted(kinds)} if all("type" in form for form in forms) else {})

    def _reference(self, schema: Schema) -> Schema:
        name = schema["$ref"]
        if name not in self.definitions:
            self.definitions[name] = {}
            self.definitions[name] = self.write(self._schemas.resolve({"$ref": name}), 0)
        return _public({**schema, "$ref": f"#/$defs/{name}"})


def _public(schema: Schema) -> Schema:
    """Respell a cleaned schema, which this may change, as JSON Schema 2020-12."""
    nullable = schema.pop("nullable", False)
    for key in ("readOnly", "xml"):
        schema.pop(key, None)
    if schema.get("required") == []:
        del schema["required"]
    if (
        schema.get("additionalProperties") is False
        and "required" in schema
        and "patternProperties" not in schema
    ):
        schema["required"] = [
            name for name in schema["required"] if name in schema.get("properties", ())
        ]
    if "type" in schema:
        types = [*schema["type"], *(["null"] if nullable or not schema["type"] else [])]
        schema["type"] = types[0] if len(types) == 1 else types
        if nullable and "enum" in schema:
            schema["enum"] = [*schema["enum"], None]
    elif nullable and "$ref" in schema:
        schema = {"anyOf": [{"$ref": schema.pop("$ref")}, {"type": "null"}], **schema}
    elif (
        nullable
        and "anyOf" in schema
        and not any("null" in b.get("type", "") for b in schema["anyOf"])
    ):
        schema["anyOf"] = [*schema["anyOf"], {"type": "null"}]
    return schema
